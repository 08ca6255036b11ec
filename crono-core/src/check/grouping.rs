//! `GROUP BY`, written or inferred, and what may stand beside an aggregate.

use super::Checker;
use super::scope::{Relation, Scope};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::Name;
use crate::syntax::{Expression, ExpressionKind, Grouping};
use crate::typed::{Select, Value, ValueKind};

impl Checker<'_> {
    pub(super) fn written_groups(&mut self, scope: &Scope, grouping: &Grouping) -> Option<Vec<Value>> {
        let (Grouping::By(written) | Grouping::Sets(written, _)) = grouping else { return Some(Vec::new()) };
        let mut groups = self.each(written, |checker, expression| checker.written_group(scope, expression))?;
        if let Grouping::Sets(..) = grouping {
            let Some(constant) = groups.iter().find(|group| !uses_any(group, &aliases(scope.relations))) else {
                return Some(groups);
            };
            return self.fail(
                Diagnostic::error(constant.span, "this uses no column of the query, so it makes no groups")
                    .help("remove it"),
            );
        }
        // T-SQL refuses a constant, which splits no group anyway.
        groups.retain(|group| uses_any(group, &aliases(scope.relations)));
        if groups.is_empty() {
            let error =
                Diagnostic::error(written.first()?.span, "this uses no column of the query, so it makes no groups");
            return self.fail(error.help("group by a column, or remove `GROUP BY`"));
        }
        Some(groups)
    }

    fn written_group(&mut self, scope: &Scope, expression: &Expression) -> Option<Value> {
        let error = |message: &str, help: &str| Diagnostic::error(expression.span, message).help(help);
        let value = self.value(scope, expression)?;
        if value.has_subquery() {
            return self.fail(error(
                "rows cannot be grouped by a subquery",
                "compute it in a `SELECT` stacked below this one",
            ));
        }
        if matches!(expression.kind, ExpressionKind::Number(_)) {
            return self
                .fail(error("`GROUP BY` takes no positions", "write a column or an item's alias, not its position"));
        }
        Some(value)
    }

    /// Completes the groups, and checks that every value has one result per group. `others` are the
    /// values that sort or pick the rows.
    pub(super) fn group(
        &mut self,
        select: &mut Select,
        grouping: &Grouping,
        others: &[&Value],
        relations: &[Relation],
    ) -> Option<()> {
        let own = aliases(relations);
        let items = select.items.iter().map(|item| &item.value);
        let values: Vec<&Value> = items
            .clone()
            .chain(select.having.iter().flat_map(|having| having.operands()))
            .chain(others.iter().copied())
            .collect();
        let has_aggregates = values.iter().any(|value| value.find(&Value::is_aggregate).is_some());
        if !has_aggregates && select.having.is_none() && matches!(grouping, Grouping::Inferred) {
            return Some(());
        }
        let mut groups: Vec<Value> = Vec::new();
        let is_plain = |value: &&Value| {
            value.find(&|part| part.is_aggregate() || part.is_window()).is_none() && !value.has_subquery()
        };
        // An item that an option has added must not split the groups that the query's own items make.
        let written = select.items.iter().filter(|item| !self.is_event_item(item)).map(|item| &item.value);
        let inferred: Vec<&Value> =
            written.filter(|value| !grouping.is_listed() && is_plain(value) && uses_any(value, &own)).collect();
        for value in select.groups.iter().chain(inferred) {
            self.search(groups.len())?;
            if !groups.contains(value) {
                groups.push(value.clone());
            }
        }
        let is_ungroupable = |value: &&Value| {
            let is_own = |part: &Value| {
                matches!(&part.kind, ValueKind::Column(column) if own.contains(&&column.source))
                    && !groups.contains(part)
            };
            value.has_subquery() && value.find(&Value::is_aggregate).is_none() && value.find(&is_own).is_some()
        };
        if let Some(value) =
            select.items.iter().map(|item| &item.value).find(is_ungroupable).filter(|_| !grouping.is_listed())
        {
            let error = Diagnostic::error(value.span, "rows cannot be grouped by an item that holds a subquery");
            return self.fail(error.help("compute it in a `SELECT` stacked below this one"));
        }
        let comparable = self.each(&groups, |checker, group| checker.require_comparable(group));
        let context = Groups { groups: &groups, own: &own, is_written: grouping.is_listed() };
        self.require_one_order(&values);
        let grouped = self.each(values, |checker, value| checker.require_grouped(value, &context, value.span));
        let in_having = select.having.iter().flat_map(|having| having.subqueries()).flat_map(|query| query.values());
        let in_subqueries = self.each(in_having, |checker, value| checker.require_grouped_reference(value, &context));
        let written = std::mem::replace(&mut select.groups, groups);
        comparable.and(grouped).and(in_subqueries)?;
        self.add_totals(select, grouping, &written)
    }

    /// SQL Server sorts a query's rows once for all its aggregates.
    fn require_one_order(&mut self, values: &[&Value]) {
        let order = |value: &Value| match &value.kind {
            ValueKind::SetCall(call) if !call.order.is_empty() && call.window.is_none() => Some(call.order.clone()),
            _ => None,
        };
        let Some(first) = values.iter().find_map(|value| order(value.find(&|part| order(part).is_some())?)) else {
            return;
        };
        if let Some(other) =
            values.iter().find_map(|value| value.find(&|part| order(part).is_some_and(|order| order != first)))
        {
            let error =
                Diagnostic::error(other.span, "the aggregates of one `SELECT` must share their `WITHIN GROUP` order");
            self.report(
                error.help("compute this one in a query of its own, and put the two together with `COMBINE BY`"),
            );
        }
    }

    /// `whole` is where to point if the culprit came from elsewhere, through an alias.
    fn require_grouped(&mut self, value: &Value, context: &Groups, whole: Span) -> Option<()> {
        self.search(context.groups.len())?;
        if context.groups.contains(value) {
            return Some(());
        }
        if value.is_aggregate() {
            return self.require_grouped_argument(value, context.groups).and(self.check_aggregated(value, context));
        }
        if let ValueKind::Column(column) = &value.kind
            && context.own.contains(&&column.source)
        {
            let span = if value.span == Span::default() { whole } else { value.span };
            let help = if context.is_written { "add it to `GROUP BY`" } else { "select it as an item of its own" };
            let error =
                Diagnostic::error(span, format!("`{}` is neither grouped nor inside an aggregate", column.name));
            return self.fail(error.help(format!("{help}, or put it in an aggregate such as `max`")));
        }
        let operands = self.each(value.operands(), |checker, operand| checker.require_grouped(operand, context, whole));
        let inner = value.subqueries().into_iter().flat_map(|query| query.values());
        operands.and(self.each(inner, |checker, value| checker.require_grouped_reference(value, context))).map(drop)
    }

    /// Inside a subquery, only the references to this query's own tables matter.
    fn require_grouped_reference(&mut self, value: &Value, context: &Groups) -> Option<()> {
        match value.kind {
            ValueKind::Column(_) => self.require_grouped(value, context, value.span),
            _ => self.each(value.parts(), |checker, part| checker.require_grouped_reference(part, context)).map(drop),
        }
    }

    fn check_aggregated(&mut self, aggregate: &Value, context: &Groups) -> Option<()> {
        let is_outer =
            |part: &Value| matches!(&part.kind, ValueKind::Column(column) if !context.own.contains(&&column.source));
        if aggregate.has_subquery() {
            let error = Diagnostic::error(aggregate.span, "an aggregate cannot hold a subquery");
            self.fail(error.help("compute the subquery in a `SELECT` stacked below this one"))
        } else if let Some(column) = aggregate.find(&is_outer) {
            let error = Diagnostic::error(column.span, "an aggregate cannot hold a column of an outer query");
            self.fail(error.help("use that column outside the aggregate, or in the subquery's `WHERE`"))
        } else {
            Some(())
        }
    }
}

struct Groups<'a> {
    groups: &'a [Value],
    /// The aliases of the grouped query's own tables.
    own: &'a [&'a Name],
    is_written: bool,
}

fn aliases(relations: &[Relation]) -> Vec<&Name> {
    relations.iter().map(|relation| &relation.alias).collect()
}

fn uses_any(value: &Value, aliases: &[&Name]) -> bool {
    value.find(&|part| matches!(&part.kind, ValueKind::Column(column) if aliases.contains(&&column.source))).is_some()
}
