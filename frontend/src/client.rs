//! The calls that the runtime makes.

use std::path::PathBuf;
use std::sync::{Arc, Once, OnceLock};

use clift_abi::MachineCode;
use clift_system::library;

use crate::binary::{Binary, BinaryKind, DeferredFunctions, ProducerId};
use crate::cache::CacheConfig;
use crate::error::BuildError;
use crate::linked::LinkedProgram;
use crate::options::BuildOptions;
use crate::pool::Pool;
use crate::protocol::{
    self, ByteBuf, CompilerJob, Header, Input, JobRequest, Product, ProgramJob, Response, SeenFiles, UnusedFunctions,
};
use crate::target::CompileTarget;
use crate::{installation, spirv};

const MAX_SOURCE_MIB: usize = 256;

#[derive(Clone, Debug)]
pub struct CompilerConfig {
    pub target: CompileTarget,
    /// Where results are kept between runs. Nothing is kept if this is absent.
    pub cache: Option<CacheConfig>,
    /// A folder that gets the LLVM IR and kernel IR of each build. The cache is not read while this is set.
    pub dump: Option<PathBuf>,
}

/// The result of a build, compilation or link that succeeded.
#[derive(Clone, Debug)]
pub struct BuildOutput {
    /// Warnings. It is empty after a clean build.
    pub log: String,
    pub binary: Binary,
    /// Present exactly if the binary's kind is `Executable`.
    pub linked: Option<LinkedProgram>,
    /// Every path that the preprocessor tried.
    pub dependencies: Vec<protocol::Dependency>,
}

/// A pool of compiler processes behind a cache. Any number of threads may use it at once; each call blocks until its
/// result is there.
///
/// It starts no process and no thread until a build needs one. A forked child makes a new one, and may forget or drop
/// its parent's.
pub struct Compiler {
    config: CompilerConfig,
    /// Stands for all that shapes kernel IR, apart from the job's input.
    producer: ProducerId,
    pool: Pool,
    exit_handler: Once,
}

impl Compiler {
    pub fn new(config: CompilerConfig) -> Self {
        let producer = blake3::keyed_hash(&installation::get().compiler_id, &protocol::encode(&config.target)).into();
        Self { config, producer, pool: Pool::default(), exit_handler: Once::new() }
    }

    /// Ends the idle processes, as `clUnloadPlatformCompiler` asks.
    pub fn unload(&self) {
        self.pool.unload();
    }

    /// Ends and reaps the idle processes when the host exits. As orphans they would end too, but stay as zombies in a
    /// container whose first process reaps nothing.
    pub fn unload_at_exit(&'static self) {
        extern "C" fn unload(pool: &Pool) {
            pool.try_unload();
        }
        self.exit_handler.call_once(|| library::at_exit(unload, &self.pool));
    }

    /// `clBuildProgram` on source. The result is an executable.
    pub fn build(&self, source: &[u8], options: &BuildOptions) -> Result<BuildOutput, BuildError> {
        self.run(source_input(source, options, &[], UnusedFunctions::MayBeDeferred)?, BinaryKind::Executable)
    }

    /// `clBuildProgram` on a binary of any kind. The result is an executable.
    pub fn build_binary(&self, binary: &Binary, options: &BuildOptions) -> Result<BuildOutput, BuildError> {
        if binary.kind() == BinaryKind::Intermediate {
            return self.run(spir_input(binary, options), BinaryKind::Executable);
        }
        let kept = binary.linked(&self.producer).and_then(|bytes| postcard::from_bytes(bytes).ok());
        match kept.filter(LinkedProgram::is_well_formed) {
            Some(linked) => Ok(BuildOutput {
                log: String::new(),
                binary: binary.clone(),
                linked: Some(linked),
                dependencies: Vec::new(),
            }),
            None => self.run(bitcode_input(std::slice::from_ref(binary)), BinaryKind::Executable),
        }
    }

    /// `clCompileProgram`. The result is an object, which may lack the functions of a large library that its kernels do
    /// not use. It links like any other, but must go through [`Self::complete`] before its bytes are stored.
    pub fn compile_lazily(
        &self,
        source: &[u8],
        options: &BuildOptions,
        headers: &[Header],
    ) -> Result<BuildOutput, BuildError> {
        let input = source_input(source, options, headers, UnusedFunctions::MayBeDeferred)?;
        let (mut output, files_for_deferred) = self.run_deferring(input, BinaryKind::Object)?;
        if let Some(files) = files_for_deferred {
            let input = source_input(source, options, headers, UnusedFunctions::Required(files))?;
            output.binary.deferred = Some(Arc::new(DeferredFunctions { input, whole: OnceLock::new() }));
        }
        Ok(output)
    }

    /// The binary with all that `compile_lazily` left out, made from the included files as they were then.
    pub fn complete(&self, binary: &Binary) -> Result<Binary, BuildError> {
        let Some(deferred) = &binary.deferred else { return Ok(binary.clone()) };
        if let Some(whole) = deferred.whole.get() {
            return Ok(whole.clone());
        }
        let whole = self.run(deferred.input.clone(), BinaryKind::Object)?.binary;
        Ok(deferred.whole.get_or_init(|| whole).clone())
    }

    /// `clCompileProgram` on SPIR. The result is an object.
    pub fn compile_spir(&self, binary: &Binary, options: &BuildOptions) -> Result<BuildOutput, BuildError> {
        self.run(spir_input(binary, options), BinaryKind::Object)
    }

    /// `clBuildProgram` or `clCompileProgram` on SPIR-V, as the kind of the result says.
    pub fn translate(
        &self,
        module: spirv::Module,
        options: &BuildOptions,
        kind: BinaryKind,
    ) -> Result<BuildOutput, BuildError> {
        self.run(Input::SpirV { module, options: options.compile.clone() }, kind)
    }

