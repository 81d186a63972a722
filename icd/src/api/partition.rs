//! Partitioning a device into sub-devices.

use clift_device::Extension;
use clift_runtime::device::{Domain, Partition};

use super::platform;
use crate::prelude::*;

/// The numbers in a partition's property list, which OpenCL 1.2 and `cl_ext_device_fission` choose differently.
pub struct Dialect {
    pub equally: u64,
    pub by_counts: u64,
    pub by_affinity: u64,
    /// NUMA, then the caches from level 4 down to 1.
    pub domains: [u64; 5],
    pub next_domain: u64,
}

const BY_NAMES: u64 = CL_DEVICE_PARTITION_BY_NAMES_EXT;
const END_OF_NAMES: u64 = u64::MAX;
const DOMAINS: [Domain; 5] = [Domain::Numa, Domain::Cache(4), Domain::Cache(3), Domain::Cache(2), Domain::Cache(1)];

pub const CORE: Dialect = Dialect {
    equally: CL_DEVICE_PARTITION_EQUALLY as u64,
    by_counts: CL_DEVICE_PARTITION_BY_COUNTS as u64,
    by_affinity: CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN as u64,
    domains: [
        CL_DEVICE_AFFINITY_DOMAIN_NUMA,
        CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE,
        CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE,
        CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE,
        CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE,
    ],
    next_domain: CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE,
};

impl Dialect {
    /// The ways to partition a device. With none, the list is a single zero.
    pub fn schemes(&self, device: &Device) -> Vec<u64> {
        if device.max_sub_devices() == 0 {
            return vec![0];
        }
        let by_affinity = (!device.affinity_domains().is_empty()).then_some(self.by_affinity);
        let by_names = device.description().features.has_extension(Extension::PartitionByNames).then_some(BY_NAMES);
        [self.equally, self.by_counts].into_iter().chain(by_affinity).chain(by_names).collect()
    }

    pub fn domains(&self, device: &Device) -> Vec<u64> {
        let named = device.affinity_domains().into_iter().map(Some);
        let next = (named.len() > 0).then_some(None);
        named.chain(next).map(|domain| self.spell_domain(domain)).collect()
    }

    fn spell_domain(&self, domain: Option<Domain>) -> u64 {
        DOMAINS.iter().position(|&it| Some(it) == domain).map_or(self.next_domain, |index| self.domains[index])
    }

    /// The property list that made a sub-device. The root device's is a single zero.
    pub fn spell(&self, device: &Device) -> Vec<u64> {
        let Some(partition) = device.partition() else { return vec![0] };
        let list = |scheme, numbers: &[usize], end| {
            [scheme].into_iter().chain(numbers.iter().map(|&it| it as u64)).chain([end, 0]).collect()
        };
        match partition {
            Partition::Equally(size) => vec![self.equally, *size as u64, 0],
            Partition::Counts(counts) => list(self.by_counts, counts, 0),
            Partition::Names(names) => list(BY_NAMES, names, END_OF_NAMES),
            Partition::Affinity(domain) => vec![self.by_affinity, self.spell_domain(*domain), 0],
        }
    }

    #[expect(unsafe_code)]
    fn parse(&self, properties: UnknownLength<u64>) -> Result<Partition> {
        // SAFETY: the list has a scheme, then the scheme's one value or its values and their end. No arm reads further.
        let mut words = (0..).map_while(|index| unsafe { properties.at(index) });
        let scheme = words.next().ok_or_else(|| error!(CL_INVALID_VALUE, "properties is null"))?;
        let mut until = |end| words.by_ref().take_while(|&it| it != end).map(|it| it as usize).collect();
        Ok(match scheme {
            BY_NAMES if platform::description().features.has_extension(Extension::PartitionByNames) => {
                Partition::Names(until(END_OF_NAMES))
            }
            _ if scheme == self.by_counts => Partition::Counts(until(0)),
            _ if scheme == self.equally => Partition::Equally(words.next().unwrap_or(0) as usize),
            _ if scheme == self.by_affinity => {
                let given = words.next();
                let mut domains = DOMAINS.into_iter().map(Some).chain([None]);
                let domain = domains.find(|&domain| Some(self.spell_domain(domain)) == given);
                Partition::Affinity(domain.ok_or_else(|| error!(CL_INVALID_VALUE, "the affinity domain is unknown"))?)
            }
            _ => bail!(CL_INVALID_VALUE, "properties starts with {scheme:#x}, which is no way to partition"),
        })
    }

    pub fn split(
        &self,
        device: Handle<Device>,
        properties: UnknownLength<u64>,
        devices: OutArray<Handle<Device>>,
        count: Out<cl_uint>,
    ) -> Result<()> {
        let parts = device.get()?.split(self.parse(properties)?)?;
        let needed = parts.len() as cl_uint;
        devices.set_all("num_devices", parts.into_iter().map(Handle::give))?;
        count.set(needed);
        Ok(())
    }
}

pub fn create_sub_devices(
    device: Handle<Device>,
    properties: UnknownLength<u64>,
    devices: OutArray<Handle<Device>>,
    count: Out<cl_uint>,
) -> cl_int {
    boundary::call("clCreateSubDevices", device, || {
        CORE.split(device, properties, devices, count).map_err(|error| match error.code {
            CL_INVALID_PARTITION_NAME_EXT => error!(CL_INVALID_VALUE, "{error}"),
            _ => error,
        })
    })
}
