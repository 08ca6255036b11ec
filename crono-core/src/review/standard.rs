//! A standard statement means what it means in T-SQL, so only one that would lose rows on each run is an error.

use super::rows::{Cause, Keeper, Selection};
use super::walk::{refill_of, span_of};
use super::{Company, Objections};
use crate::diagnostic::Diagnostic;
use crate::model::{Allowance, TableName};
use crate::typed::{Action, Body, Condition, Standard, Value, ValueKind};

pub fn review(statement: &Standard, body: &Body, company: Company, objections: &mut Objections) {
    one_sided_match(statement, objections);
    if let Action::Merge { source, .. } = &statement.action
        && statement.acts_on_absent()
    {
        let (table, rows) = (&statement.target.name, source.clone().into_rows());
        let selection = refill_of(rows, body.definitions().cloned(), table, company).rows.selection;
        hidden_rows(&selection, table, company, objections);
    }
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
        let help = "read the whole source, or keep the table's other rows";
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
