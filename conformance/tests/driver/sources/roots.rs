//! Where the command has files looked for and saved.

use std::fs;
use std::path::{Path, PathBuf};

use clift_conformance::artifact;
use serde_json::Value;

use super::write;
use crate::command::{clift, folder_with_host, outcome};

/// The host's kernel `overrun`, which is in the second line of its text.
const KERNEL: &str = "\n\n\nkernel void overrun(global int *p) { p[get_global_id(0) + 1] = 1; }\n";

/// Runs the host in an empty folder and with a filtered environment, and gives its report's file and line.
fn reported(host: &Path, folder: &Path, options: &[&str]) -> (PathBuf, u64) {
    let script = r#"cd "$(mktemp -d -p "$HOST")"; env -i OCL_ICD_VENDORS="$DRIVER" CLIFT_CACHE=0 ../host overrun"#;
    fs::create_dir_all(folder).unwrap();
    let mut command = clift();
    command.args(["run", "--check", "--json", "out.json"]).args(options).args(["sh", "-c", script]);
    let ran = outcome(command.env("HOST", host).env("DRIVER", artifact("libclift.so")).current_dir(folder));
    assert_eq!(ran.status.code(), Some(3), "{ran:?}");
    let reports: Value = serde_json::from_slice(&fs::read(folder.join("out.json")).unwrap()).unwrap();
    (reports[0]["file"].as_str().unwrap().into(), reports[0]["line"].as_u64().unwrap())
}

#[test]
fn the_working_tree_is_searched_unless_roots_are_named() {
    let (host, folder) = (folder_with_host(), tempfile::tempdir().unwrap());
    let (host, top) = (host.path(), folder.path().canonicalize().unwrap());
    let [tracked, installed, other] =
        ["repo/src/k.cl", "site-packages/mine/data/k.cl", "other/k.cl"].map(|it| top.join(it));
    [&tracked, &installed, &other].into_iter().for_each(|path| write(path, KERNEL));
    write(top.join("repo/.git/HEAD"), "");
    write(top.join("out/CMakeCache.txt"), format!("CMAKE_HOME_DIRECTORY:INTERNAL={}\n", top.join("repo").display()));

    assert_eq!(reported(host, &top.join("repo/tests"), &[]), (tracked.clone(), 4));
    assert_eq!(reported(host, &top.join("out/tests"), &[]), (tracked, 4));
    assert_eq!(reported(host, &top.join("site-packages/mine/tests"), &[]), (installed, 4));
    assert_eq!(reported(host, &top.join("repo"), &["--source-root", "tests", "--source-root", "../other"]), (other, 4));

    let empty = top.join("empty");
    let (saved, line) = reported(host, &empty, &[]);
    assert!(saved.starts_with(empty.join("clift-sources")) && line == 2, "{saved:?}");
    let (elsewhere, _) = reported(host, &empty, &["--saved-sources", "kept"]);
    assert!(elsewhere.starts_with(empty.join("kept")) && fs::read(&elsewhere).unwrap() == fs::read(saved).unwrap());
}

#[test]
fn a_source_root_that_is_no_folder_is_refused() {
    let ran = outcome(clift().args(["run", "--source-root", "Cargo.toml", "true"]));
    assert!(ran.status.code() == Some(1) && ran.stderr.contains("Cargo.toml as a source root"), "{ran:?}");
}
