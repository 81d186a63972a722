//! Making, building, compiling and linking programs.

use clift_runtime::program::{BuildJob, Header, Origin};

use crate::context;
use crate::handles::{self, reference_counting};
use crate::prelude::*;

type Notify = Option<extern "C" fn(Handle<Program>, UserData)>;

reference_counting!(Program, "Program");

pub extern "C" fn create_with_source(
    context: Handle<Context>,
    count: cl_uint,
    strings: In<In<c_char>>,
    lengths: In<usize>,
    status: Out<cl_int>,
) -> Handle<Program> {
    boundary::create("clCreateProgramWithSource", context, status, || {
        let context = context::alive(context)?;
        let mut source = Vec::new();
        for (index, string) in strings.required("strings", count as usize)?.iter().enumerate() {
            let start = string.cast::<u8>();
            let bytes = match lengths.at(index) {
                None | Some(0) => string.required_text("an element of strings")?,
                Some(length) => start.required("an element of strings", length)?,
            };
            // Programs often count the terminator in a length, or give the size of a whole buffer.
            source.extend(bytes.iter().take_while(|&&byte| byte != 0));
        }
        Program::from_source(&context, source)
    })
}

pub extern "C" fn create_with_binary(
    context: Handle<Context>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    lengths: In<usize>,
    binaries: In<In<u8>>,
    binary_status: Out<cl_int>,
    status: Out<cl_int>,
) -> Handle<Program> {
    boundary::create("clCreateProgramWithBinary", context, status, || {
        let (context, count) = (context::alive(context)?, count as usize);
        let devices = handles::get_all(devices.required("device_list", count)?)?;
        devices.iter().try_for_each(|device| context.check_device(device))?;
        let parse = |(bytes, &length): (&In<u8>, &usize)| Program::parse_binary(bytes.required("a binary", length)?);
        let given = binaries.required("binaries", count)?.iter().zip(lengths.required("lengths", count)?);
        let parsed: Vec<_> = given.map(parse).collect();
        binary_status.set_each(parsed.iter().map(|binary| binary.as_ref().map_or_else(|it| it.code, |_| CL_SUCCESS)));
        let binaries = parsed.into_iter().collect::<Result<Vec<_>>>()?;
        Program::from_binaries(context, devices.into_iter().zip(binaries).collect())
    })
}

pub extern "C" fn create_with_built_in_kernels(
    context: Handle<Context>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    names: In<c_char>,
    status: Out<cl_int>,
) -> Handle<Program> {
    boundary::create("clCreateProgramWithBuiltInKernels", context, status, || {
        let context = context::alive(context)?;
        let devices = handles::get_all(devices.required("device_list", count as usize)?)?;
        let names = String::from_utf8_lossy(names.required_text("kernel_names")?);
        Program::from_built_in_kernels(&context, &devices, &names)
    })
}

fn device_list(count: cl_uint, devices: In<Handle<Device>>) -> Result<Vec<Arc<Device>>> {
    handles::get_all(devices.list("device_list", count, CL_INVALID_VALUE)?)
}

/// With a callback, the job runs in the background.
fn run(job: BuildJob, notify: Notify, data: UserData) -> Result<()> {
    let Some(notify) = notify else { return job.run() };
    job.run_in_background(move |program| notify(Handle::of(program), data));
    Ok(())
}

pub extern "C" fn build(
    program: Handle<Program>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    options: In<c_char>,
    notify: Notify,
    data: UserData,
) -> cl_int {
    boundary::call("clBuildProgram", program, || {
        let (program, devices) = (program.get()?, device_list(count, devices)?);
        data.check_has_callback(&notify)?;
        run(program.begin_build(&devices, options.text().unwrap_or_default())?, notify, data)
    })
}

pub extern "C" fn compile(
    program: Handle<Program>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    options: In<c_char>,
    header_count: cl_uint,
    headers: In<Handle<Program>>,
    header_names: In<In<c_char>>,
    notify: Notify,
    data: UserData,
) -> cl_int {
    boundary::call("clCompileProgram", program, || {
        let (program, devices) = (program.get()?, device_list(count, devices)?);
        data.check_has_callback(&notify)?;
        let header = |(header, name): (&Handle<Program>, &In<c_char>)| match header
            .get_in("a program in input_headers", program.context())?
            .origin()
        {
            Origin::Source(source) => {
                Ok(Header { name: name.required_text("a header's name")?.into(), source: source.clone() })
            }
            _ => bail!(CL_INVALID_OPERATION, "a program in input_headers has no source"),
        };
        let names = header_names.list("header_include_names", header_count, CL_INVALID_VALUE)?;
        let headers = headers.list("input_headers", header_count, CL_INVALID_VALUE)?;
        let headers = headers.iter().zip(names).map(header).collect::<Result<_>>()?;
        run(program.begin_compile(&devices, options.text().unwrap_or_default(), headers)?, notify, data)
    })
}

/// A link that began gives its program even if it fails, since the log is there.
pub extern "C" fn link(
    context: Handle<Context>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    options: In<c_char>,
    input_count: cl_uint,
    inputs: In<Handle<Program>>,
    notify: Notify,
    data: UserData,
    status: Out<cl_int>,
) -> Handle<Program> {
    let mut linked = Handle::default();
    status.set(boundary::call("clLinkProgram", context, || {
        let (context, devices) = (context::alive(context)?, device_list(count, devices)?);
        let inputs = handles::get_all(inputs.required("input_programs", input_count as usize)?)?;
        data.check_has_callback(&notify)?;
        let job = Program::begin_link(&context, &devices, options.text().unwrap_or_default(), &inputs)?;
        linked = Handle::give(job.program().clone());
        run(job, notify, data)
    }));
    linked
}

pub extern "C" fn set_release_callback(program: Handle<Program>, _notify: Notify, _data: UserData) -> cl_int {
    boundary::call("clSetProgramReleaseCallback", program, || {
        program.get()?;
        bail!(CL_INVALID_OPERATION, "program-scope variables have no destructors")
    })
}
