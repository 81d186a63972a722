//! Tells `perf` the names of kernels, through the file where it looks for code made at run time.

use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::os::unix::fs::OpenOptionsExt;

use crate::settings;

pub fn announce(code: Range<usize>, name: impl Display) {
    if settings::get().perf_map != Some(true) {
        return;
    }
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let file = File::options().create(true).append(true).custom_flags(libc::O_NOFOLLOW).open(&path);
    let line = format!("{:x} {:x} {name}\n", code.start, code.len());
    if let Err(error) = file.and_then(|mut file| file.write_all(line.as_bytes())) {
        settings::log(format_args!("cannot write {path}: {error}"));
    }
}
