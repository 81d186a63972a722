//! `clGetDeviceInfo`. A feature with a file of its own answers its queries there.

use clift_device::{BASE_ALIGNMENT, CoreFeature, Description, Version};
use clift_runtime::program::BUILT_IN_KERNELS;
use clift_runtime::queue::HOST_PROPERTIES;
use clift_system::{clock, cpu};

use crate::device::{CORE, FISSION};
use crate::prelude::*;
use crate::{command_buffer, device_queue, il, image, pipe, platform, semaphore, usm};

// Names that `opencl-sys` lacks.
const CL_DEVICE_TERMINATE_CAPABILITY_CONTEXT_KHR: cl_bitfield = 1;
/// What `CL_DEVICE_TERMINATE_CAPABILITY_KHR` was in the headers of OpenCL 1.2.
const OLD_TERMINATE_CAPABILITY: cl_device_info = 0x200f;
const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;
/// Load and store, add, and minimum and maximum, in global and in local memory.
const ALL_FLOAT_ATOMICS: cl_bitfield = 0b111 << 16 | 0b111;

const ATOMICS: cl_device_atomic_capabilities = CL_DEVICE_ATOMIC_ORDER_RELAXED
    | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
    | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
    | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
    | CL_DEVICE_ATOMIC_SCOPE_DEVICE
    | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;

/// OpenCL C offers the directed rounding modes in conversions and in stores of halves.
const FLOATS: cl_device_fp_config =
    CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;

pub extern "C" fn info(
    handle: Handle<Device>,
    name: cl_device_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    boundary::call("clGetDeviceInfo", handle, || {
        let (device, reply) = (handle.get()?, Reply::new(room, value, size));
        answer(handle, &device, name, reply)
    })
}

