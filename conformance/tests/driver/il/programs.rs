//! The host's calls on programs made from SPIR-V.

use clift_conformance::sys::*;
use clift_conformance::{Child, Cl, Program, Range, info, info_list, info_text};

use super::*;

fn specialize(program: &Program, id: u32, value: &[u8]) -> cl_int {
    // SAFETY: the size is that of the value.
    unsafe { clSetProgramSpecializationConstant(program.raw(), id, value.len(), value.as_ptr().cast()) }
}

#[test]
fn each_build_takes_the_specialization_constants_of_its_time() {
    let il = module(
        "OpDecorate %n SpecId 10; OpDecorate %flag SpecId 11",
        "%n = OpSpecConstant %uint 5; %flag = OpSpecConstantFalse %bool; %twice = OpSpecConstantOp %uint IMul %n %u2;
        %chosen = OpSpecConstantOp %uint Select %flag %u1 %u7",
        "put %u0 %twice; put %u1 %chosen",
    );
    let cl = Cl::new();
    let program = build(&cl, &il);
    assert_eq!([specialize(&program, 10, &21u32.to_le_bytes()), specialize(&program, 11, &[2])], [CL_SUCCESS; 2]);
    assert_eq!(results(&cl, &program, 1), [10, 7]);
    assert_eq!(results(&cl, &built(program.clone(), ""), 1), [42, 1]);

    assert_eq!(specialize(&program, 12, &[0; 4]), CL_INVALID_SPEC_ID);
    assert_eq!(specialize(&program, 10, &[0; 8]), CL_INVALID_VALUE);
    assert_eq!(specialize(&cl.program("kernel void k() {}"), 10, &[0; 4]), CL_INVALID_PROGRAM);
    assert_eq!(info_list!(u8, clGetProgramInfo(program.raw(), CL_PROGRAM_IL)), il);
}

#[test]
fn either_byte_order_is_read() {
    let cl = Cl::new();
    let mut il = module("", "", "put %u0 %u7");
    il.chunks_mut(4).for_each(<[u8]>::reverse);
    assert_eq!(results(&cl, &build(&cl, &il), 1), [7]);
}

#[test]
fn modules_link_with_each_other_and_with_source() {
    let cl = Cl::new();
    let caller = "int twice(int); int next(int); extern constant int base; kernel void k(global int *p) { *p = next(twice(base)); }";
    let [caller, twice] = [caller, "constant int base = 20; int twice(int x) { return 2 * x; }"]
        .map(|it| try_load(&cl, &compile(it, "-O2")).unwrap());
    assert_eq!(caller.try_build(""), Err(CL_BUILD_PROGRAM_FAILURE));
    assert!(caller.log().contains("undefined"), "{}", caller.log());
    let linked = compile_and_link(&cl, &[caller, twice, cl.program("int next(int x) { return x + 1; }")]);
    assert_eq!(results(&cl, &linked, 1), [41]);
}

#[test]
fn kernels_keep_their_attributes_and_arguments() {
    let cl = Cl::new();
    let il = module(
        "OpExecutionMode %k LocalSize 2 1 1; OpName %out \"out\"; OpDecorate %out FuncParamAttr NoAlias",
        "",
        "",
    );
    let kernel = built(try_load(&cl, &il).unwrap(), "-cl-kernel-arg-info").kernel("k");
    let sizes =
        info!([usize; 3], clGetKernelWorkGroupInfo(kernel.raw(), cl.device(), CL_KERNEL_COMPILE_WORK_GROUP_SIZE));
    assert_eq!(sizes, [2, 1, 1]);
    assert_eq!(info_text!(clGetKernelArgInfo(kernel.raw(), 0, CL_KERNEL_ARG_NAME)), "out");
    assert_eq!(info_text!(clGetKernelArgInfo(kernel.raw(), 0, CL_KERNEL_ARG_TYPE_NAME)), "int*");
    let qualifiers = info!(u64, clGetKernelArgInfo(kernel.raw(), 0, CL_KERNEL_ARG_TYPE_QUALIFIER));
    assert_eq!(qualifiers, u64::from(CL_KERNEL_ARG_TYPE_RESTRICT));
}

#[test]
fn groups_are_uniform_only_on_request() {
    let (cl, il) = (Cl::new(), module("", "", "put %id %id"));
    for (options, outcome) in [("", Ok(())), ("-cl-uniform-work-group-size", Err(CL_INVALID_WORK_GROUP_SIZE))] {
        let kernel = built(try_load(&cl, &il).unwrap(), options).kernel("k");
        assert_eq!(kernel.try_run(Range::groups(3, 2), &[&cl.zeroed::<u32>(3)]), outcome);
    }
}

#[test]
fn a_fault_names_the_line_that_the_module_gives() {
    let outcome = Child::new().env("CLIFT_LOG", "1").run(|| {
        let body = "OpLine %file 12 3; %wild = OpConvertUToPtr %words %u8; OpStore %wild %id; OpNoLine";
        let cl = Cl::new();
        let kernel = build(&cl, &module("%file = OpString \"my file.cl\"", "", body)).kernel("k");
        assert!(kernel.try_run(1, &[&cl.zeroed::<u32>(1)]).is_err());
    });
    outcome.assert_success();
    assert!(outcome.stderr.contains("my file.cl:12"), "{}", outcome.stderr);
}

#[test]
fn initializers_run_first_and_finalizers_last() {
    let outcome = Child::new().run(|| {
        let il = module(
            r#"OpEntryPoint Kernel %begin "begin"; OpEntryPoint Kernel %end "end";
            OpExecutionMode %begin Initializer; OpExecutionMode %end Finalizer"#,
            "%state = OpVariable %words CrossWorkgroup; %to_text = OpTypePointer UniformConstant %ulong;
            %spelling = OpConstant %ulong 0x0a3e64253c; %format = OpVariable %to_text UniformConstant %spelling;
            %plain = OpTypeFunction %void;
            %begin = OpFunction %void None %plain; %b = OpLabel; OpStore %state %u5; OpReturn; OpFunctionEnd;
            %end = OpFunction %void None %plain; %e = OpLabel; %last = OpLoad %uint %state;
            %printed = OpExtInst %uint %std printf %format %last; OpReturn; OpFunctionEnd",
            "%old = OpAtomicIIncrement %uint %state %u1 %u0; put %u0 %old",
        );
        let cl = Cl::new();
        let program = build(&cl, &il);
        assert_eq!(info_text!(clGetProgramInfo(program.raw(), CL_PROGRAM_KERNEL_NAMES)), "k");
        assert_eq!([results(&cl, &program, 1), results(&cl, &program, 1)], [[5], [6]]);
    });
    outcome.assert_success();
    assert!(outcome.stdout.contains("<7>"), "{}", outcome.stdout);
}
