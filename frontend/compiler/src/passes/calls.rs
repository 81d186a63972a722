//! Walks the call graph.

use rustc_hash::FxHashSet;

use super::aliasing;
use crate::error::{CompileError, Result};
use crate::llvm::{AttributePlace, Module, Value};
use crate::names::source_name;

const BARRIER: &str = "__clift_barrier";

/// The functions that kernels reach, declarations included, each after all that it calls.
pub fn bottom_up(module: &Module) -> Result<Vec<Value>> {
    let mut walk = Walk::default();
    module.definitions().filter(|function| function.is_kernel()).try_for_each(|kernel| walk.visit(kernel))?;
    Ok(walk.order)
}

#[derive(Default)]
struct Walk {
    order: Vec<Value>,
    started: FxHashSet<Value>,
    finished: FxHashSet<Value>,
    path: Vec<Value>,
}

impl Walk {
    fn visit(&mut self, function: Value) -> Result<()> {
        if !self.started.insert(function) {
            return Ok(());
        }
        self.path.push(function);
        for (call, callee) in function.calls() {
            let name = || source_name(callee);
            if self.started.contains(&callee) && !self.finished.contains(&callee) {
                let cycle: Vec<_> = self.path.iter().skip_while(|&&f| f != callee).map(|&f| source_name(f)).collect();
                let reason = format!("OpenCL C does not allow recursion: {} -> {}", cycle.join(" -> "), name());
                return Err(CompileError::new(reason).at(call));
            }
            if call.called_type() != callee.contents_type() {
                return Err(
                    CompileError::new(format!("the call to `{}` does not match its definition", name())).at(call)
                );
            }
            self.visit(callee)?;
        }
        self.path.pop();
        self.finished.insert(function);
        self.order.push(function);
        Ok(())
    }
}

/// Clang calls every function convergent, which keeps LLVM from moving or merging even `sqrt`. This leaves the mark on
/// those that do meet other work-items, and forbids copying a barrier.
///
/// Such a function also loses most of `restrict`, from which LLVM would conclude that no other work-item writes the memory.
pub fn mark_convergence(bottom_up: &[Value]) {
    let mut convergent = FxHashSet::default();
    let mut with_barrier = FxHashSet::default();
    for &function in bottom_up {
        if function.is_declaration() && function.name().starts_with("__clift_") {
            let name = function.name();
            if ["barrier", "ballot", "shuffle"].iter().any(|word| name.contains(word)) {
                convergent.insert(function);
            }
            if name == BARRIER {
                with_barrier.insert(function);
            }
        }
        for (call, callee) in function.calls() {
            if convergent.contains(&callee) {
                convergent.insert(function);
            } else {
                call.remove_call_attribute("convergent");
            }
            if with_barrier.contains(&callee) {
                with_barrier.insert(function);
            }
        }
        if convergent.contains(&function) {
            function.add_attribute(AttributePlace::Function, "convergent");
            let pointers = (0..function.params().count()).filter(|&index| function.by_value(index).is_none());
            pointers.for_each(|index| aliasing::weaken_restrict(function, index));
        } else {
            function.remove_attribute(AttributePlace::Function, "convergent");
        }
        if with_barrier.contains(&function) {
            function.add_attribute(AttributePlace::Function, "noduplicate");
        }
    }
}
