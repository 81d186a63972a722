//! Hardware watchpoints, which note the instructions of one thread that touch a byte.
//!
//! Linux writes those to a ring in our memory, so the host sees no signal and no descriptor. A CPU has about four
//! watchpoints for each thread, and a container may forbid them all.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd};
use std::slice;
use std::sync::atomic::{AtomicU64, Ordering};

use memmap2::{MmapOptions, MmapRaw};

use super::library;
use super::memory::page_size;
use crate::arch;

/// `perf_event_attr`, up to the last field that a watchpoint needs.
#[repr(C)]
#[derive(Default)]
struct Attributes {
    event_type: u32,
    size: u32,
    config: u64,
    sample_period: u64,
    sample_type: u64,
    read_format: u64,
    flags: u64,
    wakeup_events: u32,
    breakpoint_type: u32,
    breakpoint_address: u64,
    breakpoint_length: u64,
}

const PERF_TYPE_BREAKPOINT: u32 = 5;
const PERF_SAMPLE_IP: u64 = 1;
const PERF_RECORD_SAMPLE: u32 = 9;
const PERF_FLAG_FD_CLOEXEC: libc::c_ulong = 8;
const HW_BREAKPOINT_RW: u32 = 3;
const EXCLUDE_KERNEL: u64 = 1 << 5;
const EXCLUDE_HYPERVISOR: u64 = 1 << 6;
/// Where the ring's first page says how many bytes of records its second has.
const DATA_HEAD_OFFSET: usize = 1024;

/// It lasts for as long as its ring is mapped.
pub struct Watchpoint(MmapRaw);

impl Watchpoint {
    /// Watches for this thread to read or write a byte.
    pub fn new(address: usize) -> io::Result<Self> {
        let attributes = Attributes {
            event_type: PERF_TYPE_BREAKPOINT,
            size: size_of::<Attributes>() as u32,
            sample_period: 1,
            sample_type: PERF_SAMPLE_IP,
            flags: EXCLUDE_KERNEL | EXCLUDE_HYPERVISOR,
            breakpoint_type: HW_BREAKPOINT_RW,
            breakpoint_address: address as u64,
            breakpoint_length: 1,
            ..Attributes::default()
        };
        let (this_thread, any_cpu, no_group) = (0, -1, -1);
        // SAFETY: the attributes are as long as they say, and a descriptor that the call gives is ours.
        let event = unsafe {
            let attributes = &raw const attributes;
            match libc::syscall(
                libc::SYS_perf_event_open,
                attributes,
                this_thread,
                any_cpu,
                no_group,
                PERF_FLAG_FD_CLOEXEC,
            ) {
                ..0 => return Err(io::Error::last_os_error()),
                descriptor => OwnedFd::from_raw_fd(descriptor as i32),
            }
        };
        MmapOptions::new().len(2 * page_size()).map_raw(&event).map(Self)
    }

    /// The end of the first instruction of the host's that is sure to have used the byte.
    ///
    /// The library that holds this code does not count, nor does code that was made at run time. Nor does the C library,
    /// which copies for us, and whose functions for strings read past their ends.
    pub fn first_use_by_host(&self) -> Option<usize> {
        /// The longest instruction that can have a mask.
        const LONGEST: usize = 11;
        let mut hits = self.hits();
        hits.dedup();
        hits.into_iter().find(|&end| {
            let passed_over = [library::own_path(), library::path_at(libc::gnu_get_libc_version as *const () as usize)];
            library::path_at(end).is_some_and(|module| !passed_over.contains(&Some(module)))
                // SAFETY: the bytes are code of a module that is loaded, whose headers come before its first instruction.
                && !arch::may_end_in_masked_access(unsafe { slice::from_raw_parts((end - LONGEST) as *const u8, LONGEST) })
        })
    }

    /// Where the thread was just after each of its first accesses, as many as one page can tell.
    fn hits(&self) -> Vec<usize> {
        let words = self.0.as_mut_ptr().cast::<u64>();
        // SAFETY: the index is within the two pages, whose words Linux writes whole.
        let word_at = |offset: usize| unsafe { AtomicU64::from_ptr(words.byte_add(offset)) }.load(Ordering::Acquire);
        // Nothing is ever taken from the ring, so it does not wrap.
        let end = page_size() + (word_at(DATA_HEAD_OFFSET) as usize).min(page_size());
        let mut hits = Vec::new();
        let mut record = page_size();
        while record + 2 * size_of::<u64>() <= end {
            // A record starts with its type in 32 bits, 16 bits of flags, and its size in 16 bits.
            let header = word_at(record);
            if header as u32 == PERF_RECORD_SAMPLE {
                hits.push(word_at(record + size_of::<u64>()) as usize);
            }
            record += ((header >> 48) as usize).max(size_of::<u64>());
        }
        hits
    }
}
