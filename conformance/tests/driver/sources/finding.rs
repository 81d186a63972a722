//! Text that a host gave is found by its contents.

use std::fs;

use clift_conformance::Cl;

use super::{in_project, places, reports_of, write};

const HELPER: &str = "// Reads one.\nint at(global int *p, int i) {\n    return p[i];\n}\n";
const KERNEL: &str = "kernel void k(global int *p) {\n    int i = get_global_id(0);\n    p[i + 9] = 1;\n}\n";

#[test]
fn joined_files_keep_their_own_lines_however_they_were_saved() {
    in_project(|| {
        let main = "\u{feff}kernel void k(global int *p) { p[4] = 0;\r\n\t*p = at(p, N); // why\r\n}\r\n";
        write("kernels/main.cl", main);
        write("kernels/parts/at.cl", [b"/* Andr\xe9 */\r\r", HELPER.replace('\n', "\r").as_bytes()].concat());
        let joined = format!("#define N 9\n\n{HELPER}\n{}", main.replace('\u{feff}', "").replace("\r\n", "\n"));
        assert_eq!(places(joined), ["kernels/main.cl:1:37", "kernels/parts/at.cl:5:12 in at() at kernels/main.cl:2:7"]);
    });
}

#[test]
fn a_host_may_strip_comments_and_expand_includes() {
    in_project(|| {
        write("step.h", "int far = 5 + get_global_id(0);\np[far] = far * 2;\n");
        write(
            "main.cl",
            "kernel void k(global int *p) {\n  /* One,\n     two. */\n  int i = get_global_id(0);\n#include \"step.h\"\n  \
             /* Too far. */ p[i + 9] = 1; // clift: a note\n}\n",
        );
        let stripped = "kernel void k(global int *p) {\nint i = get_global_id(0);\n\
            int far = 5 + get_global_id(0);\np[far] = far * 2;\np[i+9]=1;\n}";
        assert_eq!(places(stripped), ["step.h:2:8", "main.cl:6:27"]);
    });
}

#[test]
fn kernels_are_found_in_the_strings_of_hosts() {
    let lines = |form: &str| KERNEL.lines().map(|line| form.replace("LINE", line) + "\n").collect::<String>();
    let hosts = [
        ("raw.py", format!("files = glob('*/*.cl')\nsource = \"\"\"\n{}\"\"\"\n", lines("    LINE")), "5:18"),
        ("raw.cpp", format!("auto source = R\"({KERNEL})\";\n"), "3:14"),
        ("pieces.c", format!("char *source =\n{};\n", lines(r#"  "LINE // it's so\n""#)), "4:17"),
        ("list.c", format!("char *lines[] = {{\n{}}};\n", lines(r#""LINE\n","#)), "4:15"),
        ("Sum.java", format!("String source =\n{}\"\";\n", lines(r#""LINE\n" +"#)), "4:15"),
        ("stream.cpp", lines(r#"out << "LINE" << std::endl;"#), "3:22"),
        ("format.py", format!("f'''{}'''", KERNEL.replace('{', "{{").replace('}', "}}").replace('9', "{far}")), "3:18"),
    ];
    in_project(|| {
        for (name, text, place) in hosts {
            write(name, text);
            assert_eq!(places(KERNEL), [format!("{name}:{place}")]);
            assert_eq!(places(KERNEL.replace('\n', " ")), [format!("{name}:{place}")], "as one line");
            fs::remove_file(name).unwrap();
        }
    });
}

#[test]
fn a_templates_lines_are_its_own_and_lines_put_into_it_are_not() {
    in_project(|| {
        for (ty, far) in [("${type}", "${far}"), ("%(type)s", "%d"), ("{{ type }}", "@FAR@"), ("TYPE", "FAR")] {
            write("k.cl.in", KERNEL.replace("int", ty).replace("i + 9", far));
            assert_eq!(places(KERNEL), [format!("k.cl.in:3:{}", 9 + far.len())], "{ty}");
        }
        write("k.cl.in", KERNEL.replace("    p[i", "    ${body}\n    p[i"));
        let filled = KERNEL.replace("    p[i", "    int far = 7;\n    p[far] = 2;\n    p[i");
        assert_eq!(places(filled), ["saved/program.cl:4:12", "k.cl.in:4:14"]);
    });
}

#[test]
fn a_kernel_that_is_only_alike_is_never_named() {
    in_project(|| {
        write("a.cl", KERNEL.replace("void k", "void other"));
        write("b.cl", KERNEL.replace("= 1", "= 2"));
        write("c.cl", KERNEL.replace("    p[", "    if (i > 3) return;\n    p["));
        write("d.cl", KERNEL.replace("= 1", "= __OPENCL_C_VERSION__"));
        assert_eq!(places(KERNEL), ["saved/program.cl:3:14"]);
        write("z.cl", KERNEL.replace("= 1", "= 3") + KERNEL);
        assert_eq!(places(KERNEL), ["z.cl:7:14"]);
    });
}

#[test]
fn of_two_copies_of_a_helper_the_one_among_the_same_neighbours_is_named() {
    in_project(|| {
        let kernel = "kernel void k(global int *p) { *p = at(p, 9); }";
        write("a.cl", format!("{HELPER}kernel void other() {{}}"));
        write("b.cl", format!("\n{HELPER}{kernel}"));
        assert_eq!(places(format!("{HELPER}{kernel}")), ["b.cl:4:12 in at() at b.cl:6:37"]);
    });
}

#[test]
fn the_source_comes_before_a_copy_that_was_built_or_installed() {
    in_project(|| {
        let joined = format!("{HELPER}{KERNEL}");
        write("build/all.cl", &joined);
        write("any/CMakeCache.txt", "");
        write("any/k.cl", KERNEL);
        write(".venv/lib/site-packages/mine/k.cl", KERNEL);
        assert_eq!(places(&joined), ["build/all.cl:7:14"]);
        write("src/deep/down/k.cl", KERNEL);
        assert_eq!(places(&joined), ["src/deep/down/k.cl:3:14"]);
    });
}

#[test]
fn text_with_no_file_is_saved_once_under_a_name_from_its_code() {
    in_project(|| {
        let cl = Cl::new();
        let file = |source: &str| reports_of(&cl, &cl.build(source, ""))[0]["file"].as_str().unwrap().to_owned();
        let first = file(KERNEL);
        let written = fs::metadata(&first).unwrap().modified().unwrap();
        assert_eq!(fs::read_to_string(&first).unwrap(), KERNEL);
        assert_eq!(file(&format!("{KERNEL}\n\nconstant int stamp_123 = 0;")), first);
        assert_eq!(fs::metadata(&first).unwrap().modified().unwrap(), written);
        assert_ne!(file(&KERNEL.replace('9', "8")), first);
    });
}
