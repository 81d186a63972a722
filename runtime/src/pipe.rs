//! Pipes: rings of packets that any number of kernels may write and read at once, without a lock.
//!
//! Each side claims consecutive packets by moving its own head. Each slot counts its commits, so on the ring's lap `n`
//! it is free at `2n` and full at `2n + 1`. `builtins/library/pipe.cl` calls the functions here and copies the packets.

#![allow(unsafe_code)]

use std::io;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use clift_abi::host;
use clift_abi::pipe::NO_RESERVATION;
use clift_system::pages::{Pages, Purpose};
use crossbeam::utils::CachePadded;

use crate::host_functions::{Environment, Implementation};

pub struct Pipe {
    pub packet_size: u32,
    pub capacity: u32,
    /// The address of the first packet.
    packets: usize,
    /// An `AtomicU32` for each packet.
    commits: Pages,
    /// How many packets have ever been reserved for writing.
    write_head: CachePadded<AtomicU64>,
    /// How many packets have ever been reserved for reading.
    read_head: CachePadded<AtomicU64>,
}

/// Consecutive slots. A reservation's word has one more than `first` in its high half, so it is never [`NO_RESERVATION`].
#[derive(Clone, Copy)]
struct Reservation {
    first: u64,
    count: u64,
}

const _: () = assert!(NO_RESERVATION == 0);

impl Reservation {
    fn word(self) -> u64 {
        (self.first + 1) << 32 | self.count
    }

    fn from_word(word: u64) -> Option<Self> {
        Some(Self { first: (word >> 32).checked_sub(1)?, count: word & u64::from(u32::MAX) })
    }
}

impl Pipe {
    /// An empty pipe. `packets` is the address of room for all of its packets, which only kernels touch.
    pub(crate) fn new(packet_size: u32, capacity: u32, packets: usize) -> io::Result<Self> {
        let commits = Pages::new(capacity as usize * size_of::<AtomicU32>(), Purpose::Dense)?;
        Ok(Self {
            packet_size,
            capacity,
            packets,
            commits,
            write_head: CachePadded::default(),
            read_head: CachePadded::default(),
        })
    }

    fn commits_at(&self, position: u64) -> &AtomicU32 {
        let slot = position % u64::from(self.capacity);
        // SAFETY: the pages began as zeros, hold a count for each slot, and are only used through atomics.
        unsafe { &*(self.commits.start() as *const AtomicU32).add(slot as usize) }
    }

    fn reserve(&self, reads: bool, count: u64) -> Option<Reservation> {
        let head = if reads { &self.read_head } else { &self.write_head };
        let capacity = u64::from(self.capacity);
        let is_ready = |position: u64| {
            self.commits_at(position).load(Ordering::Acquire) == (position / capacity * 2 + u64::from(reads)) as u32
        };
        let mut first = head.load(Ordering::Acquire);
        loop {
            // A refusal counts only if the head has not moved meanwhile, so it too goes through the exchange.
            let granted = (first..first + count).all(is_ready);
            let next = if granted { first + count } else { first };
            match head.compare_exchange(first, next, Ordering::AcqRel, Ordering::Acquire) {
                Ok(_) => return granted.then_some(Reservation { first: first % capacity, count }),
                Err(moved) => first = moved,
            }
        }
    }

    fn packet(&self, reservation: Reservation, index: u64) -> Option<u64> {
        let slot = (reservation.first + index) % u64::from(self.capacity);
        (index < reservation.count).then_some(self.packets as u64 + slot * u64::from(self.packet_size))
    }

    fn commit(&self, Reservation { first, count }: Reservation) {
        for position in first..first + count.min(self.capacity.into()) {
            self.commits_at(position).fetch_add(1, Ordering::Release);
        }
    }

    fn length(&self) -> u64 {
        let read = self.read_head.load(Ordering::Acquire);
        (self.write_head.load(Ordering::Acquire) - read).min(self.capacity.into())
    }
}

/// # Safety
/// A running kernel passed the word. A kernel has pipes only from its arguments, which its launch keeps alive.
unsafe fn pipe_from_word<'a>(word: u64) -> &'a Pipe {
    // SAFETY: as the caller promises.
    unsafe { &*(word as *const Pipe) }
}

impl Implementation for host::PipeReserve {
    unsafe fn run(self, _: &Environment) -> u64 {
        // SAFETY: the calling kernel passed the word.
        let pipe = unsafe { pipe_from_word(self.ring) };
        if self.packet_size > pipe.packet_size.into() {
            return NO_RESERVATION.into();
        }
        pipe.reserve(self.reads, self.count).map_or(NO_RESERVATION.into(), Reservation::word)
    }
}

impl Implementation for host::PipePacket {
    unsafe fn run(self, _: &Environment) -> u64 {
        let Some(reservation) = Reservation::from_word(self.reservation) else { return 0 };
        // SAFETY: the calling kernel passed the word.
        unsafe { pipe_from_word(self.ring) }.packet(reservation, self.index).unwrap_or(0)
    }
}

impl Implementation for host::PipeCommit {
    unsafe fn run(self, _: &Environment) {
        let Some(reservation) = Reservation::from_word(self.reservation) else { return };
        // SAFETY: the calling kernel passed the word.
        unsafe { pipe_from_word(self.ring) }.commit(reservation);
    }
}

impl Implementation for host::PipeLength {
    unsafe fn run(self, _: &Environment) -> u64 {
        // SAFETY: the calling kernel passed the word.
        unsafe { pipe_from_word(self.ring) }.length()
    }
}

impl Implementation for host::PipeCapacity {
    unsafe fn run(self, _: &Environment) -> u64 {
        // SAFETY: the calling kernel passed the word.
        unsafe { pipe_from_word(self.ring) }.capacity.into()
    }
}
