//! The core specification's queries of a device. A feature with a file of its own answers its queries there.

use clift_device::{BASE_ALIGNMENT, CoreFeature, Description, DeviceType, Extension, FeatureSet, Version};
use clift_runtime::program::BUILT_IN_KERNELS;
use clift_system::{clock, cpu};

use super::device::type_bit;
use super::partition::CORE;
use super::{device_queue, il, image, pipe, platform};
use crate::prelude::*;

/// OpenCL C offers the directed rounding modes in conversions and in stores of halves.
const FLOATS: cl_device_fp_config =
    CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;

/// Gives `None` for a name that is not of the core specification.
pub fn info(device: &Arc<Device>, description: &Description, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    identity(device, description, name, reply)
        .or_else(|| language(description, name, reply))
        .or_else(|| arithmetic(description, name, reply))
        .or_else(|| execution(device, description, name, reply))
        .or_else(|| memory(description, name, reply))
        .or_else(|| partitions(device, name, reply))
        .or_else(|| il::device_info(&description.features, name, reply))
        .or_else(|| image::device_info(description, name, reply))
        .or_else(|| pipe::device_info(description, name, reply))
        .or_else(|| device_queue::device_info(description, name, reply))
}

/// What halves and floats have in common.
pub fn float_config(description: &Description) -> cl_device_fp_config {
    if description.has_fma { FLOATS | CL_FP_FMA } else { FLOATS }
}

/// The bits of those features that the device has.
fn bits(features: &FeatureSet, table: &[(CoreFeature, cl_bitfield)]) -> cl_bitfield {
    table.iter().filter(|&&(feature, _)| features.has(feature)).fold(0, |all, (_, bit)| all | bit)
}

fn atomic_capabilities(features: &FeatureSet) -> cl_device_atomic_capabilities {
    let optional = [
        (CoreFeature::AcquireReleaseAtomics, CL_DEVICE_ATOMIC_ORDER_ACQ_REL),
        (CoreFeature::SequentiallyConsistentAtomics, CL_DEVICE_ATOMIC_ORDER_SEQ_CST),
        (CoreFeature::DeviceScopeAtomics, CL_DEVICE_ATOMIC_SCOPE_DEVICE),
        (CoreFeature::AllDevicesScopeAtomics, CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES),
    ];
    CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | bits(features, &optional)
}

fn svm_capabilities(features: &FeatureSet) -> cl_device_svm_capabilities {
    let optional = [
        (CoreFeature::CoarseGrainSvm, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER),
        (CoreFeature::FineGrainBufferSvm, CL_DEVICE_SVM_FINE_GRAIN_BUFFER),
        (CoreFeature::FineGrainSystemSvm, CL_DEVICE_SVM_FINE_GRAIN_SYSTEM),
        (CoreFeature::SvmAtomics, CL_DEVICE_SVM_ATOMICS),
    ];
    bits(features, &optional)
}

fn identity(device: &Device, description: &Description, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    Some(match name {
        CL_DEVICE_TYPE => reply.value::<cl_device_type>(type_bit(description.device_type)),
        CL_DEVICE_NAME => reply.text(device.name()),
        // The CPU's maker also makes GPUs, and programs would take the paths that they have for those.
        CL_DEVICE_VENDOR if description.profile.is_some() => reply.text(platform::NAME),
        CL_DEVICE_VENDOR_ID if description.profile.is_some() => reply.value::<cl_uint>(0),
        CL_DEVICE_VENDOR => reply.text(&cpu::description().vendor),
        CL_DEVICE_VENDOR_ID => reply.value::<cl_uint>(cpu::description().vendor_id),
        CL_DEVICE_PLATFORM => reply.value(Handle::platform()),
        CL_DEVICE_PROFILE => reply.text(platform::PROFILE),
        CL_DEVICE_VERSION => reply.text(platform::version_text(description)),
        CL_DEVICE_NUMERIC_VERSION => reply.version(description.version),
        // Hosts key their caches of binaries by this, and a binary from a normal run describes no variables.
        CL_DRIVER_VERSION if clift_runtime::settings::get().debug == Some(true) => {
            reply.text(concat!(env!("CARGO_PKG_VERSION"), "+debug"))
        }
        CL_DRIVER_VERSION => reply.text(env!("CARGO_PKG_VERSION")),
        // Clift has passed no version of Khronos' suite. The answer has the form that the specification asks for, with a
        // date that no version has.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => reply.text("v0000-01-01-00"),
        CL_DEVICE_AVAILABLE | CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => reply.boolean(true),
        _ => return None,
    })
}

