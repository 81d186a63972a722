//! Operations, and what each one gives for every operand.

use serde::{Deserialize, Serialize};

use crate::types::spelled;
use crate::{Block, Func, Global, Slot, Type, Value};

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

impl BinaryOp {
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

spelled! {
    /// What a work-item may ask about its launch. A dimension, where one applies, is 0 to 2.
    Query {
        GlobalId = "global_id",
        LocalId = "local_id",
        GroupId = "group_id",
        GlobalSize = "global_size",
        /// The size of this work-group, which is smaller at the edge of a non-uniform range.
        LocalSize = "local_size",
        EnqueuedLocalSize = "enqueued_local_size",
        NumGroups = "num_groups",
        GlobalOffset = "global_offset",
        WorkDim = "work_dim",
        /// The kernel's sub-group size.
        SubGroupSize = "sub_group_size",
        /// The linear local id divided by the sub-group size.
        SubGroupId = "sub_group_id",
        /// The work-item's index in its sub-group.
        SubGroupLocalId = "sub_group_local_id",
        /// 1 if [`Op::MulAdd`] is fused on this CPU, else 0.
        HasFma = "has_fma",
        /// Local memory for collectives: 8 bytes for each work-item of the group, and 64 more.
        GroupScratch = "group_scratch",
        /// The work-group's local memory lies from here to `LocalEnd`.
        LocalStart = "local_start",
        LocalEnd = "local_end",
        /// All private memory whose address can be taken lies from here to `PrivateEnd`.
        PrivateStart = "private_start",
        PrivateEnd = "private_end",
        /// The word that the runtime gave with this launch.
        Environment = "environment",
        /// Where the program's global and constant variables lie. For `codegen` alone.
        Data = "data",
        /// The private memory of this batch of work-items. For `codegen` alone.
        Frame = "frame",
        /// The work-item's index in its batch. For `codegen` alone.
        Lane = "lane",
        /// The work-items from this batch's first lane to the end of its row. For `codegen` alone.
        LanesLeft = "lanes_left",
    }
}

impl Query {
    pub fn ty(self) -> Type {
        use Query::*;
        match self {
            GroupScratch | LocalStart | LocalEnd | PrivateStart | PrivateEnd | Environment | Data | Frame => Type::Ptr,
            _ => Type::I64,
        }
    }
}

spelled! {
    /// Where an access is known to land.
    Space {
        Private = "private",
        Global = "global",
        /// Memory that does not change while the kernel runs, arguments passed by value included.
        Constant = "constant",
        Local = "local",
        Generic = "generic",
    }
}

/// How memory is touched. No access needs to be aligned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    pub space: Space,
    /// Volatile or atomic: never merged, moved or removed, and a loop that tests it may be waiting on another item.
    pub volatile: bool,
}

impl From<Space> for Access {
    fn from(space: Space) -> Self {
        Self { space, volatile: false }
    }
}

/// `base + extend(index) * scale + offset`. A front end needs only `base`; `codegen` finds the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Address {
    pub base: Value,
    pub index: Option<Index>,
    pub offset: i32,
}

/// The scaled `I32` part of an [`Address`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Index {
    pub value: Value,
    pub signed: bool,
    pub scale: i32,
}

