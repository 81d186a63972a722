//! Compiles OpenCL C to LLVM IR for the `spir64` target, with no optimization at all.

mod disk;

use std::collections::BTreeSet;
use std::ffi::{CString, c_char, c_void};
use std::marker::PhantomData;

use clift_device::CoreFeature;
use clift_frontend::checks::CheckLevel;
use clift_frontend::protocol::{CompileOptions, File};
use clift_frontend::{Header, Target};
pub use disk::Disk;
use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};

use crate::limits::{MACRO_TOKENS, expanded_too_far};
use crate::llvm::{Context, Module};

/// What logs and reports call the program's own source.
const SOURCE_NAME: &str = "<source>";
const PRELUDE_NAME: &str = "/<clift>/prelude.h";
const BASE_HEADER: &str = include_str!(concat!(env!("CLANG_RESOURCES"), "/include/opencl-c-base.h"));

/// The features that belong to an extension and not to a version of the language. Clang declares that extension's
/// functions only if they are defined.
const EXTENSION_FEATURES: [&str; 2] = ["__opencl_c_integer_dot_product_", "__opencl_c_kernel_clock_"];

const FLAGS: &[&str] = &[
    "-triple=spir64-unknown-unknown",
    "-xcl",
    "-fdeclare-opencl-builtins",
    "-cl-kernel-arg-info",
    "-nostdsysteminc",
    "-nobuiltininc",
    // Without a level, clang drops the bodies of `inline` functions and forbids later optimization.
    "-O1",
    // Otherwise it marks every loop as never to be unrolled.
    "-funroll-loops",
    "-disable-llvm-passes",
    "-disable-llvm-verifier",
    "-disable-lifetime-markers",
    "-debug-info-kind=line-tables-only",
    "-fdebug-compilation-dir=.",
    "-ffp-contract=on",
    // These keep LLVM from deleting code around a value that OpenCL only leaves unspecified, or an endless loop.
    "-fno-strict-float-cast-overflow",
    "-no-enable-noundef-analysis",
    "-fno-finite-loops",
    "-fno-threadsafe-statics",
    "-fno-rtti",
    "-ferror-limit",
    "20",
    "-fbracket-depth",
    "1024",
    // Old kernels rely on what compilers of their day only warned of.
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=int-conversion",
    "-Wno-error=implicit-int",
    "-Wno-invalid-source-encoding",
];

/// What a compilation saw, besides the module that it made.
#[derive(Default)]
pub struct Record {
    pub log: String,
    pub reads_clock: bool,
    /// Functions that no kernel reaches were left out.
    pub lacks_helpers: bool,
    pub files: Disk,
    wants: Wants,
}

/// What a source used but did not have. It gets these only after failing without them, since a valid program may use
/// the same names for its own ends.
#[derive(Clone, Default, PartialEq)]
struct Wants {
    builtins: BTreeSet<String>,
    /// `asm` as a keyword, beside `__asm__`.
    asm: bool,
    /// Variables that are `const` in place of `constant`.
    const_globals: bool,
}

impl Wants {
    fn prelude(&self) -> String {
        let mut text = String::from(if self.asm { "#define asm __asm__\n" } else { "" });
        if !self.builtins.is_empty() {
            text += &clift_builtins::declarations(self.builtins.iter().map(String::as_str));
        }
        text
    }
}

fn reads_clock(text: &[u8]) -> bool {
    ["__TIME__", "__DATE__", "__TIMESTAMP__"].iter().any(|name| memchr::memmem::find(text, name.as_bytes()).is_some())
}

pub struct Source<'a> {
    pub text: &'a [u8],
    pub options: &'a CompileOptions,
    pub headers: &'a [Header],
    pub target: &'a Target,
    /// With more source than this in other functions, only kernels and what they reach become IR.
    pub max_helper_bytes: usize,
}

