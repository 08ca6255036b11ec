//! The forms in which the engines other than SQL Server agree.

#[cfg(feature = "compiler")]
pub mod arithmetic;
#[cfg(feature = "compiler")]
pub mod changes;
#[cfg(feature = "compiler")]
mod conversions;
#[cfg(feature = "compiler")]
pub mod date_text;
#[cfg(feature = "compiler")]
pub mod json;
#[cfg(feature = "compiler")]
pub mod queries;
#[cfg(feature = "compiler")]
pub mod styles;

use chrono::{Datelike, NaiveDateTime};

#[cfg(feature = "compiler")]
pub use conversions::*;

use super::{all_of, lines};
use crate::model::Folding;

pub fn instant(instant: NaiveDateTime) -> String {
    format!("TIMESTAMP '{:04}-{}'", instant.year(), instant.format("%m-%d %H:%M:%S%.f"))
}

pub fn update_from(target: &str, settings: Vec<String>, source: &str, conditions: &[String]) -> String {
    format!("UPDATE {target} AS t SET\n{}\nFROM {source} AS s\nWHERE {};", lines(settings), all_of(conditions))
}

pub fn delete_matching(target: &str, source: &str, conditions: &[String]) -> String {
    format!("DELETE FROM {target} AS t\nUSING {source} AS s\nWHERE {};", all_of(conditions))
}

/// Completes the folding of a text whose accents have been dealt with.
pub fn folded(text: String, folding: Folding) -> String {
    let text = if folding.ignores_case { format!("lower({text})") } else { text };
    let replaced = |text, (code, others)| format!("replace({text}, chr({code}), {others})");
    format!("rtrim({}, ' ')", folding.substitutes().into_iter().fold(text, replaced))
}
