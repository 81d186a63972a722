//! The stages of one job: its input becomes one raw module, and that module becomes kernel IR.

use clift_frontend::checks::CheckLevel;
use clift_frontend::coverage::CoverageMap;
use clift_frontend::protocol::{
    self, CompiledProgram, CompilerJob, Input, JobRequest, Product, ProgramJob, Response, UnusedFunctions,
};
use clift_frontend::{CompileTarget, LinkedProgram};
use clift_system::files::as_path;

use crate::dump::Dump;
use crate::error::{CompileError, Result};
use crate::input::clang::{Disk, Source, SourceRecord};
use crate::input::{objects, optional, spir, spirv};
use crate::llvm::{Context, Module};
use crate::passes::{self, blocks, debugging, lifetime, linkage};
use crate::translate::{Translation, signature};
use crate::{backend, coverage, kernels, recipe, recompile, refusal, source_files};

/// An object's unused functions are deferred if they have more source than this, which takes about a tenth of a second.
const MOST_UNUSED_BYTES: usize = 256 << 10;

pub fn run(context: &Context, request: &JobRequest) -> Response {
    // A folder that cannot be entered has no headers to offer either.
    let _ = request.folder.as_ref().map(|folder| std::env::set_current_dir(as_path(folder)));
    let mut record = SourceRecord::default();
    let result = match &request.job {
        CompilerJob::Program(job) => compile(context, job, request, &mut record).map(Product::Program),
        CompilerJob::Assembly { text, passes } => {
            Dump::new(request).write("wide.ll", text);
            backend::assemble(context, text, passes).map(Product::MachineCode)
        }
    };
    // The host's folder is not kept busy between builds.
    let _ = std::env::set_current_dir("/");
    match result {
        Ok(product) => Response { log: record.log, product: Some(product) },
        Err(failure) => Response { log: record.log + failure.text(), product: None },
    }
}

fn compile(
    context: &Context,
    job: &ProgramJob,
    request: &JobRequest,
    record: &mut SourceRecord,
) -> Result<CompiledProgram> {
    let mut map = (job.is_executable && job.target.coverage).then(CoverageMap::default);
    let module = read_input(context, job, record, map.as_mut())?;
    let dependencies = record.files.dependencies();
    if let Input::Source { text, options, headers, .. } = &job.input {
        recipe::add(&module, (text, options, headers), &job.target, &dependencies);
    }
    if lifetime::drop_object_destructors(&module) {
        record.log += "note: the destructors of program-scope objects do not run\n";
    }
    if job.is_executable {
        linkage::internalize(&module);
    }
    if matches!(job.input, Input::Source { .. }) {
        refusal::refuse_invalid_code(&module)?;
    }
    if job.is_executable {
        optional::check_builtins(&module, &job.target.features)?;
        if matches!(job.input, Input::Bitcode(_) | Input::Spir { .. }) {
            optional::check_types(&module, &job.target.features)?;
        }
    }

    let mut program = CompiledProgram {
        bitcode: if map.is_some() { coverage::bitcode_without_counts(&module) } else { module.bitcode() }.into(),
        dependencies,
        reads_clock: record.reads_clock,
        ..CompiledProgram::default()
    };
    if job.is_executable {
        program.linked = protocol::encode(&make_kernel_ir(&module, map, &job.target, &Dump::new(request))?).into();
    } else if record.lacks_helpers {
        program.files_for_deferred = Some(std::mem::take(&mut record.files).into_files());
    }
    Ok(program)
}

fn read_input<'c>(
    context: &'c Context,
    job: &'c ProgramJob,
    record: &mut SourceRecord,
    map: Option<&mut CoverageMap>,
) -> Result<Module<'c>> {
    let (module, options) = match &job.input {
        Input::Source { text, options, headers, unused_functions } => {
            optional::check_language(options.language, &job.target)?;
            let max_helper_bytes = match unused_functions {
                UnusedFunctions::MayBeDeferred if job.is_executable => 0,
                UnusedFunctions::MayBeDeferred => MOST_UNUSED_BYTES,
                UnusedFunctions::Required(files) => {
                    record.files = Disk::as_it_was(files.clone());
                    usize::MAX
                }
            };
            let source = Source { text, options, headers, target: &job.target, max_helper_bytes };
            match map {
                Some(map) => (coverage::compile(context, &source, record, map)?, options),
                None => (source.compile(context, record).ok_or_else(CompileError::already_logged)?, options),
            }
        }
        Input::SpirV { module, options } => {
            let module = spirv::translate(context, module, options, &job.target.features)?;
            (coverage::without_source(module, "SPIR-V", map), options)
        }
        Input::Spir { bitcode, options } => {
            (coverage::without_source(spir::read(context, bitcode)?, "SPIR", map), options)
        }
        Input::Bitcode(modules) if let Some(map) = map => {
            return coverage::link(context, modules, &job.target, record, map);
        }
        Input::Bitcode(modules) if job.is_executable && job.target.checks != CheckLevel::Off => {
            return recompile::link_with_checks(context, modules, &job.target, record);
        }
        Input::Bitcode(modules) => return objects::link(context, modules, job.is_executable),
    };
    linkage::make_linkable(&module, options);
    Ok(module)
}

fn make_kernel_ir(
    module: &Module,
    coverage: Option<CoverageMap>,
    target: &CompileTarget,
    dump: &Dump,
) -> Result<LinkedProgram> {
    lifetime::gather(module)?;
    let sources = source_files::take(module);
    dump.write("raw.ll", module);
    let global_variables_size = kernels::global_variables_size(module);
    let detailed_errors = blocks::wants_detailed_errors(module);
    let for_debugger = debugging::is_wanted(module, target);
    let checks = passes::lower(module, target)?;
    dump.write("optimized.ll", module);

    let uses_device_queues = blocks::uses_device_queues(module);
    let mut translation = Translation::new(module.layout(), for_debugger);
    let kernels = module.definitions().filter(|function| function.is_kernel());
    let kernels = kernels.map(|kernel| {
        signature::describe(module, kernel, translation.kernel(kernel), &target.groups.sub_group_sizes())
    });
    let kernels = kernels.collect::<Result<_>>()?;
    let module = translation.finish()?;
    dump.write("ir", &module);
    if cfg!(debug_assertions) {
        clift_ir::verify(&module).map_err(|error| CompileError::new(format!("internal compiler error: {error}")))?;
    }
    Ok(LinkedProgram {
        module,
        kernels,
        global_variables_size,
        uses_device_queues,
        detailed_errors,
        checks,
        sources,
        coverage,
    })
}
