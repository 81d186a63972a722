//! Inlines the calls that would hide a pointer's origin, a barrier, an access or an undefined value from a kernel.

use rustc_hash::FxHashSet;

use super::access::CheckedAccess;
use super::checker::{call_library, is_check};
use super::intent;
use super::origin::{PointerOrigin, space_of};
use crate::llvm::{Module, Opcode, Shape, Type, Value, space};
use crate::passes::attributes::is_builtin;

/// The most instructions that a function takes from the user's other functions. Calls past that stay, and their
/// pointers are judged by address alone. The number is an estimate of what keeps a build within seconds.
const BUDGET: usize = 150_000;
/// The most that a kernel takes from functions that only compute. It loses less if their calls stay.
const BUDGET_FOR_ARITHMETIC: usize = 40_000;

/// An image counts in the user's functions, so that a report can name the kernel's argument.
fn passes_pointers(function: Value) -> bool {
    let takes_image = |ty: Type| ty.shape() == Shape::Opaque && !is_builtin(function);
    let mut types = function.params().map(Value::ty).chain([function.contents_type().result()]);
    types.any(|ty| matches!(ty.shape(), Shape::Pointer(_)) || takes_image(ty))
}

/// The functions that call one of these primitives, directly or not, and the primitives themselves.
pub fn reaching(bottom_up: &[Value], primitives: &[&str]) -> FxHashSet<Value> {
    let mut found = FxHashSet::default();
    for &function in bottom_up {
        if primitives.contains(&&*function.name()) || function.calls().any(|(_, callee)| found.contains(&callee)) {
            found.insert(function);
        }
    }
    found
}

/// Inlines the wanted calls, and then those that this brings in. Says whether the budget was enough for all.
pub fn inline_calls(function: Value, mut budget: usize, is_wanted: &dyn Fn(Value) -> bool) -> bool {
    let mut is_first_round = true;
    loop {
        let calls: Vec<_> =
            function.calls().filter(|&(_, callee)| !callee.is_declaration() && is_wanted(callee)).collect();
        let is_wrapper = function.is_kernel() && calls.len() == 1 && std::mem::take(&mut is_first_round);
        let mut affords = |callee: Value| {
            let size = if is_builtin(callee) { 0 } else { callee.instructions().take(budget + 1).count() };
            let fits = size <= budget || is_wrapper;
            budget = budget.saturating_sub(size);
            fits
        };
        if calls.iter().rev().filter(|&&(call, callee)| affords(callee) && call.inline()).count() == 0 {
            return calls.is_empty();
        }
        is_first_round = false;
    }
}

/// Leaves the user's pointer variables in registers. Gives the functions that still make a call which should be gone.
pub fn flatten(module: &Module, bottom_up: &[Value], with_barrier: &FxHashSet<Value>) -> FxHashSet<Value> {
    let is_open = |function: Value| !function.is_declaration() && !is_check(function) && !intent::has_intent(function);
    let mut wanted: FxHashSet<_> =
        bottom_up.iter().copied().filter(|&function| is_open(function) && passes_pointers(function)).collect();
    let mut incomplete = FxHashSet::default();
    for &function in bottom_up.iter().filter(|&&function| !is_builtin(function)) {
        if !inline_calls(function, BUDGET, &|callee| wanted.contains(&callee)) {
            incomplete.insert(function);
        } else if function.is_kernel() {
            inline_calls(function, BUDGET_FOR_ARITHMETIC, &|callee| !is_builtin(callee));
        }
        // Unlike `sroa`, this leaves alone every variable that has an access out of bounds.
        function.run_passes(c"mem2reg");
        let is_unshared = |access: &CheckedAccess| {
            let origin = PointerOrigin::of(module, function, access.pointer());
            origin.is_some_and(|origin| matches!(origin.space, Some(space::PRIVATE | space::CONSTANT)))
        };
        let synchronizes =
            |(_, callee): (Value, Value)| intent::has_intent(callee) || intent::Fence::is_made_by(callee);
        let hides_something =
            with_barrier.contains(&function) || incomplete.contains(&function) || function.calls().any(synchronizes);
        if hides_something || !CheckedAccess::all(module, function).iter().all(is_unshared) {
            wanted.insert(function);
        }
    }
    incomplete
}

fn holds_pointer(ty: Type) -> bool {
    match ty.shape() {
        Shape::Pointer(_) => true,
        Shape::Array(element, _) => holds_pointer(element),
        Shape::Struct(count) => (0..count).any(|index| holds_pointer(ty.member(index.into()))),
        _ => false,
    }
}

/// The private variables that hide pointers in them. One that is copied to shared memory is left out: taken apart, its
/// padding would look like members that were never set.
pub fn pointer_holders(function: Value) -> FxHashSet<Value> {
    let is_shared_copy = |user: Value| {
        let is_copy = user.callee().is_some_and(|callee| callee.name().starts_with("llvm.memcpy"));
        is_copy && space_of(user.operand(0)) != space::PRIVATE
    };
    let is_holder =
        |variable: &Value| holds_pointer(variable.allocated_type()) && !variable.users().any(is_shared_copy);
    function.instructions().filter(|instruction| instruction.is(Opcode::LLVMAlloca)).filter(is_holder).collect()
}

/// Turns the members of these variables into values. A call that seems to use each other variable keeps it whole.
pub fn take_apart(module: &Module, function: Value, variables: &FxHashSet<Value>) {
    let others: Vec<_> = function.private_variables().filter(|variable| !variables.contains(variable)).collect();
    let end = function.entry().terminator();
    let keep = |variable| call_library(module, end, "__clift_keep_whole", module.context.void(), &[variable]);
    let calls: Vec<_> = others.into_iter().map(keep).collect();
    function.run_passes(c"sroa<preserve-cfg>");
    calls.into_iter().for_each(Value::erase);
}
