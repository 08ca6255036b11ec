//! Whether the greatest value that a load has stored is the greatest that it has read.

use super::Rereading;
use crate::diagnostic::Diagnostic;
use crate::model::{Allowance, Family, Name};
use crate::review::origin::{Origin, Shift};
use crate::review::walk::Bound;
use crate::review::{Objections, Subject};

pub fn review(subject: &Subject, objections: &mut Objections) {
    for bound in &subject.findings.bounds {
        if let Some((allowance, message, help)) = unordered(bound).or_else(|| misstored(subject, bound)) {
            return objections.raise(allowance, Diagnostic::error(bound.span, message).help(help));
        }
    }
}

type Objection = (Allowance, String, String);

fn unordered(bound: &Bound) -> Option<Objection> {
    let (column, ty) = (&bound.mark.column, bound.mark.ty);
    matches!(ty.family(), Family::Text | Family::Guid | Family::Time | Family::Bit).then(|| {
        let message = format!("`{column}` is `{ty}`, so a new value can sort below the watermark and never be loaded");
        (
            Allowance::Gaps,
            message,
            "use a number, a date and time, or a `rowversion` that grows as rows arrive".to_owned(),
        )
    })
}

fn misstored(subject: &Subject, bound: &Bound) -> Option<Objection> {
    let column = &bound.mark.column;
    let gap = |message: String, help: &str| Some((Allowance::Gaps, message, help.to_owned()));
    let store_it = "store the compared column as it is, and take the watermark from that column";
    let rows = &subject.findings.rows;
    let Some(stored) = rows.positions.get(column).and_then(|&position| rows.columns.get(position)) else {
        return gap(
            format!("the query does not fill `{column}`, so its greatest value is not the last that the load read"),
            store_it,
        );
    };
    let bounds = subject.findings.bounds.iter().filter(|other| other.mark.column == *column);
    let cursors: Vec<&Origin> = bounds.clone().flat_map(|other| other.cursor.branches()).collect();
    let compared: Vec<&Origin> = cursors.iter().flat_map(|cursor| cursor.columns()).collect();
    let repeats = subject.rereading() == Rereading::Repeats && subject.acts_on_absent().is_none();
    if bound.shift == Shift::Rounded {
        return gap(
            format!("the watermark of `{column}` is rounded here, perhaps upwards"),
            "give it the column's own type",
        );
    }
    for branch in stored.branches().into_iter().filter(|branch| !cursors.contains(branch)) {
        let columns = branch.columns();
        let is_constant = !branch.traits.varies && !branch.traits.has_clock && !branch.traits.has_parameter;
        let is_foreign =
            columns.is_empty() || branch.traits.has_clock || !columns.iter().all(|it| compared.contains(it));
        match branch.traits.shift {
            _ if is_constant && stored.traits.varies && branch.is_low() => {}
            _ if is_foreign => {
                return gap(
                    format!("`{column}` gets other values than those that this compares with its watermark"),
                    store_it,
                );
            }
            Shift::Exact => {}
            Shift::Floor | Shift::Back | Shift::Rounded if repeats => {
                let message = format!(
                    "`{column}` is stored cut or rounded, so the load would take its last rows for new on every run"
                );
                return Some((Allowance::Repeats, message, format!("{store_it}, or give the load a `#` key")));
            }
            Shift::Floor | Shift::Back => {}
            Shift::Rounded | Shift::Forward if bound.shift == Shift::Back => {}
            Shift::Rounded | Shift::Forward | Shift::Unknown => {
                return gap(
                    format!("`{column}` can be stored higher than it was read, so its watermark can pass over rows"),
                    store_it,
                );
            }
        }
    }
    // Every feed tells the same time, but each numbers its own rows.
    let is_counter = bound.mark.ty.family() != Family::Date && !bound.mark.is_pinned;
    // The tables of one database draw their row versions from the same counter.
    let is_shared = bound.counter.is_some() && bounds.clone().all(|other| other.counter == bound.counter);
    if is_counter && !is_shared && stored.traits.has_feeds {
        let help = "store each row's feed, and take one watermark for each, as in `WHERE Feed = 'north'`";
        return gap(
            format!("several feeds each fill `{column}`, so the one with the highest values hides the others' rows"),
            help,
        );
    }
    if repeats && !compared.iter().all(|cursor| stored.columns().contains(cursor)) {
        let message = format!(
            "`{column}` does not hold every value that is compared with its watermark, so rows would be taken again"
        );
        return Some((
            Allowance::Repeats,
            message,
            "store the greatest of them, or give the load a `#` key".to_owned(),
        ));
    }
    misplaced(subject, bound)
}

/// A watermark over some of the target's rows must be over the rows that this load writes.
fn misplaced(subject: &Subject, bound: &Bound) -> Option<Objection> {
    let (column, rows) = (&bound.mark.column, subject.region());
    let help = "take the watermark over the rows that this load writes".to_owned();
    subject.findings.pins.iter().filter(|(pinned, _)| pinned == column).find_map(|(_, pin)| {
        let is_loaded = |name: &&Name| *name != column && subject.columns().any(|(it, _)| it.column.name == **name);
        if pin.is_apart(&rows, |_| true) {
            return Some((
                Allowance::Gaps,
                format!("the watermark of `{column}` is taken over other rows than the load's own"),
                help.clone(),
            ));
        }
        let free = pin.columns().filter(is_loaded).find(|name| rows.columns().all(|own| own != *name))?;
        let message = format!("the watermark leaves out rows by their `{free}`, and the load would take those again");
        (subject.rereading() == Rereading::Repeats).then(|| (Allowance::Repeats, message, help.clone()))
    })
}
