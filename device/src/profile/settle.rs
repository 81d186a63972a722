//! Cuts what a profile asks for down to a device that Clift can be, so that all which it reports is true.

use super::keys::LIMIT_KEYS;
use super::read::Request;
use crate::description::{Description, FeatureSet};
use crate::features::{CoreFeature, Extension};
use crate::limits::Limits;
use crate::version::Version;

/// An extension or a feature, and one that it cannot do without. A row comes before those that build on it.
const NEEDS: &[(&str, &str)] = &[
    ("pipes", "generic_address_space"),
    ("device_enqueue", "generic_address_space"),
    ("device_enqueue", "program_scope_global_variables"),
    ("fine_grain_buffer_svm", "coarse_grain_buffer_svm"),
    ("fine_grain_system_svm", "fine_grain_buffer_svm"),
    ("svm_atomics", "fine_grain_buffer_svm"),
    ("read_write_images", "images"),
    ("cl_khr_3d_image_writes", "images"),
    ("cl_khr_depth_images", "images"),
    ("cl_khr_image2d_from_buffer", "images"),
    ("cl_khr_srgb_image_writes", "images"),
    ("cl_khr_mipmap_image", "images"),
    ("cl_khr_mipmap_image_writes", "cl_khr_mipmap_image"),
    ("cl_ext_image_requirements_info", "images"),
    ("cl_ext_image_from_buffer", "cl_ext_image_requirements_info"),
    ("cl_ext_image_from_buffer", "cl_khr_image2d_from_buffer"),
    ("cl_ext_image_unorm_int_2_101010", "images"),
    ("cl_khr_egl_image", "images"),
    ("cl_khr_egl_event", "cl_khr_gl_sharing"),
    ("cl_khr_gl_event", "cl_khr_gl_sharing"),
    ("cl_khr_gl_depth_images", "cl_khr_gl_sharing"),
    ("cl_khr_gl_depth_images", "cl_khr_depth_images"),
    ("cl_khr_gl_msaa_sharing", "cl_khr_gl_depth_images"),
    ("cl_khr_external_memory_opaque_fd", "cl_khr_external_memory"),
    ("cl_khr_external_memory", "cl_khr_external_memory_opaque_fd"),
    ("cl_ext_device_fission", "sub_devices"),
    ("cl_intel_device_partition_by_names", "sub_devices"),
    ("cl_khr_command_buffer_multi_device", "cl_khr_command_buffer"),
    ("cl_khr_command_buffer_mutable_dispatch", "cl_khr_command_buffer"),
    ("cl_khr_spirv_extended_debug_info", "cl_khr_il_program"),
    ("cl_khr_spirv_linkonce_odr", "cl_khr_il_program"),
    ("cl_khr_spirv_no_integer_wrap_decoration", "cl_khr_il_program"),
    ("cl_khr_spirv_queries", "cl_khr_il_program"),
    ("cl_khr_work_group_uniform_arithmetic", "work_group_collective_functions"),
    ("cl_intel_required_subgroup_size", "cl_khr_subgroups"),
    ("cl_intel_subgroups", "cl_khr_subgroups"),
    ("cl_khr_subgroup_ballot", "cl_khr_subgroups"),
    ("cl_khr_subgroup_clustered_reduce", "cl_khr_subgroups"),
    ("cl_khr_subgroup_extended_types", "cl_khr_subgroups"),
    ("cl_khr_subgroup_non_uniform_arithmetic", "cl_khr_subgroups"),
    ("cl_khr_subgroup_non_uniform_vote", "cl_khr_subgroups"),
    ("cl_khr_subgroup_rotate", "cl_khr_subgroups"),
    ("cl_khr_subgroup_shuffle", "cl_khr_subgroups"),
    ("cl_khr_subgroup_shuffle_relative", "cl_khr_subgroups"),
];

/// Versions of OpenCL C, and what is no option in them.
const LANGUAGE_NEEDS: &[(Version, &[&str])] = &[
    (Version::new(2, 0, 0), &["generic_address_space", "program_scope_global_variables", "pipes", "device_enqueue"]),
    (Version::new(3, 1, 0), &["cl_khr_subgroups"]),
];

/// Gives the description, and a sentence for each thing that was left out of it.
pub(super) fn settle(request: Request, cpu: &Description) -> (Description, Vec<String>) {
    let Request { mut description, foreign_extensions } = request;
    let mut left_out = Vec::new();
    if !foreign_extensions.is_empty() {
        left_out.push(format!("Clift lacks these extensions: {}", Vec::from_iter(foreign_extensions).join(" ")));
    }
    settle_features(&mut description, &mut left_out);
    settle_limits(&mut description.limits, &cpu.limits, &mut left_out);
    (description, left_out)
}

fn settle_features(description: &mut Description, left_out: &mut Vec<String>) {
    let features = &mut description.features;
    // No loader would list a platform without it.
    features.extensions.insert(Extension::Icd);
    if !description.has_unified_memory && features.core.remove(&CoreFeature::FineGrainSystemSvm) {
        left_out.push("fine_grain_system_svm needs unified_memory".into());
    }
    for &(name, needed) in NEEDS {
        if has(features, name) && !has(features, needed) {
            features.core.retain(|feature| feature.name() != name);
            features.extensions.retain(|extension| extension.name() != name);
            left_out.push(format!("{name} needs {needed}"));
        }
    }
    for &(version, needs) in LANGUAGE_NEEDS {
        if let Some(needed) = needs.iter().find(|needed| !has(features, needed))
            && description.c_versions.contains(&version)
        {
            description.c_versions.retain(|&kept| kept != version);
            left_out.push(format!("OpenCL C {version} needs {needed}"));
        }
    }
}

fn has(features: &FeatureSet, name: &str) -> bool {
    features.core.iter().any(|feature| feature.name() == name)
        || features.extensions.iter().any(|extension| extension.name() == name)
}

fn settle_limits(limits: &mut Limits, cpu: &Limits, left_out: &mut Vec<String>) {
    for key in LIMIT_KEYS {
        let (asked, most) = ((key.get)(limits), (key.get)(cpu));
        if asked > most {
            (key.set)(limits, most);
            left_out.push(format!("{} is {most}, the most that Clift has on this machine, not {asked}", key.name));
        }
    }

    // A file that lowers one limit need not mention those that it bounds.
    limits.allocation = limits.allocation.min(limits.global_memory);
    limits.constant_buffer = limits.constant_buffer.min(limits.allocation);
    limits.image_buffer = limits.image_buffer.min(limits.allocation as usize);
    let groups = &mut limits.groups;
    limits.work_item_sizes = limits.work_item_sizes.map(|size| size.min(groups.max_size));
    groups.preferred_multiple = groups.preferred_multiple.min(1 << groups.max_size.ilog2());
    let sizes = groups.sub_group_sizes();
    if !sizes.contains(&groups.default_sub_group_size) {
        groups.default_sub_group_size = sizes[0];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_need_names_something_that_exists() {
        let of_features = NEEDS.iter().flat_map(|&(name, needed)| [name, needed]);
        let of_languages = LANGUAGE_NEEDS.iter().flat_map(|&(_, needs)| needs.iter().copied());
        for name in of_features.chain(of_languages) {
            assert!(has(&FeatureSet::all(), name), "{name}");
        }
    }
}
