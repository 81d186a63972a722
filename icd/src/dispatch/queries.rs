//! `clGetPlatformInfo` and `clGetDeviceInfo`. The core API answers first, then each extension that the device has.

use clift_device::{Description, Extension};

use crate::api::{self, platform};
use crate::extensions::command_buffer::{buffer, multi_device, mutable};
use crate::extensions::{device_fission, device_uuid, external_memory, languages, semaphore, terminate_context, usm};
use crate::prelude::*;

pub fn platform_info(handle: Handle<Platform>, name: cl_platform_info, reply: Reply) -> cl_int {
    boundary::call("clGetPlatformInfo", Handle::NONE, || {
        platform::check_or_default(handle)?;
        // The loader asks for the suffix while it loads the driver, so the answer needs no description.
        if name == CL_PLATFORM_ICD_SUFFIX_KHR {
            return reply.text("CLIFT");
        }
        platform::info(name, reply)
            .unwrap_or_else(|| ask_extensions(Subject::Platform, platform::description(), name, reply))
    })
}

pub fn device_info(handle: Handle<Device>, name: cl_device_info, reply: Reply) -> cl_int {
    boundary::call("clGetDeviceInfo", handle, || {
        let device = handle.get()?;
        describe_device(&device, device.description(), name, reply)
    })
}

pub(super) fn describe_device(
    device: &Arc<Device>,
    description: &Description,
    name: cl_device_info,
    reply: Reply,
) -> Result<()> {
    let core = api::device_info::info(device, description, name, reply);
    core.unwrap_or_else(|| ask_extensions(Subject::Device(device), description, name, reply))
}

/// What a query asks about.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    Platform,
    Device(&'a Arc<Device>),
}

pub(super) fn ask_extensions(subject: Subject, description: &Description, name: cl_uint, reply: Reply) -> Result<()> {
    let mut extensions = description.features.extensions.iter();
    let answer = extensions.find_map(|&extension| ask(extension, subject, description, name, reply));
    answer.unwrap_or_else(|| reply.unknown(name))
}

/// Gives `None` for a name that is not this extension's.
fn ask(
    extension: Extension,
    subject: Subject,
    description: &Description,
    name: cl_uint,
    reply: Reply,
) -> Option<Result<()>> {
    let features = &description.features;
    match (extension, subject) {
        (Extension::CommandBufferMultiDevice, Subject::Platform) => multi_device::platform_info(name, reply),
        (Extension::ExternalMemory, Subject::Platform) => external_memory::platform_info(features, name, reply),
        (Extension::Semaphore, Subject::Platform) => semaphore::platform_info(name, reply),
        (_, Subject::Platform) => None,

        (Extension::CommandBuffer, Subject::Device(_)) => buffer::device_info(features, name, reply),
        (Extension::CommandBufferMultiDevice, Subject::Device(_)) => multi_device::device_info(name, reply),
        (Extension::MutableDispatch, Subject::Device(_)) => mutable::device_info(name, reply),
        (Extension::DeviceFission, Subject::Device(device)) => device_fission::device_info(device, name, reply),
        (Extension::DeviceUuid, Subject::Device(device)) => device_uuid::device_info(device, name, reply),
        (Extension::ExternalMemory, Subject::Device(_)) => external_memory::device_info(features, name, reply),
        (Extension::Semaphore, Subject::Device(_)) => semaphore::device_info(name, reply),
        (Extension::TerminateContext, Subject::Device(_)) => terminate_context::device_info(name, reply),
        (Extension::UnifiedSharedMemory, Subject::Device(_)) => usm::device_info(name, reply),
        (Extension::CxxForOpenCl, Subject::Device(_)) => languages::cxx_for_opencl(name, reply),
        (Extension::ExtendedVersioning, Subject::Device(_)) => languages::extended_versioning(description, name, reply),
        (Extension::FloatAtomics, Subject::Device(_)) => languages::float_atomics(features, name, reply),
        (Extension::Fp16, Subject::Device(_)) => languages::fp16(description, name, reply),
        (Extension::IntegerDotProduct, Subject::Device(_)) => languages::integer_dot_product(name, reply),
        (Extension::KernelClock, Subject::Device(_)) => languages::kernel_clock(name, reply),
        (Extension::RequiredSubGroupSize, Subject::Device(_)) => {
            languages::required_sub_group_size(description, name, reply)
        }
        (Extension::Spir, Subject::Device(_)) => languages::spir(name, reply),
        (Extension::SpirvQueries, Subject::Device(_)) => languages::spirv_queries(features, name, reply),

        // These have no device queries beside those of the core API.
        (
            Extension::AppleDestructor
            | Extension::ArmPrintf
            | Extension::BufferDeviceAddress
            | Extension::ImmutableMemory
            | Extension::IntelBufferProperties
            | Extension::MigrateMemObject
            | Extension::PartitionByNames
            | Extension::CreateCommandQueue
            | Extension::Icd
            | Extension::InitializeMemory
            | Extension::PriorityHints
            | Extension::SuggestedLocalWorkSize
            | Extension::ThrottleHints
            | Extension::EglEvent
            | Extension::EglImage
            | Extension::ExternalMemoryOpaqueFd
            | Extension::GlDepthImages
            | Extension::GlEvent
            | Extension::GlMsaaSharing
            | Extension::GlSharing
            | Extension::IlProgram
            | Extension::SpirvDebugInfo
            | Extension::SpirvLinkOnce
            | Extension::SpirvNoIntegerWrap
            | Extension::ByteAddressableStore
            | Extension::ExpectAssume
            | Extension::ExtendedBitOps
            | Extension::Fp64
            | Extension::GlobalInt32BaseAtomics
            | Extension::GlobalInt32ExtendedAtomics
            | Extension::Int64BaseAtomics
            | Extension::Int64ExtendedAtomics
            | Extension::LocalInt32BaseAtomics
            | Extension::LocalInt32ExtendedAtomics
            | Extension::ImageFromBuffer
            | Extension::ImageRequirements
            | Extension::ImageUnormInt2101010
            | Extension::Image3dWrites
            | Extension::DepthImages
            | Extension::Image2dFromBuffer
            | Extension::MipmapImage
            | Extension::MipmapImageWrites
            | Extension::SrgbImageWrites
            | Extension::IntelSubGroups
            | Extension::AsyncCopyFence
            | Extension::ExtendedAsyncCopies
            | Extension::SubGroupBallot
            | Extension::SubGroupClusteredReduce
            | Extension::SubGroupExtendedTypes
            | Extension::SubGroupArithmetic
            | Extension::SubGroupVote
            | Extension::SubGroupRotate
            | Extension::SubGroupShuffle
            | Extension::SubGroupShuffleRelative
            | Extension::SubGroups
            | Extension::WorkGroupArithmetic,
            Subject::Device(_),
        ) => None,
    }
}
