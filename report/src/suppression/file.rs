//! Reads a file of suppressions. A key that is not understood is an error, since leaving it out would widen its rule.

use std::fmt::Display;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::rule::Rule;

/// What is wrong, and the offset in the text at which it is.
type Mistake = (usize, String);

fn mistake<T>(at: &Spanned<T>, cause: impl Display) -> Mistake {
    (at.span().start, cause.to_string())
}

pub(super) fn parse(text: &str) -> Result<Vec<Rule>, String> {
    rules(text).map_err(|(offset, cause)| {
        let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        format!("line {line}: {cause}")
    })
}

fn rules(text: &str) -> Result<Vec<Rule>, Mistake> {
    let document =
        DeTable::parse(text).map_err(|error| (error.span().map_or(0, |span| span.start), error.message().into()))?;
    let mut rules = Vec::new();
    for (key, value) in document.get_ref() {
        let Some(tables) = value.get_ref().as_array().filter(|_| key.get_ref() == "suppress") else {
            return Err(mistake(key, "each rule starts with the line `[[suppress]]`"));
        };
        for table in tables.iter() {
            rules.push(rule(table)?);
        }
    }
    Ok(rules)
}

fn rule(table: &Spanned<DeValue>) -> Result<Rule, Mistake> {
    let mut rule = Rule::default();
    for (key, value) in table.get_ref().as_table().ok_or_else(|| mistake(table, "a rule is a table"))? {
        let name: &str = key.get_ref();
        let text = || {
            let text = value.get_ref().as_str().filter(|text| !text.is_empty());
            text.ok_or_else(|| mistake(value, format_args!("`{name}` takes some text in quotes")))
        };
        match name {
            "kind" => rule.kind = Some(text()?.parse().map_err(|cause| mistake(value, cause))?),
            "kernel" => rule.kernel = Some(text()?.into()),
            "file" => rule.file = Some(text()?.into()),
            "line" => {
                let number =
                    value.get_ref().as_integer().and_then(|it| u32::from_str_radix(it.as_str(), it.radix()).ok());
                rule.line = Some(
                    number.filter(|&line| line > 0).ok_or_else(|| mistake(value, "`line` takes a number from 1"))?,
                );
            }
            "reason" => {}
            _ => {
                return Err(mistake(
                    key,
                    format_args!("`{name}` is no key; the keys are kind, kernel, file, line and reason"),
                ));
            }
        }
    }
    match rule {
        Rule { file: None, line: Some(_), .. } => Err(mistake(table, "a rule with a `line` needs a `file`")),
        Rule { kind: None, kernel: None, file: None, .. } => {
            Err(mistake(table, "a rule needs a `kind`, a `kernel` or a `file`"))
        }
        _ => Ok(rule),
    }
}
