//! The rows of a query's result that may have come, gone or changed.

use super::sets::{as_table, columns_of, select_of};
use super::units::{Units, is_loose};
use super::{Followed, Follower};
use crate::syntax::SetOperator;
use crate::typed::{Needs, Nulls, Query, Select, Term, Value};

/// How closely the values that are found must agree with those of the changed rows.
#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    /// Any spelling of a text will do, since it is only compared.
    Equal,
    Identical,
}

impl Follower<'_> {
    /// Returns terms that give these columns of each row that only the old or only the present result has.
    pub(super) fn changed_results(
        &mut self,
        query: &Query,
        columns: &[usize],
        precision: Precision,
    ) -> Followed<Vec<Term>> {
        let (branches, merges_rows) = match query {
            Query::Set(operator, operands) => (operands.clone(), *operator != SetOperator::UnionAll),
            Query::Select(select) if select.distinct => {
                (vec![Select { distinct: false, ..*select.clone() }.into_query()], true)
            }
            Query::Select(select) => return self.changed_in_select(select, columns, precision),
        };
        let mut terms = Vec::new();
        for branch in &branches {
            terms.extend(self.changed_results(branch, columns, precision)?);
        }
        let all = columns_of(query);
        let values: Vec<Value> = columns.iter().map(|&at| all[at].clone()).collect();
        if !merges_rows || precision == Precision::Equal || !values.iter().any(|value| is_loose(value.ty)) {
            return Ok(terms);
        }
        // Of rows that are equal, the result may now have another spelling, which an unchanged row gives it.
        let (needs, pairs) = (any_of(&terms), Vec::from_iter(columns.iter().copied().zip(0..)));
        let set = self.lookup_set(&values, terms)?;
        self.in_both_states(&branches, columns, needs, |follower, branch| {
            Ok(follower.restricted(&branch, &pairs, set, Nulls::Matched)?.unwrap_or(branch))
        })
    }

    fn changed_in_select(&mut self, select: &Select, columns: &[usize], precision: Precision) -> Followed<Vec<Term>> {
        let (units, values) =
            (Units::of(select), Vec::from_iter(columns.iter().map(|&at| select.items[at].value.clone())));
        let is_given_by_row = |value: &Value| match precision {
            Precision::Equal => units.keep_equal(value),
            Precision::Identical => units.fix(value),
        };
        if values.iter().all(is_given_by_row) {
            return self.changed_rows(select, &values);
        }
        let (dividers, query) = (units.dividers(), select.clone().into_query());
        if self.turn_back(&mut select.clone()).is_empty() {
            return Ok(Vec::new());
        }
        if dividers.is_empty() {
            let culprit = "`TOP`, a window or an aggregate over all the rows, since one change may alter every result";
            let span = values.iter().find(|value| !is_given_by_row(value)).map_or(self.span, |value| value.span);
            return Err(self.error(
                span,
                culprit,
                "give each `GROUP BY` and `PARTITION BY` of this query one value in common",
            ));
        }
        let mut terms = self.changed_rows(select, &dividers)?;
        terms.iter_mut().for_each(|term| term.select.distinct = true);
        let needs = any_of(&terms);
        let set = self.lookup_set(&dividers, terms)?;
        self.in_both_states(&[query], columns, needs, |follower, mut query| {
            for select in query.selects_mut() {
                let dividers = Vec::from_iter(Units::of(select).dividers().into_iter().zip(0..));
                follower.narrow(select, &dividers, set, Nulls::Matched)?;
            }
            Ok(query)
        })
    }

    /// Returns terms that give these columns of each query's restricted rows, as they are now and as they were.
    fn in_both_states(
        &mut self,
        queries: &[Query],
        columns: &[usize],
        needs: Needs,
        mut restrict: impl FnMut(&mut Self, Query) -> Followed<Query>,
    ) -> Followed<Vec<Term>> {
        let mut terms = Vec::new();
        for present in queries {
            let mut old = present.clone();
            old.selects_mut().into_iter().for_each(|select| drop(self.turn_back(select)));
            for query in [present.clone(), old] {
                self.spend(query.size())?;
                let (rows, all) = as_table(restrict(self, query)?);
                let select =
                    Select { from: rows.alone(), ..select_of(columns.iter().map(|&at| all[at].clone()).collect()) };
                terms.push(Term { select, needs: needs.clone() });
            }
        }
        Ok(terms)
    }
}

/// Returns what must have changed for any of these terms to give a row.
pub fn any_of(terms: &[Term]) -> Needs {
    vec![terms.iter().flat_map(|term| term.needs.first()).flatten().copied().collect()]
}
