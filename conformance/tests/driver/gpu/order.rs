//! Commands run as late as they may, and work-groups in no fixed order.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use clift_conformance::sys::*;
use clift_conformance::{Buffer, Child, Cl, Object, Owned, Range, check, info};

use super::on_gpu;

/// Far longer than anything awaited should take, so that a hang fails its test.
const PATIENCE: Duration = Duration::from_secs(60);

/// A word of the host's that a command may read or write at any later time.
struct HostWord(*mut u32);

impl HostWord {
    fn new(value: u32) -> Self {
        Self(Box::into_raw(Box::new(value)))
    }

    fn get(&self) -> u32 {
        // SAFETY: the word is never freed.
        unsafe { self.0.read_volatile() }
    }

    fn set(&self, value: u32) {
        // SAFETY: as above.
        unsafe { self.0.write_volatile(value) }
    }

    fn start_reading(&self, cl: &Cl, buffer: &Buffer<u32>, waits: &[cl_event]) -> Owned {
        let (count, mut event) = (waits.len() as u32, null_mut());
        let waits = if waits.is_empty() { null() } else { waits.as_ptr() };
        let target = self.0.cast();
        check(call!(clEnqueueReadBuffer(cl.queue(), buffer.raw(), CL_FALSE, 0, 4, target, count, waits, &mut event)));
        Owned::new(Object::Event, event)
    }

    fn start_writing(&self, cl: &Cl, buffer: &Buffer<u32>) -> Owned {
        let (source, mut event) = (self.0.cast(), null_mut());
        check(call!(clEnqueueWriteBuffer(cl.queue(), buffer.raw(), CL_FALSE, 0, 4, source, 0, null(), &mut event)));
        Owned::new(Object::Event, event)
    }
}

fn wait(event: &Owned) {
    check(call!(clWaitForEvents(1, &event.raw())));
}

/// Gives an eager driver the time to run what it has, by running something on another queue.
fn let_time_pass(cl: &Cl) {
    cl.with_queue(0).zeroed::<u32>(1).read();
    std::thread::sleep(Duration::from_millis(10));
}

/// No command is held back for more than a second, so a test that a busy machine has stalled for that long shows nothing.
#[track_caller]
fn assert_if_still_held(since: Instant, found: u32, expected: u32) {
    assert!(found == expected || since.elapsed() >= Duration::from_secs(1), "{found} is not {expected}");
}

#[test]
fn a_read_delivers_when_the_host_learns_of_its_end() {
    extern "C" fn tell(_: cl_event, _: cl_int, sender: *mut c_void) {
        // SAFETY: the sender is never freed.
        _ = unsafe { &*sender.cast::<Sender<()>>() }.send(());
    }
    let poll = |_: &Cl, event: &Owned| {
        while info!(cl_int, clGetEventInfo(event.raw(), CL_EVENT_COMMAND_EXECUTION_STATUS)) != CL_COMPLETE {}
    };
    let be_called = |_: &Cl, event: &Owned| {
        let (sender, receiver) = mpsc::channel::<()>();
        check(call!(clSetEventCallback(event.raw(), CL_COMPLETE, Some(tell), Box::into_raw(Box::new(sender)).cast())));
        receiver.recv_timeout(PATIENCE).unwrap();
    };
    let block_on_a_later_command = |cl: &Cl, _: &Owned| _ = cl.zeroed::<u32>(1).read();
    let ways: [fn(&Cl, &Owned); 5] =
        [|_, event| wait(event), |cl, _| cl.finish(), poll, be_called, block_on_a_later_command];
    on_gpu(|cl| {
        for learn in ways {
            let (word, began) = (HostWord::new(0), Instant::now());
            let event = word.start_reading(&cl, &cl.buffer(&[5]), &[]);
            check(call!(clFlush(cl.queue())));
            let_time_pass(&cl);
            assert_if_still_held(began, word.get(), 0);
            learn(&cl, &event);
            assert_eq!(word.get(), 5);
        }
    });
}

#[test]
fn a_write_takes_its_source_late() {
    on_gpu(|cl| {
        let (word, buffer) = (HostWord::new(1), cl.zeroed::<u32>(1));
        let began = Instant::now();
        word.start_writing(&cl, &buffer);
        let_time_pass(&cl);
        word.set(2);
        assert_if_still_held(began, buffer.read()[0], 2);
    });
}

