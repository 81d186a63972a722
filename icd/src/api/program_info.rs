//! Queries of programs and their builds.

use clift_runtime::program::{Binary, Origin};

use crate::prelude::*;

pub fn info(handle: Handle<Program>, name: cl_program_info, reply: Reply) -> cl_int {
    boundary::call("clGetProgramInfo", handle, || {
        let program = handle.get()?;
        match name {
            CL_PROGRAM_REFERENCE_COUNT => reply.value(handle.reference_count()),
            CL_PROGRAM_CONTEXT => reply.value(Handle::of(program.context())),
            CL_PROGRAM_NUM_DEVICES => reply.value(program.devices().len() as cl_uint),
            CL_PROGRAM_DEVICES => reply.each(program.devices().iter().map(Handle::of)),
            CL_PROGRAM_SOURCE => match program.origin() {
                Origin::Source(source) => reply.text(source),
                _ => reply.text(""),
            },
            CL_PROGRAM_IL => match program.origin() {
                Origin::Il(il) => reply.slice(&il.bytes),
                _ => reply.slice::<u8>(&[]),
            },
            CL_PROGRAM_BINARY_SIZES => {
                reply.each::<usize>(program.complete_binaries()?.iter().map(|it| bytes(it).len()))
            }
            CL_PROGRAM_BINARIES => copy_binaries(&program, reply),
            CL_PROGRAM_NUM_KERNELS => reply.value::<usize>(program.executable()?.kernel_names().count()),
            CL_PROGRAM_KERNEL_NAMES => reply.joined(program.executable()?.kernel_names(), ";"),
            CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT => reply.boolean(program.executable()?.has_constructors()),
            CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => reply.boolean(program.executable()?.has_destructors()),
            _ => reply.unknown(name),
        }
    })
}

fn bytes(binary: &Option<Binary>) -> &[u8] {
    binary.as_ref().map(Binary::bytes).unwrap_or_default()
}

#[expect(unsafe_code)]
fn copy_binaries(program: &Program, reply: Reply) -> Result<()> {
    let binaries = program.complete_binaries()?;
    // SAFETY: the host has room for the sizes that `CL_PROGRAM_BINARY_SIZES` gives, which are those of these binaries.
    unsafe { reply.scatter(&binaries.iter().map(bytes).collect::<Vec<_>>()) }
}

pub fn build_info(
    program: Handle<Program>,
    device: Handle<Device>,
    name: cl_program_build_info,
    reply: Reply,
) -> cl_int {
    boundary::call("clGetProgramBuildInfo", program, || {
        let build = program.get()?.build_for(&*device.get()?)?;
        match name {
            CL_PROGRAM_BUILD_STATUS => reply.value::<cl_build_status>(build.status),
            CL_PROGRAM_BUILD_OPTIONS => reply.text(build.options),
            CL_PROGRAM_BUILD_LOG => reply.text(build.log),
            CL_PROGRAM_BINARY_TYPE => {
                reply.value(build.binary.map_or(CL_PROGRAM_BINARY_TYPE_NONE, |it| it.kind() as cl_program_binary_type))
            }
            CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
                reply.value(build.executable.map_or(0, |it| it.global_variables_size() as usize))
            }
            _ => reply.unknown(name),
        }
    })
}
