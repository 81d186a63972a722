//! Contexts.

use std::ffi::CString;

use clift_runtime::context::{ContextOptions, Listener};

use crate::args::required_callback;
use crate::handles::{self, reference_counting};
use crate::prelude::*;
use crate::{device, platform};

type Notify = extern "C" fn(*const c_char, *const c_void, usize, UserData);

reference_counting!(Context, "Context");

/// The context of a call that makes an object in it.
pub fn alive(context: Handle<Context>) -> Result<Arc<Context>> {
    let context = context.get()?;
    context.check_alive()?;
    Ok(context)
}

fn options(properties: In<cl_context_properties>, notify: Option<Notify>, data: UserData) -> Result<ContextOptions> {
    const MEMORY_INITIALIZE: cl_context_properties = CL_CONTEXT_MEMORY_INITIALIZE_KHR as _;
    const TERMINATE: cl_context_properties = CL_CONTEXT_TERMINATE_KHR as _;
    let properties = properties.properties(CL_INVALID_PROPERTY)?;
    let mut options = ContextOptions::default();
    for (name, value) in properties.pairs() {
        match (name, value) {
            (CL_CONTEXT_PLATFORM, _) => platform::check(value as usize)?,
            (CL_CONTEXT_INTEROP_USER_SYNC, 0 | 1) => {}
            (MEMORY_INITIALIZE, 0..=3) => options.zero_memory = value != 0,
            (TERMINATE, 0 | 1) => options.terminable = value != 0,
            _ => bail!(CL_INVALID_PROPERTY, "property {name:#x} with value {value:#x} is not supported"),
        }
    }
    data.check_has_callback(&notify)?;
    let listener = notify.map(|notify| -> Listener {
        Box::new(move |sentence| {
            let text = CString::new(sentence.replace('\0', " ")).unwrap_or_default();
            notify(text.as_ptr(), std::ptr::null(), 0, data);
        })
    });
    Ok(ContextOptions { properties: properties.0, listener, ..options })
}

pub extern "C" fn create(
    properties: In<cl_context_properties>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    notify: Option<Notify>,
    data: UserData,
    status: Out<cl_int>,
) -> Handle<Context> {
    boundary::create("clCreateContext", Handle::NONE, status, || {
        let options = options(properties, notify, data)?;
        Ok(Context::new(handles::get_all(devices.required("devices", count as usize)?)?, options))
    })
}

pub extern "C" fn create_from_type(
    properties: In<cl_context_properties>,
    kind: cl_device_type,
    notify: Option<Notify>,
    data: UserData,
    status: Out<cl_int>,
) -> Handle<Context> {
    boundary::create("clCreateContextFromType", Handle::NONE, status, || {
        let options = options(properties, notify, data)?;
        Ok(Context::new(vec![device::of_type(kind)?.clone()], options))
    })
}

pub extern "C" fn info(
    handle: Handle<Context>,
    name: cl_context_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    boundary::call("clGetContextInfo", handle, || {
        let (context, reply) = (handle.get()?, Reply::new(room, value, size));
        match name {
            CL_CONTEXT_REFERENCE_COUNT => reply.value(handle.reference_count()),
            CL_CONTEXT_NUM_DEVICES => reply.value(context.devices().len() as cl_uint),
            CL_CONTEXT_DEVICES => reply.each(context.devices().iter().map(Handle::of)),
            CL_CONTEXT_PROPERTIES => reply.slice(&context.options().properties),
            _ => reply.unknown(name),
        }
    })
}

pub extern "C" fn set_destructor_callback(
    handle: Handle<Context>,
    notify: Option<extern "C" fn(Handle<Context>, UserData)>,
    data: UserData,
) -> cl_int {
    boundary::call("clSetContextDestructorCallback", handle, || {
        let (context, notify) = (handle.get()?, required_callback(notify)?);
        context.destructors.push(move || notify(handle, data));
        Ok(())
    })
}

pub extern "C" fn terminate(context: Handle<Context>) -> cl_int {
    boundary::call("clTerminateContextKHR", context, || context.get()?.terminate())
}
