//! Transactions and application locks on SQL Server.

use std::time::Duration;

use async_trait::async_trait;
use crono_core::dialect::sqlserver::session as sql;
use crono_core::model::TableName;

use super::Connection;
use crate::driver::transactions::{Closing, in_background, lock_timed_out, milliseconds, transaction_is_open};
use crate::driver::{Lock, Queries, Transactions, cell};
use crate::error::{Details, Error};
use crate::retry::Transient;
use crate::value::Value;

#[async_trait]
impl Transactions for Connection {
    async fn begin(&mut self, lock_timeout: Duration) -> Result<(), Error> {
        self.lock_timeout = lock_timeout;
        let state = self.batch(&sql::begin(milliseconds(lock_timeout))).await?;
        self.is_babelfish = cell(&state, 1, |flag| Some(flag.is_true()))?;
        if self.restore_language.is_none()
            && let Some([_, _, Value::Text(language), Value::Integer(first_day), date_order]) =
                state.first().map(Vec::as_slice)
        {
            self.restore_language = sql::restore_language(language, *first_day, date_order.text());
        }
        if cell(&state, 0, Value::integer)? == 1 {
            return Ok(());
        }
        // A nested commit only undoes the nesting.
        self.commit().await?;
        Err(transaction_is_open())
    }

    async fn begin_reading(&mut self, _: &[TableName], lock_timeout: Duration) -> Result<(), Error> {
        if !self.batch(sql::ALLOWS_SNAPSHOTS).await?.is_empty() {
            self.batch(sql::READ_ONE_SNAPSHOT).await?;
        }
        self.begin(lock_timeout).await
    }

    async fn lock(&mut self, lock: Lock<'_>) -> Result<(), Error> {
        let name = &lock.name();
        let limit = milliseconds(self.lock_timeout).unwrap_or(-1);
        let mode = Value::Text(if lock.is_shared() { "Shared" } else { "Exclusive" }.to_owned());
        let answer = self.query(sql::LOCK, &[Value::Text(name.to_owned()), Value::Integer(limit.into()), mode]).await?;
        let refusal = |cause| Error::Database { details: Details::new(cause, "run it again") };
        match cell(&answer, 0, Value::integer)? {
            0.. => Ok(()),
            -1 => Err(Error::LockTimeout {
                details: lock_timed_out(format!("the lock `{name}` was not free within {:?}", self.lock_timeout)),
            }),
            -3 => {
                Err(refusal(format!("waiting for the lock `{name}` caused a deadlock")).transient(Transient::Conflict))
            }
            code => Err(refusal(format!("`sp_getapplock` did not grant the lock `{name}` (result {code})"))),
        }
    }

    async fn commit(&mut self) -> Result<(), Error> {
        self.batch(sql::COMMIT).await.map(drop)
    }

    async fn roll_back(&mut self) {
        self.is_usable = self.is_usable && self.batch(sql::ROLL_BACK).await.is_ok();
    }

    fn abandon(mut self: Box<Self>) -> Closing {
        in_background(async move {
            // Closing the socket alone would leave it to the server when to notice.
            if self.is_usable && (!self.is_busy || self.client.cancel_query().await.is_ok()) {
                self.roll_back().await;
            }
        })
    }
}
