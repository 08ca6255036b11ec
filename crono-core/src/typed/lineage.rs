//! Following each value that a statement writes back to the stored columns that it is made of.

use std::collections::{HashMap, HashSet};

use super::{
    Action, Body, BranchAction, From, Insertion, Outline, Query, Select, Setting, Source, SourceKind, Standard,
    Statement, Value, ValueKind,
};
use crate::model::{Lineage, Name, TableName};
use crate::strategy::Reads;
use crate::syntax::SetOperator;

/// Returns the origins of each column of a permanent table that the body fills. `outlines` are those of its loads.
pub fn lineage(body: &Body, outlines: &[Outline]) -> Vec<Lineage> {
    let (mut found, mut outlines) = (Vec::<Lineage>::new(), outlines.iter());
    let mut positions = HashMap::new();
    for statement in &body.statements {
        let columns = |table: &TableName| Columns { body, table: table.clone(), lineage: Vec::new() };
        let own = match statement {
            Statement::Load(load) => outlines.next().map_or_else(Vec::new, |outline| {
                let start = (outline.strategy.reads == Reads::DatedEvents).then_some(&outline.validity.from);
                let names: Vec<Name> =
                    outline.columns.iter().map(|output| &output.column.name).chain(start).cloned().collect();
                columns(&outline.target).of_query(&names, &load.query)
            }),
            Statement::Standard(standard) => of_standard(columns(&standard.target.name), standard),
            Statement::View(view) => {
                let names = Vec::from_iter(view.table.columns.iter().map(|column| column.name.clone()));
                columns(&view.table.name).of_query(&names, &view.query)
            }
            _ => Vec::new(),
        };
        for Lineage { table, column, sources } in own {
            let behind = |source: (TableName, Name)| match source.0.is_temporary() {
                true => positions.get(&source).map_or_else(Vec::new, |&at: &usize| found[at].sources.clone()),
                false => vec![source],
            };
            let sources: Vec<_> = sources.into_iter().flat_map(behind).collect();
            let at = *positions.entry((table.clone(), column.clone())).or_insert_with(|| {
                found.push(Lineage { table, column, sources: Vec::new() });
                found.len() - 1
            });
            for source in sources {
                if !found[at].sources.contains(&source) {
                    found[at].sources.push(source);
                }
            }
        }
    }
    found.retain(|lineage| !lineage.table.is_temporary());
    found
}

fn of_standard(mut columns: Columns, standard: &Standard) -> Vec<Lineage> {
    match &standard.action {
        Action::InsertQuery(names, query) => return columns.of_query(names, query),
        Action::InsertRows(insertion) => columns.insertion(insertion, &Scope::default()),
        Action::Update(rows, settings) => columns.settings(settings, &Scope::default().with(&rows.from)),
        Action::Merge { source, branches, .. } => {
            let kind = SourceKind::Table(standard.target.name.clone(), Vec::new());
            let target = Source { kind, alias: standard.alias.clone() };
            let mut scope = Scope { sources: vec![&target] };
            scope.add(source);
            for branch in branches {
                match &branch.action {
                    BranchAction::Insert(insertion) => columns.insertion(insertion, &scope),
                    BranchAction::Update(settings) => columns.settings(settings, &scope),
                    BranchAction::Delete => {}
                }
            }
        }
        Action::Delete(_) | Action::Truncate => {}
    }
    columns.lineage
}

struct Columns<'a> {
    body: &'a Body,
    table: TableName,
    lineage: Vec<Lineage>,
}

impl Columns<'_> {
    fn of_query(mut self, names: &[Name], query: &Query) -> Vec<Lineage> {
        for (position, name) in names.iter().enumerate() {
            self.trace(name, |trace| trace.item(query, position, &Scope::default()));
        }
        self.lineage
    }

    fn insertion(&mut self, Insertion { columns, rows }: &Insertion, scope: &Scope) {
        for (position, name) in columns.iter().enumerate() {
            let values = rows.iter().filter_map(|row| row.get(position)?.as_ref());
            self.trace(name, |trace| values.for_each(|value| trace.value(value, scope)));
        }
    }

    fn settings(&mut self, settings: &[Setting], scope: &Scope) {
        for (name, value) in settings {
            self.trace(name, |trace| value.iter().for_each(|value| trace.value(value, scope)));
        }
    }

    fn trace(&mut self, column: &Name, follow: impl FnOnce(&mut Trace)) {
        let earlier = self.lineage.iter().position(|known| known.column == *column);
        let found = earlier.map(|at| self.lineage.remove(at).sources).unwrap_or_default();
        let mut trace = Trace { body: self.body, columns: HashSet::new(), variables: HashSet::new(), found };
        follow(&mut trace);
        self.lineage.push(Lineage { table: self.table.clone(), column: column.clone(), sources: trace.found });
    }
}

