//! Finding devices, and their timers.

use clift_device::DeviceType;
use clift_runtime::device::profile_error;
use clift_system::clock;

use super::platform;
use crate::boundary::reference_counting;
use crate::prelude::*;

reference_counting!(Device, "Device");

pub fn type_bit(device_type: DeviceType) -> cl_device_type {
    match device_type {
        DeviceType::Cpu => CL_DEVICE_TYPE_CPU,
        DeviceType::Gpu => CL_DEVICE_TYPE_GPU,
        DeviceType::Accelerator => CL_DEVICE_TYPE_ACCELERATOR,
    }
}

pub fn of_type(kind: cl_device_type) -> Result<&'static Arc<Device>> {
    let device_type = platform::description().device_type;
    let ours = CL_DEVICE_TYPE_DEFAULT | type_bit(device_type);
    let known = ours | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    // Some bindings extend `CL_DEVICE_TYPE_ALL` to 64 bits.
    let valid = kind != 0 && kind & !known == 0 || kind == CL_DEVICE_TYPE_ALL || kind == cl_device_type::MAX;
    ensure!(valid, CL_INVALID_DEVICE_TYPE, "device_type {kind:#x} is unknown");
    if let Some(error) = profile_error() {
        bail!(CL_DEVICE_NOT_FOUND, "CLIFT_PROFILE is unusable: {error}");
    }
    ensure!(kind & ours != 0, CL_DEVICE_NOT_FOUND, "the only device is a {}", device_type.name().to_uppercase());
    Ok(Device::root())
}

pub fn ids(
    platform: Handle<Platform>,
    kind: cl_device_type,
    devices: OutArray<Handle<Device>>,
    count: Out<cl_uint>,
) -> cl_int {
    boundary::call("clGetDeviceIDs", Handle::NONE, || {
        platform::check_or_default(platform)?;
        count.set(0);
        platform::list_one(Handle::of(of_type(kind)?), devices, count)
    })
}

pub fn both_timers(device: Handle<Device>, on_device: Out<cl_ulong>, on_host: Out<cl_ulong>) -> cl_int {
    boundary::call("clGetDeviceAndHostTimer", device, || read_timer(device, &[on_device, on_host]))
}

pub fn host_timer(device: Handle<Device>, on_host: Out<cl_ulong>) -> cl_int {
    boundary::call("clGetHostTimer", device, || read_timer(device, &[on_host]))
}

fn read_timer(device: Handle<Device>, timestamps: &[Out<cl_ulong>]) -> Result<()> {
    device.get()?;
    ensure!(!timestamps.iter().any(Out::is_null), CL_INVALID_VALUE, "a timestamp's pointer is null");
    let now = clock::now();
    timestamps.iter().for_each(|timestamp| timestamp.set(now));
    Ok(())
}
