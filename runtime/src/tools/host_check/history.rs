//! Finds two commands that touch the same bytes with nothing to order them.

use std::collections::VecDeque;

use clift_report::Kind;

use super::clock::Clock;
use super::finding::{Findings, Mistake};
use super::footprint::{Footprint, Meeting};
use super::touch::{Storage, Touch};
use crate::storage::overlap;

/// The history forgets its oldest footprints beyond these bounds.
const MOST_FOOTPRINTS: usize = 1024;
const MOST_BYTES: usize = 64 << 20;
/// A new footprint is compared byte by byte with no more than this many, the newest first.
const MOST_COMPARED: usize = 32;

/// The footprints of commands that some later command may not follow, the oldest first.
#[derive(Default)]
pub struct History {
    footprints: VecDeque<Footprint>,
    bytes: usize,
}

impl History {
    /// Adds what a command has touched. `past` has the commands that it follows.
    pub fn add(&mut self, new: Footprint, past: &Clock, findings: &mut Findings) {
        let candidates = self.not_in(past, new.touch.storage).filter(|old| may_conflict(old, &new));
        for old in candidates.take(MOST_COMPARED) {
            match old.meets(&new) {
                Meeting::At(address) if old.surely_writes() || new.surely_writes() => {
                    findings.add(unordered(old, &new, address));
                    break;
                }
                Meeting::At(_) | Meeting::Possible => {
                    findings.doubt(if old.surely_writes() || old.touch.argument.is_none() {
                        &new.touch
                    } else {
                        &old.touch
                    });
                }
                Meeting::None => {}
            }
        }
        // A command that does not follow the old one cannot follow the new one either, so a loop leaves one footprint.
        let is_superseded = |old: &Footprint| new.repeats(old) && past.contains(old.touch.step.serial);
        if let Some(old) =
            self.footprints.iter().rposition(is_superseded).and_then(|index| self.footprints.remove(index))
        {
            self.bytes -= old.memory_used();
        }
        self.bytes += new.memory_used();
        self.footprints.push_back(new);
        while self.footprints.len() > MOST_FOOTPRINTS || self.bytes > MOST_BYTES {
            self.bytes -= self.footprints.pop_front().map_or(self.bytes, |oldest| oldest.memory_used());
        }
    }

    /// The footprints in some storage of the commands that are not in `past`, the newest first.
    pub fn not_in(&self, past: &Clock, storage: Storage) -> impl Iterator<Item = &Footprint> {
        let in_storage = self.footprints.iter().rev().filter(move |old| old.touch.storage == storage);
        in_storage.filter(|old| !past.contains(old.touch.step.serial))
    }

    pub fn forget(&mut self, is_obsolete: impl Fn(&Touch) -> bool) {
        self.footprints.retain(|footprint| !is_obsolete(&footprint.touch));
        self.bytes = self.footprints.iter().map(Footprint::memory_used).sum();
    }
}

fn may_conflict(old: &Footprint, new: &Footprint) -> bool {
    let both = |test: fn(&Footprint) -> bool| test(old) && test(new);
    // Kernels may share bytes through atomics: the specification promises that for SVM, and devices allow it for buffers.
    let may_be_atomic = both(|it| it.touch.argument.as_ref().is_some_and(|argument| argument.has_atomics))
        && (both(Footprint::may_write) || matches!(new.touch.storage, Storage::Svm(_)));
    old.touch.step.serial != new.touch.step.serial
        && (old.may_write() || new.may_write())
        && overlap(&old.span(), &new.span())
        && !both(|it| it.touch.map_flags().is_some())
        && !may_be_atomic
}

/// The report is at the command that was enqueued later, whichever ran first.
fn unordered(one: &Footprint, other: &Footprint, address: usize) -> Mistake {
    let (earlier, later) = if one.touch.step.serial < other.touch.step.serial { (one, other) } else { (other, one) };
    let offset = later.touch.offset_of(address);
    let detail = format!("{} {} {} at offset {offset}", later.touch.subject(), later.verb(), later.touch.object());
    let through = earlier.touch.argument.as_ref().map(|argument| format!(" through `{}`", argument.name));
    let other_detail = format!(
        "with nothing to order them, {} {} the same bytes{}",
        earlier.touch.subject(),
        earlier.verb(),
        through.unwrap_or_default()
    );
    Mistake::of(Kind::UnorderedCommands, "unordered commands", &later.touch, detail)
        .involving(&earlier.touch)
        .at_offset(offset)
        .against(&earlier.touch.step.call, other_detail)
}
