//! A value on its way to or from an engine.

use std::fmt;

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime};
use uuid::Uuid;

#[allow(missing_docs)]
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Bit(bool),
    Integer(i64),
    Real(f32),
    Float(f64),
    /// `digits` times ten to the power of minus `scale`. `rust_decimal` stops at 28 digits.
    Decimal {
        digits: i128,
        scale: u8,
    },
    Text(String),
    Binary(Vec<u8>),
    Guid(Uuid),
    Date(NaiveDate),
    Time(NaiveTime),
    DateTime(NaiveDateTime),
    DateTimeOffset(DateTime<FixedOffset>),
}

impl Value {
    pub(crate) fn integer(&self) -> Option<i64> {
        if let Self::Integer(number) = self { Some(*number) } else { None }
    }

    pub(crate) fn count(&self) -> Option<u64> {
        u64::try_from(self.integer()?).ok()
    }

    pub(crate) fn is_true(&self) -> bool {
        matches!(self, Self::Bit(true)) || self.integer().is_some_and(|number| number != 0)
    }

    pub(crate) fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// DuckDB gives one as text.
    pub(crate) fn guid(&self) -> Option<Uuid> {
        if let Self::Guid(guid) = self { Some(*guid) } else { self.text()?.parse().ok() }
    }

    pub(crate) fn date_time(&self) -> Option<NaiveDateTime> {
        if let Self::DateTime(instant) = self { Some(*instant) } else { None }
    }

    /// Returns any date as an instant in UTC. A day counts from its start.
    pub(crate) fn instant(&self) -> Option<NaiveDateTime> {
        match self {
            Self::Date(day) => Some(day.and_time(NaiveTime::MIN)),
            Self::DateTimeOffset(instant) => Some(instant.naive_utc()),
            other => other.date_time(),
        }
    }

    /// Returns the value as it would be written in SQL, cut short if it is long.
    pub(crate) fn quoted(&self) -> String {
        const SHOWN: usize = 80;
        let text = self.to_string();
        let shown: String = text
            .chars()
            .take(SHOWN)
            .map(|c| if c.is_control() { c.escape_default().collect() } else { c.to_string() })
            .collect();
        let shown = if text.chars().nth(SHOWN).is_some() { shown + "..." } else { shown };
        match self {
            Self::Null
            | Self::Bit(_)
            | Self::Integer(_)
            | Self::Real(_)
            | Self::Float(_)
            | Self::Decimal { .. }
            | Self::Binary(_) => shown,
            _ => format!("'{}'", shown.replace('\'', "''")),
        }
    }
}

/// The bytes that these digits stand for.
pub fn hexadecimal(digits: &str) -> Option<Vec<u8>> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let byte = |pair: &[u8]| u8::try_from(digit(*pair.first()?)? * 16 + digit(*pair.get(1)?)?).ok();
    digits.as_bytes().chunks(2).map(byte).collect()
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => write!(f, "NULL"),
            Self::Bit(bit) => write!(f, "{}", u8::from(*bit)),
            Self::Integer(number) => write!(f, "{number}"),
            Self::Real(number) => write!(f, "{number}"),
            Self::Float(number) => write!(f, "{number}"),
            Self::Decimal { digits, scale } => {
                let scale = usize::from(*scale);
                let text = format!("{:0width$}", digits.unsigned_abs(), width = scale + 1);
                let (whole, fraction) = text.split_at(text.len() - scale);
                let fraction = fraction.trim_end_matches('0');
                write!(
                    f,
                    "{}{whole}{}{fraction}",
                    if *digits < 0 { "-" } else { "" },
                    if fraction.is_empty() { "" } else { "." }
                )
            }
            Self::Text(text) => write!(f, "{text}"),
            Self::Binary(bytes) => {
                write!(f, "0x{}", bytes.iter().map(|byte| format!("{byte:02X}")).collect::<String>())
            }
            Self::Guid(guid) => write!(f, "{guid}"),
            Self::Date(date) => write!(f, "{date}"),
            Self::Time(time) => write!(f, "{time}"),
            Self::DateTime(instant) => write!(f, "{instant}"),
            Self::DateTimeOffset(instant) => write!(f, "{}{}", instant.naive_local(), instant.offset()),
        }
    }
}
