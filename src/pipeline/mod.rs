//! Running and inspecting all the loads of a crate. [`pipeline!`](crate::pipeline!) gives the [`Pipeline`].
//!
//! ```no_run
//! use crono::pipeline::{Options, Pipeline};
//!
//! async fn nightly(pipeline: Pipeline, url: &str) -> Result<(), crono::Error> {
//!     let mut warehouse = crono::Warehouse::connect(url).await?;
//!     let options = Options::new().select("+fact_orders").param("since", "2026-01-01");
//!     for load in pipeline.run(&mut warehouse, &options).await?.into_result()? {
//!         println!("{load}");
//!     }
//!     Ok(())
//! }
//! ```

mod aliases;
mod arguments;
mod backfills;
mod diff;
mod environment;
mod graph;
mod history;
mod listing;
mod old_copies;
mod options;
mod outcome;
mod page;
mod plan;
mod removal;
mod resume;
mod runs;
mod schedule;
mod selection;
mod upkeep;
mod verify;

use std::fmt;

use crono_core::model::{CompiledPipeline, PipelineLoad, nearest};

use crate::Error;
use crate::driver::misconfigured;
use crate::error::Origin;
#[cfg(feature = "cli")]
pub(crate) use arguments::instant;
pub use diff::{ChangedValue, ColumnDiff, TableDiff};
pub use graph::GraphFormat;
pub use history::HistoryEntry;
pub use listing::{LoadParameter, LoadSql, LoadSummary};
pub use options::{Options, Progress, Stopper};
pub use outcome::{LoadOutcome, RunReport, Status};
pub use plan::{Changes, LoadPlan};
pub use removal::Removal;
pub use verify::Verification;

/// The loads of a crate, compiled and in order.
///
/// Each method is one command of the command line, and fails with [`Error::Configuration`] or
/// [`Error::Parameter`] for a mistake in its [`Options`].
pub struct Pipeline {
    pub(crate) name: &'static str,
    pub(crate) version: &'static str,
    /// `None` if the build script found an error.
    compiled: Result<Option<CompiledPipeline>, String>,
}

#[doc(hidden)]
pub fn embedded_pipeline(name: &'static str, version: &'static str, json: &str) -> Pipeline {
    Pipeline { name, version, compiled: serde_json::from_str(json).map_err(|error| error.to_string()) }
}

#[cfg(feature = "internals")]
#[doc(hidden)]
pub fn pipeline_of(name: &'static str, compiled: CompiledPipeline) -> Pipeline {
    Pipeline { name, version: "", compiled: Ok(Some(compiled)) }
}

impl Pipeline {
    fn compiled(&self) -> Result<&CompiledPipeline, Error> {
        self.compiled.as_ref().map_err(unreadable)?.as_ref().ok_or_else(|| {
            misconfigured("this program was built while a load had an error", "run `cargo check`, and correct it")
        })
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Pipeline").field("name", &self.name).finish_non_exhaustive()
    }
}

pub(crate) fn unreadable(reason: impl fmt::Display) -> Error {
    misconfigured(
        format!("what this program was built with cannot be read: {reason}"),
        "build it with the same version of `crono` and `crono-core`",
    )
}

fn raised_by(load: &PipelineLoad, error: Error) -> Error {
    error.raised_by(Origin { load: load.load.name.clone(), file: load.file.clone(), line: load.line })
}

fn target_names(load: &PipelineLoad) -> Vec<String> {
    load.targets().iter().map(ToString::to_string).collect()
}

/// The help for a word that is none of `known`.
fn choices<'a>(word: &str, known: impl Iterator<Item = &'a str>, otherwise: &str) -> String {
    let known: Vec<&str> = known.collect();
    let is_begun = |name: &&str| word.len() > 2 && name.to_lowercase().starts_with(&word.to_lowercase());
    let meant = nearest(word, known.iter().copied()).or_else(|| known.iter().copied().find(is_begun));
    meant.map_or_else(|| otherwise.to_owned(), |candidate| format!("did you mean `{candidate}`?"))
}

/// A word of the user's, for a message. What is no plain name may be a misplaced connection string.
fn shown(word: &str) -> String {
    let is_plain = word.chars().all(|c| c.is_alphanumeric() || "_-.+@*?/ ".contains(c));
    if is_plain { format!("`{word}`") } else { "that name".to_owned() }
}
