//! What a command does to one piece of memory, in a form that outlives the command.

use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use opencl_sys::*;

use super::order::Step;
use super::region::Region;
use crate::command::{Access, Effect, Target, Work, function_name};
use crate::memory::Kind;
use crate::storage::{Grain, Layout, MapFlags, SvmFacts};
use crate::{Context, Memory};

/// Whose bytes they are. Sub-buffers, images of buffers and buffers on SVM have the storage that they were made from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Storage {
    /// A memory object with no parent, by its own address.
    Object(usize),
    /// An allocation, by its start.
    Svm(usize),
    Host,
}

impl Storage {
    pub fn of_root(root: &Memory) -> Self {
        Self::Object(ptr::from_ref(root).addr())
    }

    /// What a report calls this storage, to say why the host must map it.
    pub fn why_map(self) -> &'static str {
        if matches!(self, Self::Svm(_)) { "coarse-grained SVM" } else { "memory of CL_MEM_USE_HOST_PTR" }
    }
}

/// How the host can reach some storage, other than by a map.
#[derive(Clone)]
pub enum Reach {
    Unreachable,
    /// The storage is at these addresses for the host, which must still map it to use it.
    NeedsMap(Range<usize>),
    /// The host may use it at any time.
    Free,
}

/// One kernel's argument.
#[derive(Clone)]
pub struct Argument {
    pub kernel: Arc<str>,
    pub name: Arc<str>,
    /// The address that the kernel is given, unless its code has told which bytes it can touch from there.
    pub vague_pointer: Option<usize>,
    pub work_items: usize,
    pub has_atomics: bool,
}

#[derive(Clone)]
pub struct Touch {
    pub step: Arc<Step>,
    pub storage: Storage,
    pub reach: Reach,
    /// The bytes as the device has them. For a kernel they are only a bound.
    pub region: Region,
    /// The same bytes where the host finds them.
    pub host_region: Region,
    pub access: Access,
    pub may_read: bool,
    pub may_write: bool,
    pub argument: Option<Argument>,
    /// The command names the bytes by an address, not by a memory object.
    pub is_by_address: bool,
    /// The device's address of the object's or allocation's first byte.
    origin: usize,
    noun: &'static str,
}

impl Touch {
    pub fn all(step: &Arc<Step>, work: &dyn Work, context: &Context) -> Vec<Self> {
        let mut touches = Vec::new();
        work.effects(context, &mut |effect| touches.extend(Self::new(step, effect, context)));
        touches
    }

    /// Pipes order their own accesses, and a migration changes no byte.
    pub fn new(step: &Arc<Step>, effect: Effect, context: &Context) -> Option<Self> {
        let (base, host_base, noun) = match effect.target {
            _ if effect.access == Access::Migrate => return None,
            Target::Object(memory) => match memory.kind() {
                Kind::Buffer => (memory.address(), memory.host_address(), "a buffer"),
                Kind::Image(_) => (memory.address(), memory.host_address(), "an image"),
                Kind::Pipe(_) => return None,
            },
            Target::Address(address) => (address, address, "the host's memory"),
        };
        let (storage, reach, origin, noun) = match (effect.target, context.svm.facts_at(base)) {
            (Target::Object(_), Some(svm)) => (Storage::Svm(svm.extent.start), reach_of_svm(svm), base, noun),
            (Target::Object(memory), None) => {
                (Storage::of_root(memory.root().0), reach_of(memory.root().0), base, noun)
            }
            (Target::Address(_), Some(svm)) => {
                let start = svm.extent.start;
                (Storage::Svm(start), reach_of_svm(svm), start, "an SVM allocation")
            }
            (Target::Address(_), None) => (Storage::Host, Reach::Free, base, noun),
        };
        let narrowed =
            effect.argument.and_then(|argument| argument.span).and_then(|span| narrow(effect.layout, base, span));
        let layout = narrowed.unwrap_or(effect.layout);
        let may_read = matches!(effect.access, Access::Read | Access::Modify | Access::ModifyWithChecks);
        Some(Self {
            step: step.clone(),
            storage,
            reach,
            region: Region { base, layout },
            host_region: Region { base: host_base, layout },
            access: effect.access,
            may_read: may_read && effect.argument.is_none_or(|argument| argument.may_read),
            may_write: effect.access.may_write() && effect.argument.is_none_or(|argument| argument.may_write),
            argument: effect.argument.map(|argument| Argument {
                kernel: argument.kernel.into(),
                name: argument.name.into(),
                vague_pointer: narrowed.is_none().then_some(argument.address),
                work_items: argument.work_items as usize,
                has_atomics: argument.has_atomics,
            }),
            is_by_address: matches!(effect.target, Target::Address(_)),
            origin,
            noun,
        })
    }

    /// Whether the region is only a bound on what is touched, as it is for a kernel or the host's code.
    pub fn is_bound(&self) -> bool {
        self.argument.is_some() || self.access == Access::Modify
    }

    /// The flags of the mapping that the command opens.
    pub fn map_flags(&self) -> Option<MapFlags> {
        if let Access::Map(flags) = self.access { Some(flags) } else { None }
    }

    /// Whether these are the host's bytes in a transfer between a memory object and the host.
    pub fn is_hosts_side(&self) -> bool {
        let is_on_svm = matches!(self.step.kind, CL_COMMAND_SVM_MEMCPY | CL_COMMAND_SVM_MEMFILL);
        self.is_by_address && self.argument.is_none() && !is_on_svm
    }

    /// Where an address of the device's lies in the object.
    pub fn offset_of(&self, address: usize) -> usize {
        address.saturating_sub(self.origin)
    }

    /// The same for an address of the host's.
    pub fn offset_of_hosts(&self, address: usize) -> usize {
        self.offset_of(address - self.host_region.base + self.region.base)
    }

    /// What a report calls the command.
    pub fn subject(&self) -> String {
        match &self.argument {
            Some(argument) => format!("the launch of `{}`", argument.kernel),
            None => function_name(self.step.kind).into(),
        }
    }

    /// What a report calls the memory.
    pub fn object(&self) -> String {
        self.argument.as_ref().map_or(self.noun.into(), |argument| format!("argument `{}`", argument.name))
    }
}

/// The part of a kernel's whole argument that lies within these addresses.
fn narrow(whole: Layout, base: usize, (start, end): (usize, usize)) -> Option<Layout> {
    // The bounds hold for indices of 32 bits. The size of the host's own memory is unknown.
    (1..1 << 31).contains(&whole.size()).then_some(())?;
    let [start, end] = [start, end].map(|address| address.saturating_sub(base).min(whole.size()));
    Some(Layout::linear(start, end - start))
}

fn reach_of_svm(svm: SvmFacts) -> Reach {
    if svm.grain == Grain::Coarse { Reach::NeedsMap(svm.extent) } else { Reach::Free }
}

pub fn reach_of(root: &Memory) -> Reach {
    match root.host_pointer() {
        // Any kernel may write a buffer whose address is known.
        Some(_) if root.has_device_address() => Reach::Free,
        Some(start) => Reach::NeedsMap(start..start + root.size()),
        None => Reach::Unreachable,
    }
}
