//! Atomics and calls of the driver, which the active lanes make in turn.

use std::mem::offset_of;

use clift_ir::{AtomicOp, Op, Space, Type, Value};

use super::control::list;
use super::writer::{LlvmType, LlvmWriter, Operand};
use crate::context::TaskContext;
use crate::order::{BitSwap, swaps_into_turns};

/// An atomic addition or subtraction of an amount that all lanes share.
#[derive(Clone, Copy)]
struct Count {
    pointer: Value,
    amount: Value,
    space: Space,
}

impl LlvmWriter<'_> {
    /// Runs an instruction in a loop over the active lanes, with what varies in it on the stack.
    pub fn for_active(&mut self, value: Value, mask: Option<Value>) -> Operand {
        let op = self.function.op(value);
        let mut operands = Vec::new();
        op.for_each_operand(|operand| operands.push(operand));
        if self.shapes.is_uniform(value) {
            let scalars: Vec<_> = operands.into_iter().map(|operand| self.scalar(operand)).collect();
            return self.for_one_lane(op, &scalars);
        }
        if let Some(results) = self.add_for_all(value, mask) {
            return results;
        }
        let spill = |w: &mut Self, lanes: &Operand| {
            let slot = w.alloca(lanes.ty);
            w.statement(format_args!("store {lanes}, {slot}, align 16"));
            slot
        };
        let spill_varying = |operand| {
            let lanes = (!self.shapes.is_uniform(operand)).then(|| self.vector(operand));
            (operand, lanes.map(|lanes| spill(self, &lanes)))
        };
        let sources: Vec<_> = operands.into_iter().map(spill_varying).collect();
        let ty = self.held_type(value);
        let results = spill(self, &ty.named("zeroinitializer"));
        let lane_key = if matches!(op, Op::Host(..)) { 0 } else { self.lane_key };
        // Nothing can tell one addition from several in a row, so all lanes that count at one address share a turn.
        let pointers = self.as_count(value).filter(|count| count.space != Space::Local && !self.used[value]);
        let pointers = pointers.map(|count| self.vector(count.pointer));
        let mut bits = self.bits(mask);
        for BitSwap { lower, distance } in swaps_into_turns(lane_key, self.width) {
            let rising = self.binary_with("and", &bits, lower);
            let risen = self.binary_with("shl", &rising, distance);
            let falling = self.binary_with("lshr", &bits, distance);
            let fallen = self.binary_with("and", &falling, lower);
            bits = self.binary("or", &risen, &fallen);
        }

        let before = self.fresh();
        let round = self.fresh();
        let after = self.fresh();
        let rest = self.fresh();
        for label in [&before, &round] {
            self.statement(format_args!("br label {label}"));
            self.label(label);
        }
        let left = self.inst(bits.ty, format_args!("phi i64 [{}, {before}], [{rest}, {round}]", bits.name));
        let turn = self.intrinsic(left.ty, "cttz", format_args!("{left}, i1 true"));
        let lane = if lane_key == 0 { turn } else { self.binary_with("xor", &turn, lane_key) };
        let element_of = |w: &mut Self, slot: &Operand, ty: &str| {
            w.inst(slot.ty, format_args!("getelementptr {ty}, {slot}, {lane}"))
        };
        let read = |(operand, slot): (Value, Option<Operand>)| {
            let Some(slot) = slot else { return self.scalar(operand) };
            let ty = LlvmType::scalar(self.function.ty(operand));
            let at = element_of(self, &slot, ty.element);
            self.inst(ty, format_args!("load {ty}, {at}"))
        };
        let mut scalars: Vec<_> = sources.into_iter().map(read).collect();
        let mut others = self.binary_with("add", &left, -1);
        if let Some(pointers) = &pointers {
            let this_pointer = self.splat(&scalars[0]);
            let are_same = self.binary("icmp eq", pointers, &this_pointer);
            let same = self.predicate_bits(&are_same);
            let served = self.binary("and", &same, &left);
            scalars[1] = self.times_lanes(&scalars[1], &served);
            others = self.binary_with("xor", &same, -1);
        }
        let result = self.for_one_lane(op, &scalars);
        let at = element_of(self, &results, ty.element);
        self.statement(format_args!("store {result}, {at}"));
        self.statement(format_args!("{rest} = and {left}, {}", others.name));
        let more = self.binary_with("icmp ne", &left.ty.named(rest), 0);
        self.statement(format_args!("br {more}, label {round}, label {after}"));
        self.label(&after);
        self.inst(ty, format_args!("load {ty}, {results}, align 16"))
    }

    /// Gives nothing where the lanes' order is shuffled.
    fn as_count(&self, value: Value) -> Option<Count> {
        let Op::Atomic { op: AtomicOp::Add | AtomicOp::Sub, pointer, value: amount, space } = *self.function.op(value)
        else {
            return None;
        };
        (self.shapes.is_uniform(amount) && self.lane_key == 0).then_some(Count { pointer, amount, space })
    }

    /// Makes one update of a counter that all lanes share, and gives each lane what it would have got in its turn.
    fn add_for_all(&mut self, value: Value, mask: Option<Value>) -> Option<Operand> {
        let count = self.as_count(value).filter(|count| self.shapes.is_uniform(count.pointer))?;
        let op = self.function.op(value);
        let [pointer, amount] = [count.pointer, count.amount].map(|operand| self.scalar(operand));
        let active = self.bits(mask);
        let total = self.times_lanes(&amount, &active);
        let old = self.for_one_lane(op, &[pointer, total]);

        // Each lane adds up the amounts of the lanes before it, in steps that double.
        let amounts = self.vector(count.amount);
        let zeros = amounts.ty.named("zeroinitializer");
        let is_active = mask.map(|mask| self.predicate(mask));
        let own = is_active.map_or(amounts.clone(), |is_active| self.select(&is_active, &amounts, &zeros));
        let mut sums = own.clone();
        let width = self.width;
        for distance in (0..width.ilog2()).map(|step| 1 << step) {
            let earlier = self.shuffle(&zeros, &sums, width - distance..2 * width - distance);
            sums = self.binary("add", &sums, &earlier);
        }
        let before = self.binary("sub", &sums, &own);
        let old = self.splat(&old);
        Some(self.binary(if matches!(op, Op::Atomic { op: AtomicOp::Add, .. }) { "add" } else { "sub" }, &old, &before))
    }

    /// A scalar times the number of lanes in a mask's bits.
    fn times_lanes(&mut self, amount: &Operand, lanes: &Operand) -> Operand {
        let count = self.intrinsic(lanes.ty, "ctpop", lanes);
        let count = self.cast("trunc", &count, amount.ty);
        self.binary("mul", amount, &count)
    }

    fn for_one_lane(&mut self, op: &Op, operands: &[Operand]) -> Operand {
        match (op, operands) {
            (Op::Host(name, _), _) => {
                let table = self.context_field(offset_of!(TaskContext, hosts));
                let index = self.tables.hosts.number(name.clone());
                let entry = self.offset_by(&table, 8 * index as i64);
                let callee = self.inst(entry.ty, format_args!("load ptr, {entry}"));
                let mut arguments = [&[self.context_field(offset_of!(TaskContext, environment))], operands].concat();
                arguments.resize(6, LlvmType::scalar(Type::I64).constant(0));
                self.inst(LlvmType::scalar(Type::I64), format_args!("call i64 {}({})", callee.name, list(&arguments)))
            }
            // A work-group runs on one thread, so its local memory needs no lock.
            (Op::Atomic { op, space: Space::Local, .. }, [pointer, operand]) => {
                self.update_without_lock(pointer, operand.ty, |w, old| match op.combining() {
                    Some(op) => w.integer_or_float(op, 0, old, operand),
                    None => operand.clone(),
                })
            }
            (Op::CompareExchange { space: Space::Local, .. }, [pointer, expected, new]) => {
                self.update_without_lock(pointer, new.ty, |w, old| {
                    let matches = w.binary("icmp eq", old, expected);
                    w.select(&matches, new, old)
                })
            }
            (Op::Atomic { op, .. }, [pointer, operand]) => {
                self.inst(operand.ty, format_args!("atomicrmw {} {pointer}, {operand} seq_cst", atomic_word(*op)))
            }
            (Op::CompareExchange { .. }, [pointer, expected, new]) => {
                let ty = new.ty;
                let pair = self.inst(ty, format_args!("cmpxchg {pointer}, {expected}, {new} seq_cst seq_cst"));
                self.inst(ty, format_args!("extractvalue {{{ty}, i1}} {}, 0", pair.name))
            }
            _ => unreachable!("{op:?} does not run in turn"),
        }
    }

    /// Replaces a value in memory by a function of it, and gives the old value.
    fn update_without_lock(
        &mut self,
        pointer: &Operand,
        ty: LlvmType,
        change: impl FnOnce(&mut Self, &Operand) -> Operand,
    ) -> Operand {
        let old = self.inst(ty, format_args!("load volatile {ty}, {pointer}"));
        let new = change(self, &old);
        self.statement(format_args!("store volatile {new}, {pointer}"));
        old
    }
}

fn atomic_word(op: AtomicOp) -> &'static str {
    use AtomicOp::*;
    match op {
        SMin => "min",
        SMax => "max",
        Exchange | Add | Sub | And | Or | Xor | UMin | UMax => op.word(),
    }
}
