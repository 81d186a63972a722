//! Programs, kernels and launches.

use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};

use crate::sys::*;
use bytemuck::Pod;

use crate::{Buffer, Cl, Object, Owned, check, create, info, info_text, try_create};

impl Cl {
    /// Builds a source that has one kernel.
    #[track_caller]
    pub fn kernel(&self, source: impl AsRef<[u8]>) -> Kernel {
        self.build(source, "").only_kernel()
    }

    #[track_caller]
    pub fn build(&self, source: impl AsRef<[u8]>, options: &str) -> Program {
        let program = self.program(&source);
        if let Err(status) = program.try_build(options) {
            let source = String::from_utf8_lossy(source.as_ref());
            panic!("the build failed with {status}:\n{}\nsource:\n{source}", program.log());
        }
        program
    }

    /// A program that is not built yet.
    #[track_caller]
    pub fn program(&self, source: impl AsRef<[u8]>) -> Program {
        let source = [source.as_ref(), &[0]].concat();
        let (text, length) = (source.as_ptr().cast(), source.len() - 1);
        // SAFETY: there is one string, of this length and with a null after it.
        self.adopt_program(create(|status| unsafe {
            clCreateProgramWithSource(self.context(), 1, &text, &length, status)
        }))
    }

    /// A program that is not built yet.
    pub fn try_program_from_binary(&self, binary: &[u8]) -> Result<Program, cl_int> {
        let (device, size, start) = (self.device(), binary.len(), binary.as_ptr());
        // SAFETY: there is one device, and one binary of this size.
        try_create(|status| unsafe {
            clCreateProgramWithBinary(self.context(), 1, &device, &size, &start, null_mut(), status)
        })
        .map(|raw| self.adopt_program(raw))
    }

    /// Takes over a reference to a program.
    pub fn adopt_program(&self, raw: cl_program) -> Program {
        Program { program: Owned::new(Object::Program, raw), cl: self.clone() }
    }
}

#[derive(Clone, Debug)]
pub struct Program {
    program: Owned,
    cl: Cl,
}

impl Program {
    pub fn raw(&self) -> cl_program {
        self.program.raw()
    }

    pub fn try_build(&self, options: &str) -> Result<(), cl_int> {
        let options = CString::new(options).expect("options without a null");
        // SAFETY: there is no device list or callback.
        result(unsafe { clBuildProgram(self.raw(), 0, null(), options.as_ptr(), None, null_mut()) })
    }

    pub fn binary(&self) -> Vec<u8> {
        let mut binary = vec![0; info!(usize, clGetProgramInfo(self.raw(), CL_PROGRAM_BINARY_SIZES))];
        let mut starts = [binary.as_mut_ptr()];
        let (size, list) = (size_of_val(&starts), starts.as_mut_ptr().cast());
        // SAFETY: there is room for the one device's binary.
        check(unsafe { clGetProgramInfo(self.raw(), CL_PROGRAM_BINARIES, size, list, null_mut()) });
        binary
    }

    pub fn log(&self) -> String {
        info_text!(clGetProgramBuildInfo(self.raw(), self.cl.device(), CL_PROGRAM_BUILD_LOG))
    }

    #[track_caller]
    pub fn kernel(&self, name: &str) -> Kernel {
        let name = CString::new(name).expect("a name without a null");
        // SAFETY: the name is a C string.
        let raw = create(|status| unsafe { clCreateKernel(self.raw(), name.as_ptr(), status) });
        Kernel { kernel: Owned::new(Object::Kernel, raw), cl: self.cl.clone() }
    }

    #[track_caller]
    pub fn only_kernel(&self) -> Kernel {
        let names = info_text!(clGetProgramInfo(self.raw(), CL_PROGRAM_KERNEL_NAMES));
        assert!(!names.is_empty() && !names.contains(';'), "expected one kernel, found `{names}`");
        self.kernel(&names)
    }
}

fn result(status: cl_int) -> Result<(), cl_int> {
    if status == CL_SUCCESS { Ok(()) } else { Err(status) }
}

/// A kernel argument: plain data, a [`Buffer`], [`Local`] memory, or an [`Owned`] image or sampler.
pub trait Arg {
    fn size_and_value(&self) -> (usize, *const c_void);
}

/// This many bytes of local memory.
pub struct Local(pub usize);

