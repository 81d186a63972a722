//! The loops over a task's batches, for [`wrap_kernel`](super::batches::wrap_kernel).
//!
//! A kernel that was cut at barriers is resumed batch by batch, round after round, until all have finished. While any
//! batch has only yielded, those at a barrier stay there. If all batches are sure to stop at the same places, each phase
//! between two of them gets a plain loop of its own, and no batch has a state.

use clift_ir::BinaryOp::{Add, Or};
use clift_ir::{Block, Builder, Cfg, Compare, Function, Type, Value};

use super::barriers::{FINISHED, FIRST_YIELD, START, dispatch};
use super::frame::FrameCell;
use crate::ssa::copy::BlockCopy;
use crate::ssa::edit::rename_predecessor;

/// How a kernel that was cut at barriers keeps its batches apart.
#[derive(Clone, Copy)]
pub struct Suspension {
    pub state: FrameCell,
    pub frame_size: u64,
    pub yields: bool,
    /// The number of places to resume at, if all batches are sure to stop at the same ones and each is to get a loop of
    /// its own.
    pub phases: Option<usize>,
}

/// The loops over a task's batches.
pub struct BatchLoops {
    pub extents: [Value; 3],
    pub steps: [u64; 3],
    /// Where a batch goes when it stops.
    pub next: Block,
}

impl BatchLoops {
    /// One loop inside another, so that what depends on the row alone can leave the innermost.
    pub fn run_once(&self, b: &mut Builder, body: Block) -> [Value; 3] {
        let zero = b.int(Type::I64, 0);
        let mut heads = [(body, zero); 3];
        for head in heads.iter_mut().rev() {
            let block = b.function.add_block();
            *head = (block, b.function.add_phi(block, Type::I64, vec![(b.block, zero)]));
            b.jump(block);
            b.block = block;
        }
        b.jump(body);
        b.block = self.next;
        for (dimension, (head, counter)) in heads.into_iter().enumerate() {
            let (from, stepped) = self.step(b, dimension, counter, head);
            b.function.phi_entries_mut(counter).push((from, stepped));
        }
        heads.map(|head| head.1)
    }

    /// One flat loop a round: a row is often a single batch, and work hoisted to it would serve every resume point.
    /// Gives the batch's frame, position and state.
    pub fn run_in_rounds(
        &self,
        b: &mut Builder,
        body: Block,
        frames: Value,
        suspension: Suspension,
        mut stopped: Vec<(Block, Value)>,
    ) -> (Value, [Value; 3], Value) {
        let round = b.function.add_block();
        let batch = b.function.add_block();
        let zero = b.int(Type::I64, 0);
        let none = b.int(Type::I32, FINISHED);
        let last_states = b.function.add_phi(round, Type::I32, vec![(b.block, none)]);
        b.jump(round);
        b.block = round;
        b.jump(batch);

        b.block = batch;
        let at: [Value; 3] = std::array::from_fn(|_| b.function.add_phi(batch, Type::I64, vec![(round, zero)]));
        let frame = b.function.add_phi(batch, Type::Ptr, vec![(round, frames)]);
        let states = b.function.add_phi(batch, Type::I32, vec![(round, none)]);
        let start = b.int(Type::I32, START);
        let saved = b.push(suspension.state.restore(frame), Type::I32);
        let is_first_round = b.compare(Compare::Eq, last_states, none);
        let state = b.select(is_first_round, start, saved);
        let mut lowest_to_run = start;
        if suspension.yields {
            let none_yielded = b.compare_with(Compare::ULt, last_states, FIRST_YIELD);
            let first_yield = b.int(Type::I32, FIRST_YIELD);
            lowest_to_run = b.select(none_yielded, start, first_yield);
        }
        let runs = b.compare(Compare::ULe, lowest_to_run, state);
        b.branch(runs, body, self.next);

        b.block = self.next;
        stopped.push((batch, state));
        let new_state = b.function.add_phi(self.next, Type::I32, stopped);
        b.push(suspension.state.save(frame, new_state), Type::Void);
        let all_states = b.binary(Or, states, new_state);
        self.step_flat(b, batch, at, (frame, suspension.frame_size), &[(states, all_states)]);
        let unfinished = b.compare(Compare::Ne, all_states, none);
        let done = b.function.add_block();
        b.function.phi_entries_mut(last_states).push((b.block, all_states));
        b.branch(unfinished, round, done);
        (frame, at, state)
    }

