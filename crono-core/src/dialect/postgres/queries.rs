//! Queries on PostgreSQL.

use super::{POSTGRES as SQL, Postgres};
use crate::dialect::common::queries;
use crate::dialect::writer::{QuerySyntax, Recursion, listed_rows};
use crate::dialect::{indented, wrapped};
use crate::model::{Name, SqlType};
use crate::typed::{Hint, TableCall};

const REFUSE: &str = "pg_temp.crono_refuse";

impl QuerySyntax for Postgres {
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
        let members = |fragment: &str| format!("pg_temp.crono_json_members({fragment})");
        let pieces = |text: &str| format!("unnest(pg_temp.crono_split({text})) WITH ORDINALITY");
        queries::table_call(
            call,
            arguments,
            &queries::Tables { dialect: SQL, schema: "pg_temp.", members: &members, pieces: &pieces },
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

    /// A `MERGE` cannot follow `WITH RECURSIVE`, so each recursion has such a clause of its own.
    fn with_recursive(&self) -> &'static str {
        "WITH"
    }

    fn recursion(&self, Recursion { name, columns, anchor, steps }: &Recursion) -> String {
        // The anchor sets the types, and a step's value fits only one that has no size.
        let without_size = |(column, ty): &(Name, SqlType)| {
            let (column, ty) = (SQL.quote(column), SQL.type_name(*ty));
            format!("CAST({column} AS {}) AS {column}", ty.split('(').next().unwrap_or_default())
        };
        let anchor =
            format!("SELECT {}\nFROM (\n{}\n) AS anchor", wrapped(columns.iter().map(without_size)), indented(anchor));
        // A recursion may name itself only once, but a copy of its last round can be read freely.
        let copy = if steps.len() > 1 { format!("WITH {name} AS (SELECT * FROM {name})\n") } else { String::new() };
        let body = format!("{anchor}\nUNION ALL (\n{}\n)", indented(&(copy + &steps.join("\nUNION ALL\n"))));
        format!("WITH RECURSIVE {name} AS (\n{}\n)\nSELECT * FROM {name}", indented(&body))
    }

    fn limits_recursion(&self) -> bool {
        false
    }

    fn next_depth(&self, depth: &str, limit: u16) -> String {
        queries::next_depth(depth, limit, REFUSE)
    }
}
