//! `cl_ext_device_fission`: partitioning as it was before OpenCL 1.2.

use crate::api::partition::Dialect;
use crate::prelude::*;

const FISSION: Dialect = Dialect {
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

pub fn device_info(device: &Arc<Device>, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    Some(match name {
        CL_DEVICE_PARENT_DEVICE_EXT => reply.value(Handle::of_optional(device.parent())),
        CL_DEVICE_REFERENCE_COUNT_EXT => reply.value(Handle::of(device).reference_count()),
        CL_DEVICE_PARTITION_TYPES_EXT => reply.slice(&FISSION.schemes(device)),
        CL_DEVICE_AFFINITY_DOMAINS_EXT => reply.slice(&FISSION.domains(device)),
        CL_DEVICE_PARTITION_STYLE_EXT => reply.slice(&FISSION.spell(device)),
        _ => return None,
    })
}

pub fn create_sub_devices(
    device: Handle<Device>,
    properties: UnknownLength<u64>,
    devices: OutArray<Handle<Device>>,
    count: Out<cl_uint>,
) -> cl_int {
    boundary::call("clCreateSubDevicesEXT", device, || {
        FISSION.split(device, properties, devices, count).map_err(|error| match error.code {
            CL_DEVICE_PARTITION_FAILED => error!(CL_DEVICE_PARTITION_FAILED_EXT, "{error}"),
            CL_INVALID_DEVICE_PARTITION_COUNT => error!(CL_INVALID_PARTITION_COUNT_EXT, "{error}"),
            _ => error,
        })
    })
}
