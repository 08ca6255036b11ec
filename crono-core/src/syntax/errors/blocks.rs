//! A `BEGIN` and an `END` that do not pair up.

use super::Failure;
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::Rule;

#[derive(Clone, Copy, PartialEq)]
enum Block {
    Case,
    Plain,
    Try,
    Catch,
}

impl Block {
    /// Returns the kind of block that a `BEGIN` or an `END` before this word belongs to.
    fn before(word: &str) -> Self {
        match word.to_lowercase().as_str() {
            "try" => Self::Try,
            "catch" => Self::Catch,
            _ => Self::Plain,
        }
    }

    fn suffix(self) -> &'static str {
        match self {
            Self::Case | Self::Plain => "",
            Self::Try => " TRY",
            Self::Catch => " CATCH",
        }
    }
}

/// Returns the first mismatch among the blocks, if it is what has stopped the parser.
pub fn unpaired(failure: &Failure) -> Option<Diagnostic> {
    let word = |at: usize| failure.tokens.get(at).map_or("", |span| &failure.text[span.start..span.end]);
    let is = |at: usize, keyword: &str| word(at).eq_ignore_ascii_case(keyword);
    let span = |at: usize, block: Block| {
        let last = at + usize::from(!block.suffix().is_empty());
        failure.tokens[at].to(failure.tokens[last])
    };
    let is_near = |at: usize| failure.at.abs_diff(at) <= 1;
    let (mut open, mut awaited_catch) = (Vec::new(), None);
    for at in (0..failure.tokens.len().min(failure.at + 1)).filter(|&at| at == 0 || word(at - 1) != ".") {
        let block = Block::before(word(at + 1));
        if is(at, "case") {
            open.push((Block::Case, at));
        } else if is(at, "begin") && !["tran", "transaction", "distributed"].iter().any(|it| is(at + 1, it)) {
            if block == Block::Catch && awaited_catch != Some(at) {
                let error = Diagnostic::error(span(at, block), "this `CATCH` block follows no `TRY` block");
                return Some(error.help("put it directly after `END TRY`"));
            }
            open.push((block, at));
        } else if is(at, "end") {
            match open.pop() {
                Some((Block::Case, _)) => {}
                Some((Block::Try, begin)) if block == Block::Try => {
                    let next = (at + 2..).find(|&next| word(next) != ";")?;
                    if !is(next, "begin") || !is(next + 1, "catch") {
                        let error = Diagnostic::error(span(begin, block), "this `TRY` block has no `CATCH` block");
                        return is_near(next).then(|| error.help("write `BEGIN CATCH ... END CATCH` after `END TRY`"));
                    }
                    awaited_catch = Some(next);
                }
                Some((inner, _)) if inner == block => {}
                Some((inner, begin)) => return is_near(at).then(|| never_ended(span(begin, inner), inner)),
                None => {
                    let suffix = block.suffix();
                    let error =
                        Diagnostic::error(span(at, block), format!("this `END{suffix}` has no `BEGIN{suffix}`"));
                    return is_near(at).then(|| error.help(format!("remove it, or add its `BEGIN{suffix}`")));
                }
            }
        }
    }
    let is_between_statements = failure.rules.contains(&Rule::data_statement);
    if is_between_statements && is(failure.at, "else") {
        let error = Diagnostic::error(failure.span(0)?, "this `ELSE` follows no `IF`");
        return Some(error.help("an `IF` takes one statement, so put several between `BEGIN` and `END`"));
    }
    let (block, begin) = open.pop().filter(|(block, _)| *block != Block::Case)?;
    (is_between_statements && failure.span(0).is_none()).then(|| never_ended(span(begin, block), block))
}

fn never_ended(span: Span, block: Block) -> Diagnostic {
    let suffix = block.suffix();
    Diagnostic::error(span, format!("this `BEGIN{suffix}` has no `END{suffix}`"))
        .help(format!("write `END{suffix}` after the block's last statement"))
}
