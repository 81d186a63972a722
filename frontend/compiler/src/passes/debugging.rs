//! Readies a program for a debugger. Such a program is not optimized, so its variables stay in memory.
//!
//! Checking mode promotes variables, to follow their pointers. So a checked program's variables are described by the values
//! that are assigned to them, of which translation keeps a copy. The checks never see those records.
//!
//! Needs: kernels unwrapped where that is cheap, and the library not yet linked. Cost: a few walks.

use clift_frontend::{CompileTarget, Debugging};

use crate::llvm::Module;
use crate::names::KERNEL_BODY;

/// Marks a kernel whose own code only handed its arguments on to the body that is now inlined in it.
pub const WRAPS_BODY: &str = "clift-wraps-body";

pub fn is_wanted(module: &Module, target: &CompileTarget) -> bool {
    match target.debugging {
        Debugging::Off => false,
        Debugging::OnRequest => module.describes_variables(),
        Debugging::All => true,
    }
}

pub fn run(module: &Module, is_checked: bool) {
    for function in module.definitions() {
        function.drop_address_spaces_of_records();
        if is_checked {
            function.describe_assignments();
        }
    }
    for kernel in module.definitions().filter(|function| function.is_kernel()) {
        let body = format!("{KERNEL_BODY}{}", kernel.name());
        if kernel.calls().find(|(_, callee)| callee.name() == body).is_some_and(|(call, _)| call.inline()) {
            kernel.set_flag(WRAPS_BODY);
        }
    }
}
