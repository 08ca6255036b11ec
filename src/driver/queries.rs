//! Sending statements and rows to an engine, and reading its answers.

use async_trait::async_trait;
use chrono::NaiveDateTime;
use crono_core::model::{Column, Table};

use super::{Batches, Capacity, Outlet, Session};
use crate::error::{Details, Error};
use crate::value::Value;

pub type Rows = Vec<Vec<Value>>;

/// The part of a [`Session`] that runs SQL and moves rows.
#[async_trait]
pub trait Queries: Send {
    /// Returns which unusual values this server's columns can hold.
    fn capacity(&self) -> Capacity;

    /// Runs any number of statements, and returns the last one's rows.
    async fn batch(&mut self, sql: &str) -> Result<Rows, Error>;

    /// Runs the caller's own batch, which may be empty or give rows of any type.
    async fn execute(&mut self, sql: &str) -> Result<(), Error>;

    /// Runs one statement with `values` as its parameters, and returns its rows.
    async fn query(&mut self, sql: &str, values: &[Value]) -> Result<Rows, Error>;

    /// Does what `query` does, for a statement that every load sends alike, and that an engine may therefore keep prepared.
    async fn recurring(&mut self, sql: &str, values: &[Value]) -> Result<Rows, Error> {
        if values.is_empty() { self.batch(sql).await } else { self.query(sql, values).await }
    }

    /// Does what `recurring` does, for a query of what other runs have committed. It need not see this transaction's writes.
    async fn latest(&mut self, sql: &str, values: &[Value]) -> Result<Rows, Error> {
        self.recurring(sql, values).await
    }

    /// Runs a `MERGE` that returns its actions, and gives the number of each `Effect`.
    async fn merge(&mut self, sql: &str) -> Result<[u64; 3], Error>;

    /// Hands a query's rows over as they come. It may end early once they are no longer wanted.
    async fn stream(&mut self, sql: &str, values: &[Value], outlet: Outlet) -> Result<(), Error>;

    /// Fills a work table of these columns by the engine's bulk path, and returns how many rows it got.
    async fn copy_in(&mut self, table: &str, columns: &[Column], batches: Batches<'_>) -> Result<u64, Error>;

    /// Returns the engine's time in UTC, to the microsecond.
    async fn now(&mut self) -> Result<NaiveDateTime, Error>;

    /// Converts a time in UTC to what the engine's own clock would show.
    async fn local_time(&mut self, utc: NaiveDateTime) -> Result<NaiveDateTime, Error>;
}

/// Inserts rows. `values` has, row after row, one for each column that the table does not fill itself.
pub async fn insert(session: &mut dyn Session, table: &Table, values: &[Value]) -> Result<(), Error> {
    let columns: Vec<Column> = table.columns.iter().filter(|column| column.is_writable()).cloned().collect();
    let table = session.engine().dialect().table(&table.name);
    insert_into(session, &table, &columns, values).await
}

pub(super) async fn insert_into(
    session: &mut dyn Session,
    table: &str,
    columns: &[Column],
    values: &[Value],
) -> Result<(), Error> {
    let is_null: Vec<bool> = values.iter().map(|value| *value == Value::Null).collect();
    let bound: Vec<Value> = values.iter().filter(|value| **value != Value::Null).cloned().collect();
    let sql = session.engine().dialect().insert_rows(table, columns, &is_null);
    session.recurring(&sql, &bound).await.map(drop)
}

/// Adds rows that had this action to the counts of each `Effect`.
#[cfg(any(feature = "sqlserver", feature = "duckdb"))]
pub(super) fn tally(counts: &mut [u64; 3], action: &str, rows: u64) {
    counts
        .iter_mut()
        .zip(crono_core::model::Effect::ALL)
        .filter(|(_, effect)| effect.word() == action)
        .for_each(|(count, _)| *count += rows);
}

/// Returns the value in the first row and this column, read by `read`.
pub fn cell<T>(rows: &Rows, column: usize, read: impl FnOnce(&Value) -> Option<T>) -> Result<T, Error> {
    rows.first().and_then(|row| read(row.get(column)?)).ok_or_else(unexpected_answer)
}

pub fn unexpected_answer() -> Error {
    let details = Details::new(
        "the engine answered one of Crono's queries in an unexpected form",
        "report this, with the engine's version",
    );
    Error::Database { details }
}
