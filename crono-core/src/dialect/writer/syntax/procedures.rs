//! What differs between engines in a procedure's temporary tables, identities and calls.

use crate::model::{Column, Index, Name, SqlType, TableName};
use crate::syntax::Numbering;

/// The parts of the statement that creates a temporary table.
pub struct TemporaryDefinition {
    /// This creates what the table needs.
    pub before: Option<String>,
    pub keywords: &'static str,
    /// This follows the definition of the identity column.
    pub identity: String,
    /// This follows the list of columns.
    pub ending: &'static str,
}

/// A value that a procedure is called with. Its parts are SQL already.
pub struct Passed {
    pub parameter: Option<Name>,
    /// This is None for the parameter's default.
    pub value: Option<(String, SqlType)>,
    /// This variable takes the value afterwards.
    pub output: Option<Name>,
}

pub trait ProcedureSyntax {
    fn temporary_definition(&self, table: &str, numbering: Option<Numbering>) -> TemporaryDefinition;

    /// Returns the column's name, its type and whether it takes NULL.
    fn temporary_column(&self, column: &Column) -> String;

    /// Returns the statement that drops what numbers a temporary table's rows, where that outlasts the table.
    fn drop_numbering(&self, table: &str) -> Option<String>;

    /// Whether a variable belongs to the connection, and so may hold what a failed run has left there.
    fn keeps_variables(&self) -> bool;

    /// Returns the statement that indexes a temporary table, given the standard one, or None if it is of no use.
    fn temporary_index(&self, table: &str, index: &Index, creation: String) -> Option<String>;

    /// Returns what follows the table in a unique index of these columns, in which NULL counts as a value.
    fn with_one_null(&self, columns: &[String]) -> String;

    /// Returns the hidden columns that tell a table's rows apart, on an engine that has no `OUTPUT` clause.
    fn row_identity(&self) -> &'static [&'static str];

    /// Returns what follows the columns of an `INSERT` that gives the identity its values.
    fn overrides_identity(&self) -> &'static str;

    /// Returns such a statement's batch, with whatever allows it.
    fn with_given_identities(&self, table: &str, batch: String) -> String;

    /// Returns the statement that moves the identity past the table's values, where the engine does not do so itself.
    fn advance_identity(&self, table: &TableName, column: &Name) -> Option<String>;

    /// Returns None for an engine that has no stored procedures of T-SQL's.
    fn call(&self, procedure: &str, arguments: &[Passed], result: Option<&Name>) -> Option<String>;
}
