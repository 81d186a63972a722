//! Reads a capture, and checks that it is whole, agrees with itself, and names no file outside its folder.

use std::path::{Component, Path, PathBuf};
use std::{fmt, fs};

use crate::capture::{Capture, FAILURE_FILE, MANIFEST_FILE, VERSION};
use crate::file::StoredFile;
use crate::launch::{Contents, Launch, Memory, MemoryKind, Range, Value};
use crate::program::Program;

/// No image of a size that fits in 64 bits has more mipmap levels.
const MOST_LEVELS: u32 = 64;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// A sentence that names the capture and what is wrong with it.
#[derive(Debug)]
pub struct ReadError(String);

impl fmt::Display for ReadError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for ReadError {}

/// The error is a clause that says what is damaged.
type Checked<T = ()> = Result<T, String>;

macro_rules! require {
    ($condition:expr, $($clause:tt)+) => {
        if !$condition {
            return Err(format!($($clause)+));
        }
    };
}

impl Capture {
    /// Reads `capture.json` alone, so the files have no bytes.
    pub fn read_manifest(folder: &Path) -> Result<Self, ReadError> {
        let name = folder.display();
        let root = Root::open(folder)?;
        let text = root.read(MANIFEST_FILE).map_err(|reason| match root.read(FAILURE_FILE) {
            Ok(sentence) => {
                ReadError(format!("{name} holds no capture: {}", String::from_utf8_lossy(&sentence).trim()))
            }
            Err(_) => ReadError(format!("{name} holds no capture: {reason}")),
        })?;
        let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&text);
        let invalid = |error| damaged(folder, format!("{MANIFEST_FILE} is invalid: {error}"));
        let json: serde_json::Value = serde_json::from_slice(text).map_err(invalid)?;
        match json["clift_capture"].as_u64() {
            Some(VERSION) => serde_json::from_value(json).map_err(invalid),
            Some(version) => Err(ReadError(format!(
                "the capture in {name} has version {version}, and this release of Clift reads version {VERSION}"
            ))),
            None => Err(damaged(folder, format!("{MANIFEST_FILE} has no version under the key `clift_capture`"))),
        }
    }

    /// Reads a whole capture. It also gives the paths of the program's files that have been edited since.
    pub fn read(folder: &Path) -> Result<(Self, Vec<String>), ReadError> {
        let mut capture = Self::read_manifest(folder)?;
        let edited = capture.read_files(&Root::open(folder)?).map_err(|clause| damaged(folder, clause))?;
        Ok((capture, edited))
    }

    fn read_files(&mut self, root: &Root) -> Checked<Vec<String>> {
        let mut edited = Vec::new();
        for file in self.editable_files() {
            file.bytes = root.read(&file.path)?;
            edited.extend((file.hash() != file.blake3).then(|| file.path.clone()));
        }
        for file in self.data_files() {
            file.bytes = root.read(&file.path)?;
        }
        for folder in self.program.folders() {
            require!(root.find(folder)?.is_dir(), "{folder:?} is not a folder");
        }
        check_program(&self.program)?;
        check_launch(&self.launch)?;
        for file in self.data_files() {
            require!(file.hash() == file.blake3, "{:?} does not have the hash that it was saved with", file.path);
        }
        Ok(edited)
    }
}

fn damaged(folder: &Path, clause: String) -> ReadError {
    ReadError(format!("the capture in {} is damaged: {clause}", folder.display()))
}

/// A capture's folder, with no symbolic link in its path.
struct Root(PathBuf);

impl Root {
    fn open(folder: &Path) -> Result<Self, ReadError> {
        folder.canonicalize().map(Self).map_err(|error| ReadError(format!("cannot open {}: {error}", folder.display())))
    }

    fn find(&self, path: &str) -> Checked<PathBuf> {
        let descends = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        require!(descends, "the path {path:?} leaves the folder");
        let found = self.0.join(path).canonicalize().map_err(|error| format!("cannot find {path:?}: {error}"))?;
        require!(found.starts_with(&self.0), "the path {path:?} leaves the folder through a symbolic link");
        Ok(found)
    }

