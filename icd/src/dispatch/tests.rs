//! What a device reports when it lacks features. The CPU has them all, so no test through the loader can see this.

use clift_device::{CoreFeature, Description, Extension, Version};

use super::by_name::look_up;
use super::queries::{Subject, ask_extensions, describe_device};
use crate::extensions::languages::*;
use crate::prelude::*;

fn full() -> Description {
    Device::root().description().clone()
}

/// A device with nothing optional.
fn minimal() -> Description {
    let mut description = full();
    description.features.core.clear();
    description.features.extensions.clear();
    description.c_versions.retain(|version| version.major != 2);
    description.has_unified_memory = false;
    description
}

fn without(extension: Extension) -> Description {
    let mut description = full();
    description.features.extensions.remove(&extension);
    description
}

fn ask(description: &Description, name: cl_device_info) -> Result<Vec<u8>, cl_int> {
    Reply::capture(|reply| describe_device(Device::root(), description, name, reply)).map_err(|error| error.code)
}

fn bits(description: &Description, name: cl_device_info) -> cl_bitfield {
    cl_bitfield::from_ne_bytes(ask(description, name).unwrap().try_into().unwrap())
}

/// The core queries that the full device answers with something and this one with a zero of the same size.
fn zeroed(description: &Description) -> Vec<cl_device_info> {
    let full = full();
    let is_zeroed = |&name: &cl_device_info| match (ask(&full, name), ask(description, name)) {
        (Ok(before), Ok(after)) => before != after && after == vec![0; before.len()],
        _ => false,
    };
    (CL_DEVICE_TYPE..=CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED).filter(is_zeroed).collect()
}

#[track_caller]
fn assert_zeroes(description: &Description, names: &[cl_device_info]) {
    let mut names = names.to_vec();
    names.sort_unstable();
    assert_eq!(zeroed(description), names);
}

#[test]
fn a_missing_feature_zeroes_its_own_queries_and_no_others() {
    let check = |feature, names: &[cl_device_info]| {
        let mut description = full();
        description.features.core.remove(&feature);
        assert_zeroes(&description, names);
    };
    check(
        CoreFeature::DeviceEnqueue,
        &[
            CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES,
            CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES,
            CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE,
            CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE,
            CL_DEVICE_MAX_ON_DEVICE_QUEUES,
            CL_DEVICE_MAX_ON_DEVICE_EVENTS,
        ],
    );
    check(
        CoreFeature::Pipes,
        &[
            CL_DEVICE_PIPE_SUPPORT,
            CL_DEVICE_MAX_PIPE_ARGS,
            CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS,
            CL_DEVICE_PIPE_MAX_PACKET_SIZE,
        ],
    );
    check(
        CoreFeature::Images,
        &[
            CL_DEVICE_IMAGE_SUPPORT,
            CL_DEVICE_MAX_READ_IMAGE_ARGS,
            CL_DEVICE_MAX_WRITE_IMAGE_ARGS,
            CL_DEVICE_MAX_SAMPLERS,
            CL_DEVICE_IMAGE2D_MAX_WIDTH,
            CL_DEVICE_IMAGE2D_MAX_HEIGHT,
            CL_DEVICE_IMAGE3D_MAX_WIDTH,
            CL_DEVICE_IMAGE3D_MAX_HEIGHT,
            CL_DEVICE_IMAGE3D_MAX_DEPTH,
            CL_DEVICE_IMAGE_MAX_BUFFER_SIZE,
            CL_DEVICE_IMAGE_MAX_ARRAY_SIZE,
        ],
    );
    check(CoreFeature::ReadWriteImages, &[CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS]);
    check(
        CoreFeature::GlobalVariables,
        &[CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE],
    );
    check(CoreFeature::GenericAddressSpace, &[CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT]);
    check(CoreFeature::NonUniformGroups, &[CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT]);
    check(CoreFeature::WorkGroupCollectives, &[CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT]);
}

