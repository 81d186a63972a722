//! The CPU's name and caches, and which cores this process may use.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, mem, thread};

use super::files::{read_number, read_trimmed, reading_proc};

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

/// The description is read when it is first asked for.
pub fn description() -> &'static Cpu {
    static CPU: LazyLock<Cpu> = LazyLock::new(|| {
        let info = reading_proc(|| read_trimmed("/proc/cpuinfo")).unwrap_or_default();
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
        let top_speed = read_number(folder.join("cpufreq/cpuinfo_max_freq")).map(|kilohertz| kilohertz as f64 / 1e3);
        let cache_sizes =
            caches(&folder).filter_map(|cache| read_trimmed(cache.join("size"))?.strip_suffix('K')?.parse().ok());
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
            cache_line_size: read_number(folder.join("cache/index0/coherency_line_size")).unwrap_or(64) as u32,
            corrects_errors: Path::new("/sys/devices/system/edac/mc/mc0").exists(),
        }
    });
    &CPU
}

/// The cores that affinity and the CPU quota allow.
pub fn usable_cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// The CPUs in this thread's affinity mask. There is at least one.
pub fn allowed_cpus() -> Vec<usize> {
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

/// Confines this thread to some of the CPUs that [`allowed_cpus`] once gave. If there are none, or they have all gone,
/// the thread keeps those that it has.
pub(super) fn confine_thread(cpus: &[usize]) {
    // SAFETY: an empty set is all zeros, its size is given, and `CPU_SET` checks its index.
    unsafe {
        let mut set = mem::zeroed();
        cpus.iter().for_each(|&cpu| libc::CPU_SET(cpu, &mut set));
        libc::sched_setaffinity(0, size_of_val(&set), &set);
    }
}

/// A text that is equal for the CPUs that share a cache of this level.
pub fn cache_sharers(cpu: usize, level: u64) -> Option<String> {
    let cache = caches(&cpu_folder(cpu)).find(|cache| read_number(cache.join("level")) == Some(level))?;
    read_trimmed(cache.join("shared_cpu_list"))
}

/// The name of a CPU's NUMA node.
pub fn numa_node(cpu: usize) -> Option<String> {
    let mut names = fs::read_dir(cpu_folder(cpu)).ok()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    names.find(|name| name.starts_with("node"))
}

fn cpu_folder(cpu: usize) -> PathBuf {
    format!("/sys/devices/system/cpu/cpu{cpu}").into()
}

fn caches(cpu_folder: &Path) -> impl Iterator<Item = PathBuf> {
    (0..).map(|index| cpu_folder.join(format!("cache/index{index}"))).take_while(|folder| folder.exists())
}
