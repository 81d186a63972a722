//! Takes clang's raw output to LLVM IR that is ready to be translated.

mod aliasing;
mod attributes;
pub mod blocks;
mod calls;
mod check;
mod combine;
pub mod debugging;
mod denormals;
mod estimates;
mod inexact;
mod inline;
mod junk;
mod library;
pub mod lifetime;
pub mod linkage;
mod math;
mod optimize;
mod prepare;

use clift_frontend::CompileTarget;
use clift_frontend::checks::{CheckLevel, Tables};

use crate::error::Result;
use crate::llvm::Module;

/// Needs: a whole program, internalized and unoptimized. Leaves: its kernels and what they call, builtins included, with reducible
/// control flow and no `switch`.
pub fn lower(module: &Module, target: &CompileTarget) -> Result<Option<Tables>> {
    let CompileTarget { checks, liberties, .. } = *target;
    blocks::run(module);
    let unset_variables = check::prepare(module, checks);
    prepare::run(module);
    let for_debugger = debugging::is_wanted(module, target);
    if for_debugger {
        debugging::run(module, checks != CheckLevel::Off);
    }
    // From this level on, the checks give junk to the variables that they follow.
    if liberties.junk && checks < CheckLevel::All {
        junk::run(module, checks != CheckLevel::Off);
    }
    denormals::run(module);
    if liberties.inexact_arithmetic {
        inexact::run(module);
    }
    library::link(module)?;
    inexact::resolve_filter_weights(module, liberties.inexact_arithmetic);
    if liberties.inexact_arithmetic {
        library::link(module)?;
    }
    let tables =
        (checks != CheckLevel::Off).then(|| check::instrument(module, checks, &unset_variables)).transpose()?;
    if tables.is_some() {
        library::link(module)?;
    }
    let order = calls::bottom_up(module)?;
    calls::mark_convergence(&order);
    optimize::run(module, &order, for_debugger);
    module.remove_unused();
    estimates::restrict(module, liberties.inexact_arithmetic);
    Ok(tables)
}
