//! A device's answers to its queries, in the words of `clinfo --raw`.

use std::collections::{BTreeMap, BTreeSet};

use clift_device::ImageFormat;

#[derive(Default)]
pub struct DeviceReport {
    /// By the query's name, such as `CL_DEVICE_NAME`.
    pub answers: BTreeMap<String, String>,
    /// The formats of read-only 2D images. `clinfo` does not print them.
    pub image_formats: Option<BTreeSet<ImageFormat>>,
}

impl DeviceReport {
    /// Each device in the output of `clinfo --raw`.
    pub fn parse_all(text: &str) -> Vec<Self> {
        let mut reports = Vec::<Self>::new();
        for line in text.trim_start_matches('\u{feff}').lines().map(str::trim) {
            // A line may start with its platform and device, as in `[NV/0]`.
            let tagged = line.strip_prefix('[').and_then(|rest| rest.split_once(']'));
            let line = tagged.map_or(line, |(_, rest)| rest.trim());
            let (query, answer) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
            if query == "CL_DEVICE_NAME" {
                reports.push(Self::default());
            }
            if let Some(report) = reports.last_mut() {
                report.answers.insert(query.into(), answer.trim().into());
            }
        }
        // The output ends with the names of the devices that a null platform gives.
        reports.retain(|report| report.answers.contains_key("CL_DEVICE_TYPE"));
        reports
    }

    /// It is empty if the device gave no answer.
    pub fn text(&self, query: &str) -> &str {
        self.answers.get(query).map_or("", String::as_str)
    }

    pub fn words(&self, query: &str) -> impl Iterator<Item = &str> {
        self.text(query).split_whitespace()
    }

    /// Whether the answer has this flag or name.
    pub fn has(&self, query: &str, word: &str) -> bool {
        self.words(query).any(|found| found == word)
    }

    pub fn numbers(&self, query: &str) -> Vec<u64> {
        self.words(query).map_while(|word| word.parse().ok()).collect()
    }

    /// A device answers zero for the limit of a feature that it lacks, so that counts as no answer.
    pub fn limit(&self, query: &str) -> Option<u64> {
        self.numbers(query).first().copied().filter(|&number| number > 0)
    }
}
