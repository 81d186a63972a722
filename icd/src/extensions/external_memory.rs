//! The queries of `cl_khr_external_memory`.

use clift_device::{Extension, FeatureSet};

use crate::prelude::*;

fn handle_types(features: &FeatureSet, reply: Reply) -> Result<()> {
    let has_descriptors = features.has_extension(Extension::ExternalMemoryOpaqueFd);
    reply.each(has_descriptors.then_some(CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR))
}

pub fn platform_info(features: &FeatureSet, name: cl_platform_info, reply: Reply) -> Option<Result<()>> {
    (name == CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR).then(|| handle_types(features, reply))
}

/// Every imported image is linear.
pub fn device_info(features: &FeatureSet, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    let is_ours = matches!(
        name,
        CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR
            | CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR
    );
    is_ours.then(|| handle_types(features, reply))
}
