//! Cuts a kernel at its barriers, which makes each batch a coroutine.
//!
//! The kernel gains a last parameter that says where to resume, and returns where it stopped. No code is copied, and
//! loops and branches need no special case. Each batch has a state of its own, so one that returns early or reaches
//! another barrier cannot hang the rest. A loop that waits for another work-item is cut likewise at its back edge.
//!
//! A value that is used across a cut is saved in the batch's frame where it is defined, and restored where it is used.
//! Ids, arguments and cheap functions of them are computed again instead. A loop's accumulator stays in one cell from
//! round to round.
//!
//! Needs: uniform branches; all barriers in this function. Leaves: no barrier, and perhaps cycles with several entries.
//! Cost: a few walks.

use clift_ir::{Block, Builder, Cfg, Compare, Function, Op, Query, Terminator, Type, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::frame::{FrameCell, MemoryLayout};
use crate::analysis::loops::{Loops, start_and_next};
use crate::analysis::shapes::{Shape, ShapeInputs, Shapes};
use crate::ssa::edit::{homes, placed, split_block, split_edge};

/// The states of a batch. Those between `START` and `FIRST_YIELD` wait at a barrier.
pub const FINISHED: i64 = 0;
pub const START: i64 = 1;
pub const FIRST_YIELD: i64 = 1 << 24;

/// How many instructions may be repeated to spare a varying value its cell. An estimate of what a save and a restore
/// cost.
const MAX_RECOMPUTED_VARYING: u32 = 6;
/// The same for a scalar. Scalar work is estimated to be nearly free beside a vector's loads and stores.
const MAX_RECOMPUTED_SCALAR: u32 = 24;

/// Gives the number of places to resume at, the start included.
pub fn cut_at_barriers(
    function: &mut Function,
    shape_inputs: ShapeInputs,
    frame: &mut MemoryLayout,
    width: u32,
) -> usize {
    // Phase 1: prepare the places to cut, and analyze the kernel while its control flow is still whole.
    let body = split_block(function, Function::ENTRY, function.params.len());
    let costs = gather_invariants(function);
    let stops = isolate_stops(function);
    let exits = exits_of_uncut_loops(function, &stops);
    let whole = Cfg::new(function);
    let loops = Loops::new(function, &whole);
    let shapes = Shapes::new(function, &whole, shape_inputs);
    let homes = homes(function, &whole);

    // Phase 2: cut. Each stop returns its own number as the new state, and each return the state `FINISHED`.
    let state = function.add_param(Type::I32);
    function.results = vec![Type::I32];
    let finished = function.constant(Type::I32, FINISHED as u64);
    for block in function.blocks.values_mut().filter(|block| matches!(block.end, Terminator::Return(_))) {
        block.end = Terminator::Return(vec![finished]);
    }
    let mut resumes = vec![(START, body)];
    for (index, stop) in (1..).zip(stops) {
        let number = index + if stop.yields { FIRST_YIELD } else { START };
        function.blocks[stop.before].end = Terminator::Return(vec![function.constant(Type::I32, number as u64)]);
        resumes.push((number, stop.after));
    }

    // Phase 3: make the entry go on from where the state says.
    resumes.sort();
    dispatch(&mut Builder::new(function, Function::ENTRY), state, &resumes);

    // Phase 4: where a definition no longer dominates its use, compute the value again or restore it from a cell.
    let cfg = Cfg::new(function);
    let mut repair = SsaRepair {
        cfg: &cfg,
        shapes,
        homes,
        costs,
        frame,
        width,
        cells: SecondaryMap::new(),
        restores: SecondaryMap::new(),
        restored: FxHashMap::default(),
        originals: FxHashMap::default(),
    };
    cfg.order().iter().for_each(|&block| repair.mend(function, block));

    // Phase 5: save the values that phase 4 gave a cell.
    repair.save(function, &whole, &loops, &exits);
    resumes.len()
}

/// Moves what is the same for the whole group into the entry, where every resume sees it. Gives the cost of computing
/// again each value that follows from those and from ids.
fn gather_invariants(function: &mut Function) -> SecondaryMap<Value, Option<u32>> {
    use Query::*;
    let mut costs = SecondaryMap::<Value, Option<u32>>::new();
    for &block in Cfg::new(function).order() {
        for value in std::mem::take(&mut function.blocks[block].insts) {
            let op = function.op(value);
            let mut cost = op.is_pure().then_some(0);
            op.for_each_operand(|operand| {
                let more = if function.is_floating(operand) { Some(0) } else { costs[operand] };
                cost = cost.zip(more).map(|(cost, more)| cost + more);
            });
            let per_batch = matches!(
                op,
                Op::Query(GlobalId | LocalId | SubGroupId | SubGroupLocalId | Frame | Lane | LanesLeft, _)
            );
            costs[value] =
                cost.map(|cost| cost + u32::from(cost > 0 || per_batch)).filter(|&cost| cost <= MAX_RECOMPUTED_SCALAR);
            function.blocks[if costs[value] == Some(0) { Function::ENTRY } else { block }].insts.push(value);
        }
    }
    costs
}

/// The edge where a barrier or a yield stood.
struct SuspendPoint {
    before: Block,
    after: Block,
    yields: bool,
}

/// Removes each barrier and yield, and ends its block there.
fn isolate_stops(function: &mut Function) -> Vec<SuspendPoint> {
    let mut stops = Vec::<SuspendPoint>::new();
    for &before in Cfg::new(function).order() {
        // From the back, so that splitting moves each instruction once.
        let first = stops.len();
        for position in (0..function.blocks[before].insts.len()).rev() {
            let op = function.op(function.blocks[before].insts[position]);
            if matches!(op, Op::Barrier | Op::Yield) {
                let yields = *op == Op::Yield;
                let after = split_block(function, before, position + 1);
                function.blocks[before].insts.pop();
                if let Some(later) = stops[first..].last_mut() {
                    later.before = after;
                }
                stops.push(SuspendPoint { before, after, yields });
            }
        }
        stops[first..].reverse();
    }
    stops
}

/// For each block in a loop without a stop, empty blocks on the exits of the outermost such loop. Its results are saved
/// there, once, rather than in every round.
fn exits_of_uncut_loops(function: &mut Function, stops: &[SuspendPoint]) -> SecondaryMap<Block, Option<Vec<Block>>> {
    let cfg = Cfg::new(function);
    let loops = Loops::new(function, &cfg);
    let cut: FxHashSet<_> = stops.iter().flat_map(|stop| loops.around(stop.before)).collect();
    let mut landings = FxHashMap::<_, Vec<_>>::default();
    let mut exits = SecondaryMap::new();
    for &block in cfg.order() {
        if let Some(id) = loops.around(block).take_while(|id| !cut.contains(id)).last() {
            let land = || loops[id].exits.iter().map(|&(from, to)| split_edge(function, from, to)).collect();
            exits[block] = Some(landings.entry(id).or_insert_with(land).clone());
        }
    }
    exits
}

/// Branches by halves to the block that has this state's number. Cranelift lays a branch's first arm out last, so the
/// later states go there. Otherwise all resumes would come before the code that they join, with all their values live.
pub fn dispatch(b: &mut Builder, state: Value, resumes: &[(i64, Block)]) {
    if let [(_, only)] = resumes {
        return b.jump(*only);
    }
    let (low, high) = resumes.split_at(resumes.len() / 2);
    let first_high = b.int(Type::I32, high[0].0);
    let is_high = b.compare(Compare::ULe, first_high, state);
    let high_arm = b.function.add_block();
    let low_arm = b.function.add_block();
    b.branch(is_high, high_arm, low_arm);
    for (block, half) in [(high_arm, high), (low_arm, low)] {
        b.block = block;
        dispatch(b, state, half);
    }
}

/// Makes definitions reach the uses that they no longer dominate.
struct SsaRepair<'a> {
    cfg: &'a Cfg,
    shapes: Shapes,
    homes: SecondaryMap<Value, Block>,
    costs: SecondaryMap<Value, Option<u32>>,
    frame: &'a mut MemoryLayout,
    width: u32,
    cells: SecondaryMap<Value, Option<FrameCell>>,
    /// The instructions that read each value's cell, with their blocks.
    restores: SecondaryMap<Value, Vec<(Block, Value)>>,
    /// The latest stand-in for each value.
    restored: FxHashMap<Value, (Block, Value)>,
    /// What each stand-in stands for.
    originals: FxHashMap<Value, Value>,
}

