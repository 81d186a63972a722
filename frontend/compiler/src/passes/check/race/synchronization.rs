//! Decides what each access does for the order of others.
//!
//! The atomics of OpenCL C 2.0 say so themselves. Programs for 1.x have only idioms, which are taken as they are meant:
//!
//! - An exchange with a constant, whose result is looked at, takes a lock. Then every atomic write may release one.
//! - Any other atomic publishes what came before its work-item's last fence, and its result needs no fence to acquire.
//! - Beside a lock or a fence, volatile accesses stand in for atomic loads and stores.
//! - A plain read from which an atomic goes on to update the same place is only a guess at the value.
//!
//! An atomic whose result is dropped acquires nothing, whatever it names: nothing that follows can depend on its turn.

use clift_abi::check::Manner;
use rustc_hash::FxHashSet;

use super::likeness::have_like_offsets;
use crate::llvm::{Block, Opcode, RmwOp, Value};
use crate::passes::check::bounds::LocatedAccess;
use crate::passes::check::intent::{Fence, GLOBAL_FENCE, Intent};

#[derive(Clone, Copy)]
pub struct Role {
    pub manner: Manner,
    pub release: Option<Release>,
    /// Whether it reaches beyond the work-group, if the access acquires.
    pub acquire: Option<bool>,
}

#[derive(Clone, Copy)]
pub enum Release {
    /// It publishes all that came before.
    Everything { is_wide: bool },
    /// It publishes what came before the last fence of its scope, or before the last of any scope.
    Fenced { is_wide: bool, takes_any_fence: bool },
}

/// What the whole kernel has.
struct Means<'a> {
    accesses: &'a [LocatedAccess],
    fences: &'a [(Value, Fence)],
    has_lock: bool,
    has_fence: bool,
    has_global_barrier: bool,
    /// The atomics that a plain read may guess for.
    updates: Vec<&'a LocatedAccess>,
}

fn takes_lock(instruction: Value) -> bool {
    let is_exchange = instruction.is(Opcode::LLVMAtomicCmpXchg)
        || instruction.is(Opcode::LLVMAtomicRMW) && instruction.rmw_op() == RmwOp::LLVMAtomicRMWBinOpXchg;
    is_exchange
        && Intent::of(instruction).contains(Intent::LEGACY | Intent::OBSERVED)
        && instruction.operand(1).as_signed().is_some()
}

/// Whether an atomic does no harm if it starts from, or is skipped for, a stale value.
fn corrects_a_guess(instruction: Value) -> bool {
    use RmwOp::*;
    let is_monotonic = |op| {
        matches!(op, LLVMAtomicRMWBinOpMin | LLVMAtomicRMWBinOpMax | LLVMAtomicRMWBinOpUMin | LLVMAtomicRMWBinOpUMax)
            || matches!(op, LLVMAtomicRMWBinOpAnd | LLVMAtomicRMWBinOpOr)
    };
    instruction.is(Opcode::LLVMAtomicCmpXchg)
        || instruction.is(Opcode::LLVMAtomicRMW) && is_monotonic(instruction.rmw_op())
}

/// The blocks that may run after this one.
fn blocks_after(block: Block) -> FxHashSet<Block> {
    let mut reached = FxHashSet::default();
    let mut pending = block.successors();
    while let Some(next) = pending.pop() {
        if reached.insert(next) {
            pending.extend(next.successors());
        }
    }
    reached
}

fn may_follow(later: Value, earlier: Value, after_earlier: &FxHashSet<Block>) -> bool {
    let rest_of_block = || earlier.block().instructions().skip_while(|&instruction| instruction != earlier);
    after_earlier.contains(&later.block()) || later.block() == earlier.block() && rest_of_block().any(|it| it == later)
}

fn may_share_object(one: &LocatedAccess, other: &LocatedAccess) -> bool {
    one.object == other.object || one.object.as_signed().is_none() || other.object.as_signed().is_none()
}

