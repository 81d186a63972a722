//! Takes clang's raw output to LLVM IR that is ready to be translated.

mod attributes;
pub mod blocks;
mod calls;
mod check;
mod combine;
mod inline;
mod library;
pub mod lifetime;
pub mod linkage;
mod math;
mod optimize;
mod prepare;

use clift_frontend::checks::{CheckLevel, Tables};

use crate::error::Result;
use crate::llvm::Module;

/// Needs: a whole program, internalized and unoptimized. Leaves: its kernels and what they call, builtins included, with reducible
/// control flow and no `switch`.
pub fn lower(module: &Module, checks: CheckLevel) -> Result<Option<Tables>> {
    blocks::run(module);
    prepare::run(module);
    library::link(module)?;
    let tables = (checks != CheckLevel::Off).then(|| check::instrument(module, checks)).transpose()?;
    if tables.is_some() {
        library::link(module)?;
    }
    let order = calls::bottom_up(module)?;
    calls::mark_convergence(&order);
    optimize::run(module, &order);
    module.remove_unused();
    Ok(tables)
}
