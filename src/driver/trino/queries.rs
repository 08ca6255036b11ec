//! Sending statements and rows to Trino.

use async_trait::async_trait;
use chrono::NaiveDateTime;
use crono_core::dialect::trino::words::Words;
use crono_core::model::{Column, Family, TableName, listed};
use futures_util::StreamExt;

use super::client::Joins;
use super::resolving::bound;
use super::staged::{Change, cast};
use super::statement::Statement;
use super::transactions::Transaction;
use super::{Connection, SQL, text, values};
use crate::driver::{Batches, Capacity, Outlet, Queries, Rows, Transactions, cell, unexpected_answer};
use crate::error::Error;
use crate::value::Value;

/// A statement may have a million characters, and quoting can double those of its rows.
const CHARACTERS_AT_ONCE: usize = 450_000;

impl Connection {
    /// Runs or stages each statement. Returns the rows of the last, or its three counts if it is a write.
    pub async fn send(&mut self, batch: &str) -> Result<(Rows, [u64; 3]), Error> {
        let mut last = Default::default();
        for sql in Words::of(batch).split(";") {
            let statement = Statement::read(sql).ok_or_else(unexpected_answer)?;
            let is_alone =
                self.transaction.is_none() && matches!(statement, Statement::Write(_) | Statement::Define(_));
            if is_alone {
                self.transaction = Some(Transaction::new());
            }
            let outcome = Box::pin(self.take(statement)).await;
            match (is_alone, &outcome) {
                (true, Ok(_)) => self.commit().await?,
                (true, Err(_)) => self.roll_back().await,
                (false, _) => {}
            }
            last = outcome?;
        }
        Ok(last)
    }

    async fn take(&mut self, statement: Statement<'_>) -> Result<(Rows, [u64; 3]), Error> {
        let rows = match statement {
            Statement::Query(sql) => {
                let sql = self.resolved(sql.text()).await?;
                self.rows(&sql).await?
            }
            Statement::Count(table) => self.count(&table).await?,
            Statement::ViewDefinition(view) => self.view_definition(&view).await?,
            Statement::Assign(variable, value) => self.assign(variable, value).await.map(|()| Rows::new())?,
            Statement::Define(definition) => self.define(definition).await.map(|()| Rows::new())?,
            Statement::Write(write) => {
                let counts = self.write(&write).await?;
                return Ok((vec![vec![Value::Integer(counts.iter().sum::<u64>().cast_signed())]], counts));
            }
        };
        Ok((rows, [0; 3]))
    }

    async fn count(&mut self, table: &TableName) -> Result<Rows, Error> {
        let at = if self.transaction.is_some() { self.find(table).await? } else { None };
        if let Some(count) = at.map(|at| self.staged(at)).transpose()?.and_then(|staged| staged.count) {
            return Ok(vec![vec![Value::Integer(count.cast_signed())]]);
        }
        let sql = self.resolved(&format!("SELECT count(*) FROM {}", SQL.table(table))).await?;
        self.rows(&sql).await
    }

    /// Trino takes minutes to plan a long `VALUES`, and seconds to read the same rows from one text of JSON.
    async fn send_rows(&mut self, work: &mut Option<String>, columns: &[Column], rows: &[String]) -> Result<(), Error> {
        let item = |(column, position): (&Column, usize)| {
            let cell = if column.ty.family() == Family::Binary {
                format!("from_hex(cells[{position}])")
            } else {
                format!("cells[{position}]")
            };
            format!("{} AS {}", cast(&cell, SQL.stored_type(column.ty)), SQL.quote(&column.name))
        };
        let (items, json) = (listed(columns.iter().zip(1..).map(item)), text(&format!("[{}]", rows.join(","))));
        let query =
            format!("SELECT {items} FROM UNNEST(CAST(json_parse({json}) AS array(array(varchar)))) AS sent (cells)");
        match work {
            Some(work) => self.rows(&format!("INSERT INTO {work} {query}")).await.map(drop),
            None => self.store(&query, Joins::Partitioned).await.map(|(name, _)| *work = Some(name)),
        }
    }
}

#[async_trait]
impl Queries for Connection {
    fn capacity(&self) -> Capacity {
        Capacity { nul: true, non_finite: false, counts_characters: true }
    }

    async fn batch(&mut self, sql: &str) -> Result<Rows, Error> {
        Ok(self.send(sql).await?.0)
    }

    async fn execute(&mut self, sql: &str) -> Result<(), Error> {
        for statement in Words::of(sql).split(";") {
            self.client.run(statement.text()).await?;
        }
        Ok(())
    }

    async fn query(&mut self, sql: &str, values: &[Value]) -> Result<Rows, Error> {
        self.batch(&bound(sql, values)).await
    }

    /// A pin would take three more statements for each table.
    async fn latest(&mut self, sql: &str, values: &[Value]) -> Result<Rows, Error> {
        self.rows(bound(sql, values).trim_end_matches(';')).await
    }

    async fn merge(&mut self, sql: &str) -> Result<[u64; 3], Error> {
        Ok(self.send(sql).await?.1)
    }

    async fn stream(&mut self, sql: &str, values: &[Value], mut outlet: Outlet) -> Result<(), Error> {
        let sql = self.resolved(bound(sql, values).trim_end_matches(';')).await?;
        let (mut answer, mut has_more) = (self.client.post(&sql, Joins::Partitioned).await?, true);
        while has_more {
            has_more = self.client.advance(&mut answer).await?;
            answer.rows.drain(..).flatten().for_each(|value| outlet.push(value));
            has_more &= outlet.send().await;
        }
        self.client.cancel().await;
        Ok(())
    }

    async fn copy_in(&mut self, table: &str, columns: &[Column], mut batches: Batches<'_>) -> Result<u64, Error> {
        let at = self.table_to_change(&Words::of(table).table().ok_or_else(unexpected_answer)?.0).await?;
        let (mut work, mut waiting, mut characters, mut count) = (None, Vec::new(), 0, 0);
        while let Some(batch) = batches.next().await {
            for row in batch.chunks(columns.len()) {
                let json = serde_json::Value::from_iter(row.iter().map(values::spelled)).to_string();
                if characters + json.len() > CHARACTERS_AT_ONCE && !waiting.is_empty() {
                    self.send_rows(&mut work, columns, &std::mem::take(&mut waiting)).await?;
                    characters = 0;
                }
                (characters, count) = (characters + json.len(), count + 1);
                waiting.push(json);
            }
        }
        if !waiting.is_empty() {
            self.send_rows(&mut work, columns, &waiting).await?;
        }
        let added = work.map(|work| Change { added: Some(format!("SELECT * FROM {work}")), ..Change::default() });
        let staged = self.staged(at)?;
        staged.changes.extend(added);
        staged.recount(count, 0);
        Ok(count)
    }

    async fn now(&mut self) -> Result<NaiveDateTime, Error> {
        cell(&self.rows("SELECT localtimestamp(6)").await?, 0, Value::date_time)
    }

    /// A cluster has no time zone of its own.
    async fn local_time(&mut self, utc: NaiveDateTime) -> Result<NaiveDateTime, Error> {
        Ok(utc)
    }
}
