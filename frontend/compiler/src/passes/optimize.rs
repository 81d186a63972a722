//! Runs LLVM's passes on the user's functions.
//!
//! The lists are short on purpose. They do what the code generator cannot: promote private variables, unroll, and
//! forward stores to loads. No pass in them vectorizes, unswitches or threads jumps.

use std::ffi::CStr;

use super::attributes::{UNOPTIMIZED, is_builtin};
use super::inline::{Inliner, size, split_size};
use super::{aliasing, calls, combine};
use crate::kernels;
use crate::llvm::{self, Builder, Module, Opcode, Shape, Value, ValueKind};

/// Makes a function small, so that its size means something to the inliner.
const SIMPLIFY: &CStr = c"lower-expect,sroa,early-cse,simplifycfg";

const BEFORE_HOISTING: &CStr = c"sroa,early-cse,instcombine<no-verify-fixpoint>,loop(loop-rotate)";
const HOIST: &CStr = c"loop-mssa(licm)";
/// Branches that unrolling made constant go before `instcombine`. It would sink whole chains of arithmetic past them,
/// away from their operands, which then spill.
const AFTER_HOISTING: &CStr =
    c"loop(loop-unroll-full),simplifycfg,sroa,gvn<no-pre>,instcombine<no-verify-fixpoint>,adce,simplifycfg";

/// Rotating a loop or hoisting from it takes time for each other block and loop, so a function with very many does
/// without. So does `loop-unroll-full`, which lists a loop's siblings each time.
const PREPARE_HUGE: &CStr = c"sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>";
const UNROLL_HUGE: &CStr = c"loop-unroll<O2;no-partial;no-peeling;no-runtime;no-upperbound>,simplifycfg,sroa,\
    early-cse,instcombine<no-verify-fixpoint>,adce,simplifycfg";
/// A function with more blocks or loops than these counts as huge. Both are estimates of where those passes grow slow.
const HUGE_BLOCKS: usize = 1500;
const HUGE_LOOPS: usize = 80;
/// An estimate of the most uses that a loop's counter has before optimization.
const COUNTER_USES: usize = 16;

/// For a function with no loop and no private variable, where the rest would find little.
const OPTIMIZE_PLAIN: &CStr = c"early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg";

/// Gives each loop one entry. `fix-irreducible` loses the values of phis where both arms of a branch go to entries of
/// one loop, so each arm first gets a block of its own.
const MAKE_REDUCIBLE: &CStr = c"break-crit-edges,fix-irreducible";

/// The size up to which a loop is unrolled unasked. It is larger where that may free a private array, and smaller
/// where most work is arithmetic on wide vectors, which LLVM counts as one instruction each. The three sizes are
/// estimates of where the cost of compiling passes the gain.
const UNROLLED_SIZE: &CStr = c"150";
const UNROLLED_SIZE_WITH_VECTORS: &CStr = c"60";
/// A vector of this many lanes counts as wide.
const WIDE_LANES: usize = 8;
const UNROLLED_SIZE_WITH_ARRAYS: &CStr = c"1200";
/// An estimate of the largest private array that gains from becoming separate values.
const SMALL_ARRAY_BYTES: u64 = 1024;

/// For a debugger, the user's functions keep their calls, variables and control flow.
pub fn run(module: &Module, bottom_up: &[Value], for_debugger: bool) {
    // A 64-bit lane costs twice as much, so LLVM must not widen arithmetic to it.
    module.extend_layout(c"-n8:16:32");
    let mut inliner = Inliner::new();
    let users: Vec<_> = bottom_up.iter().copied().filter(|&function| !is_builtin(function)).collect();
    for function in users {
        inliner.inline_builtins(function);
        if !for_debugger {
            inliner.inline_functions(function);
            promote_counters(function);
            function.run_passes(SIMPLIFY);
        }
    }

    let remaining = calls::bottom_up(module).unwrap_or_default();
    for function in remaining.into_iter().filter(|function| !function.is_declaration()) {
        if is_builtin(function) {
            // It is optimized already, but may pass its variables to builtins of another unit.
            if function.private_variables().next().is_some() {
                inliner.inline_builtins(function);
                function.run_passes(c"sroa");
            }
        } else if !function.has_flag(UNOPTIMIZED) && !for_debugger {
            fold_required_size(function);
            optimize(module, function);
        }
        legalize(function);
    }
}

/// In a function with very many loops, promotes the variables that have as few uses as a loop's counter.
fn promote_counters(function: Value) {
    let is_brief = |variable: &Value| variable.users().nth(COUNTER_USES).is_none();
    let brief: Vec<_> = function.private_variables().filter(is_brief).collect();
    if brief.len() > HUGE_LOOPS && llvm::latch_count(&function.reverse_postorder()) > HUGE_LOOPS {
        brief.into_iter().for_each(Value::promote);
    }
}

