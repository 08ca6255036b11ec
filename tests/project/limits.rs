//! Large and deeply nested loads compile in step with their size, or are refused by a stated limit.
//! Work that doubled at each level would keep these tests from ever finishing.

mod growth;
mod procedures;
mod refusals;

use std::sync::LazyLock;

use crono_core::model::CompiledLoad;
use crono_core::project::Project;

use crate::{assert_mentions, compile};

/// `s.Item`, and `s.Wide` with the columns `Column1` to `Column1000`.
static PROJECT: LazyLock<Project> = LazyLock::new(|| {
    let wide = numbered(1000, ", ", |n| format!("Column{n} int"));
    project(&format!(
        "CREATE TABLE s.Item (ID int PRIMARY KEY, Label nvarchar(9), Price decimal(9,2), Seen datetime) \
         CREATE TABLE s.Wide (ID int PRIMARY KEY, {wide})"
    ))
});

fn project(snapshot: &str) -> Project {
    Project::from_text("engines = ['sqlserver', 'duckdb', 'postgres']", snapshot).unwrap()
}

/// The pieces for 1 to `count`.
fn numbered(count: usize, separator: &str, piece: impl Fn(usize) -> String) -> String {
    (1..=count).map(piece).collect::<Vec<_>>().join(separator)
}

/// `pattern` inside itself `depth` times, in place of its `$`, around `core`.
fn nested(pattern: &str, core: &str, depth: usize) -> String {
    let (before, after) = pattern.split_once('$').unwrap();
    format!("{}{core}{}", before.repeat(depth), after.repeat(depth))
}

/// A load of one value.
fn selecting(value: &str) -> String {
    format!("MERGE T SELECT #ID, {value} N FROM s.Item")
}

/// The load, or its errors.
fn outcome(text: &str) -> Result<CompiledLoad, String> {
    let outcome = compile(&PROJECT, text);
    outcome.load.ok_or_else(|| outcome.diagnostics.iter().map(|found| found.text() + "\n").collect())
}

#[track_caller]
fn assert_refused(text: &str, reason: &str) {
    assert_mentions(&outcome(text).map(drop).unwrap_err(), &[reason]);
}
