//! The calls that the runtime makes.

use std::path::PathBuf;
use std::sync::{Arc, Once, OnceLock};

use crate::binary::{Maker, Rest};
use crate::options::{CompileOptions, LinkOptions};
use crate::pool::Pool;
use crate::protocol::{self, ByteBuf, Files, Helpers, Input, Job, Request, Response};
use crate::{Binary, BinaryKind, Config, Error, Executable, Header, MachineCode, Output, installation, spirv, system};

const MAX_SOURCE_MIB: usize = 256;

/// A pool of compiler processes behind a cache. Any number of threads may use it at once; each call blocks until its
/// result is there.
///
/// It starts no process and no thread until a build needs one. A forked child makes a new one, and may forget or drop
/// its parent's.
pub struct Compiler {
    config: Config,
    /// Stands for all that shapes kernel IR, apart from the job's input.
    maker: Maker,
    pool: Pool,
    exit_handler: Once,
}

impl Compiler {
    pub fn new(config: Config) -> Self {
        let maker = blake3::keyed_hash(&installation::get().identity, &protocol::encode(&config.target)).into();
        Self { config, maker, pool: Pool::default(), exit_handler: Once::new() }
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
        self.exit_handler.call_once(|| system::at_exit(unload, &self.pool));
    }

    /// `clBuildProgram` on source. The result is an executable.
    pub fn build(&self, source: &[u8], options: &[u8]) -> Result<Output, Error> {
        self.run(source_input(source, options, &[], Helpers::IfFew)?, BinaryKind::Executable)
    }

    /// `clBuildProgram` on a binary of any kind. The result is an executable.
    pub fn build_binary(&self, binary: &Binary, options: &[u8]) -> Result<Output, Error> {
        if binary.kind() == BinaryKind::Intermediate {
            return self.run(spir_input(binary, options)?, BinaryKind::Executable);
        }
        Self::check_options(options)?;
        let kept = binary.executable(&self.maker).and_then(|bytes| postcard::from_bytes::<Executable>(bytes).ok());
        match kept.filter(Executable::is_well_formed) {
            Some(executable) => Ok(Output { log: String::new(), binary: binary.clone(), executable: Some(executable) }),
            None => self.run(bitcode_input(std::slice::from_ref(binary)), BinaryKind::Executable),
        }
    }

    /// `clCompileProgram`. The result is an object, which may lack the functions of a large library that its kernels do
    /// not use. It links like any other, but must go through [`Self::complete`] before its bytes are stored.
    pub fn compile_lazily(&self, source: &[u8], options: &[u8], headers: &[Header]) -> Result<Output, Error> {
        let (mut output, files) =
            self.run_in_part(source_input(source, options, headers, Helpers::IfFew)?, BinaryKind::Object)?;
        let input = files.map(|files| source_input(source, options, headers, Helpers::All(files))).transpose()?;
        output.binary.rest = input.map(|input| Arc::new(Rest { input, whole: OnceLock::new() }));
        Ok(output)
    }

    /// The binary with all that `compile_lazily` left out, made from the included files as they were then.
    pub fn complete(&self, binary: &Binary) -> Result<Binary, Error> {
        let Some(rest) = &binary.rest else { return Ok(binary.clone()) };
        if let Some(whole) = rest.whole.get() {
            return Ok(whole.clone());
        }
        let whole = self.run(rest.input.clone(), BinaryKind::Object)?.binary;
        Ok(rest.whole.get_or_init(|| whole).clone())
    }

    /// `clCompileProgram` on SPIR. The result is an object.
    pub fn compile_spir(&self, binary: &Binary, options: &[u8]) -> Result<Output, Error> {
        self.run(spir_input(binary, options)?, BinaryKind::Object)
    }

    /// `clBuildProgram` or `clCompileProgram` on SPIR-V, as the kind of the result says.
    pub fn translate(&self, module: spirv::Module, options: &[u8], kind: BinaryKind) -> Result<Output, Error> {
        self.run(Input::SpirV { module, options: CompileOptions::parse(options)? }, kind)
    }

    /// `clLinkProgram` on objects and libraries. The result is a library with `-create-library`, else an executable.
    pub fn link(&self, inputs: &[Binary], options: &[u8]) -> Result<Output, Error> {
        let is_library = LinkOptions::parse(options)?.create_library;
        let as_object = |input: &Binary| match input.kind() {
            BinaryKind::Intermediate => self.compile_spir(input, b"").map(|output| output.binary),
            _ if inputs.len() == 1 && !is_library => Ok(input.clone()),
            _ => self.complete(input),
        };
        let inputs = inputs.iter().map(as_object).collect::<Result<Vec<_>, _>>()?;
        self.run(bitcode_input(&inputs), if is_library { BinaryKind::Library } else { BinaryKind::Executable })
    }

