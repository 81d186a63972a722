//! Follows which bytes of buffers, images and SVM allocations commands have given values.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::shadow::Shadow;
use crate::command::{Access, Effect, Execution, Target, Work};
use crate::memory::Kind;
use crate::storage::{Grain, SvmFacts};
use crate::tools::observer::Observer;
use crate::{Context, Memory};

pub struct WrittenBytes;

/// Whether all writes to an object that has no parent can be followed. The host writes its own memory unseen, and so does
/// a kernel that has a buffer's device address.
pub(super) fn is_followed(root: &Memory) -> bool {
    !matches!(root.kind(), Kind::Pipe(_)) && root.host_pointer().is_none() && !root.has_device_address()
}

/// Whether an object is an image with one level and bytes of its own, so that a pixel's index tells its place.
pub(super) fn has_plain_pixels(memory: &Memory) -> bool {
    matches!(memory.kind(), Kind::Image(image) if image.levels.len() == 1) && std::ptr::eq(memory.root().0, memory)
}

pub fn note_whole_allocation(allocation: &SvmFacts) {
    let size = allocation.extent.len();
    allocation.tool_state::<Arc<Shadow>>().note_written(0..size, size);
}

/// What is written through a buffer that lies in an SVM allocation is not followed, so all of that counts as written.
pub(super) fn note_buffer_on_svm(context: &Context, root: &Memory) {
    root.host_pointer().and_then(|address| context.svm.facts_at(address)).iter().for_each(note_whole_allocation);
}

/// The bytes of an effect, within something whose writes are followed.
struct Followed {
    shadow: Arc<Shadow>,
    whole_size: usize,
    /// The offset of the effect's target in the whole.
    offset: usize,
}

impl Followed {
    fn of(context: &Context, target: Target) -> Option<Self> {
        match target {
            Target::Object(memory) => {
                let (root, offset) = memory.root();
                note_buffer_on_svm(context, root);
                is_followed(root).then(|| Self {
                    shadow: root.tool_state::<Arc<Shadow>>().clone(),
                    whole_size: root.size(),
                    offset,
                })
            }
            Target::Address(address) => {
                let allocation =
                    context.svm.facts_at(address).filter(|allocation| allocation.grain == Grain::Coarse)?;
                let shadow = allocation.tool_state::<Arc<Shadow>>().clone();
                Some(Self { shadow, whole_size: allocation.extent.len(), offset: address - allocation.extent.start })
            }
        }
    }

    fn runs(&self, effect: &Effect) -> impl Iterator<Item = Range<usize>> {
        effect.layout.runs().map(|run| self.offset + run.start..(self.offset + run.end).min(self.whole_size))
    }
}

/// Whether a command copies bytes of which none has a value.
fn copies_nothing(work: &dyn Work, context: &Context) -> bool {
    let mut accesses = SmallVec::<[Access; 2]>::new();
    let mut source_is_unwritten = false;
    work.effects(context, &mut |effect| {
        accesses.push(effect.access);
        if let (Access::Read, Some(source)) = (effect.access, Followed::of(context, effect.target)) {
            source_is_unwritten = source.runs(&effect).all(|run| source.shadow.is_unwritten(run));
        }
    });
    source_is_unwritten && accesses.len() == 2 && accesses.contains(&Access::Write)
}

/// A byte for each of an object's, which is zero if nothing has written to that. There are none if all have values.
pub fn written_bytes(root: &Memory) -> Option<Vec<u8>> {
    let has_marks = (matches!(root.kind(), Kind::Buffer) || has_plain_pixels(root)) && is_followed(root);
    has_marks.then(|| root.tool_state::<Arc<Shadow>>().copy_of_marks(root.size()))?
}

/// The same for the SVM allocation that holds an address.
pub fn written_bytes_of_svm(context: &Context, address: usize) -> Option<Vec<u8>> {
    let allocation = Followed::of(context, Target::Address(address))?;
    allocation.shadow.copy_of_marks(allocation.whole_size)
}

impl Observer for WrittenBytes {
    fn command_ran(&self, work: &dyn Work, execution: &Execution, _began: u64) {
        if copies_nothing(work, execution.context) {
            return;
        }
        work.effects(execution.context, &mut |effect| {
            // What may have been written counts as written, since a missed report is better than a false one.
            if effect.access.may_write()
                && effect.access != Access::ModifyWithChecks
                && let Some(target) = Followed::of(execution.context, effect.target)
            {
                target.runs(&effect).for_each(|run| target.shadow.note_written(run, target.whole_size));
            }
        });
    }
}
