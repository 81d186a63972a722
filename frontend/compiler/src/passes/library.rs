//! Links the builtins that a program calls. The cost follows their number, not the size of the library.

use rustc_hash::FxHashSet;

use crate::job::{Failure, Result};
use crate::llvm::{Module, Shape, Value};
use crate::mangle;

/// What clang puts before a kernel's name, for the function that holds its body.
pub const KERNEL_BODY: &str = "__clang_ocl_kern_imp_";

/// LLVM's intrinsics, made of calls such as `__builtin_sinf`, that are OpenCL builtins of the same name.
const MATH_INTRINSICS: &[&str] = &[
    "acos", "asin", "atan", "atan2", "cos", "cosh", "exp", "exp10", "exp2", "log", "log10", "log2", "pow", "sin",
    "sinh", "tan", "tanh",
];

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
            module.context.open(unit).and_then(|unit| module.link(unit)).map_err(Failure::new)?;
        }
    }
}

/// A function's name as the source has it.
pub fn source_name(function: Value) -> String {
    let name = function.name();
    mangle::split(&name).map_or(name.trim_start_matches(KERNEL_BODY), |(name, _)| name).into()
}

/// Sends a call to the builtin that should serve it, if that is not the one it names.
pub fn redirect(module: &Module, call: Value, callee: Value, is_relaxed: bool) {
    let name = callee.name();
    let (base, params) = if let Some(intrinsic) = name.strip_prefix("llvm.") {
        let letter = match call.ty().shape() {
            Shape::Float => "f",
            Shape::Double => "d",
            _ => return,
        };
        let base = intrinsic.split('.').next().filter(|base| MATH_INTRINSICS.contains(base));
        let Some(base) = base else { return };
        (base.to_owned(), letter.repeat(call.argument_count()))
    } else if is_relaxed && let Some((base, params)) = mangle::split(&name) {
        (format!("__clift_relaxed_{base}"), params.to_owned())
    } else {
        return;
    };
    let name = format!("_Z{}{base}{params}", base.len());
    if clift_builtins::unit(&name).is_some() {
        let builtin = module.declare(&name, callee.contents_type());
        call.set_callee(builtin);
        call.set_calling_convention(builtin.calling_convention());
    }
}
