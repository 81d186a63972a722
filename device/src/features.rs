//! The table of extensions, and that of the specification's optional features. `docs/adding-an-extension.md` says what
//! follows from a new row.

use rspirv::spirv::Capability as Spirv;

use crate::row::{Row, extensions, rows};

// Each row has a variant, the extension's name and version, its functions in brackets, and the fields of a `Row`.
extensions! {
    // The host API.
    AppleDestructor "cl_APPLE_SetMemObjectDestructor" (1, 0, 0) [clSetMemObjectDestructorAPPLE] {}
    ArmPrintf "cl_arm_printf" (2, 0, 0) {}
    BufferDeviceAddress "cl_ext_buffer_device_address" (1, 0, 2) [clSetKernelArgDevicePointerEXT] {}
    DeviceFission "cl_ext_device_fission" (1, 0, 0) [clCreateSubDevicesEXT, clRetainDeviceEXT, clReleaseDeviceEXT] {}
    ImmutableMemory "cl_ext_immutable_memory_objects" (1, 0, 0) {}
    MigrateMemObject "cl_ext_migrate_memobject" (1, 0, 0) [clEnqueueMigrateMemObjectEXT] {}
    IntelBufferProperties "cl_intel_create_buffer_with_properties" (1, 0, 0) [clCreateBufferWithPropertiesINTEL] {}
    PartitionByNames "cl_intel_device_partition_by_names" (1, 0, 0) {}
    UnifiedSharedMemory "cl_intel_unified_shared_memory" (1, 1, 0) [
        clHostMemAllocINTEL, clDeviceMemAllocINTEL, clSharedMemAllocINTEL, clMemFreeINTEL, clMemBlockingFreeINTEL,
        clGetMemAllocInfoINTEL, clSetKernelArgMemPointerINTEL, clEnqueueMemFillINTEL, clEnqueueMemsetINTEL,
        clEnqueueMemcpyINTEL, clEnqueueMigrateMemINTEL, clEnqueueMemAdviseINTEL,
    ] {}
    CommandBuffer "cl_khr_command_buffer" (0, 9, 8) [
        clCreateCommandBufferKHR, clRetainCommandBufferKHR, clReleaseCommandBufferKHR, clFinalizeCommandBufferKHR,
        clEnqueueCommandBufferKHR, clGetCommandBufferInfoKHR, clCommandBarrierWithWaitListKHR, clCommandCopyBufferKHR,
        clCommandCopyBufferRectKHR, clCommandCopyBufferToImageKHR, clCommandCopyImageKHR, clCommandCopyImageToBufferKHR,
        clCommandFillBufferKHR, clCommandFillImageKHR, clCommandNDRangeKernelKHR, clCommandSVMMemcpyKHR,
        clCommandSVMMemFillKHR,
    ] {}
    CommandBufferMultiDevice "cl_khr_command_buffer_multi_device" (0, 9, 2) [clRemapCommandBufferKHR] {}
    MutableDispatch "cl_khr_command_buffer_mutable_dispatch" (0, 9, 5) [
        clUpdateMutableCommandsKHR, clGetMutableCommandInfoKHR,
    ] {}
    CreateCommandQueue "cl_khr_create_command_queue" (1, 0, 0) [clCreateCommandQueueWithPropertiesKHR] {}
    DeviceUuid "cl_khr_device_uuid" (1, 0, 0) {}
    ExtendedVersioning "cl_khr_extended_versioning" (1, 0, 0) {}
    Icd "cl_khr_icd" (1, 0, 0) [clIcdGetPlatformIDsKHR] {}
    InitializeMemory "cl_khr_initialize_memory" (1, 0, 0) {}
    PriorityHints "cl_khr_priority_hints" (1, 0, 0) {}
    // The last function belongs to `cl_khr_external_semaphore`, but programs look it up along with the others.
    Semaphore "cl_khr_semaphore" (1, 0, 0) [
        clCreateSemaphoreWithPropertiesKHR, clRetainSemaphoreKHR, clReleaseSemaphoreKHR, clGetSemaphoreInfoKHR,
        clEnqueueSignalSemaphoresKHR, clEnqueueWaitSemaphoresKHR, clGetSemaphoreHandleForTypeKHR,
    ] {}
    SuggestedLocalWorkSize "cl_khr_suggested_local_work_size" (1, 0, 0) [clGetKernelSuggestedLocalWorkSizeKHR] {}
    TerminateContext "cl_khr_terminate_context" (1, 0, 0) [clTerminateContextKHR] {}
    ThrottleHints "cl_khr_throttle_hints" (1, 0, 0) {}

    // Sharing with other APIs.
    EglEvent "cl_khr_egl_event" (1, 0, 0) [clCreateEventFromEGLSyncKHR] {}
    EglImage "cl_khr_egl_image" (1, 0, 0) [
        clCreateFromEGLImageKHR, clEnqueueAcquireEGLObjectsKHR, clEnqueueReleaseEGLObjectsKHR,
    ] {}
    ExternalMemory "cl_khr_external_memory" (1, 0, 1) [
        clEnqueueAcquireExternalMemObjectsKHR, clEnqueueReleaseExternalMemObjectsKHR,
    ] {}
    ExternalMemoryOpaqueFd "cl_khr_external_memory_opaque_fd" (1, 0, 0) {}
    GlDepthImages "cl_khr_gl_depth_images" (1, 0, 0) {}
    GlEvent "cl_khr_gl_event" (1, 0, 0) [clCreateEventFromGLsyncKHR] {}
    GlMsaaSharing "cl_khr_gl_msaa_sharing" (1, 0, 0) {}
    GlSharing "cl_khr_gl_sharing" (1, 0, 0) [
        clGetGLContextInfoKHR, clCreateFromGLBuffer, clCreateFromGLTexture, clCreateFromGLTexture2D,
        clCreateFromGLTexture3D, clCreateFromGLRenderbuffer, clGetGLObjectInfo, clGetGLTextureInfo,
        clEnqueueAcquireGLObjects, clEnqueueReleaseGLObjects,
    ] {}

    // Languages beside OpenCL C.
    CxxForOpenCl "cl_ext_cxx_for_opencl" (1, 0, 0) {}
    IlProgram "cl_khr_il_program" (1, 0, 0) [clCreateProgramWithILKHR] {}
    Spir "cl_khr_spir" (1, 0, 0) {}
    SpirvDebugInfo "cl_khr_spirv_extended_debug_info" (1, 0, 0) { instruction_sets: [c"OpenCL.DebugInfo.100"] }
    SpirvLinkOnce "cl_khr_spirv_linkonce_odr" (1, 0, 0) { spirv_extensions: [c"SPV_KHR_linkonce_odr"] }
    SpirvNoIntegerWrap "cl_khr_spirv_no_integer_wrap_decoration" (1, 0, 0) {
        spirv_extensions: [c"SPV_KHR_no_integer_wrap_decoration"],
    }
    SpirvQueries "cl_khr_spirv_queries" (1, 0, 0) {}

    // Types and arithmetic.
    ByteAddressableStore "cl_khr_byte_addressable_store" (1, 0, 0) {}
    ExpectAssume "cl_khr_expect_assume" (1, 0, 0) {
        capabilities: [Spirv::ExpectAssumeKHR],
        spirv_extensions: [c"SPV_KHR_expect_assume"],
    }
    ExtendedBitOps "cl_khr_extended_bit_ops" (1, 0, 0) {
        capabilities: [Spirv::BitInstructions],
        spirv_extensions: [c"SPV_KHR_bit_instructions"],
    }
    Fp16 "cl_khr_fp16" (1, 0, 0) { capabilities: [Spirv::Float16] }
    Fp64 "cl_khr_fp64" (1, 0, 0) { macros: ["__opencl_c_fp64"], capabilities: [Spirv::Float64] }
    IntegerDotProduct "cl_khr_integer_dot_product" (2, 0, 0) {
        macros: ["__opencl_c_integer_dot_product_input_4x8bit", "__opencl_c_integer_dot_product_input_4x8bit_packed"],
        capabilities: [Spirv::DotProduct, Spirv::DotProductInput4x8Bit, Spirv::DotProductInput4x8BitPacked],
        spirv_extensions: [c"SPV_KHR_integer_dot_product"],
    }
    KernelClock "cl_khr_kernel_clock" (1, 0, 0) {
        macros: [
            "__opencl_c_kernel_clock_scope_device",
            "__opencl_c_kernel_clock_scope_sub_group",
            "__opencl_c_kernel_clock_scope_work_group",
        ],
        capabilities: [Spirv::ShaderClockKHR],
        spirv_extensions: [c"SPV_KHR_shader_clock"],
    }

    // Atomics.
    FloatAtomics "cl_ext_float_atomics" (1, 0, 0) {
        macros: [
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
        ],
        capabilities: [
            Spirv::AtomicFloat16AddEXT, Spirv::AtomicFloat16MinMaxEXT,
            Spirv::AtomicFloat32AddEXT, Spirv::AtomicFloat32MinMaxEXT,
            Spirv::AtomicFloat64AddEXT, Spirv::AtomicFloat64MinMaxEXT,
        ],
        spirv_extensions: [
            c"SPV_EXT_shader_atomic_float16_add",
            c"SPV_EXT_shader_atomic_float_add",
            c"SPV_EXT_shader_atomic_float_min_max",
        ],
    }
    GlobalInt32BaseAtomics "cl_khr_global_int32_base_atomics" (1, 0, 0) {}
    GlobalInt32ExtendedAtomics "cl_khr_global_int32_extended_atomics" (1, 0, 0) {}
    Int64BaseAtomics "cl_khr_int64_base_atomics" (1, 0, 0) { capabilities: [Spirv::Int64Atomics] }
    Int64ExtendedAtomics "cl_khr_int64_extended_atomics" (1, 0, 0) {}
    LocalInt32BaseAtomics "cl_khr_local_int32_base_atomics" (1, 0, 0) {}
    LocalInt32ExtendedAtomics "cl_khr_local_int32_extended_atomics" (1, 0, 0) {}

    // Images.
    ImageFromBuffer "cl_ext_image_from_buffer" (1, 0, 0) {}
    ImageRequirements "cl_ext_image_requirements_info" (0, 5, 0) [clGetImageRequirementsInfoEXT] {}
    ImageUnormInt2101010 "cl_ext_image_unorm_int_2_101010" (1, 0, 0) {
        macros: ["__opencl_c_ext_image_unorm_int_2_101010"],
    }
    Image3dWrites "cl_khr_3d_image_writes" (1, 0, 0) { macros: ["__opencl_c_3d_image_writes"] }
    DepthImages "cl_khr_depth_images" (1, 0, 0) {}
    Image2dFromBuffer "cl_khr_image2d_from_buffer" (1, 0, 0) {}
    MipmapImage "cl_khr_mipmap_image" (1, 0, 0) { capabilities: [Spirv::ImageMipmap] }
    MipmapImageWrites "cl_khr_mipmap_image_writes" (1, 0, 0) {}
    SrgbImageWrites "cl_khr_srgb_image_writes" (1, 0, 0) {}

    // Groups and sub-groups.
    RequiredSubGroupSize "cl_intel_required_subgroup_size" (1, 0, 0) {}
    IntelSubGroups "cl_intel_subgroups" (1, 0, 0) {
        capabilities: [Spirv::SubgroupBufferBlockIOINTEL, Spirv::SubgroupImageBlockIOINTEL, Spirv::SubgroupShuffleINTEL],
        spirv_extensions: [c"SPV_INTEL_subgroups"],
    }
    AsyncCopyFence "cl_khr_async_work_group_copy_fence" (1, 0, 0) {}
    ExtendedAsyncCopies "cl_khr_extended_async_copies" (1, 0, 0) {}
    SubGroupBallot "cl_khr_subgroup_ballot" (1, 0, 0) { capabilities: [Spirv::GroupNonUniformBallot] }
    SubGroupClusteredReduce "cl_khr_subgroup_clustered_reduce" (1, 0, 0) {
        capabilities: [Spirv::GroupNonUniformClustered],
    }
    SubGroupExtendedTypes "cl_khr_subgroup_extended_types" (1, 0, 0) {}
    SubGroupArithmetic "cl_khr_subgroup_non_uniform_arithmetic" (1, 0, 0) {
        capabilities: [Spirv::GroupNonUniformArithmetic],
    }
    SubGroupVote "cl_khr_subgroup_non_uniform_vote" (1, 0, 0) {
        capabilities: [Spirv::GroupNonUniform, Spirv::GroupNonUniformVote],
    }
    SubGroupRotate "cl_khr_subgroup_rotate" (1, 0, 0) {
        capabilities: [Spirv::GroupNonUniformRotateKHR],
        spirv_extensions: [c"SPV_KHR_subgroup_rotate"],
    }
    SubGroupShuffle "cl_khr_subgroup_shuffle" (1, 0, 0) { capabilities: [Spirv::GroupNonUniformShuffle] }
    SubGroupShuffleRelative "cl_khr_subgroup_shuffle_relative" (1, 0, 0) {
        capabilities: [Spirv::GroupNonUniformShuffleRelative],
    }
    SubGroups "cl_khr_subgroups" (1, 0, 0) [clGetKernelSubGroupInfoKHR] {
        macros: ["__opencl_c_subgroups"],
        capabilities: [Spirv::SubgroupDispatch],
    }
    WorkGroupArithmetic "cl_khr_work_group_uniform_arithmetic" (1, 0, 0) {
        capabilities: [Spirv::GroupUniformArithmeticKHR],
        spirv_extensions: [c"SPV_KHR_uniform_group_instructions"],
    }
}

