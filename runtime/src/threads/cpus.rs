//! The CPUs that the driver's threads may use.

use clift_system::cpu;
use clift_system::fork::PerProcess;

/// The CPUs of the thread that first asks in this process. A thread that the host pins later does not pin ours.
pub fn process_cpus() -> &'static [usize] {
    static CPUS: PerProcess<Vec<usize>> = PerProcess::new();
    CPUS.get(cpu::allowed_cpus)
}
