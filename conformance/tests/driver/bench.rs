//! The benchmark's kernels, at small sizes and untimed.

use std::process::Command;

use clift_conformance::artifact;

use crate::command::outcome;

#[test]
fn every_kernel_agrees_with_one_lane() {
    let ran = outcome(Command::new(artifact("conformance")).args(["bench", "one-lane", "--small", "--time", "0"]));
    ran.assert_success();
    assert!(ran.stdout.contains("image_resize") && ran.stdout.contains("geometric mean"), "{ran:?}");
}

#[test]
fn every_kind_of_scaled_work_runs() {
    let ran = outcome(Command::new(artifact("conformance")).args(["scale", "--lines", "10", "--rounds", "1"]));
    ran.assert_success();
    assert!(ran.stdout.contains("| work-items |") && ran.stdout.contains("| kernels |"), "{ran:?}");
}
