//! What differs between engines in queries.

use crate::model::{Name, SqlType};
use crate::typed::{Hint, TableCall};

/// A named query that reads itself. Its name and its members are SQL already.
pub struct Recursion<'a> {
    pub name: String,
    pub columns: Vec<(Name, SqlType)>,
    pub anchor: &'a str,
    pub steps: &'a [String],
}

pub trait QuerySyntax {
    /// The inside of an `OVER` that numbers rows in no particular order.
    fn any_order(&self) -> &'static str;

    /// Returns a value that differs for each row of a query.
    fn row_mark(&self) -> String;

    /// What ends a query: a request to plan it for its variables' values, and its limit of recursion.
    fn query_options(&self, has_variables: bool, max_recursion: Option<u16>) -> String;

    /// What goes after `SELECT`, and what goes at the end, to sort and pick rows.
    fn paging(&self, order: Option<String>, skip: Option<String>, take: Option<String>) -> (String, String);

    /// What follows a sort key so that NULL is its lowest value.
    fn nulls_lowest(&self, descending: bool) -> &'static str;

    /// A join to a source that uses the columns of those before it.
    fn apply(&self, source: &str, is_outer: bool) -> String;

    /// Returns a table of these rows, each in parentheses, whose values read an outer table.
    fn correlated_rows(&self, rows: Vec<String>) -> String;

    /// Returns the rows of a call, as they stand in `FROM` before an alias.
    fn table_call(&self, call: &TableCall, arguments: &[String]) -> String;

    fn has_for_xml(&self) -> bool;

    /// What follows a table's alias.
    fn table_hints(&self, hints: &[Hint]) -> String;

    /// The keywords of a `WITH` clause that has a recursion.
    fn with_recursive(&self) -> &'static str;

    fn recursion(&self, recursion: &Recursion) -> String;

    /// Whether `query_options` can limit a recursion. If not, `next_depth` does.
    fn limits_recursion(&self) -> bool;

    /// `depth` plus one, or an error beyond the limit.
    fn next_depth(&self, depth: &str, limit: u16) -> String;
}

pub fn listed_rows(rows: Vec<String>) -> String {
    format!("(VALUES\n{}\n)", crate::dialect::lines(rows))
}
