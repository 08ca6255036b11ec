//! The results of `diff` and `drop` as text.

use crono_core::model::{counted, listed};

use super::output::printable;
use super::reports::{first_keys, indented};
use crate::pipeline::{ChangedValue, Removal, TableDiff};

pub fn diff(tables: &[TableDiff]) -> String {
    let is_same = |table: &&TableDiff| {
        table.production.is_some()
            && table.schema_changes.is_empty()
            && [table.added, table.removed, table.changed] == [0; 3]
    };
    let (text, same): (String, _) = (tables.iter().map(table).collect(), tables.iter().filter(is_same).count());
    printable(&format!(
        "{text}{} compared, {} with differences.\n",
        counted(tables.len() as u64, "table"),
        tables.len() - same
    ))
}

fn table(diff: &TableDiff) -> String {
    let TableDiff { table, added, removed, changed, unchanged, .. } = diff;
    let Some(production) = &diff.production else {
        return format!("{table} is new\n  {}\n\n", counted(*added, "row"));
    };
    let pairing = if diff.key.is_empty() { "whole rows".to_owned() } else { format!("by {}", listed(&diff.key)) };
    let mut lines = diff.schema_changes.clone();
    lines.push(format!("{pairing}: {added} added, {removed} removed, {changed} changed, {unchanged} unchanged"));
    lines.extend(first_keys("added", *added, &diff.added_keys));
    lines.extend(first_keys("removed", *removed, &diff.removed_keys));
    for column in &diff.columns {
        lines.push(format!("{} differs in {}", column.column, counted(column.changed, "row")));
        let sample = |ChangedValue { key, production, environment }: &ChangedValue| {
            format!("  {}: {production} -> {environment}", key.key())
        };
        lines.extend(column.samples.iter().map(sample));
    }
    format!("{table} against {production}\n{}\n", indented(&lines.join("\n")))
}

pub fn removal(Removal { dropped, kept }: &Removal) -> String {
    let dropped = dropped.iter().map(|object| format!("Dropped {object}.\n"));
    let kept = kept.iter().map(|schema| format!("Kept schema {schema}, which holds something that no run has made.\n"));
    printable(&dropped.chain(kept).collect::<String>())
}
