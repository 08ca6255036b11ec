//! Errors and warnings as data, and their rendering as source excerpts.

mod message;
mod place;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

use crate::model::nearest;
pub use message::Message;
pub(crate) use place::{Layout, Quotation};
pub use place::{Place, Position, SourceFile};

/// A range of bytes in the text being compiled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub span: Span,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, message: message.into(), span, help: None }
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(span, message) }
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Suggests the candidate nearest to `name`, in place of any other help.
    pub fn suggest<T: AsRef<str>>(self, name: &str, candidates: impl IntoIterator<Item = T>) -> Self {
        let (outline, mut twin) = (without_accents(name), None);
        let candidates = candidates.into_iter().inspect(|candidate| {
            let candidate = candidate.as_ref();
            let is_stored_otherwise = || candidate.contains(is_accent) != name.contains(is_accent);
            if !name.is_ascii() && is_stored_otherwise() && without_accents(candidate) == outline {
                twin = Some(candidate.to_owned());
            }
        });
        let near = nearest(name, candidates);
        if let Some(twin) = twin {
            return self.help(format!(
                "did you mean `{twin}`? One of the two stores its accents as separate characters, so copy this one"
            ));
        }
        match near {
            Some(candidate) => self.help(format!("did you mean `{}`?", candidate.as_ref())),
            None => self,
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The message and its help, for where the compiler underlines the culprit itself.
    pub fn text(&self) -> String {
        self.with_help(self.message.clone())
    }

    /// The message, the culprit's line with a caret, and the help. `text` starts at `first_line`.
    pub fn excerpt(&self, text: &str, first_line: usize) -> String {
        let boundary = |at: usize| (0..=at.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
        let range = boundary(self.span.start)..boundary(self.span.end.max(self.span.start));
        let snippet = Snippet::source(text).line_start(first_line).annotation(AnnotationKind::Primary.span(range));
        let lines = Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]);
        self.with_help(format!("{}\n{}", self.message, lines.trim_end()))
    }

    /// The line of `text`, from 1, on which the culprit starts.
    pub fn line_in(&self, text: &str) -> usize {
        1 + text.bytes().take(self.span.start).filter(|&byte| byte == b'\n').count()
    }

    /// A name that both sides of a `USING` lack is one mistake.
    pub fn drop_repeats(diagnostics: &mut Vec<Self>) {
        diagnostics.dedup_by(|a, b| a.help.is_some() && (a.span, a.severity, &a.help) == (b.span, b.severity, &b.help));
    }

    fn with_help(&self, text: String) -> String {
        match &self.help {
            Some(help) => format!("{text}\nhelp: {help}"),
            None => text,
        }
    }
}

/// Whether this is an accent that is stored apart from its letter.
fn is_accent(character: char) -> bool {
    matches!(character, '\u{300}'..='\u{36f}')
}

/// Puts `?` for each letter beyond ASCII, however its accents are stored.
fn without_accents(name: &str) -> String {
    let mut outline = String::new();
    for character in name.chars() {
        if is_accent(character) {
            outline.pop();
        }
        outline.push(if character.is_ascii() { character.to_ascii_lowercase() } else { '?' });
    }
    outline
}
