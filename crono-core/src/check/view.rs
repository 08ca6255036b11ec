//! The types of views' columns and of computed columns, each worked out apart from the others.

mod definition;
mod lookup;
mod query;

use std::collections::{HashMap, HashSet};

use super::scope::{Relation, Scope};
use super::{Checker, Tables};
use crate::catalog::{Gap, Notes, Project, UNKNOWN, View};
use crate::diagnostic::{Diagnostic, Span};
use crate::limits::PARTS;
use crate::model::{Column, Name, Table, TableName};
use crate::syntax::TablePath;
use crate::syntax::snapshot::parse_value;
use crate::syntax::snapshot::view::{Formula, parse_formula, parse_view};
use crate::typed::Value;
pub use definition::view_query;

const WRITE_A_CAST: &str =
    "in the snapshot, write `CAST(... AS type)` around its expression, or describe the view with a `CREATE TABLE`";
const WRITE_A_TABLE: &str = "in the snapshot, add what is missing, or describe the view with a `CREATE TABLE`";

/// The state of a checker that reads the snapshot's own SQL. No engine has to run that.
pub struct Definition {
    /// The view or the table.
    name: TableName,
    place: String,
    /// The views that it reads, and that have not been read yet.
    awaited: Vec<TableName>,
    /// The gaps in the columns of the definition's own subqueries, by a made-up origin.
    pub gaps: HashMap<TableName, Gap>,
    /// The first gap that the current expression has met.
    pub met: Option<Gap>,
    /// The definition's tables whose columns are not known.
    unread: Vec<(Name, Gap)>,
}

/// A view's columns. Those of the views below it are worked out first, with no recursion.
pub fn view_columns<'a>(project: &'a Project, view: &'a View) -> &'a Result<(Table, Notes), Gap> {
    let (mut pending, mut started, mut width) = (vec![view], HashSet::new(), 0);
    loop {
        if let Some(columns) = view.columns.get() {
            return columns;
        }
        let next = pending.pop().unwrap_or(view);
        if next.columns.get().is_some() {
            continue;
        }
        started.insert(&next.name);
        let mut checker = Checker::of_definition(project, &next.name, &next.place);
        let columns = checker.view(next);
        let awaited = checker.definition.iter().flat_map(|definition| &definition.awaited);
        // One that has been started and not finished is part of a cycle.
        let below: Vec<&View> =
            awaited.filter(|name| !started.contains(name)).filter_map(|name| project.catalog.view(name)).collect();
        width += columns.as_ref().map_or(0, |(table, _)| table.columns.len());
        if width > PARTS {
            let cause = format!("it and the views below it have more than {PARTS} columns");
            view.columns.get_or_init(|| Err(Gap { cause, place: view.place.clone(), help: WRITE_A_TABLE.to_owned() }));
        } else if below.is_empty() {
            next.columns.get_or_init(|| columns);
        } else {
            pending.push(next);
            pending.extend(below);
        }
    }
}

pub fn type_computed_columns(project: &mut Project) {
    let mut typed = Vec::new();
    for table in project.catalog.tables() {
        let Some(notes) = project.catalog.notes(&table.name).filter(|notes| !notes.formulas.is_empty()) else {
            continue;
        };
        let mut checker = Checker::of_definition(project, &table.name, "");
        let row = [Relation::of_table(table.name.table.clone(), Name::new("t"), table)];
        for (at, column) in table.columns.iter().enumerate() {
            let Some(text) = notes.formulas.get(&column.name) else { continue };
            let formula = parse_formula(text).map_err(|error| checker.own_gap(error.message, WRITE_A_CAST));
            let scope = Scope::new(&row, None, "a computed column");
            typed.push((table.name.clone(), at, formula.and_then(|formula| checker.formula(&scope, &formula))));
        }
    }
    for (name, at, value) in typed {
        let Some((table, notes)) = project.catalog.entry_mut(&name) else { continue };
        let column = &mut table.columns[at];
        notes.formulas.remove(&column.name);
        match (value, notes.gaps.remove(&column.name)) {
            (Ok(value), _) => {
                (column.ty, column.collation) = (value.ty, value.collation());
                column.nullable &= value.nullable;
            }
            (Err(gap), Some(own)) if gap.place.is_empty() => {
                notes.gaps.insert(column.name.clone(), Gap { cause: gap.cause, ..own });
            }
            (Err(gap), _) => drop(notes.gaps.insert(column.name.clone(), gap)),
        }
    }
}

