//! What the checks' tables tell of a kernel's use of one pointer argument.

use std::ops::Range;

use clift_abi::check::{ANYWHERE, FIRST_ARGUMENT};
use clift_codegen::{LaunchArgument, NdRange};

use super::{KernelChecks, separation};

pub struct ArgumentUse {
    pub reads: bool,
    pub writes: bool,
    pub has_atomics: bool,
    /// The offsets from the pointer that bound all accesses, if they are known.
    pub span: Option<Range<i64>>,
}

impl KernelChecks {
    /// Gives nothing if the tables do not follow all that the kernel does.
    pub fn use_of(&self, argument: usize, range: &NdRange, values: &[LaunchArgument]) -> Option<ArgumentUse> {
        self.notes_writes(argument, None).then_some(())?;
        let object = FIRST_ARGUMENT + argument as u32;
        let uses = || self.tracking.races.uses.iter().filter(|it| [ANYWHERE, object].contains(&it.object));
        let is_direct = uses().all(|it| it.object == object);
        Some(ArgumentUse {
            reads: uses().any(|it| it.reads),
            writes: uses().any(|it| it.writes),
            has_atomics: uses().any(|it| it.has_atomics),
            span: uses().next().filter(|_| is_direct).and_then(|only| separation::span(only, range, values)),
        })
    }
}
