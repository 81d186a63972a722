//! What the source asked of atomics, fences and asynchronous copies.
//!
//! The library gives every atomic the strongest order and makes every copy at once, so its code no longer shows that.
//! These builtins are therefore inlined last, and each of their accesses carries the intent of its call.

use bitflags::bitflags;

use super::access::CheckedAccess;
use crate::llvm::{Module, Opcode, Value};
use crate::mangle;
use crate::names::ATOMIC_REQUEST;
use crate::passes::attributes::is_builtin;

const METADATA: &str = "clift.intent";

// The values of OpenCL C's enumerations and flags.
const ORDER_RELAXED: i64 = 0;
const ORDER_ACQUIRE: i64 = 2;
const ORDER_RELEASE: i64 = 3;
const SCOPE_DEVICE: i64 = 2;
const SCOPE_ALL_DEVICES: i64 = 3;
pub const LOCAL_FENCE: u32 = 1;
/// Global memory and images.
pub const GLOBAL_FENCE: u32 = 2 | 4;

bitflags! {
    #[derive(Clone, Copy, PartialEq)]
    pub struct Intent: u32 {
        /// The access is part of an asynchronous copy.
        const COPY = 1 << 0;
        /// An atomic of OpenCL 1.x, which names no order and no scope.
        const LEGACY = 1 << 1;
        const ACQUIRES = 1 << 2;
        const RELEASES = 1 << 3;
        /// Its scope reaches beyond the work-group.
        const WIDE = 1 << 4;
        /// The program looks at the atomic's result.
        const OBSERVED = 1 << 5;
    }
}

impl Intent {
    /// An order that is no constant counts as the strongest.
    fn of_order(order: Value) -> Self {
        match order.as_signed() {
            Some(ORDER_RELAXED) => Self::empty(),
            Some(ORDER_ACQUIRE) => Self::ACQUIRES,
            Some(ORDER_RELEASE) => Self::RELEASES,
            _ => Self::ACQUIRES | Self::RELEASES,
        }
    }

    fn of_scope(scope: Value) -> Self {
        let is_wide = scope.as_signed().is_none_or(|scope| [SCOPE_DEVICE, SCOPE_ALL_DEVICES].contains(&scope));
        if is_wide { Self::WIDE } else { Self::empty() }
    }

    fn strongest(instruction: Value) -> Self {
        let observed = if instruction.users().next().is_some() { Self::OBSERVED } else { Self::empty() };
        Self::ACQUIRES | Self::RELEASES | Self::WIDE | observed
    }

    /// An atomic instruction that came from no builtin and from no SPIR-V counts as the strongest.
    pub fn of(instruction: Value) -> Self {
        match instruction.attached(METADATA).first().and_then(|bits| bits.as_signed()) {
            Some(bits) => Self::from_bits_truncate(bits as u32),
            None if instruction.is_atomic() => Self::strongest(instruction),
            None => Self::empty(),
        }
    }

    /// What an atomic instruction of SPIR-V asked for.
    fn of_request(instruction: Value) -> Option<Self> {
        let [order, scope, is_legacy] = instruction.attached(ATOMIC_REQUEST)[..] else { return None };
        let asked = if is_legacy.is_blank() { Self::of_order(order) } else { Self::LEGACY };
        Some(asked | Self::of_scope(scope) | Self::strongest(instruction) & Self::OBSERVED)
    }

    fn of_call(call: Value, name: &str, parameters: &str) -> Self {
        if is_copy(name) {
            return Self::COPY;
        }
        let mut intent = Self::strongest(call);
        // A comparison also tells its result through a pointer.
        intent.set(Self::OBSERVED, intent.contains(Self::OBSERVED) || name.contains("compare_exchange"));
        if !parameters.contains("_Atomic") {
            return (intent & Self::OBSERVED) | Self::LEGACY | Self::WIDE;
        }
        let mut last = call.argument_count();
        if parameters.contains("memory_scope") {
            last -= 1;
            intent = (intent - Self::WIDE) | Self::of_scope(call.operand(last));
        }
        if parameters.contains("memory_order") {
            let orders = if name.contains("compare_exchange") { 2 } else { 1 };
            intent = (intent - Self::ACQUIRES - Self::RELEASES) | Self::of_order(call.operand(last - orders));
        }
        intent
    }
}

