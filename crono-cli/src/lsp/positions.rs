//! Between a text's bytes, the compiler's places and the protocol's positions, which count UTF-16 units.

use std::ops;

use crono_core::diagnostic;
use lsp_types::{Position, Range};

pub struct Lines<'a> {
    text: &'a str,
    /// To the protocol, a line also ends at a carriage return that stands alone.
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn of(text: &'a str) -> Self {
        let ends = text.match_indices(['\n', '\r']).filter(|(at, _)| !text[*at..].starts_with("\r\n"));
        Self { text, starts: [0].into_iter().chain(ends.map(|(at, _)| at + 1)).collect() }
    }

    /// A position past the end of its line means that end, and one inside a character means the character's start.
    pub fn offset(&self, Position { line, character }: Position) -> usize {
        let start = self.starts.get(line as usize).copied().unwrap_or(self.text.len());
        let mut units = 0;
        let is_before = |it: &char| {
            units += it.len_utf16();
            !matches!(it, '\r' | '\n') && units <= character as usize
        };
        start + self.text[start..].chars().take_while(is_before).map(char::len_utf8).sum::<usize>()
    }

    pub fn range(&self, bytes: ops::Range<usize>) -> Range {
        let position = |offset: usize| {
            let line = self.starts.partition_point(|&start| start <= offset) - 1;
            let units = self.text.get(self.starts[line]..offset).unwrap_or_default().encode_utf16().count();
            Position::new(line.try_into().unwrap_or(u32::MAX), units.try_into().unwrap_or(u32::MAX))
        };
        Range::new(position(bytes.start), position(bytes.end))
    }

    pub fn bytes(&self, place: &diagnostic::Place) -> ops::Range<usize> {
        let offset = |diagnostic::Position { line, column }| {
            let start: usize = self.text.split_inclusive('\n').take(line - 1).map(str::len).sum();
            let characters = self.text[start..].lines().next().unwrap_or_default().chars().take(column - 1);
            start + characters.map(char::len_utf8).sum::<usize>()
        };
        offset(place.start)..offset(place.end)
    }
}
