//! Joins accesses to neighbouring elements, such as the fields of a struct, into one.
//!
//! Where lanes lie apart, each element costs an access for every lane, while four neighbours together cost the same and
//! a transpose. Loads move up to the first of their run and stores down to the last, past nothing that could tell.
//!
//! Needs: lowered addresses, numbered values. Leaves: runs of two to four 32-bit, or two 64-bit, elements. Cost: one
//! walk.

use clift_ir::{Access, Address, Cfg, Function, Op, Space, Type, Value};
use rustc_hash::FxHashMap;

use crate::analysis::shapes::{ShapeInputs, Shapes};
use crate::ssa::edit::{Rewritten, rewrite};

/// Accesses that differ in nothing but their offset.
#[derive(PartialEq, Eq, Hash)]
struct AccessGroup {
    address: Address,
    element: Type,
    access: Access,
    mask: Option<Value>,
}

pub fn coalesce(function: &mut Function, shape_inputs: ShapeInputs) {
    let cfg = Cfg::new(function);
    let shapes = Shapes::new(function, &cfg, shape_inputs);
    let mut runs = Vec::new();
    for &block in cfg.order() {
        let mut loads = FxHashMap::<_, Vec<_>>::default();
        let mut stores = None::<(AccessGroup, Vec<_>)>;
        for &value in &function.blocks[block].insts {
            let op = function.op(value);
            let member = member(function, &shapes, value);
            let is_load = matches!(op, Op::Load { .. });
            let is_store = matches!(op, Op::Store { .. });
            let continues = |(group, members): &mut (AccessGroup, Vec<(i32, Value)>)| {
                let apart = |offset: i32| members.iter().all(|other| other.0.abs_diff(offset) >= group.element.bytes());
                is_store && member.as_ref().is_some_and(|(this, offset)| this == group && apart(*offset))
            };
            if op.has_effect() {
                loads.drain().for_each(|(group, members)| find_runs(&group, members, &mut runs));
            }
            if (is_load || op.has_effect())
                && let Some((group, members)) = stores.take_if(|open| !continues(open))
            {
                find_runs(&group, members, &mut runs);
            }
            match member {
                Some((group, offset)) if is_load => loads.entry(group).or_default().push((offset, value)),
                Some((group, offset)) => stores.get_or_insert((group, Vec::new())).1.push((offset, value)),
                None => {}
            }
        }
        loads.into_iter().chain(stores).for_each(|(group, members)| find_runs(&group, members, &mut runs));
    }
    if !runs.is_empty() {
        join(function, &runs);
    }
}

fn member(function: &Function, shapes: &Shapes, value: Value) -> Option<(AccessGroup, i32)> {
    let (address, element, access) = match *function.op(value) {
        Op::Load { address, element, count: 1, access } => (address, element, access),
        Op::Store { address, ref values, access } if values.len() == 1 => (address, function.ty(values[0]), access),
        _ => return None,
    };
    let index_stride = address
        .index
        .map_or(Some(0), |index| shapes.of(index.value).stride().map(|stride| stride.wrapping_mul(index.scale.into())));
    let stride = shapes.of(address.base).stride().zip(index_stride).map(|(base, index)| base.wrapping_add(index));
    let lies_apart = stride.is_none_or(|stride| stride.unsigned_abs() > element.bytes().into());
    // Neighbours in an interleaved private array belong to other lanes.
    let group =
        AccessGroup { address: Address { offset: 0, ..address }, element, access, mask: function.insts[value].mask };
    (lies_apart && element.bytes() >= 4 && !access.volatile && access.space != Space::Private)
        .then_some((group, address.offset))
}

fn find_runs(group: &AccessGroup, mut members: Vec<(i32, Value)>, runs: &mut Vec<Vec<Value>>) {
    let bytes = group.element.bytes();
    members.sort();
    let neighbours = members.chunk_by(|a, b| a.0.abs_diff(b.0) == bytes);
    let full = neighbours.flat_map(|run| run.chunks(16 / bytes as usize)).filter(|run| run.len() > 1);
    runs.extend(full.map(|run| run.iter().map(|member| member.1).collect()));
}

fn join(function: &mut Function, runs: &[Vec<Value>]) {
    let places: FxHashMap<_, _> =
        runs.iter().flat_map(|run| (0..).zip(run).map(move |(at, &member)| (member, (run, at)))).collect();
    let mut loaded = FxHashMap::<Value, Vec<Value>>::default();
    let mut stored = FxHashMap::<Value, Vec<(usize, Value)>>::default();
    rewrite(function, |b, value| {
        let (run, at): (&Vec<Value>, usize) = *places.get(&value)?;
        let first = |mut address: Address, element: Type| {
            address.offset -= at as i32 * element.bytes() as i32;
            address
        };
        match b.function.op(value).clone() {
            Op::Load { address, element, access, .. } => {
                let load = || b.load_many(element, run.len() as u8, first(address, element), access);
                Some(loaded.entry(run[0]).or_insert_with(load)[at].into())
            }
            Op::Store { address, values, access } => {
                let so_far = stored.entry(run[0]).or_default();
                so_far.push((at, values[0]));
                if so_far.len() == run.len() {
                    so_far.sort();
                    b.store(so_far.iter().map(|entry| entry.1).collect(), first(address, b.ty(values[0])), access);
                }
                Some(Rewritten::Parts(Vec::new()))
            }
            _ => None,
        }
    });
}
