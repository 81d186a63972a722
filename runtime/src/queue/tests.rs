//! What observers hear of a queue's commands.

use super::*;
use crate::context::ContextOptions;
use crate::storage::{Layout, MemFlags};
use crate::tools::observers::recorder::HEARD;

#[test]
fn an_observer_hears_what_each_command_touches_and_of_each_wait() {
    let device = Device::root();
    let context = Context::new(vec![device.clone()], ContextOptions::default());
    let queue = Queue::new(context.clone(), device.clone(), QueueOptions::default()).unwrap();
    #[allow(unsafe_code)]
    // SAFETY: there is no host pointer.
    let buffer = unsafe { crate::allocate::buffer(context, MemFlags::empty(), Vec::new(), 64, 0) }.unwrap();
    let bytes = |offset, size| Place::bytes(&buffer, offset, size).unwrap();
    let rows = Place::new(&buffer, Layout::rect([0; 3], [4, 2, 1], 16, 0).unwrap()).unwrap();

    queue.enqueue(Command::fill(CL_COMMAND_FILL_BUFFER, bytes(32, 8), &[1]).unwrap(), &[]);
    queue.enqueue(Command::copy(CL_COMMAND_COPY_BUFFER_RECT, bytes(32, 8), rows).unwrap(), &[]);
    let (_, address) = queue.enqueue_map(CL_COMMAND_MAP_BUFFER, bytes(16, 4), MapFlags::READ, true, &[]).unwrap();
    queue.enqueue_blocking(Command::unmap(&buffer, address).unwrap(), &[]).unwrap();
    let expected = [
        "1: Write [32..40]",
        "2: Read [32..40]",
        "2: Write [0..4, 16..20]",
        "3: Map(MapFlags(READ)) [16..20]",
        "waited for 3",
        "4: Unmap(MapFlags(READ)) [16..20]",
        "waited for 4",
    ];
    assert_eq!(*HEARD.lock(), expected);
}
