//! What the driver does for gdb and lldb: it describes its code to them, and stops at reports.

use std::collections::BTreeSet;

use clift_codegen::{CodeDescription, Dialect, FileMap};
use clift_frontend::Debugging;
use clift_report::{Key, Report, Side, Style};
use clift_system::debugger::{Debugger, Registration};
use clift_system::fork::PerProcess;
use clift_system::sync::Lock;

use super::reporting;
use crate::compiler::debugging;
use crate::settings;

/// Makes code known to the debugger that is attached, and to any that attaches later.
pub fn announce(code: &CodeDescription, files: FileMap) -> Option<Registration> {
    if debugging() == Debugging::Off {
        return None;
    }
    let dialect = if Debugger::attached() == Some(Debugger::Gdb) { Dialect::OpenCl } else { Dialect::C };
    let cannot =
        |reason: &String| settings::log(format_args!("cannot describe `{}` to a debugger: {reason}", code.kernel()));
    code.symbol_file(files, dialect).inspect_err(cannot).ok().map(Registration::new)
}

/// Called by a host function for each failed check. The first time that a bug shows in this process, it prints the report and
/// has the kernel stop in the debugger. If the user chose a work-item, only that one's bugs count. Suppressed ones never do.
pub fn stop_at_finding(is_first_of_launch: bool, report: impl FnOnce() -> Option<Report>) {
    static SHOWN: PerProcess<Lock<BTreeSet<Key>>> = PerProcess::new();
    let chosen = settings::get().debug_item;
    if !clift_codegen::can_stop_after_host_call() || !is_first_of_launch && chosen.is_none() {
        return;
    }
    let Some(report) = report().map(reporting::completed).filter(|report| report.suppressed.is_none()) else { return };
    // A race is found by whichever of its two sides comes second.
    let mut items = std::iter::once(&report.side).chain(&report.other).filter_map(global_id);
    let Some(item) = items.find(|&item| chosen.is_none_or(|chosen| chosen == item)) else { return };
    // With nobody to catch it, the stop's signal would end the process.
    if SHOWN.get(Lock::default).lock().insert(report.key()) && Debugger::attached().is_some() {
        settings::print(report.text(Style::of_standard_error()));
        clift_codegen::stop_after_host_call(item);
    }
}

fn global_id(side: &Side) -> Option<[u64; 3]> {
    let ids = side.work_item.as_ref()?;
    Some(std::array::from_fn(|dimension| ids.get(dimension).copied().unwrap_or(0)))
}
