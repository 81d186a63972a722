//! Events.

use crate::args::required_callback;
use crate::context;
use crate::handles::{self, reference_counting};
use crate::prelude::*;

reference_counting!(Event, "Event");

pub extern "C" fn create_user(context: Handle<Context>, status: Out<cl_int>) -> Handle<Event> {
    boundary::create("clCreateUserEvent", context, status, || Ok(Event::user(context::alive(context)?)))
}

pub extern "C" fn set_user_status(event: Handle<Event>, status: cl_int) -> cl_int {
    boundary::call("clSetUserEventStatus", event, || event.get()?.set_user_status(status))
}

pub extern "C" fn wait(count: cl_uint, events: In<Handle<Event>>) -> cl_int {
    let first = (count > 0).then(|| events.get()).flatten().unwrap_or_default();
    boundary::call("clWaitForEvents", first, || {
        let events = handles::get_all(events.required("event_list", count as usize)?)?;
        events.iter().try_for_each(|event| events[0].context().check_owns("an event in event_list", &**event))?;
        Event::wait_for_all(&events)
    })
}

pub extern "C" fn set_callback(
    event: Handle<Event>,
    awaited: cl_int,
    notify: Option<extern "C" fn(Handle<Event>, cl_int, UserData)>,
    data: UserData,
) -> cl_int {
    boundary::call("clSetEventCallback", event, || {
        let (event, notify) = (event.get()?, required_callback(notify)?);
        let valid = matches!(awaited, CL_SUBMITTED | CL_RUNNING | CL_COMPLETE);
        ensure!(valid, CL_INVALID_VALUE, "command_exec_callback_type {awaited} is not submitted, running or complete");
        event.add_callback(awaited, Box::new(move |event, status| notify(Handle::of(event), status, data)));
        Ok(())
    })
}

pub extern "C" fn info(
    handle: Handle<Event>,
    name: cl_event_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    boundary::call("clGetEventInfo", handle, || {
        let (event, reply) = (handle.get()?, Reply::new(room, value, size));
        match name {
            CL_EVENT_COMMAND_QUEUE => reply.value(Handle::of_optional(event.queue())),
            CL_EVENT_CONTEXT => reply.value(Handle::of(event.context())),
            CL_EVENT_COMMAND_TYPE => reply.value::<cl_command_type>(event.kind()),
            CL_EVENT_REFERENCE_COUNT => reply.value(handle.reference_count()),
            CL_EVENT_COMMAND_EXECUTION_STATUS => reply.value::<cl_int>(event.poll()),
            _ => reply.unknown(name),
        }
    })
}

pub extern "C" fn profiling_info(
    handle: Handle<Event>,
    name: cl_profiling_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    boundary::call("clGetEventProfilingInfo", handle, || {
        let (event, reply) = (handle.get()?, Reply::new(room, value, size));
        let status = match name {
            CL_PROFILING_COMMAND_QUEUED => CL_QUEUED,
            CL_PROFILING_COMMAND_SUBMIT => CL_SUBMITTED,
            CL_PROFILING_COMMAND_START => CL_RUNNING,
            CL_PROFILING_COMMAND_END => return reply.value::<cl_ulong>(event.time_of_own_end()?),
            CL_PROFILING_COMMAND_COMPLETE => CL_COMPLETE,
            _ => return reply.unknown(name),
        };
        reply.value::<cl_ulong>(event.time_of(status)?)
    })
}