impl Source<'_> {
    /// Gives nothing if there were errors, which the record's log then has.
    pub fn compile<'c>(&self, context: &'c Context, record: &mut Record) -> Option<Module<'c>> {
        let log_start = record.log.len();
        loop {
            let granted = record.wants.clone();
            let module = self.compile_with(&granted, context, record);
            // Only a source in the default version is let off the rules of that version.
            record.wants.const_globals &= !self.options.standard_is_given;
            if module.is_some() || record.wants == granted {
                return module;
            }
            record.log.truncate(log_start);
        }
    }

    fn compile_with<'c>(&self, granted: &Wants, context: &'c Context, record: &mut Record) -> Option<Module<'c>> {
        let (arguments, prelude) = (self.arguments(), self.prelude() + &granted.prelude());
        let own = [(SOURCE_NAME.as_bytes(), self.text), (PRELUDE_NAME.as_bytes(), prelude.as_bytes())];
        let headers = self.headers.iter().map(|header| (&header.name[..], &header.source[..]));
        let mut files = Vec::new();
        for (name, contents) in own.into_iter().chain(headers).filter(|(name, _)| !name.is_empty()) {
            record.reads_clock |= reads_clock(contents);
            files.push(MemoryFile { name: name.into(), contents: contents.into() });
        }
        record.reads_clock |= arguments.iter().any(|argument| reads_clock(argument.as_bytes()));

        let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
        let listener = Listener {
            state: std::ptr::from_mut(record).cast(),
            log,
            look_up,
            max_expansion: MACRO_TOKENS,
            expanded_too_far,
            max_helper_bytes: self.max_helper_bytes,
            left_out_helpers,
            lacked_name,
            lacked_const_globals,
            admits_const_globals: granted.const_globals,
        };
        // SAFETY: the arrays, what they point to and the record all outlive the call, and the module is ours to keep.
        let module = unsafe {
            let module =
                clift_clang(context.raw(), pointers.as_ptr(), pointers.len(), files.as_ptr(), files.len(), &listener);
            (!module.is_null()).then(|| context.adopt(module))
        };
        record.reads_clock |= record.files.contents().any(reads_clock);
        module
    }

    fn arguments(&self) -> Vec<CString> {
        let Self { options, target, .. } = self;
        let mut words: Vec<String> = FLAGS.iter().map(|&flag| flag.into()).collect();
        // Clang lacks OpenCL C 3.1, which only makes mandatory some builtins that 3.0 has as extensions.
        words.push(format!("-cl-std={}", options.standard.replace("CL3.1", "CL3.0")));
        words.push(self.macros().fold("-cl-ext=-all".into(), |list, name| list + ",+" + name));
        words.push(format!("-D__OPENCL_VERSION__={}", target.version.as_macro()));
        words.push(format!("-include{PRELUDE_NAME}"));
        // Checking mode's reports quote the source and name private variables.
        let is_checked = target.checks != CheckLevel::Off;
        let choices = [
            (!is_checked, "-discard-value-names"),
            (is_checked, "-dwarf-version=5"),
            (is_checked, "-gembed-source"),
            (options.relaxed_math, "-cl-fast-relaxed-math"),
            (!options.strict_aliasing, "-relaxed-aliasing"),
            (!target.features.has(CoreFeature::Images), "-U__IMAGE_SUPPORT__"),
            // Embedded headers lie in the current folder, and come before the folders that the options name.
            (!self.headers.is_empty(), "-I."),
        ];
        words.extend(choices.iter().filter(|choice| choice.0).map(|choice| choice.1.into()));
        let last = ["-I.", SOURCE_NAME].map(Vec::from);
        let words = words.into_iter().map(String::into_bytes).chain(options.clang_arguments.clone()).chain(last);
        words.map(|word| CString::new(word).expect("options hold no null byte")).collect()
    }

    /// The names of the device's extensions and features.
    fn macros(&self) -> impl Iterator<Item = &'static str> {
        let features = &self.target.features;
        features.extensions.iter().map(|extension| extension.name()).chain(features.feature_macros())
    }

    /// What every source is compiled after: the device's macros and the declarations of types and builtins.
    fn prelude(&self) -> String {
        let standard = &self.options.standard[..];
        let mut text = String::from("#pragma clang system_header\n");
        let is_version_1 = standard.starts_with("CL1");
        for name in self.macros() {
            let is_feature = name.starts_with("__opencl_c_");
            if !is_version_1 || !is_feature || EXTENSION_FEATURES.iter().any(|prefix| name.starts_with(prefix)) {
                text += &format!("#define {name} 1\n");
            }
        }
        if !self.options.standard_is_given {
            text += "#define __CLIFT_DEFAULT_STANDARD\n";
        }
        if is_version_1 {
            // Its functions take the atomic types of OpenCL C 2.0.
            text += "#undef cl_ext_float_atomics\n";
        } else {
            text += &format!("#define CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE {}\n", self.target.max_global_variable_size);
        }
        if self.target.fast_fma {
            text += "#define FP_FAST_FMAF 1\n#ifdef cl_khr_fp64\n#define FP_FAST_FMA 1\n#endif\n";
        }
        text = text + BASE_HEADER + clift_builtins::OVERRIDES + "#define CL_VERSION_3_1 310\n";
        if standard == "CL3.1" {
            // This comes last, since clang's header knows the versions by their exact numbers.
            text += "#undef __OPENCL_C_VERSION__\n#define __OPENCL_C_VERSION__ 310\n";
        }
        text
    }
}

