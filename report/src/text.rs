//! Puts a report into plain text.

use crate::{Launch, Report, Site};

/// Numbers in brackets, as reports write an id or a size.
pub fn tuple(numbers: &[impl ToString]) -> String {
    format!("({})", numbers.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
}

fn place(file: Option<&str>, line: Option<u32>, column: Option<u32>) -> Option<String> {
    let numbers = line.into_iter().chain(column).map(|number| format!(":{number}"));
    Some(numbers.fold(file?.to_owned(), |place, number| place + &number))
}

fn quote(line: Option<u32>, source: &str) -> String {
    line.filter(|_| !source.is_empty()).map(|line| format!("\n{line:7} | {source}")).unwrap_or_default()
}

impl Site {
    /// The file, line and column, as far as they are known.
    pub fn place(&self) -> Option<String> {
        place(self.file.as_deref(), self.line, self.column)
    }

    /// The site's line, and then the lines that led there.
    fn listing(&self) -> String {
        let mut text = quote(self.line, &self.source);
        for frame in &self.stack {
            let how = if frame.is_macro { "used" } else { "called" };
            let at = place(frame.file.as_deref(), frame.line, frame.column).map(|place| format!(", {how} at {place}"));
            text += &format!("\n  in `{}`{}{}", frame.name, at.unwrap_or_default(), quote(frame.line, &frame.source));
        }
        text
    }
}

impl Launch {
    fn summary(&self) -> String {
        let mut text = format!("global size {}, local size {}", tuple(&self.global_size), tuple(&self.local_size));
        if self.global_offset.iter().any(|&offset| offset != 0) {
            text += &format!(", offset {}", tuple(&self.global_offset));
        }
        self.arguments.iter().fold(text, |text, argument| format!("{text}, {} = {}", argument.name, argument.value))
    }
}

impl Report {
    /// Sets `message` from the other fields.
    pub fn with_message(mut self) -> Self {
        let mut text = self.side.site.place().map(|place| place + ": ").unwrap_or_default() + &self.title;
        if !self.kernel.is_empty() {
            text += &format!(" in kernel `{}`", self.kernel);
        }
        text += &format!("{}\n  {}", self.side.site.listing(), self.side.detail);
        if let Some(other) = &self.other {
            let at = other.site.place().map(|place| format!(" at {place}")).unwrap_or_default();
            text += &format!("\n  {}{at}{}", other.detail, other.site.listing());
        }
        if let Some(launch) = &self.launch {
            text += &format!("\n  launch: {}", launch.summary());
        }
        self.message = text;
        self
    }
}
