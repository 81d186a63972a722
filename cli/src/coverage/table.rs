//! The table of coverage by file.

use std::path::Path;

use super::merge::{Merged, Share, Summary};

/// It is rounded down, so that only a whole shows as 100%.
pub fn percentage(share: Share) -> String {
    let tenths = (1000 * share.hit).checked_div(share.all);
    tenths.map_or("-".into(), |tenths| format!("{}.{}%", tenths / 10, tenths % 10))
}

pub fn text(coverage: &Merged) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let name_of = |path: &str| {
        let name = Path::new(path).strip_prefix(&here).unwrap_or(Path::new(path));
        name.to_string_lossy().replace(char::is_control, "?")
    };
    let mut rows: Vec<_> = coverage.files.iter().map(|(path, file)| (Summary::of([file]), name_of(path))).collect();
    let total = Summary::of(coverage.files.values());
    rows.push((total, "total".into()));

    let fraction = |share: Share| format!("{}/{}", share.hit, share.all);
    let shares = |summary: Summary| [summary.lines, summary.branches, summary.functions];
    // No file's numbers are longer than the total's.
    let widths = shares(total).map(|share| fraction(share).len());
    let mut text = String::new();
    for (title, width) in ["lines", "branches", "functions"].into_iter().zip(widths) {
        text += &format!("{title:>0$}  ", width + " 100.0%".len());
    }
    text += "file\n";
    for (summary, name) in rows {
        for (share, width) in shares(summary).into_iter().zip(widths) {
            text += &format!("{:>width$} {:>6}  ", fraction(share), percentage(share));
        }
        text += &format!("{name}\n");
    }
    text
}
