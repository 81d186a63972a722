//! Reads multisample textures. Only a shader can see single samples, so one draws each into a plain texture of the same
//! format, which is then read.

use std::ptr::null;

use super::description::Part;
use super::format::Format;
use super::session::{Session, Undo};
use crate::bindings::gl::types::{GLenum, GLint, GLuint};
use crate::bindings::gl::{self, Gl};

/// One triangle that covers the viewport.
const VERTEX_SHADER: &str =
    "void main() { gl_Position = vec4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 0.0, 1.0); }";

/// The parameters of a texture that change what a shader fetches, each with the value that changes nothing.
const PLAIN_PARAMETERS: [(GLenum, GLenum); 5] = [
    (gl::TEXTURE_SWIZZLE_R, gl::RED),
    (gl::TEXTURE_SWIZZLE_G, gl::GREEN),
    (gl::TEXTURE_SWIZZLE_B, gl::BLUE),
    (gl::TEXTURE_SWIZZLE_A, gl::ALPHA),
    (gl::DEPTH_STENCIL_TEXTURE_MODE, gl::DEPTH_COMPONENT),
];

fn fragment_shader(target: GLenum, format: Format) -> String {
    let prefix = format.glsl_prefix();
    let (suffix, position) = match target {
        gl::TEXTURE_2D_MULTISAMPLE_ARRAY => ("Array", "ivec3(gl_FragCoord.xy, layer_and_sample.x)"),
        _ => ("", "ivec2(gl_FragCoord.xy)"),
    };
    let keep_depth = if format.has_depth() { "gl_FragDepth = color.r;" } else { "" };
    format!(
        "uniform highp {prefix}sampler2DMS{suffix} source;
         uniform highp ivec2 layer_and_sample;
         out highp {prefix}vec4 color;
         void main() {{ color = texelFetch(source, {position}, layer_and_sample.y); {keep_depth} }}"
    )
}

impl Session {
    /// # Safety
    /// `to` has room for the part's bytes.
    pub(super) unsafe fn read_sample(&self, name: GLuint, target: GLenum, part: &Part, to: *mut u8) {
        let gl = self.gl;
        let [width, height, layers] = part.size;
        let _bound = self.bind(Gl::BindTexture, target, name);
        let _parameters = self.make_parameters_plain(target);
        let program = self.program(target, part.format);
        // SAFETY: each layer is inside the part's bytes, and the name ends in a zero.
        unsafe {
            let (staging, _texture) = self.staging_texture(part, null());
            let _framebuffer = self.framebuffer(gl::FRAMEBUFFER, staging, part, 0);
            // A fetch decodes sRGB, so the draw must encode it. OpenGL ES always does.
            let switches = &[gl::DEPTH_TEST, gl::FRAMEBUFFER_SRGB][..if self.context.is_embedded() { 1 } else { 2 }];
            switches.iter().for_each(|&switch| gl.Enable(switch));
            gl.DepthFunc(gl::ALWAYS);
            gl.Viewport(0, 0, width, height);
            gl.UseProgram(program);
            for layer in 0..layers {
                gl.Uniform2i(gl.GetUniformLocation(program, c"layer_and_sample".as_ptr()), layer, part.sample);
                gl.DrawArrays(gl::TRIANGLES, 0, 3);
                self.read_framebuffer(part, to.add(part.offset_of(layer)));
            }
            gl.UseProgram(0);
            switches.iter().for_each(|&switch| gl.Disable(switch));
        }
    }

    /// Changes the bound texture until the result is dropped. The program may not use it meanwhile, since it is acquired.
    fn make_parameters_plain(&self, target: GLenum) -> impl Drop {
        // SAFETY: the call takes only numbers.
        let set = move |name, value| unsafe { self.gl.TexParameteri(target, name, value) };
        let mut changed = Vec::new();
        for (name, plain) in PLAIN_PARAMETERS {
            let value = self.texture_parameter(target, name);
            if self.take_error().is_none() && value != plain as GLint {
                set(name, plain as GLint);
                changed.push((name, value));
            }
        }
        Undo(move || changed.iter().for_each(|&(name, value)| set(name, value)))
    }

    /// One that does not build leaves an error of OpenGL when it is used.
    fn program(&self, target: GLenum, format: Format) -> GLuint {
        let version = match (self.context.is_embedded(), target) {
            (false, _) => "330",
            (true, gl::TEXTURE_2D_MULTISAMPLE) => "310 es",
            (true, _) => "320 es",
        };
        let gl = self.gl;
        let mut programs = self.programs.borrow_mut();
        // SAFETY: each source is given with its length.
        *programs.entry(fragment_shader(target, format)).or_insert_with_key(|fragment_shader| unsafe {
            let program = gl.CreateProgram();
            for (kind, body) in [(gl::VERTEX_SHADER, VERTEX_SHADER), (gl::FRAGMENT_SHADER, fragment_shader)] {
                let source = format!("#version {version}\n{body}");
                let shader = gl.CreateShader(kind);
                gl.ShaderSource(shader, 1, &source.as_ptr().cast(), &(source.len() as GLint));
                gl.CompileShader(shader);
                gl.AttachShader(program, shader);
                gl.DeleteShader(shader);
            }
            gl.LinkProgram(program);
            program
        })
    }
}
