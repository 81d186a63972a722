//! Coarse-grained SVM on a device that has memory of its own.
//!
//! Kernels follow pointers that the host has stored, so both must find an allocation at one address. They take turns
//! there. The device's bytes are *shown* while commands run and while any part is mapped. Otherwise they are kept aside,
//! and a host that does not map finds other bytes, and loses what it writes.

use std::ops::Range;
use std::slice;

use clift_system::pages::{Pages, Purpose};

use super::allocation::Allocation;
use super::flags::MapFlags;
use super::junk::fill_with_junk;
use super::layout::overlap;

/// Its methods take the allocation that it belongs to.
#[derive(Default)]
pub(super) struct Coarse {
    /// The device's bytes, unless they are shown.
    aside: Option<Aside>,
    /// Pages that held them before, and are kept for the next time.
    spare: Option<Pages>,
    mappings: Vec<OpenMapping>,
}

enum Aside {
    Copied(Box<[u8]>),
    Moved(Pages),
}

/// A mapping whose map has run, and whose unmap has not.
struct OpenMapping {
    addresses: Range<usize>,
    flags: MapFlags,
    /// What the device has there, if that may be needed: to undo the host's writes to a mapping for reading, or for a
    /// kernel that is launched on an allocation which is all mapped for writing.
    device_bytes: Option<Box<[u8]>>,
    /// How many such kernels are running. Meanwhile the host's bytes and `device_bytes` have changed places.
    launches: usize,
}

/// # Safety
/// The addresses are those of a live allocation, and no correct program is writing there.
unsafe fn bytes_at<'a>(addresses: &Range<usize>) -> &'a mut [u8] {
    // SAFETY: the caller vouches for the bytes.
    unsafe { slice::from_raw_parts_mut(addresses.start as *mut u8, addresses.len()) }
}

impl Coarse {
    /// Puts the device's bytes aside, unless they are mapped. No command may be using them.
    pub fn hide(&mut self, allocation: &Allocation) {
        if self.aside.is_some() || !self.mappings.is_empty() {
            return;
        }
        self.aside = Some(self.move_aside(allocation).unwrap_or_else(|| {
            let addresses = allocation.addresses();
            // SAFETY: neither a command nor a mapping is using the allocation.
            unsafe {
                let copy = Box::from(&*bytes_at(&addresses));
                fill_with_junk(addresses);
                Aside::Copied(copy)
            }
        }));
    }

    /// A large allocation has pages of its own, and to move those takes about the same time at any size.
    fn move_aside(&mut self, allocation: &Allocation) -> Option<Aside> {
        let pages = allocation.pages()?;
        let spare = self.spare.take().or_else(|| Pages::new(pages.size(), Purpose::Dense).ok())?;
        // SAFETY: neither a command nor a mapping is using the allocation.
        unsafe { pages.move_to(&spare) }.ok().map(|()| Aside::Moved(spare))
    }

    pub fn show(&mut self, allocation: &Allocation) {
        let addresses = allocation.addresses();
        // SAFETY: nothing uses an allocation while its bytes are aside. Both kinds of pages end with those bytes.
        unsafe {
            match self.aside.take() {
                Some(Aside::Copied(copy)) => bytes_at(&addresses).copy_from_slice(&copy),
                Some(Aside::Moved(aside)) => {
                    if allocation.pages().is_none_or(|pages| aside.move_to(pages).is_err()) {
                        bytes_at(&addresses).copy_from_slice(bytes_at(&(aside.end() - addresses.len()..aside.end())));
                    }
                    self.spare = Some(aside);
                }
                None => {}
            }
        }
    }

    /// The device's bytes are shown. `is_whole` says whether the mapping covers them all.
    pub fn open_mapping(&mut self, addresses: Range<usize>, flags: MapFlags, is_whole: bool) {
        let is_for_reading = flags == MapFlags::READ;
        let is_shared = self
            .mappings
            .iter()
            .any(|other| overlap(&other.addresses, &addresses) && !(is_for_reading && other.flags == MapFlags::READ));
        if !is_for_reading {
            self.expect_write(&addresses);
        }
        // SAFETY: the map is a command, which has these bytes to itself or only shares them with readers.
        let copy = || Box::from(&*unsafe { bytes_at(&addresses) });
        let device_bytes = (!is_shared && (is_for_reading || is_whole)).then(copy);
        self.mappings.push(OpenMapping { addresses, flags, device_bytes, launches: 0 });
    }

    pub fn close_mapping(&mut self, addresses: Range<usize>, flags: MapFlags) {
        let is_it = |mapping: &OpenMapping| mapping.addresses == addresses && mapping.flags == flags;
        let Some(index) = self.mappings.iter().rposition(is_it) else { return };
        let mapping = self.mappings.remove(index);
        if let Some(saved) = mapping.device_bytes.filter(|_| flags == MapFlags::READ || mapping.launches > 0) {
            // SAFETY: the allocation is alive, and these bytes differ only if the program has made a mistake.
            let shown = unsafe { bytes_at(&addresses) };
            if *shown != *saved {
                shown.copy_from_slice(&saved);
            }
        }
    }

    /// Notes that bytes may change for a good reason, so that the end of a mapping for reading does not undo that.
    pub fn expect_write(&mut self, addresses: &Range<usize>) {
        for mapping in &mut self.mappings {
            if mapping.flags == MapFlags::READ && overlap(&mapping.addresses, addresses) {
                mapping.device_bytes = None;
            }
        }
    }

    /// Notes that a kernel which has the allocation as an argument starts or ends. If all of it is mapped for writing, the
    /// kernel does not see what the host has written.
    pub fn count_launch(&mut self, starts: bool) {
        for mapping in self.mappings.iter_mut().filter(|mapping| mapping.flags != MapFlags::READ) {
            let Some(saved) = &mut mapping.device_bytes else { continue };
            let was_idle = mapping.launches == 0;
            mapping.launches = if starts { mapping.launches + 1 } else { mapping.launches.saturating_sub(1) };
            if was_idle != (mapping.launches == 0) {
                // SAFETY: the allocation is alive, and no correct program gets here.
                unsafe { bytes_at(&mapping.addresses) }.swap_with_slice(saved);
            }
        }
    }
}
