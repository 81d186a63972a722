//! What DPC++ emits, and the later versions of SPIR-V.

use clift_conformance::sys::*;
use clift_conformance::{Child, Cl, info_text};

use super::{build, module, results};

const IN_FOURS: &str = "OpExecutionMode %k SubgroupSize 4";

#[track_caller]
fn run<const N: usize>(items: usize, annotations: &str, globals: &str, body: &str) -> [u32; N] {
    let cl = Cl::new();
    results(&cl, &build(&cl, &module(annotations, globals, body)), items)
}

#[test]
fn versions_to_1_6_are_listed_and_cast_pointers_to_vectors() {
    let cl = Cl::new();
    let listed = info_text!(clGetDeviceInfo(cl.device(), CL_DEVICE_IL_VERSION));
    let body = "%halves = OpBitcast %uint2 %out; %step = OpCompositeConstruct %uint2 %u4 %u0;
        %moved = OpIAdd %uint2 %halves %step; %second = OpBitcast %words %moved; OpStore %second %u7";
    for minor in [5, 6] {
        assert!(listed.contains(&format!("SPIR-V_1.{minor}")), "{listed}");
        let mut il = module("", "%uint2 = OpTypeVector %uint 2", body);
        il[5] = minor;
        assert_eq!(results(&cl, &build(&cl, &il), 1), [0, 7]);
    }
}

#[test]
fn hints_about_aliasing_change_no_result() {
    let annotations = r#"OpCapability MemoryAccessAliasingINTEL; OpExtension "SPV_INTEL_memory_access_aliasing";
        %domain = OpAliasDomainDeclINTEL; %scope = OpAliasScopeDeclINTEL %domain; %list = OpAliasScopeListDeclINTEL %scope;
        OpDecorateId %old NoAliasINTEL %list"#;
    // The copy has two memory operands. The first one's id, read as the second, would ask for an alignment of 65,538.
    let body =
        "OpStore %out %u5 Aligned|AliasScopeINTELMask 4 %list; %first = OpLoad %uint %out AliasScopeINTELMask %list;
        %p1 = OpPtrAccessChain %words %out %u1; %old = OpAtomicIAdd %uint %p1 %u1 %u0 %first;
        %p2 = OpPtrAccessChain %words %out %u2; OpCopyMemory %p2 %p1 !0x20000 !2 !0x10002 !4 !2";
    assert_eq!(run(1, annotations, "", body), [5, 5, 5]);
}

#[test]
fn a_fence_keeps_its_value_from_fast_math() {
    // The assembler is older than the names of the capability, 6144, and of the instruction, 0x1801.
    let annotations = r#"OpCapability FPFastMathModeINTEL; OpCapability !6144; OpExtension "SPV_INTEL_fp_fast_math_mode";
        OpExtension "SPV_EXT_arithmetic_fence"; OpExtension "SPV_INTEL_arithmetic_fence";
        OpDecorate %sum FPFastMathMode !0x3000c; OpDecorate %rest FPFastMathMode !0x3000c"#;
    let body = "%x = OpConvertUToF %float %id; %sum = OpFAdd %float %x %large; OpNop; !0x41801 %float %kept %sum;
        %rest = OpFSub %float %kept %large; %r = OpConvertFToU %uint %rest; put %id %r";
    assert_eq!(run(4, annotations, "%large = OpConstant %float 16777216", body), [0, 0, 2, 4]);
}

#[test]
fn hints_on_functions_and_unstructured_loops() {
    let annotations = r#"OpCapability OptNoneINTEL; OpCapability UnstructuredLoopControlsINTEL; OpExtension "SPV_EXT_optnone";
        OpExtension "SPV_INTEL_optnone"; OpExtension "SPV_INTEL_unstructured_loop_controls""#;
    // The assembler takes numbers for `Unroll`, `DontUnroll`, and `Unroll` with a `PartialCount`.
    for control in ["1", "2", "0x101 2"] {
        let function = format!(
            "%of_uint = OpTypeFunction %uint %uint; %triangle = OpFunction %uint OptNoneINTEL %of_uint;
            %n = OpFunctionParameter %uint; %start = OpLabel; OpBranch %loop; %loop = OpLabel;
            %i = OpPhi %uint %u0 %start %next %loop; %before = OpPhi %uint %u0 %start %total %loop;
            %total = OpIAdd %uint %before %i; %next = OpIAdd %uint %i %u1; %more = OpULessThan %bool %i %n;
            OpLoopControlINTEL {control}; OpBranchConditional %more %loop %end;
            %end = OpLabel; OpReturnValue %total; OpFunctionEnd"
        );
        assert_eq!(run(4, annotations, &function, "%r = OpFunctionCall %uint %triangle %id; put %id %r"), [0, 1, 3, 6]);
    }
}

