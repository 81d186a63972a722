//! Leaves out the reads for which a write of the same bytes by the same work-item can answer.
//!
//! Whatever races with such a read races with the write. So `t[i] += x` needs one record. And work-items that all store
//! one value may read it back at once, since their writes agree.

use clift_abi::check::Manner;

use super::likeness::have_like_offsets;
use super::record::Record;
use super::synchronization::Role;
use crate::passes::check::access::Part;
use crate::passes::check::bounds::LocatedAccess;

/// How many accesses away from a read its write is looked for.
const REACH: usize = 16;

pub fn drop_covered_reads(accesses: &[LocatedAccess], roles: &[Role], records: &mut [Record]) {
    let is_plain = |index: usize| roles[index].manner == Manner::Plain && accesses[index].access.part == Part::Whole;
    for (index, read) in accesses.iter().enumerate().filter(|&(index, place)| is_plain(index) && !place.access.writes())
    {
        let covers = |&other: &usize| {
            let write = &accesses[other];
            // A later write answers only on the same line, so that a report still leads there.
            let is_near = other < index || write.access.instruction.line() == read.access.instruction.line();
            write.access.writes()
                && is_plain(other)
                && is_near
                && write.stretch == read.stretch
                && write.object == read.object
                && write.access.size().is_some_and(|bytes| Some(bytes) == read.access.size())
                && have_like_offsets(read, write, false)
        };
        if let Some(write) = (index.saturating_sub(REACH)..accesses.len().min(index + REACH)).find(covers) {
            records[index] = Record::default();
            records[write].stands_for_read |= write > index;
        }
    }
}
