//! A switch that sets a watermark aside, as for a full load, must also empty the table that the rows are appended to.

use super::filling::Filling;
use super::refills::Refilling;
use super::reloads::Removal;
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Allowance, Name, TableName};
use crate::review::assumptions::Assumptions;
use crate::review::clearing::Extent;
use crate::review::walk::{Refill, refill_of};
use crate::review::{Company, Objections};
use crate::typed::{Action, Body, Condition, Outline, Query, Statement, Value, ValueKind};

/// A statement is walked again for no more than this many switches.
const SWITCHES: usize = 8;

/// The earlier statements of a procedure that append to a table. Each has the tables that it reads.
#[derive(Default)]
pub struct Appends {
    by_watermark: Vec<(TableName, Vec<TableName>)>,
    /// A switch decides whether these are made, and they take every row.
    whole: Vec<(TableName, Vec<TableName>)>,
}

/// Reviews a body that has only declarations before its one statement.
pub fn review_alone(body: &Body, outline: Option<&Outline>, company: Company, objections: &mut Objections) {
    let statement = body.statements.iter().find(|it| it.is_action() && !it.is_definition());
    let filling = statement.and_then(|statement| Filling::of(statement, outline));
    let Some(filling) = filling.filter(|it| it.appends() && outline.is_none_or(|it| !it.strategy.removes_rows()))
    else {
        return;
    };
    let mut stored: Vec<&Name> = Vec::new();
    for declaration in body.assignments() {
        let reads_table = |part: &Value| !part.subqueries().is_empty() || is_one_of(part, &|it| stored.contains(&it));
        stored.extend(declaration.value.find(&reads_table).map(|_| &declaration.name));
    }
    let mut switches = deciding(&filling.query, body.definitions());
    switches.retain(|condition| is_switch(condition, &|name| stored.contains(&name)));
    let walk = |assumptions: &Assumptions| {
        refill_of(filling.query.clone(), body.definitions().cloned(), filling.table, Company { assumptions, ..company })
    };
    let sets_aside = |(condition, holds): (&Condition, bool)| {
        let mut assumptions = Assumptions::default();
        assumptions.add(condition, holds);
        takes_everything(&walk(&assumptions))
    };
    if either_way(switches).any(sets_aside)
        && let Some(bound) = walk(Assumptions::NONE).bounds.first()
    {
        object(filling.table, bound.span, objections);
    }
}

impl Refilling<'_> {
    /// Reviews a statement that follows these removals from its table, and precedes none.
    pub fn review_resets(&self, removals: &[Removal], appends: &mut Appends, objections: &mut Objections) {
        let is_purge = |removal: &&Removal| removal.clearing().is_some_and(|it| matches!(it.extent, Extent::Purge));
        let may_remove = |assumptions: &Assumptions| {
            let mut others = removals.iter().filter(|removal| !is_purge(removal));
            others.any(|removal| self.branches.are_taken(removal.position, assumptions) != Some(false))
        };
        let definitions = self.definitions.iter().map(|&position| &self.written.statements[position]);
        let mut switches = Vec::from_iter(self.definitions.iter().flat_map(|&it| self.branches.conditions(it)));
        switches.extend(deciding(&self.filling.query, definitions));
        switches.retain(|condition| self.is_switch(condition));
        if !self.filling.appends() || switches.is_empty() && !self.branches.exist() {
            return;
        }
        let (usual, reached) = (self.walk(None, Assumptions::NONE), || self.branches.assumptions(&[self.position]));
        let sets_aside = |(condition, holds): (&Condition, bool)| {
            let mut assumptions = reached();
            let is_possible = assumptions.decide(condition) != Some(!holds);
            assumptions.add(condition, holds);
            is_possible && !may_remove(&assumptions) && takes_everything(&self.walk(None, &assumptions))
        };
        let Some((_, start)) = self.flow.start(self.position) else { return };
        let table = self.filling.table;
        let append = (table.clone(), start.tables.iter().filter(|read| *read != table).cloned().collect());
        if let Some(bound) = usual.bounds.first() {
            if appends.whole.contains(&append) || either_way(switches).any(sets_aside) {
                object(table, bound.span, objections);
            }
            appends.by_watermark.push(append);
        } else if self.branches.is_conditional(self.position)
            && self.branches.conditions(self.position).all(|condition| self.is_switch(condition))
            && takes_everything(&usual)
            && !may_remove(&reached())
        {
            if appends.by_watermark.contains(&append) {
                object(table, start.span, objections);
            }
            appends.whole.push(append);
        }
    }

    /// A variable that is set only once a table has been tested, as for a first run, comes from that table.
    fn is_switch(&self, condition: &Condition) -> bool {
        let is_looked_up = |name: &Name| self.flow.is_looked_up(name);
        let follows_test = |name: &Name| {
            let mut tests = self.flow.assignments_of(name).flat_map(|position| self.branches.conditions(position));
            tests.any(|test| !is_switch(test, &is_looked_up))
        };
        is_switch(condition, &|name| is_looked_up(name) || follows_test(name))
    }
}

/// Returns the conditions of the query and its definitions that may stand in for a comparison, or choose its limit.
fn deciding<'a>(query: &'a Query, definitions: impl Iterator<Item = &'a Statement>) -> Vec<&'a Condition> {
    let (mut queries, mut values, mut conditions) = (vec![query], Vec::new(), Vec::new());
    for statement in definitions {
        match statement {
            Statement::Declare(it) | Statement::Assign(it, _) => values.push(&it.value),
            Statement::Standard(standard) => {
                queries.extend(if let Action::InsertQuery(_, query) = &standard.action { Some(query) } else { None });
            }
            _ => {}
        }
    }
    for condition in queries.into_iter().flat_map(Query::selects).flat_map(|select| &select.filter) {
        conditions.extend(if let Condition::Or(parts) = condition { &parts[..] } else { &[] });
        values.extend(condition.operands());
    }
    for choice in values.into_iter().filter_map(|it| it.find(&|part| matches!(part.kind, ValueKind::Case { .. }))) {
        if let ValueKind::Case { branches, .. } = &choice.kind {
            conditions.extend(branches.iter().map(|(condition, _)| condition));
        }
    }
    conditions
}

/// Whether no table has a say in the condition.
fn is_switch(condition: &Condition, is_stored: &dyn Fn(&Name) -> bool) -> bool {
    let is_free = |it: &&Value| it.is_constant() && it.find(&|part| is_one_of(part, is_stored)).is_none();
    condition.subqueries().is_empty() && condition.operands().iter().all(is_free)
}

fn is_one_of(value: &Value, variables: &dyn Fn(&Name) -> bool) -> bool {
    matches!(&value.kind, ValueKind::Variable(name) if variables(name))
}

fn either_way(switches: Vec<&Condition>) -> impl Iterator<Item = (&Condition, bool)> {
    switches.into_iter().take(SWITCHES).flat_map(|switch| [(switch, true), (switch, false)])
}

fn takes_everything(refill: &Refill) -> bool {
    refill.rows.selection.watermarks().next().is_none() && !refill.rows.selection.excludes_loaded
}

fn object(table: &TableName, span: Span, objections: &mut Objections) {
    let message = format!("some runs set the watermark aside, and would append the rows of `{table}` again");
    let help = "empty the table on those runs, or write a load with a `#` key and use `--full-refresh`";
    objections.raise(Allowance::Repeats, Diagnostic::error(span, message).help(help));
}
