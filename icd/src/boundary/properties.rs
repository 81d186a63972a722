//! Lists of names and values that end with a zero name.

use std::fmt::LowerHex;

use clift_runtime::{Result, ensure};
use opencl_sys::cl_int;

use super::pointers::{PointerTo, UnknownLength};
use super::signature::parameters;

/// Null, or a list in which each name has one value.
pub struct PropertyList<T>(UnknownLength<T>);

parameters! {
    impl[T, P: PointerTo<T>] PropertyList<T> = |pointer: P| PropertyList(UnknownLength(pointer.typed()));
}

impl<T: Copy + Default + PartialEq + LowerHex> PropertyList<T> {
    /// `code` is the error for a name that comes twice.
    pub fn read(&self, code: cl_int) -> Result<Properties<T>> {
        let mut words = Vec::new();
        // SAFETY: no name so far was zero, so the list has another.
        while let Some(name) = unsafe { self.0.at(words.len()) } {
            if name == T::default() {
                words.push(name);
                break;
            }
            ensure!(!words.iter().step_by(2).any(|&it| it == name), code, "properties has {name:#x} twice");
            words.push(name);
            // SAFETY: a name that is not zero has a value.
            words.extend(unsafe { self.0.at(words.len()) });
        }
        Ok(Properties { words })
    }
}

pub struct Properties<T> {
    /// The list with its final zero, or nothing if the pointer was null.
    pub words: Vec<T>,
}

impl<T: Copy> Properties<T> {
    pub fn pairs(&self) -> impl Iterator<Item = (T, T)> {
        self.words.chunks_exact(2).map(|pair| (pair[0], pair[1]))
    }
}
