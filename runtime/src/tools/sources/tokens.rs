//! Reduces text to what a host leaves unchanged when it turns a file into a program's source.
//!
//! White space, comments, quotes and escapes go, and so does the code between the pieces of a string. A kernel then has
//! the same tokens in its own file, inside a host's string literal, and in the text that the driver was given.

use memchr::memmem;

use super::text::Text;

#[derive(Clone, Copy)]
pub struct Token {
    /// A punctuation mark's byte, or a word's hash, which is larger than any byte.
    pub code: u32,
    pub offset: u32,
    pub role: Role,
}

/// Whether a host may have put other text in the place of a token.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Plain,
    /// A template's placeholder, a directive, or the `+` that joins a string to a value.
    Placeholder,
    /// A word in capitals, which a host may have replaced everywhere.
    Capitals,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    OpenCl,
    /// Any language that may hold OpenCL C in its strings.
    Host,
}

impl Token {
    pub fn mark(self) -> Option<u8> {
        self.code.try_into().ok()
    }
}

/// How many tokens a phrase has. Files are looked up by their phrases.
pub const PHRASE: usize = 4;

pub fn phrase_hash(phrase: &[Token]) -> u32 {
    phrase.iter().fold(0, |hash, token| (hash.rotate_left(13) ^ token.code).wrapping_mul(0x9e37_79b1))
}

pub fn tokenize(text: &Text, language: Language) -> Vec<Token> {
    let mut reader = Reader { bytes: &text.bytes, language, tokens: Vec::new(), comment_end: 0 };
    for span in (1..=text.line_count()).filter_map(|line| text.span(line)) {
        let line = &text.bytes[span.clone()];
        let (start, end) =
            if language == Language::Host { string_piece(line) } else { None }.unwrap_or((0, line.len()));
        reader.read_line(span.start + start, span.start + end);
    }
    reader.tokens
}

/// Where the string lies, in a line that adds one piece to a longer string.
fn string_piece(line: &[u8]) -> Option<(usize, usize)> {
    let first = memchr::memchr2(b'"', b'\'', line)?;
    let last = memchr::memrchr(line[first], line).filter(|&last| last > first)?;
    let (before, after) = (line[..first].trim_ascii(), line[last + 1..].trim_ascii());
    let before = before.strip_suffix(b"f").unwrap_or(before).trim_ascii();
    let is_appended =
        ["+=", "<<", "append(", "push_back(", "push_str("].iter().any(|it| before.ends_with(it.as_bytes()));
    if !is_appended && !matches!(before, b"" | b"+" | b",") {
        return None;
    }
    let is_glue = |byte: &u8| b",+;\\ ".contains(byte) || is_appended && *byte == b')';
    Some((first, if after.iter().all(is_glue) || after.ends_with(b"endl;") { last } else { line.len() }))
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn word_length(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|&&byte| is_in_word(byte)).count()
}

struct Reader<'a> {
    bytes: &'a [u8],
    language: Language,
    tokens: Vec<Token>,
    /// Where the last block comment ends, which may be in a later line.
    comment_end: usize,
}

impl Reader<'_> {
    fn read_line(&mut self, start: usize, end: usize) {
        let first_token = self.tokens.len();
        let mut at = start.max(self.comment_end);
        let (mut is_quoted, mut follows_quote) = (false, false);
        while at < end {
            let rest = &self.bytes[at..end];
            at += match *rest {
                [b'"' | b'\'', ..] => {
                    is_quoted ^= rest[0] == b'"' && self.language == Language::OpenCl;
                    follows_quote = true;
                    1
                }
                [b'\\', b'n' | b'r' | b't' | b'"', ..] => 2,
                [b'\\' | ..=b' ' | 0x7f.., ..] => 1,
                [b'/', b'/' | b'*', ..] if !is_quoted && let Some(length) = self.comment(at, end) => length,
                _ => {
                    let before = &self.tokens[first_token..];
                    let (code, role, length) = if is_in_word(rest[0]) {
                        word(&rest[..word_length(rest)], before)
                    } else {
                        mark(rest, before, follows_quote && self.language == Language::Host)
                    };
                    self.tokens.push(Token { code, offset: at as u32, role });
                    follows_quote = false;
                    length
                }
            };
        }
    }

    /// The length of the comment that starts here. In a host's file, `/*` may also be part of a pattern for files.
    fn comment(&mut self, at: usize, line_end: usize) -> Option<usize> {
        let is_host = self.language == Language::Host;
        if self.bytes[at + 1] == b'/' {
            let escaped_end = is_host.then(|| memmem::find(&self.bytes[at..line_end], b"\\n")).flatten();
            return Some(escaped_end.unwrap_or(line_end - at));
        }
        let inside = &self.bytes[at + 2..];
        if is_host && matches!(inside.first(), Some(b'.' | b'"' | b'\'' | b'/')) {
            return None;
        }
        let length = memmem::find(inside, b"*/")? + 4;
        self.comment_end = at + length;
        Some(length)
    }
}

/// Gives a token's code, role and length. `before` has the earlier tokens of its line.
fn word(word: &[u8], before: &[Token]) -> (u32, Role, usize) {
    let hash = word.iter().fold(0x811c_9dc5, |hash: u32, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    let role = match before {
        [only] if only.mark() == Some(b'#') && word != b"define" => Role::Placeholder,
        // The language's own constants are not a host's to replace.
        _ if [&b"__OPENCL_"[..], b"CLK_", b"FLT_", b"DBL_"].iter().any(|start| word.starts_with(start)) => Role::Plain,
        _ if word.iter().any(u8::is_ascii_uppercase) && !word.iter().any(u8::is_ascii_lowercase) => Role::Capitals,
        _ => Role::Plain,
    };
    (hash | 0x100, role, word.len())
}

fn mark(rest: &[u8], before: &[Token], follows_string: bool) -> (u32, Role, usize) {
    // Format strings double these marks, so a row of one counts once.
    let length = if b"{}%".contains(&rest[0]) { rest.iter().take_while(|&&byte| byte == rest[0]).count() } else { 1 };
    let after = &rest[length..];
    let is_placeholder = match rest[0] {
        b'$' | b'@' => true,
        b'+' | b'<' => follows_string,
        b'%' => before.last().is_none_or(|last| matches!(last.mark(), Some(b'<' | b'{'))) || is_conversion(after),
        b'{' => {
            let is_closed = after.iter().take(80).find(|byte| b"};".contains(byte)) == Some(&b'}');
            is_closed && (length > 1 || after[0] != b' ')
        }
        _ => false,
    };
    (rest[0].into(), if is_placeholder { Role::Placeholder } else { Role::Plain }, length)
}

/// Whether the text after a `%` is that of `%d` or `%(name)s`.
fn is_conversion(after: &[u8]) -> bool {
    let letters = match after {
        [b'(', name @ ..] => name[word_length(name)..].strip_prefix(b")").unwrap_or_default(),
        _ => after,
    };
    matches!(&letters[..word_length(letters)], b"s" | b"d" | b"i" | b"u" | b"f" | b"g" | b"r" | b"ld" | b"lu" | b"zu")
}
