//! The few calls that the command makes to OpenCL. Libraries are opened at run time, since they may be what is missing.

use std::ffi::{CStr, OsStr, c_char, c_void};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, ensure};
use clift_system::library;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

type GetPlatforms = unsafe extern "C" fn(cl_uint, *mut cl_platform_id, *mut cl_uint) -> cl_int;
type GetPlatformInfo = unsafe extern "C" fn(cl_platform_id, cl_platform_info, usize, *mut c_void, *mut usize) -> cl_int;

pub const LOADER: &str = "libOpenCL.so.1";

static HAS_OPENED_LIBRARY: AtomicBool = AtomicBool::new(false);

/// Sets a variable of the environment for the loader or the driver, before either is opened.
pub fn set_variable(name: &str, value: impl AsRef<OsStr>) {
    assert!(!HAS_OPENED_LIBRARY.load(Ordering::Relaxed), "a library's threads may be reading the environment");
    // SAFETY: the subcommands that call OpenCL start no thread, and no library has had the chance to.
    unsafe { std::env::set_var(name, value) };
}

/// A loader or a driver. It stays loaded.
pub struct Library(&'static libloading::Library);

impl Library {
    pub fn open(path: &Path) -> Result<Self> {
        HAS_OPENED_LIBRARY.store(true, Ordering::Relaxed);
        // SAFETY: loading it runs no more code than it would in any OpenCL program.
        let library = unsafe { libloading::Library::new(path) }?;
        Ok(Self(Box::leak(Box::new(library))))
    }

    /// Clift's platform, if this loader lists it.
    pub fn platform_of_loader(&self) -> Result<Option<Platform>> {
        self.find_clift("clGetPlatformIDs")
    }

    pub fn platform_of_driver(&self) -> Result<Platform> {
        self.find_clift("clIcdGetPlatformIDsKHR")?.context("the driver is not Clift")
    }

    pub fn platforms_of_loader(&self) -> Result<Vec<Platform>> {
        self.platforms("clGetPlatformIDs")
    }

    fn platforms(&self, lister: &str) -> Result<Vec<Platform>> {
        // SAFETY: this is the type that OpenCL gives the function.
        let get_platforms = unsafe { self.0.get::<GetPlatforms>(lister)? };
        let mut platforms = [null_mut(); 64];
        let mut count = 0;
        // SAFETY: the list has that much room. With no platform the call fails, and the count stays zero.
        unsafe { get_platforms(platforms.len() as cl_uint, platforms.as_mut_ptr(), &mut count) };
        Ok(platforms.into_iter().take(count as usize).map(Platform).collect())
    }

    fn find_clift(&self, lister: &str) -> Result<Option<Platform>> {
        // SAFETY: this is the type that OpenCL gives the function.
        let get_info = unsafe { self.0.get::<GetPlatformInfo>("clGetPlatformInfo")? };
        let is_clift = |&Platform(platform): &Platform| {
            // SAFETY: `text` passes a buffer of the size that it says.
            let name = text(|size, to, written| Ok(unsafe { get_info(platform, CL_PLATFORM_NAME, size, to, written) }));
            name.is_ok_and(|name| name == "Clift")
        };
        Ok(self.platforms(lister)?.into_iter().find(is_clift))
    }
}

#[derive(Clone, Copy)]
pub struct Platform(cl_platform_id);

impl Platform {
    pub fn dispatch_table(self) -> &'static cl_icd_dispatch {
        // SAFETY: a platform starts with the address of its table, and the driver stays loaded.
        unsafe { *self.0.cast::<&cl_icd_dispatch>() }
    }

    /// The driver's file.
    pub fn library(self) -> Option<PathBuf> {
        library::path_at(std::ptr::from_ref(self.dispatch_table()).addr())
    }
}

/// Calls the driver through its dispatch table, as a loader does.
macro_rules! call {
    ($platform:expr, $name:ident($($argument:expr),*)) => {{
        let function = $platform.dispatch_table().$name;
        let function = anyhow::Context::context(function, concat!("the driver has no ", stringify!($name)))?;
        // SAFETY: each caller passes pointers that suit the function.
        unsafe { function($($argument),*) }
    }};
}

pub(crate) use call;

impl Platform {
    pub fn name(self) -> Result<String> {
        text(|size, to, written| Ok(call!(self, clGetPlatformInfo(self.0, CL_PLATFORM_NAME, size, to, written))))
    }

    fn name_of(self, device: cl_device_id) -> Result<String> {
        text(|size, to, written| Ok(call!(self, clGetDeviceInfo(device, CL_DEVICE_NAME, size, to, written))))
    }

    /// A device's name, after the platform's unless it starts with that.
    pub fn full_name_of(self, device: cl_device_id) -> Result<String> {
        let (platform, device) = (self.name()?, self.name_of(device)?);
        Ok(if device.starts_with(&platform) { device } else { format!("{platform}, {device}") })
    }

