//! The protocol of the `clGet*Info` calls.

use std::ffi::c_void;

use clift_device::Version;
use clift_runtime::{Result, bail, ensure};
use opencl_sys::*;

use super::pointers::Out;
use super::signature::parameters;

/// Where a query's answer goes: `param_value_size`, `param_value` and `param_value_size_ret`.
#[derive(Clone, Copy)]
pub struct Reply {
    room: usize,
    value: *mut u8,
    size: Out<usize>,
}

parameters! {
    impl[] Reply = |room: usize, value: *mut c_void, size: *mut usize| {
        Reply { room, value: value.cast(), size: Out(size) }
    };
}

impl Reply {
    pub fn room(&self) -> usize {
        self.room
    }

    /// Whether the host has a place for the value or for its size.
    pub fn is_wanted(&self) -> bool {
        !(self.value.is_null() && self.size.is_null())
    }

    pub fn value<T: Copy>(self, value: T) -> Result<()> {
        self.slice(&[value])
    }

    pub fn boolean(self, value: bool) -> Result<()> {
        self.value::<cl_bool>(value.into())
    }

    pub fn slice<T: Copy>(self, values: &[T]) -> Result<()> {
        if let Some(place) = self.reserve(size_of_val(values))? {
            // SAFETY: `reserve` found room for these bytes.
            unsafe { place.copy_from(values.as_ptr().cast(), size_of_val(values)) };
        }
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

    /// Answers a query whose place holds the host's pointers, one for each part. A null pointer skips its part.
    ///
    /// # Safety
    /// The specification has each pointer that is not null point at room for its part.
    pub unsafe fn scatter(self, parts: &[&[u8]]) -> Result<()> {
        let Some(pointers) = self.reserve(parts.len() * size_of::<*mut u8>())? else { return Ok(()) };
        for (index, part) in parts.iter().enumerate() {
            // SAFETY: `reserve` found a pointer for each part.
            let place = unsafe { pointers.cast::<*mut u8>().add(index).read_unaligned() };
            if !place.is_null() {
                // SAFETY: the caller vouches for the room.
                unsafe { place.copy_from(part.as_ptr(), part.len()) };
            }
        }
        Ok(())
    }

    /// Reports an answer's size, and gives the place for it if the host has one.
    fn reserve(self, size: usize) -> Result<Option<*mut u8>> {
        let room = self.room;
        ensure!(self.value.is_null() || room >= size, CL_INVALID_VALUE, "param_value_size is {room}, less than {size}");
        self.size.set(size);
        Ok((!self.value.is_null()).then_some(self.value))
    }

    /// For the queries of an optional feature, which a device without it answers with zero.
    pub fn zero_unless(self, is_supported: bool) -> FeatureReply {
        FeatureReply { reply: self, is_supported }
    }

    pub fn unknown(self, name: cl_uint) -> Result<()> {
        bail!(CL_INVALID_VALUE, "param_name {name:#x} is unknown")
    }
}

#[derive(Clone, Copy)]
pub struct FeatureReply {
    reply: Reply,
    is_supported: bool,
}

impl FeatureReply {
    pub fn value<T: Copy + Default>(self, value: T) -> Result<()> {
        self.reply.value(if self.is_supported { value } else { T::default() })
    }
}

#[cfg(test)]
impl Reply {
    /// The bytes that a query answers.
    pub fn capture(query: impl Fn(Reply) -> Result<()>) -> Result<Vec<u8>> {
        let mut size = 0;
        query(Reply { room: 0, value: std::ptr::null_mut(), size: Out(&raw mut size) })?;
        let mut bytes = vec![0; size];
        query(Reply { room: size, value: bytes.as_mut_ptr(), size: Out(std::ptr::null_mut()) })?;
        Ok(bytes)
    }
}

fn pack(version: Version) -> cl_version {
    make_version(version.major, version.minor, version.patch)
}
