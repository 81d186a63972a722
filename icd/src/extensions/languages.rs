//! The device queries of extensions that add to kernels' languages, and have no entry points.

use clift_device::{Description, Extension, FeatureSet, Version};

use crate::api::device_info::float_config;
use crate::prelude::*;

// `opencl-sys` lacks these.
pub const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
pub const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4232;
pub const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;

pub fn cxx_for_opencl(name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    // This is the version that `-cl-std=CLC++` means.
    (name == CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT).then(|| reply.version(Version::new(1, 0, 0)))
}

/// OpenCL 3.0 took over this extension's other queries.
pub fn extended_versioning(description: &Description, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    (name == CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR).then(|| reply.version(description.compatible_c_version()))
}

pub fn float_atomics(features: &FeatureSet, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    /// Load and store, add, and minimum and maximum, in global and in local memory.
    const ALL_OPERATIONS: cl_bitfield = 0b111 << 16 | 0b111;
    let has_type = match name {
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT => true,
        CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT => features.has_extension(Extension::Fp64),
        CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT => features.has_extension(Extension::Fp16),
        _ => return None,
    };
    Some(reply.zero_unless(has_type).value(ALL_OPERATIONS))
}

pub fn fp16(description: &Description, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    (name == CL_DEVICE_HALF_FP_CONFIG).then(|| reply.value(float_config(description)))
}

pub fn integer_dot_product(name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    Some(match name {
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => {
            reply.value(CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED)
        }
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
        | opencl_sys::CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED => reply.value([CL_FALSE; 6]),
        _ => return None,
    })
}

pub fn kernel_clock(name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    const SCOPES: cl_bitfield = CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR
        | CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR
        | CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR;
    (name == CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR).then(|| reply.value(SCOPES))
}

pub fn required_sub_group_size(description: &Description, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    let sizes = description.limits.groups.sub_group_sizes();
    (name == CL_DEVICE_SUB_GROUP_SIZES_INTEL).then(|| reply.each(sizes.iter().map(|&size| size as usize)))
}

pub fn spir(name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    (name == CL_DEVICE_SPIR_VERSIONS).then(|| reply.text("1.2"))
}

pub fn spirv_queries(features: &FeatureSet, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    Some(match name {
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR => {
            reply.each(features.spirv_instruction_sets().map(|set| set.as_ptr()))
        }
        CL_DEVICE_SPIRV_EXTENSIONS_KHR => reply.each(features.spirv_extensions().map(|extension| extension.as_ptr())),
        CL_DEVICE_SPIRV_CAPABILITIES_KHR => {
            reply.each(features.spirv_capabilities().map(|capability| capability as cl_uint))
        }
        _ => return None,
    })
}
