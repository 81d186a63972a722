//! Runs cases as C, many to a run of clang. A sanitizer confirms that the generator wrote nothing undefined.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clift_conformance::Outcome;

use super::program::Case;
use super::waits::POLLERS;
use super::{NOISE, PRELUDE};

const PROGRAM_SCOPE_NAMES: [&str; 6] = ["k", "Record", "table", "helper0", "helper1", "helper2"];

fn list(values: &[usize], length: usize, rest: usize) -> String {
    let values: Vec<_> = (0..length).map(|index| values.get(index).unwrap_or(&rest).to_string()).collect();
    format!("{{{}}}", values.join(", "))
}

fn translation_unit(cases: &[Case]) -> Result<String> {
    let mut unit = [include_str!("reference.c"), PRELUDE].concat();
    let mut calls = String::new();
    for (index, case) in cases.iter().enumerate() {
        for name in PROGRAM_SCOPE_NAMES.into_iter().chain(POLLERS) {
            writeln!(unit, "#undef {name}\n#define {name} {name}_{index}")?;
        }
        writeln!(unit, "#line 1 \"seed {}\"\n{}", case.seed, case.source)?;
        let arguments = format!("inputs[0], inputs[1], inputs[2], launch.items, {NOISE}ul");
        let outputs = "outputs[0], outputs[1], outputs[2], outputs[3]";
        writeln!(unit, "static void entry_{index}(void) {{ k({arguments}, {outputs}); }}")?;

        let local = case.local.as_deref().unwrap_or_default();
        let range = [list(&case.global, 3, 1), list(local, 3, 1), list(&case.offset, 3, 0)].join(", ");
        let (has_barriers, sub_group_size) =
            (u8::from(case.source.contains("barrier")), case.sub_group_size.unwrap_or(1));
        let launch = format!("(Launch){{{range}, {}, {has_barriers}, {sub_group_size}}}", case.items());
        let sizes: Vec<_> = case.outputs.iter().map(|(_, size, length)| size * length).collect();
        writeln!(calls, "fputs(\"seed {}\\n\", stderr);", case.seed)?;
        writeln!(calls, "run(entry_{index}, {launch}, (size_t[]){}, results);", list(&sizes, 4, 0))?;
    }
    Ok(format!("{unit}static void run_all(FILE *results) {{\n{calls}}}\n"))
}

/// The outputs of each case, one after the other. The folder holds the inputs.
pub fn expected(cases: &[Case], folder: &Path, clang_flags: &[&str]) -> Result<Vec<Vec<u8>>> {
    fs::write(folder.join("reference.c"), translation_unit(cases)?)?;
    let compiled = Command::new("clang-22")
        .args(["-w", "-O0", "-ffp-contract=off", "-fsigned-char", "-fsanitize-trap=all"])
        .arg("-fsanitize=signed-integer-overflow,shift,integer-divide-by-zero,float-cast-overflow,array-bounds")
        .args(clang_flags)
        .args(["reference.c", "-o", "reference", "-lm"])
        .current_dir(folder)
        .output()
        .context("cannot run clang-22")?;
    ensure!(compiled.status.success(), "clang refuses the C form:\n{}", String::from_utf8_lossy(&compiled.stderr));

    let ran = Outcome::of(Command::new(folder.join("reference")).current_dir(folder), Duration::from_secs(120));
    let ran = ran.context("the C form hangs")?;
    let last_lines: Vec<_> = ran.stderr.lines().rev().take(2).collect();
    ensure!(ran.status.success(), "the C form ended with {}: {last_lines:?}", ran.status);
    let results = fs::read(folder.join("expected"))?;
    let mut rest = results.as_slice();
    cases.iter().map(|case| Ok(rest.split_off(..case.output_size()).context("results are missing")?.to_vec())).collect()
}
