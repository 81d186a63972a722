//! The driver leaves its host's process as it found it, and bears the host's habits.

use std::ffi::{CString, c_int, c_void};
use std::os::unix::process::ExitStatusExt;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{fs, mem, thread};

use clift_conformance::sys::*;
use clift_conformance::{Child, Cl, Range, artifact, check, in_child};

use super::{COUNT_UP, PATIENCE, run_good_kernel};

pub fn forbid_core_dumps() {
    // SAFETY: the limit is a valid structure.
    unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
}

/// Keeps every worker busy for good.
fn start_endless_work(cl: &Cl) {
    let (kernel, flag) = (cl.kernel("kernel void k(volatile global int *p) { while (!*p); }"), cl.zeroed::<i32>(1));
    kernel.set_args(&[&flag]);
    let event = kernel.try_enqueue(&Range::from(1 << 16)).unwrap();
    while super::status(&event) != CL_RUNNING {
        thread::yield_now();
    }
}

fn forbidden_page() -> *mut u8 {
    // SAFETY: this maps a new page.
    unsafe { libc::mmap(null_mut(), 4096, libc::PROT_NONE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0).cast() }
}

#[test]
fn a_forked_child_runs_kernels_and_both_exit_with_work_in_flight() {
    in_child(&[], || {
        let cl = Cl::new();
        run_good_kernel(&cl);
        start_endless_work(&cl);
        // SAFETY: the child uses only the driver and the allocator, and exits without returning.
        unsafe {
            let child = libc::fork();
            if child == 0 {
                let passed = std::panic::catch_unwind(|| {
                    run_good_kernel(&Cl::new());
                    start_endless_work(&Cl::new());
                });
                libc::exit(passed.is_err().into());
            }
            let mut status = -1;
            assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
        }
        run_good_kernel(&Cl::new());
    });
}

#[test]
fn the_library_stays_loaded_after_dlclose() {
    in_child(&[], || {
        let path = CString::new(artifact("libclift.so").into_os_string().into_encoded_bytes()).unwrap();
        // SAFETY: the path is a C string, and nothing of the library is in use.
        unsafe {
            assert_eq!(libc::dlclose(libc::dlopen(path.as_ptr(), libc::RTLD_NOW)), 0);
            assert!(!libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_NOLOAD).is_null());
        }
    });
}

#[test]
fn the_hosts_own_faults_reach_its_handler_or_end_it() {
    static CAUGHT: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn repair(_: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
        // SAFETY: the fault is in the page below, which this makes writable.
        unsafe {
            CAUGHT.store((*info).si_addr() as usize, Ordering::SeqCst);
            libc::mprotect((*info).si_addr(), 4096, libc::PROT_READ | libc::PROT_WRITE);
        }
    }
    let fault_after_a_kernel = |handler: usize| {
        forbid_core_dumps();
        let page = forbidden_page();
        // SAFETY: the handler has the signature that its flags say, and the write either is repaired or ends the
        // process.
        unsafe {
            let action = libc::sigaction { sa_sigaction: handler, sa_flags: libc::SA_SIGINFO, ..mem::zeroed() };
            libc::sigaction(libc::SIGSEGV, &action, null_mut());
            assert!(Cl::new().kernel(COUNT_UP).try_run(1, &[&0usize]).is_err());
            page.write_volatile(1);
        }
        assert_eq!(CAUGHT.load(Ordering::SeqCst), page as usize);
    };
    let [handled, unhandled] =
        [repair as *const () as usize, libc::SIG_DFL].map(|handler| Child::new().run(|| fault_after_a_kernel(handler)));
    handled.assert_success();
    assert_eq!(unhandled.status.signal(), Some(libc::SIGSEGV));
}

const FLUSH_AND_ROUND_UP: u32 = if cfg!(target_arch = "x86_64") { 0x1f80 | 0x8040 | 0x4000 } else { 1 << 24 | 1 << 22 };

unsafe fn set_float_mode(mode: u32) {
    // SAFETY: the caller accepts the new mode.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("ldmxcsr [{}]", in(reg) &mode);
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("msr fpcr, {}", in(reg) u64::from(mode));
    }
}

/// Without the flags of past exceptions.
fn float_mode() -> u32 {
    let mut mode = 0u32;
    // SAFETY: this writes one word.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("stmxcsr [{}]", in(reg) &mut mode);
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("mrs {0:x}, fpcr", "str {0:w}, [{1}]", out(reg) _, in(reg) &mut mode);
    }
    mode & !0x3f
}

