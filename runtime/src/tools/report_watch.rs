//! Tells a tool that the launch which it watches has a report that is not suppressed.

use std::sync::{Arc, MutexGuard};

use clift_report::Report;
use clift_system::fork::PerProcess;
use clift_system::sync::Lock;
use clift_system::threads;

struct Watcher {
    kernel: String,
    /// The thread that runs the launch's command.
    thread: i32,
    /// The kernel's children may have reports, under names of their own.
    may_enqueue: bool,
    on_report: Box<dyn Fn() + Send + Sync>,
}

fn watchers() -> MutexGuard<'static, Vec<Arc<Watcher>>> {
    static WATCHERS: PerProcess<Lock<Vec<Arc<Watcher>>>> = PerProcess::new();
    WATCHERS.get(Lock::default).lock()
}

/// Watches a launch until this is dropped.
pub struct Watch(Arc<Watcher>);

impl Watch {
    /// This thread is about to run the launch. `on_report` may be called on any thread, and more than once.
    pub fn start(kernel: &str, may_enqueue: bool, on_report: impl Fn() + Send + Sync + 'static) -> Self {
        let thread = threads::current_id();
        let watcher = Arc::new(Watcher { kernel: kernel.into(), thread, may_enqueue, on_report: Box::new(on_report) });
        watchers().push(watcher.clone());
        Self(watcher)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        watchers().retain(|watcher| !Arc::ptr_eq(watcher, &self.0));
    }
}

/// A launch's final reports come on its own thread. A worker's report counts only if just one launch can have made it.
pub fn tell(report: &Report) {
    if report.suppressed.is_some() {
        return;
    }
    let suspects: Vec<_> =
        watchers().iter().filter(|it| it.kernel == report.kernel || it.may_enqueue).cloned().collect();
    let thread = threads::current_id();
    let on_this_thread = suspects.iter().find(|watcher| watcher.thread == thread);
    if let Some(watcher) = on_this_thread.or(suspects.first().filter(|_| suspects.len() == 1)) {
        (watcher.on_report)();
    }
}
