//! Compiling from text in memory. Nothing here reads a file or an environment variable.
//!
//! `Project::from_text` makes the settings and the catalog, and [`WrittenLoad`] holds a load's text.
//! [`analyze_load`] compiles one load, and [`analyze_pipeline`] orders and compiles many. It takes from its
//! [`Cache`] each load whose text is as before, and which sees the same of the others.

mod after;
mod cache;
mod columns;
mod description;
mod disputes;
mod functions;
mod graph;
mod handover;
mod load;
mod marks;
mod order;
mod origins;
mod parsed;
mod pipeline;
mod scripts;
mod sequence;
mod snapshot;
mod usage;
mod visible;
mod written;

pub use cache::{Cache, Key, MemoryCache};
pub use functions::compile_in_pipeline;
pub(crate) use functions::in_pipeline;
pub use handover::Handover;
pub use load::{LoadAnalysis, analyze_load};
pub use pipeline::{PipelineAnalysis, analyze_edited, analyze_pipeline};
pub(crate) use scripts::{Files, Includes, expand_scripts, refuse_large_snapshot};
pub use sequence::Sequence;
pub(crate) use snapshot::parse_config;
pub(crate) use usage::expected_tables;
pub use visible::Visible;
pub use written::WrittenLoad;
pub(crate) use written::{Form, repeated_names};
