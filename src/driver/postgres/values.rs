//! Values to and from PostgreSQL.

use chrono::{NaiveDateTime, NaiveTime, SubsecRound};
use tokio_postgres::Row;
use tokio_postgres::types::{FromSql, Type};

use super::numeric_wire;
use crate::value::Value;

type Unreadable = Box<dyn std::error::Error + Send + Sync>;

/// Every value is bound as text, in a form that no setting affects, and its statement casts it.
/// Times are cut to the microsecond, since rounding could carry them into the next day.
pub fn bound(value: &Value) -> Option<String> {
    let instant = |instant: NaiveDateTime| instant.trunc_subsecs(6).to_string();
    Some(match value {
        Value::Null => return None,
        Value::Binary(_) => value.to_string().replacen('0', "\\", 1),
        Value::Time(time) => time.trunc_subsecs(6).to_string(),
        Value::DateTime(moment) => instant(*moment),
        Value::DateTimeOffset(moment) => instant(moment.naive_utc()) + "+00",
        Value::Bit(_)
        | Value::Integer(_)
        | Value::Real(_)
        | Value::Float(_)
        | Value::Decimal { .. }
        | Value::Text(_)
        | Value::Guid(_)
        | Value::Date(_) => value.to_string(),
    })
}

pub fn read(row: &Row) -> Result<Vec<Value>, tokio_postgres::Error> {
    (0..row.len()).map(|column| row.try_get(column).map(|Cell(value)| value)).collect()
}

/// A value that Crono has no form for comes as words, so that whoever refuses it can name its row.
pub fn read_or_describe(row: &Row, column: usize) -> Value {
    row.try_get(column).map_or_else(
        |_| {
            let ty = row.columns()[column].type_();
            Value::Text(match *ty {
                Type::NUMERIC => "NaN, infinity or over 38 digits".to_owned(),
                Type::TIME => "24:00:00".to_owned(),
                Type::DATE | Type::TIMESTAMP | Type::TIMESTAMPTZ => "infinity".to_owned(),
                _ => format!("a value of {ty}"),
            })
        },
        |Cell(value)| value,
    )
}

struct Cell(Value);

impl FromSql<'_> for Cell {
    fn from_sql(ty: &Type, raw: &[u8]) -> Result<Self, Unreadable> {
        Ok(Self(match *ty {
            Type::BOOL => Value::Bit(FromSql::from_sql(ty, raw)?),
            Type::INT2 => Value::Integer(i16::from_sql(ty, raw)?.into()),
            Type::INT4 => Value::Integer(i32::from_sql(ty, raw)?.into()),
            Type::INT8 => Value::Integer(FromSql::from_sql(ty, raw)?),
            Type::FLOAT4 => Value::Real(FromSql::from_sql(ty, raw)?),
            Type::FLOAT8 => Value::Float(FromSql::from_sql(ty, raw)?),
            Type::NUMERIC => {
                numeric_wire::read(raw).ok_or("a `numeric` is infinite, not a number, or longer than 38 digits")?
            }
            Type::BYTEA => Value::Binary(raw.to_vec()),
            Type::UUID => Value::Guid(FromSql::from_sql(ty, raw)?),
            Type::DATE => Value::Date(FromSql::from_sql(ty, raw)?),
            Type::TIME => Value::Time(time(i64::from_sql(ty, raw)?).ok_or("a `time` is 24:00:00")?),
            Type::TIMESTAMP => Value::DateTime(FromSql::from_sql(ty, raw)?),
            Type::TIMESTAMPTZ => Value::DateTimeOffset(FromSql::from_sql(ty, raw)?),
            // A version number comes first.
            Type::JSONB => Value::Text(FromSql::from_sql(ty, raw.get(1..).unwrap_or_default())?),
            Type::JSON | Type::XML => Value::Text(FromSql::from_sql(ty, raw)?),
            _ if <String as FromSql>::accepts(ty) || matches!(ty.kind(), tokio_postgres::types::Kind::Enum(_)) => {
                Value::Text(FromSql::from_sql(ty, raw)?)
            }
            _ => return Err(format!("Crono has no type for `{ty}`").into()),
        }))
    }

    fn from_sql_null(_: &Type) -> Result<Self, Unreadable> {
        Ok(Self(Value::Null))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

/// tokio-postgres would read the end of the day as its start.
fn time(microseconds: i64) -> Option<NaiveTime> {
    let (seconds, fraction) = (microseconds / 1_000_000, microseconds % 1_000_000);
    NaiveTime::from_num_seconds_from_midnight_opt(seconds.try_into().ok()?, (fraction * 1000).try_into().ok()?)
}
