//! An error or a warning about Rust's tokens, which a macro hands to rustc and the build script ties to a file.

use std::fmt;
use std::sync::Arc;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};

use crate::diagnostic::{self, Diagnostic, Layout, Message, Place, Quotation, SourceFile};

#[derive(Clone, Debug)]
pub struct TokenDiagnostic {
    /// This diagnostic's span is not used, because `culprit` says where to point.
    words: Diagnostic,
    culprit: Culprit,
}

#[derive(Clone, Debug)]
pub(super) enum Culprit {
    Tokens {
        first: Span,
        last: Span,
    },
    /// rustc cannot point inside a string, so the message quotes the verbatim body that this literal holds.
    InLiteral(Span, Box<Quotation>),
}

impl TokenDiagnostic {
    pub(super) fn new(words: Diagnostic, culprit: Culprit) -> Self {
        Self { words, culprit }
    }

    pub(crate) fn error(token: Span, message: impl Into<String>) -> Self {
        Self::new(Diagnostic::error(diagnostic::Span::default(), message), Culprit::at(token))
    }

    /// Makes an error that underlines all of these tokens.
    pub(crate) fn over(tokens: impl ToTokens, message: impl Into<String>) -> Self {
        let mut spans = tokens.into_token_stream().into_iter().map(|token| token.span());
        let first = spans.next().unwrap_or_else(Span::call_site);
        Self { culprit: Culprit::Tokens { first, last: spans.last().unwrap_or(first) }, ..Self::error(first, message) }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self { words: self.words.help(help), ..self }
    }

    /// Moves an error that has no token, as one at the end of the input has none, to this one.
    pub(crate) fn or_at(self, token: Span) -> Self {
        if self.span().byte_range().is_empty() { Self { culprit: Culprit::at(token), ..self } } else { self }
    }

    /// Covers all the tokens at fault where spans can be joined, and otherwise the first.
    pub(super) fn span(&self) -> Span {
        let (first, last) = self.ends();
        first.join(last).unwrap_or(first)
    }

    pub(crate) fn into_compile_error(self) -> TokenStream {
        let (first, last) = self.ends();
        let ends: TokenStream = [quote_spanned!(first=> _), quote_spanned!(last=> _)].into_iter().collect();
        syn::Error::new_spanned(ends, self).into_compile_error()
    }

    /// `file` must be the text from which the tokens were read.
    pub(crate) fn in_file(self, file: &Arc<SourceFile>) -> Message {
        let tokens = bytes(self.span());
        match self.culprit {
            Culprit::Tokens { .. } => Message::in_file(file, Diagnostic { span: tokens, ..self.words }),
            Culprit::InLiteral(_, body) => {
                let span = within_literal(&file.text, tokens, &body).unwrap_or(tokens);
                Message::unplaced(self.words).at(Place::in_file(file, span, Layout::Literal(*body)))
            }
        }
    }

    fn ends(&self) -> (Span, Span) {
        match self.culprit {
            Culprit::Tokens { first, last } => (first, last),
            Culprit::InLiteral(literal, _) => (literal, literal),
        }
    }
}

impl Culprit {
    pub fn at(token: Span) -> Self {
        Self::Tokens { first: token, last: token }
    }
}

impl fmt::Display for TokenDiagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&match &self.culprit {
            Culprit::Tokens { .. } => self.words.text(),
            Culprit::InLiteral(_, body) => {
                Diagnostic { span: body.span, ..self.words.clone() }.excerpt(&body.text, body.first_line)
            }
        })
    }
}

/// Returns the bytes that a token takes up in the text from which it was read.
pub(crate) fn bytes(token: Span) -> diagnostic::Span {
    let range = token.byte_range();
    diagnostic::Span { start: range.start, end: range.end }
}

/// Returns the culprit's bytes in the file, or None if escapes make the literal differ from its value.
fn within_literal(file: &str, literal: diagnostic::Span, body: &Quotation) -> Option<diagnostic::Span> {
    let start = literal.start + file.get(literal.start..literal.end)?.find('"')? + 1;
    let is_as_written = file.get(start..)?.starts_with(&*body.text);
    is_as_written.then(|| diagnostic::Span { start: start + body.span.start, end: start + body.span.end })
}
