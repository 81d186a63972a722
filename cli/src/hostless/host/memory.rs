//! Makes a launch's buffers, images and SVM, fills them, and reads them back.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr::{null, null_mut};

use anyhow::{Context, Result, ensure};
use clift_capture::{Access, Contents, Image, ImageType, Memory, MemoryKind};
use opencl_sys::*;

use super::context::{Host, Kind, check};
use super::pointers::{Move, Relocation};
use crate::hostless::pixels;
use crate::opencl::call;

/// What becomes of the bytes that nothing had written before the launch.
#[derive(Clone, Copy, PartialEq)]
pub enum Unwritten {
    /// They get the values that they happened to have.
    Restore,
    /// They stay unwritten, so that checking mode can tell.
    Leave,
}

#[derive(Clone, Copy)]
enum Direction {
    ToDevice,
    ToHost,
}

/// A launch's memory on the device.
pub(super) struct Objects<'a> {
    host: &'a Host,
    memory: &'a [Memory],
    /// The handle of each object, or the address of its SVM.
    pub handles: Vec<*mut c_void>,
    pub relocation: Relocation,
}

fn written_runs(contents: &Contents, unwritten: Unwritten) -> Vec<Range<usize>> {
    let Some(marks) = contents.written.as_ref().filter(|_| unwritten == Unwritten::Leave) else {
        return Vec::from_iter(Some(0..contents.input.bytes.len()));
    };
    let mut end = 0;
    let runs = marks.bytes.chunk_by(|a, b| (*a == 0) == (*b == 0)).filter_map(|run| {
        end += run.len();
        (run[0] != 0).then(|| end - run.len()..end)
    });
    runs.collect()
}

impl<'a> Objects<'a> {
    pub fn new(host: &'a Host, memory: &'a [Memory], unwritten: Unwritten) -> Result<Self> {
        let mut handles = Vec::new();
        let mut moves = Vec::new();
        for (index, object) in memory.iter().enumerate() {
            let handle = host.make_object(object, &handles).with_context(|| format!("cannot make memory {index}"))?;
            if let MemoryKind::Svm { size, address } = object.kind {
                moves.push(Move { from: address, to: handle as u64, size });
            }
            handles.push(handle);
        }
        let objects = Self { host, memory, handles, relocation: Relocation::new(moves.into_iter()) };
        for (index, object) in memory.iter().enumerate() {
            let Some(contents) = &object.contents else { continue };
            let mut bytes = objects.with_pointers_moved(index, &objects.relocation, &contents.input.bytes);
            for run in written_runs(contents, unwritten) {
                objects.transfer(index, Direction::ToDevice, &mut bytes, run)?;
            }
        }
        Ok(objects)
    }

    /// The bytes of each object. One that shares a parent's has none.
    pub fn read(&self) -> Result<Vec<Vec<u8>>> {
        let back = self.relocation.reversed();
        let read = |(index, object): (usize, &Memory)| {
            let Some(contents) = &object.contents else { return Ok(Vec::new()) };
            let size = contents.input.bytes.len();
            let mut bytes = vec![0; size];
            self.transfer(index, Direction::ToHost, &mut bytes, 0..size)?;
            Ok(self.with_pointers_moved(index, &back, &bytes))
        };
        self.memory.iter().enumerate().map(read).collect()
    }

    pub fn svm_addresses(&self) -> Vec<*mut c_void> {
        let pairs = self.memory.iter().zip(&self.handles);
        pairs.filter(|(object, _)| matches!(object.kind, MemoryKind::Svm { .. })).map(|(_, &address)| address).collect()
    }

    fn with_pointers_moved(&self, index: usize, relocation: &Relocation, bytes: &[u8]) -> Vec<u8> {
        if matches!(self.memory[index].kind, MemoryKind::Image(_)) { bytes.into() } else { relocation.apply(bytes) }
    }

    /// `whole` has room for all of the object's bytes. `run` is the part to move.
    fn transfer(&self, index: usize, direction: Direction, whole: &mut [u8], run: Range<usize>) -> Result<()> {
        let Host { platform, queue, .. } = *self.host;
        let handle = self.handles[index];
        let status = match &self.memory[index].kind {
            MemoryKind::Image(image) => return self.transfer_pixels(handle, image, direction, whole, run),
            MemoryKind::Svm { .. } => {
                let (shared, size, host) =
                    (handle.wrapping_byte_add(run.start), run.len(), whole[run].as_mut_ptr().cast());
                let (to, from) = if let Direction::ToDevice = direction { (shared, host) } else { (host, shared) };
                call!(platform, clEnqueueSVMMemcpy(queue, CL_TRUE, to, from, size, 0, null(), null_mut()))
            }
            MemoryKind::Buffer { .. } | MemoryKind::SubBuffer { .. } => {
                let (at, size, host) = (run.start, run.len(), whole[run].as_mut_ptr().cast());
                match direction {
                    Direction::ToDevice => {
                        call!(
                            platform,
                            clEnqueueWriteBuffer(queue, handle, CL_TRUE, at, size, host, 0, null(), null_mut())
                        )
                    }
                    Direction::ToHost => {
                        call!(
                            platform,
                            clEnqueueReadBuffer(queue, handle, CL_TRUE, at, size, host, 0, null(), null_mut())
                        )
                    }
                }
            }
        };
        check(status, "copying memory")
    }

