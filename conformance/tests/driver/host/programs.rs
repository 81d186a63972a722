//! The lives of programs and kernels.

use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};

use clift_conformance::sys::*;
use clift_conformance::{
    Cl, Kernel, Local, Object, Owned, Program, Range, check, info, info_list, info_text, try_info,
};

use super::{COUNT_UP, PATIENCE, mailbox, post};

fn build_status(cl: &Cl, program: &Program) -> cl_build_status {
    info!(cl_build_status, clGetProgramBuildInfo(program.raw(), cl.device(), CL_PROGRAM_BUILD_STATUS))
}

fn compiled(cl: &Cl, source: &str) -> Program {
    let program = cl.program(source);
    check(call!(clCompileProgram(program.raw(), 0, null(), null(), 0, null(), null(), None, null_mut())));
    program
}

fn link(cl: &Cl, inputs: &[&Program], options: &CStr) -> (cl_int, Option<Program>) {
    let (inputs, mut status): (Vec<_>, _) = (inputs.iter().map(|input| input.raw()).collect(), 1);
    let (options, count) = (options.as_ptr(), inputs.len() as u32);
    let raw =
        call!(clLinkProgram(cl.context(), 0, null(), options, count, inputs.as_ptr(), None, null_mut(), &mut status));
    (status, (!raw.is_null()).then(|| cl.adopt_program(raw)))
}

#[test]
fn a_program_is_rebuilt_only_while_it_has_no_kernels() {
    let cl = Cl::new();
    let (program, out) = (cl.program("kernel void k(global int *p) { *p = N; }"), cl.zeroed::<i32>(1));
    assert_eq!(make!(clCreateKernel(program.raw(), c"k".as_ptr())), Err(CL_INVALID_PROGRAM_EXECUTABLE));
    assert_eq!(program.try_build("-no-such-option"), Err(CL_INVALID_BUILD_OPTIONS));
    assert_eq!(program.try_build(""), Err(CL_BUILD_PROGRAM_FAILURE));
    assert_eq!(build_status(&cl, &program), CL_BUILD_ERROR);
    for value in [1, 2] {
        program.try_build(&format!("-DN={value}")).unwrap();
        let kernel = program.only_kernel();
        assert_eq!(program.try_build("-DN=0"), Err(CL_INVALID_OPERATION));
        kernel.run(1, &[&out]);
        assert_eq!(out.read(), [value]);
    }
}

#[test]
fn a_background_build_calls_back_whatever_its_outcome() {
    extern "C" fn tell(_: cl_program, mailbox: *mut c_void) {
        post(mailbox, ());
    }
    let (cl, (data, told)) = (Cl::new(), mailbox::<()>());
    for (source, status) in [(COUNT_UP, CL_BUILD_SUCCESS), ("nonsense", CL_BUILD_ERROR)] {
        let program = cl.program(source);
        check(call!(clBuildProgram(program.raw(), 0, null(), null(), Some(tell), data)));
        told.recv_timeout(PATIENCE).unwrap();
        assert_eq!(build_status(&cl, &program), status);
    }
}

#[test]
fn a_link_gives_a_program_if_it_began() {
    let cl = Cl::new();
    let caller = compiled(&cl, "int helper(void); kernel void k(global int *p) { *p = helper(); }");
    let (status, failed) = link(&cl, &[&caller], c"");
    assert_eq!(status, CL_LINK_PROGRAM_FAILURE);
    assert!(failed.unwrap().log().contains("helper"));
    assert!(matches!(link(&cl, &[&caller, &cl.program("")], c""), (CL_INVALID_OPERATION, None)));

    let library = link(&cl, &[&compiled(&cl, "int helper(void) { return 7; }")], c"-create-library").1.unwrap();
    let out = cl.zeroed::<i32>(1);
    link(&cl, &[&caller, &library], c"").1.unwrap().only_kernel().run(1, &[&out]);
    assert_eq!(out.read(), [7]);
}

#[test]
fn source_may_come_in_pieces_with_terminators_counted() {
    let cl = Cl::new();
    let (pieces, lengths) = ([c"kernel void ".as_ptr(), c"k(void)ignored".as_ptr(), c" {}".as_ptr()], [13, 7, 0]);
    let program =
        cl.adopt_program(make!(clCreateProgramWithSource(cl.context(), 3, pieces.as_ptr(), lengths.as_ptr())).unwrap());
    assert_eq!(info_text!(clGetProgramInfo(program.raw(), CL_PROGRAM_SOURCE)), "kernel void k(void) {}");
}

#[test]
fn a_clone_keeps_the_arguments_it_was_made_with() {
    let cl = Cl::new();
    let (out, kernel) = (cl.zeroed::<i32>(1), cl.kernel("kernel void k(global int *p, int2 v) { *p = v.x * v.y; }"));
    kernel.set_args(&[&out, &[6, 7]]);
    let clone = Owned::new(Object::Kernel, make!(clCloneKernel(kernel.raw())).unwrap());
    kernel.set_args(&[&out, &[0, 0]]);
    check(enqueue!(clEnqueueTask(cl.queue(), clone.raw())));
    assert_eq!(out.read(), [42]);
}