    /// Compiles LLVM assembly for x86-64, after a pipeline of passes that may be empty. It must need nothing from
    /// outside.
    pub fn assemble(&self, assembly: &str, passes: &str) -> Result<MachineCode, Error> {
        let job = Job {
            target: self.config.target.clone(),
            input: Input::Assembly { text: assembly.into(), passes: passes.into() },
            executable: true,
        };
        let Response { log, product } = self.respond(job)?;
        product.and_then(|product| postcard::from_bytes(&product.executable).ok()).ok_or(Error::Failed(log))
    }

    /// Gives the error that `build` or `compile` would give for these options, for a build that will run later.
    pub fn check_options(options: &[u8]) -> Result<(), Error> {
        CompileOptions::parse(options).map(drop)
    }

    /// Gives the error that `link` would give for these options.
    pub fn check_link_options(options: &[u8]) -> Result<(), Error> {
        LinkOptions::parse(options).map(drop)
    }

    fn run(&self, input: Input, kind: BinaryKind) -> Result<Output, Error> {
        self.run_in_part(input, kind).map(|(output, _)| output)
    }

    fn run_in_part(&self, input: Input, kind: BinaryKind) -> Result<(Output, Option<Files>), Error> {
        let job = Job { target: self.config.target.clone(), input, executable: kind == BinaryKind::Executable };
        let Response { log, product } = self.respond(job)?;
        let Some(product) = product else { return Err(Error::Failed(log)) };
        let executable = (kind == BinaryKind::Executable).then(|| postcard::from_bytes(&product.executable));
        let executable = executable.transpose().map_err(|_| failed("the compiler process gave a damaged result"))?;
        let binary = Binary::new(kind, self.maker, &product.bitcode, &product.executable);
        Ok((Output { log, binary, executable }, product.rest))
    }

    fn respond(&self, job: Job) -> Result<Response, Error> {
        let cache = self.config.cache.as_ref().filter(|_| self.config.dump.is_none());
        let cache = cache.map(|cache| (cache, blake3::keyed_hash(&self.maker, &protocol::encode(&job))));
        if let Some(response) = cache.and_then(|(cache, key)| cache.get(&key)) {
            return Ok(response);
        }
        let bytes = |path: PathBuf| ByteBuf::from(path.into_os_string().into_encoded_bytes());
        let (folder, dump) = (std::env::current_dir().ok().map(bytes), self.config.dump.clone().map(bytes));
        let response = self.pool.run(&Request { job, folder, dump }).map_err(|reason| failed(&reason))?;
        if let Some((cache, key)) = cache
            && response.product.as_ref().is_some_and(|product| product.repeatable)
        {
            let _ = cache.put(&key, &response);
        }
        Ok(response)
    }
}

fn failed(reason: &str) -> Error {
    Error::Failed(format!("error: {reason}\n"))
}

fn source_input(source: &[u8], options: &[u8], headers: &[Header], helpers: Helpers) -> Result<Input, Error> {
    let options = CompileOptions::parse(options)?;
    if source.len() + headers.iter().map(|header| header.source.len()).sum::<usize>() > MAX_SOURCE_MIB << 20 {
        return Err(failed(&format!("the source is larger than the limit of {MAX_SOURCE_MIB} MiB")));
    }
    Ok(Input::Source { text: ByteBuf::from(source), options, headers: headers.to_vec(), helpers })
}

fn spir_input(binary: &Binary, options: &[u8]) -> Result<Input, Error> {
    Ok(Input::Spir { bitcode: ByteBuf::from(binary.bitcode()), options: CompileOptions::parse(options)? })
}

fn bitcode_input(binaries: &[Binary]) -> Input {
    Input::Bitcode(binaries.iter().map(|binary| ByteBuf::from(binary.bitcode())).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_past_the_limit_is_refused_by_name() {
        let error = source_input(&vec![0; (MAX_SOURCE_MIB << 20) + 1], b"", &[], Helpers::IfFew).unwrap_err();
        assert!(matches!(error, Error::Failed(log) if log.contains("limit of 256 MiB")));
    }
}
