//! Chooses which batches of a task are [run as one](crate::passes::tailor::coarsen).

use clift_ir::{Cfg, Function, Op};

use super::facts::LaunchFacts;
use super::inputs::PlanInputs;
use super::tasks::Variant;
use crate::analysis::access::Transfer;
use crate::analysis::constructs::Constructs;
use crate::analysis::copies::Differences;
use crate::analysis::loops::Loops;
use crate::analysis::shapes::{BatchLayout, Shape, ShapeInputs, Shapes};
use crate::target::VectorTarget;

/// The most batches of a whole group that are run as one. An estimate of where even the smallest kernel grows too large.
const MAX_BATCHES: u64 = 32;

/// What neighbouring rows of work-items have in common.
#[derive(Clone, Copy, Default)]
pub struct RowSharing {
    /// A loop loads vectors that are the same for all rows, as that of a matrix product does.
    pub shares_loads: bool,
    /// The most vectors that one loop carries for a row.
    pub carried: u32,
}

impl RowSharing {
    /// For a normalized kernel whose lanes lie along the first dimension.
    pub fn new(kernel: &Function) -> Self {
        let cfg = Cfg::new(kernel);
        let loops = Loops::new(kernel, &cfg);
        let differences = Differences::new(kernel, &cfg, [false, true, false]);
        let shapes = Shapes::new(kernel, &cfg, ShapeInputs::lowered(Some(BatchLayout::Rows)));
        let mut this = Self::default();
        for (id, data) in loops.iter() {
            let is_own_vector = |&&phi: &&_| differences.differs(phi) && shapes.of(phi) == Shape::Varying;
            this.carried = this.carried.max(kernel.phis(data.header).iter().filter(is_own_vector).count() as u32);

            let is_shared_vector = |&value: &_| {
                let is_vector = |load: Transfer| !shapes.is_uniform(load.address.base);
                matches!(kernel.op(value), Op::Load { .. })
                    && !differences.differs(value)
                    && Transfer::of(kernel, value).is_some_and(is_vector)
            };
            let blocks = loops.blocks(&cfg, id);
            let mut insts = blocks.iter().flat_map(|&block| &kernel.blocks[block].insts);
            this.shares_loads |=
                differences.exit_of_uneven_loop(&loops, data.header).is_none() && insts.any(is_shared_vector);
        }
        this
    }
}

/// The forms of `plain` that run several batches as one and may be faster, the boldest first.
pub fn blocked_variants(plain: Variant, inputs: PlanInputs, facts: &LaunchFacts, target: VectorTarget) -> Vec<Variant> {
    if !inputs.may_coarsen || plain.layout != BatchLayout::Rows || plain.width == 1 {
        return Vec::new();
    }
    let has_barrier = inputs.constructs.contains(Constructs::BARRIER);
    let whole_group = has_barrier.then(|| whole_group(plain, facts, target)).flatten();
    let rows = (has_barrier || inputs.rows.shares_loads).then(|| rows(plain, inputs.rows, facts, target)).flatten();
    let rows = rows.filter(|&rows| Some(rows) != whole_group);
    whole_group.into_iter().chain(rows).collect()
}

/// A batch is one register, since what is known of its ids is then most exact.
fn whole_group(plain: Variant, facts: &LaunchFacts, target: VectorTarget) -> Option<Variant> {
    let [x, y, z] = facts.group?;
    let width = plain.width.min(target.lanes());
    let copies = [x.div_ceil(width.into()), y, z];
    let partial = !x.is_multiple_of(width.into());
    let batches: u64 = copies.iter().product();
    // Batches that run as one share their mask.
    ((2..=MAX_BATCHES).contains(&batches) && (!partial || copies[0] == 1)).then(|| Variant {
        width,
        partial,
        copies: copies.map(|count| count as u8),
        ..plain
    })
}

/// What loops carry may fill half of the registers, and one row of a value an eighth.
fn rows(plain: Variant, sharing: RowSharing, facts: &LaunchFacts, target: VectorTarget) -> Option<Variant> {
    let width = plain.width.min(target.lanes() * target.registers / 8);
    let each = sharing.carried.max(1) * width.div_ceil(target.lanes());
    let rows = facts.row_multiple.min(1 << (target.registers / 2 / each).checked_ilog2()?);
    (rows > 1).then_some(Variant { width, copies: [1, rows as u8, 1], ..plain })
}
