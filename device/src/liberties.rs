//! What the specification lets a device do, though a CPU has no need to.

use serde::{Deserialize, Serialize};

/// A device that stands in for a GPU takes these liberties, so that a program which counts on more than the specification
/// promises fails. The CPU takes none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Liberties {
    /// New buffers, local memory and private variables start with junk.
    pub junk: bool,
    /// A command runs only once the host may learn of its end.
    pub late_commands: bool,
    /// Work-groups, sub-groups and the lanes of an atomic run in a shuffled order.
    pub shuffled_order: bool,
    /// Arithmetic errs as far as it may, and gives junk where it is undefined.
    pub inexact_arithmetic: bool,
    /// Picks the shuffled orders.
    pub seed: u32,
}

impl Liberties {
    pub const ALL: Self =
        Self { junk: true, late_commands: true, shuffled_order: true, inexact_arithmetic: true, seed: 0 };
}

/// The word of which junk is made. It is a NaN as a `half`, `float` or `double`, a large number as an integer, and no
/// valid address.
pub const JUNK_WORD: u32 = 0x7ffd_7ffd;
