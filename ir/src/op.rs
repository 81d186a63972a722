//! Operations, and what passes may assume of each.

use serde::{Deserialize, Serialize};

use crate::entities::{Block, Func, Global, Scope, Slot, Value};
use crate::memory::{Access, Address, Space};
use crate::operators::{AtomicOp, BinaryOp, Cast, Compare, UnaryOp};
use crate::query::Query;
use crate::types::Type;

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
    /// Writes a whole batch's elements, which lie side by side from a cache line's start, without reading the lines
    /// first. Later stores may overtake it. For `codegen` alone.
    StoreNonTemporal {
        pointer: Value,
        values: Vec<Value>,
    },
    /// Asks for the cache line at a uniform address, which need not be valid. For `codegen` alone.
    Prefetch(Value),
    /// The address of a buffer of so many bytes on the stack, which all such operations of a function share. For
    /// `codegen` alone.
    StagingBuffer(u32),
    /// Copies so many bytes for each active lane, in ascending order. For `codegen` alone.
    CopyLanes {
        to: Address,
        from: Address,
        bytes: u32,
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
    /// For a debugger: the code that follows has this instruction's line, and is in this scope. A breakpoint or a step
    /// stops only where a line starts.
    Statement {
        scope: Scope,
        starts_line: bool,
    },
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
    /// Adds `times` to one of the thread's counters of coverage, for each active work-item whose condition is true.
    Count {
        counter: u32,
        times: u32,
        condition: Value,
    },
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
            Op::StagingBuffer(_) | Op::Fence | Op::Barrier | Op::Yield | Op::Statement { .. } => {}
            Op::Phi(entries) => entries.into_iter().for_each(|(_, value)| $visit(value)),
            Op::Unary(_, a) | Op::Cast(_, a) | Op::Key(a) | Op::Ballot(a) | Op::Part(a, _) => $visit(a),
            Op::Restore { frame: pointer, .. } | Op::Prefetch(pointer) => $visit(pointer),
            Op::Count { condition, .. } => $visit(condition),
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
            Op::StoreNonTemporal { pointer, values } => {
                $visit(pointer);
                values.into_iter().for_each($visit);
            }
            Op::CopyLanes { to, from, .. } => {
                visit_operands!(@address to, $visit, $($borrow)+);
                visit_operands!(@address from, $visit, $($borrow)+);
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

/// How an operation may be moved, removed and masked.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    Pure,
    /// No effect, but the result depends on where the operation stands.
    Pinned,
    /// Likewise, and on which lanes are active.
    MaskedRead,
    /// An effect for each active lane.
    MaskedEffect,
    /// Likewise, and the lanes take turns.
    InTurn,
    /// One effect for the whole batch.
    BatchEffect,
}

#[deny(clippy::wildcard_enum_match_arm)]
impl Op {
    pub fn for_each_operand(&self, mut visit: impl FnMut(Value)) {
        let mut visit = |value: &Value| visit(*value);
        visit_operands!(self, visit, &)
    }

    pub fn map_operands(&mut self, mut map: impl FnMut(Value) -> Value) {
        let mut visit = |value: &mut Value| *value = map(*value);
        visit_operands!(self, visit, &mut)
    }

    fn class(&self) -> Class {
        use Op::*;
        match self {
            Const(_) | Unused | Param(_) | SlotAddress(_) | GlobalAddress(_) | Query(..) => Class::Pure,
            Unary(..) | Binary(..) | Compare(..) | Cast(..) | Select(..) | Fma(..) | MulAdd(..) => Class::Pure,
            Offset(..) | Shuffle(..) | Pack(_) | StagingBuffer(_) => Class::Pure,
            Phi(_) | Part(..) | Key(_) | Restore { .. } => Class::Pinned,
            Load { access, .. } if access.volatile => Class::MaskedEffect,
            Load { .. } | Ballot(_) => Class::MaskedRead,
            Store { .. } | CopyLanes { .. } | Call(..) | Count { .. } | Statement { .. } => Class::MaskedEffect,
            Atomic { .. } | CompareExchange { .. } | Host(..) => Class::InTurn,
            StoreNonTemporal { .. } | Prefetch(_) | Fence | Barrier | Yield | Save { .. } => Class::BatchEffect,
        }
    }

    /// The result follows from the operands alone, so it may be computed anywhere, for any lane, or not at all.
    pub fn is_pure(&self) -> bool {
        self.class() == Class::Pure
    }

    /// The operation must run even if nothing uses its result.
    pub fn has_effect(&self) -> bool {
        match self.class() {
            Class::Pure | Class::Pinned | Class::MaskedRead => false,
            Class::MaskedEffect | Class::InTurn | Class::BatchEffect => true,
        }
    }

    /// Each active work-item performs the operation in turn and gets its own result, even where all have the same
    /// operands.
    pub fn runs_in_turn(&self) -> bool {
        self.class() == Class::InTurn
    }

    /// The operation acts for the active lanes only, and so takes a mask under divergent control flow.
    pub fn takes_mask(&self) -> bool {
        match self.class() {
            Class::MaskedRead | Class::MaskedEffect | Class::InTurn => true,
            Class::Pure | Class::Pinned | Class::BatchEffect => false,
        }
    }
}
