//! The report of a launch that a fault or the timeout ended.

use clift_report::{Kind, Report, Side, Site};

use super::KernelChecks;

/// Why a launch ended before its last work-item.
pub struct Stopped {
    pub error: crate::Error,
    /// The file and line at which a work-item was stopped, if they are known.
    pub location: Option<(String, u32)>,
}

impl KernelChecks {
    pub(super) fn report_of_stop(&self, kernel: &str, stopped: &Stopped) -> Report {
        let mut site = Site::default();
        let mut message = stopped.error.message.clone();
        if let Some((file, line)) = &stopped.location {
            site.file = Some(file.clone());
            site.line = Some(*line);
            // The program keeps the text of only those lines that have a check.
            let mut places = self.program.tables.sites.iter().map(|check| &check.place);
            if let Some(place) = places.find(|place| place.file == *file && place.line == *line) {
                site.source = place.text.clone();
                message += &format!("\n{line:7} | {}", place.text);
            }
        }
        let side = Side { site, work_item: None, detail: stopped.error.message.clone() };
        Report { message, ..Report::new(Kind::Stopped, "stopped launch", kernel, side) }
    }
}
