//! Noticing other writers on DuckDB. A trigger would make `MERGE` fail, so a reader compares a sum of the rows' hashes.

use super::DuckDb;
use super::session::{existence, is_named};
use crate::dialect::Watching;
use crate::model::{TableName, listed};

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
    fn sum_of_hashes(&self, values: &str) -> Option<String> {
        Some(format!("CAST(coalesce(sum(hash(hash({values}))), 0) AS VARCHAR)"))
    }
}
