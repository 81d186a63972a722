//! Passes values through registers that the source passes through local memory, where all addresses are constants.
//!
//! That is so once a whole group is [run as one](crate::passes::tailor::coarsen). A load then becomes a shuffle of the
//! vectors that were stored, and a store that nothing reads goes. The CPU could not forward these stores itself, since
//! a load mostly spans several.
//!
//! Needs: lowered addresses. Leaves: dead code. Cost: two walks, times the width.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use clift_ir::{Block, Builder, Cfg, Function, Op, Space, Terminator, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::access::Transfer;
use crate::analysis::lane_offsets::{constant_lanes, local_offsets};
use crate::analysis::shapes::{ShapeInputs, Shapes};
use crate::ssa::edit::{Rewritten, rewrite};
use crate::ssa::lanes::{first_lane, pick};

/// The most stored vectors that one loaded vector is put together from. An estimate of what beats the load.
const MAX_SOURCES: usize = 4;

/// The function is a kernel that runs once for each group, so that nothing reads local memory after it returns.
pub fn forward_local_memory(function: &mut Function, shape_inputs: ShapeInputs, width: u32) {
    let cfg = Cfg::new(function);
    let shapes = Shapes::new(function, &cfg, shape_inputs);
    let mut forwarded = FxHashMap::default();
    let mut dead = FxHashSet::default();
    for &block in cfg.order() {
        let examine = |&value: &Value| Some((value, Touch::of(function, &shapes, value, width)?));
        let mut touches: Vec<_> = function.blocks[block].insts.iter().filter_map(examine).collect();
        let mut contents = Contents::default();
        touches.retain(|(value, touch)| {
            let sources = contents.apply(function, &shapes, *value, touch);
            sources.map(|sources| forwarded.insert(*value, sources)).is_none()
        });
        dead.extend(dead_stores(function, block, &touches));
    }

    let mut new_names = FxHashMap::default();
    rewrite(function, |b, value| {
        // A stored value may itself have been loaded, so its present name is taken from the store.
        if let Op::Store { values, .. } = b.function.op(value) {
            new_names.insert(value, values.clone());
            return dead.contains(&value).then(|| Rewritten::Parts(Vec::new()));
        }
        let gather = |part: &Vec<_>| assemble(b, part, shapes.is_uniform(value), &new_names);
        Some(Rewritten::Parts(forwarded.get(&value)?.iter().map(gather).collect()))
    });
}

/// What an instruction does to local memory.
enum Touch {
    /// The offset at which each lane reads, for the lanes that may.
    Reads(Transfer, Vec<Option<i64>>),
    Writes(Transfer, Vec<Option<i64>>),
    ReadsAnywhere,
    /// It may read and write anything.
    Unknown,
}

impl Touch {
    fn of(function: &Function, shapes: &Shapes, value: Value, width: u32) -> Option<Self> {
        let op = function.op(value);
        let Some(transfer) = Transfer::of(function, value) else {
            return (op.has_effect() && !matches!(op, Op::Prefetch(_))).then_some(Self::Unknown);
        };
        if !matches!(transfer.access.space, Space::Local | Space::Generic) {
            return None;
        }
        let offsets = local_offsets(function, shapes, transfer, width).filter(|_| !transfer.access.volatile);
        let active = transfer.mask.map_or(Some(vec![1; width as usize]), |mask| constant_lanes(function, mask));
        let of_active = |offsets: Vec<i64>, active: Vec<i64>| {
            offsets.into_iter().zip(active).map(|(offset, active)| (active != 0).then_some(offset)).collect()
        };
        Some(match (op, offsets, active) {
            (Op::Store { .. }, Some(offsets), Some(active)) => Self::Writes(transfer, of_active(offsets, active)),
            (Op::Store { .. }, ..) => Self::Unknown,
            (_, Some(offsets), active) => {
                Self::Reads(transfer, of_active(offsets, active.unwrap_or(vec![1; width as usize])))
            }
            _ => Self::ReadsAnywhere,
        })
    }
}

/// Where an element of local memory came from.
#[derive(Clone, Copy)]
struct Source {
    store: Value,
    part: usize,
    lane: i64,
    bytes: i64,
}

/// What a block has stored so far, by offset.
#[derive(Default)]
struct Contents(BTreeMap<i64, Source>);

