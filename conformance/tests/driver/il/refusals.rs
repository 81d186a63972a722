//! Modules that are malformed, or are not for this device.

use clift_conformance::sys::*;
use clift_conformance::{Cl, Rng};

use super::{assemble, compile, module, try_load};

#[track_caller]
fn assert_refused(il: &[u8], words: &[&str]) {
    let program = try_load(&Cl::new(), il).unwrap();
    assert_eq!(program.try_build(""), Err(CL_BUILD_PROGRAM_FAILURE), "{words:?}");
    assert!(words.iter().all(|word| program.log().contains(word)), "{words:?}: {}", program.log());
}

#[test]
fn what_is_no_whole_module_makes_no_program() {
    let (cl, il) = (Cl::new(), assemble("OpCapability Kernel"));
    for bytes in [&[][..], b"kernel void k() {}  ", &il[..16], &il[..il.len() - 1], &il[..il.len() - 4]] {
        assert_eq!(try_load(&cl, bytes).err(), Some(CL_INVALID_VALUE));
    }
}

#[test]
fn the_log_names_what_the_device_lacks() {
    assert_refused(&assemble("OpCapability Shader\nOpMemoryModel Logical GLSL450"), &["capability Shader"]);
    assert_refused(&assemble("OpExtension \"SPV_KHR_ray_query\""), &["SPV_KHR_ray_query"]);
    assert_refused(&assemble("%set = OpExtInstImport \"GLSL.std.450\""), &["GLSL.std.450"]);
    assert_refused(&assemble("OpMemoryModel Physical32 OpenCL"), &["Physical32"]);
    assert_refused(&assemble("OpCapability Kernel"), &["OpMemoryModel"]);
    assert_refused(&module("", "%odd = OpTypeInt 24 0", ""), &["OpTypeInt", "24"]);
    assert_refused(&module("", "", "%slope = OpDPdx %uint %id"), &["OpDPdx"]);
    let mut newer = module("", "", "");
    newer[5] = 9;
    assert_refused(&newer, &["SPIR-V 1.9"]);
}

#[test]
fn the_log_names_a_malformed_instruction() {
    assert_refused(&module("", "", "%sum = OpIAdd %uint %id %id64"), &["OpIAdd"]);
    assert_refused(&module("", "", "%sum = OpFAdd %uint %id %id"), &["OpFAdd"]);
    assert_refused(&module("", "", "%sum = OpISub %uint %id %nothing"), &["OpISub", "no value"]);
    assert_refused(&module("", "", "%sine = OpExtInst %uint %std sin %id"), &["OpExtInst", "sin(i32)"]);
    assert_refused(&module("", "", "OpBranch %nowhere; %next = OpLabel"), &["OpBranch"]);
    assert_refused(&module("", "", "%again = OpFunctionCall %void %k %out"), &["recursion"]);
}

/// The compiler process would survive a crash, but its log would then explain nothing.
#[test]
fn damaged_modules_build_or_get_an_explanation() {
    let source = "typedef struct { float4 v; int n[3]; } S; constant S s = {1, {2}};
        kernel void k(global float *p, read_only image2d_t image, sampler_t sampler) {
            local int shared[4]; S own = s;
            for (int i = get_global_id(0); i < 9; i++) switch (i) { case 1: own.n[i % 3] = shared[i]; default: p[i] /= 3; }
            barrier(CLK_LOCAL_MEM_FENCE);
            vstore4(sin(own.v) + read_imagef(image, sampler, (int2)own.n[1]), atomic_add(shared, 1), p);
        }";
    let operations = "%a = OpSpecConstantOp %uint IMul %u2 %u3; %row = OpTypeArray %uint %a; %z = OpConstantNull %row;
        %b = OpSpecConstantOp %uint CompositeExtract %z 1";
    let lines = "OpLine %file 1 1; %sum = OpGroupIAdd %uint %u3 Reduce %b; put %id %sum";
    let samples = [compile(source, "-O0"), compile(source, "-O2"), module("%file = OpString \"f\"", operations, lines)];
    let (cl, mut rng, mut outcomes) = (Cl::new(), Rng::new(7), [0; 2]);
    let rounds = std::env::var("SPIRV_FUZZ_ROUNDS").map_or(400, |rounds| rounds.parse().unwrap());
    for round in 0..rounds {
        let mut words: Vec<u32> = samples[round % samples.len()].chunks(4).map(bytemuck::pod_read_unaligned).collect();
        for _ in 0..rng.within(1..=2) {
            let (at, other) = (rng.within(5..=words.len() - 1), words[rng.below(words.len())]);
            let changes = [words[at].wrapping_add(1), words[at] ^ 1 << rng.below(32), other, rng.below(64) as u32];
            words[at] = rng.pick(&changes);
        }
        let Ok(program) = try_load(&cl, bytemuck::cast_slice(&words)) else { continue };
        let (failed, log) = (program.try_build("").is_err(), program.log());
        let is_crash = ["compiler process", "panicked", "internal compiler"].iter().any(|words| log.contains(words));
        assert!(!is_crash && failed == log.contains("error: "), "round {round}: {log}");
        outcomes[usize::from(failed)] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > rounds / 20), "{outcomes:?}");
}
