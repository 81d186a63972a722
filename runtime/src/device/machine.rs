//! Facts about this machine, each read from Linux when it is first asked for.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, mem, thread};

use clift_codegen::CpuLevel;

pub struct Cpu {
    pub name: String,
    pub vendor: String,
    /// The vendor's PCI id, or zero if it is unknown.
    pub vendor_id: u32,
    pub megahertz: u32,
    pub last_cache_size: u64,
    pub cache_line_size: u32,
    pub corrects_errors: bool,
}

pub fn cpu() -> &'static Cpu {
    static CPU: LazyLock<Cpu> = LazyLock::new(|| {
        let info = read("/proc/cpuinfo").unwrap_or_default();
        let field = |name: &str| {
            let mut fields = info.lines().filter_map(|line| line.split_once(':'));
            fields.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
        };
        // Linux gives the designer of an Arm core as a number.
        let designer = field("CPU implementer").map(|number| match number {
            "0x41" => "ARM",
            "0x51" => "Qualcomm",
            "0x61" => "Apple",
            "0xc0" => "Ampere",
            other => other,
        });
        let vendor = field("vendor_id").or(designer).unwrap_or("unknown");
        let folder = cpu_folder(allowed_cpus()[0]);
        let top_speed = number(folder.join("cpufreq/cpuinfo_max_freq")).map(|kilohertz| kilohertz as f64 / 1e3);
        let cache_sizes = caches(&folder).filter_map(|cache| read(cache.join("size"))?.strip_suffix('K')?.parse().ok());
        Cpu {
            name: field("model name").unwrap_or(std::env::consts::ARCH).into(),
            vendor: vendor.into(),
            vendor_id: match vendor {
                "GenuineIntel" => 0x8086,
                "AuthenticAMD" => 0x1022,
                "HygonGenuine" => 0x1d94,
                "ARM" => 0x13b5,
                "Qualcomm" => 0x17cb,
                "Apple" => 0x106b,
                "Ampere" => 0x1def,
                _ => 0,
            },
            megahertz: top_speed.or_else(|| field("cpu MHz")?.parse().ok()).unwrap_or(0.0).round() as u32,
            last_cache_size: cache_sizes.max().unwrap_or(0u64) << 10,
            cache_line_size: number(folder.join("cache/index0/coherency_line_size")).unwrap_or(64) as u32,
            corrects_errors: Path::new("/sys/devices/system/edac/mc/mc0").exists(),
        }
    });
    &CPU
}

/// The instructions that kernels may use: what the CPU has, capped by `CLIFT_CPU_LEVEL`.
#[cfg(target_arch = "x86_64")]
pub fn cpu_level() -> CpuLevel {
    macro_rules! has {
        ($($feature:tt)+) => { $(is_x86_feature_detected!($feature))&&+ };
    }
    let found = if !has!("sse4.2" "ssse3" "popcnt") {
        CpuLevel::V1
    } else if !has!("avx2" "fma" "bmi1" "bmi2" "f16c" "lzcnt") {
        CpuLevel::V2
    } else if !has!("avx512f" "avx512bw" "avx512dq" "avx512vl") {
        CpuLevel::V3
    } else {
        CpuLevel::V4
    };
    found.min(crate::settings::get().cpu_level.unwrap_or(CpuLevel::V4))
}

/// NEON is as wide as x86-64's second level.
#[cfg(target_arch = "aarch64")]
pub fn cpu_level() -> CpuLevel {
    CpuLevel::V2
}

pub fn has_fma() -> bool {
    cfg!(target_arch = "aarch64") || cpu_level() >= CpuLevel::V3
}

/// The width of the CPU's vector registers.
pub fn vector_bytes() -> u32 {
    match cpu_level() {
        CpuLevel::V1 | CpuLevel::V2 => 16,
        CpuLevel::V3 => 32,
        CpuLevel::V4 => 64,
    }
}

pub fn page_size() -> usize {
    // SAFETY: `sysconf` has no requirements.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// The bytes of memory that the machine and this process's control groups allow.
pub fn memory() -> u64 {
    static BYTES: LazyLock<u64> = LazyLock::new(|| {
        // SAFETY: `sysconf` has no requirements.
        let physical = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) } as u64 * page_size() as u64;
        let groups = read("/proc/self/cgroup").unwrap_or_default();
        physical.min(group_memory_limit(Path::new("/sys/fs/cgroup"), &groups).unwrap_or(u64::MAX))
    });
    *BYTES
}

/// The lowest limit on the groups that `membership` names, or on any group above them.
fn group_memory_limit(mount: &Path, membership: &str) -> Option<u64> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (root, file) = match controllers {
            "" => (mount.to_owned(), "memory.max"),
            "memory" => (mount.join("memory"), "memory.limit_in_bytes"),
            _ => return None,
        };
        Path::new(group).ancestors().filter_map(|group| number(root.join(group).join(file))).min()
    };
    membership.lines().filter_map(limit_of).min()
}

/// The cores that affinity and the CPU quota allow.
pub(super) fn usable_cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// The CPUs in the affinity mask. There is at least one.
pub(super) fn allowed_cpus() -> Vec<usize> {
    let all = 0..libc::CPU_SETSIZE as usize;
    // SAFETY: an empty set is all zeros, its size is given, and only its own bits are read.
    unsafe {
        let mut set = mem::zeroed();
        match libc::sched_getaffinity(0, size_of_val(&set), &mut set) {
            0 => all.filter(|&cpu| libc::CPU_ISSET(cpu, &set)).collect(),
            _ => all.collect(),
        }
    }
}

/// A text that is equal for the CPUs that share a cache of this level.
pub(super) fn cache_sharers(cpu: usize, level: u64) -> Option<String> {
    let cache = caches(&cpu_folder(cpu)).find(|cache| number(cache.join("level")) == Some(level))?;
    read(cache.join("shared_cpu_list"))
}

/// The name of a CPU's NUMA node.
pub(super) fn numa_node(cpu: usize) -> Option<String> {
    let mut names = fs::read_dir(cpu_folder(cpu)).ok()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    names.find(|name| name.starts_with("node"))
}

fn cpu_folder(cpu: usize) -> PathBuf {
    format!("/sys/devices/system/cpu/cpu{cpu}").into()
}

fn caches(cpu_folder: &Path) -> impl Iterator<Item = PathBuf> {
    (0..).map(|index| cpu_folder.join(format!("cache/index{index}"))).take_while(|folder| folder.exists())
}

fn read(path: impl AsRef<Path>) -> Option<String> {
    Some(fs::read_to_string(path).ok()?.trim().into())
}

fn number(path: impl AsRef<Path>) -> Option<u64> {
    read(path)?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_follows_the_tightest_group_of_either_version() {
        let mount = tempfile::tempdir().unwrap();
        let limits = [("a/memory.max", "4096"), ("a/b/memory.max", "max"), ("memory/c/memory.limit_in_bytes", "1024")];
        for (file, limit) in limits {
            let path = mount.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{limit}\n")).unwrap();
        }
        assert_eq!(group_memory_limit(mount.path(), "0::/a/b"), Some(4096));
        assert_eq!(group_memory_limit(mount.path(), "4:memory:/c\n1:cpu:/a\n0::/"), Some(1024));
        assert_eq!(group_memory_limit(mount.path(), "0::/"), None);
    }
}
