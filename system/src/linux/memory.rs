//! How much memory this process may use.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::files::{read_number, read_trimmed};

pub fn page_size() -> usize {
    // SAFETY: `sysconf` has no requirements.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// The bytes of memory that the machine and this process's control groups allow.
pub fn usable_bytes() -> u64 {
    static BYTES: LazyLock<u64> = LazyLock::new(|| {
        // SAFETY: `sysconf` has no requirements.
        let physical = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) } as u64 * page_size() as u64;
        let mounts = read_trimmed("/proc/self/mountinfo").unwrap_or_default();
        let membership = read_trimmed("/proc/self/cgroup").unwrap_or_default();
        physical.min(control_group_limit(&mounts, &membership).unwrap_or(u64::MAX))
    });
    *BYTES
}

/// The lowest limit on the groups that `membership` names, or on any visible group above them.
fn control_group_limit(mounts: &str, membership: &str) -> Option<u64> {
    mounts.lines().filter_map(Mount::parse).filter_map(|mount| mount.limit(membership)).min()
}

/// A mounted hierarchy of control groups that can limit memory.
struct Mount {
    /// The group that is mounted. In a container it is often the container's own, not the hierarchy's top.
    group: PathBuf,
    folder: PathBuf,
    is_version_1: bool,
}

impl Mount {
    /// Reads a line of `mountinfo`: `ID PARENT DEVICE ROOT FOLDER OPTIONS... - TYPE SOURCE CONTROLLERS`.
    fn parse(line: &str) -> Option<Self> {
        let (mount, file_system) = line.split_once(" - ")?;
        let is_version_1 = match file_system.split(' ').collect::<Vec<_>>()[..] {
            ["cgroup", _, controllers] if has_memory(controllers) => true,
            ["cgroup2", ..] => false,
            _ => return None,
        };
        let mut paths = mount.split(' ').skip(3).map(|path| path.replace(r"\040", " ").replace(r"\134", r"\").into());
        Some(Self { group: paths.next()?, folder: paths.next()?, is_version_1 })
    }

    /// Each line of `membership` is `NUMBER:CONTROLLERS:GROUP`, with no controllers for version 2.
    fn limit(&self, membership: &str) -> Option<u64> {
        let is_ours =
            |controllers: &str| if self.is_version_1 { has_memory(controllers) } else { controllers.is_empty() };
        let mut lines = membership.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
        let (_, group) = lines.find(|(controllers, _)| is_ours(controllers))?;
        let group = Path::new(group).strip_prefix(&self.group).ok()?;
        let file = if self.is_version_1 { "memory.limit_in_bytes" } else { "memory.max" };
        group.ancestors().filter_map(|group| read_number(self.folder.join(group).join(file))).min()
    }
}

/// Several controllers of version 1 can share a hierarchy.
fn has_memory(controllers: &str) -> bool {
    controllers.split(',').any(|controller| controller == "memory")
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// The limit where `folder` has these files and is mounted as described.
    fn limit(files: &[(&str, &str)], root: &str, file_system: &str, membership: &str) -> Option<u64> {
        let folder = tempfile::Builder::new().prefix("with space").tempdir().unwrap();
        for (file, limit) in files {
            let path = folder.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{limit}\n")).unwrap();
        }
        let point = folder.path().to_str().unwrap().replace(' ', r"\040");
        let mounts = format!("1 0 0:1 / / rw - ext4 /dev/a rw\n2 1 0:2 {root} {point} rw shared:4 - {file_system}");
        control_group_limit(&mounts, membership)
    }

    #[test]
    fn the_tightest_group_of_version_2_counts() {
        let files = [("a/memory.max", "4096"), ("a/b/memory.max", "max")];
        assert_eq!(limit(&files, "/", "cgroup2 cgroup2 rw", "0::/a/b"), Some(4096));
        assert_eq!(limit(&files, "/", "cgroup2 cgroup2 rw", "0::/"), None);
    }

    #[test]
    fn memory_may_share_its_hierarchy_with_other_controllers() {
        let files = [("c/memory.limit_in_bytes", "1024")];
        assert_eq!(limit(&files, "/", "cgroup cgroup rw,cpu,memory", "4:cpu,memory:/c\n1:pids:/a\n0::/"), Some(1024));
        assert_eq!(limit(&files, "/", "cgroup cgroup rw,pids", "4:cpu,memory:/a\n1:pids:/c"), None);
    }

    #[test]
    fn a_group_nested_in_a_containers_own_mount_counts() {
        let files = [("memory.limit_in_bytes", "8192"), ("job/memory.limit_in_bytes", "2048")];
        assert_eq!(limit(&files, "/docker/1f", "cgroup cgroup rw,memory", "4:memory:/docker/1f/job"), Some(2048));
        assert_eq!(limit(&files, "/docker/1f", "cgroup cgroup rw,memory", "4:memory:/docker/1f"), Some(8192));
    }
}
