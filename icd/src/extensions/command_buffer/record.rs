//! The `clCommand*KHR` calls. Each builds the command that its `clEnqueue*` twin does.

use clift_runtime::command::Command;
use clift_runtime::command_buffer::{ALL_FIELDS, CommandBuffer, Dispatch, DispatchOptions};

use crate::api::image_transfer::{self, FillColor, ImageOrigin};
use crate::api::launch::WorkSizes;
use crate::api::{svm, transfer};
use crate::boundary::{HostCopy, HostFill};
use crate::prelude::*;

/// Checks what recording calls share, and gives the command buffer, its queue's index and the awaited sync points.
fn open(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    waits: &Array<u32>,
) -> Result<(Arc<CommandBuffer>, usize, &[u32])> {
    let buffer = buffer.get()?;
    buffer.context().check_alive()?;
    let queue = buffer.index_of((!queue.is_null()).then(|| queue.get()).transpose()?.as_ref())?;
    Ok((buffer, queue, waits.list("sync_point_wait_list", CL_INVALID_SYNC_POINT_WAIT_LIST_KHR)?))
}

/// Defines entry points from the arguments that lie between those which all of them have.
macro_rules! recorders {
    ($($name:ident, $function:literal, $build:path, ($($argument:ident: $type:ty),*);)+) => {
        $(pub fn $name(
            buffer: Handle<CommandBuffer>,
            queue: Handle<Queue>,
            properties: In<u64>,
            $($argument: $type,)*
            waits: Array<u32>,
            point: Out<u32>,
            mutable: Out<Handle<Dispatch>>,
        ) -> cl_int {
            boundary::call($function, buffer, || {
                let (buffer, queue, waits) = open(buffer, queue, &waits)?;
                ensure!(properties.get().unwrap_or(0) == 0, CL_INVALID_VALUE, "this command has no properties");
                ensure!(mutable.is_null(), CL_INVALID_VALUE, "mutable_handle is not null");
                point.set(buffer.record(queue, waits, |queue| $build(queue, $($argument),*))?);
                Ok(())
            })
        })+
    };
}

type Mem = Handle<Memory>;
type Triple = In<[usize; 3]>;

fn barrier_command(_: &Queue) -> Result<Command> {
    Ok(Command::barrier())
}

recorders! {
    barrier, "clCommandBarrierWithWaitListKHR", barrier_command, ();
    copy, "clCommandCopyBufferKHR", transfer::copy_command,
        (from: Mem, to: Mem, from_offset: usize, to_offset: usize, size: usize);
    copy_rect, "clCommandCopyBufferRectKHR", transfer::copy_rect_command,
        (from: Mem, to: Mem, from_origin: Triple, to_origin: Triple, region: Triple,
         from_row_pitch: usize, from_slice_pitch: usize, to_row_pitch: usize, to_slice_pitch: usize);
    fill, "clCommandFillBufferKHR", transfer::fill_command,
        (to: Mem, pattern: Array<u8>, offset: usize, size: usize);
    copy_image, "clCommandCopyImageKHR", image_transfer::copy_command,
        (from: Mem, to: Mem, from_origin: ImageOrigin, to_origin: ImageOrigin, region: Triple);
    copy_image_to_buffer, "clCommandCopyImageToBufferKHR", image_transfer::copy_to_buffer_command,
        (from: Mem, to: Mem, origin: ImageOrigin, region: Triple, offset: usize);
    copy_buffer_to_image, "clCommandCopyBufferToImageKHR", image_transfer::copy_from_buffer_command,
        (from: Mem, to: Mem, offset: usize, origin: ImageOrigin, region: Triple);
    fill_image, "clCommandFillImageKHR", image_transfer::fill_command,
        (to: Mem, color: FillColor, origin: ImageOrigin, region: Triple);
    copy_svm, "clCommandSVMMemcpyKHR", svm::copy_command, (copy: HostCopy);
    fill_svm, "clCommandSVMMemFillKHR", svm::fill_command, (fill: HostFill);
}

fn dispatch_options(properties: PropertyList<u64>) -> Result<DispatchOptions> {
    let properties = properties.read(CL_INVALID_VALUE)?;
    let mut updatable = ALL_FIELDS;
    let mut fixed_groups = false;
    for (name, value) in properties.pairs() {
        match name {
            CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR if value & !ALL_FIELDS == 0 => updatable = value,
            CL_MUTABLE_DISPATCH_ASSERTS_KHR if value <= 1 => fixed_groups = value != 0,
            _ => bail!(CL_INVALID_VALUE, "a launch has no property {name:#x} with the value {value:#x}"),
        }
    }
    Ok(DispatchOptions { properties: properties.words, updatable, fixed_groups })
}

pub fn nd_range(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: PropertyList<u64>,
    kernel: Handle<Kernel>,
    sizes: WorkSizes,
    waits: Array<u32>,
    point: Out<u32>,
    mutable: Out<Handle<Dispatch>>,
) -> cl_int {
    boundary::call("clCommandNDRangeKernelKHR", buffer, || {
        let (buffer, queue, waits) = open(buffer, queue, &waits)?;
        let options = dispatch_options(properties)?;
        let kernel = kernel.get()?;
        let range = sizes.range()?;
        let (recorded, dispatch) = buffer.record_launch(queue, waits, kernel, range, options)?;
        point.set(recorded);
        if !mutable.is_null() {
            mutable.set(Handle::of(&dispatch));
        }
        Ok(())
    })
}
