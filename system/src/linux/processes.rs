//! What Linux tells about running processes.

use std::fs;
use std::path::PathBuf;

use super::files::{as_path, read_trimmed, reading_proc};

fn thread_folders(process: u32) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten().map(|thread| thread.path())
}

pub(super) fn thread_names(process: u32) -> Vec<String> {
    thread_folders(process).filter_map(|thread| read_trimmed(thread.join("comm"))).collect()
}

/// The ids of a process's children, of their children, and so on.
pub fn descendants(process: u32) -> Vec<u32> {
    let mut found = Vec::new();
    let mut parents = vec![process];
    while let Some(parent) = parents.pop() {
        for thread in thread_folders(parent) {
            let children = fs::read_to_string(thread.join("children")).unwrap_or_default();
            for child in children.split_whitespace().filter_map(|id| id.parse().ok()) {
                found.push(child);
                parents.push(child);
            }
        }
    }
    found
}

pub fn name(process: u32) -> String {
    read_trimmed(format!("/proc/{process}/comm")).unwrap_or_default()
}

/// The `NAME=VALUE` strings that a process started with, unless it is gone or another user's.
pub fn first_environment(process: u32) -> Option<Vec<Vec<u8>>> {
    let strings = fs::read(format!("/proc/{process}/environ")).ok()?;
    Some(strings.split(|&byte| byte == 0).map(<[u8]>::to_vec).collect())
}

/// The files and folders that a process has open, unless it is gone or another user's.
pub fn open_files(process: u32) -> impl Iterator<Item = PathBuf> {
    let descriptors = fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten();
    descriptors.filter_map(|descriptor| fs::read_link(descriptor.path()).ok())
}

/// The files whose code a process has loaded.
pub fn loaded_code(process: u32) -> Vec<PathBuf> {
    let maps = reading_proc(|| fs::read(format!("/proc/{process}/maps"))).unwrap_or_default();
    let file_of = |line: &[u8]| {
        let mut fields = line.split(|&byte| byte == b' ').skip(1);
        let (permissions, offset) = (fields.next()?, fields.next()?);
        // An emulator maps its guest's code as plain data, but the file's variables still follow that code.
        let holds_variables = permissions == b"rw-p" && offset.iter().any(|&digit| digit != b'0');
        let path_start = line.iter().position(|&byte| byte == b'/')?;
        (permissions.contains(&b'x') || holds_variables).then(|| as_path(&line[path_start..]).to_owned())
    };
    maps.split(|&byte| byte == b'\n').filter_map(file_of).collect()
}

/// The most memory that this process has had resident. `getrusage` will not do, since its peak starts from that of the
/// process's parent.
pub fn own_peak_bytes() -> Option<u64> {
    let status = read_trimmed("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    let kibibytes: u64 = peak.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes << 10)
}
