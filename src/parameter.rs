//! The Rust types that a load takes as parameters, and the values that no engine could hold.

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Timelike, Utc};
use crono_core::model::{Length, SqlType};
use rust_decimal::Decimal;
use uuid::Uuid;

use crate::value::Value;

/// A type that can be bound to `@name`.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be a parameter of a load")]
pub trait Parameter {
    /// The value to bind.
    fn value(&self) -> Value;
}

macro_rules! parameters {
    ($($ty:ty: |$value:ident| $conversion:expr;)*) => {$(
        impl Parameter for $ty {
            fn value(&self) -> Value {
                let $value = self;
                $conversion
            }
        }
    )*};
}

parameters! {
    bool: |bit| Value::Bit(*bit);
    u8: |number| Value::Integer((*number).into());
    i16: |number| Value::Integer((*number).into());
    i32: |number| Value::Integer((*number).into());
    i64: |number| Value::Integer(*number);
    f32: |number| Value::Real(*number);
    f64: |number| Value::Float(*number);
    str: |text| Value::Text(text.to_owned());
    String: |text| Value::Text(text.clone());
    [u8]: |bytes| Value::Binary(bytes.to_vec());
    Vec<u8>: |bytes| Value::Binary(bytes.clone());
    Decimal: |number| Value::Decimal { digits: number.normalize().mantissa(), scale: number.normalize().scale() as u8 };
    Uuid: |guid| Value::Guid(*guid);
    NaiveDate: |date| Value::Date(*date);
    NaiveTime: |time| Value::Time(*time);
    NaiveDateTime: |instant| Value::DateTime(*instant);
    DateTime<Utc>: |instant| Value::DateTime(instant.naive_utc());
    DateTime<FixedOffset>: |instant| Value::DateTimeOffset(*instant);
}

impl<T: Parameter + ?Sized> Parameter for &T {
    fn value(&self) -> Value {
        T::value(self)
    }
}

impl<T: Parameter> Parameter for Option<T> {
    fn value(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::value)
    }
}

/// What to pass instead, if `ty` cannot hold the value as it is.
pub fn misfit(value: &Value, ty: SqlType) -> Option<String> {
    let in_range = |date: NaiveDate| (1..=9999).contains(&date.year());
    let is_leap_second = |time: NaiveTime| time.nanosecond() >= 1_000_000_000;
    // A `.sql` file may declare a length, to which SQL Server would cut the value without a word.
    let too_long = |length: usize, unit: &str| match ty.length()? {
        Length::Of(most) if length > most.into() => {
            Some(format!("pass at most {most} {unit}, or declare a longer type"))
        }
        _ => None,
    };
    let help = match value {
        Value::Text(text) => return too_long(text.encode_utf16().count(), "characters"),
        Value::Binary(bytes) => return too_long(bytes.len(), "bytes"),
        Value::Real(number) if !number.is_finite() => "pass a finite number",
        Value::Float(number) if !number.is_finite() => "pass a finite number",
        Value::Decimal { digits, scale } => {
            let (precision, kept) = ty.digits()?;
            let length = digits.unsigned_abs().checked_ilog10().map_or(0, |log| log + 1);
            let fits = *scale <= kept && length <= u32::from(precision - kept + scale);
            return (!fits).then(|| {
                format!(
                    "pass at most {} whole digits and {kept} decimals, as `round_dp({kept})` leaves",
                    precision - kept
                )
            });
        }
        Value::Date(date) if !in_range(*date) => "pass a date in the years 1 to 9999",
        Value::Time(time) if is_leap_second(*time) => "pass a time that is not a leap second",
        Value::DateTime(instant) => {
            return misfit(&Value::Date(instant.date()), ty).or(misfit(&Value::Time(instant.time()), ty));
        }
        Value::DateTimeOffset(instant) => match instant.offset().local_minus_utc() {
            seconds if seconds % 60 != 0 || seconds.abs() > 14 * 3600 => {
                "pass an offset of whole minutes, within 14 hours"
            }
            _ => {
                return misfit(&Value::DateTime(instant.naive_utc()), ty)
                    .or_else(|| misfit(&Value::Date(instant.date_naive()), ty));
            }
        },
        _ => return None,
    };
    Some(help.to_owned())
}
