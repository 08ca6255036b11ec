//! Queries on DuckDB.

use super::{DUCKDB, DuckDb};
use crate::dialect::common::queries;
use crate::dialect::indented;
use crate::dialect::writer::{QuerySyntax, Recursion, listed_rows};
use crate::model::listed;
use crate::typed::{Hint, TableCall, TableFunction};

const REFUSE: &str = "error";

impl QuerySyntax for DuckDb {
    fn any_order(&self) -> &'static str {
        ""
    }

    fn row_mark(&self) -> String {
        format!("ROW_NUMBER() OVER ({})", self.any_order())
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

    fn table_call(&self, call: &TableCall, arguments: &[String]) -> String {
        // DuckDB pastes an argument into a macro's text, where a table of the macro could capture its names.
        if let (TableFunction::Declared(name), [_, ..]) = (&call.function, arguments) {
            let names = listed((1..=arguments.len()).map(|number| format!("crono_argument_{number}")));
            let given = format!("(SELECT {}) AS crono_arguments ({names})", arguments.join(", "));
            return format!("(SELECT crono_rows.* FROM {given}, {}({names}) AS crono_rows)", DUCKDB.table(name));
        }
        let members = |fragment: &str| format!("(SELECT unnest(crono_json_members({fragment}), recursive := true))");
        let pieces = |text: &str| format!("unnest(string_split({text})) WITH ORDINALITY");
        queries::table_call(
            call,
            arguments,
            &queries::Tables { dialect: DUCKDB, schema: "", members: &members, pieces: &pieces },
        )
    }

    fn correlated_rows(&self, rows: Vec<String>) -> String {
        listed_rows(rows)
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
