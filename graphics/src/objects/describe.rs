//! Asks OpenGL what an object is, and refuses one that cannot be shared.

use std::ops::RangeInclusive;

use opencl_sys::*;

use super::description::{BufferRange, Description, FACES, Pixels, Source, binding_of, dimensions_of, shrunk};
use super::format::Format;
use super::session::{Session, number};
use crate::bindings::gl::types::{GLenum, GLint, GLuint};
use crate::bindings::gl::{self, Gl};
use crate::error::{Error, Result, require};

/// One level of a texture, or of a face. One that is not defined has no pixels.
#[derive(Clone, Copy, PartialEq)]
struct Level {
    size: [usize; 3],
    internal_format: GLenum,
}

impl Level {
    fn is_defined(self) -> bool {
        !self.size.contains(&0)
    }
}

fn shared_format(internal: GLenum, bits: [GLint; 5]) -> Result<Format> {
    let refusal = || format!("the internal format {internal:#x} has no image format in OpenCL");
    Format::find(internal, bits).ok_or_else(|| Error::new(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, refusal()))
}

impl Session {
    pub fn describe(&self, source: Source) -> Result<Description> {
        let described = match source {
            Source::Buffer(name) => self.describe_buffer(name).map(|store| (None, Some(store))),
            Source::Renderbuffer(name) => self.describe_renderbuffer(name).map(|pixels| (Some(pixels), None)),
            Source::Texture { name, target, level } => {
                require!(source.types().is_some(), CL_INVALID_VALUE, "texture_target {target:#x} cannot be shared");
                self.describe_texture(name, target, level).map(|(pixels, store)| (Some(pixels), store))
            }
        };
        // An older OpenGL lacks some of the queries, and the zero that they leave is the right answer there.
        self.take_error();
        described.map(|(pixels, store)| Description { source, pixels, store })
    }

    /// Fails unless an object is still as it was described.
    pub fn check_unchanged(&self, description: &Description) -> Result<()> {
        let name = description.source.name();
        let lost =
            |reason| Error::new(CL_INVALID_GL_OBJECT, format!("the shared object was deleted or changed: {reason}"));
        let now = self.describe(description.source).map_err(|error| lost(error.message))?;
        (now == *description).then_some(()).ok_or_else(|| lost(format!("object {name} has another size or format")))
    }

    fn describe_buffer(&self, name: GLuint) -> Result<BufferRange> {
        // SAFETY: the call takes only a number.
        require!(unsafe { self.gl.IsBuffer(name) } != 0, CL_INVALID_GL_OBJECT, "{name} is no buffer of OpenGL");
        let _bound = self.bind(Gl::BindBuffer, gl::COPY_READ_BUFFER, name);
        // SAFETY: the query writes one number.
        let size =
            number(|size| unsafe { self.gl.GetBufferParameteri64v(gl::COPY_READ_BUFFER, gl::BUFFER_SIZE, size) });
        require!(size > 0, CL_INVALID_GL_OBJECT, "buffer {name} has no data store");
        Ok(BufferRange { name, offset: 0, size: size as usize })
    }

    fn describe_renderbuffer(&self, name: GLuint) -> Result<Pixels> {
        // SAFETY: the call takes only a number.
        let exists = unsafe { self.gl.IsRenderbuffer(name) } != 0;
        require!(exists, CL_INVALID_GL_OBJECT, "{name} is no renderbuffer of OpenGL");
        let _bound = self.bind(Gl::BindRenderbuffer, gl::RENDERBUFFER, name);
        // SAFETY: each of these queries writes one number.
        let ask = |query| number(|value| unsafe { self.gl.GetRenderbufferParameteriv(gl::RENDERBUFFER, query, value) });
        let size = [ask(gl::RENDERBUFFER_WIDTH) as usize, ask(gl::RENDERBUFFER_HEIGHT) as usize, 1];
        require!(!size.contains(&0), CL_INVALID_GL_OBJECT, "renderbuffer {name} has no storage");
        require!(ask(gl::RENDERBUFFER_SAMPLES) == 0, CL_INVALID_OPERATION, "renderbuffer {name} is multisampled");
        let bits = std::array::from_fn(|component| ask(gl::RENDERBUFFER_RED_SIZE + component as GLenum));
        let format = shared_format(ask(gl::RENDERBUFFER_INTERNAL_FORMAT) as GLenum, bits)?;
        Ok(Pixels { format, size, first_level: 0, levels: 1, samples: 0 })
    }

