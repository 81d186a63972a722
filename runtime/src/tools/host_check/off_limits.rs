//! Finds the host reading a result that it has not mapped, or using a mapping after its unmap or before its map has ended.
//!
//! One byte stands for each region that is off limits, and has a tripwire.

use std::collections::VecDeque;
use std::sync::Arc;

use clift_report::Kind;

use super::call::Call;
use super::clock::Clock;
use super::finding::{Findings, Mistake};
use super::touch::{Storage, Touch};
use super::tripwire::Tripwire;
use crate::command::Access;

/// This leaves a thread one watchpoint for a read that does not block.
const MOST_BYTES: usize = 3;

/// The oldest byte comes first. Each storage has one at most.
#[derive(Default)]
pub struct OffLimits(VecDeque<Byte>);

struct Byte {
    /// The command that has written the byte, unmapped it, or is yet to map it.
    cause: Touch,
    /// Where the host would look for it.
    address: usize,
    /// That of a result is laid once the host knows that the command has ended, on the thread that learns so.
    tripwire: Option<Option<Tripwire>>,
}

impl Byte {
    fn is_result(&self) -> bool {
        !matches!(self.cause.access, Access::Map(_) | Access::Unmap(_))
    }

    /// Takes the tripwire up, and reports it if it was tripped.
    fn judge(&mut self, findings: &mut Findings) {
        if let Some(access) = self.tripwire.take().flatten().and_then(|tripwire| tripwire.tripped_by()) {
            findings.add(self.mistake(&access));
        }
    }

    fn mistake(&self, access: &Arc<Call>) -> Mistake {
        let cause = &self.cause;
        let (subject, object, offset) = (cause.subject(), cause.object(), cause.offset_of_hosts(self.address));
        let (kind, title, detail, other) = match cause.access {
            Access::Map(_) => (
                Kind::UnfinishedTransfer,
                "mapping used before its wait",
                format!("{subject} maps {object} and does not block, but the host does not wait for it first"),
                "the host uses the mapping",
            ),
            Access::Unmap(_) => (
                Kind::Unmapped,
                "mapping used after its unmap",
                format!("{subject} ends the last mapping of {object}"),
                "the host still uses it",
            ),
            _ => (
                Kind::Unmapped,
                "host read without a map",
                format!("{subject} writes {object} at offset {offset}, which is {}", cause.storage.why_map()),
                "the host reads that byte with no map",
            ),
        };
        Mistake::of(kind, title, cause, detail).at_offset(offset).against(access, other.into())
    }
}

impl OffLimits {
    fn add(&mut self, byte: Byte, findings: &mut Findings) {
        self.end(|other| other.cause.storage == byte.cause.storage, findings);
        if self.0.len() == MOST_BYTES {
            self.0.pop_front().iter_mut().for_each(|oldest| oldest.judge(findings));
        }
        self.0.push_back(byte);
    }

    /// A command has changed the byte that the host would look for at this address.
    pub fn add_result(&mut self, writer: &Touch, address: usize, findings: &mut Findings) {
        self.add(Byte { cause: writer.clone(), address, tripwire: None }, findings);
    }

    /// This thread enqueues the unmap of a storage's only mapping, or a map that does not block and is the only one.
    pub fn add_mapping(&mut self, touch: &Touch, findings: &mut Findings) {
        let address = touch.host_region.start();
        self.add(Byte { cause: touch.clone(), address, tripwire: None }, findings);
        self.0.back_mut().into_iter().for_each(|byte| byte.tripwire = Some(Tripwire::for_any_use(address)));
    }

    /// A command begins.
    pub fn begin(&mut self, touch: &Touch, findings: &mut Findings) {
        let is_same_storage = |byte: &Byte| byte.cause.storage == touch.storage;
        if touch.map_flags().is_some() {
            self.end(|byte| is_same_storage(byte) && byte.cause.step.serial != touch.step.serial, findings);
        } else if touch.is_bound() {
            // The kernel may change the value by which a tripwire judges, and each of its own accesses would be slow. The
            // next wait lays a result's tripwire again.
            self.0.iter_mut().filter(|byte| is_same_storage(byte)).for_each(|byte| byte.judge(findings));
        } else if touch.may_write || touch.storage == Storage::Host {
            // A transfer between a buffer and its own host pointer brings the two together, as a map does.
            self.0.retain(|byte| !(byte.is_result() && touch.host_region.span().contains(&byte.address)));
        }
    }

    /// The host now knows that these commands have ended.
    pub fn host_has_learned(&mut self, known: &Clock, findings: &mut Findings) {
        let has_ended = |byte: &Byte| known.contains(byte.cause.step.serial);
        self.end(|byte| byte.cause.map_flags().is_some() && has_ended(byte), findings);
        for result in self.0.iter_mut().filter(|byte| byte.is_result() && has_ended(byte)) {
            result.tripwire.get_or_insert_with(|| Tripwire::for_reads(result.address));
        }
    }

    fn end(&mut self, is_meant: impl Fn(&Byte) -> bool, findings: &mut Findings) {
        self.0.iter_mut().filter(|byte| is_meant(byte)).for_each(|byte| byte.judge(findings));
        self.0.retain(|byte| !is_meant(byte));
    }

    /// The memory is the host's again, or gone.
    pub fn forget(&mut self, storage: Storage, findings: &mut Findings) {
        self.end(|byte| byte.cause.storage == storage, findings);
    }

    pub fn end_all(&mut self, findings: &mut Findings) {
        self.end(|_| true, findings);
    }
}
