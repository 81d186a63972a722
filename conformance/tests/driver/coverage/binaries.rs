//! Programs that are linked, or loaded from binaries or SPIR-V.

use std::process::Command;

use super::{EXAMPLE_STEPS, Project};
use crate::command::outcome;

const CALLER: &str =
    "#include \"sum.h\"\nkernel void k(global int *p) {\n    p[get_global_id(0)] = sum_to(get_global_id(0) % 3);\n}\n";
const CALLEE: &str = "#include \"sum.h\"\nint sum_to(int n) {\n    int sum = 0;\n    while (n > 0)\n        sum += n--;\n    return sum;\n}\n\
                      int unused(void) {\n    return 0;\n}\n";

#[test]
fn each_object_of_a_link_is_counted_in_its_own_file() {
    let project =
        Project::with(&[("caller.cl", CALLER), ("callee.cl", CALLEE), ("embedded.h", "int sum_to(int n);\n")]);
    let direct = project.cover("header sum.h embedded.h compile callee.cl compile caller.cl link launch k 6");
    assert_eq!(direct.files["caller.cl"].lines, [(2, 6), (3, 6), (4, 6)].into());
    assert_eq!([4, 5, 6, 9].map(|line| direct.files["callee.cl"].lines[&line]), [12, 6, 6, 0]);

    project
        .run_plainly("header sum.h embedded.h compile callee.cl compile caller.cl -create-library link save library");
    assert_eq!(project.cover("load library link save executable launch k 6").files, direct.files);
    assert_eq!(project.try_cover("--check", "load executable build-loaded launch k 6").files, direct.files);
}

#[test]
fn a_binary_serves_with_and_without_coverage_however_it_was_made() {
    let project = Project::example();
    let printed = project.run_plainly(&format!("{EXAMPLE_STEPS} save plain"));
    let from_source = project.cover(&format!("{EXAMPLE_STEPS} save covered"));
    for binary in ["plain", "covered"] {
        let steps = format!("load {binary} build-loaded launch brighten 200");
        assert_eq!(project.cover(&steps).files, from_source.files);
        assert_eq!(project.run_plainly(&steps), printed);
    }
}

#[test]
fn a_binary_is_compiled_again_with_its_own_options() {
    let text = "kernel void k(global int *p) {\n    p[0] = FACTOR * __OPENCL_C_VERSION__ * __FAST_RELAXED_MATH__;\n}\n";
    let project = Project::with(&[("k.cl", text)]);
    project.run_plainly("-DFACTOR=3 -cl-std=CL2.0 -cl-fast-relaxed-math build k.cl save binary");
    let run = project.cover("load binary build-loaded launch k 1");
    assert_eq!((run.calls("k.cl", "k"), &*run.outcome.stdout), (1, "k: 600\n"));
}

#[test]
fn a_binary_whose_header_has_changed_runs_as_it_was_and_is_named() {
    let project = Project::example();
    let printed = project.run_plainly(&format!("{EXAMPLE_STEPS} save binary"));
    let steps = "load binary build-loaded launch brighten 200";
    let header = project.read("pixel.h");
    project.write("pixel.h", header.replace("16", "32"));
    let run = project.try_cover("--fail-under 0", steps);
    run.assert_says(4, "leaves out the program with `brighten`, `edges`, because its binary was made from ./pixel.h");
    assert_eq!((run.files.len(), run.outcome.stdout), (0, printed));

    project.write("pixel.h", header);
    assert_eq!(project.cover(steps).calls("brighten.cl", "brighten"), 200);
}

#[test]
fn programs_without_source_are_named_and_still_run() {
    let assembly = "OpCapability Addresses\nOpCapability Kernel\nOpCapability Linkage\nOpMemoryModel Physical64 OpenCL\n\
        OpDecorate %f LinkageAttributes \"sum_to\" Export\n%int = OpTypeInt 32 0\n%type = OpTypeFunction %int %int\n\
        %f = OpFunction %int None %type\n%n = OpFunctionParameter %int\n%entry = OpLabel\nOpReturnValue %n\nOpFunctionEnd\n";
    let project = Project::with(&[("caller.cl", CALLER), ("sum.h", "int sum_to(int n);\n"), ("sum.txt", assembly)]);
    let mut assemble = Command::new("spirv-as");
    outcome(assemble.args(["--target-env", "spv1.0", "sum.txt", "-o", "sum.spv"]).current_dir(&project.0))
        .assert_success();

    let mixed = project
        .try_cover("--fail-under 0", "load-il sum.spv compile-loaded compile caller.cl link launch k 3 save mixed");
    mixed.assert_says(4, "leaves out the program with `sum_to`, because its binary was made from SPIR-V");
    assert_eq!((mixed.calls("caller.cl", "k"), &*mixed.outcome.stdout), (3, "k: 0\n"));
    // The recipe of one part cannot stand in for the whole.
    let whole = project.try_cover("--check", "load mixed build-loaded launch k 3");
    whole.assert_says(0, "leaves out the program with `k`");

    project.write("old", include_bytes!("../source/format-1.bin"));
    project.try_cover("--fail-under 0", "load old build-loaded").assert_says(4, "by an earlier release");
}
