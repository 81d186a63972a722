//! Finding and partitioning devices, and their timers.

use clift_runtime::device::{Domain, Partition};
use clift_system::clock;

use crate::handles::reference_counting;
use crate::platform;
use crate::prelude::*;

reference_counting!(Device, "Device");

pub fn of_type(kind: cl_device_type) -> Result<&'static Arc<Device>> {
    let ours = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU;
    let known = ours | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    // Some bindings extend `CL_DEVICE_TYPE_ALL` to 64 bits.
    let valid = kind != 0 && kind & !known == 0 || kind == CL_DEVICE_TYPE_ALL || kind == cl_device_type::MAX;
    ensure!(valid, CL_INVALID_DEVICE_TYPE, "device_type {kind:#x} is unknown");
    ensure!(kind & ours != 0, CL_DEVICE_NOT_FOUND, "the only device is a CPU");
    Ok(Device::root())
}

pub extern "C" fn ids(
    platform: usize,
    kind: cl_device_type,
    room: cl_uint,
    devices: Out<Handle<Device>>,
    count: Out<cl_uint>,
) -> cl_int {
    boundary::call("clGetDeviceIDs", Handle::NONE, || {
        platform::check_or_default(platform)?;
        count.set(0);
        platform::list_one(Handle::of(of_type(kind)?), room, devices, count)
    })
}

pub extern "C" fn both_timers(device: Handle<Device>, on_device: Out<cl_ulong>, on_host: Out<cl_ulong>) -> cl_int {
    boundary::call("clGetDeviceAndHostTimer", device, || read_timer(device, &[on_device, on_host]))
}

pub extern "C" fn host_timer(device: Handle<Device>, on_host: Out<cl_ulong>) -> cl_int {
    boundary::call("clGetHostTimer", device, || read_timer(device, &[on_host]))
}

fn read_timer(device: Handle<Device>, timestamps: &[Out<cl_ulong>]) -> Result<()> {
    device.get()?;
    ensure!(!timestamps.iter().any(Out::is_null), CL_INVALID_VALUE, "a timestamp's pointer is null");
    let now = clock::now();
    timestamps.iter().for_each(|timestamp| timestamp.set(now));
    Ok(())
}

/// The numbers in a partition's property list, which OpenCL 1.2 and `cl_ext_device_fission` choose differently.
pub struct Dialect {
    equally: u64,
    by_counts: u64,
    by_affinity: u64,
    /// NUMA, then the caches from level 4 down to 1.
    domains: [u64; 5],
    next_domain: u64,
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

pub const FISSION: Dialect = Dialect {
    equally: CL_DEVICE_PARTITION_EQUALLY_EXT,
    by_counts: CL_DEVICE_PARTITION_BY_COUNTS_EXT,
    by_affinity: CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN_EXT,
    domains: [
        CL_AFFINITY_DOMAIN_NUMA_EXT as u64,
        CL_AFFINITY_DOMAIN_L4_CACHE_EXT as u64,
        CL_AFFINITY_DOMAIN_L3_CACHE_EXT as u64,
        CL_AFFINITY_DOMAIN_L2_CACHE_EXT as u64,
        CL_AFFINITY_DOMAIN_L1_CACHE_EXT as u64,
    ],
    next_domain: CL_AFFINITY_DOMAIN_NEXT_FISSIONABLE_EXT as u64,
};

impl Dialect {
    /// The ways to partition a device. With none, the list is a single zero.
    pub fn schemes(&self, device: &Device) -> Vec<u64> {
        if device.max_sub_devices() == 0 {
            return vec![0];
        }
        let by_affinity = (!device.affinity_domains().is_empty()).then_some(self.by_affinity);
        [self.equally, self.by_counts].into_iter().chain(by_affinity).chain([BY_NAMES]).collect()
    }

    pub fn domains(&self, device: &Device) -> Vec<u64> {
        let named = device.affinity_domains().into_iter().map(Some);
        let next = (named.len() > 0).then_some(None);
        named.chain(next).map(|domain| self.spell_domain(domain)).collect()
    }

    fn spell_domain(&self, domain: Option<Domain>) -> u64 {
        DOMAINS.iter().position(|&it| Some(it) == domain).map_or(self.next_domain, |index| self.domains[index])
    }

    /// The property list that made a sub-device.
    pub fn spell(&self, partition: &Partition) -> Vec<u64> {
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

    fn parse(&self, properties: In<u64>) -> Result<Partition> {
        let rest = || (1..).map_while(|index| properties.at(index));
        let until = |end| rest().take_while(|&it| it != end).map(|it| it as usize).collect();
        let scheme = properties.read("properties")?;
        Ok(match scheme {
            BY_NAMES => Partition::Names(until(END_OF_NAMES)),
            _ if scheme == self.by_counts => Partition::Counts(until(0)),
            _ if scheme == self.equally => Partition::Equally(rest().next().unwrap_or(0) as usize),
            _ if scheme == self.by_affinity => {
                let mut domains = DOMAINS.into_iter().map(Some).chain([None]);
                let domain = domains.find(|&domain| Some(self.spell_domain(domain)) == rest().next());
                Partition::Affinity(domain.ok_or_else(|| error!(CL_INVALID_VALUE, "the affinity domain is unknown"))?)
            }
            _ => bail!(CL_INVALID_VALUE, "properties starts with {scheme:#x}, which is no way to partition"),
        })
    }

    fn split(
        &self,
        device: Handle<Device>,
        properties: In<u64>,
        room: cl_uint,
        devices: Out<Handle<Device>>,
        count: Out<cl_uint>,
    ) -> Result<()> {
        let parts = device.get()?.split(self.parse(properties)?)?;
        let needed = parts.len() as cl_uint;
        ensure!(devices.is_null() || room >= needed, CL_INVALID_VALUE, "num_devices is {room}, less than {needed}");
        devices.set_each(parts.into_iter().map(Handle::give));
        count.set(needed);
        Ok(())
    }
}

pub extern "C" fn create_sub_devices(
    device: Handle<Device>,
    properties: In<u64>,
    room: cl_uint,
    devices: Out<Handle<Device>>,
    count: Out<cl_uint>,
) -> cl_int {
    boundary::call("clCreateSubDevices", device, || {
        CORE.split(device, properties, room, devices, count).map_err(|error| match error.code {
            CL_INVALID_PARTITION_NAME_EXT => error!(CL_INVALID_VALUE, "{error}"),
            _ => error,
        })
    })
}

pub extern "C" fn create_sub_devices_ext(
    device: Handle<Device>,
    properties: In<u64>,
    room: cl_uint,
    devices: Out<Handle<Device>>,
    count: Out<cl_uint>,
) -> cl_int {
    boundary::call("clCreateSubDevicesEXT", device, || {
        FISSION.split(device, properties, room, devices, count).map_err(|error| match error.code {
            CL_DEVICE_PARTITION_FAILED => error!(CL_DEVICE_PARTITION_FAILED_EXT, "{error}"),
            CL_INVALID_DEVICE_PARTITION_COUNT => error!(CL_INVALID_PARTITION_COUNT_EXT, "{error}"),
            _ => error,
        })
    })
}
