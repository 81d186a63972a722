//! How a program was made. It is written down at the build, since included files may be gone by the launch.

use std::sync::atomic::{AtomicBool, Ordering};

use clift_capture::{Constant, Program, Source, StoredFile};
use clift_frontend::protocol::Dependency;
use clift_frontend::{Binary, BuildOptions, Header, spirv};

use super::{Capturable, includes};

pub struct Recipe {
    /// Its paths are relative to the program's own folder.
    pub(super) program: Capturable<Program>,
    has_global_variables: bool,
    has_run: AtomicBool,
}

impl Recipe {
    fn new(program: Capturable<Program>) -> Self {
        Self { program, has_global_variables: false, has_run: false.into() }
    }

    pub fn of_source(text: &[u8], options: &[u8], headers: &[Header], dependencies: &[Dependency]) -> Self {
        Self::new(source(text, options, headers, dependencies).map(Program::Source))
    }

    pub fn of_spirv(bytes: &[u8], module: &spirv::Module, options: &[u8]) -> Self {
        let sizes = module.constant_sizes();
        let constants = module
            .specialized
            .iter()
            .map(|(&id, bits)| Constant { id, hex: bits.to_le_bytes().into_iter().take(sizes[&id]).collect() });
        let file = StoredFile::new("module.spv", bytes);
        Self::new(Options::parse(options).map(|it| Program::Spirv {
            file,
            options: it.words,
            constants: constants.collect(),
        }))
    }

    pub fn of_binary(binary: &Binary) -> Self {
        Self::new(Ok(Program::Binary { file: StoredFile::new("program.bin", binary.bytes()), source: None }))
    }

    /// Keeps a source's recipe beside a binary that may have been built from it.
    pub fn of_binary_and_source(binary: &Binary, source: Self) -> Self {
        let mut recipe = Self::of_binary(binary);
        if let (Ok(Program::Binary { source: beside, .. }), Ok(Program::Source(source))) =
            (&mut recipe.program, source.program)
        {
            *beside = Some(source);
        }
        recipe
    }

    pub fn of_link<'a>(options: &[u8], inputs: impl Iterator<Item = &'a Self>) -> Self {
        let inputs = (1..).zip(inputs).map(|(number, input): (u32, _)| {
            let mut program = input.program.clone()?;
            program.move_into(&number.to_string());
            Ok(program)
        });
        let link = |inputs| Ok(Program::Link { options: Options::parse(options)?.words, inputs });
        Self::new(inputs.collect::<Capturable<_>>().and_then(link))
    }

    pub fn with_global_variables(self, has_global_variables: bool) -> Self {
        Self { has_global_variables, ..self }
    }

    /// Notes that one of the program's kernels starts. Gives a sentence for each state that a replay of it would lack.
    pub(super) fn begin_launch(&self) -> Vec<String> {
        const NOTE: &str =
            "earlier launches may have changed the program's global variables, which a replay starts anew";
        let has_run = self.has_run.swap(true, Ordering::Relaxed);
        Vec::from_iter((has_run && self.has_global_variables).then(|| NOTE.into()))
    }
}

fn source(text: &[u8], options: &[u8], headers: &[Header], dependencies: &[Dependency]) -> Capturable<Source> {
    let Options { words, include_folders } = Options::parse(options)?;
    let headers = (1..).zip(headers).map(|(number, header): (u32, _)| {
        let file = StoredFile::new(format!("headers/{number}.h"), header.source.clone());
        Ok(clift_capture::Header { name: includes::utf8(&header.name)?, file })
    });
    let headers = headers.collect::<Capturable<_>>()?;
    let mut source = Source { file: StoredFile::new("source.cl", text), options: words, headers, ..Source::default() };
    includes::copy_into(&mut source, &include_folders, dependencies)?;
    Ok(source)
}

#[derive(Default)]
struct Options {
    /// All but `-I`. The value of a `-D` or a `-U` is joined to it.
    words: Vec<String>,
    include_folders: Vec<Vec<u8>>,
}

impl Options {
    fn parse(text: &[u8]) -> Capturable<Self> {
        let mut options = Self::default();
        let mut words = BuildOptions::words(text).map_err(|error| error.to_string())?.into_iter();
        while let Some(mut word) = words.next() {
            if let b"-D" | b"-U" | b"-I" = &word[..] {
                let Some(value) = words.next().filter(|value| !value.is_empty()) else { continue };
                word.extend(value);
            }
            match word.strip_prefix(b"-I") {
                Some(folder) => options.include_folders.push(folder.into()),
                None => options.words.push(includes::utf8(&word)?),
            }
        }
        Ok(options)
    }
}
