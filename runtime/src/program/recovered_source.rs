//! Recovers the source of a program that a host has loaded from a binary, so that its capture runs on other drivers too.
//!
//! A binary holds its text, but not its options. Hosts that keep a cache usually give those again when they load one. To
//! tell whether this host has, the text is built with them, and the result is compared with the binary.

use clift_frontend::checks::CheckLevel;
use clift_frontend::place::SOURCE_NAME;
use clift_frontend::{Binary, BuildOptions, BuildOutput, CompileTarget, Compiler, CompilerConfig, LinkedProgram};

use crate::compiler::compiler;
use crate::tools::capture::Recipe;
use crate::{Device, settings};

/// `output` is what the host's build has made of the `given` binary.
pub(super) fn recipe(given: &Binary, options: &[u8], parsed: &BuildOptions, output: &BuildOutput) -> Recipe {
    let recovered = output.linked.as_ref().filter(|linked| may_be_captured(linked)).and_then(|linked| {
        let text = first_text(linked)?;
        let rebuilt = compiler().build(text, parsed).ok()?;
        kernel_names(rebuilt.linked.as_ref()?).eq(kernel_names(linked)).then_some((text, rebuilt))
    });
    let Some((text, rebuilt)) = recovered else { return Recipe::of_binary(&output.binary) };
    let source = Recipe::of_source(text, options, &[], &rebuilt.dependencies);
    let gives_binary = |output: &BuildOutput| output.binary.bitcode() == given.bitcode();
    if gives_binary(&rebuilt)
        || other_compilers().any(|other| other.build(text, parsed).is_ok_and(|it| gives_binary(&it)))
    {
        source
    } else {
        Recipe::of_binary_and_source(&output.binary, source)
    }
}

fn kernel_names(linked: &LinkedProgram) -> impl Iterator<Item = &String> {
    linked.kernels.iter().map(|kernel| &kernel.name)
}

/// A host may load dozens of programs, and only that of the wanted kernel is worth another build.
fn may_be_captured(linked: &LinkedProgram) -> bool {
    settings::get().capture.as_ref().is_none_or(|wanted| kernel_names(linked).any(|name| *name == wanted.kernel))
}

/// The text that the host gave, up to any `#line`.
fn first_text(linked: &LinkedProgram) -> Option<&[u8]> {
    let file = linked.sources.iter().find(|file| file.name == SOURCE_NAME)?;
    Some(&file.pieces.first()?.text)
}

/// Checks leave their marks in a binary, and the host may have cached it in a run with or without them.
fn other_compilers() -> impl Iterator<Item = Compiler> {
    let others = [CheckLevel::Off, CheckLevel::All].into_iter().filter(|&level| level != settings::get().check);
    let targets = others.map(|level| CompileTarget::new(Device::root().description(), level));
    targets.map(|target| Compiler::new(CompilerConfig { target, cache: None, dump: None }))
}
