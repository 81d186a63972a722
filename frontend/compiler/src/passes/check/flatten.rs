//! Inlines the calls that would hide a pointer's origin, a barrier, or an access that shadow memory must record.

use rustc_hash::FxHashSet;

use super::access::CheckedAccess;
use super::origin::PointerOrigin;
use crate::llvm::{Module, Shape, Type, Value, space};
use crate::passes::attributes::is_builtin;

/// The most instructions that a function takes from the user's other functions. Calls past that stay, and their
/// pointers are judged by address alone. The number is an estimate of what keeps a build within seconds.
const BUDGET: usize = 150_000;

/// An image counts in the user's functions, so that a report can name the kernel's argument.
fn passes_pointers(function: Value) -> bool {
    let takes_image = |ty: Type| ty.shape() == Shape::Opaque && !is_builtin(function);
    let mut types = function.params().map(Value::ty).chain([function.contents_type().result()]);
    types.any(|ty| matches!(ty.shape(), Shape::Pointer(_)) || takes_image(ty))
}

/// The functions that call this primitive, directly or not, and the primitive itself.
pub fn reaching(bottom_up: &[Value], primitive: &str) -> FxHashSet<Value> {
    let mut found = FxHashSet::default();
    for &function in bottom_up {
        if function.name() == primitive || function.calls().any(|(_, callee)| found.contains(&callee)) {
            found.insert(function);
        }
    }
    found
}

/// Leaves the user's pointer variables in registers. Gives the functions that still make a call which should be gone.
pub fn flatten(module: &Module, bottom_up: &[Value], with_barrier: &FxHashSet<Value>) -> FxHashSet<Value> {
    let mut wanted: FxHashSet<_> =
        bottom_up.iter().copied().filter(|&function| !function.is_declaration() && passes_pointers(function)).collect();
    let mut incomplete = FxHashSet::default();
    for &function in bottom_up.iter().filter(|&&function| !is_builtin(function)) {
        let mut budget = BUDGET;
        loop {
            let calls: Vec<_> = function.calls().filter(|(_, callee)| wanted.contains(callee)).collect();
            let is_wrapper = function.is_kernel() && calls.len() == 1 && budget == BUDGET;
            let mut affords = |callee: Value| {
                let size = if is_builtin(callee) { 0 } else { callee.instructions().take(budget + 1).count() };
                let fits = size <= budget || is_wrapper;
                budget = budget.saturating_sub(size);
                fits
            };
            if calls.iter().rev().filter(|&&(call, callee)| affords(callee) && call.inline()).count() == 0 {
                incomplete.extend((!calls.is_empty()).then_some(function));
                break;
            }
        }
        // Unlike `sroa`, this leaves alone every variable that has an access out of bounds.
        function.run_passes(c"mem2reg");
        let is_unshared = |access: &CheckedAccess| {
            let origin = PointerOrigin::of(module, function, access.pointer());
            origin.is_some_and(|origin| matches!(origin.space, Some(space::PRIVATE | space::CONSTANT)))
        };
        let hides_nothing = !with_barrier.contains(&function) && !incomplete.contains(&function);
        if !(hides_nothing && CheckedAccess::all(module, function).iter().all(is_unshared)) {
            wanted.insert(function);
        }
    }
    incomplete
}
