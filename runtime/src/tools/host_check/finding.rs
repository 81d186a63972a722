//! What the checks have found. It becomes a report once their lock is released, since to name a call site takes long.

use std::sync::Arc;

use clift_report::{Kind, Report, Side};

use super::call::Call;
use super::touch::Touch;
use crate::tools::reporting;

pub struct Mistake {
    report: Report,
    call: Arc<Call>,
    other: Option<(Arc<Call>, String)>,
}

impl Mistake {
    pub fn new(kind: Kind, title: impl Into<String>, call: &Arc<Call>, detail: String) -> Self {
        let report = Report::new(kind, title, "", Side { detail, ..Side::default() });
        Self { report, call: call.clone(), other: None }
    }

    /// A mistake at the call that enqueued a command.
    pub fn of(kind: Kind, title: &str, touch: &Touch, detail: String) -> Self {
        Self::new(kind, title, &touch.step.call, detail).involving(touch)
    }

    /// Names the kernel and its argument, if the touch has them and the report has none yet.
    pub fn involving(mut self, touch: &Touch) -> Self {
        if let Some(argument) = touch.argument.as_ref().filter(|_| self.report.kernel.is_empty()) {
            self.report.kernel = argument.kernel.to_string();
            self.report.object = Some(argument.name.to_string());
        }
        self
    }

    pub fn at_offset(mut self, offset: usize) -> Self {
        self.report.offset = Some(offset as i64);
        self
    }

    /// Gives the other side. The report adds its place to `detail`.
    pub fn against(self, call: &Arc<Call>, detail: String) -> Self {
        Self { other: Some((call.clone(), detail)), ..self }
    }

    pub fn times(mut self, count: u64) -> Self {
        self.report.count = count;
        self
    }

    pub fn send(self) {
        let Self { mut report, call, other } = self;
        report.side.site = call.site();
        report.other = other.map(|(call, detail)| Side { site: call.site(), detail, ..Side::default() });
        reporting::report(report.with_message());
    }
}

#[derive(Default)]
pub struct Findings {
    mistakes: Vec<Mistake>,
    /// Kernels' arguments that may or may not meet an unordered command.
    doubts: Vec<Touch>,
}

impl Findings {
    pub fn add(&mut self, mistake: Mistake) {
        self.mistakes.push(mistake);
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.mistakes.iter().any(|mistake| mistake.report.kind == kind)
    }

    pub fn doubt(&mut self, touch: &Touch) {
        self.doubts.push(touch.clone());
    }

    pub fn send(self) {
        self.mistakes.into_iter().for_each(Mistake::send);
        for argument in self.doubts.iter().filter_map(|touch| touch.argument.as_ref()) {
            let reason = format!(
                "a command that is not ordered with it shares `{}`, and the bytes that the kernel uses there are unknown",
                argument.name
            );
            reporting::gap(&argument.kernel, &reason);
        }
    }
}