impl<T: Pod> Arg for T {
    fn size_and_value(&self) -> (usize, *const c_void) {
        (size_of::<T>(), std::ptr::from_ref(self).cast())
    }
}

impl Arg for Local {
    fn size_and_value(&self) -> (usize, *const c_void) {
        (self.0, null())
    }
}

impl Arg for Owned {
    fn size_and_value(&self) -> (usize, *const c_void) {
        (self.as_bytes().len(), self.as_bytes().as_ptr().cast())
    }
}

impl<T> Arg for Buffer<T> {
    fn size_and_value(&self) -> (usize, *const c_void) {
        self.memory.size_and_value()
    }
}

/// The work-items of a launch: `64`, `[8, 8]`, or `Range::new([8, 8]).local([4, 2]).offset([1, 0])`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Range {
    pub global: Vec<usize>,
    pub local: Option<Vec<usize>>,
    pub offset: Option<Vec<usize>>,
}

impl Range {
    pub fn new(global: impl Into<Vec<usize>>) -> Self {
        Self { global: global.into(), local: None, offset: None }
    }

    /// `global` work-items in groups of `local`, in one dimension.
    pub fn groups(global: usize, local: usize) -> Self {
        Self::new([global]).local([local])
    }

    pub fn local(self, local: impl Into<Vec<usize>>) -> Self {
        Self { local: Some(local.into()), ..self }
    }

    pub fn offset(self, offset: impl Into<Vec<usize>>) -> Self {
        Self { offset: Some(offset.into()), ..self }
    }
}

impl From<usize> for Range {
    fn from(global: usize) -> Self {
        Self::new([global])
    }
}

impl<const N: usize> From<[usize; N]> for Range {
    fn from(global: [usize; N]) -> Self {
        Self::new(global)
    }
}

#[derive(Debug)]
pub struct Kernel {
    kernel: Owned,
    cl: Cl,
}

impl Kernel {
    pub fn raw(&self) -> cl_kernel {
        self.kernel.raw()
    }

    pub fn try_set_arg(&self, index: u32, argument: &dyn Arg) -> Result<(), cl_int> {
        let (size, value) = argument.size_and_value();
        // SAFETY: `value` is null or points to `size` bytes.
        result(unsafe { clSetKernelArg(self.raw(), index, size, value) })
    }

    #[track_caller]
    pub fn set_args(&self, arguments: &[&dyn Arg]) {
        for (index, &argument) in (0..).zip(arguments) {
            assert_eq!(self.try_set_arg(index, argument), Ok(()), "argument {index} was refused");
        }
    }

    /// Starts a launch with the arguments already set, and gives its event.
    pub fn try_enqueue(&self, range: &Range) -> Result<Owned, cl_int> {
        let dimensions = range.global.len();
        let pointer = |sizes: &Option<Vec<usize>>| {
            assert!(sizes.as_ref().is_none_or(|sizes| sizes.len() == dimensions), "{range:?} mixes dimensions");
            sizes.as_ref().map_or(null(), Vec::as_ptr)
        };
        let (offset, global, local) = (pointer(&range.offset), range.global.as_ptr(), pointer(&range.local));
        let (queue, mut event) = (self.cl.queue(), null_mut());
        // SAFETY: each list is null or has one size for each dimension.
        result(unsafe {
            clEnqueueNDRangeKernel(queue, self.raw(), dimensions as u32, offset, global, local, 0, null(), &mut event)
        })?;
        Ok(Owned::new(Object::Event, event))
    }

    /// Runs to the end. The error is the enqueue's, or else the command's status.
    #[track_caller]
    pub fn try_run(&self, range: impl Into<Range>, arguments: &[&dyn Arg]) -> Result<(), cl_int> {
        self.set_args(arguments);
        let event = self.try_enqueue(&range.into())?;
        // SAFETY: the list has one event.
        let waited = unsafe { clWaitForEvents(1, &event.raw()) };
        result(info!(cl_int, clGetEventInfo(event.raw(), CL_EVENT_COMMAND_EXECUTION_STATUS)))?;
        check(waited);
        Ok(())
    }

    #[track_caller]
    pub fn run(&self, range: impl Into<Range>, arguments: &[&dyn Arg]) {
        self.try_run(range, arguments).expect("the launch failed");
    }
}
