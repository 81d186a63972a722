//! Compiles OpenCL C to LLVM IR for the `spir64` target, with no optimization at all.

mod disk;
mod prelude;

use std::collections::BTreeSet;
use std::ffi::{CString, c_char, c_void};
use std::marker::PhantomData;

use clift_device::CoreFeature;
use clift_frontend::checks::CheckLevel;
use clift_frontend::place::{Origin, SOURCE_NAME};
use clift_frontend::protocol::SeenFile;
use clift_frontend::{CompileOptions, CompileTarget, Debugging, Header, Language};
pub use disk::Disk;
use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};

use crate::limits::{MACRO_TOKENS, expanded_too_far};
use crate::llvm::{Context, Module};
use crate::source_files;

const PRELUDE_NAME: &str = "/<clift>/prelude.h";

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
pub struct SourceRecord {
    pub log: String,
    pub reads_clock: bool,
    /// Functions that no kernel reaches were left out.
    pub lacks_helpers: bool,
    pub files: Disk,
    wanted: Concessions,
    texts: Vec<SeenText>,
}

/// Lines of the source, under the name and number that debug locations give them.
struct SeenText {
    name: Vec<u8>,
    origin: Origin,
    first_line: u32,
    text: Vec<u8>,
}

/// What a source used but did not have. It gets these only after failing without them, since a valid program may use
/// the same names for its own ends.
#[derive(Clone, Default, PartialEq)]
struct Concessions {
    builtins: BTreeSet<String>,
    /// `asm` as a keyword, beside `__asm__`.
    asm: bool,
    /// Variables that are `const` in place of `constant`.
    const_globals: bool,
}

impl Concessions {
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
    pub target: &'a CompileTarget,
    /// With more source than this in other functions, only kernels and what they reach become IR.
    pub max_helper_bytes: usize,
}

impl Source<'_> {
    /// Gives nothing if there were errors, which the record's log then has.
    pub fn compile<'c>(&self, context: &'c Context, record: &mut SourceRecord) -> Option<Module<'c>> {
        let log_start = record.log.len();
        loop {
            let granted = record.wanted.clone();
            let module = self.compile_with(&granted, context, record);
            // Only a source in the default version is let off the rules of that version.
            record.wanted.const_globals &= !self.options.language_is_given;
            if module.is_some() || record.wanted == granted {
                return module;
            }
            record.log.truncate(log_start);
        }
    }

    fn compile_with<'c>(
        &self,
        granted: &Concessions,
        context: &'c Context,
        record: &mut SourceRecord,
    ) -> Option<Module<'c>> {
        let arguments = self.arguments();
        let prelude = prelude::text(self.options, self.target) + &granted.prelude();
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
            is_checked: self.target.checks != CheckLevel::Off,
            saw_text,
        };
        // SAFETY: the arrays, what they point to and the record all outlive the call, and the module is ours to keep.
        let module = unsafe {
            let module =
                clift_clang(context.raw(), pointers.as_ptr(), pointers.len(), files.as_ptr(), files.len(), &listener);
            (!module.is_null()).then(|| context.adopt(module))
        };
        record.reads_clock |= record.files.contents().any(reads_clock);
        let texts = std::mem::take(&mut record.texts);
        module.inspect(|module| {
            texts.iter().for_each(|it| source_files::add(module, &it.name, it.origin, it.first_line, &it.text));
        })
    }

    fn arguments(&self) -> Vec<CString> {
        let Self { options, target, .. } = self;
        let mut words: Vec<String> = FLAGS.iter().map(|&flag| flag.into()).collect();
        // Clang lacks OpenCL C 3.1, which only makes mandatory some builtins that 3.0 has as extensions.
        let language = if options.language == Language::C3_1 { Language::C3_0 } else { options.language };
        words.push(format!("-cl-std={}", language.name()));
        let extensions = target.features.extensions.iter().map(|extension| extension.name());
        let features = extensions.chain(target.features.feature_macros());
        words.push(features.fold("-cl-ext=-all".into(), |list, name| list + ",+" + name));
        words.push(format!("-D__OPENCL_VERSION__={}", target.version.as_macro()));
        words.push(format!("-include{PRELUDE_NAME}"));
        // Checking mode's reports name private variables.
        let is_checked = target.checks != CheckLevel::Off;
        let choices = [
            (!is_checked, "-discard-value-names"),
            // This shows the checks where each variable is declared, and they take it out again.
            (target.checks >= CheckLevel::All && !options.zero_private_memory, "-ftrivial-auto-var-init=pattern"),
            (options.debug || target.debugging == Debugging::All, "-debug-info-kind=standalone"),
            (options.relaxed_math, "-cl-fast-relaxed-math"),
            (options.uniform_groups, "-cl-uniform-work-group-size"),
            (options.zero_private_memory, "-ftrivial-auto-var-init=zero"),
            (!options.strict_aliasing, "-relaxed-aliasing"),
            (!target.features.has(CoreFeature::Images), "-U__IMAGE_SUPPORT__"),
            // Embedded headers lie in the current folder, and come before the folders that the options name.
            (!self.headers.is_empty(), "-I."),
        ];
        words.extend(choices.into_iter().filter(|&(is_chosen, _)| is_chosen).map(|(_, flag)| flag.into()));
        let last = ["-I.", SOURCE_NAME].map(Vec::from);
        let words = words.into_iter().map(String::into_bytes).chain(options.clang_arguments.clone()).chain(last);
        words.map(|word| CString::new(word).expect("options hold no null byte")).collect()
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
    log: extern "C" fn(&mut SourceRecord, Bytes),
    look_up: for<'a> extern "C" fn(&'a mut SourceRecord, Bytes) -> DiskFile<'a>,
    max_expansion: usize,
    expanded_too_far: extern "C" fn(),
    max_helper_bytes: usize,
    left_out_helpers: extern "C" fn(&mut SourceRecord),
    lacked_name: extern "C" fn(&mut SourceRecord, Bytes),
    lacked_const_globals: extern "C" fn(&mut SourceRecord),
    admits_const_globals: bool,
    is_checked: bool,
    saw_text: extern "C" fn(&mut SourceRecord, Bytes, Origin, u32, Bytes),
}

extern "C" fn log(record: &mut SourceRecord, text: Bytes) {
    record.log += &String::from_utf8_lossy(text.get());
}

extern "C" fn look_up<'a>(record: &'a mut SourceRecord, path: Bytes) -> DiskFile<'a> {
    let nothing = &[][..];
    match record.files.look_up(path.get()) {
        Ok(SeenFile { identity, modified, contents }) => DiskFile {
            error: 0,
            is_folder: contents.is_none(),
            identity: *identity,
            modified: *modified,
            contents: contents.as_ref().map_or(nothing, |contents| contents).into(),
        },
        &Err(error) => DiskFile { error, is_folder: false, identity: [0; 2], modified: 0, contents: nothing.into() },
    }
}

extern "C" fn left_out_helpers(record: &mut SourceRecord) {
    record.lacks_helpers = true;
}

extern "C" fn lacked_name(record: &mut SourceRecord, name: Bytes) {
    let name = String::from_utf8_lossy(name.get());
    record.wanted.asm |= name == "asm";
    if clift_builtins::can_declare(&name) {
        record.wanted.builtins.insert(name.into());
    }
}

extern "C" fn lacked_const_globals(record: &mut SourceRecord) {
    record.wanted.const_globals = true;
}

extern "C" fn saw_text(record: &mut SourceRecord, name: Bytes, origin: Origin, first_line: u32, text: Bytes) {
    record.texts.push(SeenText { name: name.get().into(), origin, first_line, text: text.get().into() });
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
