//! `cl_khr_egl_image` and `cl_khr_egl_event`.

use clift_device::Extension;
use clift_runtime::allocate;
use clift_runtime::memory::Owner;
use clift_runtime::storage::MemFlags;

use crate::api::context;
use crate::prelude::*;

pub fn from_image(
    context: Handle<Context>,
    display: Address,
    image: Address,
    flags: cl_mem_flags,
    properties: PropertyList<cl_egl_image_properties_khr>,
    status: Out<cl_int>,
) -> Handle<Memory> {
    boundary::create("clCreateFromEGLImageKHR", context, status, || {
        let context = context::alive(context)?;
        context.require_extension(Extension::EglImage, CL_INVALID_OPERATION)?;
        let flags = context.parse_flags(flags)?;
        ensure!(!flags.intersects(MemFlags::PLACEMENT), CL_INVALID_VALUE, "flags has bits for a host pointer");
        if let Some((name, _)) = properties.read(CL_INVALID_VALUE)?.pairs().next() {
            bail!(CL_INVALID_VALUE, "an image of EGL has no property {name:#x}");
        }
        let owner = Owner::Egl(context.egl(display.get())?.share_egl_image(image.get())?);
        allocate::copy_of_graphics_object(context, flags, owner)
    })
}

pub fn event_from_sync(
    context: Handle<Context>,
    sync: Address,
    display: Address,
    status: Out<cl_int>,
) -> Handle<Event> {
    boundary::create("clCreateEventFromEGLSyncKHR", context, status, || {
        let context = context::alive(context)?;
        context.require_extension(Extension::EglEvent, CL_INVALID_OPERATION)?;
        Event::of_egl_fence(context, sync.get(), display.get())
    })
}
