//! A kernel, and the code compiled for the kinds of launch that it has met.

use std::cmp::Reverse;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use clift_abi::scratch::SCRATCH_ALIGN;
use clift_ir::{Func, Global, Space};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::code::LoadedCode;
use super::debugging::DebuggedVariant;
use super::launch::{Launch, LaunchArgument, LaunchInputs};
use super::memo::Memo;
use super::program::JitProgram;
use super::stages::{Stages, TierUp};
use crate::analysis::constructs::Constructs;
use crate::analysis::summary::Summaries;
use crate::backend::cranelift::{self, CraneliftIsa};
use crate::backend::llvm;
use crate::backend::object::ObjectCode;
use crate::describe::{CodeDescription, CodeRole, SourceFacts, UnwindLayout};
use crate::error::Error;
use crate::passes::lower::frame::MemoryLayout;
use crate::passes::specialize::bind::Binding;
use crate::pipeline::{self, Lowered, PipelineInput, Specialized};
use crate::plan::{KernelInfo, Plan, Variant};
use crate::settings::Assembler;
use crate::target::BackEnd;

/// A group whose batches are suspended holds all their private memory at once, up to this much. An estimate of what
/// each thread can spare.
const GROUP_PRIVATE_LIMIT: u64 = 256 << 20;

pub struct JitKernel {
    pub(super) program: Arc<JitProgram>,
    entry: Func,
    summaries: Summaries,
    local_offsets: FxHashMap<Global, u64>,
    /// The size and alignment of all local variables together.
    local_variables: MemoryLayout,
    info: KernelInfo,
    specializations: Memo<SmallVec<[Binding; 8]>, Specialization>,
}

/// A kernel's code for one set of bindings.
pub(super) struct Specialization {
    pub specialized: Specialized,
    /// The baseline tier's code.
    variants: Memo<Variant, CompiledVariant>,
    /// The optimizing tier's code.
    pub stages: Stages,
}

pub(super) struct CompiledVariant {
    pub program: Arc<JitProgram>,
    pub variant: Variant,
    pub back_end: BackEnd,
    pub is_tailored: bool,
    pub constructs: Constructs,
    pub code: LoadedCode,
    /// The private memory of one batch.
    pub frame: MemoryLayout,
    /// Present in the debugging tier.
    pub debugged: Option<DebuggedVariant>,
}

impl JitKernel {
    pub(super) fn new(program: Arc<JitProgram>, entry: Func, required_sub_group_size: Option<u32>) -> Self {
        let module = &program.module;
        let summaries = Summaries::new(&module.functions, entry);
        let summary = &summaries[entry];

        let mut locals: Vec<_> = summary.globals.iter().map(|&id| (id, &module.globals[id])).collect();
        locals.retain(|(_, data)| data.space == Space::Local);
        // Variables aligned to more than a page go first, where the gap before them is not counted as local memory.
        locals.sort_by_key(|(_, data)| Reverse(data.align.max(SCRATCH_ALIGN as u32)));
        let mut local_variables = MemoryLayout::default();
        let local_offsets =
            locals.iter().map(|&(id, data)| (id, local_variables.reserve(data.size, data.align.into()))).collect();

        let slots = summary.functions.iter().flat_map(|&id| module.functions[id].slots.values());
        let private_size = slots.fold(0, |total: u64, slot| total.saturating_add(slot.stride()));
        let held_at_once = if summary.constructs.intersects(Constructs::SUSPENDING) { private_size.max(1) } else { 1 };
        let groups = program.settings.groups;
        let info = KernelInfo {
            local_size: local_variables.end(),
            private_size,
            max_group_size: groups.max_size.min(1 << (GROUP_PRIVATE_LIMIT / held_at_once).max(1).ilog2()),
            preferred_group_multiple: groups.preferred_multiple,
            sub_group_size: required_sub_group_size.unwrap_or(groups.default_sub_group_size),
            may_wait: summary.constructs.contains(Constructs::WAITING_BEYOND_GROUP),
        };
        Self { program, entry, summaries, local_offsets, local_variables, info, specializations: Memo::default() }
    }

    pub fn info(&self) -> KernelInfo {
        self.info
    }

    /// Compiles what this launch needs, if no earlier one did. That takes milliseconds and up to a megabyte of stack.
    /// Otherwise the call takes well under a microsecond.
    pub fn prepare(&self, inputs: LaunchInputs) -> Result<Launch, Error> {
        let bindings: SmallVec<_> = inputs.arguments.iter().map(LaunchArgument::binding).collect();
        let specialization = self.specializations.get_or_make(&bindings, || {
            let specialized = self.contain(|| pipeline::specialize(self.pipeline_input(), &bindings))?;
            let stages = Stages::new(&specialized, &self.program.settings);
            Ok(Specialization { specialized, variants: Memo::default(), stages })
        })?;
        let plan = Plan::new(inputs.range, specialization.specialized.plan_inputs);
        let compiled = specialization.variants.get_or_make(&plan.baseline, || {
            let JitProgram { settings, listener, .. } = &*self.program;
            let emit = |lowered: &Lowered| cranelift::compile(lowered, settings, listener.is_some());
            self.compile(&specialization.specialized, plan.baseline, BackEnd::Cranelift, emit)
        })?;
        Ok(Launch::new(specialization, compiled, self.local_variables, plan, inputs))
    }

