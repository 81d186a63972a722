//! The source languages that `-cl-std` chooses from.

use clift_device::Version;
use serde::{Deserialize, Serialize};

use crate::error::BuildError;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    C1_0,
    C1_1,
    #[default]
    C1_2,
    C2_0,
    C3_0,
    C3_1,
    /// C++ for OpenCL 1.0.
    Cxx1_0,
    /// C++ for OpenCL 2021.
    Cxx2021,
}

const NAMES: [(&str, Language); 9] = [
    ("CL1.0", Language::C1_0),
    ("CL1.1", Language::C1_1),
    ("CL1.2", Language::C1_2),
    ("CL2.0", Language::C2_0),
    ("CL3.0", Language::C3_0),
    ("CL3.1", Language::C3_1),
    ("CLC++", Language::Cxx1_0),
    ("CLC++1.0", Language::Cxx1_0),
    ("CLC++2021", Language::Cxx2021),
];

impl Language {
    /// Takes the value of `-cl-std`, in either case.
    pub(crate) fn parse(name: &str) -> Result<Self, BuildError> {
        let Some((_, language)) = NAMES.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) else {
            let known = NAMES.map(|(known, _)| known).join(", ");
            return Err(BuildError::Options(format!("`-cl-std={name}` is none of this device's versions: {known}")));
        };
        Ok(language)
    }

    /// The value of `-cl-std` that chooses this language.
    pub fn name(self) -> &'static str {
        let (name, _) = NAMES.into_iter().find(|&(_, language)| language == self).expect("every language has a name");
        name
    }

    /// Gives nothing for C++.
    pub fn c_version(self) -> Option<Version> {
        let (major, minor) = match self {
            Self::C1_0 => (1, 0),
            Self::C1_1 => (1, 1),
            Self::C1_2 => (1, 2),
            Self::C2_0 => (2, 0),
            Self::C3_0 => (3, 0),
            Self::C3_1 => (3, 1),
            Self::Cxx1_0 | Self::Cxx2021 => return None,
        };
        Some(Version::new(major, minor, 0))
    }

    /// OpenCL C 1.0 to 1.2 have no generic address space, blocks, atomic types or optional features.
    pub fn is_before_2_0(self) -> bool {
        matches!(self, Self::C1_0 | Self::C1_1 | Self::C1_2)
    }
}
