//! Reads and writes buffers.

use std::ffi::c_void;
use std::ptr::null;

use super::description::BufferRange;
use super::session::{Session, Undo, number};
use crate::bindings::gl::{self, Gl};

const THEIRS: u32 = gl::COPY_READ_BUFFER;
const STAGING: u32 = gl::COPY_WRITE_BUFFER;

impl Session {
    /// # Safety
    /// `to` has room for the range's bytes.
    pub(super) unsafe fn read_buffer(&self, range: BufferRange, to: *mut u8) {
        let (gl, offset, size) = (self.gl, range.offset as isize, range.size as isize);
        let _bound = self.bind(Gl::BindBuffer, THEIRS, range.name);
        // SAFETY: each call writes `size` bytes to `to`, and the mapping has as many.
        unsafe {
            if !self.context.is_embedded() {
                return gl.GetBufferSubData(THEIRS, offset, size, to.cast());
            }
            // OpenGL ES can only map, and the program's buffer may forbid that or be mapped already.
            let _staging = self.staging_buffer(size, null(), gl::STREAM_READ);
            gl.CopyBufferSubData(THEIRS, STAGING, offset, 0, size);
            let mapped = gl.MapBufferRange(STAGING, 0, size, gl::MAP_READ_BIT);
            if !mapped.is_null() {
                to.copy_from_nonoverlapping(mapped.cast(), range.size);
                gl.UnmapBuffer(STAGING);
            }
        }
    }

    /// # Safety
    /// `from` has as many bytes as the range.
    pub(super) unsafe fn write_buffer(&self, range: BufferRange, from: *const u8) {
        let (gl, offset, size) = (self.gl, range.offset as isize, range.size as isize);
        let _bound = self.bind(Gl::BindBuffer, THEIRS, range.name);
        // SAFETY: each call reads `size` bytes at `from`.
        unsafe {
            gl.BufferSubData(THEIRS, offset, size, from.cast());
            // Immutable storage refuses that, unless it was made dynamic.
            if self.take_error().is_some() {
                let _staging = self.staging_buffer(size, from.cast(), gl::STREAM_DRAW);
                gl.CopyBufferSubData(STAGING, THEIRS, 0, offset, size);
            }
        }
    }

    /// Binds a new buffer, which lasts until the result is dropped.
    ///
    /// # Safety
    /// `contents` is null or has `size` bytes.
    unsafe fn staging_buffer(&self, size: isize, contents: *const c_void, usage: u32) -> impl Drop {
        // SAFETY: the caller vouches for the contents, and the other pointers are to one name.
        unsafe {
            let name = number(|name| self.gl.GenBuffers(1, name));
            self.gl.BindBuffer(STAGING, name);
            self.gl.BufferData(STAGING, size, contents, usage);
            Undo(move || self.gl.DeleteBuffers(1, &name))
        }
    }
}
