//! What the client and the compiler process say to each other.
//!
//! A message is a mark, a length and a postcard value. Bytes without the mark are the last words of a dying process.
//! The client's first message is the [`Identity`] of the compiler that it expects, and any other compiler answers with
//! last words. That much must stay the same in every release, and all the rest may change freely.

use std::collections::BTreeMap;
use std::io::{self, Read};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use serde_bytes::ByteBuf;

pub use crate::installation::{Identity, identity_of};
pub use crate::options::CompileOptions;
pub use crate::system::as_path;
use crate::{Header, Target};

const MARK: [u8; 4] = *b"\0clf";
const MAX_LAST_WORDS: u64 = 4096;

#[derive(Debug, Serialize, Deserialize)]
pub struct Request {
    pub job: Job,
    /// The host's current folder, where relative include paths start.
    pub folder: Option<ByteBuf>,
    pub dump: Option<ByteBuf>,
}

/// All that decides a result, but for the files that it includes.
#[derive(Debug, Serialize, Deserialize)]
pub struct Job {
    pub target: Target,
    pub input: Input,
    /// Goes on to link the builtin library and make kernel IR.
    pub executable: bool,
}

/// Which of the functions that no kernel reaches an object must hold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Helpers {
    /// They may be left out if they are a lot of work.
    IfFew,
    /// These files stand in for those on disk.
    All(Files),
}

/// What was at each path that the preprocessor tried, or the `errno` that it got.
pub type Files = BTreeMap<ByteBuf, Result<File, i32>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct File {
    /// The device and inode, by which `#pragma once` knows a file.
    pub identity: [u64; 2],
    pub modified: i64,
    /// Absent for a folder.
    pub contents: Option<ByteBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Input {
    Source {
        text: ByteBuf,
        options: CompileOptions,
        headers: Vec<Header>,
        helpers: Helpers,
    },
    SpirV {
        module: crate::spirv::Module,
        options: CompileOptions,
    },
    Spir {
        bitcode: ByteBuf,
        options: CompileOptions,
    },
    /// Modules to be linked together.
    Bitcode(Vec<ByteBuf>),
    /// LLVM assembly from the code generator. The product's executable is an encoded [`crate::MachineCode`].
    Assembly {
        text: String,
        passes: String,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Response {
    pub log: String,
    /// Absent if the job failed.
    pub product: Option<Product>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Product {
    pub bitcode: ByteBuf,
    /// An encoded [`crate::Executable`], if the job asked for one.
    pub executable: ByteBuf,
    /// Every path that the preprocessor tried, since a file that appears may hide one that was included.
    pub dependencies: Vec<Dependency>,
    /// False if the source may have read the clock.
    pub repeatable: bool,
    /// Present if an object lacks helpers. With these files the job can be run again for all of them.
    pub rest: Option<Files>,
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

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data can be encoded")
}

pub fn frame(message: &impl Serialize) -> Vec<u8> {
    let body = encode(message);
    [&MARK[..], &(body.len() as u64).to_le_bytes(), &body].concat()
}

/// Reads one message. An error of the kind `InvalidData` holds the other side's last words.
pub fn receive<T: DeserializeOwned>(mut stream: impl Read) -> io::Result<T> {
    let mut mark = [0; MARK.len()];
    stream.read_exact(&mut mark)?;
    if mark != MARK {
        let mut words = mark.to_vec();
        // The connection may be reset after the last of them.
        let _ = stream.take(MAX_LAST_WORDS).read_to_end(&mut words);
        return Err(io::Error::new(io::ErrorKind::InvalidData, String::from_utf8_lossy(&words).trim_end()));
    }
    let mut length = [0; 8];
    stream.read_exact(&mut length)?;
    let mut body = Vec::new();
    stream.take(u64::from_le_bytes(length)).read_to_end(&mut body)?;
    postcard::from_bytes(&body).map_err(io::Error::other)
}
