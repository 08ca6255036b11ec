//! SQL Server's conversions, spelled out for DuckDB.

mod styles;

use super::DUCKDB as SQL;
use crate::dialect::common::date_text::{last_instant, rounding_up};
use crate::dialect::common::styles::with_long_exponent;
use crate::dialect::common::{integer_bytes, needs_no_cut, needs_no_rounding, replaced};
use crate::dialect::writer::Fragment;
use crate::functions::date_text::Reading;
use crate::model::{Family, Length, SqlType};
pub use styles::styled;

pub fn cast(value: impl std::fmt::Display, ty: SqlType) -> String {
    format!("CAST({value} AS {})", SQL.type_name(ty))
}

/// DuckDB stores these types in ones that hold far more.
pub fn in_range(value: String, ty: SqlType) -> String {
    match ty {
        SqlType::SmallMoney => format!("crono_in_range({value}, 214748.3647)"),
        SqlType::DateTime => format!("crono_in_years({value}, 1753, 9999)"),
        SqlType::SmallDateTime => format!("crono_small_datetime({value})"),
        _ => value,
    }
}

pub fn convert(value: Fragment, from: SqlType, to: SqlType) -> Fragment {
    // DuckDB stores these as text.
    let from = if from.family() == Family::Opaque { SqlType::LONG_TEXT } else { from };
    let text = match to.family() {
        Family::Text | Family::Xml => return sized_text(as_text(value, from, to), from, to),
        Family::Binary => as_binary(&value, from, to),
        Family::Date | Family::Time => return as_moment(value, from, to),
        Family::Bit if from.is_text() => {
            format!(
                "CASE lower(trim({value})) WHEN 'true' THEN true WHEN 'false' THEN false ELSE crono_read_integer({value}) <> 0 END"
            )
        }
        Family::Bit => format!("({} <> 0)", as_number(value, from, SqlType::Float).operand()),
        Family::Guid if from.family() == Family::Binary => {
            cast(reorder_guid(&format!("rpad(hex({value}), 32, '0')")), to)
        }
        Family::Guid if from.is_text() => cast(format!("crono_read_guid({value})"), to),
        Family::Guid | Family::Opaque => cast(value, to),
        Family::Integer | Family::Money | Family::Decimal | Family::Float => {
            in_range(cast(as_number(value, from, to), to), to)
        }
    };
    Fragment::atom(text)
}

/// A number that DuckDB's own cast, which rounds, takes the rest of the way.
fn as_number(value: Fragment, from: SqlType, to: SqlType) -> Fragment {
    Fragment::atom(match (from.family(), to.family()) {
        (Family::Decimal | Family::Float, Family::Integer) => format!("trunc({value})"),
        (Family::Text, Family::Integer) => format!("crono_read_integer({value})"),
        (Family::Text, Family::Money) => {
            format!(
                "crono_read_number(regexp_replace(regexp_replace({value}, '[\\p{{Sc}}, ]', '', 'g'), '^[+-]?[.]?$', '0'), '')"
            )
        }
        (Family::Text, Family::Float) => format!(
            "crono_finite(CAST(crono_read_number(translate(ltrim(regexp_replace({value}, '^ *$', '0'), ' ' || chr(9)), 'dD', 'ee'), '([eE][+-]?\\d+)?') AS DOUBLE))"
        ),
        (Family::Text, _) => format!("crono_read_number({value}, '')"),
        (Family::Date, Family::Integer) => format!("round(crono_days({value}))"),
        (Family::Date, _) => format!("crono_days({value})"),
        (Family::Binary, _) => {
            let digits = 2 * integer_bytes(to);
            let bits = format!("CAST(unhex(right(repeat('0', {digits}) || hex({value}), {digits})) AS BIT)");
            cast(bits, if to.family() == Family::Integer { to } else { SqlType::BigInt })
        }
        _ => return value,
    })
}

fn as_text(value: Fragment, from: SqlType, to: SqlType) -> Fragment {
    let clock = |value: &str, format: &str, digits: u8, width: u8| {
        let width = width + if digits == 0 { 0 } else { digits + 1 };
        format!("left(strftime({value}, '{format}.%f') || '0', {width})")
    };
    Fragment::atom(match from {
        SqlType::Bit => format!("CAST(CAST({value} AS INTEGER) AS VARCHAR)"),
        SqlType::Decimal { .. } => format!("crono_decimal_text({value})"),
        SqlType::Money | SqlType::SmallMoney => format!("CAST(CAST({value} AS DECIMAL(19,2)) AS VARCHAR)"),
        SqlType::Real | SqlType::Float => {
            with_long_exponent(&format!("printf('%g', crono_above_tie({value}))"), replaced)
        }
        SqlType::DateTime | SqlType::SmallDateTime => {
            format!("regexp_replace(strftime({value}, '%b %d %Y %I:%M%p'), ' 0(\\d[ :])', '  \\1', 'g')")
        }
        SqlType::DateTime2(digits) => clock(&value.to_string(), "%Y-%m-%d %H:%M:%S", digits, 19),
        SqlType::DateTimeOffset(digits) => {
            format!("({} || ' +00:00')", clock(&format!("timezone('UTC', {value})"), "%Y-%m-%d %H:%M:%S", digits, 19))
        }
        SqlType::Time(digits) => clock(&format!("DATE '1900-01-01' + {}", value.operand()), "%H:%M:%S", digits, 8),
        SqlType::UniqueIdentifier => format!("upper(CAST({value} AS VARCHAR))"),
        _ if from.family() == Family::Binary && to.is_unicode() => format!("crono_wide_text({value})"),
        _ if from.family() == Family::Binary => format!("crono_narrow_text({value})"),
        _ if from.is_text() || from == SqlType::Xml => return value,
        _ => format!("CAST({value} AS VARCHAR)"),
    })
}

