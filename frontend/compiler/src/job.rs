//! The stages of one job: source or bitcode to one raw module, and that module to an executable.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

use clift_frontend::Executable;
use clift_frontend::Target;
use clift_frontend::protocol::{self, ByteBuf, Helpers, Input, Product, Request, Response};
use rustc_hash::FxHashMap;

use crate::clang::{Disk, Record, Source};
use crate::llvm::{Context, Module, Value};
use crate::{kernels, lifetime, passes, refusal, spir, spirv, translate};

/// An object is made whole at once if its helpers have no more source than this, which takes about a tenth of a second.
const FEW_HELPER_BYTES: usize = 256 << 10;

/// Why a job failed, as the build log will say it.
#[derive(Debug)]
pub struct Failure(String);

pub type Result<T> = std::result::Result<T, Failure>;

impl Failure {
    pub fn new(reason: impl std::fmt::Display) -> Self {
        Self(format!("error: {reason}\n"))
    }

    /// Blames the source line of an instruction. One that the compiler made may have none, and then takes that of the
    /// next in its function.
    pub fn at(self, instruction: Value) -> Self {
        let function = instruction.block().function();
        let mut following = function.instructions().skip_while(|&other| other != instruction);
        match following.find(|other| other.line() != 0) {
            Some(located) => self.at_line_of(located),
            None => self.in_function(function),
        }
    }

    /// Blames the first line of a function that has code, if the program has lines.
    pub fn in_function(self, function: Value) -> Self {
        match function.instructions().find(|instruction| instruction.line() != 0) {
            Some(located) => self.at_line_of(located),
            None => self,
        }
    }

    fn at_line_of(self, instruction: Value) -> Self {
        let file = String::from_utf8_lossy(instruction.file());
        Self(format!("{file}:{}:{}: {}", instruction.line(), instruction.column(), self.0))
    }
}

pub fn run(context: &Context, request: &Request) -> Response {
    // A folder that cannot be entered has no headers to offer either.
    let _ = request.folder.as_ref().map(|folder| std::env::set_current_dir(protocol::as_path(folder)));
    let mut record = Record::default();
    let result = produce(context, request, &mut record);
    // The host's folder is not kept busy between builds.
    let _ = std::env::set_current_dir("/");
    match result {
        Ok(product) => Response { log: record.log, product: Some(product) },
        Err(Failure(text)) => Response { log: record.log + &text, product: None },
    }
}

fn produce(context: &Context, request: &Request, record: &mut Record) -> Result<Product> {
    let job = &request.job;
    let module = match &job.input {
        Input::Source { text, options, headers, helpers } => {
            let max_helper_bytes = match helpers {
                Helpers::IfFew if job.executable => 0,
                Helpers::IfFew => FEW_HELPER_BYTES,
                Helpers::All(files) => {
                    record.files = Disk::as_it_was(files.clone());
                    usize::MAX
                }
            };
            let source = Source { text, options, headers, target: &job.target, max_helper_bytes };
            let module = source.compile(context, record).ok_or(Failure(String::new()))?;
            passes::seal(&module, options);
            module
        }
        Input::SpirV { module, options } => spirv::translate(context, module, options, &job.target.features)
            .inspect(|module| passes::seal(module, options))?,
        Input::Spir { bitcode, options } => {
            spir::read(context, bitcode).inspect(|module| passes::seal(module, options))?
        }
        Input::Assembly { text, passes } => {
            Dump::new(request).write("wide.ll", text);
            let executable = protocol::encode(&crate::assemble::assemble(context, text, passes)?).into();
            return Ok(Product { executable, repeatable: true, ..Product::default() });
        }
        Input::Bitcode(modules) => link(context, modules, job.executable)?,
    };
    if lifetime::drop_object_destructors(&module) {
        record.log += "note: the destructors of program-scope objects do not run\n";
    }
    if job.executable {
        passes::close(&module);
    }
    if matches!(job.input, Input::Source { .. }) {
        refusal::refuse_invalid_code(&module)?;
    }
    let bitcode = module.bitcode().into();
    let executable =
        if job.executable { protocol::encode(&finish(&module, &job.target, &Dump::new(request))?) } else { Vec::new() };
    let (dependencies, repeatable) = (record.files.dependencies(), !record.reads_clock);
    let rest = (record.lacks_helpers && !job.executable).then(|| std::mem::take(&mut record.files).into_files());
    Ok(Product { bitcode, executable: executable.into(), dependencies, repeatable, rest })
}

/// Objects often hold whole libraries from their headers, so an executable reads only the functions that it may need.
fn link<'c>(context: &'c Context, objects: &'c [ByteBuf], is_executable: bool) -> Result<Module<'c>> {
    let invalid = |reason| Failure::new(format!("the binary holds invalid code: {reason}"));
    let modules = objects.iter().map(|bitcode| context.open(bitcode).map_err(invalid)).collect::<Result<Vec<_>>>()?;
    let mut mentions = FxHashMap::<String, usize>::default();
    for symbol in modules.iter().flat_map(|module| module.functions().chain(module.variables())) {
        *mentions.entry(symbol.name().into()).or_default() += 1;
    }
    for module in &modules {
        let is_root = |function: &Value| !is_executable || function.is_kernel() || mentions[&*function.name()] > 1;
        let roots: Vec<_> = module.definitions().filter(is_root).collect();
        module.read_reachable(&roots).and_then(|()| module.verify()).map_err(invalid)?;
    }
    let mut modules = modules.into_iter();
    let whole = modules.next().ok_or_else(|| Failure::new("there is nothing to link"))?;
    modules.try_for_each(|module| whole.link(module).map_err(Failure::new))?;
    Ok(whole)
}

fn finish(module: &Module, target: &Target, dump: &Dump) -> Result<Executable> {
    lifetime::gather(module)?;
    dump.write("raw.ll", module);
    let global_variables_size = kernels::global_variables_size(module);
    let detailed_errors = passes::blocks::wants_detailed_errors(module);
    let checks = passes::lower(module, target.checks)?;
    dump.write("optimized.ll", module);

    let uses_device_queues = passes::blocks::uses_device_queues(module);
    let mut translation = translate::Translation::new(module.layout());
    let kernels = module.definitions().filter(|function| function.is_kernel());
    let kernels = kernels
        .map(|kernel| kernels::describe(module, kernel, translation.kernel(kernel), &target.groups.sub_group_sizes));
    let kernels = kernels.collect::<Result<_>>()?;
    let module = translation.finish()?;
    dump.write("ir", &module);
    if cfg!(debug_assertions) {
        clift_ir::verify(&module).map_err(|error| Failure::new(format!("internal compiler error: {error}")))?;
    }
    Ok(Executable { module, kernels, global_variables_size, uses_device_queues, detailed_errors, checks })
}

/// The stem of the files that show a job's stages, if they were asked for.
struct Dump(Option<PathBuf>);

impl Dump {
    fn new(request: &Request) -> Self {
        static JOBS: AtomicU32 = AtomicU32::new(0);
        Self(request.dump.as_ref().map(|folder| {
            let folder = protocol::as_path(folder);
            let _ = std::fs::create_dir_all(folder);
            folder.join(format!("{}-{}", std::process::id(), JOBS.fetch_add(1, Ordering::Relaxed)))
        }))
    }

    fn write(&self, extension: &str, stage: &impl std::fmt::Display) {
        if let Some(stem) = &self.0 {
            let _ = std::fs::write(stem.with_extension(extension), stage.to_string());
        }
    }
}