fn answer(handle: Handle<Device>, device: &Device, name: cl_device_info, reply: Reply) -> Result<()> {
    let Description { version, c_versions, features, limits, has_fma, vector_bytes } = device.description();
    let extensions = features.extensions.iter().map(|extension| (extension.name(), extension.version()));
    let fma = if *has_fma { CL_FP_FMA } else { 0 };
    let lanes = |element_size| vector_bytes / element_size;
    match name {
        // Identity.
        CL_DEVICE_TYPE => reply.value::<cl_device_type>(CL_DEVICE_TYPE_CPU),
        CL_DEVICE_NAME => reply.text(format!("Clift CPU ({})", cpu::description().name)),
        CL_DEVICE_VENDOR => reply.text(&cpu::description().vendor),
        CL_DEVICE_VENDOR_ID => reply.value::<cl_uint>(cpu::description().vendor_id),
        CL_DEVICE_PLATFORM => reply.value(platform::handle()),
        CL_DEVICE_PROFILE => reply.text(platform::PROFILE),
        CL_DEVICE_VERSION => reply.text(platform::VERSION),
        CL_DEVICE_NUMERIC_VERSION => reply.version(*version),
        CL_DRIVER_VERSION => reply.text(env!("CARGO_PKG_VERSION")),
        // Clift has passed no version of Khronos' suite. This is no real date, in the form that the specification asks for.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => reply.text("v0000-01-01-00"),
        CL_DEVICE_UUID_KHR => reply.value(device.uuid()),
        CL_DRIVER_UUID_KHR => reply.value(Device::driver_uuid()),
        CL_DEVICE_LUID_VALID_KHR => reply.boolean(false),
        CL_DEVICE_LUID_KHR => reply.value([0u8; CL_LUID_SIZE_KHR]),
        CL_DEVICE_NODE_MASK_KHR => reply.value::<cl_uint>(0),
        CL_DEVICE_AVAILABLE | CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => reply.boolean(true),

        // Extensions and the language.
        CL_DEVICE_EXTENSIONS => reply.joined(extensions.map(|(name, _)| name), " "),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => reply.versioned(extensions),
        // The highest backwards compatible version, which the specification does not take 3.0 to be.
        CL_DEVICE_OPENCL_C_VERSION => reply.text("OpenCL C 2.0 Clift"),
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => reply.value::<cl_version>(make_version(2, 0, 0)),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => reply.versioned(c_versions.iter().map(|&version| ("OpenCL C", version))),
        CL_DEVICE_OPENCL_C_FEATURES => {
            reply.versioned(features.feature_macros().map(|name| (name, Version::new(3, 0, 0))))
        }
        CL_DEVICE_BUILT_IN_KERNELS => reply.joined(BUILT_IN_KERNELS.iter().map(|&(name, _)| name), ";"),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => {
            reply.versioned(BUILT_IN_KERNELS.iter().map(|&(name, _)| (name, Version::new(1, 0, 0))))
        }
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => reply.boolean(features.has(CoreFeature::GenericAddressSpace)),
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
            reply.boolean(features.has(CoreFeature::WorkGroupCollectives))
        }
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => reply.value(ATOMICS),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => reply.value(ATOMICS | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT..=CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT => {
            reply.value(ALL_FLOAT_ATOMICS)
        }
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => {
            reply.value(CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED)
        }
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
        | opencl_sys::CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED => reply.value([CL_FALSE; 6]),
        CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR => reply.value::<cl_bitfield>(
            CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR
                | CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR
                | CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR,
        ),
        CL_DEVICE_PRINTF_BUFFER_SIZE => reply.value::<usize>(clift_builtins::PRINTF_BUFFER_SIZE),

        // Arithmetic.
        CL_DEVICE_SINGLE_FP_CONFIG => reply.value(FLOATS | fma | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        CL_DEVICE_HALF_FP_CONFIG => reply.value(FLOATS | fma),
        // The specification requires `CL_FP_FMA` of every device that has doubles.
        CL_DEVICE_DOUBLE_FP_CONFIG => reply.value(FLOATS | CL_FP_FMA),
        // Work-items fill the lanes, so a kernel gains nothing from vector types.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF => reply.value::<cl_uint>(1),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => reply.value::<cl_uint>(lanes(1)),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT => reply.value::<cl_uint>(lanes(2)),
        // Halves are computed as floats.
        CL_DEVICE_NATIVE_VECTOR_WIDTH_INT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => reply.value::<cl_uint>(lanes(4)),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => reply.value::<cl_uint>(lanes(8)),

        // Execution.
        CL_DEVICE_MAX_COMPUTE_UNITS => reply.value(device.compute_units() as cl_uint),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => reply.value::<cl_uint>(cpu::description().megahertz),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => reply.value::<cl_uint>(3),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => reply.value::<[usize; 3]>([limits.groups.max_size as usize; 3]),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => reply.value::<usize>(limits.groups.max_size as usize),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => reply.value::<usize>(limits.groups.preferred_multiple as usize),
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => reply.boolean(true),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => reply.value::<cl_uint>(limits.groups.max_sub_groups()),
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => reply.boolean(true),
        CL_DEVICE_SUB_GROUP_SIZES_INTEL => reply.value(limits.groups.sub_group_sizes.map(|size| size as usize)),
        CL_DEVICE_MAX_PARAMETER_SIZE => reply.value::<usize>(limits.parameter_bytes as usize),
        CL_DEVICE_EXECUTION_CAPABILITIES => reply.value::<cl_bitfield>(CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => reply.value::<cl_command_queue_properties>(HOST_PROPERTIES),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => reply.value(clock::resolution() as usize),
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => reply.boolean(true),
        CL_DEVICE_TERMINATE_CAPABILITY_KHR | OLD_TERMINATE_CAPABILITY => {
            reply.value(CL_DEVICE_TERMINATE_CAPABILITY_CONTEXT_KHR)
        }

        // Memory.
        CL_DEVICE_ADDRESS_BITS => reply.value::<cl_uint>(usize::BITS),
        CL_DEVICE_ENDIAN_LITTLE => reply.boolean(cfg!(target_endian = "little")),
        CL_DEVICE_HOST_UNIFIED_MEMORY => reply.boolean(true),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => reply.boolean(cpu::description().corrects_errors),
        CL_DEVICE_GLOBAL_MEM_SIZE => reply.value::<cl_ulong>(limits.global_memory),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => reply.value::<cl_ulong>(limits.allocation),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => reply.value::<cl_device_mem_cache_type>(CL_READ_WRITE_CACHE),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => reply.value::<cl_ulong>(cpu::description().last_cache_size),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => reply.value::<cl_uint>(cpu::description().cache_line_size),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => reply.value(BASE_ALIGNMENT as cl_uint * 8),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => reply.value(BASE_ALIGNMENT as cl_uint),
        CL_DEVICE_LOCAL_MEM_TYPE => reply.value::<cl_device_local_mem_type>(CL_GLOBAL),
        CL_DEVICE_LOCAL_MEM_SIZE => reply.value::<cl_ulong>(limits.local_memory),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => reply.value::<cl_ulong>(limits.constant_buffer),
        CL_DEVICE_MAX_CONSTANT_ARGS => reply.value::<cl_uint>(limits.constant_arguments),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            reply.value::<usize>(limits.global_variable as usize)
        }
        CL_DEVICE_SVM_CAPABILITIES => reply.value::<cl_device_svm_capabilities>(
            CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
                | CL_DEVICE_SVM_FINE_GRAIN_BUFFER
                | CL_DEVICE_SVM_FINE_GRAIN_SYSTEM
                | CL_DEVICE_SVM_ATOMICS,
        ),
        // Atomics in separate cache lines do not contend. Local memory has one thread, and zero means no preference.
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT => {
            reply.value::<cl_uint>(cpu::description().cache_line_size)
        }
        CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => reply.value::<cl_uint>(0),

        // Partitions.
        CL_DEVICE_PARENT_DEVICE | CL_DEVICE_PARENT_DEVICE_EXT => reply.value(Handle::of_optional(device.parent())),
        CL_DEVICE_REFERENCE_COUNT | CL_DEVICE_REFERENCE_COUNT_EXT => reply.value(handle.reference_count()),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => reply.value(device.max_sub_devices() as cl_uint),
        CL_DEVICE_PARTITION_PROPERTIES => reply.slice(&CORE.schemes(device)),
        CL_DEVICE_PARTITION_TYPES_EXT => reply.slice(&FISSION.schemes(device)),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN => reply.value::<cl_bitfield>(CORE.domains(device).iter().sum()),
        CL_DEVICE_AFFINITY_DOMAINS_EXT => reply.slice(&FISSION.domains(device)),
        CL_DEVICE_PARTITION_TYPE => reply.slice(&device.partition().map_or(vec![0], |it| CORE.spell(it))),
        CL_DEVICE_PARTITION_STYLE_EXT => reply.slice(&device.partition().map_or(vec![0], |it| FISSION.spell(it))),

        CL_DEVICE_IL_VERSION
        | CL_DEVICE_ILS_WITH_VERSION
        | CL_DEVICE_SPIR_VERSIONS
        | CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT
        | il::CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS..=il::CL_DEVICE_SPIRV_CAPABILITIES => {
            il::device_info(features, name, reply)
        }
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL..=CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => {
            reply.value(usm::CAPABILITIES)
        }
        CL_DEVICE_SEMAPHORE_TYPES_KHR => reply.value(semaphore::BINARY),
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR
        | CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR
        | CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR..=CL_DEVICE_COMMAND_BUFFER_SYNC_DEVICES_KHR
        | CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR => command_buffer::device_info(name, reply),
        CL_DEVICE_PIPE_SUPPORT | CL_DEVICE_MAX_PIPE_ARGS..=CL_DEVICE_PIPE_MAX_PACKET_SIZE => {
            pipe::device_info(limits, name, reply)
        }
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES..=CL_DEVICE_MAX_ON_DEVICE_EVENTS => {
            device_queue::device_info(limits, name, reply)
        }
        _ => image::device_info(limits, name, reply),
    }
}
