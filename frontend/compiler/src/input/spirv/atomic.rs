//! Atomic instructions and barriers.
//!
//! As in the builtin library, every update is sequentially consistent and every scope is the whole system.

use rspirv::spirv::{MemorySemantics, Op, Scope};

use super::types::INT;
use super::{Id, Instruction, Result, Translator, Type, TypedValue};

/// `CLK_LOCAL_MEM_FENCE` and `CLK_GLOBAL_MEM_FENCE` are this far up in memory semantics.
pub const FENCE_SHIFT: u32 = 8;

/// OpenCL C's `memory_scope`, in the order of SPIR-V's `Scope`.
const MEMORY_SCOPES: [u32; 5] = [3, 2, 1, 4, 0];
const MEMORY_ORDER_SEQ_CST: u32 = 5;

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
                let old = self.emit(&value.ty, format_args!("atomicrmw {update} {pointer}, {value} seq_cst"));
                if op == Op::AtomicFlagTestAndSet { self.is_nonzero(&old) } else { old }
            }
            Op::AtomicLoad => {
                let [pointer] = self.operands(inst)?;
                self.emit(ty, format_args!("load atomic {ty}, {pointer} seq_cst, align {}", ty.layout().1))
            }
            Op::AtomicStore | Op::AtomicFlagClear => {
                let [pointer] = self.operands(inst)?;
                let value =
                    if inst.op == Op::AtomicStore { self.value(inst.word(3)?)? } else { TypedValue::zero(&INT) };
                let strongest = u64::from(MemorySemantics::SEQUENTIALLY_CONSISTENT.bits());
                let is_weaker = self.number(inst.word(2)?).is_ok_and(|semantics| semantics & strongest == 0);
                let order = if is_weaker { "release" } else { "seq_cst" };
                self.statement(format_args!("store atomic {value}, {pointer} {order}, align {}", value.ty.layout().1))
            }
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                let ([pointer], [value, expected]) = (self.operands(inst)?, self.operands(&inst.skip(4))?);
                let pair = Type::structure([value.ty.clone(), Type::Bool]);
                let pair = self.emit(&pair, format_args!("cmpxchg {pointer}, {expected}, {value} seq_cst seq_cst"));
                self.extract(&pair, 0)?
            }
            Op::ControlBarrier => {
                let name = format!("{}_barrier", self.group_name(inst.word(0)?)?);
                let scope = self.memory_scope(inst.word(1)?);
                let flags = self.fence_flags(inst.word(2)?);
                self.builtin(&name, ty, &[flags.unsigned(), scope.enumeration("memory_scope")])?
            }
            Op::MemoryBarrier => {
                let scope = self.memory_scope(inst.word(0)?);
                let flags = self.fence_flags(inst.word(1)?);
                let order = TypedValue::int(&INT, MEMORY_ORDER_SEQ_CST).enumeration("memory_order");
                self.builtin(
                    "atomic_work_item_fence",
                    ty,
                    &[flags.unsigned(), order, scope.enumeration("memory_scope")],
                )?
            }
            _ => return Ok(None),
        }))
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
