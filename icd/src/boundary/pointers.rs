//! The pointers that the host passes.
//!
//! These types have no constructors: a value can only arrive as an argument from C. That is where its promise comes
//! from. The specification has the caller pass null, or a pointer to as many elements as the call's other arguments
//! say, and entry points give these methods no other counts.

use std::ffi::CStr;

use crate::prelude::*;

/// Null, or elements to read.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct In<T>(*const T);

impl<T: Copy> In<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn address(&self) -> usize {
        self.0 as usize
    }

    /// Views untyped data as the type that the call's other arguments give it.
    pub fn cast<U>(self) -> In<U> {
        In(self.0.cast())
    }

    pub fn get(&self) -> Option<T> {
        self.at(0)
    }

    pub fn at(&self, index: usize) -> Option<T> {
        // SAFETY: see the module's comment. Untyped data, such as a kernel argument, need not be aligned.
        (!self.is_null()).then(|| unsafe { self.0.add(index).read_unaligned() })
    }

    pub fn read(&self, name: &str) -> Result<T> {
        self.get().ok_or_else(|| error!(CL_INVALID_VALUE, "{name} is null"))
    }

    pub fn optional(&self, count: usize) -> Option<&[T]> {
        // SAFETY: see the module's comment.
        (!self.is_null()).then(|| unsafe { std::slice::from_raw_parts(self.0, count) })
    }

    /// An array that must be there and have elements.
    pub fn required(&self, name: &str, count: usize) -> Result<&[T]> {
        let elements = self.optional(count).filter(|elements| !elements.is_empty());
        elements.ok_or_else(|| error!(CL_INVALID_VALUE, "{name} is null or empty"))
    }

    /// An array that is null exactly if it is empty.
    pub fn list(&self, name: &str, count: cl_uint, code: cl_int) -> Result<&[T]> {
        ensure!(self.is_null() == (count == 0), code, "{name} must be null exactly if its count, {count}, is zero");
        Ok(self.optional(count as usize).unwrap_or_default())
    }
}

impl<T: Copy + Default + PartialEq + std::fmt::LowerHex> In<T> {
    /// Reads names and values up to a zero name. `code` is the error for a name that comes twice.
    pub fn properties(&self, code: cl_int) -> Result<Properties<T>> {
        let mut list = Vec::new();
        while let Some(name) = self.at(list.len()) {
            if name == T::default() {
                list.push(name);
                break;
            }
            ensure!(!list.iter().step_by(2).any(|&it| it == name), code, "properties has {name:#x} twice");
            list.extend([name].into_iter().chain(self.at(list.len() + 1)));
        }
        Ok(Properties(list))
    }
}

/// A property list with its final zero, or nothing if the pointer was null.
pub struct Properties<T>(pub Vec<T>);

impl<T: Copy> Properties<T> {
    pub fn pairs(&self) -> impl Iterator<Item = (T, T)> {
        self.0.chunks_exact(2).map(|pair| (pair[0], pair[1]))
    }
}

impl In<c_char> {
    /// A string up to its terminator.
    pub fn text(&self) -> Option<&[u8]> {
        // SAFETY: the specification has strings without a length end in a zero byte.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    pub fn required_text(&self, name: &str) -> Result<&[u8]> {
        self.text().ok_or_else(|| error!(CL_INVALID_VALUE, "{name} is null"))
    }
}

/// Null, or elements to write.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// Views an output that is also an input.
    pub fn as_input<U>(&self) -> In<U> {
        In(self.0.cast_const().cast())
    }

    pub fn set(&self, value: T) {
        self.set_at(0, value);
    }

    pub fn set_at(&self, index: usize, value: T) {
        if !self.is_null() {
            // SAFETY: see the module's comment.
            unsafe { self.0.add(index).write_unaligned(value) };
        }
    }

    /// Makes the values only if the host wants them.
    pub fn set_each(&self, values: impl IntoIterator<Item = T>) {
        if !self.is_null() {
            values.into_iter().enumerate().for_each(|(index, value)| self.set_at(index, value));
        }
    }
}

impl Out<u8> {
    pub fn copy_from<T: Copy>(&self, values: &[T]) {
        if !self.is_null() {
            // SAFETY: see the module's comment.
            unsafe { self.0.copy_from(values.as_ptr().cast(), size_of_val(values)) };
        }
    }
}

/// The pointer that a callback gets back. We never look behind it.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct UserData(usize);

impl UserData {
    pub fn check_has_callback<F>(self, callback: &Option<F>) -> Result<()> {
        ensure!(callback.is_some() || self.0 == 0, CL_INVALID_VALUE, "user_data is given without pfn_notify");
        Ok(())
    }
}

pub fn required_callback<F>(callback: Option<F>) -> Result<F> {
    callback.ok_or_else(|| error!(CL_INVALID_VALUE, "the callback is null"))
}