    /// As `prepare`, but gives nothing if it would have to compile.
    pub fn prepare_compiled(&self, inputs: LaunchInputs) -> Option<Launch> {
        let specialization =
            self.specializations.get(&inputs.arguments.iter().map(LaunchArgument::binding).collect())?;
        let plan = Plan::new(inputs.range, specialization.specialized.plan_inputs);
        let compiled = specialization.variants.get(&plan.baseline)?;
        Some(Launch::new(specialization, compiled, self.local_variables, plan, inputs))
    }

    /// Makes the optimized code that one of this kernel's launches asked for, and gives its addresses. That takes tens
    /// of milliseconds or more; launches go on meanwhile. Gives nothing if the kernel cannot take that form.
    pub fn tier_up(&self, request: TierUp, assemble: Assembler) -> Result<Option<Range<usize>>, Error> {
        let TierUp { path, variant } = request;
        let settings = &self.program.settings;
        let target = settings.optimizing_target().expect("launches ask only where there is an optimizing tier");
        let general = &path.specialization.specialized;
        let tailor = |facts| self.contain(|| Ok(pipeline::tailor(self.pipeline_input(), general, facts, variant)));
        let tailored = path.stage.facts.as_ref().map(tailor).transpose()?;
        let Some(specialized) = tailored.as_ref().map_or(Some(general), Option::as_ref) else {
            path.stage.tiering.skip();
            return Ok(None);
        };
        let emit = |lowered: &Lowered| llvm::compile(lowered, target, settings.host_function, assemble);
        let compiled = self.compile(specialized, variant, BackEnd::Llvm(target), emit)?;
        let addresses = compiled.code.addresses();
        let fallback = path.stage.doubts_first_code.then_some(path.baseline);
        path.stage.tiering.add_code(Arc::new(compiled), fallback);
        Ok(Some(addresses))
    }

    fn compile(
        &self,
        specialized: &Specialized,
        variant: Variant,
        back_end: BackEnd,
        emit: impl FnOnce(&Lowered) -> Result<ObjectCode, Error>,
    ) -> Result<CompiledVariant, Error> {
        self.contain(|| {
            let lowered = pipeline::lower_fully(self.pipeline_input(), specialized, variant, back_end)?;
            let mut object = emit(&lowered)?;
            if let Some(path) = &self.program.settings.dump_passes {
                _ = std::fs::write(path.with_extension("bin"), &object.bytes);
            }
            let layout = self.finish_unwind_tables(&mut object)?;
            let load = |role| self.load(&object, &lowered, layout.as_ref(), role);
            let mut role = if back_end.is_optimizing() { CodeRole::Optimized } else { CodeRole::Baseline };
            let mut debugged = None;
            if lowered.for_debugger {
                role = CodeRole::Debugged;
                let with_copy = |item| load(CodeRole::OtherWorkItems).map(|copy| (item, copy));
                let chosen = self.program.settings.debugged_item.map(with_copy).transpose()?;
                let stack_use = object.statements.values().map(|function| function.stack_use).sum();
                let entry_offset =
                    object.statements.values().next_back().map_or(0, |outermost| outermost.start as usize);
                debugged = Some(DebuggedVariant { chosen, entry_offset, order: lowered.order, stack_use });
            }
            Ok(CompiledVariant {
                program: self.program.clone(),
                variant,
                back_end,
                is_tailored: specialized.is_tailored(),
                constructs: specialized.plan_inputs.constructs,
                code: load(role)?,
                frame: lowered.frame,
                debugged,
            })
        })
    }

    /// Gives nothing unless the program has a listener.
    fn finish_unwind_tables(&self, object: &mut ObjectCode) -> Result<Option<UnwindLayout>, Error> {
        let start = object.unwind_start.filter(|_| self.program.listener.is_some());
        let layout = start.map(|start| UnwindLayout::finish(&mut object.bytes, start)).transpose();
        layout.map_err(|error| self.internal_error(error.to_string()))
    }

    /// Maps code, and tells the program's listener of it.
    fn load(
        &self,
        object: &ObjectCode,
        lowered: &Lowered,
        layout: Option<&UnwindLayout>,
        role: CodeRole,
    ) -> Result<LoadedCode, Error> {
        let mut code = LoadedCode::new(object)?;
        if let Some((listener, layout)) = self.program.listener.as_ref().zip(layout) {
            let source = SourceFacts {
                module: &self.program.module,
                lowered,
                locations: &object.locations,
                statements: &object.statements,
                local_offsets: &self.local_offsets,
                data_address: self.program.data_address(),
                data_offsets: &self.program.offsets,
            };
            if let Some(announcement) =
                listener.code_loaded(&CodeDescription { role, image: code.bytes(), layout, source })
            {
                code.keep_announcement(announcement);
            }
        }
        Ok(code)
    }

    pub(super) fn pipeline_input(&self) -> PipelineInput<'_> {
        PipelineInput {
            functions: &self.program.module.functions,
            entry: self.entry,
            summaries: &self.summaries,
            info: self.info,
            local_offsets: &self.local_offsets,
            data_offsets: &self.program.offsets,
            settings: &self.program.settings,
            has_fma: CraneliftIsa::of(self.program.settings.cpu_level).has_fma,
            for_debugger: self.program.module.debug.is_some(),
        }
    }

    /// Turns a panic of ours or Cranelift's into an error.
    pub(super) fn contain<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            let reason = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(self.internal_error(reason.unwrap_or("a panic").into()))
        })
    }

    fn internal_error(&self, reason: String) -> Error {
        Error::Internal { kernel: self.program.module.functions[self.entry].name.clone(), reason }
    }
}
