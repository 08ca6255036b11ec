//! The conditions that pick a statement's rows, and what its values are made of.

use std::collections::{HashMap, HashSet};

use crate::model::{Name, TableName};
use crate::typed::{Action, Body, Condition, From, Query, Select, Source, SourceKind, Value, ValueKind};

/// The functions whose result moves on from one run to the next.
const STAMPS: [&str; 7] = ["getdate", "getutcdate", "sysdatetime", "sysutcdatetime", "today", "tomorrow", "max"];

pub struct Origins<'a> {
    body: &'a Body,
    /// An alias is unique in the whole body, so no scopes are needed.
    sources: HashMap<&'a Name, &'a Source>,
    /// Named queries are shared, and each is entered once.
    entered: HashSet<*const Query>,
    pub filters: Vec<&'a Condition>,
}

#[derive(Default)]
pub struct Origin {
    pub columns: Vec<(TableName, Name)>,
    /// Whether the clock, a parameter, a maximum or a `TOP` goes into the value.
    pub is_stamp: bool,
}

impl<'a> Origins<'a> {
    pub fn in_body(body: &'a Body) -> Self {
        let mut this = Self { body, sources: HashMap::new(), entered: HashSet::new(), filters: Vec::new() };
        body.picks().for_each(|pick| this.enter_query(&pick.query));
        body.assignments().for_each(|declaration| this.enter_value(&declaration.value));
        body.loads().for_each(|load| this.enter_query(&load.query));
        body.standard_statements().for_each(|standard| this.enter_action(&standard.action));
        this
    }

    pub fn of(&self, value: &'a Value) -> Origin {
        self.follow(value, |_| true)
    }

    /// Leaves out variables and subqueries, which are no part of the row at hand.
    pub fn within_row(&self, value: &'a Value) -> Origin {
        self.follow(value, |part| !matches!(part.kind, ValueKind::Variable(_) | ValueKind::Subquery(_)))
    }

    fn follow(&self, value: &'a Value, counts: fn(&Value) -> bool) -> Origin {
        let (mut origin, mut seen, mut pending) = (Origin::default(), HashSet::new(), vec![value]);
        while let Some(value) = pending.pop() {
            if !counts(value) || !seen.insert(std::ptr::from_ref(value)) {
                continue;
            }
            pending.extend(value.operands());
            match &value.kind {
                ValueKind::Call { function, .. } => origin.is_stamp |= STAMPS.contains(&function.name),
                ValueKind::SetCall(call) => origin.is_stamp |= STAMPS.contains(&call.function.name),
                ValueKind::Subquery(query) => {
                    origin.is_stamp |= query.selects().iter().any(|select| select.is_limited());
                    pending.extend(items(query, 0));
                }
                ValueKind::Variable(name) => {
                    origin.is_stamp |= self.values_of(name).next().is_none();
                    pending.extend(self.values_of(name));
                }
                ValueKind::Column(column) => pending.extend(self.column(&column.source, &column.name, &mut origin)),
                _ => {}
            }
        }
        origin
    }

