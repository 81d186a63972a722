//! Setting a kernel's arguments, and taking them for a launch.

use std::sync::{Arc, Weak};

use opencl_sys::*;
use smallvec::SmallVec;

use super::{ArgumentKind, Kernel, Parameter, Value};
use crate::program::Entry;
use crate::{Memory, Result, bail, ensure, error};

/// An argument that has been set.
#[derive(Clone)]
pub struct Binding {
    value: Value,
    /// The object that the value points into. A launch keeps it alive, but a kernel does not.
    memory: Option<Weak<Memory>>,
}

impl Binding {
    pub fn plain(value: Value) -> Self {
        Self { value, memory: None }
    }

    pub fn of_memory(value: Value, memory: &Arc<Memory>) -> Self {
        Self { value, memory: Some(Arc::downgrade(memory)) }
    }
}

/// A kernel's arguments as they were when a launch was enqueued.
#[derive(Default)]
pub(super) struct Arguments {
    pub values: SmallVec<[Value; 6]>,
    /// Each memory object, with its argument's index.
    pub memories: SmallVec<[(usize, Arc<Memory>); 4]>,
}

impl Kernel {
    pub fn parameter(&self, index: usize) -> Result<&Parameter> {
        let signature = self.signature();
        let (name, count) = (&signature.name, signature.arguments.len());
        let missing = || error!(CL_INVALID_ARG_INDEX, "arg_index is {index}, but `{name}` has {count} arguments");
        signature.arguments.get(index).ok_or_else(missing)
    }

    /// Names an argument for an error's sentence.
    pub fn describe(&self, index: usize) -> String {
        let signature = self.signature();
        let parameter = &signature.arguments[index];
        format!("argument {index} (`{} {}`) of `{}`", parameter.type_name, parameter.name, signature.name)
    }

    /// `binding` suits the parameter, which exists.
    pub fn bind(&self, index: usize, binding: Binding) {
        self.bindings.lock()[index] = Some(binding);
    }

    /// Sets a scalar, vector or struct, from bytes of the parameter's size.
    pub fn set_bytes(&self, index: usize, bytes: &[u8]) -> Result<()> {
        let value = match self.parameter(index)?.kind {
            ArgumentKind::Scalar => Value::Word(bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))),
            _ => Value::Bytes(bytes.into()),
        };
        self.bind(index, Binding::plain(value));
        Ok(())
    }

    pub fn set_local(&self, index: usize, size: usize) -> Result<()> {
        self.bind(index, Binding::plain(Value::Local(size as u64)));
        Ok(())
    }

    pub fn set_buffer(&self, index: usize, buffer: &Arc<Memory>) -> Result<()> {
        self.context().check_owns("arg_value", &**buffer)?;
        buffer.check_is_buffer("arg_value")?;
        self.bind(index, Binding::of_memory(Value::Word(buffer.address() as u64), buffer));
        Ok(())
    }

    /// Sets a pointer to any address of the process, or to null.
    pub fn set_address(&self, index: usize, address: usize) -> Result<()> {
        let is_pointer = matches!(self.parameter(index)?.kind, ArgumentKind::Global | ArgumentKind::Constant);
        ensure!(is_pointer, CL_INVALID_ARG_VALUE, "{} is no global or constant pointer", self.describe(index));
        self.bind(index, Binding::plain(Value::Word(address as u64)));
        Ok(())
    }

    /// The local memory of the kernel's variables and of the arguments set so far.
    pub fn local_memory_size(&self, entry: &Entry) -> u64 {
        local_memory_size(entry, self.bindings.lock().iter().flatten().map(|binding| &binding.value))
    }

    pub(super) fn arguments(&self) -> Result<Arguments> {
        // Declared before the lock is taken, so that an object which dies with it calls the host outside the lock.
        let mut arguments = Arguments::default();
        for (index, binding) in self.bindings.lock().iter().enumerate() {
            let Some(binding) = binding else { bail!(CL_INVALID_KERNEL_ARGS, "{} is not set", self.describe(index)) };
            if let Some(memory) = &binding.memory {
                let released = || error!(CL_INVALID_KERNEL_ARGS, "{} has been released", self.describe(index));
                arguments.memories.push((index, memory.upgrade().ok_or_else(released)?));
            }
            arguments.values.push(binding.value.clone());
        }
        Ok(arguments)
    }
}

pub(super) fn local_memory_size<'a>(entry: &Entry, values: impl Iterator<Item = &'a Value>) -> u64 {
    values.fold(entry.facts.local_size, |total, value| match value {
        Value::Local(size) => total.saturating_add(*size),
        _ => total,
    })
}
