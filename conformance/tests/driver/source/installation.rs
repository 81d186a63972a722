//! Copies of the driver and its compiler: loaded by a relative path, installed twice, and upgraded while a program runs.

use std::path::Path;
use std::{env, fs};

use clift_conformance::sys::clUnloadPlatformCompiler;
use clift_conformance::{artifact, check, in_child, platform};
use libc::dlopen;
use tempfile::TempDir;

use super::{WRITE_N, assert_mentions, become_a_subreaper, compiler_processes, failure, run};

const COMPILER: &str = "clift-compiler";
const DRIVER: &str = "libclift.so";

/// Call it in a child, before the first call of OpenCL.
fn select(driver: &Path) {
    // SAFETY: the child runs one test, and no driver has started a thread yet.
    unsafe { env::set_var("OCL_ICD_VENDORS", driver) };
}

/// Copies the driver and the compiler to a new folder, and selects that driver.
fn install() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for name in [DRIVER, COMPILER] {
        fs::copy(artifact(name), folder.path().join(name)).unwrap();
    }
    select(&folder.path().join(DRIVER));
    folder
}

/// Puts a new file in the compiler's place, as a package manager does.
fn replace_compiler(folder: &TempDir, contents: &[u8]) {
    let new = folder.path().join("new");
    fs::write(&new, contents).unwrap();
    fs::set_permissions(&new, artifact(COMPILER).metadata().unwrap().permissions()).unwrap();
    fs::rename(new, folder.path().join(COMPILER)).unwrap();
}

/// A compiler that works, and has the same size but another build id.
fn another_build() -> Vec<u8> {
    const NOTE_TYPE_AND_NAME: &[u8] = b"\x03\0\0\0GNU\0";
    let mut program = fs::read(artifact(COMPILER)).unwrap();
    let note = program.windows(NOTE_TYPE_AND_NAME.len()).position(|bytes| bytes == NOTE_TYPE_AND_NAME);
    program[note.expect("the compiler has a build id") + NOTE_TYPE_AND_NAME.len()] ^= 1;
    program
}

#[test]
fn a_driver_loaded_by_a_relative_path_finds_its_compiler_from_another_folder() {
    in_child(&[("CLIFT_CACHE", "0")], || {
        let driver = artifact(DRIVER);
        env::set_current_dir(driver.parent().unwrap()).unwrap();
        assert!(!call!(dlopen(c"./libclift.so".as_ptr(), libc::RTLD_NOW)).is_null());
        env::set_current_dir("/").unwrap();
        // The loader gets the library that is already there, under its relative name.
        select(&driver);
        assert_eq!(run(WRITE_N, "-DN=1"), 1);
    });
}

#[test]
fn the_cache_serves_another_copy_of_a_build_but_not_another_build() {
    let source = format!("// {}\n{WRITE_N}", line!());
    for (is_another_build, compilers_started) in [(false, 1), (false, 0), (true, 1)] {
        in_child(&[], || {
            let folder = install();
            if is_another_build {
                replace_compiler(&folder, &another_build());
            }
            become_a_subreaper();
            assert_eq!(run(&source, "-DN=2"), 2);
            assert_eq!(compiler_processes().len(), compilers_started);
        });
    }
}

#[test]
fn an_upgrade_under_a_running_program_fails_only_the_builds_that_need_a_new_process() {
    let source = format!("// {}\n{WRITE_N}", line!());
    in_child(&[], || {
        let folder = install();
        assert_eq!(run(&source, "-DN=1"), 1);
        replace_compiler(&folder, &another_build());
        assert_eq!(run(&source, "-DN=2"), 2, "the old process still serves");
        check(call!(clUnloadPlatformCompiler(platform())));
        assert_eq!(run(&source, "-DN=2"), 2, "the cache still serves");
        assert_mentions(&failure(&source, "-DN=3"), "restart the program if Clift was upgraded");

        fs::remove_file(folder.path().join(COMPILER)).unwrap();
        assert_mentions(&failure(&source, "-DN=3"), "clift-compiler: No such file or directory");
        replace_compiler(&folder, &fs::read(artifact(COMPILER)).unwrap());
        assert_eq!(run(&source, "-DN=3"), 3, "the same build was installed again");
    });
}
