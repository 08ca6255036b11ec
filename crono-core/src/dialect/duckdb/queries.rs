//! Queries on DuckDB.

use super::DuckDb;
use crate::dialect::common::queries;
use crate::dialect::indented;
use crate::dialect::writer::{QuerySyntax, Recursion};
use crate::typed::Hint;

const REFUSE: &str = "error";

impl QuerySyntax for DuckDb {
    fn any_order(&self) -> &'static str {
        ""
    }

    fn query_options(&self, _: bool, _: Option<u16>) -> String {
        String::new()
    }

    fn paging(&self, order: Option<String>, skip: Option<String>, take: Option<String>) -> (String, String) {
        (String::new(), queries::paging(order, skip, take, REFUSE))
    }

    fn nulls_lowest(&self, descending: bool) -> &'static str {
        queries::nulls_lowest(descending)
    }

    fn apply(&self, source: &str, is_outer: bool) -> String {
        queries::apply(source, is_outer)
    }

    fn table_hints(&self, _: &[Hint]) -> String {
        String::new()
    }

    fn with_recursive(&self) -> &'static str {
        "WITH RECURSIVE"
    }

    /// Only the last operand of the outermost `UNION ALL` may recurse.
    fn recursion(&self, Recursion { anchor, steps, .. }: &Recursion) -> String {
        format!("{anchor}\nUNION ALL (\n{}\n)", indented(&steps.join("\nUNION ALL\n")))
    }

    fn limits_recursion(&self) -> bool {
        false
    }

    fn next_depth(&self, depth: &str, limit: u16) -> String {
        queries::next_depth(depth, limit, REFUSE)
    }
}
