//! `cl_khr_command_buffer` and its mutable dispatch.

use std::ptr::null;

use clift_conformance::Kernel;

use super::*;

const ADD: &str = "kernel void k(global int *p, int n) { p[get_global_id(0)] += n; }";

type Sizes = *const usize;

/// A command buffer, and the queue that launches are recorded to if they name one.
struct Recorded(Raw, Raw);

/// `cl_mutable_dispatch_arg_khr`.
#[repr(C)]
struct Argument(cl_uint, usize, *const i32);

/// `cl_mutable_dispatch_config_khr`: the command, its counts, its lists, and its offset, global and local size.
#[repr(C)]
struct Config(Raw, [cl_uint; 4], [*const Argument; 3], [Sizes; 3]);

impl Recorded {
    fn new(cl: &Cl, flags: u64) -> Self {
        Self::on(&[cl.queue()], flags)
    }

    fn on(queues: &[Raw], flags: u64) -> Self {
        let create = extension!(clCreateCommandBufferKHR(cl_uint, Waits, *const u64, *mut cl_int) -> Raw);
        let properties = [CL_COMMAND_BUFFER_FLAGS_KHR, flags, 0];
        Self(make!(create(queues.len() as cl_uint, queues.as_ptr(), properties.as_ptr())).unwrap(), null_mut())
    }

    fn launch(&self, kernel: &Kernel, items: usize, waits: &[u32]) -> Result<Raw, cl_int> {
        let record = extension!(
            clCommandNDRangeKernelKHR(
                Raw,
                Raw,
                Raw,
                Raw,
                cl_uint,
                Sizes,
                Sizes,
                Sizes,
                cl_uint,
                *const u32,
                *mut u32,
                Done,
            ) -> cl_int
        );
        let (mut command, none) = (null_mut(), null_mut());
        let (count, waits) = (waits.len() as cl_uint, if waits.is_empty() { null() } else { waits.as_ptr() });
        let raw = kernel.raw();
        match call!(record(self.0, self.1, none, raw, 1, null(), &items, null(), count, waits, &mut 0, &mut command)) {
            CL_SUCCESS => Ok(command),
            code => Err(code),
        }
    }

    fn finalize(&self) -> cl_int {
        let finalize = extension!(clFinalizeCommandBufferKHR(Raw) -> cl_int);
        call!(finalize(self.0))
    }

    fn enqueue(&self) -> cl_int {
        let enqueue = extension!(clEnqueueCommandBufferKHR(cl_uint, Waits, Raw, cl_uint, Waits, Done) -> cl_int);
        enqueue!(enqueue(0, null(), self.0))
    }

    /// Gives each command a value for the argument with an index, and a global size.
    fn update(&self, changes: &[(Raw, cl_uint, i32, usize)]) -> cl_int {
        let update = extension!(clUpdateMutableCommandsKHR(Raw, cl_uint, *const u32, *const &Config) -> cl_int);
        let arguments: Vec<_> = changes.iter().map(|(_, index, value, _)| Argument(*index, 4, value)).collect();
        let configs: Vec<_> = std::iter::zip(changes, &arguments)
            .map(|(change, argument)| {
                Config(change.0, [1, 0, 0, 0], [argument, null(), null()], [null(), &change.3, null()])
            })
            .collect();
        let (kinds, configs) = (vec![0; configs.len()], Vec::from_iter(&configs));
        call!(update(self.0, kinds.len() as cl_uint, kinds.as_ptr(), configs.as_ptr()))
    }

    fn state(&self) -> cl_uint {
        let ask = extension!(clGetCommandBufferInfoKHR(Raw, cl_uint, usize, *mut c_void, *mut usize) -> cl_int);
        info!(cl_uint, ask(self.0, CL_COMMAND_BUFFER_STATE_KHR))
    }
}

impl Drop for Recorded {
    fn drop(&mut self) {
        let release = extension!(clReleaseCommandBufferKHR(Raw) -> cl_int);
        check(call!(release(self.0)));
    }
}

#[test]
fn recorded_commands_run_in_order_with_the_arguments_of_their_recording() {
    let fill = extension!(
        clCommandFillBufferKHR(
            Raw,
            Raw,
            Raw,
            Raw,
            *const i32,
            usize,
            usize,
            usize,
            cl_uint,
            *const u32,
            *mut u32,
            Done,
        ) -> cl_int
    );
    let copy = extension!(
        clCommandCopyBufferKHR(
            Raw,
            Raw,
            Raw,
            Raw,
            Raw,
            usize,
            usize,
            usize,
            cl_uint,
            *const u32,
            *mut u32,
            Done,
        ) -> cl_int
    );
    let cl = Cl::new();
    let (numbers, kernel, recorded) = (cl.zeroed::<i32>(4), cl.kernel(ADD), Recorded::new(&cl, 0));
    let (raw, none, mut filled) = (numbers.raw(), null_mut(), 0);
    check(call!(fill(recorded.0, none, none, raw, &5, 4, 0, 4, 0, null(), &mut filled, null_mut())));
    kernel.set_args(&[&numbers, &1]);
    recorded.launch(&kernel, 2, &[filled]).unwrap();
    check(call!(copy(recorded.0, none, none, raw, raw, 0, 8, 8, 0, null(), null_mut(), null_mut())));
    kernel.set_args(&[&numbers, &100]);
    check(recorded.finalize());
    assert_eq!(numbers.read(), [0; 4]);
    (0..3).for_each(|_| check(recorded.enqueue()));
    drop(recorded);
    assert_eq!(numbers.read(), [6, 3, 6, 3]);
}

