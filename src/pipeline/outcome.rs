//! What a run did.

use std::fmt;
use std::time::Duration;

use crono_core::model::{PipelineLoad, listed};
use serde::Serialize;
use uuid::Uuid;

use super::{raised_by, target_names};
use crate::driver::misconfigured;
use crate::report::milliseconds;
use crate::{Error, LoadReport};

/// What a run did with each of its loads.
#[derive(Debug, Serialize)]
#[non_exhaustive]
#[must_use = "some loads may have failed; `into_result` tells"]
pub struct RunReport {
    /// The run's identifier in the control table. A resumed run keeps it. A resume of several runs gives the newest.
    pub run_id: Uuid,
    /// The outcome of each load, in the pipeline's order.
    pub loads: Vec<LoadOutcome>,
    /// The names of the loads that are still to be resumed, as the selectors of this resume passed over them.
    pub left: Vec<String>,
    /// How long the run took. It is serialized as `duration_ms`.
    #[serde(rename = "duration_ms", serialize_with = "milliseconds")]
    pub duration: Duration,
}

/// How one load of a run ended.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct LoadOutcome {
    /// The name of the load.
    pub name: String,
    /// The table that the load writes, or the main one of several. It is empty for a test.
    pub target: String,
    /// Every table that the load may write, starting with `target`.
    pub targets: Vec<String>,
    /// How the load ended, which decides whether it has a `report`, an `error` or a `blocked_by`.
    pub status: Status,
    /// What the load did, or `None` unless it succeeded.
    pub report: Option<LoadReport>,
    /// Why the load failed, or `None` unless it did.
    pub error: Option<Error>,
    /// The failed load because of which this one was skipped. It is `None` if this one was not skipped, or was skipped
    /// because the run was stopped.
    pub blocked_by: Option<String>,
}

/// The ways in which a load can end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// The load has committed.
    Ok,
    /// The load ended with an error.
    Failed,
    /// The load did not start.
    Skipped,
}

impl RunReport {
    /// The outcomes if every load succeeded, or else the error of the first that did not.
    /// A resume that has [`left`](Self::left) some loads is an error too.
    pub fn into_result(mut self) -> Result<Vec<LoadOutcome>, Error> {
        match self.loads.iter_mut().find_map(|load| load.error.take()) {
            Some(error) => Err(error),
            None if self.loads.iter().all(|load| load.status == Status::Ok) => {
                self.unfinished().map_or(Ok(self.loads), Err)
            }
            None => Err(Error::Interrupted {
                details: crate::Details::new("the run was stopped before some of its loads", "resume it"),
            }),
        }
    }

    /// Returns the error of a resume whose selectors have passed over some loads.
    pub(crate) fn unfinished(&self) -> Option<Error> {
        (!self.left.is_empty()).then(|| {
            let cause = format!("the run is still unfinished, as the selectors passed over {}", listed(&self.left));
            misconfigured(cause, "resume it with no selector")
        })
    }
}

impl LoadOutcome {
    pub(super) fn skipped(load: &PipelineLoad, blocked_by: Option<String>) -> Self {
        let (name, target) = (load.load.name.clone(), load.load.target_name());
        Self {
            name,
            target,
            targets: target_names(load),
            status: Status::Skipped,
            report: None,
            error: None,
            blocked_by,
        }
    }

    pub(super) fn of(load: &PipelineLoad, result: Result<LoadReport, Error>) -> Self {
        match result {
            Ok(report) => Self { status: Status::Ok, report: Some(report), ..Self::skipped(load, None) },
            Err(error) => {
                Self { status: Status::Failed, error: Some(raised_by(load, error)), ..Self::skipped(load, None) }
            }
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Ok => "ok",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
        })
    }
}

impl fmt::Display for LoadOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:7} {}: ", self.status, self.name)?;
        match (&self.report, &self.error, &self.blocked_by) {
            (Some(report), ..) => write!(f, "{report}"),
            (_, Some(error), _) => write!(f, "{}", error.details().cause()),
            (.., Some(load)) => write!(f, "{load} failed"),
            (None, None, None) => write!(f, "the run was stopped"),
        }
    }
}
