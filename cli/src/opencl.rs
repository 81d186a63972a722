//! The few calls that the command makes to a driver. The loader is opened at run time, since it may be what is missing.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::{null, null_mut};

use anyhow::{Result, bail, ensure};
use opencl_sys::*;

pub const LOADER: &CStr = c"libOpenCL.so.1";

/// A shared library, which stays loaded.
#[derive(Clone, Copy)]
pub struct Library(*mut c_void);

impl Library {
    pub fn open(name: &CStr) -> Result<Self> {
        // SAFETY: the name is a C string, and so is the error that follows a failure.
        unsafe {
            let handle = libc::dlopen(name.as_ptr(), libc::RTLD_NOW);
            ensure!(!handle.is_null(), "{}", CStr::from_ptr(libc::dlerror()).to_string_lossy());
            Ok(Self(handle))
        }
    }

    /// A function, with the type of its slot in the dispatch table.
    fn function<F>(self, name: &str, _slot: fn(&cl_icd::cl_icd_dispatch) -> Option<F>) -> Result<F> {
        // SAFETY: the handle is open, the name is a C string, and `F` is a pointer to a function.
        unsafe {
            let address = libc::dlsym(self.0, CString::new(name)?.as_ptr());
            ensure!(!address.is_null(), "the loader has no {name}");
            Ok(std::mem::transmute_copy(&address))
        }
    }
}

macro_rules! call {
    ($library:expr, $name:ident($($argument:expr),*)) => {{
        let function = $library.function(stringify!($name), |table| table.$name)?;
        // SAFETY: each caller passes pointers that suit the function.
        unsafe { function($($argument),*) }
    }};
}

fn check(status: cl_int, step: &str) -> Result<()> {
    ensure!(status == CL_SUCCESS, "{step} failed with OpenCL error {status}");
    Ok(())
}

/// Asks for a text's size, then for the text.
fn text(query: impl Fn(usize, *mut c_void, *mut usize) -> Result<cl_int>) -> Result<String> {
    let mut size = 0;
    check(query(0, null_mut(), &mut size)?, "a query")?;
    let mut bytes = vec![0u8; size];
    check(query(size, bytes.as_mut_ptr().cast(), null_mut())?, "a query")?;
    Ok(String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned())
}

/// A context on Clift's device. Nothing is released, since the command ends soon.
pub struct Session {
    loader: Library,
    device: cl_device_id,
    context: cl_context,
}

pub struct Build {
    program: cl_program,
    pub status: cl_int,
    pub log: String,
}

impl Session {
    pub fn open(loader: Library) -> Result<Self> {
        let (mut platforms, mut count) = ([null_mut(); 64], 0);
        // With no platform it fails, and the count stays.
        call!(loader, clGetPlatformIDs(64, platforms.as_mut_ptr(), &mut count));
        for &platform in platforms.iter().take(count as usize) {
            let name = text(|size, to, written| {
                Ok(call!(loader, clGetPlatformInfo(platform, CL_PLATFORM_NAME, size, to, written)))
            });
            if name.is_ok_and(|name| name == "Clift") {
                let mut device = null_mut();
                let mut status =
                    call!(loader, clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &mut device, null_mut()));
                check(status, "finding the device")?;
                let context = call!(loader, clCreateContext(null(), 1, &device, None, null_mut(), &mut status));
                return check(status, "making a context").map(|()| Self { loader, device, context });
            }
        }
        bail!("Clift is not among the loader's {count} platforms")
    }

    pub fn device_name(&self) -> Result<String> {
        let Self { loader, device, .. } = *self;
        text(|size, to, written| Ok(call!(loader, clGetDeviceInfo(device, CL_DEVICE_NAME, size, to, written))))
    }

    pub fn build(&self, source: &[u8], options: &CStr) -> Result<Build> {
        let Self { loader, device, context } = *self;
        // A length of zero would mean a C string.
        let source = [source, b"\n"].concat();
        let (mut start, length, mut status) = (source.as_ptr().cast::<c_char>(), source.len(), 0);
        let program = call!(loader, clCreateProgramWithSource(context, 1, &mut start, &length, &mut status));
        check(status, "making a program")?;
        let status = call!(loader, clBuildProgram(program, 0, null(), options.as_ptr(), None, null_mut()));
        let log = text(|size, to, written| {
            let name = CL_PROGRAM_BUILD_LOG;
            Ok(call!(loader, clGetProgramBuildInfo(program, device, name, size, to, written)))
        })?;
        Ok(Build { program, status, log })
    }

    pub fn binary(&self, build: &Build) -> Result<Vec<u8>> {
        let ask = |name, to: *mut c_void| {
            let status = call!(self.loader, clGetProgramInfo(build.program, name, 8, to, null_mut()));
            check(status, "reading the binary")
        };
        let mut size = 0usize;
        ask(CL_PROGRAM_BINARY_SIZES, (&raw mut size).cast())?;
        let mut binary = vec![0u8; size];
        ask(CL_PROGRAM_BINARIES, [binary.as_mut_ptr()].as_mut_ptr().cast())?;
        Ok(binary)
    }

    /// Runs a kernel whose one argument is these numbers, with a work-item for each.
    pub fn run(&self, build: &Build, name: &CStr, numbers: &mut [i32]) -> Result<()> {
        let Self { loader, device, context } = *self;
        let (count, size, host) = (numbers.len(), size_of_val(numbers), numbers.as_mut_ptr().cast());
        // A handle that could not be made is null, and fails the first call that takes it.
        let queue = call!(loader, clCreateCommandQueue(context, device, 0, null_mut()));
        let kernel = call!(loader, clCreateKernel(build.program, name.as_ptr(), null_mut()));
        let buffer = call!(loader, clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, host, null_mut()));
        check(call!(loader, clSetKernelArg(kernel, 0, 8, (&raw const buffer).cast())), "setting up")?;
        let status =
            call!(loader, clEnqueueNDRangeKernel(queue, kernel, 1, null(), &count, null(), 0, null(), null_mut()));
        check(status, "launching")?;
        let status = call!(loader, clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, host, 0, null(), null_mut()));
        check(status, "running")
    }
}
