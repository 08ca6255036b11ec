//! `run`: each load as soon as those that it follows have succeeded.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::time::Instant;

use crono_core::model::{CompiledPipeline, Engine, PipelineLoad, SqlType, TableName};
use futures_util::stream::{FuturesUnordered, StreamExt};
use tracing::{Instrument, info_span};

use super::aliases::{refuse_mixed_targets, relocated};
use super::arguments::{arguments, refuse_unknown};
use super::backfills::{Backfill, warn_of_stale_readers};
use super::environment::{self, needed_views, placed, refuse_unfit_name};
use super::resume::Resume;
use super::runs::{Run, Work};
use super::selection::{Selection, predecessors, select, selected};
use super::{LoadOutcome, Options, Pipeline, Progress, RunReport, Status, choices, raised_by, shown};
use crate::driver::misconfigured;
use crate::parameter::misfit;
use crate::run::{self, Environment, Event, Extent, RunContext, record_skipped};
use crate::source::Locations;
use crate::value::Value;
use crate::{Error, Warehouse};

const JOBS: usize = 4;

/// A load that is ready to start.
pub struct Task<'a> {
    pub position: usize,
    pub load: &'a PipelineLoad,
    pub run: &'a Run,
    pub arguments: Vec<Value>,
    extent: Extent,
    pub environment: Option<&'a Environment>,
}

impl Pipeline {
    /// Runs the selected loads. One that fails changes nothing, and skips only those downstream of it.
    ///
    /// An error means that no load has started; the report has those of the loads. Dropping the future
    /// rolls back the loads that are running.
    pub async fn run(&self, warehouse: &mut Warehouse, options: &Options) -> Result<RunReport, Error> {
        let started = Instant::now();
        let (work, pipeline) = self.prepare(warehouse, options).await?;
        let (tasks, selection) = (tasks(&pipeline, &work)?, work.selection());
        self.require_sources(&warehouse.locations, &selection)?;
        let mut loads = Vec::new();
        options.tell(Progress::Chosen { loads: tasks.len() });
        if !tasks.is_empty() {
            if work.environment.is_some() {
                environment::open(warehouse, options, &pipeline.control_table).await?;
            }
            for (run, _) in work.shares.iter().rev() {
                run.record(warehouse, &options.stopper.0, self.name, &pipeline.control_table).await?;
            }
            let schedule = Schedule { options, follows: predecessors(&pipeline.loads, &selection) };
            let span = info_span!("run", pipeline = self.name, run_id = %work.run_id);
            let planned: Vec<_> = tasks.iter().map(|task| (task.load, task.run.id, task.extent)).collect();
            loads = schedule.work_through(warehouse, tasks).instrument(span).await;
            for ((member, run_id, extent), outcome) in planned.into_iter().zip(&mut loads) {
                if let Some(failed) = &outcome.blocked_by {
                    record_skipped(options.stopper.0.call(warehouse), &member.load, run_id, failed).await;
                }
                if let Some(report) = outcome.report.as_mut().filter(|_| extent != Extent::Usual) {
                    report.warnings.extend(warn_of_stale_readers(&pipeline, member, &selection));
                }
            }
        }
        Ok(RunReport { run_id: work.run_id, loads, left: work.passed_over.clone(), duration: started.elapsed() })
    }

    /// Finds the mistakes in the options that need no connection to be seen.
    pub(crate) fn check(&self, options: &Options) -> Result<Selection, Error> {
        let pipeline = self.compiled()?;
        if options.jobs == Some(0) {
            return Err(misconfigured("a run cannot have 0 jobs", "ask for 1 or more"));
        }
        if let Some(help) =
            options.as_of.and_then(|instant| misfit(&Value::DateTime(instant.naive_utc()), SqlType::INSTANT))
        {
            return Err(misconfigured("no engine can hold that `as_of`", help));
        }
        refuse_unknown(&pipeline.loads, &options.parameters)?;
        let (aliased, environment) = (relocated(pipeline, &options.aliases, None)?, options.chosen_environment()?);
        environment.iter().try_for_each(|environment| refuse_unfit_name(&aliased, environment))?;
        let selection = select(&pipeline.loads, options)?;
        // Only the control table can tell which loads a resume will run.
        if !options.resume {
            refuse_mixed_targets(pipeline, &options.aliases, &selection)?;
            Backfill::default().with(options).check(pipeline, &selected(&pipeline.loads, &selection))?;
        }
        Ok(selection)
    }

