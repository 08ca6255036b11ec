//! Strings that are used as dates and times.

use chrono::{Datelike, NaiveDate, NaiveTime, TimeDelta, Timelike};

use crate::functions::date_text::read_literal;
use crate::model::SqlType;
use crate::typed::{Moment, parse_moment};

/// An error says what to write.
pub fn read_moment(text: &str, ty: SqlType) -> Result<Moment, &'static str> {
    let is_coarse = matches!(ty, SqlType::DateTime | SqlType::SmallDateTime);
    let plain = parse_moment(text);
    let moment = plain
        .filter(|moment| !is_coarse || moment.offset_minutes.is_none())
        .or_else(|| read_literal(text, ty).filter(|it| matches!(ty, SqlType::Time(_)) || !is_ambiguous(text, it)))
        .or(plain)
        .ok_or("write a real date with the year first, as in `2026-01-31` or `2026-01-31 23:59:59`")?;
    let date = moment.date.unwrap_or(Moment::BASE_DATE);
    let instant = date.and_time(moment.time) - TimeDelta::minutes(moment.offset_minutes.unwrap_or(0).into());
    match ty {
        SqlType::DateTime if date.year() < 1753 => {
            Err("`datetime` starts in 1753; cast the text to `datetime2` or `date`")
        }
        SqlType::SmallDateTime if date.year() < 1900 || moment.date >= NaiveDate::from_ymd_opt(2079, 6, 7) => {
            Err("`smalldatetime` runs from 1900 to June 2079; cast the text to `datetime2` or `date`")
        }
        SqlType::DateTimeOffset(_) if !(1..=9999).contains(&instant.year()) => {
            Err("in UTC it must lie in the years 1 to 9999")
        }
        _ if is_coarse && (moment.offset_minutes.is_some() || moment.time.nanosecond() % 1_000_000 != 0) => Err(
            "this type has no offset and at most three digits of a second; cast the text to `datetimeoffset` or `datetime2`",
        ),
        SqlType::Time(digits) | SqlType::DateTime2(digits) | SqlType::DateTimeOffset(digits) => {
            Ok(rounded(moment, date, digits, ty).unwrap_or(moment))
        }
        _ => Ok(moment),
    }
}

/// Whether a server of another language would exchange the day and the month, as in `1/2/2026`.
fn is_ambiguous(text: &str, moment: &Moment) -> bool {
    let has_name =
        text.to_ascii_uppercase().replace("AM", "").replace("PM", "").matches(char::is_alphabetic).count() > 2;
    let first = text.split(['/', '-', '.']).next().and_then(|start| start.split_whitespace().next_back());
    let starts_short = first.is_some_and(|first| first.len() < 4 && first.bytes().all(|byte| byte.is_ascii_digit()));
    // A short year could also stand first, as in `1/1/21`.
    let has_one_reading = |date: NaiveDate| {
        date.day() > 12 || date.day() == date.month() && text.contains(&format!("{:04}", date.year()))
    };
    !has_name && starts_short && moment.date.is_some_and(|date| !has_one_reading(date))
}

/// Rounding never takes a `time` past midnight, nor another type past the year 9999.
fn rounded(moment: Moment, date: NaiveDate, digits: u8, ty: SqlType) -> Option<Moment> {
    let step = 10_u32.pow(9_u32.checked_sub(digits.into())?);
    let excess = i64::from(moment.time.nanosecond() % step);
    let down = date.and_time(moment.time) - TimeDelta::nanoseconds(excess);
    let up = down + TimeDelta::nanoseconds(step.into());
    let is_at_end = if matches!(ty, SqlType::Time(_)) { up.time() == NaiveTime::MIN } else { up.year() > 9999 };
    let nearest = if 2 * excess >= step.into() && !is_at_end { up } else { down };
    Some(Moment {
        date: moment.date.map(|_| nearest.date()).or((nearest.date() != date).then(|| nearest.date())),
        time: nearest.time(),
        ..moment
    })
}
