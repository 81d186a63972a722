//! The second stage: shapes and masks, for the kernel and for each way in which it calls a function.

use clift_ir::{Cfg, Func, Function, Location, Op, Type};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::input::{KERNEL, PipelineInput, redirect_calls};
use super::specialize::Specialized;
use crate::analysis::bounds::Bounds;
use crate::analysis::constructs::Constructs;
use crate::analysis::remarks::{self, Remark};
use crate::analysis::shapes::{BatchLayout, Shape, ShapeInputs, Shapes};
use crate::order::ItemOrder;
use crate::passes::cleanup::simplify::simplify;
use crate::passes::vectorize::patterns::{self, BatchStarts};
use crate::passes::vectorize::{compares, division, inductions, linearize, turns};
use crate::plan::Variant;
use crate::ssa::edit::swap_dimensions;
use crate::target::BackEnd;

/// How many copies of a function are made for different shapes of arguments, before one copy serves all. An
/// estimate of where more code costs more than it gains.
const MAX_CALL_VARIANTS: usize = 3;

/// A function as some of its calls need it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct CallVariant {
    pub original: Func,
    /// The shapes of the parameters, with one more for the mask if the function takes one.
    pub params: Vec<Shape>,
    pub result: Shape,
}

pub struct Vectorized {
    pub functions: PrimaryMap<Func, Function>,
    pub call_variants: PrimaryMap<Func, CallVariant>,
    pub divergences: Vec<(Location, Remark)>,
}

pub fn vectorize(input: PipelineInput, specialized: &Specialized, variant: Variant, back_end: BackEnd) -> Vectorized {
    let layout = (variant.width > 1).then_some(variant.layout);
    let diverges = |callee| layout.is_some() && specialized.summaries[callee].constructs.contains(Constructs::LANES);
    // A sub-group stays in lockstep, and under a profile the lanes' updates must land in a shuffled order.
    let may_take_turns = !specialized.plan_inputs.constructs.contains(Constructs::SUB_GROUP)
        && !ItemOrder::new(input.settings.liberties).is_shuffled();
    let mut call_variants = PrimaryMap::<Func, CallVariant>::new();
    call_variants.push(CallVariant { original: KERNEL, params: Vec::new(), result: Shape::UNIFORM });
    let mut divergences = Vec::new();
    let mut copies = FxHashMap::<Func, Vec<Func>>::default();
    let mut functions = PrimaryMap::<Func, Function>::new();

    while let Some(call_variant) = call_variants.get(functions.next_key()).cloned() {
        let scalar = if layout.is_some() { &specialized.normalized } else { &specialized.functions };
        let mut function = scalar[call_variant.original].clone();
        input.run("swap_dimensions", &mut function, |f| swap_dimensions(f, variant.axis));
        let mut mask = function.constant(Type::Bool, 1);
        if call_variant.params.len() > function.params.len() {
            mask = function.add_param(Type::Bool);
        } else if call_variant.original == KERNEL && variant.partial {
            mask = linearize::add_entry_mask(&mut function);
        }
        let shape_inputs =
            ShapeInputs { layout, params: &call_variant.params, diverges: &diverges, extensions_keep_strides: false };
        let bounds = Bounds { small_range: variant.small_range };
        input.run("rebase_pointers", &mut function, |f| inductions::rebase_pointers(f, shape_inputs));
        input.run("narrow_compares", &mut function, |f| compares::narrow_compares(f, shape_inputs, bounds));
        input.run("lower_divisions", &mut function, |f| division::lower_divisions(f, shape_inputs));
        if layout.is_some() {
            if may_take_turns {
                input.run("run_in_turns", &mut function, |f| turns::run_in_turns(f, shape_inputs));
            }
            if back_end.is_optimizing() && variant.layout == BatchLayout::Rows {
                let facts = &specialized.facts;
                let local_is_zero = facts.group.is_some_and(|group| group[0] <= variant.step()[0]);
                let starts = BatchStarts { width: variant.width, local_is_zero, global_zeros: facts.id_zeros };
                let resolve = |f: &mut Function| patterns::resolve_lane_patterns(f, shape_inputs, starts);
                input.run("resolve_lane_patterns", &mut function, resolve);
            }
            let cfg = Cfg::new(&function);
            let shapes = Shapes::new(&function, &cfg, shape_inputs);
            divergences.extend(remarks::divergences(&function, &cfg, &shapes));
            input.run("linearize", &mut function, |f| linearize::linearize(f, &cfg, &shapes, mask));
            input.run("simplify", &mut function, simplify);
        }

        let shapes = Shapes::new(&function, &Cfg::new(&function), shape_inputs);
        redirect_calls(&mut function, |function, call, callee| {
            let result = shapes.of(call);
            let mask = function.insts[call].mask.filter(|_| !result.is_uniform());
            let mut params = Vec::new();
            function.op(call).for_each_operand(|argument| params.push(shapes.of(argument)));
            params.extend(mask.map(|_| Shape::Varying));
            let mut wanted = CallVariant { original: callee, params, result };
            let known = copies.entry(callee).or_default();
            let find = |wanted: &CallVariant| known.iter().copied().find(|&id| call_variants[id] == *wanted);
            if known.len() >= MAX_CALL_VARIANTS && find(&wanted).is_none() && !result.is_uniform() {
                wanted.params = vec![Shape::Varying; specialized.functions[callee].params.len() + 1];
            }
            if wanted.params.len() > specialized.functions[callee].params.len() {
                let mask = mask.unwrap_or_else(|| function.constant(Type::Bool, 1));
                if let Op::Call(_, arguments) = &mut function.insts[call].op {
                    arguments.push(mask);
                }
            }
            find(&wanted).unwrap_or_else(|| *known.push_mut(call_variants.push(wanted)))
        });
        functions.push(function);
    }
    Vectorized { functions, call_variants, divergences }
}
