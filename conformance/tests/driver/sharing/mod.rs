//! Sharing with OpenGL, EGL and Vulkan, against Mesa's software drivers. The hosts are C programs, each with its cases.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use clift_conformance::{Cl, platform};

use crate::command::outcome;
use crate::host_check::{assert_as_commented, assert_none, reports};

const ALL_SYSTEMS: &[&str] = &["glx", "egl", "gles"];
const DESKTOP: &[&str] = &["glx", "egl"];
const GL_LIBRARIES: &[&str] = &["-lGL", "-lEGL", "-lX11"];

static OBJECTS: LazyLock<PathBuf> = LazyLock::new(|| compile(&source("objects.c"), GL_LIBRARIES));
static MANNERS: LazyLock<PathBuf> = LazyLock::new(|| compile(&source("manners.c"), GL_LIBRARIES));

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/driver/sharing").join(name)
}

fn compile(source: &Path, libraries: &[&str]) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let program = folder.join(source.file_stem().unwrap());
    // Another process of the tests may be running the program, so it is replaced in one step.
    let fresh = tempfile::tempdir_in(folder).unwrap();
    let mut command = Command::new("clang-22");
    command.arg(source).args(["-g", "-w", "-o", "program", "-lOpenCL"]).args(libraries).current_dir(&fresh);
    outcome(&mut command).assert_success();
    fs::rename(fresh.path().join("program"), &program).unwrap();
    program
}

/// An X server that listens on no network.
struct Xvfb {
    server: Child,
    display: String,
}

impl Xvfb {
    fn start() -> Self {
        let mut command = Command::new("Xvfb");
        command.args("-displayfd 1 -nolisten tcp -noreset -screen 0 64x64x24".split(' '));
        let mut server = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("Xvfb");
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next().expect("a display").unwrap();
        Self { server, display: format!(":{number}") }
    }
}

impl Drop for Xvfb {
    fn drop(&mut self) {
        // SAFETY: the process is our child. This signal lets it remove its socket.
        unsafe { libc::kill(self.server.id() as i32, libc::SIGTERM) };
        self.server.wait().unwrap();
    }
}

/// A command that finds Clift and Mesa's software drivers, and no display.
fn host(program: impl AsRef<Path>) -> Command {
    // This chooses the driver for child processes too.
    platform();
    let mut command = Command::new(program.as_ref());
    command.env("LIBGL_ALWAYS_SOFTWARE", "1").env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    command
}

/// Runs a case on each system, as a CPU and as a GPU with every extension for OpenGL. Checking mode must be content.
#[track_caller]
fn run(program: &Path, systems: &[&str], arguments: &[&str]) {
    for (index, &system) in systems.iter().enumerate() {
        let server = (system == "glx").then(Xvfb::start);
        let mut command = host(program);
        command.arg(system).args(arguments).envs(server.iter().map(|server| ("DISPLAY", &server.display)));
        let plain = outcome(&mut command);
        assert!(plain.status.success() && plain.stderr.is_empty(), "{system}: {plain:#?}");
        if index == 0 {
            assert_none(&reports(command.env("CLIFT_PROFILE", source("discrete.toml")), "1"));
        }
    }
}

macro_rules! cases {
    ($program:ident: $($case:ident $systems:expr;)+) => {
        $(#[test]
        fn $case() {
            run(&$program, $systems, &[stringify!($case)]);
        })+
    };
}

cases! { OBJECTS:
    buffers &["glx", "egl", "gles", "robust"];
    only_what_changed_is_written_back &["egl"];
    each_target_level_and_face ALL_SYSTEMS;
    all_levels_as_one_image &["egl"];
    a_texture_of_a_buffer ALL_SYSTEMS;
    each_format_of_texture_and_renderbuffer DESKTOP;
    a_format_that_cannot_be_rendered_to &["gles"];
    kernels_change_depth_and_keep_the_stencil DESKTOP;
    kernels_read_each_sample ALL_SYSTEMS;
    an_image_of_egl &["egl", "gles"];
}

cases! { MANNERS:
    wrong_objects_get_their_errors ALL_SYSTEMS;
    a_deleted_or_resized_object_is_not_touched &["egl"];
    wrong_contexts_get_their_errors DESKTOP;
    the_programs_state_is_untouched ALL_SYSTEMS;
    opencl_may_outlive_the_display DESKTOP;
    a_current_context_needs_no_finish ALL_SYSTEMS;
    a_release_behind_a_user_event_does_not_hang &["egl"];
    fences_order_another_thread ALL_SYSTEMS;
}

