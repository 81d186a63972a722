//! Tells `perf` the names of kernels, through the file where it looks for code made at run time.

use std::fmt::Display;
use std::ops::Range;

use clift_system::files;

use crate::settings;

pub fn announce(code: Range<usize>, name: impl Display) {
    if !settings::get().perf_map {
        return;
    }
    let path = files::perf_map_path();
    let line = format!("{:x} {:x} {name}\n", code.start, code.len());
    if let Err(error) = files::append_without_following_links(&path, line.as_bytes()) {
        settings::log(format_args!("cannot write {}: {error}", path.display()));
    }
}
