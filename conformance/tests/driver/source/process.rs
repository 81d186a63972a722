//! The compiler process, and the host's habits that it must bear.

use std::fs;
use std::io::{self, Read, Seek};
use std::os::fd::AsRawFd;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use clift_conformance::sys::clUnloadPlatformCompiler;
use clift_conformance::{Child, Cl, Range, check, in_child, platform};
use libc::{
    _exit, SIG_IGN, SIGCHLD, SIGCONT, SIGKILL, SIGSTOP, close, dup2, fork, kill, pipe2, prctl, raise, read, setrlimit,
    signal, sleep, waitpid,
};

use super::{WRITE_N, assert_mentions, become_a_subreaper, compiler_processes, failure, run};

const UNCACHED: &[(&str, &str)] = &[("CLIFT_CACHE", "0")];

fn assert_builds() {
    assert_eq!(run(WRITE_N, "-DN=6"), 6);
}

/// Makes the first build, and gives the one compiler process.
fn start_the_compiler() -> i32 {
    become_a_subreaper();
    assert_builds();
    the_compiler()
}

/// The one compiler process. It is the child of its keeper, or under an emulator of this process.
fn the_compiler() -> i32 {
    let [child] = compiler_processes()[..] else { panic!("there is not exactly one compiler process") };
    fs::read_to_string(format!("/proc/{child}/task/{child}/children")).unwrap().trim().parse().unwrap_or(child)
}

#[track_caller]
fn wait_until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(20), "it never happens");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// True while a process runs, and while it is a zombie.
fn exists(process: i32) -> bool {
    fs::exists(format!("/proc/{process}")).unwrap()
}

