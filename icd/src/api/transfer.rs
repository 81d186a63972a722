//! Reading, writing, copying and filling buffers.

use clift_runtime::command::{Command, Place};
use clift_runtime::storage::Layout;

use super::buffer;
use super::enqueue::Order;
use crate::prelude::*;

/// The direction of a transfer between a memory object and the host, for entry points that serve both.
pub const READ: bool = true;
pub const WRITE: bool = false;

pub fn with_host(kind: cl_command_type, reads: bool, place: Place, host: Place) -> Result<Command> {
    if reads { Command::read(kind, place, host) } else { Command::write(kind, host, place) }
}

fn rect(origin: In<[usize; 3]>, region: In<[usize; 3]>, row_pitch: usize, slice_pitch: usize) -> Result<Layout> {
    let layout = Layout::rect(origin.read("an origin")?, region.read("region")?, row_pitch, slice_pitch)?;
    let [row_pitch, slice_pitch] = layout.pitches();
    let whole = slice_pitch.is_multiple_of(row_pitch);
    ensure!(whole, CL_INVALID_VALUE, "slice pitch {slice_pitch} is no multiple of row pitch {row_pitch}");
    Ok(layout)
}

/// The pattern of a fill that starts at `start`.
pub fn pattern(pattern: &Array<u8>, start: usize) -> Result<&[u8]> {
    let size = pattern.count();
    ensure!(
        size.is_power_of_two() && size <= 128,
        CL_INVALID_VALUE,
        "pattern_size {size} is no power of two up to 128"
    );
    ensure!(start.is_multiple_of(size), CL_INVALID_VALUE, "the fill does not start at a multiple of pattern_size");
    pattern.required("pattern")
}

pub fn linear<const READS: bool>(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    offset: usize,
    host: HostRange,
    order: Order,
) -> cl_int {
    let (function, kind) = match READS {
        READ => ("clEnqueueReadBuffer", CL_COMMAND_READ_BUFFER),
        WRITE => ("clEnqueueWriteBuffer", CL_COMMAND_WRITE_BUFFER),
    };
    order.blocking(blocking).call(function, queue, |queue| {
        let buffer = buffer::get(buffer, "buffer", queue)?;
        with_host(kind, READS, Place::bytes(&buffer, offset, host.size())?, host.place("ptr")?)
    })
}

#[expect(unsafe_code)]
pub fn rectangular<const READS: bool>(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    buffer_origin: In<[usize; 3]>,
    host_origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    buffer_row_pitch: usize,
    buffer_slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: Address,
    order: Order,
) -> cl_int {
    let (function, kind) = match READS {
        READ => ("clEnqueueReadBufferRect", CL_COMMAND_READ_BUFFER_RECT),
        WRITE => ("clEnqueueWriteBufferRect", CL_COMMAND_WRITE_BUFFER_RECT),
    };
    order.blocking(blocking).call(function, queue, |queue| {
        let buffer = buffer::get(buffer, "buffer", queue)?;
        let layout = rect(buffer_origin, region, buffer_row_pitch, buffer_slice_pitch)?;
        let host_layout = rect(host_origin, region, host_row_pitch, host_slice_pitch)?;
        let place = Place::new(&buffer, layout)?;
        // SAFETY: the host leaves the rectangle that it described to the command until it ends.
        let host = unsafe { Place::in_host("ptr", host.get(), host_layout) }?;
        with_host(kind, READS, place, host)
    })
}

pub fn copy(
    queue: Handle<Queue>,
    from: Handle<Memory>,
    to: Handle<Memory>,
    from_offset: usize,
    to_offset: usize,
    size: usize,
    order: Order,
) -> cl_int {
    order.call("clEnqueueCopyBuffer", queue, |queue| copy_command(queue, from, to, from_offset, to_offset, size))
}

pub fn copy_command(
    queue: &Queue,
    from: Handle<Memory>,
    to: Handle<Memory>,
    from_offset: usize,
    to_offset: usize,
    size: usize,
) -> Result<Command> {
    let from = buffer::get(from, "src_buffer", queue)?;
    let to = buffer::get(to, "dst_buffer", queue)?;
    let from = Place::bytes(&from, from_offset, size)?;
    let to = Place::bytes(&to, to_offset, size)?;
    Command::copy(CL_COMMAND_COPY_BUFFER, from, to)
}

pub fn copy_rect(
    queue: Handle<Queue>,
    from: Handle<Memory>,
    to: Handle<Memory>,
    from_origin: In<[usize; 3]>,
    to_origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    from_row_pitch: usize,
    from_slice_pitch: usize,
    to_row_pitch: usize,
    to_slice_pitch: usize,
    order: Order,
) -> cl_int {
    order.call("clEnqueueCopyBufferRect", queue, |queue| {
        copy_rect_command(
            queue,
            from,
            to,
            from_origin,
            to_origin,
            region,
            from_row_pitch,
            from_slice_pitch,
            to_row_pitch,
            to_slice_pitch,
        )
    })
}

pub fn copy_rect_command(
    queue: &Queue,
    from: Handle<Memory>,
    to: Handle<Memory>,
    from_origin: In<[usize; 3]>,
    to_origin: In<[usize; 3]>,
    region: In<[usize; 3]>,
    from_row_pitch: usize,
    from_slice_pitch: usize,
    to_row_pitch: usize,
    to_slice_pitch: usize,
) -> Result<Command> {
    let from = buffer::get(from, "src_buffer", queue)?;
    let to = buffer::get(to, "dst_buffer", queue)?;
    let from_layout = rect(from_origin, region, from_row_pitch, from_slice_pitch)?;
    let to_layout = rect(to_origin, region, to_row_pitch, to_slice_pitch)?;
    let agree = !Arc::ptr_eq(&from, &to) || from_layout.pitches() == to_layout.pitches();
    ensure!(agree, CL_INVALID_VALUE, "a copy within one buffer has different pitches for its two sides");
    Command::copy(CL_COMMAND_COPY_BUFFER_RECT, Place::new(&from, from_layout)?, Place::new(&to, to_layout)?)
}

pub fn fill(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    bytes: Array<u8>,
    offset: usize,
    size: usize,
    order: Order,
) -> cl_int {
    order.call("clEnqueueFillBuffer", queue, |queue| fill_command(queue, buffer, bytes, offset, size))
}

pub fn fill_command(
    queue: &Queue,
    buffer: Handle<Memory>,
    bytes: Array<u8>,
    offset: usize,
    size: usize,
) -> Result<Command> {
    let place = Place::bytes(&buffer::get(buffer, "buffer", queue)?, offset, size)?;
    Command::fill(CL_COMMAND_FILL_BUFFER, place, pattern(&bytes, offset)?)
}
