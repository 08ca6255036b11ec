//! A procedure's `SET` options. A load runs with fixed ones, so any other value must not change a result.

use super::nodes::{Children, span_of};
use super::{Parsed, Rule};
use crate::diagnostic::Diagnostic;

/// These options change no result, whatever their value.
const IDLE: [&str; 8] =
    ["nocount", "xact_abort", "arithabort", "deadlock_priority", "lock_timeout", "textsize", "io", "time"];

/// Every load runs with these values.
const FIXED: [(&str, &[&str]); 13] = [
    ("ansi_nulls", &["on"]),
    ("ansi_null_dflt_on", &["on"]),
    ("ansi_padding", &["on"]),
    ("ansi_warnings", &["on"]),
    ("concat_null_yields_null", &["on"]),
    ("quoted_identifier", &["on"]),
    ("numeric_roundabort", &["off"]),
    ("implicit_transactions", &["off"]),
    ("noexec", &["off"]),
    ("rowcount", &["0"]),
    ("datefirst", &["7"]),
    ("dateformat", &["mdy"]),
    ("language", &["us_english", "english"]),
];

/// Returns a warning if the statement asks for something that a load goes without.
pub fn warning(mut parts: Children<'_>) -> Parsed<Option<&'static str>> {
    if let Some(level) = parts.take(Rule::isolation_level) {
        let is_weak = level.as_str().to_lowercase().ends_with("committed");
        return Ok((!is_weak).then_some("a load runs at the engine's usual isolation level"));
    }
    let value = parts.take(Rule::option_value).map(|node| super::nodes::unquoted(node.as_str()).to_lowercase());
    for option in parts.rest().filter(|node| node.as_rule() == Rule::any_name) {
        let name = option.as_str().to_lowercase();
        let values = FIXED.iter().find(|(fixed, _)| *fixed == name).map_or(&[][..], |(_, values)| values);
        if IDLE.contains(&name.as_str()) || value.iter().any(|value| values.contains(&value.as_str())) {
            continue;
        }
        let name = name.to_uppercase();
        let error = match values.first() {
            Some(value) => Diagnostic::error(
                span_of(&option),
                format!("a load always runs with `{name} {}`", value.to_uppercase()),
            )
            .help("remove this, and rewrite any expression that depends on it"),
            None => Diagnostic::error(span_of(&option), format!("the option `{name}` is not supported"))
                .help("remove it: Crono sets the options that a load needs"),
        };
        return Err(error);
    }
    Ok(None)
}
