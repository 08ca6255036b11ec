//! Writing the control table.

use chrono::NaiveDateTime;
use crono_core::model::{CompiledLoad, Table, control_table};
use uuid::Uuid;

use super::{commit, upkeep};
use crate::call::Call;
use crate::driver::{Ddl, Session, insert};
use crate::value::Value;
use crate::{Error, LoadReport};

/// The table is committed by itself, so that a load that fails can still be recorded.
pub async fn create_if_missing(call: &mut Call<'_>, table: &Table) -> Result<(), Error> {
    if call.warehouse.control_tables.contains(&table.name) {
        return Ok(());
    }
    if call.session().await?.describe(table).await?.is_none() {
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
        Ok(!session.query(&sql, &[Value::Guid(self.run_id), Value::Text(self.load.name.clone())]).await?.is_empty())
    }

    pub async fn write(&self, session: &mut dyn Session, outcome: Result<&LoadReport, &Error>) -> Result<(), Error> {
        let (load, now) = (self.load, session.now().await?);
        let text = |text: &str| Value::Text(text.to_owned());
        let count = |read: fn(&LoadReport) -> Option<u64>| {
            outcome.ok().and_then(read).and_then(|count| i64::try_from(count).ok()).map_or(Value::Null, Value::Integer)
        };
        let values = [
            Value::Guid(self.run_id),
            text(&load.name),
            text(&load.target().table.name.to_string()),
            text(&load.strategy),
            text(if outcome.is_ok() { "ok" } else { "failed" }),
            Value::DateTime(self.started_at.unwrap_or(now)),
            Value::DateTime(now),
            count(|report| report.source_rows),
            count(|report| Some(report.inserted)),
            count(|report| Some(report.updated)),
            count(|report| Some(report.deleted)),
            count(|report| report.unchanged),
            count(|report| report.skipped),
            count(|report| report.target_rows),
            outcome.err().map_or(Value::Null, |error| text(&error.recorded())),
            text(&load.definition_hash),
        ];
        insert(session, &control_table(load.control_table.clone()), &values).await
    }
}
