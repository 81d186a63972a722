//! Turns a varying pointer that a loop advances by a uniform step into its start plus a uniform distance.
//!
//! Such a pointer hides how its lanes differ, and each access through it is a gather of 64-bit addresses. The address
//! pass can take the start apart. Optimized SPIR-V has these loops wherever its source had an index.
//!
//! Needs: a normalized function. Leaves: the same values. Cost: one walk, and the shapes if there is such a loop.

use clift_ir::{BinaryOp, Builder, Cfg, Function, Op, Type};

use crate::analysis::shapes::{Shape, ShapeInputs, Shapes};
use crate::ssa::edit::placed;

pub fn rebase_pointers(function: &mut Function, shape_inputs: ShapeInputs) {
    let cfg = Cfg::new(function);
    let induction = |(header, pointer)| {
        let Op::Phi(entries) = function.op(pointer) else { return None };
        let &[first, second] = &entries[..] else { return None };
        [(first, second), (second, first)].into_iter().find_map(|(start, (latch, next))| match *function.op(next) {
            Op::Offset(from, step) if from == pointer => Some((header, pointer, start, latch, step)),
            _ => None,
        })
    };
    let inductions: Vec<_> = placed(function, &cfg).filter_map(induction).collect();
    if inductions.is_empty() {
        return;
    }
    let shapes = Shapes::new(function, &cfg, shape_inputs);
    for (header, pointer, (before, start), latch, step) in inductions {
        if shapes.of(pointer) != Shape::Varying || !shapes.is_uniform(step) {
            continue;
        }
        let zero = function.constant(Type::I64, 0);
        let distance = function.add_phi(header, Type::I64, vec![(before, zero)]);
        let further = Builder::new(function, latch).binary(BinaryOp::Add, distance, step);
        function.phi_entries_mut(distance).push((latch, further));

        function.blocks[header].insts.retain(|&value| value != pointer);
        let after_phis = function.phis(header).len();
        function.blocks[header].insts.insert(after_phis, pointer);
        function.insts[pointer].op = Op::Offset(start, distance);
    }
}
