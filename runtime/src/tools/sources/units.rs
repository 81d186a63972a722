//! Cuts a program's tokens into units: its functions, and the declarations and directives between them.
//!
//! Hosts join files between units, so a unit is looked for as a whole. A few lines that many kernels have can then never
//! lead to the wrong file.

use std::ops::Range;

use super::text::Text;
use super::tokens::Token;

pub fn split(text: &Text, tokens: &[Token]) -> Vec<Range<usize>> {
    let mut units = Vec::new();
    let (mut start, mut at) = (0, 0);
    // The open brackets of all kinds, now and at each open `#if`.
    let mut depth = 0usize;
    let mut depths_at_if = Vec::new();
    while let Some(&token) = tokens.get(at) {
        let from_here = &text.bytes[token.offset as usize..];
        let repeats = || from_here.iter().take_while(|&&byte| byte == from_here[0]).count();
        let starts_line = |at: usize| {
            let line = |at: usize| tokens.get(at).map(|token| text.line_of(token.offset as usize));
            at == 0 || line(at - 1) != line(at)
        };
        let mut next = at + 1;
        let ends_unit = match token.mark() {
            Some(b'#') if starts_line(at) => {
                match from_here[1..].trim_ascii_start() {
                    [b'i', b'f', ..] => depths_at_if.push(depth),
                    [b'e', b'l', ..] => depth = depths_at_if.last().copied().unwrap_or(depth),
                    [b'e', b'n', ..] => drop(depths_at_if.pop()),
                    _ => {}
                }
                let end = end_of_directive(text, token.offset as usize);
                next = tokens.partition_point(|token| (token.offset as usize) < end);
                true
            }
            Some(b'{' | b'(') if !is_in_literal(text, token) => {
                depth += if from_here[0] == b'{' { repeats() } else { 1 };
                false
            }
            Some(b'}') if !is_in_literal(text, token) => {
                depth = depth.saturating_sub(repeats());
                // A struct or an initializer goes on to its semicolon.
                !tokens[next..].iter().take(2).any(|token| token.mark() == Some(b';'))
            }
            Some(b')') if !is_in_literal(text, token) => {
                depth = depth.saturating_sub(1);
                // A macro that defines functions is used without a semicolon.
                let is_use = tokens.get(start + 1).is_some_and(|second| second.mark() == Some(b'('));
                is_use && starts_line(next) && tokens.get(next).is_none_or(|token| token.mark() != Some(b'{'))
            }
            mark => mark == Some(b';'),
        };
        at = next;
        if ends_unit && depth == 0 || at == tokens.len() {
            units.push(start..at);
            start = at;
        }
    }
    units
}

fn end_of_directive(text: &Text, start: usize) -> usize {
    let mut lines = text.line_of(start)..text.line_count();
    let last = lines.find(|&line| text.line(line).is_some_and(|line| !line.ends_with(b"\\")));
    last.and_then(|line| text.span(line)).map_or(text.bytes.len(), |span| span.end)
}

/// Looks only at the text nearby, since a line may be a whole program.
fn is_in_literal(text: &Text, token: Token) -> bool {
    const NEARBY: usize = 400;
    let at = token.offset as usize;
    let before = &text.bytes[text.span_around(at).start..at];
    let is_character = before.ends_with(b"'") && text.bytes.get(at + 1) == Some(&b'\'');
    is_character || before.len() < NEARBY && memchr::memchr_iter(b'"', before).count() % 2 == 1
}
