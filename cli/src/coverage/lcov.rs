//! Writes coverage in the format of LCOV's tracefiles.

use std::collections::BTreeSet;
use std::io::{self, Write};

use super::merge::{FileCoverage, Merged, Summary};

pub fn write(out: &mut impl Write, coverage: &Merged) -> io::Result<()> {
    for (path, file) in &coverage.files {
        let Summary { lines, branches, functions } = Summary::of([file]);
        // The format cannot quote, and a line break in a name would start another record.
        writeln!(out, "TN:\nSF:{}", path.replace(['\n', '\r'], "?"))?;
        write_functions(out, file)?;
        writeln!(out, "FNF:{}\nFNH:{}", functions.all, functions.hit)?;
        write_branches(out, file)?;
        writeln!(out, "BRF:{}\nBRH:{}", branches.all, branches.hit)?;
        file.lines().into_iter().try_for_each(|(line, count)| writeln!(out, "DA:{line},{count}"))?;
        writeln!(out, "LF:{}\nLH:{}\nend_of_record", lines.all, lines.hit)?;
    }
    out.flush()
}

/// Readers know a function by its name, so a second one of a name, such as an overload, gets its line added.
fn write_functions(out: &mut impl Write, file: &FileCoverage) -> io::Result<()> {
    let mut taken = BTreeSet::new();
    let unique = |((line, name), calls): (&(u32, String), _)| {
        let name = name.replace([',', '\n', '\r'], "?");
        (*line, if taken.insert(name.clone()) { name } else { format!("{name}:{line}") }, calls)
    };
    let functions: Vec<_> = file.functions.iter().map(unique).collect();
    functions.iter().try_for_each(|(line, name, _)| writeln!(out, "FN:{line},{name}"))?;
    functions.iter().try_for_each(|(_, name, calls)| writeln!(out, "FNDA:{calls},{name}"))
}

/// Each condition of a line is a block, whose branch 0 is taken if it is true, and 1 if it is false.
fn write_branches(out: &mut impl Write, file: &FileCoverage) -> io::Result<()> {
    let branches: Vec<_> = file.branches.iter().map(|(&(line, ..), outcomes)| (line, outcomes)).collect();
    for of_line in branches.chunk_by(|one, other| one.0 == other.0) {
        for (block, (line, outcomes)) in of_line.iter().enumerate() {
            let was_reached = outcomes.iter().flatten().any(|&count| count > 0);
            for (branch, count) in outcomes.iter().enumerate() {
                match count {
                    Some(count) if was_reached => writeln!(out, "BRDA:{line},{block},{branch},{count}")?,
                    Some(_) => writeln!(out, "BRDA:{line},{block},{branch},-")?,
                    None => {}
                }
            }
        }
    }
    Ok(())
}
