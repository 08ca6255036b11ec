//! What a query's shape lets a run leave out, once it has found that the keys in question are enforced.

use super::{ChangedWhen, LoadPlan};
use crate::functions::Kind;
use crate::model::{Column, Comparison, Family, Name, SqlType, WantedKey};
use crate::typed::{Condition, From, Join, JoinKind, Query, Select, Source, SourceKind, Value, ValueKind};

/// A `SELECT` that gives a row for each row of its joins of stored tables, and the same ones each time.
pub fn plain_select(query: &Query) -> Option<(&Select, &From)> {
    let Query::Select(select) = query else { return None };
    let from = select.from.as_ref()?;
    let is_row_by_row = !select.distinct && select.groups.is_empty() && select.having.is_none() && !select.is_limited();
    let conditions = select.filter.iter().chain(from.joins.iter().flat_map(|join| &join.condition));
    let is_plain = from.sources().all(|source| matches!(source.kind, SourceKind::Table(..)))
        && conditions.into_iter().all(|condition| condition.subqueries().is_empty())
        && query.values().into_iter().all(is_repeatable);
    (is_row_by_row && is_plain).then_some((select, from))
}

fn is_repeatable(value: &Value) -> bool {
    let may_vary = |part: &Value| match &part.kind {
        ValueKind::Call { function, .. } => function.kind != Kind::Scalar,
        ValueKind::SetCall(_) | ValueKind::Numbering { .. } => true,
        ValueKind::Native(_) | ValueKind::DeclaredCall { .. } | ValueKind::Collate(..) => true,
        _ => !part.subqueries().is_empty(),
    };
    value.find(&may_vary).is_none()
}

fn wanted_key(source: &Source, columns: Vec<Name>) -> Option<WantedKey> {
    let SourceKind::Table(table, _) = &source.kind else { return None };
    table.database.is_none().then(|| WantedKey { table: table.clone(), among: columns })
}

fn column_of<'a>(source: &Source, value: &'a Value) -> Option<&'a Name> {
    let ValueKind::Column(column) = &value.kind else { return None };
    (column.source == source.alias).then_some(&column.name)
}

/// Returns, for each table of a plain `SELECT`, the key that would keep the load's key from repeating.
pub fn keys_of_tables(plan: &LoadPlan) -> Option<Vec<WantedKey>> {
    let (select, from) = plain_select(&plan.load.query)?;
    let first = key_of_first_table(select, from, &plan.columns, &plan.key);
    [first].into_iter().chain(from.joins.iter().map(key_of_join)).collect()
}

/// The key of the first table that would keep its rows apart in the load's key.
fn key_of_first_table(select: &Select, from: &From, columns: &[Column], key: &[Column]) -> Option<WantedKey> {
    let keyed = select.items.iter().zip(columns).filter(|(_, column)| key.contains(column));
    wanted_key(&from.first, keyed.filter_map(|(item, _)| column_of(&from.first, &item.value)).cloned().collect())
}

/// The key by which a join would find at most one row. It has no columns to choose from if none could.
pub fn key_of_join(join: &Join) -> Option<WantedKey> {
    let is_own = |part: &Value| column_of(&join.source, part).is_some();
    // A collation can take several texts for the one that is looked up, and a conversion several times.
    let is_exact = |ty: SqlType| {
        matches!(ty.family(), Family::Integer | Family::Money | Family::Decimal | Family::Guid) || ty == SqlType::Date
    };
    let fixed = |own: &Value, other: &Value| {
        let is_fixed = is_exact(own.ty) && is_exact(other.ty) && is_repeatable(other) && other.find(&is_own).is_none();
        column_of(&join.source, own).filter(|_| is_fixed).cloned()
    };
    let (mut columns, mut conditions) = (Vec::new(), Vec::from_iter(&join.condition));
    while let Some(condition) = conditions.pop().filter(|_| matches!(join.kind, JoinKind::Inner | JoinKind::Left)) {
        match condition {
            Condition::And(parts) => conditions.extend(parts),
            Condition::Compare { left, operator: Comparison::Equal, right } => {
                columns.extend(fixed(left, right).or_else(|| fixed(right, left)));
            }
            _ => {}
        }
    }
    wanted_key(&join.source, columns)
}

/// The columns whose values play no part in whether a matched row enters the diff.
pub fn uncompared_columns(plan: &LoadPlan) -> Vec<Name> {
    let is_compared = |column: &Column| match plan.diff.as_ref().map(|diff| &diff.changed) {
        None | Some(ChangedWhen::Always) => true,
        Some(ChangedWhen::Never) => false,
        Some(ChangedWhen::Different { compared, overwritten, .. }) => {
            compared.contains(column) || overwritten.contains(column)
        }
    };
    let uncompared = plan.columns.iter().filter(|column| !is_compared(column) && !plan.key.contains(column));
    uncompared.map(|column| column.name.clone()).collect()
}