rows! {
    /// A part of the core specification that a device may lack, and that no extension stands for.
    CoreFeature {
        AcquireReleaseAtomics "atomic_order_acq_rel" { macros: ["__opencl_c_atomic_order_acq_rel"] }
        SequentiallyConsistentAtomics "atomic_order_seq_cst" { macros: ["__opencl_c_atomic_order_seq_cst"] }
        DeviceScopeAtomics "atomic_scope_device" { macros: ["__opencl_c_atomic_scope_device"] }
        AllDevicesScopeAtomics "atomic_scope_all_devices" { macros: ["__opencl_c_atomic_scope_all_devices"] }
        DeviceEnqueue "device_enqueue" { macros: ["__opencl_c_device_enqueue"], capabilities: [Spirv::DeviceEnqueue] }
        GenericAddressSpace "generic_address_space" { macros: ["__opencl_c_generic_address_space"], capabilities: [Spirv::GenericPointer] }
        GlobalVariables "program_scope_global_variables" { macros: ["__opencl_c_program_scope_global_variables"] }
        Images "images" {
            macros: ["__opencl_c_images"],
            capabilities: [
                Spirv::Image1D, Spirv::ImageBasic, Spirv::ImageBuffer,
                Spirv::LiteralSampler, Spirv::Sampled1D, Spirv::SampledBuffer,
            ],
        }
        ReadWriteImages "read_write_images" { macros: ["__opencl_c_read_write_images"], capabilities: [Spirv::ImageReadWrite] }
        Pipes "pipes" { macros: ["__opencl_c_pipes"], capabilities: [Spirv::Pipes] }
        WorkGroupCollectives "work_group_collective_functions" { macros: ["__opencl_c_work_group_collective_functions"], capabilities: [Spirv::Groups] }

        // Kernels' languages show nothing of these.
        NonUniformGroups "non_uniform_work_groups" {}
        NativeKernels "native_kernels" {}
        CoarseGrainSvm "coarse_grain_buffer_svm" {}
        FineGrainBufferSvm "fine_grain_buffer_svm" {}
        FineGrainSystemSvm "fine_grain_system_svm" {}
        SvmAtomics "svm_atomics" {}
        OutOfOrderQueues "out_of_order_queues" {}
        SubDevices "sub_devices" {}
        BuiltInKernels "built_in_kernels" {}
    }
}

