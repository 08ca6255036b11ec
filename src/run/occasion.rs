//! What a load takes from the run that it is part of.

use chrono::{DateTime, Utc};
use crono_core::model::CompiledLoad;
use tracing::{Span, info_span};
use uuid::Uuid;

use crate::Warehouse;
use crate::interrupt::Stop;

pub struct Occasion<'a> {
    pub run_id: Uuid,
    /// Whether the run has a row in the table of runs, so that another process may be resuming it.
    pub is_recorded: bool,
    pub as_of: Option<DateTime<Utc>>,
    pub stop: Stop,
    /// Hears the name of each step as it starts.
    pub on_step: &'a (dyn Fn(&'static str) + Sync),
}

impl Occasion<'_> {
    /// That of a load that is called by itself.
    pub fn of(warehouse: &Warehouse) -> Self {
        Self {
            run_id: warehouse.run_id,
            is_recorded: false,
            as_of: warehouse.as_of,
            stop: Stop::default(),
            on_step: &|_| {},
        }
    }

    pub fn span(&self, load: &CompiledLoad) -> Span {
        info_span!("load", load = load.name, table = %load.target.table.name, run_id = %self.run_id)
    }
}

/// Awaits one step of a load, in a span of that name.
macro_rules! step {
    ($occasion:expr, $name:literal, $work:expr) => {{
        ($occasion.on_step)($name);
        tracing::Instrument::instrument($work, tracing::info_span!($name)).await
    }};
}
