//! Copies between an object and our copy of it.

use std::ops::Range;

use super::description::{BufferRange, Description, Part, Source, binding_of};
use super::session::Session;
use crate::bindings::gl::types::GLenum;
use crate::bindings::gl::{self, Gl};
use crate::error::Result;

impl Session {
    /// # Safety
    /// `copy` has room for the description's size.
    pub unsafe fn read(&self, description: &Description, copy: *mut u8) -> Result<()> {
        // OpenGL writes as many bytes as the object has now.
        self.check_unchanged(description)?;
        // SAFETY: the store and each part are inside the copy.
        unsafe {
            if let Some(store) = description.store {
                self.read_buffer(store, copy);
                return self.check("read the buffer");
            }
            description.parts().iter().try_for_each(|part| {
                self.read_part(description.source, part, copy.add(part.bytes.start));
                self.check("read the image")
            })
        }
    }

    /// Writes the bytes that have changed, or of an image the levels that hold any of them. When it returns, every
    /// context of the share group can see them.
    ///
    /// # Safety
    /// `copy` has the description's size, and `changed` is inside it.
    pub unsafe fn write(&self, description: &Description, copy: *const u8, changed: Range<usize>) -> Result<()> {
        self.check_unchanged(description)?;
        // SAFETY: the changed bytes and each part are inside the copy.
        unsafe {
            if let Some(store) = description.store {
                let range = BufferRange { offset: store.offset + changed.start, size: changed.len(), ..store };
                self.write_buffer(range, copy.add(changed.start));
            } else {
                let has_changed = |part: &&Part| part.bytes.start < changed.end && changed.start < part.bytes.end;
                for part in description.parts().iter().filter(has_changed) {
                    self.write_part(description.source, part, copy.add(part.bytes.start));
                }
            }
            self.gl.Finish();
        }
        self.check("write the object")
    }

    /// # Safety
    /// `to` has room for the part's bytes.
    unsafe fn read_part(&self, source: Source, part: &Part, to: *mut u8) {
        let ((format, ty), layers) = (part.format.transfer(), part.size[2]);
        // SAFETY: each way writes the part's bytes and no more.
        unsafe {
            match source {
                Source::Texture { name, target, .. } if source.is_multisampled() => {
                    self.read_sample(name, target, part, to);
                }
                Source::Texture { name, target, .. } if !self.context.is_embedded() => {
                    let _bound = self.bind(Gl::BindTexture, binding_of(target), name);
                    self.gl.GetTexImage(target, part.level, format, ty, to.cast());
                }
                _ => (0..layers).for_each(|layer| self.read_layer(source, part, layer, to.add(part.offset_of(layer)))),
            }
        }
    }

    /// # Safety
    /// `from` has the part's bytes.
    unsafe fn write_part(&self, source: Source, part: &Part, from: *const u8) {
        // SAFETY: the caller vouches for `from`, and the merged pixels are as many.
        unsafe {
            let merged = part.format.stencil_byte().map(|byte| self.with_present_stencil(source, part, from, byte));
            let from = merged.as_ref().map_or(from, Vec::as_ptr);
            match source {
                Source::Texture { name, target, .. } => {
                    let _bound = self.bind(Gl::BindTexture, binding_of(target), name);
                    self.write_level(target, part, from);
                }
                _ => self.write_renderbuffer(source, part, from),
            }
        }
    }

    /// A kernel stores whole pixels, but must not change the stencil. This gives its depths with the object's stencil.
    ///
    /// # Safety
    /// `depths` has the part's bytes.
    unsafe fn with_present_stencil(&self, source: Source, part: &Part, depths: *const u8, byte: usize) -> Vec<u8> {
        let mut present = vec![0; part.bytes.len()];
        // SAFETY: both have the part's bytes.
        let mut merged = unsafe {
            self.read_part(source, part, present.as_mut_ptr());
            std::slice::from_raw_parts(depths, present.len()).to_vec()
        };
        (byte..merged.len()).step_by(part.format.pixel_size()).for_each(|index| merged[index] = present[index]);
        merged
    }

    /// Writes to the bound texture.
    ///
    /// # Safety
    /// `from` has the part's bytes.
    unsafe fn write_level(&self, target: GLenum, part: &Part, from: *const u8) {
        let (gl, level, pixels) = (self.gl, part.level, from.cast());
        let ([width, height, depth], (format, ty)) = (part.size, part.format.transfer());
        // SAFETY: each call reads the part's bytes.
        unsafe {
            match target {
                gl::TEXTURE_1D => gl.TexSubImage1D(target, level, 0, width, format, ty, pixels),
                gl::TEXTURE_2D_ARRAY | gl::TEXTURE_3D => {
                    gl.TexSubImage3D(target, level, 0, 0, 0, width, height, depth, format, ty, pixels);
                }
                _ => gl.TexSubImage2D(target, level, 0, 0, width, height, format, ty, pixels),
            }
        }
    }
}
