//! Steps to SQL, a module per engine. This stage knows nothing of strategies.
//!
//! [`Dialect`] is the part that the run time needs too, since table upkeep depends on the live
//! catalog. Queries are written by `writer`, which only the compiler has.

mod common;
mod comparison;
pub mod duckdb;
mod evolution;
mod extract;
mod files;
mod history;
mod inventory;
mod listing;
mod live;
mod memory;
mod objects;
mod placeholders;
pub mod postgres;
pub mod relocation;
pub mod sqlserver;
mod statements;
mod surroundings;
mod tables_read;
pub mod tokens;
pub mod trino;
mod versions;
pub mod views;
mod watching;
#[cfg(feature = "compiler")]
mod writer;

pub use comparison::{Compared, Comparison};
pub use extract::extract;
pub use history::HISTORY_COLUMNS;
pub use inventory::Inventory;
pub use listing::{listing, printed};
pub use live::LiveColumns;
pub use statements::SAMPLES;
pub use surroundings::{Reference, Surroundings};
pub use tables_read::tables_read;
pub use watching::{Access, Watching, watch_name};
#[cfg(feature = "compiler")]
pub(crate) use writer::*;

use chrono::NaiveDateTime;

use crate::model::{Column, Engine, Folding, Index, Length, Name, SchemaChange, SqlType, Table, TableName, Validity};

pub trait Dialect: Sync {
    /// The one place where a name is quoted.
    fn quote(&self, name: &Name) -> String;

    /// The one place where text becomes a constant. The result has no line break, so that SQL can
    /// be indented freely.
    fn text(&self, text: &str, ty: SqlType) -> String;

    fn instant(&self, instant: NaiveDateTime) -> String;

    /// The instant just before one of `datetime2(6)`.
    fn microsecond_before(&self, instant: &str) -> String;

    fn type_name(&self, ty: SqlType) -> String;

    /// The type that the engine's catalog reports for a column created as `ty`.
    fn stored_type(&self, ty: SqlType) -> SqlType;

    /// The bound value at this position, from 1, as `ty`.
    fn bound(&self, position: usize, ty: SqlType) -> String;

    /// `count`, as 64 bits.
    fn count(&self) -> &'static str;

    /// Returns the expression by which a message reads a value of this type.
    fn sample(&self, value: String, _: SqlType) -> String {
        value
    }

    /// A query that gives only its first rows. `rest` is everything after `SELECT`.
    fn select_first(&self, rows: usize, rest: &str) -> String;

    /// Whether upkeep creates this index here.
    fn builds(&self, index: &Index) -> bool;

    /// `table` is the whole table as it should be, and `validity` its periods if it has any.
    fn schema_change(&self, table: &Table, validity: Option<&Validity>, change: &SchemaChange) -> Vec<String>;

    fn create_work_table(&self, name: &str, columns: &[Column]) -> String;

    fn work_table_name(&self, stem: &str) -> String;

    /// Updates `target`, called `t`, from `source`, called `s`.
    fn update_from(&self, target: &str, settings: Vec<String>, source: &str, conditions: &[String]) -> String;

    /// Deletes the rows of `target`, called `t`, that match `source`, called `s`.
    fn delete_matching(&self, target: &str, source: &str, conditions: &[String]) -> String;

    /// Returns a row if nothing could tell a row that is deleted and inserted again from one that is updated.
    fn rewritable(&self, table: &TableName) -> Option<String>;

    fn null_safe_equal(&self, left: &str, right: &str) -> String;

    /// Returns a float in a form in which even NaN equals itself, as a key must.
    fn float_key(&self, value: String) -> String {
        value
    }

    /// Returns the condition under which a flag's column, which may be of several types, has this value.
    fn has_flag(&self, column: &str, value: &str) -> String {
        format!("{column} = {}", self.text(value, SqlType::NVarChar(Length::Of(4000))))
    }

    /// Returns values that can be grouped, and that are all equal only for identical values. The first is fit to show.
    fn exact_values(&self, value: &str, ty: SqlType) -> Vec<String>;

    /// Returns a text that is equal for just the texts that the collation takes for equal. An engine that has the
    /// collation itself returns the text as it is.
    fn folded(&self, text: &str, folding: Folding) -> String;

    /// Returns the text so that it sorts as it does under the collation.
    fn in_order(&self, text: &str, folding: Folding) -> String;

    /// Returns a query that has the definition of this view in its one row, and has no row if there is no such view.
    fn view_definition(&self, view: &TableName) -> String;
}

impl Engine {
    pub fn dialect(self) -> &'static dyn Dialect {
        match self {
            Self::SqlServer => &sqlserver::SqlServer,
            Self::DuckDb => &duckdb::DuckDb,
            Self::Postgres => &postgres::Postgres,
            Self::Trino => &trino::Trino,
        }
    }
}

fn indented(text: &str) -> String {
    format!("    {}", text.replace('\n', "\n    "))
}

/// Items a line each, indented.
fn lines(items: impl IntoIterator<Item = String>) -> String {
    indented(&items.into_iter().collect::<Vec<_>>().join(",\n"))
}

/// Items separated by commas, on as few lines as keep them readable.
fn wrapped(items: impl IntoIterator<Item = String>) -> String {
    const WIDTH: usize = 80;
    let (mut text, mut width) = (String::new(), 0);
    for item in items {
        if width > 0 && width + item.len() > WIDTH {
            text.push_str(",\n    ");
            width = 0;
        } else if width > 0 {
            text.push_str(", ");
        }
        width += item.len() + 2;
        text.push_str(&item);
    }
    text
}

/// Statements as one batch, or as none if there are none.
#[cfg(feature = "compiler")]
fn one_batch(statements: impl Iterator<Item = String>) -> Vec<String> {
    statements.reduce(|batch, statement| format!("{batch}\n{statement}")).into_iter().collect()
}

/// A `WHERE` clause on a line of its own, if there are conditions.
fn where_clause(conditions: &[String]) -> String {
    if conditions.is_empty() { String::new() } else { format!("\nWHERE {}", all_of(conditions)) }
}

/// One query that gives the rows of these, each of which is told its position.
fn union_of<T>(items: &[T], query: impl Fn(usize, &T) -> String) -> String {
    items.iter().enumerate().map(|(at, item)| query(at, item)).collect::<Vec<_>>().join("\nUNION ALL\n") + ";"
}

/// The conditions of a `WHERE` or `ON`, a line each.
fn all_of(conditions: &[String]) -> String {
    conditions.join("\n    AND ")
}

/// Text as quoted runs and character codes, for the engine to join.
fn text_pieces(text: &str, quote: impl Fn(&str) -> String, code: impl Fn(u32) -> String) -> Vec<String> {
    let mut pieces = Vec::new();
    for piece in text.split_inclusive(char::is_control) {
        let run = piece.trim_end_matches(char::is_control);
        pieces.extend((!run.is_empty()).then(|| quote(&run.replace('\'', "''"))));
        pieces.extend(piece[run.len()..].chars().map(|control| code(control.into())));
    }
    if pieces.is_empty() { vec![quote("")] } else { pieces }
}
