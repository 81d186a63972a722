//! Which threads run kernels, and on which stacks and CPUs.

use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::{fs, mem, thread};

use clift_conformance::sys::*;
use clift_conformance::{Cl, Range, check, device, in_child, info};

use super::{COUNT_UP, run_good_kernel};

fn block_every_signal() {
    // SAFETY: the set is filled before use, and only this thread's mask changes.
    unsafe {
        let mut all = mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_BLOCK, &all, null_mut());
    }
}

fn install_tiny_signal_stack() {
    let stack = Box::leak(Box::new([0u8; libc::MINSIGSTKSZ]));
    let stack = libc::stack_t { ss_sp: stack.as_mut_ptr().cast(), ss_flags: 0, ss_size: stack.len() };
    // SAFETY: the stack is never freed.
    assert_eq!(unsafe { libc::sigaltstack(&stack, null_mut()) }, 0);
}

/// Runs `body` on a thread whose stack has room for kernels.
fn on_roomy_thread(body: impl FnOnce() + Send + 'static) {
    thread::Builder::new().stack_size(8 << 20).spawn(body).unwrap().join().unwrap();
}

#[test]
fn a_thread_that_cannot_take_a_fault_survives_a_faulty_kernel() {
    in_child(&[], || {
        for habit in [block_every_signal, install_tiny_signal_stack] {
            on_roomy_thread(move || {
                let cl = Cl::new();
                run_good_kernel(&cl);
                habit();
                assert_eq!(cl.kernel(COUNT_UP).try_run(1, &[&0usize]), Err(CL_OUT_OF_RESOURCES));
            });
        }
    });
}

#[test]
fn such_a_thread_survives_faulty_constructors_and_destructors() {
    const NULL: &str = "global int *volatile nowhere;";
    in_child(&[], || {
        on_roomy_thread(|| {
            let cl = Cl::new();
            block_every_signal();
            let constructs =
                cl.program(format!("{NULL} struct S {{ S() {{ *nowhere = 1; }} }} s; kernel void k() {{}}"));
            assert!(constructs.try_build("-cl-std=CLC++").is_err());
            assert!(constructs.log().contains("was stopped"), "{}", constructs.log());
            let source = format!("{NULL} struct S {{ ~S() {{ *nowhere = 1; }} }} s; kernel void k() {{}}");
            assert_eq!(cl.build(source, "-cl-std=CLC++").try_build("-cl-std=CLC++"), Ok(()));
        });
    });
}

/// Boehm's collector stops each thread with a signal, and scans from the handler's frame to the top of the stack.
#[test]
fn a_thread_that_waits_for_a_kernel_stays_on_its_own_stack() {
    static HANDLER_FRAME: AtomicUsize = AtomicUsize::new(0);
    static IS_RUNNING: AtomicBool = AtomicBool::new(false);
    extern "C" fn note_frame(signal: c_int) {
        HANDLER_FRAME.store((&raw const signal) as usize, Ordering::SeqCst);
    }
    let wait_for_kernel = || {
        let cl = Cl::new();
        let kernel = cl.kernel(
            "kernel void k(volatile global char *runs, volatile global ulong *frame) { *runs = 1; while (!*frame); }",
        );
        check(call!(clSetKernelArgSVMPointer(kernel.raw(), 0, IS_RUNNING.as_ptr().cast())));
        check(call!(clSetKernelArgSVMPointer(kernel.raw(), 1, HANDLER_FRAME.as_ptr().cast())));
        // SAFETY: the handler only stores a word, and this thread outlives the one that signals it.
        let waiter = unsafe {
            libc::signal(libc::SIGUSR1, note_frame as *const () as usize);
            libc::pthread_self()
        };
        thread::spawn(move || {
            while !IS_RUNNING.load(Ordering::SeqCst) {
                thread::yield_now();
            }
            // SAFETY: the waiter cannot end before it gets this signal.
            unsafe { libc::pthread_kill(waiter, libc::SIGUSR1) };
        });
        // After a first command, the driver's runner naps, and so leaves the kernel to its waiter.
        run_good_kernel(&cl);
        kernel.run(1, &[]);
        let depth = ((&raw const waiter) as usize).wrapping_sub(HANDLER_FRAME.load(Ordering::SeqCst));
        assert!(depth < 1 << 20, "the handler ran {depth:#x} bytes below the waiter");
    };
    in_child(&[], || on_roomy_thread(wait_for_kernel));
}

#[test]
fn a_forked_child_keeps_to_the_cpu_that_it_pins_itself_to() {
    let in_pinned_child = || {
        // SAFETY: all zeros is an empty set, and its size is given.
        let cpu = unsafe {
            let (cpu, mut set) = (libc::sched_getcpu(), mem::zeroed());
            libc::CPU_SET(cpu as usize, &mut set);
            assert_eq!(libc::sched_setaffinity(0, size_of_val(&set), &set), 0);
            cpu
        };
        assert_eq!(info!(cl_uint, clGetDeviceInfo(device(), CL_DEVICE_MAX_COMPUTE_UNITS)), 1);
        run_good_kernel(&Cl::new());
        for task in fs::read_dir("/proc/self/task").unwrap() {
            let status = fs::read_to_string(task.unwrap().path().join("status"));
            assert!(status.iter().all(|status| status.contains(&format!("Cpus_allowed_list:\t{cpu}\n"))), "{status:?}");
        }
    };
    in_child(&[], || {
        run_good_kernel(&Cl::new());
        // SAFETY: the child uses only the driver and the allocator, and exits without returning.
        unsafe {
            let child = libc::fork();
            if child == 0 {
                libc::exit(std::panic::catch_unwind(in_pinned_child).is_err().into());
            }
            let mut status = -1;
            assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
        }
    });
}

#[test]
fn as_many_groups_as_compute_units_can_meet_even_after_quick_launches() {
    const MEET: &str = "kernel void k(volatile global int *arrived, int rounds) {
        for (int round = 1; round <= rounds && get_local_id(0) == 0; round++) {
            atomic_inc(arrived);
            while (atomic_add(arrived, 0) < round * (int)get_num_groups(0));
        }
    }";
    for units in [2, 5] {
        in_child(&[("CLIFT_THREADS", &units.to_string()), ("CLIFT_KERNEL_TIMEOUT", "60")], || {
            let cl = Cl::new();
            let kernel = cl.kernel(MEET);
            for rounds in [[0; 50], [1; 50]].concat() {
                let arrived = cl.zeroed::<i32>(1);
                kernel.run(Range::groups(16 * units, 16), &[&arrived, &rounds]);
                assert_eq!(arrived.read(), [rounds * units as i32]);
            }
        });
    }
}
