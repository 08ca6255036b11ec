//! Dates in text, read by the rules of [`Reading`].

use super::Replacer;
use crate::functions::date_text::{Reading, Replacement};

/// Returns SQL that turns `text`, which is in capitals, into the fields of a date and a time.
pub fn fields(reading: Reading, text: &str, replaced: Replacer) -> String {
    let step = |text: String, Replacement(pattern, to)| replaced(&text, &pattern, to);
    reading.replacements().into_iter().fold(text.to_owned(), step)
}

/// Returns the hour of the day for `hour` before `half`, which is `AM`, `PM` or empty. It is 24 if there is none.
pub fn hour_of_day(hour: &str, half: &str) -> String {
    format!(
        "CASE WHEN {half} = 'AM' AND {hour} > 12 OR {half} = 'PM' AND {hour} = 0 THEN 24 WHEN {half} = 'AM' THEN {hour} % 12 \
         WHEN {half} = 'PM' AND {hour} < 12 THEN {hour} + 12 ELSE {hour} END"
    )
}

/// Returns the last instant of a day that has this many digits of a second. Text that rounds to more stops there.
pub fn last_instant(day: &str, digits: u8) -> String {
    format!("TIMESTAMP '{day} 23:59:59.{:0<6}'", "9".repeat(digits.min(6).into()))
}

/// Returns a pattern for the texts whose digits beyond the sixth round up to another microsecond, where that matters.
pub fn rounding_up(digits: u8) -> Option<&'static str> {
    match digits {
        6 => Some("[.][0-9]{6}[5-9]"),
        7 => Some("[.][0-9]{6}9[5-9]"),
        _ => None,
    }
}
