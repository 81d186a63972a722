//! Scheduling for register pressure: runs a block's independent chains of arithmetic a few at a time, where together
//! they would overflow the registers.
//!
//! Each operation on a `float16` becomes sixteen in a row, so a sequence of them walks through more values than the
//! registers hold, and each is spilled before its next use. Chains that take turns are spilled once.
//!
//! Needs: nothing. Leaves: the same instructions. Cost: a few walks.

use clift_ir::{Cfg, Function, Value};
use rustc_hash::FxHashMap;

use crate::analysis::shapes::{Shape, ShapeInputs, Shapes};

/// An estimate of the shortest run of pure instructions that can spill much.
const SHORTEST_RUN: usize = 32;
/// An estimate of how many values a chain keeps alive.
const VALUES_PER_CHAIN: u32 = 2;
/// The new order must have this many times fewer reloads. An estimate of what makes up for the latency that it exposes.
const REQUIRED_GAIN: usize = 2;

/// The registers hold `room` bytes for each lane.
pub fn schedule_for_pressure(function: &mut Function, shape_inputs: ShapeInputs, room: u32) {
    let cfg = Cfg::new(function);
    let shapes = Shapes::new(function, &cfg, shape_inputs);
    for &block in cfg.order() {
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        let chains = Chains { function, shapes: &shapes, room };
        let are_pure = |&a: &Value, &b: &Value| function.op(a).is_pure() && function.op(b).is_pure();
        for stretch in insts.chunk_by_mut(are_pure).filter(|stretch| stretch.len() >= SHORTEST_RUN) {
            let scheduled = chains.in_turns(stretch);
            if REQUIRED_GAIN * chains.reloads(&scheduled) < chains.reloads(stretch) {
                stretch.copy_from_slice(&scheduled);
            }
        }
        function.blocks[block].insts = insts;
    }
}

struct Chains<'a> {
    function: &'a Function,
    shapes: &'a Shapes,
    room: u32,
}

impl Chains<'_> {
    fn bytes(&self, value: Value) -> u32 {
        if self.shapes.of(value) == Shape::Varying { self.function.ty(value).bytes().max(4) } else { 0 }
    }

    /// The first use of a result goes on with its chain; any other instruction starts one. No turn comes before that of
    /// an operand, so the order stays valid.
    fn in_turns(&self, stretch: &[Value]) -> Vec<Value> {
        let mut results = FxHashMap::<Value, (u32, bool)>::default();
        let mut started = 0;
        for &value in stretch {
            let mut turn = 0;
            let mut goes_on = false;
            self.function.op(value).for_each_operand(|operand| {
                if let Some((earlier, is_fresh)) = results.get_mut(&operand) {
                    turn = turn.max(*earlier);
                    goes_on |= std::mem::take(is_fresh);
                }
            });
            if !goes_on && self.bytes(value) > 0 {
                turn = started / self.room;
                started += VALUES_PER_CHAIN * self.bytes(value);
            }
            results.insert(value, (turn, self.bytes(value) > 0));
        }
        let mut order = stretch.to_vec();
        order.sort_by_key(|value| results[value].0);
        order
    }

    /// The uses of a result after which more was computed than the registers hold.
    fn reloads(&self, order: &[Value]) -> usize {
        let mut touched = FxHashMap::default();
        let mut clock = 0;
        let mut count = 0;
        for &value in order {
            self.function.op(value).for_each_operand(|operand| {
                if let Some(last) = touched.get_mut(&operand) {
                    count += usize::from(VALUES_PER_CHAIN * (clock - std::mem::replace(last, clock)) > self.room);
                }
            });
            touched.extend((self.bytes(value) > 0).then_some((value, clock)));
            clock += self.bytes(value);
        }
        count
    }
}
