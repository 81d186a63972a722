//! How a program was made. A program that is the input of a link is compiled, and any other is built.

use serde::{Deserialize, Serialize};

use crate::file::StoredFile;

/// Options are lists of words, with no quotes around them and no `-I` among them.
#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "from", rename_all = "snake_case")]
pub enum Program {
    Source(Source),
    Spirv {
        file: StoredFile,
        options: Vec<String>,
        constants: Vec<Constant>,
    },
    /// A program binary of Clift's.
    Binary {
        file: StoredFile,
        /// The text that the binary holds, with options that may not be those of its build. Other drivers need it.
        source: Option<Source>,
    },
    Link {
        options: Vec<String>,
        inputs: Vec<Program>,
    },
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Source {
    pub file: StoredFile,
    pub options: Vec<String>,
    /// The folder that stands for the host's working folder, if a file was included from there.
    pub working_folder: Option<String>,
    /// The folders for `-I`, in their order.
    pub include_folders: Vec<String>,
    /// The files in all of those folders.
    pub included: Vec<StoredFile>,
    pub headers: Vec<Header>,
}

/// A header that the host gave to `clCompileProgram`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Header {
    pub name: String,
    pub file: StoredFile,
}

/// The value of a specialization constant.
#[derive(Clone, Serialize, Deserialize)]
pub struct Constant {
    pub id: u32,
    #[serde(with = "crate::hex")]
    pub hex: Vec<u8>,
}

impl Program {
    /// Moves all of the program's files into a folder of this name.
    pub fn move_into(&mut self, folder: &str) {
        let change = |path: &mut String| *path = format!("{folder}/{path}").trim_end_matches('/').into();
        self.files().into_iter().for_each(|file| change(&mut file.path));
        self.folders().into_iter().for_each(change);
    }

    pub(crate) fn folders(&mut self) -> Vec<&mut String> {
        match self {
            Self::Source(source) | Self::Binary { source: Some(source), .. } => {
                source.working_folder.iter_mut().chain(&mut source.include_folders).collect()
            }
            Self::Spirv { .. } | Self::Binary { source: None, .. } => Vec::new(),
            Self::Link { inputs, .. } => inputs.iter_mut().flat_map(Self::folders).collect(),
        }
    }

    pub(crate) fn files(&mut self) -> Vec<&mut StoredFile> {
        match self {
            Self::Source(source) => source.files().collect(),
            Self::Spirv { file, .. } => vec![file],
            Self::Binary { file, source } => source.iter_mut().flat_map(Source::files).chain([file]).collect(),
            Self::Link { inputs, .. } => inputs.iter_mut().flat_map(Self::files).collect(),
        }
    }
}

impl Source {
    fn files(&mut self) -> impl Iterator<Item = &mut StoredFile> {
        let headers = self.headers.iter_mut().map(|header| &mut header.file);
        [&mut self.file].into_iter().chain(&mut self.included).chain(headers)
    }
}
