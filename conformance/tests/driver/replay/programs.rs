//! Each way to make a program survives a capture, without the files that it was built from.

use std::ffi::CString;
use std::fs;
use std::ptr::{null, null_mut};

use clift_conformance::sys::*;
use clift_conformance::{Cl, Program, check, create};

use super::{Folder, expect};

fn run_on_a_number(cl: &Cl, program: &Program) {
    program.kernel("k").run(1, &[&cl.zeroed::<i32>(1)]);
}

#[test]
fn included_files_and_options_come_along() {
    let folder = Folder::new();
    let host = folder.path.join("host");
    folder.capture(|| {
        folder.write("host/work/here.h", "#define HERE 1");
        folder.write("host/my lib/deep/a.h", "#include \"../b.h\"");
        folder.write("host/my lib/b.h", b"\xef\xbb\xbf#define B 20 // \xe9\r\n");
        folder.write("host/above.h", "#define ABOVE 300");
        folder.write("host/other/absolute.h", "#define ABSOLUTE 4000");
        folder.write("host/other/computed.h", "#define COMPUTED 50000");
        fs::create_dir(host.join("vacant")).and_then(|()| std::env::set_current_dir(host.join("work"))).unwrap();
        let root = host.display();
        let source = format!(
            "#include \"here.h\"\n#include <a.h>\n#include <../above.h>\n#include \"{root}/other/absolute.h\"
            #include TEXT(OTHER/computed.h)
            kernel void k(global int *out) {{ *out = HERE + B + ABOVE + ABSOLUTE + COMPUTED + MORE + sizeof NAME; }}"
        );
        let options = format!(
            r#"-I ../vacant -I "{root}/my lib/deep" -I /nowhere -D "MORE=300000 * 2" -D NAME=\"ab\" -DQUOTE(x)=#x
            -DTEXT(x)=QUOTE(x) "-DOTHER={root}/other""#
        );
        let cl = Cl::new();
        let program = cl.build(source, &options);
        // A host may remove its headers once it has built.
        fs::remove_dir_all(&host).unwrap();
        run_on_a_number(&cl, &program);
    });
    folder.write("here.h", "#error this is no part of the capture");
    assert_eq!(folder.replay("--print out"), "out = 654324\n");
}

fn compile(cl: &Cl, source: &str, options: &str, header: &Program) -> Program {
    let (program, options) = (cl.program(source), CString::new(options).unwrap());
    // SAFETY: there is one header and one name.
    check(unsafe {
        let name = c"sub/given.h".as_ptr();
        clCompileProgram(program.raw(), 0, null(), options.as_ptr(), 1, &header.raw(), &name, None, null_mut())
    });
    program
}

fn link(cl: &Cl, options: &str, inputs: &[&Program]) -> Program {
    let (options, inputs) = (CString::new(options).unwrap(), Vec::from_iter(inputs.iter().map(|it| it.raw())));
    // SAFETY: the count is that of the list.
    cl.adopt_program(create(|status| unsafe {
        clLinkProgram(
            cl.context(),
            0,
            null(),
            options.as_ptr(),
            inputs.len() as u32,
            inputs.as_ptr(),
            None,
            null_mut(),
            status,
        )
    }))
}

#[test]
fn objects_libraries_and_embedded_headers_are_linked_again() {
    let folder = Folder::new();
    folder.capture(|| {
        let cl = Cl::new();
        let header = cl.program("int one(void); int two(void);");
        let one = compile(&cl, "int one(void) { return N; }", "-DN=1", &header);
        let two = compile(&cl, "int two(void) { return N; }", "-DN=20", &header);
        let source = "#include \"sub/given.h\"\nkernel void k(global int *out) { *out = one() + two(); }";
        let (library, loaded) = (link(&cl, "-create-library", &[&one]), cl.try_program_from_binary(&two.binary()));
        run_on_a_number(&cl, &link(&cl, "", &[&compile(&cl, source, "", &header), &library, &loaded.unwrap()]));
    });
    assert_eq!(folder.replay("--print out"), "out = 21\n");
}

