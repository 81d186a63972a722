//! `clift run --as`, `clift build --as` and `clift profile capture`.

use clift_conformance::{Outcome, artifact};

use super::files::{keys, print, printed};
use super::{SHIPPED, folder_with};
use crate::command::{clift, outcome};

fn run(files: &[(&str, &[u8])], arguments: &[&str]) -> Outcome {
    outcome(clift().args(arguments).env("DRIVER", artifact("libclift.so")).current_dir(folder_with(files).path()))
}

#[test]
fn a_file_and_a_seed_reach_a_program_in_another_folder() {
    let script = "cd / && echo seed $CLIFT_SEED && clinfo --raw";
    let files = [("p.toml", &b"limits.local_memory = 12345"[..])];
    let ended = run(&files, &["run", "--as", "p.toml", "--seed", "7", "sh", "-c", script]);
    assert!(ended.stdout.starts_with("seed 7\n") && ended.stdout.contains(" 12345\n"), "{ended:?}");
}

#[test]
fn a_checked_run_keeps_its_profile_through_an_emptied_environment() {
    let script = r#"env -i OCL_ICD_VENDORS="$DRIVER" clinfo --list"#;
    let ended = run(&[], &["run", "--as", "gpu", "--check", "--allow-empty", "sh", "-c", script]);
    assert!(ended.stdout.contains("Clift GPU stand-in"), "{ended:?}");
}

#[test]
fn a_bad_profile_starts_no_program() {
    let of_variable = outcome(clift().args(["run", "echo", "ran"]).env("CLIFT_PROFILE", "gpuu"));
    for ended in [of_variable, run(&[], &["run", "--as", "gpuu", "echo", "ran"])] {
        assert!(ended.status.code() == Some(1) && ended.stdout.is_empty(), "{ended:?}");
        assert!(ended.stderr.contains("`gpuu` is no profile's name"), "{ended:?}");
    }
    assert!(run(&[], &["run", "--seed", "1", "true"]).stderr.contains("--seed needs a profile"));
}

#[test]
fn build_holds_each_kernel_against_the_limits() {
    let source = b"__attribute__((reqd_work_group_size(1, 1, DEPTH))) kernel void k(global int *p, constant int *c) {
        local int t[COUNT];
        t[p[0]] = *c;
        barrier(CLK_LOCAL_MEM_FENCE);
        p[1] = t[p[2]];
    }";
    let build = |count, depth| run(&[("k.cl", source)], &["build", "--as", "gpu", "k.cl", "--", count, depth]);
    let fits = build("-DCOUNT=12288", "-DDEPTH=64");
    fits.assert_success();
    let wanted = "k: 49152 of 49152 bytes of local memory, 0 of 524288 bytes of private memory, 1 of 9 constant arguments, \
                  64 of 1024 work-items in a group\n";
    assert_eq!(fits.stdout, wanted);

    let too_large = build("-DCOUNT=12289", "-DDEPTH=65");
    assert_eq!(too_large.status.code(), Some(1));
    assert!(
        too_large.stderr.contains("`k` needs 49156 bytes of local memory, and the profile allows 49152"),
        "{too_large:?}"
    );
    assert!(too_large.stderr.contains("`k` needs 65 work-items along z"), "{too_large:?}");
}

/// The keys that decide what `clinfo` prints of a device. The others are limits of features that it may lack.
fn visible_keys(profile: &str) -> Vec<&str> {
    let shown =
        ["    \"", "type", "version", "c_versions", "unified", "work_", "local_", "constant_", "base_", "alloc"];
    keys(profile).into_iter().filter(|line| shown.iter().any(|start| line.starts_with(start))).collect()
}

#[test]
fn capturing_a_stand_in_gives_its_profile_back() {
    let command = artifact("clift");
    for name in SHIPPED {
        let of_loader = run(&[], &["run", "--as", name, command.to_str().unwrap(), "profile", "capture"]);
        let report = run(&[], &["run", "--as", name, "clinfo", "--raw"]).stdout.replace('\n', "\r\n");
        assert!(!report.contains(" : error "), "{report}");
        let of_report = run(&[("report.txt", report.as_bytes())], &["profile", "capture", "report.txt"]);
        assert_eq!(of_loader.stdout.contains("\nBGRA = ["), name != "minimum");
        for captured in [of_loader, of_report] {
            captured.assert_success();
            let text = print(&[("captured.toml", captured.stdout.as_bytes())]).stdout;
            assert_eq!(visible_keys(&text), visible_keys(&printed(name)), "{name}");
        }
    }
}

#[test]
fn capture_takes_the_first_gpu_or_the_device_that_is_named() {
    let device = |tag: &str, name: &str, kind: &str| {
        format!(
            "[{tag}] CL_DEVICE_NAME {name}\n[{tag}] CL_DEVICE_VERSION OpenCL 1.2 x\n[{tag}] CL_DEVICE_TYPE {kind}\n\
             [{tag}] CL_DEVICE_MAX_WORK_GROUP_SIZE 64\n[{tag}] CL_DEVICE_EXTENSIONS cl_khr_fp64\n"
        )
    };
    let report = device("A/0", "Host", "CL_DEVICE_TYPE_CPU") + &device("B/0", "Card \"9\"", "CL_DEVICE_TYPE_GPU");
    let capture = |text: &str, options: &[&str]| {
        run(&[("report.txt", text.as_bytes())], &[&["profile", "capture", "report.txt"], options].concat())
    };
    let first_gpu = capture(&report, &[]).stdout;
    assert!(print(&[("p.toml", first_gpu.as_bytes())]).stdout.contains("type = \"gpu\"\nversion = \"1.2\""));
    assert!(capture(&report, &["--device", "host"]).stdout.contains("type = \"cpu\""));
    assert!(capture(&report, &["--device", "other"]).stderr.contains("no device's name has `other`"));
    assert!(capture("Device Name  Card", &[]).stderr.contains("is it the output of `clinfo --raw`"));
}
