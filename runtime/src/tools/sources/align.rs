//! Lays a unit of a program over a file, and says whether the unit came from there.
//!
//! From a stretch that both have, it walks both ways. Where they differ, the file must have a placeholder or a directive
//! that accounts for it. Otherwise the file holds another function, however like this one it may be.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use super::tokens::{PHRASE, Role, Token, phrase_hash};

/// A phrase that a file has more often than this says nothing of where a unit is.
const COMMON_PHRASE: usize = 8;
/// How many of the longest shared stretches are tried as starts.
const STARTS: usize = 4;
/// After a difference, the two agree again where this many tokens are equal.
const AGREEMENT: usize = 3;
/// The most tokens that a host may have put in at one place, and left out.
const MOST_INSERTED: usize = 4000;
const MOST_REMOVED: usize = 400;
/// About the tokens of one placeholder.
const PLACEHOLDER: usize = 8;
/// The most tokens on each side of a unit that are compared, to tell copies of it apart.
const MOST_CONTEXT: usize = 4000;

/// The tokens of a file, with the position of each phrase.
pub struct Phrases {
    pub tokens: Vec<Token>,
    positions: Vec<(u32, u32)>,
}

impl Phrases {
    pub fn new(tokens: Vec<Token>) -> Self {
        let mut positions: Vec<_> = tokens.windows(PHRASE).map(phrase_hash).zip(0..).collect();
        positions.sort_unstable();
        Self { tokens, positions }
    }

    fn find(&self, phrase: &[Token]) -> impl Iterator<Item = usize> {
        let hash = phrase_hash(phrase);
        let from = &self.positions[self.positions.partition_point(|&(it, _)| it < hash)..];
        let count = from.partition_point(|&(it, _)| it == hash);
        from[..if count <= COMMON_PHRASE { count } else { 0 }].iter().map(|&(_, at)| at as usize)
    }
}

pub struct Alignment {
    /// For each token of the unit, the file's token that it is. One that the host put in has none.
    pub partners: Vec<Option<u32>>,
    pub matched: usize,
    /// The tokens around the unit that are equal too.
    pub context: usize,
}

/// `words` has the code of every token of the program.
pub fn align(program: &[Token], words: &HashSet<u32>, unit: Range<usize>, file: &Phrases) -> Option<Alignment> {
    let own = &program[unit.clone()];
    let from = |(start, partner): (usize, usize)| {
        let mut walk = Walk { words, partners: vec![None; own.len()], explained: 0, unexplained: 0 };
        walk.run(View::after(own, start), View::after(&file.tokens, partner));
        walk.run(View::before(own, start), View::before(&file.tokens, partner));
        let matched = walk.partners.iter().flatten().count();
        // A walk that agrees again too early, inside the text that was put in, soon meets a difference of its own making.
        if walk.unexplained * 2 > walk.explained || matched * 3 < own.len() {
            return None;
        }
        let left =
            walk.partners[0].map(|it| (View::before(program, unit.start), View::before(&file.tokens, it as usize)));
        let right = walk.partners[own.len() - 1]
            .map(|it| (View::after(program, unit.end), View::after(&file.tokens, it as usize + 1)));
        let context = left.into_iter().chain(right).map(|(one, other)| one.agreement(0, other, 0, MOST_CONTEXT)).sum();
        Some(Alignment { partners: walk.partners, matched, context })
    };
    starts(own, file).into_iter().filter_map(from).min_by_key(|it| Reverse((it.matched, it.context)))
}

/// Where the longest shared stretches begin, in the unit and in the file.
fn starts(unit: &[Token], file: &Phrases) -> Vec<(usize, usize)> {
    let mut stretches = Vec::new();
    let mut at = 0;
    while let Some(phrase) = unit.get(at..at + PHRASE) {
        let mut longest = PHRASE;
        for partner in file.find(phrase) {
            let length = View::after(unit, at).agreement(0, View::after(&file.tokens, partner), 0, usize::MAX);
            stretches.push((Reverse(length), at, partner));
            longest = longest.max(length);
        }
        at += longest - (PHRASE - 1);
    }
    stretches.sort_unstable();
    // Copies within one file are equally long, and each must be tried.
    let longest = stretches.iter().take_while(|it| it.0 == stretches[0].0).count().min(COMMON_PHRASE);
    stretches.into_iter().take(STARTS.max(longest)).map(|(_, at, partner)| (at, partner)).collect()
}

