//! Sending statements and rows to DuckDB.

use async_trait::async_trait;
use chrono::{Local, NaiveDateTime, SubsecRound, Utc};
use crono_core::model::Column;
use futures_util::StreamExt;

use super::{Connection, copy, refusal, values};
use crate::driver::queries::tally;
use crate::driver::{Batches, Capacity, Outlet, Queries, Rows};
use crate::error::Error;
use crate::value::Value;

#[async_trait]
impl Queries for Connection {
    fn capacity(&self) -> Capacity {
        Capacity { nul: true, non_finite: true, counts_characters: true }
    }

    async fn batch(&mut self, sql: &str) -> Result<Rows, Error> {
        self.query(sql, &[]).await
    }

    async fn execute(&mut self, sql: &str) -> Result<(), Error> {
        let sql = sql.to_owned();
        self.worker.call(move |state| state.connection.execute_batch(&sql)).await?.map_err(refusal)
    }

    async fn query(&mut self, sql: &str, values: &[Value]) -> Result<Rows, Error> {
        let (sql, values) = (sql.to_owned(), values.iter().map(values::bound).collect::<Vec<_>>());
        self.worker
            .call(move |state| values::rows(&mut state.connection.prepare(&sql)?, values))
            .await?
            .map_err(refusal)
    }

    /// DuckDB takes as long to prepare a short statement as to run it, and binds it again by itself if a table has changed.
    async fn recurring(&mut self, sql: &str, values: &[Value]) -> Result<Rows, Error> {
        let (sql, values) = (sql.to_owned(), values.iter().map(values::bound).collect::<Vec<_>>());
        let run = move |connection: &duckdb::Connection| values::rows(&mut *connection.prepare_cached(&sql)?, values);
        self.worker.call(move |state| run(&state.connection)).await?.map_err(refusal)
    }

    /// DuckDB returns a row for each action, so they are counted as they come.
    async fn merge(&mut self, sql: &str) -> Result<[u64; 3], Error> {
        let sql = sql.to_owned();
        let count = move |connection: &duckdb::Connection| {
            let (mut statement, mut counts) = (connection.prepare(&sql)?, [0; 3]);
            for action in statement.query_map([], |row| row.get::<_, String>(0))? {
                tally(&mut counts, &action?, 1);
            }
            Ok(counts)
        };
        self.worker.call(move |state| count(&state.connection)).await?.map_err(refusal)
    }

    async fn stream(&mut self, sql: &str, values: &[Value], outlet: Outlet) -> Result<(), Error> {
        let (sql, values) = (sql.to_owned(), values.iter().map(values::bound).collect());
        self.worker.call(move |state| copy::read(&state.connection, &sql, values, outlet)).await?.map_err(refusal)
    }

    async fn copy_in(&mut self, table: &str, columns: &[Column], mut batches: Batches<'_>) -> Result<u64, Error> {
        let mut rows = 0;
        while let Some(batch) = batches.next().await {
            let (table, types) = (table.to_owned(), columns.iter().map(|column| column.ty).collect::<Vec<_>>());
            let appended = self.worker.call(move |state| copy::append(&state.connection, &table, &types, &batch));
            rows += appended.await?.map_err(refusal)?;
        }
        Ok(rows)
    }

    async fn now(&mut self) -> Result<NaiveDateTime, Error> {
        Ok(Utc::now().naive_utc().trunc_subsecs(6))
    }

    async fn local_time(&mut self, utc: NaiveDateTime) -> Result<NaiveDateTime, Error> {
        Ok(utc.and_utc().with_timezone(&Local).naive_local())
    }
}
