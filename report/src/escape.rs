//! Keeps users' text from acting as anything but text in a terminal or in a CI log.

/// Control characters, what some readers take for the end of a line, what reverses the direction of text, and the two
/// characters that XML cannot hold.
fn is_unsafe(character: char) -> bool {
    character.is_control() && character != '\t'
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// The text on one line, with each character that could act written as an escape, such as `\n` or `\u{1b}`.
pub fn printable(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unsafe(character) {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    // GitHub Actions and Azure Pipelines take these for the start of a command, anywhere in a line.
    line.replace("##[", r"##\[").replace("##vso[", r"##vso\[")
}

/// As [`printable`], but the text keeps its lines. None starts with `::`, as a command of GitHub Actions does.
pub fn printable_lines(text: &str) -> String {
    let defuse = |line: String| if line.trim_start().starts_with("::") { line.replacen("::", r"\::", 1) } else { line };
    text.split('\n').map(printable).map(defuse).collect::<Vec<_>>().join("\n")
}
