//! Contexts.

use std::ffi::CString;

use clift_builtins::PrintfListener;
use clift_device::Extension;
use clift_runtime::context::{ContextOptions, Listener};

use super::gl_properties::GlProperties;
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

/// What a list of properties says.
#[derive(Default)]
pub struct ContextProperties {
    /// The options that need nothing but the list.
    options: ContextOptions,
    pub gl: GlProperties,
    printf_callback: usize,
}

impl ContextProperties {
    pub fn read(properties: PropertyList<cl_context_properties>) -> Result<Self> {
        const MEMORY_INITIALIZE: cl_context_properties = CL_CONTEXT_MEMORY_INITIALIZE_KHR as _;
        const TERMINATE: cl_context_properties = CL_CONTEXT_TERMINATE_KHR as _;
        const PRINTF_CALLBACK: cl_context_properties = CL_PRINTF_CALLBACK_ARM as _;
        const PRINTF_BUFFER_SIZE: cl_context_properties = CL_PRINTF_BUFFERSIZE_ARM as _;
        let properties = properties.read(CL_INVALID_PROPERTY)?;
        let Self { mut options, mut gl, mut printf_callback } = Self::default();
        let has = |extension| platform::description().features.has_extension(extension);
        let (mut has_user_sync, mut names_gl) = (false, false);
        for (name, value) in properties.pairs() {
            match (name, value) {
                (CL_CONTEXT_PLATFORM, _) => platform::check(Handle::from_address(value as usize))?,
                (CL_CONTEXT_INTEROP_USER_SYNC, 0 | 1) => has_user_sync = true,
                (MEMORY_INITIALIZE, 0..=3) if has(Extension::InitializeMemory) => options.zero_memory = value != 0,
                (TERMINATE, 0 | 1) if has(Extension::TerminateContext) => options.terminable = value != 0,
                (PRINTF_CALLBACK, _) if has(Extension::ArmPrintf) => printf_callback = value as usize,
                // A launch that prints more than its buffer holds loses nothing, so no size is too large.
                (PRINTF_BUFFER_SIZE, _) if has(Extension::ArmPrintf) => {}
                (CL_GL_CONTEXT_KHR..=CL_CGL_SHAREGROUP_KHR, _) if has(Extension::GlSharing) => {
                    gl.set(name, value);
                    names_gl = true;
                }
                _ => bail!(CL_INVALID_PROPERTY, "property {name:#x} with value {value:#x} is not supported"),
            }
        }
        let clash = has_user_sync && names_gl;
        ensure!(!clash, CL_INVALID_PROPERTY, "sharing with OpenGL does not take CL_CONTEXT_INTEROP_USER_SYNC");
        Ok(Self { options: ContextOptions { properties: properties.words, ..options }, gl, printf_callback })
    }
}

#[expect(unsafe_code)]
fn options(properties: PropertyList<cl_context_properties>, notify: Notify<ErrorFunction>) -> Result<ContextOptions> {
    let ContextProperties { options, gl, printf_callback } = ContextProperties::read(properties)?;
    // SAFETY: `cl_arm_printf` has the host pass a function of this type.
    let printf_callback = unsafe { notify.printf_callback(printf_callback) };
    let printf_listener = printf_callback
        .map(|callback| -> PrintfListener { Arc::new(move |text, is_complete| callback.call(text, is_complete)) });
    // The callback for `printf` gets `user_data` too, so that needs no `pfn_notify` then.
    let callback = if printf_listener.is_some() { notify.get() } else { notify.optional()? };
    let listener = callback.map(|callback| -> Listener {
        Box::new(move |sentence| callback.call(&CString::new(sentence.replace('\0', " ")).unwrap_or_default()))
    });
    Ok(ContextOptions { listener, printf_listener, gl: gl.open()?, ..options })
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
