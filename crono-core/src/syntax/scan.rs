//! A quick pass before the parser. It finds what a recursive parser reports badly or not at all:
//! unclosed quotes and comments, and nesting deep enough to overflow the stack.

use super::Parsed;
use crate::diagnostic::{Diagnostic, Span};
use crate::limits::{BRANCHES, NESTING};

#[derive(Clone, Copy, PartialEq)]
enum Opening {
    Parenthesis,
    Case,
    /// The brace that opens a value in an interpolated string.
    Brace,
}

/// The spans of the text's words, literals and symbols.
pub fn tokens(text: &str) -> Parsed<Vec<Span>> {
    let mut tokens = Vec::new();
    let mut open = Vec::new();
    // Without this, each of many unclosed brackets would search the rest of the text.
    let mut brackets_close = true;
    let mut follows_dot = false;
    let (mut start, mut branches) = (0, 0);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let opening = Span { start, end: start + first.len_utf8() };
        let is_comment = rest.starts_with("--") || rest.starts_with("/*");
        let is_interpolated = first == '`' || (first == '}' && open.contains(&Opening::Brace));
        let length = match first {
            _ if is_interpolated => interpolated_length(rest).unwrap_or(1),
            '-' if is_comment => rest.find(['\n', '\r']).unwrap_or(rest.len()),
            '/' if is_comment => comment_length(rest, opening)?,
            // An unclosed quote is no error yet, so that the load's target can still be read.
            '\'' | '"' => quoted_length(rest, first).unwrap_or(1),
            '[' if brackets_close => {
                let length = quoted_length(rest, ']');
                brackets_close = length.is_some();
                length.unwrap_or(1)
            }
            _ if is_word_part(first) => rest.find(|c| !is_word_part(c)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let (token, span) = (&rest[..length], Span { start, end: start + length });
        let is_keyword = |keyword| !follows_dot && token.eq_ignore_ascii_case(keyword);
        match token {
            "(" => open.push(Opening::Parenthesis),
            ")" => close(&mut open, Opening::Parenthesis),
            _ if is_interpolated => {
                if first == '}' {
                    close(&mut open, Opening::Brace);
                }
                open.extend(token.ends_with('{').then_some(Opening::Brace));
            }
            _ if is_keyword("case") => open.push(Opening::Case),
            _ if is_keyword("end") => drop(open.pop_if(|last| *last == Opening::Case)),
            _ => {}
        }
        // The parser goes one level deeper for each of these, whether or not a parenthesis follows.
        branches += usize::from(is_keyword("if") || is_keyword("begin"));
        if branches > BRANCHES {
            let error = Diagnostic::error(span, format!("this function has more than {BRANCHES} `IF`s and `BEGIN`s"));
            return Err(error.help("split the load in two"));
        }
        if open.len() > NESTING {
            return Err(too_deep(span));
        }
        if !is_comment && !first.is_whitespace() && !matches!(first, '\u{feff}' | '\u{200b}') {
            // After a dot any word is a name, unless the dot ends a number such as `1.`.
            let is_number = |before: &Span| text[before.start..].starts_with(|c: char| c.is_ascii_digit());
            follows_dot = token == "." && !tokens.last().is_some_and(is_number);
            tokens.push(span);
        }
        start += length;
    }
    Ok(tokens)
}

/// Ends the innermost opening of this kind, with whatever was left open inside it.
fn close(open: &mut Vec<Opening>, kind: Opening) {
    if let Some(at) = open.iter().rposition(|opening| *opening == kind) {
        open.truncate(at);
    }
}

pub fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("this is nested more than {NESTING} levels deep"))
        .help("flatten it, or split the load in two")
}

fn is_word_part(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '@' | '$')
}

/// Returns the length from a backtick or a closing brace to the next opening brace or backtick that is not doubled.
fn interpolated_length(text: &str) -> Option<usize> {
    let mut end = 1;
    loop {
        end += text[end..].find(['`', '{'])? + 1;
        if !text[end..].starts_with(&text[end - 1..end]) {
            return Some(end);
        }
        end += 1;
    }
}

pub fn quoted_length(text: &str, closing: char) -> Option<usize> {
    let mut end = 1;
    loop {
        end += text[end..].find(closing)? + 1;
        if !text[end..].starts_with(closing) {
            return Some(end);
        }
        end += 1;
    }
}

/// The error for a quote that `tokens` left as a token of its own.
pub fn unclosed_quote(text: &str, tokens: &[Span]) -> Option<Diagnostic> {
    let spelling = |token: &Span| &text[token.start..token.end];
    let quote = tokens.iter().map(spelling).find(|word| matches!(*word, "'" | "\"" | "[" | "`"))?;
    // One missing quote shifts every later pair, and the first to run past its line is the likely start.
    let is_suspect = |word: &str| word == quote || (word.starts_with(quote) && word.contains('\n'));
    let start = tokens.iter().find(|token| is_suspect(spelling(token)))?.start;
    if quote == "[" && text[..start].ends_with('\u{1b}') {
        let error = Diagnostic::error(Span { start: start - 1, end: start + 1 }, "this is a terminal's colour code");
        return Some(error.help("remove each such code, or save the text again without colours"));
    }
    let noun = if matches!(quote, "'" | "`") { "string" } else { "name" };
    let closing = if quote == "[" { "]" } else { quote };
    let error = Diagnostic::error(Span { start, end: start + 1 }, format!("this {noun} is never closed"));
    Some(error.help(format!("end it with `{closing}`, and write `{closing}{closing}` for one inside it")))
}

pub fn comment_length(text: &str, opening: Span) -> Parsed<usize> {
    let bytes = text.as_bytes();
    let (mut depth, mut at) = (0, 0);
    while let Some(pair) = bytes.get(at..at + 2) {
        match pair {
            b"/*" if depth == NESTING => return Err(too_deep(opening)),
            b"/*" => (depth, at) = (depth + 1, at + 2),
            b"*/" if depth == 1 => return Ok(at + 2),
            b"*/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
    Err(Diagnostic::error(opening, "this comment is never closed").help("end it with `*/`; comments nest"))
}
