//! What a module keeps so that it can be compiled again from its source. `docs/binaries.md` describes the table.

use std::ffi::CStr;

use clift_device::DeviceType;
use clift_frontend::checks::CheckLevel;
use clift_frontend::protocol::{Dependency, Found};
use clift_frontend::{BuildOptions, CompileOptions, CompileTarget, Header};

use crate::llvm::Module;

/// There is a row for each source. Its cells come in threes: what kind of thing follows, its name, and its value.
const TABLE: &CStr = c"clift.recipes";

#[derive(Default)]
pub struct Recipe {
    pub text: &'static [u8],
    pub options: CompileOptions,
    pub headers: Vec<Header>,
    /// The path and hash of each file that was read from disk.
    included: Vec<(&'static [u8], &'static [u8])>,
    device: &'static [u8],
    checks: &'static [u8],
}

/// The options that clang does not take as they are, as a host would write them.
fn flags(options: &CompileOptions) -> String {
    let &CompileOptions {
        language,
        language_is_given,
        clang_arguments: _,
        unoptimized,
        debug,
        relaxed_math,
        flushes_denormals,
        correct_divide_sqrt,
        strict_aliasing,
        uniform_groups,
        zero_private_memory,
    } = options;
    let choices = [
        (language_is_given, &*format!("-cl-std={}", language.name())),
        (unoptimized, "-cl-opt-disable"),
        (debug, "-g"),
        (relaxed_math, "-cl-fast-relaxed-math"),
        (flushes_denormals, "-cl-denorms-are-zero"),
        (correct_divide_sqrt, "-cl-fp32-correctly-rounded-divide-sqrt"),
        (strict_aliasing, "-cl-strict-aliasing"),
        (uniform_groups, "-cl-uniform-work-group-size"),
        (zero_private_memory, "-ftrivial-auto-var-init=zero"),
    ];
    choices.iter().filter(|(is_chosen, _)| *is_chosen).map(|&(_, flag)| flag).collect::<Vec<_>>().join(" ")
}

/// What a source can learn of the device through macros.
fn device(target: &CompileTarget) -> String {
    let extensions = target.features.extensions.iter().map(|extension| extension.name());
    let names: Vec<_> = extensions.chain(target.features.feature_macros()).collect();
    format!("{} {} {} {}", target.version.as_macro(), target.fast_fma, target.max_global_variable_size, names.join(" "))
}

/// What clang was asked to keep for the checks. A greater number has all that a lesser one has.
fn checks(target: &CompileTarget) -> &'static [u8] {
    match target.checks {
        CheckLevel::Off => b"0",
        CheckLevel::Bounds => b"1",
        CheckLevel::All | CheckLevel::Strict => b"2",
    }
}

fn files(dependencies: &[Dependency]) -> impl Iterator<Item = (&[u8], &[u8])> {
    dependencies.iter().filter_map(|dependency| match &dependency.found {
        Found::File(hash) => Some((&dependency.path[..], &hash[..])),
        Found::Nothing | Found::Folder => None,
    })
}

/// LLVM stores equal strings once, so text that the module keeps for reports takes no more room here.
pub fn add(
    module: &Module,
    (text, options, headers): (&[u8], &CompileOptions, &[Header]),
    target: &CompileTarget,
    dependencies: &[Dependency],
) {
    let (flags, device) = (flags(options), device(target));
    let mut cells: Vec<[&[u8]; 3]> =
        vec![[b"source", b"", text], [b"flags", b"", flags.as_bytes()], [b"device", b"", device.as_bytes()]];
    cells.push([b"checks", b"", checks(target)]);
    cells.extend(options.clang_arguments.iter().map(|argument| [&b"argument"[..], b"", argument]));
    cells.extend(headers.iter().map(|header| [&b"header"[..], &header.name, &header.source]));
    cells.extend(files(dependencies).map(|(path, hash)| [b"included", path, hash]));
    module.add_row(TABLE, cells.as_flattened());
}

/// The recipes of the sources that went into a module. One that a later release wrote in another way is left out.
pub fn all(module: &Module) -> Vec<Recipe> {
    let read = |row: Vec<&'static [u8]>| {
        let mut recipe = Recipe::default();
        for &[kind, name, value] in row.as_chunks().0 {
            match kind {
                b"source" => recipe.text = value,
                b"flags" => recipe.options = BuildOptions::for_compiling(value, DeviceType::Cpu).ok()?.compile,
                b"device" => recipe.device = value,
                b"checks" => recipe.checks = value,
                b"argument" => recipe.options.clang_arguments.push(value.into()),
                b"header" => recipe.headers.push(Header { name: name.into(), source: value.into() }),
                b"included" => recipe.included.push((name, value)),
                _ => return None,
            }
        }
        Some(recipe)
    };
    module.table(TABLE).into_iter().filter_map(read).collect()
}

impl Recipe {
    pub fn is_for(&self, target: &CompileTarget) -> bool {
        self.device == device(target).as_bytes()
    }

    pub fn lacks_checks(&self, target: &CompileTarget) -> bool {
        self.checks < checks(target)
    }

    /// A file that the source no longer gets as it was, if a new compilation had these dependencies.
    pub fn changed_file(&self, dependencies: &[Dependency]) -> Option<String> {
        let now: Vec<_> = files(dependencies).collect();
        let (path, _) = self.included.iter().find(|file| !now.contains(file))?;
        Some(String::from_utf8_lossy(path).into())
    }
}
