//! The word at an editor's cursor, and the Crono SQL around it.

use std::ops::Range;

use super::Document;
use super::invocations::{Macro, invocations};
use crate::check::CURSOR;
use crate::diagnostic::Span;
use crate::model::Name;
use crate::pipeline::rust_file;
use crate::syntax::{Identifier, TablePath, is_reserved, parse_dotted_name, tokens};

/// A table's name follows each of these words.
const BEFORE_TABLES: [&str; 17] = [
    "from",
    "join",
    "into",
    "merge",
    "update",
    "insert",
    "delete",
    "table",
    "references",
    "clone",
    "upsert",
    "history",
    "incremental",
    "inferred",
    "overwrite",
    "apply",
    "view",
];

/// A Rust file is read with up to this many parentheses closed at the cursor.
const UNCLOSED: usize = 4;

pub struct Cursor {
    /// These bytes of the document are the word, which is empty if none has been begun.
    pub range: Range<usize>,
    pub word: String,
    /// This is the body around the cursor, with [`CURSOR`] in the place of the word.
    pub body: String,
    pub kind: Macro,
    /// The function has these parameters in Rust.
    pub parameters: Vec<String>,
}

/// The tokens of a body, and the cursor's position among them.
pub struct Tokens<'a> {
    pub all: Vec<&'a str>,
    pub at: usize,
}

pub fn is_word_part(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '@' | '$')
}

/// Returns a name as a load must write it.
pub fn spelled(name: &str) -> String {
    let is_plain =
        name.chars().all(is_word_part) && !name.starts_with(|c: char| c.is_ascii_digit()) && !is_reserved(name);
    if is_plain { name.to_owned() } else { format!("[{}]", name.replace(']', "]]")) }
}

pub fn name_of(word: &str) -> Option<Name> {
    parse_dotted_name(word)?.pop()
}

fn word_at(text: &str, offset: usize) -> Option<Range<usize>> {
    let (before, after) = text.split_at_checked(offset)?;
    let last_bracket = before.rfind(['[', ']', '\n']).filter(|&at| before[at..].starts_with('['));
    if let Some(start) = last_bracket {
        let end = after.find([']', '[', '\n']).filter(|&at| after[at..].starts_with(']'));
        return Some(start..offset + end.map_or(0, |at| at + 1));
    }
    Some(before.trim_end_matches(is_word_part).len()..text.len() - after.trim_start_matches(is_word_part).len())
}

impl Cursor {
    /// Returns None outside the bodies of a Rust file's macros.
    pub fn at(document: Document, offset: usize) -> Option<Self> {
        let range = word_at(document.text, offset)?;
        let (before, after) = (&document.text[..range.start], &document.text[range.end..]);
        let word = document.text[range.clone()].to_owned();
        let marked = |closing: &str| format!("{before}{CURSOR}{closing} {after}");
        if !document.is_rust() {
            return Some(Self { range, word, body: marked(""), kind: Macro::Merge, parameters: Vec::new() });
        }
        let read = |count| invocations(&rust_file(document.path, document.path, &marked(&")".repeat(count)))).ok();
        let found = (0..=UNCLOSED).find_map(read)?;
        let mut functions =
            found.iter().flat_map(|(kind, functions)| functions.iter().map(|it| (*kind, it, it.text())));
        let (kind, function, body) = functions.find(|(.., body)| body.contains(CURSOR))?;
        let parameters = function.parameters.iter().map(|(name, _)| format!("@{name}")).collect();
        Some(Self { range, word, body, kind, parameters })
    }

    /// Returns None in a comment or a string.
    pub fn tokens(&self) -> Option<Tokens<'_>> {
        let all = tokens(&self.body);
        Some(Tokens { at: all.iter().position(|token| *token == CURSOR)?, all })
    }
}

impl Tokens<'_> {
    pub fn is(&self, position: usize, word: &str) -> bool {
        self.all.get(position).is_some_and(|token| token.eq_ignore_ascii_case(word))
    }

    /// Returns the position at which the dotted name around this position starts.
    pub fn start_of_name(&self, mut position: usize) -> usize {
        while position >= 2 && self.is(position - 1, ".") {
            position -= 2;
        }
        position
    }

    /// Returns the parts of the dotted name that starts at this position.
    pub fn parts(&self, start: usize) -> Vec<&str> {
        let positions = (start..self.all.len()).step_by(2).take_while(|&at| at == start || self.is(at - 1, "."));
        positions.map(|at| self.all[at]).collect()
    }

    /// Returns the parts of the cursor's name that come before it.
    pub fn qualifiers(&self) -> Vec<&str> {
        Vec::from_iter((self.start_of_name(self.at)..self.at).step_by(2).map(|at| self.all[at]))
    }

    pub fn follows(&self, position: usize, words: &[&str]) -> bool {
        position.checked_sub(1).is_some_and(|before| words.iter().any(|word| self.is(before, word)))
    }

    /// Returns the names that a `WITH` has given before the cursor.
    pub fn common_tables(&self) -> impl Iterator<Item = &str> {
        let is_given = |&at: &usize| self.follows(at, &["with", ","]) && self.is(at + 1, "as") && self.is(at + 2, "(");
        (0..self.at).filter(is_given).map(|at| self.all[at])
    }

    pub fn starts_table(&self, position: usize) -> bool {
        let is_in_merge = || !self.all[..position].iter().any(|word| word.eq_ignore_ascii_case("join"));
        self.follows(position, &BEFORE_TABLES) || self.follows(position, &["using"]) && is_in_merge()
    }
}

pub fn table_path(parts: &[&str]) -> Option<TablePath> {
    let identifier =
        |word: &&str| Some(Identifier { name: name_of(word.trim_start_matches("@@"))?, span: Span::default() });
    let mut names = parts.iter().map(identifier).collect::<Option<Vec<_>>>()?;
    let path = TablePath::bare(names.pop()?);
    Some(match parts.first()?.starts_with("@@") {
        true => TablePath { alias: names.pop(), ..path },
        false => TablePath { schema: names.pop(), database: names.pop(), ..path },
    })
}
