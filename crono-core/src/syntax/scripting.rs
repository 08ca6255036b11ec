//! What only a whole script shows: which of its batches is the procedure, and which `#` begins a table's name.
//!
//! The text that the grammar gets has the same length as the author's, so every span holds for both.

use std::borrow::Cow;

use super::Parsed;
use crate::diagnostic::{Diagnostic, Span};
use crate::model::Name;

/// This stands for the `#` of `#t.Id` where `#t` is a temporary table, since a `#` there would mark a key.
pub const QUALIFIER_MARK: char = '\u{1}';

pub fn prepared<'a>(text: &'a str, tokens: &[Span]) -> Parsed<Cow<'a, str>> {
    let mut prepared = Cow::Borrowed(text);
    let script = Script { text, tokens };
    for span in script.idle_batches()? {
        let blank: String = text[span.start..span.end].bytes().map(|it| if it == b'\n' { '\n' } else { ' ' }).collect();
        prepared.to_mut().replace_range(span.start..span.end, &blank);
    }
    for mark in script.temporary_qualifiers() {
        if prepared.get(mark.start..mark.end) == Some("#") {
            prepared.to_mut().replace_range(mark.start..mark.end, QUALIFIER_MARK.encode_utf8(&mut [0]));
        }
    }
    Ok(prepared)
}

#[derive(Clone, Copy)]
struct Script<'a> {
    text: &'a str,
    tokens: &'a [Span],
}

impl<'a> Script<'a> {
    fn word(self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |span| &self.text[span.start..span.end])
    }

    fn is(self, at: usize, words: &[&str]) -> bool {
        words.iter().any(|word| self.word(at).eq_ignore_ascii_case(word))
    }

    fn has_procedure(self) -> bool {
        (1..self.tokens.len())
            .any(|at| self.is(at, &["procedure", "proc"]) && self.is(at - 1, &["create", "alter", "replace"]))
    }

    fn is_go(self, token: Span) -> bool {
        let is_blank = |c: char| c.is_whitespace() && c != '\n' && c != '\r';
        let (before, after) = (&self.text[..token.start], &self.text[token.end..]);
        self.text[token.start..token.end].eq_ignore_ascii_case("go")
            && before.trim_end_matches(is_blank).ends_with(['\n', '\r'])
            && after.trim_start_matches(is_blank).chars().next().is_none_or(|next| "\n\r-".contains(next))
    }

    /// Returns the batches that only deploy the script's procedure, as `DROP PROCEDURE` and `GRANT` do.
    fn idle_batches(self) -> Parsed<Vec<Span>> {
        let batches: Vec<Self> =
            self.tokens.split(|token| self.is_go(*token)).map(|tokens| Self { tokens, ..self }).collect();
        let Some(own) = batches.iter().position(|batch| batch.has_procedure()) else { return Ok(Vec::new()) };
        let mut idle = Vec::new();
        for (position, batch) in batches.iter().enumerate() {
            if position == own || batch.has_procedure() {
                continue;
            }
            let is_read = position < own && batch.is(0, &["use", "set", "after", "allow"]);
            let batch = if is_read { batch.dropping_of_procedure() } else { *batch };
            let Some((first, last)) = batch.tokens.first().zip(batch.tokens.last()) else { continue };
            if let Some(&span) = (0..batch.tokens.len())
                .find(|&at| batch.has_effect(at, batches[own]))
                .and_then(|at| batch.tokens.get(at))
            {
                let error =
                    Diagnostic::error(span, "this statement is outside the procedure, where no run would send it");
                return Err(error.help("remove it, or move it into the procedure"));
            }
            idle.push(first.to(*last));
        }
        Ok(idle)
    }

    /// Returns the end of the batch from the statement that drops a procedure, which is empty if none does.
    fn dropping_of_procedure(self) -> Self {
        let positions = || 0..self.tokens.len();
        let drops = positions().any(|at| self.is(at, &["drop"]) && self.is(at + 1, &["procedure", "proc"]));
        let first = positions().find(|&at| drops && self.is(at, &["if", "drop"]));
        Self { tokens: first.map_or(&[], |first| &self.tokens[first..]), ..self }
    }

    /// Whether a statement that begins here changes more than the procedure itself, or its rights and comments.
    fn has_effect(self, at: usize, procedure: Self) -> bool {
        if self.is(0, &["grant"]) {
            return false;
        }
        if self.is(at, &["exec", "execute"]) {
            let last = (at + 1..).step_by(2).find(|&part| self.word(part + 1) != ".").unwrap_or(at);
            let bare = |word: &'a str| word.trim_matches(['[', ']']).to_lowercase();
            let called = bare(self.word(last));
            let is_own = (0..procedure.tokens.len().min(8)).any(|at| bare(procedure.word(at)) == called);
            return !(is_own || called == "(" || called.starts_with("sp_"));
        }
        self.is(
            at,
            &["insert", "update", "delete", "merge", "truncate", "create", "alter", "into", "after", "allow", "assert"],
        ) || self.is(at, &["drop"]) && !self.is(at + 1, &["procedure", "proc"])
    }

    /// Returns the name that one `#` or two directly precede, and the position of its word.
    fn hashed_name(self, at: usize) -> Option<(Name, usize)> {
        let word = (at..at + 3).find(|&it| self.word(it) != "#").filter(|&word| word > at)?;
        let (start, end) = (self.tokens.get(at)?.start, self.tokens.get(word)?);
        (end.start == start + word - at).then(|| (Name::new(&self.text[start..end.end]), word))
    }

    fn temporary_qualifiers(self) -> Vec<Span> {
        let positions = || 1..self.tokens.len();
        let defined = positions().filter(|&at| self.word(at) == "#" && self.is(at - 1, &["table", "into"]));
        let tables: std::collections::HashSet<Name> = defined.filter_map(|at| Some(self.hashed_name(at)?.0)).collect();
        let marks = positions().filter_map(|at| {
            let (name, word) = self.hashed_name(at)?;
            (self.word(word + 1) == "." && tables.contains(&name)).then(|| &self.tokens[at..word])
        });
        marks.flatten().copied().collect()
    }
}