    /// The same for batches that all stop at the same places, so that one state serves them all.
    pub fn run_in_phases(
        &self,
        b: &mut Builder,
        body: Block,
        frames: Value,
        frame_size: u64,
        stopped: Vec<(Block, Value)>,
    ) -> (Value, [Value; 3], PhaseLoop) {
        let [head, batch, done] = [(); 3].map(|()| b.function.add_block());
        let start = b.int(Type::I32, START);
        let state = b.function.add_phi(head, Type::I32, vec![(b.block, start)]);
        b.jump(head);
        b.block = head;
        b.jump(batch);

        b.block = batch;
        let zero = b.int(Type::I64, 0);
        let at: [Value; 3] = std::array::from_fn(|_| b.function.add_phi(batch, Type::I64, vec![(head, zero)]));
        let frame = b.function.add_phi(batch, Type::Ptr, vec![(head, frames)]);
        b.jump(body);

        b.block = self.next;
        let next_state = b.function.add_phi(self.next, Type::I32, stopped);
        self.step_flat(b, batch, at, (frame, frame_size), &[]);
        let goes_on = b.compare_with(Compare::Ne, next_state, FINISHED);
        b.branch(goes_on, head, done);
        b.function.phi_entries_mut(state).push((b.block, next_state));
        (frame, at, PhaseLoop { head, batch, latch: b.block, done, state, next_state })
    }

    /// Ends a flat loop: goes to `head` with the next position and frame, or on to a new block after the last batch.
    /// `carried` has further phis of `head`, each with its next value.
    fn step_flat(
        &self,
        b: &mut Builder,
        head: Block,
        at: [Value; 3],
        (frame, frame_size): (Value, u64),
        carried: &[(Value, Value)],
    ) {
        let next_frame = b.offset_by(frame, frame_size as i64);
        let mut next_at = at;
        for dimension in 0..3 {
            let (from, stepped) = self.step(b, dimension, at[dimension], head);
            next_at[dimension] = stepped;
            for (phi, input) in at.into_iter().zip(next_at).chain([(frame, next_frame)]).chain(carried.iter().copied())
            {
                b.function.phi_entries_mut(phi).push((from, input));
            }
            next_at[dimension] = b.int(Type::I64, 0);
        }
    }

    /// Advances a counter and goes to `head`, or on to a new block at the end. Gives the branch's block and the count.
    fn step(&self, b: &mut Builder, dimension: usize, counter: Value, head: Block) -> (Block, Value) {
        let (step, extent) = (self.steps[dimension], self.extents[dimension]);
        let stepped = b.binary_with(Add, counter, step as i64);
        let has_one_round = b.function.as_constant(extent).is_some_and(|extent| extent <= step);
        let more = if has_one_round { b.int(Type::Bool, 0) } else { b.compare(Compare::ULt, stepped, extent) };
        let from = b.block;
        let after = b.function.add_block();
        b.branch(more, head, after);
        b.block = after;
        (from, stepped)
    }
}

/// A loop over phases, each round of which is a loop over batches.
pub struct PhaseLoop {
    head: Block,
    /// The header of the loop over batches.
    batch: Block,
    latch: Block,
    done: Block,
    pub state: Value,
    next_state: Value,
}

impl PhaseLoop {
    /// Copies the loop over batches for each state, so that `simplify` leaves only that phase's code in each copy.
    pub fn copy_for_each(self, function: &mut Function, phases: usize) {
        let blocks: Vec<_> = Cfg::new(function).subtree(self.batch).filter(|&block| block != self.done).collect();
        let mut starts = Vec::new();
        for number in (START..).take(phases) {
            let known = function.constant(Type::I32, number as u64);
            let copy = BlockCopy::new(function, &blocks, |value| if value == self.state { known } else { value });
            let start = function.add_block();
            Builder::new(function, start).jump(copy.block(self.batch));
            rename_predecessor(function, copy.block(self.batch), self.head, start);
            let next_state = copy.value(self.next_state).expect("the loop over batches gives the next state");
            function.phi_entries_mut(self.state).push((copy.block(self.latch), next_state));
            starts.push((number, start));
        }
        dispatch(&mut Builder::new(function, self.head), self.state, &starts);
    }
}
