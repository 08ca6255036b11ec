//! Where in a file a message points, and how that place is printed.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use super::Span;

/// The text of a file that has been read, or that an editor holds.
#[derive(Clone, PartialEq)]
pub struct SourceFile {
    /// Messages call the file by this name.
    pub name: String,
    pub text: String,
}

impl SourceFile {
    /// Names the file by its path from `folder`.
    pub(crate) fn at(path: &Path, folder: &Path, text: String) -> Self {
        Self { name: path.strip_prefix(folder).unwrap_or(path).display().to_string(), text }
    }
}

/// Lines and characters count from 1. Unlike bytes, they are the same whatever a file's encoding and line ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

#[derive(Clone)]
pub struct Place {
    pub file: String,
    pub start: Position,
    /// The culprit ends just before this position.
    pub end: Position,
    layout: Layout,
}

/// What is printed of a place around the words of its message.
#[derive(Clone)]
pub(crate) enum Layout {
    /// Nothing is printed, since the message's own words name the place.
    Hidden,
    /// The file's name is printed.
    File,
    /// The file's name and the line's number are printed.
    Line,
    /// The name, the line's number and the column are printed, and then the culprit's line with a caret.
    Column(Arc<SourceFile>, Span),
    /// The line on which a verbatim body starts is named, and the body is quoted in place of the Rust around it.
    Literal(Quotation),
    /// A line of `crono.toml` is named and quoted.
    Settings(Quotation),
    /// A line of the snapshot is named, and quoted with its sqlcmd variables replaced.
    Snapshot(Quotation),
}

/// A text that starts on `first_line` of its file, and the bytes of it that get the caret.
#[derive(Clone, Debug)]
pub(crate) struct Quotation {
    pub text: Arc<str>,
    pub first_line: usize,
    pub span: Span,
}

impl Place {
    pub(crate) fn in_file(file: &SourceFile, span: Span, layout: Layout) -> Self {
        Self::new(&file.name, &file.text, 1, span, layout)
    }

    /// `span` counts from the start of `text`, which starts on `first_line` of the file.
    pub(super) fn new(file: &str, text: &str, first_line: usize, span: Span, layout: Layout) -> Self {
        let [start, end] = [span.start, span.end.max(span.start)].map(|offset| Position {
            line: first_line + text.bytes().take(offset).filter(|&byte| byte == b'\n').count(),
            column: 1 + text.get(..offset).unwrap_or_default().chars().rev().take_while(|&it| it != '\n').count(),
        });
        Self { file: file.to_owned(), start, end, layout }
    }

    /// Returns what is printed before the message's words.
    pub(super) fn heading(&self) -> String {
        let Self { file, start: Position { line, column }, .. } = self;
        match &self.layout {
            Layout::Hidden => String::new(),
            Layout::File => format!("{file}: "),
            Layout::Line | Layout::Settings(_) => format!("{file}:{line}: "),
            Layout::Column(..) => format!("{file}:{line}:{column}: "),
            Layout::Literal(body) => format!("{file}:{}: ", body.first_line),
            Layout::Snapshot(_) => format!("the snapshot is broken at {file}:{line}: "),
        }
    }

    /// Returns the text to quote from, the number of its first line, and the culprit's bytes in it.
    pub(super) fn quoted(&self) -> Option<(&str, usize, Span)> {
        match &self.layout {
            Layout::Hidden | Layout::File | Layout::Line => None,
            Layout::Column(file, span) => Some((&file.text, 1, *span)),
            Layout::Literal(quotation) | Layout::Settings(quotation) | Layout::Snapshot(quotation) => {
                Some((&quotation.text, quotation.first_line, quotation.span))
            }
        }
    }
}

impl fmt::Debug for Place {
    /// Leaves out the layout, which may hold a whole snapshot.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, start, end, .. } = self;
        write!(formatter, "{file}:{}:{}-{}:{}", start.line, start.column, end.line, end.column)
    }
}
