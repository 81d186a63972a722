//! Pipes: rings of packets that any number of kernels may write and read at once, without a lock.
//!
//! Each side claims consecutive packets by moving its own head. Each slot counts its commits, so on the ring's lap `n`
//! it is free at `2n` and full at `2n + 1`. `builtins/library/pipe.cl` calls the functions here and copies the packets.

#![allow(unsafe_code)]

use std::io;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use clift_builtins::HostFunction;
use clift_system::pages::{Pages, Purpose};
use crossbeam::utils::CachePadded;

pub struct Pipe {
    pub packet_size: u32,
    pub capacity: u32,
    /// The address of the first packet.
    packets: usize,
    /// An `AtomicU32` for each packet.
    commits: Pages,
    /// How many packets have ever been reserved, for writing and for reading.
    heads: [CachePadded<AtomicU64>; 2],
}

/// Consecutive slots. As a word it is never zero, which is the id that is not valid.
#[derive(Clone, Copy)]
struct Reservation {
    first: u64,
    count: u64,
}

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
        Ok(Self { packet_size, capacity, packets, commits, heads: Default::default() })
    }

    fn commits_at(&self, position: u64) -> &AtomicU32 {
        let slot = position % u64::from(self.capacity);
        // SAFETY: the pages began as zeros, hold a count for each slot, and are only used through atomics.
        unsafe { &*(self.commits.start() as *const AtomicU32).add(slot as usize) }
    }

    fn reserve(&self, reads: bool, count: u64) -> Option<Reservation> {
        let (head, capacity) = (&self.heads[usize::from(reads)], u64::from(self.capacity));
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
        let read = self.heads[1].load(Ordering::Acquire);
        (self.heads[0].load(Ordering::Acquire) - read).min(self.capacity.into())
    }
}

pub(crate) fn host_function(name: &str) -> Option<HostFunction> {
    macro_rules! on_pipe {
        (|$pipe:ident, $a:pat_param, $b:pat_param, $c:pat_param| $body:expr) => {{
            unsafe extern "C" fn call(_environment: u64, pipe: u64, $a: u64, $b: u64, $c: u64, _: u64) -> u64 {
                // SAFETY: a kernel has pipes only from its arguments, which its launch keeps alive.
                let $pipe = unsafe { &*(pipe as *const Pipe) };
                $body
            }
            call
        }};
    }
    Some(match name {
        "pipe_reserve" => on_pipe!(|pipe, reads, count, size| {
            let fits = size <= pipe.packet_size.into();
            fits.then(|| pipe.reserve(reads != 0, count)).flatten().map_or(0, Reservation::word)
        }),
        "pipe_packet" => {
            on_pipe!(|pipe, id, index, _| Reservation::from_word(id).and_then(|it| pipe.packet(it, index)).unwrap_or(0))
        }
        "pipe_commit" => {
            on_pipe!(|pipe, id, _, _| Reservation::from_word(id).map(|it| pipe.commit(it)).is_some().into())
        }
        "pipe_length" => on_pipe!(|pipe, _, _, _| pipe.length()),
        "pipe_capacity" => on_pipe!(|pipe, _, _, _| pipe.capacity.into()),
        _ => return None,
    })
}
