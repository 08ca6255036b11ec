//! The types that PostgreSQL's catalog reports.

use crate::model::{Length, SqlType};

/// `modifier` is -1 for a type with no size. For text and `numeric` it is the size plus 4.
pub fn column_type(name: &str, modifier: i64) -> Option<SqlType> {
    let seconds = u8::try_from(modifier).unwrap_or(6);
    let size = modifier - 4;
    Some(match name {
        "bool" => SqlType::Bit,
        "int2" => SqlType::SmallInt,
        "int4" => SqlType::Int,
        "int8" => SqlType::BigInt,
        "float4" => SqlType::Real,
        "float8" => SqlType::Float,
        "numeric" => {
            let (precision, scale) = (u8::try_from(size >> 16).ok()?, u8::try_from(size & 0xffff).ok()?);
            (scale <= precision).then_some(SqlType::Decimal { precision, scale })?
        }
        "time" => SqlType::Time(seconds),
        "date" => SqlType::Date,
        "timestamp" => SqlType::DateTime2(seconds),
        "timestamptz" => SqlType::DateTimeOffset(seconds),
        "text" => SqlType::LONG_TEXT,
        "varchar" | "bpchar" if size < 0 => SqlType::LONG_TEXT,
        "varchar" => SqlType::NVarChar(u16::try_from(size).map_or(Length::Max, Length::Of)),
        "bpchar" => SqlType::NChar(u16::try_from(size).ok()?),
        "bytea" => SqlType::VarBinary(Length::Max),
        "uuid" => SqlType::UniqueIdentifier,
        _ => return None,
    })
}