    /// Checks the options of a command that also needs the loads' arguments and sources.
    #[cfg(feature = "cli")]
    pub(crate) fn check_with_arguments(&self, options: &Options, locations: &Locations) -> Result<(), Error> {
        let mut selection = self.check(options)?;
        selection.retain(|_| !options.resume);
        let loads = selected(&self.compiled()?.loads, &selection);
        loads.into_iter().try_for_each(|(_, load)| arguments(load, &options.parameters).map(drop))?;
        self.require_sources(locations, &selection)
    }

    /// Returns the work that the options ask for, and the pipeline with its tables where that work finds them.
    pub(super) async fn prepare(
        &self,
        warehouse: &mut Warehouse,
        options: &Options,
    ) -> Result<(Work, Cow<'_, CompiledPipeline>), Error> {
        let mut work = self.choose(warehouse, options).await?;
        let pipeline = relocated(self.compiled()?, &work.aliases, Some(warehouse.engine()))?;
        let Some(environment) = options.chosen_environment()? else { return Ok((work, pipeline)) };
        let present = environment::present(warehouse, options, &pipeline, &environment).await?;
        if let ([(run, selection)], false) = (&mut work.shares[..], options.resume) {
            let views = &needed_views(&pipeline, &present, selection) - selection;
            run.request.loads.extend(views.iter().map(|&at| pipeline.loads[at].load.name.clone()));
            selection.extend(views);
        }
        let (copies, selection) = ((&environment, &present[..]), work.selection());
        on_session!(options.stopper.0.call(warehouse), |session| {
            super::old_copies::refuse_newer_surrogates(session, &pipeline, copies, &selection).await
        })?;
        let pipeline = placed(pipeline, Some(&environment), &present, &selection)?;
        Ok((Work { environment: Some(environment), ..work }, pipeline))
    }

    /// Finds the loads that the options mean, and the runs that they belong to.
    async fn choose(&self, warehouse: &mut Warehouse, options: &Options) -> Result<Work, Error> {
        let (pipeline, selection) = (self.compiled()?, self.check(options)?);
        self.require(warehouse.engine())?;
        if !options.resume {
            self.refuse_unfinished_restatement(warehouse, options, &selection).await?;
            let names = selection.iter().map(|&position| pipeline.loads[position].load.name.clone()).collect();
            return Ok(Work::of(Run::new(names, options, warehouse.as_of), selection));
        }
        let work = Resume { name: self.name, pipeline, log: &options.log(pipeline)?, options }
            .work(warehouse, &selection)
            .await?;
        refuse_mixed_targets(pipeline, &work.aliases, &work.selection())?;
        Ok(work)
    }

    /// Every location that was given must be some source's, and every source of these loads must have one.
    pub(crate) fn require_sources(&self, locations: &Locations, selection: &Selection) -> Result<(), Error> {
        let CompiledPipeline { loads, providers, .. } = self.compiled()?;
        if let Some(name) = locations.names().find(|name| providers.iter().all(|provider| provider.name != **name)) {
            let known = providers.iter().map(|provider| provider.name.as_str());
            let help = choices(name.as_str(), known, "name one of `[sources]` in crono.toml");
            return Err(misconfigured(format!("no source is called {}", shown(name.as_str())), help));
        }
        for (_, load) in selected(loads, selection) {
            load.load
                .imports()
                .try_for_each(|import| locations.require(&import.provider))
                .map_err(|error| raised_by(load, error))?;
        }
        Ok(())
    }

    pub(super) fn require(&self, engine: Engine) -> Result<(), Error> {
        if self.compiled()?.engines.contains(&engine) {
            Ok(())
        } else {
            Err(run::not_compiled("this pipeline", engine))
        }
    }
}

