//! Generates the bindings of OpenGL, GLX and EGL from Khronos' registry.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use gl_generator::{Api, Fallbacks, Profile, Registry, StructGenerator};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets it"));
    let glx_extensions = ["GLX_ARB_create_context", "GLX_ARB_create_context_robustness"];
    for (name, api, version, extensions) in [
        ("gl.rs", Api::Gl, (4, 3), &[][..]),
        ("glx.rs", Api::Glx, (1, 4), &glx_extensions),
        ("egl.rs", Api::Egl, (1, 5), &[]),
    ] {
        let mut file = BufWriter::new(File::create(folder.join(name))?);
        Registry::new(api, version, Profile::Core, Fallbacks::None, extensions)
            .write_bindings(StructGenerator, &mut file)?;
        file.flush()?;
    }
    Ok(())
}
