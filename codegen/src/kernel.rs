//! A kernel, and the code compiled for the kinds of launch that it has met.

use std::cmp::Reverse;
use std::hash::Hash;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use clift_ir::{Func, Global, Query, Space};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::usage::{Usages, Uses};
use crate::code::Code;
use crate::emit::{self, Target};
use crate::hot::Heat;
use crate::passes::bind::Binding;
use crate::pipeline::{self, Emitter, Specialized};
use crate::plan::{Plan, Variant};
use crate::region::Region;
use crate::wide::{self, Isa};
use crate::{Argument, Assembler, Error, Launch, MAX_GROUP_SIZE, NdRange, Program, SCRATCH_ALIGN, Widening};

/// It fills the batches of most kernels.
const PREFERRED_GROUP_MULTIPLE: u32 = 16;
/// Two registers to a value.
const DEFAULT_SUB_GROUP_SIZE: u32 = 8;
/// A group whose batches are suspended holds all their private memory at once, up to this much.
const GROUP_PRIVATE_LIMIT: u64 = 256 << 20;

/// What is known of a kernel before it is compiled.
#[derive(Clone, Copy, Debug)]
pub struct Facts {
    /// Bytes of local variables, arguments aside.
    pub local_size: u64,
    /// Bytes of private memory for each work-item.
    pub private_size: u64,
    pub max_group_size: u64,
    pub preferred_group_multiple: u32,
    /// Sub-groups take consecutive linear local ids, and only a group's last one may be smaller.
    pub sub_group_size: u32,
    /// A loop may wait for another work-group or for the host. Each task of such a kernel is one work-group.
    pub may_wait: bool,
}

pub struct Kernel {
    pub(crate) program: Arc<Program>,
    pub(crate) entry: Func,
    pub(crate) usages: Usages,
    local_offsets: FxHashMap<Global, u64>,
    /// The size and alignment of all local variables together.
    local_variables: Region,
    facts: Facts,
    specializations: Memo<SmallVec<[Binding; 8]>, Specialization>,
}

pub(crate) struct Specialization {
    source: Specialized,
    variants: Memo<Variant, Compiled>,
    /// By the variant of the full-width code, and whether a rival streams.
    heats: Memo<(Variant, bool), Heat>,
}

/// One variant's code.
pub(crate) struct Compiled {
    pub program: Arc<Program>,
    pub variant: Variant,
    pub emitter: Emitter,
    pub uses: Uses,
    pub code: Code,
    pub frame_size: u64,
    pub frame_align: u64,
}

impl Kernel {
    pub(crate) fn new(program: Arc<Program>, entry: Func, required_sub_group_size: Option<u32>) -> Self {
        let module = &program.module;
        let usages = Usages::new(&module.functions, entry);
        let usage = &usages[entry];
        let mut local = Region::default();
        let mut locals: Vec<_> = usage.globals.iter().map(|&id| (id, &module.globals[id])).collect();
        locals.retain(|(_, data)| data.space == Space::Local);
        // Variables aligned to more than a page go first, where the gap before them is not counted as local memory.
        locals.sort_by_key(|(_, data)| Reverse(data.align.max(SCRATCH_ALIGN as u32)));
        let local_offsets =
            locals.iter().map(|&(id, data)| (id, local.reserve(data.size, data.align.into()))).collect();
        let slots = usage.functions.iter().flat_map(|&id| module.functions[id].slots.values());
        let private_size = slots.fold(0, |total: u64, slot| total.saturating_add(slot.stride()));
        let held_at_once = if usage.uses.intersects(Uses::SUSPENDING) { private_size.max(1) } else { 1 };
        let facts = Facts {
            local_size: local.end(),
            private_size,
            max_group_size: 1 << (GROUP_PRIVATE_LIMIT / held_at_once).clamp(1, MAX_GROUP_SIZE).ilog2(),
            preferred_group_multiple: PREFERRED_GROUP_MULTIPLE,
            sub_group_size: required_sub_group_size.unwrap_or(DEFAULT_SUB_GROUP_SIZE),
            may_wait: usage.uses.contains(Uses::WAITING_BEYOND_GROUP),
        };
        Self { program, entry, usages, local_offsets, local_variables: local, facts, specializations: Memo::default() }
    }

    pub fn facts(&self) -> Facts {
        self.facts
    }