#[test]
fn the_hosts_floating_point_mode_is_kept_and_changes_no_result() {
    let in_odd_mode = || {
        // SAFETY: this process computes no floating-point result of its own from here on.
        unsafe { set_float_mode(FLUSH_AND_ROUND_UP) };
        let cl = Cl::new();
        let kernel = cl.kernel("kernel void k(global float2 *p) { p[get_global_id(0)] += (float2)(0x1p-30f, 0); }");
        let one_and_denormal = [0x3f80_0000u32, 5];
        for items in [1, 1 << 16] {
            let sums = cl.buffer(&vec![one_and_denormal; items]);
            kernel.run(items, &[&sums]);
            assert!(sums.read().iter().all(|&sum| sum == one_and_denormal));
        }
        assert!(kernel.try_run(1, &[&0usize]).is_err());
        assert_eq!(float_mode(), FLUSH_AND_ROUND_UP);
    };
    // Only a thread with a large stack runs kernels itself.
    for stack in [1 << 20, 8 << 20] {
        in_child(&[], || thread::Builder::new().stack_size(stack).spawn(in_odd_mode).unwrap().join().unwrap());
    }
}

#[test]
fn a_small_stack_is_enough() {
    let small = thread::Builder::new().stack_size(128 << 10);
    clift_conformance::platform();
    small.spawn(|| run_good_kernel(&Cl::new())).unwrap().join().unwrap();
}

#[test]
fn an_exit_handler_can_run_kernels() {
    extern "C" fn at_exit() {
        run_good_kernel(&Cl::new());
        println!("ran");
    }
    let outcome = Child::new().run(|| {
        run_good_kernel(&Cl::new());
        // SAFETY: the handler stays loaded.
        unsafe { libc::atexit(at_exit) };
    });
    outcome.assert_success();
    assert_eq!(outcome.stdout, "ran\n");
}

pub fn status_field(path: impl AsRef<std::path::Path>, name: &str) -> usize {
    let status = fs::read_to_string(path).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    line.trim().trim_end_matches(" kB").parse().unwrap()
}

#[test]
fn idle_threads_go_to_sleep_for_good() {
    in_child(&[], || {
        let cl = Cl::new();
        run_good_kernel(&cl);
        let switches = || -> usize {
            let tasks = fs::read_dir("/proc/self/task").unwrap().map(|task| task.unwrap().path());
            let ours = tasks.filter(|task| fs::read_to_string(task.join("comm")).unwrap().starts_with("clift-"));
            let both = ["voluntary_ctxt_switches:", "nonvoluntary_ctxt_switches:"];
            ours.flat_map(|task| both.map(|name| status_field(task.join("status"), name))).sum()
        };
        let (start, mut before) = (Instant::now(), 0);
        // A thread has neither its name nor a count until it first runs.
        while mem::replace(&mut before, switches()) != before || before == 0 {
            assert!(start.elapsed() < PATIENCE, "the driver's threads never start, or keep waking");
            thread::sleep(Duration::from_millis(100));
        }
    });
}

#[test]
fn rounds_of_work_leave_resources_flat() {
    in_child(&[("CLIFT_THREADS", "2")], || {
        let after_rounds = || {
            for _ in 0..150 {
                let cl = Cl::new();
                let (kernel, numbers) = (cl.kernel(COUNT_UP), cl.zeroed::<u32>(1 << 16));
                kernel.set_args(&[&numbers]);
                (0..100).for_each(|_| check(enqueue!(clEnqueueTask(cl.queue(), kernel.raw()))));
                assert_eq!(numbers.read()[0], 100);
            }
            let mappings = fs::read_to_string("/proc/self/maps").unwrap().lines().count();
            let [kilobytes, threads] = ["RssAnon:", "Threads:"].map(|name| status_field("/proc/self/status", name));
            [kilobytes, threads, mappings, fs::read_dir("/proc/self/fd").unwrap().count()]
        };
        // A pool may still fill in one stretch, but a leak grows in both.
        let [a, b, c] = [(); 3].map(|()| after_rounds());
        for (index, slack) in [256, 0, 16, 0].into_iter().enumerate() {
            assert!(b[index] <= a[index] + slack || c[index] <= b[index] + slack, "{a:?}, {b:?}, {c:?}");
        }
    });
}
