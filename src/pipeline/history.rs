//! `history`: the control table, newest first.

use std::time::Duration;

use chrono::{DateTime, Utc};
use crono_core::model::{Table, TableName};
use serde::Serialize;
use uuid::Uuid;

use super::selection::selected;
use super::{Options, Pipeline, Status};
use crate::driver::{Rows, unexpected_answer};
use crate::interrupt::Stop;
use crate::report::milliseconds;
use crate::value::Value;
use crate::{Error, Warehouse};

/// A row of the control table. Its counts are those of a [`LoadReport`](crate::LoadReport), and are `None` unless the
/// load succeeded.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct HistoryEntry {
    pub run_id: Uuid,
    /// The name of the load.
    pub name: String,
    /// The table that the load writes, or the main one of several. The counts are the sums over all of them.
    pub target: String,
    pub strategy: String,
    pub status: Status,
    pub started_at: DateTime<Utc>,
    /// How long the load took. It is serialized as `duration_ms`.
    #[serde(rename = "duration_ms", serialize_with = "milliseconds")]
    pub duration: Duration,
    pub source_rows: Option<u64>,
    pub inserted: Option<u64>,
    pub updated: Option<u64>,
    pub deleted: Option<u64>,
    pub unchanged: Option<u64>,
    pub skipped: Option<u64>,
    pub target_rows: Option<u64>,
    pub error: Option<String>,
}

impl Pipeline {
    /// Returns the newest `limit` rows of the control table for the selected loads. With no selector, they may be of
    /// any load.
    pub async fn history(
        &self,
        warehouse: &mut Warehouse,
        options: &Options,
        limit: usize,
    ) -> Result<Vec<HistoryEntry>, Error> {
        let (pipeline, selection) = (self.compiled()?, self.check(options)?);
        let is_narrowed = !options.selectors.is_empty() || !options.exclusions.is_empty();
        let loads = selected(&pipeline.loads, &selection).into_iter().filter(|_| is_narrowed);
        let names: Vec<Value> = loads.map(|(_, load)| Value::Text(load.load.name.clone())).collect();
        // No engine takes a greater limit.
        let (table, limit) = (&options.log(pipeline)?, limit.min(isize::MAX.unsigned_abs()));
        let sql = warehouse.engine().dialect().history(table, names.len(), limit);
        let rows = read_if_there(warehouse, &options.stopper.0, table, &sql, &names).await?;
        rows.iter().map(|row| entry(row)).collect::<Option<_>>().ok_or_else(unexpected_answer)
    }
}

/// A table that no run has created yet has no rows.
pub async fn read_if_there(
    warehouse: &mut Warehouse,
    stop: &Stop,
    table: &TableName,
    sql: &str,
    values: &[Value],
) -> Result<Rows, Error> {
    on_session!(stop.call(warehouse), |session| match session.describe(&Table::new(table.clone(), Vec::new())).await? {
        Some(_) => session.query(sql, values).await,
        None => Ok(Rows::new()),
    })
}

fn entry(row: &[Value]) -> Option<HistoryEntry> {
    let [run_id, name, target, strategy, status, started, finished, counts @ .., error] = row else {
        return None;
    };
    let [source_rows, inserted, updated, deleted, unchanged, skipped, target_rows] =
        <&[Value; 7]>::try_from(counts).ok()?.each_ref().map(Value::count);
    let started = started.date_time()?;
    Some(HistoryEntry {
        run_id: run_id.guid()?,
        name: name.to_string(),
        target: target.to_string(),
        strategy: strategy.to_string(),
        status: [Status::Ok, Status::Skipped]
            .into_iter()
            .find(|it| status.text() == Some(&it.to_string()))
            .unwrap_or(Status::Failed),
        started_at: started.and_utc(),
        duration: (finished.date_time()? - started).to_std().unwrap_or_default(),
        source_rows,
        inserted,
        updated,
        deleted,
        unchanged,
        skipped,
        target_rows,
        error: error.text().map(str::to_owned),
    })
}
