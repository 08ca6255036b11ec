//! Values from Trino's JSON, and as constants in its SQL.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chrono::{DateTime, NaiveDateTime};
use serde_json::Value as Json;

use super::text;
use crate::value::Value;

const INSTANT: &str = "%Y-%m-%d %H:%M:%S%.f";

/// Returns None if the cell is no value of that type.
pub fn read(cell: Json, ty: &str) -> Option<Value> {
    let name = ty.split('(').next().unwrap_or(ty);
    Some(match (cell, name) {
        (Json::Null, _) => Value::Null,
        (Json::Bool(bit), _) => Value::Bit(bit),
        (Json::Number(number), "double") => Value::Float(number.as_f64()?),
        (Json::Number(number), "real") => Value::Real(number.to_string().parse().ok()?),
        (Json::Number(number), _) => Value::Integer(number.as_i64()?),
        (Json::String(text), "double") => Value::Float(text.parse().ok()?),
        (Json::String(text), "real") => Value::Real(text.parse().ok()?),
        (Json::String(text), "decimal") => {
            let scale = text.split_once('.').map_or(0, |(_, decimals)| decimals.len());
            Value::Decimal { digits: text.replace('.', "").parse().ok()?, scale: scale.try_into().ok()? }
        }
        (Json::String(text), "varbinary") => Value::Binary(BASE64_STANDARD.decode(text).ok()?),
        (Json::String(text), "uuid") => Value::Guid(text.parse().ok()?),
        (Json::String(text), "date") => Value::Date(text.parse().ok()?),
        (Json::String(text), "time") if !ty.ends_with("zone") => Value::Time(text.parse().ok()?),
        (Json::String(text), "timestamp") if ty.ends_with("zone") => Value::DateTimeOffset(
            DateTime::parse_from_str(&text.replace("UTC", "+00:00"), &format!("{INSTANT} %:z")).ok()?,
        ),
        (Json::String(text), "timestamp") => Value::DateTime(NaiveDateTime::parse_from_str(&text, INSTANT).ok()?),
        (Json::String(text), _) => Value::Text(text),
        (nested, _) => Value::Text(nested.to_string()),
    })
}

/// Returns the text that Trino casts to this value, or the hexadecimal digits of bytes. Trino would round a seventh
/// digit of a second, where the other engines drop it.
pub fn spelled(value: &Value) -> Option<String> {
    let instant = |instant: &NaiveDateTime| instant.format("%Y-%m-%d %H:%M:%S%.6f").to_string();
    Some(match value {
        Value::Null => return None,
        Value::Real(number) => format!("{number:e}"),
        Value::Float(number) => format!("{number:e}"),
        Value::Binary(_) => value.to_string().split_off(2),
        Value::Time(time) => time.format("%H:%M:%S%.6f").to_string(),
        Value::DateTime(local) => instant(local),
        Value::DateTimeOffset(zoned) => instant(&zoned.naive_utc()) + " UTC",
        _ => value.to_string(),
    })
}

/// Returns a constant that a cast turns into the value. This is the one place where a value is bound.
pub fn constant(value: &Value) -> String {
    match (spelled(value), value) {
        (None, _) => "NULL".to_owned(),
        (Some(digits), Value::Binary(_)) => format!("X'{digits}'"),
        (Some(spelled), _) => text(&spelled),
    }
}
