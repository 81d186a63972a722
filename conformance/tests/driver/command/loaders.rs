//! How `run`, `build` and `doctor` find Clift. `scripts/test-packages` tries the loaders of pyopencl and of Khronos.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use clift_conformance::artifact;

use super::{clift, copy_clift_to, folder_with_host, outcome, stdout};

/// The folder that a program is given, after checking that it names this command's driver and no other.
#[track_caller]
fn vendors_of(clift: &Path, temporary: &Path) -> PathBuf {
    let script = r#"echo "$OCL_ICD_VENDORS"; cat "$OCL_ICD_VENDORS"/*.icd"#;
    let printed =
        stdout(Command::new(clift).args(["run", "sh", "-c", script]).env("TMPDIR", temporary).env("HOME", ""));
    let (folder, libraries) = printed.split_once('\n').unwrap();
    assert_eq!(libraries, format!("{}\n", clift.with_file_name("libclift.so").display()));
    folder.into()
}

#[test]
fn inherited_choices_of_a_driver_are_dropped() {
    let folder = folder_with_host();
    let inherited =
        [("OCL_ICD_FILENAMES", "other.so"), ("OPENCL_VENDOR_PATH", "/none"), ("OCL_ICD_DEFAULT_PLATFORM", "1")];
    let script = "./host list clean && echo $OCL_ICD_FILENAMES$OPENCL_VENDOR_PATH$OCL_ICD_DEFAULT_PLATFORM";
    let mut command = clift();
    command.args(["run", "sh", "-c", script]).envs(inherited).env("OCL_ICD_VENDORS", "/none");
    assert_eq!(stdout(command.current_dir(&folder)), "1\n\n");
}

#[test]
fn the_vendors_folder_is_the_drivers_own_or_else_one_temporary_folder() {
    let root = folder_with_host();
    let temporary = root.path().join("tmp");
    fs::create_dir(&temporary).unwrap();
    let tree = root.path().join("tree");
    let clift = copy_clift_to(&tree);
    assert_eq!(vendors_of(&clift, &temporary), tree);
    stdout(Command::new(&clift).args(["run", "--check", "--allow-empty", "true"]).env("TMPDIR", &temporary));
    assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0);

    // Neither a link nor a folder that others may write to is taken for an earlier run's.
    fs::write(tree.join("other.icd"), "other.so\n").unwrap();
    let open = temporary.join("clift-vendors-open");
    fs::create_dir(&open).unwrap();
    fs::set_permissions(&open, fs::Permissions::from_mode(0o777)).unwrap();
    fs::copy(tree.join("clift.icd"), open.join("clift.icd")).unwrap();
    symlink(&tree, temporary.join("clift-vendors-link")).unwrap();
    let made = vendors_of(&clift, &temporary);
    assert_eq!(made.metadata().unwrap().permissions().mode() & 0o777, 0o755);
    assert_eq!(vendors_of(&clift, &temporary), made);
    assert_eq!(fs::read_dir(&temporary).unwrap().count(), 3);

    let mut with_nowhere_to_write = Command::new(&clift);
    with_nowhere_to_write.args(["run", "./host", "list"]).env("TMPDIR", "/none").current_dir(&root);
    assert_eq!(stdout(&mut with_nowhere_to_write), "1\n");
}

#[test]
fn build_needs_no_loader() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.cl"), "kernel void k(global int *p) { p[get_global_id(0)] = 1; }").unwrap();
    fs::write(folder.path().join("libOpenCL.so.1"), "").unwrap();
    let explained =
        stdout(clift().args(["explain", "k.cl"]).env("LD_LIBRARY_PATH", folder.path()).current_dir(&folder));
    assert!(explained.starts_with("kernel `k`"), "{explained}");
}

#[test]
fn doctor_passes_every_way_to_name_the_driver() {
    let folder = tempfile::tempdir().unwrap();
    let library = artifact("libclift.so").display().to_string();
    fs::create_dir(folder.path().join("vendors")).unwrap();
    fs::write(folder.path().join("vendors/mine.icd"), format!("{library}\n")).unwrap();
    let doctor =
        |variables: &[(&str, &str)]| outcome(clift().arg("doctor").envs(variables.to_vec()).current_dir(&folder));
    for variables in [
        &[("OCL_ICD_VENDORS", library.as_str())][..],
        &[("OCL_ICD_VENDORS", "vendors")],
        &[("OCL_ICD_VENDORS", "vendors/mine.icd")],
        &[("OPENCL_VENDOR_PATH", "vendors")],
        &[("OPENCL_VENDOR_PATH", "vendors"), ("OCL_ICD_VENDORS", "mine.icd")],
        &[("OPENCL_VENDOR_PATH", "none"), ("OCL_ICD_FILENAMES", &format!("other.so:{library}"))],
    ] {
        let ended = doctor(variables);
        assert!(ended.status.success() && ended.stdout.contains(&library), "{variables:?}: {ended:?}");
    }

    fs::write(folder.path().join("vendors/mine.icd"), format!("{library}\r\n")).unwrap();
    let ended = doctor(&[("OCL_ICD_VENDORS", "vendors")]);
    assert!(ended.status.code() == Some(1) && ended.stderr.contains("CRLF"), "{ended:?}");
}
