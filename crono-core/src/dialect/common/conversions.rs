//! What a conversion needs, whichever engine spells it out.

use crate::model::{Length, SqlType};

/// Takes a text, a pattern and its replacement, in which `\1` is the first group. Returns SQL that replaces every match.
pub type Replacer = fn(&str, &str, &str) -> String;

/// Is the [`Replacer`] of DuckDB and PostgreSQL.
pub fn replaced(text: &str, pattern: &str, replacement: &str) -> String {
    format!("regexp_replace({text}, '{pattern}', '{replacement}', 'g')")
}

pub fn integer_bytes(ty: SqlType) -> usize {
    match ty {
        SqlType::Bit | SqlType::TinyInt => 1,
        SqlType::SmallInt => 2,
        SqlType::Int => 4,
        _ => 8,
    }
}

/// Whether the text of every value of this type fits in that many characters.
pub fn needs_no_cut(from: SqlType, size: u16) -> bool {
    let widest = from.digits().map(|(precision, _)| Length::Of(u16::from(precision) + 3)).or(from.length());
    widest.is_some_and(|widest| widest <= Length::Of(size))
}

/// Whether a date or a time keeps its microseconds as they are when it becomes a `to`.
pub fn needs_no_rounding(from: SqlType, to: SqlType) -> bool {
    let keeps_digits = from.second_digits().is_some() && from.second_digits() <= to.second_digits();
    match to {
        SqlType::DateTime => matches!(from, SqlType::Date | SqlType::SmallDateTime | SqlType::DateTime),
        SqlType::SmallDateTime => from == SqlType::Date,
        SqlType::Date => true,
        _ => keeps_digits || to.second_digits() >= Some(6),
    }
}
