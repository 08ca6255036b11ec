//! The tables that must have rows before a body may remove any. A query can give rows although its
//! extract is empty: a constant row, a total, another feed, or what an anti join leaves.

mod reading;
mod temporaries;

use std::borrow::Cow;
use std::collections::HashSet;

use super::clearing::Clearing;
use super::dimensions::is_no_member;
use super::{Company, DEEPEST_VIEW};
use crate::check::Tables;
use crate::model::{Name, TableName, listed};
use crate::strategy::{OnAbsent, OnMatch};
use crate::syntax::SetOperator;
use crate::typed::{
    Action, Body, BranchAction, Condition, Guarded, JoinKind, Matching, Outline, Query, Select, Source, SourceKind,
    Statement, Value, ValueKind, Witness,
};
use reading::{Part, Reading, Role};

/// Gives each statement that writes a table its witnesses. `outline` is that of the body's load, if it has one.
pub fn add_witnesses(body: &mut Body, outline: Option<&Outline>, company: Company) {
    let found: Vec<_> = body.statements.iter().map(|it| witnesses(body, it, outline, company)).collect();
    for (statement, witnesses) in body.statements.iter_mut().zip(found) {
        match statement {
            Statement::Load(load) => load.witnesses = witnesses,
            Statement::Standard(standard) => standard.witnesses = witnesses,
            _ => {}
        }
    }
}

fn witnesses(body: &Body, statement: &Statement, outline: Option<&Outline>, company: Company) -> Vec<Witness> {
    let target = match (statement, outline) {
        _ if statement.is_definition() => return Vec::new(),
        (Statement::Standard(standard), _) => &standard.target.name,
        (Statement::Load(_), Some(outline)) => &outline.target,
        _ => return Vec::new(),
    };
    let mut search = Search {
        body,
        tables: company.tables,
        target,
        cleared: company.cleared,
        views: Vec::new(),
        visited: HashSet::new(),
        found: Vec::new(),
    };
    match (statement, outline.map(|outline| outline.strategy)) {
        (Statement::Load(load), Some(strategy)) if strategy.only_deletes() => {
            search.subtracted(&[Part::Query(&load.query)], Guarded::Rows);
        }
        (Statement::Load(load), Some(strategy)) if strategy.on_match != OnMatch::Skip => {
            search.query(&load.query, Guarded::RowsAndValues);
            search.found.retain(|witness| strategy.removes_rows() || witness.guarded == Guarded::RowsAndValues);
            if strategy.on_deletion != OnAbsent::Keep {
                load.query.selects().into_iter().for_each(|select| search.deletions(select));
            }
        }
        (Statement::Standard(standard), _) => match &standard.action {
            Action::Delete(rows) | Action::Update(rows, _) => {
                let parts: Vec<Part> =
                    rows.filter.iter().map(Part::Condition).chain([Part::From(&rows.from)]).collect();
                let is_delete = matches!(standard.action, Action::Delete(_));
                // An update with an outer join usually only looks values up.
                let parts = parts
                    .iter()
                    .filter(|part| is_delete || !rows.filter.is_empty() || matches!(part, Part::Condition(_)));
                search.subtracted(&parts.copied().collect::<Vec<_>>(), Guarded::RowsAndValues);
            }
            Action::Merge { source, branches, .. } => {
                let absent = branches.iter().filter(|branch| branch.matching == Matching::TargetOnly);
                if let Some(deletes) = absent.map(|branch| matches!(branch.action, BranchAction::Delete)).min() {
                    let guarded = if deletes { Guarded::Rows } else { Guarded::RowsAndValues };
                    search.require_rows(&[&source.clone().into_rows()], guarded);
                    search.source(source, Guarded::Rows);
                }
            }
            Action::InsertRows(_) | Action::InsertQuery(..) | Action::Truncate => {}
        },
        _ => {}
    }
    let filling = match statement {
        _ if company.replaced.is_empty() => None,
        Statement::Load(load) => Some(load.query.clone()),
        Statement::Standard(standard) => standard.inserted_rows(),
        _ => None,
    };
    if let Some(query) = filling {
        search.require_refill(query, company);
    }
    search.found
}

struct Search<'a> {
    body: &'a Body,
    tables: Tables<'a>,
    target: &'a TableName,
    /// Earlier statements of the body have removed these rows.
    cleared: &'a [Clearing],
    /// The views and the temporary tables that enclose the query being searched.
    views: Vec<TableName>,
    /// The named queries that have been searched.
    visited: HashSet<Name>,
    found: Vec<Witness>,
}

