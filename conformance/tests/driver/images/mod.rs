//! Images and samplers.

mod blocks;
mod creation;
mod formats;
mod from_buffers;
mod mipmaps;
mod sampling;
mod transfers;

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use bytemuck::Pod;
use clift_conformance::sys::*;
use clift_conformance::{Cl, Object, Owned, check, create, try_create};

const RGBA8: cl_image_format = format(CL_RGBA, CL_UNORM_INT8);
const R_FLOAT: cl_image_format = format(CL_R, CL_FLOAT);
const R_UINT: cl_image_format = format(CL_R, CL_UNSIGNED_INT32);

const fn format(order: cl_channel_order, data_type: cl_channel_type) -> cl_image_format {
    cl_image_format { image_channel_order: order, image_channel_data_type: data_type }
}

/// A type of image, as the host and as kernels name it.
#[derive(Clone, Copy, Debug)]
struct Type {
    code: cl_mem_object_type,
    name: &'static str,
    dimensions: usize,
    /// With an array's layers.
    axes: usize,
}

const FLAT: Type = Type { code: CL_MEM_OBJECT_IMAGE2D, name: "image2d_t", dimensions: 2, axes: 2 };
const SOLID: Type = Type { code: CL_MEM_OBJECT_IMAGE3D, name: "image3d_t", dimensions: 3, axes: 3 };
const OF_BUFFER: Type = Type { code: CL_MEM_OBJECT_IMAGE1D_BUFFER, name: "image1d_buffer_t", dimensions: 1, axes: 1 };
/// All types but that of a buffer.
const TYPES: [Type; 5] = [
    Type { code: CL_MEM_OBJECT_IMAGE1D, name: "image1d_t", dimensions: 1, axes: 1 },
    Type { code: CL_MEM_OBJECT_IMAGE1D_ARRAY, name: "image1d_array_t", dimensions: 1, axes: 2 },
    FLAT,
    Type { code: CL_MEM_OBJECT_IMAGE2D_ARRAY, name: "image2d_array_t", dimensions: 2, axes: 3 },
    SOLID,
];

impl Type {
    /// Sets the axes that this type lacks to one.
    fn fit(self, size: [usize; 3]) -> [usize; 3] {
        std::array::from_fn(|axis| if axis < self.axes { size[axis] } else { 1 })
    }

    fn desc(self, size: [usize; 3]) -> cl_image_desc {
        cl_image_desc {
            image_type: self.code,
            image_width: size[0],
            image_height: size[1],
            image_depth: size[2],
            image_array_size: size[self.axes - 1],
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: null_mut(),
        }
    }

    /// A program in which `IMAGE` is this type, and `AT` makes its coordinates of a vector of four.
    fn build(self, cl: &Cl, source: &str) -> clift_conformance::Program {
        let swizzle = ["x", "xy", "xyzw"][self.axes - 1];
        cl.build(source, &format!("-cl-std=CL3.0 -DIMAGE={} -DAT={swizzle}", self.name))
    }
}

/// Every position in a box, in the order of memory.
fn positions([width, height, depth]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..width * height * depth).map(move |i| [i % width, i / width % height, i / width / height])
}

/// With a host pointer, the caller keeps all of the image's pixels there for as long as `flags` asks.
fn try_image(
    cl: &Cl,
    flags: cl_mem_flags,
    format: &cl_image_format,
    desc: &cl_image_desc,
    host: *mut c_void,
) -> Result<Owned, cl_int> {
    // SAFETY: both structures are valid, and the caller answers for `host`.
    let image = try_create(|status| unsafe { clCreateImage(cl.context(), flags, format, desc, host, status) })?;
    Ok(Owned::new(Object::Memory, image))
}

#[track_caller]
fn blank(cl: &Cl, format: &cl_image_format, desc: &cl_image_desc) -> Owned {
    try_image(cl, 0, format, desc, null_mut()).expect("an image")
}

#[track_caller]
fn image_of<T: Pod>(cl: &Cl, format: &cl_image_format, desc: &cl_image_desc, pixels: &[T]) -> Owned {
    try_image(cl, CL_MEM_COPY_HOST_PTR, format, desc, pixels.as_ptr().cast_mut().cast()).expect("an image")
}

fn try_read<T: Pod>(cl: &Cl, image: &Owned, origin: &[usize], region: [usize; 3], out: &mut [T]) -> cl_int {
    let (origin, region, out) = (origin.as_ptr(), region.as_ptr(), out.as_mut_ptr().cast());
    // SAFETY: the read blocks, and callers give room for the region or expect a refusal.
    unsafe { clEnqueueReadImage(cl.queue(), image.raw(), CL_TRUE, origin, region, 0, 0, out, 0, null(), null_mut()) }
}

/// Reads pixels of type `T`.
#[track_caller]
fn read<T: Pod>(cl: &Cl, image: &Owned, origin: &[usize], region: [usize; 3]) -> Vec<T> {
    let mut pixels = vec![T::zeroed(); region.iter().product()];
    check(try_read(cl, image, origin, region, &mut pixels));
    pixels
}

fn try_fill(cl: &Cl, image: &Owned, color: [u32; 4], origin: &[usize], region: [usize; 3]) -> cl_int {
    let (color, origin, region) = (color.as_ptr().cast(), origin.as_ptr(), region.as_ptr());
    // SAFETY: the driver copies the colour and the box during the call.
    unsafe { clEnqueueFillImage(cl.queue(), image.raw(), color, origin, region, 0, null(), null_mut()) }
}

fn try_copy(cl: &Cl, from: (&Owned, [usize; 3]), to: (&Owned, [usize; 3]), region: [usize; 3]) -> cl_int {
    let (source, target, region) = (from.1.as_ptr(), to.1.as_ptr(), region.as_ptr());
    // SAFETY: each list has three entries.
    unsafe { clEnqueueCopyImage(cl.queue(), from.0.raw(), to.0.raw(), source, target, region, 0, null(), null_mut()) }
}

fn try_sampler(cl: &Cl, properties: &[(u32, u32)]) -> Result<Owned, cl_int> {
    let list: Vec<u64> = properties.iter().flat_map(|&(name, value)| [name.into(), value.into()]).chain([0]).collect();
    // SAFETY: the list ends in zero.
    let sampler = try_create(|status| unsafe { clCreateSamplerWithProperties(cl.context(), list.as_ptr(), status) })?;
    Ok(Owned::new(Object::Sampler, sampler))
}

fn sampler(cl: &Cl, normalized: bool, addressing: cl_addressing_mode, filter: cl_filter_mode) -> Owned {
    // SAFETY: the call takes no pointer but the status.
    let raw = create(|status| unsafe { clCreateSampler(cl.context(), normalized.into(), addressing, filter, status) });
    Owned::new(Object::Sampler, raw)
}
