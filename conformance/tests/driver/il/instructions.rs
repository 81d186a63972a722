//! Instructions that clang does not emit.

use clift_conformance::Cl;

use super::{build, module, results};

#[track_caller]
fn run<const N: usize>(items: usize, annotations: &str, globals: &str, body: &str) -> [u32; N] {
    let cl = Cl::new();
    results(&cl, &build(&cl, &module(annotations, globals, body)), items)
}

#[test]
fn a_modulus_has_the_sign_of_the_divisor() {
    let globals = "%minus7 = OpConstant %uint 0xfffffff9; %a = OpConstant %float -7.5; %b = OpConstant %float 2";
    let body = "%r0 = OpSMod %uint %minus7 %u3; put %u0 %r0; %r1 = OpSRem %uint %minus7 %u3; put %u1 %r1;
        %r2 = OpSMod %uint %u8 %minus7; put %u2 %r2; %r3 = OpSMod %uint %u7 %minus7; put %u3 %r3;
        %f = OpFMod %float %a %b; %r4 = OpBitcast %uint %f; put %u4 %r4;
        %g = OpFRem %float %a %b; %r5 = OpBitcast %uint %g; put %u5 %r5";
    assert_eq!(run(1, "", globals, body), [2, -1i32 as u32, -6i32 as u32, 0, 0.5f32.to_bits(), (-1.5f32).to_bits()]);
}

#[test]
fn carries_high_words_and_bit_fields() {
    let globals =
        "%pair = OpTypeStruct %uint %uint; %max = OpConstant %uint 0xffffffff; %bytes = OpConstant %uint 0x01ff0203";
    let pairs = [
        "IAddCarry %pair %max %u2",
        "ISubBorrow %pair %u2 %max",
        "UMulExtended %pair %max %u8",
        "SMulExtended %pair %max %u8",
    ];
    let high = |(n, op)| format!("%p{n} = Op{op}; %r{n} = OpCompositeExtract %uint %p{n} 1; put %u{n} %r{n};");
    let body = pairs.iter().enumerate().map(high).collect::<String>()
        + "%r4 = OpBitFieldInsert %uint %u1 %max %u4 %u3; put %u4 %r4; %r5 = OpBitFieldSExtract %uint %u6 %u1 %u2; put %u5 %r5;
        %r6 = OpBitReverse %uint %u1; put %u6 %r6; %r7 = OpSDotKHR %uint %bytes %bytes PackedVectorFormat4x8BitKHR; put %u7 %r7;
        %r8 = OpUDotAccSatKHR %uint %bytes %bytes %max PackedVectorFormat4x8BitKHR; put %u8 %r8";
    assert_eq!(run(1, "", globals, &body), [1, 1, 7, u32::MAX, 0x71, u32::MAX, 1 << 31, 15, u32::MAX]);
}

#[test]
fn a_phi_may_be_reached_by_several_cases_of_a_switch() {
    let body = "OpSwitch %id64 %other 1 %end 2 %end 0x100000000 %end; %other = OpLabel; OpBranch %end;
        %end = OpLabel; %r = OpPhi %uint %u7 %entry %u5 %other; put %id %r";
    assert_eq!(run(4, "", "", body), [5, 7, 7, 5]);
}

#[test]
fn constant_operations_size_arrays_and_point_into_them() {
    let globals = "%length = OpSpecConstantOp %uint IAdd %u1 %u2; %row = OpTypeArray %uint %length;
        %rows = OpTypeArray %row %u2; %first = OpConstantComposite %row %u1 %u2 %u3;
        %second = OpSpecConstantOp %row CompositeInsert %u8 %first 1; %both = OpSpecConstantComposite %rows %first %second;
        %to_rows = OpTypePointer CrossWorkgroup %rows; %table = OpVariable %to_rows CrossWorkgroup %both;
        %cell = OpSpecConstantOp %words InBoundsAccessChain %table %u1 %u1;
        %to_words = OpTypePointer CrossWorkgroup %words; %holder = OpVariable %to_words CrossWorkgroup %cell;
        %address = OpSpecConstantOp %ulong ConvertPtrToU %cell; %four = OpConstant %ulong 4;
        %after = OpSpecConstantOp %ulong IAdd %address %four";
    let body = "%p = OpLoad %words %holder; %r0 = OpLoad %uint %p; put %u0 %r0;
        %q = OpConvertUToPtr %words %after; %r1 = OpLoad %uint %q; put %u1 %r1";
    assert_eq!(run(1, "", globals, body), [8, 3]);
}