#[repr(C)]
struct Bytes<'a> {
    start: *const u8,
    length: usize,
    lifetime: PhantomData<&'a [u8]>,
}

impl<'a> From<&'a [u8]> for Bytes<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self { start: bytes.as_ptr(), length: bytes.len(), lifetime: PhantomData }
    }
}

impl<'a> Bytes<'a> {
    fn get(&self) -> &'a [u8] {
        // SAFETY: both languages make these from live slices, and never with a null start.
        unsafe { std::slice::from_raw_parts(self.start, self.length) }
    }
}

#[repr(C)]
struct MemoryFile<'a> {
    name: Bytes<'a>,
    contents: Bytes<'a>,
}

#[repr(C)]
struct DiskFile<'a> {
    error: i32,
    is_folder: bool,
    identity: [u64; 2],
    modified: i64,
    contents: Bytes<'a>,
}

#[repr(C)]
struct Listener {
    state: *mut c_void,
    log: extern "C" fn(&mut Record, Bytes),
    look_up: for<'a> extern "C" fn(&'a mut Record, Bytes) -> DiskFile<'a>,
    max_expansion: usize,
    expanded_too_far: extern "C" fn(),
    max_helper_bytes: usize,
    left_out_helpers: extern "C" fn(&mut Record),
    lacked_name: extern "C" fn(&mut Record, Bytes),
    lacked_const_globals: extern "C" fn(&mut Record),
    admits_const_globals: bool,
}

extern "C" fn log(record: &mut Record, text: Bytes) {
    record.log += &String::from_utf8_lossy(text.get());
}

extern "C" fn look_up<'a>(record: &'a mut Record, path: Bytes) -> DiskFile<'a> {
    let nothing = &[][..];
    match record.files.look_up(path.get()) {
        Ok(File { identity, modified, contents }) => DiskFile {
            error: 0,
            is_folder: contents.is_none(),
            identity: *identity,
            modified: *modified,
            contents: contents.as_ref().map_or(nothing, |contents| contents).into(),
        },
        &Err(error) => DiskFile { error, is_folder: false, identity: [0; 2], modified: 0, contents: nothing.into() },
    }
}

extern "C" fn left_out_helpers(record: &mut Record) {
    record.lacks_helpers = true;
}

extern "C" fn lacked_name(record: &mut Record, name: Bytes) {
    let name = String::from_utf8_lossy(name.get());
    record.wants.asm |= name == "asm";
    if clift_builtins::can_declare(&name) {
        record.wants.builtins.insert(name.into());
    }
}

extern "C" fn lacked_const_globals(record: &mut Record) {
    record.wants.const_globals = true;
}

unsafe extern "C" {
    fn clift_clang(
        context: LLVMContextRef,
        arguments: *const *const c_char,
        argument_count: usize,
        files: *const MemoryFile,
        file_count: usize,
        listener: &Listener,
    ) -> LLVMModuleRef;
}