#[test]
fn spirv_keeps_its_specialization_constants() {
    let folder = Folder::new();
    folder.capture(|| {
        let (cl, il) =
            (Cl::new(), crate::il::module("OpDecorate %n SpecId 3", "%n = OpSpecConstant %uint 5", "put %u0 %n"));
        // SAFETY: the lengths are those of the values.
        let program = unsafe {
            let raw = create(|status| clCreateProgramWithIL(cl.context(), il.as_ptr().cast(), il.len(), status));
            check(clSetProgramSpecializationConstant(raw, 3, 4, [77u32].as_ptr().cast()));
            cl.adopt_program(raw)
        };
        program.try_build("").unwrap();
        run_on_a_number(&cl, &program);
    });
    let name = folder.json("capture/capture.json")["arguments"][0]["name"].as_str().unwrap().to_owned();
    assert_eq!(folder.replay(&format!("--print={name} --type={name}=uint")), format!("{name} = 77\n"));
}

/// Captures a launch of a program that the host has loaded from a binary, and then built with these options.
fn capture_from_binary(folder: &Folder, options: &str) {
    folder.capture(|| {
        let cl = Cl::new();
        let source = "#ifndef N\n#define N 1\n#endif\nkernel void k(global int *out) { *out = N; }";
        let program = cl.try_program_from_binary(&cl.build(source, "-DN=8").binary()).unwrap();
        program.try_build(options).unwrap();
        run_on_a_number(&cl, &program);
    });
}

#[test]
fn a_binary_becomes_source_if_that_builds_the_same_program() {
    let folder = Folder::new();
    capture_from_binary(&folder, "-D N=8");
    assert_eq!(folder.json("capture/capture.json")["program"]["from"], "source");
    assert_eq!(folder.replay("--print out"), "out = 8\n");
}

#[test]
fn a_binary_whose_options_are_lost_stays_a_binary() {
    let folder = Folder::new();
    capture_from_binary(&folder, "");
    assert_eq!(folder.replay("--print out"), "out = 8\n");
    folder.edit("capture/program/source.cl", "= N", "= N + 1");
    expect(&folder.clift("replay capture"), 5, &["may not be the binary's", "captured 8, replayed 2"]);
}

#[test]
fn a_later_launch_tells_of_the_programs_variables() {
    let folder = Folder::new();
    let host = || {
        let cl = Cl::new();
        let program = cl.build("global int calls; kernel void k(global int *out) { *out = ++calls; }", "-cl-std=CL2.0");
        (0..3).for_each(|_| run_on_a_number(&cl, &program));
    };
    folder.capture_with(&[("CLIFT_CAPTURE", "k:2")], host).assert_success();
    expect(&folder.clift("replay capture"), 5, &["the program's global variables", "captured 2, replayed 1"]);
}

#[test]
fn opencvs_launch_replays_from_source_with_or_without_its_cache() {
    let folder = Folder::new();
    let script = "import cv2, numpy
image = (numpy.arange(64 * 48) * 37 % 251).astype('uint8').reshape(48, 64)
cv2.threshold(cv2.UMat(image), 100, 255, cv2.THRESH_BINARY)[1].get().tofile('wanted')";
    for name in ["clift-capture", "clift-capture-2"] {
        let mut command = super::clift();
        command.args(["run", "--capture", "threshold", "/usr/bin/python3", "-c", script]).current_dir(&folder.path);
        command.env("OPENCV_OPENCL_DEVICE", ":CPU:").env("OPENCV_OPENCL_CACHE_DIR", folder.path.join("cache"));
        expect(&super::outcome(&mut command), 0, &[&format!("captured a launch of `threshold` in {name}\n")]);
        assert_eq!(folder.json(&format!("{name}/capture.json"))["program"]["from"], "source");
        expect(&folder.clift(&format!("replay {name} --save dstptr=got --overwrite")), 0, &["the same"]);
        let [got, wanted] = ["got", "wanted"].map(|name| fs::read(folder.path.join(name)).unwrap());
        assert!(got[..wanted.len()] == wanted && wanted.contains(&255) && wanted.contains(&0));
    }
}
