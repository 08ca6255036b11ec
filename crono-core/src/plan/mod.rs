//! A typed body to its targets' descriptions and its steps. This stage asks what an engine can do, and knows
//! nothing of SQL text or of which engine it is.

mod body;
mod builder;
mod changes;
mod conflicts;
mod files;
mod joins;
mod limits;
mod load;
mod operations;
mod output;
mod procedure;
mod shortcuts;
mod standard;
mod strategy;
mod target;

pub use body::plan;
pub use changes::{
    Assignment, ChangedWhen, Cleared, Diff, LoadPlan, NewValue, Prune, Reduction, Rows, Timeline, Write, WriteKind,
};
pub use operations::*;
pub use shortcuts::keys_of_tables;
pub use target::{audit_columns, describe_target, plain_target};
