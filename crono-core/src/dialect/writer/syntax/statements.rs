//! What differs between engines in variables, work tables and the diff.

use crate::dialect::writer::Variable;
use crate::model::{Column, InputValue, Name};

/// How the statement that fills a diff comes to know how many source rows it read.
#[derive(Clone, Copy, Default)]
pub struct RowCounter {
    pub before: &'static str,
    /// Is true, and counts the row for which it is evaluated.
    pub test: Option<&'static str>,
    /// Ends a query, so that the engine finishes its joins before it evaluates `test`.
    pub fence: &'static str,
    /// Returns the count. It is None where a later statement sees the same rows, and can count them itself.
    pub result: Option<&'static str>,
}

pub trait StatementSyntax {
    /// What follows the statement that fills a work table, so that later ones are planned well.
    /// They join and filter on `columns`, or on any if that is empty.
    fn after_filling(&self, work_table: &str, columns: &[&Name]) -> String;

    /// What follows the filling of a work table in which later statements look rows up by these columns.
    fn index_work_table(&self, _work_table: &str, _columns: &[Name]) -> String {
        String::new()
    }

    /// Returns None for an engine that never reads a query in place.
    fn row_counter(&self) -> Option<RowCounter>;

    /// Returns a query that has a row if a column of integers repeats a value, where one is faster than grouping by it.
    fn repeated_integers(&self, _table: &str, _column: &str) -> Option<String> {
        None
    }

    /// Where that is faster than an update: deletes the rows and inserts them with their new values.
    fn rewrite(&self, rows: &Rewritten) -> Option<String>;

    /// The condition under which `s` and `t` are not identical in these columns.
    fn differs(&self, columns: &[&Column]) -> String;

    /// Returns the engine's own reading of a clock, for SQL that outlasts the run.
    fn present(&self, clock: InputValue) -> &'static str;

    /// Whether the engine gives every value the very type that the checker has worked out.
    fn types_as_checked(&self) -> bool;

    fn variable(&self, name: &Name) -> String;

    /// The statements that must run before `all_sql`, the rest of the program.
    fn prepare(&self, variables: &[Variable], all_sql: &str) -> Vec<String>;

    fn assign(&self, variable: &Name, value: &str) -> String;

    /// Assigns the lowest row version that an open transaction of the database could still write.
    fn read_row_version_horizon(&self, variable: &Name, database: Option<&Name>) -> Option<String>;

    /// A statement, after whatever brings its variables into reach.
    fn with_variables(&self, sql: &str, variables: &[&Variable]) -> String;

    /// An engine that keeps no functions for a session puts each helper's body in the place of its call.
    fn write_out_helpers(&self, _sql: &mut String) {}

    /// Assigns a value that reads the named queries of this `WITH` clause. `options` ends its query.
    fn assign_with(&self, variable: &Name, with: &str, value: &str, options: &str) -> String;

    /// The bytes of the longest value in `sql` that the engine itself writes out before it plans.
    fn longest_expansion(&self, sql: &str) -> usize;

    /// `removals` are the statements that drop the work tables.
    fn clean_up(&self, removals: Vec<String>, variables: &[Variable]) -> Vec<String>;
}

/// The rows `t` of a target that an update changes, each by the row `s` of the diff that has its key.
pub struct Rewritten<'a> {
    pub target: &'a str,
    pub diff: &'a str,
    pub conditions: &'a [String],
    pub values: &'a [(&'a Name, String)],
}
