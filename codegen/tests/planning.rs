//! What a kernel's synchronization means for its tasks and its stores.

mod common;

use std::cell::Cell;

use clift_abi::MachineCode;
use clift_codegen::ir::Func;
use clift_codegen::{
    CodegenSettings, CpuLevel, JitKernel, JitProgram, Launch, LaunchArgument, LaunchInputs, NdRange, Tier,
};

const ITEMS: u64 = 16 << 20;
const GROUP_SIZE: u64 = 64;

/// A kernel that fills `%out` and then runs `rest`. It may call `fn1`, which runs `helper` and is too large to inline.
fn kernel(rest: &str, helper: &str) -> JitKernel {
    let ballast = "store global [%flag + 8], 0_i32\n".repeat(2000);
    let text = format!(
        "fn k(%out: ptr, %flag: ptr) {{
        entry:
            %id = query global_id 0
            %bytes = mul %id, 4_i64
            %at = offset %out, %bytes
            store global [%at], 1_i32
            {rest}
            return
        }}
        fn helper(%flag: ptr) {{
        entry:
            {ballast} {helper}
            return
        }}"
    );
    extern "C" fn nothing(_: u64, _: u64, _: u64, _: u64, _: u64, _: u64) -> u64 {
        0
    }
    let settings =
        CodegenSettings { tier: Some(Tier::Tailored), host_function: |_| Some(nothing), ..common::settings() };
    JitProgram::load(text.parse().unwrap(), settings, None).unwrap().kernel(Func::FIRST, None)
}

/// A launch that is never run.
fn launch(kernel: &JitKernel) -> Launch {
    let range = NdRange { dimensions: 1, offset: [0; 3], global: [ITEMS, 1, 1], local: [GROUP_SIZE, 1, 1] };
    let arguments = &[LaunchArgument::Word(0), LaunchArgument::Word(0)];
    kernel.prepare(LaunchInputs { range: &range, arguments, separate_buffers: 0, environment: 0 }).unwrap()
}

/// Whether any code that the kernel gets once it is hot has a non-temporal store.
fn gets_non_temporal_stores(kernel: &JitKernel) -> bool {
    let found = Cell::new(false);
    let assemble = |text: &str, _: &str| {
        found.set(found.get() || text.contains("!nontemporal"));
        Ok(MachineCode { bytes: vec![0], unwind_start: 1, lines: Vec::new() })
    };
    let launch = launch(kernel);
    while let Some(request) = launch.hurry() {
        kernel.tier_up(request, &assemble).unwrap();
    }
    found.get()
}

#[test]
fn a_kernel_that_can_publish_its_output_gets_no_non_temporal_stores() {
    if !common::has_level_or_skip(CpuLevel::V3) {
        return;
    }
    for harmless in ["", "barrier"] {
        assert_eq!(gets_non_temporal_stores(&kernel(harmless, "")), cfg!(target_arch = "x86_64"), "{harmless}");
    }
    for publish in [
        "store volatile global [%flag], 1_i32",
        "store volatile generic [%flag], 1_i32",
        "%old = atomic xchg global %flag, 1_i32",
        "%old = cmpxchg global %flag, 0_i32, 1_i32",
        "fence",
        "%result = host commit(%flag)",
    ] {
        assert!(!gets_non_temporal_stores(&kernel(publish, "")), "{publish}");
        assert!(!gets_non_temporal_stores(&kernel("%call = call fn1(%flag)", publish)), "{publish} in a helper");
    }
}

#[test]
fn a_kernel_that_may_wait_for_another_group_has_one_group_to_a_task() {
    let spin = |space: &str| {
        format!(
            "jump spin
            spin:
                %seen = load volatile {space} i32 1 [%flag]
                %unset = eq %seen, 0_i32
                branch %unset, spin, end
            end:"
        )
    };
    for waiting in [kernel(&spin("global"), ""), kernel("%call = call fn1(%flag)", &spin("generic"))] {
        assert!(waiting.info().may_wait);
        assert_eq!(launch(&waiting).tasks(), ITEMS / GROUP_SIZE);
    }
    assert!(!kernel(&spin("local"), "").info().may_wait);
    assert!(!kernel("%old = atomic add global %flag, 1_i32", "").info().may_wait);
}
