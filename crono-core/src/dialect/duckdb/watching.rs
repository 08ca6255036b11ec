//! Noticing other writers on DuckDB. A trigger would make `MERGE` fail, so a reader compares a sum of the rows' hashes.

use super::session::{existence, is_named};
use super::{DUCKDB, DuckDb};
use crate::dialect::{Watching, wrapped};
use crate::model::{Column, SqlType, TableName, listed};

impl Watching for DuckDb {
    fn existence(&self, table: &TableName) -> String {
        existence(table)
    }

    fn standing(&self, tables: &[&TableName], _: &TableName) -> String {
        let position =
            |(at, table): (usize, &&TableName)| format!("CASE WHEN {} THEN {at} END", is_named(table, "table_name"));
        format!(
            "SELECT coalesce({}) AS place, NOT contains(sql, 'COLLATE'), true, ''\nFROM duckdb_tables()\nWHERE database_name = current_database() AND place IS NOT NULL;",
            listed(tables.iter().enumerate().map(position))
        )
    }

    fn count_writes(&self, _: &TableName, _: &TableName) -> Vec<String> {
        Vec::new()
    }

    fn stop_counting(&self, _: &TableName, _: &TableName) -> Vec<String> {
        Vec::new()
    }

    fn drop_counting(&self, _: &TableName) -> Vec<String> {
        Vec::new()
    }

    fn misses_writes(&self) -> bool {
        true
    }

    /// The outer hash mixes the last value in, so that two rows cannot swap theirs unseen.
    /// DuckDB's own hash of 128 bits cannot tell 0 from -1, so such a value is hashed in another form too.
    fn sum_of_hashes(&self, columns: &[Column]) -> Option<String> {
        let values = wrapped(columns.iter().map(|column| {
            let value = format!("t.{}", DUCKDB.quote(&column.name));
            match column.ty {
                SqlType::Decimal { precision: 19.., .. } | SqlType::Money => {
                    format!("{value}, CAST({value} AS DOUBLE)")
                }
                SqlType::UniqueIdentifier => format!("CAST({value} AS VARCHAR)"),
                _ => value,
            }
        }));
        Some(format!("CAST(coalesce(sum(hash(hash({values}))), 0) AS VARCHAR)"))
    }
}
