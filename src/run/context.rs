//! What a load takes from the run that it is part of.

use std::time::Duration;

use chrono::{DateTime, Utc};
use crono_core::model::{CompiledLoad, Phase};
use tracing::{Span, info_span};
use uuid::Uuid;

use super::Environment;
use crate::interrupt::Stop;
use crate::source::Locations;
use crate::{Copied, Warehouse};

pub struct RunContext<'a> {
    pub run_id: Uuid,
    /// Whether the run has a row in the table of runs, so that another process may be resuming it.
    pub is_recorded: bool,
    pub as_of: Option<DateTime<Utc>>,
    pub extent: Extent,
    /// A run in an environment has this, and its loads have been moved there.
    pub environment: Option<Environment>,
    pub stop: Stop,
    pub locations: Locations,
    pub lock_timeout: Duration,
    pub listener: &'a (dyn Fn(Event) + Sync),
}

/// Which rows a load reads, and what it does with those of a history that differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Usual,
    /// The load runs as if its watermarks were empty.
    FullRefresh,
    /// The load runs likewise, and corrects the current versions of its history in place.
    Restatement,
}

pub enum Event<'a> {
    /// A step of this name starts.
    Step(&'static str),
    /// This many rows of a source's table have been copied so far.
    Copied(&'a Copied),
}

impl RunContext<'_> {
    /// Returns what a load takes that is called by itself.
    pub fn of(warehouse: &Warehouse) -> Self {
        Self {
            run_id: warehouse.run_id,
            is_recorded: false,
            as_of: warehouse.as_of,
            extent: Extent::Usual,
            environment: None,
            stop: Stop::default(),
            locations: warehouse.locations.clone(),
            lock_timeout: warehouse.limits.lock_timeout,
            listener: &|_| {},
        }
    }

    pub fn span(&self, load: &CompiledLoad) -> Span {
        info_span!("load", load = load.name, table = load.target_name(), run_id = %self.run_id)
    }

    /// Announces a phase, and returns its span. A span's name must be a constant where the span is made.
    pub fn enter(&self, phase: Phase) -> Span {
        macro_rules! named {
            ($name:literal) => {{
                (self.listener)(Event::Step($name));
                info_span!($name)
            }};
        }
        match phase {
            Phase::Drift => named!("drift"),
            Phase::Upkeep => named!("upkeep"),
            Phase::Prepare => named!("prepare"),
            Phase::Changes => named!("changes"),
            Phase::Proofs => named!("proofs"),
            Phase::Checks => named!("checks"),
            Phase::Read => named!("read"),
            Phase::Keys => named!("keys"),
            Phase::Diff => named!("diff"),
            Phase::Guards => named!("guards"),
            Phase::Apply => named!("apply"),
            Phase::Constraints => named!("constraints"),
            Phase::Assert => named!("assert"),
            Phase::Count => named!("count"),
        }
    }
}

/// Awaits one step of a load, in a span of that name.
macro_rules! step {
    ($context:expr, $name:literal, $work:expr) => {{
        ($context.listener)($crate::run::Event::Step($name));
        tracing::Instrument::instrument($work, tracing::info_span!($name)).await
    }};
}
