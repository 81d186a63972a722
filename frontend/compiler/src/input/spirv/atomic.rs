//! Atomic instructions and barriers.
//!
//! As in the builtin library, every update is sequentially consistent and every scope is the whole system. For checking
//! mode, each access also carries the order and the scope that the module asked for.

use rspirv::spirv::{MemorySemantics, Op, Scope};

use super::types::INT;
use super::{Id, Instruction, Result, Translator, Type, TypedValue};
use crate::names::ATOMIC_REQUEST;

/// `CLK_LOCAL_MEM_FENCE` and `CLK_GLOBAL_MEM_FENCE` are this far up in memory semantics.
pub const FENCE_SHIFT: u32 = 8;

/// OpenCL C's `memory_scope`, in the order of SPIR-V's `Scope`.
const MEMORY_SCOPES: [u32; 5] = [3, 2, 1, 4, 0];

// OpenCL C's `memory_order`.
const RELAXED: u32 = 0;
const ACQUIRE: u32 = 2;
const RELEASE: u32 = 3;
const ACQ_REL: u32 = 4;
const SEQ_CST: u32 = 5;

fn update(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::AtomicExchange | Op::AtomicFlagTestAndSet => "xchg",
        Op::AtomicIAdd | Op::AtomicIIncrement => "add",
        Op::AtomicISub | Op::AtomicIDecrement => "sub",
        Op::AtomicSMin => "min",
        Op::AtomicUMin => "umin",
        Op::AtomicSMax => "max",
        Op::AtomicUMax => "umax",
        Op::AtomicAnd => "and",
        Op::AtomicOr => "or",
        Op::AtomicXor => "xor",
        Op::AtomicFAddEXT => "fadd",
        Op::AtomicFMinEXT => "fmin",
        Op::AtomicFMaxEXT => "fmax",
        _ => return None,
    })
}

fn device_scope() -> TypedValue {
    TypedValue::int(&INT, MEMORY_SCOPES[Scope::Device as usize])
}

impl Translator<'_> {
    pub fn atomic(&mut self, inst: &Instruction, ty: &Type) -> Result<Option<TypedValue>> {
        Ok(Some(match inst.op {
            op if let Some(update) = update(op) => {
                let [pointer] = self.operands(inst)?;
                let value = match op {
                    Op::AtomicFlagTestAndSet => TypedValue::int(&INT, 1),
                    Op::AtomicIIncrement | Op::AtomicIDecrement => TypedValue::int(ty, 1),
                    _ => self.value(inst.word(3)?)?,
                };
                let request = self.request(inst)?;
                let old =
                    self.emit(&value.ty, format_args!("atomicrmw {update} {pointer}, {value} seq_cst, {request}"));
                if op == Op::AtomicFlagTestAndSet { self.is_nonzero(&old) } else { old }
            }
            Op::AtomicLoad => {
                let ([pointer], align, request) = (self.operands(inst)?, ty.layout().1, self.request(inst)?);
                self.emit(ty, format_args!("load atomic {ty}, {pointer} seq_cst, align {align}, {request}"))
            }
            Op::AtomicStore | Op::AtomicFlagClear => {
                let [pointer] = self.operands(inst)?;
                let value =
                    if inst.op == Op::AtomicStore { self.value(inst.word(3)?)? } else { TypedValue::zero(&INT) };
                let order = if self.memory_order(inst.word(2)?) == SEQ_CST { "seq_cst" } else { "release" };
                let (align, request) = (value.ty.layout().1, self.request(inst)?);
                self.statement(format_args!("store atomic {value}, {pointer} {order}, align {align}, {request}"))
            }
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                let ([pointer], [value, expected]) = (self.operands(inst)?, self.operands(&inst.skip(4))?);
                let pair = Type::structure([value.ty.clone(), Type::Bool]);
                let request = self.request(inst)?;
                let pair =
                    self.emit(&pair, format_args!("cmpxchg {pointer}, {expected}, {value} seq_cst seq_cst, {request}"));
                self.extract(&pair, 0)?
            }
            Op::ControlBarrier => {
                let name = format!("{}_barrier", self.group_name(inst.word(0)?)?);
                let scope = self.memory_scope(inst.word(1)?);
                let flags = self.fence_flags(inst.word(2)?);
                self.builtin(&name, ty, &[flags.unsigned(), scope.enumeration("memory_scope")])?
            }
            Op::MemoryBarrier => {
                let scope = inst.word(0)?;
                let scope = if self.may_be_unstated(scope) { device_scope() } else { self.memory_scope(scope) };
                let flags = self.fence_flags(inst.word(1)?);
                let order = TypedValue::int(&INT, self.memory_order(inst.word(1)?)).enumeration("memory_order");
                self.builtin(
                    "atomic_work_item_fence",
                    ty,
                    &[flags.unsigned(), order, scope.enumeration("memory_scope")],
                )?
            }
            _ => return Ok(None),
        }))
    }

    /// The metadata that keeps an atomic instruction's scope and semantics.
    fn request(&self, inst: &Instruction) -> Result<String> {
        let (scope, order) = (inst.word(1)?, self.memory_order(inst.word(2)?));
        let is_unstated = self.may_be_unstated(scope);
        let scope = if is_unstated { device_scope() } else { self.memory_scope(scope) };
        let is_legacy = is_unstated && order == RELAXED;
        Ok(format!("!{ATOMIC_REQUEST} !{{i32 {order}, {scope}, i1 {is_legacy}}}"))
    }

    /// Compilers of OpenCL C write `Workgroup` where the source names no scope, as with the atomics and fences of 1.x,
    /// although those reach the whole device.
    fn may_be_unstated(&self, scope: Id) -> bool {
        self.declared.is_from_opencl_c && self.number(scope) == Ok(Scope::Workgroup as u64)
    }

    /// Semantics that are no constant are taken to be the strongest.
    fn memory_order(&self, semantics: Id) -> u32 {
        let semantics = MemorySemantics::from_bits_retain(self.number(semantics).unwrap_or(u64::MAX) as u32);
        let orders = [
            (MemorySemantics::SEQUENTIALLY_CONSISTENT, SEQ_CST),
            (MemorySemantics::ACQUIRE_RELEASE, ACQ_REL),
            (MemorySemantics::ACQUIRE | MemorySemantics::RELEASE, ACQ_REL),
            (MemorySemantics::ACQUIRE, ACQUIRE),
            (MemorySemantics::RELEASE, RELEASE),
        ];
        orders.iter().find(|(bits, _)| semantics.contains(*bits)).map_or(RELAXED, |&(_, order)| order)
    }

    /// A scope that is no constant is taken to be the widest.
    fn memory_scope(&self, scope: Id) -> TypedValue {
        let known = self.number(scope).ok().and_then(|scope| MEMORY_SCOPES.get(scope as usize));
        TypedValue::int(&INT, *known.unwrap_or(&MEMORY_SCOPES[Scope::CrossDevice as usize]))
    }

    fn fence_flags(&self, semantics: Id) -> TypedValue {
        let bits = self.number(semantics).unwrap_or(u64::MAX) >> FENCE_SHIFT;
        // The flag for images follows the other two, where its bit in the semantics leaves a gap.
        TypedValue::int(&INT, bits & 3 | bits >> 1 & 4)
    }
}
