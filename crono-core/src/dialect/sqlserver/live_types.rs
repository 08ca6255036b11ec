//! The types that SQL Server's catalog reports.

use crate::model::{Length, SqlType};

pub fn column_type(name: &str, bytes: i64, precision: i64, scale: i64) -> Option<SqlType> {
    let size = |number: i64| u16::try_from(number).map_or(Length::Max, Length::Of);
    let size = match name {
        "nchar" | "nvarchar" if bytes > 0 => vec![size(bytes / 2)],
        "nvarchar" | "char" | "varchar" | "binary" | "varbinary" => vec![size(bytes)],
        "decimal" | "numeric" => vec![size(precision), size(scale)],
        "time" | "datetime2" | "datetimeoffset" => vec![size(scale)],
        _ => Vec::new(),
    };
    SqlType::named(name, &size, 1).ok()
}
