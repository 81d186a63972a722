//! What an object of OpenGL is, and how its contents lie in our copy.

use std::ops::Range;

use opencl_sys::*;

use super::format::Format;
use crate::bindings::gl;
use crate::bindings::gl::types::{GLenum, GLint, GLuint};

/// An object as the program names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Buffer(GLuint),
    /// The target of a cube map is one of its faces. A negative level stands for all levels.
    Texture {
        name: GLuint,
        target: GLenum,
        level: GLint,
    },
    Renderbuffer(GLuint),
}

impl Source {
    pub fn name(self) -> GLuint {
        let (Self::Buffer(name) | Self::Texture { name, .. } | Self::Renderbuffer(name)) = self;
        name
    }

    /// The type of the memory object, and what `clGetGLObjectInfo` calls the source. A wrong target has neither.
    pub fn types(self) -> Option<(cl_mem_object_type, cl_gl_object_type)> {
        let target = match self {
            Self::Buffer(_) => return Some((CL_MEM_OBJECT_BUFFER, CL_GL_OBJECT_BUFFER)),
            Self::Renderbuffer(_) => return Some((CL_MEM_OBJECT_IMAGE2D, CL_GL_OBJECT_RENDERBUFFER)),
            Self::Texture { target, .. } if FACES.contains(&target) => gl::TEXTURE_2D,
            Self::Texture { target, .. } => target,
        };
        Some(match target {
            gl::TEXTURE_1D => (CL_MEM_OBJECT_IMAGE1D, CL_GL_OBJECT_TEXTURE1D),
            gl::TEXTURE_1D_ARRAY => (CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_GL_OBJECT_TEXTURE1D_ARRAY),
            gl::TEXTURE_BUFFER => (CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_GL_OBJECT_TEXTURE_BUFFER),
            gl::TEXTURE_2D | gl::TEXTURE_RECTANGLE | gl::TEXTURE_2D_MULTISAMPLE => {
                (CL_MEM_OBJECT_IMAGE2D, CL_GL_OBJECT_TEXTURE2D)
            }
            gl::TEXTURE_2D_ARRAY | gl::TEXTURE_2D_MULTISAMPLE_ARRAY => {
                (CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_GL_OBJECT_TEXTURE2D_ARRAY)
            }
            gl::TEXTURE_3D => (CL_MEM_OBJECT_IMAGE3D, CL_GL_OBJECT_TEXTURE3D),
            _ => return None,
        })
    }

    pub fn is_multisampled(self) -> bool {
        matches!(self, Self::Texture { target: gl::TEXTURE_2D_MULTISAMPLE | gl::TEXTURE_2D_MULTISAMPLE_ARRAY, .. })
    }
}

pub(super) const FACES: Range<GLenum> = gl::TEXTURE_CUBE_MAP_POSITIVE_X..gl::TEXTURE_CUBE_MAP_NEGATIVE_Z + 1;

/// Where a texture is bound.
pub(super) fn binding_of(target: GLenum) -> GLenum {
    if FACES.contains(&target) { gl::TEXTURE_CUBE_MAP } else { target }
}

/// The axes that shrink from level to level. An array's layers do not.
pub(super) fn dimensions_of(target: GLenum) -> usize {
    match target {
        gl::TEXTURE_1D | gl::TEXTURE_1D_ARRAY => 1,
        gl::TEXTURE_3D => 3,
        _ => 2,
    }
}

/// The size of the level that lies `steps` after one of this size.
pub(super) fn shrunk(mut size: [usize; 3], target: GLenum, steps: usize) -> [usize; 3] {
    size[..dimensions_of(target)].iter_mut().for_each(|side| *side = (*side >> steps).max(1));
    size
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Description {
    pub source: Source,
    /// Absent for a buffer.
    pub pixels: Option<Pixels>,
    /// Present for a buffer, and for a texture of one.
    pub(super) store: Option<BufferRange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct BufferRange {
    pub name: GLuint,
    pub offset: usize,
    pub size: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pixels {
    pub format: Format,
    /// Of the first level. An array's layers are the axis after its last one.
    pub size: [usize; 3],
    pub(super) first_level: GLint,
    pub levels: usize,
    /// Zero unless the texture is multisampled.
    pub samples: usize,
}

/// One level, or one sample of each pixel. Our copy holds the parts one after another, each with no gaps.
#[derive(Clone)]
pub(super) struct Part {
    pub format: Format,
    pub level: GLint,
    pub sample: GLint,
    pub size: [GLint; 3],
    pub bytes: Range<usize>,
}

impl Part {
    /// Where a layer starts among the part's bytes.
    pub fn offset_of(&self, layer: GLint) -> usize {
        self.bytes.len() / self.size[2] as usize * layer as usize
    }
}

impl Description {
    /// The bytes of our copy.
    pub fn size(&self) -> usize {
        self.store.map_or_else(|| self.parts().last().map_or(0, |part| part.bytes.end), |store| store.size)
    }

    pub(super) fn parts(&self) -> Vec<Part> {
        let Some(Pixels { format, size, first_level, levels, samples }) = self.pixels else { return Vec::new() };
        let target = if let Source::Texture { target, .. } = self.source { target } else { gl::RENDERBUFFER };
        let mut end = 0;
        let part = |index| {
            let (step, sample) = if samples > 0 { (0, index) } else { (index, 0) };
            let (start, size) = (end, shrunk(size, target, step));
            end += size.iter().product::<usize>() * format.pixel_size();
            let level = first_level + step as GLint;
            Part { format, level, sample: sample as GLint, size: size.map(|side| side as GLint), bytes: start..end }
        };
        (0..levels.max(samples)).map(part).collect()
    }
}
