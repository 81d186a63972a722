//! Computes the marks of an instruction's result from those of its operands.

use super::Follower;
use super::marks::{Marks, each_byte, width_of};
use crate::llvm::{Opcode, Shape, Value};
use crate::passes::check::access::bits_type;

impl Follower<'_, '_> {
    /// The marks of a value, which are zeros if it is surely defined.
    pub(super) fn of_or_zero(&self, at: &Marks, value: Value) -> Value {
        self.of(value).unwrap_or_else(|| at.type_for(value.ty()).zero())
    }

    /// The marks of a result that is undefined if any of these operands is.
    pub(super) fn of_any(&self, at: &Marks, result: Value, operands: impl Iterator<Item = Value>) -> Value {
        let ty = at.type_for(result.ty());
        operands
            .filter_map(|operand| self.of(operand))
            .fold(ty.zero(), |all, marks| at.join(all, at.convert(marks, ty)))
    }

    pub(super) fn of_operation(&self, instruction: Value) -> Option<Value> {
        use Opcode::*;
        let at = &self.at(instruction);
        let builder = &at.builder;
        let ty = at.type_for(instruction.ty());
        let marks = |index| self.of_or_zero(at, instruction.operand(index));
        let or_operand =
            |result, index| at.join(result, self.of_any(at, instruction, [instruction.operand(index)].into_iter()));
        // The marks of these have a byte for each of the value's.
        let is_exact = |value: Value| at.type_for(value.ty()) == value.ty();
        let is_truth = width_of(instruction.ty()) == 1;
        let result = match instruction.opcode()? {
            opcode @ (LLVMAnd | LLVMOr | LLVMMul) if is_exact(instruction) || is_truth => {
                self.of_masking(at, instruction, opcode)
            }
            opcode @ (LLVMShl | LLVMLShr | LLVMAShr) if is_exact(instruction) => {
                let whole_bytes = builder.binary(LLVMAnd, instruction.operand(1), ty.int((width_of(ty) - 8).into()));
                or_operand(builder.binary(if opcode == LLVMShl { LLVMShl } else { LLVMLShr }, marks(0), whole_bytes), 1)
            }
            LLVMTrunc if is_exact(instruction.operand(0)) => {
                let kept = at.module.context.int(width_of(instruction.ty()).next_power_of_two().max(8));
                at.convert(builder.resize(marks(0), ty.with_element(kept), false), ty)
            }
            LLVMBitCast => match [instruction.operand(0), instruction].map(|value| bits_type(at.module, value.ty())) {
                [Some(from), Some(to)] => at.convert(builder.cast(LLVMBitCast, at.spread(marks(0), from), to), ty),
                _ => at.convert(marks(0), ty),
            },
            LLVMSelect => or_operand(builder.select(instruction.operand(0), marks(1), marks(2)), 0),
            LLVMExtractElement => or_operand(builder.extract_lane(marks(0), instruction.operand(1)), 1),
            LLVMInsertElement => or_operand(builder.insert_lane(marks(0), marks(1), instruction.operand(2)), 2),
            LLVMShuffleVector => {
                let sides = [marks(0), marks(1)];
                let count = sides[0].ty().lanes().1 as usize;
                let pick = |lane| match instruction.shuffled_lane(lane) {
                    Some(from) => builder.lane(sides[from / count], (from % count) as u32),
                    None => ty.lanes().0.zero(),
                };
                builder.join(ty, &(0..ty.lanes().1).map(pick).collect::<Vec<_>>())
            }
            // A struct has one word of marks, which must not make its other members undefined.
            LLVMInsertValue => return None,
            LLVMCall => self.of_builtin(at, instruction),
            _ => self.of_any(at, instruction, instruction.operands()),
        };
        Some(result).filter(|result| !result.is_blank())
    }

    /// A defined zero decides an `and` or a product, and defined ones decide an `or`, whatever the other operand is.
    fn of_masking(&self, at: &Marks, instruction: Value, opcode: Opcode) -> Value {
        let builder = &at.builder;
        let is_truth = width_of(instruction.ty()) == 1;
        let kept = |side: usize| {
            let marks = self.of(instruction.operand(side))?;
            let other = instruction.operand(1 - side);
            let lets_through = || if opcode == Opcode::LLVMOr { builder.not(other) } else { other };
            let is_open = || builder.differs(lets_through(), other.ty().zero());
            Some(match (self.of(other), opcode) {
                (Some(_), Opcode::LLVMOr) if !is_truth => marks,
                (Some(others), _) => at.keep_if(
                    builder.binary(Opcode::LLVMOr, is_open(), builder.differs(others, others.ty().zero())),
                    marks,
                ),
                (None, _) if is_truth => at.keep_if(is_open(), marks),
                // This is how LLVM repeats a byte.
                (None, Opcode::LLVMMul) if other == each_byte(other.ty(), 1) => builder.binary(opcode, marks, other),
                (None, Opcode::LLVMMul) => at.keep_if(is_open(), marks),
                (None, _) => builder.binary(Opcode::LLVMAnd, marks, at.nonzero_bytes(lets_through())),
            })
        };
        debug_assert!(matches!(instruction.ty().lanes().0.shape(), Shape::Int(_)));
        [0, 1].into_iter().filter_map(kept).fold(at.type_for(instruction.ty()).zero(), |all, marks| at.join(all, marks))
    }
}
