//! Compares the driver's coverage of random kernels with what `llvm-cov` says of the same text compiled as C.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clift_conformance::{Lcov, artifact};

use super::program::Case;
use super::waits::POLLERS;

/// With these, the reference leaves its counts in its folder.
pub const CLANG_FLAGS: &[&str] = &["-fprofile-instr-generate=reference.profraw", "-fcoverage-mapping"];

pub struct Comparison {
    folder: PathBuf,
    /// What `llvm-cov` says of the reference, which holds all cases.
    reference: Lcov,
    reference_text: String,
}

fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// From a line and a column on, the text has a count. The flags say that it has one, starts a region, and is a gap.
type Segment = (u32, u32, u64, bool, bool, bool);

/// Where code follows a gap without starting a region, `llvm-cov` gives its line the gap's count, which may be 0 for a
/// line that ran. It knows the code's own count, though.
fn mend_lines_after_gaps(reference: &mut Lcov, segments: &[Segment]) {
    for (index, pair) in segments.windows(2).enumerate() {
        if let [(gap_line, .., true), (line, _, count, true, false, false)] = *pair
            && gap_line < line
        {
            let of_line = segments[index + 1..].iter().take_while(|segment| segment.0 == line);
            let starts = of_line.filter(|segment| matches!(segment, (.., true, true, false)));
            reference.lines.insert(line, starts.map(|segment| segment.2).fold(count, u64::max));
        }
    }
}

impl Comparison {
    /// The reference has run in this folder. Each case gets a file there, in which the driver finds its text.
    pub fn new(cases: &[Case], folder: &Path) -> Result<Self> {
        let run = |program: &str, arguments: &str| {
            output_of(Command::new(program).args(arguments.split(' ')).current_dir(folder))
        };
        run("llvm-profdata-22", "merge reference.profraw -o reference.profdata")?;
        let tracefile = run(
            "llvm-cov-22",
            "export -format=lcov -unify-instantiations=false -instr-profile=reference.profdata reference",
        )?;
        let (_, mut reference) = Lcov::parse(&tracefile).pop_first().context("llvm-cov knows no file")?;
        let json =
            run("llvm-cov-22", "export -skip-expansions -skip-functions -instr-profile=reference.profdata reference")?;
        let segments = serde_json::from_str::<serde_json::Value>(&json)?["data"][0]["files"][0]["segments"].take();
        mend_lines_after_gaps(&mut reference, &serde_json::from_value::<Vec<Segment>>(segments)?);
        let reference_text = fs::read_to_string(folder.join("reference.c"))?;
        let this = Self { folder: folder.canonicalize()?, reference, reference_text };
        fs::create_dir(folder.join("kernels"))?;
        cases.iter().try_for_each(|case| fs::write(this.file_of(case), &case.source))?;
        Ok(this)
    }

    fn file_of(&self, case: &Case) -> PathBuf {
        self.folder.join(format!("kernels/{}.cl", case.seed))
    }

    /// Adds to a worker's settings those that make it gather coverage.
    pub fn extend(&self, settings: &str) -> String {
        format!("{settings},CLIFT_COVERAGE_DIR={0}/data,CLIFT_SOURCE_ROOT={0}/kernels", self.folder.display())
    }

