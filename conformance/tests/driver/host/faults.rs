//! A kernel that faults or never ends fails its command, and the process goes on.

use std::os::unix::process::ExitStatusExt;
use std::sync::OnceLock;

use clift_conformance::sys::*;
use clift_conformance::{Child, Cl, Range, in_child};

use super::{listening_context, run_good_kernel};

pub const WRITE_AT: &str = "kernel void scribble(global char *p, long at) {\n p[at + get_global_id(0)] = 1;\n}";
pub const SPIN: &str = "kernel void spin(volatile global uint *p) {\n *p = 1;\n while (*p);\n}";
const LARGE: usize = 1 << 20;

#[test]
fn wild_writes_fail_their_command_and_name_the_kernel() {
    let (cl, heard) = listening_context(&[]);
    let (kernel, buffer) = (cl.kernel(WRITE_AT), cl.zeroed::<u8>(64));
    for (at, items) in [(-1i64 << 45, 1), (1 << 54, 1), (1 << 54, 1 << 16)] {
        assert_eq!(kernel.try_run(items, &[&buffer, &at]), Err(CL_OUT_OF_RESOURCES));
        let sentence = heard.try_iter().next().unwrap();
        assert!(sentence.starts_with("kernel `scribble` was stopped: at ") && sentence.contains(":2, "), "{sentence}");
        heard.try_iter().count();
        run_good_kernel(&cl);
    }
    assert_eq!(kernel.try_run(1, &[&0usize, &0i64]), Err(CL_OUT_OF_RESOURCES));
}

#[test]
fn a_write_just_outside_a_large_buffer_is_caught_and_a_read_is_harmless() {
    let (cl, heard) = listening_context(&[]);
    let (kernel, buffer) = (cl.kernel(WRITE_AT), cl.zeroed::<u8>(LARGE));
    for at in [LARGE as i64, -1] {
        assert_eq!(kernel.try_run(1, &[&buffer, &at]), Err(CL_OUT_OF_RESOURCES));
        let wanted = format!("at offset {at} of `p`, which has {LARGE} bytes");
        assert!(heard.try_iter().any(|sentence| sentence.ends_with(&wanted)));
    }
    let reader = cl.kernel("kernel void k(global char *p, long at) { *p = p[at]; }");
    assert_eq!(reader.try_run(1, &[&buffer, &(LARGE + 15)]), Ok(()));
    assert_eq!(reader.try_run(1, &[&buffer, &(LARGE + 8192)]), Err(CL_OUT_OF_RESOURCES));
}

#[test]
fn a_stopped_kernel_is_named_once_on_standard_error() {
    let fault = || assert!(Cl::new().kernel(WRITE_AT).try_run(1, &[&0usize, &8i64]).is_err());
    for outcome in ["0", "1"].map(|log| Child::new().env("CLIFT_LOG", log).run(fault)) {
        outcome.assert_success();
        let sentence = "clift: kernel `scribble` was stopped: at <source>:2, it used the invalid address 0x8\n";
        assert_eq!(outcome.stderr.matches(sentence).count(), 1, "{outcome:?}");
    }
}

