//! The first stage: one work-item's code, specialized on a launch's samplers and image formats.

use clift_ir::{Func, Function};
use cranelift_entity::PrimaryMap;

use super::{KERNEL, redirect_calls, run};
use crate::analysis::usage::{Usages, Uses};
use crate::analysis::width::Estimate;
use crate::emit::Target;
use crate::passes::bind::{self, Binding};
use crate::passes::simplify::simplify;
use crate::passes::{expand, inline, normalize};
use crate::plan::Needs;
use crate::wide::Isa;
use crate::{Error, Kernel};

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
    let estimate = Estimate::of_best_axis(&normalized, !uses.contains(Uses::SUB_GROUP));
    let settings = kernel.program.settings;
    let width_for = |isa| match settings.lanes {
        _ if uses.contains(Uses::SUB_GROUP) => facts.sub_group_size,
        _ if uses.contains(Uses::WAITING) => 1,
        Some(lanes) => lanes,
        None => estimate.width(isa, facts.private_size, uses.contains(Uses::BARRIER)),
    };
    let full_width = Isa::new(settings.cpu_level).filter(|_| settings.widen).map(|isa| width_for(Some(isa)));
    let has_local_memory = facts.local_size > 0 || bindings.contains(&Binding::Local);
    let needs = Needs {
        uses,
        has_local_memory,
        axis: estimate.axis,
        transposes: estimate.transposes,
        width: width_for(None),
        full_width,
    };
    Ok(Specialized { functions, normalized, usages, bindings: bindings.to_vec(), needs })
}

impl Specialized {
    pub fn size(&self) -> usize {
        self.functions.keys().map(|id| self.usages[id].size).sum()
    }
}
