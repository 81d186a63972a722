//! `cl_khr_semaphore`.

use clift_runtime::Semaphore;

use crate::api::context;
use crate::api::enqueue::Order;
use crate::boundary::reference_counting;
use crate::prelude::*;

reference_counting!(Semaphore, "SemaphoreKHR");

const BINARY: cl_uint = CL_SEMAPHORE_TYPE_BINARY_KHR as _;

pub fn platform_info(name: cl_platform_info, reply: Reply) -> Option<Result<()>> {
    (name == CL_PLATFORM_SEMAPHORE_TYPES_KHR).then(|| reply.value(BINARY))
}

pub fn device_info(name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    (name == CL_DEVICE_SEMAPHORE_TYPES_KHR).then(|| reply.value(BINARY))
}

/// Reads the list, in which the devices are a list of their own. Gives all of it, and the device if it names one.
#[expect(unsafe_code)]
fn parse(properties: UnknownLength<u64>) -> Result<(Vec<u64>, Option<Arc<Device>>)> {
    const TYPE: u64 = CL_SEMAPHORE_TYPE_KHR as _;
    const DEVICES: u64 = CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR as _;
    let mut words = Vec::new();
    let mut next_word = || {
        // SAFETY: the loop below stops at the zero that ends the list, and at any word that it does not expect.
        let word = unsafe { properties.at(words.len()) }.unwrap_or(0);
        words.push(word);
        word
    };
    let mut has_type = false;
    let mut device = None;
    loop {
        match next_word() {
            0 => break,
            TYPE if !has_type => {
                ensure!(next_word() == u64::from(BINARY), CL_INVALID_PROPERTY, "only binary semaphores are supported");
                has_type = true;
            }
            DEVICES if device.is_none() => {
                let first = next_word();
                let is_single = first != 0 && next_word() == 0;
                ensure!(is_single, CL_INVALID_DEVICE, "the list of devices does not have exactly one");
                device = Some(Handle::<Device>::from_address(first as usize).get()?);
            }
            name => bail!(CL_INVALID_PROPERTY, "property {name:#x} is unknown or comes twice"),
        }
    }
    ensure!(has_type, CL_INVALID_VALUE, "sema_props lacks CL_SEMAPHORE_TYPE_KHR");
    Ok((words, device))
}

pub fn create(context: Handle<Context>, properties: UnknownLength<u64>, status: Out<cl_int>) -> Handle<Semaphore> {
    boundary::create("clCreateSemaphoreWithPropertiesKHR", context, status, || {
        let context = context::alive(context)?;
        let (properties, named) = parse(properties)?;
        let device = match (named, context.devices()) {
            (Some(device), _) => device,
            (None, [only]) => only.clone(),
            (None, _) => bail!(CL_INVALID_PROPERTY, "the context has several devices, and sema_props names none"),
        };
        Semaphore::new(context, device, properties)
    })
}

/// The semaphores of a command, and their payloads.
type Semaphores = Parallel<(Array<Handle<Semaphore>>, Array<u64>)>;

/// Binary semaphores have no payloads.
fn get_all(Parallel((handles, _payloads)): Semaphores, context: &Context) -> Result<Vec<Arc<Semaphore>>> {
    ensure!(handles.count() > 0, CL_INVALID_VALUE, "num_sema_objects is zero");
    let handles = handles.list("sema_objects", CL_INVALID_SEMAPHORE_KHR)?;
    handles.iter().map(|handle| handle.get_in("a semaphore", context)).collect()
}

pub fn signal(queue: Handle<Queue>, semaphores: Semaphores, order: Order) -> cl_int {
    boundary::call("clEnqueueSignalSemaphoresKHR", queue, || {
        order.submit_with(queue, |queue, waits| {
            Semaphore::enqueue_signal(queue, &get_all(semaphores, queue.context())?, waits)
        })
    })
}

pub fn wait(queue: Handle<Queue>, semaphores: Semaphores, order: Order) -> cl_int {
    boundary::call("clEnqueueWaitSemaphoresKHR", queue, || {
        order.submit_with(queue, |queue, waits| {
            Semaphore::enqueue_wait(queue, &get_all(semaphores, queue.context())?, waits)
        })
    })
}

pub fn info(handle: Handle<Semaphore>, name: cl_uint, reply: Reply) -> cl_int {
    boundary::call("clGetSemaphoreInfoKHR", handle, || {
        let semaphore = handle.get()?;
        match name {
            CL_SEMAPHORE_CONTEXT_KHR => reply.value(Handle::of(semaphore.context())),
            CL_SEMAPHORE_REFERENCE_COUNT_KHR => reply.value(handle.reference_count()),
            CL_SEMAPHORE_PROPERTIES_KHR => reply.slice(&semaphore.properties),
            CL_SEMAPHORE_TYPE_KHR => reply.value(BINARY),
            CL_SEMAPHORE_PAYLOAD_KHR => reply.value::<cl_ulong>(semaphore.is_signaled().into()),
            CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR => reply.value(Handle::of(&semaphore.device)),
            _ => reply.unknown(name),
        }
    })
}

/// This function belongs to `cl_khr_external_semaphore`, but programs look it up along with the others.
pub fn export(handle: Handle<Semaphore>, device: Handle<Device>, _handle_type: cl_uint, _reply: Reply) -> cl_int {
    boundary::call("clGetSemaphoreHandleForTypeKHR", handle, || {
        handle.get()?.context().check_device(&*device.get()?)?;
        bail!(CL_INVALID_VALUE, "semaphores cannot be exported")
    })
}
