//! The one list of what the device offers. Queries and the compiler both read it.

use opencl_sys::{cl_version, make_version};

use super::{limits, machine};

pub type Versioned = (&'static str, cl_version);

const V1: cl_version = make_version(1, 0, 0);
const V3: cl_version = make_version(3, 0, 0);

pub const VERSION: cl_version = make_version(3, 1, 0);

const EXTENSIONS: &[Versioned] = &[
    // The host API.
    ("cl_ext_buffer_device_address", make_version(1, 0, 2)),
    ("cl_ext_device_fission", V1),
    ("cl_ext_migrate_memobject", V1),
    ("cl_intel_device_partition_by_names", V1),
    ("cl_intel_unified_shared_memory", make_version(1, 1, 0)),
    ("cl_khr_command_buffer", make_version(0, 9, 8)),
    ("cl_khr_command_buffer_multi_device", make_version(0, 9, 2)),
    ("cl_khr_command_buffer_mutable_dispatch", make_version(0, 9, 5)),
    ("cl_khr_create_command_queue", V1),
    ("cl_khr_device_uuid", V1),
    ("cl_khr_extended_versioning", V1),
    ("cl_khr_icd", V1),
    ("cl_khr_initialize_memory", V1),
    ("cl_khr_priority_hints", V1),
    ("cl_khr_semaphore", V1),
    ("cl_khr_suggested_local_work_size", V1),
    ("cl_khr_terminate_context", V1),
    ("cl_khr_throttle_hints", V1),
    // Languages beside OpenCL C.
    ("cl_ext_cxx_for_opencl", V1),
    ("cl_khr_il_program", V1),
    ("cl_khr_spir", V1),
    ("cl_khr_spirv_extended_debug_info", V1),
    ("cl_khr_spirv_linkonce_odr", V1),
    ("cl_khr_spirv_no_integer_wrap_decoration", V1),
    ("cl_khr_spirv_queries", V1),
    // Types and arithmetic.
    ("cl_khr_byte_addressable_store", V1),
    ("cl_khr_expect_assume", V1),
    ("cl_khr_extended_bit_ops", V1),
    ("cl_khr_fp16", V1),
    ("cl_khr_fp64", V1),
    ("cl_khr_integer_dot_product", make_version(2, 0, 0)),
    ("cl_khr_kernel_clock", V1),
    // Atomics.
    ("cl_ext_float_atomics", V1),
    ("cl_khr_global_int32_base_atomics", V1),
    ("cl_khr_global_int32_extended_atomics", V1),
    ("cl_khr_int64_base_atomics", V1),
    ("cl_khr_int64_extended_atomics", V1),
    ("cl_khr_local_int32_base_atomics", V1),
    ("cl_khr_local_int32_extended_atomics", V1),
    // Images.
    ("cl_khr_3d_image_writes", V1),
    ("cl_khr_depth_images", V1),
    ("cl_khr_image2d_from_buffer", V1),
    ("cl_khr_mipmap_image", V1),
    ("cl_khr_mipmap_image_writes", V1),
    ("cl_khr_srgb_image_writes", V1),
    // Groups and sub-groups.
    ("cl_intel_required_subgroup_size", V1),
    ("cl_intel_subgroups", V1),
    ("cl_khr_subgroup_ballot", V1),
    ("cl_khr_subgroup_clustered_reduce", V1),
    ("cl_khr_subgroup_extended_types", V1),
    ("cl_khr_subgroup_non_uniform_arithmetic", V1),
    ("cl_khr_subgroup_non_uniform_vote", V1),
    ("cl_khr_subgroup_rotate", V1),
    ("cl_khr_subgroup_shuffle", V1),
    ("cl_khr_subgroup_shuffle_relative", V1),
    ("cl_khr_subgroups", V1),
    ("cl_khr_work_group_uniform_arithmetic", V1),
];

/// The optional features of OpenCL C 3.0 and later.
const C_FEATURES: &[&str] = &[
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_device_enqueue",
    "__opencl_c_ext_fp16_global_atomic_add",
    "__opencl_c_ext_fp16_global_atomic_load_store",
    "__opencl_c_ext_fp16_global_atomic_min_max",
    "__opencl_c_ext_fp16_local_atomic_add",
    "__opencl_c_ext_fp16_local_atomic_load_store",
    "__opencl_c_ext_fp16_local_atomic_min_max",
    "__opencl_c_ext_fp32_global_atomic_add",
    "__opencl_c_ext_fp32_global_atomic_min_max",
    "__opencl_c_ext_fp32_local_atomic_add",
    "__opencl_c_ext_fp32_local_atomic_min_max",
    "__opencl_c_ext_fp64_global_atomic_add",
    "__opencl_c_ext_fp64_global_atomic_min_max",
    "__opencl_c_ext_fp64_local_atomic_add",
    "__opencl_c_ext_fp64_local_atomic_min_max",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_kernel_clock_scope_device",
    "__opencl_c_kernel_clock_scope_sub_group",
    "__opencl_c_kernel_clock_scope_work_group",
    "__opencl_c_pipes",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

/// The versions of OpenCL C that are supported in full.
pub const C_VERSIONS: &[Versioned] = &[
    ("OpenCL C", V1),
    ("OpenCL C", make_version(1, 1, 0)),
    ("OpenCL C", make_version(1, 2, 0)),
    ("OpenCL C", make_version(2, 0, 0)),
    ("OpenCL C", V3),
    ("OpenCL C", VERSION),
];

pub fn extensions() -> impl Iterator<Item = Versioned> {
    EXTENSIONS.iter().copied()
}

pub fn c_features() -> impl Iterator<Item = Versioned> {
    C_FEATURES.iter().map(|&name| (name, V3))
}

/// Whether an extension or a feature of OpenCL C is offered.
pub fn has(wanted: &str) -> bool {
    extensions().chain(c_features()).any(|(name, _)| name == wanted)
}

pub(crate) fn compiler_target() -> clift_frontend::Target {
    clift_frontend::Target {
        version: 310,
        extensions: extensions().chain(c_features()).map(|(name, _)| name.into()).collect(),
        max_global_variable_size: limits::GLOBAL_VARIABLE as u64,
        fast_fma: machine::has_fma(),
        checks: crate::settings::get().check.unwrap_or_default(),
    }
}
