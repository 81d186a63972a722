//! What a module says before its types: what it needs of the device, its entry points, names and decorations.

use std::ffi::CStr;

use clift_device::FeatureSet;
use rspirv::spirv::{
    AddressingModel, Capability, Decoration, ExecutionModel, LinkageType, MemoryModel, Op, SourceLanguage,
};
use rustc_hash::FxHashMap;

use super::{Id, Instruction, Result};
use crate::llvm::text::quoted;

#[derive(Default)]
pub struct Declarations<'a> {
    pub entry_points: Vec<Instruction<'a>>,
    /// By function, without that operand.
    pub modes: FxHashMap<Id, Vec<Instruction<'a>>>,
    pub names: FxHashMap<Id, String>,
    pub strings: FxHashMap<Id, String>,
    /// Whether the module was compiled from OpenCL C or from C++ for OpenCL.
    pub is_from_opencl_c: bool,
    /// By target, without that operand.
    decorations: FxHashMap<Id, Vec<Instruction<'a>>>,
    instruction_sets: FxHashMap<Id, String>,
    has_memory_model: bool,
}

/// How LLVM knows a function or a variable.
pub struct Symbol {
    pub name: String,
    pub linkage: &'static str,
    pub is_import: bool,
}

fn require(is_supported: bool, what: std::fmt::Arguments) -> Result<()> {
    if is_supported { Ok(()) } else { Err(format!("the device does not support the {what}")) }
}

fn is_listed(mut list: impl Iterator<Item = &'static CStr>, name: &str) -> bool {
    list.any(|entry| entry.to_bytes() == name.as_bytes())
}

impl<'a> Declarations<'a> {
    /// Gives false for an instruction that is none of these.
    pub fn record(&mut self, inst: &Instruction<'a>, features: &FeatureSet) -> Result<bool> {
        match inst.op {
            Op::Capability => {
                let capability = inst.choice(0, Capability::from_u32)?;
                require(
                    features.spirv_capabilities().any(|it| it == capability),
                    format_args!("capability {capability:?}"),
                )?;
            }
            Op::Extension => {
                let name = inst.string(0);
                require(is_listed(features.spirv_extensions(), &name), format_args!("extension {name}"))?;
            }
            Op::ExtInstImport => {
                let name = inst.string(0);
                let is_known = is_listed(features.spirv_instruction_sets(), &name) || name.starts_with("NonSemantic.");
                require(is_known, format_args!("instruction set {name}"))?;
                self.instruction_sets.insert(inst.result, name);
            }
            Op::MemoryModel => {
                let addressing = inst.choice(0, AddressingModel::from_u32)?;
                require(addressing == AddressingModel::Physical64, format_args!("addressing model {addressing:?}"))?;
                let memory = inst.choice(1, MemoryModel::from_u32)?;
                require(memory == MemoryModel::OpenCL, format_args!("memory model {memory:?}"))?;
                self.has_memory_model = true;
            }
            Op::EntryPoint => {
                let model = inst.choice(0, ExecutionModel::from_u32)?;
                require(model == ExecutionModel::Kernel, format_args!("execution model {model:?}"))?;
                self.entry_points.push(*inst);
            }
            Op::ExecutionMode | Op::ExecutionModeId => self.modes.entry(inst.word(0)?).or_default().push(inst.skip(1)),
            Op::Name => drop(self.names.insert(inst.word(0)?, inst.string(1))),
            Op::String => drop(self.strings.insert(inst.result, inst.string(0))),
            Op::Decorate | Op::DecorateId => self.decorations.entry(inst.word(0)?).or_default().push(inst.skip(1)),
            Op::GroupDecorate => {
                let shared = self.decorations.get(&inst.word(0)?).cloned().unwrap_or_default();
                inst.rest(1).iter().for_each(|&target| self.decorations.entry(target).or_default().extend(&shared));
            }
            Op::Source => {
                let language = SourceLanguage::from_u32(inst.word(0)?);
                self.is_from_opencl_c |=
                    matches!(language, Some(SourceLanguage::OpenCL_C | SourceLanguage::CPP_for_OpenCL));
            }
            // These name sets of accesses that never overlap, which is only a hint to an optimizer.
            Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL => {}
            Op::Line | Op::NoLine => return Ok(false),
            op => return Ok(op.is_debug() || op.is_annotation() || op == Op::ModuleProcessed),
        }
        Ok(true)
    }

    pub fn check_complete(&self) -> Result<()> {
        if self.has_memory_model { Ok(()) } else { Err("it has no OpMemoryModel".into()) }
    }

    /// The other sets hold only debugging information.
    pub fn is_opencl_set(&self, set: Id) -> Result<bool> {
        Ok(self.instruction_sets.get(&set).ok_or_else(|| format!("%{set} is no instruction set"))? == "OpenCL.std")
    }

    /// The number of an instruction of `NonSemantic.Shader.DebugInfo`, whose versions agree on those that we read.
    pub fn debug_opcode(&self, inst: &Instruction) -> Option<u32> {
        let (Op::ExtInst, &[set, opcode, ..]) = (inst.op, inst.operands) else { return None };
        self.instruction_sets.get(&set)?.starts_with("NonSemantic.Shader.DebugInfo.").then_some(opcode)
    }

    /// The operands of each decoration of this kind.
    pub fn decorations(&self, target: Id, kind: Decoration) -> impl Iterator<Item = Instruction<'a>> {
        let all = self.decorations.get(&target).into_iter().flatten();
        all.filter(move |inst| inst.operands.first() == Some(&(kind as u32))).map(|inst| inst.skip(1))
    }

    pub fn has(&self, target: Id, kind: Decoration) -> bool {
        self.decorations(target, kind).next().is_some()
    }

    /// The first operand of a decoration.
    pub fn number(&self, target: Id, kind: Decoration) -> Option<u32> {
        self.decorations(target, kind).next()?.operands.first().copied()
    }

    pub fn symbol(&self, id: Id) -> Symbol {
        let linked = self.decorations(id, Decoration::LinkageAttributes).next();
        let linked = linked.and_then(|inst| Some((inst.string(0), LinkageType::from_u32(*inst.operands.last()?)?)));
        // A kernel keeps its name for itself.
        let is_free = |name: &str| !name.is_empty() && self.entry_points.iter().all(|entry| entry.string(2) != name);
        let (name, linkage) = match linked.filter(|(name, _)| is_free(name)) {
            Some((name, LinkageType::Import)) => (name, "external"),
            Some((name, LinkageType::Export)) => (name, ""),
            Some((name, LinkageType::LinkOnceODR)) => (name, "weak_odr"),
            None => (format!("{}.{id}", self.names.get(&id).map_or("", String::as_str)), "internal"),
        };
        Symbol { name: format!("@{}", quoted(&name)), linkage, is_import: linkage == "external" }
    }
}
