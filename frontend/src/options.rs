//! Compiler and linker options. Only what is listed here reaches clang.

use clift_device::DeviceType;
use serde::{Deserialize, Serialize};

use crate::error::BuildError;
use crate::language::Language;

/// Options that clang takes as they are.
const CLANG_FLAGS: &[&str] = &[
    "-cl-single-precision-constant",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-w",
];

/// Options that permit what Clift never does, or ask for what it always does.
const IDLE_FLAGS: &[&str] = &["-cl-no-subgroup-ifp", "-O", "-O1", "-O2", "-O3"];

/// A linker may apply these, and need not.
const IDLE_LINK_FLAGS: &[&str] = &[
    "-cl-denorms-are-zero",
    "-cl-no-signed-zeros",
    "-cl-no-signed-zeroes",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-fast-relaxed-math",
    "-cl-no-subgroup-ifp",
    "-g",
];

/// How the options start with which GPUs' vendors tune their compilers. None of them changes what a program means.
const TUNING_PREFIXES: &[&str] = &["-cl-nv-", "-cl-intel-", "-ze-", "-fbin-", "-fno-bin-", "-O4", "-O5"];
/// The tuning options whose value may be the next word.
const TUNING_WITH_VALUE: &[&str] =
    &["-cl-nv-arch", "-cl-nv-maxrregcount", "-cl-nv-opt-level", "-cl-intel-reqd-eu-thread-count"];

const KERNEL_ARG_INFO: &str = "-cl-kernel-arg-info";

/// The options of a build, a compilation or a link.
#[derive(Clone, Debug, Default)]
pub struct BuildOptions {
    pub compile: CompileOptions,
    /// The host may ask about kernels' arguments. That changes no result, since the compiler always describes them.
    pub kernel_arg_info: bool,
    /// A link makes a library, not an executable.
    pub create_library: bool,
}

/// The options that the compiler process acts on. They are in the cache's key.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CompileOptions {
    pub language: Language,
    /// There was a `-cl-std`. Without one, a source may use a little of later versions, as other drivers let it.
    pub language_is_given: bool,
    /// Macros, include folders, warnings and floating-point rules, in the order given.
    pub clang_arguments: Vec<Vec<u8>>,
    pub unoptimized: bool,
    pub debug: bool,
    pub relaxed_math: bool,
    pub flushes_denormals: bool,
    pub correct_divide_sqrt: bool,
    pub strict_aliasing: bool,
    pub uniform_groups: bool,
    pub zero_private_memory: bool,
}

impl BuildOptions {
    /// Parses the options of `clBuildProgram` or `clCompileProgram`.
    pub fn for_compiling(text: &[u8], device: DeviceType) -> Result<Self, BuildError> {
        let mut options = Self::default();
        let compile = &mut options.compile;
        let mut words = words_for(text, device)?.into_iter();
        while let Some(mut word) = words.next() {
            match &*String::from_utf8_lossy(&word).into_owned() {
                flag @ ("-D" | "-U" | "-I") => {
                    let value = words.next().ok_or_else(|| BuildError::Options(format!("`{flag}` needs a value")))?;
                    if !value.is_empty() {
                        word.extend(value);
                        compile.clang_arguments.push(word);
                    }
                }
                // A binary's own bytes say that it is SPIR.
                "-x" if words.next().is_some_and(|language| language == b"spir") => {}
                "-spir-std=1.2" => {}
                "-cl-opt-disable" | "-O0" => compile.unoptimized = true,
                "-g" => compile.debug = true,
                "-cl-fast-relaxed-math" => compile.relaxed_math = true,
                "-cl-denorms-are-zero" => compile.flushes_denormals = true,
                "-cl-fp32-correctly-rounded-divide-sqrt" => compile.correct_divide_sqrt = true,
                "-cl-strict-aliasing" => compile.strict_aliasing = true,
                "-cl-uniform-work-group-size" => compile.uniform_groups = true,
                "-ftrivial-auto-var-init=zero" => compile.zero_private_memory = true,
                KERNEL_ARG_INFO => options.kernel_arg_info = true,
                flag if IDLE_FLAGS.contains(&flag) => {}
                flag if CLANG_FLAGS.contains(&flag) || matches!(flag.get(..2), Some("-D" | "-U" | "-I" | "-W")) => {
                    compile.clang_arguments.push(word);
                }
                flag => {
                    let name = flag.strip_prefix("-cl-std=").ok_or_else(|| unknown(flag))?;
                    compile.language = Language::parse(name)?;
                    compile.language_is_given = true;
                }
            }
        }
        Ok(options)
    }

    /// The words of any options, as the other functions read them.
    pub fn words(text: &[u8]) -> Result<Vec<Vec<u8>>, BuildError> {
        split(text)
    }

    /// Parses the options of `clLinkProgram`.
    pub fn for_linking(text: &[u8], device: DeviceType) -> Result<Self, BuildError> {
        let mut options = Self::default();
        let mut enable_link_options = false;
        for word in words_for(text, device)? {
            match &*String::from_utf8_lossy(&word) {
                "-create-library" => options.create_library = true,
                "-enable-link-options" => enable_link_options = true,
                KERNEL_ARG_INFO => options.kernel_arg_info = true,
                flag if IDLE_LINK_FLAGS.contains(&flag) => {}
                flag => return Err(unknown(flag)),
            }
        }
        if enable_link_options && !options.create_library {
            return Err(BuildError::Options("`-enable-link-options` needs `-create-library`".into()));
        }
        Ok(options)
    }
}

