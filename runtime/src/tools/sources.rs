//! Turns places in the text that a host gave into places that its user can open.

use clift_frontend::place::Place;
use clift_report::Site;

/// The sources of one built program.
#[derive(Default)]
pub struct Sources {}

impl Sources {
    pub fn site(&self, place: &Place) -> Site {
        Site {
            file: Some(place.file.clone()),
            line: Some(place.line),
            column: Some(place.column),
            source: place.text.clone(),
            ..Site::default()
        }
    }
}
