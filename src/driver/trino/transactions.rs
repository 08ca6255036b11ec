//! Transactions on Trino, which take no locks. Of two rivals, the second to commit fails, and is tried again.

use std::time::Duration;

use async_trait::async_trait;
use crono_core::model::{Name, TableName};
use uuid::Uuid;

use super::staged::{Staged, Stored};
use super::work::{in_work_schema, prefix, prefix_at};
use super::{Connection, SQL};
use crate::driver::transactions::{Closing, in_background};
use crate::driver::{Lock, Transactions, unexpected_answer};
use crate::error::{Details, Error};

#[derive(Default)]
pub struct Transaction {
    /// This starts with the time in seconds, by which upkeep tells an old work table.
    pub attempt: String,
    pub locked: Vec<TableName>,
    pub tables: Vec<Staged>,
    /// The transaction has found that these do not exist.
    pub missing: Vec<TableName>,
    /// The commit must find these tables still at their snapshots, since what was read later has to agree with them.
    pub unmoved: Vec<Stored>,
    pub schemas: Vec<Name>,
    /// Each view that the commit is to define has its trial in the work schema.
    pub views: Vec<(TableName, TableName)>,
    /// The commit sends these statements as they are.
    pub definitions: Vec<String>,
    /// The names of the work tables start with this.
    pub prefix: String,
    pub numbered: usize,
    /// These statements drop the work tables.
    pub removals: Vec<String>,
    /// These drop the work tables of earlier runs from the same snapshot, which can no longer commit once this one has.
    pub rivals_removals: Vec<String>,
}

impl Transaction {
    pub fn new() -> Self {
        let attempt = format!("{}_{:.12}", chrono::Utc::now().timestamp(), Uuid::new_v4().simple().to_string());
        Self { attempt, prefix: "w_none_0_".to_owned(), ..Self::default() }
    }
}

/// New rows would get NULL in a surrogate that has been renamed.
fn refuse_lost_identity(Staged { table, comment, .. }: &Staged) -> Result<(), Error> {
    let Some(column) = &comment.lost_identity else { return Ok(()) };
    let cause = format!("the comment of {} names the identity {column}, and it has no such column", table.name);
    let help = "with `COMMENT ON TABLE`, set `identity` there to the column's new name, or to null if it was dropped";
    Err(Error::SchemaConflict { details: Details::new(cause, help) })
}

impl Connection {
    pub fn open_transaction(&mut self) -> Result<&mut Transaction, Error> {
        self.transaction.as_mut().ok_or_else(unexpected_answer)
    }

    /// Pins a target, and finishes each commit that its snapshot includes, so that Crono's own tables agree with it.
    /// The work tables are listed first, so that none of them belongs to a run that has pinned a later snapshot.
    async fn take_over(&mut self, name: &TableName) -> Result<(), Error> {
        let work_tables = self.work_tables().await?;
        let snapshot = loop {
            let snapshot = match self.find(name).await? {
                Some(at) => {
                    let staged = self.pinned(at).await?;
                    refuse_lost_identity(staged)?;
                    staged.stored.as_ref().and_then(|stored| stored.snapshot)
                }
                None => None,
            };
            if !self.settle(name).await? {
                break snapshot;
            }
            let transaction = self.open_transaction()?;
            (transaction.tables, transaction.missing, transaction.unmoved) = Default::default();
        };
        let (of_target, current) = (prefix(name), prefix_at(name, snapshot));
        let (rivals, stale): (Vec<_>, Vec<_>) =
            work_tables.iter().filter(|table| table.starts_with(&of_target)).partition(|it| it.starts_with(&current));
        let removal = |table: &String| format!("DROP TABLE IF EXISTS {}", SQL.table(&in_work_schema(table)));
        self.tidy(Vec::from_iter(stale.into_iter().map(removal))).await;
        let transaction = self.open_transaction()?;
        // Of a table's old name and its new one, the one that exists is where the commit goes.
        if transaction.locked.is_empty() || snapshot.is_some() {
            (transaction.prefix, transaction.rivals_removals) = (current, rivals.into_iter().map(removal).collect());
        }
        transaction.locked.push(name.clone());
        Ok(())
    }
}

#[async_trait]
impl Transactions for Connection {
    async fn begin(&mut self, _: Duration) -> Result<(), Error> {
        self.transaction = Some(Transaction::new());
        Ok(())
    }

    /// Each table stays as it is when it is first read. Iceberg has no instant across tables.
    async fn begin_reading(&mut self, _: &[TableName], lock_timeout: Duration) -> Result<(), Error> {
        self.begin(lock_timeout).await
    }

    /// A rival's commit is noticed at this one's, and each shared object is created only if it is missing.
    async fn lock(&mut self, lock: Lock<'_>) -> Result<(), Error> {
        match lock {
            Lock::Table(name) => self.take_over(name).await,
            Lock::Former { former, present } if self.find(present).await?.is_none() => self.take_over(former).await,
            Lock::Former { .. } | Lock::Input(_) | Lock::SharedObjects => Ok(()),
        }
    }

    async fn commit(&mut self) -> Result<(), Error> {
        let outcome = self.publish().await;
        self.roll_back().await;
        outcome
    }

    /// A commit that is in doubt keeps its work tables, since the run that settles it may need them.
    async fn roll_back(&mut self) {
        self.client.cancel().await;
        self.variables.clear();
        if let Some(transaction) = self.transaction.take().filter(|_| self.is_usable) {
            self.tidy(transaction.removals).await;
        }
    }

    fn abandon(mut self: Box<Self>) -> Closing {
        in_background(async move { self.roll_back().await })
    }
}
