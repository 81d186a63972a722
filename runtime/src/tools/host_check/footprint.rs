//! The bytes that a command has touched, as far as they are known, and whether two commands' bytes meet.

use std::ops::Range;

use super::region::{Changes, Region};
use super::touch::{Reach, Touch};
use crate::storage::{first_common, overlap};

/// One touch of a command that has run.
pub struct Footprint {
    pub touch: Touch,
    bytes: Bytes,
}

enum Bytes {
    /// All of the touch's region.
    All,
    /// A kernel has changed these. It is taken to have read no others, as one that works on a part in place does.
    Changed(Changes),
    /// A kernel has changed nothing, and has read some of the region.
    ReadSomewhere,
    /// A kernel may have read or written any of the region.
    Unknown,
}

pub enum Meeting {
    /// The first address that both have touched.
    At(usize),
    Possible,
    None,
}

type Runs<'a> = Box<dyn Iterator<Item = Range<usize>> + 'a>;

impl Footprint {
    /// `changes` is present if the bytes were compared before and after. Gives nothing if no byte was read or written.
    pub fn new(touch: Touch, changes: Option<Option<Changes>>) -> Option<Self> {
        let bytes = match changes {
            // A map of memory that needs none moves nothing.
            _ if touch.map_flags().is_some() && matches!(touch.reach, Reach::Free) => return None,
            _ if touch.map_flags().is_some() => Bytes::All,
            _ if !touch.may_read && !touch.may_write => return None,
            _ if !touch.is_bound() => Bytes::All,
            Some(Some(changes)) => Bytes::Changed(changes),
            None if touch.may_write => Bytes::Unknown,
            _ if touch.may_read => Bytes::ReadSomewhere,
            _ => return None,
        };
        Some(Self { touch, bytes })
    }

    pub fn surely_writes(&self) -> bool {
        self.touch.may_write && self.runs().is_some()
    }

    pub fn may_write(&self) -> bool {
        self.touch.may_write && !matches!(self.bytes, Bytes::ReadSomewhere)
    }

    /// What the command does, as a report says it.
    pub fn verb(&self) -> &'static str {
        match self.bytes {
            _ if self.touch.map_flags().is_some() => "maps",
            Bytes::Unknown => "uses",
            _ if self.surely_writes() => "writes",
            _ => "reads",
        }
    }

    pub fn span(&self) -> Range<usize> {
        match &self.bytes {
            Bytes::Changed(changes) => changes.span(),
            Bytes::All | Bytes::ReadSomewhere | Bytes::Unknown => self.touch.region.span(),
        }
    }

    pub fn memory_used(&self) -> usize {
        if let Bytes::Changed(changes) = &self.bytes { changes.memory_used() } else { 0 }
    }

    /// Whether this does all that an earlier footprint did, in the same way.
    pub fn repeats(&self, earlier: &Footprint) -> bool {
        let is_alike = self.touch.storage == earlier.touch.storage
            && self.touch.access == earlier.touch.access
            && self.span() == earlier.span();
        is_alike
            && match (&self.bytes, &earlier.bytes) {
                (Bytes::All, Bytes::All) => self.touch.region.layout.size() == self.span().len(),
                (Bytes::Changed(ours), Bytes::Changed(theirs)) => ours.has_each_word_of(theirs),
                (Bytes::ReadSomewhere, Bytes::ReadSomewhere) | (Bytes::Unknown, Bytes::Unknown) => true,
                _ => false,
            }
    }

    /// The bytes, if they are known.
    fn runs(&self) -> Option<Runs<'_>> {
        match &self.bytes {
            Bytes::All => Some(Box::new(self.touch.region.runs())),
            Bytes::Changed(changes) => Some(Box::new(changes.runs())),
            Bytes::ReadSomewhere | Bytes::Unknown => None,
        }
    }

    /// The first byte that is known to be touched and lies in a region.
    pub fn first_in(&self, region: &Region) -> Option<usize> {
        first_common(self.runs()?, region.runs())
    }

    pub fn meets(&self, other: &Footprint) -> Meeting {
        if !overlap(&self.span(), &other.span()) {
            return Meeting::None;
        }
        match (self.runs(), other.runs()) {
            (Some(ours), Some(theirs)) => first_common(ours, theirs).map_or(Meeting::None, Meeting::At),
            (Some(_), None) => self.meets_kernel(&other.touch),
            (None, Some(_)) => other.meets_kernel(&self.touch),
            (None, None) => Meeting::Possible,
        }
    }

    /// These bytes are known, and a kernel's are not. They meet if these leave the kernel next to nothing of its argument:
    /// less than an eighth, and less than a byte for each work-item.
    fn meets_kernel(&self, kernel: &Touch) -> Meeting {
        let Some(first) = self.first_in(&kernel.region) else { return Meeting::None };
        let runs: Runs = match &self.bytes {
            Bytes::Changed(changes) => Box::new(changes.word_runs()),
            _ => Box::new(self.touch.region.runs()),
        };
        let bound = kernel.region.span();
        let covered: usize = runs.map(|run| run.end.min(bound.end).saturating_sub(run.start.max(bound.start))).sum();
        let work_items = kernel.argument.as_ref().map_or(1, |argument| argument.work_items);
        let left = bound.len() - covered;
        if left == 0 || left < work_items.min(bound.len() / 8) { Meeting::At(first) } else { Meeting::Possible }
    }
}