/// The tokens on one side of a point, counted from that point.
#[derive(Clone, Copy)]
struct View<'a> {
    tokens: &'a [Token],
    point: usize,
    is_backward: bool,
}

impl<'a> View<'a> {
    fn after(tokens: &'a [Token], point: usize) -> Self {
        Self { tokens, point, is_backward: false }
    }

    fn before(tokens: &'a [Token], point: usize) -> Self {
        Self { tokens, point, is_backward: true }
    }

    fn len(self) -> usize {
        if self.is_backward { self.point } else { self.tokens.len() - self.point }
    }

    fn index(self, step: usize) -> usize {
        if self.is_backward { self.point - 1 - step } else { self.point + step }
    }

    fn get(self, step: usize) -> Option<Token> {
        (step < self.len()).then(|| self.tokens[self.index(step)])
    }

    /// How many tokens are equal from these steps on, up to a limit.
    fn agreement(self, step: usize, other: Self, other_step: usize, limit: usize) -> usize {
        let limit = limit.min(self.len().saturating_sub(step)).min(other.len().saturating_sub(other_step));
        let differs = |by| self.tokens[self.index(step + by)].code != other.tokens[other.index(other_step + by)].code;
        (0..limit).position(differs).unwrap_or(limit)
    }
}

struct Walk<'a> {
    words: &'a HashSet<u32>,
    partners: Vec<Option<u32>>,
    /// The differences that the file accounts for, and the others.
    explained: usize,
    unexplained: usize,
}

impl Walk<'_> {
    fn run(&mut self, unit: View, file: View) {
        let (mut step, mut file_step) = (0, 0);
        // A poor candidate is given up early, with some allowance for placeholders that are yet to come.
        while self.unexplained <= self.explained + 2 {
            for _ in 0..unit.agreement(step, file, file_step, usize::MAX) {
                self.partners[unit.index(step)] = Some(file.index(file_step) as u32);
                (step, file_step) = (step + 1, file_step + 1);
            }
            if step == unit.len() {
                return;
            }
            let (inserted, removed) = difference(unit, step, file, file_step).unwrap_or((unit.len() - step, 1));
            let is_explained = self.explains(file, file_step..file_step + removed, unit.get(step));
            *if is_explained { &mut self.explained } else { &mut self.unexplained } += 1;
            (step, file_step) = (step + inserted, file_step + removed);
        }
    }

    fn explains(&self, file: View, removed: Range<usize>, first_inserted: Option<Token>) -> bool {
        // A placeholder's first or last mark may have been taken for one of the program's.
        let mut around = (removed.start.saturating_sub(1)..=removed.end).filter_map(|step| file.get(step));
        let is_replaced = |step: usize| {
            file.get(step).is_some_and(|token| token.role == Role::Capitals && !self.words.contains(&token.code))
        };
        around.any(|token| token.role == Role::Placeholder)
            || (1..=PLACEHOLDER).contains(&removed.len())
                && is_replaced(removed.start)
                && is_replaced(removed.end - 1)
                && first_inserted.is_some_and(|token| token.role != Role::Capitals)
    }
}

/// The fewest tokens to skip in the unit and in the file, so that they agree again.
fn difference(unit: View, step: usize, file: View, file_step: usize) -> Option<(usize, usize)> {
    let mut best = None;
    let mut budget = MOST_INSERTED;
    for inserted in 0..unit.len() - step {
        let wanted = AGREEMENT.min(unit.len() - step - inserted);
        // The last tokens of a unit would agree with those of some other function.
        let reach = if wanted < AGREEMENT { PLACEHOLDER } else { MOST_REMOVED };
        let Some(affordable) = budget.checked_sub(inserted) else { break };
        let agrees = |&removed: &usize| unit.agreement(step + inserted, file, file_step + removed, wanted) == wanted;
        if let Some(removed) = (0..reach.min(affordable)).find(agrees) {
            best = Some((inserted, removed));
            budget = inserted + removed;
        }
    }
    best
}