    pub fn devices(self) -> Result<Vec<cl_device_id>> {
        let mut devices = [null_mut(); 64];
        let mut count = 0;
        // With no device the call fails, and the count stays zero.
        call!(
            self,
            clGetDeviceIDs(self.0, CL_DEVICE_TYPE_ALL, devices.len() as cl_uint, devices.as_mut_ptr(), &mut count)
        );
        Ok(devices.into_iter().take(count as usize).collect())
    }
}

/// The name of an error that building or launching may give, or else its number.
pub fn error_name(status: cl_int) -> String {
    macro_rules! name_among {
        ($($code:ident)+) => {
            match status {
                $($code => stringify!($code).into(),)+
                _ => format!("OpenCL error {status}"),
            }
        };
    }
    name_among!(
        CL_MEM_OBJECT_ALLOCATION_FAILURE CL_OUT_OF_RESOURCES CL_OUT_OF_HOST_MEMORY CL_IMAGE_FORMAT_NOT_SUPPORTED
        CL_BUILD_PROGRAM_FAILURE CL_MISALIGNED_SUB_BUFFER_OFFSET CL_COMPILE_PROGRAM_FAILURE CL_LINK_PROGRAM_FAILURE
        CL_INVALID_VALUE CL_INVALID_MEM_OBJECT CL_INVALID_IMAGE_SIZE CL_INVALID_BINARY CL_INVALID_BUILD_OPTIONS
        CL_INVALID_KERNEL_NAME CL_INVALID_ARG_INDEX CL_INVALID_ARG_VALUE CL_INVALID_ARG_SIZE CL_INVALID_KERNEL_ARGS
        CL_INVALID_WORK_GROUP_SIZE CL_INVALID_WORK_ITEM_SIZE CL_INVALID_OPERATION CL_INVALID_BUFFER_SIZE
        CL_INVALID_IMAGE_DESCRIPTOR CL_INVALID_COMPILER_OPTIONS CL_INVALID_LINKER_OPTIONS
    )
}

fn check(status: cl_int, step: &str) -> Result<()> {
    ensure!(status == CL_SUCCESS, "{step} failed with {}", error_name(status));
    Ok(())
}

/// Quotes a word so that a driver reads it back as one option. Only the backslashes before a double quote are doubled.
pub fn quote(word: &str) -> String {
    // Other drivers take quotes in fewer places than Clift does, so a word gets them only if it needs them.
    if !word.is_empty() && !word.contains(|it: char| it.is_whitespace() || it == '\\') {
        return word.replace('"', "\\\"");
    }
    let mut quoted = String::new();
    for piece in word.split('"') {
        let last_backslashes = &piece[piece.trim_end_matches('\\').len()..];
        quoted += if quoted.is_empty() { "\"" } else { "\\\"" };
        quoted += piece;
        quoted += last_backslashes;
    }
    quoted + "\""
}

/// Asks for an answer's size, then for the answer.
pub fn bytes(query: impl Fn(usize, *mut c_void, *mut usize) -> Result<cl_int>) -> Result<Vec<u8>> {
    let mut size = 0;
    check(query(0, null_mut(), &mut size)?, "a query")?;
    let mut bytes = vec![0u8; size];
    check(query(size, bytes.as_mut_ptr().cast(), null_mut())?, "a query")?;
    Ok(bytes)
}

pub fn text(query: impl Fn(usize, *mut c_void, *mut usize) -> Result<cl_int>) -> Result<String> {
    Ok(String::from_utf8_lossy(&bytes(query)?).trim_end_matches('\0').to_owned())
}

/// Asks for an answer that is a number or an array of them.
pub fn value<T: Default>(query: impl Fn(usize, *mut c_void) -> Result<cl_int>) -> Result<T> {
    let mut value = T::default();
    check(query(size_of::<T>(), (&raw mut value).cast())?, "a query")?;
    Ok(value)
}

/// A context on Clift's device. Nothing is released, since the command ends soon.
pub struct OpenDevice {
    platform: Platform,
    device: cl_device_id,
    context: cl_context,
}

pub struct BuildOutcome {
    program: cl_program,
    pub status: cl_int,
    pub log: String,
}

/// What a kernel needs of a device, before any argument is set.
pub struct KernelNeeds {
    pub name: String,
    pub local_bytes: u64,
    pub private_bytes: u64,
    pub constant_arguments: u64,
    /// Zeros if the kernel requires no size.
    pub required_group_size: [u64; 3],
}

impl OpenDevice {
    pub fn open(platform: Platform) -> Result<Self> {
        let mut device = null_mut();
        let mut status = call!(platform, clGetDeviceIDs(platform.0, CL_DEVICE_TYPE_ALL, 1, &mut device, null_mut()));
        check(status, "finding the device")?;
        let context = call!(platform, clCreateContext(null(), 1, &device, None, null_mut(), &mut status));
        check(status, "making a context")?;
        Ok(Self { platform, device, context })
    }

