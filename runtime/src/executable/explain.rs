//! Puts into words how a program's kernels are vectorized, for the build log.

use std::fmt::Write;

use clift_codegen::{Explanation, Remark, WidthReason};
use clift_frontend::place::given_name;

use super::Executable;
use crate::Result;
use crate::threads::fitness;

impl Executable {
    pub(crate) fn explain(&self) -> Result<String> {
        let mut text = String::new();
        for name in self.kernel_names() {
            let Some(entry) = self.entry(name)? else { continue };
            let explanation = fitness::run_code_generator(|| Ok(entry.code.explain()?))?;
            _ = writeln!(text, "kernel `{name}`: {}", summary(&explanation));
            for (file, line, column, remark) in &explanation.remarks {
                _ = writeln!(text, "{}:{line}:{column}: remark: {}", given_name(file), describe(*remark));
            }
        }
        Ok(text)
    }
}

fn summary(&Explanation { axis, lanes, hot_lanes, keeps_vectors, reason, .. }: &Explanation) -> String {
    let one = if keeps_vectors { "one work-item with its own vectors in lanes" } else { "one lane" };
    let mut text = if lanes == 1 { one.into() } else { format!("{lanes} lanes along dimension {axis}") };
    match hot_lanes.filter(|&hot| hot != lanes) {
        Some(1) => text += &format!(", and {one} once it is hot"),
        Some(hot) => text += &format!(", and {hot} once it is hot"),
        None => {}
    }
    text + match reason {
        WidthReason::SubGroups => ", as it uses sub-groups",
        WidthReason::Waiting => ", as a loop may wait for another work-item",
        WidthReason::Setting => ", as CLIFT_LANES asks",
        WidthReason::Cost if lanes == 1 && !keeps_vectors => ", as lanes would cost more than they gain",
        WidthReason::Cost => "",
    }
}

fn describe(remark: Remark) -> &'static str {
    match remark {
        Remark::Gather => "gathers: the lanes do not load from neighbouring addresses",
        Remark::Scatter => "scatters: the lanes do not store to neighbouring addresses",
        Remark::TestedAccess => "tests whether the lanes' addresses are neighbours, and goes lane by lane if not",
        Remark::DivergentBranch => "diverges: each arm runs under a mask",
        Remark::DivergentLoop => "diverges: the loop runs until its last lane leaves",
        Remark::LaneByLane => "runs lane by lane",
    }
}
