//! Values to and from the `duckdb` crate's types.

use chrono::{DateTime, NaiveDate, NaiveDateTime};
use duckdb::types::{TimeUnit, Value as DuckValue};

use crate::driver::Rows;
use crate::value::Value;

pub fn bound(value: &Value) -> DuckValue {
    match value {
        Value::Null => DuckValue::Null,
        Value::Bit(bit) => DuckValue::Boolean(*bit),
        Value::Integer(number) => DuckValue::BigInt(*number),
        Value::Real(number) => DuckValue::Float(*number),
        Value::Float(number) => DuckValue::Double(*number),
        Value::Binary(bytes) => DuckValue::Blob(bytes.clone()),
        // Generated SQL casts every parameter, and these cast from their text exactly.
        Value::Decimal { .. }
        | Value::Text(_)
        | Value::Guid(_)
        | Value::Date(_)
        | Value::Time(_)
        | Value::DateTime(_)
        | Value::DateTimeOffset(_) => DuckValue::Text(value.to_string()),
    }
}

pub fn rows(statement: &mut duckdb::Statement, values: Vec<DuckValue>) -> duckdb::Result<Rows> {
    let rows = statement.query_map(duckdb::params_from_iter(values), |row| {
        (0..row.as_ref().column_count()).map(|column| row.get(column).map(read)).collect()
    })?;
    rows.collect()
}

pub fn read(value: DuckValue) -> Value {
    let value = match value {
        DuckValue::Text(text) | DuckValue::Enum(text) => return Value::Text(text),
        DuckValue::Blob(bytes) => return Value::Binary(bytes),
        other => other,
    };
    let converted = match &value {
        DuckValue::Null => Some(Value::Null),
        DuckValue::Boolean(bit) => Some(Value::Bit(*bit)),
        DuckValue::TinyInt(number) => Some(Value::Integer((*number).into())),
        DuckValue::UTinyInt(number) => Some(Value::Integer((*number).into())),
        DuckValue::SmallInt(number) => Some(Value::Integer((*number).into())),
        DuckValue::USmallInt(number) => Some(Value::Integer((*number).into())),
        DuckValue::Int(number) => Some(Value::Integer((*number).into())),
        DuckValue::UInt(number) => Some(Value::Integer((*number).into())),
        DuckValue::BigInt(number) => Some(Value::Integer(*number)),
        DuckValue::UBigInt(number) => Some(huge((*number).into())),
        DuckValue::HugeInt(number) => Some(huge(*number)),
        DuckValue::Float(number) => Some(Value::Real(*number)),
        DuckValue::Double(number) => Some(Value::Float(*number)),
        DuckValue::Decimal(number) => Some(Value::Decimal { digits: number.value(), scale: number.scale() }),
        DuckValue::Date32(days) => NaiveDate::from_epoch_days(*days).map(Value::Date),
        DuckValue::Time64(unit, time) => {
            instant(*unit, *time).filter(|at| at.date().to_epoch_days() == 0).map(|at| Value::Time(at.time()))
        }
        // The largest numbers stand for the infinities.
        DuckValue::Timestamp(unit, time) if time.unsigned_abs() < i64::MAX.unsigned_abs() => {
            instant(*unit, *time).map(Value::DateTime)
        }
        _ => None,
    };
    converted.unwrap_or_else(|| Value::Text(format!("{value:?}")))
}

fn instant(unit: TimeUnit, count: i64) -> Option<NaiveDateTime> {
    let instant = match unit {
        TimeUnit::Second => DateTime::from_timestamp(count, 0),
        TimeUnit::Millisecond => DateTime::from_timestamp_millis(count),
        TimeUnit::Microsecond => DateTime::from_timestamp_micros(count),
        TimeUnit::Nanosecond => Some(DateTime::from_timestamp_nanos(count)),
    };
    instant.map(|instant| instant.naive_utc())
}

fn huge(digits: i128) -> Value {
    i64::try_from(digits).map_or(Value::Decimal { digits, scale: 0 }, Value::Integer)
}
