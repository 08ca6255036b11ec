//! SQL Server's conversions, spelled out for Trino.

mod moments;
mod styles;

use std::fmt::Display;

use super::TRINO as SQL;
use crate::dialect::common::styles::with_long_exponent;
use crate::dialect::common::{integer_bytes, needs_no_cut};
use crate::dialect::writer::Fragment;
use crate::model::{Family, Length, SqlType};
pub use styles::styled;

pub fn cast(value: impl Display, ty: SqlType) -> String {
    format!("CAST({value} AS {})", SQL.type_name(ty))
}

/// Trino replaces every match, and names a group as in `$1`.
pub fn replaced(text: &str, pattern: &str, replacement: &str) -> String {
    format!("regexp_replace({text}, '{pattern}', '{}')", replacement.replace('\\', "$"))
}

/// Iceberg stores these types in ones that hold far more.
pub fn in_range(value: String, ty: SqlType) -> String {
    match ty {
        SqlType::TinyInt => format!("crono_in_range({value}, 0, 255)"),
        SqlType::SmallInt => format!("crono_in_range({value}, -32768, 32767)"),
        SqlType::SmallMoney => format!("crono_in_range({value}, -214748.3648, 214748.3647)"),
        SqlType::Money => format!("crono_in_range({value}, -922337203685477.5808, 922337203685477.5807)"),
        SqlType::Real => format!("crono_finite({value})"),
        SqlType::DateTime => format!("crono_in_days({value}, '1753-01-01', '9999-12-31')"),
        SqlType::SmallDateTime => format!("crono_in_days({value}, '1900-01-01', '2079-06-06')"),
        _ => value,
    }
}

pub fn convert(value: Fragment, from: SqlType, to: SqlType) -> Fragment {
    let from = if from.family() == Family::Opaque { SqlType::LONG_TEXT } else { from };
    Fragment::atom(match (from.family(), to.family()) {
        (_, Family::Text | Family::Xml) => return sized_text(as_text(value, from, to), from, to),
        (_, Family::Date | Family::Time) => return moments::convert(value, from, to),
        (_, Family::Binary) => as_binary(&value, from, to),
        (Family::Text, Family::Bit) => format!("crono_read_bit({value})"),
        (Family::Decimal | Family::Money, Family::Bit) => format!("({} <> 0)", value.operand()),
        (_, Family::Bit) => format!("({} <> 0)", as_number(value, from, SqlType::Float).operand()),
        (Family::Binary, Family::Guid) => {
            cast(format!("from_hex(crono_reordered(rpad(to_hex({value}), 32, '0')))"), to)
        }
        (Family::Text, Family::Guid) => cast(format!("crono_read_guid({value})"), to),
        (_, Family::Guid | Family::Opaque) => cast(value, to),
        (Family::Integer, Family::Integer | Family::Money) if to.holds(from) => cast(value, to),
        (_, Family::Integer | Family::Money | Family::Decimal | Family::Float) => {
            in_range(cast(as_number(value, from, to), to), to)
        }
    })
}

/// Returns a number or its text, which Trino's own cast takes the rest of the way by rounding it.
fn as_number(value: Fragment, from: SqlType, to: SqlType) -> Fragment {
    Fragment::atom(match (from.family(), to.family()) {
        (Family::Decimal | Family::Float, Family::Integer) => format!("truncate({value})"),
        (Family::Float, Family::Decimal | Family::Money) => format!("crono_exact({})", cast(value, SqlType::Float)),
        (Family::Decimal | Family::Money, Family::Float) if from.digits() > Some((15, 15)) => {
            cast(value, SqlType::LONG_TEXT)
        }
        (Family::Text, Family::Integer) => format!("crono_read_integer({value})"),
        (Family::Text, Family::Money) => {
            format!(
                r"crono_read_number(regexp_replace(regexp_replace({value}, '[\p{{Sc}}, ]'), '\A[+-]?[.]?\z', '0'), '')"
            )
        }
        (Family::Text, Family::Float) => {
            let text = format!(r"translate(ltrim(regexp_replace({value}, '\A *\z', '0'), ' ' || chr(9)), 'dD', 'ee')");
            format!(r"crono_finite(CAST(crono_read_number({text}, '([eE][+-]?\d+)?') AS double))")
        }
        (Family::Text, _) => format!("crono_read_number({value}, '')"),
        (Family::Date, _) => format!("crono_days({value})"),
        (Family::Binary, _) => {
            let (digits, spare) = (2 * integer_bytes(to), 64 - 8 * integer_bytes(to));
            let bits = format!(
                "from_big_endian_64(from_hex(rpad({}, 16, '0')))",
                last_digits(&format!("to_hex({value})"), digits)
            );
            let shift = if to == SqlType::TinyInt { "bitwise_right_shift" } else { "bitwise_right_shift_arithmetic" };
            format!("{shift}({bits}, {spare})")
        }
        (Family::Bit, _) => cast(value, SqlType::Int),
        _ => return value,
    })
}

