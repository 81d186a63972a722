//! What a launch's checks found, in the numbers that the kernel passed. `report` puts it into words.

use clift_report::Kind;

/// The bytes of an access, within their object.
#[derive(Clone, Copy)]
pub struct Span {
    pub offset: i64,
    pub size: u64,
}

/// The other work-item of a race or a barrier.
#[derive(Clone, Copy)]
pub struct Other {
    /// Its linear global id.
    pub item: u64,
    /// The number of its site, if shadow memory had room for that.
    pub site: Option<u32>,
}

/// A failed check, with what its report needs to know.
#[derive(Clone, Copy)]
pub enum Violation {
    OutOfBounds(Span),
    Misaligned(Span),
    ReadOnly(Span),
    OutsideImage { coordinates: [i32; 3] },
    DivergentBarrier(Other),
    Race(Span, Other),
    Uninitialized(Span),
}

impl Violation {
    pub fn kind(self) -> Kind {
        match self {
            Self::OutOfBounds(_) => Kind::OutOfBounds,
            Self::Misaligned(_) => Kind::Misaligned,
            Self::ReadOnly(_) => Kind::ReadOnly,
            Self::OutsideImage { .. } => Kind::OutsideImage,
            Self::DivergentBarrier(_) => Kind::DivergentBarrier,
            Self::Race(..) => Kind::Race,
            Self::Uninitialized(_) => Kind::Uninitialized,
        }
    }

    pub fn span(self) -> Option<Span> {
        match self {
            Self::OutOfBounds(span)
            | Self::Misaligned(span)
            | Self::ReadOnly(span)
            | Self::Race(span, _)
            | Self::Uninitialized(span) => Some(span),
            Self::OutsideImage { .. } | Self::DivergentBarrier(_) => None,
        }
    }

    pub fn other(self) -> Option<Other> {
        match self {
            Self::DivergentBarrier(other) | Self::Race(_, other) => Some(other),
            Self::OutOfBounds(_)
            | Self::Misaligned(_)
            | Self::ReadOnly(_)
            | Self::OutsideImage { .. }
            | Self::Uninitialized(_) => None,
        }
    }
}

/// One violation at a site, and how many of its kind the site had.
#[derive(Clone, Copy)]
pub struct Finding {
    pub site: u32,
    pub object: u32,
    /// The work-item's linear global id.
    pub item: u64,
    pub violation: Violation,
    pub count: u64,
}
