//! Random kernels against the same code compiled as C.

use std::process::Command;

use clift_conformance::artifact;

fn compare(seeds: &str) {
    let output = Command::new(artifact("conformance")).args(["random", seeds]).output().expect("the generator runs");
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{stdout}{stderr}");
    assert!(stdout.contains("100 kernels, 300 runs, 0 failures"), "{stdout}");
}

#[test]
fn the_first_hundred_match_c() {
    compare("0..100");
}

#[test]
fn the_second_hundred_match_c() {
    compare("100..200");
}
