//! Kernels with seeded bugs, whose comments say what must be reported. `prelude.cl` explains their form.

use std::collections::BTreeSet;

use clift_conformance::sys::*;
use clift_conformance::{Cl, Local, Range, info_text};
use serde_json::Value;

use super::{checked, reports};

const PRELUDE: &str = include_str!("prelude.cl");
const BUGS: &str = include_str!("bugs.cl");
const UNDEFINED: &str = include_str!("undefined.cl");
const ORDERING: &str = include_str!("ordering.cl");
const STRICT: &str = include_str!("strict.cl");

/// The number and the text of a side's line. For one in a macro, that is the line that uses the macro.
fn line_of(side: &Value) -> Option<(usize, &str)> {
    let macros = side["stack"].as_array()?.iter().take_while(|frame| frame["is_macro"] == true);
    let place = macros.last().unwrap_or(side);
    Some((place["line"].as_u64()? as usize, place["source"].as_str()?))
}

/// Runs the kernels of a file, and compares the reports of these kinds with its comments.
fn run(kernels: &str, is_found: fn(&str) -> bool) {
    let cl = Cl::new();
    let program = cl.build(format!("{PRELUDE}#line 1 \"seeded\"\n{kernels}"), "-w -cl-std=CL3.0");
    let numbers: Vec<i32> = (0..64).collect();
    let mut found = BTreeSet::new();
    let mut wrong = Vec::new();
    for name in info_text!(clGetProgramInfo(program.raw(), CL_PROGRAM_KERNEL_NAMES)).split(';') {
        let (out, input) = (cl.buffer(&numbers), cl.buffer_with(CL_MEM_READ_ONLY, &numbers));
        let (fresh, table) = (cl.uninitialized::<i32>(64), cl.buffer(&numbers));
        program.kernel(name).run(Range::groups(64, 32), &[&out, &input, &fresh, &table, &Local(128), &0usize, &1]);
        assert_eq!(input.read(), numbers, "{name} changed a read-only buffer");
        let mut places = BTreeSet::new();
        for report in reports() {
            let kind = report["kind"].as_str().unwrap();
            let sides = [line_of(&report), line_of(&report["other"])];
            for (line, source) in sides.into_iter().flatten() {
                assert_eq!(source, kernels.lines().nth(line - 1).unwrap().trim());
                found.insert((line, kind.to_owned()));
            }
            if !places.insert(sides.map(|side| side.map(|(line, _)| line))) {
                wrong.push(format!("{name}: a second report of one bug: {}", report["message"]));
            }
        }
    }
    for (line, text) in (1..).zip(kernels.lines()) {
        for kind in text.split_once("; // ").map_or("", |(_, kinds)| kinds).split_whitespace() {
            let bare = kind.trim_matches(['[', ']']);
            if is_found(bare) && !found.remove(&(line, bare.to_owned())) && kind == bare {
                wrong.push(format!("line {line}: missed {kind}: {text}"));
            }
        }
    }
    wrong.extend(found.iter().map(|(line, kind)| format!("line {line}: false {kind}")));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn bounds_races_and_barriers() {
    checked(&[], || run(BUGS, |_| true));
}

#[test]
fn undefined_values() {
    checked(&[], || run(UNDEFINED, |_| true));
}

#[test]
fn the_order_that_atomics_and_copies_make() {
    checked(&[], || run(ORDERING, |_| true));
}

#[test]
fn all_are_found_with_one_lane() {
    checked(&[("CLIFT_LANES", "1")], || [BUGS, UNDEFINED, ORDERING].into_iter().for_each(|file| run(file, |_| true)));
}

#[test]
fn optimized_code_finds_the_same() {
    checked(&[("CLIFT_TIER", "wide")], || [UNDEFINED, ORDERING].into_iter().for_each(|file| run(file, |_| true)));
}

#[test]
fn the_counters_of_coverage_change_no_report() {
    let data = tempfile::tempdir().unwrap();
    let settings = [("CLIFT_COVERAGE_DIR", data.path().to_str().unwrap())];
    checked(&settings, || [BUGS, UNDEFINED, ORDERING].into_iter().for_each(|file| run(file, |_| true)));
}

#[test]
fn bounds_alone_finds_only_its_kinds() {
    checked(&[("CLIFT_CHECK", "bounds")], || {
        run(BUGS, |kind| ["out-of-bounds", "misaligned", "read-only"].contains(&kind))
    });
}

#[test]
fn suspect_arithmetic_is_found_when_asked_for() {
    checked(&[("CLIFT_CHECK", "strict")], || run(STRICT, |_| true));
}

#[test]
fn suspect_arithmetic_is_otherwise_left_alone() {
    checked(&[], || run(STRICT, |_| false));
}
