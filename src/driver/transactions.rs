//! Transactions and locks, on which a load's promise to change its table wholly or not at all rests.

use std::pin::Pin;
use std::time::Duration;

use async_trait::async_trait;
use crono_core::model::TableName;

use super::misconfigured;
use crate::error::{Details, Error};

/// A future that ends once an abandoned session has closed. The session closes whether or not this is awaited.
pub type Closing = Pin<Box<dyn Future<Output = ()> + Send>>;

/// What a transaction keeps others from changing.
#[derive(Clone, Copy)]
pub enum Lock<'a> {
    /// The transaction writes this table, or may create it.
    Table(&'a TableName),
    /// It renames the table `former` to `present`, unless that exists.
    #[cfg_attr(not(feature = "trino"), allow(dead_code, reason = "the other engines lock both names"))]
    Former { former: &'a TableName, present: &'a TableName },
    /// It follows this table's log, so no load may write the table meanwhile. Other readers may hold this lock too.
    Input(&'a TableName),
    /// It creates schemas or tables of Crono's own, which all loads share.
    SharedObjects,
}

impl Lock<'_> {
    /// Returns the name under which an engine holds the lock. Those are compared exactly, and table names are not.
    pub fn name(self) -> String {
        match self {
            Self::Table(table) | Self::Former { former: table, .. } | Self::Input(table) => {
                format!("crono:table:{table}").to_lowercase()
            }
            Self::SharedObjects => "crono:shared".to_owned(),
        }
    }

    #[cfg(any(feature = "sqlserver", feature = "postgres"))]
    pub fn is_shared(self) -> bool {
        matches!(self, Self::Input(_))
    }
}

/// The part of a [`Session`](super::Session) that makes a load atomic, and keeps two loads of a table apart.
///
/// An engine must give these guarantees. Methods that do nothing would compile, and would break them.
///
/// - All that the session changes after `begin`, in rows and in the structure of tables, takes effect at `commit`
///   or not at all. `roll_back`, `abandon`, a lost connection and dropping the session each undo it.
/// - Two transactions that `lock` one name, not both as an input, never both get past that call before one of them
///   has ended, and the later one then sees what the earlier one committed. An engine may keep them apart sooner, in `begin`. One
///   that has no locks may instead fail the later commit, with an error that passes by itself.
/// - A transaction's locks are freed when it ends, however it ends.
/// - No wait for a lock outlasts the time-out that the transaction began with.
/// - A transaction that the user's own SQL left open is never committed or rolled back on behalf of a load.
/// - Whenever it is unknown whether a transaction is open or has committed,
///   [`is_usable`](super::Session::is_usable) returns false.
#[async_trait]
pub trait Transactions: Send {
    /// Begins a transaction. Refuses if the caller has one open, and leaves that one as it was. Within the
    /// transaction, a wait for any lock ends after `lock_timeout`, with [`Error::LockTimeout`].
    async fn begin(&mut self, lock_timeout: Duration) -> Result<(), Error>;

    /// Begins a source's transaction, which sees these tables as of one instant if the engine can do that.
    async fn begin_reading(&mut self, tables: &[TableName], lock_timeout: Duration) -> Result<(), Error>;

    /// Waits until no other transaction holds this lock, and keeps it until this one ends.
    async fn lock(&mut self, lock: Lock<'_>) -> Result<(), Error>;

    /// Commits the transaction. After an error the session is usable only if the engine has certainly not committed.
    async fn commit(&mut self) -> Result<(), Error>;

    /// Undoes the transaction. If that fails, the session becomes unusable, and dropping it does the job.
    async fn roll_back(&mut self);

    /// Stops the statement of a call that was dropped, if one is running, then rolls back and closes.
    fn abandon(self: Box<Self>) -> Closing;
}

pub(super) fn transaction_is_open() -> Error {
    misconfigured(
        "a transaction that `execute` began is still open",
        "commit it or roll it back first: a load runs in its own transaction",
    )
}

pub(super) fn lock_timed_out(cause: String) -> Box<Details> {
    Details::new(
        cause,
        "let the other load or transaction end, or wait longer with `--lock-timeout` or `Warehouse::set_lock_timeout`",
    )
}

/// Returns a time-out as servers take it, or `None` if it is too long for them, which is over 24 days.
#[cfg(any(feature = "sqlserver", feature = "postgres"))]
pub(super) fn milliseconds(timeout: Duration) -> Option<i32> {
    // To PostgreSQL, zero means no limit.
    i32::try_from(timeout.as_millis().max(1)).ok()
}

/// Runs a connection's last words on a task of their own. Without a runtime, or without an answer,
/// the connection just closes.
#[cfg(any(feature = "sqlserver", feature = "postgres", feature = "trino"))]
pub(super) fn in_background(last_words: impl Future<Output = ()> + Send + 'static) -> Closing {
    use crate::interrupt::{GRACE, first, sleep};
    let task = tokio::runtime::Handle::try_current().map(|runtime| runtime.spawn(first(last_words, sleep(GRACE))));
    Box::pin(async {
        if let Ok(task) = task {
            drop(task.await);
        }
    })
}
