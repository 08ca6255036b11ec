//! Tables that live in a source. Each is read from a work table, and the writer notes which of its
//! columns and rows the SQL needs, so that nothing else travels.

mod filter;
mod narrowing;

use std::collections::HashSet;

use super::{Origin, Writer};
use crate::model::{Engine, Family, Format, Import, Name, SqlType, Table, TableName};
use crate::typed::{Condition, From, Imported, Join, JoinKind, Query, Source, SourceKind};
use narrowing::Narrowing;

#[derive(Default)]
pub struct Imports {
    tables: Vec<Need>,
    /// Each column that the SQL names, after its source's alias.
    columns: HashSet<(Name, Name)>,
    /// `native` SQL may name any column.
    has_native: bool,
    /// What an outer query asks of the rows of the `SELECT` that is written next.
    inherited: Vec<Condition>,
}

struct Need {
    imported: Imported,
    aliases: HashSet<Name>,
    /// What a row must meet to matter, for each place that reads the table. None where all rows do.
    readings: Vec<Option<Condition>>,
    /// Whether a `DECLARE` reads it, so that it must come before them.
    is_early: bool,
}

impl Imports {
    pub fn of(tables: &[Imported]) -> Self {
        let need = |imported: &Imported| Need {
            imported: imported.clone(),
            aliases: HashSet::new(),
            readings: Vec::new(),
            is_early: false,
        };
        Self { tables: tables.iter().map(need).collect(), ..Self::default() }
    }

    pub fn note_column(&mut self, alias: &Name, column: &Name) {
        if !self.tables.is_empty() {
            self.columns.insert((alias.clone(), column.clone()));
        }
    }

    pub fn note_native(&mut self) {
        self.has_native = true;
    }

    /// Follows the last `DECLARE`.
    pub fn mark_early(&mut self) {
        self.tables.iter_mut().for_each(|need| need.is_early = !need.readings.is_empty());
    }

    /// Returns how many readings each table has so far.
    pub fn readings(&self) -> Vec<usize> {
        self.tables.iter().map(|need| need.readings.len()).collect()
    }

    /// Forgets the readings that came after `readings` was taken.
    pub fn restore(&mut self, readings: Vec<usize>) {
        self.tables.iter_mut().zip(readings).for_each(|(need, count)| need.readings.truncate(count));
    }

    pub fn take_inherited(&mut self) -> Vec<Condition> {
        std::mem::take(&mut self.inherited)
    }

    pub fn find(&self, name: &TableName) -> Option<(usize, &Imported)> {
        self.tables.iter().map(|need| &need.imported).enumerate().find(|(_, imported)| imported.table.name == *name)
    }

    pub fn engine_of(&self, source: &Name) -> Option<Engine> {
        self.tables.iter().map(|need| &need.imported.provider).find(|provider| provider.name == *source)?.engine()
    }

    fn travelling(&self, need: &Need) -> Table {
        let mut table = Table { foreign_keys: Vec::new(), ..need.imported.table.clone() };
        table.columns.retain(|column| column.ty.family() != Family::Opaque);
        let is_used =
            |name: &Name| need.aliases.iter().any(|alias| self.columns.contains(&(alias.clone(), name.clone())));
        // Rows cannot be counted without a column.
        let spare = table.primary_key().and_then(|key| table.column(key.first()?)).or(table.columns.first()).cloned();
        table.columns.retain(|column| self.has_native || is_used(&column.name));
        table.columns.extend(spare.filter(|_| table.columns.is_empty()));
        let Table { columns, indexes, .. } = &mut table;
        indexes.retain(|key| key.is_key() && key.columns.iter().all(|name| columns.iter().any(|it| it.name == *name)));
        table
    }
}

impl Writer {
    /// The source at this position of `from`, whose rows must then meet `filter`.
    pub(super) fn filtered_source(&mut self, from: &From, position: usize, filter: &[&Condition]) -> String {
        let Some(source) = from.sources().nth(position) else { return String::new() };
        if self.imports.tables.is_empty() {
            return self.source(source);
        }
        let (own, later) = (position.checked_sub(1).and_then(|at| from.joins.get(at)), &from.joins[position..]);
        let is_outer = |join: &Join| matches!(join.kind, JoinKind::Left | JoinKind::Full | JoinKind::OuterApply);
        let keeps_right = |join: &Join| matches!(join.kind, JoinKind::Right | JoinKind::Full);
        let is_optional = own.is_some_and(is_outer) || later.iter().any(keeps_right);

        let narrowing = |is_optional| Narrowing::to_source(&source.alias, is_optional);
        let on = own.filter(|join| !keeps_right(join)).and_then(|join| join.condition.as_ref());
        let wanted = filter.iter().filter_map(|condition| narrowing(is_optional).apply(condition));
        let wanted: Vec<Condition> = wanted.chain(on.and_then(|on| narrowing(false).apply(on))).collect();
        self.imports.inherited = match &source.kind {
            SourceKind::Table(name, _) if self.imports.find(name).is_some() => wanted,
            SourceKind::Derived(Query::Select(select)) => Narrowing::into_select(select, &wanted),
            _ => Vec::new(),
        };
        self.source(source)
    }

    /// The work table that stands for `name`, if that lives in a source.
    pub(super) fn imported(&mut self, name: &TableName, source: &Source) -> Option<String> {
        let (position, _) = self.imports.find(name)?;
        let reading = Narrowing::to_row().apply(&Condition::And(self.imports.take_inherited()));
        let need = &mut self.imports.tables[position];
        need.aliases.insert(source.alias.clone());
        if !need.readings.contains(&reading) {
            need.readings.push(reading);
        }
        Some(self.import_table(position))
    }

    fn import_table(&self, position: usize) -> String {
        self.dialect.work_table_name(&format!("crono_import_{}", position + 1))
    }

    /// Comes after all other SQL. Returns the imports that a `DECLARE` reads, and the others.
    pub(super) fn take_imports(&mut self) -> [Vec<Import>; 2] {
        let imports = std::mem::take(&mut self.imports);
        let (mut early, mut late) = (Vec::new(), Vec::new());
        for (position, need) in imports.tables.iter().enumerate().filter(|(_, need)| !need.readings.is_empty()) {
            let (table, work_table) = (imports.travelling(need), self.import_table(position));
            let readings: Option<Vec<Condition>> = need.readings.iter().cloned().collect();
            let filter = readings.and_then(|readings| self.filter(need, &Condition::Or(readings)));
            let (filter, constants) = filter.unzip();
            let of_source = Origin::SourceHorizon(need.imported.provider.name.clone());
            let horizon = self.variables.iter().find(|variable| variable.origin == of_source);
            let keep = |name| self.syntax.assign(name, &self.dialect.bound(1, SqlType::Binary(8)));
            let is_file = matches!(need.imported.provider.format, Format::Csv(_));
            let others = need.imported.table.columns.iter().filter(|it| is_file && table.column(&it.name).is_none());
            if need.is_early { &mut early } else { &mut late }.push(Import {
                provider: need.imported.provider.clone(),
                other_columns: others.cloned().collect(),
                files: need.imported.files,
                table,
                after_filling: self.syntax.after_filling(&work_table, &[]).trim().to_owned(),
                work_table,
                filter,
                constants: constants.flatten(),
                keep_horizon: horizon.map(|variable| keep(&variable.name)),
            });
        }
        [early, late]
    }
}
