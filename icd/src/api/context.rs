//! Contexts.

use std::ffi::CString;

use clift_device::Extension;
use clift_runtime::context::{ContextOptions, Listener};

use super::{device, platform};
use crate::boundary::{ErrorFunction, Notify, ObjectFunction, reference_counting};
use crate::prelude::*;

reference_counting!(Context, "Context");

/// The context of a call that makes an object in it.
pub fn alive(context: Handle<Context>) -> Result<Arc<Context>> {
    let context = context.get()?;
    context.check_alive()?;
    Ok(context)
}

fn options(properties: PropertyList<cl_context_properties>, notify: Notify<ErrorFunction>) -> Result<ContextOptions> {
    const MEMORY_INITIALIZE: cl_context_properties = CL_CONTEXT_MEMORY_INITIALIZE_KHR as _;
    const TERMINATE: cl_context_properties = CL_CONTEXT_TERMINATE_KHR as _;
    let properties = properties.read(CL_INVALID_PROPERTY)?;
    let mut options = ContextOptions::default();
    let has = |extension| platform::description().features.has_extension(extension);
    for (name, value) in properties.pairs() {
        match (name, value) {
            (CL_CONTEXT_PLATFORM, _) => platform::check(Handle::from_address(value as usize))?,
            (CL_CONTEXT_INTEROP_USER_SYNC, 0 | 1) => {}
            (MEMORY_INITIALIZE, 0..=3) if has(Extension::InitializeMemory) => options.zero_memory = value != 0,
            (TERMINATE, 0 | 1) if has(Extension::TerminateContext) => options.terminable = value != 0,
            _ => bail!(CL_INVALID_PROPERTY, "property {name:#x} with value {value:#x} is not supported"),
        }
    }
    let listener = notify.optional()?.map(|callback| -> Listener {
        Box::new(move |sentence| callback.call(&CString::new(sentence.replace('\0', " ")).unwrap_or_default()))
    });
    Ok(ContextOptions { properties: properties.words, listener, ..options })
}

pub fn create(
    properties: PropertyList<cl_context_properties>,
    devices: Array<Handle<Device>>,
    notify: Notify<ErrorFunction>,
    status: Out<cl_int>,
) -> Handle<Context> {
    boundary::create("clCreateContext", Handle::NONE, status, || {
        let options = options(properties, notify)?;
        Ok(Context::new(boundary::get_all(devices.required("devices")?)?, options))
    })
}

pub fn create_from_type(
    properties: PropertyList<cl_context_properties>,
    kind: cl_device_type,
    notify: Notify<ErrorFunction>,
    status: Out<cl_int>,
) -> Handle<Context> {
    boundary::create("clCreateContextFromType", Handle::NONE, status, || {
        let options = options(properties, notify)?;
        Ok(Context::new(vec![device::of_type(kind)?.clone()], options))
    })
}

pub fn info(handle: Handle<Context>, name: cl_context_info, reply: Reply) -> cl_int {
    boundary::call("clGetContextInfo", handle, || {
        let context = handle.get()?;
        match name {
            CL_CONTEXT_REFERENCE_COUNT => reply.value(handle.reference_count()),
            CL_CONTEXT_NUM_DEVICES => reply.value(context.devices().len() as cl_uint),
            CL_CONTEXT_DEVICES => reply.each(context.devices().iter().map(Handle::of)),
            CL_CONTEXT_PROPERTIES => reply.slice(&context.options().properties),
            _ => reply.unknown(name),
        }
    })
}

pub fn set_destructor_callback(handle: Handle<Context>, notify: Notify<ObjectFunction>) -> cl_int {
    boundary::call("clSetContextDestructorCallback", handle, || {
        let context = handle.get()?;
        let callback = notify.required()?;
        context.destructors.push(move || callback.call(handle));
        Ok(())
    })
}
