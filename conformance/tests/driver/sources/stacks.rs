//! The calls and uses of macros that led to a report.

use clift_conformance::Cl;

use super::{in_project, places, places_of, write};

/// The places, without the name of their one file.
#[track_caller]
fn trails(lines: &[&str]) -> Vec<String> {
    let source = lines.join("\n");
    write("./k.cl", &source);
    places(source).iter().map(|trail| trail.replace("k.cl:", "")).collect()
}

#[test]
fn each_bad_call_of_a_helper_is_a_report() {
    in_project(|| {
        let source = [
            "int at(global int *p, int i) { return p[i]; }",
            "int far(global int *p) { return at(p, 9); }",
            "kernel void k(global int *p) {",
            "*p = at(p, 1);",
            "*p = at(p, -1);",
            "*p = at(p, 4);",
            "*p = far(p); }",
        ];
        assert_eq!(
            trails(&source),
            ["1:39 in at() at 5:6", "1:39 in at() at 6:6", "1:39 in at() at 2:33 in far() at 7:6"]
        );
    });
}

#[test]
fn macros_are_followed_into_their_bodies() {
    in_project(|| {
        let source = [
            "#define AT(p, i) (p)[i]",
            "#define TWICE(x) ((x) + 1)",
            "#define BOTH(q, i) \\",
            "    q[i] = 1; \\",
            "    atomic_inc(q + i + 1)",
            "#define NEXT(p) TWICE(AT(p, 10))",
            "#define FAR p[11]",
            "int next(global int *p) { return NEXT(p); }",
            "kernel void k(global int *p) {",
            "*p = AT(p, 4) + AT(p, 5);",
            "*p = TWICE(p[6]);",
            "BOTH(p, 7);",
            "*p = next(p);",
            "*p = FAR; }",
        ];
        let wanted = [
            "1:18 in AT at 10:6",
            "1:18 in AT at 10:17",
            "11:12",
            "4:10 in BOTH at 12:1",
            "5:5 in BOTH at 12:1",
            "1:18 in AT at 6:23 in NEXT at 8:34 in next() at 13:6",
            "14:6",
        ];
        assert_eq!(trails(&source), wanted);
    });
}

#[test]
fn two_bugs_in_a_kernel_that_a_macro_defines_are_two_reports() {
    in_project(|| {
        let source = [
            "#define DEFINE(name, T) kernel void name(global T *p) { \\",
            "p[4] = 1; \\",
            "p[5] = 2; }",
            "DEFINE(k, int)",
        ];
        assert_eq!(trails(&source), ["2:6 in DEFINE at 4:1", "3:6 in DEFINE at 4:1"]);
    });
}

#[test]
fn a_macro_with_no_line_is_reported_where_it_is_used() {
    in_project(|| {
        let cl = Cl::new();
        let program = cl.build("kernel void k(global int *p) {\n*p = AT(9); }", "-D AT(i)=p[i]");
        assert_eq!(places_of(&cl, &program), ["saved/program.cl:2:6"]);
    });
}
