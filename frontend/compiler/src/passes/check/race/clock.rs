//! Gives each work-item a clock, and moves it at barriers, fences and asynchronous copies.

use clift_abi::check::{EVENT_SLOTS, ItemClock, MODE_RELEASES};
use clift_frontend::checks::Action;

use crate::llvm::{Opcode, Shape, Value, space};
use crate::passes::check::checker::{CHECK_PREFIX, Checker, call_library};
use crate::passes::check::intent::{self, BarrierScope, Fence, Intent};

/// Copies and waits are barriers too while they are checked, and their numbers start here.
const FIRST_COPY: u32 = 1 << 24;

/// The variable that holds an `ItemClock`.
pub struct Clock(pub Value);

/// The kernel's fences and barriers. A barrier also orders what a fence just before it does.
pub fn fences(checker: &Checker, has_barrier: &dyn Fn(Value) -> bool) -> Vec<(Value, Fence)> {
    let mut fences = Vec::new();
    let mut just_fenced = 0;
    for instruction in checker.function.instructions() {
        if let Some(mut fence) = Fence::of(checker.module, instruction, has_barrier) {
            match (fence.barrier, fence.flags.as_signed()) {
                (None, Some(flags)) if fence.intent.contains(Intent::RELEASES) => just_fenced |= flags,
                (Some(_), Some(flags)) => fence.flags = checker.int((flags | std::mem::take(&mut just_fenced)) as u32),
                _ => just_fenced = 0,
            }
            fences.push((instruction, fence));
        } else if instruction.is(Opcode::LLVMStore) || instruction == instruction.block().terminator() {
            just_fenced = 0;
        }
    }
    fences
}

fn returns(function: Value) -> Vec<Value> {
    function.instructions().filter(|instruction| instruction.is(Opcode::LLVMRet)).collect()
}

impl Clock {
    pub fn start(checker: &mut Checker) -> Self {
        let words = size_of::<ItemClock>() / size_of::<u32>();
        let clock = checker.variable(checker.module.context.int(32).array(words as u64));
        checker.call(checker.start, "start", 0, &[clock]);
        Self(clock)
    }

    /// Gives each asynchronous copy an event, and checks the waits. Says whether there is any of either.
    /// Needs: their calls not yet inlined.
    pub fn follow_copies(&self, checker: &mut Checker) -> bool {
        let named = checker.function.calls().filter_map(|(call, callee)| Some((call, intent::builtin_name(callee)?)));
        let calls: Vec<_> = named.filter(|(_, name)| intent::concerns_copies(name)).collect();
        if calls.is_empty() {
            return false;
        }
        let long = checker.module.context.int(64);
        let labels = checker.variable(long.array(EVENT_SLOTS.into()));
        for (number, (call, name)) in (FIRST_COPY..).zip(calls) {
            let label = checker.label_of(call, Action::Copy);
            if intent::is_copy(&name) {
                let last = call.argument_count() - 1;
                let hash = call.arguments().take(last).fold(checker.int(0u32), |hash, argument| {
                    let word = match argument.ty().shape() {
                        Shape::Pointer(_) => checker.address(call, argument),
                        _ => checker.before(call).resize(argument, long, false),
                    };
                    checker.call(call, "hash", 32, &[hash, word])
                });
                let arguments = [self.0, labels, checker.int(number), label, hash, call.operand(last)];
                call.replace_uses(call_library(
                    checker.module,
                    call,
                    &format!("{CHECK_PREFIX}copy"),
                    call.ty(),
                    &arguments,
                ));
            } else if name.ends_with("fence") {
                checker.call(call, "copy_fence", 0, &[self.0, checker.int(number), label, call.operand(0)]);
                call.erase();
            } else {
                let events = checker.before(call).cast(
                    Opcode::LLVMAddrSpaceCast,
                    call.operand(1),
                    long.pointer_beside(space::GENERIC),
                );
                checker.call(call, "wait", 0, &[self.0, checker.int(number), label, call.operand(0), events]);
                call.erase();
            }
        }
        for end in returns(checker.function) {
            checker.call(end, "events", 0, &[self.0, labels]);
        }
        true
    }

    /// Has each barrier check that the whole work-group reached it. Copies of one barrier have the same site, but are
    /// different barriers.
    pub fn follow_fences(&self, checker: &mut Checker, fences: &[(Value, Fence)], mode: u32) {
        for (number, &(call, fence)) in (1u32..).zip(fences) {
            let after = call.next();
            // A guard may have given the users of a load another value.
            let flags = if fence.flags.as_signed().is_some() { fence.flags } else { call.operand(0) };
            match fence.barrier {
                Some(BarrierScope::Group) => {
                    let label = checker.label_of(call, Action::Barrier);
                    checker.call(call, "arrive", 0, &[self.0, checker.int(number), flags]);
                    checker.call(after, "leave", 0, &[self.0, checker.int(number), label, flags]);
                }
                Some(BarrierScope::SubGroup) => _ = checker.call(after, "sub_group_barrier", 0, &[self.0, flags]),
                None => {}
            }
            if mode & MODE_RELEASES != 0 && fence.intent.contains(Intent::RELEASES) {
                checker.call(after, "fence", 0, &[self.0, flags, checker.truth(fence.intent.contains(Intent::WIDE))]);
            }
        }
        if fences.iter().any(|(_, fence)| fence.barrier == Some(BarrierScope::Group)) {
            for end in returns(checker.function) {
                checker.call(end, "epochs", 0, &[self.0]);
            }
        }
    }
}
