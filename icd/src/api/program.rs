//! Making, building, compiling and linking programs.

use clift_runtime::program::{BuildJob, Header, Origin};

use super::context;
use crate::boundary::{Callback, Notify, ObjectFunction, reference_counting};
use crate::prelude::*;

reference_counting!(Program, "Program");

#[expect(unsafe_code)]
pub fn create_with_source(
    context: Handle<Context>,
    Parallel((strings, lengths)): Parallel<(Array<UnknownLength<u8>>, Array<usize>)>,
    status: Out<cl_int>,
) -> Handle<Program> {
    boundary::create("clCreateProgramWithSource", context, status, || {
        let context = context::alive(context)?;
        let mut source = Vec::new();
        for (index, string) in strings.required("strings")?.iter().enumerate() {
            const NAME: &str = "an element of strings";
            match lengths.get(index) {
                // SAFETY: a string with no length has a terminator.
                None | Some(0) => source.extend(unsafe { string.terminated() }.required(NAME)?),
                Some(&length) => {
                    // SAFETY: this is the string's own length.
                    let bytes = unsafe { string.with_length(length) };
                    // Programs often count the terminator in a length, or give the size of a whole buffer.
                    source.extend(bytes.required(NAME)?.iter().take_while(|&&byte| byte != 0));
                }
            }
        }
        Program::from_source(&context, source)
    })
}

/// For each device, a binary's length and bytes, and the place for its status.
type Binaries = Parallel<(Array<Handle<Device>>, Array<usize>, Array<UnknownLength<u8>>, OutArray<cl_int>)>;

#[expect(unsafe_code)]
pub fn create_with_binary(
    context: Handle<Context>,
    Parallel((devices, lengths, binaries, binary_status)): Binaries,
    status: Out<cl_int>,
) -> Handle<Program> {
    boundary::create("clCreateProgramWithBinary", context, status, || {
        let context = context::alive(context)?;
        let devices = boundary::get_all(devices.required("device_list")?)?;
        devices.iter().try_for_each(|device| context.check_device(device))?;
        let mut parsed = Vec::new();
        for (binary, &length) in binaries.required("binaries")?.iter().zip(lengths.required("lengths")?) {
            // SAFETY: this is the binary's own length.
            let bytes = unsafe { binary.with_length(length) };
            parsed.push(bytes.required("a binary").and_then(Program::parse_binary));
        }
        binary_status.set_each(parsed.iter().map(|binary| binary.as_ref().map_or_else(|it| it.code, |_| CL_SUCCESS)));
        let binaries = parsed.into_iter().collect::<Result<Vec<_>>>()?;
        Program::from_binaries(context, devices.into_iter().zip(binaries).collect())
    })
}

pub fn create_with_built_in_kernels(
    context: Handle<Context>,
    devices: Array<Handle<Device>>,
    names: Text,
    status: Out<cl_int>,
) -> Handle<Program> {
    boundary::create("clCreateProgramWithBuiltInKernels", context, status, || {
        let context = context::alive(context)?;
        let devices = boundary::get_all(devices.required("device_list")?)?;
        let names = String::from_utf8_lossy(names.required("kernel_names")?);
        Program::from_built_in_kernels(&context, &devices, &names)
    })
}

fn device_list(devices: Array<Handle<Device>>) -> Result<Vec<Arc<Device>>> {
    boundary::get_all(devices.list("device_list", CL_INVALID_VALUE)?)
}

/// With a callback, the job runs in the background.
fn run(job: BuildJob, callback: Option<Callback<ObjectFunction>>) -> Result<()> {
    let Some(callback) = callback else { return job.run() };
    job.run_in_background(move |program| callback.call(Handle::of(program)));
    Ok(())
}

pub fn build(
    program: Handle<Program>,
    devices: Array<Handle<Device>>,
    options: Text,
    notify: Notify<ObjectFunction>,
) -> cl_int {
    boundary::call("clBuildProgram", program, || {
        let program = program.get()?;
        let devices = device_list(devices)?;
        let callback = notify.optional()?;
        run(program.begin_build(&devices, options.optional().unwrap_or_default())?, callback)
    })
}

fn header(program: Handle<Program>, name: &Text, context: &Context) -> Result<Header> {
    let program = program.get_in("a program in input_headers", context)?;
    let Origin::Source(source) = program.origin() else {
        bail!(CL_INVALID_OPERATION, "a program in input_headers has no source")
    };
    Ok(Header { name: name.required("a header's name")?.into(), source: source.clone() })
}

pub fn compile(
    program: Handle<Program>,
    devices: Array<Handle<Device>>,
    options: Text,
    Parallel((headers, header_names)): Parallel<(Array<Handle<Program>>, Array<Text>)>,
    notify: Notify<ObjectFunction>,
) -> cl_int {
    boundary::call("clCompileProgram", program, || {
        let program = program.get()?;
        let devices = device_list(devices)?;
        let callback = notify.optional()?;
        let names = header_names.list("header_include_names", CL_INVALID_VALUE)?;
        let headers = headers.list("input_headers", CL_INVALID_VALUE)?;
        let headers = headers
            .iter()
            .zip(names)
            .map(|(&source, name)| header(source, name, program.context()))
            .collect::<Result<_>>()?;
        run(program.begin_compile(&devices, options.optional().unwrap_or_default(), headers)?, callback)
    })
}

/// A link that began gives its program even if it fails, since the log is there.
pub fn link(
    context: Handle<Context>,
    devices: Array<Handle<Device>>,
    options: Text,
    inputs: Array<Handle<Program>>,
    notify: Notify<ObjectFunction>,
    status: Out<cl_int>,
) -> Handle<Program> {
    let mut linked = Handle::default();
    status.set(boundary::call("clLinkProgram", context, || {
        let context = context::alive(context)?;
        let devices = device_list(devices)?;
        let inputs = boundary::get_all(inputs.required("input_programs")?)?;
        let callback = notify.optional()?;
        let job = Program::begin_link(&context, &devices, options.optional().unwrap_or_default(), &inputs)?;
        linked = Handle::give(job.program().clone());
        run(job, callback)
    }));
    linked
}

pub fn set_release_callback(program: Handle<Program>, _notify: Notify<ObjectFunction>) -> cl_int {
    boundary::call("clSetProgramReleaseCallback", program, || {
        program.get()?;
        bail!(CL_INVALID_OPERATION, "program-scope variables have no destructors")
    })
}
