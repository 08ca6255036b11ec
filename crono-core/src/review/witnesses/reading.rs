//! The tables that part of a body reads, and what their rows do there.

use std::collections::HashSet;

use crate::model::{Name, TableName};
use crate::syntax::SetOperator;
use crate::typed::{Body, Condition, From, JoinKind, Query, Source, SourceKind, Value, ValueKind};

#[derive(Clone, Copy)]
pub enum Part<'a> {
    Query(&'a Query),
    From(&'a From),
    Source(&'a Source),
    Condition(&'a Condition),
    Value(&'a Value),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// The part's rows come from the table.
    GivesRows,
    /// The part can have more rows where the table has fewer, as with an anti join.
    Subtracted,
    Any,
}

pub struct Reading<'a> {
    body: &'a Body,
    wanted: Role,
    /// The named queries and the variables that have been read, each in a role.
    visited: HashSet<(Name, Role)>,
    tables: Vec<TableName>,
}

impl<'a> Reading<'a> {
    /// The tables that the parts read in the `wanted` role.
    pub fn of(parts: &[Part<'a>], body: &'a Body, wanted: Role) -> Vec<TableName> {
        let mut reading = Self { body, wanted, visited: HashSet::new(), tables: Vec::new() };
        parts.iter().for_each(|&part| reading.read(part, Role::GivesRows));
        reading.tables
    }

    fn read(&mut self, part: Part<'a>, role: Role) {
        if self.wanted == Role::GivesRows && role != Role::GivesRows {
            return;
        }
        let negated = if role == Role::Subtracted { Role::Any } else { Role::Subtracted };
        let aside = if role == Role::Subtracted { role } else { Role::Any };
        match part {
            Part::Query(Query::Set(operator, operands)) => {
                for (position, operand) in operands.iter().enumerate() {
                    let is_subtracted = *operator == SetOperator::Except && position > 0;
                    self.read(Part::Query(operand), if is_subtracted { negated } else { role });
                }
            }
            Part::Query(Query::Select(select)) => {
                select.from.iter().for_each(|from| self.read(Part::From(from), role));
                select.filter.iter().chain(&select.having).for_each(|it| self.read(Part::Condition(it), aside));
                select.items.iter().for_each(|item| self.read(Part::Value(&item.value), aside));
            }
            Part::From(from) => {
                let is_optional = |position: usize| {
                    let own = position.checked_sub(1).and_then(|before| from.joins.get(before));
                    own.is_some_and(|join| matches!(join.kind, JoinKind::Left | JoinKind::Full | JoinKind::OuterApply))
                        || from
                            .joins
                            .iter()
                            .skip(position)
                            .any(|it| matches!(it.kind, JoinKind::Right | JoinKind::Full))
                };
                let is_full =
                    from.joins.iter().any(|join| join.kind == JoinKind::Full) && self.wanted == Role::GivesRows;
                for (position, source) in from.sources().enumerate() {
                    self.read(Part::Source(source), if is_optional(position) && !is_full { negated } else { role });
                }
                from.joins.iter().flat_map(|join| &join.condition).for_each(|it| self.read(Part::Condition(it), aside));
            }
            Part::Source(source) => self.source(source, role),
            Part::Condition(Condition::Not(operand)) => self.read(Part::Condition(operand), negated),
            Part::Condition(Condition::And(parts) | Condition::Or(parts)) => {
                parts.iter().for_each(|part| self.read(Part::Condition(part), role));
            }
            Part::Condition(condition) => {
                let is_negated = matches!(condition, Condition::InQuery { negated: true, .. });
                let inner = if is_negated { negated } else { aside };
                condition.subqueries().into_iter().for_each(|query| self.read(Part::Query(query), inner));
                let tests_absence = matches!(condition, Condition::IsNull { negated: false, .. });
                for operand in condition.operands() {
                    self.read(Part::Value(operand), if tests_absence || counts(operand) { negated } else { aside });
                }
            }
            Part::Value(value) => self.value(value, aside),
        }
    }

    fn source(&mut self, source: &'a Source, role: Role) {
        match &source.kind {
            SourceKind::Table(name, _) => self.table(name, role),
            SourceKind::Derived(query) => self.read(Part::Query(query), role),
            SourceKind::Materialized(table) => self.read(Part::Query(&table.query), role),
            SourceKind::Common(table) if self.visited.insert((table.name.clone(), role)) => {
                self.read(Part::Query(&table.query), role);
            }
            SourceKind::Nested(from) => self.read(Part::From(from), role),
            SourceKind::Call(call) => match call.function.stored() {
                Some(name) => self.table(name, role),
                None => call.arguments.iter().for_each(|argument| self.value(argument, role)),
            },
            SourceKind::Common(_) | SourceKind::Values { .. } | SourceKind::Recursion(_) => {}
        }
    }

    fn table(&mut self, name: &TableName, role: Role) {
        if [role, Role::Any].contains(&self.wanted) && !self.tables.contains(name) {
            self.tables.push(name.clone());
        }
    }

    fn value(&mut self, value: &'a Value, role: Role) {
        match &value.kind {
            ValueKind::Subquery(query) => self.read(Part::Query(query), role),
            ValueKind::Variable(name) if self.visited.insert((Name::new(format!("@{name}")), role)) => {
                let declarations = self.body.assignments().filter(|declaration| declaration.name == *name);
                declarations.for_each(|declaration| self.read(Part::Value(&declaration.value), role));
            }
            ValueKind::Case { branches, otherwise } => {
                branches.iter().for_each(|(condition, _)| self.read(Part::Condition(condition), role));
                let results = branches.iter().map(|(_, result)| result).chain(otherwise.as_deref());
                results.for_each(|result| self.value(result, role));
            }
            _ => value.operands().into_iter().for_each(|operand| self.value(operand, role)),
        }
    }
}

/// Whether it has a subquery that gives a number even where it finds no rows.
fn counts(value: &Value) -> bool {
    let is_count = |part: &Value| matches!(&part.kind, ValueKind::Call { function, .. } if matches!(function.name, "count" | "count_big"));
    let has_count = |query: &Query| query.values().into_iter().any(|value| value.find(&is_count).is_some());
    value.find(&|part| part.subqueries().into_iter().any(has_count)).is_some()
}
