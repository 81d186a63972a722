//! Programs in an intermediate language, of which the device takes none.

use crate::prelude::*;

pub fn device_info(name: cl_device_info, reply: Reply) -> Result<()> {
    match name {
        CL_DEVICE_IL_VERSION => reply.text(""),
        _ => reply.versioned([]),
    }
}

pub extern "C" fn create_program(
    context: Handle<Context>,
    _il: In<u8>,
    _size: usize,
    status: Out<cl_int>,
) -> Handle<Program> {
    boundary::create("clCreateProgramWithIL", context, status, || context.get().and_then(|_| unsupported()))
}

pub extern "C" fn set_specialization_constant(
    program: Handle<Program>,
    _id: cl_uint,
    _size: usize,
    _value: In<u8>,
) -> cl_int {
    boundary::call("clSetProgramSpecializationConstant", program, || program.get().and_then(|_| unsupported()))
}

fn unsupported<T>() -> Result<T> {
    bail!(CL_INVALID_OPERATION, "the device takes no intermediate language")
}
