//! Separate compilation, linking and program binaries.

use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};

use clift_conformance::sys::*;
use clift_conformance::{Cl, Program, Rng, check};

use super::{assert_mentions, result};

/// The source of the binary below. Its kernel writes 49.
const FORMAT_1_SOURCE: &str = "constant int table[] = {3, 7};
int square(int x) { return mul24(x, x); }
kernel void k(global int *p) { *p = square(table[get_global_id(0) + 1]); }";
const FORMAT_1: &[u8] = include_bytes!("format-1.bin");

/// Where a binary's fields start.
const VERSION: usize = 8;
const MAKER: usize = 16;
const BITCODE: usize = 56;

pub fn compile(cl: &Cl, source: &str, headers: &[(&str, &str)]) -> Program {
    let program = cl.program(source);
    let owners: Vec<_> = headers.iter().map(|(name, text)| (CString::new(*name).unwrap(), cl.program(text))).collect();
    let (names, texts): (Vec<_>, Vec<_>) = owners.iter().map(|(name, text)| (name.as_ptr(), text.raw())).unzip();
    let (names, texts) = if headers.is_empty() { (null(), null()) } else { (names.as_ptr(), texts.as_ptr()) };
    let count = headers.len() as u32;
    check(call!(clCompileProgram(program.raw(), 0, null(), null(), count, texts, names, None, null_mut())));
    program
}

/// An error is the log.
pub fn link(cl: &Cl, inputs: &[&Program], options: &CStr) -> Result<Program, String> {
    let inputs: Vec<_> = inputs.iter().map(|input| input.raw()).collect();
    let (context, options, count, mut status) = (cl.context(), options.as_ptr(), inputs.len() as u32, 1);
    let raw = call!(clLinkProgram(context, 0, null(), options, count, inputs.as_ptr(), None, null_mut(), &mut status));
    let program = cl.adopt_program(raw);
    if status == CL_SUCCESS { Ok(program) } else { Err(program.log()) }
}

/// Gives changed bytes the checksum that they would have had from the driver.
fn resealed(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.truncate(bytes.len() - blake3::OUT_LEN);
    bytes.extend(blake3::hash(&bytes).as_bytes());
    bytes
}

fn build_and_run(cl: &Cl, bytes: &[u8]) -> i32 {
    let program = cl.try_program_from_binary(bytes).unwrap();
    program.try_build("").unwrap();
    result(cl, &program)
}

#[test]
fn objects_and_libraries_link_after_a_trip_through_binaries() {
    let cl = Cl::new();
    let reloaded = |program: &Program| cl.try_program_from_binary(&Program::binary(program)).unwrap();
    let tens = compile(&cl, "inline int own() { return 10; } int tens(int x) { return x * own(); }", &[]);
    let base = compile(&cl, "constant int base = 4; kernel void add_one(global int *p) { *p += 1; }", &[]);
    let library = link(&cl, &[&reloaded(&tens), &base], c"-create-library").unwrap();
    let main = compile(
        &cl,
        "#include \"api/all.h\"\ninline int own() { return 200; }
        kernel void k(global int *p) { *p = own() + tens(base); add_one(p); }",
        &[
            ("api/all.h", "#include \"tens.h\"\n#include <more.h>"),
            ("api/tens.h", "int tens(int);"),
            ("more.h", "extern constant int base; kernel void add_one(global int *);"),
            ("more.h", "#error the first header of a name is the one that counts"),
        ],
    );
    let whole = link(&cl, &[&main, &reloaded(&library)], c"").unwrap();
    assert_eq!(result(&cl, &whole), 241);
    assert_eq!(build_and_run(&cl, &Program::binary(&whole)), 241);
}

#[test]
fn a_link_names_what_is_missing_doubled_or_declared_wrongly() {
    let cl = Cl::new();
    let main = compile(&cl, "int f(int); kernel void k(global int *p) { *p = f(1); }", &[]);
    let [right, wrong] = ["int", "float"].map(|ty| compile(&cl, &format!("int f({ty} x) {{ return x; }}"), &[]));
    assert_mentions(&link(&cl, &[&main], c"").unwrap_err(), "undefined function `f`");
    assert_mentions(&link(&cl, &[&main, &right, &right], c"").unwrap_err(), "'f': symbol multiply defined");
    assert_mentions(&link(&cl, &[&main, &wrong], c"").unwrap_err(), "the call to `f` does not match");
}

#[test]
fn an_alias_names_a_function_or_a_variable_in_any_object() {
    let cl = Cl::new();
    let names = r#"int twice(int x) { return 2 * x; } int doubled(int) __attribute__((alias("twice")));
        constant int table[2] = {3, 4}; extern constant int other[2] __attribute__((alias("table")));"#;
    let user = "int doubled(int); extern constant int other[2];
        kernel void k(global int *p) { *p = doubled(other[*p + 1]); }";
    assert_eq!(result(&cl, &cl.build(format!("{names}\n{user}"), "")), 8);
    let [names, user] = [names, user].map(|source| compile(&cl, source, &[]));
    for objects in [[&names, &user], [&user, &names]] {
        assert_eq!(result(&cl, &link(&cl, &objects, c"").unwrap()), 8);
    }
}

