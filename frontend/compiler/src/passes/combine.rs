//! Keeps `instcombine` linear in a large function.
//!
//! That pass asks every branch about each value that the branch tests, and walks all uses of a variable whenever one changes.
//! Where there are very many of either, they are hidden behind calls while it runs.

use std::ffi::{CStr, CString};

use crate::llvm::{Builder, Module, Opcode, Value, ValueKind};

const COMBINE: &str = "instcombine<no-verify-fixpoint>";
/// An estimate of the number of branches or uses from which the quadratic cost shows.
const MANY: usize = 256;

/// Runs a list of passes that names `instcombine` once.
pub fn run_passes(module: &Module, function: Value, passes: &CStr) {
    if branches(function).is_empty() && busy_variables(function).is_empty() {
        return function.run_passes(passes);
    }
    let run = |passes: &str| {
        let passes = CString::new(passes.trim_matches(',')).ok().filter(|passes| !passes.is_empty());
        passes.inspect(|passes| function.run_passes(passes));
    };
    let passes = passes.to_string_lossy();
    let (before, after) = passes.split_once(COMBINE).expect("the list names instcombine");
    run(before);
    let screens = hide(module, function);
    run(COMBINE);
    for call in screens.into_iter().flat_map(|screen| screen.users().collect::<Vec<_>>()) {
        call.replace_uses(call.operand(0));
        call.erase();
    }
    run(after);
}

/// The conditional ones, if there are very many.
fn branches(function: Value) -> Vec<Value> {
    let is_open = |branch: &Value| branch.operand(0).kind() == ValueKind::LLVMInstructionValueKind;
    let all: Vec<_> = function.instructions().filter(|it| it.is(Opcode::LLVMBr)).filter(is_open).collect();
    if all.len() > MANY { all } else { Vec::new() }
}

fn busy_variables(function: Value) -> Vec<Value> {
    // SPIR may hold these markers, and LLVM takes it for granted that they name a variable.
    let is_marker = |user: Value| user.callee().is_some_and(|callee| callee.name().starts_with("llvm.lifetime."));
    let is_busy = |variable: &Value| variable.users().nth(MANY).is_some() && !variable.users().any(is_marker);
    function.private_variables().filter(is_busy).collect()
}

/// Gives the functions whose calls hide something.
fn hide(module: &Module, function: Value) -> Vec<Value> {
    let mut screens = Vec::new();
    let mut screen = |name, value: Value, place| {
        let screen = module.declare(name, value.ty().function(&[value.ty()]));
        screens.extend((!screens.contains(&screen)).then_some(screen));
        Builder::before(module, place).call(screen, &[value])
    };
    for branch in branches(function) {
        branch.set_operand(0, screen("clift.condition", branch.operand(0), branch));
    }
    for variable in busy_variables(function) {
        let hidden = screen("clift.variable", variable, variable.next());
        variable.replace_uses(hidden);
        hidden.set_operand(0, variable);
    }
    screens
}
