//! SPIR 1.2, and the bitcode of later compilers.

use clift_conformance::sys::*;
use clift_conformance::{Cl, Rng, info, info_text};

use super::{built, compile_and_link, from_binary, output_of, results};

const OPTIONS: &str = "-x spir -spir-std=1.2 -cl-kernel-arg-info";

/// Its builtins have SPIR's names, and its events SPIR's type.
const KERNEL: &str = r#"
    target triple = "spir64-unknown-unknown"
    @shared = internal addrspace(3) global [2 x i32] undef
    declare spir_func i32 @seed()
    declare spir_func i32 @_Z10atomic_addPVU3AS1ii(ptr addrspace(1), i32)
    declare spir_func ptr @_Z21async_work_group_copyPU3AS3iPKU3AS1im9ocl_event(ptr addrspace(3), ptr addrspace(1), i64, ptr)
    declare spir_func void @_Z17wait_group_eventsiP9ocl_event(i32, ptr)
    declare spir_func <2 x i32> @_Z6vload2mPKU3AS3i(i64, ptr addrspace(3))
    define spir_kernel void @k(ptr addrspace(1) %out) {
        %events = alloca ptr
        %seed = call spir_func i32 @seed()
        call spir_func i32 @_Z10atomic_addPVU3AS1ii(ptr addrspace(1) %out, i32 %seed)
        %event = call spir_func ptr @_Z21async_work_group_copyPU3AS3iPKU3AS1im9ocl_event(
            ptr addrspace(3) @shared, ptr addrspace(1) %out, i64 2, ptr null)
        store ptr %event, ptr %events
        call spir_func void @_Z17wait_group_eventsiP9ocl_event(i32 1, ptr %events)
        %pair = call spir_func <2 x i32> @_Z6vload2mPKU3AS3i(i64 0, ptr addrspace(3) @shared)
        %swapped = shufflevector <2 x i32> %pair, <2 x i32> undef, <2 x i32> <i32 1, i32 0>
        store <2 x i32> %swapped, ptr addrspace(1) %out
        ret void
    }
    !opencl.kernels = !{!0}
    !0 = !{ptr @k, !{!"kernel_arg_name", !"out"}, !{!"reqd_work_group_size", i32 1, i32 1, i32 1}}
"#;

fn bitcode(text: &str) -> Vec<u8> {
    output_of("llvm-as-22", text)
}

#[test]
fn spir_builds_and_links() {
    let cl = Cl::new();
    let whole = KERNEL.replace("declare spir_func i32 @seed()", "define spir_func i32 @seed() { ret i32 5 }");
    let program = from_binary(&cl, &bitcode(&whole));
    let kind = info!(cl_uint, clGetProgramBuildInfo(program.raw(), cl.device(), CL_PROGRAM_BINARY_TYPE));
    assert_eq!(kind, CL_PROGRAM_BINARY_TYPE_INTERMEDIATE);
    let program = built(program, OPTIONS);
    assert_eq!(results(&cl, &program, 1), [0, 5]);
    let kernel = program.kernel("k");
    assert_eq!(info_text!(clGetKernelArgInfo(kernel.raw(), 0, CL_KERNEL_ARG_NAME)), "out");
    let sizes =
        info!([usize; 3], clGetKernelWorkGroupInfo(kernel.raw(), cl.device(), CL_KERNEL_COMPILE_WORK_GROUP_SIZE));
    assert_eq!(sizes, [1; 3]);

    let parts = [from_binary(&cl, &bitcode(KERNEL)), cl.program("int seed(void) { return 8; }")];
    assert_eq!(results(&cl, &compile_and_link(&cl, &parts), 1), [0, 8]);
}

#[test]
fn spir_may_load_and_store_one_aligned_half() {
    let text = r#"
        target triple = "spir64-unknown-unknown"
        declare spir_func float @_Z11vloada_halfmPKU3AS1Dh(i64, ptr addrspace(1))
        declare spir_func void @_Z16vstorea_half_rtzfmPU3AS1Dh(float, i64, ptr addrspace(1))
        define spir_kernel void @k(ptr addrspace(1) %out) {
            call spir_func void @_Z16vstorea_half_rtzfmPU3AS1Dh(float 1.5, i64 0, ptr addrspace(1) %out)
            %x = call spir_func float @_Z11vloada_halfmPKU3AS1Dh(i64 0, ptr addrspace(1) %out)
            call spir_func void @_Z16vstorea_half_rtzfmPU3AS1Dh(float %x, i64 2, ptr addrspace(1) %out)
            ret void
        }
        !opencl.kernels = !{!0}
        !0 = !{ptr @k}
    "#;
    let cl = Cl::new();
    assert_eq!(results(&cl, &built(from_binary(&cl, &bitcode(text)), OPTIONS), 1), [0x3e00; 2]);
}

#[test]
fn clangs_own_bitcode_builds() {
    let (cl, source) = (Cl::new(), "kernel void k(global int *p) { p[get_global_id(0)] = max(3, 4); }");
    let bitcode = output_of("clang-22 --target=spir64 -O2 -emit-llvm -c -xcl - -o -", source);
    assert_eq!(results(&cl, &built(from_binary(&cl, &bitcode), OPTIONS), 2), [4, 4]);
}

#[test]
fn other_bitcode_is_refused_with_a_reason() {
    let (cl, whole) = (Cl::new(), bitcode(KERNEL));
    let narrow = bitcode(&KERNEL.replace("spir64", "spir"));
    let mut spoiled = whole.clone();
    spoiled[whole.len() / 4..whole.len() / 2].fill(0xff);
    for (binary, reason) in [(&narrow[..], "spir64"), (&spoiled, "invalid"), (&whole, "`seed`")] {
        let program = from_binary(&cl, binary);
        assert_eq!(program.try_build(OPTIONS), Err(CL_BUILD_PROGRAM_FAILURE));
        assert!(program.log().contains(reason), "{}", program.log());
    }
    assert_eq!(from_binary(&cl, &whole).try_build("-x spir -spir-std=2.0"), Err(CL_INVALID_BUILD_OPTIONS));
}

#[test]
fn what_only_starts_as_bitcode_is_no_binary() {
    let (cl, whole, mut rng) = (Cl::new(), bitcode(KERNEL), Rng::new(1));
    let mut binaries = vec![whole[..4].to_vec(), whole[..whole.len() / 2].to_vec(), whole[..whole.len() - 1].to_vec()];
    for kept in [4, 12, 40] {
        for junk in [vec![0; 256], vec![0xff; 256], b"this is no bitcode..".to_vec(), rng.values(256)] {
            binaries.push([&whole[..kept], &junk].concat());
        }
    }
    for binary in binaries {
        assert_eq!(cl.try_program_from_binary(&binary).err(), Some(CL_INVALID_BINARY), "{binary:x?}");
    }
}
