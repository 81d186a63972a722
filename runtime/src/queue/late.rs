//! Holds commands back until the host may learn that they have ended, as a GPU's driver may.
//!
//! A held command has one blocker more. When the host waits for an event, asks for its status or gives it a callback, the
//! command is released, with every held command that it follows. A program may also wait in ways that the driver cannot
//! see, so no command is held for longer than [`LONGEST_HOLD`].

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use clift_system::fork::PerProcess;
use clift_system::sync::{Condvar, Lock};
use clift_system::threads;
use smallvec::SmallVec;

use super::Event;
use crate::settings;
use crate::storage::Allocation;
use crate::threads::process_cpus;

/// An estimate of a time that outlasts a program's hopeful sleep, and that a user does not take for a hang.
const LONGEST_HOLD: Duration = Duration::from_secs(1);
/// Held commands keep their memory alive, so these two bound what a program that never waits can pile up. Both are
/// estimates of more than a program has in flight on purpose.
const MOST_HELD: usize = 4096;
const MOST_NEW_BYTES: u64 = 256 << 20;

/// Names a command that is or was held. Later commands have greater tickets.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket(u64);

pub(super) type Tickets = SmallVec<[Ticket; 2]>;

impl Ticket {
    pub fn next() -> Self {
        static LAST: AtomicU64 = AtomicU64::new(0);
        Self(LAST.fetch_add(1, Ordering::Relaxed))
    }
}

struct Held {
    event: Arc<Event>,
    /// The commands that this one follows directly.
    earlier: Tickets,
    since: Instant,
    bytes_in_use: u64,
}

#[derive(Default)]
struct HeldCommands {
    by_ticket: Lock<BTreeMap<Ticket, Held>>,
    is_no_longer_empty: Condvar,
    /// Whether the thread that keeps the time has started.
    has_timer: OnceLock<bool>,
}

fn held_commands() -> &'static HeldCommands {
    static HELD: PerProcess<HeldCommands> = PerProcess::new();
    HELD.get(HeldCommands::default)
}

/// Takes over one of the event's blockers.
pub(super) fn hold(ticket: Ticket, event: Arc<Event>, earlier: Tickets) {
    let commands = held_commands();
    let mut by_ticket = commands.by_ticket.lock();
    if by_ticket.is_empty() {
        commands.is_no_longer_empty.notify_one();
    }
    let bytes_in_use = Allocation::bytes_in_use();
    by_ticket.insert(ticket, Held { event, earlier, since: Instant::now(), bytes_in_use });
}

/// Lets a command start when it is ready, and all that it follows. Later commands are released first, so those that
/// nothing orders tend to run against the order of their enqueueing.
pub(super) fn release(ticket: Ticket) {
    let mut released = BTreeMap::new();
    let mut by_ticket = held_commands().by_ticket.lock();
    let mut pending = vec![ticket];
    while let Some(ticket) = pending.pop() {
        if let Some(held) = by_ticket.remove(&ticket) {
            pending.extend(held.earlier);
            released.insert(ticket, held.event);
        }
    }
    drop(by_ticket);
    released.into_values().rev().for_each(|event| event.start_when_ready());
}

/// Releases the oldest commands while too much is held, or all of them if nothing keeps the time.
pub(super) fn keep_within_bounds() {
    let commands = held_commands();
    let has_timer = *commands.has_timer.get_or_init(|| {
        let started = threads::spawn("clift-late", process_cpus(), || commands.keep_time());
        started.inspect_err(|error| settings::log(format_args!("cannot hold commands back: {error}"))).is_ok()
    });
    let surplus = || {
        let by_ticket = commands.by_ticket.lock();
        let (&ticket, oldest) = by_ticket.first_key_value()?;
        let new_bytes = Allocation::bytes_in_use().saturating_sub(oldest.bytes_in_use);
        (!has_timer || by_ticket.len() > MOST_HELD || new_bytes > MOST_NEW_BYTES).then_some(ticket)
    };
    std::iter::from_fn(surplus).for_each(release);
}

impl HeldCommands {
    fn keep_time(&self) {
        let mut by_ticket = self.by_ticket.lock();
        loop {
            let Some((&ticket, oldest)) = by_ticket.first_key_value() else {
                by_ticket = self.is_no_longer_empty.wait(by_ticket);
                continue;
            };
            by_ticket = match LONGEST_HOLD.checked_sub(oldest.since.elapsed()) {
                Some(time_left) => self.is_no_longer_empty.wait_timeout(by_ticket, time_left),
                None => {
                    drop(by_ticket);
                    release(ticket);
                    self.by_ticket.lock()
                }
            };
        }
    }
}