/// What every device of the full profile has.
pub(crate) const REQUIRED: Row = Row {
    macros: &["__opencl_c_int64"],
    capabilities: &[
        Spirv::Addresses,
        Spirv::Float16Buffer,
        Spirv::Int8,
        Spirv::Int16,
        Spirv::Int64,
        Spirv::Kernel,
        Spirv::Linkage,
        Spirv::Vector16,
    ],
    spirv_extensions: &[c"SPV_KHR_non_semantic_info"],
    instruction_sets: &[c"OpenCL.std"],
};

/// What DPC++ puts in its modules whatever the device is. No extension of OpenCL stands for it.
pub(crate) const FOR_SYCL: Row = Row {
    capabilities: &[
        Spirv::ArithmeticFenceEXT,
        Spirv::FPFastMathModeINTEL,
        Spirv::MemoryAccessAliasingINTEL,
        Spirv::OptNoneEXT,
        Spirv::UnstructuredLoopControlsINTEL,
    ],
    spirv_extensions: &[
        c"SPV_EXT_arithmetic_fence",
        c"SPV_EXT_optnone",
        c"SPV_EXT_relaxed_printf_string_address_space",
        c"SPV_INTEL_arithmetic_fence",
        c"SPV_INTEL_fp_fast_math_mode",
        c"SPV_INTEL_memory_access_aliasing",
        c"SPV_INTEL_optnone",
        c"SPV_INTEL_unstructured_loop_controls",
    ],
    ..Row::EMPTY
};
