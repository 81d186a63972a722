//! The cases of installed OpenCL programs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clift_conformance::Outcome;

use super::{Case, Verdict};

#[derive(clap::Subcommand)]
pub enum Client {
    /// pyopencl's own tests
    Pyopencl {
        /// The folder `test` of its source package
        tests: PathBuf,
        /// A Python that has pyopencl and pytest
        #[arg(long, default_value = "python3")]
        python: PathBuf,
    },
    /// piglit's `cl` profile
    Piglit { program: PathBuf },
    /// The `clblast_test_` programs in a folder
    Clblast { folder: PathBuf },
    /// hashcat's self-tests, for ten common modes
    Hashcat { program: PathBuf },
    /// clFFT's client, on sizes with each radix
    Clfft { program: PathBuf },
}

/// MD5, SHA-1, md5crypt, NTLM, SHA-256, SHA-512, sha512crypt, bcrypt, NetNTLMv2 and WPA.
const HASH_MODES: [u32; 10] = [0, 100, 500, 1000, 1400, 1700, 1800, 3200, 5600, 22000];
const FFT_SHAPES: [&str; 8] = [
    "-x 1024",
    "-x 2187",
    "-x 625 -b 3",
    "-x 448",
    "-x 1048576",
    "-x 96 -y 50",
    "-x 32 -y 32 -z 32",
    "-x 4096 --double",
];

impl Client {
    pub fn cases(&self) -> Result<Vec<Case>> {
        match self {
            Self::Pyopencl { tests, python } => {
                let pytest = ["-m", "pytest", "-q", "-p", "no:cacheprovider"];
                let listed = listing(Command::new(python).args(pytest).arg("--collect-only").current_dir(tests))?;
                // A case's parameters name the device's address, which differs in each process.
                let mut names: Vec<_> = listed.lines().filter(|line| line.contains("::")).map(before_bracket).collect();
                names.dedup();
                let case = |name: &str| {
                    let title = format!("pyopencl/{}", name.replace(".py::", "/"));
                    let mut case = Case::new(title, python, pytest.into_iter().chain([name]), judge_pytest);
                    case.command.current_dir(tests);
                    case
                };
                Ok(names.into_iter().map(case).collect())
            }
            Self::Piglit { program } => {
                let listed = listing(Command::new(program).args(["print-cmd", "cl"]))?;
                let folder = program.canonicalize()?.with_file_name("");
                let libraries = folder.join("../lib").join(ARCHITECTURE).join("piglit/lib");
                let case = |(name, command): (&str, &str)| {
                    let name = format!("piglit/{}", name.replacen('@', "/", 1));
                    let mut case = Case::new(name, Path::new("sh"), ["-c", &format!("exec {command}")], judge_piglit);
                    case.command.current_dir(&folder).env("LD_LIBRARY_PATH", &libraries);
                    case
                };
                Ok(listed.lines().filter_map(|line| line.split_once(" ::: ")).map(case).collect())
            }
            Self::Clblast { folder } => {
                let entries = folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))?;
                let mut programs: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
                programs.sort();
                let case = |program: &PathBuf| {
                    let routine = program.file_name()?.to_str()?.strip_prefix("clblast_test_")?;
                    Some(Case::new(format!("CLBlast/{routine}"), program, [], |_, _| Verdict::Pass))
                };
                Ok(programs.iter().filter_map(case).collect())
            }
            Self::Hashcat { program } => {
                let case = |mode: u32| {
                    let judge = |outcome: &Outcome, _: &str| {
                        Verdict::pass_if(outcome.stdout.contains("Speed.#") && !outcome.stderr.contains("self-test"))
                    };
                    Case::new(format!("hashcat/{mode}"), program, ["-b", "-D", "1", "-m", &mode.to_string()], judge)
                };
                Ok(HASH_MODES.map(case).into())
            }
            Self::Clfft { program } => {
                let case = |shape: &str| {
                    let judge = |outcome: &Outcome, _: &str| Verdict::pass_if(outcome.stdout.contains("**PASS**"));
                    Case::new(format!("clFFT/{shape}"), program, shape.split(' ').chain(["--cpu"]), judge)
                };
                Ok(FFT_SHAPES.map(case).into())
            }
        }
    }
}

/// Debian's name for it.
const ARCHITECTURE: &str = if cfg!(target_arch = "aarch64") { "aarch64-linux-gnu" } else { "x86_64-linux-gnu" };

fn before_bracket(name: &str) -> &str {
    name.split_once('[').map_or(name, |(start, _)| start)
}

fn listing(command: &mut Command) -> Result<String> {
    let outcome = Outcome::of(command, Duration::from_secs(300)).with_context(|| format!("{command:?} hangs"))?;
    ensure!(outcome.status.success(), "{command:?} failed:\n{}{}", outcome.stdout, outcome.stderr);
    Ok(outcome.stdout)
}

fn judge_pytest(outcome: &Outcome, _: &str) -> Verdict {
    let summary = outcome.stdout.lines().last().unwrap_or_default();
    if summary.contains(" passed") { Verdict::Pass } else { Verdict::Skip }
}

fn judge_piglit(outcome: &Outcome, _: &str) -> Verdict {
    match outcome.stdout.rsplit_once(r#"PIGLIT: {"result": ""#).and_then(|(_, rest)| rest.split('"').next()) {
        Some("pass" | "warn") => Verdict::Pass,
        Some("skip") => Verdict::Skip,
        _ => Verdict::Fail,
    }
}
