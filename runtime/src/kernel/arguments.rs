//! Setting a kernel's arguments, and taking them for a launch.

use std::sync::{Arc, Weak};

use clift_codegen::LaunchArgument;
use clift_device::Version;
use clift_frontend::{AccessQualifier, Parameter, ParameterKind};
use opencl_sys::*;

use super::Kernel;
use crate::executable::Entry;
use crate::launch::{Arguments, Value};
use crate::storage::MemFlags;
use crate::{Memory, Queue, Result, Sampler, bail, ensure, error};

/// An argument that has been set.
#[derive(Clone)]
pub(super) enum Binding {
    Plain(LaunchArgument),
    /// A launch keeps the object alive, but a kernel does not.
    Object(Weak<Memory>),
}

impl Kernel {
    pub fn parameter(&self, index: usize) -> Result<&Parameter> {
        let signature = self.signature();
        signature.parameters.get(index).ok_or_else(|| {
            let count = signature.parameters.len();
            error!(CL_INVALID_ARG_INDEX, "arg_index is {index}, but `{}` has {count} arguments", signature.name)
        })
    }

    /// Names an argument for an error's sentence.
    pub fn describe(&self, index: usize) -> String {
        let signature = self.signature();
        let parameter = &signature.parameters[index];
        format!("argument {index} (`{} {}`) of `{}`", parameter.type_name, parameter.name, signature.name)
    }

    /// `binding` suits the parameter, which exists.
    fn bind(&self, index: usize, binding: Binding) -> Result<()> {
        self.bindings.lock()[index] = Some(binding);
        Ok(())
    }

    /// Sets a scalar, vector or struct, from bytes of the parameter's size.
    pub fn set_bytes(&self, index: usize, bytes: &[u8]) -> Result<()> {
        let argument = match self.parameter(index)?.kind {
            ParameterKind::Scalar => {
                LaunchArgument::Word(bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)))
            }
            _ => LaunchArgument::Bytes(bytes.into()),
        };
        self.bind(index, Binding::Plain(argument))
    }

    pub fn set_local(&self, index: usize, size: usize) -> Result<()> {
        let may_be_empty = self.context().description().version >= Version::new(3, 1, 0);
        ensure!(size > 0 || may_be_empty, CL_INVALID_ARG_SIZE, "arg_size is zero, which needs OpenCL 3.1");
        self.bind(index, Binding::Plain(LaunchArgument::Local(size as u64)))
    }

    pub fn set_buffer(&self, index: usize, buffer: &Arc<Memory>) -> Result<()> {
        self.context().check_owns("arg_value", &**buffer)?;
        buffer.check_is_buffer("arg_value")?;
        if buffer.flags().contains(MemFlags::IMMUTABLE_EXT) {
            let parameter = self.parameter(index)?;
            let only_reads = parameter.kind == ParameterKind::Constant || parameter.is_const;
            ensure!(
                only_reads,
                CL_INVALID_ARG_VALUE,
                "the buffer is immutable, but {} is not const",
                self.describe(index)
            );
        }
        self.bind(index, Binding::Object(Arc::downgrade(buffer)))
    }

    /// Sets a pointer to any address of the process, or to null.
    pub fn set_address(&self, index: usize, address: usize) -> Result<()> {
        let is_pointer = matches!(self.parameter(index)?.kind, ParameterKind::Global | ParameterKind::Constant);
        ensure!(is_pointer, CL_INVALID_ARG_VALUE, "{} is no global or constant pointer", self.describe(index));
        self.bind(index, Binding::Plain(LaunchArgument::Word(address as u64)))
    }

    pub fn set_image(&self, index: usize, memory: &Arc<Memory>) -> Result<()> {
        self.context().check_owns("arg_value", &**memory)?;
        let parameter = self.parameter(index)?;
        let image = memory.image("arg_value")?;
        let suits = parameter.image.is_some_and(|kind| image.suits(kind));
        ensure!(suits, CL_INVALID_MEM_OBJECT, "the image is of another type than {}", self.describe(index));
        let forbidding = match parameter.access {
            AccessQualifier::ReadOnly | AccessQualifier::None => MemFlags::WRITE_ONLY,
            AccessQualifier::WriteOnly => MemFlags::CONSTANT,
            AccessQualifier::ReadWrite => MemFlags::IMMUTABLE_EXT,
        };
        let allowed = !memory.flags().intersects(forbidding);
        ensure!(allowed, CL_INVALID_ARG_VALUE, "the image's flags forbid the access of {}", self.describe(index));
        self.bind(index, Binding::Object(Arc::downgrade(memory)))
    }

    pub fn set_sampler(&self, index: usize, sampler: &Sampler) -> Result<()> {
        self.context().check_owns("arg_value", sampler)?;
        self.bind(index, Binding::Plain(LaunchArgument::Fixed(sampler.word())))
    }

    pub fn set_pipe(&self, index: usize, memory: &Arc<Memory>) -> Result<()> {
        self.context().check_owns("arg_value", &**memory)?;
        memory.pipe("arg_value")?;
        self.bind(index, Binding::Object(Arc::downgrade(memory)))
    }

    pub fn set_device_queue(&self, index: usize, queue: &Queue) -> Result<()> {
        self.context().check_owns("arg_value", queue)?;
        self.bind(index, Binding::Plain(LaunchArgument::Word(queue.word())))
    }

    /// The local memory of the kernel's variables and of the arguments set so far.
    pub fn local_memory_size(&self, entry: &Entry) -> u64 {
        self.bindings.lock().iter().fold(entry.info.local_size, |total, binding| match binding {
            Some(Binding::Plain(LaunchArgument::Local(size))) => total.saturating_add(*size),
            _ => total,
        })
    }

    pub(super) fn arguments(&self) -> Result<Arguments> {
        // Declared before the lock is taken, so that an object which dies with it calls the host outside the lock.
        let mut arguments = Arguments::default();
        for (index, binding) in self.bindings.lock().iter().enumerate() {
            arguments.push(match binding {
                None => bail!(CL_INVALID_KERNEL_ARGS, "{} is not set", self.describe(index)),
                Some(Binding::Plain(argument)) => Value::Plain(argument.clone()),
                Some(Binding::Object(memory)) => match memory.upgrade() {
                    Some(memory) => Value::Object(memory),
                    None => bail!(CL_INVALID_KERNEL_ARGS, "{} has been released", self.describe(index)),
                },
            });
        }
        Ok(arguments)
    }
}
