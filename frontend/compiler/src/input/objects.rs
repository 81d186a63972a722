//! Links the bitcode of program binaries into one module.

use clift_frontend::protocol::ByteBuf;
use rustc_hash::FxHashMap;

use crate::error::{CompileError, Result};
use crate::llvm::{Context, Module, Value};
use crate::source_files;

/// Objects often hold whole libraries from their headers, so an executable reads only the functions that it may need.
pub fn link<'c>(context: &'c Context, objects: &'c [ByteBuf], is_executable: bool) -> Result<Module<'c>> {
    let invalid = |reason| CompileError::new(format!("the binary holds invalid code: {reason}"));
    let modules = objects.iter().map(|bitcode| context.open(bitcode).map_err(invalid)).collect::<Result<Vec<_>>>()?;
    let mut mentions = FxHashMap::<String, usize>::default();
    for symbol in modules.iter().flat_map(|module| module.functions().chain(module.variables())) {
        *mentions.entry(symbol.name().into()).or_default() += 1;
    }
    for module in &modules {
        let is_root = |function: &Value| !is_executable || function.is_kernel() || mentions[&*function.name()] > 1;
        let roots: Vec<_> = module.definitions().filter(is_root).collect();
        module.read_reachable(&roots).and_then(|()| module.verify()).map_err(invalid)?;
    }
    source_files::make_names_unique(&modules);
    join(modules)
}

/// Links modules whose files have unique names.
pub fn join(modules: Vec<Module>) -> Result<Module> {
    let mut modules = modules.into_iter();
    let whole = modules.next().ok_or_else(|| CompileError::new("there is nothing to link"))?;
    modules.try_for_each(|module| whole.link(module).map_err(CompileError::new))?;
    Ok(whole)
}
