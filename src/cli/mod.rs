//! A pipeline's command line. `docs/commands.md` describes it.

pub mod arguments;
mod environments;
mod exit;
pub mod output;
mod progress;
mod reports;
mod signals;

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use clap::{CommandFactory, FromArgMatches};
use serde_json::json;

use crate::Warehouse;
use crate::driver::misconfigured;
use crate::error::{Details, Error};
use crate::interrupt::first;
use crate::pipeline::{Options, Pipeline, Stopper};
use crate::source::Locations;
use arguments::{Arguments, Command, Connection};
pub use exit::Exit;
use output::Output;
use progress::Display;

impl Pipeline {
    /// Reads the program's arguments and does what they say: `run`, `plan`, `sql`, `list`, `graph`,
    /// `history`, `verify`, `diff`, `drop`, `upkeep` or `docs`. It runs its own Tokio runtime, so `main` need not be `async`.
    pub fn cli(self) -> ExitCode {
        let command = Arguments::command().name(self.name).version(self.version);
        let arguments = match arguments::parse(command, Arguments::from_arg_matches) {
            Ok(arguments) => arguments,
            Err(exit) => return exit.into(),
        };
        let output = Output::new(arguments.json);
        let program =
            Program { pipeline: &self, connection: &arguments.connection, output: &output, stopper: Stopper::new() };
        // On a thread of its own, since one runtime cannot start inside another.
        let exit = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            let subscriber = tracing::dispatcher::get_default(Clone::clone);
            let (program, command) = (&program, &arguments.command);
            let work = move || tracing::dispatcher::with_default(&subscriber, || program.execute(command));
            thread.spawn_scoped(scope, work).map_err(no_runtime)?.join().unwrap_or(Ok(Exit::Failure))
        });
        output.finish(exit).into()
    }
}

/// The stack has the size of a main thread's on Linux.
const STACK_BYTES: usize = 8 << 20;

fn no_runtime(error: std::io::Error) -> Error {
    Error::Connection { details: Details::new(format!("cannot start: {error}"), "check this process's limits") }
}

struct Program<'a> {
    pipeline: &'a Pipeline,
    connection: &'a Connection,
    output: &'a Output,
    stopper: Stopper,
}

