//! Each command's result as text.

use std::time::Duration;

use crono_core::model::listed;

use super::output::{Form, Output, printable};
use crate::error::counted;
use crate::pipeline::{Changes, HistoryEntry, LoadOutcome, LoadPlan, LoadSummary, RunReport, Status, Verification};
use crate::report::printed;
use crate::{LoadReport, Sample, TableReport};

fn time(duration: Duration) -> String {
    match duration.as_secs() {
        0 => format!("{} ms", duration.as_millis()),
        1..60 => format!("{:.1} s", duration.as_secs_f64()),
        seconds => format!("{} min {} s", seconds / 60, seconds % 60),
    }
}

fn number(count: Option<u64>) -> String {
    count.map(|count| count.to_string()).unwrap_or_default()
}

pub(super) fn indented(text: &str) -> String {
    text.lines().map(|line| format!("  {line}\n")).collect()
}

/// A pipe has had a line for each load already.
pub fn run(report: &RunReport, output: &Output) -> String {
    if report.loads.is_empty() && report.left.is_empty() {
        return format!("No load is left to run (run {}).\n", report.run_id);
    }
    let with = |status: Status| report.loads.iter().filter(|load| load.status == status).count();
    let totals =
        listed([Status::Ok, Status::Failed, Status::Skipped].map(|status| format!("{} {status}", with(status))));
    let totals = format!("{totals} in {} (run {})\n", time(report.duration), report.run_id);
    if output.form != Form::Terminal {
        return totals;
    }
    let row = |load: &LoadOutcome| {
        let counts = load.report.iter().flat_map(|report| {
            let counts = [
                Some(report.inserted),
                Some(report.updated),
                Some(report.deleted),
                report.unchanged,
                report.target_rows,
            ];
            counts.map(number).into_iter().chain([time(report.duration)])
        });
        [load.name.clone(), load.status.to_string()].into_iter().chain(counts).collect()
    };
    let header = ["Load", "Status", "Inserted", "Updated", "Deleted", "Unchanged", "Rows", "Time"];
    let mut text = output.table(&header, 2..8, report.loads.iter().map(row).collect());
    for LoadOutcome { name, report, blocked_by, .. } in &report.loads {
        let details = report.iter().flat_map(LoadReport::details);
        let changes = report.iter().flat_map(|report| &report.schema_changes).map(ToString::to_string);
        let warnings = report.iter().flat_map(|report| &report.warnings).map(|warning| format!("warning: {warning}"));
        let copies = report.iter().flat_map(|report| &report.copied);
        let lines = copies.filter_map(|copied| Some(format!("{} of {}", copied.passed_over()?, copied.table)));
        let skipped = blocked_by.iter().map(|load| format!("skipped, as {load} failed"));
        text.extend(
            details
                .chain(changes)
                .chain(lines)
                .chain(warnings)
                .chain(skipped)
                .map(|note| printable(&format!("{name}: {note}\n"))),
        );
    }
    text + &totals
}

pub fn plan(plans: &[LoadPlan]) -> String {
    let mut text = String::new();
    for plan in plans {
        let mut notes: Vec<String> = plan.changes.iter().flat_map(changes).collect();
        notes.extend(plan.changes_only.iter().map(ToString::to_string).chain(printed(&plan.messages)));
        notes.extend(plan.error.iter().map(|error| format!("would fail: {}", error.details().cause())));
        if !plan.depends_on.is_empty() {
            let counts = if plan.changes.is_some() { "these counts may change" } else { "not counted" };
            notes.push(format!("{counts}: it depends on {}, which must run first", listed(&plan.depends_on)));
        }
        notes.extend(plan.warnings.iter().map(ToString::to_string).chain(plan.ddl.iter().cloned()));
        let targets =
            if plan.targets.is_empty() { "(a test)".to_owned() } else { format!("-> {}", listed(&plan.targets)) };
        text += &format!("{} {targets}\n{}\n", plan.name, indented(&notes.join("\n")));
    }
    let failures = plans.iter().filter(|plan| plan.error.is_some()).count();
    let totals = format!("{} planned, {failures} would fail.", counted(plans.len() as u64, "load"));
    printable(&format!("{text}{totals} Nothing was changed.\n"))
}

