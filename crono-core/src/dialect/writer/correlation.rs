//! The subqueries that an engine cannot run if it has to turn each into a join.

use std::collections::HashSet;

use super::Writer;
use crate::model::{Construct, Name};
use crate::syntax::SetOperator;
use crate::typed::{Comparison, Condition, JoinKind, Query, Select, SourceKind, Value, ValueKind};

impl Writer {
    pub(super) fn check_correlation(&mut self, query: &Query) {
        if !self.lacks(Construct::Correlation) {
            return;
        }
        let outer = query.aliases_read();
        let is_joined =
            matches!(query, Query::Select(select) if can_be_joined(select, &outer) && !self.reads_folded_group(select));
        if !outer.is_empty() && !is_joined {
            self.require(Construct::Correlation);
        }
    }

    /// Returns what `EXISTS (SELECT a EXCEPT SELECT b)` tests, if the engine needs that in its place. T-SQL compares values
    /// that may be NULL in this way, or with `INTERSECT`.
    pub(super) fn as_comparison(&self, query: &Query) -> Option<Condition> {
        let Query::Set(operator, operands) = query else { return None };
        let [Query::Select(left), Query::Select(right)] = &operands[..] else { return None };
        let is_one_row = |select: &Select| *select == Select { items: select.items.clone(), ..Select::default() };
        if !self.lacks(Construct::Correlation) || !is_one_row(left) || !is_one_row(right) {
            return None;
        }
        let pairs = left.items.iter().zip(&right.items);
        let same =
            Condition::And(pairs.map(|(a, b)| Condition::NullSafeEqual(a.value.clone(), b.value.clone())).collect());
        match operator {
            SetOperator::Intersect => Some(same),
            SetOperator::Except => Some(Condition::Not(Box::new(same))),
            SetOperator::Union | SetOperator::UnionAll => None,
        }
    }

    pub(super) fn check_outer_join(&mut self, on: Option<&Condition>) {
        let subqueries = on.into_iter().flat_map(Condition::all_subqueries);
        let mut subqueries = Vec::from_iter(subqueries.filter(|query| self.as_comparison(query).is_none())).into_iter();
        if self.lacks(Construct::Correlation) && subqueries.any(|query| !query.aliases_read().is_empty()) {
            self.require(Construct::Correlation);
        }
    }
}

fn can_be_joined(select: &Select, outer: &HashSet<&Name>) -> bool {
    let reads_outer = |value: &Value| !value.aliases_read().is_disjoint(outer);
    let is_correlated = |condition: &&Condition| !condition.aliases_read().is_disjoint(outer);
    if select.subqueries().into_iter().any(|query| !query.aliases_read().is_disjoint(outer)) {
        return false;
    }
    let results = select.results();
    let Some(from) = &select.from else {
        return select.filter.is_empty() || !results.into_iter().any(reads_outer);
    };
    let has = |test: &dyn Fn(&Value) -> bool| results.iter().any(|value| value.find(&test).is_some());
    let is_one_row = select.groups.is_empty() && has(&Value::is_aggregate);
    let results_fit = match is_one_row {
        true => !has(&|part| part.is_aggregate() && reads_outer(part)),
        false => !results.iter().any(|value| reads_outer(value)),
    };
    let sources = select.sources();
    let sources_fit = sources.iter().filter(|source| !source.aliases_read().is_disjoint(outer)).all(|source| {
        sources.len() == 1 && (select.filter.is_empty() || matches!(source.kind, SourceKind::Derived(_)))
    });
    let joins_fit = from
        .all_joins()
        .iter()
        .all(|join| join.kind == JoinKind::Inner || !join.condition.iter().any(|it| is_correlated(&it)));
    // Rows can be picked for each outer row only if that fixes the values of some columns.
    let fixes = |column: &Value, value: &Value| {
        matches!(column.kind, ValueKind::Column(_)) && !reads_outer(column) && value.aliases_read().is_subset(outer)
    };
    let is_equality = |condition: &Condition| matches!(condition, Condition::Compare { left, operator: Comparison::Equal, right } if fixes(left, right) || fixes(right, left));
    let picking_fits = select.take.is_none() && !select.distinct
        || select.conditions().into_iter().flat_map(Condition::conjuncts).filter(is_correlated).all(is_equality);
    let having_fits = select.having.as_ref().is_none_or(|having| !is_one_row && !is_correlated(&having));
    results_fit
        && sources_fit
        && joins_fit
        && picking_fits
        && having_fits
        && select.skip.is_none()
        && !has(&Value::is_window)
}