#[test]
fn a_fault_in_printf_leaves_the_threads_locale_alone() {
    // SAFETY: a null locale only asks.
    let locale = || unsafe { libc::uselocale(std::ptr::null_mut()) };
    let before = locale();
    let kernel = Cl::new().kernel(r#"kernel void k(ulong address) { printf("%s", (constant char *)address); }"#);
    assert_eq!(kernel.try_run(1, &[&42u64]), Err(CL_OUT_OF_RESOURCES));
    assert_eq!(locale(), before);
}

#[test]
fn the_handler_can_be_turned_off() {
    let outcome = Child::new().env("CLIFT_FAULT_HANDLER", "0").run(|| {
        super::process::forbid_core_dumps();
        let _ = Cl::new().kernel(WRITE_AT).try_run(1, &[&0usize, &0i64]);
    });
    assert_eq!(outcome.status.signal(), Some(libc::SIGSEGV));
}

#[test]
fn a_runaway_kernel_is_ended_by_the_timeout() {
    in_child(&[("CLIFT_KERNEL_TIMEOUT", "0.2")], || {
        let (cl, heard) = listening_context(&[]);
        let (kernel, flag) = (cl.kernel(SPIN), cl.zeroed::<u32>(1));
        assert_eq!(kernel.try_run(1 << 20, &[&flag]), Err(CL_OUT_OF_RESOURCES));
        let sentence = "kernel `spin` was stopped: at <source>:3, it ran for longer than CLIFT_KERNEL_TIMEOUT";
        assert_eq!(heard.recv().unwrap(), sentence);
        assert_eq!(flag.read(), [1]);
    });
}

fn stop_every_shape_of_endless_loop(tier: &str) {
    in_child(&[("CLIFT_KERNEL_TIMEOUT", "0.05"), ("CLIFT_TIER", tier)], || {
        let (cl, heard) = listening_context(&[]);
        let flag = cl.zeroed::<u32>(1);
        for body in [
            "for (;;);",
            "again: goto again;",
            "while (item != 3);",
            "while (!*p) barrier(CLK_GLOBAL_MEM_FENCE);",
            "while (!*p) printf(\"\");",
            "for (float x = 1; !*p; x = sin(x)) if (x > 2) *p = 1;",
        ] {
            let start = "kernel void k(volatile global uint *p) {\n    int item = get_local_id(0);";
            let kernel = cl.kernel(format!("{start}\n    {body}\n}}"));
            assert_eq!(kernel.try_run(Range::groups(256, 64), &[&flag]), Err(CL_OUT_OF_RESOURCES), "{body}");
            let sentence = "kernel `k` was stopped: at <source>:3, it ran for longer than CLIFT_KERNEL_TIMEOUT";
            assert_eq!(heard.iter().find(|message| message.starts_with("kernel")).unwrap(), sentence, "{body}");
        }
    });
}

#[test]
fn the_timeout_ends_every_shape_of_endless_loop_at_its_line() {
    stop_every_shape_of_endless_loop("cranelift");
}

#[test]
fn the_timeout_finds_the_line_in_optimized_code_too() {
    stop_every_shape_of_endless_loop("wide");
}

#[test]
fn work_items_that_miss_a_barrier_hold_nobody_up() {
    let cl = Cl::new();
    for wait in [
        "if (i < n) barrier(CLK_LOCAL_MEM_FENCE);",
        "if (i >= n) { done[i] = 1; return; } barrier(CLK_LOCAL_MEM_FENCE);",
        "for (uint j = 0; j < i % n; j++) barrier(CLK_LOCAL_MEM_FENCE);",
    ] {
        let source =
            format!("kernel void k(global int *done, uint n) {{ uint i = get_local_id(0); {wait} done[i] = 1; }}");
        let done = cl.zeroed::<i32>(64);
        cl.kernel(source).run(Range::groups(64, 64), &[&done, &21u32]);
        assert_eq!(done.read(), [1; 64], "{wait}");
    }
}

#[test]
fn a_later_handler_that_raises_the_fault_again_leaves_it_to_the_driver() {
    static DRIVERS: OnceLock<libc::sigaction> = OnceLock::new();
    extern "C" fn dump_and_raise(signal: libc::c_int) {
        // SAFETY: this puts back the action from before, as Python's `faulthandler` does.
        unsafe {
            libc::sigaction(signal, DRIVERS.wait(), std::ptr::null_mut());
            libc::raise(signal);
        }
    }
    in_child(&[], || {
        let cl = Cl::new();
        run_good_kernel(&cl);
        // SAFETY: all zeros is a valid action, and the handler has the signature that its flags say.
        DRIVERS.get_or_init(|| unsafe {
            let mut before = std::mem::zeroed();
            let (sa_sigaction, sa_flags) = (dump_and_raise as *const () as usize, libc::SA_NODEFER | libc::SA_ONSTACK);
            libc::sigaction(libc::SIGSEGV, &libc::sigaction { sa_sigaction, sa_flags, ..before }, &mut before);
            before
        });
        assert_eq!(cl.kernel(WRITE_AT).try_run(1, &[&0usize, &0i64]), Err(CL_OUT_OF_RESOURCES));
        run_good_kernel(&cl);
    });
}
