//! How a table of an environment differs from production's. `s` is a row of the first, and `t` one of the second.

use super::{Dialect, SAMPLES, all_of, indented, lines, where_clause, wrapped};
use crate::model::{Column, KeyColumn, Name, SqlType, TableName, Validity, listed};

/// One of the two tables, with its columns in the order of [`Comparison::columns`].
pub struct Compared {
    pub name: TableName,
    pub columns: Vec<Column>,
    /// Only the current versions of a history are compared.
    pub validity: Option<Validity>,
}

pub struct Comparison {
    /// The environment's table comes first.
    pub sides: [Compared; 2],
    /// Both tables have each of these, which has a type that holds the values of both.
    pub columns: Vec<Column>,
    /// Rows are paired by these of the columns. With none, they are compared as wholes.
    pub key: Vec<KeyColumn>,
    /// Of this column it counts only whether it is NULL, since runs mark rows as deleted at different times.
    pub mark: Option<Name>,
}

impl Comparison {
    pub fn values(&self) -> impl Iterator<Item = &Column> {
        // Under a collation, two rows may spell the same key differently.
        self.columns.iter().filter(|column| self.key.iter().all(|key| key.name != column.name || key.folding.is_some()))
    }
}

impl dyn Dialect + '_ {
    fn compared_rows(&self, comparison: &Comparison, side: usize) -> String {
        let Compared { name, columns, validity } = &comparison.sides[side];
        let item = |(own, common): (&Column, &Column)| {
            let value = format!("t.{}", self.quote(&own.name));
            let value = match () {
                () if comparison.mark.as_ref() == Some(&common.name) => {
                    format!("CASE WHEN {value} IS NULL THEN 0 ELSE 1 END")
                }
                () if own.ty == common.ty => value,
                () => format!("CAST({value} AS {})", self.type_name(common.ty)),
            };
            format!("{value} AS {}", self.quote(&common.name))
        };
        let (items, filter) =
            (lines(columns.iter().zip(&comparison.columns).map(item)), validity.as_ref().map(|it| self.is_current(it)));
        format!(
            "(\n{}\n)",
            indented(&format!("SELECT\n{items}\nFROM {} AS t{}", self.table(name), where_clause(filter.as_slice())))
        )
    }

    pub fn count_compared(&self, comparison: &Comparison) -> String {
        self.count_rows(&format!("{} AS t", self.compared_rows(comparison, 0)))
    }

    /// Returns samples of the keys or the rows that only this side has, in the form of `null_keys`.
    pub fn only_in(&self, comparison: &Comparison, side: usize) -> String {
        let [own, other] = [side, 1 - side].map(|side| self.compared_rows(comparison, side));
        if !comparison.key.is_empty() {
            return self.sample_keys(
                &own,
                &comparison.key,
                &format!("\nWHERE NOT {}", self.has_key(&other, &comparison.key)),
                "",
            );
        }
        let (mut items, mut shown) = (Vec::new(), Vec::new());
        for column in &comparison.columns {
            shown.push(self.readable(format!("value_{}", items.len()), column.ty));
            items.extend(self.exact_column("t", column));
        }
        let names = || (0..items.len()).map(|position| format!("value_{position}"));
        let items = wrapped(items.iter().zip(names()).map(|(value, name)| format!("{value} AS {name}")));
        let (names, big) = (wrapped(names()), self.type_name(SqlType::BigInt));
        let both =
            format!("SELECT 1 AS side, {items}\nFROM {own} AS t\nUNION ALL\nSELECT -1, {items}\nFROM {other} AS t");
        let surplus =
            format!("SELECT CAST(SUM(side) AS {big}) AS surplus, {names}\nFROM (\n{both}\n) AS t\nGROUP BY {names}");
        let rest = format!(
            "CAST(SUM(surplus) OVER () AS {big}), surplus, {}\nFROM (\n{surplus}\n) AS t\nWHERE surplus > 0\nORDER BY {names}",
            wrapped(shown),
        );
        self.select_first(SAMPLES, &rest) + ";"
    }

    fn readable(&self, value: String, ty: SqlType) -> String {
        self.sample(
            if ty.arrives_as() == ty { value } else { format!("CAST({value} AS {})", self.type_name(ty.arrives_as())) },
            ty,
        )
    }

    /// Returns 1 where `s` and `t` differ in this column, and 0 where they do not.
    fn difference(&self, column: &Column) -> String {
        let pairs = self.exact_column("s", column).into_iter().zip(self.exact_column("t", column));
        let same: Vec<String> = pairs.map(|(s, t)| format!("({s} = {t} OR {s} IS NULL AND {t} IS NULL)")).collect();
        format!("CASE WHEN {} THEN 0 ELSE 1 END", same.join(" AND "))
    }

    fn paired_rows(&self, comparison: &Comparison) -> String {
        let [own, other] = [0, 1].map(|side| self.compared_rows(comparison, side));
        format!("{own} AS s\nJOIN {other} AS t ON {}", all_of(&self.same_key(&comparison.key)))
    }

    /// Returns how many of the keys that both tables have differ in any of the values, and then how many differ in each.
    pub fn count_differences(&self, comparison: &Comparison) -> String {
        let differences: Vec<String> = comparison.values().map(|column| self.difference(column)).collect();
        let any = format!("1 IN ({})", listed(differences.iter().map(String::as_str).chain(["0"])));
        let tests = [any].into_iter().chain(differences.iter().map(|difference| format!("{difference} = 1")));
        let counts = lines(tests.map(|test| format!("{}(CASE WHEN {test} THEN 1 END)", self.count())));
        format!("SELECT\n{counts}\nFROM {};", self.paired_rows(comparison))
    }

    /// Returns the first keys that differ in a column, each after production's value and the environment's.
    pub fn first_differences(&self, comparison: &Comparison, column: &Column) -> String {
        let [old, new] =
            ["t", "s"].map(|alias| self.readable(format!("{alias}.{}", self.quote(&column.name)), column.ty));
        let order = wrapped(comparison.key.iter().map(|key| format!("s.{}", self.quote(&key.name))));
        let (key, rows, difference) =
            (self.samples_of("s", &comparison.key), self.paired_rows(comparison), self.difference(column));
        self.select_first(
            SAMPLES,
            &format!("{old}, {new}, {key}\nFROM {rows}\nWHERE {difference} = 1\nORDER BY {order}"),
        ) + ";"
    }
}
