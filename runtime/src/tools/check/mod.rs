//! Checking mode at run time: the tables that a launch's checks read, and the reports that their failures become.
//!
//! `clift_abi::check` defines those tables.

mod argument_use;
mod arguments;
#[allow(unsafe_code)]
mod failures;
mod finding;
mod findings;
mod objects;
mod order;
mod report;
mod separation;
mod session;
#[allow(unsafe_code)]
mod shadow;
mod stamps;
mod stopped;
mod written;

use std::sync::Arc;

use clift_abi::check::FIRST_ARGUMENT;
use clift_frontend::checks::{Tables, Tracking};
pub use session::{CheckedLaunch, Session, ThreadShadow};
use shadow::Shadow;
pub use stopped::Stopped;
pub use written::{WrittenBytes, note_whole_allocation, written_bytes, written_bytes_of_svm};

use crate::Memory;
use crate::memory::Kind;
use crate::tools::reporting;
use crate::tools::sources::Sources;

/// What a program's checks refer to.
pub struct ProgramChecks {
    tables: Tables,
    sources: Arc<Sources>,
    /// A shadow for each variable. Only those of variables in global memory are used.
    shadows: Vec<Arc<Shadow>>,
}

impl ProgramChecks {
    pub fn new(tables: Tables, sources: Arc<Sources>) -> Arc<Self> {
        Arc::new(Self { shadows: tables.variables.iter().map(|_| Arc::default()).collect(), tables, sources })
    }
}

/// One kernel of a program that has checks.
pub struct KernelChecks {
    program: Arc<ProgramChecks>,
    tracking: Tracking,
}

impl KernelChecks {
    pub fn new(program: &Arc<ProgramChecks>, index: usize) -> Self {
        Self { program: program.clone(), tracking: program.tables.kernels.get(index).cloned().unwrap_or_default() }
    }

    /// Whether the kernel notes each byte that it gives a value through an argument, which may be this memory object.
    pub fn notes_writes(&self, argument: usize, memory: Option<&Memory>) -> bool {
        let object = FIRST_ARGUMENT + argument as u32;
        // Checks do not follow what a kernel's children write.
        let is_followed = self.tracking.enabled && !self.program.tables.may_enqueue;
        is_followed
            && memory.is_none_or(|memory| match memory.kind() {
                Kind::Buffer => true,
                Kind::Image(_) => self.tracking.marked_images.contains(&object) && written::has_plain_pixels(memory),
                Kind::Pipe(_) => false,
            })
    }
}

/// Tells checking mode of the end of a launch. One whose kernel has no checks has no session.
pub fn launch_ended(kernel: &str, session: Option<&Session>, was_stopped: bool) {
    if let Some(session) = session {
        // A wild pointer that has stopped the launch is reported as that.
        let reports = session
            .reports()
            .into_iter()
            .filter(|report| !was_stopped || report.kind != clift_report::Kind::ForeignPointer);
        reports.for_each(reporting::report);
        session.gaps().for_each(|reason| reporting::gap(kernel, reason));
    }
    reporting::launch_ended(kernel, session.is_some());
}

pub fn kernel_stopped(kernel: &str, site: clift_report::Site, sentence: &str) {
    reporting::report(stopped::report_of_stop(kernel, site, sentence));
}
