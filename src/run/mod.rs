//! How a load runs: its program in one transaction, in which the rows never leave the engine.

#[macro_use]
mod context;

mod cascades;
mod changes;
mod clock;
mod code_pages;
mod commit;
mod control;
mod cursors;
mod definitions;
mod dimensions;
pub mod drift;
mod environment;
mod facts;
mod files;
mod interpreter;
pub mod keys;
pub mod masks;
mod memory;
mod messages;
pub mod objects;
mod outputs;
mod recovery;
mod references;
mod refusals;
mod renames;
pub mod row_security;
mod sending;
mod trial;
mod upkeep;
mod verify;
mod views;

use std::borrow::Cow;
use std::time::Instant;

use crono_core::model::{CompiledLoad, Engine, Program, Reach, control_table};
use tracing::Instrument;

use crate::call::Call;
use crate::driver::misconfigured;
use crate::value::Value;
use crate::{Error, LoadReport, Warehouse, Warning};
pub use commit::lock_tables;
pub use context::{Event, Extent, RunContext};
use control::{Ending, Entry};
pub use control::{create_if_missing, record_skipped};
pub use environment::{Environment, greatest};
pub use interpreter::Outcome;
use interpreter::{Invocation, Mode, interpret};
use memory::Memory;
pub use sending::check_arguments;
pub use trial::{fetch, preview};
pub use verify::verify;

pub async fn run(
    warehouse: &mut Warehouse,
    load: &CompiledLoad,
    arguments: &[Value],
    context: &RunContext<'_>,
) -> Result<LoadReport, Error> {
    let (started, engine, load) = (Instant::now(), warehouse.engine(), &*as_run_in(warehouse, load));
    let writes_elsewhere = load.outputs.iter().any(|output| output.target().table.name.database.is_some());
    let program = program_for(load, engine)?;
    let mut job = Job {
        invocation: Invocation { program: &program, load: Some(load), arguments, context, mode: Mode::Real },
        entry: Entry { load, run_id: context.run_id, started_at: None },
        logs_after_commit: writes_elsewhere && engine.capabilities().other_databases != Reach::WriteToSeveral,
        can_log: false,
        memory: Memory::default(),
        call: context.stop.call(warehouse),
    };
    let outcome = job.run().instrument(context.span(load)).await;
    job.call.finish();
    outcome.map(|report| LoadReport { duration: started.elapsed(), ..report })
}

fn as_run_in<'a>(warehouse: &Warehouse, load: &'a CompiledLoad) -> Cow<'a, CompiledLoad> {
    warehouse.locations.stand_in.as_ref().and_then(|_| load.in_test_warehouse()).map_or(Cow::Borrowed(load), Cow::Owned)
}

pub fn program_for(load: &CompiledLoad, engine: Engine) -> Result<Cow<'_, Program>, Error> {
    load.program(engine).ok_or_else(|| not_compiled("this load", engine))
}

pub fn not_compiled(what: &str, engine: Engine) -> Error {
    misconfigured(
        format!("{what} was not compiled for {engine}"),
        format!("add \"{}\" to `engines` in crono.toml", engine.key()),
    )
}

/// A load's attempts, which together leave one control row.
struct Job<'a> {
    call: Call<'a>,
    invocation: Invocation<'a>,
    entry: Entry<'a>,
    logs_after_commit: bool,
    /// False if the engine was never reached, or a row would join the caller's own transaction.
    can_log: bool,
    memory: Memory,
}

impl Job<'_> {
    async fn run(&mut self) -> Result<LoadReport, Error> {
        let (load, context, interrupt) = (self.entry.load, self.invocation.context, self.call.interrupt.clone());
        loop {
            let error = match interrupt.guard(self.attempt()).await {
                Ok(report) => match step!(context, "commit", commit::publish(&mut self.call, load, context.run_id)) {
                    Ok(()) => return Ok(self.succeed(report).await),
                    Err(error @ Error::CommitUnknown { .. }) => return Err(error),
                    Err(error) => error,
                },
                Err(error) => error,
            };
            self.call.warehouse.control_tables.clear();
            if self.memory.gives_up_following(&error) {
                self.call.roll_back().await;
            } else if let Err(error) = self.call.recover(error).await {
                let error = Box::pin(self.catch(error)).await;
                if self.can_log {
                    // The load's own error matters more than a failure to record it.
                    drop(self.log(Ending::Failed(&error)).await);
                }
                return Err(error);
            }
        }
    }

    /// Everything up to the commit.
    async fn attempt(&mut self) -> Result<LoadReport, Error> {
        let (load, context) = (self.entry.load, self.invocation.context);
        self.memory.start_again();
        let session = self.call.session().await?;
        self.can_log = true;
        if self.entry.started_at.is_none() {
            self.entry.started_at = Some(session.now().await?);
        }
        step!(context, "begin", self.begin())
            .inspect_err(|error| self.can_log = !matches!(error, Error::Configuration { .. }))?;
        let session = self.call.session().await?;
        check_arguments(&load.parameters, self.invocation.arguments)?;
        commit::lock_outputs(session, load, context).await?;
        if context.is_recorded && self.entry.is_loaded_meanwhile(session).await? {
            self.logs_after_commit = false;
            let warning = Warning("another attempt of this run has loaded it, so it was not repeated".to_owned());
            return Ok(LoadReport { warnings: vec![warning], ..LoadReport::default() });
        }
        let report = interpret(session, self.invocation, &mut self.memory).await?.report;
        if !self.logs_after_commit {
            let session = self.call.session().await?;
            step!(context, "log", self.entry.write(session, Ending::Ok(&report)))?;
        }
        Ok(report)
    }

    async fn begin(&mut self) -> Result<(), Error> {
        create_if_missing(&mut self.call, &control_table(self.entry.load.control_table.clone())).await?;
        commit::open(&mut self.call).await.map(drop)
    }

    async fn succeed(&mut self, mut report: LoadReport) -> LoadReport {
        report.warnings.splice(0..0, self.call.retries.warnings.drain(..));
        if self.logs_after_commit
            && let Err(error) = self.log(Ending::Ok(&report)).await
        {
            report.warnings.push(Warning(format!("the run has no control row: {}", error.details().cause())));
        }
        report
    }

    async fn log(&mut self, ending: Ending<'_>) -> Result<(), Error> {
        self.entry.write_apart(&mut self.call, ending).await
    }
}