/// The plain name of a builtin, such as `barrier`.
pub fn builtin_name(function: Value) -> Option<String> {
    mangle::split(&function.name()).filter(|_| is_builtin(function)).map(|(name, _)| name.into())
}

pub fn is_copy(name: &str) -> bool {
    name.starts_with("async_work_group_") && name.contains("copy") && !name.ends_with("fence")
}

/// Whether a builtin is an asynchronous copy, or orders such copies.
pub fn concerns_copies(name: &str) -> bool {
    name.starts_with("async_work_group_") || name == "wait_group_events"
}

pub fn has_intent(function: Value) -> bool {
    let is_atomic = |name: &str| name.starts_with("atom") && name != "atomic_work_item_fence";
    builtin_name(function).is_some_and(|name| is_atomic(&name) || concerns_copies(&name))
}

pub fn inline_atomics_and_copies(module: &Module, function: Value) {
    for atomic in function.instructions().filter(|instruction| instruction.is_atomic()) {
        if let Some(intent) = Intent::of_request(atomic) {
            atomic.attach(METADATA, module.context.int(32).int(intent.bits().into()));
        }
    }
    let calls: Vec<_> =
        function.calls().filter(|&(_, callee)| has_intent(callee) && !callee.is_declaration()).collect();
    for &(call, callee) in calls.iter().rev() {
        // One of these builtins may call another.
        while let Some((inner, _)) = callee.calls().find(|&(_, inner)| has_intent(inner))
            && inner.inline()
        {}
        let mangled = callee.name();
        let (name, parameters) = mangle::split(&mangled).unwrap_or_default();
        let intent = module.context.int(32).int(Intent::of_call(call, name, parameters).bits().into());
        for access in CheckedAccess::all(module, callee) {
            if access.instruction.is_atomic() || is_copy(name) {
                access.instruction.attach(METADATA, intent);
            }
        }
        call.inline();
    }
    if !calls.is_empty() {
        function.run_passes(c"mem2reg");
    }
}

/// A fence, by itself or as part of a barrier.
#[derive(Clone, Copy)]
pub struct Fence {
    /// The kinds of memory that it orders.
    pub flags: Value,
    pub intent: Intent,
    pub barrier: Option<BarrierScope>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum BarrierScope {
    Group,
    SubGroup,
}

impl Fence {
    pub fn is_made_by(function: Value) -> bool {
        builtin_name(function)
            .is_some_and(|name| name.ends_with("barrier") || name.ends_with("_fence") && name != "get_fence")
    }

    /// `has_barrier` tells the functions that make the whole group wait. One that names no flags, as a reduction does,
    /// orders local memory.
    pub fn of(module: &Module, instruction: Value, has_barrier: &dyn Fn(Value) -> bool) -> Option<Self> {
        let flags = |bits: u32| module.context.int(32).int(bits.into());
        let both = Intent::ACQUIRES | Intent::RELEASES;
        if instruction.is(Opcode::LLVMFence) {
            return Some(Self { flags: flags(LOCAL_FENCE | GLOBAL_FENCE), intent: both | Intent::WIDE, barrier: None });
        }
        let callee = instruction.callee()?;
        let barrier = has_barrier(callee).then_some(BarrierScope::Group);
        if !Self::is_made_by(callee) {
            return barrier.map(|_| Self { flags: flags(LOCAL_FENCE), intent: both, barrier });
        }
        let last = instruction.operand(instruction.argument_count().checked_sub(1)?);
        let scope = if instruction.argument_count() > 1 { Intent::of_scope(last) } else { Intent::empty() };
        let (intent, barrier) = match &*builtin_name(callee)? {
            "atomic_work_item_fence" => (Intent::of_order(instruction.operand(1)) | scope, None),
            "sub_group_barrier" => (both | scope, Some(BarrierScope::SubGroup)),
            "read_mem_fence" => (Intent::ACQUIRES | Intent::WIDE, None),
            "mem_fence" | "write_mem_fence" => (both | Intent::WIDE, None),
            _ => (both | scope, barrier),
        };
        Some(Self { flags: instruction.operand(0), intent, barrier })
    }
}