    /// Returns the values that give a source's column, or else notes that it is a stored one.
    fn column(&self, alias: &Name, name: &Name, origin: &mut Origin) -> Vec<&'a Value> {
        let query = match self.sources.get(alias).copied().map(|source| &source.kind) {
            Some(SourceKind::Derived(query)) => query,
            Some(SourceKind::Common(table)) => &table.query,
            Some(SourceKind::Materialized(table)) => &table.query,
            Some(SourceKind::Table(table, _)) => {
                origin.columns.push((table.clone(), name.clone()));
                return Vec::new();
            }
            Some(SourceKind::Call(call)) => {
                origin.columns.extend(call.function.stored().map(|table| (table.clone(), name.clone())));
                return call.arguments.iter().collect();
            }
            Some(SourceKind::Values { columns, rows }) => {
                let position = columns.iter().position(|column| column == name);
                return rows.iter().filter_map(|row| row.get(position?)).collect();
            }
            _ => return Vec::new(),
        };
        let Some(&first) = query.selects().first() else { return Vec::new() };
        match (first.items.iter().position(|item| item.name.as_ref() == Some(name)), &first.all_of) {
            (Some(position), _) => items(query, position),
            (None, Some(inner)) if inner != alias => self.column(inner, name, origin),
            // A source that was enclosed in a query shares its alias with that query.
            (None, _) => {
                let stored = first.from.iter().flat_map(From::sources).find_map(|source| match &source.kind {
                    SourceKind::Table(table, _) => Some((table.clone(), name.clone())),
                    _ => None,
                });
                origin.columns.extend(stored);
                Vec::new()
            }
        }
    }

    /// Returns every value that the body gives to a variable. A parameter has none.
    fn values_of(&self, variable: &Name) -> impl Iterator<Item = &'a Value> {
        let picks = self.body.picks().flat_map(|pick| {
            pick.query.selects().into_iter().flat_map(|select| pick.variables.iter().zip(&select.items))
        });
        let assigned = self
            .body
            .assignments()
            .map(|it| (&it.name, &it.value))
            .chain(picks.map(|(name, item)| (name, &item.value)));
        assigned.filter(move |(name, _)| *name == variable).map(|(_, value)| value)
    }

    fn enter_action(&mut self, action: &'a Action) {
        match action {
            Action::InsertQuery(_, query) => self.enter_query(query),
            Action::InsertRows(insertion) => {
                insertion.rows.iter().flatten().flatten().for_each(|value| self.enter_value(value));
            }
            Action::Update(picked, _) | Action::Delete(picked) => {
                self.enter_from(&picked.from);
                picked.filter.iter().for_each(|filter| self.enter_filter(filter));
            }
            Action::Merge { source, on, branches } => {
                self.enter_source(source);
                self.enter_filter(on);
                branches.iter().flat_map(|branch| &branch.condition).for_each(|filter| self.enter_filter(filter));
            }
            Action::Truncate => {}
        }
    }

    fn enter_query(&mut self, query: &'a Query) {
        if self.entered.insert(std::ptr::from_ref(query)) {
            query.selects().into_iter().for_each(|select| self.enter_select(select));
        }
    }

    fn enter_select(&mut self, select: &'a Select) {
        select.from.iter().for_each(|from| self.enter_from(from));
        select.filter.iter().chain(&select.having).for_each(|filter| self.enter_filter(filter));
        select.items.iter().for_each(|item| self.enter_value(&item.value));
    }

    fn enter_from(&mut self, from: &'a From) {
        from.sources().for_each(|source| self.enter_source(source));
        from.joins.iter().flat_map(|join| &join.condition).for_each(|filter| self.enter_filter(filter));
    }

    fn enter_source(&mut self, source: &'a Source) {
        if let SourceKind::Nested(from) = &source.kind {
            return self.enter_from(from);
        }
        self.sources.entry(&source.alias).or_insert(source);
        match &source.kind {
            SourceKind::Derived(query) => self.enter_query(query),
            SourceKind::Common(table) => self.enter_query(&table.query),
            SourceKind::Materialized(table) => self.enter_query(&table.query),
            _ => {}
        }
    }

    fn enter_filter(&mut self, filter: &'a Condition) {
        self.filters.push(filter);
        filter.subqueries().into_iter().for_each(|query| self.enter_query(query));
        filter.operands().into_iter().for_each(|value| self.enter_value(value));
    }

    fn enter_value(&mut self, value: &'a Value) {
        value.subqueries().into_iter().for_each(|query| self.enter_query(query));
        value.operands().into_iter().for_each(|operand| self.enter_value(operand));
    }
}

fn items(query: &Query, position: usize) -> Vec<&Value> {
    query.selects().into_iter().filter_map(|select| Some(&select.items.get(position)?.value)).collect()
}