fn unknown(flag: &str) -> BuildError {
    BuildError::Options(format!("`{flag}` is not an option"))
}

/// A GPU takes its vendors' tuning options, and ignores them.
fn words_for(text: &[u8], device: DeviceType) -> Result<Vec<Vec<u8>>, BuildError> {
    let mut kept: Vec<Vec<u8>> = Vec::new();
    let mut words = split(text)?.into_iter();
    while let Some(word) = words.next() {
        let is_tuning = TUNING_PREFIXES.iter().any(|prefix| word.starts_with(prefix.as_bytes()));
        if device != DeviceType::Gpu || !is_tuning {
            kept.push(word);
        } else if TUNING_WITH_VALUE.iter().any(|flag| word == flag.as_bytes()) {
            words.next();
        }
    }
    Ok(kept)
}

/// Splits at white space outside double quotes, and drops those quotes.
///
/// Apostrophes and backslashes belong to C's literals and to the names of folders, so they stay, but for the
/// backslashes that escape something. Before a double quote they are read as on a Windows command line: each pair
/// stands for one, and an odd one makes the quote part of the word.
fn split(text: &[u8]) -> Result<Vec<Vec<u8>>, BuildError> {
    let mut words = Vec::new();
    let mut current: Option<Vec<u8>> = None;
    let mut is_quoted = false;
    let mut has_bare_apostrophe = false;
    let mut backslashes = 0;
    for &byte in text {
        let byte = if matches!(byte, b'\r' | 0) { b' ' } else { byte };
        let is_escaped = backslashes % 2 == 1;
        if byte.is_ascii_whitespace() && !is_quoted && !is_escaped {
            words.extend(current.take());
            has_bare_apostrophe = false;
        } else {
            let word = current.get_or_insert_default();
            // The backslash of `'\''` is C's own, but those of `\'7\'` are not.
            let can_be_escaped = byte.is_ascii_whitespace() || byte == b'\'' && !has_bare_apostrophe;
            if byte == b'"' {
                word.truncate(word.len() - usize::div_ceil(backslashes, 2));
            } else if is_escaped && can_be_escaped && !is_quoted {
                word.pop();
            }
            if byte == b'"' && !is_escaped {
                is_quoted = !is_quoted;
            } else {
                word.push(byte);
            }
            has_bare_apostrophe |= byte == b'\'' && !is_escaped;
        }
        backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
    }
    if is_quoted {
        return Err(BuildError::Options("a double quote is left open".into()));
    }
    words.extend(current);
    Ok(words)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::seeded;

    #[test]
    fn values_are_joined_to_their_flags_and_unquoted() {
        let options =
            BuildOptions::for_compiling(b"-D A=1\r\n-I \"my dir\" -DS(x)=#x -D T=\\\"t\\\" -I\xe9", DeviceType::Cpu)
                .unwrap();
        let wanted: [&[u8]; 5] = [b"-DA=1", b"-Imy dir", b"-DS(x)=#x", b"-DT=\"t\"", b"-I\xe9"];
        assert_eq!(options.compile.clang_arguments, wanted);
    }

    #[test]
    fn only_double_quotes_group_and_backslashes_stay_unless_they_escape() {
        let cases: [(&str, &[&str]); 11] = [
            (r"-DC='7' it's 'a b'", &["-DC='7'", "it's", "'a", "b'"]),
            (r"'\n' '\\' '\''", &[r"'\n'", r"'\\'", r"'\''"]),
            (r#"'\"'"#, &[r#"'"'"#]),
            (r#"\"a\tb\\c\""#, &[r#""a\tb\\c""#]),
            (r#"\"a\\\"b\""#, &[r#""a\"b""#]),
            (r#""\"a b\n\"""#, &[r#""a b\n""#]),
            (r#""ends with\\" next"#, &[r"ends with\", "next"]),
            (r#""a\ b\'c" """#, &[r"a\ b\'c", ""]),
            (r"a\b last\", &[r"a\b", r"last\"]),
            (r"my\ folder \'7\'", &["my folder", "'7'"]),
            ("#a\t$b\n", &["#a", "$b"]),
        ];
        for (text, wanted) in cases {
            let words = split(text.as_bytes()).unwrap();
            assert_eq!(words.iter().map(|word| String::from_utf8_lossy(word)).collect::<Vec<_>>(), wanted, "{text}");
        }
    }

    #[test]
    fn bad_options_are_named() {
        for (text, named) in [("-load x", "-load"), ("-D", "-D"), ("-cl-std=CL9", "CL9"), ("-I \"a", "quote")] {
            let error = BuildOptions::for_compiling(text.as_bytes(), DeviceType::Cpu).unwrap_err();
            assert!(error.to_string().contains(named), "{error}");
        }
        assert!(BuildOptions::for_linking(b"-enable-link-options", DeviceType::Cpu).is_err());
        assert!(BuildOptions::for_linking(b"-DA", DeviceType::Cpu).is_err());
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn only_listed_options_reach_clang(
            text in prop::string::bytes_regex(r#"(-[DIUWwo]|-cl-std=|CL3.0|[ "'\\=]|(?s-u:.)){0,12}"#).unwrap(),
        ) {
            let _ = BuildOptions::for_linking(&text, DeviceType::Cpu);
            for argument in BuildOptions::for_compiling(&text, DeviceType::Cpu).unwrap_or_default().compile.clang_arguments {
                prop_assert!(argument == b"-w" || matches!(&argument[..2], b"-D" | b"-I" | b"-U" | b"-W"));
                prop_assert!(!argument.contains(&0));
            }
        }
    }
}
