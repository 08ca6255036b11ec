//! A standard statement means what it means in T-SQL, so only one that would lose rows on each run is an error.

use super::rows::{Cause, Keeper};
use super::walk::{selection_of, span_of};
use super::{Company, Objections};
use crate::diagnostic::Diagnostic;
use crate::model::{Allowance, TableName};
use crate::typed::{Action, Body, Condition, Query, Standard, Value, ValueKind};

pub fn review(statement: &Standard, body: &Body, company: Company, objections: &mut Objections) {
    one_sided_match(statement, objections);
    if let Action::Merge { source, .. } = &statement.action
        && statement.acts_on_absent()
    {
        hidden_rows(source.clone().into_rows(), body, &statement.target.name, company, objections);
    }
}

/// The rows that replace those of a table must not be filtered by the old ones.
pub fn hidden_rows(query: Query, body: &Body, table: &TableName, company: Company, objections: &mut Objections) {
    let selection = selection_of(query, body, table, company);
    // A query that also gives the table's own rows may put the hidden ones back.
    let hidings = selection.hidings.iter().filter(|_| !selection.has_target);
    for hiding in
        hidings.filter(|it| matches!(it.cause, Cause::Watermark | Cause::Target) && it.keeper == Keeper::Target)
    {
        let message = format!("this hides the rows that `{table}` has already, and those would be taken for absent");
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