#[test]
fn another_queue_sees_a_command_only_through_its_event() {
    on_gpu(|cl| {
        let (other, buffer, seen) = (cl.with_queue(0), cl.zeroed::<u32>(1), HostWord::new(9));
        let began = Instant::now();
        let written = HostWord::new(1).start_writing(&cl, &buffer);
        let_time_pass(&cl);
        wait(&seen.start_reading(&other, &buffer, &[]));
        assert_if_still_held(began, seen.get(), 0);
        wait(&seen.start_reading(&other, &buffer, &[written.raw()]));
        assert_eq!(seen.get(), 1);
    });
}

#[test]
fn an_out_of_order_queue_runs_its_last_command_first() {
    on_gpu(|cl| {
        let (unordered, buffer) = (cl.with_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), cl.zeroed::<u32>(1));
        let began = Instant::now();
        for value in 1..=3 {
            HostWord::new(value).start_writing(&unordered, &buffer);
        }
        unordered.finish();
        assert_if_still_held(began, buffer.read()[0], 1);
    });
}

#[test]
fn a_command_that_nobody_waits_for_still_runs() {
    extern "C" fn tell(_: cl_mem, sender: *mut c_void) {
        // SAFETY: the sender is never freed.
        _ = unsafe { &*sender.cast::<Sender<()>>() }.send(());
    }
    on_gpu(|cl| {
        let (word, buffer) = (HostWord::new(0), cl.buffer(&[5]));
        let (sender, released) = mpsc::channel::<()>();
        check(call!(clSetMemObjectDestructorCallback(
            buffer.raw(),
            Some(tell),
            Box::into_raw(Box::new(sender)).cast()
        )));
        word.start_reading(&cl, &buffer, &[]);
        check(call!(clFlush(cl.queue())));
        drop(buffer);
        released.recv_timeout(PATIENCE).unwrap();
        assert_eq!(word.get(), 5);
    });
}

#[test]
fn a_long_chain_that_is_never_waited_for_keeps_its_order() {
    on_gpu(|cl| {
        let (kernel, state) =
            (cl.kernel("kernel void k(global uint *p, uint i) { *p = *p * 3 + i; }"), cl.zeroed::<u32>(1));
        for index in 0..10_000u32 {
            kernel.set_args(&[&state, &index]);
            kernel.try_enqueue(&Range::from(1)).unwrap();
        }
        assert_eq!(state.read(), [(0..10_000u32).fold(0, |sum: u32, index| sum.wrapping_mul(3).wrapping_add(index))]);
    });
}

#[test]
fn the_seed_picks_the_order_of_groups_and_repeats_it() {
    const GROUPS: u32 = 1000;
    let order_with = |seed: &str| {
        Child::new().env("CLIFT_PROFILE", "gpu").env("CLIFT_THREADS", "1").env("CLIFT_SEED", seed).run(|| {
            let cl = Cl::new();
            let source = "kernel void k(global uint *order, global uint *count) {
                if (!get_local_id(0)) order[atomic_inc(count)] = get_group_id(0);
            }";
            let order = cl.zeroed::<u32>(GROUPS as usize);
            cl.kernel(source).run(Range::groups(64 * GROUPS as usize, 64), &[&order, &cl.zeroed::<u32>(1)]);
            let mut order = order.read();
            eprintln!("{order:?}");
            assert!(!order.is_sorted());
            order.sort();
            assert!(order.into_iter().eq(0..GROUPS));
        })
    };
    let outcomes = ["1", "1", "2"].map(order_with);
    outcomes.iter().for_each(|outcome| outcome.assert_success());
    assert_eq!(outcomes[0].stderr, outcomes[1].stderr);
    assert_ne!(outcomes[0].stderr, outcomes[2].stderr);
}

#[test]
fn groups_that_wait_for_earlier_groups_finish() {
    on_gpu(|cl| {
        let source = "kernel void k(volatile global uint *done) {
            if (get_local_id(0)) return;
            while (atomic_add(done, 0) != get_group_id(0));
            atomic_inc(done);
        }";
        let done = cl.zeroed::<u32>(1);
        cl.kernel(source).run(Range::groups(64 * 300, 64), &[&done]);
        assert_eq!(done.read(), [300]);
    });
}