#[test]
fn a_recorded_launch_keeps_no_argument_alive() {
    extern "C" fn tell(_: cl_mem, mailbox: *mut c_void) {
        post(mailbox, ());
    }
    let cl = Cl::new();
    let (numbers, kernel, recorded) = (cl.zeroed::<i32>(1), cl.kernel(ADD), Recorded::new(&cl, 0));
    let (data, destroyed) = mailbox::<()>();
    check(call!(clSetMemObjectDestructorCallback(numbers.raw(), Some(tell), data)));
    kernel.set_args(&[&numbers, &1]);
    recorded.launch(&kernel, 1, &[]).unwrap();
    check(recorded.finalize());
    check(recorded.enqueue());
    assert_eq!(numbers.read(), [1]);
    drop(numbers);
    assert_eq!((destroyed.try_recv(), recorded.enqueue()), (Ok(()), CL_INVALID_KERNEL_ARGS));
}

#[test]
fn an_update_reaches_only_later_runs_and_a_refused_one_none() {
    let cl = Cl::new();
    let (numbers, kernel, gate) = (cl.zeroed::<i32>(3), cl.kernel(ADD), user_event(&cl));
    let recorded = Recorded::new(&cl, CL_COMMAND_BUFFER_MUTABLE_KHR);
    kernel.set_args(&[&numbers]);
    let command = recorded.launch(&kernel, 1, &[]).unwrap();
    check(recorded.finalize());
    assert_eq!((recorded.state(), recorded.enqueue()), (CL_COMMAND_BUFFER_STATE_FINALIZED_KHR, CL_INVALID_OPERATION));
    check(recorded.update(&[(command, 1, 1, 1)]));
    check(call!(clEnqueueBarrierWithWaitList(cl.queue(), 1, &gate.raw(), null_mut())));
    check(recorded.enqueue());
    check(recorded.update(&[(command, 1, 10, 2)]));
    check(recorded.enqueue());
    assert_eq!(recorded.update(&[(command, 1, 1000, 3), (command, 2, 0, 3)]), CL_INVALID_ARG_INDEX);
    check(recorded.enqueue());
    check(call!(clSetUserEventStatus(gate.raw(), CL_COMPLETE)));
    assert_eq!(numbers.read(), [21, 20, 0]);
}

#[test]
fn calls_that_do_not_suit_a_command_buffers_state_are_refused() {
    let cl = Cl::new();
    let (numbers, kernel, recorded) = (cl.zeroed::<i32>(1), cl.kernel(ADD), Recorded::new(&cl, 0));
    assert_eq!(recorded.launch(&kernel, 1, &[]), Err(CL_INVALID_KERNEL_ARGS));
    kernel.set_args(&[&numbers, &1]);
    assert_eq!(recorded.launch(&kernel, 1, &[1]), Err(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR));
    let command = recorded.launch(&kernel, 1, &[]).unwrap();
    assert_eq!(recorded.enqueue(), CL_INVALID_OPERATION);
    check(recorded.finalize());
    assert_eq!(recorded.finalize(), CL_INVALID_OPERATION);
    assert_eq!(recorded.launch(&kernel, 1, &[]), Err(CL_INVALID_OPERATION));
    assert_eq!(recorded.update(&[(command, 1, 1, 1)]), CL_INVALID_OPERATION);

    let other = Recorded::new(&cl, CL_COMMAND_BUFFER_MUTABLE_KHR);
    check(other.finalize());
    assert_eq!(other.update(&[(command, 1, 1, 1)]), CL_INVALID_MUTABLE_COMMAND_KHR);
}

#[test]
fn a_run_keeps_its_place_in_several_queues_and_a_remapped_copy_stands_alone() {
    let remap =
        extension!(clRemapCommandBufferKHR(Raw, cl_bool, cl_uint, Waits, cl_uint, Waits, Done, *mut cl_int) -> Raw);
    let first = Cl::new();
    let (second, gate) = (first.with_queue(0), user_event(&first));
    let (numbers, kernel) = (second.zeroed::<i32>(2), first.kernel(ADD));
    let mut recorded = Recorded::on(&[first.queue(), second.queue()], CL_COMMAND_BUFFER_MUTABLE_KHR);
    kernel.set_args(&[&numbers, &1]);
    assert_eq!(recorded.launch(&kernel, 1, &[]), Err(CL_INVALID_COMMAND_QUEUE));
    let [_, command] = [(&first, 1), (&second, 2)].map(|(cl, items)| {
        recorded.1 = cl.queue();
        recorded.launch(&kernel, items, &[]).unwrap()
    });
    check(recorded.finalize());
    check(call!(clEnqueueFillBuffer(
        second.queue(),
        numbers.raw(),
        [10i32].as_ptr().cast(),
        4,
        0,
        8,
        1,
        &gate.raw(),
        null_mut()
    )));
    check(recorded.enqueue());
    check(call!(clSetUserEventStatus(gate.raw(), CL_COMPLETE)));
    assert_eq!(numbers.read(), [12, 11]);

    let mut counterpart = null_mut();
    let mut copy = |automatic| make!(remap(recorded.0, automatic, 1, &second.queue(), 1, &command, &mut counterpart));
    assert_eq!(copy(CL_FALSE), Err(CL_INVALID_VALUE));
    let copy = Recorded(copy(CL_TRUE).unwrap(), null_mut());
    check(copy.update(&[(counterpart, 1, 100, 2)]));
    check(copy.enqueue());
    check(recorded.enqueue());
    assert_eq!(numbers.read(), [115, 112]);
}
