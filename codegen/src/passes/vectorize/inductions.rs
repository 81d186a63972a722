//! Turns a varying pointer that a loop advances by uniform steps into its start plus a uniform distance.
//!
//! Such a pointer hides how its lanes differ, and each access through it is a gather of 64-bit addresses. The address
//! pass can take the start apart. A round may move the pointer any number of times, also in inner loops and under
//! uniform branches. Optimized SPIR-V has these loops wherever its source had an index.
//!
//! Needs: a normalized function. Leaves: the same values. Cost: a bounded search for each pointer that a loop carries,
//! and the shapes if there is one.

use std::cell::LazyCell;

use clift_ir::{BinaryOp, Block, Builder, Cfg, Function, Op, Type, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::loops::start_and_next;
use crate::analysis::shapes::{Shape, ShapeInputs, Shapes, has_several_inputs};
use crate::ssa::edit::{homes, placed};

/// How many values a pointer may pass through in one round. An estimate of the most that an unrolled loop has.
const MAX_STEPS: usize = 256;

/// A pointer that a loop carries.
struct Induction {
    pointer: Value,
    start: Value,
    /// What the pointer passes through in a round, itself included: phis and offsets.
    steps: Vec<Value>,
}

pub fn rebase_pointers(function: &mut Function, shape_inputs: ShapeInputs) {
    let cfg = Cfg::new(function);
    let homes = homes(function, &cfg);
    let mut inductions = Vec::new();
    {
        let shapes = LazyCell::new(|| Shapes::new(function, &cfg, shape_inputs));
        for (header, pointer) in placed(function, &cfg).filter(|&(_, value)| function.ty(value) == Type::Ptr) {
            let Some([start, next]) = start_and_next(function, &cfg, header, pointer) else { continue };
            if cfg.dominates(header, next.0) && shapes.of(pointer) == Shape::Varying {
                let in_round = |value: Value| {
                    let is_phi = matches!(function.op(value), Op::Phi(_));
                    cfg.dominates(header, homes[value]) && !(is_phi && homes[value] == header)
                };
                let steps = uniform_steps(function, &shapes, &homes, pointer, next.1, in_round);
                inductions.extend(steps.map(|steps| Induction { pointer, start: start.1, steps }));
            }
        }
    }
    // Outer loops come first, and take with them the inner loops that move the same pointer.
    let mut rebased = FxHashSet::default();
    for induction in inductions {
        if !induction.steps.iter().any(|step| rebased.contains(step)) {
            rebased.extend(induction.steps.iter().copied());
            rebase(function, &homes, induction);
        }
    }
}

/// Walks back from the pointer's next value, and gives all that it passes if each way leads to the pointer, and all
/// lanes move alike.
fn uniform_steps(
    function: &Function,
    shapes: &Shapes,
    homes: &SecondaryMap<Value, Block>,
    pointer: Value,
    next: Value,
    in_round: impl Fn(Value) -> bool,
) -> Option<Vec<Value>> {
    let mut steps = vec![pointer];
    let mut pending = vec![next];
    while let Some(value) = pending.pop() {
        if steps.contains(&value) {
            continue;
        }
        match function.op(value) {
            _ if steps.len() == MAX_STEPS || !in_round(value) => return None,
            &Op::Offset(from, bytes) if shapes.is_uniform(bytes) => pending.push(from),
            Op::Phi(entries) => {
                let ends_uneven_loop = entries.iter().any(|entry| shapes.branch_varies(function, entry.0));
                if ends_uneven_loop || shapes.is_divergent_join(homes[value]) && has_several_inputs(function, entries) {
                    return None;
                }
                pending.extend(entries.iter().map(|entry| entry.1).filter(|&input| !function.is_unused(input)));
            }
            _ => return None,
        }
        steps.push(value);
    }
    Some(steps)
}

/// Repeats each step on a distance from the start, and replaces each phi among them by the start plus its distance.
fn rebase(function: &mut Function, homes: &SecondaryMap<Value, Block>, Induction { pointer, start, steps }: Induction) {
    let phis: Vec<_> = steps.into_iter().filter(|&step| matches!(function.op(step), Op::Phi(_))).collect();
    let mut distances: FxHashMap<_, _> =
        phis.iter().map(|&phi| (phi, function.add_phi(homes[phi], Type::I64, Vec::new()))).collect();
    for &phi in &phis {
        for (from, input) in function.phi_entries(phi).to_vec() {
            let distance = if phi == pointer && input == start {
                function.constant(Type::I64, 0)
            } else if function.is_unused(input) {
                function.unused(Type::I64)
            } else {
                distance_of(function, homes, &mut distances, input)
            };
            function.phi_entries_mut(distances[&phi]).push((from, distance));
        }
    }
    for phi in phis {
        let block = homes[phi];
        function.blocks[block].insts.retain(|&value| value != phi);
        let after_phis = function.phis(block).len();
        function.blocks[block].insts.insert(after_phis, phi);
        function.insts[phi].op = Op::Offset(start, distances[&phi]);
    }
}

/// A step's distance is computed at the end of the step's block, and only phis and later distances use it.
fn distance_of(
    function: &mut Function,
    homes: &SecondaryMap<Value, Block>,
    distances: &mut FxHashMap<Value, Value>,
    step: Value,
) -> Value {
    if let Some(&known) = distances.get(&step) {
        return known;
    }
    let Op::Offset(from, bytes) = *function.op(step) else { unreachable!("each phi has its distance") };
    let before = distance_of(function, homes, distances, from);
    let distance = Builder::new(function, homes[step]).binary(BinaryOp::Add, before, bytes);
    distances.insert(step, distance);
    distance
}
