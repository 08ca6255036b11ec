//! The totals that `ROLLUP`, `CUBE` and `GROUPING SETS` add to a query's groups.

use super::Checker;
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::Grouping;
use crate::typed::{Comparison, Condition, Select, Value, ValueKind};

impl Checker<'_> {
    /// `written` has a value for each expression of the grouping, and the `SELECT` has each of those once.
    pub(super) fn add_totals(&mut self, select: &mut Select, grouping: &Grouping, written: &[Value]) -> Option<()> {
        let Grouping::Sets(_, sets) = grouping else { return Some(()) };
        self.spend(sets.iter().map(Vec::len).sum())?;
        let positions: Vec<Option<usize>> =
            written.iter().map(|value| select.groups.iter().position(|it| it == value)).collect();
        let set = |written: &Vec<usize>| {
            let mut set: Vec<usize> = written.iter().filter_map(|&at| *positions.get(at)?).collect();
            set.sort_unstable();
            set.dedup();
            set
        };
        select.grouping_sets = sets.iter().map(set).collect();
        // SQL Server gives no grand total of no rows, and the other engines do.
        if select.grouping_sets.iter().any(Vec::is_empty) {
            let has_rows = self.by_formula("count_big(1)", &[], Span::default())?;
            let has_rows =
                Condition::Compare { left: has_rows, operator: Comparison::Greater, right: Value::integer(0) };
            select.having = Some(Condition::And(select.having.take().into_iter().chain([has_rows]).collect()));
        }
        let totalled: Vec<Value> = select
            .groups
            .iter()
            .enumerate()
            .filter(|(at, _)| select.has_totals_over(*at))
            .map(|(_, it)| it.clone())
            .collect();
        let is_missed = |part: &Value| !part.nullable && totalled.contains(part);
        select.items.iter_mut().for_each(|item| item.value.nullable |= item.value.find(&is_missed).is_some());
        Some(())
    }

    /// Checks the calls of `grouping` in a value of a grouped query.
    pub(super) fn require_grouped_argument(&mut self, aggregate: &Value, groups: &[Value]) -> Option<()> {
        let is_wrong = match &aggregate.kind {
            ValueKind::Call { function, arguments } => {
                function.name == "grouping" && !arguments.iter().all(|it| groups.contains(it))
            }
            ValueKind::SetCall(call) => call.function.name == "grouping",
            _ => false,
        };
        if is_wrong {
            let error = Diagnostic::error(aggregate.span, "`grouping` takes a value that the rows are grouped by");
            return self.fail(error.help("write it just as it stands in `GROUP BY`"));
        }
        Some(())
    }
}
