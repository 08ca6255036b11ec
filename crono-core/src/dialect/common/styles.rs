//! Dates and floats as text.

use super::Replacer;
use crate::functions::{DateStyle, Layout, Style};
use crate::model::SqlType;

/// A cast writes the older types in style 0, and the others in style 121.
pub fn plain_style(from: SqlType) -> Option<(&'static DateStyle, u8)> {
    let number = if matches!(from, SqlType::DateTime | SqlType::SmallDateTime) { 0 } else { 121 };
    Style::DATES.iter().find_map(|style| match &style.layout {
        Layout::Date(layout) if style.number == number => Some((layout, number)),
        _ => None,
    })
}

/// Completes a date or a time in the style `number`. A `datetimeoffset` is kept in UTC, so its offset is 0.
pub fn finished(text: String, (from, number): (SqlType, u8), shows_time: bool, replaced: Replacer) -> String {
    let text = match number {
        0 | 9 | 100 | 109 => replaced(&replaced(&text, " 0([0-9][ :])", r"  \1"), "^0", ""),
        22 => replaced(&text, "(^| )0([0-9]:)", r"\1 \2"),
        126 | 127 => replaced(&text, "[.]0+$", ""),
        _ => text,
    };
    match number {
        _ if !shows_time || !matches!(from, SqlType::DateTimeOffset(_)) => text,
        126 => format!("({text} || '+00:00')"),
        127 => format!("({text} || 'Z')"),
        _ => format!("({text} || ' +00:00')"),
    }
}

/// SQL Server writes three digits in an exponent.
pub fn with_long_exponent(text: &str, replaced: Replacer) -> String {
    format!("replace({}, '#', '0')", replaced(text, "e([+-])([0-9][0-9])$", r"e\1#\2"))
}
