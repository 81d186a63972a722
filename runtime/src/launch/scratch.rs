//! The local and private memory of the work-group that a thread is running. Each thread keeps its own.

use std::cell::Cell;
use std::ops::Range;

use clift_codegen::Launch;
use clift_system::faults::{self, Fault};
use clift_system::pages::{Pages, Purpose};
use opencl_sys::CL_OUT_OF_RESOURCES;

use crate::threads::fitness;
use crate::tools::check::ThreadShadow;
use crate::{Result, catch_panic, error};

const LEAST_SIZE: usize = 64 << 10;
/// Scratch that is larger than this is given back after each launch.
const MOST_KEPT: usize = 16 << 20;
/// This many interruptions are declined if the instruction has no source line to report.
const ATTEMPTS_FOR_A_LINE: u32 = 100;

thread_local! {
    static IDLE: Cell<Option<Pages>> = const { Cell::new(None) };
}

/// How a launch wants its scratch.
#[derive(Clone, Copy)]
pub struct Preparation {
    /// Each work-group starts with zeros.
    pub zeroes_memory: bool,
    pub shadow: ThreadShadow,
}

/// Runs a launch's tasks on this thread until they run out or one faults.
///
/// # Safety
/// The memory that the launch's arguments point to is valid.
pub unsafe fn run(
    launch: &Launch,
    tasks: &mut dyn Iterator<Item = Range<u64>>,
    Preparation { zeroes_memory, shadow }: Preparation,
) -> Result<Option<Fault>> {
    let ThreadShadow { size: shadow_size, local_marks } = shadow;
    let scratch_size = launch.scratch_size();
    let pages = take(scratch_size.saturating_add(shadow_size))?;
    // With AVX-512, clearing no bytes of an untouched page takes a tenth as long as a small launch does.
    if shadow_size > 0 {
        // SAFETY: the pages have room for both.
        unsafe { (pages.start() as *mut u8).write_bytes(0, shadow_size) };
    }
    let scratch = (pages.start() + shadow_size) as *mut u8;
    // SAFETY: the scratch is this thread's, aligned and large enough, and `faults::catch` sets the floating-point mode.
    let run = |tasks: Range<u64>| unsafe {
        if !zeroes_memory && local_marks.is_none() {
            return launch.run(tasks, scratch);
        }
        let local_memory = launch.local_memory(scratch);
        for task in tasks {
            if zeroes_memory {
                scratch.write_bytes(0, scratch_size);
            }
            if let Some(marks) = local_marks {
                ((local_memory.start - marks.distance) as *mut u8).write_bytes(marks.mark, local_memory.len());
            }
            launch.run(task..task + 1, scratch);
        }
    };
    let attempts = Cell::new(0);
    let may_interrupt = |instruction: usize| {
        let is_overdue = || attempts.replace(attempts.get() + 1) >= ATTEMPTS_FOR_A_LINE;
        // The kernel's own code holds no lock. The watchdog tries again if it is declined. A loop that waits spends most
        // of its time outside that code, which must not use up the attempts.
        launch.has_code_at(instruction) && (launch.has_line(instruction) || is_overdue())
    };
    fitness::expect_faults();
    // SAFETY: `Launch::run` and the host functions hold nothing where they can fault, and `has_line` only reads tables.
    let outcome = catch_panic(|| Ok(unsafe { faults::catch(&may_interrupt, || tasks.for_each(run)) }));
    if pages.size() <= MOST_KEPT {
        // In an exit handler the thread-local is gone, and the pages are released.
        let _ = IDLE.try_with(|idle| idle.set(Some(pages)));
    }
    outcome
}

fn take(size: usize) -> Result<Pages> {
    let idle = IDLE.try_with(Cell::take).ok().flatten().filter(|pages| pages.size() >= size);
    let pages = idle.map_or_else(|| Pages::new(size.max(LEAST_SIZE), Purpose::Thread), Ok);
    pages.map_err(|reason| error!(CL_OUT_OF_RESOURCES, "cannot map {size} bytes of local and private memory: {reason}"))
}