impl<'a> Checker<'a> {
    fn of_definition(project: &'a Project, name: &TableName, place: &str) -> Self {
        let definition = Definition {
            name: name.clone(),
            place: place.to_owned(),
            awaited: Vec::new(),
            gaps: HashMap::new(),
            met: None,
            unread: Vec::new(),
        };
        Self { definition: Some(definition), ..Self::new(Tables::new(project, &[], &[]), &[]) }
    }

    fn view(&mut self, view: &View) -> Result<(Table, Notes), Gap> {
        let written = parse_view(&view.text).map_err(|error| self.own_gap(error.message, WRITE_A_TABLE))?;
        let (mut table, mut notes) = (Table::new(view.name.clone(), Vec::new()), Notes::default());
        for (name, value) in self.named_outline(None, &written.query, written.columns.as_deref(), None)? {
            table.columns.push(match value {
                Ok(value) => Column { collation: value.collation(), ..Column::new(name, value.ty, value.nullable) },
                Err(gap) => {
                    notes.gaps.insert(name.clone(), gap);
                    Column::new(name, UNKNOWN, true)
                }
            });
        }
        Ok((table, notes))
    }

    fn formula(&mut self, scope: &Scope, formula: &Formula) -> Result<Value, Gap> {
        let attempt = |checker: &mut Self, text: &str| {
            checker.attempt(text, |checker| {
                let expression = checker.accept(parse_value(text))?;
                checker.value(scope, &expression)
            })
        };
        attempt(self, &formula.written).or_else(|_| attempt(self, &formula.simplified))
    }

    /// Checks a text of its own, and turns its failure into a gap.
    fn attempt<T>(&mut self, text: &str, check: impl FnOnce(&mut Self) -> Option<T>) -> Result<T, Gap> {
        self.anchor_counts.clear();
        let checked = check(self);
        let error = self.take_diagnostics().into_iter().find(Diagnostic::is_error);
        let met = self.definition.as_mut().and_then(|definition| definition.met.take());
        match (checked, met, error) {
            (Some(checked), None, None) => Ok(checked),
            (_, Some(gap), _) => Err(gap),
            (_, _, Some(error)) => Err(self.own_gap(error.message, WRITE_A_CAST)),
            (None, None, None) => Err(self.unread_table(text)),
        }
    }

    /// The gap of the table that this text most likely needs.
    fn unread_table(&mut self, text: &str) -> Gap {
        let unread = self.definition.as_ref().map_or(&[][..], |definition| &definition.unread);
        let words: HashSet<Name> = text.split(|c: char| !c.is_alphanumeric() && c != '_').map(Name::new).collect();
        let gap = unread.iter().rev().take(64).find(|(name, _)| words.contains(name)).or(unread.last());
        gap.map_or_else(|| self.own_gap("Crono cannot read it".to_owned(), WRITE_A_CAST), |(_, gap)| gap.clone())
    }

    fn own_gap(&self, cause: String, help: &str) -> Gap {
        let place = self.definition.as_ref().map(|definition| definition.place.clone()).unwrap_or_default();
        Gap { cause, place, help: help.to_owned() }
    }

    /// Returns the table that `path` means in the view or the computed column that is being read, or `None` in a load.
    pub(super) fn name_in_definition(&self, path: &TablePath) -> Option<TableName> {
        Some(self.tables.project.catalog.name_within(&self.definition.as_ref()?.name, path, self.tables.config()))
    }

    pub(super) fn table_in_definition(&mut self, name: &TableName) -> Option<&'a Table> {
        let catalog = &self.tables.project.catalog;
        let gap = match (catalog.table(name), catalog.view(name).map(|view| view.columns.get())) {
            (Some(table), _) | (_, Some(Some(Ok((table, _))))) => return Some(table),
            (_, Some(Some(Err(gap)))) => gap.clone(),
            (_, Some(None)) => {
                self.definition.as_mut()?.awaited.push(name.clone());
                self.own_gap(format!("`{name}` is defined in terms of itself"), WRITE_A_TABLE)
            }
            (None, None) => self.own_gap(format!("the snapshot has no table `{name}`"), WRITE_A_TABLE),
        };
        self.fail_at_gap(&gap, String::new(), Span::default())
    }
}
