//! `cl_khr_gl_sharing`, with its extensions for events, depth images and multisample images.

use clift_device::Extension;
use clift_graphics::{Description, Source};
use clift_runtime::allocate;
use clift_runtime::memory::Owner;
use clift_runtime::storage::MemFlags;

use crate::api::context::{self, ContextProperties};
use crate::api::platform;
use crate::prelude::*;

pub fn context_info(properties: PropertyList<cl_context_properties>, name: cl_gl_context_info, reply: Reply) -> cl_int {
    boundary::call("clGetGLContextInfoKHR", Handle::NONE, || {
        let is_offered = platform::description().features.has_extension(Extension::GlSharing);
        ensure!(is_offered, CL_INVALID_OPERATION, "the device lacks cl_khr_gl_sharing");
        if !matches!(name, CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR | CL_DEVICES_FOR_GL_CONTEXT_KHR) {
            return reply.unknown(name);
        }
        let ContextProperties { gl, .. } = ContextProperties::read(properties).map_err(|error| match error.code {
            CL_INVALID_PROPERTY => error!(CL_INVALID_VALUE, "{error}"),
            _ => error,
        })?;
        ensure!(gl.open()?.is_some(), CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "properties lacks CL_GL_CONTEXT_KHR");
        reply.value(Handle::of(Device::root()))
    })
}

fn share(context: Handle<Context>, flags: cl_mem_flags, source: Source) -> Result<Arc<Memory>> {
    let context = context::alive(context)?;
    let gl = context.gl()?;
    let flags = MemFlags::parse(flags)?;
    ensure!(MemFlags::KERNEL_ACCESS.contains(flags), CL_INVALID_VALUE, "flags may only say how kernels use the object");
    if source.is_multisampled() {
        context.require_extension(Extension::GlMsaaSharing, CL_INVALID_VALUE)?;
    }
    if matches!(source, Source::Texture { level: ..0, .. }) {
        context.require_extension(Extension::MipmapImage, CL_INVALID_MIP_LEVEL)?;
    }
    let owner = Owner::Gl(gl.share(source)?);
    allocate::copy_of_graphics_object(context, flags, owner)
}

pub fn from_buffer(context: Handle<Context>, flags: cl_mem_flags, name: u32, status: Out<cl_int>) -> Handle<Memory> {
    boundary::create("clCreateFromGLBuffer", context, status, || share(context, flags, Source::Buffer(name)))
}

pub fn from_renderbuffer(
    context: Handle<Context>,
    flags: cl_mem_flags,
    name: u32,
    status: Out<cl_int>,
) -> Handle<Memory> {
    boundary::create("clCreateFromGLRenderbuffer", context, status, || {
        share(context, flags, Source::Renderbuffer(name))
    })
}

pub const ANY_TYPE: cl_mem_object_type = 0;

/// The two calls of OpenCL 1.1 each make one type of image.
pub fn from_texture<const TYPE: cl_mem_object_type>(
    context: Handle<Context>,
    flags: cl_mem_flags,
    target: u32,
    level: i32,
    name: u32,
    status: Out<cl_int>,
) -> Handle<Memory> {
    let function = match TYPE {
        CL_MEM_OBJECT_IMAGE2D => "clCreateFromGLTexture2D",
        CL_MEM_OBJECT_IMAGE3D => "clCreateFromGLTexture3D",
        _ => "clCreateFromGLTexture",
    };
    boundary::create(function, context, status, || {
        context.get()?.gl()?;
        let source = Source::Texture { name, target, level };
        let suits = TYPE == ANY_TYPE || source.types().is_some_and(|(image_type, _)| image_type == TYPE);
        ensure!(suits, CL_INVALID_VALUE, "texture_target {target:#x} does not suit this function");
        share(context, flags, source)
    })
}

fn description_of(handle: Handle<Memory>) -> Result<Description> {
    match handle.get()?.foreign().map(|foreign| &foreign.owner) {
        Some(Owner::Gl(object)) => Ok(*object.description()),
        _ => bail!(CL_INVALID_GL_OBJECT, "memobj was not made from an object of OpenGL"),
    }
}

pub fn object_info(handle: Handle<Memory>, kind: Out<cl_gl_object_type>, name: Out<u32>) -> cl_int {
    boundary::call("clGetGLObjectInfo", handle, || {
        let source = description_of(handle)?.source;
        source.types().into_iter().for_each(|(_, object_type)| kind.set(object_type));
        name.set(source.name());
        Ok(())
    })
}

pub fn texture_info(handle: Handle<Memory>, name: cl_gl_texture_info, reply: Reply) -> cl_int {
    boundary::call("clGetGLTextureInfo", handle, || {
        let Description { source: Source::Texture { target, level, .. }, pixels: Some(pixels), .. } =
            description_of(handle)?
        else {
            bail!(CL_INVALID_GL_OBJECT, "memobj was not made from a texture")
        };
        ensure!(reply.is_wanted(), CL_INVALID_VALUE, "param_value and param_value_size_ret are both null");
        let has_samples = handle.get()?.context().features().has_extension(Extension::GlMsaaSharing);
        match name {
            CL_GL_TEXTURE_TARGET => reply.value::<u32>(target),
            CL_GL_MIPMAP_LEVEL => reply.value::<i32>(level),
            CL_GL_NUM_SAMPLES if has_samples => reply.value(pixels.samples.max(1) as i32),
            _ => reply.unknown(name),
        }
    })
}

pub fn event_from_sync(context: Handle<Context>, sync: Address, status: Out<cl_int>) -> Handle<Event> {
    boundary::create("clCreateEventFromGLsyncKHR", context, status, || {
        let context = context::alive(context)?;
        context.require_extension(Extension::GlEvent, CL_INVALID_CONTEXT)?;
        Event::of_gl_fence(context, sync.get())
    })
}
