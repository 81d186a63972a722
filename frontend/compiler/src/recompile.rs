//! Compiles a binary again from the source that it holds. Many hosts keep a cache of binaries, but only clang can place
//! coverage's counters, or tell the checks of macros and declarations.

use std::slice;

use clift_frontend::protocol::ByteBuf;
use clift_frontend::{CompileOptions, CompileTarget};
use rustc_hash::FxHashSet;

use crate::error::Result;
use crate::input::clang::{Source, SourceRecord};
use crate::input::objects;
use crate::llvm::{Context, Linkage, Module, Value};
use crate::passes::linkage;
use crate::{recipe, source_files};

/// Links binaries into an executable. Each that was made with fewer checks is compiled again if it can be, so that its
/// reports are those that its source would get.
pub fn link_with_checks<'c>(
    context: &'c Context,
    binaries: &'c [ByteBuf],
    target: &CompileTarget,
    record: &mut SourceRecord,
) -> Result<Module<'c>> {
    let lacks_checks = |module: &Module| recipe::all(module).iter().any(|recipe| recipe.lacks_checks(target));
    if !binaries.iter().any(|binary| context.open(binary).is_ok_and(|module| lacks_checks(&module))) {
        return objects::link(context, binaries, true);
    }
    let mut modules = Vec::new();
    for binary in binaries {
        let original = objects::link(context, slice::from_ref(binary), false)?;
        let compile = |source: &Source, record: &mut SourceRecord| source.compile(context, record);
        match compile_again(&original, target, record, compile, |module| module) {
            Ok(sources) => {
                sources.iter().for_each(|(module, options)| linkage::make_linkable(module, options));
                modules.extend(sources.into_iter().map(|(module, _)| module));
            }
            Err(_) => modules.push(original),
        }
    }
    source_files::make_names_unique(&modules);
    objects::join(modules)
}

/// Gives what `compile` makes of each of the module's sources, with its options, or the reason why they cannot stand in
/// for the module. `code_of` finds the new module in that.
pub fn compile_again<'c, Compiled>(
    original: &Module<'c>,
    target: &CompileTarget,
    record: &mut SourceRecord,
    compile: impl Fn(&Source, &mut SourceRecord) -> Option<Compiled>,
    code_of: impl Fn(&Compiled) -> &Module<'c>,
) -> std::result::Result<Vec<(Compiled, CompileOptions)>, String> {
    const CURE: &str = "If the program keeps a cache of binaries, clear it";
    let mut sources = Vec::new();
    for recipe in recipe::all(original) {
        if !recipe.is_for(target) {
            return Err(format!("its binary was made for a device with other features. {CURE}"));
        }
        let given = (recipe.text, &recipe.options, &recipe.headers[..]);
        let source = Source { text: given.0, options: given.1, headers: given.2, target, max_helper_bytes: usize::MAX };
        let mut seen = SourceRecord::default();
        let compiled = compile(&source, &mut seen);
        let dependencies = seen.files.dependencies();
        // The job's result depends on the same files, whatever it turns out to be.
        dependencies.iter().for_each(|dependency| _ = record.files.look_up(&dependency.path));
        if let Some(file) = recipe.changed_file(&dependencies) {
            return Err(format!("its binary was made from {file}, which has changed or is not there now. {CURE}"));
        }
        let compiled = compiled.ok_or_else(|| format!("its binary's source no longer compiles. {CURE}"))?;
        recipe::add(code_of(&compiled), given, target, &dependencies);
        sources.push((compiled, recipe.options));
    }
    if !replace_all(original, &sources.iter().map(|(compiled, _)| code_of(compiled)).collect::<Vec<_>>()) {
        return Err(format!("its binary was made from SPIR-V or SPIR, or by an earlier release of Clift. {CURE}"));
    }
    Ok(sources)
}

/// Whether the new modules define all that is needed of the original, which may have had other parts too.
fn replace_all(original: &Module, modules: &[&Module]) -> bool {
    let symbols = |module: &Module| module.functions().chain(module.variables());
    let names_of = |declarations: bool| -> FxHashSet<_> {
        let all = modules.iter().flat_map(|module| symbols(module));
        all.filter(|symbol| symbol.is_declaration() == declarations).map(Value::name).collect()
    };
    let (declared, defined) = (names_of(true), names_of(false));
    let is_needed =
        |symbol: &Value| symbol.linkage() == Linkage::LLVMExternalLinkage || declared.contains(&symbol.name());
    let mut needed = symbols(original).filter(|symbol| !symbol.is_declaration()).filter(is_needed);
    !modules.is_empty() && needed.all(|symbol| defined.contains(&symbol.name()))
}