impl Search<'_> {
    /// The tables other than the target that the parts read in this role.
    fn tables(&self, parts: &[Part], role: Role) -> Vec<TableName> {
        // A function cannot be asked without its arguments, so the tables that it reads stand for it.
        let is_function = |name: &TableName| self.tables.project.catalog.function(name).is_some();
        let stored = |name: TableName| {
            let mut read = if is_function(&name) { self.tables.through_views(&name) } else { return vec![name] };
            read.retain(|table| !self.tables.is_view(table) && self.tables.get(table).is_some());
            read
        };
        let mut tables: Vec<TableName> = Reading::of(parts, self.body, role).into_iter().flat_map(stored).collect();
        // A table that has been copied and then emptied says nothing of its copy.
        let is_copied = self.views.iter().any(TableName::is_temporary);
        let is_cleared = |table: &TableName| self.cleared.iter().any(|clearing| clearing.table == *table);
        tables.retain(|table| table != self.target && !(is_copied && is_cleared(table)));
        tables
    }

    fn subtracted(&mut self, parts: &[Part], guarded: Guarded) {
        self.tables(parts, Role::Subtracted).into_iter().for_each(|table| {
            let known = self.found.len();
            self.view(&table, Guarded::RowsAndValues);
            self.found.iter_mut().skip(known).for_each(|witness| witness.guarded = guarded);
            self.require_any(vec![table], guarded);
        });
        self.subtracted_earlier(parts, guarded);
    }

    /// The last item of a load of events says whether a row deletes its key, perhaps because another table lacks it.
    fn deletions(&mut self, select: &Select) {
        let Some(ValueKind::Case { branches, .. }) = select.items.last().map(|item| &item.value.kind) else { return };
        for (condition, _) in branches {
            let joins = select.from.as_ref().filter(|_| tests_for_null(condition)).map(Part::From);
            self.subtracted(&Vec::from_iter(joins.into_iter().chain([Part::Condition(condition)])), Guarded::Rows);
        }
    }

    /// `guarded` is what the query's rows decide: only which rows are kept, or their values too.
    fn query(&mut self, query: &Query, guarded: Guarded) {
        match query {
            Query::Select(select) => self.select(select, guarded),
            Query::Set(SetOperator::Except | SetOperator::Intersect, operands) => {
                operands.iter().take(1).for_each(|operand| self.query(operand, guarded));
            }
            Query::Set(SetOperator::Union | SetOperator::UnionAll, operands) => {
                let has_rows = |operand: &&Query| !self.tables(&[Part::Query(operand)], Role::GivesRows).is_empty();
                let stored: Vec<&Query> = operands.iter().filter(has_rows).collect();
                if stored.len() < operands.len() && !self.views.is_empty() {
                    // A view's own SQL need not run on every engine, so only its tables are asked.
                    let parts: Vec<Part> = stored.iter().map(|query| Part::Query(query)).collect();
                    self.require_any(self.tables(&parts, Role::GivesRows), Guarded::Rows);
                } else if stored.len() < operands.len() {
                    self.require_rows(&stored, Guarded::Rows);
                }
                if stored.len() > 1 {
                    self.require_feeds(&stored.iter().map(|query| Part::Query(query)).collect::<Vec<_>>());
                }
                let searched = if stored.is_empty() { operands.iter().collect() } else { stored };
                searched.into_iter().for_each(|operand| self.query(operand, guarded));
            }
        }
    }

    fn select(&mut self, select: &Select, guarded: Guarded) {
        let mut required: Vec<&Source> = select.from.iter().map(|from| &from.first).collect();
        for join in select.from.iter().flat_map(|from| &from.joins) {
            required.extend(matches!(join.kind, JoinKind::Inner | JoinKind::Cross).then_some(&join.source));
        }
        required.retain(|source| !self.tables(&[Part::Source(source)], Role::GivesRows).is_empty());
        if let Some(from) = select.from.as_ref().filter(|from| from.joins.iter().any(|it| it.kind == JoinKind::Full)) {
            self.require_feeds(&[Part::From(from)]);
        }
        let is_total =
            select.groups.is_empty() && select.items.iter().any(|it| it.value.find(&Value::is_aggregate).is_some());
        if guarded == Guarded::RowsAndValues && required.is_empty() {
            let values = select.items.iter().map(|item| Part::Value(&item.value));
            let parts: Vec<Part> = values.chain(select.from.iter().map(Part::From)).collect();
            self.require_any(self.tables(&parts, Role::Any), guarded);
        }
        for (position, source) in required.into_iter().enumerate() {
            if guarded == Guarded::RowsAndValues && is_total {
                self.require_any(self.tables(&[Part::Source(source)], Role::GivesRows), guarded);
            }
            self.source(source, if position == 0 { guarded } else { Guarded::Rows });
        }
    }

    fn source(&mut self, source: &Source, guarded: Guarded) {
        match &source.kind {
            SourceKind::Derived(query) => self.query(query, guarded),
            SourceKind::Materialized(table) => self.query(&table.query, guarded),
            SourceKind::Common(table) if self.visited.insert(table.name.clone()) => self.query(&table.query, guarded),
            SourceKind::Nested(from) => self.source(&from.first, guarded),
            SourceKind::Table(name, _) if self.real_rows(name).selects().iter().any(|it| !it.filter.is_empty()) => {
                self.require_any(vec![name.clone()], Guarded::Rows);
            }
            SourceKind::Table(name, _) => self.view(name, guarded),
            // A function may give rows of its own, as a series from 0 to a count does.
            SourceKind::Call(_) => {
                self.require_any(self.tables(&[Part::Source(source)], Role::GivesRows), Guarded::Rows)
            }
            SourceKind::Common(_) | SourceKind::Values { .. } | SourceKind::Recursion(_) => {}
        }
    }

    /// The tables below a view of a source do not travel, so they cannot be asked.
    fn view(&mut self, name: &TableName, guarded: Guarded) {
        let is_imported = self.body.imports.iter().any(|imported| imported.table.name == *name);
        let view = || (!is_imported && self.views.len() < DEEPEST_VIEW).then(|| self.tables.view_query(name))?;
        let Some(query) = self.filling(name).map(Cow::Owned).or_else(view) else { return };
        if self.visited.insert(Name::new(format!("view {} {name}", name.schema))) {
            self.views.push(name.clone());
            self.query(&query, guarded);
            self.views.pop();
        }
    }

    /// Where several tables each give rows, the others would hide that one of them is empty.
    fn require_feeds(&mut self, parts: &[Part]) {
        for table in self.tables(parts, Role::GivesRows) {
            self.require_any(vec![table], Guarded::LostRows);
        }
    }

    fn require_any(&mut self, tables: Vec<TableName>, guarded: Guarded) {
        let queries: Vec<Query> = tables.iter().map(|table| self.real_rows(table)).collect();
        self.require_rows(&queries.iter().collect::<Vec<_>>(), guarded);
    }

    /// Returns a query of a table's rows, without its unknown member and its placeholders.
    fn real_rows(&self, table: &TableName) -> Query {
        let (alias, target) = (Name::new("crono_witness"), self.tables.known_target(table).map(|known| &known.target));
        let member = target.and_then(|it| Some(is_no_member(&alias, it.surrogate.as_ref()?, it.member?)));
        let mark = target.and_then(|target| target.table.column(&target.inferred));
        let is_real =
            mark.map(|mark| Condition::IsNull { value: Value::column(&alias, &mark.name, mark.ty), negated: false });
        let (from, filter) = (Source::table(table, alias).alone(), member.into_iter().chain(is_real).collect());
        Select { from, filter, ..Select::of([Value::integer(1)]) }.into_query()
    }

    fn require_rows(&mut self, queries: &[&Query], guarded: Guarded) {
        let parts: Vec<Part> = queries.iter().map(|query| Part::Query(query)).collect();
        let tables = self.tables(&parts, Role::GivesRows);
        let is_empty =
            |query: &&Query| Condition::Not(Box::new(Condition::Exists(Box::new((*query).clone().unordered()))));
        let witness = Witness {
            tables: listed(&tables),
            is_empty: Condition::And(queries.iter().map(is_empty).collect()),
            guarded,
        };
        if !tables.is_empty() && !self.found.contains(&witness) {
            self.found.push(witness);
        }
    }
}

fn tests_for_null(condition: &Condition) -> bool {
    match condition {
        Condition::And(parts) | Condition::Or(parts) => parts.iter().any(tests_for_null),
        _ => matches!(condition, Condition::IsNull { negated: false, .. }),
    }
}
