//! Lets the threads of one launch run one at a time, and still lets a work-group that waits give way to the others.

use clift_system::sync::{Condvar, Lock};

/// Threads get their turns in the order in which they ask.
#[derive(Default)]
pub struct Turns {
    tickets: Lock<Tickets>,
    is_next: Condvar,
}

#[derive(Default)]
struct Tickets {
    issued: u64,
    /// The ticket whose turn it is. Nobody has a turn if it has not been issued.
    served: u64,
}

/// A thread's turn, which ends when this is dropped.
pub struct Turn<'a>(&'a Turns);

impl Turns {
    fn wait(&self) {
        let mut tickets = self.tickets.lock();
        let ticket = tickets.issued;
        tickets.issued += 1;
        while tickets.served != ticket {
            tickets = self.is_next.wait(tickets);
        }
    }

    fn end(&self) {
        self.tickets.lock().served += 1;
        self.is_next.notify_all();
    }

    pub fn take(&self) -> Turn<'_> {
        self.wait();
        Turn(self)
    }

    /// Gives each waiting thread a turn before this one goes on. Says whether any was waiting. That is never so in a launch
    /// that takes no turns; in any other, the caller has the turn.
    pub fn give_way(&self) -> bool {
        let is_wanted = {
            let tickets = self.tickets.lock();
            tickets.issued > tickets.served + 1
        };
        if is_wanted {
            self.end();
            self.wait();
        }
        is_wanted
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.end();
    }
}
