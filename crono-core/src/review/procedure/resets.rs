//! A switch that sets a watermark aside, as for a full load, must also empty the table that the rows are appended to.

use super::refills::Refilling;
use crate::diagnostic::Diagnostic;
use crate::model::Allowance;
use crate::review::Objections;
use crate::review::assumptions::Assumptions;
use crate::typed::{Condition, Statement, Value, ValueKind};

/// A statement is walked again for no more than this many switches.
const SWITCHES: usize = 8;

impl Refilling<'_> {
    /// Reviews a statement that follows no removal from its table.
    pub fn review_resets(&self, objections: &mut Objections) {
        let appends = !self.filling.has_key && !self.filling.names.is_empty();
        let switches = if appends { self.switches() } else { Vec::new() };
        if switches.is_empty() {
            return;
        }
        let usual = self.walk(None, Assumptions::NONE);
        let Some(bound) = usual.bounds.iter().find(|bound| bound.mark.is_own) else { return };
        for (condition, holds) in switches.into_iter().take(SWITCHES).flat_map(|it| [(it, true), (it, false)]) {
            let mut assumptions = self.branches.assumptions(&[self.position]);
            if assumptions.decide(condition) == Some(!holds) {
                continue;
            }
            assumptions.add(condition, holds);
            let selection = self.walk(None, &assumptions).rows.selection;
            if selection.watermarks().next().is_none() && !selection.excludes_loaded {
                let table = self.filling.table;
                let message =
                    format!("some runs set this watermark aside, and would append the rows of `{table}` again");
                let help = "empty the table on those runs, or write a load with a `#` key and use `--full-refresh`";
                return objections.raise(Allowance::Repeats, Diagnostic::error(bound.span, message).help(help));
            }
        }
    }

    /// Returns the conditions that decide the statement's variables or its filter, and that no table has a say in.
    fn switches(&self) -> Vec<&Condition> {
        let mut conditions: Vec<&Condition> = Vec::new();
        for &position in self.definitions {
            conditions.extend(self.branches.conditions(position));
            if let Statement::Declare(it) | Statement::Assign(it, _) = &self.written.statements[position]
                && let Some(Value { kind: ValueKind::Case { branches, .. }, .. }) =
                    it.value.find(&|part| matches!(part.kind, ValueKind::Case { .. }))
            {
                conditions.extend(branches.iter().map(|(condition, _)| condition));
            }
        }
        for condition in self.filling.query.selects().into_iter().flat_map(|select| &select.filter) {
            conditions.extend(if let Condition::Or(parts) = condition { &parts[..] } else { &[] });
        }
        let is_stored = |part: &Value| matches!(&part.kind, ValueKind::Variable(name) if self.flow.is_looked_up(name));
        conditions.retain(|condition| {
            condition.subqueries().is_empty()
                && condition.operands().iter().all(|it| it.is_constant() && it.find(&is_stored).is_none())
        });
        conditions
    }
}
