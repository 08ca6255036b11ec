//! Compacting tables, expiring their snapshots, and sweeping what runs have left in the work schema.

use std::time::Duration;

use crono_core::model::TableName;

use super::journal::journal;
use super::staged::Base;
use super::work::{attempt_of, in_work_schema};
use super::{Connection, SQL};
use crate::Error;
use crate::value::Value;

impl Connection {
    /// A snapshot is the only proof of a commit, so every table is settled before any snapshot expires.
    /// A commit that starts later has a snapshot that is too young to expire.
    pub async fn keep_up(&mut self, tables: &[TableName], keep: Duration) -> Result<Vec<TableName>, Error> {
        for table in tables {
            self.settle(table).await?;
        }
        self.sweep(chrono::Utc::now().timestamp().saturating_sub_unsigned(keep.as_secs())).await?;
        let (age, mut kept_up) = (format!("(retention_threshold => '{}s')", keep.as_secs()), Vec::new());
        for table in tables.iter().cloned().chain([journal()]) {
            if self.stored_table(&table).await?.is_some_and(|staged| staged.base != Base::View) {
                for task in
                    ["optimize".to_owned(), format!("expire_snapshots{age}"), format!("remove_orphan_files{age}")]
                {
                    self.insist(&format!("ALTER TABLE {} EXECUTE {task}", SQL.table(&table))).await?;
                }
                kept_up.push(table);
            }
        }
        Ok(kept_up)
    }

    /// Drops the work tables and the journal's rows of attempts that started before this second, and are not open.
    /// The row with a table's greatest identity stays under each of the table's marks, so that none is given twice.
    async fn sweep(&mut self, before: i64) -> Result<(), Error> {
        let journal = SQL.table(&journal());
        let open = format!("SELECT attempt FROM {journal} GROUP BY attempt HAVING count(*) = count(query_id)");
        let open_attempts = self.read_journal(&open).await?.concat();
        for table in self.work_tables().await? {
            let is_left = |(started, attempt): (i64, &str)| {
                started < before && open_attempts.iter().filter_map(Value::text).all(|open| open != attempt)
            };
            if attempt_of(&table).is_some_and(is_left) {
                self.rows(&format!("DROP TABLE IF EXISTS {}", SQL.table(&in_work_schema(&table)))).await?;
            }
        }
        let greatest = format!(
            "SELECT max_by(attempt, last_identity) FROM {journal} WHERE last_identity IS NOT NULL
            GROUP BY target, location, comment_id"
        );
        let is_old = format!("CAST(split_part(attempt, '_', 1) AS bigint) < {before}");
        let sql = format!("DELETE FROM {journal} WHERE {is_old} AND attempt NOT IN ({open} UNION {greatest})");
        self.read_journal(&sql).await.map(drop)
    }
}
