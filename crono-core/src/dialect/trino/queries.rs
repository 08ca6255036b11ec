//! Queries on Trino.

use super::{TRINO, Trino};
use crate::dialect::common::queries;
use crate::dialect::writer::{QuerySyntax, Recursion};
use crate::dialect::{indented, lines};
use crate::typed::{Hint, TableCall, TableFunction};

impl QuerySyntax for Trino {
    fn any_order(&self) -> &'static str {
        "ORDER BY 0"
    }

    /// Numbering would send every row through one node.
    fn row_mark(&self) -> String {
        "uuid()".to_owned()
    }

    fn query_options(&self, _: bool, _: Option<u16>) -> String {
        String::new()
    }

    /// Trino takes only a number here, so the driver first computes whatever stands in `:(...)`.
    fn paging(&self, order: Option<String>, skip: Option<String>, take: Option<String>) -> (String, String) {
        let number = |count: String| match count.parse::<u64>() {
            Ok(_) => count,
            Err(_) => format!(":(coalesce({count}, fail('A number of rows cannot be NULL')))"),
        };
        let clauses = [("ORDER BY", order), ("OFFSET", skip.map(number)), ("LIMIT", take.map(number))];
        (String::new(), clauses.into_iter().filter_map(|(words, text)| Some(format!("\n{words} {}", text?))).collect())
    }

    fn nulls_lowest(&self, descending: bool) -> &'static str {
        queries::nulls_lowest(descending)
    }

    fn apply(&self, source: &str, is_outer: bool) -> String {
        queries::apply(source, is_outer)
    }

    fn table_call(&self, call: &TableCall, arguments: &[String]) -> String {
        if let TableFunction::Counting = call.function {
            let numbers =
                format!("SELECT *\nFROM UNNEST(crono_numbers({})) AS crono_numbers (value)", arguments.concat());
            return format!("(\n{}\n)", indented(&numbers));
        }
        let pieces = |text: &str| format!("UNNEST(split({text})) WITH ORDINALITY");
        // The writer refuses `OPENJSON`, which alone has members.
        let tables = queries::Tables { dialect: TRINO, schema: "", members: &str::to_owned, pieces: &pieces };
        queries::table_call(call, arguments, &tables)
    }

    fn correlated_rows(&self, rows: Vec<String>) -> String {
        format!("UNNEST(ARRAY[\n{}\n])", lines(rows.iter().map(|row| format!("ROW{row}"))))
    }

    fn has_for_xml(&self) -> bool {
        false
    }

    fn table_hints(&self, _: &[Hint]) -> String {
        String::new()
    }

    fn with_recursive(&self) -> &'static str {
        "WITH RECURSIVE"
    }

    fn recursion(&self, Recursion { anchor, steps, .. }: &Recursion) -> String {
        format!("{anchor}\nUNION ALL\n{}", steps.join("\nUNION ALL\n"))
    }

    fn limits_recursion(&self) -> bool {
        false
    }

    fn next_depth(&self, depth: &str, limit: u16) -> String {
        queries::next_depth(depth, limit, "fail")
    }
}