impl From<Value> for Address {
    fn from(base: Value) -> Self {
        Self { base, index: None, offset: 0 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// Bits, zero above the type's width. Constants lie in no block.
    Const(u64),
    /// Zero, on a path where no work-item reads it. It lies in no block. For `codegen` alone.
    Unused,
    Param(u32),
    /// One entry for each predecessor. Phis come first in their block.
    Phi(Vec<(Block, Value)>),
    Unary(UnaryOp, Value),
    Binary(BinaryOp, Value, Value),
    Compare(Compare, Value, Value),
    Cast(Cast, Value),
    /// Condition, value if true, value if false.
    Select(Value, Value, Value),
    /// `a * b + c`, rounded once.
    Fma(Value, Value, Value),
    /// `Fma` where the CPU has it, else a multiplication and an addition.
    MulAdd(Value, Value, Value),
    /// A pointer moved by an `I64` number of bytes. It keeps the pointer's origin.
    Offset(Value, Value),
    /// The address of a private variable, which each work-item has to itself.
    SlotAddress(Slot),
    GlobalAddress(Global),
    Query(Query, u8),
    /// The first `I64` of the descriptor that an opaque argument, such as an image, points to. Kernels are
    /// specialized on it, so it is a constant wherever the pointer is plainly an argument.
    Key(Value),
    /// Reads `count` consecutive elements, 1 to 16, none of them `Bool`. One is the instruction's value; several are
    /// its parts.
    Load {
        address: Address,
        element: Type,
        count: u8,
        access: Access,
    },
    /// Writes 1 to 16 consecutive elements of one type.
    Store {
        address: Address,
        values: Vec<Value>,
        access: Access,
    },
    Atomic {
        op: AtomicOp,
        pointer: Value,
        value: Value,
        space: Space,
    },
    /// Gives the old value.
    CompareExchange {
        pointer: Value,
        expected: Value,
        value: Value,
        space: Space,
    },
    /// Orders this item's memory accesses as other work-groups see them.
    Fence,
    /// Waits for the work-group, and orders its memory accesses.
    Barrier,
    /// Lets the group's other batches run. For `codegen` alone.
    Yield,
    /// An `I64` with a bit for each active item of the sub-group whose operand is true.
    Ballot(Value),
    /// A value as the item with this `I32` index in the sub-group has it. The index wraps at the sub-group size.
    Shuffle(Value, Value),
    /// A value with one operand in each lane. For `codegen` alone.
    Pack(Vec<Value>),
    /// Results, even a single one, are the call's parts. Calls form no cycle.
    Call(Func, Vec<Value>),
    /// Calls a function of the driver by name, once for each work-item, with the launch's environment and then up to
    /// five `I64` or `Ptr` arguments. It gives an `I64`.
    Host(String, Vec<Value>),
    /// One result of a `Load` or `Call` in the same block.
    Part(Value, u32),
    /// Keeps a value of the whole batch in memory. Lanes differ by `stride`, so that one scalar stands for them all, or
    /// freely if there is none. For `codegen` alone.
    Save {
        frame: Value,
        offset: i32,
        stride: Option<i64>,
        value: Value,
    },
    /// Reads what `Save` kept with the same stride.
    Restore {
        frame: Value,
        offset: i32,
        stride: Option<i64>,
    },
}

/// Visits operands through either kind of reference.
macro_rules! visit_operands {
    ($op:expr, $visit:ident, $($borrow:tt)+) => {
        match $op {
            Op::Const(_) | Op::Unused | Op::Param(_) | Op::SlotAddress(_) | Op::GlobalAddress(_) | Op::Query(..) => {}
            Op::Fence | Op::Barrier | Op::Yield => {}
            Op::Phi(entries) => entries.into_iter().for_each(|(_, value)| $visit(value)),
            Op::Unary(_, a) | Op::Cast(_, a) | Op::Key(a) | Op::Ballot(a) | Op::Part(a, _) => $visit(a),
            Op::Restore { frame, .. } => $visit(frame),
            Op::Binary(_, a, b) | Op::Compare(_, a, b) | Op::Offset(a, b) | Op::Shuffle(a, b)
            | Op::Atomic { pointer: a, value: b, .. } | Op::Save { frame: a, value: b, .. } => {
                [a, b].into_iter().for_each($visit)
            }
            Op::Select(a, b, c) | Op::Fma(a, b, c) | Op::MulAdd(a, b, c)
            | Op::CompareExchange { pointer: a, expected: b, value: c, .. } => [a, b, c].into_iter().for_each($visit),
            Op::Load { address, .. } => visit_operands!(@address address, $visit, $($borrow)+),
            Op::Store { address, values, .. } => {
                visit_operands!(@address address, $visit, $($borrow)+);
                values.into_iter().for_each($visit);
            }
            Op::Call(_, arguments) | Op::Host(_, arguments) | Op::Pack(arguments) => {
                arguments.into_iter().for_each($visit)
            }
        }
    };
    (@address $address:ident, $visit:ident, $($borrow:tt)+) => {{
        $visit($($borrow)+ $address.base);
        if let Some(index) = $($borrow)+ $address.index {
            $visit($($borrow)+ index.value);
        }
    }};
}

impl Op {
    pub fn for_each_operand(&self, mut visit: impl FnMut(Value)) {
        let mut visit = |value: &Value| visit(*value);
        visit_operands!(self, visit, &)
    }

    pub fn map_operands(&mut self, mut map: impl FnMut(Value) -> Value) {
        let mut visit = |value: &mut Value| *value = map(*value);
        visit_operands!(self, visit, &mut)
    }

    /// The result follows from the operands alone, so it may be computed anywhere, for any lane, or not at all.
    pub fn is_pure(&self) -> bool {
        use Op::*;
        matches!(self, Const(_) | Unused | Param(_) | Unary(..) | Binary(..) | Compare(..) | Cast(..) | Select(..))
            || matches!(self, Fma(..) | MulAdd(..) | Offset(..) | SlotAddress(_) | GlobalAddress(_) | Query(..))
            || matches!(self, Shuffle(..) | Pack(_))
    }

    /// It must run even if nothing uses its result.
    pub fn has_effect(&self) -> bool {
        use Op::*;
        match self {
            Load { access, .. } => access.volatile,
            Phi(_) | Part(..) | Key(_) | Ballot(_) | Restore { .. } => false,
            _ => !self.is_pure(),
        }
    }

    /// Each active work-item performs it in turn and gets its own result, even where all have the same operands.
    pub fn runs_in_turn(&self) -> bool {
        matches!(self, Op::Atomic { .. } | Op::CompareExchange { .. } | Op::Host(..))
    }

    /// It acts for the active lanes only, and so takes a mask under divergent control flow.
    pub fn takes_mask(&self) -> bool {
        self.runs_in_turn() || matches!(self, Op::Load { .. } | Op::Store { .. } | Op::Ballot(_) | Op::Call(..))
    }
}
