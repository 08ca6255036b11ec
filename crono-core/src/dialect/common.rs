//! The forms in which DuckDB and PostgreSQL agree.

#[cfg(feature = "compiler")]
pub mod changes;
#[cfg(feature = "compiler")]
pub mod queries;
#[cfg(feature = "compiler")]
pub mod styles;

use chrono::{Datelike, NaiveDateTime};

use super::{all_of, lines};

pub fn instant(instant: NaiveDateTime) -> String {
    format!("TIMESTAMP '{:04}-{}'", instant.year(), instant.format("%m-%d %H:%M:%S%.f"))
}

pub fn update_from(target: &str, settings: Vec<String>, source: &str, conditions: &[String]) -> String {
    format!("UPDATE {target} AS t SET\n{}\nFROM {source} AS s\nWHERE {};", lines(settings), all_of(conditions))
}

pub fn delete_matching(target: &str, source: &str, conditions: &[String]) -> String {
    format!("DELETE FROM {target} AS t\nUSING {source} AS s\nWHERE {};", all_of(conditions))
}
