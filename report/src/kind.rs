//! The table of the kinds of report. `docs/adding-a-report.md` says how to add one.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

macro_rules! kinds {
    ($($(#[doc = $meaning:literal])+ $kind:ident = $name:literal,)+) => {
        /// The reports of one site are given in this order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Kind {
            $($(#[doc = $meaning])+ #[serde(rename = $name)] $kind,)+
        }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$kind),+];

            /// What JSON and `--ignore` call this kind.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)+
                }
            }

            /// The comment on the kind's row.
            pub fn meaning(self) -> &'static str {
                match self {
                    $(Self::$kind => concat!($($meaning),+).trim_start(),)+
                }
            }
        }
    };
}

impl FromStr for Kind {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|kind| kind.name()).collect();
            format!("`{name}` is no kind of report; the kinds are {}", names.join(", "))
        })
    }
}

kinds! {
    /// An access with a byte outside the object that its pointer came from, or outside its row or member.
    OutOfBounds = "out-of-bounds",
    /// An address that is no multiple of its type's alignment.
    Misaligned = "misaligned",
    /// A write to a read-only buffer.
    ReadOnly = "read-only",
    /// A read of a write-only buffer.
    WriteOnly = "write-only",
    /// An access of freed memory, or of the host's memory where the device may not use it.
    ForeignPointer = "foreign-pointer",
    /// Coordinates outside an image, where no sampler defines them.
    OutsideImage = "outside-image",
    /// A barrier that only some of a group's work-items reach.
    DivergentBarrier = "divergent-barrier",
    /// An asynchronous copy with a missing or wrong wait, or one on which a group's work-items disagree.
    AsyncCopy = "async-copy",
    /// Two accesses of the same bytes with nothing to order them, of which one writes.
    Race = "race",
    /// An undefined value that decides a branch or an address, or is stored to global memory.
    Uninitialized = "uninitialized",
    /// Arithmetic that makes NaN or an infinity from operands that are neither.
    NotFinite = "not-finite",
    /// An integer division by zero.
    DivisionByZero = "division-by-zero",
    /// Signed arithmetic whose result does not fit in its type.
    Overflow = "overflow",
    /// A factor of `mul24` or `mad24`, or a number converted to an integer, that does not fit.
    OutOfRange = "out-of-range",
    /// A launch that a fault or the timeout ended.
    Stopped = "stopped",
    /// Two commands on the same bytes with nothing to order them, of which one writes.
    UnorderedCommands = "unordered-commands",
    /// A command on memory that the host has mapped.
    Mapped = "mapped",
    /// A write of the host through a mapping for reading.
    WriteToReadMap = "write-to-read-map",
    /// A use by the host, with no map, of a buffer's host pointer or of coarse-grained SVM.
    Unmapped = "unmapped",
    /// A use by the host of a transfer's memory before it has waited for the transfer.
    UnfinishedTransfer = "unfinished-transfer",
    /// A command on SVM that the host frees before the command's end.
    FreedSvm = "freed-svm",
    /// A command on an object of OpenGL, EGL or Vulkan that is not acquired.
    NotAcquired = "not-acquired",
    /// A call of the API that returned an error.
    FailedCall = "failed-call",
    /// An object that the host never released.
    Leak = "leak",
}
