//! What checking mode takes from a SPIR-V module: the scopes and semantics of atomics, and source lines.

use clift_conformance::{Cl, Range};
use serde_json::{Value, json};

use super::{assert_one_report, checked, reports};
use crate::il;

// Scopes, and memory semantics as DPC++ writes them.
const DEVICE: u32 = 1;
const WORKGROUP: u32 = 2;
const RELAXED: u32 = 0x380;
const ACQUIRE: u32 = 0x382;
const RELEASE: u32 = 0x384;

/// The kinds of the reports on two work-groups of one work-item.
fn kinds(module: &[u8]) -> Vec<Value> {
    let cl = Cl::new();
    il::build(&cl, module).kernel("k").run(Range::groups(2, 1), &[&cl.zeroed::<u32>(2)]);
    reports().iter().map(|report| report["kind"].clone()).collect()
}

#[test]
fn an_atomic_reaches_as_far_as_its_scope() {
    checked(&[], || {
        let count = |scope| {
            let globals = format!("%relaxed = OpConstant %uint {RELAXED}");
            kinds(&il::module("", &globals, &format!("%old = OpAtomicIAdd %uint %out %u{scope} %relaxed %u1")))
        };
        assert_eq!(count(DEVICE).len(), 0);
        assert_eq!(count(WORKGROUP), ["race"]);
    });
}

#[test]
fn the_atomics_of_opencl_c_reach_the_device_although_clang_writes_another_scope() {
    checked(&[], || {
        for call in ["atomic_add(p, 1)", "atomic_fetch_add((global atomic_int *)p, 1)"] {
            assert_eq!(kinds(&il::compile(&format!("kernel void k(global int *p) {{ {call}; }}"), "-O2")).len(), 0);
        }
    });
}

/// The first work-item writes a word and sets a flag. The second writes the word too, if it finds the flag set.
/// The semantics are those of the first one's fence and atomic, and then of the second one's atomic and fence.
fn hand_over(semantics: [u32; 4]) -> Vec<Value> {
    let globals: String =
        semantics.iter().enumerate().map(|(n, bits)| format!("%s{n} = OpConstant %uint {bits};")).collect();
    let body = "%word = OpPtrAccessChain %words %out %u1; %is_first = OpIEqual %bool %id %u0;
        OpBranchConditional %is_first %writer %reader;
        %writer = OpLabel; OpStore %word %u7; OpMemoryBarrier %u1 %s0; OpAtomicStore %out %u1 %s1 %u1; OpBranch %end;
        %reader = OpLabel; %flag = OpAtomicLoad %uint %out %u1 %s2; OpMemoryBarrier %u1 %s3; %is_set = OpIEqual %bool %flag %u1;
        OpBranchConditional %is_set %take %end;
        %take = OpLabel; OpStore %word %u8; OpBranch %end; %end = OpLabel";
    kinds(&il::module("", &globals, body))
}

#[test]
fn only_a_release_and_an_acquire_hand_memory_over() {
    // One thread runs the work-groups in order, so the second always finds the flag set.
    checked(&[("CLIFT_THREADS", "1")], || {
        assert_eq!(hand_over([RELAXED, RELEASE, ACQUIRE, RELAXED]).len(), 0);
        assert_eq!(hand_over([RELEASE, RELAXED, RELAXED, ACQUIRE]).len(), 0);
        assert_eq!(hand_over([RELAXED, RELAXED, ACQUIRE, ACQUIRE]), ["race"]);
        assert_eq!(hand_over([RELEASE, RELEASE, RELAXED, RELAXED]), ["race"]);
    });
}

#[test]
fn a_report_has_the_line_of_non_semantic_debugging_information_and_a_name_for_the_argument() {
    checked(&[], || {
        // The assembler does not know this set, and so takes numbers: 35 is `DebugSource`, and 103 is `DebugLine`.
        let annotations = r#"%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.200"; %file = OpString "main.cpp""#;
        let body = "%here = OpExtInst %void %debug !103 %source %u7 %u7 %u3 %u4; put %u8 %id";
        let (cl, module) = (Cl::new(), il::module(annotations, "%source = OpExtInst %void %debug !35 %file", body));
        il::build(&cl, &module).kernel("k").run(1, &[&cl.zeroed::<u32>(2)]);
        assert_one_report(json!({"file": "main.cpp", "line": 7, "column": 3, "object": "arg0"}));
    });
}
