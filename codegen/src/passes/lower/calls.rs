//! Passes arguments and results through the batch's frame.
//!
//! A call spills every vector register anyway, and calls form no cycle, so each function has fixed cells for them.
//!
//! Needs: vectorized functions. Leaves: functions and calls without arguments or results. Cost: one walk.

use clift_ir::{Builder, Func, Function, Op, Query, Terminator, Type, Value};
use cranelift_entity::PrimaryMap;

use super::frame::{FrameCell, MemoryLayout};
use crate::analysis::shapes::Shape;
use crate::ssa::edit::{Aliases, Rewritten, replace_params, rewrite};

pub struct CallCells {
    params: Vec<FrameCell>,
    results: Vec<FrameCell>,
}

impl CallCells {
    pub fn new(function: &Function, params: &[Shape], result: Shape, frame: &mut MemoryLayout, width: u32) -> Self {
        let mut cell = |(&ty, &shape): (&Type, &Shape)| frame.cell(ty, shape, width);
        let params = function.params.iter().zip(params).map(&mut cell).collect();
        Self { params, results: function.results.iter().map(|ty| cell((ty, &result))).collect() }
    }
}

/// Rewrites the calls that a function makes.
pub fn lower_calls(function: &mut Function, cells: &PrimaryMap<Func, CallCells>) {
    rewrite(function, |b, value| {
        let Op::Call(callee, arguments) = b.function.op(value).clone() else { return None };
        save_all(b, &cells[callee].params, &arguments);
        b.mask = None;
        b.push(Op::Call(callee, Vec::new()), Type::Void);
        Some(Rewritten::Parts(restore_all(b, &cells[callee].results)))
    });
}

/// Rewrites the parameters and returns of a function that is called.
pub fn lower_callee(function: &mut Function, cells: &CallCells) {
    let (_, params) = replace_params(function, &[]);
    let mut aliases = Aliases::default();
    let restored = restore_all(&mut Builder::new(function, Function::ENTRY), &cells.params);
    params.into_iter().zip(restored).for_each(|(old, new)| aliases.set(old, new));
    for block in function.blocks.keys() {
        if let Terminator::Return(results) = &mut function.blocks[block].end {
            let results = std::mem::take(results);
            save_all(&mut Builder::new(function, block), &cells.results, &results);
        }
    }
    function.results.clear();
    aliases.apply(function);
}

fn save_all(b: &mut Builder, cells: &[FrameCell], values: &[Value]) {
    let frame = b.query(Query::Frame, 0);
    cells.iter().zip(values).for_each(|(cell, &value)| _ = b.push(cell.save(frame, value), Type::Void));
}

fn restore_all(b: &mut Builder, cells: &[FrameCell]) -> Vec<Value> {
    let frame = b.query(Query::Frame, 0);
    cells.iter().map(|cell| b.push(cell.restore(frame), cell.ty)).collect()
}
