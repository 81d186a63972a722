//! What the client and the compiler process say to each other.
//!
//! The client's first message is the [`CompilerId`] that it expects, and any other compiler answers with last words. That
//! much and the framing must stay the same in every release, and all the rest may change freely.

mod compiler_id;
mod framing;

use std::collections::BTreeMap;

use clift_abi::MachineCode;
pub use compiler_id::{CompilerId, compiler_id};
pub use framing::{encode, frame, receive};
use serde::{Deserialize, Serialize};
pub use serde_bytes::ByteBuf;

use crate::options::CompileOptions;
use crate::spirv;
use crate::target::CompileTarget;

#[derive(Debug, Serialize, Deserialize)]
pub struct JobRequest {
    pub job: CompilerJob,
    /// The host's current folder, where relative include paths start.
    pub folder: Option<ByteBuf>,
    /// The folder for dumps of the job's stages.
    pub dump: Option<ByteBuf>,
}

/// All that decides a result, but for the files that it includes.
#[derive(Debug, Serialize, Deserialize)]
pub enum CompilerJob {
    Program(Box<ProgramJob>),
    /// Compiles the code generator's LLVM assembly to machine code, after a pipeline of passes that may be empty.
    Assembly {
        text: String,
        passes: String,
    },
}

/// Compiles or links a user's program.
#[derive(Debug, Serialize, Deserialize)]
pub struct ProgramJob {
    pub target: CompileTarget,
    pub input: Input,
    /// The job goes on to link the builtin library and make kernel IR.
    pub is_executable: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Input {
    Source {
        text: ByteBuf,
        options: CompileOptions,
        headers: Vec<Header>,
        unused_functions: UnusedFunctions,
    },
    SpirV {
        module: spirv::Module,
        options: CompileOptions,
    },
    Spir {
        bitcode: ByteBuf,
        options: CompileOptions,
    },
    /// Modules to be linked together.
    Bitcode(Vec<ByteBuf>),
}

/// A header given to `clCompileProgram`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub name: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub source: Vec<u8>,
}

/// Whether an object must hold the functions that no kernel reaches.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum UnusedFunctions {
    /// They may be left out if they are a lot of work.
    MayBeDeferred,
    /// An earlier job left them out. The files that it saw stand in for those on disk.
    Required(SeenFiles),
}

/// What was at each path that the preprocessor tried, or the `errno` that it got.
pub type SeenFiles = BTreeMap<ByteBuf, Result<SeenFile, i32>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SeenFile {
    /// The device and inode, by which `#pragma once` knows a file.
    pub identity: [u64; 2],
    pub modified: i64,
    /// Absent for a folder.
    pub contents: Option<ByteBuf>,
}

#[derive(Serialize, Deserialize)]
pub struct Response {
    pub log: String,
    /// Absent if the job failed.
    pub product: Option<Product>,
}

#[derive(Serialize, Deserialize)]
pub enum Product {
    Program(CompiledProgram),
    MachineCode(MachineCode),
}

impl Product {
    /// The files that decide whether the same job would give this product again. There is no such list if the source may
    /// have read the clock.
    pub fn dependencies(&self) -> Option<&[Dependency]> {
        match self {
            Self::Program(program) if program.reads_clock => None,
            Self::Program(program) => Some(&program.dependencies),
            Self::MachineCode(_) => Some(&[]),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct CompiledProgram {
    pub bitcode: ByteBuf,
    /// An encoded [`crate::LinkedProgram`], if the job asked for an executable.
    pub linked: ByteBuf,
    /// Every path that the preprocessor tried, since a file that appears may hide one that was included.
    pub dependencies: Vec<Dependency>,
    pub reads_clock: bool,
    /// Present if an object's unused functions were deferred. With these files the job can be run again for all of them.
    pub files_for_deferred: Option<SeenFiles>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dependency {
    pub path: ByteBuf,
    pub found: Found,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Found {
    Nothing,
    Folder,
    /// A file, with the hash of its contents.
    File([u8; 32]),
}

impl Found {
    pub fn file(contents: &[u8]) -> Self {
        Self::File(blake3::hash(contents).into())
    }
}
