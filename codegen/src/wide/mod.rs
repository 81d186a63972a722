//! Emits lowered IR as LLVM assembly, at the CPU's full width, for kernels that prove hot.
//!
//! Only text is made here; an [`Assembler`] in another process turns it into machine code. No operation is left
//! undefined, so results are those of the Cranelift emitter. The text holds no address, so that it can key a cache.

mod arithmetic;
mod control;
mod memory;
mod transpose;
mod writer;

use std::fmt::Write;

use clift_ir::{Function, Location, Op, Type};
use rustc_hash::FxHashMap;

use crate::code::Code;
use crate::pipeline::Lowered;
use crate::{CpuLevel, Error, HostFunction};

/// With one lane, the registers are free for the kernel's own vectors and loops. Neither vectorizer reorders
/// floating-point arithmetic.
const ONE_LANE_PASSES: &str = "function(early-cse,instcombine<no-verify-fixpoint>,slp-vectorizer,loop-vectorize,\
    instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm))";
/// The IR compares in 32 bits or more, and this finds the operations on bytes and shorts again. Other kernels do
/// without, since it also packs masks.
const NARROW_PASSES: &str = "function(early-cse,instcombine<no-verify-fixpoint>)";

/// Code that runs at any address, with its entry at the start.
pub struct MachineCode {
    pub bytes: Vec<u8>,
    /// Offsets in ascending order, each with the line of the assembly's debug information that starts there.
    pub lines: Vec<(u32, u32)>,
}

/// Compiles LLVM assembly for x86-64 after a pipeline of passes, which may be empty, or says why not.
pub type Assembler<'a> = &'a dyn Fn(&str, &str) -> Result<MachineCode, String>;

#[derive(Clone, Copy, PartialEq)]
pub enum Isa {
    Avx2,
    Avx512,
}

impl Isa {
    /// The widest that both this level and this CPU allow, if that is wider than Cranelift's.
    pub fn new(level: CpuLevel) -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        {
            macro_rules! has {
                ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
            }
            if level >= CpuLevel::V3 && has!("avx2", "fma", "bmi1", "bmi2", "lzcnt", "f16c", "movbe") {
                let has_v4 = level >= CpuLevel::V4 && has!("avx512f", "avx512vl", "avx512dq", "avx512bw", "avx512cd");
                return Some(if has_v4 { Self::Avx512 } else { Self::Avx2 });
            }
        }
        _ = level;
        None
    }

    /// The 32-bit lanes of a register.
    pub fn lanes(self) -> u32 {
        if self == Self::Avx512 { 16 } else { 8 }
    }

    pub fn registers(self) -> u32 {
        if self == Self::Avx512 { 32 } else { 16 }
    }

    /// What all vector registers hold together.
    pub fn register_bytes(self) -> u32 {
        4 * self.lanes() * self.registers()
    }
}

/// Things that the text refers to by number.
struct Table<T> {
    items: Vec<T>,
    numbers: FxHashMap<T, usize>,
}

impl<T: Clone + Eq + std::hash::Hash> Table<T> {
    fn new() -> Self {
        Self { items: Vec::new(), numbers: FxHashMap::default() }
    }

    fn number(&mut self, item: T) -> usize {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() - 1
        })
    }
}

/// What the functions of one module share.
struct Tables {
    /// A line of debug information is one more than a number here. Each function has its own.
    locations: Table<(u32, Location)>,
    hosts: Table<String>,
}

pub fn emit(
    lowered: &Lowered,
    isa: Isa,
    hosts: fn(&str) -> Option<HostFunction>,
    assemble: Assembler,
) -> Result<Code, Error> {
    let (text, tables) = assembly(lowered, isa);
    let passes = match lowered.width {
        1 => ONE_LANE_PASSES,
        _ if lowered.functions.values().any(computes_narrow_values) => NARROW_PASSES,
        _ => "",
    };
    let kernel = lowered.functions.values().next().map_or_else(String::new, |kernel| kernel.name.clone());
    let MachineCode { bytes, lines } = assemble(&text, passes).map_err(|reason| Error::Internal { kernel, reason })?;
    let ends = lines.iter().skip(1).map(|next| next.0).chain([bytes.len() as u32]);
    let locate = |(&(start, line), end): (&(u32, u32), u32)| {
        Some((start..end, tables.locations.items.get((line as usize).checked_sub(1)?)?.1))
    };
    let locations = lines.iter().zip(ends).filter_map(locate).collect();
    let hosts = tables.hosts.items.into_iter().map(|name| hosts(&name).ok_or(Error::UnknownHostFunction(name)));
    Code::new(&bytes, &[], locations, hosts.collect::<Result<_, _>>()?)
}

fn computes_narrow_values(function: &Function) -> bool {
    let mut insts = function.blocks.values().flat_map(|block| &block.insts).map(|&value| &function.insts[value]);
    insts.any(|inst| matches!(inst.ty, Type::I8 | Type::I16) && matches!(inst.op, Op::Binary(..) | Op::Select(..)))
}

/// Metadata is numbered: the unit, its file, a type and a flag; then the functions; then the locations.
const FIRST_SCOPE: usize = 4;

fn assembly(lowered: &Lowered, isa: Isa) -> (String, Tables) {
    let mut tables = Tables { locations: Table::new(), hosts: Table::new() };
    let mut text = String::new();
    for id in lowered.functions.keys() {
        text += &control::write_function(lowered, id, isa, &mut tables);
    }
    // Without `fast-gather`, LLVM expands a masked gather into a branch for each lane. Without a frame pointer it
    // aligns spilled vectors to 16 bytes only, so that they straddle cache lines.
    let cpu = if isa == Isa::Avx512 { "x86-64-v4" } else { "x86-64-v3" };
    let bits = 32 * isa.lanes();
    text += &format!(
        "attributes #0 = {{ nounwind null_pointer_is_valid \"no-builtins\" \"probe-stack\"=\"inline-asm\" \
         \"no-jump-tables\"=\"true\" \"target-cpu\"=\"{cpu}\" \"target-features\"=\"+fast-gather\" \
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
        let (node, line, scope) = (first_location + number, number + 1, FIRST_SCOPE + *function as usize);
        _ = writeln!(text, "!{node} = !DILocation(line: {line}, scope: !{scope})");
    }
    (text, tables)
}
