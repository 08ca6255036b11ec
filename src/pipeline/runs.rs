//! The table of runs: what each was asked to do, so that another can finish it.

use chrono::{DateTime, Utc};
use crono_core::model::{CompiledPipeline, TableName, run_table};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::aliases::is_named;
use super::history::read_if_there;
use super::options::{Options, Settings};
use crate::driver::{cell, insert, misconfigured};
use crate::interrupt::Stop;
use crate::run::create_if_missing;
use crate::value::Value;
use crate::{Error, Warehouse};

/// Stored as JSON, so a key that is added later needs a default.
#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    pub loads: Vec<String>,
    pub parameters: Settings,
    pub aliases: Settings,
    pub as_of: Option<DateTime<Utc>>,
}

pub struct Run {
    pub id: Uuid,
    pub request: Request,
    /// The loads that have succeeded in it so far.
    pub done: Vec<String>,
}

impl Run {
    pub fn new(loads: Vec<String>, options: &Options, as_of: Option<DateTime<Utc>>) -> Self {
        let (parameters, aliases) = (options.parameters.clone(), options.aliases.clone());
        let request = Request { loads, parameters, aliases, as_of: options.as_of.or(as_of) };
        Self { id: Uuid::new_v4(), request, done: Vec::new() }
    }

    /// The pipeline's last run, with what `options` gives anew.
    pub async fn last(
        warehouse: &mut Warehouse,
        name: &str,
        pipeline: &CompiledPipeline,
        options: &Options,
    ) -> Result<Self, Error> {
        let (dialect, log, stop) = (warehouse.engine().dialect(), &pipeline.control_table, &options.stopper.0);
        let runs = run_table(log).name;
        let rows =
            read_if_there(warehouse, stop, &runs, &dialect.last_run(&runs), &[Value::Text(name.to_owned())]).await?;
        if rows.is_empty() {
            return Err(misconfigured(format!("{runs} has no run of `{name}` to resume"), "run it without `--resume`"));
        }
        let (id, request) = (cell(&rows, 0, Value::guid)?, cell(&rows, 1, |json| json.text().map(str::to_owned))?);
        let mut request: Request = serde_json::from_str(&request).map_err(|error| {
            let cause = format!("the request of the last run in {runs} cannot be read: {error}");
            misconfigured(cause, "run the loads that are left by their names")
        })?;
        request.aliases.extend_from_slice(&options.aliases);
        request.parameters.extend_from_slice(&options.parameters);
        request.as_of = options.as_of.or(request.as_of);
        let done = read_if_there(warehouse, stop, log, &dialect.loads_done(log), &[Value::Guid(id)]).await?;
        let run = Self { id, request, done: done.iter().flatten().map(Value::to_string).collect() };
        run.refuse_other_program(pipeline).map(|()| run)
    }

    /// A program that was rebuilt since may lack what the run needs.
    fn refuse_other_program(&self, pipeline: &CompiledPipeline) -> Result<(), Error> {
        let mut left = self.request.loads.iter().filter(|name| !self.done.contains(name));
        let load = left.find(|name| pipeline.loads.iter().all(|load| load.load.name != **name));
        let mut aliases = self.request.aliases.iter().map(|(name, _)| name);
        let alias = aliases.find(|name| pipeline.aliases.iter().all(|alias| !is_named(&alias.name, name)));
        let lacking = load.map(|name| format!("load `{name}`")).or(alias.map(|name| format!("alias `{name}`")));
        lacking.map_or(Ok(()), |lacking| {
            let cause = format!("the last run cannot be resumed, as this program no longer has its {lacking}");
            Err(misconfigured(cause, "see in `history` which loads succeeded, and run the others by name"))
        })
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