impl Program<'_> {
    fn execute(&self, command: &Command) -> Result<Exit, Error> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(no_runtime)?;
        let has_transactions = matches!(command, Command::Run { .. } | Command::Plan { .. });
        let signal =
            has_transactions.then(|| signals::stop_on_signal(self.stopper.clone())).transpose().map_err(no_runtime)?;
        let exit = runtime.block_on(self.dispatch(command)).unwrap_or_else(|error| self.output.error(&error));
        // A name that is still being looked up must not hold the program.
        runtime.shutdown_background();
        let signal = signal.and_then(|signal| signal.get().copied());
        Ok(signal.filter(|_| !matches!(exit, Exit::Success | Exit::CommitUnknown)).unwrap_or(exit))
    }

    async fn dispatch(&self, command: &Command) -> Result<Exit, Error> {
        let (pipeline, output) = (self.pipeline, self.output);
        let options = command.options().stopper(self.stopper.clone());
        match command {
            Command::Run { .. } => return self.run(options).await,
            Command::Plan { .. } => return self.plan(options).await,
            Command::Sql { engine, .. } => output.sql(&pipeline.sql(engine.as_deref(), &options)?),
            Command::List { .. } => {
                let loads = pipeline.list(&options)?;
                output.result(|| json!({ "loads": loads }), || reports::list(&loads, output));
            }
            Command::Graph { format, .. } => {
                let graph = pipeline.graph((*format).into(), &options)?;
                output.result(|| json!({ "graph": graph }), || graph.clone());
            }
            Command::History { limit, .. } => {
                pipeline.check(&options)?;
                let entries = pipeline.history(&mut self.connect(Missing::Refuse).await?, &options, *limit).await?;
                output.result(|| json!({ "loads": entries }), || reports::history(&entries, output));
            }
            Command::Verify { .. } => {
                pipeline.check(&options)?;
                let found = pipeline.verify(&mut self.connect(Missing::Refuse).await?, &options).await?;
                output.result(|| json!(found), || reports::verification(&found));
                return Ok(output.errors(&found.problems));
            }
            Command::Diff { .. } => {
                pipeline.check(&options)?;
                let tables = pipeline.diff(&mut self.connect(Missing::Refuse).await?, &options).await?;
                output.result(|| json!({ "tables": tables }), || environments::diff(&tables));
            }
            Command::Drop { .. } => {
                pipeline.check(&options)?;
                let removal = pipeline.drop_env(&mut self.connect(Missing::Refuse).await?, &options).await?;
                output.result(|| json!(removal), || environments::removal(&removal));
            }
            Command::Upkeep { keep_days, .. } => {
                pipeline.check(&options)?;
                let keep = Duration::from_secs(u64::from(*keep_days) * 86_400);
                let tables = pipeline.upkeep(&mut self.connect(Missing::Refuse).await?, &options, keep).await?;
                output.result(|| json!({ "tables": tables }), || reports::upkeep(&tables));
            }
            Command::Docs { output: Some(path) } => return Ok(output.save(path, &pipeline.docs()?)),
            Command::Docs { output: None } => {
                let html = pipeline.docs()?;
                output.result(|| json!({ "html": html }), || html.clone());
            }
        }
        Ok(Exit::Success)
    }

    async fn run(&self, options: Options) -> Result<Exit, Error> {
        self.pipeline.check_with_arguments(&options, &self.locations())?;
        let mut warehouse = self.connect(Missing::Create).await?;
        let display = Display::new(self.output);
        let report = self.pipeline.run(&mut warehouse, &display.attach(options)).await;
        display.clear();
        let report = report?;
        self.output.result(|| json!(report), || reports::run(&report, self.output));
        let unfinished = report.unfinished();
        let exit = self.output.errors(report.loads.iter().filter_map(|load| load.error.as_ref()).chain(&unfinished));
        let is_whole = report.loads.iter().all(|load| load.report.is_some());
        Ok(if exit == Exit::Success && !is_whole { Exit::Interrupted } else { exit })
    }

    async fn plan(&self, options: Options) -> Result<Exit, Error> {
        self.pipeline.check_with_arguments(&options, &self.locations())?;
        let mut warehouse = self.connect(Missing::Imagine).await?;
        let display = Display::new(self.output);
        let plans = self.pipeline.plan(&mut warehouse, &display.attach(options)).await;
        display.clear();
        let plans = plans?;
        self.output.result(|| json!({ "loads": plans }), || reports::plan(&plans));
        Ok(self.output.errors(plans.iter().filter_map(|plan| plan.error.as_ref())))
    }

    fn locations(&self) -> Locations {
        let mut locations = Locations::default();
        self.connection.sources.iter().for_each(|(name, place)| locations.set(name, place.into()));
        locations
    }

    async fn connect(&self, missing: Missing) -> Result<Warehouse, Error> {
        let Connection { url, timeout, lock_timeout, retries, .. } = self.connection;
        let stopped = async { Err(self.stopper.0.requested().await) };
        let mut warehouse = first(stopped, connect(url.as_deref(), missing)).await?;
        warehouse.locations = self.locations();
        warehouse.set_timeout(timeout.map(Duration::from_secs));
        lock_timeout.iter().for_each(|&seconds| warehouse.set_lock_timeout(Duration::from_secs(seconds)));
        retries.iter().for_each(|&retries| warehouse.set_retries(retries));
        Ok(warehouse)
    }
}

/// What a command does about a DuckDB file that does not exist.
#[derive(Clone, Copy, PartialEq)]
pub enum Missing {
    /// The command creates the file, as DuckDB does by itself.
    Create,
    /// The command takes an empty database in memory.
    Imagine,
    /// A mistyped path must not look like an empty database.
    Refuse,
}

/// Connects to what `--url` or `CRONO_URL` gave.
pub async fn connect(url: Option<&str>, missing: Missing) -> Result<Warehouse, Error> {
    let url = url.filter(|url| !url.trim().is_empty()).ok_or_else(|| {
        let help = "pass `--url`, or set CRONO_URL, to `sqlserver://user:password@host/database`, `postgres://...` or `duckdb:PATH`";
        misconfigured("this command needs a database", help)
    })?;
    match crate::driver::duckdb_file(url).filter(|file| !Path::new(file).exists()) {
        Some(file) if missing == Missing::Refuse => Err(Error::Connection {
            details: Details::new(format!("there is no DuckDB database `{file}`"), "correct its path"),
        }),
        Some(_) if missing == Missing::Imagine => Warehouse::connect("duckdb::memory:").await,
        _ => Warehouse::connect(url).await,
    }
}