impl SsaRepair<'_> {
    /// Repairs the uses in a block, and those in the phis that it leads to.
    fn mend(&mut self, function: &mut Function, block: Block) {
        let phis = function.phis(block).len();
        let insts = function.blocks[block].insts.split_off(phis);
        let mut b = Builder::new(function, block);
        for value in insts {
            let mut inst = b.function.insts[value].clone();
            inst.map_uses(|used| self.reach(&mut b, used));
            b.function.insts[value] = inst;
            b.function.blocks[block].insts.push(value);
        }
        let mut end = b.function.blocks[block].end.clone();
        end.map_operands(|used| self.reach(&mut b, used));
        for next in end.successors() {
            for phi in b.function.phis(next).to_vec() {
                let Some(index) = b.function.phi_entries(phi).iter().position(|entry| entry.0 == block) else {
                    continue;
                };
                let input = b.function.phi_entries(phi)[index].1;
                b.function.phi_entries_mut(phi)[index].1 = self.reach(&mut b, input);
            }
        }
        b.end(end);
    }

    /// Gives the value itself if it is available at the builder, and else a stand-in for it.
    fn reach(&mut self, b: &mut Builder, value: Value) -> Value {
        let value = self.originals.get(&value).copied().unwrap_or(value);
        if self.cfg.dominates(self.homes[value], b.block) {
            return value;
        }
        if let Some(&(block, stand_in)) = self.restored.get(&value)
            && self.cfg.dominates(block, b.block)
        {
            return stand_in;
        }
        let ty = b.ty(value);
        let shape = self.shapes.of(value);
        let limit = if shape == Shape::Varying { MAX_RECOMPUTED_VARYING } else { MAX_RECOMPUTED_SCALAR };
        let op = if self.costs[value].is_some_and(|cost| cost <= limit) {
            let mut op = b.function.op(value).clone();
            op.map_operands(|operand| self.reach(b, operand));
            op
        } else {
            let cell = *self.cells[value].get_or_insert_with(|| self.frame.cell(ty, shape, self.width));
            cell.restore(b.query(Query::Frame, 0))
        };
        let stand_in = b.push(op, ty);
        if self.cells[value].is_some() {
            self.restores[value].push((b.block, stand_in));
        }
        self.restored.insert(value, (b.block, stand_in));
        self.originals.insert(stand_in, value);
        stand_in
    }

    /// Saves each value that has a cell where it is defined, or on the exits of its loop if that has no stop.
    /// A loop's phi needs no saving if it can take the cell of its next value, which it can once nothing restores it later.
    fn save(
        &self,
        function: &mut Function,
        whole: &Cfg,
        loops: &Loops,
        exits: &SecondaryMap<Block, Option<Vec<Block>>>,
    ) {
        let places = |home: Block| {
            let all = exits[home].clone().unwrap_or(vec![home]);
            all.into_iter().filter(move |&place| whole.dominates(home, place))
        };
        let mut saves = SecondaryMap::<Block, Vec<(FrameCell, Value)>>::new();
        let mut lenders = FxHashSet::default();
        for (home, value) in placed(function, whole).collect::<Vec<_>>() {
            let Some(cell) = self.cells[value] else { continue };
            let is_last_use = |next: &Value| {
                let comes_after_restores =
                    |place| self.restores[value].iter().all(|restore| whole.dominates(restore.0, place));
                places(self.homes[*next])
                    .all(|place| loops.innermost(place) == loops.innermost(home) && comes_after_restores(place))
            };
            let carried = self
                .carried_value(function, whole, loops, value)
                .filter(|(_, next)| is_last_use(next) && lenders.insert(*next));
            match carried.and_then(|(start, next)| Some((start, self.cells[next]?))) {
                Some(((before, initial), shared)) => {
                    saves[before].push((shared, initial));
                    for &(_, restore) in &self.restores[value] {
                        let Op::Restore { frame, .. } = *function.op(restore) else {
                            unreachable!("this is a restore")
                        };
                        function.insts[restore].op = shared.restore(frame);
                    }
                }
                None => places(home).for_each(|place| saves[place].push((cell, value))),
            }
        }
        for (block, saves) in saves.iter().filter(|(_, saves)| !saves.is_empty()) {
            let mut b = Builder::new(function, block);
            let frame = b.query(Query::Frame, 0);
            saves.iter().for_each(|&(cell, value)| _ = b.push(cell.save(frame, value), Type::Void));
        }
    }

    /// For the phi of a loop with one latch: its entry from before the loop, and its value in the next round, if that is
    /// made in the loop and could use the same cell.
    fn carried_value(
        &self,
        function: &Function,
        whole: &Cfg,
        loops: &Loops,
        phi: Value,
    ) -> Option<((Block, Value), Value)> {
        let header = self.homes[phi];
        let id = loops.headed_by(header)?;
        let [start, (_, next)] = start_and_next(function, whole, header, phi)?;
        let next = *self.originals.get(&next)?;
        let is_header_phi = matches!(function.op(next), Op::Phi(_)) && loops.headed_by(self.homes[next]).is_some();
        let is_alike = self.shapes.of(next) == self.shapes.of(phi);
        (!loops.contains(id, start.0) && loops.contains(id, self.homes[next]) && !is_header_phi && is_alike)
            .then_some((start, next))
    }
}
