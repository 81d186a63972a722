//! Links the builtins that a program calls. The cost follows their number, not the size of the library.

use rustc_hash::FxHashSet;

use crate::error::{CompileError, Result};
use crate::llvm::{Module, Value};
use crate::mangle;

pub fn link(module: &Module) -> Result<()> {
    loop {
        let wanted =
            module.functions().filter(|function| function.is_declaration() && function.users().next().is_some());
        let mut seen = FxHashSet::default();
        let units = wanted.filter_map(|function| clift_builtins::unit(&function.name()));
        let units: Vec<_> = units.filter(|unit| seen.insert(unit.as_ptr())).collect();
        if units.is_empty() {
            return Ok(());
        }
        for unit in units {
            module.context.open(unit).and_then(|unit| module.link(unit)).map_err(CompileError::new)?;
        }
    }
}

/// Sends a call to the form of its builtin whose name has this prefix, if there is one.
pub fn redirect(module: &Module, call: Value, prefix: &str) {
    let Some(callee) = call.callee() else { return };
    let name = callee.name();
    let Some((base, params)) = mangle::split(&name) else { return };
    let base = format!("{prefix}{base}");
    let name = format!("_Z{}{base}{params}", base.len());
    if clift_builtins::unit(&name).is_some() {
        let builtin = module.declare(&name, callee.contents_type());
        call.set_callee(builtin);
        call.set_calling_convention(builtin.calling_convention());
    }
}
