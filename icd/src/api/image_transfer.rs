//! Reading, writing, copying, filling and mapping images.

use clift_runtime::command::{Command, Pixels};

use crate::buffer;
use crate::enqueue::Order;
use crate::prelude::*;
use crate::transfer::{self, READ, WRITE};

/// The pixels of an image that a command on this queue acts on.
fn pixels(
    handle: Handle<Memory>,
    name: &str,
    queue: &Queue,
    origin: In<usize>,
    region: In<[usize; 3]>,
) -> Result<Pixels> {
    let memory = handle.get_in(name, queue.context())?;
    let origin = origin.required("an origin", memory.image(name)?.origin_length())?;
    Pixels::new(memory, origin, region.read("region")?)
}

pub extern "C" fn with_host<const READS: bool>(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    origin: In<usize>,
    region: In<[usize; 3]>,
    row_pitch: usize,
    slice_pitch: usize,
    host: In<u8>,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    let (function, kind) = match READS {
        READ => ("clEnqueueReadImage", CL_COMMAND_READ_IMAGE),
        WRITE => ("clEnqueueWriteImage", CL_COMMAND_WRITE_IMAGE),
    };
    Order::new(count, waits, event).blocking(blocking).call(function, queue, |queue| {
        let pixels = pixels(image, "image", queue, origin, region)?;
        let host_layout = pixels.host_layout(row_pitch, slice_pitch)?;
        transfer::with_host(kind, READS, pixels.place()?, host, host_layout)
    })
}

pub extern "C" fn fill(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    color: In<u32>,
    origin: In<usize>,
    region: In<[usize; 3]>,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    Order::new(count, waits, event)
        .call("clEnqueueFillImage", queue, |queue| fill_command(queue, image, color, origin, region))
}

pub fn fill_command(
    queue: &Queue,
    image: Handle<Memory>,
    color: In<u32>,
    origin: In<usize>,
    region: In<[usize; 3]>,
) -> Result<Command> {
    let pixels = pixels(image, "image", queue, origin, region)?;
    ensure!(!color.is_null(), CL_INVALID_VALUE, "fill_color is null");
    pixels.fill((0..pixels.format.color_length()).filter_map(|index| color.at(index)))
}

pub extern "C" fn copy(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_origin: In<usize>,
    target_origin: In<usize>,
    region: In<[usize; 3]>,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    Order::new(count, waits, event).call("clEnqueueCopyImage", queue, |queue| {
        copy_command(queue, source, target, source_origin, target_origin, region)
    })
}

pub fn copy_command(
    queue: &Queue,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_origin: In<usize>,
    target_origin: In<usize>,
    region: In<[usize; 3]>,
) -> Result<Command> {
    let source = pixels(source, "src_image", queue, source_origin, region)?;
    source.copy_to(&pixels(target, "dst_image", queue, target_origin, region)?)
}

pub extern "C" fn copy_to_buffer(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    target: Handle<Memory>,
    origin: In<usize>,
    region: In<[usize; 3]>,
    offset: usize,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    Order::new(count, waits, event).call("clEnqueueCopyImageToBuffer", queue, |queue| {
        copy_to_buffer_command(queue, image, target, origin, region, offset)
    })
}

pub fn copy_to_buffer_command(
    queue: &Queue,
    image: Handle<Memory>,
    target: Handle<Memory>,
    origin: In<usize>,
    region: In<[usize; 3]>,
    offset: usize,
) -> Result<Command> {
    let pixels = pixels(image, "src_image", queue, origin, region)?;
    let bytes = pixels.place_in_buffer(&buffer::get(target, "dst_buffer", queue)?, offset)?;
    Ok(Command::transfer(CL_COMMAND_COPY_IMAGE_TO_BUFFER, pixels.place()?, bytes))
}

pub extern "C" fn copy_from_buffer(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    image: Handle<Memory>,
    offset: usize,
    origin: In<usize>,
    region: In<[usize; 3]>,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    Order::new(count, waits, event).call("clEnqueueCopyBufferToImage", queue, |queue| {
        copy_from_buffer_command(queue, source, image, offset, origin, region)
    })
}

pub fn copy_from_buffer_command(
    queue: &Queue,
    source: Handle<Memory>,
    image: Handle<Memory>,
    offset: usize,
    origin: In<usize>,
    region: In<[usize; 3]>,
) -> Result<Command> {
    let pixels = pixels(image, "dst_image", queue, origin, region)?;
    let bytes = pixels.place_in_buffer(&buffer::get(source, "src_buffer", queue)?, offset)?;
    Ok(Command::transfer(CL_COMMAND_COPY_BUFFER_TO_IMAGE, bytes, pixels.place()?))
}

pub extern "C" fn map(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    flags: cl_map_flags,
    origin: In<usize>,
    region: In<[usize; 3]>,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
    status: Out<cl_int>,
) -> usize {
    boundary::produce("clEnqueueMapImage", queue, status, || {
        let order = Order::new(count, waits, event).blocking(blocking);
        order.submit_map(queue, CL_COMMAND_MAP_IMAGE, flags, |queue| {
            let pixels = pixels(image, "image", queue, origin, region)?;
            let level = pixels.level;
            ensure!(!row_pitch.is_null(), CL_INVALID_VALUE, "image_row_pitch is null");
            ensure!(level.slice_pitch == 0 || !slice_pitch.is_null(), CL_INVALID_VALUE, "image_slice_pitch is null");
            row_pitch.set(level.row_pitch);
            slice_pitch.set(level.slice_pitch);
            pixels.place()
        })
    })
}
