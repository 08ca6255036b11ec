//! Writing the control table.

use std::time::Duration;

use chrono::NaiveDateTime;
use crono_core::model::{CompiledLoad, Table, control_table};
use uuid::Uuid;

use super::{commit, upkeep};
use crate::call::Call;
use crate::driver::{Ddl, Session, insert};
use crate::interrupt::Interrupt;
use crate::value::Value;
use crate::{Error, LoadReport};

/// For a control row outside the transaction, on top of the lock time-out.
const TIME_TO_LOG: Duration = Duration::from_secs(10);

/// The table is committed by itself, so that a load that fails can still be recorded.
pub async fn create_if_missing(call: &mut Call<'_>, table: &Table) -> Result<(), Error> {
    if call.warehouse.control_tables.contains(&table.name) {
        return Ok(());
    }
    if !call.session().await?.has_table(table).await? {
        let session = commit::open(call).await?;
        commit::lock_shared_objects(session).await?;
        if session.describe(table).await?.is_none() {
            upkeep::create(session, table, None, &mut Ddl::default()).await?;
        }
        call.commit().await?;
    }
    call.warehouse.control_tables.push(table.name.clone());
    Ok(())
}

/// Notes a load that was not started because `failed` had failed. That error matters more than a failure to note this.
pub async fn record_skipped(mut call: Call<'_>, load: &CompiledLoad, run_id: Uuid, failed: &str) {
    drop(Entry { load, run_id, started_at: None }.write_apart(&mut call, Ending::SkippedFor(failed)).await);
    call.finish();
}

#[derive(Clone, Copy)]
pub enum Ending<'a> {
    Ok(&'a LoadReport),
    Failed(&'a Error),
    /// The load with this name has failed.
    SkippedFor(&'a str),
}

/// A load's row, before its outcome is known.
pub struct Entry<'a> {
    pub load: &'a CompiledLoad,
    pub run_id: Uuid,
    /// This is the start of the first attempt, once the engine has told the time.
    pub started_at: Option<NaiveDateTime>,
}

impl Entry<'_> {
    /// Certain only under the target's lock. A run that was taken for dead may still be going.
    pub async fn is_loaded_meanwhile(&self, session: &mut dyn Session) -> Result<bool, Error> {
        let sql = session.engine().dialect().loaded_meanwhile(&self.load.control_table);
        Ok(!session.latest(&sql, &[Value::Guid(self.run_id), Value::Text(self.load.name.clone())]).await?.is_empty())
    }

    /// Writes the row outside the load's transaction.
    pub async fn write_apart(&self, call: &mut Call<'_>, ending: Ending<'_>) -> Result<(), Error> {
        let interrupt = call.interrupt.clone();
        // Here the server sets no limit, and a lock on the control table may be just what ended the load.
        let limit = Interrupt::after(Some(call.warehouse.limits.lock_timeout.saturating_add(TIME_TO_LOG)));
        let write = limit.guard(async { self.write(call.session().await?, ending).await });
        let written = interrupt.patiently(write).await.and_then(|written| written);
        if written.as_ref().is_err_and(Error::is_interruption) {
            call.abandon().await;
        }
        written
    }

    pub async fn write(&self, session: &mut dyn Session, ending: Ending<'_>) -> Result<(), Error> {
        let (load, now) = (self.load, session.now().await?);
        let (status, report, error) = match ending {
            Ending::Ok(report) => ("ok", Some(report), None),
            Ending::Failed(error) => ("failed", None, Some(error.recorded())),
            Ending::SkippedFor(failed) => ("skipped", None, Some(format!("{failed} failed"))),
        };
        let text = |text: &str| Value::Text(text.to_owned());
        let count = |read: fn(&LoadReport) -> Option<u64>| {
            report.and_then(read).and_then(|count| i64::try_from(count).ok()).map_or(Value::Null, Value::Integer)
        };
        let values = [
            Value::Guid(self.run_id),
            text(&load.name),
            text(&load.target_name()),
            text(&load.strategy),
            text(status),
            Value::DateTime(self.started_at.unwrap_or(now)),
            Value::DateTime(now),
            count(|report| report.source_rows),
            count(|report| Some(report.inserted)),
            count(|report| Some(report.updated)),
            count(|report| Some(report.deleted)),
            count(|report| report.unchanged),
            count(|report| report.skipped),
            count(|report| report.target_rows),
            error.map_or(Value::Null, Value::Text),
            text(&load.definition_hash),
        ];
        insert(session, &control_table(load.control_table.clone()), &values).await
    }
}
