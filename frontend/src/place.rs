//! Places in a program's source, and the text that they refer to, as the compiler knows them.

use serde::{Deserialize, Serialize};

/// What the compiler calls the text that a host gave as a program's source.
pub const SOURCE_NAME: &str = "<source>";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    /// The name of a [`SourceFile`], if the program has its text.
    pub file: String,
    /// It is zero if the place is unknown.
    pub line: u32,
    /// In bytes, from 1.
    pub column: u32,
    /// The calls and uses of macros that led here, the innermost first.
    pub stack: Vec<Call>,
}

/// One call of a function, or one use of a macro.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Call {
    /// What was called or used.
    pub name: String,
    pub is_macro: bool,
    pub file: String,
    pub line: u32,
    pub column: u32,
}

/// The lines that the compiler knows under one name. After `#line`, that is the directive's name, with its numbers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceFile {
    /// No other file of the program has it. See [`repeated_name`].
    pub name: String,
    pub origin: Origin,
    /// In the order of their lines.
    pub pieces: Vec<Piece>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[repr(u8)]
pub enum Origin {
    /// The host gave the text, as a source or as an embedded header.
    Given,
    /// The compiler read it from the file of this name.
    Included,
    /// A `#line` or a SPIR-V module says that it came from a file of this name.
    Named,
}

/// Lines that follow one another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    pub first_line: u32,
    #[serde(with = "serde_bytes")]
    pub text: Vec<u8>,
}

/// The name of the second or later text that was given one name, as the sources of linked objects are.
pub fn repeated_name(name: &str, number: u32) -> String {
    format!("{name} <{number}>")
}

/// A name as logs show it, which is without what [`repeated_name`] adds.
pub fn given_name(name: &str) -> &str {
    let parts = name.strip_suffix('>').and_then(|name| name.rsplit_once(" <"));
    parts.filter(|(_, number)| number.parse::<u32>().is_ok()).map_or(name, |(name, _)| name)
}