/// Cuts or pads hexadecimal digits on the left.
fn last_digits(digits: &str, count: usize) -> String {
    format!("reverse(rpad(reverse({digits}), {count}, '0'))")
}

fn as_text(value: Fragment, from: SqlType, to: SqlType) -> Fragment {
    Fragment::atom(match from.family() {
        Family::Text | Family::Xml | Family::Opaque => return value,
        Family::Bit => cast(cast(value, SqlType::Int), to),
        Family::Integer => cast(value, to),
        Family::Decimal => cast(cast(value, from), to),
        Family::Money => cast(format!("CAST({value} AS decimal(19,2))"), to),
        Family::Float => with_long_exponent(&format!("crono_general(crono_printed({value}, 6))"), replaced),
        Family::Date | Family::Time => styles::plain_moment_text(value, from),
        Family::Guid => format!("upper({})", cast(value, to)),
        Family::Binary if to.is_unicode() => format!("crono_wide_text({value})"),
        Family::Binary => format!("crono_narrow_text({value})"),
    })
}

/// Text is cut silently, a number is not, and a fixed length is padded.
fn sized_text(text: Fragment, from: SqlType, to: SqlType) -> Fragment {
    let Some(Length::Of(size)) = to.length() else { return text };
    let sized = match from.family() {
        _ if needs_no_cut(from, size) => text.operand(),
        Family::Integer if from != SqlType::BigInt && !to.is_unicode() => format!("crono_fit_or_star({text}, {size})"),
        _ if from.is_number() || from == SqlType::UniqueIdentifier => format!("crono_fit({text}, {size})"),
        _ => format!("substr({text}, 1, {size})"),
    };
    Fragment::atom(if matches!(to, SqlType::Char(_) | SqlType::NChar(_)) {
        format!("rpad({sized}, {size}, ' ')")
    } else {
        sized
    })
}

fn as_binary(value: &Fragment, from: SqlType, to: SqlType) -> String {
    let digits = match from.family() {
        Family::Binary => format!("to_hex({value})"),
        Family::Guid => format!("crono_reordered(to_hex(CAST({value} AS varbinary)))"),
        Family::Bit | Family::Integer => {
            format!("substr(to_hex(to_big_endian_64(CAST({value} AS bigint))), -{})", 2 * integer_bytes(from))
        }
        _ if from.is_unicode() || from == SqlType::Xml => format!("crono_wide_digits({value})"),
        _ => format!("crono_narrow_digits({value})"),
    };
    let Some(Length::Of(bytes)) = to.length() else { return format!("from_hex({digits})") };
    let size = 2 * usize::from(bytes);
    // Numbers are cut and padded on the left, and everything else on the right.
    let sized = match (to, from.is_number()) {
        (SqlType::Binary(_), true) => last_digits(&digits, size),
        (SqlType::Binary(_), false) => format!("rpad({digits}, {size}, '0')"),
        (_, true) => format!("crono_right({digits}, {size})"),
        (_, false) => format!("substr({digits}, 1, {size})"),
    };
    format!("from_hex({sized})")
}
