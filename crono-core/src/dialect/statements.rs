//! SQL that is the same on every engine, given its dialect.

use super::{Dialect, all_of, wrapped};
use crate::model::{
    Change, Column, Family, Fill, KeyColumn, Length, MaintainedTable, Name, OpenEnd, SqlType, Table, TableName,
    Validity, listed,
};

/// How many offending rows an error shows.
pub const SAMPLES: usize = 5;

impl dyn Dialect + '_ {
    pub fn table(&self, name: &TableName) -> String {
        if let Some(number) = name.temporary_number() {
            // An engine's own messages show this name, so it ends in the author's.
            let is_own = name.table.as_str().starts_with(['#', '@']);
            let letters = name.table.as_str().chars().filter(|c| is_own && c.is_ascii_alphanumeric()).take(30);
            return self.work_table_name(
                format!("crono_temporary_{number}_{}", letters.collect::<String>()).trim_end_matches('_'),
            );
        }
        let parts = name.database.iter().chain([&name.schema, &name.table]);
        parts.map(|part| self.quote(part)).collect::<Vec<_>>().join(".")
    }

    pub fn names<'a>(&self, names: impl IntoIterator<Item = &'a Name>) -> String {
        wrapped(names.into_iter().map(|name| self.quote(name)))
    }

    /// Names as a list of constants, which is never empty.
    pub(super) fn texts(&self, names: impl IntoIterator<Item = String>) -> String {
        listed(
            names.into_iter().chain([String::new()]).map(|name| self.text(&name, SqlType::NVarChar(Length::Of(4000)))),
        )
    }

    pub fn count_rows(&self, table: &str) -> String {
        format!("SELECT {}(*) FROM {table};", self.count())
    }

    /// Returns a row if the table has one.
    pub fn any_row(&self, table: &TableName) -> String {
        self.select_first(1, &format!("1 FROM {}", self.table(table))) + ";"
    }

    /// `is_null` has an entry for each column of each row, and the statement takes a bound value for
    /// each that is false. Drivers cannot send a NULL of every type.
    pub fn insert_rows(&self, table: &str, columns: &[Column], is_null: &[bool]) -> String {
        let mut position = 0;
        let mut value = |(column, is_null): (&Column, &bool)| {
            position += usize::from(!is_null);
            if *is_null {
                format!("CAST(NULL AS {})", self.type_name(column.ty))
            } else {
                self.bound(position, column.ty)
            }
        };
        let rows = is_null
            .chunks(columns.len().max(1))
            .map(|row| format!("({})", wrapped(columns.iter().zip(row).map(&mut value))));
        let names = self.names(columns.iter().map(|column| &column.name));
        format!("INSERT INTO {table} ({names})\nVALUES {};", rows.collect::<Vec<_>>().join(",\n"))
    }

    /// The conditions under which `t` and `s` have the same key.
    pub fn same_key(&self, key: &[KeyColumn]) -> Vec<String> {
        self.same_key_of(["t", "s"], key)
    }

    pub(super) fn same_key_of(&self, aliases: [&str; 2], key: &[KeyColumn]) -> Vec<String> {
        let same = |column: &KeyColumn| {
            let [target, source] = aliases
                .map(|alias| self.identity(&format!("{alias}.{}", self.quote(&column.name)), column))
                .map(|value| if column.ty.family() == Family::Float { self.float_key(value) } else { value });
            if column.nullable { self.null_safe_equal(&target, &source) } else { format!("{target} = {source}") }
        };
        key.iter().map(same).collect()
    }

    /// Returns what decides whether two values of a key's column are the same.
    pub(super) fn identity(&self, value: &str, column: &KeyColumn) -> String {
        column.folding.map_or_else(|| value.to_owned(), |folding| self.folded(value, folding))
    }

    /// Returns the list by which rows are grouped or partitioned by their keys. `prefix` precedes each column's name.
    pub(super) fn identities(&self, prefix: &str, key: &[KeyColumn]) -> String {
        wrapped(key.iter().map(|column| self.identity(&format!("{prefix}{}", self.quote(&column.name)), column)))
    }

    /// Returns the value of a key's column for a group of rows, which may spell it in several ways.
    fn spelling(&self, alias: &str, column: &KeyColumn) -> String {
        let value = format!("{alias}.{}", self.quote(&column.name));
        if self.identity(&value, column) == value { value } else { format!("MIN({value})") }
    }

    /// Returns the key's columns as the items of a query that is grouped by [`Self::identities`].
    #[cfg(feature = "compiler")]
    pub(super) fn spellings(&self, alias: &str, key: &[KeyColumn]) -> String {
        wrapped(key.iter().map(|column| match self.spelling(alias, column) {
            plain if !plain.starts_with("MIN(") => plain,
            least => format!("{least} AS {}", self.quote(&column.name)),
        }))
    }

    /// Returns the [exact values](Dialect::exact_values) of a column of the row with this alias.
    pub(super) fn exact_column(&self, alias: &str, column: &Column) -> Vec<String> {
        self.exact_values(&format!("{alias}.{}", self.quote(&column.name)), column.ty)
    }

    /// Returns the settings that give these columns the values which they have in `s`.
    pub(super) fn copies<'n>(&self, names: impl IntoIterator<Item = &'n Name>) -> Vec<String> {
        names.into_iter().map(|name| format!("{0} = s.{0}", self.quote(name))).collect()
    }

    /// The condition under which these rows have the key of `t`.
    pub(super) fn has_key(&self, rows: &str, key: &[KeyColumn]) -> String {
        format!("EXISTS (SELECT 1 FROM {rows} AS s WHERE {})", self.same_key(key).join(" AND "))
    }

    /// The condition under which `t` is a current version.
    pub fn is_current(&self, validity: &Validity) -> String {
        self.is_open(&format!("t.{}", self.quote(&validity.to)), validity)
    }

    /// The condition under which a version with this end is current.
    pub(super) fn is_open(&self, end: &str, validity: &Validity) -> String {
        match validity.open_end {
            OpenEnd::At(open_end) => format!("{end} = {}", self.instant(open_end)),
            OpenEnd::Null => format!("{end} IS NULL"),
        }
    }

    /// The condition under which a version with this end has been closed.
    pub(super) fn is_closed(&self, end: &str, validity: &Validity) -> String {
        match validity.open_end {
            OpenEnd::At(open_end) => format!("{end} <> {}", self.instant(open_end)),
            OpenEnd::Null => format!("{end} IS NOT NULL"),
        }
    }

    pub(super) fn open_end(&self, validity: &Validity) -> String {
        match validity.open_end {
            OpenEnd::At(open_end) => self.instant(open_end),
            OpenEnd::Null => "NULL".to_owned(),
        }
    }

    /// The condition under which the version with this alias holds at some instant.
    pub(super) fn has_held(&self, alias: &str, validity: &Validity) -> String {
        let [from, to] = [&validity.from, &validity.to].map(|name| format!("{alias}.{}", self.quote(name)));
        format!("({from} < {to} OR {to} IS NULL)")
    }

    /// Returns a constant that a flag's column reads as a value of its own type.
    pub(super) fn flag(&self, value: &str) -> String {
        self.text(value, SqlType::NVarChar(Length::Of(4000)))
    }

    /// Returns sample keys that lack a required value: how many such keys there are, the key's
    /// rows, and its columns.
    pub fn null_keys(&self, table: &str, key: &[KeyColumn]) -> Option<String> {
        let required = key.iter().filter(|column| !column.nullable);
        let tests: Vec<String> = required.map(|column| format!("t.{} IS NULL", self.quote(&column.name))).collect();
        (!tests.is_empty()).then(|| self.sample_keys(table, key, &format!("\nWHERE {}", tests.join(" OR ")), ""))
    }

    /// Returns how many rows have NULL in each of these columns.
    pub fn count_nulls(&self, table: &str, columns: &[Name]) -> String {
        let count = |name| format!("{}(CASE WHEN t.{} IS NULL THEN 1 END)", self.count(), self.quote(name));
        format!("SELECT {}\nFROM {table} AS t;", wrapped(columns.iter().map(count)))
    }

    /// Returns sample keys that repeat, in the same form. With `validity`, among current versions.
    pub fn duplicate_keys(&self, table: &str, key: &[KeyColumn], validity: Option<&Validity>) -> String {
        let filter = validity.map(|validity| format!("\nWHERE {}", self.is_current(validity))).unwrap_or_default();
        self.sample_keys(table, key, &filter, &format!("\nHAVING {}(*) > 1", self.count()))
    }

    /// Returns the first keys of a work table, or of those rows of a diff that have one of these changes.
    pub fn first_keys(&self, table: &str, key: &[KeyColumn], among: Option<(&Name, &[Change])>) -> String {
        let filter = among.map(|(column, changes)| {
            format!("\nWHERE t.{} IN ({})", self.quote(column), listed(changes.iter().map(|change| change.mark())))
        });
        self.sample_keys(table, key, &filter.unwrap_or_default(), "")
    }

    /// Returns the greatest value of a column if that is later than the bound instant, and otherwise NULL.
    pub fn greatest_after(&self, table: &TableName, column: &Name) -> String {
        let (column, limit) = (self.quote(column), self.bound(1, SqlType::INSTANT));
        format!("SELECT MAX(t.{column}) FROM {} AS t WHERE t.{column} > {limit};", self.table(table))
    }

    pub fn greatest_number(&self, table: &TableName, column: &Name) -> String {
        let (column, big) = (self.quote(column), self.type_name(SqlType::BigInt));
        format!("SELECT CAST(MAX(t.{column}) AS {big}) FROM {} AS t;", self.table(table))
    }

    /// Copies every row of a table to one with the same columns. `clause` follows the list of those.
    pub(super) fn copy_rows(&self, original: &Table, copy: &TableName, clause: &str) -> String {
        let stored = original.columns.iter().filter(|column| column.is_writable() || column.fill == Fill::Identity);
        let names = self.names(stored.map(|column| &column.name));
        format!(
            "INSERT INTO {} ({names}){clause}\nSELECT {names}\nFROM {};",
            self.table(copy),
            self.table(&original.name)
        )
    }

    /// Fails unless the table can be read.
    pub fn no_row(&self, table: &TableName) -> String {
        format!("SELECT 1 FROM {} WHERE 1 = 0;", self.table(table))
    }

    pub(super) fn sample_keys(&self, table: &str, key: &[KeyColumn], filter: &str, having: &str) -> String {
        let (count, columns) = (self.count(), self.identities("t.", key));
        let shown = wrapped(key.iter().map(|column| self.sample(self.spelling("t", column), column.ty)));
        let rest = format!(
            "{count}(*) OVER (), {count}(*), {shown}\nFROM {table} AS t{filter}\nGROUP BY {columns}{having}\nORDER BY {columns}"
        );
        self.select_first(SAMPLES, &rest) + ";"
    }

    pub(super) fn samples_of(&self, alias: &str, key: &[KeyColumn]) -> String {
        wrapped(key.iter().map(|column| self.sample(format!("{alias}.{}", self.quote(&column.name)), column.ty)))
    }

    /// Returns how many values each loaded column outside the key has in the target. With `source`, it counts among the
    /// rows whose keys that has.
    pub fn count_values(&self, table: &MaintainedTable, source: Option<&str>) -> String {
        let count = |name: &Name| format!("{}(CASE WHEN t.{} IS NOT NULL THEN 1 END)", self.count(), self.quote(name));
        let join = source.map(|source| format!("\nJOIN {source} AS s ON {}", all_of(&self.same_key(&table.key))));
        format!(
            "SELECT {}\nFROM {} AS t{};",
            wrapped(table.value_columns().iter().map(count)),
            self.table(&table.target.table.name),
            join.unwrap_or_default()
        )
    }
}