/// Loads do not count: unrolled, each has one stride, which the CPU's prefetcher can follow.
fn works_on_wide_vectors(function: Value) -> bool {
    let arithmetic = function.instructions().filter(|instruction| !instruction.is(Opcode::LLVMLoad));
    2 * arithmetic.map(split_size).filter(|&size| size >= WIDE_LANES).sum::<usize>() > size(function)
}

fn optimize(module: &Module, function: Value) {
    let blocks = function.reverse_postorder();
    let loops = llvm::latch_count(&blocks);
    if function.private_variables().next().is_none() && loops == 0 {
        return combine::run_passes(module, function, OPTIMIZE_PLAIN);
    }
    let has_arrays =
        function.private_variables().any(|array| module.layout().size(array.allocated_type()) <= SMALL_ARRAY_BYTES);
    let unrolled_size = match has_arrays {
        true => UNROLLED_SIZE_WITH_ARRAYS,
        false if works_on_wide_vectors(function) => UNROLLED_SIZE_WITH_VECTORS,
        false => UNROLLED_SIZE,
    };
    llvm::set_option(c"unroll-threshold", unrolled_size);
    if blocks.len() > HUGE_BLOCKS || loops > HUGE_LOOPS {
        combine::run_passes(module, function, PREPARE_HUGE);
        function.isolate_loops();
        return combine::run_passes(module, function, UNROLL_HUGE);
    }
    combine::run_passes(module, function, BEFORE_HOISTING);
    aliasing::mark_regions(module, function);
    hoist(module, function);
    combine::run_passes(module, function, AFTER_HOISTING);
}

/// Moves loads and stores out of loops. LLVM would also regroup `row + i + x` as `(row + x) + i`, and so lose the
/// promise of no overflow that lets the code generator step an address. A `freeze` hides the inner sum meanwhile.
fn hoist(module: &Module, function: Value) {
    let is_promised = |value: Value| {
        value.kind() == ValueKind::LLVMInstructionValueKind
            && matches!(value.opcode(), Some(Opcode::LLVMAdd | Opcode::LLVMMul))
            && value.has_nsw()
    };
    for outer in function.instructions().filter(|&instruction| is_promised(instruction)) {
        for (index, inner) in outer.operands().enumerate() {
            if inner.opcode() == outer.opcode() && is_promised(inner) {
                outer.set_operand(index, Builder::before(module, outer).freeze(inner));
            }
        }
    }
    function.run_passes(HOIST);
    let is_screen = |instruction: &Value| instruction.is(Opcode::LLVMFreeze) && is_promised(instruction.operand(0));
    function.instructions().filter(is_screen).for_each(|screen| screen.replace_uses(screen.operand(0)));
}

/// Makes the work-group size a constant in a kernel that requires one.
fn fold_required_size(function: Value) {
    let Some(sizes) = kernels::required_group_size(function).filter(|_| function.is_kernel()) else { return };
    for (call, callee) in function.calls() {
        let name = callee.name();
        if (name == "__clift_enqueued_local_size"
            || name == "__clift_local_size" && kernels::has_uniform_groups(function))
            && let Some(&size) = call.operand(0).as_signed().and_then(|dimension| sizes.get(dimension as usize))
        {
            call.replace_uses(call.ty().int(size));
        }
    }
}

/// Removes what translation has no form for.
fn legalize(function: Value) {
    let is_wide = |instruction: &Value| matches!(instruction.ty().shape(), Shape::Int(65..));
    let divisions: Vec<_> = function.instructions().filter(|&inst| inst.is_division()).filter(is_wide).collect();
    divisions.into_iter().for_each(Value::expand_division);
    let is_indirect_call = |instruction: &Value| instruction.is(Opcode::LLVMCall) && instruction.callee().is_none();
    let indirect_calls: Vec<_> = function.instructions().filter(is_indirect_call).collect();
    indirect_calls.into_iter().for_each(Value::lower_empty_assembly);
    if function.instructions().any(|instruction| instruction.is(Opcode::LLVMSwitch)) {
        function.run_passes(c"lower-switch");
    }
    // LLVM cannot restructure these jumps, and translation will refuse them.
    let is_computed_jump = |jump: Value| jump.is(Opcode::LLVMIndirectBr) || jump.is(Opcode::LLVMCallBr);
    if function.is_irreducible() && !function.instructions().any(is_computed_jump) {
        function.run_passes(MAKE_REDUCIBLE);
    }
}