/// The sources that a value can name, the innermost last.
#[derive(Clone, Default)]
struct Scope<'a> {
    sources: Vec<&'a Source>,
}

impl<'a> Scope<'a> {
    fn with(&self, from: &'a From) -> Self {
        let mut scope = self.clone();
        from.sources().for_each(|source| scope.add(source));
        scope
    }

    fn add(&mut self, source: &'a Source) {
        match &source.kind {
            SourceKind::Nested(from) => from.sources().for_each(|source| self.add(source)),
            _ => self.sources.push(source),
        }
    }

    fn of(&self, select: &'a Select) -> Self {
        select.from.as_ref().map_or_else(|| self.clone(), |from| self.with(from))
    }
}

struct Trace<'a> {
    body: &'a Body,
    /// What has been followed already, since named queries are shared.
    columns: HashSet<(*const Source, Name)>,
    variables: HashSet<Name>,
    found: Vec<(TableName, Name)>,
}

impl Trace<'_> {
    fn value(&mut self, value: &Value, scope: &Scope) {
        match &value.kind {
            ValueKind::Column(column) => self.column(&column.source, &column.name, scope),
            ValueKind::Subquery(query) => self.item(query, 0, scope),
            ValueKind::Variable(name) if self.variables.insert(name.clone()) => {
                for assignment in self.body.assignments().filter(|assignment| assignment.name == *name) {
                    self.value(&assignment.value, &Scope::default());
                }
                for pick in self.body.picks() {
                    let position = pick.variables.iter().position(|variable| variable == name);
                    position.into_iter().for_each(|position| self.item(&pick.query, position, &Scope::default()));
                }
            }
            _ => value.operands().into_iter().for_each(|operand| self.value(operand, scope)),
        }
    }

    fn item(&mut self, query: &Query, position: usize, scope: &Scope) {
        match query {
            Query::Select(select) => self.select_item(select, position, scope),
            Query::Set(operator, operands) => {
                let giving = if *operator == SetOperator::Except { 1 } else { operands.len() };
                operands.iter().take(giving).for_each(|operand| self.item(operand, position, scope));
            }
        }
    }

    fn select_item(&mut self, select: &Select, position: usize, scope: &Scope) {
        if let Some(item) = select.items.get(position) {
            self.value(&item.value, &scope.of(select));
        }
    }

    fn column(&mut self, alias: &Name, name: &Name, scope: &Scope) {
        let Some(&source) = scope.sources.iter().rfind(|source| source.alias == *alias) else { return };
        if !self.columns.insert((source, name.clone())) {
            return;
        }
        match &source.kind {
            SourceKind::Table(table, _) => {
                let column = (table.clone(), name.clone());
                self.found.extend((!self.found.contains(&column)).then_some(column));
            }
            SourceKind::Derived(query) => self.output(query, name, scope),
            SourceKind::Materialized(table) => self.output(&table.query, name, &Scope::default()),
            SourceKind::Common(table) => {
                self.output(&table.query, name, &Scope::default());
                // A recursion's steps find their own table through `source`.
                let (position, own) = (position_of(&table.query, name), Scope { sources: vec![source] });
                for ((step, _), position) in table.steps.iter().filter_map(|step| Some((step, position?))) {
                    self.select_item(step, position, &own);
                }
            }
            SourceKind::Values { columns, rows } => {
                let position = columns.iter().position(|column| column == name);
                rows.iter().filter_map(|row| row.get(position?)).for_each(|value| self.value(value, scope));
            }
            SourceKind::Call(call) => call.arguments.iter().take(1).for_each(|value| self.value(value, scope)),
            SourceKind::Recursion(own_name) => {
                let is_own = |source: &&Source| matches!(&source.kind, SourceKind::Common(it) if it.name == *own_name);
                if let Some(outer) = scope.sources.iter().copied().find(is_own) {
                    self.column(&outer.alias, name, &Scope { sources: vec![outer] });
                }
            }
            SourceKind::Nested(_) => {}
        }
    }

    fn output(&mut self, query: &Query, name: &Name, scope: &Scope) {
        match (position_of(query, name), query) {
            (Some(position), _) => self.item(query, position, scope),
            (None, Query::Select(select)) => {
                select.all_of.iter().for_each(|alias| self.column(alias, name, &scope.of(select)));
            }
            (None, Query::Set(..)) => {}
        }
    }
}

fn position_of(query: &Query, name: &Name) -> Option<usize> {
    query.selects().first()?.items.iter().position(|item| item.name.as_ref() == Some(name))
}