#[test]
fn an_imported_intrinsic_of_llvm_is_that_intrinsic() {
    let annotations = r#"OpDecorate %less LinkageAttributes "llvm.usub.sat.i32" Import;
        OpDecorate %ones LinkageAttributes "llvm.ctpop.i32" Import"#;
    let globals = "%of_two = OpTypeFunction %uint %uint %uint; %of_one = OpTypeFunction %uint %uint;
        %less = OpFunction %uint None %of_two; %a = OpFunctionParameter %uint; %b = OpFunctionParameter %uint; OpFunctionEnd;
        %ones = OpFunction %uint None %of_one; %c = OpFunctionParameter %uint; OpFunctionEnd";
    // `OpBitCount` becomes a call to the same intrinsic as the import.
    let body =
        "%x = OpFunctionCall %uint %less %id %u2; %y = OpFunctionCall %uint %ones %id; %z = OpBitCount %uint %id;
        %both = OpIAdd %uint %y %z; %r = OpIAdd %uint %x %both; put %id %r";
    assert_eq!(run(4, annotations, globals, body), [0, 2, 2, 5]);
}

/// The first four results of an instruction on integers of this width. `%x` is each work-item's id less two, and
/// `%pair` holds `%x` and 8.
#[track_caller]
fn on_integers(width: u32, instructions: &str) -> [i32; 4] {
    let globals = format!("%int = OpTypeInt {width} 0; %int2 = OpTypeVector %int 2; %eight = OpConstant %int 8");
    let body = format!(
        "%less = OpISub %uint %id %u2; %x = OpSConvert %int %less; %pair = OpCompositeConstruct %int2 %x %eight;
        {instructions}; %wide = OpSConvert %uint %r; put %id %wide"
    );
    run(4, IN_FOURS, &globals, &body).map(|word| word as i32)
}

#[test]
fn shuffles_take_integers_of_any_width() {
    let of_vector = "%v = OpSubgroupShuffleXorINTEL %int2 %pair %u1; %r = OpCompositeExtract %int %v 0";
    for width in [8, 16, 64] {
        assert_eq!(on_integers(width, "%r = OpSubgroupShuffleINTEL %int %x %u1"), [-1; 4]);
        assert_eq!(on_integers(width, "%r = OpSubgroupShuffleDownINTEL %int %x %eight %u1"), [-1, 0, 1, 8]);
        assert_eq!(on_integers(width, "%r = OpSubgroupShuffleUpINTEL %int %eight %x %u1"), [8, -2, -1, 0]);
        assert_eq!(on_integers(width, of_vector), [-1, -2, 1, 0]);
    }
}

#[test]
fn work_groups_fold_small_integers() {
    for (width, largest) in [(8, 0x7f), (16, 0x7fff)] {
        let scan = |op: &str| on_integers(width, &format!("%r = OpGroup{op} %int %u2 ExclusiveScan %x"));
        assert_eq!(scan("IAdd"), [0, -2, -3, -3]);
        assert_eq!(scan("IMulKHR"), [1, -2, 2, 0]);
        assert_eq!(scan("SMin"), [largest, -2, -2, -2]);
        assert_eq!(scan("SMax"), [!largest, -2, -1, 0]);
        assert_eq!(scan("UMin"), [-1, -2, -2, 0]);
        assert_eq!(on_integers(width, "%r = OpGroupBroadcast %int %u2 %x %u1"), [-1; 4]);
    }
}

#[test]
fn blocks_hold_integers_of_any_width_in_global_or_local_memory() {
    let globals = "%uchar2 = OpTypeVector %uchar 2; %bytes = OpTypePointer CrossWorkgroup %uchar; %row = OpTypeArray %uchar %u8;
        %to_row = OpTypePointer Workgroup %row; %near = OpTypePointer Workgroup %uchar; %tile = OpVariable %to_row Workgroup;
        %nine = OpConstant %uchar 9";
    let body =
        "%x = OpUConvert %uchar %id; %pair = OpCompositeConstruct %uchar2 %x %nine; %start = OpBitcast %near %tile;
        OpSubgroupBlockWriteINTEL %start %pair; %back = OpSubgroupBlockReadINTEL %uchar2 %start;
        %far = OpBitcast %bytes %out; OpSubgroupBlockWriteINTEL %far %back";
    assert_eq!(run(4, IN_FOURS, globals, body), [0x03020100, 0x09090909]);
}

#[test]
fn the_format_of_printf_may_be_in_any_address_space() {
    let outcome = Child::new().run(|| {
        let annotations = r#"OpExtension "SPV_EXT_relaxed_printf_string_address_space""#;
        for (number, class) in ["CrossWorkgroup", "Workgroup", "Function"].iter().enumerate() {
            let variable = format!("%text = OpVariable %to_text {class}");
            let (outside, inside) = if *class == "Function" { ("", &*variable) } else { (&*variable, "") };
            let globals = format!(
                "%to_text = OpTypePointer {class} %ulong; %chars = OpTypePointer {class} %uchar;
                %generic = OpTypePointer Generic %uchar; %letters = OpConstant %ulong {}; {outside}",
                u64::from_le_bytes(*b"<%d %d>\0")
            );
            let body = format!(
                "{inside}; OpStore %text %letters; %format = OpBitcast %chars %text; %any = OpPtrCastToGeneric %generic %format;
                %a = OpExtInst %uint %std printf %format %u{number} %u7; %b = OpExtInst %uint %std printf %any %u{number} %u8"
            );
            run::<1>(1, annotations, &globals, &body);
        }
    });
    outcome.assert_success();
    assert!(outcome.stdout.contains("<0 7><0 8><1 7><1 8><2 7><2 8>"), "{}", outcome.stdout);
}
