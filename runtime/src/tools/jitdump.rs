//! Gives `perf` the code of kernels with its lines and unwind tables, for `perf annotate` and for call graphs.

use std::io;

use clift_codegen::{CodeDescription, CodeRole, FileMap};
use clift_system::fork::PerProcess;
use clift_system::jitdump::{JitDump, ProfiledCode};
use clift_system::sync::Lock;

use crate::settings;

pub fn announce(code: &CodeDescription, files: FileMap) {
    static DUMP: PerProcess<Lock<Option<JitDump>>> = PerProcess::new();
    let Some(folder) = &settings::get().jitdump_dir else { return };
    let kernel = code.kernel();
    let name = if code.role == CodeRole::Optimized { format!("{kernel}.wide") } else { kernel.into() };
    let profiled = ProfiledCode {
        name: &name,
        code: code.code(),
        unwind_tables: code.unwind_tables(),
        unwind_index: code.unwind_index(),
        lines: code.lines(files),
    };
    let add = |dump: &mut Option<JitDump>| -> io::Result<()> {
        let started = dump.take().map_or_else(|| JitDump::create(folder), Ok)?;
        dump.insert(started).add(&profiled)
    };
    if let Err(error) = add(&mut DUMP.get(Lock::default).lock()) {
        settings::print(format_args!("cannot describe `{kernel}` to perf in {}: {error}", folder.display()));
    }
}