    /// Compiles what this launch needs, if no earlier one did. It takes milliseconds and up to a megabyte of stack
    /// then, and well under a microsecond otherwise.
    pub fn prepare(&self, range: &NdRange, arguments: &[Argument], environment: u64) -> Result<Launch, Error> {
        let bindings: SmallVec<_> = arguments.iter().map(Argument::binding).collect();
        let target = || Target::new(self.program.settings.cpu_level);
        let specialization = self.specializations.get_or_make(&bindings, || {
            let source = self.contain(|| pipeline::specialize(self, &bindings, target()))?;
            Ok(Specialization { source, variants: Memo::default(), heats: Memo::default() })
        })?;
        let source = &specialization.source;
        let plan = Plan::new(range, source.needs);
        let emit = |lowered: &_| emit::emit(lowered, target(), self.program.settings.host_function);
        let compile = || self.contain(|| pipeline::compile(self, source, plan.variant, Emitter::Cranelift, emit));
        let compiled = specialization.variants.get_or_make(&plan.variant, compile)?;
        Ok(Launch::new(compiled, specialization.widening(plan), self.local_variables, &plan, arguments, environment))
    }

    /// As `prepare`, but gives nothing if it would have to compile.
    pub fn prepare_compiled(&self, range: &NdRange, arguments: &[Argument], environment: u64) -> Option<Launch> {
        let specialization = self.specializations.get(&arguments.iter().map(Argument::binding).collect())?;
        let plan = Plan::new(range, specialization.source.needs);
        let compiled = specialization.variants.get(&plan.variant)?;
        Some(Launch::new(compiled, specialization.widening(plan), self.local_variables, &plan, arguments, environment))
    }

    /// Makes the full-width code that one of this kernel's launches asked for, and gives its addresses. It takes tens
    /// of milliseconds or more; launches go on meanwhile.
    pub fn widen(&self, widening: Widening, assemble: Assembler) -> Result<std::ops::Range<usize>, Error> {
        let settings = self.program.settings;
        let isa = Isa::new(settings.cpu_level).expect("launches ask only where there is a wider instruction set");
        let emit = |lowered: &_| wide::emit(lowered, isa, settings.host_function, assemble);
        let compiled = self.contain(|| {
            pipeline::compile(self, &widening.specialization.source, widening.variant, Emitter::Wide, emit)
        })?;
        let addresses = compiled.code.addresses();
        widening.heat.enter(Arc::new(compiled));
        Ok(addresses)
    }

    pub(crate) fn name(&self) -> String {
        self.program.module.functions[self.entry].name.clone()
    }

    /// The memory that a variable lies in, and its offset there.
    pub(crate) fn place(&self, global: Global) -> (Query, u64) {
        match self.local_offsets.get(&global) {
            Some(&offset) => (Query::LocalStart, offset),
            None => (Query::Data, self.program.offsets[global]),
        }
    }

    /// Turns a panic of ours or Cranelift's into an error.
    pub(crate) fn contain<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            let reason = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(Error::Internal { kernel: self.name(), reason: reason.unwrap_or("a panic").into() })
        })
    }
}

impl Specialization {
    fn widening(self: Arc<Self>, plan: Plan) -> Option<Widening> {
        let variant = plan.wide?;
        let sized = |variant: Variant| (variant, self.source.wide_size(variant.width));
        let make = || Ok(Heat::new(plan.contenders().map(sized)));
        let heat = self.heats.get_or_make(&(variant, plan.may_stream), make).ok()?;
        Some(Widening { specialization: self, variant, heat })
    }
}

/// Results that are made once. Looking one up never waits for another to be made.
struct Memo<K, V> {
    made: RwLock<FxHashMap<K, Arc<V>>>,
    making: Mutex<()>,
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self { made: RwLock::default(), making: Mutex::default() }
    }
}

impl<K: Clone + Eq + Hash, V> Memo<K, V> {
    fn get(&self, key: &K) -> Option<Arc<V>> {
        self.made.read().unwrap_or_else(PoisonError::into_inner).get(key).cloned()
    }

    fn get_or_make(&self, key: &K, make: impl FnOnce() -> Result<V, Error>) -> Result<Arc<V>, Error> {
        if let Some(value) = self.get(key) {
            return Ok(value);
        }
        let _turn = self.making.lock().unwrap_or_else(PoisonError::into_inner);
        let value = self.get(key).map_or_else(|| make().map(Arc::new), Ok)?;
        self.made.write().unwrap_or_else(PoisonError::into_inner).insert(key.clone(), Arc::clone(&value));
        Ok(value)
    }
}
