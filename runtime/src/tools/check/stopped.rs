//! The report of a launch that a fault or the timeout ended.

use clift_report::{Kind, Report, Side, Site};

/// Why a launch ended before its last work-item.
pub struct Stopped {
    pub error: crate::Error,
    /// The compiler's file and line at which a work-item was stopped, if they are known.
    pub location: Option<(String, u32)>,
}

/// `sentence` names the kernel and the site already.
pub(super) fn report_of_stop(kernel: &str, site: Site, sentence: &str) -> Report {
    let quote = site.line.filter(|_| !site.source.is_empty()).map(|line| format!("\n{line:7} | {}", site.source));
    let side = Side { site, work_item: None, detail: sentence.into() };
    let message = sentence.to_owned() + &quote.unwrap_or_default();
    Report { message, ..Report::new(Kind::Stopped, "stopped launch", kernel, side) }
}
