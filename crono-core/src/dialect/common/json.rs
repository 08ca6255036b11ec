//! `OPENJSON`, from each engine's helpers for JSON. `schema` precedes the name of a helper.

use crate::dialect::{Dialect, lines};
use crate::model::{Column, SqlType};
use crate::typed::{JsonColumn, JsonPath};

/// Returns the object or the array at this path of a document.
pub fn fragment(dialect: &dyn Dialect, schema: &str, document: &str, path: &JsonPath) -> String {
    format!("{schema}crono_json_query({document}, {})", arguments(dialect, "$", path))
}

/// An object is one row, as an array of just that object is.
pub fn as_array(fragment: &str) -> String {
    format!(r"regexp_replace({fragment}, '^([{{](?:.|\n)*)$', '[\1]')")
}

/// Returns the select list of the usual three columns. A row `crono_member` has each member's `name`, and its value as `written`.
pub fn member_columns(dialect: &dyn Dialect, schema: &str) -> String {
    let ty = "CASE left(crono_member.written, 1) WHEN 'n' THEN 0 WHEN '\"' THEN 1 WHEN 't' THEN 3 WHEN 'f' THEN 3 WHEN '[' THEN 4 \
              WHEN '{' THEN 5 ELSE 2 END";
    let scalar = format!("{schema}crono_json_value('[' || crono_member.written || ']', '$[0]', 0, {})", i32::MAX);
    lines([
        "crono_member.name AS key".to_owned(),
        format!(
            "CASE WHEN left(crono_member.written, 1) IN ('[', '{{') THEN crono_member.written ELSE {scalar} END AS value"
        ),
        format!("CAST({ty} AS {}) AS type", dialect.type_name(SqlType::TinyInt)),
    ])
}

/// Returns the select list of a `WITH` clause, over the same rows.
pub fn listed_columns(dialect: &dyn Dialect, schema: &str, listed: &[JsonColumn], columns: &[Column]) -> String {
    lines(listed.iter().zip(columns).map(|(JsonColumn { path, is_json }, column)| {
        let (arguments, name) = (arguments(dialect, "$[0]", path), dialect.quote(&column.name));
        match is_json {
            true => format!("{schema}crono_json_query('[' || crono_member.written || ']', {arguments}) AS {name}"),
            false => format!(
                "{schema}crono_json_value('[' || crono_member.written || ']', {arguments}, {}) AS {name}",
                i32::MAX
            ),
        }
    }))
}

fn arguments(dialect: &dyn Dialect, root: &str, path: &JsonPath) -> String {
    format!("{}, {}", dialect.text(&format!("{root}{}", path.steps), SqlType::LONG_TEXT), u8::from(path.is_strict))
}
