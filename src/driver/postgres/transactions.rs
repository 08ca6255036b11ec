//! Transactions and advisory locks on PostgreSQL.

use std::time::Duration;

use async_trait::async_trait;
use crono_core::dialect::postgres::session as sql;
use crono_core::model::{Engine, TableName};
use tokio_postgres::SimpleQueryMessage;
use tokio_postgres::error::SqlState;

use super::Connection;
use crate::driver::transactions::{Closing, in_background, lock_timed_out, milliseconds, transaction_is_open};
use crate::driver::{Lock, Queries, Transactions};
use crate::error::{Details, Error};
use crate::retry::Transient;
use crate::value::Value;

/// How often a source takes a new snapshot, because a table was replaced before it could be locked.
const SNAPSHOT_ATTEMPTS: usize = 3;

#[async_trait]
impl Transactions for Connection {
    async fn begin(&mut self, lock_timeout: Duration) -> Result<(), Error> {
        // A second `BEGIN` is only a warning, and the load's commit would be the caller's too.
        if self.has_open_transaction().await? {
            return Err(transaction_is_open());
        }
        self.lock_timeout = lock_timeout;
        let begun = self.execute(&sql::begin(self.major_version, milliseconds(lock_timeout))).await;
        if begun.is_err() {
            self.roll_back().await;
        }
        begun
    }

    async fn begin_reading(&mut self, tables: &[TableName], lock_timeout: Duration) -> Result<(), Error> {
        let (mut lockable, mut readable) = (Vec::new(), Vec::new());
        for table in tables.iter().map(|table| Engine::Postgres.dialect().table(table)) {
            match self.query(sql::CAN_BE_LOCKED, &[Value::Text(table.clone())]).await?.concat().first() {
                Some(may_lock) if may_lock.is_true() => lockable.push(table),
                Some(_) => readable.push(table),
                None => {}
            }
        }
        for _ in 0..SNAPSHOT_ATTEMPTS {
            self.begin(lock_timeout).await?;
            self.execute(&sql::read_one_snapshot(&lockable)).await?;
            if readable.is_empty() || self.batch(&sql::lock_by_reading(&readable)).await?.is_empty() {
                return Ok(());
            }
            self.execute(sql::ROLL_BACK).await?;
        }
        let cause = "a table was truncated or replaced each time that the load began to read it";
        let help = "run the load again, or grant `SELECT` on the whole table, so that it can be locked first";
        Err(Error::Database { details: Details::new(cause, help) }.transient(Transient::Conflict))
    }

    async fn lock(&mut self, lock: Lock<'_>) -> Result<(), Error> {
        let name = &lock.name();
        match self.query(sql::LOCK, &[Value::Text(name.to_owned()), Value::Bit(lock.is_shared())]).await {
            Err(Error::LockTimeout { .. }) => Err(Error::LockTimeout {
                details: lock_timed_out(format!("the lock `{name}` was not free within {:?}", self.lock_timeout)),
            }),
            answer => answer.map(drop),
        }
    }

    async fn commit(&mut self) -> Result<(), Error> {
        self.execute(sql::COMMIT).await
    }

    async fn roll_back(&mut self) {
        self.is_usable = self.is_usable && self.execute(sql::ROLL_BACK).await.is_ok();
    }

    fn abandon(mut self: Box<Self>) -> Closing {
        in_background(async move {
            // The server ignores a request to cancel that overtakes its statement, so it is repeated.
            const PAUSE: Duration = Duration::from_millis(200);
            let (token, tls, is_busy) = (self.client.cancel_token(), self.tls.clone(), self.is_busy);
            let mut rolled_back = std::pin::pin!(self.roll_back());
            loop {
                if is_busy && token.cancel_query(tls.clone()).await.is_err() {
                    return;
                }
                if tokio::time::timeout(PAUSE, &mut rolled_back).await.is_ok() {
                    return;
                }
            }
        })
    }
}

impl Connection {
    async fn has_open_transaction(&mut self) -> Result<bool, Error> {
        self.is_busy = true;
        let is_idle =
            |message: &SimpleQueryMessage| matches!(message, SimpleQueryMessage::Row(row) if row.get(0) == Some("t"));
        let answer = match self.client.simple_query(sql::IS_IDLE).await {
            Err(error) if error.code() == Some(&SqlState::IN_FAILED_SQL_TRANSACTION) => Ok(true),
            answer => answer.map(|messages| !messages.iter().any(is_idle)),
        };
        self.answered(answer)
    }
}
