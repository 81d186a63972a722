//! What checking mode remembers of a buffer, an image or an SVM allocation from one command to the next.

use std::ops::Range;
use std::sync::Arc;

use clift_abi::check::PLANES;
use clift_system::pages::{self, Pages, Purpose};
use clift_system::sync::Lock;
use opencl_sys::CL_OUT_OF_RESOURCES;

use crate::{Result, error};

pub const CACHE_LINE: usize = 64;

/// A shadow holds no memory until a check needs some.
#[derive(Default)]
pub struct Shadow(Lock<ShadowState>);

#[derive(Default)]
struct ShadowState {
    /// Every byte before this has a value.
    known: usize,
    /// A byte for each of the buffer's, which is all ones once that has a value. There are none while no byte has one, or
    /// once all have.
    marks: Option<Arc<Pages>>,
    /// The cells, with the generation of the stamps in them.
    cells: Option<(u64, Arc<Pages>)>,
}

/// Shadow that is larger than this takes memory a small page at a time, since kernels may touch little of it. The size is
/// an estimate of what a CI machine can spare.
const LARGEST_DENSE: usize = 1 << 30;

fn map(size: usize) -> Result<Arc<Pages>> {
    let failed = |reason| error!(CL_OUT_OF_RESOURCES, "cannot map {size} bytes of checking mode's shadow: {reason}");
    let purpose = if size <= LARGEST_DENSE { Purpose::Dense } else { Purpose::Sparse };
    Pages::new(size, purpose).map(Arc::new).map_err(failed)
}

impl Shadow {
    /// Notes that the host or a command gives values to some of a buffer's `size` bytes.
    pub fn note_written(&self, bytes: Range<usize>, size: usize) {
        if bytes.len() < size {
            // With no memory for marks, it is better to miss a report than to make a false one.
            if let Ok(Some(marks)) = self.marks(size) {
                // SAFETY: there is a mark for each byte. Kernels that run meanwhile only ever set marks too.
                return unsafe { (marks.start() as *mut u8).add(bytes.start).write_bytes(u8::MAX, bytes.len()) };
            }
        }
        let mut state = self.0.lock();
        state.known = size;
        state.marks = None;
    }

    /// Whether none of these bytes has a value.
    pub fn is_unwritten(&self, bytes: Range<usize>) -> bool {
        let state = self.0.lock();
        let is_clear = |marks: &Arc<Pages>| {
            // SAFETY: there is a mark for each byte. A kernel that sets some meanwhile races with the caller's command.
            bytes.clone().all(|at| unsafe { (marks.start() as *const u8).add(at).read_volatile() } == 0)
        };
        state.known <= bytes.start && state.marks.as_ref().is_none_or(is_clear)
    }

    /// Gives the marks, or nothing if every byte has a value.
    pub(super) fn marks(&self, size: usize) -> Result<Option<Arc<Pages>>> {
        let mut state = self.0.lock();
        if let Some(start) = state.marks.as_ref().map(|marks| marks.start()) {
            // SAFETY: there are `size` marks.
            let unset = unsafe { pages::find_zero(start + state.known, size - state.known) };
            state.known = unset.map_or(size, |index| state.known + index);
        }
        if state.known == size {
            state.marks = None;
        } else if state.marks.is_none() {
            state.marks = Some(map(size)?);
        }
        Ok(state.marks.clone())
    }

    pub fn copy_of_marks(&self, size: usize) -> Option<Vec<u8>> {
        let marks = self.marks(size).ok()??;
        // SAFETY: there is a mark for each byte.
        Some(unsafe { std::slice::from_raw_parts(marks.start() as *const u8, size) }.to_vec())
    }

    /// Planes with room for a cell for each byte, and the distance between them.
    pub(super) fn cells(&self, size: usize, generation: u64) -> Result<(Arc<Pages>, usize)> {
        /// A vector that starts at the buffer's last byte may have this many cells.
        const OVERHANG: usize = 16;
        /// Addresses that are a multiple of this apart compete for one set of the cache. So planes lie nine cache lines
        /// further apart than such a multiple.
        const CACHE_WAY: usize = 4096;
        let plane = ((size + OVERHANG) * size_of::<u32>()).next_multiple_of(CACHE_WAY) + 9 * CACHE_LINE;
        let mut state = self.0.lock();
        let cells = match &state.cells {
            Some((made_in, cells)) if *made_in == generation => cells.clone(),
            _ => map(PLANES as usize * plane)?,
        };
        state.cells = Some((generation, cells.clone()));
        Ok((cells, plane))
    }
}
