//! Dates and floats as text.

use crate::model::SqlType;

/// Completes a date or a time in the style `number`. A `datetimeoffset` is kept in UTC, so its offset is 0.
pub fn finished(text: String, from: SqlType, number: u8, shows_time: bool) -> String {
    let text = match number {
        0 | 9 | 100 | 109 => format!(r"regexp_replace(regexp_replace({text}, ' 0([0-9][ :])', '  \1', 'g'), '^0', '')"),
        22 => format!(r"regexp_replace({text}, '(^| )0([0-9]:)', '\1 \2')"),
        126 | 127 => format!("regexp_replace({text}, '[.]0+$', '')"),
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
pub fn with_long_exponent(text: &str) -> String {
    format!(r"replace(regexp_replace({text}, 'e([+-])([0-9][0-9])$', 'e\1#\2'), '#', '0')")
}
