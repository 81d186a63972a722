//! The compiler process, and the host's habits that it must bear.

use std::io::{Read, Seek};
use std::os::fd::AsRawFd;
use std::time::Duration;

use clift_conformance::in_child;
use libc::{SIG_IGN, SIGCHLD, SIGKILL, close, dup2, kill, setrlimit, signal, waitpid};

use super::{WRITE_N, assert_mentions, compiler_processes, failure, run};

const UNCACHED: &[(&str, &str)] = &[("CLIFT_CACHE", "0")];

fn assert_builds() {
    assert_eq!(run(WRITE_N, "-DN=6"), 6);
}

fn the_compiler() -> i32 {
    let [id] = compiler_processes()[..] else { panic!("there is not exactly one compiler process") };
    id
}

/// A few hundred bytes that expand without end, for all practical purposes.
fn explosive_source() -> String {
    format!("#define TWICE(x) x x\n#define N {}+1{}\n{WRITE_N}", "TWICE(".repeat(48), ")".repeat(48))
}

#[test]
fn one_process_serves_many_builds_and_is_replaced_if_the_host_reaps_it() {
    in_child(UNCACHED, || {
        assert_builds();
        let first = the_compiler();
        assert_builds();
        assert_eq!(the_compiler(), first);
        call!(kill(first, SIGKILL));
        assert_eq!(call!(waitpid(first, std::ptr::null_mut(), 0)), first);
        assert_builds();
        assert_ne!(the_compiler(), first);
    });
}

#[test]
fn a_death_during_a_build_fails_only_that_build() {
    in_child(UNCACHED, || {
        call!(signal(SIGCHLD, SIG_IGN));
        assert_builds();
        let compiler = the_compiler();
        let pages = move || {
            let sizes = std::fs::read_to_string(format!("/proc/{compiler}/statm")).unwrap();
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
        assert_builds();
        let is_socket = |number: &i32| {
            std::fs::read_link(format!("/proc/self/fd/{number}"))
                .is_ok_and(|to| to.to_string_lossy().starts_with("socket:"))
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
