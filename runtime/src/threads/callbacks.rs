//! The thread that runs event callbacks, in order.
//!
//! A command may end on a host thread that is waiting for it, and that thread may hold a lock which a callback takes.

use std::sync::OnceLock;

use clift_system::fork::PerProcess;
use clift_system::threads;
use crossbeam::channel::{self, Sender};

use super::cpus::process_cpus;
use crate::settings;

type Call = Box<dyn FnOnce() + Send>;

pub fn post(call: impl FnOnce() + Send + 'static) {
    static MAILBOX: PerProcess<OnceLock<Sender<Call>>> = PerProcess::new();
    let mailbox = MAILBOX.get(OnceLock::new).get_or_init(|| {
        let (sender, receiver) = channel::unbounded::<Call>();
        let serve = move || receiver.iter().for_each(|call| call());
        if let Err(error) = threads::spawn("clift-callbacks", process_cpus(), serve) {
            settings::log(format_args!("cannot start the thread for event callbacks: {error}"));
        }
        sender
    });
    if mailbox.send(Box::new(call)).is_err() {
        settings::log("an event callback was lost for want of a thread");
    }
}
