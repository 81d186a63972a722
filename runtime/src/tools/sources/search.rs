//! Finds the file that a place in a program's text came from, by the text around it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use clift_system::sync::Lock;
use memchr::memmem;

use super::align::{Alignment, align};
use super::index::{Candidate, Index, keys_of};
use super::text::Text;
use super::tokens::{Language, Token, tokenize};
use super::tree::Tier;
use super::units;

/// How many of the files that share most with a unit are compared with it.
const CANDIDATES: usize = 12;
/// A function of this many tokens is evidence enough. Anything less needs equal text around it.
const SHORTEST_FUNCTION: usize = 12;
const ENOUGH_CONTEXT: usize = 24;

pub struct Search {
    text: Arc<Text>,
    tokens: Vec<Token>,
    words: HashSet<u32>,
    keys: Vec<u32>,
    units: Vec<Range<usize>>,
    built: Instant,
    /// The name that a `#line` gave the text. The file that holds that directive asked not to be named.
    directive_name: Option<String>,
    tiers: [OnceLock<Indexed>; 2],
    found: Lock<HashMap<Range<usize>, Option<Arc<Match>>>>,
}

struct Indexed {
    index: Arc<Index>,
    /// How many keys each file shares with the whole text.
    shared_with_text: BTreeMap<usize, usize>,
}

struct Match {
    file: Arc<Candidate>,
    alignment: Alignment,
    /// Most of the file is in the program, or most of the program in the file.
    is_related: bool,
}

impl Match {
    fn strength(&self) -> (usize, usize) {
        (self.alignment.matched, self.alignment.context)
    }
}

impl Search {
    pub fn new(text: Arc<Text>, built: Instant, directive_name: Option<&str>) -> Self {
        let tokens = tokenize(&text, Language::OpenCl);
        Self {
            words: tokens.iter().map(|token| token.code).collect(),
            keys: keys_of(&tokens),
            units: units::split(&text, &tokens),
            text,
            tokens,
            built,
            directive_name: directive_name.map(str::to_owned),
            tiers: Default::default(),
            found: Lock::default(),
        }
    }

    /// The file, and the byte in it, of the first token at or after a byte of the text and in the same line.
    pub fn find(&self, offset: usize) -> Option<(Arc<Candidate>, usize)> {
        let first_from = |offset: usize| self.tokens.partition_point(|token| (token.offset as usize) < offset);
        let span = self.text.span_around(offset);
        let line = first_from(span.start)..first_from(span.end);
        let token = first_from(offset).min(line.clone().last()?);
        let unit = &self.units[self.units.partition_point(|unit| unit.end <= token)];
        self.find_in(unit.clone(), line, token)
    }

    fn find_in(&self, unit: Range<usize>, line: Range<usize>, token: usize) -> Option<(Arc<Candidate>, usize)> {
        let found = self.best(unit.clone())?;
        let partner = |token: usize| found.alignment.partners[token - unit.start].map(|it| it as usize);
        let offset_of = |partner: usize| found.file.phrases.tokens[partner].offset as usize;
        if let Some(partner) = partner(token) {
            return Some((found.file.clone(), offset_of(partner)));
        }
        let before = (unit.start..token).rfind(|&token| partner(token).is_some());
        let after = (token..unit.end).find(|&token| partner(token).is_some());
        let inserted = before.map_or(unit.start, |token| token + 1)..after.unwrap_or(unit.end);
        // Whole lines that the host put in may have a file of their own, as an included header has.
        if inserted.start < line.start || inserted.end > line.end || inserted == line {
            return self.find_in(inserted, line, token);
        }
        // What filled a placeholder within a line gets the placeholder's place.
        let placeholder = match before.filter(|token| line.contains(token)).and_then(partner) {
            Some(partner) => (partner + 1).min(found.file.phrases.tokens.len() - 1),
            None => {
                let start = found.file.text.span_around(offset_of(partner(after?)?)).start;
                found.file.phrases.tokens.partition_point(|token| (token.offset as usize) < start)
            }
        };
        Some((found.file.clone(), offset_of(placeholder)))
    }

    fn best(&self, unit: Range<usize>) -> Option<Arc<Match>> {
        let search = || match self.best_in(Tier::Project, &unit) {
            Some(own) if own.is_related => Some(own),
            own => match (own, self.best_in(Tier::Copies, &unit)) {
                (Some(own), Some(copy)) if own.strength() >= copy.strength() => Some(own),
                (own, copy) => copy.or(own),
            },
        };
        self.found.lock().entry(unit.clone()).or_insert_with(|| search().map(Arc::new)).clone()
    }

    fn best_in(&self, tier: Tier, unit: &Range<usize>) -> Option<Match> {
        let Indexed { index, shared_with_text } = self.tiers[tier as usize].get_or_init(|| {
            let index = Index::get(tier, self.built);
            Indexed { shared_with_text: index.shared(&self.keys), index }
        });
        let tokens = &self.tokens[unit.clone()];
        let keys = keys_of(tokens);
        let shared_with_unit = index.shared(&keys);
        let mut files: Vec<_> =
            if keys.is_empty() { shared_with_text } else { &shared_with_unit }.keys().copied().collect();
        files.sort_by_key(|file| Reverse((shared_with_unit.get(file), shared_with_text.get(file))));

        let is_function = tokens.iter().any(|token| token.mark() == Some(b'{'));
        let bytes = &self.text.bytes[tokens[0].offset as usize..=tokens[tokens.len() - 1].offset as usize];
        let compare = |number: usize| {
            let file = index.candidate(number).filter(|file| !self.holds_directive(&file.text))?;
            let alignment = align(&self.tokens, &self.words, unit.clone(), &file.phrases)?;
            let shared = shared_with_text.get(&number).copied().unwrap_or(0);
            let is_related = shared * 2 >= self.keys.len().min(index.key_count(number));
            let stands_alone = is_function && alignment.matched >= SHORTEST_FUNCTION;
            (stands_alone || is_related || alignment.context >= ENOUGH_CONTEXT).then(|| {
                // Among copies, one with the same comments and layout comes first, and then the likeliest and smallest.
                let is_verbatim = memmem::find(&file.text.bytes, bytes).is_some();
                let order = (index.kind(number), file.phrases.tokens.len(), number);
                let found = Match { file, alignment, is_related };
                ((found.strength(), is_verbatim, Reverse(order)), found)
            })
        };
        files.into_iter().take(CANDIDATES).filter_map(compare).max_by_key(|(rank, _)| *rank).map(|(_, found)| found)
    }

    fn holds_directive(&self, file: &Text) -> bool {
        let is_in_directive = |at: usize| {
            let before = &file.bytes[file.span_around(at).start..at];
            let before = before.strip_suffix(b"\"").map(|before| before.strip_suffix(b"\\").unwrap_or(before));
            before.is_some_and(|it| it.contains(&b'#') && it.trim_ascii_end().last().is_some_and(u8::is_ascii_digit))
        };
        self.directive_name.as_ref().is_some_and(|name| memmem::find_iter(&file.bytes, name).any(is_in_directive))
    }
}
