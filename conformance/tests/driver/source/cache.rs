//! The disk cache.

use std::fs;

use clift_conformance::in_child;
use libc::setrlimit;

use super::{WRITE_N, become_a_subreaper, compiler_processes, run};

#[test]
fn a_cached_build_starts_no_compiler_process() {
    let source = format!("// {}\n{WRITE_N}", line!());
    in_child(&[], || {
        become_a_subreaper();
        assert_eq!(run(&source, "-DN=1"), 1);
        assert_eq!(compiler_processes().len(), 1);
    });
    in_child(&[], || {
        become_a_subreaper();
        assert_eq!(run(&source, "-DN=1"), 1);
        assert!(compiler_processes().is_empty());
        assert_eq!(run(&source, "-DN=2"), 2);
    });
}

#[test]
fn a_build_sees_headers_change_appear_and_vanish() {
    let root = tempfile::tempdir().unwrap();
    let [first, second] = ["first folder", "second"].map(|name| root.path().join(name));
    let options = format!("-I \"{}\" -I{}", first.display(), second.display());
    let build = || run(format!("#include <n.h>\n{WRITE_N}"), &options);
    for (folder, value) in [(&second, 1), (&second, 2), (&first, 3)] {
        fs::create_dir_all(folder).unwrap();
        fs::write(folder.join("n.h"), format!("#define N {value}\n")).unwrap();
        assert_eq!([build(), build()], [value; 2]);
    }
    fs::remove_file(first.join("n.h")).unwrap();
    assert_eq!(build(), 2);
}

#[test]
fn relative_includes_follow_the_current_folder() {
    in_child(&[], || {
        for value in [1, 2] {
            let folder = tempfile::tempdir().unwrap();
            fs::write(folder.path().join("here.h"), format!("#define N {value}\n")).unwrap();
            std::env::set_current_dir(&folder).unwrap();
            assert_eq!(run(format!("#include \"here.h\"\n{WRITE_N}"), ""), value);
        }
        // The current folder is gone by now.
        assert_eq!(run(WRITE_N, "-DN=-3"), -3);
    });
}

#[test]
fn damaged_entries_and_an_unusable_folder_only_cost_time() {
    let folder = tempfile::tempdir().unwrap();
    in_child(&[("CLIFT_CACHE_DIR", folder.path().to_str().unwrap())], || {
        assert_eq!(run(WRITE_N, "-DN=4"), 4);
        let folder = std::env::var_os("CLIFT_CACHE_DIR").unwrap();
        let files: Vec<_> = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        assert_eq!(files.len(), 2, "one entry and the tally");
        files.iter().for_each(|file| fs::write(file, "junk").unwrap());
        assert_eq!(run(WRITE_N, "-DN=4"), 4);
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    in_child(&[("CLIFT_CACHE_DIR", file.path().to_str().unwrap())], || assert_eq!(run(WRITE_N, "-DN=5"), 5));
}

#[test]
fn a_source_that_reads_the_clock_is_not_kept() {
    let folder = tempfile::tempdir().unwrap();
    in_child(&[("CLIFT_CACHE_DIR", folder.path().to_str().unwrap())], || {
        assert_eq!(run(WRITE_N, "-DN=sizeof(__TIME__)"), 9);
        assert_eq!(fs::read_dir(std::env::var_os("CLIFT_CACHE_DIR").unwrap()).unwrap().count(), 0);
    });
}

#[test]
fn a_limit_on_the_size_of_files_only_costs_time() {
    let folder = tempfile::tempdir().unwrap();
    // The lower limit stops the tally, and the higher one the entry and the dumps.
    for (bytes, dumps) in [(0, "".as_ref()), (100, folder.path())] {
        in_child(&[("CLIFT_DUMP_DIR", dumps.to_str().unwrap())], || {
            let limit = libc::rlimit { rlim_cur: bytes, rlim_max: libc::RLIM_INFINITY };
            assert_eq!(call!(setrlimit(libc::RLIMIT_FSIZE, &limit)), 0);
            assert_eq!(run(format!("// {}\n{WRITE_N}", line!()), "-DN=7"), 7);
        });
    }
}
