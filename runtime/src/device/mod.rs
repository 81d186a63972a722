//! The CPU as a device, whole or in parts.

mod api_version;
mod machine;
mod partition;
mod profile;

use std::sync::{Arc, LazyLock};

pub use api_version::check_has_function;
pub(crate) use machine::cpu_level;
pub use partition::{Domain, Partition};
pub use profile::{cpu_description, description, profile_error};

use clift_device::Description;
use clift_system::cpu;
use clift_system::fork::PerProcess;

use crate::threads::{Runners, Workers, process_cpus};
use crate::{Identity, settings};

pub struct Device {
    identity: Identity,
    /// A sub-device shares its parent's.
    description: Arc<Description>,
    /// Absent for the root device.
    origin: Option<Origin>,
    /// A forked child may confine itself to other CPUs than its parent has.
    cores: PerProcess<Cores>,
}

/// How a sub-device was cut from its parent.
struct Origin {
    parent: Arc<Device>,
    partition: Partition,
    cpus: Vec<usize>,
}

/// What a device runs on in one process.
struct Cores {
    /// The CPU behind each compute unit. A quota can leave the root device with more CPUs than units.
    cpus: Vec<usize>,
    units: usize,
    runners: Runners,
    workers: Workers,
}

impl Cores {
    fn new(cpus: Vec<usize>, units: usize) -> Self {
        Self { runners: Runners::new(&cpus, units), workers: Workers::new(&cpus, units), cpus, units }
    }

    fn of_process() -> Self {
        let units = settings::get().threads.unwrap_or_else(cpu::usable_cores);
        let allowed = process_cpus();
        Self::new(allowed.iter().copied().cycle().take(units.max(allowed.len())).collect(), units)
    }
}

impl Device {
    /// All of the machine that this process may use.
    pub fn root() -> &'static Arc<Self> {
        static ROOT: LazyLock<Arc<Device>> = LazyLock::new(|| {
            let root = Device::new(description().clone(), None);
            // The thread that asks for the device decides its CPUs, not some pinned thread that uses it later.
            root.cores();
            root
        });
        &ROOT
    }

    fn new(description: Arc<Description>, origin: Option<Origin>) -> Arc<Self> {
        Arc::new(Self { identity: Identity::default(), description, origin, cores: PerProcess::new() })
    }

    fn cores(&self) -> &Cores {
        self.cores.get(|| match &self.origin {
            Some(origin) => Cores::new(origin.cpus.clone(), origin.cpus.len()),
            None => Cores::of_process(),
        })
    }

    pub(crate) fn identity(&self) -> &Identity {
        &self.identity
    }

    pub fn description(&self) -> &Description {
        &self.description
    }

    pub fn compute_units(&self) -> usize {
        self.cores().units
    }

    pub fn parent(&self) -> Option<&Arc<Device>> {
        self.origin.as_ref().map(|origin| &origin.parent)
    }

    /// Where this device, then its parent and so on, stand in a list. What a device has, its sub-devices may use.
    pub(crate) fn places_in(&self, list: &[Arc<Device>]) -> impl Iterator<Item = usize> {
        let lineage = std::iter::successors(Some(self), |device| device.parent().map(Arc::as_ref));
        lineage.filter_map(|device| list.iter().position(|entry| std::ptr::eq(&**entry, device)))
    }

    /// How this sub-device was cut from its parent.
    pub fn partition(&self) -> Option<&Partition> {
        self.origin.as_ref().map(|origin| &origin.partition)
    }

    /// A stand-in's name has a digest of its profile, since programs keep their binaries by the device's name. The
    /// profile's own name may be a vendor's, which would send programs down that vendor's paths.
    pub fn name(&self) -> String {
        let Description { profile, device_type, version, c_versions, features, limits, .. } = self.description();
        if profile.is_none() {
            return format!("Clift CPU ({})", cpu::description().name);
        }
        let digest = blake3::hash(format!("{version} {c_versions:?} {features:?} {:?}", limits.groups).as_bytes());
        format!("Clift {} stand-in (profile {})", device_type.name().to_uppercase(), &digest.to_hex()[..8])
    }

    /// The same in every process on this machine, and different for sub-devices on different CPUs.
    pub fn uuid(&self) -> [u8; 16] {
        let cpus = self.origin.as_ref().map(|origin| &origin.cpus);
        uuid(&format!("Clift device {} {cpus:?}", cpu::description().name))
    }

    pub fn driver_uuid() -> [u8; 16] {
        uuid(concat!("Clift driver ", env!("CARGO_PKG_VERSION")))
    }

    fn cpus(&self) -> &[usize] {
        &self.cores().cpus
    }

    pub(crate) fn runners(&self) -> &Runners {
        &self.cores().runners
    }

    pub(crate) fn workers(&self) -> &Workers {
        &self.cores().workers
    }
}

fn uuid(name: &str) -> [u8; 16] {
    let mut bytes = [0; 16];
    blake3::Hasher::new().update(name.as_bytes()).finalize_xof().fill(&mut bytes);
    bytes
}
