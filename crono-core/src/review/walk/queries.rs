//! The rows of a `SELECT` and of a set operation.

use super::Walker;
use super::conditions::Place;
use super::lists::order_lists;
use crate::diagnostic::Span;
use crate::review::origin::{Form, Origin};
use crate::review::rows::{Cause, Hiding, Rows, Selection, Shared};
use crate::syntax::SetOperator;
use crate::typed::{Query, Select, Value};

impl Walker<'_> {
    pub(super) fn query(&mut self, query: &mut Query) -> Rows {
        let (operator, operands) = match query {
            Query::Select(select) => return self.select(select),
            Query::Set(operator, operands) => (*operator, operands),
        };
        if matches!(operator, SetOperator::Union | SetOperator::UnionAll) {
            return union(operands.iter_mut().map(|operand| self.query(operand)).collect());
        }
        let Some((first, others)) = operands.split_first_mut() else { return Rows::default() };
        let mut rows = self.query(first);
        for other in others {
            let span = other.values().first().map(|value| value.span).unwrap_or_default();
            let place = if operator == SetOperator::Except { Place::Value } else { self.place };
            let other = self.inner(other, place).rows.selection;
            let selection = &mut rows.selection;
            selection.is_narrowed = true;
            selection.needs_target |= other.needs_target && operator == SetOperator::Intersect;
            selection.excludes_loaded |= other.has_target && operator == SetOperator::Except;
            let causes = other.hidings.iter().map(|hiding| hiding.cause);
            for cause in causes.chain(other.has_target.then_some(Cause::Target)) {
                selection.hide(Hiding::new(cause, span, rows.columns.clone()));
            }
        }
        rows
    }

    pub(super) fn select(&mut self, select: &mut Select) -> Rows {
        let (depth, earlier) = (self.scope.len(), self.references.len());
        let outer = std::mem::take(&mut self.frame);
        let mut selection = select.from.as_mut().map(|from| self.joined(from)).unwrap_or_default();
        select.filter.iter_mut().for_each(|condition| self.narrow(condition, &mut selection));
        // Rows of the target alone are not rows that a run could miss.
        if !selection.has_source && selection.has_target {
            selection.hidings.clear();
        }
        // A total mixes the rows of every group that it is taken over.
        let groups = self.values(&mut select.groups).into_iter().enumerate();
        let groups: Vec<Origin> =
            groups.filter(|(at, _)| !select.has_totals_over(*at)).map(|(_, group)| group).collect();
        let is_correlated = self.references.iter().skip(earlier).any(|(position, _)| *position < depth);
        let has_aggregate = select.items.iter().any(|item| item.value.find(&Value::is_aggregate).is_some());
        let is_grouped = has_aggregate || !select.groups.is_empty() || select.having.is_some();
        self.frame.enter(&selection, &groups, is_correlated, self.company.tables);
        if is_grouped {
            selection.needs_target &= !groups.is_empty();
            self.regroup(&mut selection, &groups);
        }
        order_lists(select);
        select.having.iter_mut().for_each(|condition| self.narrow(condition, &mut selection));
        self.frame.hidden_from_windows = selection.watermarks().cloned().collect();

        let all_of = select.all_of.as_ref().and_then(|alias| self.scope.iter().rfind(|it| it.alias == *alias));
        let mut rows = all_of.map(|source| Rows::clone(&source.rows)).unwrap_or_default();
        for item in &mut select.items {
            let origin = self.value(&mut item.value);
            rows.push(item.name.as_ref(), origin);
        }
        if select.distinct {
            self.regroup(&mut selection, &rows.columns);
        }
        let order = self.values(select.order.iter_mut().map(|sort| &mut sort.value));
        if select.is_limited() {
            selection.is_narrowed = true;
            self.limit(select, &order, &mut rows);
        }
        let is_real = self.is_no_member(select);
        let watermarks = self.require_watermarks(select, is_real.as_ref());
        self.read_memory(select, &watermarks);
        select.filter.extend(self.is_no_member(select).filter(|_| !watermarks.is_empty()));
        self.findings.equalities.append(&mut self.frame.equalities);
        self.scope.truncate(depth);
        self.frame = outer;
        Rows { selection, ..rows }
    }

    /// Once rows are grouped, a group is hidden or not as a whole.
    fn regroup(&self, selection: &mut Selection, groups: &[Origin]) {
        if selection.hidings.is_empty() {
            return;
        }
        let mut shared = Shared::of(groups, &self.frame.equalities, self.company.tables);
        for hiding in selection.hidings.iter_mut().filter(|hiding| !shared.decides(hiding)) {
            hiding.tested = groups.to_vec();
        }
    }
}

pub fn union(operands: Vec<Rows>) -> Rows {
    let mut rows = operands.first().map(|first| Rows { stored: None, ..first.clone() }).unwrap_or_default();
    for (position, column) in rows.columns.iter_mut().enumerate() {
        let branches = operands.iter().filter_map(|operand| operand.columns.get(position).cloned());
        *column = Origin::new(Form::Union, branches.collect(), column.ty, Span::default());
    }
    let selections = || operands.iter().map(|operand| &operand.selection);
    selections().for_each(|selection| rows.selection.include(selection));
    rows.selection.needs_target = selections().all(|selection| selection.needs_target);
    rows.selection.excludes_loaded = selections().all(|selection| selection.excludes_loaded);
    rows
}
