//! What a caller asks of a pipeline.

use std::fmt;
use std::sync::Arc;

use chrono::{DateTime, Utc};

use super::LoadOutcome;
use crate::Copied;
use crate::interrupt::Stop;
use crate::run::Event;

/// Names and their values. Of two with one name, the later holds.
pub(super) type Settings = Vec<(String, String)>;

type Listener = dyn Fn(Progress) + Send + Sync;

/// Says which loads a command takes, and how they run. The default is all of them, four at a time.
#[derive(Clone, Default)]
#[must_use]
pub struct Options {
    pub(super) selectors: Vec<String>,
    pub(super) exclusions: Vec<String>,
    pub(super) environment: Option<String>,
    pub(super) full_refresh: bool,
    pub(super) restate: bool,
    pub(super) jobs: Option<usize>,
    pub(super) resume: bool,
    pub(super) parameters: Settings,
    pub(super) aliases: Settings,
    pub(super) as_of: Option<DateTime<Utc>>,
    pub(super) stopper: Stopper,
    pub(super) listener: Option<Arc<Listener>>,
}

/// What has just happened in a run.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Progress<'a> {
    /// The run has chosen this many loads.
    #[non_exhaustive]
    Chosen { loads: usize },
    /// A load has begun a step. The steps' names may change between releases.
    #[non_exhaustive]
    Step { load: &'a str, step: &'a str },
    /// A load is copying a table from a source, and has got this far.
    #[non_exhaustive]
    Copying { load: &'a str, copied: &'a Copied },
    /// A load has succeeded, failed or been skipped. In a dry run it has been planned, and has no outcome.
    #[non_exhaustive]
    Ended { load: &'a str, outcome: Option<&'a LoadOutcome> },
}

/// Stops a run from elsewhere, as Ctrl-C does: running loads are rolled back and fail with
/// [`Error::Interrupted`](crate::Error::Interrupted), and the others are skipped. A commit that has begun ends first.
#[derive(Clone, Debug, Default)]
pub struct Stopper(pub(crate) Stop);

impl Stopper {
    /// Returns a stopper that has not been used.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stops every run that has this stopper or a clone of it, later ones too.
    pub fn stop(&self) {
        self.0.request();
    }
}

impl Options {
    /// Returns the default options: every load runs, four at a time.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a load by its name, the loads that write a table by its `schema.table`, or the loads in a `folder/`. `*` and
    /// `?` are wildcards. `+name` adds the loads upstream too, and `name+` those downstream.
    pub fn select(mut self, selector: impl Into<String>) -> Self {
        self.selectors.push(selector.into());
        self
    }

    /// Leaves out the loads that a selector means.
    pub fn exclude(mut self, selector: impl Into<String>) -> Self {
        self.exclusions.push(selector.into());
        self
    }

    /// Writes each target to `<schema>_<name>`, which starts as a copy of production's. Production is only read.
    pub fn env(self, name: impl Into<String>) -> Self {
        Self { environment: Some(name.into()), ..self }
    }

    /// Runs the loads as if their watermarks were empty.
    pub fn full_refresh(self) -> Self {
        Self { full_refresh: true, ..self }
    }

    /// Lets each load of a history read its whole source, and correct the current versions in place.
    pub fn restate(self) -> Self {
        Self { restate: true, ..self }
    }

    /// How many loads run at a time, each on its own connection. On DuckDB it is always one.
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs: Some(jobs), ..self }
    }

    /// Runs what the pipeline's runs with the same aliases have left. Each load has its run's parameters
    /// and `as_of`, unless they are given again.
    pub fn resume(self) -> Self {
        Self { resume: true, ..self }
    }

    /// Gives a value to every load that has this parameter, written as on the command line.
    pub fn param(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.parameters.push((name.into(), value.to_string()));
        self
    }

    /// Moves the tables that loads name through `@@name` to `schema` or `database.schema`.
    pub fn alias(mut self, name: impl Into<String>, location: impl Into<String>) -> Self {
        self.aliases.push((name.into(), location.into()));
        self
    }

    /// Fixes the loads' clock, as [`Warehouse::set_as_of`](crate::Warehouse::set_as_of) does.
    pub fn as_of(self, instant: DateTime<Utc>) -> Self {
        Self { as_of: Some(instant), ..self }
    }

    /// Lets `stopper` stop the run.
    pub fn stopper(self, stopper: Stopper) -> Self {
        Self { stopper, ..self }
    }

    /// Tells `listener` how a run goes. Loads wait while it works.
    pub fn on_progress(self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listener)), ..self }
    }

    pub(super) fn tell_of(&self, load: &str, event: Event) {
        self.tell(match event {
            Event::Step(step) => Progress::Step { load, step },
            Event::Copied(copied) => Progress::Copying { load, copied },
        });
    }

    pub(super) fn tell(&self, progress: Progress) {
        self.listener.iter().for_each(|listener| listener(progress));
    }
}

/// The parameters' values are left out, since they may be secret.
impl fmt::Debug for Options {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Options")
            .field("selectors", &self.selectors)
            .field("exclusions", &self.exclusions)
            .field("environment", &self.environment)
            .field("full_refresh", &self.full_refresh)
            .field("restate", &self.restate)
            .field("jobs", &self.jobs)
            .field("resume", &self.resume)
            .field("aliases", &self.aliases)
            .field("as_of", &self.as_of)
            .finish_non_exhaustive()
    }
}
