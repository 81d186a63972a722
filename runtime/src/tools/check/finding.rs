//! What a launch's checks found, in the numbers that the kernel passed. `report` puts it into words.

use clift_abi::check::{EventMistake, Purpose, Suspicion};
use clift_report::Kind;

/// The bytes of an access, within their object. Of an image, the offset counts pixels.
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

/// Memory that a kernel may not use.
#[derive(Clone, Copy, PartialEq)]
pub enum ForeignMemory {
    /// It is in nothing that the launch was given.
    Unknown,
    Released,
}

/// A failed check, with what its report needs to know.
#[derive(Clone, Copy)]
pub enum Violation {
    OutOfBounds(Span),
    /// `inner` has the access's offset in its row or member, and the size of that.
    OutOfMember {
        span: Span,
        inner: Span,
    },
    Misaligned(Span),
    ReadOnly(Span),
    WriteOnly(Span),
    Foreign(ForeignMemory),
    OutsideImage {
        coordinates: [i32; 3],
    },
    /// The work-item had passed this many barriers. If the other has arrived, it has other arguments.
    Divergence {
        other: Other,
        barriers: u32,
        has_arrived: bool,
        is_copy: bool,
    },
    Event(EventMistake),
    /// `writer` is the site of a write, and the lower one if both sides write.
    Race {
        span: Span,
        other: Other,
        writer: u32,
    },
    /// `origin` is the tag of a variable or a read, or one of the two that stand for an unknown one.
    Undefined {
        purpose: Purpose,
        origin: u32,
    },
    Suspect(Suspicion),
}

impl Violation {
    pub fn kind(self) -> Kind {
        match self {
            Self::OutOfBounds(_) | Self::OutOfMember { .. } => Kind::OutOfBounds,
            Self::Misaligned(_) => Kind::Misaligned,
            Self::ReadOnly(_) => Kind::ReadOnly,
            Self::WriteOnly(_) => Kind::WriteOnly,
            Self::Foreign(_) => Kind::ForeignPointer,
            Self::OutsideImage { .. } => Kind::OutsideImage,
            Self::Divergence { is_copy: false, .. } => Kind::DivergentBarrier,
            Self::Divergence { is_copy: true, .. } | Self::Event(_) => Kind::AsyncCopy,
            Self::Race { .. } => Kind::Race,
            Self::Undefined { .. } => Kind::Uninitialized,
            Self::Suspect(Suspicion::Nan | Suspicion::Infinity) => Kind::NotFinite,
            Self::Suspect(Suspicion::DivisionByZero) => Kind::DivisionByZero,
            Self::Suspect(Suspicion::Overflow) => Kind::Overflow,
            Self::Suspect(Suspicion::WideFactor | Suspicion::Conversion) => Kind::OutOfRange,
        }
    }

    /// Tells apart the findings of one kind at one site. Of those that are one bug, the lowest is reported.
    pub fn variant(self) -> u32 {
        match self {
            Self::OutOfMember { .. } => 1,
            Self::Race { other, .. } => other.site.unwrap_or(u32::MAX),
            Self::Undefined { origin, .. } => origin,
            Self::OutOfBounds(_)
            | Self::Misaligned(_)
            | Self::ReadOnly(_)
            | Self::WriteOnly(_)
            | Self::Foreign(_)
            | Self::OutsideImage { .. }
            | Self::Divergence { .. }
            | Self::Event(_)
            | Self::Suspect(_) => 0,
        }
    }

    pub fn span(self) -> Option<Span> {
        match self {
            Self::OutOfBounds(span)
            | Self::OutOfMember { span, .. }
            | Self::Misaligned(span)
            | Self::ReadOnly(span)
            | Self::WriteOnly(span)
            | Self::Race { span, .. } => Some(span),
            Self::Foreign(_)
            | Self::OutsideImage { .. }
            | Self::Divergence { .. }
            | Self::Event(_)
            | Self::Undefined { .. }
            | Self::Suspect(_) => None,
        }
    }
}

/// One violation at a site, and how many like it the site had.
#[derive(Clone, Copy)]
pub struct Finding {
    pub site: u32,
    pub object: u32,
    /// The work-item's linear global id.
    pub item: u64,
    pub violation: Violation,
    pub count: u64,
}