#[test]
fn a_missing_extension_zeroes_the_core_queries_that_stand_for_it() {
    let check = |extension, names: &[cl_device_info]| assert_zeroes(&without(extension), names);
    check(
        Extension::Fp64,
        &[CL_DEVICE_DOUBLE_FP_CONFIG, CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE],
    );
    check(Extension::Fp16, &[CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF]);
    check(Extension::SubGroups, &[CL_DEVICE_MAX_NUM_SUB_GROUPS, CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS]);
    check(Extension::Image2dFromBuffer, &[CL_DEVICE_IMAGE_PITCH_ALIGNMENT, CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT]);
}

#[test]
fn a_minimal_device_reports_what_the_specification_requires() {
    let minimal = minimal();
    let atomics = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;
    assert_eq!(bits(&minimal, CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES), atomics);
    let fences = atomics | CL_DEVICE_ATOMIC_ORDER_ACQ_REL;
    assert_eq!(bits(&minimal, CL_DEVICE_ATOMIC_FENCE_CAPABILITIES) & fences, fences);
    assert_eq!(bits(&minimal, CL_DEVICE_SVM_CAPABILITIES), 0);
    assert_eq!(bits(&minimal, CL_DEVICE_EXECUTION_CAPABILITIES), CL_EXEC_KERNEL);
    assert_eq!(ask(&minimal, CL_DEVICE_HOST_UNIFIED_MEMORY).unwrap(), CL_FALSE.to_ne_bytes());
    assert_eq!(ask(&minimal, CL_DEVICE_OPENCL_C_VERSION).unwrap(), b"OpenCL C 1.2 Clift\0");
    assert_eq!(ask(&minimal, CL_DEVICE_EXTENSIONS).unwrap(), b"\0");
    assert_eq!(ask(&minimal, CL_DEVICE_IL_VERSION).unwrap(), b"\0");
    assert_eq!(ask(&minimal, CL_DEVICE_ILS_WITH_VERSION).unwrap(), b"");
}

#[test]
fn the_version_string_follows_the_description() {
    let older = Description { version: Version::new(3, 0, 0), ..full() };
    assert!(ask(&older, CL_DEVICE_VERSION).unwrap().starts_with(b"OpenCL 3.0 Clift "));
}

#[test]
fn float_atomics_follow_the_types_of_the_device() {
    let no_doubles = without(Extension::Fp64);
    assert_eq!(bits(&no_doubles, CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT), 0);
    assert_ne!(bits(&no_doubles, CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT), 0);
    assert_eq!(bits(&without(Extension::Fp16), CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT), 0);
}

#[test]
fn a_missing_extension_has_no_queries() {
    for (extension, name) in [
        (Extension::CommandBuffer, CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR),
        (Extension::DeviceFission, CL_DEVICE_PARTITION_TYPES_EXT),
        (Extension::DeviceUuid, CL_DEVICE_UUID_KHR),
        (Extension::FloatAtomics, CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT),
        (Extension::Fp16, CL_DEVICE_HALF_FP_CONFIG),
        (Extension::KernelClock, CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR),
        (Extension::Semaphore, CL_DEVICE_SEMAPHORE_TYPES_KHR),
        (Extension::UnifiedSharedMemory, CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL),
    ] {
        assert!(ask(&full(), name).is_ok(), "{extension:?}");
        assert_eq!(ask(&without(extension), name), Err(CL_INVALID_VALUE), "{extension:?}");
    }
    let platform_answers = |description: &Description| {
        let name = CL_PLATFORM_SEMAPHORE_TYPES_KHR;
        Reply::capture(|reply| ask_extensions(Subject::Platform, description, name, reply)).is_ok()
    };
    assert!(platform_answers(&full()));
    assert!(!platform_answers(&without(Extension::Semaphore)));
}

#[test]
fn a_missing_extension_has_no_functions() {
    let description = without(Extension::Semaphore);
    assert_eq!(look_up("clRetainSemaphoreKHR", || &description), None);
    assert!(look_up("clTerminateContextKHR", || &description).is_some());
}

#[test]
fn the_loader_finds_its_function_without_a_description() {
    assert!(look_up("clIcdGetPlatformIDsKHR", || panic!("the device was asked for")).is_some());
}
