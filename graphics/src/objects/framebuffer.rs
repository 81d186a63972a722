//! Reaches pixels through framebuffers. That is the only way to a renderbuffer, and in OpenGL ES to read a texture.

use std::ptr::null;

use opencl_sys::CL_INVALID_IMAGE_FORMAT_DESCRIPTOR;

use super::description::{Description, FACES, Part, Source, binding_of};
use super::session::{Session, Undo, number};
use crate::bindings::gl;
use crate::bindings::gl::types::{GLenum, GLint};
use crate::error::{Result, require};

impl Session {
    /// Binds a new framebuffer that has one layer of a part. It lasts until the result is dropped.
    pub(super) fn framebuffer(&self, binding: GLenum, source: Source, part: &Part, layer: GLint) -> impl Drop + use<> {
        let (gl, name) = (self.gl, source.name());
        let (attachment, _) = part.format.attachment();
        // SAFETY: the pointers are to one number each.
        unsafe {
            let framebuffer = number(|name| gl.GenFramebuffers(1, name));
            gl.BindFramebuffer(binding, framebuffer);
            match source {
                Source::Texture { target: gl::TEXTURE_2D_ARRAY | gl::TEXTURE_3D, .. } => {
                    gl.FramebufferTextureLayer(binding, attachment, name, part.level, layer);
                }
                Source::Texture { target, .. } => {
                    gl.FramebufferTexture2D(binding, attachment, target, name, part.level)
                }
                _ => gl.FramebufferRenderbuffer(binding, attachment, gl::RENDERBUFFER, name),
            }
            // Before OpenGL 4.1, a framebuffer is incomplete if it names a colour buffer that it lacks.
            if part.format.has_depth() {
                if binding != gl::DRAW_FRAMEBUFFER {
                    gl.ReadBuffer(gl::NONE);
                }
                if binding != gl::READ_FRAMEBUFFER {
                    gl.DrawBuffers(1, &gl::NONE);
                }
            }
            Undo(move || gl.DeleteFramebuffers(1, &framebuffer))
        }
    }

    /// Reads from the bound framebuffer.
    ///
    /// # Safety
    /// `to` has room for one layer of the part.
    pub(super) unsafe fn read_framebuffer(&self, part: &Part, to: *mut u8) {
        let (format, ty) = part.format.transfer();
        // SAFETY: the caller vouches for the room.
        unsafe { self.gl.ReadPixels(0, 0, part.size[0], part.size[1], format, ty, to.cast()) };
    }

    /// # Safety
    /// `to` has room for one layer of the part.
    pub(super) unsafe fn read_layer(&self, source: Source, part: &Part, layer: GLint, to: *mut u8) {
        let read = |source, part: &Part, layer| {
            let _framebuffer = self.framebuffer(gl::READ_FRAMEBUFFER, source, part, layer);
            // SAFETY: the caller vouches for the room, and both parts below have as many bytes.
            unsafe { self.read_framebuffer(part, to) };
        };
        read(source, part, layer);

        // OpenGL ES cannot render to every format. It can copy the bits to a texture of integers, and read that.
        if let (Source::Texture { name, target, .. }, Some(format)) = (source, part.format.as_integers())
            && self.take_error().is_some()
        {
            let integers = Part { format, level: 0, ..part.clone() };
            let z = if FACES.contains(&target) { (target - FACES.start) as GLint } else { layer };
            let [width, height, _] = part.size;
            // SAFETY: no pixels are given, and the copy takes only numbers.
            unsafe {
                let (staging, _texture) = self.staging_texture(&integers, null());
                let (from, flat) = (binding_of(target), gl::TEXTURE_2D);
                self.gl.CopyImageSubData(
                    name,
                    from,
                    part.level,
                    0,
                    0,
                    z,
                    staging.name(),
                    flat,
                    0,
                    0,
                    0,
                    0,
                    width,
                    height,
                    1,
                );
                read(staging, &integers, 0);
            }
        }
    }

    /// OpenGL ES reads only some formats, and which ones depends on its vendor.
    pub fn check_readable(&self, description: &Description) -> Result<()> {
        let Some(part) = description.parts().into_iter().next() else { return Ok(()) };
        if !self.context.is_embedded() || description.store.is_some() || description.source.is_multisampled() {
            return Ok(());
        }
        let (corner, mut largest_pixel) = (Part { size: [1; 3], ..part }, [0u32; 4]);
        // SAFETY: there is room for one pixel.
        unsafe { self.read_layer(description.source, &corner, 0, largest_pixel.as_mut_ptr().cast()) };
        let (is_read, internal) = (self.take_error().is_none(), corner.format.internal);
        require!(is_read, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "this OpenGL ES cannot read the format {internal:#x}");
        Ok(())
    }

    /// A texture of our own, as large as one layer of a part. It lasts until the second result is dropped.
    ///
    /// # Safety
    /// `pixels` is null, or has one layer of the part.
    pub(super) unsafe fn staging_texture(&self, part: &Part, pixels: *const u8) -> (Source, impl Drop + use<'_>) {
        let name = self.new_texture();
        let ([width, height, _], (format, ty)) = (part.size, part.format.transfer());
        let internal = part.format.internal as GLint;
        // SAFETY: the caller vouches for the pixels.
        unsafe { self.gl.TexImage2D(gl::TEXTURE_2D, 0, internal, width, height, 0, format, ty, pixels.cast()) };
        (Source::Texture { name, target: gl::TEXTURE_2D, level: 0 }, Undo(move || self.delete_texture(name)))
    }

    /// # Safety
    /// `from` has the part's bytes.
    pub(super) unsafe fn write_renderbuffer(&self, source: Source, part: &Part, from: *const u8) {
        // SAFETY: a renderbuffer has one layer.
        let (staging, _texture) = unsafe { self.staging_texture(part, from) };
        let _from = self.framebuffer(gl::READ_FRAMEBUFFER, staging, part, 0);
        let _to = self.framebuffer(gl::DRAW_FRAMEBUFFER, source, part, 0);
        let ([width, height, _], (_, contents)) = (part.size, part.format.attachment());
        // SAFETY: the call takes only numbers.
        unsafe { self.gl.BlitFramebuffer(0, 0, width, height, 0, 0, width, height, contents, gl::NEAREST) };
    }
}
