//! Events.

use super::context;
use crate::boundary::{EventFunction, Notify, reference_counting};
use crate::prelude::*;

reference_counting!(Event, "Event");

pub fn create_user(context: Handle<Context>, status: Out<cl_int>) -> Handle<Event> {
    boundary::create("clCreateUserEvent", context, status, || Ok(Event::user(context::alive(context)?)))
}

pub fn set_user_status(event: Handle<Event>, status: cl_int) -> cl_int {
    boundary::call("clSetUserEventStatus", event, || event.get()?.set_user_status(status))
}

pub fn wait(events: Array<Handle<Event>>) -> cl_int {
    let first = events.get(0).copied().unwrap_or_default();
    boundary::call("clWaitForEvents", first, || {
        let events = boundary::get_all(events.required("event_list")?)?;
        events.iter().try_for_each(|event| events[0].context().check_owns("an event in event_list", &**event))?;
        Event::wait_for_all(&events)
    })
}

pub fn set_callback(event: Handle<Event>, awaited: cl_int, notify: Notify<EventFunction>) -> cl_int {
    boundary::call("clSetEventCallback", event, || {
        let event = event.get()?;
        let callback = notify.required()?;
        let valid = matches!(awaited, CL_SUBMITTED | CL_RUNNING | CL_COMPLETE);
        ensure!(valid, CL_INVALID_VALUE, "command_exec_callback_type {awaited} is not submitted, running or complete");
        event.add_callback(awaited, Box::new(move |event, status| callback.call(Handle::of(event), status)));
        Ok(())
    })
}

pub fn info(handle: Handle<Event>, name: cl_event_info, reply: Reply) -> cl_int {
    boundary::call("clGetEventInfo", handle, || {
        let event = handle.get()?;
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

pub fn profiling_info(handle: Handle<Event>, name: cl_profiling_info, reply: Reply) -> cl_int {
    boundary::call("clGetEventProfilingInfo", handle, || {
        let event = handle.get()?;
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
