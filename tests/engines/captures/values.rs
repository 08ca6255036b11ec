//! Whether a value is the one that was captured, which is written in another way.

use chrono::{NaiveDate, NaiveDateTime};
use crono_core::model::{Family, SqlType};
use regex_lite::Regex;

pub fn is_same(actual: &str, expected: &str, ty: SqlType) -> bool {
    let numbers = actual.parse::<f64>().ok().zip(expected.parse::<f64>().ok());
    match (ty.family(), numbers) {
        (Family::Integer | Family::Text, _) => actual == expected,
        // A long fraction was captured through a double.
        (Family::Float | Family::Decimal | Family::Money, Some((actual, expected))) => {
            (actual - expected).abs() <= if ty == SqlType::Real { 1e-7 } else { 2e-15 } * expected.abs()
        }
        (Family::Bit, _) => [actual, expected]
            .map(|it| it.replace("true", "1").replace("false", "0"))
            .windows(2)
            .all(|it| it[0] == it[1]),
        (Family::Date | Family::Time, _) => {
            actual == expected || instant(actual, ty).is_some_and(|it| Some(it) == instant(expected, ty))
        }
        _ => actual.eq_ignore_ascii_case(expected),
    }
}

/// A `datetimeoffset` is compared in UTC.
fn instant(text: &str, ty: SqlType) -> Option<NaiveDateTime> {
    let text = if ty.family() == Family::Time {
        format!("1900-01-01 {}", text.trim_start_matches("1900-01-01 "))
    } else {
        text.replace('T', " ")
    };
    let (local, rest) = match NaiveDateTime::parse_and_remainder(&text, "%Y-%m-%d %H:%M:%S%.f") {
        Ok(found) => found,
        Err(_) => (NaiveDate::parse_from_str(&text, "%Y-%m-%d").ok()?.into(), ""),
    };
    Some(rest.trim().parse::<chrono::FixedOffset>().map_or(local, |offset| local - offset))
}

/// Whether the difference is the seventh digit of a second, or comes from a character beyond U+FFFF.
pub fn is_stored_otherwise(actual: &str, expected: &str, expression: &str) -> bool {
    let six_digits = |text: &str| {
        let (start, fraction) = text.rsplit_once('.').unwrap_or((text, ""));
        let digits = fraction.bytes().take_while(u8::is_ascii_digit).count();
        format!("{start}.{:0<6}{}", &fraction[..digits.min(6)], &fraction[digits..])
    };
    let has_seventh_digit = Regex::new(r":\d\d\.\d{6}[1-9]").unwrap().is_match(expression);
    let is_time = expected.contains(':');
    // A comparison, a difference or a rounding of such a time cannot know that digit either.
    let depends_on_it = has_seventh_digit
        && Regex::new(r"(?i)\(7\)\) (AS \w+\(6|[<=>])|DATEDIFF\w*\(nano").unwrap().is_match(expression);
    is_time && six_digits(actual) == six_digits(expected)
        || depends_on_it
        || expression.chars().any(|c| c.len_utf16() > 1)
}

/// SQL Server gives a choice that is made at compile time the length of just that branch.
pub fn is_folded_choice(expression: &str, ty: SqlType, expected: &str) -> bool {
    let is_choice = ["CASE", "IIF", "COALESCE"].iter().any(|word| expression.to_uppercase().starts_with(word));
    let (name, size) = expected.trim_end_matches(')').split_once('(').unwrap_or((expected, ""));
    is_choice
        && size
            .parse()
            .is_ok_and(|size| SqlType::named(name, &[], size).is_ok_and(|shorter| ty.is_text() && ty.holds(shorter)))
}
