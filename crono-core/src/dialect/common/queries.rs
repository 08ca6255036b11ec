//! Paging, lateral joins, table-valued functions and the limit of a recursion. `refuse` names the function that raises
//! an error.

use super::json;
use crate::dialect::{Dialect, indented};
use crate::typed::{TableCall, TableFunction};

/// How an engine makes rows from a value.
pub struct Tables<'a> {
    pub dialect: &'a dyn Dialect,
    /// This precedes the name of a helper.
    pub schema: &'a str,
    /// Takes an object or an array, and gives each member's `name` and its value as `written`.
    pub members: &'a dyn Fn(&str) -> String,
    /// Takes a text and a separator, and gives each piece and its number.
    pub pieces: &'a dyn Fn(&str) -> String,
}

pub fn table_call(TableCall { function, columns, .. }: &TableCall, arguments: &[String], tables: &Tables) -> String {
    let (&Tables { dialect, schema, members, pieces }, all) = (tables, arguments.join(", "));
    let select = match function {
        TableFunction::Split => format!("SELECT *\nFROM {} AS crono_pieces (value, ordinal)", pieces(&all)),
        TableFunction::Counting => {
            format!("SELECT *\nFROM generate_series(0, CAST({all} AS bigint) - 1) AS crono_numbers (value)")
        }
        TableFunction::Members(path) => {
            format!(
                "SELECT\n{}\nFROM {} AS crono_member",
                json::member_columns(dialect, schema),
                members(&json::fragment(dialect, schema, &all, path))
            )
        }
        TableFunction::Elements(path, listed) => {
            let rows = members(&json::as_array(&json::fragment(dialect, schema, &all, path)));
            format!("SELECT\n{}\nFROM {rows} AS crono_member", json::listed_columns(dialect, schema, listed, columns))
        }
        // The checker allows `FOR SYSTEM_TIME` only on SQL Server.
        TableFunction::Declared(name) | TableFunction::Versions(name, _) => {
            format!("SELECT *\nFROM {}({all})", dialect.table(name))
        }
    };
    format!("(\n{}\n)", indented(&select))
}

pub fn paging(order: Option<String>, skip: Option<String>, take: Option<String>, refuse: &str) -> String {
    // A NULL count would be no limit at all.
    let required = |count: String| match count.parse::<u64>() {
        Ok(_) => count,
        Err(_) => format!("coalesce({count}, {refuse}('A number of rows cannot be NULL'))"),
    };
    let clauses = [("ORDER BY", order), ("LIMIT", take.map(required)), ("OFFSET", skip.map(required))];
    clauses.into_iter().filter_map(|(words, text)| Some(format!("\n{words} {}", text?))).collect()
}

pub fn nulls_lowest(descending: bool) -> &'static str {
    if descending { " NULLS LAST" } else { " NULLS FIRST" }
}

pub fn apply(source: &str, is_outer: bool) -> String {
    // Only a query can be lateral, and a stored table has no need to be.
    let lateral = if source.starts_with("(\n") || source.starts_with("(VALUES") { "LATERAL " } else { "" };
    if is_outer { format!("LEFT JOIN {lateral}{source} ON true") } else { format!("CROSS JOIN {lateral}{source}") }
}

pub fn next_depth(depth: &str, limit: u16, refuse: &str) -> String {
    let refusal = format!("{refuse}('The maximum recursion {limit} has been exhausted')");
    format!("CASE WHEN {depth} < {limit} THEN {depth} + 1 ELSE {refusal} END")
}