/// Functions `f0` to `f999`, each of which adds its number, in so much text that an object leaves the unused for later.
fn large_library() -> String {
    let padding = " ".repeat(500);
    (0..1000).map(|number| format!("int f{number}(int x) {{{padding}return x + {number}; }}\n")).collect()
}

#[test]
fn an_object_keeps_unused_functions_as_its_headers_had_them() {
    let (cl, folder) = (Cl::new(), tempfile::tempdir().unwrap());
    let [header, alias] = ["library.h", "alias.h"].map(|name| folder.path().join(name));
    std::fs::write(&header, "#pragma once\n".to_owned() + &large_library()).unwrap();
    std::os::unix::fs::symlink(&header, &alias).unwrap();
    let source = format!(
        "#include {header:?}\n#include {alias:?}\n#if __has_include({:?})\n#error it was not there\n#endif
        int later(int); kernel void k(global int *p) {{ *p = later(f1(0)); }} int later(int x) {{ return f20(x); }}",
        folder.path().join("new.h")
    );
    let [alone, stored, joined, archived] = [(); 4].map(|()| compile(&cl, &source, &[]));
    std::fs::write(&header, "#error changed").unwrap();
    std::fs::write(folder.path().join("new.h"), "").unwrap();
    std::fs::remove_file(alias).unwrap();

    assert_eq!(result(&cl, &link(&cl, &[&alone], c"").unwrap()), 21);
    let other = compile(&cl, "int f700(int); kernel void other(global int *p) { *p = f700(7); }", &[]);
    let stored = cl.try_program_from_binary(&stored.binary()).unwrap();
    let archived = link(&cl, &[&archived], c"-create-library").unwrap();
    for object in [&stored, &joined, &archived] {
        let out = cl.zeroed::<i32>(1);
        link(&cl, &[&other, object], c"").unwrap().kernel("other").run(1, &[&out]);
        assert_eq!(out.read(), [707]);
    }
    let twin = compile(&cl, "int f5(int x) { return x; }", &[]);
    assert_mentions(&link(&cl, &[&alone, &twin], c"").unwrap_err(), "'f5': symbol multiply defined");
}

#[test]
fn a_mistake_in_an_unused_function_fails_the_compilation() {
    let program = Cl::new().program(large_library() + "int g() { return nothing; } kernel void k() {}");
    let status = call!(clCompileProgram(program.raw(), 0, null(), null(), 0, null(), null(), None, null_mut()));
    assert_eq!(status, CL_COMPILE_PROGRAM_FAILURE);
    assert_mentions(&program.log(), "undeclared identifier 'nothing'");
}

#[test]
fn a_binary_of_the_first_format_runs() {
    let cl = Cl::new();
    assert_eq!(build_and_run(&cl, FORMAT_1), 49);
    assert_eq!(result(&cl, &cl.build(FORMAT_1_SOURCE, "")), 49);
}

#[test]
fn a_binary_of_a_later_format_is_refused() {
    let mut bytes = FORMAT_1.to_vec();
    bytes[VERSION] += 1;
    assert_eq!(Cl::new().try_program_from_binary(&resealed(bytes)).err(), Some(CL_INVALID_BINARY));
}

#[test]
fn damage_under_a_good_checksum_gives_an_error_or_a_program() {
    let (cl, mut rng) = (Cl::new(), Rng::new(1));
    let original = Program::binary(&cl.build(FORMAT_1_SOURCE, ""));
    let bitcode_end = BITCODE + usize::from_le_bytes(original[BITCODE - 8..BITCODE].try_into().unwrap());
    let mut refused = 0;
    for round in 0..200 {
        let mut bytes = original.clone();
        let place = if round % 4 == 0 {
            // The bitcode is read only if another compiler made the kernel IR.
            bytes[MAKER] ^= 1;
            rng.within(BITCODE..=bitcode_end - 1)
        } else {
            rng.within(bitcode_end..=bytes.len() - blake3::OUT_LEN - 1)
        };
        bytes[place] ^= rng.within(1..=255) as u8;
        let status = cl.try_program_from_binary(&resealed(bytes)).and_then(|program| program.try_build(""));
        assert!(
            matches!(status, Ok(()) | Err(CL_INVALID_BINARY | CL_BUILD_PROGRAM_FAILURE | CL_OUT_OF_RESOURCES)),
            "{status:?} at {place}"
        );
        refused += usize::from(status.is_err());
    }
    assert!(refused > 0);
    assert_eq!(build_and_run(&cl, &original), 49);
}
