//! `cl_khr_device_uuid`.

use crate::prelude::*;

pub fn device_info(device: &Device, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    Some(match name {
        CL_DEVICE_UUID_KHR => reply.value(device.uuid()),
        CL_DRIVER_UUID_KHR => reply.value(Device::driver_uuid()),
        CL_DEVICE_LUID_VALID_KHR => reply.boolean(false),
        CL_DEVICE_LUID_KHR => reply.value([0u8; CL_LUID_SIZE_KHR]),
        CL_DEVICE_NODE_MASK_KHR => reply.value::<cl_uint>(0),
        _ => return None,
    })
}
