//! Dates as text.

use crate::model::SqlType;

/// Adds the offset of a `datetimeoffset`, which is kept in UTC, as the style `number` writes it.
pub fn with_offset(text: String, from: SqlType, number: u8, shows_time: bool) -> String {
    match number {
        _ if !shows_time || !matches!(from, SqlType::DateTimeOffset(_)) => text,
        126 => format!("({text} || '+00:00')"),
        127 => format!("({text} || 'Z')"),
        _ => format!("({text} || ' +00:00')"),
    }
}
