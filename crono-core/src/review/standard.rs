//! A standard statement means what it means in T-SQL, so only one that would lose rows on each run is an error.

use super::lacking::Lacking;
use super::origin::{Origin, Partial};
use super::rows::{Cause, Keeper, Selection};
use super::walk::{refill_of, span_of};
use super::{Company, Later, Objections};
use crate::diagnostic::Diagnostic;
use crate::model::{Allowance, TableName};
use crate::typed::{Action, Body, BranchAction, Condition, Query, Select, Setting, Standard, Value, ValueKind};

/// Whether the review of a statement depends on the watermarks of its body.
pub fn needs_definitions(statement: &Standard) -> bool {
    statement.acts_on_absent() || Lacking::of(statement).is_some() || overwriting_values(statement).is_some()
}

pub fn review(statement: &Standard, body: &Body, company: Company, objections: &mut Objections) {
    one_sided_match(statement, objections);
    let table = &statement.target.name;
    let rows = |query: Query| refill_of(query, body.definitions().cloned(), table, company).rows;
    if let Action::Merge { source, .. } = &statement.action
        && statement.acts_on_absent()
    {
        hidden_rows(&rows(source.clone().into_rows()).selection, table, company, objections);
    }
    // A statement whose own rows change from run to run may well keep to those past the same watermark. That shows only
    // if its table is followed as any source is.
    let no_table = TableName::temporary(usize::MAX, table.table.clone());
    if let Some(Lacking { lists, scope }) = Lacking::of(statement)
        && refill_of(scope, body.definitions().cloned(), &no_table, company).rows.selection.hidings.is_empty()
    {
        let company = Company { later: &Later::default(), ..company };
        for list in lists {
            let mut selection = rows(list).selection;
            selection.hidings.retain(|hiding| hiding.cause == Cause::Watermark);
            hidden_rows(&selection, table, company, objections);
        }
    }
    if let Some(values) = overwriting_values(statement) {
        partial_totals(&rows(values).columns, objections);
    }
}

/// Returns a query of the values that another table gives to the target's rows, in place of those that they had.
fn overwriting_values(statement: &Standard) -> Option<Query> {
    let settings: Vec<&Setting> = match &statement.action {
        Action::Update(_, settings) => settings.iter().collect(),
        Action::Merge { branches, .. } => (branches.iter())
            .flat_map(|branch| if let BranchAction::Update(settings) = &branch.action { &settings[..] } else { &[] })
            .collect(),
        _ => return None,
    };
    let rows = statement.updated_rows()?;
    let is_own = |part: &Value| matches!(&part.kind, ValueKind::Column(column) if column.source == statement.alias);
    let values = settings.into_iter().filter_map(|(_, value)| value.clone()).filter(|it| it.find(&is_own).is_none());
    Some(Select { from: Some(rows.from), filter: rows.filter, ..Select::of(values) }.into_query())
}

/// A total over the rows past a watermark must not take the place of one over all rows. Returns whether one would.
pub fn partial_totals(values: &[Origin], objections: &mut Objections) -> bool {
    // The greatest of the new rows is the greatest of all where it is the cursor, as in a table of watermarks.
    let mut totals =
        values.iter().filter(|it| it.traits.varies && !it.traits.reads_target).filter_map(|it| it.traits.partial);
    let Some((_, span)) = totals.find(|(partial, _)| matches!(partial, Partial::Additive | Partial::Combined)) else {
        return false;
    };
    let message = "this is computed from only the rows past a watermark, and it replaces the value for all rows";
    let help = "read every row of each changed group, or add the new rows to the stored value";
    objections.raise(Allowance::Partial, Diagnostic::error(span, message).help(help));
    true
}

/// The rows that replace those of a table must not be filtered by the old ones, or by a watermark.
pub fn hidden_rows(selection: &Selection, table: &TableName, company: Company, objections: &mut Objections) {
    // A query that also gives the table's own rows may put the hidden ones back.
    for hiding in selection.hidings.iter().filter(|_| !selection.has_target) {
        let message = match (hiding.cause, &hiding.keeper) {
            (Cause::Watermark | Cause::Target, Keeper::Target) => {
                format!("this hides the rows that `{table}` has already, and those would be taken for absent")
            }
            // A table from which later statements take the changes is meant to hold nothing else.
            (Cause::Watermark, _) if company.later.read.contains(table) => continue,
            (Cause::Watermark, Keeper::Earlier(stage)) => format!(
                "`{stage}` holds only the rows past a watermark, and the others of `{table}` would be taken for absent"
            ),
            (Cause::Watermark, _) => {
                format!("this compares with a watermark, and the rows of `{table}` below it would be taken for absent")
            }
            _ => continue,
        };
        let help = "read the whole source, or keep the table's other rows; put a `DELETE` of unwanted rows last";
        objections.raise(Allowance::Filtered, Diagnostic::error(hiding.span, message).help(help));
    }
}

/// A row that fails a test in `ON` is matched by nothing, so both `NOT MATCHED` branches take it.
fn one_sided_match(statement: &Standard, objections: &mut Objections) {
    let Action::Merge { on, .. } = &statement.action else { return };
    if !statement.acts_on_absent() {
        return;
    }
    let mut open = vec![&**on];
    while let Some(condition) = open.pop() {
        if let Condition::And(parts) = condition {
            open.extend(parts);
            continue;
        }
        let names = |is_target: bool| {
            let is_of_side = |value: &Value| matches!(&value.kind, ValueKind::Column(column) if (column.source == statement.alias) == is_target);
            condition.operands().into_iter().any(|operand| operand.find(&is_of_side).is_some())
        };
        if names(true) != names(false) && condition.subqueries().is_empty() {
            let message =
                "a row that fails this test counts as missing from the source, even where the source has its key";
            let help = "match by the key alone, and put a test of one side after `WHEN ... AND`";
            objections.raise(Allowance::Filtered, Diagnostic::warning(span_of(condition), message).help(help));
        }
    }
}
