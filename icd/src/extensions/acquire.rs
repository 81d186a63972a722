//! The calls that acquire and release objects of OpenGL, EGL and Vulkan.

use clift_runtime::command::{Command, is_acquire};

use crate::api::enqueue::Order;
use crate::prelude::*;

pub fn enqueue<const KIND: cl_command_type>(
    queue: Handle<Queue>,
    objects: Array<Handle<Memory>>,
    order: Order,
) -> cl_int {
    let is_of_gl = matches!(KIND, CL_COMMAND_ACQUIRE_GL_OBJECTS | CL_COMMAND_RELEASE_GL_OBJECTS);
    boundary::call(clift_runtime::command::function_name(KIND), queue, || {
        order.of_kind(KIND).submit_with(queue, |queue, waits| {
            let context = queue.context();
            let gl = is_of_gl.then(|| context.gl()).transpose()?;
            let get = |handle: &Handle<Memory>| {
                let memory = handle.get()?;
                let is_ours = Arc::ptr_eq(memory.context(), context);
                ensure!(is_ours, CL_INVALID_MEM_OBJECT, "an object in mem_objects belongs to another context");
                Ok(memory)
            };
            let objects: Vec<_> =
                objects.list("mem_objects", CL_INVALID_VALUE)?.iter().map(get).collect::<Result<_>>()?;

            // The commands of a context that is current on this thread are ordered with ours.
            let drawing = gl.filter(|gl| !objects.is_empty() && gl.is_caller_drawing());
            if let Some(gl) = drawing.filter(|_| is_acquire(KIND)) {
                gl.finish_callers_commands();
            }
            let event = queue.enqueue(Command::acquire_or_release(KIND, queue.device(), objects)?, waits);
            if drawing.is_some() && !is_acquire(KIND) {
                event.wait_before_drawing();
            }
            Ok(event)
        })
    })
}
