//! Strict checking: reports arithmetic that is legal, or that OpenCL leaves unspecified, but is rarely meant.
//!
//! The checks go into the user's code before anything rewrites it. They get their labels only once it is inlined, so that
//! each call of a helper has its own.

use clift_abi::check::Suspicion;
use clift_frontend::checks::Action;

use super::checker::{Checker, call_library};
use crate::llvm::{Builder, IntPredicate, Module, Opcode, Shape, Type, Value};
use crate::mangle::{self, Param};
use crate::passes::math;

pub const SUSPECT: &str = "__clift_check_suspect";

/// The builtins that pass a number on, or make NaN because they are asked to, by the start of their names.
const NO_ARITHMETIC: &[&str] = &["atom", "bitselect", "nan", "read_image", "select", "shuffle", "vload"];
const COLLECTIVE: &str = "_group_";

pub fn insert_checks(module: &Module) {
    for function in module.definitions() {
        for instruction in function.instructions().collect::<Vec<_>>() {
            if instruction.ty().shape() != Shape::Void && !instruction.is(Opcode::LLVMPHI) {
                Inspection { module, instruction, after: instruction.next() }.run();
            }
        }
    }
}

pub fn resolve_labels(checker: &mut Checker) {
    let calls: Vec<_> = checker.function.calls().filter(|(_, callee)| callee.name() == SUSPECT).collect();
    for (call, _) in calls {
        call.set_operand(1, checker.label_of(call, Action::Use));
    }
}

/// The checks of one instruction.
struct Inspection<'a> {
    module: &'a Module<'a>,
    instruction: Value,
    after: Value,
}

