//! The tables in which a transaction stages its rows.
//!
//! Each name has a hash of the target and the snapshot that the transaction pinned. Once the target has moved on, the
//! transaction can no longer commit, and any run may sweep its tables.

use crono_core::dialect::trino::{WORK_SCHEMA, stored_name};
use crono_core::model::{Name, TableName};
use sha2::{Digest, Sha256};

use super::client::{Answer, Joins};
use super::errors::Failure;
use super::{Connection, SQL};
use crate::Error;
use crate::value::Value;

pub fn in_work_schema(name: &str) -> TableName {
    TableName::new(WORK_SCHEMA, name)
}

/// Returns how the names of a target's work tables start.
pub fn prefix(target: &TableName) -> String {
    format!("w_{:.12}_", format!("{:x}", Sha256::digest(SQL.table(target).to_lowercase())))
}

pub fn prefix_at(target: &TableName, snapshot: Option<i64>) -> String {
    format!("{}{:x}_", prefix(target), snapshot.unwrap_or(0))
}

/// Returns the second at which a work table's attempt started, and the attempt.
pub fn attempt_of(work_table: &str) -> Option<(i64, &str)> {
    let (attempt, _) = work_table.strip_prefix("w_")?.splitn(3, '_').nth(2)?.rsplit_once('_')?;
    Some((attempt.split_once('_')?.0.parse().ok()?, attempt))
}

impl Connection {
    pub fn new_work_name(&mut self) -> Result<TableName, Error> {
        let transaction = self.open_transaction()?;
        transaction.numbered += 1;
        Ok(in_work_schema(&format!("{}{}_{}", transaction.prefix, transaction.attempt, transaction.numbered)))
    }

    /// Stores the rows of a query that is resolved. Returns the quoted name of their table, and how many they are.
    pub async fn store(&mut self, query: &str, joins: Joins) -> Result<(String, u64), Error> {
        let name = SQL.table(&self.new_work_name()?);
        self.open_transaction()?.removals.push(format!("DROP TABLE IF EXISTS {name}"));
        let answer = self.create_in_work_schema(&format!("CREATE TABLE {name} AS\n{query}"), joins).await?;
        Ok((name, answer.changed))
    }

    pub async fn create_in_work_schema(&mut self, sql: &str, joins: Joins) -> Result<Answer, Failure> {
        match self.client.run_with(sql, joins).await {
            Err(failure) if failure.is(&["SCHEMA_NOT_FOUND", "NOT_FOUND"]) => {
                self.create_schema(&Name::new(WORK_SCHEMA)).await?;
                self.client.run_with(sql, joins).await
            }
            answer => answer,
        }
    }

    pub async fn create_schema(&mut self, schema: &Name) -> Result<(), Failure> {
        self.create_if_missing(&format!("CREATE SCHEMA IF NOT EXISTS {}", SQL.quote(schema))).await
    }

    /// Of two such statements at once, one fails in spite of its `IF NOT EXISTS`. It succeeds when it is sent again.
    pub async fn create_if_missing(&mut self, sql: &str) -> Result<(), Failure> {
        if self.client.run(sql).await.is_err() {
            self.client.run(sql).await?;
        }
        Ok(())
    }

    pub async fn work_tables(&mut self) -> Result<Vec<String>, Error> {
        let schema = stored_name(&Name::new(WORK_SCHEMA));
        let rows = self
            .rows(&format!("SELECT table_name FROM information_schema.tables WHERE table_schema = {schema}"))
            .await?;
        Ok(rows.concat().iter().filter_map(Value::text).map(str::to_owned).collect())
    }

    /// What cannot be dropped now is swept by a later run.
    pub async fn tidy(&mut self, removals: impl IntoIterator<Item = String> + Send) {
        for sql in Vec::from_iter(removals) {
            if let Err(Failure::Unreachable(_)) = self.client.run(&sql).await {
                return;
            }
        }
    }
}
