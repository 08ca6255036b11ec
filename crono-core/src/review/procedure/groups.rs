//! A `DELETE` of the rows that match new ones may remove whole groups, such as an order's lines. The statement that
//! follows must then put each group back whole.

use super::filling::Filling;
use crate::diagnostic::{Diagnostic, Severity};
use crate::model::{Allowance, Comparison, Index, Name, listed};
use crate::review::origin::Origin;
use crate::review::rows::Shared;
use crate::review::walk::Refill;
use crate::review::{Company, Objections, standard};
use crate::typed::{Action, Assertion, Condition, Evidence, Picked, Select, Source, Standard, Value, ValueKind};

const HELP: &str = "read every row of each changed group, or delete by all the columns of the table's key";

/// Returns the columns in which the rows that a statement deletes match those of another table, unless they are a key.
pub fn matched_columns(statement: &Standard) -> Option<Vec<Name>> {
    let Action::Delete(rows) = &statement.action else { return None };
    let names: Vec<Name> = matched_values(rows, &statement.alias).into_iter().map(|(name, _)| name.clone()).collect();
    let is_covered = |index: &Index| index.is_key() && index.columns.iter().all(|name| names.contains(name));
    (!names.is_empty() && statement.limit.is_none() && !statement.target.indexes.iter().any(is_covered))
        .then_some(names)
}

/// Returns the columns of the target, which is called `alias`, that must equal a column of another table.
fn matched_values<'s>(rows: &'s Picked, alias: &Name) -> Vec<(&'s Name, &'s Value)> {
    let column = |value: &'s Value, is_own: bool| {
        value.find(&|part| matches!(&part.kind, ValueKind::Column(column) if (column.source == *alias) == is_own))
    };
    let mut open: Vec<&Condition> =
        rows.filter.iter().chain(rows.from.joins.iter().flat_map(|join| &join.condition)).collect();
    let mut found: Vec<(&Name, &Value)> = Vec::new();
    while let Some(condition) = open.pop() {
        let matched = match condition {
            Condition::And(parts) => {
                open.extend(parts);
                None
            }
            Condition::Exists(query) => {
                open.extend(query.selects().into_iter().flat_map(|select| &select.filter));
                None
            }
            Condition::InQuery { value, negated: false, .. } => column(value, true),
            Condition::Compare { left, operator: Comparison::Equal, right } | Condition::NullSafeEqual(left, right) => {
                [(left, right), (right, left)]
                    .into_iter()
                    .find_map(|(own, other)| column(other, false).and(column(own, true)))
            }
            _ => None,
        };
        if let Some(value @ Value { kind: ValueKind::Column(column), .. }) = matched
            && found.iter().all(|(name, _)| **name != column.name)
        {
            found.push((&column.name, value));
        }
    }
    found
}

/// Objects where the table's keys show that the columns make groups. Otherwise returns the check by which a run finds out.
pub fn review(
    removal: &Standard,
    columns: &[Name],
    filling: &Filling,
    refill: &Refill,
    company: Company,
    objections: &mut Objections,
) -> Option<Assertion> {
    let origin = |name: &Name| refill.rows.columns.get(filling.names.iter().position(|own| own == name)?).cloned();
    let origins: Vec<Origin> = columns.iter().map(origin).collect::<Option<_>>()?;
    // Rows that another feed deletes are not meant to return.
    let mut matched = refill.removed.matches.iter().flat_map(|it| &it.sides);
    if !matched.any(|side| origins.iter().any(|origin| origin.columns().contains(&side))) {
        return None;
    }
    if standard::partial_totals(&refill.rows.columns, objections) {
        return None;
    }
    let mut shared = Shared::of_groups(&origins, &refill.equalities, company.tables);
    let hiding = refill.rows.selection.watermarks().find(|hiding| !shared.decides(hiding))?;
    let (table, names) = (filling.table, listed(columns));
    let is_finer = |index: &Index| index.is_key() && columns.iter().all(|name| index.columns.contains(name));
    if removal.target.indexes.iter().any(is_finer) {
        let message = format!("this can hide some rows of a group of ({names}), and the `DELETE` has removed them all");
        objections.raise(Allowance::Partial, Diagnostic::error(hiding.span, message).help(HELP));
        return None;
    }
    let message = format!(
        "the `DELETE` would remove several rows of {table} with the same ({names}), and only the rows past a watermark \
         are put back; {HELP}; if you mean it, write `{}`",
        Allowance::Partial
    );
    Some(Assertion {
        failure: removes_group(removal)?,
        message,
        severity: Severity::Error,
        evidence: Evidence::Nothing,
    })
}

/// Returns the condition under which a statement deletes a row that shares its matched columns with another.
fn removes_group(removal: &Standard) -> Option<Condition> {
    let Action::Delete(rows) = &removal.action else { return None };
    let (alias, mut filter, mut groups) = (Name::new("crono_group"), rows.filter.clone(), Vec::new());
    for (_, value) in matched_values(rows, &removal.alias) {
        let mut own = value.clone();
        if let ValueKind::Column(column) = &mut own.kind {
            column.source = alias.clone();
        }
        filter.push(Condition::Compare { left: value.clone(), operator: Comparison::Equal, right: own.clone() });
        groups.push(own);
    }
    let deleted = Select { from: Some(rows.from.clone()), filter, ..Select::of([Value::integer(1)]) };
    let several = Select {
        from: Source::table(&removal.target.name, alias).alone(),
        filter: vec![Condition::Exists(Box::new(deleted.into_query()))],
        groups,
        having: Some(Condition::Compare {
            left: Value::row_count()?,
            operator: Comparison::Greater,
            right: Value::integer(1),
        }),
        ..Select::of([Value::integer(1)])
    };
    Some(Condition::Exists(Box::new(several.into_query())))
}
