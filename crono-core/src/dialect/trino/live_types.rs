//! The names of Iceberg's types in Trino.

use crate::model::{Length, SqlType};

const NAMED: [(&str, SqlType); 12] = [
    ("boolean", SqlType::Bit),
    ("integer", SqlType::Int),
    ("bigint", SqlType::BigInt),
    ("real", SqlType::Real),
    ("double", SqlType::Float),
    ("time(6)", SqlType::Time(6)),
    ("date", SqlType::Date),
    ("timestamp(6)", SqlType::DateTime2(6)),
    ("timestamp(6) with time zone", SqlType::DateTimeOffset(6)),
    ("varchar", SqlType::LONG_TEXT),
    ("varbinary", SqlType::VarBinary(Length::Max)),
    ("uuid", SqlType::UniqueIdentifier),
];

pub fn type_name(stored: SqlType) -> String {
    match stored {
        SqlType::Decimal { precision, scale } => format!("decimal({precision},{scale})"),
        _ => NAMED.iter().find(|(_, ty)| *ty == stored).map_or("varchar", |(name, _)| name).to_owned(),
    }
}

/// A view may have a text with a length, which no table has.
pub fn column_type(name: &str) -> Option<SqlType> {
    let name = if name.starts_with("varchar(") { "varchar" } else { name };
    NAMED.iter().find(|(known, _)| *known == name).map(|(_, ty)| *ty).or_else(|| {
        let (precision, scale) = name.strip_prefix("decimal(")?.strip_suffix(')')?.split_once(',')?;
        Some(SqlType::Decimal { precision: precision.parse().ok()?, scale: scale.trim().parse().ok()? })
    })
}
