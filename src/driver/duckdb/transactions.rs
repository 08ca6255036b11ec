//! Transactions on DuckDB, which take turns in place of locks.

use std::time::Duration;

use async_trait::async_trait;
use crono_core::dialect::duckdb::session as sql;
use crono_core::model::TableName;

use super::{Connection, refusal};
use crate::driver::transactions::{Closing, lock_timed_out, transaction_is_open};
use crate::driver::{Lock, Queries, Transactions};
use crate::error::Error;
use crate::interrupt::{first, sleep};

#[async_trait]
impl Transactions for Connection {
    /// Loads take turns on the whole database. One already uses every core, and turns keep the
    /// checks of foreign keys and the creation of schemas free of races.
    async fn begin(&mut self, lock_timeout: Duration) -> Result<(), Error> {
        // A second `BEGIN` would abort the caller's transaction, in which alone this number stays.
        if self.recurring(sql::TRANSACTION_ID, &[]).await? == self.recurring(sql::TRANSACTION_ID, &[]).await? {
            return Err(transaction_is_open());
        }
        let too_late = async {
            sleep(lock_timeout).await;
            let cause = format!("other loads or queries kept the DuckDB database for more than {lock_timeout:?}");
            Err(Error::LockTimeout { details: lock_timed_out(cause) })
        };
        let turn = first(async { Ok(self.database.wait_for_turn().await) }, too_late).await?;
        self.worker.call(move |state| state.begin(turn)).await?.map_err(refusal)
    }

    /// It takes no turn, since the load that has the turn may be the one that reads.
    async fn begin_reading(&mut self, _: &[TableName], _: Duration) -> Result<(), Error> {
        self.execute(sql::READ_ONE_SNAPSHOT).await
    }

    /// The turn that `begin` took already keeps every other load out.
    async fn lock(&mut self, _: Lock<'_>) -> Result<(), Error> {
        Ok(())
    }

    async fn commit(&mut self) -> Result<(), Error> {
        let outcome = self.worker.commit().await?;
        // A fatal error may come from the checkpoint that follows a commit.
        self.is_usable &= !outcome.as_ref().is_err_and(|error| error.to_string().starts_with("FATAL"));
        outcome.map_err(refusal)
    }

    async fn roll_back(&mut self) {
        self.is_usable = matches!(self.worker.call(|state| state.end("ROLLBACK")).await, Ok(Ok(())));
    }

    fn abandon(self: Box<Self>) -> Closing {
        self.worker.abandon()
    }
}
