//! Writes a whole module with its attributes and line table, and has it assembled.

use std::fmt::Write;

use clift_abi::MachineCode;
use clift_ir::{Function, Location, Op, Type};
use rustc_hash::FxHashMap;

use super::control::write_function;
use crate::backend::object::ObjectCode;
use crate::error::Error;
use crate::pipeline::Lowered;
use crate::settings::{Assembler, HostFunctionLookup};
use crate::target::VectorTarget;

/// With one lane, the registers are free for the kernel's own vectors and loops. Neither vectorizer reorders
/// floating-point arithmetic.
const ONE_LANE_PASSES: &str = "function(early-cse,instcombine<no-verify-fixpoint>,slp-vectorizer,loop-vectorize,\
    instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm))";
/// The IR compares in 32 bits or more, and this finds the operations on bytes and shorts again. Other kernels do
/// without, since it also packs masks.
const NARROW_PASSES: &str = "function(early-cse,instcombine<no-verify-fixpoint>)";

/// Things that the text refers to by number.
pub struct Numbering<T> {
    items: Vec<T>,
    numbers: FxHashMap<T, usize>,
}

impl<T: Clone + Eq + std::hash::Hash> Numbering<T> {
    fn new() -> Self {
        Self { items: Vec::new(), numbers: FxHashMap::default() }
    }

    pub fn number(&mut self, item: T) -> usize {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() - 1
        })
    }
}

/// What the functions of one module share.
pub struct ModuleTables {
    /// A line of debug information is one more than a number here. Each function has its own.
    pub locations: Numbering<(u32, Location)>,
    pub hosts: Numbering<String>,
}

pub fn compile(
    lowered: &Lowered,
    target: VectorTarget,
    hosts: HostFunctionLookup,
    assemble: Assembler,
) -> Result<ObjectCode, Error> {
    let (text, tables) = assembly(lowered, target);
    let passes = match lowered.width {
        1 => ONE_LANE_PASSES,
        _ if lowered.functions.values().any(computes_narrow_values) => NARROW_PASSES,
        _ => "",
    };
    let kernel = lowered.functions.values().next().map_or_else(String::new, |kernel| kernel.name.clone());
    let MachineCode { bytes, unwind_start, lines } =
        assemble(&text, passes).map_err(|reason| Error::Internal { kernel, reason })?;
    let ends = lines.iter().skip(1).map(|next| next.0).chain([unwind_start as u32]);
    let locate = |(&(start, line), end): (&(u32, u32), u32)| {
        Some((start..end, tables.locations.items.get((line as usize).checked_sub(1)?)?.1))
    };
    let locations = lines.iter().zip(ends).filter_map(locate).filter(|(_, location)| location.line != 0).collect();
    let hosts = tables.hosts.items.into_iter().map(|name| hosts(&name).ok_or(Error::UnknownHostFunction(name)));
    Ok(ObjectCode {
        bytes,
        relocations: Vec::new(),
        locations,
        hosts: hosts.collect::<Result<_, _>>()?,
        unwind_start: Some(unwind_start),
        statements: Default::default(),
    })
}

fn computes_narrow_values(function: &Function) -> bool {
    let mut insts = function.blocks.values().flat_map(|block| &block.insts).map(|&value| &function.insts[value]);
    insts.any(|inst| matches!(inst.ty, Type::I8 | Type::I16) && matches!(inst.op, Op::Binary(..) | Op::Select(..)))
}

/// Metadata is numbered: the unit, its file, a type and a flag; then the functions; then the locations.
pub const FIRST_SCOPE: usize = 4;

#[cfg(target_arch = "x86_64")]
fn cpu_and_features(target: VectorTarget) -> (&'static str, &'static str) {
    let cpu = ["x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"][target.level as usize];
    // Without this feature, LLVM expands a masked gather into a branch for each lane.
    (cpu, "+fast-gather")
}

#[cfg(target_arch = "aarch64")]
fn cpu_and_features(_: VectorTarget) -> (&'static str, &'static str) {
    // Without this feature, an atomic update is a loop.
    ("generic", if std::arch::is_aarch64_feature_detected!("lse") { "+lse" } else { "" })
}

fn assembly(lowered: &Lowered, target: VectorTarget) -> (String, ModuleTables) {
    let mut tables = ModuleTables { locations: Numbering::new(), hosts: Numbering::new() };
    let mut text = String::new();
    for id in lowered.functions.keys() {
        text += &write_function(lowered, id, target, &mut tables);
    }
    // Without a frame pointer LLVM aligns spilled vectors to 16 bytes only, so that they straddle cache lines.
    let (cpu, features) = cpu_and_features(target);
    let bits = 8 * target.register_bytes;
    text += &format!(
        "attributes #0 = {{ nounwind uwtable null_pointer_is_valid \"no-builtins\" \"probe-stack\"=\"inline-asm\" \
         \"no-jump-tables\"=\"true\" \"target-cpu\"=\"{cpu}\" \"target-features\"=\"{features}\" \
         \"prefer-vector-width\"=\"{bits}\" \"min-legal-vector-width\"=\"{bits}\" \"frame-pointer\"=\"all\" }}\n\
         !llvm.dbg.cu = !{{!0}}\n\
         !llvm.module.flags = !{{!3}}\n\
         !0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, emissionKind: LineTablesOnly)\n\
         !1 = !DIFile(filename: \"kernel\", directory: \"\")\n\
         !2 = !DISubroutineType(types: !{{}})\n\
         !3 = !{{i32 2, !\"Debug Info Version\", i32 3}}\n"
    );
    let first_location = FIRST_SCOPE + lowered.functions.len();
    for scope in FIRST_SCOPE..first_location {
        let fields = "name: \"f\", file: !1, type: !2, spFlags: DISPFlagDefinition, unit: !0";
        _ = writeln!(text, "!{scope} = distinct !DISubprogram({fields})");
    }
    for (number, (function, _)) in tables.locations.items.iter().enumerate() {
        let node = first_location + number;
        let line = number + 1;
        let scope = FIRST_SCOPE + *function as usize;
        _ = writeln!(text, "!{node} = !DILocation(line: {line}, scope: !{scope})");
    }
    (text, tables)
}
