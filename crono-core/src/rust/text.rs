//! A function's body as Crono SQL text, and the way back from that text to its tokens.
//!
//! Meaning comes from tokens and their spacing alone. Editors give macros no source positions, so
//! those only ever improve a message.

use std::sync::Arc;

use proc_macro2::{Delimiter, Group, Literal, Spacing, Span, TokenStream, TokenTree};
use syn::Lit;
use syn::ext::IdentExt;

use super::diagnostic::{Culprit, TokenDiagnostic};
use crate::diagnostic::{self, Diagnostic, Quotation, Severity};

const STRING_HELP: &str = "write strings as \"text\", or put the whole body in r#\"...\"# to use T-SQL's own quotes";

pub struct BodyText {
    pub text: Arc<str>,
    form: Form,
    /// This span stands in where a range has no token.
    whole: Span,
    /// This says why the tokens could not be read to their end.
    pub mistake: Option<TokenDiagnostic>,
}

enum Form {
    /// Each entry has a token's bytes in the text, and its span.
    Tokens(Vec<(diagnostic::Span, Span)>),
    Verbatim,
}

impl BodyText {
    pub fn new(body: TokenStream, braces: Span) -> Self {
        if let Ok(literal) = syn::parse2::<syn::LitStr>(body.clone()) {
            return Self { text: literal.value().into(), form: Form::Verbatim, whole: literal.span(), mistake: None };
        }
        let mut builder = Builder::default();
        let mistake = builder.stream(body).err();
        if mistake.is_some() {
            // As a syntax error, the part that was read still names its target to later loads.
            builder.text.push_str(" ?");
        }
        Self { text: builder.text.into(), form: Form::Tokens(builder.tokens), whole: braces, mistake }
    }

    /// Ties a diagnostic about the text to the tokens at fault.
    pub fn locate(&self, diagnostic: Diagnostic) -> TokenDiagnostic {
        let span = diagnostic.span;
        let culprit = match &self.form {
            Form::Verbatim => {
                let body = Quotation { text: self.text.clone(), first_line: self.whole.start().line.max(1), span };
                Culprit::InLiteral(self.whole, Box::new(body))
            }
            Form::Tokens(tokens) => {
                let mut at_fault = tokens
                    .iter()
                    .filter(|(range, _)| range.start < span.end && span.start < range.end)
                    .map(|(_, token)| *token);
                let first = at_fault.next().unwrap_or(self.whole);
                match diagnostic.severity {
                    Severity::Error => Culprit::Tokens { first, last: at_fault.next_back().unwrap_or(first) },
                    // A macro warns by using a deprecated name, which is a single token.
                    Severity::Warning => Culprit::at(first),
                }
            }
        };
        TokenDiagnostic::new(diagnostic, culprit)
    }
}

#[derive(Default)]
struct Builder {
    text: String,
    tokens: Vec<(diagnostic::Span, Span)>,
    /// This is true if the next token continues the last one.
    is_joined: bool,
}

impl Builder {
    fn push(&mut self, text: &str, span: Span) {
        // Rust splits `.5` in two.
        let is_fraction = self.text.ends_with('.') && text.starts_with(|c: char| c.is_ascii_digit());
        if !self.is_joined && !is_fraction && !self.text.is_empty() {
            self.text.push(' ');
        }
        let start = self.text.len();
        self.text.push_str(text);
        self.tokens.push((diagnostic::Span { start, end: self.text.len() }, span));
        self.is_joined = false;
    }

