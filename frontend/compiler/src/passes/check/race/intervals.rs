//! Finds the accesses of local memory that may race at all.
//!
//! Two accesses race only between the same two barriers. An *interval* is all that can run from one barrier, or from the
//! kernel's start, up to the next. A read needs no record if none of its intervals has a write of its object, as in the
//! inner loop of most tiled kernels.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::{Block, Value};
use crate::passes::check::bounds::LocatedAccess;
use crate::passes::check::intent::{BarrierScope, Fence, LOCAL_FENCE};

/// The accesses of one block, by their indices, cut at its barriers. There is one more piece than barriers.
type Pieces = Vec<Vec<usize>>;

/// Gives an answer for each access. A copy lasts beyond barriers, so with copies every access may race.
pub fn may_race(function: Value, accesses: &[LocatedAccess], fences: &[(Value, Fence)], has_copies: bool) -> Vec<bool> {
    let mut answers = vec![has_copies; accesses.len()];
    let mut made_by = FxHashMap::<Value, Vec<usize>>::default();
    for (index, place) in accesses.iter().enumerate().filter(|(_, place)| place.shared_spaces().local) {
        made_by.entry(place.access.instruction).or_default().push(index);
    }
    if has_copies || made_by.is_empty() {
        return answers;
    }
    let fences_local = |fence: &Fence| {
        fence.barrier == Some(BarrierScope::Group)
            && fence.flags.as_signed().is_some_and(|flags| flags as u32 & LOCAL_FENCE != 0)
    };
    let barriers: FxHashSet<_> =
        fences.iter().filter(|(_, fence)| fences_local(fence)).map(|&(call, _)| call).collect();
    let cut = |block: Block| {
        let mut pieces: Pieces = vec![Vec::new()];
        for instruction in block.instructions() {
            if barriers.contains(&instruction) {
                pieces.push(Vec::new());
            } else if let (Some(indices), Some(piece)) = (made_by.get(&instruction), pieces.last_mut()) {
                piece.extend(indices);
            }
        }
        (block, pieces)
    };
    let blocks: FxHashMap<_, _> = function.reverse_postorder().into_iter().map(cut).collect();

    let after_barriers = blocks.iter().flat_map(|(&block, pieces)| (1..pieces.len()).map(move |piece| (block, piece)));
    for start in after_barriers.chain([(function.entry(), 0)]) {
        let members = interval(&blocks, start);
        let writes = members.iter().map(|&index| &accesses[index]).filter(|place| place.access.writes());
        let writes_anything = writes.clone().any(|place| place.origin.is_none());
        let written: FxHashSet<_> = writes.flat_map(LocatedAccess::roots).map(|&(root, _)| root).collect();
        for index in members {
            let place = &accesses[index];
            answers[index] |= writes_anything
                || place.origin.is_none() && !written.is_empty()
                || place.roots().iter().any(|(root, _)| written.contains(root));
        }
    }
    answers
}

/// The accesses of the interval that starts with this piece of a block.
fn interval(blocks: &FxHashMap<Block, Pieces>, start: (Block, usize)) -> Vec<usize> {
    let mut members = Vec::new();
    let mut entered = FxHashSet::default();
    let mut pending = vec![start];
    while let Some((block, piece)) = pending.pop() {
        members.extend(&blocks[&block][piece]);
        if piece + 1 == blocks[&block].len() {
            pending.extend(block.successors().into_iter().filter(|&next| entered.insert(next)).map(|next| (next, 0)));
        }
    }
    members
}