/// Text is cut silently, a number is not, and a fixed length is padded.
fn sized_text(text: Fragment, from: SqlType, to: SqlType) -> Fragment {
    let Some(Length::Of(size)) = to.length() else { return text };
    let sized = match from.family() {
        _ if needs_no_cut(from, size) => text,
        Family::Integer if from != SqlType::BigInt && !to.is_unicode() => {
            Fragment::atom(format!("crono_fit_or_star({text}, {size})"))
        }
        _ if from.is_number() || from == SqlType::UniqueIdentifier => {
            Fragment::atom(format!("crono_fit({text}, {size})"))
        }
        _ => Fragment::atom(format!("left({text}, {size})")),
    };
    match to {
        SqlType::Char(_) | SqlType::NChar(_) => Fragment::atom(format!("rpad({sized}, {size}, ' ')")),
        _ => sized,
    }
}

/// A GUID's first three groups are stored with their bytes reversed.
fn reorder_guid(digits: &str) -> String {
    format!("regexp_replace({digits}, '^(..)(..)(..)(..)(..)(..)(..)(..)', '\\4\\3\\2\\1\\6\\5\\8\\7')")
}

fn as_binary(value: &Fragment, from: SqlType, to: SqlType) -> String {
    let digits = match from.family() {
        Family::Binary if to.holds(from) && (from.length() == to.length() || !matches!(to, SqlType::Binary(_))) => {
            return value.operand();
        }
        Family::Binary => format!("hex({value})"),
        Family::Guid => reorder_guid(&format!("replace(CAST({value} AS VARCHAR), '-', '')")),
        Family::Bit => format!("lpad(hex(CAST({value} AS INTEGER)), 2, '0')"),
        Family::Integer => format!("right(lpad(hex(CAST({value} AS BIGINT)), 16, '0'), {})", 2 * integer_bytes(from)),
        _ if from.is_unicode() || from == SqlType::Xml => format!("crono_wide_digits({value})"),
        _ => format!("crono_narrow_digits({value})"),
    };
    // Numbers are cut and padded on the left, and everything else on the right.
    let size = |bytes: u16| 2 * u32::from(bytes);
    let sized = match (to, to.length(), from.is_number()) {
        (SqlType::Binary(n), _, true) => format!("right(repeat('0', {0}) || {digits}, {0})", size(n)),
        (SqlType::Binary(n), _, false) => format!("rpad({digits}, {}, '0')", size(n)),
        (_, Some(Length::Of(n)), true) => format!("right({digits}, {})", size(n)),
        (_, Some(Length::Of(n)), false) => format!("left({digits}, {})", size(n)),
        _ => digits,
    };
    format!("unhex({sized})")
}

/// Goes through a plain timestamp, in which rounding is simple.
fn as_moment(value: Fragment, from: SqlType, to: SqlType) -> Fragment {
    let is_exact = needs_no_rounding(from, to);
    if is_exact && SQL.stored_type(from) == SQL.stored_type(to) {
        return value;
    }
    let timestamp = match from {
        SqlType::Date => format!("CAST({value} AS TIMESTAMP)"),
        SqlType::Time(_) => format!("(DATE '1900-01-01' + {})", value.operand()),
        SqlType::DateTimeOffset(_) => format!("timezone('UTC', {value})"),
        _ if from.is_text() => return read_moment(&value, to, 0),
        _ if from.is_number() => {
            format!("(TIMESTAMP '1900-01-01' + to_microseconds(CAST(CAST({value} AS DOUBLE) * 86400000000 AS BIGINT)))")
        }
        _ => value.operand(),
    };
    let rounded = match (to, to.second_digits()) {
        _ if is_exact => timestamp,
        (SqlType::DateTime, _) => format!("crono_datetime({timestamp})"),
        (SqlType::SmallDateTime, _) => format!("crono_round_time(crono_datetime({timestamp}), 60000000)"),
        (_, digits) => {
            format!("crono_round_time({timestamp}, {})", 10_u32.pow(6_u32.saturating_sub(digits.unwrap_or(6).into())))
        }
    };
    Fragment::atom(match to {
        SqlType::DateTime if from != SqlType::SmallDateTime => in_range(rounded, to),
        SqlType::SmallDateTime => in_range(rounded, to),
        SqlType::Date | SqlType::Time(_) => cast(rounded, to),
        SqlType::DateTimeOffset(_) => format!("timezone('UTC', {rounded})"),
        _ => rounded,
    })
}

fn read_moment(text: &Fragment, to: SqlType, style: u8) -> Fragment {
    let has_offset = matches!(to, SqlType::DateTimeOffset(_));
    let mut instant = format!("{}({text}, {has_offset})", Reading::of(to, style).helper());
    if has_offset {
        instant = format!("crono_in_years({instant}, 1, 9999)");
    }
    if let SqlType::Time(digits) | SqlType::DateTime2(digits) | SqlType::DateTimeOffset(digits) = to {
        let day = if to.family() == Family::Time { "1900-01-01" } else { "9999-12-31" };
        if to.family() == Family::Time {
            instant = format!("DATE '{day}' + CAST({instant} AS TIME)");
        }
        if let Some(pattern) = rounding_up(digits) {
            instant = format!("{instant} + crono_microsecond_if({text}, '{pattern}')");
        }
        instant = format!("crono_at_most({instant}, {})", last_instant(day, digits));
    }
    as_moment(Fragment::atom(instant), SqlType::INSTANT, to)
}
