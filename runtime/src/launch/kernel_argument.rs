//! Tells the checks of the host what a launch can do through one argument.

use clift_codegen::LaunchArgument;
use clift_frontend::{AccessQualifier, ParameterKind};

use super::{KernelLaunch, Value};
use crate::command::KernelArgument;
use crate::storage::MemFlags;
use crate::tools::check::KernelChecks;

impl KernelLaunch {
    pub(super) fn argument(&self, index: usize) -> KernelArgument<'_> {
        let signature = &self.entry.signature;
        let parameter = &signature.parameters[index];
        let (address, is_write_only) = match &self.arguments.values()[index] {
            Value::Object(memory) => (memory.address(), memory.flags().contains(MemFlags::WRITE_ONLY)),
            Value::Plain(LaunchArgument::Word(address)) => (*address as usize, false),
            Value::Plain(_) => (0, false),
        };
        // The checks' tables do not tell what a kernel's children do, nor what it does to images.
        let is_image = parameter.kind == ParameterKind::Image;
        let tables = self.entry.checks.as_ref().filter(|_| !self.entry.may_enqueue && !is_image);
        KernelArgument {
            kernel: &signature.name,
            name: &parameter.name,
            address,
            work_items: self.range.global.iter().fold(1, |items: u64, &size| items.saturating_mul(size)),
            may_read: !(is_write_only || is_image && parameter.access == AccessQualifier::WriteOnly),
            may_write: tables.is_none_or(|checks| checks.may_write_argument(index)),
            has_atomics: self.entry.checks.as_ref().is_some_and(KernelChecks::has_atomics),
        }
    }
}
