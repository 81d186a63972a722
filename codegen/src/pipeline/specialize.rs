//! The first stage: one work-item's code, specialized on a launch's samplers and image formats.

use clift_ir::{Func, Function};
use cranelift_entity::PrimaryMap;

use super::{Emitter, KERNEL, redirect_calls, run};
use crate::analysis::usage::{Usages, Uses};
use crate::analysis::width::{Estimate, OwnVectors};
use crate::emit::Target;
use crate::passes::bind::{self, Binding};
use crate::passes::simplify::simplify;
use crate::passes::{expand, inline, normalize};
use crate::plan::{Layout, Needs, Widths};
use crate::wide::Isa;
use crate::{Error, Kernel, Lanes};

/// How many instructions inlining may bring a function to.
const SIZE_LIMIT: usize = 4 << 20;

/// A kernel and what it still calls, for one set of bindings.
pub struct Specialized {
    pub(super) functions: PrimaryMap<Func, Function>,
    /// The same, ready to be vectorized. One lane runs faster without.
    pub(super) normalized: PrimaryMap<Func, Function>,
    pub(super) usages: Usages,
    pub(super) bindings: Vec<Binding>,
    pub needs: Needs,
    /// What the wide emitter would use, if it may run.
    pub(super) isa: Option<Isa>,
    /// For each emitter.
    own_vectors: [OwnVectors; 2],
}

pub fn specialize(kernel: &Kernel, bindings: &[Binding], target: &Target) -> Result<Specialized, Error> {
    let (originals, facts) = (&kernel.program.module.functions, kernel.facts());
    let mut sources: PrimaryMap<Func, Func> = [kernel.entry].into_iter().collect();
    let mut functions = PrimaryMap::<Func, Function>::new();
    while let Some(&source) = sources.get(functions.next_key()) {
        let mut function = originals[source].clone();
        let mut inlined = true;
        while inlined {
            if source == kernel.entry {
                run("bind_arguments", &mut function, |f| bind::bind_arguments(f, bindings));
            }
            run("bind_target", &mut function, |f| bind::bind_target(f, target.has_fma, facts.sub_group_size));
            run("simplify", &mut function, simplify);
            run("inline", &mut function, |f| inlined = inline::inline_round(f, originals, &kernel.usages));
            if function.insts.len() > SIZE_LIMIT {
                let reason = format!("inlining the functions that reach a barrier passes {SIZE_LIMIT} instructions");
                return Err(Error::TooLarge { kernel: kernel.name(), reason });
            }
        }
        run("load_keys", &mut function, bind::load_keys);
        run("expand", &mut function, |f| expand::expand(f, target.has_fma));
        run("simplify", &mut function, simplify);
        redirect_calls(&mut function, |_, _, callee| {
            let known = sources.iter().find(|(_, source)| **source == callee).map(|(id, _)| id);
            known.unwrap_or_else(|| sources.push(callee))
        });
        functions.push(function);
    }

    let usages = Usages::new(&functions, KERNEL);
    // A vote whose result is unused still asks for lockstep.
    let uses = usages[KERNEL].uses | kernel.usages[kernel.entry].uses & Uses::SUB_GROUP;
    let mut normalized = functions.clone();
    normalized.values_mut().for_each(|function| run("normalize", function, normalize::normalize));
    let estimate = Estimate::of_best_axis(&normalized, Layout::Rows, !uses.contains(Uses::SUB_GROUP));
    let settings = kernel.program.settings;
    let wide = Isa::new(settings.cpu_level).filter(|_| settings.widen);
    let may_regroup = !uses.contains(Uses::SUB_GROUP) && !matches!(settings.lanes, Some(Lanes::WorkItems(_)));
    let own_vectors = if may_regroup { OwnVectors::of(&functions, wide) } else { Default::default() };
    let fixed_width = match settings.lanes {
        _ if uses.contains(Uses::SUB_GROUP) => Some(facts.sub_group_size),
        _ if uses.contains(Uses::WAITING) => Some(1),
        Some(Lanes::WorkItems(lanes)) => Some(lanes),
        Some(Lanes::Components) => Some(1),
        None => None,
    };
    let widths_for = |estimate: &Estimate| {
        let ([narrow, own], private_size) = (own_vectors, facts.private_size);
        let width = |isa, own| {
            fixed_width.unwrap_or_else(|| estimate.width(isa, own, private_size, uses.contains(Uses::BARRIER)))
        };
        let full = wide.map(|_| width(wide, own));
        let free = wide.zip(full).filter(|_| fixed_width.is_none());
        let rivals = free.map(|(isa, chosen)| estimate.rivals(isa, own, chosen, private_size)).unwrap_or_default();
        Widths { first: width(None, narrow), full, rivals }
    };
    let may_cross_groups = uses.contains(Uses::GROUP_QUERY) && !uses.intersects(Uses::SUSPENDING | Uses::SUB_GROUP);
    let across_groups = may_cross_groups.then(|| Estimate::of_best_axis(&normalized, Layout::AcrossGroups, false));
    let has_local_memory = facts.local_size > 0 || bindings.contains(&Binding::Local);
    let needs = Needs {
        uses,
        has_local_memory,
        may_wait: facts.may_wait,
        axis: estimate.axis,
        transposes: estimate.transposes,
        dense_output: estimate.dense_output,
        widths: widths_for(&estimate),
        widths_across_groups: widths_for(across_groups.as_ref().unwrap_or(&estimate)),
    };
    Ok(Specialized { functions, normalized, usages, bindings: bindings.to_vec(), needs, isa: wide, own_vectors })
}

impl Specialized {
    /// How many components of a work-item's own vectors share a register, where a batch is one work-item.
    pub fn components(&self, emitter: Emitter) -> Option<u32> {
        self.own_vectors[emitter as usize].lanes
    }

    /// The instructions that full-width code for this many work-items would have.
    pub fn wide_size(&self, width: u32) -> usize {
        let shrinkage = if width == 1 { self.own_vectors[Emitter::Wide as usize].shrinkage } else { 0 };
        self.functions.keys().map(|id| self.usages[id].size).sum::<usize>() - shrinkage
    }
}
