//! Tells the checks of the host what a launch can do through one argument.

use clift_codegen::LaunchArgument;
use clift_frontend::{AccessQualifier, ParameterKind};
use smallvec::SmallVec;

use super::{KernelLaunch, Value};
use crate::command::KernelArgument;
use crate::storage::MemFlags;

impl KernelLaunch {
    pub(super) fn argument(&self, index: usize) -> KernelArgument<'_> {
        let signature = &self.entry.signature;
        let parameter = &signature.parameters[index];
        let (address, is_write_only) = match &self.arguments.values()[index] {
            Value::Object(memory) => (memory.address(), memory.flags().contains(MemFlags::WRITE_ONLY)),
            Value::Plain(LaunchArgument::Word(address)) => (*address as usize, false),
            Value::Plain(_) => (0, false),
        };
        let is_image = parameter.kind == ParameterKind::Image;
        let checks = self.entry.checks.as_ref().filter(|_| !is_image);
        let known = checks.and_then(|checks| checks.use_of(index, &self.range, &self.plain_values()));
        let may_read = !(is_write_only || is_image && parameter.access == AccessQualifier::WriteOnly);
        let at = |offset: i64| address.saturating_add_signed(offset as isize);
        KernelArgument {
            kernel: &signature.name,
            name: &parameter.name,
            address,
            span: known.as_ref().and_then(|known| known.span.as_ref()).map(|span| (at(span.start), at(span.end))),
            work_items: self.range.global.iter().fold(1, |items: u64, &size| items.saturating_mul(size)),
            may_read: may_read && known.as_ref().is_none_or(|known| known.reads),
            may_write: known.as_ref().is_none_or(|known| known.writes),
            has_atomics: !is_image && known.is_none_or(|known| known.has_atomics),
        }
    }

    /// The arguments that are numbers, with zeros for the others.
    fn plain_values(&self) -> SmallVec<[LaunchArgument; 8]> {
        let plain = |value: &Value| match value {
            Value::Plain(LaunchArgument::Word(word)) => LaunchArgument::Word(*word),
            Value::Plain(_) | Value::Object(_) => LaunchArgument::Word(0),
        };
        self.arguments.values().iter().map(plain).collect()
    }
}
