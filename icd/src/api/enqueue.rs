//! What all `clEnqueue*` calls share, and the commands that only order others.

use clift_runtime::command::{Command, Place};
use clift_runtime::storage::MapFlags;
use smallvec::SmallVec;

use super::queue::on_host;
use crate::prelude::*;

/// A queue that takes new commands.
fn open(queue: Handle<Queue>) -> Result<Arc<Queue>> {
    let queue = on_host(queue)?;
    queue.context().check_alive()?;
    Ok(queue)
}

/// Only an acquire may wait for a fence of OpenGL, and only an acquire or a release for one of EGL.
fn check_may_wait_for(event: &Event, kind: Option<cl_command_type>) -> Result<()> {
    let is_allowed = match event.kind() {
        CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR => kind == Some(CL_COMMAND_ACQUIRE_GL_OBJECTS),
        CL_COMMAND_EGL_FENCE_SYNC_OBJECT_KHR => kind.is_some(),
        _ => true,
    };
    ensure!(is_allowed, CL_INVALID_EVENT, "this command may not wait for an event that was made from a fence");
    Ok(())
}

/// The three arguments that end an enqueue call, and whether the call blocks.
pub struct Order {
    waits: Array<Handle<Event>>,
    event: Out<Handle<Event>>,
    blocking: bool,
    /// The type of the command, if it is one that may wait for fences.
    kind: Option<cl_command_type>,
}

impl Compound for Order {
    type Parts = (Array<Handle<Event>>, Out<Handle<Event>>);

    fn from_parts((waits, event): Self::Parts) -> Self {
        Self { waits, event, blocking: false, kind: None }
    }
}

impl Order {
    pub fn blocking(self, blocking: cl_bool) -> Self {
        Self { blocking: blocking != CL_FALSE, ..self }
    }

    pub fn of_kind(self, kind: cl_command_type) -> Self {
        Self { kind: Some(kind), ..self }
    }

    /// The whole of an entry point that enqueues the command which `build` makes.
    pub fn call(self, function: &str, queue: Handle<Queue>, build: impl FnOnce(&Queue) -> Result<Command>) -> cl_int {
        boundary::call(function, queue, || self.submit(queue, build))
    }

    /// Nothing is refused after `build`, so it may change state.
    pub fn submit(self, queue: Handle<Queue>, build: impl FnOnce(&Queue) -> Result<Command>) -> Result<()> {
        let blocking = self.blocking;
        self.submit_with(queue, |queue, waits| {
            let command = build(queue)?;
            if blocking { queue.enqueue_blocking(command, waits) } else { Ok(queue.enqueue(command, waits)) }
        })
    }

    /// Enqueues a map of the bytes that `place` finds, and gives their address.
    pub fn submit_map(
        self,
        queue: Handle<Queue>,
        kind: cl_command_type,
        flags: cl_map_flags,
        place: impl FnOnce(&Queue) -> Result<Place>,
    ) -> Result<usize> {
        let blocking = self.blocking;
        let mut mapped = 0;
        self.submit_with(queue, |queue, waits| {
            let (event, address) = queue.enqueue_map(kind, place(queue)?, MapFlags::parse(flags)?, blocking, waits)?;
            mapped = address;
            Ok(event)
        })?;
        Ok(mapped)
    }

    /// Checks the queue and the wait list, and hands out the event that `enqueue` makes of them.
    pub fn submit_with(
        self,
        queue: Handle<Queue>,
        enqueue: impl FnOnce(&Arc<Queue>, &[Arc<Event>]) -> Result<Arc<Event>>,
    ) -> Result<()> {
        let queue = open(queue)?;
        let mut waits = SmallVec::<[Arc<Event>; 4]>::new();
        for handle in self.waits.list("event_wait_list", CL_INVALID_EVENT_WAIT_LIST)? {
            let invalid = || error!(CL_INVALID_EVENT_WAIT_LIST, "event_wait_list[{}] is not a live event", waits.len());
            let event = handle.try_get().ok_or_else(invalid)?;
            queue.context().check_owns("an event in event_wait_list", &*event)?;
            check_may_wait_for(&event, self.kind)?;
            waits.push(event);
        }
        let event = enqueue(&queue, &waits)?;
        if !self.event.is_null() {
            self.event.set(Handle::give(event));
        }
        Ok(())
    }
}

pub fn marker_with_wait_list(queue: Handle<Queue>, order: Order) -> cl_int {
    order.call("clEnqueueMarkerWithWaitList", queue, |_| Ok(Command::marker()))
}

pub fn barrier_with_wait_list(queue: Handle<Queue>, order: Order) -> cl_int {
    order.call("clEnqueueBarrierWithWaitList", queue, |_| Ok(Command::barrier()))
}

pub fn marker(queue: Handle<Queue>, event: Out<Handle<Event>>) -> cl_int {
    boundary::call("clEnqueueMarker", queue, || {
        let queue = open(queue)?;
        ensure!(!event.is_null(), CL_INVALID_VALUE, "event is null");
        event.set(Handle::give(queue.enqueue(Command::marker(), &[])));
        Ok(())
    })
}

pub fn barrier(queue: Handle<Queue>) -> cl_int {
    boundary::call("clEnqueueBarrier", queue, || {
        open(queue)?.enqueue(Command::barrier(), &[]);
        Ok(())
    })
}

pub fn wait_for_events(queue: Handle<Queue>, events: Array<Handle<Event>>) -> cl_int {
    boundary::call("clEnqueueWaitForEvents", queue, || {
        let queue = open(queue)?;
        let handles = events.required("event_list")?.iter();
        let events: Vec<_> = handles.map(|it| it.get_in("an event", queue.context())).collect::<Result<_>>()?;
        events.iter().try_for_each(|event| check_may_wait_for(event, None))?;
        queue.enqueue(Command::barrier(), &events);
        Ok(())
    })
}
