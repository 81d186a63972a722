//! Runs every operation on every type, in lanes, at each CPU level and on both back ends, against one lane of
//! Cranelift. A back end accepts much that it then cannot lower, so nothing short of running each one shows that it
//! works.

mod common;
mod compiler;

use clift_codegen::ir::{BinaryOp, Cast, Compare, Func, Module, Type, UnaryOp, verify};
use clift_codegen::{CodegenSettings, CpuLevel, JitProgram, Lanes, LaunchArgument, LaunchInputs, NdRange, Tier};
use compiler::{assemble, with_compiler};

/// A way to compile a kernel.
#[derive(Clone, Copy, Debug)]
struct Setup {
    uses_llvm: bool,
    lanes: u32,
    level: CpuLevel,
    like_neon: bool,
}

const fn cranelift(lanes: u32, level: CpuLevel) -> Setup {
    Setup { uses_llvm: false, lanes, level, like_neon: false }
}

const fn llvm(lanes: u32, level: CpuLevel) -> Setup {
    Setup { uses_llvm: true, lanes, level, like_neon: false }
}

const REFERENCE: Setup = cranelift(1, CpuLevel::V4);
const SETUPS: [Setup; 9] = [
    cranelift(1, CpuLevel::V1),
    cranelift(4, CpuLevel::V1),
    cranelift(8, CpuLevel::V2),
    cranelift(4, CpuLevel::V3),
    cranelift(16, CpuLevel::V4),
    llvm(1, CpuLevel::V3),
    llvm(8, CpuLevel::V3),
    llvm(16, CpuLevel::V4),
    Setup { like_neon: true, ..llvm(4, CpuLevel::V3) },
];

/// Those of these setups that this CPU can run. Cranelift falls back to a lower level by itself.
fn available(setups: &[Setup]) -> Vec<Setup> {
    let can_run = |setup: &Setup| !setup.uses_llvm || common::has_level_or_skip(setup.level);
    setups.iter().copied().filter(can_run).collect()
}

const NUMBERS: [Type; 6] = [Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64];

/// Bit patterns at the edges of a type, and of conversions from it.
fn edges(ty: Type) -> Vec<u64> {
    let floats = [0.0, -0.0, 0.5, -1.5, 2.5, 255.5, -32769.0, 65520.0, 6e-8, 2147483648.0, -3e9, 5e9, 1e19, -1e30];
    let floats = floats.into_iter().chain([1e-40, f64::INFINITY, f64::NAN]);
    let top = 1 << (ty.bits() - 1);
    match ty {
        Type::F32 => floats.map(|number| (number as f32).to_bits().into()).collect(),
        Type::F64 => floats.map(f64::to_bits).collect(),
        _ => [0, 1, 2, 3, 7, 10, 33, 641, top - 1, top, top + 1, !6, !1, !0, 0x9e37_79b9_7f4a_7c15]
            .map(|bits| ty.truncate(bits))
            .to_vec(),
    }
}

/// A kernel that gives `operation` of `%x` and `%y`, if that is valid IR. Every element lies in a word of its own.
fn kernel(ty: Type, operation: &str) -> Option<Module> {
    let text = format!(
        "fn k(%out: ptr, %in: ptr) {{
        entry:
            %id = query global_id 0
            %from = mul %id, 16_i64
            %pair = offset %in, %from
            %x = load global {ty} 1 [%pair]
            %y = load global {ty} 1 [%pair + 8]
            {operation}
            %to = mul %id, 8_i64
            %at = offset %out, %to
            store global [%at], %r
            return
        }}"
    );
    text.parse().ok().filter(|module| verify(module).is_ok())
}

fn pairs(ty: Type) -> Vec<[u64; 2]> {
    edges(ty).into_iter().flat_map(|x| edges(ty).into_iter().map(move |y| [x, y])).collect()
}

fn run(module: &Module, inputs: &[[u64; 2]], setup: Setup) -> Vec<u64> {
    let settings = CodegenSettings {
        lanes: Some(Lanes::WorkItems(setup.lanes)),
        cpu_level: setup.level,
        like_neon: setup.like_neon,
        tier: Some(if setup.uses_llvm { Tier::Optimized } else { Tier::Baseline }),
        ..common::settings()
    };
    let kernel = JitProgram::load(module.clone(), settings, None).unwrap().kernel(Func::FIRST, None);
    let mut results = vec![0u64; inputs.len()];
    let range = NdRange { dimensions: 1, offset: [0; 3], global: [inputs.len() as u64, 1, 1], local: [1; 3] };
    let arguments = [results.as_mut_ptr() as u64, inputs.as_ptr() as u64].map(LaunchArgument::Word);
    let given = LaunchInputs { range: &range, arguments: &arguments, separate_buffers: 0, environment: 0 };
    let mut launch = kernel.prepare(given).unwrap_or_else(|error| panic!("{error}\n{module}"));
    if let Some(request) = launch.hurry() {
        kernel.tier_up(request, &assemble).unwrap_or_else(|error| panic!("{error}\n{module}"));
        launch = launch.with_faster_code().unwrap();
    }
    assert_eq!(launch.is_optimized(), setup.uses_llvm);
    let mut scratch = memmap2::MmapMut::map_anon(launch.scratch_size()).unwrap();
    // SAFETY: the kernel touches one element of each array for each work-item, and the scratch is whole pages.
    unsafe { launch.run(0..launch.tasks(), scratch.as_mut_ptr()) };
    results
}

