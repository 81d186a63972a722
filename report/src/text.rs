//! Puts reports into text for people.

use std::fmt::{self, Display};
use std::sync::LazyLock;

use anstream::{AutoStream, ColorChoice};
use anstyle::AnsiColor;

use crate::escape::{printable, printable_lines};
use crate::record::Gap;
use crate::report::{Launch, Process, Report, Site, SuppressedBy};
use crate::source_line::SourceLine;
use crate::suppression::advice_on_comment;

const PLACE: anstyle::Style = anstyle::Style::new().bold();
const TITLE: anstyle::Style = AnsiColor::Red.on_default().bold();
const MARGIN: anstyle::Style = AnsiColor::Blue.on_default();
const CARET: anstyle::Style = AnsiColor::Green.on_default().bold();
/// A command line can hold a whole script. JSON has all of it.
const MOST_COMMAND_CHARACTERS: usize = 300;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Plain,
    /// With a caret under the column of each quoted line.
    Carets,
    /// With carets and colour.
    Colour,
}

impl Style {
    /// It follows `NO_COLOR`, `CLICOLOR_FORCE` and `TERM`.
    pub fn of_standard_error() -> Self {
        static CHOICE: LazyLock<ColorChoice> = LazyLock::new(|| AutoStream::choice(&std::io::stderr()));
        match *CHOICE {
            ColorChoice::Never if std::io::IsTerminal::is_terminal(&std::io::stderr()) => Self::Carets,
            ColorChoice::Never => Self::Plain,
            _ => Self::Colour,
        }
    }

    fn paint(self, look: anstyle::Style, text: &str) -> String {
        if self == Self::Colour { format!("{look}{}{look:#}", printable(text)) } else { printable(text) }
    }

    fn quote(self, place: SourceLine) -> String {
        let Some(line) = place.line.filter(|_| !place.text.is_empty()) else { return String::new() };
        let mut text = format!("\n{} {}", self.paint(MARGIN, &format!("{line:7} |")), printable(place.text));
        if self != Self::Plain
            && let Some(before) = place.text_before_column()
        {
            let blanks: String = printable(before).chars().map(|it| if it == '\t' { it } else { ' ' }).collect();
            text += &format!("\n{} {blanks}{}", self.paint(MARGIN, "        |"), self.paint(CARET, "^"));
        }
        text
    }

    /// The site's line, and then the lines that led there.
    fn listing(self, site: &Site) -> String {
        let mut text = self.quote(site.own_line());
        for frame in &site.stack {
            let how = if frame.is_macro { "used" } else { "called" };
            let at = frame.own_line().place().map(|place| format!(", {how} at {}", self.paint(PLACE, &place)));
            text += &format!("\n  in `{}`{}", printable(&frame.name), at.unwrap_or_default());
            text += &self.quote(frame.own_line());
        }
        text
    }
}

/// Numbers in brackets, as reports write an id or a size.
pub fn tuple(numbers: &[impl ToString]) -> String {
    format!("({})", numbers.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
}

/// A number with the right form of its noun.
pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

impl Site {
    /// The file, line and column, as far as they are known.
    pub fn place(&self) -> Option<String> {
        self.own_line().place()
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

impl Process {
    /// The command line as a shell would take it, cut short if it is long.
    pub fn command_line(&self) -> String {
        // `shlex` would quote every `--name=value`.
        let is_plain = |word: &str| shlex::try_quote(&word.replace('=', "-")).is_ok_and(|it| it.len() == word.len());
        let words = self
            .command
            .iter()
            .map(|word| shlex::try_quote(word).ok().filter(|_| !is_plain(word)).unwrap_or(word.into()));
        let mut line = printable(&words.collect::<Vec<_>>().join(" "));
        if let Some((end, _)) = line.char_indices().nth(MOST_COMMAND_CHARACTERS) {
            line.replace_range(end.., "...");
        }
        line
    }
}

impl Display for Gap {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let subject = if self.kernel.is_empty() { "the host".into() } else { format!("kernel `{}`", self.kernel) };
        formatter.write_str(&printable(&format!("{subject} was not fully checked: {}", self.reason)))
    }
}

impl Display for SuppressedBy {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Marker => "markers",
            Self::Comment => "comments",
            Self::File => "the file of suppressions",
            Self::Ignore => "--ignore",
            Self::Baseline => "the baseline",
        })
    }
}

impl Report {
    /// Sets `message` from the other fields.
    pub fn with_message(mut self) -> Self {
        self.message = printable_lines(&self.compose(Style::Plain));
        self
    }

    /// The title, with the kernel if there is one.
    pub fn headline(&self) -> String {
        self.headline_in(Style::Plain)
    }

    /// The message, followed by the command line of its process.
    pub fn text(&self, style: Style) -> String {
        // A message that was not made from the fields is shown as it is.
        let is_styled = style != Style::Plain && self.message == self.compose(Style::Plain);
        let mut text = if is_styled { self.compose(style) } else { printable_lines(&self.message) };
        if let Some(advice) = advice_on_comment(self) {
            text += &format!("\n  note: {advice}");
        }
        if let Some(process) = &self.process {
            text += &format!("\n  process: {}", process.command_line());
        }
        text
    }

    fn headline_in(&self, style: Style) -> String {
        let title = style.paint(TITLE, &self.title);
        if self.kernel.is_empty() { title } else { format!("{title} in kernel `{}`", printable(&self.kernel)) }
    }

    fn compose(&self, style: Style) -> String {
        let mut text = self.side.site.place().map(|place| style.paint(PLACE, &place) + ": ").unwrap_or_default();
        text += &self.headline_in(style);
        text += &format!("{}\n  {}", style.listing(&self.side.site), printable(&self.side.detail));
        if let Some(other) = &self.other {
            let at = other.site.place().map(|place| format!(" at {}", style.paint(PLACE, &place))).unwrap_or_default();
            text += &format!("\n  {}{at}{}", printable(&other.detail), style.listing(&other.site));
        }
        if let Some(launch) = &self.launch {
            text += &format!("\n  launch: {}", printable(&launch.summary()));
        }
        text
    }
}