fn language(description: &Description, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    let Description { c_versions, features, .. } = description;
    let built_in_kernels = BUILT_IN_KERNELS.iter().filter(|_| features.has(CoreFeature::BuiltInKernels));
    Some(match name {
        CL_DEVICE_EXTENSIONS => reply.joined(features.named_extensions().map(|(name, _)| name), " "),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => reply.versioned(features.named_extensions()),
        CL_DEVICE_OPENCL_C_VERSION => {
            let Version { major, minor, .. } = description.compatible_c_version();
            reply.text(format!("OpenCL C {major}.{minor} Clift"))
        }
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => reply.versioned(c_versions.iter().map(|&version| ("OpenCL C", version))),
        CL_DEVICE_OPENCL_C_FEATURES => {
            reply.versioned(features.feature_macros().map(|name| (name, Version::new(3, 0, 0))))
        }
        CL_DEVICE_BUILT_IN_KERNELS => reply.joined(built_in_kernels.map(|&(name, _)| name), ";"),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => {
            reply.versioned(built_in_kernels.map(|&(name, _)| (name, Version::new(1, 0, 0))))
        }
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => reply.boolean(features.has(CoreFeature::GenericAddressSpace)),
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
            reply.boolean(features.has(CoreFeature::WorkGroupCollectives))
        }
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => reply.value(atomic_capabilities(features)),
        // Every device has fences that acquire and release.
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => reply
            .value(atomic_capabilities(features) | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
        CL_DEVICE_PRINTF_BUFFER_SIZE => reply.value::<usize>(clift_builtins::PRINTF_BUFFER_SIZE),
        _ => return None,
    })
}

fn arithmetic(description: &Description, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    let halves = reply.zero_unless(description.features.has_extension(Extension::Fp16));
    let doubles = reply.zero_unless(description.features.has_extension(Extension::Fp64));
    let is_cpu = description.device_type == DeviceType::Cpu;
    let lanes = |element_size: cl_uint| if is_cpu { description.vector_bytes / element_size } else { 1 };
    Some(match name {
        CL_DEVICE_SINGLE_FP_CONFIG => reply.value(float_config(description) | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        // The specification requires `CL_FP_FMA` of every device that has doubles.
        CL_DEVICE_DOUBLE_FP_CONFIG => doubles.value(FLOATS | CL_FP_FMA),
        // Work-items fill the lanes, so a kernel gains nothing from vector types.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT => reply.value::<cl_uint>(1),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE => doubles.value::<cl_uint>(1),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF => halves.value::<cl_uint>(1),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => reply.value(lanes(1)),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT => reply.value(lanes(2)),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_INT | CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => reply.value(lanes(4)),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG => reply.value(lanes(8)),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => doubles.value(lanes(8)),
        // Halves are computed as floats.
        CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => halves.value(lanes(4)),
        _ => return None,
    })
}

fn execution(device: &Device, description: &Description, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    let Description { features, limits, .. } = description;
    let sub_groups = reply.zero_unless(features.has_extension(Extension::SubGroups));
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => reply.value(device.compute_units() as cl_uint),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => reply.value::<cl_uint>(cpu::description().megahertz),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => reply.value::<cl_uint>(3),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => reply.value::<[usize; 3]>(limits.work_item_sizes.map(|size| size as usize)),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => reply.value::<usize>(limits.groups.max_size as usize),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => reply.value::<usize>(limits.groups.preferred_multiple as usize),
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => reply.boolean(features.has(CoreFeature::NonUniformGroups)),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => sub_groups.value::<cl_uint>(limits.groups.max_sub_groups()),
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => sub_groups.value::<cl_bool>(CL_TRUE),
        CL_DEVICE_MAX_PARAMETER_SIZE => reply.value::<usize>(limits.parameter_bytes as usize),
        CL_DEVICE_EXECUTION_CAPABILITIES => reply.value::<cl_bitfield>(
            CL_EXEC_KERNEL | bits(features, &[(CoreFeature::NativeKernels, CL_EXEC_NATIVE_KERNEL)]),
        ),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => {
            let out_of_order = [(CoreFeature::OutOfOrderQueues, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)];
            reply.value::<cl_command_queue_properties>(CL_QUEUE_PROFILING_ENABLE | bits(features, &out_of_order))
        }
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => reply.value(clock::resolution() as usize),
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => reply.boolean(true),
        _ => return None,
    })
}