/// Returns a line with the samples of `count` keys, unless there are none.
pub(super) fn first_keys(verb: &str, count: u64, keys: &[Sample]) -> Option<String> {
    let more = (keys.iter().map(Sample::rows).sum::<u64>() < count).then(|| "...".to_owned());
    (!keys.is_empty())
        .then(|| format!("{verb} {}", keys.iter().map(Sample::key).chain(more).collect::<Vec<_>>().join("; ")))
}

fn changes(changes: &Changes) -> Vec<String> {
    let kinds = [
        ("insert", changes.inserted, &changes.inserted_keys),
        ("update", changes.updated, &changes.updated_keys),
        ("delete", changes.deleted, &changes.deleted_keys),
    ];
    if changes.tables.is_empty() {
        return vec!["no rows to write".to_owned()];
    }
    let rest = [(changes.unchanged, "unchanged"), (changes.skipped, "skipped")];
    let rest =
        rest.into_iter().filter_map(|(count, word)| Some(format!("{} {word}", count.filter(|&count| count > 0)?)));
    let counts = listed(kinds.iter().map(|(verb, count, _)| format!("{count} to {verb}")).chain(rest));
    let keys = kinds.iter().filter_map(|(verb, count, keys)| first_keys(verb, *count, keys));
    let table = |TableReport { table, inserted, updated, deleted }: &TableReport| {
        format!("{table}: {inserted} to insert, {updated} to update, {deleted} to delete")
    };
    let tables = changes.tables.iter().filter(|_| changes.tables.len() > 1).map(table);
    std::iter::once(counts).chain(tables).chain(keys).collect()
}

pub fn list(loads: &[LoadSummary], output: &Output) -> String {
    let is_wide = output.form != Form::Terminal;
    let row = |load: &LoadSummary| {
        let parameters = load.parameters.iter().map(|parameter| {
            format!("{} {}{}", parameter.name, parameter.sql_type, if parameter.optional { " NULL" } else { "" })
        });
        let place = is_wide.then(|| format!("{}:{}", load.file, load.line));
        [load.name.clone(), load.strategy.clone(), listed(&load.targets), listed(parameters)]
            .into_iter()
            .chain(place)
            .collect()
    };
    let mut header = vec!["Load", "Strategy", "Target", "Parameters"];
    header.extend(is_wide.then_some("Written at"));
    output.table(&header, 0..0, loads.iter().map(row).collect())
}

/// Lays out the control table's rows. On a terminal the errors follow the table, which they would make too wide.
pub fn history(entries: &[HistoryEntry], output: &Output) -> String {
    let started = |entry: &HistoryEntry| entry.started_at.format("%Y-%m-%d %H:%M:%S").to_string();
    let is_wide = output.form != Form::Terminal;
    let row = |entry: &HistoryEntry| {
        let start = [started(entry), entry.name.clone(), entry.status.to_string(), time(entry.duration)];
        let counts = [entry.inserted, entry.updated, entry.deleted].map(number);
        let rest = [entry.run_id.to_string(), entry.error.clone().unwrap_or_default()];
        start.into_iter().chain(counts).chain(rest.into_iter().filter(|_| is_wide)).collect()
    };
    let mut header = vec!["Started (UTC)", "Load", "Status", "Time", "Inserted", "Updated", "Deleted"];
    header.extend(["Run", "Error"].into_iter().filter(|_| is_wide));
    let mut text = output.table(&header, 3..7, entries.iter().map(row).collect());
    for (entry, error) in entries.iter().filter(|_| !is_wide).filter_map(|entry| Some((entry, entry.error.as_ref()?))) {
        text += &printable(&format!("\n{} {}\n{}", started(entry), entry.name, indented(error)));
    }
    text
}

pub fn upkeep(tables: &[String]) -> String {
    if tables.is_empty() {
        return "No table needs upkeep.\n".to_owned();
    }
    tables.iter().map(|table| format!("Compacted {table}\n")).collect()
}

pub fn verification(Verification { problems, pending }: &Verification) -> String {
    let text: String = pending.iter().map(|change| format!("The next run will {change}.\n")).collect();
    let verdict = match problems.len() {
        0 => "The database fits the loads".to_owned(),
        count => format!("The database does not fit the loads: {}", counted(count as u64, "problem")),
    };
    printable(&format!("{text}{verdict}.\n"))
}
