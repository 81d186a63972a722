//! Follows which bytes of buffers commands have given values.

use super::shadow::Shadow;
use crate::Memory;
use crate::command::{Access, Execution, Target, Work};
use crate::memory::Kind;
use crate::tools::observer::Observer;

pub struct WrittenBytes;

/// Whether all writes to an object that has no parent can be followed. The host writes its own memory unseen, and so does
/// a kernel that has a buffer's device address. Only buffers are read through pointers.
pub(super) fn is_followed(root: &Memory) -> bool {
    matches!(root.kind(), Kind::Buffer) && root.host_pointer().is_none() && !root.has_device_address()
}

/// A byte for each of an object's, which is zero if nothing has written to that. There are none if all have values.
#[allow(unsafe_code)]
pub fn written_bytes(root: &Memory) -> Option<Vec<u8>> {
    let marks = is_followed(root).then(|| root.tool_state::<Shadow>().marks(root.size()))?.ok()??;
    // SAFETY: there is a mark for each byte.
    Some(unsafe { std::slice::from_raw_parts(marks.start() as *const u8, root.size()) }.to_vec())
}

impl Observer for WrittenBytes {
    fn command_ran(&self, work: &dyn Work, execution: &Execution, _began: u64) {
        work.effects(execution.context, &mut |effect| {
            let Target::Object(memory) = effect.target else { return };
            let (root, offset) = memory.root();
            // What may have been written counts as written, since a missed report is better than a false one.
            if effect.access.may_write() && effect.access != Access::ModifyWithChecks && is_followed(root) {
                let shadow = root.tool_state::<Shadow>();
                effect
                    .layout
                    .runs()
                    .for_each(|run| shadow.note_written(offset + run.start..offset + run.end, root.size()));
            }
        });
    }
}
