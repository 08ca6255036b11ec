//! Whether a watermark reads each row: on the first run, in a total, and after other rows have moved it.

mod gaps;
mod protection;
mod refresh;
mod stored;

use super::origin::{Form, Origin, Partial};
use super::rows::{Cause, Keeper, Shared};
use super::{Objections, Subject};
use crate::diagnostic::Diagnostic;
use crate::model::{Allowance, Name};
pub use protection::{picking_parameters, protected};

/// What it does to a load's target if the load reads a row again.
#[derive(Clone, Copy, PartialEq)]
pub enum Rereading {
    Harmless,
    /// It is harmless only for a key that is new, because the values depend on what the target holds.
    ChangesKnownKeys,
    /// The row is appended or added up again.
    Repeats,
    /// The load would come to other values, or would never get past its first rows.
    Misleads,
}

impl Subject<'_> {
    pub(super) fn rereading(&self) -> Rereading {
        let (findings, updates) = (self.findings, !self.outline.strategy.is_incremental());
        let is_bound = |name: &Name| findings.bounds.iter().any(|bound| bound.mark.column == *name);
        let has = |test: &dyn Fn(&Origin) -> bool| findings.rows.columns.iter().any(test);
        if !self.has_key() && self.outline.group.is_empty() || (updates && has(&accumulates)) {
            Rereading::Repeats
        } else if findings.batch.is_some()
            || findings.partial_choice.is_some()
            || has(&|it| it.traits.mark.as_ref().is_some_and(|mark| is_bound(&mark.column)))
            || has(&|it| it.traits.partial.is_some())
        {
            Rereading::Misleads
        } else if updates && has(&|it| it.traits.reads_target) {
            Rereading::ChangesKnownKeys
        } else {
            Rereading::Harmless
        }
    }

    pub(super) fn has_watermark(&self) -> bool {
        self.findings.rows.selection.watermarks().any(|hiding| hiding.keeper == Keeper::Target)
    }

    /// Whether Crono makes the load read the rows that tie with its watermark, and those that have no cursor.
    fn is_widened(&self) -> bool {
        matches!(self.rereading(), Rereading::Harmless | Rereading::ChangesKnownKeys) && self.acts_on_absent().is_none()
    }
}

/// Whether it adds to what the target holds, as `t.Total + s.Amount` does.
pub fn accumulates(origin: &Origin) -> bool {
    let mut seen = std::collections::HashSet::new();
    let mut open = vec![origin];
    while let Some(origin) = open.pop() {
        if origin.traits.varies_with_target && seen.insert(origin.fingerprint) {
            if matches!(origin.form, Form::Add | Form::Subtract | Form::Other(_) | Form::Call("concat")) {
                return true;
            }
            open.extend(origin.inputs());
        }
    }
    false
}

pub fn review(subject: &Subject, objections: &mut Objections) {
    if objections.has_error() {
        return;
    }
    first_run(subject, objections);
    hidden_rows(subject, objections);
    if objections.has_error() || !subject.has_watermark() {
        return;
    }
    unsettled_versions(subject, objections);
    if !objections.has_error() {
        stored::review(subject, objections);
    }
    if subject.acts_on_absent().is_none() && !objections.has_error() {
        repeats(subject, objections);
    }
    if !objections.has_error() && !objections.allowed.contains(&Allowance::Filtered) {
        gaps::review(subject, objections);
    }
}

fn first_run(subject: &Subject, objections: &mut Objections) {
    let (selection, target) = (&subject.findings.rows.selection, &subject.outline.target);
    let can_be_filled_elsewhere = subject.tables.get(target).is_some() && !subject.has_watermark();
    if selection.needs_target && selection.has_source && subject.outline.strategy.inserts() && !can_be_filled_elsewhere
    {
        let hiding = selection.hidden_by(Cause::Watermark).or(selection.hidden_by(Cause::Target));
        let message = format!("no row can pass this while `{target}` is empty, so the load would never start");
        let help = "read the target through a `LEFT JOIN` or a `DECLARE`, and let a row pass where that finds nothing";
        let span = hiding.map(|hiding| hiding.span).unwrap_or_default();
        objections.raise(Allowance::Gaps, Diagnostic::error(span, message).help(help));
    }
}

fn unsettled_versions(subject: &Subject, objections: &mut Objections) {
    let Some(span) = subject.findings.unsettled else { return };
    let message =
        "these row versions are not known to come from one database, so Crono cannot tell which are committed";
    let help = "read the table that has the column by its own name, with a watermark for each database";
    objections.raise(Allowance::Gaps, Diagnostic::error(span, message).help(help));
}

fn hidden_rows(subject: &Subject, objections: &mut Objections) {
    let help = "read every row of each changed group, as in `WHERE Day IN (SELECT Day FROM ... WHERE Seq > @last)`";
    // Rows that are only appended may each hold the total of one run.
    if !subject.has_watermark() && !subject.has_key() && !subject.outline.strategy.removes_rows() {
        return;
    }
    for (output, origin) in subject.columns() {
        let name = &output.column.name;
        if let Some((partition, span)) = &origin.traits.looks_ahead
            && !subject.outline.strategy.is_incremental()
        {
            let mut shared = Shared::of(partition, &[], subject.tables);
            if subject
                .findings
                .rows
                .selection
                .watermarks()
                .any(|hiding| !hiding.cursors.is_empty() && !shared.decides(hiding))
            {
                let message = format!("a new row changes `{name}` in older rows, which the watermark hides");
                objections.raise(Allowance::Partial, Diagnostic::error(*span, message).help(help));
            }
        }
        let Some((partial, span)) = origin.traits.partial else { continue };
        let error = match partial {
            Partial::Missing => {
                Diagnostic::error(span, format!("`{name}` would be lost wherever the watermark hides its row"))
                    .help("join every row, and compare with the watermark in `WHERE`")
            }
            Partial::Latest | Partial::Additive | Partial::Extreme | Partial::Combined => {
                let message = format!("`{name}` is computed from several rows, and the watermark hides some of them");
                Diagnostic::error(span, message).help(help)
            }
        };
        objections.raise(Allowance::Partial, error);
    }
    if let Some(span) = subject.findings.partial_choice {
        let message = "this picks rows by comparing several, and the watermark hides some of them";
        objections.raise(Allowance::Partial, Diagnostic::error(span, message).help(help));
    }
}

fn repeats(subject: &Subject, objections: &mut Objections) {
    let selection = &subject.findings.rows.selection;
    let Some(hiding) = selection.watermarks().next() else { return };
    if subject.rereading() == Rereading::Repeats && !selection.excludes_loaded {
        let (what, help) = if subject.has_key() {
            ("would add them to its totals again", "compare with `>` and the watermark itself")
        } else {
            (
                "has no key, so it would append them again",
                "give the load a `#` key, or compare with `>` and the watermark itself",
            )
        };
        let message = format!("this lets through rows that are already loaded, and the load {what}");
        objections.raise(Allowance::Repeats, Diagnostic::error(hiding.span, message).help(help));
    }
}
