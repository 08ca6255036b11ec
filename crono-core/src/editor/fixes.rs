//! The edit that a "did you mean" stands for.

use std::ops::Range;

use super::cursor::{is_word_part, spelled};
use crate::diagnostic::Message;
use crate::model::nearest;

pub struct Fix {
    pub range: Range<usize>,
    pub replacement: String,
}

/// `culprit` has the bytes of `text` to which the message points.
pub fn fix_for(message: &Message, text: &str, culprit: Range<usize>) -> Option<Fix> {
    let (meant, _) = message.help.as_ref()?.strip_prefix("did you mean `")?.split_once("`?")?;
    let written = text.get(culprit.clone())?;
    let is_table = ["unknown table `", "unknown function `"].iter().any(|start| message.text.starts_with(start));
    let parts = if is_table { meant.split('.').collect() } else { vec![meant] };
    // A keyword, a type and a built-in function are spelled as they are, though some are reserved.
    let is_name = message.text.contains("column `") || message.text.starts_with("unknown table ") && is_table;
    let spell = |part: &&str| if is_name { spelled(part) } else { (*part).to_owned() };
    let is_quoted = |it: char| matches!(it, '[' | ']' | '"') || it.is_whitespace();
    let names = || message.text.split('`').skip(1).step_by(2);
    let is_whole =
        |name: &str| name == written || is_name && name.replace(is_quoted, "") == written.replace(is_quoted, "");
    if names().any(is_whole) && !written.eq_ignore_ascii_case("table") {
        return Some(Fix { range: culprit, replacement: Vec::from_iter(parts.iter().map(spell)).join(".") });
    }
    let last = parts.last()?;
    let word = if written.contains(['"', '\'']) {
        // The message points to a whole string, in which only the very name that it gives is sure to be the mistake.
        let found = Vec::from_iter(written.matches(names().last()?.rsplit('.').next()?));
        found.first().copied().filter(|_| found.len() == 1)?
    } else {
        // It points to a whole item or to the word after the mistake, so the nearest word is the misspelled one.
        let near = |start: usize| {
            nearest(last, text[start..culprit.end].rsplit(|it| !is_word_part(it)).filter(|it| it != last))
        };
        near(culprit.start).or_else(|| near(text[..culprit.start].rfind('\n').unwrap_or(0)))?
    };
    let start = word.as_ptr().addr() - text.as_ptr().addr();
    Some(Fix { range: start..start + word.len(), replacement: spell(last) })
}