    pub fn name(&self) -> Result<String> {
        self.platform.name_of(self.device)
    }

    pub fn build(&self, source: &[u8], options: &CStr) -> Result<BuildOutcome> {
        let Self { platform, device, context } = *self;
        // A length of zero would mean a C string.
        let source = [source, b"\n"].concat();
        let mut start = source.as_ptr().cast::<c_char>();
        let length = source.len();
        let mut status = 0;
        let program = call!(platform, clCreateProgramWithSource(context, 1, &mut start, &length, &mut status));
        check(status, "making a program")?;
        let status = call!(platform, clBuildProgram(program, 0, null(), options.as_ptr(), None, null_mut()));
        let log = text(|size, to, written| {
            let name = CL_PROGRAM_BUILD_LOG;
            Ok(call!(platform, clGetProgramBuildInfo(program, device, name, size, to, written)))
        })?;
        Ok(BuildOutcome { program, status, log })
    }

    /// The program must have been built with `-cl-kernel-arg-info`.
    pub fn kernel_needs(&self, build: &BuildOutcome) -> Result<Vec<KernelNeeds>> {
        let mut count = 0;
        check(
            call!(self.platform, clCreateKernelsInProgram(build.program, 0, null_mut(), &mut count)),
            "counting kernels",
        )?;
        let mut kernels = vec![null_mut(); count as usize];
        let status =
            call!(self.platform, clCreateKernelsInProgram(build.program, count, kernels.as_mut_ptr(), null_mut()));
        check(status, "making the kernels")?;
        kernels.into_iter().map(|kernel| self.needs_of(kernel)).collect()
    }

    fn needs_of(&self, kernel: cl_kernel) -> Result<KernelNeeds> {
        let Self { platform, device, .. } = *self;
        let of_kernel = |name, size, to, written| Ok(call!(platform, clGetKernelInfo(kernel, name, size, to, written)));
        let of_group = |name| {
            move |size, to| Ok(call!(platform, clGetKernelWorkGroupInfo(kernel, device, name, size, to, null_mut())))
        };
        let mut constant_arguments = 0;
        for index in 0..value::<cl_uint>(|size, to| of_kernel(CL_KERNEL_NUM_ARGS, size, to, null_mut()))? {
            let name = CL_KERNEL_ARG_ADDRESS_QUALIFIER;
            let space: cl_uint =
                value(|size, to| Ok(call!(platform, clGetKernelArgInfo(kernel, index, name, size, to, null_mut()))))?;
            constant_arguments += u64::from(space == CL_KERNEL_ARG_ADDRESS_CONSTANT);
        }
        Ok(KernelNeeds {
            name: text(|size, to, written| of_kernel(CL_KERNEL_FUNCTION_NAME, size, to, written))?,
            local_bytes: value(of_group(CL_KERNEL_LOCAL_MEM_SIZE))?,
            private_bytes: value(of_group(CL_KERNEL_PRIVATE_MEM_SIZE))?,
            constant_arguments,
            required_group_size: value(of_group(CL_KERNEL_COMPILE_WORK_GROUP_SIZE))?,
        })
    }

    pub fn binary(&self, build: &BuildOutcome) -> Result<Vec<u8>> {
        let ask = |name, to: *mut c_void| {
            let status = call!(self.platform, clGetProgramInfo(build.program, name, 8, to, null_mut()));
            check(status, "reading the binary")
        };
        let mut size = 0usize;
        ask(CL_PROGRAM_BINARY_SIZES, (&raw mut size).cast())?;
        let mut binary = vec![0u8; size];
        ask(CL_PROGRAM_BINARIES, [binary.as_mut_ptr()].as_mut_ptr().cast())?;
        Ok(binary)
    }

    /// Runs a kernel whose one argument is these numbers, with a work-item for each.
    pub fn run(&self, build: &BuildOutcome, name: &CStr, numbers: &mut [i32]) -> Result<()> {
        let Self { platform, device, context } = *self;
        let count = numbers.len();
        let size = size_of_val(numbers);
        let host = numbers.as_mut_ptr().cast();
        // A handle that could not be made is null, and fails the first call that takes it.
        let queue = call!(platform, clCreateCommandQueue(context, device, 0, null_mut()));
        let kernel = call!(platform, clCreateKernel(build.program, name.as_ptr(), null_mut()));
        let buffer = call!(platform, clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, host, null_mut()));
        check(call!(platform, clSetKernelArg(kernel, 0, 8, (&raw const buffer).cast())), "setting up")?;
        let status =
            call!(platform, clEnqueueNDRangeKernel(queue, kernel, 1, null(), &count, null(), 0, null(), null_mut()));
        check(status, "launching")?;
        let status = call!(platform, clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, host, 0, null(), null_mut()));
        check(status, "running")
    }
}
