//! The SQL that keeps a table's log of changes, and that notices the writers which keep none.

use super::{Dialect, all_of, duckdb, indented, postgres, sqlserver, union_of, wrapped};
use crate::model::{ChangeLog, Column, Engine, KeyColumn, SqlType, Table, TableName};

#[derive(Clone, Copy)]
pub enum Access {
    /// The statements look up a small share of a table's keys.
    FewKeys,
    Usual,
}

/// In each method, `watched` is the table that has a row for each watched one.
pub trait Watching: Dialect {
    /// Returns a query that has a row if the table exists.
    fn existence(&self, table: &TableName) -> String;

    /// Returns a row for each table that exists: its position; whether each write there changes just the rows that it
    /// names; whether its writes are counted, if the engine counts any; and a text that changes if they may not have been.
    fn standing(&self, tables: &[&TableName], watched: &TableName) -> String;

    /// Returns the statements that make each write of the table add 1 to its `other_writes`. There are none where a sum
    /// of hashes shows those writes.
    fn count_writes(&self, table: &TableName, watched: &TableName) -> Vec<String>;

    fn stop_counting(&self, table: &TableName, watched: &TableName) -> Vec<String>;

    /// Returns the statements that drop what the counting of all tables has shared.
    fn drop_counting(&self, watched: &TableName) -> Vec<String>;

    /// Returns the statement that sets how the rest of the transaction finds rows, where the engine needs telling.
    fn choose_access(&self, _: Access) -> Option<&'static str> {
        None
    }

    /// Whether a write can escape that count, so that a reader must also look at the rows.
    fn misses_writes(&self) -> bool;

    /// Returns the sum of the hashes of these columns of `t` as text, where the engine needs that to notice a write.
    fn sum_of_hashes(&self, columns: &[Column]) -> Option<String>;
}

impl Engine {
    /// Returns None for an engine that cannot commit a log together with its table.
    pub fn watching(self) -> Option<&'static dyn Watching> {
        match self {
            Self::SqlServer => Some(&sqlserver::SqlServer),
            Self::DuckDb => Some(&duckdb::DuckDb),
            Self::Postgres => Some(&postgres::Postgres),
            Self::Trino => None,
        }
    }
}

/// Returns the name under which Crono's records know a table.
pub fn watch_name(table: &TableName) -> String {
    table.to_string().to_lowercase()
}

impl dyn Dialect + '_ {
    fn bound_to(&self, position: usize, column: &Column) -> String {
        format!("{} = {}", self.quote(&column.name), self.bound(position, column.ty))
    }

    /// Takes a value for each of these columns, and returns the rows that have any of them. Each value gets a query of its
    /// own, since a scan would wait on SQL Server for the rows that other loads have locked.
    pub fn records(&self, table: &Table, columns: &[usize]) -> String {
        let (names, name) = (self.names(table.columns.iter().map(|column| &column.name)), self.table(&table.name));
        let rows = union_of(columns, |at, &column| {
            format!("SELECT * FROM {name} WHERE {}", self.bound_to(at + 1, &table.columns[column]))
        });
        format!("SELECT {names} FROM (\n{}\n) AS r;", indented(rows.trim_end_matches(';')))
    }

    /// Takes a value for each column, and changes the row that has those of the first `key` columns.
    pub fn update_record(&self, table: &Table, key: usize) -> String {
        let mut conditions =
            Vec::from_iter((1..).zip(&table.columns).map(|(position, column)| self.bound_to(position, column)));
        let settings = wrapped(conditions.split_off(key));
        format!("UPDATE {} SET {settings}\nWHERE {};", self.table(&table.name), all_of(&conditions))
    }

    /// Takes a value for each of these columns.
    pub fn delete_records(&self, table: &Table, columns: &[usize]) -> String {
        let conditions =
            Vec::from_iter((1..).zip(columns).map(|(position, &at)| self.bound_to(position, &table.columns[at])));
        format!("DELETE FROM {} WHERE {};", self.table(&table.name), all_of(&conditions))
    }

    /// Takes a table's name, and keeps other writers of that table waiting until the transaction ends.
    pub fn hold_watch(&self, watched: &Table) -> String {
        format!(
            "UPDATE {} SET version = version WHERE {};",
            self.table(&watched.name),
            self.bound_to(1, &watched.columns[0])
        )
    }

    /// Takes a version. Logs the rows that the table has for the keys of a query, and an entry for each key that has none.
    pub fn log_old_rows(&self, log: &TableName, live: &Table, key: &[KeyColumn], keys: &str) -> String {
        let (columns, existed) = (ChangeLog::columns(&live.columns), ChangeLog::EXISTED);
        let value = |Column { name, .. }: &Column| match key.iter().any(|key| key.name == *name) {
            true => format!("CASE WHEN t.{existed} = 1 THEN t.{0} ELSE s.{0} END", self.quote(name)),
            false => format!("t.{}", self.quote(name)),
        };
        format!(
            "INSERT INTO {} ({}, {existed}, {})\nSELECT {}, COALESCE(t.{existed}, 0), {}\nFROM (\n{}\n) AS s\n\
             LEFT JOIN (SELECT 1 AS {existed}, t.* FROM {} AS t) AS t ON {};",
            self.table(log),
            ChangeLog::VERSION,
            self.names(columns.iter().map(|column| &column.name)),
            self.bound(1, SqlType::BigInt),
            wrapped(columns.iter().map(value)),
            indented(keys.trim_end_matches(';')),
            self.table(&live.name),
            all_of(&self.same_key(key)),
        )
    }

    /// Returns each version that the log has, with the number of its entries.
    pub fn log_entries(&self, log: &TableName) -> String {
        format!("SELECT {0}, {1}(*) FROM {2} GROUP BY {0};", ChangeLog::VERSION, self.count(), self.table(log))
    }

    /// Takes a version, and removes the entries up to it.
    pub fn prune_log(&self, log: &TableName) -> String {
        format!("DELETE FROM {} WHERE {} <= {};", self.table(log), ChangeLog::VERSION, self.bound(1, SqlType::BigInt))
    }
}

impl dyn Watching {
    /// Returns the number of a table's rows, and the sum of their hashes or 0.
    pub fn tally(&self, table: &TableName, live: &[Column]) -> String {
        format!("SELECT {} FROM {} AS t;", self.sums(live), self.dialect().table(table))
    }

    /// Takes a version. Returns the tally of the old rows that were logged with it, and that of their keys' present rows.
    pub fn tallies_of_change(&self, log: &TableName, live: &Table, key: &[KeyColumn]) -> String {
        let (sql, sums) = (self.dialect(), self.sums(&live.columns));
        let entries = format!(
            "(SELECT * FROM {} WHERE {} = {})",
            sql.table(log),
            ChangeLog::VERSION,
            self.bound(1, SqlType::BigInt)
        );
        format!(
            "SELECT * FROM (SELECT {sums} FROM {entries} AS t WHERE t.{} = 1) AS earlier,\n\
             (SELECT {sums} FROM {} AS t WHERE {}) AS later;",
            ChangeLog::EXISTED,
            sql.table(&live.name),
            sql.has_key(&entries, key),
        )
    }

    pub fn has_hashes(&self) -> bool {
        self.sum_of_hashes(&[]).is_some()
    }

    fn sums(&self, live: &[Column]) -> String {
        let hashes = self.sum_of_hashes(&ChangeLog::columns(live));
        format!("{}(*), {}", self.count(), hashes.as_deref().unwrap_or("0"))
    }

    pub fn dialect(&self) -> &dyn Dialect {
        self
    }
}