#[test]
fn atomics_of_integers_floats_and_flags() {
    let globals = "%floats = OpTypePointer CrossWorkgroup %float; %half = OpConstant %float 0.5";
    let body = "%a = OpAtomicUMax %uint %out %u1 %u0 %id;
        %p1 = OpPtrAccessChain %words %out %u1; %f = OpBitcast %floats %p1; %b = OpAtomicFAddEXT %float %f %u1 %u0 %half;
        %p2 = OpPtrAccessChain %words %out %u2; %was = OpAtomicFlagTestAndSet %bool %p2 %u1 %u0;
        %won = OpSelect %uint %was %u0 %u1; %p3 = OpPtrAccessChain %words %out %u3; %c = OpAtomicIAdd %uint %p3 %u1 %u0 %won;
        %p4 = OpPtrAccessChain %words %out %u4; %d = OpAtomicCompareExchange %uint %p4 %u1 %u0 %u0 %u6 %u0;
        %p5 = OpPtrAccessChain %words %out %u5; OpMemoryBarrier %u1 %u0; %e = OpAtomicLoad %uint %p4 %u1 %u0;
        OpAtomicStore %p5 %u1 %u0 %e";
    assert_eq!(run(8, "", globals, body), [7, 4f32.to_bits(), 1, 1, 6, 6]);
}

#[test]
fn sub_groups_exchange_fold_and_vote() {
    let cases = [
        ("OpGroupNonUniformShuffleXor %uint %u3 %id %u1", [1, 0, 3, 2]),
        ("OpGroupNonUniformRotateKHR %uint %u3 %id %u1", [1, 2, 3, 0]),
        ("OpGroupNonUniformIAdd %uint %u3 InclusiveScan %id", [0, 1, 3, 6]),
        ("OpGroupNonUniformUMax %uint %u3 ClusteredReduce %id %u2", [1, 1, 3, 3]),
        ("OpGroupNonUniformBroadcast %uint %u3 %id %u2", [2; 4]),
        ("OpGroupNonUniformBallotBitCount %uint %u3 ExclusiveScan %ballot", [0, 1, 2, 2]),
        ("OpGroupNonUniformBallotFindMSB %uint %u3 %ballot", [1; 4]),
        ("OpGroupBitwiseXorKHR %uint %u2 InclusiveScan %id", [0, 1, 3, 0]),
        ("OpSubgroupShuffleDownINTEL %uint %id %u8 %u1", [1, 2, 3, 8]),
        ("OpSelect %uint %elected %u1 %u0", [1, 0, 0, 0]),
        ("OpSelect %uint %equal %u1 %u5", [5; 4]),
        ("OpSelect %uint %so_far %u1 %u0", [1, 1, 0, 0]),
    ];
    let mut body = "%low = OpULessThan %bool %id %u2; %ballot = OpGroupNonUniformBallot %uint4 %u3 %low;
        %elected = OpGroupNonUniformElect %bool %u3; %equal = OpGroupNonUniformAllEqual %bool %u3 %id;
        %so_far = OpGroupNonUniformLogicalAnd %bool %u3 InclusiveScan %low; %i0 = OpCopyObject %uint %id;"
        .to_owned();
    for (n, (instruction, _)) in cases.iter().enumerate() {
        body += &format!("%r{n} = {instruction}; put %i{n} %r{n}; %i{} = OpIAdd %uint %i{n} %u4;", n + 1);
    }
    assert_eq!(run::<48>(4, "OpExecutionMode %k SubgroupSize 4", "", &body), cases.map(|case| case.1).as_flattened());
}

#[test]
fn an_asynchronous_copy_of_three_components_moves_four() {
    let il = module(
        "",
        "%uint3 = OpTypeVector %uint 3; %event = OpTypeEvent; %none = OpConstantNull %event;
        %far = OpTypePointer CrossWorkgroup %uint3; %near = OpTypePointer Workgroup %uint3;
        %tile = OpVariable %near Workgroup; %one = OpConstant %ulong 1",
        "put %u0 %u5; put %u1 %u6; put %u2 %u7; put %u3 %u8; %from = OpBitcast %far %out;
        %to = OpPtrAccessChain %far %from %u1;
        %in = OpGroupAsyncCopy %event %u2 %tile %from %one %one %none; OpControlBarrier %u2 %u2 %u0;
        %back = OpGroupAsyncCopy %event %u2 %to %tile %one %one %none; OpControlBarrier %u2 %u2 %u0",
    );
    let cl = Cl::new();
    assert_eq!(results(&cl, &build(&cl, &il), 1), [5, 6, 7, 8, 5, 6, 7, 8]);
}
