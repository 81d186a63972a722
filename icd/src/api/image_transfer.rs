//! Reading, writing, copying, filling and mapping images.

use clift_runtime::command::{Command, Pixels, Place};
use clift_runtime::storage::MapFlags;

use super::buffer;
use super::enqueue::Order;
use super::transfer::{self, READ, WRITE};
use crate::prelude::*;

/// Three coordinates, or four if the image needs another for its mipmap level.
pub type ImageOrigin = UnknownLength<usize>;
/// Four components, or one for a depth image.
pub type FillColor = UnknownLength<u32>;

/// The pixels of an image that a command on this queue acts on.
#[expect(unsafe_code)]
fn pixels(
    handle: Handle<Memory>,
    name: &str,
    queue: &Queue,
    origin: ImageOrigin,
    region: In<[usize; 3]>,
) -> Result<Pixels> {
    let memory = handle.get_in(name, queue.context())?;
    let length = memory.image(name)?.origin_length();
    // SAFETY: an origin has as many coordinates as its image takes.
    let origin = unsafe { origin.with_length(length) };
    Pixels::new(memory, origin.required("an origin")?, region.read("region")?)
}

#[expect(unsafe_code)]
pub fn with_host<const READS: bool>(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    origin: ImageOrigin,
    region: In<[usize; 3]>,
    row_pitch: usize,
    slice_pitch: usize,
    host: Address,
    order: Order,
) -> cl_int {
    let (function, kind) = match READS {
        READ => ("clEnqueueReadImage", CL_COMMAND_READ_IMAGE),
        WRITE => ("clEnqueueWriteImage", CL_COMMAND_WRITE_IMAGE),
    };
    order.blocking(blocking).call(function, queue, |queue| {
        let pixels = pixels(image, "image", queue, origin, region)?;
        let host_layout = pixels.host_layout(row_pitch, slice_pitch)?;
        let place = pixels.place()?;
        // SAFETY: the host leaves the region that it described to the command until it ends.
        let host = unsafe { Place::in_host("ptr", host.get(), host_layout) }?;
        transfer::with_host(kind, READS, place, host)
    })
}

pub fn fill(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    color: FillColor,
    origin: ImageOrigin,
    region: In<[usize; 3]>,
    order: Order,
) -> cl_int {
    order.call("clEnqueueFillImage", queue, |queue| fill_command(queue, image, color, origin, region))
}

#[expect(unsafe_code)]
pub fn fill_command(
    queue: &Queue,
    image: Handle<Memory>,
    color: FillColor,
    origin: ImageOrigin,
    region: In<[usize; 3]>,
) -> Result<Command> {
    let pixels = pixels(image, "image", queue, origin, region)?;
    ensure!(!color.is_null(), CL_INVALID_VALUE, "fill_color is null");
    // SAFETY: a colour has as many components as its image's format takes.
    pixels.fill((0..pixels.format.color_length()).filter_map(|index| unsafe { color.at(index) }))
}

pub fn copy(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_origin: ImageOrigin,
    target_origin: ImageOrigin,
    region: In<[usize; 3]>,
    order: Order,
) -> cl_int {
    order.call("clEnqueueCopyImage", queue, |queue| {
        copy_command(queue, source, target, source_origin, target_origin, region)
    })
}

pub fn copy_command(
    queue: &Queue,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_origin: ImageOrigin,
    target_origin: ImageOrigin,
    region: In<[usize; 3]>,
) -> Result<Command> {
    let source = pixels(source, "src_image", queue, source_origin, region)?;
    source.copy_to(&pixels(target, "dst_image", queue, target_origin, region)?)
}

pub fn copy_to_buffer(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    target: Handle<Memory>,
    origin: ImageOrigin,
    region: In<[usize; 3]>,
    offset: usize,
    order: Order,
) -> cl_int {
    order.call("clEnqueueCopyImageToBuffer", queue, |queue| {
        copy_to_buffer_command(queue, image, target, origin, region, offset)
    })
}

pub fn copy_to_buffer_command(
    queue: &Queue,
    image: Handle<Memory>,
    target: Handle<Memory>,
    origin: ImageOrigin,
    region: In<[usize; 3]>,
    offset: usize,
) -> Result<Command> {
    let pixels = pixels(image, "src_image", queue, origin, region)?;
    let bytes = pixels.place_in_buffer(&buffer::get(target, "dst_buffer", queue)?, offset)?;
    Command::transfer(CL_COMMAND_COPY_IMAGE_TO_BUFFER, pixels.place()?, bytes)
}

pub fn copy_from_buffer(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    image: Handle<Memory>,
    offset: usize,
    origin: ImageOrigin,
    region: In<[usize; 3]>,
    order: Order,
) -> cl_int {
    order.call("clEnqueueCopyBufferToImage", queue, |queue| {
        copy_from_buffer_command(queue, source, image, offset, origin, region)
    })
}

pub fn copy_from_buffer_command(
    queue: &Queue,
    source: Handle<Memory>,
    image: Handle<Memory>,
    offset: usize,
    origin: ImageOrigin,
    region: In<[usize; 3]>,
) -> Result<Command> {
    let pixels = pixels(image, "dst_image", queue, origin, region)?;
    let bytes = pixels.place_in_buffer(&buffer::get(source, "src_buffer", queue)?, offset)?;
    Command::transfer(CL_COMMAND_COPY_BUFFER_TO_IMAGE, bytes, pixels.place()?)
}

pub fn map(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    origin: ImageOrigin,
    region: In<[usize; 3]>,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
    order: Order,
    status: Out<cl_int>,
) -> usize {
    boundary::produce("clEnqueueMapImage", queue, status, || {
        let order = order.blocking(blocking);
        order.submit_map(queue, CL_COMMAND_MAP_IMAGE, flags, |queue| {
            let pixels = pixels(image, "image", queue, origin, region)?;
            let (level, place) = (pixels.level, pixels.place()?);
            place.check_host_access(MapFlags::parse(flags)?)?;
            ensure!(!row_pitch.is_null(), CL_INVALID_VALUE, "image_row_pitch is null");
            ensure!(level.slice_pitch == 0 || !slice_pitch.is_null(), CL_INVALID_VALUE, "image_slice_pitch is null");
            row_pitch.set(level.row_pitch);
            slice_pitch.set(level.slice_pitch);
            Ok(place)
        })
    })
}
