//! What differs between engines in the statements that change a table.

use crate::model::{Column, Effect, Name};

/// The target rows that an `UPDATE` or a `DELETE` acts on. Its parts are SQL already.
pub struct Affected<'a> {
    pub table: String,
    pub alias: String,
    /// What follows `FROM`, if that is more than the table and its alias.
    pub from: Option<String>,
    /// Whether `from` has other tables.
    pub is_joined: bool,
    pub conditions: Vec<String>,
    /// All of the table's.
    pub columns: &'a [Column],
    /// These are T-SQL's `TOP` and `OUTPUT` clauses, or nothing.
    pub top: String,
    pub output: String,
}

/// How a `MERGE` comes to return its actions, in the form that the engine's driver reads.
pub struct ActionReport {
    pub before: Option<String>,
    /// Follows the last `WHEN`.
    pub clause: &'static str,
    /// Follows the semicolon.
    pub after: &'static str,
}

/// How a `MERGE` does without `BY SOURCE`: its source becomes a full join with the target, so that
/// every target row is matched by itself.
pub struct SelfMatch {
    /// The hidden columns that tell a table's rows apart.
    pub row_identity: &'static [&'static str],
    /// The query `crono_match`, whose one value `found` marks the source's rows.
    pub found: &'static str,
    /// One more condition for the join.
    pub condition: Option<String>,
}

pub trait ChangeSyntax {
    /// An empty value is the column's default.
    fn update(&self, rows: &Affected, settings: &[(&Name, Option<String>)]) -> String;

    fn delete(&self, rows: &Affected) -> String;

    /// Empties the table, and returns how many rows it had.
    fn truncate(&self, table: &str) -> String;

    /// What follows a finished statement so that the batch returns how many rows it changed.
    fn row_count(&self) -> &'static str;

    fn action_report(&self) -> ActionReport;

    /// The conditions of a `WHEN`, with whatever counts the rows that it acts on.
    fn branch_conditions(&self, conditions: Vec<String>, effect: Effect) -> Vec<String>;

    /// Returns nothing where a `MERGE` into `alias` can say `BY SOURCE`.
    fn self_match(&self, alias: &str, has_subquery: bool) -> Option<SelfMatch>;

    /// What must run before a `MERGE` or a joined change, so that its rows stay as it found them.
    fn hold_rows(&self, table: &str) -> Option<String>;
}
