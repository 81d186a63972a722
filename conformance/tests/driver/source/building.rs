//! Options, logs, limits and what the API reports of a kernel.

use std::process::Command;

use clift_conformance::sys::*;
use clift_conformance::{Cl, artifact, info, info_text};

use super::{WRITE_N, assert_mentions, failure, run};

#[test]
fn macros_are_defined_in_order_and_may_be_quoted() {
    assert_eq!(run(WRITE_N, "-D N=1 -UN -D\"N=2 + 3\""), 5);
    assert_eq!(run(WRITE_N, "-D S(x)=#x -D N=sizeof(S(four))"), 5);
    assert_eq!(run(WRITE_N, r#"-DN=sizeof(\"ab\")"#), 3);
}

#[test]
fn literals_in_macros_keep_their_apostrophes_and_escapes() {
    assert_eq!(run(WRITE_N, "-DN='7'"), i32::from(b'7'));
    assert_eq!(run(WRITE_N, r"-DN='\n'*1000+'\''+'\\'"), 10_000 + i32::from(b'\'' + b'\\'));
    assert_eq!(run(WRITE_N, r#"-DN=\"a\tb\"[1]"#), i32::from(b'\t'));
    assert_eq!(run(WRITE_N, r#"-D "N=sizeof(\"a \\ b\")""#), 6);
}

#[test]
fn a_folder_may_have_any_name() {
    let parent = tempfile::tempdir().unwrap();
    let source = format!("#include \"n.h\"\n{WRITE_N}");
    for (number, name) in (1..).zip(["it's", r"back\slash", r"two\\", "it's mine", r#"a "b\" c\"#, "#"]) {
        let folder = parent.path().join(name);
        std::fs::create_dir(&folder).unwrap();
        std::fs::write(folder.join("n.h"), format!("#define N {number}")).unwrap();
        if !name.contains(' ') {
            assert_eq!(run(&source, &format!("-I {}", folder.display())), number);
        }
        if !name.ends_with('\\') {
            assert_eq!(run(&source, &format!("-I \"{}\"", folder.display())), number);
        }

        let [file, binary] = ["k.cl", "k.bin"].map(|name| folder.join(name));
        std::fs::write(&file, source.replace("= N", "= N + EXTRA")).unwrap();
        let mut command = Command::new(artifact("clift"));
        command.arg("build").arg(&file).arg("-o").arg(&binary).args(["--", r#"-DEXTRA='\\' + "\"\t"[1]"#]);
        assert!(command.status().unwrap().success(), "{name}");
        let cl = Cl::new();
        let program = cl.try_program_from_binary(&std::fs::read(binary).unwrap()).unwrap();
        program.try_build("").unwrap();
        assert_eq!(super::result(&cl, &program), number + i32::from(b'\\' + b'\t'));
    }
}

#[test]
fn the_predefined_macros_follow_the_options_and_the_device() {
    assert_eq!(run(WRITE_N, "-DN=__OPENCL_C_VERSION__"), 120);
    for (standard, version) in [("1.0", 100), ("1.1", 110), ("1.2", 120), ("3.0", 300)] {
        let source = "#ifdef __OPENCL_C_VERSION__\n#define N __OPENCL_C_VERSION__\n#else\n#define N 100\n#endif\n";
        assert_eq!(run(format!("{source}{WRITE_N}"), &format!("-cl-std=CL{standard}")), version);
    }
    assert_eq!(run(WRITE_N, "-DN=__OPENCL_VERSION__+__IMAGE_SUPPORT__+cl_khr_fp64"), 312);
    assert_eq!(run(WRITE_N, "-DN=__FAST_RELAXED_MATH__ -cl-fast-relaxed-math"), 1);
    assert_eq!(run(WRITE_N, "-DN=__opencl_c_generic_address_space -cl-std=CL3.0"), 1);
    assert_mentions(&failure(WRITE_N, "-DN=cl_amd_media_ops"), "undeclared");
    assert_eq!(run(WRITE_N, "-DN=sizeof(1.0) -cl-single-precision-constant"), 4);
}

#[test]
fn enabling_every_extension_leaves_the_log_empty() {
    let cl = Cl::new();
    let extensions = info_text!(clGetDeviceInfo(cl.device(), CL_DEVICE_EXTENSIONS));
    let pragmas = extensions.split_whitespace().map(|name| format!("#pragma OPENCL EXTENSION {name} : enable\n"));
    let source = pragmas.collect::<String>() + WRITE_N;
    for options in ["-DN=1", "-DN=1 -cl-std=CL3.0"] {
        assert_eq!(cl.build(&source, options).log(), "");
    }
    let missing = source + "\n#pragma OPENCL EXTENSION cl_amd_media_ops : enable";
    assert_mentions(&cl.build(missing, "-DN=1").log(), "unsupported OpenCL extension 'cl_amd_media_ops'");
}

#[test]
fn warnings_are_logged_hidden_or_fatal() {
    let (cl, source) = (Cl::new(), "kernel void k(global int *p) {\n  *p == 1;\n}");
    assert_mentions(&cl.build(source, "").log(), "<source>:2:6: warning");
    assert_eq!(cl.build(source, "-w").log(), "");
    assert_mentions(&failure(source, "-Werror"), "<source>:2:6: error");
}

#[test]
fn source_builds_however_it_was_saved() {
    let cl = Cl::new();
    let source = b"\xef\xbb\xbf// caf\xe9\r\n#define N \\\r\n 7\r\nkernel void k(global int *p) { *p = N; } // no end";
    let program = cl.build(source, "");
    assert_eq!((super::result(&cl, &program), &*program.log()), (7, ""));
}

#[test]
fn recursion_and_undefined_names_are_named_with_their_lines() {
    let source = "int g(int);\nint f(int n) { return n ? g(n - 1) : 0; }\nint g(int n) { return f(n) + 1; }
        kernel void k(global int *p) { *p = f(*p); }";
    assert_mentions(&failure(source, ""), "<source>:3:23: error: OpenCL C does not allow recursion: f -> g -> f");
    let log = failure("int getpid(void);\nkernel void k(global int *p) { *p = getpid(); }", "");
    assert_mentions(&log, "<source>:2:37: error: undefined function `getpid`");
    assert_mentions(&failure(&format!("extern constant int N; {WRITE_N}"), ""), "undefined variable `N`");
}

#[test]
fn nesting_past_the_limits_fails_and_names_them() {
    let nested =
        |open: &str, close: &str| format!("#define N {}1{}\n{WRITE_N}", open.repeat(200_000), close.repeat(200_000));
    assert_mentions(&failure(&nested("(", ")"), ""), "maximum of 1024");
    assert_mentions(&failure(&nested("~", ""), ""), "limit of 16 MiB of stack");
    assert_eq!(run(WRITE_N, &format!("-DN={}3{}", "(".repeat(1000), ")".repeat(1000))), 3);
}

#[test]
fn arguments_and_attributes_are_reported() {
    let program = Cl::new().build(
        "typedef struct { int a; } pair;
        __attribute__((reqd_work_group_size(2, 1, 3), vec_type_hint(uint4)))
        kernel void k(global const unsigned int *restrict in, local volatile float4 *tile, constant char *text,
                      write_only image2d_t picture, pair both) {}",
        "-cl-kernel-arg-info",
    );
    let kernel = program.only_kernel();
    let attributes = info_text!(clGetKernelInfo(kernel.raw(), CL_KERNEL_ATTRIBUTES));
    assert_eq!(attributes, "reqd_work_group_size(2,1,3) vec_type_hint(uint4)");
    let (constant, none) = (CL_KERNEL_ARG_TYPE_CONST, CL_KERNEL_ARG_ACCESS_NONE);
    let wanted = [
        ("in", "uint*", CL_KERNEL_ARG_ADDRESS_GLOBAL, none, constant | CL_KERNEL_ARG_TYPE_RESTRICT),
        ("tile", "float4*", CL_KERNEL_ARG_ADDRESS_LOCAL, none, CL_KERNEL_ARG_TYPE_VOLATILE),
        ("text", "char*", CL_KERNEL_ARG_ADDRESS_CONSTANT, none, constant),
        ("picture", "image2d_t", CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ACCESS_WRITE_ONLY, 0),
        ("both", "pair", CL_KERNEL_ARG_ADDRESS_PRIVATE, none, 0),
    ];
    for (index, wanted) in (0..).zip(wanted) {
        let found = (
            &*info_text!(clGetKernelArgInfo(kernel.raw(), index, CL_KERNEL_ARG_NAME)),
            &*info_text!(clGetKernelArgInfo(kernel.raw(), index, CL_KERNEL_ARG_TYPE_NAME)),
            info!(u32, clGetKernelArgInfo(kernel.raw(), index, CL_KERNEL_ARG_ADDRESS_QUALIFIER)),
            info!(u32, clGetKernelArgInfo(kernel.raw(), index, CL_KERNEL_ARG_ACCESS_QUALIFIER)),
            info!(u64, clGetKernelArgInfo(kernel.raw(), index, CL_KERNEL_ARG_TYPE_QUALIFIER)) as u32,
        );
        assert_eq!(found, wanted);
    }
}
