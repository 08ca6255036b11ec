//! The types that DuckDB's catalog reports.

use crate::model::{Length, SqlType};

pub fn column_type(name: &str) -> Option<SqlType> {
    Some(match name {
        "BOOLEAN" => SqlType::Bit,
        "UTINYINT" => SqlType::TinyInt,
        "SMALLINT" => SqlType::SmallInt,
        "INTEGER" => SqlType::Int,
        "BIGINT" => SqlType::BigInt,
        "FLOAT" => SqlType::Real,
        "DOUBLE" => SqlType::Float,
        "TIME" => SqlType::Time(6),
        "DATE" => SqlType::Date,
        "TIMESTAMP_S" => SqlType::DateTime2(0),
        "TIMESTAMP_MS" => SqlType::DateTime2(3),
        "TIMESTAMP" => SqlType::DateTime2(6),
        "TIMESTAMP_NS" => SqlType::DateTime2(7),
        "TIMESTAMP WITH TIME ZONE" => SqlType::DateTimeOffset(6),
        "VARCHAR" => SqlType::LONG_TEXT,
        "BLOB" => SqlType::VarBinary(Length::Max),
        "UUID" => SqlType::UniqueIdentifier,
        _ => {
            let (precision, scale) = name.strip_prefix("DECIMAL(")?.strip_suffix(')')?.split_once(',')?;
            SqlType::Decimal { precision: precision.parse().ok()?, scale: scale.trim().parse().ok()? }
        }
    })
}