#[test]
fn spirv_reads_each_sample() {
    let text = r#"OpCapability Addresses; OpCapability Kernel; OpCapability Int64; OpCapability ImageBasic;
        OpMemoryModel Physical64 OpenCL; OpEntryPoint Kernel %k "k"; OpDecorate %ids BuiltIn GlobalInvocationId;
        %void = OpTypeVoid; %uint = OpTypeInt 32 0; %ulong = OpTypeInt 64 0; %float = OpTypeFloat 32;
        %uint2 = OpTypeVector %uint 2; %uint3 = OpTypeVector %uint 3; %ulong3 = OpTypeVector %ulong 3;
        %float4 = OpTypeVector %float 4; %zero = OpConstant %uint 0; %two = OpConstant %uint 2;
        %floats = OpTypePointer CrossWorkgroup %float; %input = OpTypePointer Input %ulong3;
        %msaa = OpTypeImage %void 2D 0 0 1 0 Unknown ReadOnly; %signature = OpTypeFunction %void %msaa %floats;
        %ids = OpVariable %input Input; %k = OpFunction %void None %signature;
        %image = OpFunctionParameter %msaa; %out = OpFunctionParameter %floats; %entry = OpLabel;
        %wide = OpLoad %ulong3 %ids; %id = OpUConvert %uint3 %wide;
        %x = OpCompositeExtract %uint %id 0; %sample = OpCompositeExtract %uint %id 1;
        %at = OpCompositeConstruct %uint2 %x %zero; %color = OpImageRead %float4 %image %at Sample %sample;
        %samples = OpImageQuerySamples %uint %image; %width = OpIMul %uint %samples %two;
        %row = OpIMul %uint %sample %width; %index = OpIAdd %uint %row %x; %place = OpPtrAccessChain %floats %out %index;
        %red = OpCompositeExtract %float %color 0; OpStore %place %red; OpReturn; OpFunctionEnd"#;
    let module = tempfile::NamedTempFile::new().unwrap();
    fs::write(&module, crate::il::assemble(&text.replace(';', "\n"))).unwrap();
    outcome(host(&*OBJECTS).args(["egl", "spirv_reads_each_sample"]).arg(module.path())).assert_success();
}

#[test]
fn the_gpu_profile_shares_buffers_and_textures() {
    for case in ["buffers", "each_target_level_and_face"] {
        outcome(host(&*OBJECTS).args(["egl", case]).env("CLIFT_PROFILE", "gpu")).assert_success();
    }
}

#[test]
fn checking_mode_reports_an_object_that_is_not_acquired() {
    let program = compile(&source("not_acquired.c"), GL_LIBRARIES);
    for profile in ["cpu", "gpu"] {
        let all = reports(host(&program).env("CLIFT_PROFILE", profile), "1");
        assert_as_commented(&all, &source("not_acquired.c"), &[]);
    }
}

#[test]
fn memory_is_imported_from_vulkan() {
    let program = compile(&source("vulkan.c"), &["-lvulkan"]);
    for case in ["buffers", "images", "a_refused_import_leaves_its_descriptor_open"] {
        outcome(host(&program).arg(case)).assert_success();
        assert_none(&reports(host(&program).arg(case).env("CLIFT_PROFILE", "gpu"), "1"));
    }
}

#[test]
fn graphics_libraries_are_loaded_only_for_sharing_and_may_be_missing() {
    use std::ptr::null_mut;

    use clift_conformance::sys::*;

    // The dynamic linker gives up at a file that is no library.
    let folder = tempfile::tempdir().unwrap();
    for name in ["libEGL.so.1", "libGL.so.1", "libGLX.so.0"] {
        fs::write(folder.path().join(name), "").unwrap();
    }
    let compute = || {
        let cl = Cl::new();
        let number = cl.buffer(&[1]);
        cl.kernel("kernel void k(global int *p) { *p += 1; }").run(1, &[&number]);
        assert_eq!(number.read(), [2]);
    };
    clift_conformance::in_child(&[], || {
        compute();
        let maps = fs::read_to_string("/proc/self/maps").unwrap();
        assert!(!["libGL", "libEGL", "libX11", "libvulkan"].iter().any(|name| maps.contains(name)), "{maps}");
    });
    clift_conformance::in_child(&[("LD_LIBRARY_PATH", folder.path().to_str().unwrap())], || {
        for display in [CL_GLX_DISPLAY_KHR, CL_EGL_DISPLAY_KHR] {
            let properties = [CL_GL_CONTEXT_KHR, 1, display, 1, 0];
            let made = make!(clCreateContext(properties.as_ptr(), 1, &clift_conformance::device(), None, null_mut()));
            assert_eq!(made, Err(CL_INVALID_OPERATION));
        }
        compute();
    });
}

#[test]
fn perl_shares_a_buffer_and_a_texture() {
    let result = outcome(host("/usr/bin/perl").arg(crate::clients::client("sharing.pl")));
    result.assert_success();
    assert_eq!(result.stdout, "buffer: 1 4 9 16\ntexture: 254 253 252 251\n");
}

#[test]
fn the_example_draws_its_galaxy() {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/galaxy.c");
    let picture = tempfile::NamedTempFile::new().unwrap();
    assert_none(&reports(host(compile(&example, &["-lEGL", "-lOpenGL"])).arg(picture.path()), "1"));
    let bytes = fs::read(picture).unwrap();
    let pixels = bytes.strip_prefix(b"P6 512 512 255\n").unwrap();
    let light = |x: usize, y: usize| -> usize {
        let rows = (y..y + 64).map(|y| &pixels[3 * (512 * y + x)..][..3 * 64]);
        rows.flatten().map(|&byte| usize::from(byte)).sum()
    };
    // The stars start in a bar along the middle row, so only the kernel can have brought light above and below it.
    assert_eq!(light(0, 0), 0);
    assert!(light(224, 128) > 10_000 && light(224, 320) > 10_000);
}

#[test]
#[ignore = "a benchmark, which prints its ratios"]
fn cost_of_a_frame() {
    let (program, server) = (compile(&source("cost.c"), GL_LIBRARIES), Xvfb::start());
    for system in DESKTOP {
        let result = outcome(host(&program).arg(system).env("DISPLAY", &server.display));
        result.assert_success();
        print!("{}", result.stdout);
    }
}