/// Returns the tasks in the pipeline's order.
pub fn tasks<'a>(pipeline: &'a CompiledPipeline, work: &'a Work) -> Result<Vec<Task<'a>>, Error> {
    let task = |(position, load)| {
        let (run, _) = work.shares.iter().find(|(_, loads)| loads.contains(&position))?;
        let (environment, extent) = (work.environment.as_ref(), run.request.backfill.extent(load));
        let task = |arguments| Ok(Task { position, load, run, arguments, extent: extent?, environment });
        Some(arguments(load, &run.request.parameters).and_then(task))
    };
    pipeline.loads.iter().enumerate().filter_map(task).collect()
}

impl Task<'_> {
    pub fn context<'a>(
        &self,
        warehouse: &Warehouse,
        options: &Options,
        listener: &'a (dyn Fn(Event) + Sync),
    ) -> RunContext<'a> {
        RunContext {
            run_id: self.run.id,
            is_recorded: true,
            as_of: self.run.request.as_of,
            extent: self.extent,
            environment: self.environment.cloned(),
            stop: options.stopper.0.clone(),
            listener,
            ..RunContext::of(warehouse)
        }
    }
}

struct Schedule<'a> {
    options: &'a Options,
    follows: Vec<Selection>,
}

impl Schedule<'_> {
    async fn work_through(&self, warehouse: &mut Warehouse, mut waiting: Vec<Task<'_>>) -> Vec<LoadOutcome> {
        let jobs = match warehouse.engine() {
            Engine::SqlServer | Engine::Postgres | Engine::Trino => self.options.jobs.unwrap_or(JOBS),
            // Loads take turns on DuckDB, and waiting for one would count against the next one's time-outs.
            Engine::DuckDb => 1,
        };
        let mut siblings: Vec<Warehouse> = (1..jobs.min(waiting.len())).map(|_| warehouse.sibling()).collect();
        let mut idle: Vec<&mut Warehouse> = siblings.iter_mut().chain([warehouse]).collect();
        let (mut running, mut ended) = (FuturesUnordered::new(), BTreeMap::new());
        let mut locked: BTreeMap<usize, Vec<&TableName>> = BTreeMap::new();
        loop {
            // Loads that write one table take turns in the pipeline's order, or one would wait for the other's lock
            // until its time-out. Those that only share a log do not follow each other, so nothing else parts them.
            let mut taken: HashSet<&TableName> = locked.values().flatten().copied().collect();
            for task in std::mem::take(&mut waiting) {
                let targets = task.load.targets();
                let follows = &self.follows[task.position];
                let blocked_by = follows.iter().find_map(|earlier| ended.get(earlier).and_then(blame));
                if self.options.stopper.0.is_requested() {
                    self.end(&mut ended, task.position, LoadOutcome::skipped(task.load, None));
                } else if blocked_by.is_some() {
                    self.end(&mut ended, task.position, LoadOutcome::skipped(task.load, blocked_by));
                } else if follows.iter().all(|earlier| ended.contains_key(earlier))
                    && targets.iter().all(|table| !taken.contains(table))
                    && let Some(warehouse) = idle.pop()
                {
                    taken.extend(&targets);
                    locked.insert(task.position, targets);
                    running.push(self.load(warehouse, task));
                } else {
                    taken.extend(targets);
                    waiting.push(task);
                }
            }
            let Some((warehouse, position, outcome)) = running.next().await else { break };
            idle.push(warehouse);
            locked.remove(&position);
            self.end(&mut ended, position, outcome);
        }
        ended.into_values().collect()
    }

    async fn load<'w>(&self, warehouse: &'w mut Warehouse, task: Task<'_>) -> (&'w mut Warehouse, usize, LoadOutcome) {
        let load = &task.load.load;
        let listener = |event: Event| self.options.tell_of(&load.name, event);
        let context = task.context(warehouse, self.options, &listener);
        let result = Box::pin(run::run(warehouse, load, &task.arguments, &context)).await;
        (warehouse, task.position, LoadOutcome::of(task.load, result))
    }

    fn end(&self, ended: &mut BTreeMap<usize, LoadOutcome>, position: usize, outcome: LoadOutcome) {
        self.options.tell(Progress::Ended { load: &outcome.name, outcome: Some(&outcome) });
        ended.insert(position, outcome);
    }
}

/// The failed load that keeps this one's dependants from running.
fn blame(outcome: &LoadOutcome) -> Option<String> {
    if outcome.status == Status::Failed { Some(outcome.name.clone()) } else { outcome.blocked_by.clone() }
}
