//! The protocol of the `clGet*Info` calls.

use clift_device::Version;

use crate::prelude::*;

/// Where a query's answer goes: `param_value_size`, `param_value` and `param_value_size_ret`.
pub struct Reply {
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
}

impl Reply {
    pub fn new(room: usize, value: Out<u8>, size: Out<usize>) -> Self {
        Self { room, value, size }
    }

    pub fn room(&self) -> usize {
        self.room
    }

    pub fn value<T: Copy>(self, value: T) -> Result<()> {
        self.slice(&[value])
    }

    pub fn boolean(self, value: bool) -> Result<()> {
        self.value::<cl_bool>(value.into())
    }

    pub fn slice<T: Copy>(self, values: &[T]) -> Result<()> {
        self.reserve(size_of_val(values))?.copy_from(values);
        Ok(())
    }

    pub fn each<T: Copy>(self, values: impl IntoIterator<Item = T>) -> Result<()> {
        self.slice(&values.into_iter().collect::<Vec<_>>())
    }

    pub fn text(self, text: impl AsRef<[u8]>) -> Result<()> {
        self.slice(&[text.as_ref(), &[0]].concat())
    }

    pub fn joined<'a>(self, names: impl IntoIterator<Item = &'a str>, separator: &str) -> Result<()> {
        self.text(names.into_iter().collect::<Vec<_>>().join(separator))
    }

    pub fn version(self, version: Version) -> Result<()> {
        self.value(pack(version))
    }

    pub fn versioned(self, list: impl IntoIterator<Item = (&'static str, Version)>) -> Result<()> {
        self.each(list.into_iter().map(|(text, version)| {
            let mut name = [0; CL_NAME_VERSION_MAX_NAME_SIZE];
            name[..text.len()].copy_from_slice(text.as_bytes());
            cl_name_version { version: pack(version), name }
        }))
    }

    /// Reports an answer's size, and gives the place for it if the host has one.
    pub fn reserve(self, size: usize) -> Result<Out<u8>> {
        let room = self.room;
        ensure!(self.value.is_null() || room >= size, CL_INVALID_VALUE, "param_value_size is {room}, less than {size}");
        self.size.set(size);
        Ok(self.value)
    }

    pub fn unknown(self, name: cl_uint) -> Result<()> {
        bail!(CL_INVALID_VALUE, "param_name {name:#x} is unknown")
    }
}

fn pack(version: Version) -> cl_version {
    make_version(version.major, version.minor, version.patch)
}