    fn describe_texture(&self, name: GLuint, target: GLenum, asked: GLint) -> Result<(Pixels, Option<BufferRange>)> {
        // SAFETY: the call takes only a number.
        require!(unsafe { self.gl.IsTexture(name) } != 0, CL_INVALID_GL_OBJECT, "{name} is no texture of OpenGL");
        let _bound = self.bind(Gl::BindTexture, binding_of(target), name);
        require!(self.take_error().is_none(), CL_INVALID_GL_OBJECT, "texture {name} is not of the target {target:#x}");

        let levels = self.levels_of_complete_texture(name, target)?;
        let (&base, &last) = (levels.start(), levels.end());
        let (first_level, count) = if asked < 0 { (base, last - base + 1) } else { (asked, 1) };
        let least = if self.context.is_embedded() { 0 } else { base };
        let is_in_range = (least..=last).contains(&first_level);
        require!(is_in_range, CL_INVALID_MIP_LEVEL, "miplevel is {asked}, not from {least} to {last}");
        let is_defined = self.has_levels(target, first_level..=first_level + count - 1);
        require!(is_defined, CL_INVALID_GL_OBJECT, "texture {name} lacks a level that miplevel {asked} asks for");

        let ask = |query| self.level_parameter(target, first_level, query);
        let Level { size, internal_format } = self.level(target, first_level);
        let color = [gl::TEXTURE_RED_SIZE, gl::TEXTURE_GREEN_SIZE, gl::TEXTURE_BLUE_SIZE, gl::TEXTURE_ALPHA_SIZE];
        let [red, green, blue, alpha] = color.map(ask);
        let format = shared_format(internal_format, [red, green, blue, alpha, ask(gl::TEXTURE_DEPTH_SIZE)])?;
        let store = (target == gl::TEXTURE_BUFFER).then(|| BufferRange {
            name: ask(gl::TEXTURE_BUFFER_DATA_STORE_BINDING) as GLuint,
            offset: ask(gl::TEXTURE_BUFFER_OFFSET) as usize,
            size: size[0] * format.pixel_size(),
        });
        let samples = ask(gl::TEXTURE_SAMPLES) as usize;
        Ok((Pixels { format, size, first_level, levels: count as usize, samples }, store))
    }

    /// The levels that the bound texture can have, from its base level on.
    fn levels_of_complete_texture(&self, name: GLuint, target: GLenum) -> Result<RangeInclusive<GLint>> {
        let ask = |query| self.texture_parameter(target, query);
        let has_one_level = matches!(
            target,
            gl::TEXTURE_BUFFER | gl::TEXTURE_RECTANGLE | gl::TEXTURE_2D_MULTISAMPLE | gl::TEXTURE_2D_MULTISAMPLE_ARRAY
        );
        let (mut base, mut most) =
            if has_one_level { (0, 0) } else { (ask(gl::TEXTURE_BASE_LEVEL), ask(gl::TEXTURE_MAX_LEVEL)) };
        if let allocated @ 1.. = ask(gl::TEXTURE_IMMUTABLE_LEVELS) {
            base = base.min(allocated - 1);
            most = most.clamp(base, allocated - 1);
        }
        let incomplete = CL_INVALID_GL_OBJECT;
        let first = self.level(target, base);
        require!(first.is_defined(), incomplete, "texture {name} is incomplete: its level {base} has no pixels");

        let longest = first.size[..dimensions_of(target)].iter().fold(1, |longest, &side| side.max(longest));
        let last = most.min(base + longest.ilog2() as GLint);
        let is_mipmapped = !has_one_level && !matches!(ask(gl::TEXTURE_MIN_FILTER) as GLenum, gl::NEAREST | gl::LINEAR);
        for face in if FACES.contains(&target) { FACES } else { target..target + 1 } {
            require!(self.level(face, base) == first, incomplete, "texture {name} is incomplete: its faces differ");
            require!(
                !is_mipmapped || base <= last && self.has_levels(face, base..=last),
                incomplete,
                "texture {name} is incomplete: its GL_TEXTURE_MIN_FILTER needs the mipmap levels {base} to {last}"
            );
        }
        Ok(base..=last.max(base))
    }

    /// Whether the bound texture has all of these levels, each in the same format and half as large as the one before.
    fn has_levels(&self, target: GLenum, levels: RangeInclusive<GLint>) -> bool {
        let first = self.level(target, *levels.start());
        let expected = |steps| Level { size: shrunk(first.size, target, steps), ..first };
        first.is_defined() && levels.enumerate().all(|(steps, level)| self.level(target, level) == expected(steps))
    }

    fn level(&self, target: GLenum, level: GLint) -> Level {
        let ask = |query| self.level_parameter(target, level, query);
        let size = [gl::TEXTURE_WIDTH, gl::TEXTURE_HEIGHT, gl::TEXTURE_DEPTH].map(|query| ask(query) as usize);
        Level { size, internal_format: ask(gl::TEXTURE_INTERNAL_FORMAT) as GLenum }
    }

    fn level_parameter(&self, target: GLenum, level: GLint, query: GLenum) -> GLint {
        // SAFETY: each query of a level writes one number.
        number(|value| unsafe { self.gl.GetTexLevelParameteriv(target, level, query, value) })
    }

    pub(super) fn texture_parameter(&self, target: GLenum, query: GLenum) -> GLint {
        let mut values = [0; 4];
        // SAFETY: no query of a texture writes more than four numbers.
        unsafe { self.gl.GetTexParameteriv(binding_of(target), query, values.as_mut_ptr()) };
        values[0]
    }
}
