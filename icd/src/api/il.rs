//! Programs in SPIR-V.

use clift_device::{Extension, FeatureSet, Version};

use super::context;
use crate::prelude::*;

/// A device that takes no intermediate language answers these with an empty list.
pub fn device_info(features: &FeatureSet, name: cl_device_info, reply: Reply) -> Option<Result<()>> {
    let minor_versions = (0..=features.spirv_minor_version).filter(|_| features.has_extension(Extension::IlProgram));
    Some(match name {
        CL_DEVICE_IL_VERSION => {
            reply.text(minor_versions.map(|minor| format!("SPIR-V_1.{minor}")).collect::<Vec<_>>().join(" "))
        }
        CL_DEVICE_ILS_WITH_VERSION => {
            reply.versioned(minor_versions.map(|minor| ("SPIR-V", Version::new(1, minor, 0))))
        }
        _ => return None,
    })
}

pub fn create_program(context: Handle<Context>, il: Array<u8>, status: Out<cl_int>) -> Handle<Program> {
    boundary::create("clCreateProgramWithIL", context, status, || {
        Program::from_il(&context::alive(context)?, il.required("il")?)
    })
}

pub fn set_specialization_constant(program: Handle<Program>, id: cl_uint, value: Array<u8>) -> cl_int {
    boundary::call("clSetProgramSpecializationConstant", program, || {
        program.get()?.specialize(id, value.count(), || value.required("spec_value"))
    })
}