fn memory(description: &Description, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    let Description { features, limits, .. } = description;
    Some(match name {
        CL_DEVICE_ADDRESS_BITS => reply.value::<cl_uint>(usize::BITS),
        CL_DEVICE_ENDIAN_LITTLE => reply.boolean(cfg!(target_endian = "little")),
        CL_DEVICE_HOST_UNIFIED_MEMORY => reply.boolean(description.has_unified_memory),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => reply.boolean(cpu::description().corrects_errors),
        CL_DEVICE_GLOBAL_MEM_SIZE => reply.value::<cl_ulong>(limits.global_memory),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => reply.value::<cl_ulong>(limits.allocation),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => reply.value::<cl_device_mem_cache_type>(CL_READ_WRITE_CACHE),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => reply.value::<cl_ulong>(cpu::description().last_cache_size),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => reply.value::<cl_uint>(cpu::description().cache_line_size),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => reply.value(limits.base_alignment as cl_uint * 8),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => reply.value(BASE_ALIGNMENT as cl_uint),
        CL_DEVICE_LOCAL_MEM_TYPE => {
            let is_cpu = description.device_type == DeviceType::Cpu;
            reply.value::<cl_device_local_mem_type>(if is_cpu { CL_GLOBAL } else { CL_LOCAL })
        }
        CL_DEVICE_LOCAL_MEM_SIZE => reply.value::<cl_ulong>(limits.local_memory),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => reply.value::<cl_ulong>(limits.constant_buffer),
        CL_DEVICE_MAX_CONSTANT_ARGS => reply.value::<cl_uint>(limits.constant_arguments),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            reply.zero_unless(features.has(CoreFeature::GlobalVariables)).value(limits.global_variable as usize)
        }
        CL_DEVICE_SVM_CAPABILITIES => reply.value(svm_capabilities(features)),
        // Atomics in separate cache lines do not contend. Local memory has one thread, and zero means no preference.
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT => {
            reply.value::<cl_uint>(cpu::description().cache_line_size)
        }
        CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => reply.value::<cl_uint>(0),
        _ => return None,
    })
}

fn partitions(device: &Arc<Device>, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    Some(match name {
        CL_DEVICE_PARENT_DEVICE => reply.value(Handle::of_optional(device.parent())),
        CL_DEVICE_REFERENCE_COUNT => reply.value(Handle::of(device).reference_count()),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => reply.value(device.max_sub_devices() as cl_uint),
        CL_DEVICE_PARTITION_PROPERTIES => reply.slice(&CORE.schemes(device)),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN => reply.value::<cl_bitfield>(CORE.domains(device).iter().sum()),
        CL_DEVICE_PARTITION_TYPE => reply.slice(&CORE.spell(device)),
        _ => return None,
    })
}
