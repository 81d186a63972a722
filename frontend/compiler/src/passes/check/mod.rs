//! Checking mode: surrounds accesses, barriers and branches with calls to the functions of `builtins/library/check`.
//!
//! It runs before any optimizer, which would delete the very accesses that it looks for. The checks are ordinary code,
//! so they are optimized and vectorized with the rest, and call the driver only when they fail.
//!
//! Needs: [`prepare`], and then the builtins linked. Leaves: calls to functions that are not linked yet. Cost: that of
//! inlining the user's functions.

mod access;
mod bounds;
mod catalog;
mod checker;
mod flatten;
mod image;
mod intent;
mod marker;
mod members;
mod origin;
mod race;
mod strict;
mod undefined;
mod unset;

use access::CheckedAccess;
use bounds::LocatedAccess;
use catalog::Catalog;
use checker::Checker;
use clift_frontend::checks::{CheckLevel, Tables, Tracking};
use origin::PointerOrigin;
use rustc_hash::FxHashMap;
pub use unset::UnsetVariables;

use super::attributes::is_builtin;
use super::calls;
use crate::error::Result;
use crate::llvm::{Module, Value};

/// Inserts what must see the user's code as it was written. Needs: variables not yet promoted, and no builtin linked.
pub fn prepare(module: &Module, level: CheckLevel) -> UnsetVariables {
    if level >= CheckLevel::Strict {
        strict::insert_checks(module);
    }
    if level >= CheckLevel::All { UnsetVariables::mark(module) } else { UnsetVariables::default() }
}

pub fn instrument(module: &Module, level: CheckLevel, unset: &UnsetVariables) -> Result<Tables> {
    let order = calls::bottom_up(module)?;
    let mut catalog = Catalog::new(module, &order);
    let with_barrier = flatten::reaching(&order, &["__clift_barrier"]);
    let with_sub_groups = flatten::reaching(
        &order,
        &["__clift_sub_group_barrier", "__clift_ballot", "__clift_shuffle32", "__clift_shuffle64"],
    );
    let incomplete = flatten::flatten(module, &order, &with_barrier);

    let mut kernels = FxHashMap::default();
    for function in calls::bottom_up(module)?.into_iter().filter(|&function| !is_builtin(function)) {
        let mut checker = Checker::new(module, function, &mut catalog);
        let is_wanted = level >= CheckLevel::All && function.is_kernel();
        let tracking = if is_wanted && !incomplete.contains(&function) {
            let has_barrier = |callee: Value| with_barrier.contains(&callee);
            check_everything(&mut checker, unset, &has_barrier, with_sub_groups.contains(&function))
        } else {
            check_bounds(&mut checker);
            checker.check_images();
            let gap = "with its helpers it is too large to follow, so it has only the checks of `--check=bounds`";
            Tracking { gaps: is_wanted.then(|| gap.into()).into_iter().collect(), ..Tracking::default() }
        };
        strict::resolve_labels(&mut checker);
        let argument_types = function.metadata("kernel_arg_base_type").into_iter().map(Value::text).collect();
        kernels.insert(function, Tracking { argument_types, ..tracking });
    }
    let in_order = module.definitions().filter(|function| function.is_kernel());
    catalog.tables.kernels = in_order.map(|kernel| kernels.remove(&kernel).unwrap_or_default()).collect();
    unset::give_junk(module);
    module.remove_unused();
    Ok(catalog.tables)
}

fn traced_accesses(checker: &Checker) -> Vec<(CheckedAccess, Option<PointerOrigin>)> {
    let all = CheckedAccess::all(checker.module, checker.function).into_iter();
    all.map(|access| (access, PointerOrigin::of(checker.module, checker.function, access.pointer()))).collect()
}

/// Brings the function's accesses into the open, so that each can be traced to its object.
fn expose_accesses(checker: &mut Checker) {
    intent::inline_atomics_and_copies(checker.module, checker.function);
    let mut accesses = traced_accesses(checker);
    if accesses.iter().any(|(_, origin)| origin.is_none()) {
        // Taking a struct apart would delete an access outside it, so those are guarded first.
        let holders = flatten::pointer_holders(checker.function);
        let is_to_holder = |origin: &PointerOrigin| origin.roots.iter().any(|(root, _)| holders.contains(root));
        accesses.retain(|(_, origin)| origin.as_ref().is_some_and(is_to_holder));
        checker.guard_all(accesses);
        flatten::take_apart(checker.module, checker.function, &holders);
        checker.forget_variables();
    }
}

fn check_bounds(checker: &mut Checker) -> Vec<LocatedAccess> {
    expose_accesses(checker);
    let accesses = traced_accesses(checker);
    checker.guard_all(accesses)
}

fn check_everything(
    checker: &mut Checker,
    unset: &UnsetVariables,
    has_barrier: &dyn Fn(Value) -> bool,
    uses_sub_groups: bool,
) -> Tracking {
    let clock = race::Clock::start(checker);
    let has_copies = clock.follow_copies(checker);
    expose_accesses(checker);

    // The guards add branches of their own, so the user's are looked at first.
    let choices = undefined::Choices::find(checker.function);
    let accesses = traced_accesses(checker);
    let accesses = checker.guard_all(accesses);
    let images = checker.check_images();

    let plan = race::Plan::new(checker, &accesses, &images, has_barrier, has_copies);
    let mut tracking = undefined::follow(checker, &accesses, &images, &choices, unset);
    tracking.races = plan.instrument(checker, &clock, &accesses, &images);
    tracking.races.uses_sub_groups = uses_sub_groups;
    tracking
}
