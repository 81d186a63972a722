//! Lines whose file has a name: after `#include` or `#line`, in linked programs, in binaries and in SPIR-V.

use std::{env, fs};

use clift_conformance::{Child, Cl};

use super::{in_project, place, places, places_of, reports_of, run_in_project, write};
use crate::il;
use crate::source::binaries::{compile, link};

const AT: &str = "static int at(global int *p, int i) {\n    return p[i];\n}\n";

#[test]
fn an_included_file_is_named_wherever_the_host_goes_and_unless_it_changed() {
    in_project(|| {
        let cl = Cl::new();
        write("a copy.h", AT);
        write("include/at.h", AT);
        let build = || cl.build("#include <at.h>\nkernel void k(global int *p) { *p = at(p, 9); }", "-I include");
        let (first, second) = (build(), build());
        fs::remove_file("a copy.h").unwrap();
        env::set_current_dir("include").unwrap();
        assert_eq!(places_of(&cl, &first), ["include/at.h:2:12 in at() at saved/program.cl:2:37"]);
        write("./at.h", AT.replace("[i]", "[0]"));
        assert_eq!(places_of(&cl, &second), ["saved/at.h:2:12 in at() at saved/program.cl:2:37"]);
    });
}

#[test]
fn a_line_directive_is_honoured_whether_or_not_its_file_exists() {
    in_project(|| {
        write("real.txt", "one\ntwo\n  p[5] = 1;\n");
        let source = "kernel void k(global int *p) {\np[4] = 1;\n#line 3 \"real.txt\"\n  p[5] = 1;\n\
            # 700 \"gone.cl\"\np[6] = 1;\n#line 700\n\np[7] = 1;\n#line 700\np[8] = 1;\n#line 2000000000\np[9] = 1;\n}";
        let wanted = ["saved/program.cl:2:6", "real.txt:3:8", "saved/gone.cl:700:6", "saved/gone.cl:701:6"];
        assert_eq!(places(source), [&wanted[..], &["saved/gone.cl:700:6", "saved/gone.cl:701:6"]].concat());
    });
}

#[test]
fn files_that_each_restart_the_numbers_are_told_apart() {
    in_project(|| {
        let kernel = "kernel void k(global int *p) {\n    *p = at(p, 9);\n}\n";
        write("lib/at.cl", AT);
        write("lib/k.cl", kernel);
        for (first, second) in [("", ""), ("\"at.cl\"", "\"k.cl\""), ("\"part\"", "\"part\"")] {
            let source = format!("#define UNUSED\n#line 1 {first}\n{AT}#line 1 {second}\n{kernel}");
            assert_eq!(places(source), ["lib/at.cl:2:12 in at() at lib/k.cl:2:10"], "{first}");
        }
    });
}

#[test]
fn linked_objects_and_their_embedded_headers_each_keep_their_text() {
    in_project(|| {
        let cl = Cl::new();
        let library = "#include \"at.h\"\n#define FAR(p) p[5]\nint get(global int *p) { return FAR(p) + at(p, 6); }";
        let main =
            "#include \"at.h\"\nint get(global int *);\nkernel void k(global int *p) { *p = get(p) + at(p, 7); }";
        let other_at = "\n\nstatic int at(global int *q, int n) { return q[n]; }";
        [("library.cl", library), ("main.cl", main), ("at.h", AT)].iter().for_each(|(name, text)| write(name, text));
        let objects = [compile(&cl, main, &[("at.h", other_at)]), compile(&cl, library, &[("at.h", AT)])];
        let wanted = [
            "library.cl:2:16 in FAR at library.cl:3:33 in get() at main.cl:3:37",
            "at.h:2:12 in at() at library.cl:3:42 in get() at main.cl:3:37",
            "saved/at.h:3:46 in at() at main.cl:3:46",
        ];
        let both = link(&cl, &[&objects[1], &objects[0]], c"-create-library").unwrap();
        for inputs in [&[&objects[0], &objects[1]][..], &[&compile(&cl, "void f() {}", &[]), &both]] {
            assert_eq!(places_of(&cl, &link(&cl, inputs, c"").unwrap()), wanted);
        }
    });
}

#[test]
fn a_binary_that_was_built_without_checks_has_its_text() {
    let binary = tempfile::NamedTempFile::new().unwrap();
    let source = format!("{AT}#line 40\nkernel void k(global int *p) {{ *p = at(p, 9); }}");
    let path = || env::var_os("BINARY").unwrap();
    let child = || Child::new().env("BINARY", binary.path());
    child().run(|| fs::write(path(), Cl::new().build(&source, "").binary()).unwrap()).assert_success();
    let checked = run_in_project(child(), || {
        let cl = Cl::new();
        write("at.cl", AT);
        let program = cl.try_program_from_binary(&fs::read(path()).unwrap()).unwrap();
        program.try_build("").unwrap();
        assert_eq!(places_of(&cl, &program), ["at.cl:2:12 in at() at saved/program.cl:40:37"]);
    });
    checked.assert_success();
}

#[test]
fn a_binary_that_was_built_without_checks_gets_the_reports_of_its_source() {
    let binary = tempfile::NamedTempFile::new().unwrap();
    let source = "#define PUT(i) (p[i] = 1)\nkernel void k(global int *p) {\n    PUT(4);\n}";
    let path = || env::var_os("BINARY").unwrap();
    let child = || Child::new().env("BINARY", binary.path());
    child().run(|| fs::write(path(), Cl::new().build(source, "").binary()).unwrap()).assert_success();
    let checked = run_in_project(child(), || {
        let cl = Cl::new();
        let program = cl.try_program_from_binary(&fs::read(path()).unwrap()).unwrap();
        program.try_build("").unwrap();
        let reports = reports_of(&cl, &program);
        assert_eq!([&reports[0]["object"], &reports[0]["stack"][0]["name"]], ["p", "PUT"]);
        assert_eq!(reports, reports_of(&cl, &cl.build(source, "")));
    });
    checked.assert_success();
}

#[test]
fn a_stopped_kernel_quotes_a_line_that_has_no_check() {
    let outcome = run_in_project(Child::new().env("CLIFT_KERNEL_TIMEOUT", "0.05"), || {
        let (cl, source) = (Cl::new(), "kernel void k(global int *p) {\n    for (;;) {}\n}");
        write("spin.cl", format!("\n\n{source}"));
        assert_eq!(place(&reports_of(&cl, &cl.build(source, ""))[0]), "spin.cl:4:null");
    });
    outcome.assert_success();
    assert!(outcome.stderr.contains("my project/spin.cl:4, it ran for longer"), "{outcome:?}");
}

#[test]
fn spir_v_gives_the_text_that_it_holds() {
    in_project(|| {
        let text = "%file = OpString \"k.cl\"; OpSource OpenCL_C 120 %file \"first\nsec\"; OpSourceContinued \"ond\"";
        let (cl, module) = (Cl::new(), il::module(text, "", "OpLine %file 2 3; put %u8 %id"));
        assert_eq!(places_of(&cl, &il::build(&cl, &module)), ["saved/k.cl:2:3"]);
    });
}
