//! The statements about placeholders. Only the live table shows whether it can have any, so a run writes these.

use super::{Dialect, all_of, indented, where_clause};
use crate::model::{Afterwards, Change, DiffTable, Events, Filling, MaintainedTable, Name, SqlType, Table};

impl dyn Dialect + '_ {
    /// The condition under which `t` is no placeholder, if the table can have one.
    pub(super) fn is_real(&self, table: &MaintainedTable, live: &Table) -> Option<String> {
        table.mark_of_placeholders(live).map(|mark| format!("t.{} IS NULL", self.quote(mark)))
    }

    fn is_filled(&self, table: &MaintainedTable, mark: &Name, filling: &Filling) -> Vec<String> {
        let mut conditions = self.same_key(&table.key);
        conditions.push(format!("t.{} IS NOT NULL", self.quote(mark)));
        if let Afterwards::StillInferred(differs) = &filling.afterwards {
            conditions.push(format!("({differs})"));
        }
        conditions
    }

    pub(super) fn count_placeholders(
        &self,
        table: &MaintainedTable,
        live: &Table,
        filling: &Filling,
    ) -> Option<String> {
        let conditions = all_of(&self.is_filled(table, table.mark_of_placeholders(live)?, filling));
        let (count, target) = (self.count(), self.table(&table.target.table.name));
        Some(format!("SELECT {count}(*)\nFROM {target} AS t\nJOIN {} AS s ON {conditions};", filling.rows))
    }

    pub(super) fn list_placeholders(
        &self,
        table: &MaintainedTable,
        live: &Table,
        filling: &Filling,
        diff: &DiffTable,
    ) -> Option<String> {
        let (key, keys) = (self.names(&table.key_names()), self.keys_of_placeholders(table, live, filling)?);
        let (mark, keys) = (Change::Changed.mark(), indented(keys.trim_end_matches(';')));
        Some(format!(
            "INSERT INTO {} ({}, {key})\nSELECT {mark}, {key}\nFROM (\n{keys}\n) AS s;",
            diff.name, diff.change
        ))
    }

    pub(super) fn keys_of_placeholders(
        &self,
        table: &MaintainedTable,
        live: &Table,
        filling: &Filling,
    ) -> Option<String> {
        let conditions = all_of(&self.is_filled(table, table.mark_of_placeholders(live)?, filling));
        let (key, target) = (self.names(&table.key_names()), self.table(&table.target.table.name));
        Some(format!(
            "SELECT {key}\nFROM {} AS s\nWHERE EXISTS (SELECT 1 FROM {target} AS t WHERE {conditions});",
            filling.rows
        ))
    }

    pub(super) fn fill_placeholders(&self, table: &MaintainedTable, live: &Table, filling: &Filling) -> Option<String> {
        let mark = table.mark_of_placeholders(live)?;
        let set = |name: &Name, value: String| format!("{} = {value}", self.quote(name));
        let copy = |name: &Name, from: &Name| set(name, format!("s.{}", self.quote(from)));
        let mut settings: Vec<String> = table.value_columns().iter().map(|name| copy(name, name)).collect();
        settings.extend(table.is_dated_by_events().then(|| copy(&table.target.validity.from, &Events::time())));
        settings.extend(table.audit.iter().map(|audit| set(&audit.updated, self.bound(1, SqlType::INSTANT))));
        settings.extend((filling.afterwards == Afterwards::Real).then(|| set(mark, "NULL".to_owned())));
        let target = self.table(&table.target.table.name);
        Some(self.update_from(&target, settings, &filling.rows, &self.is_filled(table, mark, filling)))
    }

    pub(super) fn spare_placeholders(&self, table: &MaintainedTable, live: &Table, diff: &DiffTable) -> Option<String> {
        let mut conditions = self.same_key(&table.key);
        conditions.push(format!("t.{} = {}", diff.change, Change::Absent.mark()));
        conditions.push(format!("s.{} IS NOT NULL", self.quote(table.mark_of_placeholders(live)?)));
        Some(self.delete_matching(&diff.name, &self.table(&table.target.table.name), &conditions))
    }

    /// The condition under which `t` is not the unknown member, if the table has one.
    pub(super) fn is_no_member(&self, table: &MaintainedTable) -> Option<String> {
        Some(format!("t.{} <> {}", self.quote(table.target.surrogate.as_ref()?), table.target.member?))
    }

    /// Returns a row if the table has none but its unknown member and placeholders.
    pub(super) fn is_empty(&self, table: &MaintainedTable, live: &Table) -> String {
        let conditions = Vec::from_iter(self.is_real(table, live).into_iter().chain(self.is_no_member(table)));
        let target = self.table(&table.target.table.name);
        format!("SELECT 1\nWHERE NOT EXISTS (SELECT 1 FROM {target} AS t{});", where_clause(&conditions))
    }
}