/// Makes a system call fail if its first argument has any of these bits, in this thread and all that it starts.
fn refuse(system_call: libc::c_long, bits: i32, error: i32) {
    let instruction = |code: u32, k, jf| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut filter = [
        instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        instruction(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, system_call as u32, 3),
        instruction(
            libc::BPF_LD | libc::BPF_W | libc::BPF_ABS,
            std::mem::offset_of!(libc::seccomp_data, args) as u32,
            0,
        ),
        instruction(libc::BPF_JMP | libc::BPF_JSET | libc::BPF_K, bits as u32, 1),
        instruction(libc::BPF_RET | libc::BPF_K, libc::SECCOMP_RET_ERRNO | error as u32, 0),
        instruction(libc::BPF_RET | libc::BPF_K, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    assert_eq!(call!(prctl(libc::PR_SET_NO_NEW_PRIVS, 1u64, 0u64, 0u64, 0u64)), 0);
    assert_eq!(call!(prctl(libc::PR_SET_SECCOMP, u64::from(libc::SECCOMP_MODE_FILTER), &raw const program)), 0);
}

/// A few hundred bytes that expand without end, for all practical purposes.
fn explosive_source() -> String {
    format!("#define TWICE(x) x x\n#define N {}+1{}\n{WRITE_N}", "TWICE(".repeat(48), ")".repeat(48))
}

#[test]
fn one_process_serves_many_builds_and_is_replaced_if_it_is_killed() {
    in_child(UNCACHED, || {
        let first = start_the_compiler();
        assert_builds();
        assert_eq!(the_compiler(), first);
        call!(kill(first, SIGKILL));
        wait_until(|| compiler_processes().is_empty());
        assert!(!exists(first), "it is a zombie");
        assert_builds();
        assert_ne!(the_compiler(), first);
    });
}

#[test]
fn a_host_neither_waits_for_the_compiler_nor_hears_of_its_end() {
    static SIGNALLED: AtomicBool = AtomicBool::new(false);
    extern "C" fn note_signal(_signal: i32) {
        SIGNALLED.store(true, Ordering::SeqCst);
    }
    in_child(UNCACHED, || {
        call!(signal(SIGCHLD, note_signal as *const () as usize));
        let compiler = start_the_compiler();
        assert_eq!(call!(waitpid(-1, null_mut(), libc::WNOHANG)), -1);
        assert_eq!(io::Error::last_os_error().raw_os_error(), Some(libc::ECHILD));

        check(call!(clUnloadPlatformCompiler(platform())));
        assert!(!exists(compiler) && compiler_processes().is_empty());
        assert!(!SIGNALLED.load(Ordering::SeqCst));
    });
}

#[test]
fn a_host_that_exits_leaves_no_orphan() {
    let outcome = Child::new().env("CLIFT_CACHE", "0").run(|| {
        println!("{} {}", start_the_compiler(), compiler_processes()[0]);
    });
    outcome.assert_success();
    let (compiler, keeper) = outcome.stdout.trim().split_once(' ').unwrap();
    assert!(!exists(compiler.parse().unwrap()) && !exists(keeper.parse().unwrap()));
}

#[test]
fn a_forked_child_that_exits_leaves_its_parents_compiler_alone() {
    in_child(UNCACHED, || {
        let compiler = start_the_compiler();
        let child = call!(fork());
        if child == 0 {
            start_the_compiler();
            std::process::exit(0);
        }
        let mut status = -1;
        assert_eq!((call!(waitpid(child, &mut status, 0)), status), (child, 0));
        assert_builds();
        assert_eq!(the_compiler(), compiler);
    });
}

#[test]
fn the_compiler_ends_with_its_host_although_a_forked_child_has_its_socket() {
    let outcome = Child::new().env("CLIFT_CACHE", "0").run(|| {
        let compiler = start_the_compiler();
        let heir = call!(fork());
        if heir == 0 {
            call!(sleep(60));
            call!(_exit(0));
        }
        println!("{compiler} {heir}");
        call!(raise(SIGKILL));
    });
    let (compiler, heir) = outcome.stdout.trim().split_once(' ').unwrap_or_else(|| panic!("{outcome:?}"));
    // A process that has ended has no executable, whether or not anything reaps it.
    wait_until(|| fs::read_link(format!("/proc/{compiler}/exe")).is_err());
    call!(kill(heir.parse().unwrap(), SIGKILL));
}

fn assert_holds_no_pipe() {
    let mut ends = [0; 2];
    assert_eq!(call!(pipe2(ends.as_mut_ptr(), libc::O_NONBLOCK)), 0);
    let compiler = start_the_compiler();
    call!(close(ends[1]));
    wait_until(|| call!(read(ends[0], [0u8].as_mut_ptr().cast(), 1)) == 0);
    assert!(exists(compiler));
}

#[test]
fn the_compiler_holds_no_pipe_of_the_host() {
    in_child(UNCACHED, assert_holds_no_pipe);
}

#[test]
fn the_compiler_holds_no_pipe_where_a_sandbox_refuses_close_range() {
    in_child(UNCACHED, || {
        refuse(libc::SYS_close_range, !0, libc::ENOSYS);
        assert_holds_no_pipe();
    });
}

fn assert_leaves_no_child_to_wait_for() {
    assert_builds();
    wait_until(|| call!(waitpid(-1, null_mut(), libc::WNOHANG)) == -1);
    assert_builds();
    check(call!(clUnloadPlatformCompiler(platform())));
    assert_builds();
}

#[test]
fn a_host_can_wait_for_all_its_children() {
    in_child(UNCACHED, assert_leaves_no_child_to_wait_for);
}

#[test]
fn a_host_can_wait_for_all_its_children_where_a_sandbox_refuses_the_keeper() {
    in_child(UNCACHED, || {
        refuse(libc::SYS_clone, libc::CLONE_UNTRACED, libc::EINVAL);
        assert_leaves_no_child_to_wait_for();
        wait_until(|| compiler_processes().is_empty());
    });
}

#[test]
fn a_death_during_a_build_fails_only_that_build() {
    in_child(UNCACHED, || {
        call!(signal(SIGCHLD, SIG_IGN));
        let compiler = start_the_compiler();
        let pages = move || {
            let sizes = fs::read_to_string(format!("/proc/{compiler}/statm")).unwrap();
            sizes.split(' ').next().unwrap().parse::<u64>().unwrap()
        };
        let idle_pages = pages();
        let killer = std::thread::spawn(move || {
            while pages() < idle_pages + 2000 {
                std::thread::sleep(Duration::from_millis(2));
            }
            call!(kill(compiler, SIGKILL));
        });
        assert_mentions(&failure(&explosive_source(), ""), "the compiler process died");
        killer.join().unwrap();
        assert_builds();
    });
}

#[test]
fn groups_can_meet_while_a_hot_kernel_waits_for_the_compiler() {
    const SOURCE: &str = "kernel void hot(global float *x) { x[get_global_id(0)] = sin(x[get_global_id(0)]); }
        kernel void meet(volatile global int *arrived) {
            atomic_inc(arrived);
            while (atomic_add(arrived, 0) < 2);
        }";
    if !crate::back_ends::has_llvm_or_skip() {
        return;
    }
    in_child(&[("CLIFT_CACHE", "0"), ("CLIFT_THREADS", "2"), ("CLIFT_KERNEL_TIMEOUT", "20")], || {
        let compiler = start_the_compiler();
        let cl = Cl::new();
        let program = cl.build(SOURCE, "");
        let (hot, numbers) = (program.kernel("hot"), cl.zeroed::<f32>(1 << 18));
        call!(kill(compiler, SIGSTOP));
        let is_compiling = || {
            let mut threads = fs::read_dir("/proc/self/task").unwrap().flatten();
            threads.any(|it| fs::read(it.path().join("comm")).is_ok_and(|name| name == b"clift-tier-up\n"))
        };
        let run_hot = || hot.run(1 << 18, &[&numbers]);
        wait_until(|| {
            run_hot();
            is_compiling()
        });
        // By the end of this launch, a worker has been lent to the compiler.
        run_hot();
        let arrived = cl.zeroed::<i32>(1);
        program.kernel("meet").run(Range::groups(2, 1), &[&arrived]);
        call!(kill(compiler, SIGCONT));
        assert_eq!(arrived.read(), [2]);
    });
}

#[test]
fn running_out_of_memory_names_the_limit() {
    in_child(UNCACHED, || {
        // The compiler inherits this, and so reaches its limit sooner.
        let limit = libc::rlimit { rlim_cur: 64 << 20, rlim_max: libc::RLIM_INFINITY };
        call!(setrlimit(libc::RLIMIT_DATA, &limit));
        assert_mentions(&failure(&explosive_source(), ""), "out of memory; its limit is 2 GiB");
        call!(setrlimit(libc::RLIMIT_DATA, &libc::rlimit { rlim_cur: libc::RLIM_INFINITY, ..limit }));
        assert_builds();
    });
}

#[test]
fn a_macro_that_explodes_names_the_limit() {
    assert_mentions(&failure(&explosive_source(), ""), "limit of 10 million tokens");
    assert_builds();
}

#[test]
fn a_host_may_close_the_socket_and_reuse_its_number() {
    in_child(UNCACHED, || {
        start_the_compiler();
        let is_socket = |number: &i32| {
            fs::read_link(format!("/proc/self/fd/{number}")).is_ok_and(|to| to.to_string_lossy().starts_with("socket:"))
        };
        let [socket] = (3..64).filter(is_socket).collect::<Vec<_>>()[..] else { panic!("not exactly one socket") };
        let mut file = tempfile::tempfile().unwrap();
        call!(dup2(file.as_raw_fd(), socket));
        assert_builds();
        assert_eq!(call!(close(socket)), 0, "the driver closed the host's file");
        file.rewind().unwrap();
        assert_eq!(file.read(&mut [0]).unwrap(), 0, "the driver wrote to the host's file");
        assert_eq!(compiler_processes().len(), 1);
    });
}
