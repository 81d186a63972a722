//! The CPU as a device, whole or in parts.

pub mod features;
pub mod limits;
pub mod machine;
mod partition;

use std::sync::{Arc, LazyLock};

pub use partition::{Domain, Partition};

use crate::process::PerProcess;
use crate::schedule::Engine;
use crate::{Context, Identity, Object, settings};

pub struct Device {
    identity: Identity,
    /// The CPU behind each compute unit. A quota can leave the root device with more CPUs than units.
    cpus: Vec<usize>,
    units: usize,
    origin: Option<(Arc<Device>, Partition)>,
    engine: PerProcess<Engine>,
}

impl Object for Device {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn owner(&self) -> Option<&Context> {
        None
    }
}

impl Device {
    /// All of the machine that this process may use.
    pub fn root() -> &'static Arc<Self> {
        static ROOT: LazyLock<Arc<Device>> = LazyLock::new(|| {
            let units = settings::get().threads.unwrap_or_else(machine::usable_cores);
            let allowed = machine::allowed_cpus();
            let cpus = allowed.iter().copied().cycle().take(units.max(allowed.len())).collect();
            Device::new(cpus, units, None)
        });
        &ROOT
    }

    fn new(cpus: Vec<usize>, units: usize, origin: Option<(Arc<Device>, Partition)>) -> Arc<Self> {
        Arc::new(Self { identity: Identity::default(), cpus, units, origin, engine: PerProcess::new() })
    }

    pub fn compute_units(&self) -> usize {
        self.units
    }

    pub fn parent(&self) -> Option<&Arc<Device>> {
        self.origin.as_ref().map(|(parent, _)| parent)
    }

    /// Where this device, then its parent and so on, stand in a list. What a device has, its sub-devices may use.
    pub(crate) fn places_in(&self, list: &[Arc<Device>]) -> impl Iterator<Item = usize> {
        let lineage = std::iter::successors(Some(self), |device| device.parent().map(Arc::as_ref));
        lineage.filter_map(|device| list.iter().position(|entry| std::ptr::eq(&**entry, device)))
    }

    /// How this sub-device was cut from its parent.
    pub fn partition(&self) -> Option<&Partition> {
        self.origin.as_ref().map(|(_, partition)| partition)
    }

    /// The same in every process on this machine, and different for sub-devices on different CPUs.
    pub fn uuid(&self) -> [u8; 16] {
        let cpus = self.parent().map(|_| &self.cpus);
        uuid(&format!("Clift device {} {cpus:?}", machine::cpu().name))
    }

    pub fn driver_uuid() -> [u8; 16] {
        uuid(concat!("Clift driver ", env!("CARGO_PKG_VERSION")))
    }

    pub(crate) fn cpus(&self) -> &[usize] {
        &self.cpus
    }

    pub(crate) fn engine(&self) -> &Engine {
        self.engine.get(|| Engine::new(&self.cpus, self.units))
    }
}

fn uuid(name: &str) -> [u8; 16] {
    let mut bytes = [0; 16];
    blake3::Hasher::new().update(name.as_bytes()).finalize_xof().fill(&mut bytes);
    bytes
}
