//! `cl_khr_semaphore`.

use clift_runtime::Semaphore;

use crate::context;
use crate::enqueue::Order;
use crate::handles::reference_counting;
use crate::prelude::*;

reference_counting!(Semaphore, "SemaphoreKHR");

pub const BINARY: cl_uint = CL_SEMAPHORE_TYPE_BINARY_KHR as _;

/// Reads the list, in which the devices are a list of their own. Gives all of it, and the device if it names one.
fn parse(properties: In<u64>) -> Result<(Vec<u64>, Option<Arc<Device>>)> {
    const TYPE: u64 = CL_SEMAPHORE_TYPE_KHR as _;
    const DEVICES: u64 = CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR as _;
    let word = |index: usize| properties.at(index).unwrap_or(0);
    let (mut index, mut typed, mut device) = (0, false, None);
    loop {
        match word(index) {
            0 => break,
            TYPE if !typed => {
                ensure!(
                    word(index + 1) == u64::from(BINARY),
                    CL_INVALID_PROPERTY,
                    "only binary semaphores are supported"
                );
                typed = true;
                index += 2;
            }
            DEVICES if device.is_none() => {
                let single = word(index + 1) != 0 && word(index + 2) == 0;
                ensure!(single, CL_INVALID_DEVICE, "the list of devices does not have exactly one");
                device = properties.cast::<Handle<Device>>().at(index + 1).map(Handle::get).transpose()?;
                index += 3;
            }
            name => bail!(CL_INVALID_PROPERTY, "property {name:#x} is unknown or comes twice"),
        }
    }
    ensure!(typed, CL_INVALID_VALUE, "sema_props lacks CL_SEMAPHORE_TYPE_KHR");
    Ok(((0..=index).map(word).collect(), device))
}

pub extern "C" fn create(context: Handle<Context>, properties: In<u64>, status: Out<cl_int>) -> Handle<Semaphore> {
    boundary::create("clCreateSemaphoreWithPropertiesKHR", context, status, || {
        let (context, (properties, named)) = (context::alive(context)?, parse(properties)?);
        let device = match (named, context.devices()) {
            (Some(device), _) => device,
            (None, [only]) => only.clone(),
            (None, _) => bail!(CL_INVALID_PROPERTY, "the context has several devices, and sema_props names none"),
        };
        Semaphore::new(context, device, properties)
    })
}

/// Binary semaphores have no payloads.
pub extern "C" fn enqueue<const SIGNALS: bool>(
    queue: Handle<Queue>,
    semaphore_count: cl_uint,
    semaphores: In<Handle<Semaphore>>,
    _payloads: In<u64>,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    let function = if SIGNALS { "clEnqueueSignalSemaphoresKHR" } else { "clEnqueueWaitSemaphoresKHR" };
    let enqueue = if SIGNALS { Semaphore::enqueue_signal } else { Semaphore::enqueue_wait };
    boundary::call(function, queue, || {
        Order::new(count, waits, event).submit_with(queue, |queue, waits| {
            ensure!(semaphore_count > 0, CL_INVALID_VALUE, "num_sema_objects is zero");
            let handles = semaphores.list("sema_objects", semaphore_count, CL_INVALID_SEMAPHORE_KHR)?.iter();
            let all: Vec<_> = handles.map(|it| it.get_in("a semaphore", queue.context())).collect::<Result<_>>()?;
            enqueue(queue, &all, waits)
        })
    })
}

pub extern "C" fn info(
    handle: Handle<Semaphore>,
    name: cl_uint,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    boundary::call("clGetSemaphoreInfoKHR", handle, || {
        let (semaphore, reply) = (handle.get()?, Reply::new(room, value, size));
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

/// It belongs to `cl_khr_external_semaphore`, but programs look it up along with the others.
pub extern "C" fn export(handle: Handle<Semaphore>, device: Handle<Device>) -> cl_int {
    boundary::call("clGetSemaphoreHandleForTypeKHR", handle, || {
        handle.get()?.context().check_device(&*device.get()?)?;
        bail!(CL_INVALID_VALUE, "semaphores cannot be exported")
    })
}
