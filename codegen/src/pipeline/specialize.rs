//! The first stage: one work-item's code, specialized on a launch's samplers and image formats.

use clift_ir::{Func, Function, Op, Type};
use cranelift_entity::PrimaryMap;

use super::input::{KERNEL, PipelineInput, redirect_calls};
use crate::analysis::constructs::Constructs;
use crate::analysis::summary::Summaries;
use crate::error::Error;
use crate::passes::cleanup::simplify::simplify;
use crate::passes::specialize::bind::{self, Binding};
use crate::passes::specialize::{coverage, expand, inline, rereads};
use crate::passes::vectorize::normalize::normalize;
use crate::plan::{LaunchFacts, PlanInputs, SlpEstimates};

/// How many instructions inlining may bring a function to. It stops exponential growth before memory runs out.
const SIZE_LIMIT: usize = 4 << 20;

/// A kernel and what it still calls, for one set of bindings.
pub struct Specialized {
    pub(super) functions: PrimaryMap<Func, Function>,
    /// The same functions, ready to be vectorized. One lane runs faster on the others.
    pub(super) normalized: PrimaryMap<Func, Function>,
    pub(super) summaries: Summaries,
    pub(super) bindings: Vec<Binding>,
    pub plan_inputs: PlanInputs,
    pub slp: SlpEstimates,
    /// What the kernel was tailored to, if anything.
    pub(super) facts: LaunchFacts,
    /// One run of the kernel is a whole task, and never stops halfway.
    pub(super) is_one_run: bool,
}

pub fn specialize(input: PipelineInput, bindings: &[Binding]) -> Result<Specialized, Error> {
    // Each function that is still called gets a new number, and is specialized in its turn.
    let mut originals: PrimaryMap<Func, Func> = [input.entry].into_iter().collect();
    let mut functions = PrimaryMap::<Func, Function>::new();
    while let Some(&original) = originals.get(functions.next_key()) {
        let mut function = specialize_function(input, original, bindings)?;
        redirect_calls(&mut function, |_, _, callee| {
            let known = originals.iter().find(|&(_, &original)| original == callee).map(|(id, _)| id);
            known.unwrap_or_else(|| originals.push(callee))
        });
        functions.push(function);
    }
    let mut normalized = functions.clone();
    for function in normalized.values_mut() {
        input.run("normalize", function, normalize);
    }

    let summaries = Summaries::new(&functions, KERNEL);
    // A vote whose result is unused is gone by now, but still asks for lockstep.
    let constructs = summaries[KERNEL].constructs | input.summaries[input.entry].constructs & Constructs::SUB_GROUP;
    let slp = SlpEstimates::new(&functions, constructs, input.settings);
    let has_local_arguments = bindings.contains(&Binding::Local);
    let mut plan_inputs =
        PlanInputs::new(&normalized, constructs, input.info, has_local_arguments, slp, input.settings);
    if input.for_debugger {
        // A debugger shows each work-item's ids, whether or not the kernel asks for them.
        plan_inputs = PlanInputs { needs_whole_groups: true, axis: 0, ..plan_inputs };
    }
    let facts = LaunchFacts::default();
    Ok(Specialized {
        functions,
        normalized,
        summaries,
        bindings: bindings.to_vec(),
        plan_inputs,
        slp,
        facts,
        is_one_run: false,
    })
}

fn specialize_function(input: PipelineInput, id: Func, bindings: &[Binding]) -> Result<Function, Error> {
    let mut function = input.functions[id].clone();
    let mut inlined = true;
    while inlined {
        if id == input.entry {
            input.run("bind_arguments", &mut function, |f| bind::bind_arguments(f, bindings));
        }
        input.run("bind_target", &mut function, |f| bind::bind_target(f, input.has_fma, input.info.sub_group_size));
        input.run("simplify", &mut function, simplify);
        if input.summaries[id].constructs.contains(Constructs::STATEMENT) {
            break;
        }
        input.run("inline", &mut function, |f| inlined = inline::inline_round(f, input.functions, input.summaries));
        if function.insts.len() > SIZE_LIMIT {
            let reason = format!("inlining the functions that reach a barrier passes {SIZE_LIMIT} instructions");
            return Err(input.too_large(reason));
        }
    }
    input.run("load_before_exchanges", &mut function, rereads::load_before_exchanges);
    input.run("load_keys", &mut function, bind::load_keys);
    input.run("expand", &mut function, |f| expand::expand(f, input.has_fma));
    input.run("simplify", &mut function, simplify);
    if input.summaries[id].constructs.contains(Constructs::COUNT) {
        input.run("gather_counts", &mut function, coverage::gather_counts);
    }
    Ok(function)
}

impl Specialized {
    pub fn is_tailored(&self) -> bool {
        self.facts != LaunchFacts::default()
    }

    /// The kernel's operations, by which it is known again in another run.
    pub fn operations(&self) -> Vec<&Op> {
        self.functions.values().flat_map(|function| function.insts.values()).map(|inst| &inst.op).collect()
    }

    /// The type of each of the kernel's parameters, and what the code assumes of it.
    pub fn parameters(&self) -> impl Iterator<Item = (Type, Binding)> {
        self.functions[KERNEL].params.iter().copied().zip(self.bindings.iter().copied())
    }

    /// The instructions that the optimizing tier's code for this many work-items would have.
    pub fn optimized_size(&self, width: u32) -> usize {
        let shrinkage = if width == 1 { self.slp.optimized.shrinkage } else { 0 };
        self.functions.keys().map(|id| self.summaries[id].size).sum::<usize>() - shrinkage
    }
}
