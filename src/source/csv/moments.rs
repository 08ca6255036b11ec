//! Dates and times as people write them.

use chrono::{FixedOffset, Month, NaiveDate, NaiveTime, Weekday};
use crono_core::model::DateOrder;

use crate::value::Value;

/// A date, a time or both. A year of two digits needs `first_year`, that of its hundred.
pub fn read(text: &str, order: DateOrder, first_year: Option<u16>) -> Option<Value> {
    let Some(colon) = text.find(':') else { return date(text, order, first_year).map(Value::Date) };
    let (day, clock) = text.split_at(text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let (time, offset) = time(clock)?;
    if day.is_empty() {
        return offset.is_none().then_some(Value::Time(time));
    }
    let instant = date(day.strip_suffix(['T', 't', ' '])?, order, first_year)?.and_time(time);
    match offset {
        Some(offset) => instant.and_local_timezone(offset).single().map(Value::DateTimeOffset),
        None => Some(Value::DateTime(instant)),
    }
}

fn number<T: std::str::FromStr>(digits: &str, lengths: std::ops::RangeInclusive<usize>) -> Option<T> {
    digits.parse().ok().filter(|_| lengths.contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit()))
}

fn date(text: &str, order: DateOrder, first_year: Option<u16>) -> Option<NaiveDate> {
    let is_weekday = |word: &&str| word.starts_with(char::is_alphabetic) && word.parse::<Weekday>().is_ok();
    let mut words = text.split(['-', '/', '.', ' ', ',']).filter(|word| !word.is_empty()).skip_while(is_weekday);
    let is_name = |word: &str| word.starts_with(char::is_alphabetic);
    let (year, month, day) = match [words.next()?, words.next().unwrap_or(""), words.next().unwrap_or("")] {
        _ if words.next().is_some() || text.starts_with('-') => return None,
        [digits, "", ""] if digits.len() == 8 => (digits.get(..4)?, digits.get(4..6)?, digits.get(6..)?),
        [month, day, year] if is_name(month) => (year, month, day),
        [year, month, day] if number::<u16>(year, 4..=4).is_some() => (year, month, day),
        [day, month, year] if is_name(month) || order == DateOrder::DayFirst => (year, month, day),
        [month, day, year] => (year, month, day),
    };
    let year = number(year, 4..=4).or_else(|| {
        let first = i32::from(first_year?);
        Some(first + (number::<i32>(year, 2..=2)? - first).rem_euclid(100))
    })?;
    let named =
        || if month.eq_ignore_ascii_case("sept") { Some(Month::September) } else { month.parse::<Month>().ok() };
    let month = number(month, 1..=2).or_else(|| Some(named()?.number_from_month()))?;
    let day = ["st", "nd", "rd", "th"].iter().find_map(|ending| day.strip_suffix(ending)).unwrap_or(day);
    NaiveDate::from_ymd_opt(year, month, number(day, 1..=2)?)
}

fn time(text: &str) -> Option<(NaiveTime, Option<FixedOffset>)> {
    let (clock, rest) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(text.len()));
    let (clock, fraction) = clock.split_once(['.', ',']).unwrap_or((clock, "0"));
    let mut parts = clock.split(':');
    let (hour, minute): (u32, u32) = (number(parts.next()?, 1..=2)?, number(parts.next()?, 2..=2)?);
    let second = parts.next().map_or((fraction == "0").then_some(0), |second| number(second, 2..=2))?;
    let nanosecond = number::<u32>(fraction, 1..=9)? * 10_u32.pow(9 - fraction.len() as u32);

    let rest = rest.trim().to_ascii_lowercase();
    let half = [("am", 0), ("a.m.", 0), ("pm", 12), ("p.m.", 12)].into_iter().find(|(word, _)| rest.starts_with(word));
    let (hour, zone) = match half {
        Some((word, hours)) => ((1..=12).contains(&hour).then_some(hour % 12 + hours)?, rest[word.len()..].trim()),
        None => (hour, &rest[..]),
    };
    let time = NaiveTime::from_hms_nano_opt(hour, minute, second, nanosecond).filter(|_| parts.next().is_none())?;
    Some((time, if zone.is_empty() { None } else { Some(offset(zone)?) }))
}

fn offset(zone: &str) -> Option<FixedOffset> {
    let zone = ["z", "utc", "gmt"].iter().find_map(|name| zone.strip_prefix(name)).unwrap_or(zone);
    if zone.is_empty() {
        return FixedOffset::east_opt(0);
    }
    let digits = zone.strip_prefix(['+', '-'])?;
    let (hours, minutes) = digits.split_once(':').or_else(|| digits.split_at_checked(2))?;
    let minutes = if minutes.is_empty() { 0 } else { number::<i32>(minutes, 2..=2).filter(|minutes| *minutes < 60)? };
    let size = Some(number::<i32>(hours, 1..=2)? * 60 + minutes).filter(|minutes| *minutes <= 14 * 60)?;
    FixedOffset::east_opt(size * if zone.starts_with('-') { -60 } else { 60 })
}
