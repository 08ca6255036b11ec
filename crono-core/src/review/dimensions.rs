//! What can go wrong in a load of events, in one that keeps an unknown member, and in one that replaces groups.

use super::origin::Origin;
use super::region::Region;
use super::rows::Shared;
use super::{Objections, Subject};
use crate::diagnostic::Diagnostic;
use crate::model::{Allowance, Design, Name, SqlType, listed};
use crate::strategy::Reads;
use crate::typed::{Comparison, Condition, Literal, Value, ValueKind};

pub fn review(subject: &Subject, objections: &mut Objections) {
    if subject.outline.strategy.reads_events() {
        unrepeatable_events(subject, objections);
        objections.diagnostics.extend(lost_time_of_day(subject));
    }
    member_in_watermark(subject, objections);
    partial_groups(subject, objections);
}

/// An event must be the same each time that it is read, since a run may read it again.
fn unrepeatable_events(subject: &Subject, objections: &mut Objections) {
    if let Some((output, _)) = subject.columns().find(|(_, origin)| origin.traits.varies_with_target) {
        let name = &output.column.name;
        let message =
            format!("`{name}` comes from the load's own target, so it depends on the order in which events arrive");
        let error = Diagnostic::error(output.span, message).help("compute it from the source, or in a load of its own");
        objections.raise(Allowance::Volatile, error);
    }
    for (_, span) in
        subject.findings.rows.columns.iter().skip(subject.outline.columns.len()).filter_map(|it| it.traits.restless)
    {
        let error = Diagnostic::error(
            span,
            "this differs from run to run, so an event that is read again would count as a new one",
        );
        objections.raise(Allowance::Volatile, error.help("take it from the source's own columns"));
    }
}

/// Events of one day fall on one start in a period of days, so only a sequence can tell which is the last.
fn lost_time_of_day(Subject { outline, findings, tables, .. }: &Subject) -> Option<Diagnostic> {
    let is_unordered = outline.strategy.reads == Reads::DatedEvents && outline.sequence().next().is_none();
    let time = findings.rows.columns.get(outline.columns.len()).filter(|_| is_unordered)?;
    let start = tables.get(&outline.target)?.column(&outline.validity.from)?;
    let is_coarse =
        matches!(start.ty, SqlType::Date | SqlType::SmallDateTime) && outline.validity.design == Design::Adopted;
    (is_coarse && !start.ty.holds(time.ty) && time.ty != SqlType::Date).then(|| {
        let message = format!("`{}` is `{}`, so events at different times can start together", start.name, start.ty);
        Diagnostic::error(outline.target_span, message).help("also write the events' time after `SEQUENCE BY`")
    })
}

/// Returns the columns that hold the first values of `SEQUENCE BY`, where a key has just one row that counts.
pub fn stored_sequence(subject: &Subject) -> Vec<Name> {
    let values = subject
        .findings
        .rows
        .columns
        .iter()
        .skip(subject.outline.columns.len())
        .take(subject.outline.sequence().count());
    let column =
        |value: &Origin| subject.columns().find(|(_, origin)| *origin == value).map(|(it, _)| it.column.name.clone());
    values.filter(|_| subject.outline.strategy.reads == Reads::Events).map_while(column).collect()
}

fn member_in_watermark(subject: &Subject, objections: &mut Objections) {
    let Some(member) = subject.load.member.as_ref().filter(|_| subject.has_watermark()) else { return };
    let (names, values): (Vec<_>, Vec<_>) =
        member.named.iter().chain(&member.fillers).map(|(column, value)| (column.name.clone(), Some(value))).unzip();
    let row = Region::of_rows(&names, std::slice::from_ref(&values));
    for (name, value) in names.iter().zip(values.into_iter().flatten()) {
        let is_filler = member.fillers.iter().any(|(column, _)| column.name == *name && !column.ty.is_number());
        if subject.findings.bounds.iter().any(|bound| bound.mark.column == *name)
            && !(is_filler || value.is_null() || row.is_low(name))
        {
            let message = format!("the member's `{name}` would move the load's watermark past unread rows");
            let error = Diagnostic::error(value.span, message).help("give it 0, a negative number or a date in 1900");
            objections.raise(Allowance::Gaps, error);
        }
    }
}

/// A group is replaced by the rows that the query gives, so a filter that changes must pass each group whole.
fn partial_groups(subject: &Subject, objections: &mut Objections) {
    let (group, findings) = (&subject.outline.group, subject.findings);
    let is_of_group = |name: &Name| group.iter().any(|column| column.name == *name);
    let origins: Vec<Origin> =
        subject.columns().filter(|(output, _)| is_of_group(&output.column.name)).map(|(_, it)| it.clone()).collect();
    if origins.is_empty() {
        return;
    }
    let mut shared = Shared::of_groups(&origins, &findings.equalities, subject.tables);
    for hiding in findings.rows.selection.hidings.iter().filter(|it| !subject.is_mirrored(it) && !shared.decides(it)) {
        let names = listed(group.iter().map(|column| &column.name));
        let message = format!("this can hide some rows of a group of ({names}), which would then lose those rows");
        let help = "read every row of each changed group, as in `WHERE OrderID IN (SELECT OrderID FROM ... WHERE Seq > @last)`";
        objections.raise(Allowance::Partial, Diagnostic::error(hiding.span, message).help(help));
    }
}

/// Returns the condition under which the row called `alias` is not the unknown member with this number.
pub fn is_no_member(alias: &Name, surrogate: &Name, number: i64) -> Condition {
    let kind = ValueKind::Literal(Literal::Number(number.unsigned_abs().to_string()));
    let size = Value { kind, ty: SqlType::BigInt, ..Value::integer(0) };
    let right = if number < 0 { Value { kind: ValueKind::Negate(Box::new(size.clone())), ..size } } else { size };
    let left = Value { nullable: false, ..Value::column(alias, surrogate, SqlType::BigInt) };
    Condition::Compare { left, operator: Comparison::NotEqual, right }
}
