//! Arithmetic on integers of any width.
//!
//! The usual widths take one instruction. The others come from `long long`, which clang makes 128 bits wide, and from
//! LLVM, which packs small vectors and structs into integers. They are computed in 64-bit limbs.

use clift_ir::{BinaryOp, Cast, Compare, Type, UnaryOp, Value};
use smallvec::smallvec;

use super::body::Body;
use super::parts::{self, Parts};
use crate::error::Result;
use crate::llvm;

#[derive(Clone)]
pub struct Int {
    pub width: u32,
    /// As `parts::int_types` lays them out.
    pub limbs: Parts,
}

impl Int {
    pub fn plain(width: u32, value: Value) -> Self {
        Self { width, limbs: smallvec![value] }
    }

    fn is_usual(&self) -> bool {
        Type::int(self.width).is_some()
    }
}

impl Body<'_> {
    pub fn int(&mut self, value: llvm::Value) -> Result<Int> {
        Ok(Int { width: parts::lane_width(value.ty()), limbs: self.parts(value)? })
    }

    /// A constant, extended by its sign.
    pub fn int_constant(&mut self, width: u32, number: i64) -> Int {
        let limbs = (0..width.div_ceil(64))
            .map(|index| self.build.int(Type::I64, if index == 0 { number } else { number >> 63 }));
        let limbs = limbs.collect();
        self.truncate_limbs(limbs, width)
    }

    /// The value in whole `I64` limbs.
    pub fn extend_to_limbs(&mut self, a: &Int, signed: bool) -> Parts {
        let mut limbs = a.limbs.clone();
        let top = limbs.len() - 1;
        let spare = i64::from(a.width.wrapping_neg() % 64);
        if parts::exact_int(a.width).is_some() {
            limbs[0] = self.convert_int(limbs[0], Type::I64, signed);
        } else if signed && spare != 0 {
            let raised = self.build.binary_with(BinaryOp::Shl, limbs[top], spare);
            limbs[top] = self.build.binary_with(BinaryOp::AShr, raised, spare);
        }
        limbs
    }

    /// Cuts `I64` limbs down to a width.
    pub fn truncate_limbs(&mut self, mut limbs: Parts, width: u32) -> Int {
        limbs.truncate(width.div_ceil(64) as usize);
        let top = limbs.len() - 1;
        let mask = u64::MAX >> (width.wrapping_neg() % 64);
        limbs[top] = match (parts::exact_int(width), self.build.function.as_constant(limbs[top])) {
            (Some(ty), _) => self.convert_int(limbs[top], ty, false),
            (None, Some(bits)) => self.build.function.constant(Type::I64, bits & mask),
            (None, None) if mask == u64::MAX => limbs[top],
            (None, None) => self.build.binary_with(BinaryOp::And, limbs[top], mask as i64),
        };
        Int { width, limbs }
    }

    /// Extends or truncates, to and from `Bool` too.
    pub fn convert_int(&mut self, value: Value, to: Type, signed: bool) -> Value {
        let from = self.build.ty(value);
        if let Some(bits) = self.build.function.as_constant(value) {
            self.build.int(to, if signed { from.signed(bits) } else { bits as i64 })
        } else if to.bits() >= from.bits() {
            self.build.cast(if signed { Cast::SExt } else { Cast::ZExt }, value, to)
        } else if to == Type::Bool {
            let low = self.build.binary_with(BinaryOp::And, value, 1);
            self.build.compare_with(Compare::Ne, low, 0)
        } else {
            self.build.cast(Cast::Trunc, value, to)
        }
    }

    pub fn resize(&mut self, a: &Int, width: u32, signed: bool) -> Int {
        if let (Some(_), Some(to)) = (parts::exact_int(a.width), parts::exact_int(width)) {
            return Int::plain(width, self.convert_int(a.limbs[0], to, signed));
        }
        let mut limbs = self.extend_to_limbs(a, signed && width > a.width);
        if limbs.len() < width.div_ceil(64) as usize {
            let fill = self.fill(&limbs, signed);
            limbs.resize(width.div_ceil(64) as usize, fill);
        }
        self.truncate_limbs(limbs, width)
    }

    /// What lies above the highest limb.
    fn fill(&mut self, limbs: &[Value], signed: bool) -> Value {
        if signed {
            self.build.binary_with(BinaryOp::AShr, limbs[limbs.len() - 1], 63)
        } else {
            self.build.int(Type::I64, 0)
        }
    }

    pub fn int_select(&mut self, condition: Value, yes: &Int, no: &Int) -> Int {
        Int { width: yes.width, limbs: self.select_parts(condition, &yes.limbs, &no.limbs) }
    }

    pub fn int_binary_with(&mut self, op: BinaryOp, a: &Int, number: i64) -> Int {
        let b = self.int_constant(a.width, number);
        self.int_binary(op, a, &b)
    }

    /// Divisions wider than 64 bits have been expanded already.
    pub fn int_binary(&mut self, op: BinaryOp, a: &Int, b: &Int) -> Int {
        use BinaryOp::*;
        if a.is_usual() || matches!(op, And | Or | Xor) {
            let limbs = a.limbs.iter().zip(&b.limbs).map(|(&a, &b)| self.build.binary(op, a, b)).collect();
            return Int { width: a.width, limbs };
        }
        if let SMin | SMax | UMin | UMax = op {
            let is_less = self.int_compare(if matches!(op, SMin | SMax) { Compare::SLt } else { Compare::ULt }, a, b);
            return if matches!(op, SMin | UMin) {
                self.int_select(is_less, a, b)
            } else {
                self.int_select(is_less, b, a)
            };
        }
        let x = self.extend_to_limbs(a, matches!(op, SDiv | SRem | AShr));
        let y = self.extend_to_limbs(b, matches!(op, SDiv | SRem));
        let limbs = match op {
            Add | AddNsw => self.add_limbs(&x, &y, false),
            Sub | SubNsw => self.add_limbs(&x, &y, true),
            Mul | MulNsw => self.multiply_limbs(&x, &y),
            _ if x.len() == 1 => smallvec![self.build.binary(op, x[0], y[0])],
            Shl | LShr | AShr => self.shift_limbs(op, x, y[0]),
            _ => unreachable!("{op} of {} bits", a.width),
        };
        self.truncate_limbs(limbs, a.width)
    }

    fn add_limbs(&mut self, x: &[Value], y: &[Value], subtract: bool) -> Parts {
        let op = if subtract { BinaryOp::Sub } else { BinaryOp::Add };
        let mut result = Parts::new();
        let mut carry = None;
        for (&first, &second) in x.iter().zip(y) {
            let mut sum = first;
            let mut carries = Parts::new();
            for term in [second].into_iter().chain(carry) {
                let before = sum;
                sum = self.build.binary(op, sum, term);
                if result.len() + 1 < x.len() {
                    carries.push(self.build.compare(Compare::ULt, if subtract { before } else { sum }, term));
                }
            }
            let wrapped = carries.into_iter().reduce(|a, b| self.build.binary(BinaryOp::Or, a, b));
            carry = wrapped.map(|wrapped| self.build.cast(Cast::ZExt, wrapped, Type::I64));
            result.push(sum);
        }
        result
    }

    fn multiply_limbs(&mut self, x: &[Value], y: &[Value]) -> Parts {
        let zero = self.build.int(Type::I64, 0);
        let mut rows = Vec::new();
        for (place, &factor) in y.iter().enumerate() {
            for (op, place) in [(BinaryOp::Mul, place), (BinaryOp::UMulHi, place + 1)] {
                if place < x.len() && factor != zero {
                    let mut row = Parts::from_elem(zero, place);
                    row.extend(x[..x.len() - place].iter().map(|&limb| self.build.binary(op, limb, factor)));
                    rows.push(row);
                }
            }
        }
        rows.into_iter().reduce(|sum, row| self.add_limbs(&sum, &row, false)).unwrap_or(smallvec![zero; x.len()])
    }

    fn shift_limbs(&mut self, op: BinaryOp, mut limbs: Parts, count: Value) -> Parts {
        let bits = limbs.len() as i64 * 64;
        if let Some(count) = self.build.function.as_constant(count) {
            return self.shift_limbs_by(op, &limbs, count.min(bits as u64) as i64);
        }
        for step in (0..).map(|power| 1 << power).take_while(|&step| step < bits) {
            let bit = self.build.binary_with(BinaryOp::And, count, step);
            let is_set = self.build.compare_with(Compare::Ne, bit, 0);
            let shifted = self.shift_limbs_by(op, &limbs, step);
            limbs = self.select_parts(is_set, &shifted, &limbs);
        }
        limbs
    }

    fn shift_limbs_by(&mut self, op: BinaryOp, limbs: &[Value], count: i64) -> Parts {
        let zero = self.build.int(Type::I64, 0);
        let fill = self.fill(limbs, op == BinaryOp::AShr);
        let limb = |index: i64| usize::try_from(index).map_or(zero, |index| limbs.get(index).copied().unwrap_or(fill));
        let down = if op == BinaryOp::Shl { -count } else { count };
        let whole = down.div_euclid(64);
        let rest = down.rem_euclid(64);
        let shift = |index: i64| {
            if rest == 0 {
                return limb(index + whole);
            }
            let low = self.build.binary_with(BinaryOp::LShr, limb(index + whole), rest);
            let high = self.build.binary_with(BinaryOp::Shl, limb(index + whole + 1), 64 - rest);
            self.build.binary(BinaryOp::Or, low, high)
        };
        (0..limbs.len() as i64).map(shift).collect()
    }

    pub fn int_compare_with(&mut self, op: Compare, a: &Int, number: i64) -> Value {
        let b = self.int_constant(a.width, number);
        self.int_compare(op, a, &b)
    }

    /// It takes pointers too.
    pub fn int_compare(&mut self, op: Compare, a: &Int, b: &Int) -> Value {
        use Compare::*;
        if a.is_usual() {
            return self.build.compare(op, a.limbs[0], b.limbs[0]);
        }
        if a.width == 1 && matches!(op, Eq | Ne) {
            let differ = self.build.binary(BinaryOp::Xor, a.limbs[0], b.limbs[0]);
            return if op == Ne { differ } else { self.build.not(differ) };
        }
        let signed = matches!(op, SLt | SLe);
        let x = self.extend_to_limbs(a, signed);
        let y = self.extend_to_limbs(b, signed);
        let unsigned = match op {
            SLt => ULt,
            SLe => ULe,
            _ => op,
        };
        // The highest limb that differs decides. Only the top one has a sign.
        let for_limb = |index: usize| if index + 1 == x.len() { op } else { unsigned };
        let mut result = self.build.compare(for_limb(0), x[0], y[0]);
        for index in 1..x.len() {
            let same = self.build.compare(Eq, x[index], y[index]);
            let here = self.build.compare(for_limb(index), x[index], y[index]);
            result = self.build.select(same, result, here);
        }
        result
    }

    pub fn int_unary(&mut self, op: UnaryOp, a: &Int) -> Int {
        if a.is_usual() {
            return Int::plain(a.width, self.build.unary(op, a.limbs[0]));
        }
        if op == UnaryOp::Abs {
            let negated = self.int_binary_with(BinaryOp::Mul, a, -1);
            return self.int_binary(BinaryOp::SMax, a, &negated);
        }
        let mut limbs = self.extend_to_limbs(a, false);
        if op == UnaryOp::Ctz {
            limbs.reverse();
        }
        // From the far end: a limb that is not zero hides the count of zeros beyond it.
        let mut count = self.build.unary(op, limbs[0]);
        for &limb in &limbs[1..] {
            let own = self.build.unary(op, limb);
            count = self.build.binary(BinaryOp::Add, count, own);
            if op != UnaryOp::Popcount {
                let is_zero = self.build.compare_with(Compare::Eq, limb, 0);
                count = self.build.select(is_zero, count, own);
            }
        }
        let count = match op {
            UnaryOp::Clz => self.build.binary_with(BinaryOp::Sub, count, (a.width.wrapping_neg() % 64).into()),
            _ => self.build.binary_with(BinaryOp::UMin, count, a.width.into()),
        };
        self.resize(&Int::plain(64, count), a.width, false)
    }
}
