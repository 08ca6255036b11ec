//! Values that differ between two runs over the same rows.

use super::origin::{Numbering, Origin, Renumbering, Restless};
use super::{Objections, Subject};
use crate::diagnostic::Diagnostic;
use crate::model::Allowance;
use crate::strategy::{OnAbsent, OnMatch};
use crate::typed::{OutputColumn, Tracking};

const OWN_KEY: &str =
    "make the key of the source's own columns; a surrogate in parentheses after the table numbers the rows";

pub fn review(subject: &Subject, objections: &mut Objections) {
    for (output, origin) in subject.columns() {
        let objection = restless(subject, output, origin)
            .or_else(|| renumbered(subject, output, origin))
            .or_else(|| shifting_key(subject, output, origin));
        objection.into_iter().for_each(|diagnostic| objections.raise(Allowance::Volatile, diagnostic));
    }
}

fn restless(subject: &Subject, output: &OutputColumn, origin: &Origin) -> Option<Diagnostic> {
    let ((cause, span), name, strategy) = (origin.traits.restless?, &output.column.name, subject.outline.strategy);
    let (what, help) = match cause {
        Restless::Clock => ("holds the time of the run", "write `UNTRACKED` after it"),
        Restless::Random => ("is random", "write `UNTRACKED` after it"),
        Restless::FloatSum => {
            ("adds floats, in an order that varies", "cast the values to a `decimal` before adding them")
        }
    };
    if output.is_key {
        // The time of the run is a sound key for a series of snapshots.
        let is_meant = strategy.reloads_all() || (cause == Restless::Clock && strategy.is_incremental());
        let message = format!("the key `{name}` {what}, so each run takes every row for a new one");
        return (!is_meant).then(|| Diagnostic::error(span, message).help(OWN_KEY));
    }
    let diagnostic = match strategy.on_match {
        _ if output.tracking == Tracking::Nothing => return None,
        OnMatch::VersionIfChanged if output.tracking == Tracking::Change && cause != Restless::FloatSum => {
            Diagnostic::error(span, format!("`{name}` {what}, so each run starts a new version of every key"))
        }
        OnMatch::VersionIfChanged | OnMatch::UpdateIfChanged => {
            Diagnostic::warning(span, format!("`{name}` {what}, so a run changes rows whose source has not changed"))
        }
        _ => return None,
    };
    Some(diagnostic.help(help))
}

fn renumbered(subject: &Subject, output: &OutputColumn, origin: &Origin) -> Option<Diagnostic> {
    let Renumbering { cause, load, table, column } = origin.traits.renumbered.as_ref()?;
    let is_whole = subject.load.partition.is_none() && subject.findings.rows.selection.hidings.is_empty();
    let strategy = subject.outline.strategy;
    if is_whole && strategy.on_absent == OnAbsent::Delete {
        return None;
    }
    let keeps_values = matches!(strategy.on_match, OnMatch::Skip | OnMatch::VersionIfChanged)
        || !is_whole
        || output.is_key
        || output.tracking == Tracking::Nothing;
    let rows = if keeps_values { "" } else { " in rows that its source has dropped" };
    let message =
        |deed: &str| format!("`{load}` gives out `{table}.{column}` {deed}, and this load keeps the old values{rows}");
    Some(match cause {
        Numbering::Reload => {
            let raise = if keeps_values { Diagnostic::error } else { Diagnostic::warning };
            raise(output.span, message("anew on each run"))
                .help(format!("load `{table}` with `MERGE CLONE`, which keeps its surrogates"))
        }
        // A place in a ranking is also numbered in this way, and may be meant to be kept.
        Numbering::Position => Diagnostic::warning(output.span, message("by position, which a new row can shift"))
            .help(format!("write `MERGE CLONE {table}({column})`, whose surrogates stay with their keys")),
    })
}

fn shifting_key(subject: &Subject, output: &OutputColumn, origin: &Origin) -> Option<Diagnostic> {
    let skips_known_keys =
        subject.outline.strategy.on_match == OnMatch::Skip && !subject.outline.strategy.reloads_all();
    (output.is_key && origin.traits.is_position && skips_known_keys && subject.has_stored_column()).then(|| {
        let message = format!(
            "the key `{}` is the row's position, so a new row can take a loaded row's key and be skipped",
            output.column.name
        );
        Diagnostic::warning(output.span, message).help(OWN_KEY)
    })
}