impl Means<'_> {
    fn is_guess(&self, place: &LocatedAccess) -> bool {
        let is_same_place =
            |update: &&&LocatedAccess| may_share_object(place, update) && have_like_offsets(place, update, true);
        let load = place.access.instruction;
        let mut updates = self.updates.iter().filter(is_same_place).peekable();
        load.is(Opcode::LLVMLoad) && updates.peek().is_some() && {
            let after = blocks_after(load.block());
            updates.any(|update| may_follow(update.access.instruction, load, &after))
        }
    }

    /// Whether a fence that acquires may follow an atomic, and if so whether one reaches beyond the work-group.
    fn acquiring_fence_after(&self, atomic: Value) -> Option<bool> {
        let after = blocks_after(atomic.block());
        let acquires = |(call, fence): &&(Value, Fence)| {
            fence.intent.contains(Intent::ACQUIRES) && may_follow(*call, atomic, &after)
        };
        self.fences.iter().filter(acquires).map(|(_, fence)| fence.intent.contains(Intent::WIDE)).max()
    }

    fn legacy_release(&self, place: &LocatedAccess) -> Option<Release> {
        if self.has_lock {
            return Some(Release::Everything { is_wide: true });
        }
        self.may_be_fenced(place).then_some(Release::Fenced { is_wide: true, takes_any_fence: true })
    }

    /// Within a group, a barrier orders all that an atomic after it could.
    fn may_be_fenced(&self, place: &LocatedAccess) -> bool {
        self.has_fence || self.has_global_barrier && place.shared_spaces().global
    }

    fn of_atomic(&self, place: &LocatedAccess, intent: Intent) -> Role {
        let instruction = place.access.instruction;
        let is_wide = intent.contains(Intent::WIDE);
        let release = match intent {
            _ if !place.access.writes() => None,
            _ if intent.contains(Intent::LEGACY) => self.legacy_release(place),
            _ if intent.contains(Intent::RELEASES) => Some(Release::Everything { is_wide }),
            _ => self.may_be_fenced(place).then_some(Release::Fenced { is_wide, takes_any_fence: false }),
        };
        let acquire = match intent {
            _ if !intent.contains(Intent::OBSERVED) => None,
            _ if intent.intersects(Intent::LEGACY | Intent::ACQUIRES) => Some(is_wide),
            _ => self.acquiring_fence_after(instruction).map(|is_fence_wide| is_fence_wide && is_wide),
        };
        Role { manner: if is_wide { Manner::Atomic } else { Manner::GroupAtomic }, release, acquire }
    }

    fn of_volatile(&self, place: &LocatedAccess) -> Role {
        if place.access.writes() {
            return Role { manner: Manner::Volatile, release: self.legacy_release(place), acquire: None };
        }
        let block = place.access.instruction.block();
        let may_poll = blocks_after(block).contains(&block) || self.is_guess(place);
        Role { manner: if may_poll { Manner::Atomic } else { Manner::Volatile }, release: None, acquire: Some(true) }
    }

    fn role(&self, place: &LocatedAccess) -> Role {
        let instruction = place.access.instruction;
        let intent = Intent::of(instruction);
        let spaces = place.shared_spaces();
        let alone = |manner| Role { manner, release: None, acquire: None };
        // A reduction that relies on lockstep makes its local memory volatile, and is a race even beside a fence.
        let hands_over = self.has_lock || self.has_fence && (spaces.global || self.has_local_atomics());
        match place.access.typed_bytes {
            _ if !spaces.local && !spaces.global => alone(Manner::Plain),
            _ if intent.contains(Intent::COPY) => alone(Manner::Copy),
            _ if instruction.is_atomic() => self.of_atomic(place, intent),
            Some(_) if instruction.is_volatile() && hands_over => self.of_volatile(place),
            _ if self.is_guess(place) => alone(Manner::Atomic),
            _ => alone(Manner::Plain),
        }
    }

    fn has_local_atomics(&self) -> bool {
        self.accesses.iter().any(|place| place.access.instruction.is_atomic() && place.shared_spaces().local)
    }
}

/// Gives a role for each access.
pub fn roles(accesses: &[LocatedAccess], fences: &[(Value, Fence)]) -> Vec<Role> {
    let releasing = || fences.iter().map(|(_, fence)| fence).filter(|fence| fence.intent.contains(Intent::RELEASES));
    let means = Means {
        accesses,
        fences,
        has_lock: accesses.iter().any(|place| takes_lock(place.access.instruction)),
        has_fence: releasing().any(|fence| fence.barrier.is_none()),
        has_global_barrier: releasing()
            .any(|fence| fence.flags.as_signed().is_none_or(|flags| flags as u32 & GLOBAL_FENCE != 0)),
        updates: accesses.iter().filter(|place| corrects_a_guess(place.access.instruction)).collect(),
    };
    let mut roles: Vec<_> = accesses.iter().map(|place| means.role(place)).collect();

    // A release that nothing can acquire, and the reverse, need not trouble the driver.
    let having = |has: fn(&Role) -> bool| -> Vec<_> {
        accesses.iter().zip(&roles).filter(|(_, role)| has(role)).map(|(place, _)| place).collect()
    };
    let (releases, acquires) = (having(|role| role.release.is_some()), having(|role| role.acquire.is_some()));
    for (place, role) in accesses.iter().zip(&mut roles) {
        role.release = role.release.filter(|_| acquires.iter().any(|other| may_share_object(place, other)));
        role.acquire = role.acquire.filter(|_| releases.iter().any(|other| may_share_object(place, other)));
    }
    roles
}