    fn read(&self, path: &str) -> Checked<Vec<u8>> {
        let found = self.find(path)?;
        // Reading a pipe or a device may never end.
        require!(found.is_file(), "{path:?} is not a plain file");
        fs::read(found).map_err(|error| format!("cannot read {path:?}: {error}"))
    }
}

fn check_program(program: &Program) -> Checked {
    match program {
        Program::Source(source) => check_options(&source.options),
        Program::Spirv { options, .. } => check_options(options),
        Program::Binary { source, .. } => source.iter().try_for_each(|source| check_options(&source.options)),
        Program::Link { options, inputs } => {
            require!(!inputs.is_empty(), "a link has no inputs");
            inputs.iter().try_for_each(check_program)?;
            check_options(options)
        }
    }
}

fn check_options(options: &[String]) -> Checked {
    for option in options {
        require!(!option.starts_with("-I"), "the option {option:?} belongs in `include_folders`");
    }
    Ok(())
}

fn check_launch(launch: &Launch) -> Checked {
    let Range { global_size, global_offset, local_size, chosen_local_size } = &launch.range;
    let dimensions = global_size.len();
    require!((1..=3).contains(&dimensions), "`global_size` has {dimensions} dimensions");
    let agree = local_size.iter().chain(chosen_local_size).chain([global_offset]).all(|it| it.len() == dimensions);
    require!(agree, "the sizes and the offset of the range have different numbers of dimensions");

    for (index, memory) in launch.memory.iter().enumerate() {
        check_memory(memory, &launch.memory[..index]).map_err(|clause| format!("in memory {index}, {clause}"))?;
    }
    for argument in &launch.arguments {
        let kind = argument.value.memory().and_then(|index| launch.memory.get(index)).map(|memory| &memory.kind);
        let suits = match (&argument.value, kind) {
            (Value::Pointer { offset, .. }, Some(MemoryKind::Svm { size, .. })) => offset <= size,
            (Value::Pointer { .. }, _) | (Value::Object { .. }, None | Some(MemoryKind::Svm { .. })) => false,
            _ => true,
        };
        require!(suits, "the argument {:?} refers to memory that the capture does not have", argument.name);
    }
    Ok(())
}

/// An image's input is not checked against its size here, since that depends on the size of its pixels.
fn check_memory(memory: &Memory, earlier: &[Memory]) -> Checked {
    let parent =
        memory.parent().map(|index| earlier.get(index).ok_or("the parent does not come earlier")).transpose()?;
    require!(parent.is_some() != memory.contents.is_some(), "there must be either a parent or contents");
    let size = match (&memory.kind, parent.map(|parent| &parent.kind)) {
        (&MemoryKind::Buffer { size, host_offset }, _) => {
            require!(host_offset < Some(Memory::PAGE), "`host_offset` is not below {}", Memory::PAGE);
            Some(size)
        }
        (&MemoryKind::Svm { size, address }, _) => {
            require!(address > 0 && address.checked_add(size).is_some(), "`address` is impossible");
            Some(size)
        }
        (MemoryKind::SubBuffer { offset, size, .. }, Some(MemoryKind::Buffer { size: room, .. })) => {
            require!(offset <= room && *size <= room - offset, "the sub-buffer passes the end of its parent");
            None
        }
        (MemoryKind::SubBuffer { .. }, _) | (_, Some(MemoryKind::Svm { .. })) => {
            return Err("the parent is of the wrong kind".into());
        }
        (MemoryKind::Image(image), _) => {
            require!((1..=MOST_LEVELS).contains(&image.mip_levels), "`mip_levels` is {}", image.mip_levels);
            let fits = image.size[image.image_type.axes()..].iter().all(|&size| size == 1);
            require!(fits && !image.size.contains(&0), "the size {:?} does not suit the type of image", image.size);
            None
        }
    };
    let Some(Contents { input, written, output }) = &memory.contents else { return Ok(()) };
    let size = size.unwrap_or(input.bytes.len() as u64);
    for StoredFile { path, bytes, .. } in written.iter().chain(output).chain([input]) {
        require!(bytes.len() as u64 == size, "{path:?} has {} bytes, and should have {size}", bytes.len());
    }
    Ok(())
}
