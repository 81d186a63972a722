//! A profile's text as keys and values that know their lines.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// Why a profile cannot be used. It names the file, the line and the key.
#[derive(Clone, Debug)]
pub struct ProfileError(pub(super) String);

impl Display for ProfileError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for ProfileError {}

pub(super) type Result<T> = std::result::Result<T, ProfileError>;

pub(super) struct ProfileFile {
    path: PathBuf,
    text: String,
}

impl ProfileFile {
    /// Keys and values are ASCII, so a comment may be in any encoding that extends it.
    pub fn new(path: &Path, bytes: &[u8]) -> Self {
        Self { path: path.into(), text: String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').into() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn entries(&self) -> Result<Vec<Entry<'_>>> {
        if self.text.contains('\0') {
            return Err(self.error_at(0, "the file is binary or in UTF-16; save it as UTF-8"));
        }
        let table = DeTable::parse(&self.text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let line = self.text.lines().nth(self.line_at(offset) - 1).unwrap_or_default();
            self.error_at(offset, format_args!("`{}`: {}", line.trim(), error.message()))
        })?;
        Ok(self.entries_of(table.get_ref(), ""))
    }

    /// In the order of the text.
    fn entries_of<'a>(&'a self, table: &DeTable<'a>, prefix: &str) -> Vec<Entry<'a>> {
        let mut entries = Vec::new();
        for (key, value) in table {
            entries.push(Entry { file: self, full_key: format!("{prefix}{}", key.get_ref()), value: value.clone() });
        }
        entries.sort_by_key(|entry| entry.value.span().start);
        entries
    }

    fn line_at(&self, offset: usize) -> usize {
        1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
    }

    fn error_at(&self, offset: usize, cause: impl Display) -> ProfileError {
        ProfileError(format!("{}:{}: {cause}", self.path.display(), self.line_at(offset)))
    }
}

/// A key and its value, or one element of its list.
pub(super) struct Entry<'a> {
    file: &'a ProfileFile,
    /// With its table's name, as in `limits.local_memory`.
    full_key: String,
    value: Spanned<DeValue<'a>>,
}

impl Entry<'_> {
    pub fn key(&self) -> &str {
        &self.full_key
    }

    pub fn key_in_table(&self) -> &str {
        self.full_key.split_once('.').map_or(&self.full_key, |(_, key)| key)
    }

    pub fn error(&self, cause: impl Display) -> ProfileError {
        self.file.error_at(self.value.span().start, format_args!("`{}`: {cause}", self.full_key))
    }

    pub fn unknown_key<'k>(&self, known: impl IntoIterator<Item = &'k str>) -> ProfileError {
        self.error(format_args!("no such key; the keys here are {}", Vec::from_iter(known).join(", ")))
    }

    pub fn expected(&self, what: impl Display) -> ProfileError {
        let found = self.file.text[self.value.span()].lines().next().unwrap_or_default();
        self.error(format_args!("expected {what}, not {found}"))
    }

    pub fn text(&self) -> Result<&str> {
        self.value.get_ref().as_str().ok_or_else(|| self.expected("a string in quotes"))
    }

    pub fn switch(&self) -> Result<bool> {
        self.value.get_ref().as_bool().ok_or_else(|| self.expected("true or false"))
    }

    pub fn number(&self, least: u64) -> Result<u64> {
        let integer = self.value.get_ref().as_integer();
        let number = integer.and_then(|integer| u64::from_str_radix(integer.as_str(), integer.radix()).ok());
        number
            .filter(|&number| number >= least)
            .ok_or_else(|| self.expected(format_args!("a whole number from {least}")))
    }

    /// The choice that this string names.
    pub fn one_of<T>(&self, choices: impl IntoIterator<Item = (impl AsRef<str>, T)>) -> Result<T> {
        let mut names = Vec::new();
        for (name, choice) in choices {
            if self.value.get_ref().as_str() == Some(name.as_ref()) {
                return Ok(choice);
            }
            names.push(format!("\"{}\"", name.as_ref()));
        }
        Err(self.expected(format_args!("one of {}", names.join(", "))))
    }

    pub fn list(&self) -> Result<Vec<Self>> {
        let values = self.value.get_ref().as_array().ok_or_else(|| self.expected("a list in brackets"))?;
        let element = |value| Self { file: self.file, full_key: self.full_key.clone(), value };
        Ok(values.iter().cloned().map(element).collect())
    }

    pub fn table(&self) -> Result<Vec<Self>> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.expected("a table"))?;
        Ok(self.file.entries_of(table, &format!("{}.", self.full_key)))
    }
}
