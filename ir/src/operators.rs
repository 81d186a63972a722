//! Arithmetic operators, and what each one gives for every operand.

use crate::spelled::spelled;

spelled! {
    /// The result has the operand's type.
    UnaryOp {
        /// The absolute value; `MIN` stays `MIN`.
        Abs = "abs",
        /// Leading zeros; the width for zero.
        Clz = "clz",
        /// Trailing zeros; the width for zero.
        Ctz = "ctz",
        Popcount = "popcount",
        FNeg = "fneg",
        FAbs = "fabs",
        Sqrt = "sqrt",
        /// `Sqrt`, as inexact as [`BinaryOp::ApproxDiv`].
        ApproxSqrt = "sqrt.approx",
        /// The exponent that goes with `Mantissa`, as a float. For an operand that is not positive and finite, it is the
        /// logarithm: an infinity or NaN.
        Exponent = "exponent",
        /// The operand, scaled by a power of two to lie from `sqrt(1/2)` up to `sqrt(2)`. Where `Exponent` is infinite, this is
        /// any number in that range, and where that is NaN, this may be too.
        Mantissa = "mantissa",
        Floor = "floor",
        Ceil = "ceil",
        /// Rounds toward zero.
        FTrunc = "ftrunc",
        /// Rounds to the nearest integer, ties to even.
        Rint = "rint",
    }
}

spelled! {
    /// Both operands and the result have one type. `Bool` takes only `And`, `Or` and `Xor`.
    ///
    /// Integers wrap. Shift counts are taken modulo the width. A division by zero, or of `MIN` by -1, divides by
    /// one instead.
    BinaryOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        /// `Add` where the source promises no signed overflow. It wraps all the same, but an address computed from
        /// it may be computed in 64 bits.
        AddNsw = "add.nsw",
        SubNsw = "sub.nsw",
        MulNsw = "mul.nsw",
        /// The upper half of the product.
        SMulHi = "smulhi",
        UMulHi = "umulhi",
        SDiv = "sdiv",
        UDiv = "udiv",
        SRem = "srem",
        URem = "urem",
        And = "and",
        Or = "or",
        Xor = "xor",
        Shl = "shl",
        LShr = "lshr",
        AShr = "ashr",
        Rotl = "rotl",
        SMin = "smin",
        SMax = "smax",
        UMin = "umin",
        UMax = "umax",
        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        FDiv = "fdiv",
        /// `FDiv`, or for `F32` a result within 2 ULP of it that may differ between back ends. Zeros, infinities and NaN
        /// give what they should, but a denormal may count as zero.
        ApproxDiv = "fdiv.approx",
        /// `a * 2^b`, rounded once, where `a` lies between 2^-8 and 4, and `b` is an integer whose magnitude is at most 7/4
        /// of the exponent's bias. A NaN in both gives NaN. Other results may differ between back ends.
        Scale = "scale",
        /// `b < a || isnan(a) ? b : a`, so a NaN loses.
        FMin = "fmin",
        /// `b > a || isnan(a) ? b : a`, so a NaN loses.
        FMax = "fmax",
        CopySign = "copysign",
    }
}

spelled! {
    /// Comparisons of integers or pointers, and of floats. Swap the operands or negate the result for the others.
    Compare {
        Eq = "eq",
        Ne = "ne",
        SLt = "slt",
        SLe = "sle",
        ULt = "ult",
        ULe = "ule",
        FEq = "feq",
        /// True if either side is NaN.
        FNe = "fne",
        FLt = "flt",
        FLe = "fle",
        /// Either side is NaN.
        FUnordered = "funordered",
    }
}

spelled! {
    /// Conversions to the instruction's type. Those that round go to nearest even unless they say otherwise.
    Cast {
        /// To a narrower integer, not to `Bool`.
        Trunc = "trunc",
        /// From `Bool` or a narrower integer.
        ZExt = "zext",
        SExt = "sext",
        /// The same bits: between `I32` and `F32`, or among `I64`, `F64` and `Ptr`.
        Bits = "bits",
        /// Between `F32` and `F64`.
        Float = "fcast",
        SToFloat = "stof",
        UToFloat = "utof",
        /// Toward zero, saturating; NaN gives zero.
        FloatToS = "ftos",
        FloatToU = "ftou",
        /// From a `half` in an `I16` to `F32`.
        FromHalf = "fromhalf",
        /// From `F32` or `F64` to a `half` in an `I16`.
        ToHalf = "tohalf",
    }
}

spelled! {
    /// Read-modify-write operations on `I32` or `I64`. All are sequentially consistent and give the old value.
    AtomicOp {
        Exchange = "xchg",
        Add = "add",
        Sub = "sub",
        And = "and",
        Or = "or",
        Xor = "xor",
        SMin = "smin",
        SMax = "smax",
        UMin = "umin",
        UMax = "umax",
    }
}

impl UnaryOp {
    /// Whether the operand is a float rather than an integer.
    pub fn is_float(self) -> bool {
        use UnaryOp::*;
        match self {
            Abs | Clz | Ctz | Popcount => false,
            FNeg | FAbs | Sqrt | ApproxSqrt | Exponent | Mantissa | Floor | Ceil | FTrunc | Rint => true,
        }
    }
}

impl Compare {
    /// Whether the operands are floats rather than integers or pointers.
    pub fn is_float(self) -> bool {
        use Compare::*;
        match self {
            Eq | Ne | SLt | SLe | ULt | ULe => false,
            FEq | FNe | FLt | FLe | FUnordered => true,
        }
    }
}

impl BinaryOp {
    /// Whether the operands are floats rather than integers.
    pub fn is_float(self) -> bool {
        use BinaryOp::*;
        match self {
            Add | Sub | Mul | AddNsw | SubNsw | MulNsw | SMulHi | UMulHi | SDiv | UDiv | SRem | URem => false,
            And | Or | Xor | Shl | LShr | AShr | Rotl | SMin | SMax | UMin | UMax => false,
            FAdd | FSub | FMul | FDiv | ApproxDiv | Scale | FMin | FMax | CopySign => true,
        }
    }

    /// Integer division or remainder.
    pub fn is_division(self) -> bool {
        matches!(self, Self::SDiv | Self::UDiv | Self::SRem | Self::URem)
    }
}

impl AtomicOp {
    /// What makes the new value of the old one and the operand. An exchange needs nothing.
    pub fn combining(self) -> Option<BinaryOp> {
        BinaryOp::from_word(self.word())
    }
}
