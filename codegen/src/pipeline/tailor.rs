//! A further stage for a kernel that stays hot: one work-item's code, fitted to the facts of its launches.

use clift_ir::{Cfg, Function, Op};

use super::input::{KERNEL, PipelineInput};
use super::specialize::Specialized;
use crate::analysis::constructs::Constructs;
use crate::analysis::summary::Summaries;
use crate::passes::cleanup::simplify::simplify;
use crate::passes::tailor::{coarsen, known, promote, strides, unroll};
use crate::passes::vectorize::normalize::normalize;
use crate::plan::{LaunchFacts, PlanInputs, Variant};
use crate::ssa::edit::{placed, swap_dimensions};

/// The instructions that unrolling may add, and that coarsening may repeat. Both are estimates of what is worth its
/// compile time.
const UNROLLING_BUDGET: usize = 1000;
const COARSENING_BUDGET: usize = 4000;

/// Gives nothing if the variant's batches cannot be run as one.
pub fn tailor(
    input: PipelineInput,
    specialized: &Specialized,
    facts: &LaunchFacts,
    variant: Variant,
) -> Option<Specialized> {
    let mut kernel = specialized.functions[KERNEL].clone();
    swap_dimensions(&mut kernel, variant.axis);
    input.run("fix_arguments", &mut kernel, |f| known::fix_arguments(f, &facts.arguments));

    let mut tailoring = Tailoring { input, facts, kernel, unrolling_budget: UNROLLING_BUDGET };
    tailoring.fold_and_unroll(Variant { copies: [1; 3], ..variant });
    tailoring.change_loops("promote_updates", |f| promote::promote_updates(f, facts.separate_buffers));
    let offsets = variant.batch_offsets();
    if offsets.len() > 1 {
        if !tailoring.change_loops("coarsen", |f| coarsen::coarsen(f, &offsets, COARSENING_BUDGET)) {
            return None;
        }
        tailoring.fold_and_unroll(variant);
    }

    let mut kernel = tailoring.kernel;
    let mut constructs = specialized.plan_inputs.constructs;
    let is_one_run = facts.is_one_run(variant) && !constructs.contains(Constructs::WAITING_WITHIN_GROUP);
    if is_one_run {
        input.run("remove_barriers", &mut kernel, remove_barriers);
        constructs -= Constructs::BARRIER;
    }
    swap_dimensions(&mut kernel, variant.axis);

    let mut functions = specialized.functions.clone();
    let mut normalized = specialized.normalized.clone();
    functions[KERNEL] = kernel.clone();
    input.run("normalize", &mut kernel, normalize);
    normalized[KERNEL] = kernel;
    Some(Specialized {
        summaries: Summaries::new(&functions, KERNEL),
        functions,
        normalized,
        bindings: specialized.bindings.clone(),
        plan_inputs: PlanInputs { constructs, ..specialized.plan_inputs },
        slp: specialized.slp,
        facts: facts.clone(),
        is_one_run,
    })
}

struct Tailoring<'a> {
    input: PipelineInput<'a>,
    facts: &'a LaunchFacts,
    kernel: Function,
    unrolling_budget: usize,
}

impl Tailoring<'_> {
    /// Unrolling makes counters constants, which may decide the rounds of further loops.
    fn fold_and_unroll(&mut self, variant: Variant) {
        let Self { input, facts, mut unrolling_budget, .. } = *self;
        let of_queries = &|query, dimension| facts.interval(variant, query, dimension);
        loop {
            input.run("fold_known", &mut self.kernel, |f| known::fold_known(f, of_queries));
            input.run("simplify", &mut self.kernel, simplify);
            if !self.change_loops("unroll", |f| unroll::unroll(f, of_queries, &mut unrolling_budget)) {
                break;
            }
        }
        self.unrolling_budget = unrolling_budget;
        self.change_loops("even_out_strides", |f| strides::even_out_strides(f, of_queries));
    }

    /// Runs a pass that needs the normalized form, and says whether it changed anything. If not, the kernel keeps the
    /// form that it had, on which one lane runs faster.
    fn change_loops(&mut self, name: &str, pass: impl FnOnce(&mut Function) -> bool) -> bool {
        let mut function = self.kernel.clone();
        let mut changed = false;
        self.input.run(name, &mut function, |f| {
            normalize(f);
            changed = pass(f);
            simplify(f);
        });
        if changed {
            self.kernel = function;
        }
        changed
    }
}

fn remove_barriers(function: &mut Function) {
    let cfg = Cfg::new(function);
    let barriers: Vec<_> = placed(function, &cfg).filter(|&(_, value)| *function.op(value) == Op::Barrier).collect();
    for (block, barrier) in barriers {
        function.blocks[block].insts.retain(|&value| value != barrier);
    }
}
