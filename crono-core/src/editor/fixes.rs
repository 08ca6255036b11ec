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
    if message.text.contains(&format!("`{}`", written.replace(['[', ']'], "")))
        && !written.eq_ignore_ascii_case("table")
    {
        return Some(Fix { range: culprit, replacement: Vec::from_iter(parts.iter().map(spell)).join(".") });
    }
    // The message points to a whole item or to the word after the mistake, so the nearest word is the misspelled one.
    let (last, line) = (parts.last()?, text[..culprit.start].rfind('\n').unwrap_or(0));
    let near =
        |start: usize| nearest(last, text[start..culprit.end].rsplit(|it| !is_word_part(it)).filter(|it| it != last));
    let word = near(culprit.start).or_else(|| near(line))?;
    let start = word.as_ptr().addr() - text.as_ptr().addr();
    Some(Fix { range: start..start + word.len(), replacement: spell(last) })
}
