//! Filters that change from run to run: a load must not take the rows that one hides for absent, and
//! a load with no key needs one.

use super::origin::Origin;
use super::rows::{Cause, Hiding, Keeper};
use super::{Objections, Subject};
use crate::diagnostic::Diagnostic;
use crate::model::{Allowance, Comparison};
use crate::strategy::OnAbsent;

impl Subject<'_> {
    /// The words that make the load act on rows that are absent from its source.
    pub(super) fn acts_on_absent(&self) -> Option<&str> {
        let strategy = self.outline.strategy;
        match strategy.on_absent {
            OnAbsent::Keep => None,
            OnAbsent::Close => Some("CLOSE ABSENT"),
            OnAbsent::Delete if strategy.reloads_all() => Some(&self.outline.spelling),
            OnAbsent::Delete | OnAbsent::Mark => Some(strategy.name),
        }
    }

    /// Whether it replaces its target with the rows past another table's watermark, for later loads to read.
    pub(super) fn stages_changes(&self) -> bool {
        let is_foreign = |hiding: &Hiding| hiding.keeper != Keeper::Target;
        self.outline.strategy.on_absent == OnAbsent::Delete
            && self.later.read.contains(&self.outline.target)
            && self.load.partition.is_none()
            && self.findings.rows.selection.watermarks().any(is_foreign)
    }

    /// The conditions of `PARTITION` that are about the same columns as this one of the query.
    fn counterparts<'h>(&'h self, hiding: &'h Hiding) -> impl Iterator<Item = &'h Hiding> {
        let columns = |hiding: &'h Hiding| hiding.operands.iter().flat_map(Origin::columns);
        self.findings
            .partition
            .iter()
            .filter(move |other| columns(other).any(|it| columns(hiding).any(|own| own == it)))
    }

    /// Whether `PARTITION` has the query's own condition, so that no row that this hides is in the partition.
    pub(super) fn is_mirrored(&self, hiding: &Hiding) -> bool {
        use Comparison::*;
        let limits =
            |hiding: &Hiding| hiding.operands.iter().filter(|it| !it.traits.varies).cloned().collect::<Vec<_>>();
        self.counterparts(hiding).any(|mirror| {
            let is_alike = mirror.operands == hiding.operands;
            let is_within = match (mirror.operator, hiding.operator) {
                (Some(Greater), Some(GreaterOrEqual)) | (Some(Less), Some(LessOrEqual)) => true,
                // A partition of days or months is whole only from the start of one, and up to the start of another.
                (Some(Greater | LessOrEqual), _) => is_alike && mirror.operator == hiding.operator,
                (mirror, own) => mirror == own,
            };
            is_within && limits(mirror) == limits(hiding)
        })
    }
}

pub fn review(subject: &Subject, has_parameters: bool, objections: &mut Objections) {
    let Some(words) = subject.acts_on_absent() else {
        return forgotten_key(subject, has_parameters, objections);
    };
    let other_verbs = "load with `UPSERT`, `INCREMENTAL` or plain `HISTORY`";
    let repeat_it = "repeat this condition in `PARTITION (...)`, so that the load leaves the other rows alone";
    for hiding in subject.findings.rows.selection.hidings.iter().filter(|hiding| !subject.is_mirrored(hiding)) {
        let error = |message: String, more: &str| {
            Diagnostic::error(hiding.span, message).help(format!("{other_verbs}, {more}"))
        };
        let warning = |message: String| Diagnostic::warning(hiding.span, message).help(repeat_it);
        let diagnostic = match (hiding.cause, &hiding.keeper) {
            (Cause::Watermark, Keeper::Elsewhere | Keeper::Earlier(_)) if subject.stages_changes() => continue,
            (Cause::Watermark, Keeper::Earlier(table)) => error(
                format!(
                    "`{table}` holds only the rows past a watermark, and `{words}` would take the others for absent"
                ),
                "or read the whole source",
            ),
            (Cause::Watermark, _) => error(
                format!("this compares with a watermark, and `{words}` would take every row below it for absent"),
                "read the whole source, or give `PARTITION` the same bound",
            ),
            (Cause::Target, _) => error(
                format!(
                    "this filters by the load's own target, and `{words}` would take the rows that it hides for absent"
                ),
                "or read the whole source",
            ),
            (Cause::Parameter, _) => warning(format!(
                "a parameter picks the rows here, and `{words}` takes those that another value picked for absent"
            )),
            (Cause::Time, _) if subject.counterparts(hiding).next().is_some() => warning(format!(
                "`PARTITION` has another bound than this, and `{words}` takes the rows between the two for absent"
            )),
            (Cause::Time, _) => continue,
        };
        objections.raise(Allowance::Filtered, diagnostic);
    }
}

fn forgotten_key(subject: &Subject, has_parameters: bool, objections: &mut Objections) {
    // A row that holds the day on which it was loaded is one of a series of snapshots.
    let is_dated = subject.columns().any(|(_, origin)| origin.traits.has_clock && origin.traits.restless.is_none());
    let selection = &subject.findings.rows.selection;
    // A row that holds `ERROR_MESSAGE()` or `@@ROWCOUNT` tells of one run, and those values count as parameters.
    let has_parameters = has_parameters || subject.columns().any(|(_, origin)| origin.traits.has_parameter);
    let is_guided = subject.has_key() || subject.refills || has_parameters || is_dated || !selection.hidings.is_empty();
    if subject.outline.strategy.is_incremental() && !is_guided {
        let message = "this load has no key, watermark or parameter, so each run appends every row again";
        let help = "put `#` before the key's columns, or write `INSERT ALL`";
        objections.raise(Allowance::Repeats, Diagnostic::warning(subject.outline.verb_span, message).help(help));
    }
}
