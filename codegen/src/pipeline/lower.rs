//! The third stage: memory layout, addresses, barriers and the loops over batches, for one width.

use clift_ir::{Cfg, Func, Function, Location, Type};
use cranelift_entity::PrimaryMap;

use super::vectorize::{Vectorized, vectorize};
use super::{Emitter, KERNEL, Specialized, run};
use crate::Kernel;
use crate::analysis::bounds::Bounds;
use crate::analysis::shapes::{Shape, Shapes, Sources};
use crate::analysis::usage::Uses;
use crate::explain::Remark;
use crate::passes::batches::{self, Batching, Suspension};
use crate::passes::calls::{self, Cells};
use crate::passes::hoist::hoist;
use crate::passes::simplify::simplify;
use crate::passes::{
    addresses, barriers, coalesce, halves, interleave, pack, regroup, sink, stagger, unmask, variables, yields,
};
use crate::plan::{Layout, Variant};
use crate::region::Region;

/// Functions that an emitter can take as they are.
pub struct Lowered {
    /// The first takes a `Context` and runs its task.
    pub functions: PrimaryMap<Func, Function>,
    pub width: u32,
    pub streams: bool,
    /// Nothing if all is scalar.
    layout: Option<Layout>,
    /// Where the source branched on a varying value.
    pub divergences: Vec<(Location, Remark)>,
}

impl Lowered {
    pub fn shapes(&self, function: &Function, cfg: &Cfg) -> Shapes {
        Shapes::new(function, cfg, Sources::lowered(self.layout))
    }
}

/// Gives the layout of a batch's frame too.
pub fn lower(kernel: &Kernel, source: &Specialized, variant: Variant, emitter: Emitter) -> (Lowered, Region) {
    let Vectorized { mut functions, signatures, divergences } = vectorize(source, variant);
    let Variant { layout, width, small_range, streams, .. } = variant;
    let (batching, sources) = (Batching { layout, width }, Sources::lowered((width > 1).then_some(layout)));
    let (uses, copy_budget) = (source.needs.uses, emitter.copy_budget());
    let components = source.components(emitter).filter(|_| width == 1);
    let (lanes, final_sources) =
        components.map_or((width, sources), |it| (it, Sources::lowered(Some(Layout::Components))));
    let mut frame = Region::default();
    let state = frame.cell(Type::I32, Shape::UNIFORM, width);
    let cells = signatures.iter().map(|(id, it)| Cells::new(&functions[id], &it.params, it.result, &mut frame, width));
    let cells: PrimaryMap<Func, _> = cells.collect();

    // The kernel goes last, since it needs the size of the whole frame.
    for (id, function) in functions.iter_mut().rev() {
        let suspends = id == KERNEL && uses.intersects(Uses::SUSPENDING);
        let place = |global| kernel.place(global);
        if emitter == Emitter::Cranelift {
            run("expand_halves", function, halves::expand_halves);
        }
        if id == KERNEL && uses.intersects(Uses::WAITING | Uses::WAITING_BEYOND_GROUP) {
            let uses_of_callee = |callee: Func| source.usages[signatures[callee].source].uses;
            run("add_yields", function, |f| yields::add_yields(f, uses, &uses_of_callee, width));
        }
        run("place_variables", function, |f| variables::place_variables(f, &mut frame, width, &place));
        run("lower_calls", function, |f| calls::lower_calls(f, &cells));
        if id != KERNEL {
            run("lower_callee", function, |f| calls::lower_callee(f, &cells[id]));
        }
        if width > 1 {
            run("copy_for_all_lanes", function, |f| unmask::copy_for_all_lanes(f, sources, width, copy_budget));
            run("pack_narrow_accesses", function, pack::pack_narrow_accesses);
        }
        run("hoist", function, hoist);
        run("lower_addresses", function, |f| addresses::lower_addresses(f, sources, Bounds { small_range }));
        run("simplify", function, simplify);
        run("coalesce", function, |f| coalesce::coalesce(f, sources));
        if width > 1 {
            run("keep_interleaved", function, |f| interleave::keep_interleaved(f, sources, width));
            if let Some(isa) = source.isa.filter(|_| emitter == Emitter::Wide) {
                run("stagger", function, |f| stagger::stagger(f, sources, isa.register_bytes() / width));
            }
        } else if components.is_some() {
            run("regroup", function, |f| regroup::regroup(f, lanes));
            run("simplify", function, simplify);
        }
        if suspends {
            run("cut_at_barriers", function, |f| barriers::cut_at_barriers(f, final_sources, &mut frame, lanes));
        }
        if id == KERNEL {
            let suspension = Suspension { state, frame_size: frame.stride(), yields: uses.contains(Uses::WAITING) };
            let suspension = suspends.then_some(suspension);
            run("wrap_kernel", function, |f| batches::wrap_kernel(f, batching, &source.bindings, suspension));
        } else {
            run("wrap_callee", function, |f| batches::wrap_callee(f, batching));
        }
        run("simplify", function, simplify);
        run("hoist", function, hoist);
        run("simplify", function, simplify);
        run("sink", function, sink::sink);
    }
    let layout = if width > 1 { Some(Layout::Rows) } else { final_sources.layout };
    (Lowered { functions, width: lanes, streams, layout, divergences }, frame)
}