    /// Keeps its own stack, so that no depth of parentheses overflows the real one.
    fn stream(&mut self, body: TokenStream) -> Result<(), TokenDiagnostic> {
        let mut open = vec![(body.into_iter().peekable(), None)];
        while let Some((tokens, closing)) = open.last_mut() {
            let Some(token) = tokens.next() else {
                if let Some(span) = *closing {
                    self.push(")", span);
                }
                open.pop();
                continue;
            };
            match token {
                TokenTree::Ident(word) => self.push(&word.unraw().to_string(), word.span()),
                TokenTree::Literal(literal) => self.push(&constant(&literal)?, literal.span()),
                TokenTree::Punct(symbol) => {
                    let is_joint = symbol.spacing() == Spacing::Joint;
                    match (symbol.as_char(), tokens.peek()) {
                        ('#', Some(TokenTree::Group(group))) if is_doc_comment(group) => drop(tokens.next()),
                        ('-', Some(TokenTree::Punct(next))) if is_joint && next.as_char() == '-' => {
                            let message = "`--` does not start a comment here, since Rust reads these tokens first";
                            return Err(TokenDiagnostic::over(quote::quote!(#symbol #next), message).help("write `//`"));
                        }
                        ('\'', _) => {
                            let error = TokenDiagnostic::error(symbol.span(), "Rust does not read this as a string");
                            return Err(error.help(STRING_HELP));
                        }
                        (character, _) => {
                            self.push(&character.to_string(), symbol.span());
                            self.is_joined = is_joint || matches!(character, '@' | '$' | '#');
                        }
                    }
                }
                TokenTree::Group(group) => match group.delimiter() {
                    Delimiter::Bracket => self.push(&bracketed_name(&group)?, group.span()),
                    Delimiter::Brace => {
                        let error = TokenDiagnostic::error(group.span(), "Crono SQL has no braces");
                        return Err(error.help("use parentheses"));
                    }
                    Delimiter::None => open.push((group.stream().into_iter().peekable(), None)),
                    Delimiter::Parenthesis => {
                        self.push("(", group.span_open());
                        open.push((group.stream().into_iter().peekable(), Some(group.span_close())));
                    }
                },
            }
        }
        Ok(())
    }
}

/// `///` arrives as `#[doc = "..."]`.
fn is_doc_comment(group: &Group) -> bool {
    let tokens: Vec<TokenTree> = group.stream().into_iter().collect();
    group.delimiter() == Delimiter::Bracket
        && matches!(&tokens[..], [TokenTree::Ident(word), TokenTree::Punct(_), TokenTree::Literal(_)] if word == "doc")
}

fn constant(literal: &Literal) -> Result<String, TokenDiagnostic> {
    let written = literal.to_string();
    if written.starts_with(|c: char| c.is_ascii_digit() || c == '-') {
        return Ok(written.replace('_', ""));
    }
    // Parsed from text, since a token that rustc has rejected still arrives here.
    let text = match syn::parse_str::<Lit>(&written) {
        Ok(Lit::Str(text)) if text.suffix().is_empty() => text.value(),
        Ok(Lit::Char(character)) if character.suffix().is_empty() => character.value().to_string(),
        _ => {
            let error = TokenDiagnostic::error(literal.span(), "Rust does not read this as a string or a number");
            return Err(error.help(STRING_HELP));
        }
    };
    Ok(format!("'{}'", text.replace('\'', "''")))
}

/// Reads `[Order Date]` or `["Order Date"]`. Other characters need quotes, as their spacing is lost.
fn bracketed_name(group: &Group) -> Result<String, TokenDiagnostic> {
    let word = |token| if let TokenTree::Ident(word) = token { Some(word.unraw().to_string()) } else { None };
    let name = match syn::parse2::<syn::LitStr>(group.stream()) {
        Ok(text) => Some(text.value()),
        Err(_) => group.stream().into_iter().map(word).collect::<Option<Vec<_>>>().map(|words| words.join(" ")),
    };
    let help = "put it in quotes inside the brackets, as in `[\"Unit-Price\"]`";
    name.map(|name| format!("[{}]", name.replace(']', "]]"))).ok_or_else(|| {
        TokenDiagnostic::error(group.span(), "Rust cannot pass this name on as it is spelled").help(help)
    })
}
