//! The SQL that learns what a server does beside a load's own statements: cascades, foreign keys that it
//! does not enforce, and row security.

use super::{Dialect, SAMPLES, postgres, sqlserver};
use crate::model::{Engine, ForeignKey, Name, TableName, listed};

pub trait Surroundings: Dialect {
    /// Takes the quoted name of `table`. Returns a row for each column of each foreign key from or to it that
    /// cascades or is not trusted. A row has the key's number; whether the key starts at the table, ends at it,
    /// acts on a deletion, is switched off, and may have old rows that break it; and then the schema, table and
    /// column of the child and of the parent.
    fn unusual_references(&self, table: &TableName) -> String;

    /// Takes a quoted name. Returns the schema and name of each table there, or behind its views, of which
    /// row security may hide rows from this login.
    fn filtered_tables(&self) -> &'static str;

    /// Takes a table's quoted name, and returns a row if an insert may leave out rows with no error. There is
    /// no such query where every load counts its rows before it inserts them.
    fn may_discard_rows(&self) -> Option<&'static str>;

    /// Takes a table's quoted name, and returns a row if a statement there reports the rows that it meant to
    /// change, whatever became of them. There is no such query where every count is exact.
    fn may_misreport_rows(&self) -> Option<&'static str>;

    fn temporary_name(&self, stem: &str) -> String;

    /// Creates a temporary table from a query. `rest` is everything after its items.
    fn keep(&self, name: &str, items: &str, rest: &str) -> String;

    /// Returns a statement, and a hint for reading the child, that together keep other transactions from
    /// adding a reference to this table.
    fn hold_references(&self, parent: &TableName) -> (Option<String>, &'static str);
}

impl Engine {
    /// Returns None for DuckDB, which has no cascades or row security, and cannot switch a foreign key off.
    pub fn surroundings(self) -> Option<&'static dyn Surroundings> {
        match self {
            Self::SqlServer => Some(&sqlserver::SqlServer),
            Self::Postgres => Some(&postgres::Postgres),
            Self::DuckDb | Self::Trino => None,
        }
    }
}

/// A live foreign key, with the table that has it.
#[derive(Clone)]
pub struct Reference {
    pub child: TableName,
    pub key: ForeignKey,
}

impl Reference {
    pub fn is_to_itself(&self) -> bool {
        self.child == self.key.parent
    }
}

/// In these queries `c` is the child, `p` is the parent, and `k` holds the values that were kept earlier.
impl dyn Surroundings {
    /// Keeps the values that the child references. Within one table it also keeps the row that holds each.
    pub fn keep_referenced(&self, name: &str, reference: &Reference) -> String {
        let Reference { child, key } = reference;
        let (lock, hint) = self.hold_references(&key.parent);
        let values = self.columns("c", &key.columns);
        let holders = if reference.is_to_itself() { self.columns("c", &key.parent_columns) } else { Vec::new() };
        let items = listed(named(&values, "value").chain(named(&holders, "holder")));
        let rest = format!(
            "FROM {} AS c{hint}\nWHERE {}\nGROUP BY {}",
            self.sql().table(child),
            present(&values),
            listed(values.iter().chain(&holders))
        );
        let items = format!("{}(*) AS copies, {items}", self.count());
        lock.unwrap_or_default() + &self.keep(name, &items, &rest)
    }

    /// Returns samples of the kept values that these columns of `table` no longer hold, in the form of `null_keys`.
    pub fn lost_values(&self, name: &str, reference: &Reference, table: &TableName, columns: &[Name]) -> String {
        let table = self.sql().table(table);
        let is_held =
            |stem| format!("EXISTS (SELECT 1 FROM {table} AS p WHERE {})", same(&self.columns("p", columns), stem));
        let survives = if reference.is_to_itself() { format!(" AND {}", is_held("holder")) } else { String::new() };
        let values = listed((1..=columns.len()).map(|at| format!("k.value_{at}")));
        self.samples(&format!(
            "CAST(sum(k.copies) AS bigint), {values}\nFROM {name} AS k\nWHERE NOT {}{survives}\nGROUP BY {values}\nORDER BY {values}",
            is_held("value")
        ))
    }

    /// Keeps the child's values that its parent lacks, with the number of rows that hold each.
    pub fn keep_orphans(&self, name: &str, reference: &Reference) -> String {
        let values = self.columns("c", &reference.key.columns);
        let items = format!("{}(*) AS copies, {}", self.count(), listed(named(&values, "value")));
        self.keep(name, &items, &self.orphan_groups(reference))
    }

    /// Returns samples of the values that the parent lacks, and that more rows hold than when they were kept.
    pub fn new_orphans(&self, name: &str, reference: &Reference) -> String {
        let (count, values) = (self.count(), self.columns("c", &reference.key.columns));
        self.samples(&format!(
            "{count}(*), {list}\n{}\nHAVING {count}(*) > COALESCE((SELECT k.copies FROM {name} AS k WHERE {}), 0)\nORDER BY {list}",
            self.orphan_groups(reference),
            same(&values, "value"),
            list = listed(&values),
        ))
    }

    fn orphan_groups(&self, Reference { child, key }: &Reference) -> String {
        let values = self.columns("c", &key.columns);
        let pairs = self.columns("p", &key.parent_columns).into_iter().zip(&values);
        let pairs: Vec<String> = pairs.map(|(parent, child)| format!("{parent} = {child}")).collect();
        format!(
            "FROM {} AS c\nWHERE {} AND NOT EXISTS (SELECT 1 FROM {} AS p WHERE {})\nGROUP BY {}",
            self.sql().table(child),
            present(&values),
            self.sql().table(&key.parent),
            pairs.join(" AND "),
            listed(&values)
        )
    }

    fn samples(&self, rest: &str) -> String {
        self.select_first(SAMPLES, &format!("{}(*) OVER (), {rest}", self.count())) + ";"
    }

    fn columns(&self, alias: &str, names: &[Name]) -> Vec<String> {
        names.iter().map(|name| format!("{alias}.{}", self.quote(name))).collect()
    }

    fn sql(&self) -> &dyn Dialect {
        self
    }
}

fn named(values: &[String], stem: &str) -> impl Iterator<Item = String> {
    values.iter().zip(1..).map(move |(value, at)| format!("{value} AS {stem}_{at}"))
}

fn present(values: &[String]) -> String {
    values.iter().map(|value| format!("{value} IS NOT NULL")).collect::<Vec<_>>().join(" AND ")
}

fn same(values: &[String], stem: &str) -> String {
    values.iter().zip(1..).map(|(value, at)| format!("{value} = k.{stem}_{at}")).collect::<Vec<_>>().join(" AND ")
}