/// Checks each operation on each type that it is valid for, and that those are `count` cases in all.
fn agree_with_one_lane(operations: impl Iterator<Item = String>, count: usize) {
    agree_in(&SETUPS, operations, count);
}

fn agree_in(setups: &[Setup], operations: impl Iterator<Item = String>, count: usize) {
    let setups = available(setups);
    let cases = operations.flat_map(|operation| NUMBERS.map(|ty| Some((ty, kernel(ty, &operation)?))));
    let check = |(ty, module): &(Type, Module)| {
        let function = &module.functions[Func::FIRST];
        let result = function.blocks.values().flat_map(|block| &block.insts).rev().nth(3).map(|&r| function.ty(r));
        let without_payload = |bits: u64| match result {
            Some(Type::F32) if f32::from_bits(bits as u32).is_nan() => u64::MAX,
            Some(Type::F64) if f64::from_bits(bits).is_nan() => u64::MAX,
            _ => bits,
        };
        let results = |setup| run(module, &pairs(*ty), setup).into_iter().map(without_payload);
        let expected: Vec<_> = results(REFERENCE).collect();
        for &setup in &setups {
            assert!(results(setup).eq(expected.iter().copied()), "{setup:?} differs:\n{module}");
        }
    };
    with_compiler(|| assert_eq!(cases.flatten().inspect(check).count(), count));
}

#[test]
fn arithmetic_agrees() {
    let unary = UnaryOp::ALL.iter().filter(|op| !matches!(op, UnaryOp::ApproxSqrt | UnaryOp::Mantissa));
    let binary = BinaryOp::ALL.iter().filter(|op| !matches!(op, BinaryOp::ApproxDiv | BinaryOp::Scale));
    let operations = unary.map(|op| format!("%r = {op} %x")).chain(binary.map(|op| format!("%r = {op} %x, %y")));
    agree_with_one_lane(operations.chain(["%r = fma %x, %y, %x".into()]), 140);
}

/// Each size of register has instructions of its own.
#[test]
fn operations_on_exponents_agree_where_they_are_defined() {
    let operations = [
        "%e = exponent %x\n%m = mantissa %x\n%r = fadd %e, %m",
        "%u = load global f64 1 [%in + 48]\n%e = exponent %u\n%m = mantissa %u\n%r = fadd %e, %m",
        "%e = exponent %x\n%m = mantissa %x\n%s = scale %m, %e\n%d = fsub %e, %e\n%ok = feq %d, %d\n%r = select %ok, %s, %x",
    ];
    let setups = [4, 8, 32].map(|lanes| llvm(lanes, CpuLevel::V4));
    agree_in(&[&SETUPS[..], &setups].concat(), operations.into_iter().map(String::from), 10);
}

#[test]
fn shifts_by_a_uniform_count_agree() {
    let shifts = ["shl", "lshr", "ashr", "rotl"]
        .into_iter()
        .flat_map(|op| NUMBERS.map(|ty| format!("%count = load global {ty} 1 [%in + 104]\n%r = {op} %x, %count")));
    agree_with_one_lane(shifts, 16);
}

#[test]
fn comparisons_agree_as_masks_and_as_numbers() {
    let uses = ["%r = select %c, %x, %y", "%r = sext i64 %c", "%r = zext i8 %c"];
    let operations = Compare::ALL.iter().flat_map(|op| uses.map(|usage| format!("%c = {op} %x, %y\n{usage}")));
    agree_with_one_lane(operations, 102);
}

#[test]
fn conversions_agree() {
    let casts = Cast::ALL.iter().flat_map(|cast| NUMBERS.map(|to| format!("%r = {cast} {to} %x")));
    agree_with_one_lane(casts, 59);
}

#[test]
fn division_in_lanes_gives_what_the_instruction_gives() {
    let setups = available(&[cranelift(4, CpuLevel::V4), llvm(8, CpuLevel::V3)]);
    with_compiler(|| check_divisions(&setups));
}

fn check_divisions(setups: &[Setup]) {
    for (ty, op) in
        [Type::I32, Type::I64].into_iter().flat_map(|ty| ["sdiv", "udiv", "srem", "urem"].map(|op| (ty, op)))
    {
        let by_instruction = kernel(ty, &format!("%r = {op} %x, %y")).unwrap();
        for divisor in edges(ty) {
            let by_constant = kernel(ty, &format!("%r = {op} %x, {}_{ty}", ty.signed(divisor))).unwrap();
            let inputs: Vec<_> = pairs(ty)
                .into_iter()
                .map(|[x, y]| [x.wrapping_sub(y), x.wrapping_mul(divisor)])
                .flat_map(|dividends| dividends.map(|x| [x, divisor]))
                .collect();
            let by_uniform = kernel(ty, &format!("%d = load global {ty} 1 [%in + 8]\n%r = {op} %x, %d")).unwrap();
            let expected = run(&by_instruction, &inputs, REFERENCE);
            for module in [&by_constant, &by_uniform] {
                for &setup in setups {
                    assert_eq!(run(module, &inputs, setup), expected, "{op} of {ty} by {divisor:#x}, {setup:?}");
                }
            }
        }
    }
}
