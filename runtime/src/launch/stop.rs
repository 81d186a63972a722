//! Puts into words why a launch was stopped, and tells the user.

use clift_codegen::Launch;
use clift_frontend::place::{Place, given_name};
use clift_report::Site;
use clift_system::faults::{Cause, Fault};
use opencl_sys::{CL_CONTEXT_TERMINATED_KHR, CL_OUT_OF_RESOURCES};

use super::KernelLaunch;
use crate::tools::check::{self, Stopped};
use crate::{Error, Memory, error, settings};

impl KernelLaunch {
    /// Prints why the kernel was stopped, since the host may never ask what became of the command, and tells checking mode.
    /// Gives the command's error.
    pub fn announce(&self, Stopped { error, location }: Stopped) -> Error {
        let name = &self.entry.signature.name;
        // A termination is what the host asked for, and no bug of the kernel's.
        let is_bug = error.code != CL_CONTEXT_TERMINATED_KHR;
        let is_reported = is_bug && self.entry.checks.is_some();
        // Only a checked run searches for files or saves any.
        let site = location.map_or_else(Site::default, |(file, line)| match is_reported {
            true => self.entry.sources.site(&Place { file, line, ..Place::default() }),
            false => Site { file: Some(given_name(&file).into()), line: Some(line), ..Site::default() },
        });
        let at =
            site.file.as_ref().zip(site.line).map(|(file, line)| format!("at {file}:{line}, ")).unwrap_or_default();
        let error = error!(error.code, "kernel `{name}` was stopped: {at}{error}");
        if is_reported {
            check::kernel_stopped(name, site, &error.message);
        }
        // The log prints every failure by itself.
        if is_bug && !settings::get().log {
            settings::print(&error);
        }
        error
    }

    /// `verdict` is the watchdog's reason for an interruption.
    pub(super) fn explain(&self, fault: Fault, launch: &Launch, verdict: Option<&Error>) -> Stopped {
        let because = |what: &str| error!(CL_OUT_OF_RESOURCES, "{what}");
        let error = match fault.cause {
            Cause::Interruption => verdict.cloned().unwrap_or_else(|| because("it was interrupted")),
            Cause::StackOverflow => because("it overflowed its stack"),
            Cause::BadInstruction => because("it reached an illegal instruction"),
            Cause::BadAccess(None) => because("it used an invalid address"),
            Cause::BadAccess(Some(address)) => {
                let near = self.nearest_argument(address).unwrap_or_default();
                because(&format!("it used the invalid address {address:#x}{near}"))
            }
        };
        let location = launch.locate(fault.instruction);
        Stopped { error, location: location.map(|(file, line)| (file.to_owned(), line)) }
    }

    /// Says where an address lies if it is just outside a memory argument.
    fn nearest_argument(&self, address: usize) -> Option<String> {
        const NEAR: usize = 64 << 10;
        let distance = |memory: &Memory| {
            memory.address().saturating_sub(address).max(address.saturating_sub(memory.address() + memory.size()))
        };
        let (index, memory) = self.arguments.memories().min_by_key(|(_, memory)| distance(memory))?;
        let offset = address.wrapping_sub(memory.address()) as isize;
        let size = memory.size();
        let name = &self.entry.signature.parameters[index].name;
        (distance(memory) < NEAR).then(|| format!(", at offset {offset} of `{name}`, which has {size} bytes"))
    }
}
