//! The SQL of evolution that is the same on every engine, given its dialect.

use chrono::NaiveDateTime;

use super::{Dialect, SAMPLES, all_of, lines, wrapped};
use crate::model::{
    AuditColumns, ForeignKey, KeyColumn, MaintainedTable, Name, OpenEnd, RenamedColumn, Renaming, SqlType, Table,
    TableName, Target, Validity,
};

impl dyn Dialect + '_ {
    /// Gives each row the period from its insertion to its soft deletion. A period is never empty, and
    /// a row of unknown age starts before `now`, so that this very run can end it.
    pub fn first_versions(&self, target: &Target, audit: &AuditColumns, now: NaiveDateTime) -> String {
        let validity = &target.validity;
        let [inserted, deleted, from, to] =
            [&audit.inserted, &audit.deleted, &validity.from, &validity.to].map(|name| self.quote(name));
        let instant = |instant| format!("CAST({} AS {})", self.instant(instant), self.type_name(SqlType::INSTANT));
        let (end, stored_end) = match validity.open_end {
            OpenEnd::At(open_end) => (format!("COALESCE({deleted}, {})", instant(open_end)), None),
            OpenEnd::Null => (format!("COALESCE({deleted}, {})", instant(Validity::NEVER)), Some(&deleted)),
        };
        let just_before = self.microsecond_before(&format!("COALESCE({deleted}, {})", instant(now)));
        let settings = [
            format!("{from} = CASE WHEN {inserted} < {end} THEN {inserted}\nELSE {just_before} END"),
            format!("{to} = {}", stored_end.unwrap_or(&end)),
        ];
        format!("UPDATE {} SET\n{};", self.table(&target.table.name), lines(settings))
    }

    /// Returns the statement for [`LiveSql::CompareColumns`](crate::model::LiveSql), or None if there is no pair.
    pub(super) fn compare_columns(
        &self,
        table: &MaintainedTable,
        source: &str,
        pairs: &[RenamedColumn],
    ) -> Option<String> {
        let counts = pairs.iter().flat_map(|RenamedColumn { from, to }| {
            let (old, new) = (format!("t.{}", self.quote(from)), format!("s.{}", self.quote(to)));
            [format!("{old} IS NOT NULL OR {new} IS NOT NULL"), format!("{old} = {new}")]
                .map(|test| format!("{}(CASE WHEN {test} THEN 1 END)", self.count()))
        });
        let conditions = [self.same_key(&table.key), vec![self.is_current(&table.target.validity)]].concat();
        let rows =
            format!("{} AS t\nJOIN {source} AS s ON {}", self.table(&table.target.table.name), all_of(&conditions));
        (!pairs.is_empty()).then(|| format!("SELECT\n{}\nFROM {rows};", lines(counts)))
    }

    /// Gives every row, in the new column, the value of its old one.
    pub fn copy_column(&self, table: &TableName, RenamedColumn { from, to }: &RenamedColumn) -> String {
        format!("UPDATE {} SET {} = {};", self.table(table), self.quote(to), self.quote(from))
    }

    /// Returns the standard statement, which SQL Server lacks.
    pub fn rename(&self, table: &TableName, renaming: &Renaming) -> String {
        let action = match renaming {
            Renaming::Table(name) => format!("TO {}", self.quote(name)),
            Renaming::Column(RenamedColumn { from, to }) => {
                format!("COLUMN {} TO {}", self.quote(from), self.quote(to))
            }
        };
        format!("ALTER TABLE {} RENAME {action};", self.table(table))
    }

    /// Sets the flag of each row of a table by its `end`, if the periods have a flag.
    pub fn set_flags(&self, table: &str, end: &Name, validity: &Validity) -> Vec<String> {
        let end = self.quote(end);
        let values = validity.flag.iter().flat_map(|flag| {
            [(flag, &flag.current, self.is_open(&end, validity)), (flag, &flag.ended, self.is_closed(&end, validity))]
        });
        values
            .map(|(flag, value, rows)| {
                format!("UPDATE {table} SET {} = {} WHERE {rows};", self.quote(&flag.column), self.flag(value))
            })
            .collect()
    }

    /// Returns sample keys of `source` that have a version whose flag disagrees with its end, in the form of `null_keys`.
    pub fn wrong_flags(&self, table: &MaintainedTable, source: &str) -> Option<String> {
        let (validity, flag) = (&table.target.validity, table.target.validity.flag.as_ref()?);
        let is_flagged = self.has_flag(&format!("t.{}", self.quote(&flag.column)), &flag.current);
        let [by_end, by_flag] =
            [self.is_current(validity), is_flagged].map(|test| format!("CASE WHEN {test} THEN 1 ELSE 0 END"));
        let filter = format!("\nWHERE {by_end} <> {by_flag}\n    AND {}", self.has_key(source, &table.key));
        Some(self.sample_keys(&self.table(&table.target.table.name), &table.key, &filter, ""))
    }

    /// Returns sample keys of the rows with no value in `column`, in the form of `null_keys`. Under
    /// history, of current versions.
    pub fn rows_without(&self, target: &Target, key: &[KeyColumn], column: &Name) -> String {
        let current = target.history().map(|validity| format!(" AND {}", self.is_current(validity)));
        let filter = format!("\nWHERE t.{} IS NULL{}", self.quote(column), current.unwrap_or_default());
        self.sample_keys(&self.table(&target.table.name), key, &filter, "")
    }

    /// Returns sample keys of `source` that have a version whose end is NULL, in the form of `null_keys`.
    pub fn versions_without_end(&self, table: &MaintainedTable, source: &str) -> String {
        let (end, same_key) = (self.quote(&table.target.validity.to), self.same_key(&table.key).join(" AND "));
        let filter = format!("\nWHERE t.{end} IS NULL AND EXISTS (SELECT 1 FROM {source} AS s WHERE {same_key})");
        self.sample_keys(&self.table(&table.target.table.name), &table.key, &filter, "")
    }

    /// Returns samples of the target's keys that are those of `source` but for trailing spaces in `padded`. It is only
    /// for an engine whose comparisons see them.
    pub fn keys_with_other_padding(&self, table: &MaintainedTable, source: &str, padded: &[&Name]) -> String {
        let (fixed, others): (Vec<_>, Vec<_>) = table.key.iter().cloned().partition(|key| padded.contains(&&key.name));
        let (mut same, mut differing) = (self.same_key(&others), Vec::new());
        for KeyColumn { name, nullable, .. } in fixed {
            let name = self.quote(&name);
            let [old, new] = ["t", "s"].map(|alias| format!("rtrim({alias}.{name}, ' ')"));
            same.push(if nullable { self.null_safe_equal(&old, &new) } else { format!("{old} = {new}") });
            differing.push(format!("t.{name} <> s.{name}"));
        }
        let (same, differing) = (same.join(" AND "), differing.join(" OR "));
        let filter = format!("\nWHERE EXISTS (SELECT 1 FROM {source} AS s WHERE {same} AND ({differing}))");
        self.sample_keys(&self.table(&table.target.table.name), &table.key, &filter, "")
    }

    /// Returns a row if the column holds a NULL.
    pub fn any_null(&self, table: &TableName, column: &Name) -> String {
        self.select_first(1, &format!("1 FROM {} AS t WHERE t.{} IS NULL", self.table(table), self.quote(column))) + ";"
    }

    /// Returns sample values of the child that its parent lacks, in the form of `null_keys`.
    pub fn orphans(&self, child: &Table, key: &ForeignKey) -> String {
        let shown = self.samples_of("c", &KeyColumn::all_of(child, &key.columns));
        let values: Vec<String> = key.columns.iter().map(|name| format!("c.{}", self.quote(name))).collect();
        let present: String = values.iter().map(|value| format!("{value} IS NOT NULL AND ")).collect();
        let same =
            key.parent_columns.iter().zip(&values).map(|(name, value)| format!("p.{} = {value}", self.quote(name)));
        let same = same.collect::<Vec<_>>().join(" AND ");
        let (count, values) = (self.count(), wrapped(values));
        let rest = format!(
            "{count}(*) OVER (), {count}(*), {shown}\nFROM {} AS c\nWHERE {present}NOT EXISTS (SELECT 1 FROM {} AS p WHERE {same})\n\
             GROUP BY {values}\nORDER BY {values}",
            self.table(&child.name),
            self.table(&key.parent),
        );
        self.select_first(SAMPLES, &rest) + ";"
    }
}
