//! Makes loops that may be waiting give way to what they wait for.
//!
//! A wait within the group yields to the group's other batches in every round. A wait for another group counts its
//! rounds, and now and then offers the core to another thread: the group that it waits for may have none.
//!
//! Needs: uniform branches, and variables still in place. Leaves: `Yield` and calls of the host function `yield` on
//! back edges. Cost: a few walks.

use clift_abi::HostFunctionName;
use clift_ir::{BinaryOp, Block, Builder, Cfg, Compare, Func, Function, Op, Query, Type};

use crate::analysis::constructs::Constructs;
use crate::analysis::waiting::{WaitingLoop, waiting_loops};
use crate::ssa::edit::{funnel, split_edge};

/// The rounds between two offers of the core. An estimate: a lock or flag that a running thread is about to release
/// takes fewer.
const ROUNDS_OF_POLLING: i64 = 16;
/// The same for a loop that does work, such as one that draws tasks from a counter. An estimate of what makes the
/// system call's cost vanish.
const ROUNDS_OF_WORK: i64 = 1 << 14;

/// `constructs` tells which kinds of wait the kernel had before it was vectorized. Masks hide a loop's count or
/// barrier, so more of its loops may look like waits by now.
pub fn add_yields(
    function: &mut Function,
    is_kernel: bool,
    constructs: Constructs,
    constructs_of_callee: &dyn Fn(Func) -> Constructs,
    width: u32,
) {
    for mut wait in waiting_loops(function, &Cfg::new(function), is_kernel, constructs_of_callee) {
        if wait.within_group && constructs.contains(Constructs::WAITING_WITHIN_GROUP) {
            yield_to_batches(function, &mut wait);
        }
        if wait.beyond_group && constructs.contains(Constructs::WAITING_BEYOND_GROUP) {
            yield_to_threads(function, &wait, width);
        }
    }
}

/// Lets the group's other batches run on each back edge of a loop.
fn yield_to_batches(function: &mut Function, wait: &mut WaitingLoop) {
    for latch in &mut wait.latches {
        *latch = split_edge(function, *latch, wait.header);
        Builder::new(function, *latch).push(Op::Yield, Type::Void);
    }
}

/// Offers the core to other threads whenever a loop has gone round many times more without leaving.
fn yield_to_threads(function: &mut Function, wait: &WaitingLoop, width: u32) {
    let header = wait.header;
    let latch = funnel(function, &wait.latches, header);
    let zero = function.constant(Type::I32, 0);
    let entries = Cfg::new(function).predecessors(header).iter().map(|&from| (from, zero)).collect();
    let rounds = function.add_phi(header, Type::I32, entries);
    let repeat = split_edge(function, latch, header);
    let offer = call_yield(function, width, repeat);

    let mut b = Builder::new(function, latch);
    let more_rounds = b.binary_with(BinaryOp::Add, rounds, 1);
    let period = if wait.does_work { ROUNDS_OF_WORK } else { ROUNDS_OF_POLLING };
    let since_offer = b.binary_with(BinaryOp::And, more_rounds, period - 1);
    let is_due = b.compare_with(Compare::Eq, since_offer, 0);
    b.branch(is_due, offer, repeat);
    for (from, input) in function.phi_entries_mut(rounds) {
        if *from == repeat {
            *input = more_rounds;
        }
    }
}

/// Makes a block that calls the host function once for the whole batch, and goes on to `next`.
fn call_yield(function: &mut Function, width: u32, next: Block) -> Block {
    let block = function.add_block();
    let mut b = Builder::new(function, block);
    if width > 1 {
        let lane = b.query(Query::Lane, 0);
        b.mask = Some(b.compare_with(Compare::Eq, lane, 0));
    }
    b.push(Op::Host(HostFunctionName::Yield.as_str().into(), Vec::new()), Type::I64);
    b.jump(next);
    block
}