    fn transfer_pixels(
        &self,
        handle: cl_mem,
        image: &Image,
        direction: Direction,
        whole: &mut [u8],
        run: Range<usize>,
    ) -> Result<()> {
        let Host { platform, queue, .. } = *self.host;
        for pixels::Block { origin, region, bytes } in pixels::blocks(image, run)? {
            let host = whole.get_mut(bytes).context("the image's bytes end early")?.as_mut_ptr().cast();
            let (at, region) = (origin.as_ptr(), region.as_ptr());
            let status = match direction {
                Direction::ToDevice => {
                    call!(
                        platform,
                        clEnqueueWriteImage(queue, handle, CL_TRUE, at, region, 0, 0, host, 0, null(), null_mut())
                    )
                }
                Direction::ToHost => {
                    call!(
                        platform,
                        clEnqueueReadImage(queue, handle, CL_TRUE, at, region, 0, 0, host, 0, null(), null_mut())
                    )
                }
            };
            check(status, "copying pixels")?;
        }
        Ok(())
    }
}

impl Host {
    /// `earlier` has the handle of the object's parent.
    fn make_object(&self, object: &Memory, earlier: &[cl_mem]) -> Result<*mut c_void> {
        let Self { platform, context, .. } = *self;
        let flags = match object.access {
            Access::ReadWrite => CL_MEM_READ_WRITE,
            Access::ReadOnly => CL_MEM_READ_ONLY,
            Access::WriteOnly => CL_MEM_WRITE_ONLY,
        };
        let parent = object.parent().map_or(null_mut(), |index| earlier[index]);
        match object.kind {
            MemoryKind::Buffer { size, host_offset } => self.create(Kind::Memory, "making a buffer", |status| {
                let host = host_offset.map_or(null_mut(), |offset| host_memory(size as usize, offset as usize));
                let flags = if host.is_null() { flags } else { flags | CL_MEM_USE_HOST_PTR };
                Ok(call!(platform, clCreateBuffer(context, flags, size as usize, host, status)))
            }),
            MemoryKind::SubBuffer { offset, size, .. } => self.create(Kind::Memory, "making a sub-buffer", |status| {
                let region = cl_buffer_region { origin: offset as usize, size: size as usize };
                let region = (&raw const region).cast();
                Ok(call!(platform, clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, region, status)))
            }),
            MemoryKind::Svm { size, .. } => {
                let address = call!(platform, clSVMAlloc(context, flags, size as usize, 0));
                ensure!(!address.is_null(), "the device gives no {size} bytes of shared virtual memory");
                self.own(Kind::Svm, address);
                Ok(address)
            }
            MemoryKind::Image(ref image) => self.create(Kind::Memory, "making an image", |status| {
                let (format, descriptor) = (pixels::format_of(image)?.0, descriptor(image, parent));
                Ok(call!(platform, clCreateImage(context, flags, &format, &descriptor, null_mut(), status)))
            }),
        }
    }
}

/// Memory that starts this far into a page. It is never freed, since a driver may use it until the process ends.
fn host_memory(size: usize, offset: usize) -> *mut c_void {
    const PAGE: usize = Memory::PAGE as usize;
    let room = vec![0u8; size + 2 * PAGE].leak();
    let start = room.as_ptr().align_offset(PAGE) + offset;
    room[start..].as_mut_ptr().cast()
}

fn descriptor(image: &Image, parent: cl_mem) -> cl_image_desc {
    let kind = image.image_type;
    let size = image.size.map(|length| length as usize);
    let spatial = |axis: usize| if axis < kind.dimensions() { size[axis] } else { 0 };
    cl_image_desc {
        image_type: match kind {
            ImageType::Line => CL_MEM_OBJECT_IMAGE1D,
            ImageType::Buffer => CL_MEM_OBJECT_IMAGE1D_BUFFER,
            ImageType::LineArray => CL_MEM_OBJECT_IMAGE1D_ARRAY,
            ImageType::Plane => CL_MEM_OBJECT_IMAGE2D,
            ImageType::PlaneArray => CL_MEM_OBJECT_IMAGE2D_ARRAY,
            ImageType::Volume => CL_MEM_OBJECT_IMAGE3D,
        },
        image_width: spatial(0),
        image_height: spatial(1),
        image_depth: spatial(2),
        image_array_size: if kind.axes() > kind.dimensions() { size[kind.dimensions()] } else { 0 },
        image_row_pitch: image.row_pitch as usize,
        image_slice_pitch: image.slice_pitch as usize,
        num_mip_levels: if image.mip_levels > 1 { image.mip_levels } else { 0 },
        num_samples: 0,
        buffer: parent,
    }
}
