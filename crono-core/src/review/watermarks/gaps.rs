//! The rows that a sound watermark still passes over: ties, NULLs, and rows whose match has not arrived.

use super::Rereading;
use crate::diagnostic::Diagnostic;
use crate::model::{Allowance, Family, SqlType, TableName};
use crate::review::origin::Origin;
use crate::review::rows::{Cause, Match};
use crate::review::walk::{Batch, Bound};
use crate::review::{Objections, Subject};

pub fn review(subject: &Subject, objections: &mut Objections) {
    let findings = subject.findings;
    let mut found: Vec<Diagnostic> = findings.bounds.iter().filter_map(|bound| unread_rows(subject, bound)).collect();
    if let Some(Batch::Cut(span)) = findings.batch {
        let message = "this limit can fall among rows that tie, and the watermark then passes over the rest of them";
        found.push(Diagnostic::error(span, message).help("write `TOP (n) WITH TIES`"));
    }
    if let Some(span) = findings.unwidened.filter(|_| subject.has_key()) {
        let message = "a temporary table keeps just these rows, so a later row that ties with the watermark or is NULL can be lost";
        found.push(Diagnostic::warning(span, message).help("compare with the watermark in the load's own query"));
    }
    if let Some(span) = findings.ceiling {
        let message = "the load stops for good at a gap that is wider than this step above the watermark";
        found.push(
            Diagnostic::warning(span, message)
                .help("take the next rows with `TOP (n) WITH TIES`, in the watermark's order"),
        );
    }
    let selection = &findings.rows.selection;
    let cursors: Vec<&Origin> = selection.watermarks().flat_map(|it| &it.cursors).flat_map(Origin::columns).collect();
    found.extend(selection.matches.iter().filter_map(|required| late_match(subject, required, &cursors)));
    let picks_by_parameter = selection.hidings.iter().find(|hiding| {
        hiding.cause == Cause::Parameter
            && hiding.operands.iter().flat_map(Origin::columns).any(|it| !cursors.contains(&it))
    });
    if let Some(hiding) = picks_by_parameter.filter(|_| findings.bounds.iter().any(|bound| !bound.mark.is_pinned)) {
        let message =
            "a parameter picks the rows here, so the run for one value moves the watermark past the rows of another";
        found
            .push(Diagnostic::warning(hiding.span, message).help("repeat this condition where the watermark is taken"));
    }
    if let Some(bound) = findings.bounds.first().filter(|_| !subject.outline.strategy.inserts()) {
        let message =
            "a row whose key the target lacks is skipped, and the watermark has passed over it when that key arrives";
        found.push(
            Diagnostic::warning(bound.span, message).help("read the whole source, or let the load insert its rows"),
        );
    }
    found.into_iter().for_each(|diagnostic| objections.raise(Allowance::Gaps, diagnostic));
}

fn unread_rows(subject: &Subject, bound: &Bound) -> Option<Diagnostic> {
    let way_out = if subject.has_key() {
        "compare a column that is `NOT NULL` and that no two rows share"
    } else {
        "give the load a `#` key, and it reads those rows too"
    };
    let is_key = is_numbered_by(subject, &bound.cursor);
    let loses_ties = bound.excludes_ties() && !bound.is_cursor_unique && !is_key;
    let loses_nulls = bound.is_cursor_nullable && !is_key && !subject.findings.required.contains(&bound.cursor);
    if subject.is_widened() {
        let message = "this bound is above the watermark, so a later row that ties with the watermark is never loaded";
        let error = Diagnostic::error(bound.span, message).help("compare with the greatest value itself");
        (loses_ties && !bound.can_admit_ties).then_some(error)
    } else if loses_ties && [bound.cursor.ty, bound.limit.ty].contains(&SqlType::Date) {
        Some(
            Diagnostic::warning(bound.span, "a row that arrives later on the watermark's own day is never loaded")
                .help(way_out),
        )
    } else {
        let way_out = if subject.rereading() == Rereading::Repeats { format!("{way_out}; or ") } else { String::new() };
        let message = "this column can be NULL, and such a row is never loaded after the first run";
        let help = format!("{way_out}add a test that it `IS NOT NULL`");
        loses_nulls.then(|| Diagnostic::warning(bound.span, message).help(help))
    }
}

/// Whether a cursor is a number that is the load's whole key, so that a row that ties is the same row.
fn is_numbered_by(subject: &Subject, cursor: &Origin) -> bool {
    let key: Vec<_> = subject.columns().filter(|(output, _)| output.is_key).collect();
    matches!(key[..], [(_, origin)] if origin == cursor && cursor.ty.family() == Family::Integer)
}

/// A foreign key promises the match, and the lines of a header arrive with it.
fn late_match(subject: &Subject, required: &Match, cursors: &[&Origin]) -> Option<Diagnostic> {
    let has_cursor = |table: &TableName| cursors.iter().any(|it| it.stored().is_some_and(|(own, _)| own == table));
    let [first, second] = &required.sides;
    let is_first_nearer = has_cursor(first.stored()?.0) || !has_cursor(second.stored()?.0) && subject.is_unique(second);
    let (near, far) = if is_first_nearer { (first, second) } else { (second, first) };
    let references = |child: &Origin, parent: &Origin| {
        let (Some((child, column)), Some((parent, _))) = (child.stored(), parent.stored()) else { return false };
        let mut keys = subject.tables.get(child).into_iter().flat_map(|table| &table.foreign_keys);
        keys.any(|key| key.parent == *parent && key.columns.contains(column))
    };
    let is_promised =
        references(near, far) || references(far, near) || (subject.is_unique(near) && !subject.is_unique(far));
    let table = far.stored()?.0;
    (!cursors.is_empty() && !has_cursor(table) && !is_promised).then(|| {
        let message =
            format!("a row that has no match in `{table}` yet is dropped, and the watermark then passes over it");
        Diagnostic::warning(required.span, message)
            .help("join it, and write `CHECK SNOWFLAKE`, which refuses such a run")
    })
}
