//! Turns a command into one that a debugger can load. Debuggers take only binaries, and `pytest` is a script.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clift_system::files::as_path;

/// As in Linux: the bytes of a script's first line that count, and how many scripts may be each other's interpreters.
const LONGEST_FIRST_LINE: u64 = 256;
const MOST_SCRIPTS: usize = 4;

/// Puts each script's interpreter before it, and gives the binary's path in place of its name.
pub fn as_binary(command: &[OsString]) -> Result<Vec<OsString>> {
    let mut words = command.to_vec();
    for _ in 0..=MOST_SCRIPTS {
        let cannot_run = || format!("cannot run {}", words[0].display());
        let path = find(&words[0]).context("there is no such program").with_context(cannot_run)?;
        let interpreter = interpreter_of(&path).with_context(cannot_run)?;
        words[0] = path.into();
        if interpreter.is_empty() {
            return Ok(words);
        }
        words.splice(0..0, interpreter);
    }
    bail!("cannot run {}: its interpreters are all scripts", command[0].display())
}

fn find(program: &OsStr) -> Option<PathBuf> {
    let path = Path::new(program);
    if path.file_name() != Some(program) {
        return path.is_file().then(|| path.into());
    }
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(program)).find(|path| path.is_file())
}

/// The program and the one argument that a script's first line may give. A binary has none.
fn interpreter_of(path: &Path) -> Result<Vec<OsString>> {
    let mut start = Vec::new();
    File::open(path)?.take(LONGEST_FIRST_LINE).read_to_end(&mut start)?;
    let Some(line) = start.split(|&byte| byte == b'\n').next().and_then(|line| line.strip_prefix(b"#!")) else {
        return Ok(Vec::new());
    };
    let words = line.trim_ascii().splitn(2, u8::is_ascii_whitespace);
    let mut words: Vec<OsString> = words.map(|word| as_path(word.trim_ascii()).into()).collect();
    // A debugger that had followed `env` to the interpreter could not start the program a second time.
    let is_plain_name =
        |word: &OsStr| word.to_str().is_some_and(|word| !word.starts_with('-') && !word.contains([' ', '=']));
    if matches!(&words[..], [program, argument] if Path::new(program).ends_with("env") && is_plain_name(argument)) {
        words.remove(0);
    }
    Ok(words)
}
