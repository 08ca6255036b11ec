//! A procedure's own log: the tables in which a `CATCH` block needs the rows that the failed run has inserted.

use super::temporaries::stored;
use crate::check::Checker;
use crate::check::scope::Relation;
use crate::model::{Column, Comparison, Family, Fill, Name, SqlType, Table, TableName};
use crate::syntax::standard::Action as Written;
use crate::syntax::{self, Course, StatementKind};
use crate::typed::{Action, Condition, From, Log, Picked, Purpose, Select, Source, Standard, Value};

#[derive(Default)]
pub struct Logs {
    /// A `CATCH` block updates each of these tables.
    updated: Vec<TableName>,
    /// A table that a `CATCH` block writes has a foreign key to each of these.
    referenced: Vec<TableName>,
    /// Whether a statement so far may have written anything but a note.
    pub has_written_data: bool,
}

impl Checker<'_> {
    pub(super) fn find_logs(&mut self, body: &syntax::Body) {
        for (statement, _) in body.all_statements().into_iter().filter(|(_, course)| *course == Course::Recovery) {
            let (path, updates) = match &statement.kind {
                StatementKind::Standard(standard) => {
                    (standard.table(), matches!(standard.action, Written::Change { .. } | Written::Merge { .. }))
                }
                StatementKind::Load(load) => (&load.target, load.as_standard().is_none()),
                _ => continue,
            };
            let Ok(name) = self.tables.resolve(path, None) else { continue };
            let keys = self.tables.get(&name).into_iter().flat_map(|table| &table.foreign_keys);
            self.progress.logs.referenced.extend(keys.map(|key| key.parent.clone()));
            self.progress.logs.updated.extend(updates.then_some(name));
        }
    }

    /// Returns the work table that takes a copy of the rows which a statement inserts, if `table` is a log.
    pub(super) fn notes_of(&mut self, table: &Table, is_note: bool) -> Option<Table> {
        let logs = &mut self.progress.logs;
        logs.has_written_data |= !is_note && !table.name.is_temporary();
        let is_referenced = logs.referenced.contains(&table.name);
        let key =
            table.identity().map(|column| vec![column.name.clone()]).or_else(|| Some(table.primary_key()?.to_vec()));
        // A row with no key could not be removed again, so it is kept only if it can tell of no work that is undone.
        let is_kept = is_note
            && (is_referenced || logs.updated.contains(&table.name))
            && (key.is_some() || !logs.has_written_data);
        if !is_kept || self.progress.course() == Course::Recovery {
            return None;
        }
        if let Some(log) = self.progress.procedure.logs.iter().find(|log| log.table == table.name) {
            return Some(log.notes.clone());
        }
        let is_given = |column: &&Column| {
            (column.is_writable() || column.fill == Fill::Identity) && column.ty.family() != Family::Opaque
        };
        let copy =
            |column: &Column| Column { fill: Fill::Nothing, nullable: true, ty: stored(column.ty), ..column.clone() };
        let notes = self.work_table(table.columns.iter().filter(is_given).map(copy).collect());
        self.progress.procedure.logs.push(log(table, &notes, key, is_referenced));
        Some(notes)
    }
}

fn log(table: &Table, notes: &Table, key: Option<Vec<Name>>, is_referenced: bool) -> Log {
    let [stored, noted] =
        [("l", table), ("n", notes)].map(|(alias, it)| Relation::of_table(Name::new(alias), Name::new(alias), it));
    let from = |relation: &Relation| From {
        first: Source::table(relation.table.as_ref().unwrap_or(&table.name), relation.alias.clone()),
        joins: Vec::new(),
    };
    let value = |relation: &Relation, name: &Name| relation.column(name).map(|column| column.value.clone());
    let names: Vec<Name> = notes.columns.iter().map(|column| column.name.clone()).collect();
    let is_comparable =
        |column: &&Column| !matches!(column.ty, SqlType::Text | SqlType::NText | SqlType::Image | SqlType::Xml);
    let comparable: Vec<Name> = notes.columns.iter().filter(is_comparable).map(|column| column.name.clone()).collect();
    let has_twin = |relation: &Relation, columns: &[Name]| {
        let same = |name: &Name| {
            let (left, right) = (value(&stored, name)?, value(&noted, name)?);
            Some(match key.iter().flatten().any(|column| column == name) {
                true => Condition::Compare { left, operator: Comparison::Equal, right },
                false => Condition::NullSafeEqual(left, right),
            })
        };
        let filter = columns.iter().filter_map(same).collect();
        Condition::Exists(Box::new(
            Select { from: Some(from(relation)), filter, ..Select::of([Value::integer(1)]) }.into_query(),
        ))
    };
    let rows_of = |relation: &Relation, filter| {
        Select {
            from: Some(from(relation)),
            filter,
            ..Select::of(names.iter().filter_map(|name| value(relation, name)))
        }
        .into_query()
    };
    let statement = |action| Standard::new(table.clone(), stored.alias.clone(), action, Purpose::Incidental);
    let is_missing = Condition::Not(Box::new(has_twin(&stored, key.as_ref().unwrap_or(&comparable))));
    let unchanged = Picked { from: from(&stored), filter: vec![has_twin(&noted, &comparable)] };
    Log {
        table: table.name.clone(),
        notes: notes.clone(),
        rows: match &key {
            Some(key) => rows_of(&stored, vec![has_twin(&noted, key)]),
            None => rows_of(&noted, Vec::new()),
        },
        restoring: statement(Action::InsertQuery(names.clone(), rows_of(&noted, vec![is_missing]))),
        forgetting: (key.is_some() && !is_referenced).then(|| statement(Action::Delete(unchanged))),
    }
}
