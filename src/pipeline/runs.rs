//! The table of runs: what each was asked to do, so that another can finish it.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use crono_core::model::{TableName, run_table};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::backfills::Backfill;
use super::history::read_if_there;
use super::options::{Options, Settings};
use super::selection::Selection;
use crate::driver::{insert, misconfigured, unexpected_answer};
use crate::interrupt::Stop;
use crate::run::{Environment, create_if_missing};
use crate::value::Value;
use crate::{Error, Warehouse};

/// Stored as JSON, so a key that is added later needs a default.
#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    pub loads: Vec<String>,
    pub parameters: Settings,
    pub aliases: Settings,
    pub as_of: Option<DateTime<Utc>>,
    #[serde(default, skip_serializing_if = "Backfill::is_usual")]
    pub backfill: Backfill,
}

pub struct Run {
    pub id: Uuid,
    pub request: Request,
}

/// What a command has to do. Only a resume can have loads of several runs.
pub struct Work {
    /// The newest of the runs. They all have its aliases.
    pub run_id: Uuid,
    pub aliases: Settings,
    pub environment: Option<Environment>,
    /// Each run, and the loads to do for it.
    pub shares: Vec<(Run, Selection)>,
    /// The names of the loads that are left to resume, and that the selectors pass over.
    pub passed_over: Vec<String>,
}

impl Work {
    pub fn of(run: Run, selection: Selection) -> Self {
        let (run_id, aliases) = (run.id, run.request.aliases.clone());
        Self { run_id, aliases, environment: None, shares: vec![(run, selection)], passed_over: Vec::new() }
    }

    pub fn selection(&self) -> Selection {
        self.shares.iter().flat_map(|(_, loads)| loads).copied().collect()
    }
}

/// The pipeline's runs so far.
pub struct PastRuns {
    /// Newest first, each with the request of its last attempt.
    pub runs: Vec<Run>,
    /// The run that was last started or resumed.
    pub last_attempted: Option<Uuid>,
}

impl PastRuns {
    pub async fn read(warehouse: &mut Warehouse, stop: &Stop, name: &str, log: &TableName) -> Result<Self, Error> {
        let table = run_table(log).name;
        let sql = warehouse.engine().dialect().runs(&table);
        let (mut runs, mut positions, mut last_attempted) = (Vec::<Run>::new(), HashMap::new(), None);
        for row in read_if_there(warehouse, stop, &table, &sql, &[Value::Text(name.to_owned())]).await? {
            let [id, request] = &row[..] else { return Err(unexpected_answer()) };
            let (id, request) = id.guid().zip(request.text()).ok_or_else(unexpected_answer)?;
            let request = serde_json::from_str(request).map_err(|error| {
                let cause = format!("the request of the run {id} in {table} cannot be read: {error}");
                misconfigured(cause, "correct that row, or run the loads that are left by their names")
            })?;
            let position = *positions.entry(id).or_insert(runs.len());
            match runs.get_mut(position) {
                Some(run) => run.request = request,
                None => runs.push(Run { id, request }),
            }
            last_attempted = Some(id);
        }
        runs.reverse();
        Ok(Self { runs, last_attempted })
    }
}

/// What the control table says of a run.
pub struct Outcomes {
    /// The names of the loads that have succeeded in it.
    pub done: Vec<String>,
    /// Whether any load has ended in it, well or not.
    pub has_rows: bool,
}

impl Run {
    pub fn new(loads: Vec<String>, options: &Options, as_of: Option<DateTime<Utc>>) -> Self {
        let (parameters, aliases) = (options.parameters.clone(), options.aliases.clone());
        let request = Request {
            loads,
            parameters,
            aliases,
            as_of: options.as_of.or(as_of),
            backfill: Backfill::default().with(options),
        };
        Self { id: Uuid::new_v4(), request }
    }

    /// Takes the parameters, the backfill and the clock that a resume gives anew.
    pub fn amended(mut self, options: &Options) -> Self {
        self.request.parameters.extend_from_slice(&options.parameters);
        self.request.backfill = self.request.backfill.with(options);
        self.request.as_of = options.as_of.or(self.request.as_of);
        self
    }

    pub async fn outcomes(&self, warehouse: &mut Warehouse, stop: &Stop, log: &TableName) -> Result<Outcomes, Error> {
        let sql = warehouse.engine().dialect().loads_ended(log);
        let rows = read_if_there(warehouse, stop, log, &sql, &[Value::Guid(self.id)]).await?;
        let succeeded = rows.iter().filter(|row| row.get(1).and_then(Value::text) == Some("ok"));
        let done = succeeded.filter_map(|row| row.first()).map(Value::to_string).collect();
        Ok(Outcomes { done, has_rows: !rows.is_empty() })
    }

    pub async fn record(
        &self,
        warehouse: &mut Warehouse,
        stop: &Stop,
        name: &str,
        log: &TableName,
    ) -> Result<(), Error> {
        let (table, request) = (run_table(log), serde_json::to_string(&self.request).map_err(super::unreadable)?);
        let mut call = stop.call(warehouse);
        // A second row, after a commit that got no answer, does no harm.
        let recorded = with_retries!(call, async {
            create_if_missing(&mut call, &table).await?;
            let session = call.begin().await?;
            let now = Value::DateTime(session.now().await?);
            let row = [Value::Guid(self.id), Value::Text(name.to_owned()), now, Value::Text(request.clone())];
            insert(session, &table, &row).await?;
            call.commit().await
        });
        recorded.map_err(|error| error.within(&format!("the run cannot be recorded in {}", table.name)))
    }
}