    /// Takes what workers have gathered since the last call, and says for each of their cases what is wrong with it.
    pub fn faults(&self, cases: &[Case]) -> Result<Vec<Option<String>>> {
        let data = self.folder.join("data");
        fs::create_dir_all(&data)?;
        let files =
            Lcov::parse(&output_of(Command::new(artifact("clift")).args(["coverage", "-o/dev/stdout"]).arg(&data))?);
        fs::remove_dir_all(&data)?;
        let fault = |case| {
            let actual = files.get(&*self.file_of(case).to_string_lossy()).cloned().unwrap_or_default();
            let directive = format!("#line 1 \"seed {}\"", case.seed);
            let lines_before = self.reference_text.lines().position(|line| line == directive).expect("it is there") + 1;
            let (actual, expected) = (facts(&actual, case, 0), facts(&self.reference, case, lines_before as u32));
            let differs = |key: &&(u32, &str)| {
                let [actual, expected] =
                    [&actual, &expected].map(|facts| facts.get(*key).map_or(&[][..], Vec::as_slice));
                // The reference's `fabs` of a constant is a constant, so a condition on it is no branch there.
                let may_fold = key.1 == "branches"
                    && case.source.lines().nth(key.0 as usize - 1).is_some_and(|it| it.contains("fabs("));
                let mut rest = actual.iter();
                if may_fold {
                    !expected.iter().all(|count| rest.any(|other| other == count))
                } else {
                    actual != expected
                }
            };
            let &(line, what) = expected.keys().chain(actual.keys()).find(differs)?;
            let [actual, expected] = [&actual, &expected].map(|facts| facts.get(&(line, what)));
            Some(format!("line {line} has the {what} {actual:?}, and llvm-cov gives {expected:?}"))
        };
        Ok(cases.iter().map(fault).collect())
    }
}

/// What must be the same on both sides, by line of a case whose text follows so many other lines.
fn facts(file: &Lcov, case: &Case, lines_before: u32) -> BTreeMap<(u32, &'static str), Vec<u64>> {
    let calls = file.functions.values().map(|&(line, calls)| (line, "calls", vec![calls]));
    let lines = file.lines.iter().map(|(&line, &count)| (line, "count", vec![count]));
    // Clift leaves out the outcomes that constants rule out, which `llvm-cov` lists as never taken.
    let taken = |counts: &[u64]| counts.iter().copied().filter(|&count| count > 0).collect::<Vec<_>>();
    let branches = file.branches.iter().map(|(&line, counts)| (line, "branches", taken(counts)));

    let own_lines: Vec<_> = case.source.lines().collect();
    let waits = lines_of_waits(&case.source);
    let is_uncertain = |(line, text): (u32, &&str)| waits.contains(&line) || may_select_vectors(text);
    // The case's one macro runs as often as all its uses together. A use in the arguments of another macro, which the
    // reference's atomics are, is not counted.
    let is_uncertain_use = |line: (u32, &&str)| is_uncertain(line) || line.1.contains("atomic_");
    let has_uncertain_use = (1..).zip(&own_lines).any(|line| line.1.contains("HIDE(") && is_uncertain_use(line));
    let fact = |(line, what, mut counts): (u32, _, Vec<u64>)| {
        let line = line.checked_sub(lines_before)?;
        let text = own_lines.get((line as usize).checked_sub(1)?)?;
        let is_macro = text.starts_with("#define");
        // `llvm-cov` lists a macro's branches again where it is defined, and the reference's atomics are macros that branch.
        if what == "branches" && (is_macro || is_uncertain((line, text))) {
            return None;
        }
        counts.sort();
        if waits.contains(&line) || is_macro && has_uncertain_use {
            counts[0] = counts[0].min(1);
        }
        (!counts.is_empty()).then_some(((line, what), counts))
    };
    calls.chain(lines).chain(branches).filter_map(fact).collect()
}

/// `?:` on vectors is no branch, but `llvm-cov` lists it as one whose last operand never runs.
fn may_select_vectors(text: &str) -> bool {
    let has_vectors_of = |element| [2, 3, 4, 8, 16].iter().any(|length| text.contains(&format!("{element}{length})(")));
    text.contains('?') && ["char", "short", "int", "long", "float", "double"].into_iter().any(has_vectors_of)
}

/// How often a work-item polls depends on the schedule, so of these lines only whether they ran can be compared.
fn lines_of_waits(source: &str) -> BTreeSet<u32> {
    let mut found = BTreeSet::new();
    let (mut in_poller, mut in_wait) = (false, false);
    for (number, line) in (1..).zip(source.lines()) {
        in_poller |= POLLERS.iter().any(|name| line.contains(&format!(" {name}(volatile ")));
        in_wait = !in_poller && line.trim() == "uint seen;" || in_wait && !line.ends_with("+ seen;");
        if in_poller || in_wait {
            found.insert(number);
        }
        in_poller &= line != "}";
    }
    found
}