    /// `clLinkProgram` on objects and libraries. The result is a library with `-create-library`, else an executable.
    pub fn link(&self, inputs: &[Binary], options: &BuildOptions) -> Result<BuildOutput, BuildError> {
        let kind = if options.create_library { BinaryKind::Library } else { BinaryKind::Executable };
        let as_object = |input: &Binary| match input.kind() {
            BinaryKind::Intermediate => Ok(self.compile_spir(input, &BuildOptions::default())?.binary),
            // Nothing can call the deferred functions of an executable's only object.
            _ if inputs.len() == 1 && kind == BinaryKind::Executable => Ok(input.clone()),
            _ => self.complete(input),
        };
        let inputs = inputs.iter().map(as_object).collect::<Result<Vec<_>, _>>()?;
        self.run(bitcode_input(&inputs), kind)
    }

    /// Compiles LLVM assembly for this CPU, after a pipeline of passes that may be empty. It must need nothing from
    /// outside.
    pub fn assemble(&self, assembly: &str, passes: &str) -> Result<MachineCode, BuildError> {
        let response = self.respond(CompilerJob::Assembly { text: assembly.into(), passes: passes.into() })?;
        match response.product {
            Some(Product::MachineCode(code)) => Ok(code),
            Some(Product::Program(_)) | None => Err(BuildError::Failed(response.log)),
        }
    }

    /// Reads what [`Self::keep_note`] put in the cache, in this run or an earlier one.
    pub fn note(&self, name: u64) -> Option<Vec<u8>> {
        self.config.cache.as_ref()?.read(&self.key_of_note(name))
    }

    /// Keeps a few bytes of the driver's own beside the results, if there is a cache and it can be written.
    pub fn keep_note(&self, name: u64, contents: &[u8]) {
        if let Some(cache) = &self.config.cache {
            _ = cache.write(&self.key_of_note(name), contents);
        }
    }

    fn key_of_note(&self, name: u64) -> blake3::Hash {
        blake3::keyed_hash(&self.producer, format!("note {name}").as_bytes())
    }

    fn run(&self, input: Input, kind: BinaryKind) -> Result<BuildOutput, BuildError> {
        self.run_deferring(input, kind).map(|(output, _)| output)
    }

    /// Also gives the files that the job saw, if it deferred some functions.
    fn run_deferring(&self, input: Input, kind: BinaryKind) -> Result<(BuildOutput, Option<SeenFiles>), BuildError> {
        let is_executable = kind == BinaryKind::Executable;
        let job = ProgramJob { target: self.config.target.clone(), input, is_executable };
        let Response { log, product } = self.respond(CompilerJob::Program(Box::new(job)))?;
        let Some(Product::Program(program)) = product else { return Err(BuildError::Failed(log)) };
        let linked = is_executable.then(|| postcard::from_bytes(&program.linked));
        let linked = linked.transpose().map_err(|_| failed("the compiler process gave a damaged result"))?;
        let binary = Binary::new(kind, self.producer, &program.bitcode, &program.linked);
        Ok((BuildOutput { log, binary, linked, dependencies: program.dependencies }, program.files_for_deferred))
    }

    /// Asks the cache, and otherwise a compiler process.
    fn respond(&self, job: CompilerJob) -> Result<Response, BuildError> {
        let cache = self.config.cache.as_ref().filter(|_| self.config.dump.is_none());
        let cache = cache.map(|cache| (cache, blake3::keyed_hash(&self.producer, &protocol::encode(&job))));
        if let Some(response) = cache.and_then(|(cache, key)| cache.get(&key)) {
            return Ok(response);
        }
        let bytes = |path: PathBuf| ByteBuf::from(path.into_os_string().into_encoded_bytes());
        let folder = std::env::current_dir().ok().map(bytes);
        let dump = self.config.dump.clone().map(bytes);
        let response = self.pool.run(&JobRequest { job, folder, dump }).map_err(|reason| failed(&reason))?;
        if let Some((cache, key)) = cache
            && response.product.as_ref().is_some_and(|product| product.dependencies().is_some())
        {
            let _ = cache.put(&key, &response);
        }
        Ok(response)
    }
}

fn failed(reason: &str) -> BuildError {
    BuildError::Failed(format!("error: {reason}\n"))
}

fn source_input(
    source: &[u8],
    options: &BuildOptions,
    headers: &[Header],
    unused_functions: UnusedFunctions,
) -> Result<Input, BuildError> {
    if source.len() + headers.iter().map(|header| header.source.len()).sum::<usize>() > MAX_SOURCE_MIB << 20 {
        return Err(failed(&format!("the source is larger than the limit of {MAX_SOURCE_MIB} MiB")));
    }
    Ok(Input::Source {
        text: ByteBuf::from(source),
        options: options.compile.clone(),
        headers: headers.to_vec(),
        unused_functions,
    })
}

fn spir_input(binary: &Binary, options: &BuildOptions) -> Input {
    Input::Spir { bitcode: ByteBuf::from(binary.bitcode()), options: options.compile.clone() }
}

fn bitcode_input(binaries: &[Binary]) -> Input {
    Input::Bitcode(binaries.iter().map(|binary| ByteBuf::from(binary.bitcode())).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_past_the_limit_is_refused_by_name() {
        let source = vec![0; (MAX_SOURCE_MIB << 20) + 1];
        let error = source_input(&source, &BuildOptions::default(), &[], UnusedFunctions::MayBeDeferred).unwrap_err();
        assert!(matches!(error, BuildError::Failed(log) if log.contains("limit of 256 MiB")));
    }
}