impl Contents {
    /// For a load that can be forwarded, gives the source of each lane of each part.
    fn apply(
        &mut self,
        function: &Function,
        shapes: &Shapes,
        value: Value,
        touch: &Touch,
    ) -> Option<Vec<Vec<Option<Source>>>> {
        match touch {
            Touch::Reads(transfer, lanes) => {
                let is_uniform = shapes.is_uniform(value);
                return (0..transfer.count)
                    .map(|part| self.read(function, *transfer, lanes, part, is_uniform))
                    .collect();
            }
            Touch::Writes(transfer, lanes) => self.write(value, *transfer, lanes),
            Touch::ReadsAnywhere => {}
            Touch::Unknown => self.0.clear(),
        }
        None
    }

    fn write(&mut self, store: Value, transfer: Transfer, lanes: &[Option<i64>]) {
        let bytes = i64::from(transfer.element.bytes());
        for (lane, start) in (0..).zip(lanes).filter_map(|(lane, start)| Some((lane, (*start)?))) {
            for part in 0..transfer.count as usize {
                let at = start + part as i64 * bytes;
                let overlaps = |&other: &i64, source: &mut Source| other + source.bytes > at;
                self.0.extract_if(at - 7..at + bytes, overlaps).for_each(drop);
                self.0.insert(at, Source { store, part, lane, bytes });
            }
        }
    }

    /// The CPU spreads an element from memory for less than one from a register, but for the first lane's.
    fn read(
        &self,
        function: &Function,
        load: Transfer,
        lanes: &[Option<i64>],
        part: u32,
        is_uniform: bool,
    ) -> Option<Vec<Option<Source>>> {
        let bytes = load.element.bytes();
        let suits = |source: &Source| {
            let has_type = Transfer::of(function, source.store).is_some_and(|store| store.element == load.element);
            has_type && bytes >= 4 && (!is_uniform || source.lane == 0)
        };
        let find = |start: i64| self.0.get(&(start + i64::from(part * bytes))).copied().filter(suits);
        let sources: Vec<_> =
            lanes.iter().map(|start| start.map_or(Some(None), |start| find(start).map(Some))).collect::<Option<_>>()?;
        (1..=MAX_SOURCES).contains(&vectors_among(&sources).len()).then_some(sources)
    }
}

/// Each stored vector, as its store and its part of that.
fn vectors_among(sources: &[Option<Source>]) -> BTreeSet<(Value, usize)> {
    sources.iter().flatten().map(|source| (source.store, source.part)).collect()
}

fn assemble(
    b: &mut Builder,
    sources: &[Option<Source>],
    is_uniform: bool,
    stored: &FxHashMap<Value, Vec<Value>>,
) -> Value {
    let mut result = None;
    for (store, part) in vectors_among(sources) {
        let vector = stored[&store][part];
        if is_uniform {
            return first_lane(b, vector);
        }
        let lane = |source: &Option<Source>| source.filter(|it| (it.store, it.part) == (store, part)).map(|it| it.lane);
        let so_far = result.unwrap_or_else(|| b.function.unused(b.ty(vector)));
        result = Some(pick(b, vector, &sources.iter().map(lane).collect::<Vec<_>>(), so_far));
    }
    result.expect("a forwarded load has a source")
}

/// Walks back from the block's end, and knows of each byte whether it may still be read. Checking mode's shadow lies before
/// local memory, and outlives the group.
fn dead_stores(function: &Function, block: Block, touches: &[(Value, Touch)]) -> Vec<Value> {
    let mut others_are_read = !matches!(function.blocks[block].end, Terminator::Return(_));
    let mut is_read = FxHashMap::<i64, bool>::default();
    let bytes = |transfer: &Transfer, lanes: &[Option<i64>]| -> Vec<Range<i64>> {
        lanes.iter().flatten().map(|&start| start..start + i64::from(transfer.size())).collect()
    };
    let mut dead = Vec::new();
    for (value, touch) in touches.iter().rev() {
        match touch {
            Touch::Reads(transfer, lanes) => {
                is_read.extend(bytes(transfer, lanes).into_iter().flatten().map(|byte| (byte, true)))
            }
            Touch::Writes(transfer, lanes) => {
                let written = bytes(transfer, lanes).into_iter().flatten();
                let read = written.filter(|&byte| is_read.insert(byte, false).unwrap_or(others_are_read || byte < 0));
                dead.extend((read.count() == 0).then_some(*value));
            }
            Touch::ReadsAnywhere | Touch::Unknown => {
                is_read.clear();
                others_are_read = true;
            }
        }
    }
    dead
}