#[test]
fn group_queries_follow_the_source_and_the_arguments() {
    let cl = Cl::new();
    let kernel = cl.kernel(
        "__attribute__((reqd_work_group_size(4, 2, 1))) kernel void k(global int *p, local int *more) {
            local int own[100];
            own[*p] = get_local_size(0) * 10 + get_local_size(1);
            barrier(CLK_LOCAL_MEM_FENCE);
            p[1] = own[p[2]];
        }",
    );
    let query = |name| info_list!(u64, clGetKernelWorkGroupInfo(kernel.raw(), null_mut(), name));
    let (out, before) = (cl.zeroed::<i32>(3), query(CL_KERNEL_LOCAL_MEM_SIZE)[0]);
    assert_eq!(kernel.try_run(Range::new([8, 8]).local([2, 2]), &[&out, &Local(64)]), Err(CL_INVALID_WORK_GROUP_SIZE));
    assert!(before >= 400);
    assert_eq!(query(CL_KERNEL_LOCAL_MEM_SIZE), [before + 64]);
    assert_eq!(query(CL_KERNEL_COMPILE_WORK_GROUP_SIZE), [4, 2, 1]);
    kernel.run([8, 8], &[]);
    assert_eq!(out.read()[1], 42);
}

#[test]
fn the_suggested_local_size_and_the_sub_group_queries_describe_the_launch() {
    let cl = Cl::new();
    let source = "kernel void k(global ulong *p) {
        p[0] = get_local_size(0), p[1] = get_local_size(1);
        p[2] = get_max_sub_group_size(), p[3] = get_num_sub_groups();
    }";
    let (seen, kernel) =
        (cl.zeroed::<usize>(4), cl.build(source, "-cl-std=CL3.0 -cl-uniform-work-group-size").only_kernel());
    let suggest = extension!(
        clGetKernelSuggestedLocalWorkSizeKHR(
            cl_command_queue,
            cl_kernel,
            cl_uint,
            *const usize,
            *const usize,
            *mut usize,
        ) -> cl_int
    );
    for global in [[1, 1], [640, 48], [1009, 3], [6, 600]] {
        kernel.run(global, &[&seen]);
        let mut local = [0usize; 2];
        check(call!(suggest(cl.queue(), kernel.raw(), 2, null(), global.as_ptr(), local.as_mut_ptr())));
        let query =
            |name| info!(usize, clGetKernelSubGroupInfo(kernel.raw(), cl.device(), name, 16, local.as_ptr().cast()));
        let sub_groups = [CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE].map(query);
        assert_eq!(seen.read(), [local, sub_groups].concat());
    }
}

#[test]
fn the_built_in_kernels_compute_what_their_names_say() {
    let cl = Cl::new();
    let built_in =
        |names: &CStr| make!(clCreateProgramWithBuiltInKernels(cl.context(), 1, &cl.device(), names.as_ptr()));
    assert_eq!(built_in(c"clift_saxpy;other"), Err(CL_INVALID_VALUE));
    let names = std::ffi::CString::new(info_text!(clGetDeviceInfo(cl.device(), CL_DEVICE_BUILT_IN_KERNELS))).unwrap();
    let program = cl.adopt_program(built_in(&names).unwrap());
    let (a, turned, product) = (cl.buffer(&[1f32, 2., 3., 4., 5., 6.]), cl.zeroed::<f32>(6), cl.zeroed::<f32>(4));
    program.kernel("clift_transpose32").run([3, 2], &[&a, &turned]);
    assert_eq!(turned.read(), [1., 4., 2., 5., 3., 6.]);
    program.kernel("clift_sgemm").run([2, 2], &[&a, &turned, &product, &3u32]);
    assert_eq!(product.read(), [14., 32., 32., 77.]);
    program.kernel("clift_saxpy").run(4, &[&10f32, &a, &product]);
    assert_eq!(product.read(), [24., 52., 62., 117.]);
}

#[test]
fn argument_information_needs_its_option_and_has_the_specified_sizes() {
    let (cl, source) = (Cl::new(), "kernel void k(global const float4 *restrict in) {}");
    let qualifiers =
        |kernel: &Kernel| try_info!(u64, clGetKernelArgInfo(kernel.raw(), 0, CL_KERNEL_ARG_TYPE_QUALIFIER));
    assert_eq!(qualifiers(&cl.kernel(source)), Err(CL_KERNEL_ARG_INFO_NOT_AVAILABLE));
    let (object, option) = (cl.program(source), c"-cl-kernel-arg-info");
    check(call!(clCompileProgram(object.raw(), 0, null(), option.as_ptr(), 0, null(), null(), None, null_mut())));
    for program in [cl.build(source, "-cl-kernel-arg-info"), link(&cl, &[&object], c"").1.unwrap()] {
        let kernel = program.only_kernel();
        assert_eq!(qualifiers(&kernel), Ok(vec![(CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT).into()]));
        assert_eq!(info_text!(clGetKernelArgInfo(kernel.raw(), 0, CL_KERNEL_ARG_NAME)), "in");
    }
}

#[test]
fn a_header_of_another_context_is_refused() {
    let (program, header) = (Cl::new().program("#include \"h\""), Cl::new().program(""));
    let name = c"h".as_ptr();
    let status = call!(clCompileProgram(program.raw(), 0, null(), null(), 1, &header.raw(), &name, None, null_mut()));
    assert_eq!(status, CL_INVALID_CONTEXT);
}
