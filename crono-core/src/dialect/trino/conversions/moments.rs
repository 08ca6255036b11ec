//! Conversions to dates and times. Each goes through a plain timestamp, in which rounding is simple.

use super::{SQL, cast, in_range};
use crate::dialect::common::date_text::{last_instant, rounding_up};
use crate::dialect::common::needs_no_rounding;
use crate::dialect::writer::Fragment;
use crate::functions::date_text::Reading;
use crate::model::{Family, SqlType};

pub fn convert(value: Fragment, from: SqlType, to: SqlType) -> Fragment {
    let is_exact = needs_no_rounding(from, to);
    if is_exact && SQL.stored_type(from) == SQL.stored_type(to) {
        return value;
    }
    let timestamp = match from {
        SqlType::Date => cast(value, SqlType::INSTANT),
        SqlType::Time(_) => format!("crono_at('1900-01-01', {value})"),
        SqlType::DateTimeOffset(_) => format!("crono_wall_time({value}, 'UTC')"),
        _ if from.is_text() => return read(&value, to, 0),
        _ if from.is_number() => format!("crono_from_days({value})"),
        _ => value.operand(),
    };
    let rounded = match to {
        _ if is_exact => timestamp,
        SqlType::DateTime => format!("crono_datetime({timestamp})"),
        SqlType::SmallDateTime => format!("crono_round_time(crono_datetime({timestamp}), 60000000)"),
        _ => format!(
            "crono_round_time({timestamp}, 1{})",
            "0".repeat(6_usize.saturating_sub(to.second_digits().unwrap_or(6).into()))
        ),
    };
    Fragment::atom(match to {
        SqlType::Date => cast(rounded, to),
        SqlType::Time(_) => format!("crono_time_of({rounded})"),
        SqlType::DateTimeOffset(_) => format!("crono_in_utc({rounded})"),
        _ => in_range(rounded, to),
    })
}

pub fn read(text: &Fragment, to: SqlType, style: u8) -> Fragment {
    let has_offset = matches!(to, SqlType::DateTimeOffset(_));
    let instant = format!("{}({text}, {has_offset})", Reading::of(to, style).helper());
    let (instant, last_day) = match to.family() {
        Family::Time => (format!("crono_at('1900-01-01', crono_time_of({instant}))"), "1900-01-01"),
        _ if has_offset => (format!("crono_in_calendar({instant})"), "9999-12-31"),
        _ => (instant, "9999-12-31"),
    };
    let instant = match to {
        SqlType::Time(digits) | SqlType::DateTime2(digits) | SqlType::DateTimeOffset(digits) => {
            let latest = cast(last_instant(last_day, digits), SqlType::INSTANT);
            match rounding_up(digits) {
                Some(pattern) => format!("crono_rounded_up({instant}, {text}, '{pattern}', {latest})"),
                None => format!("least({instant}, {latest})"),
            }
        }
        _ => instant,
    };
    convert(Fragment::atom(instant), SqlType::DateTime2(7), to)
}
