//! Asks every device that the ICD loader lists for what a profile needs.

use std::collections::BTreeSet;
use std::ffi::c_void;
use std::ptr::{null, null_mut};

use anyhow::Result;
use clift_device::ImageFormat;
use opencl_sys::*;

use super::report::DeviceReport;
use crate::opencl::{self, Library, Platform, call};

/// How `clinfo --raw` prints an answer.
#[derive(Clone, Copy)]
enum Form {
    Text,
    /// One `cl_uint`, or any number of 64-bit numbers.
    Numbers,
    Flags(&'static [(&'static str, u64)]),
    /// A list of these constants, and perhaps of others.
    Constants(&'static [(&'static str, u64)]),
    NamesAndVersions,
}

macro_rules! flags {
    ($($flag:ident),+) => { Form::Flags(&[$((stringify!($flag), $flag as u64)),+]) };
}

macro_rules! queries {
    ($($form:expr => $($query:ident)+,)+) => { &[$($((stringify!($query), $query, $form),)+)+] };
}

const QUERIES: &[(&str, cl_device_info, Form)] = queries! {
    Form::Text =>
        CL_DEVICE_NAME CL_DRIVER_VERSION CL_DEVICE_VERSION CL_DEVICE_OPENCL_C_VERSION CL_DEVICE_EXTENSIONS
        CL_DEVICE_IL_VERSION,
    Form::NamesAndVersions => CL_DEVICE_OPENCL_C_ALL_VERSIONS CL_DEVICE_OPENCL_C_FEATURES,
    Form::Numbers =>
        CL_DEVICE_MAX_WORK_GROUP_SIZE CL_DEVICE_MAX_WORK_ITEM_SIZES CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE
        CL_DEVICE_SUB_GROUP_SIZES_INTEL CL_DEVICE_MAX_NUM_SUB_GROUPS CL_DEVICE_MEM_BASE_ADDR_ALIGN
        CL_DEVICE_GLOBAL_MEM_SIZE CL_DEVICE_MAX_MEM_ALLOC_SIZE CL_DEVICE_LOCAL_MEM_SIZE
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE CL_DEVICE_MAX_PARAMETER_SIZE
        CL_DEVICE_MAX_CONSTANT_ARGS CL_DEVICE_MAX_READ_IMAGE_ARGS CL_DEVICE_MAX_WRITE_IMAGE_ARGS
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS CL_DEVICE_MAX_SAMPLERS CL_DEVICE_IMAGE2D_MAX_WIDTH
        CL_DEVICE_IMAGE2D_MAX_HEIGHT CL_DEVICE_IMAGE3D_MAX_WIDTH CL_DEVICE_IMAGE3D_MAX_HEIGHT CL_DEVICE_IMAGE3D_MAX_DEPTH
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE CL_DEVICE_IMAGE_MAX_BUFFER_SIZE CL_DEVICE_MAX_PIPE_ARGS
        CL_DEVICE_PIPE_MAX_PACKET_SIZE CL_DEVICE_MAX_ON_DEVICE_QUEUES CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        CL_DEVICE_MAX_ON_DEVICE_EVENTS,
    Form::Constants(&[("CL_DEVICE_PARTITION_EQUALLY", CL_DEVICE_PARTITION_EQUALLY as u64)]) =>
        CL_DEVICE_PARTITION_PROPERTIES,
    flags!(CL_TRUE) => CL_DEVICE_IMAGE_SUPPORT CL_DEVICE_HOST_UNIFIED_MEMORY CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT,
    flags!(CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU) => CL_DEVICE_TYPE,
    flags!(CL_EXEC_NATIVE_KERNEL) => CL_DEVICE_EXECUTION_CAPABILITIES,
    flags!(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) => CL_DEVICE_QUEUE_ON_HOST_PROPERTIES,
    flags!(
        CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, CL_DEVICE_SVM_FINE_GRAIN_BUFFER, CL_DEVICE_SVM_FINE_GRAIN_SYSTEM,
        CL_DEVICE_SVM_ATOMICS
    ) => CL_DEVICE_SVM_CAPABILITIES,
};

pub fn reports(loader: &Library) -> Result<Vec<DeviceReport>> {
    let mut reports = Vec::new();
    for platform in loader.platforms_of_loader()? {
        for device in platform.devices()? {
            reports.push(report(platform, device)?);
        }
    }
    Ok(reports)
}

fn report(platform: Platform, device: cl_device_id) -> Result<DeviceReport> {
    let mut report = DeviceReport { image_formats: image_formats(platform, device)?, ..DeviceReport::default() };
    for &(name, query, form) in QUERIES {
        let ask =
            |size, to: *mut c_void, written| Ok(call!(platform, clGetDeviceInfo(device, query, size, to, written)));
        // A device refuses the queries of later versions, and of extensions that it lacks.
        if let Ok(bytes) = opencl::bytes(ask) {
            report.answers.insert(name.into(), spell(&bytes, form));
        }
    }
    Ok(report)
}

fn numbers(bytes: &[u8]) -> Vec<u64> {
    match bytes.try_into() {
        Ok(word) => vec![u32::from_ne_bytes(word).into()],
        Err(_) => bytes.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word)).collect(),
    }
}

fn spell(bytes: &[u8], form: Form) -> String {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).split('\0').next().unwrap_or_default().to_owned();
    let words: Vec<String> = match form {
        Form::Text => vec![text(bytes)],
        Form::Numbers => numbers(bytes).iter().map(u64::to_string).collect(),
        Form::Flags(flags) => {
            let bits = numbers(bytes).first().copied().unwrap_or(0);
            flags.iter().filter(|&&(_, bit)| bits & bit != 0).map(|&(name, _)| name.into()).collect()
        }
        Form::Constants(known) => {
            known.iter().filter(|(_, value)| numbers(bytes).contains(value)).map(|&(name, _)| name.into()).collect()
        }
        Form::NamesAndVersions => {
            let entries = bytes.chunks_exact(size_of::<cl_name_version>()).map(|entry| entry.split_at(4));
            entries.map(|(version, name)| format!("{}:{:#x}", text(name), numbers(version)[0])).collect()
        }
    };
    words.join(" ")
}

/// Gives nothing for a device that cannot have a context now.
fn image_formats(platform: Platform, device: cl_device_id) -> Result<Option<BTreeSet<ImageFormat>>> {
    let context = call!(platform, clCreateContext(null(), 1, &device, None, null_mut(), null_mut()));
    if context.is_null() {
        return Ok(None);
    }
    let mut formats = [cl_image_format { image_channel_order: 0, image_channel_data_type: 0 }; 1024];
    let (room, to, mut count) = (formats.len() as cl_uint, formats.as_mut_ptr(), 0);
    let status = call!(
        platform,
        clGetSupportedImageFormats(context, CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D, room, to, &mut count)
    );
    let listed = formats.iter().take(count as usize);
    let listed = listed.map(|it| ImageFormat { order: it.image_channel_order, data_type: it.image_channel_data_type });
    Ok((status == CL_SUCCESS).then(|| listed.collect()))
}