impl Inspection<'_> {
    /// New code follows the instruction, and has its place in the source.
    fn builder(&self) -> Builder<'_> {
        Builder::before(self.module, self.after).located_like(self.instruction)
    }

    fn run(&self) {
        use Opcode::*;
        let instruction = self.instruction;
        match (instruction.opcode(), math::called_builtin(instruction)) {
            (Some(LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFRem | LLVMFPTrunc), _) => self.check_finite(),
            (Some(LLVMAdd), _) if instruction.has_nsw() => self.check_overflow("llvm.sadd.with.overflow"),
            (Some(LLVMSub), _) if instruction.has_nsw() => self.check_overflow("llvm.ssub.with.overflow"),
            (Some(LLVMMul), _) if instruction.has_nsw() => self.check_overflow("llvm.smul.with.overflow"),
            (Some(LLVMSDiv | LLVMSRem), _) => self.check_division(true),
            (Some(LLVMUDiv | LLVMURem), _) => self.check_division(false),
            (Some(opcode @ (LLVMFPToSI | LLVMFPToUI)), _) => self.check_conversion(opcode == LLVMFPToSI),
            (_, Some(name)) => self.check_builtin(&name),
            _ => {}
        }
    }

    fn check_builtin(&self, name: &str) {
        let takes_float = self.instruction.arguments().any(|argument| argument.ty().is_float());
        if self.instruction.ty().is_float() {
            if takes_float && !name.contains(COLLECTIVE) && !NO_ARITHMETIC.iter().any(|start| name.starts_with(start)) {
                self.check_finite();
            }
        } else if matches!(name, "mul24" | "mad24") {
            self.check_factors();
        } else if matches!(name, "fptosi.sat" | "fptoui.sat") {
            self.check_conversion(name == "fptosi.sat");
        } else if let Some(to) = name.strip_prefix("convert_").filter(|to| takes_float && !to.contains("_sat")) {
            self.check_conversion(!to.starts_with('u'));
        }
    }

    fn any(&self, lanes: Value) -> Value {
        let builder = self.builder();
        builder.fold_lanes(lanes, |any, lane| builder.binary(Opcode::LLVMOr, any, lane))
    }

    /// Reports the suspicion if the condition holds in any lane.
    fn suspect(&self, condition: Value, suspicion: Suspicion) {
        let happened = self.any(condition);
        if happened.as_signed() != Some(0) {
            let context = self.module.context;
            let arguments = [happened, context.int(64).int(0), context.int(32).int(suspicion as u64)];
            let place = self.builder().freeze(happened);
            call_library(self.module, place, SUSPECT, context.void(), &arguments);
            place.erase();
        }
    }

    /// Whether any lane is NaN, and whether any is NaN or an infinity. Bits are compared, since relaxed math would let
    /// LLVM assume that neither can be.
    fn classify(&self, value: Value) -> [Value; 2] {
        let (width, infinity) = match value.ty().lanes().0.shape() {
            Shape::Half => (16, 0x7c00),
            Shape::Float => (32, f32::INFINITY.to_bits().into()),
            _ => (64, f64::INFINITY.to_bits()),
        };
        let builder = self.builder();
        let ty = value.ty().with_element(self.module.context.int(width));
        let bits = builder.cast(Opcode::LLVMBitCast, value, ty);
        let magnitude = builder.binary(Opcode::LLVMAnd, bits, ty.int(u64::MAX >> (65 - width)));
        [IntPredicate::LLVMIntUGT, IntPredicate::LLVMIntUGE]
            .map(|test| self.any(builder.compare(test, magnitude, ty.int(infinity))))
    }

    fn check_finite(&self) {
        if !self.instruction.ty().is_float() {
            return;
        }
        let builder = self.builder();
        let [is_nan, is_special] = self.classify(self.instruction);
        let (mut makes_nan, mut makes_infinity) = (is_nan, builder.binary(Opcode::LLVMXor, is_nan, is_special));
        for operand in self.instruction.operands().filter(|operand| operand.ty().is_float()) {
            let [was_nan, was_special] = self.classify(operand);
            makes_nan = builder.binary(Opcode::LLVMAnd, makes_nan, builder.not(was_nan));
            makes_infinity = builder.binary(Opcode::LLVMAnd, makes_infinity, builder.not(was_special));
        }
        self.suspect(makes_nan, Suspicion::Nan);
        self.suspect(makes_infinity, Suspicion::Infinity);
    }

    fn check_overflow(&self, intrinsic: &str) {
        let builder = self.builder();
        let result = builder.intrinsic(intrinsic, &[self.instruction.operand(0), self.instruction.operand(1)]);
        self.suspect(builder.extract_member(result, 1), Suspicion::Overflow);
        // Without this, LLVM could conclude that the check never fails.
        self.instruction.allow_overflow();
    }

    fn check_division(&self, is_signed: bool) {
        let builder = self.builder();
        let (dividend, divisor) = (self.instruction.operand(0), self.instruction.operand(1));
        let ty = divisor.ty();
        let equals = |value, constant| builder.compare(IntPredicate::LLVMIntEQ, value, constant);
        self.suspect(equals(divisor, ty.zero()), Suspicion::DivisionByZero);
        if let (true, Shape::Int(width @ ..=64), None | Some(-1)) =
            (is_signed, ty.lanes().0.shape(), divisor.as_signed())
        {
            let is_least = equals(dividend, ty.int(1 << (width - 1)));
            self.suspect(builder.binary(Opcode::LLVMAnd, is_least, equals(divisor, ty.ones())), Suspicion::Overflow);
        }
    }

    fn check_factors(&self) {
        let name = self.instruction.callee().map(Value::name).unwrap_or_default();
        let is_signed = match mangle::demangle(&name).and_then(|(_, params)| params.into_iter().next()) {
            Some(Param::Vector(_, element)) => *element == Param::Scalar("i"),
            param => param == Some(Param::Scalar("i")),
        };
        let builder = self.builder();
        let is_wide = |factor: Value| {
            let ty = factor.ty();
            let from_zero = builder.binary(Opcode::LLVMAdd, factor, ty.int(if is_signed { 1 << 23 } else { 0 }));
            builder.compare(IntPredicate::LLVMIntUGE, from_zero, ty.int(1 << 24))
        };
        let [first, second] = [0, 1].map(|index| is_wide(self.instruction.operand(index)));
        self.suspect(builder.binary(Opcode::LLVMOr, first, second), Suspicion::WideFactor);
    }

    fn check_conversion(&self, is_signed: bool) {
        let Shape::Int(width @ ..=64) = self.instruction.ty().lanes().0.shape() else { return };
        let builder = self.builder();
        let double: Type = self.module.context.double();
        let end = 2f64.powi(width as i32 - i32::from(is_signed));
        // This is the greatest number that is too low. One less than the least `long` is no `double`.
        let too_low = if is_signed { (-end - 1.0).min((-end).next_down()) } else { -1.0 };
        let source = self.instruction.operand(0);
        let is_outside = |lane| {
            let number = builder.cast(Opcode::LLVMFPExt, builder.lane(source, lane), double);
            let sides = [builder.is_less(double.real(too_low), number), builder.is_less(number, double.real(end))];
            builder.not(builder.binary(Opcode::LLVMAnd, sides[0], sides[1]))
        };
        let lanes = (0..source.ty().lanes().1).map(is_outside);
        let any = lanes.reduce(|any, lane| builder.binary(Opcode::LLVMOr, any, lane)).expect("a value has a lane");
        self.suspect(any, Suspicion::Conversion);
    }
}
