//! Conversions to dates and times. They go through a plain timestamp, in which rounding is simple.

use super::{Conversion, cast};
use crate::dialect::common::date_text::{last_instant, rounding_up};
use crate::dialect::writer::Fragment;
use crate::functions::date_text::Reading;
use crate::model::{Family, SqlType};

impl Conversion {
    pub(super) fn moment(self, value: &Fragment) -> String {
        let Self { from, to, .. } = self;
        let timestamp = match from {
            _ if from.is_text() => self.read_timestamp(value, 0),
            SqlType::DateTime | SqlType::SmallDateTime | SqlType::DateTime2(_) => value.operand(),
            SqlType::Date => format!("CAST({value} AS timestamp)"),
            SqlType::Time(_) => format!("(DATE '1900-01-01' + {})", value.operand()),
            SqlType::DateTimeOffset(_) => format!("timezone('UTC', {value})"),
            _ => {
                let days = Self { to: SqlType::Float, ..self }.number(value);
                // The type's own range is checked below. This one keeps the sum from overflowing.
                let days = if self.tries { self.in_range(days, -1e5, 1e7) } else { days };
                format!("(TIMESTAMP '1900-01-01' + {days} * INTERVAL '24 hours')")
            }
        };
        if from.family() == Family::Time && to.holds(from) { value.operand() } else { self.rounded(timestamp) }
    }

    pub(super) fn read_timestamp(self, text: &Fragment, style: u8) -> String {
        let (to, has_offset) = (self.to, matches!(self.to, SqlType::DateTimeOffset(_)));
        let mut instant = format!("pg_temp.{}({text}, {has_offset}, {})", Reading::of(to, style).helper(), self.tries);
        if has_offset {
            instant = self.in_range(instant, "TIMESTAMP '0001-01-01'", last_instant("9999-12-31", 6));
        }
        let (SqlType::Time(digits) | SqlType::DateTime2(digits) | SqlType::DateTimeOffset(digits)) = to else {
            return instant;
        };
        let day = if to.family() == Family::Time { "1900-01-01" } else { "9999-12-31" };
        if to.family() == Family::Time {
            instant = format!("DATE '{day}' + CAST({instant} AS time)");
        }
        if let Some(pattern) = rounding_up(digits) {
            instant = format!("{instant} + pg_temp.crono_microsecond_if({text}, '{pattern}')");
        }
        format!("pg_temp.crono_at_most({instant}, {})", last_instant(day, digits))
    }

    pub fn rounded(self, timestamp: String) -> String {
        let Self { from, to, .. } = self;
        let between = |timestamp: String, first: &str, last: &str| {
            self.in_range(timestamp, format!("TIMESTAMP '{first}'"), format!("TIMESTAMP '{last}'"))
        };
        let ticked = match from {
            SqlType::Date | SqlType::SmallDateTime | SqlType::DateTime => timestamp.clone(),
            _ => format!("pg_temp.crono_datetime({timestamp})"),
        };
        let digits = to.second_digits().unwrap_or(0);
        let is_exact = digits >= 6 || from.second_digits().is_some_and(|own| own <= digits);
        let nearest = || to_nearest(&timestamp, 10_u32.pow(6_u32.saturating_sub(digits.into())));
        let in_calendar = || {
            if is_exact { timestamp.clone() } else { between(nearest(), "0001-01-01", "9999-12-31 23:59:59.999999") }
        };
        match to {
            SqlType::Date => cast(timestamp, to),
            SqlType::DateTime if from == SqlType::SmallDateTime => timestamp,
            SqlType::DateTime => between(ticked, "1753-01-01", "9999-12-31 23:59:59.997"),
            SqlType::SmallDateTime => between(to_nearest(&ticked, 60_000_000), "1900-01-01", "2079-06-06 23:59"),
            SqlType::Time(_) => cast(if is_exact { timestamp } else { nearest() }, to),
            SqlType::DateTimeOffset(_) => format!("timezone('UTC', {})", in_calendar()),
            _ => in_calendar(),
        }
    }
}

/// PostgreSQL's own casts round a half down before the year 2000.
fn to_nearest(timestamp: &str, microseconds: u32) -> String {
    format!(
        "date_bin('{microseconds} microseconds', {timestamp} + INTERVAL '{} microseconds', TIMESTAMP '0001-01-01')",
        microseconds / 2
    )
}
