//! Programs in SPIR-V, and what the device says of the languages beside OpenCL C.

use clift_device::{FeatureSet, Version};

use crate::context;
use crate::prelude::*;

pub const CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS: cl_device_info = 0x12B9;
const CL_DEVICE_SPIRV_EXTENSIONS: cl_device_info = 0x12BA;
pub const CL_DEVICE_SPIRV_CAPABILITIES: cl_device_info = 0x12BB;

pub fn device_info(features: &FeatureSet, name: cl_device_info, reply: Reply) -> Result<()> {
    let minor_versions = 0..=features.spirv_minor_version;
    match name {
        CL_DEVICE_IL_VERSION => {
            reply.text(minor_versions.map(|minor| format!("SPIR-V_1.{minor}")).collect::<Vec<_>>().join(" "))
        }
        CL_DEVICE_ILS_WITH_VERSION => {
            reply.versioned(minor_versions.map(|minor| ("SPIR-V", Version::new(1, minor, 0))))
        }
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => {
            reply.each(features.spirv_instruction_sets().map(|set| set.as_ptr()))
        }
        CL_DEVICE_SPIRV_EXTENSIONS => reply.each(features.spirv_extensions().map(|extension| extension.as_ptr())),
        CL_DEVICE_SPIRV_CAPABILITIES => {
            reply.each(features.spirv_capabilities().map(|capability| capability as cl_uint))
        }
        CL_DEVICE_SPIR_VERSIONS => reply.text("1.2"),
        // This is the version that `-cl-std=CLC++` means.
        CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT => reply.value::<cl_version>(make_version(1, 0, 0)),
        _ => reply.unknown(name),
    }
}

pub extern "C" fn create_program(
    context: Handle<Context>,
    il: In<u8>,
    size: usize,
    status: Out<cl_int>,
) -> Handle<Program> {
    boundary::create("clCreateProgramWithIL", context, status, || {
        Program::from_il(&context::alive(context)?, il.required("il", size)?)
    })
}

pub extern "C" fn set_specialization_constant(
    program: Handle<Program>,
    id: cl_uint,
    size: usize,
    value: In<u8>,
) -> cl_int {
    boundary::call("clSetProgramSpecializationConstant", program, || {
        program.get()?.specialize(id, size, || value.required("spec_value", size))
    })
}
