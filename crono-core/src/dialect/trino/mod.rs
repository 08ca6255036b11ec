//! SQL for Trino with Iceberg tables.
//!
//! Trino has no transactions, variables or temporary tables, so its driver stands in for them. Queries are Trino's own
//! SQL, but for `:"name"`, which reads a variable. Other statements are standard SQL, which the driver stages.

#[cfg(feature = "compiler")]
mod changes;
#[cfg(feature = "compiler")]
mod conversions;
#[cfg(feature = "compiler")]
mod expressions;
pub(super) mod inventory;
mod live_types;
#[cfg(feature = "compiler")]
mod macros;
#[cfg(feature = "compiler")]
mod queries;
mod schema;
#[cfg(feature = "compiler")]
mod statements;
pub mod words;

use chrono::{Datelike, NaiveDateTime};

pub use live_types::column_type;

use super::duckdb::DuckDb;
use super::{Dialect, common, lines};
use crate::model::{Column, Folding, Index, Name, SchemaChange, SqlType, Table, TableName, Validity};

/// Statements name a work table by this schema, which no catalog has.
pub const TEMPORARY: &str = "#";
/// The driver keeps its work tables and its journal in this schema.
pub const WORK_SCHEMA: &str = "crono_work";

pub struct Trino;

const TRINO: &dyn Dialect = &Trino;

/// Returns the bits of a float. Those tell 0 from -0, which are equal but give `atn2` other results.
pub fn float_bits(value: &str) -> String {
    format!("to_ieee754_64({value})")
}

/// Returns a name as Trino's catalog has it, as a constant.
pub fn stored_name(name: &Name) -> String {
    TRINO.text(&name.as_str().to_lowercase(), SqlType::LONG_TEXT)
}

impl Dialect for Trino {
    fn quote(&self, name: &Name) -> String {
        format!("\"{}\"", name.as_str().replace('"', "\"\""))
    }

    fn text(&self, text: &str, _: SqlType) -> String {
        let text = text.replace('\'', "''");
        if !text.contains(char::is_control) {
            return format!("'{text}'");
        }
        let escaped = |c: char| if c.is_control() || c == '\\' { format!("\\{:04X}", u32::from(c)) } else { c.into() };
        format!("U&'{}'", text.chars().map(escaped).collect::<String>())
    }

    fn instant(&self, instant: NaiveDateTime) -> String {
        format!("TIMESTAMP '{:04}-{}'", instant.year(), instant.format("%m-%d %H:%M:%S%.6f"))
    }

    /// Trino adds nothing finer than a millisecond, so the last three digits are counted down as text.
    fn microsecond_before(&self, instant: &str) -> String {
        let digits = "CAST(substr(CAST(v AS varchar), 24) AS integer)";
        format!(
            "transform(ARRAY[{instant}], v -> CAST(substr(CAST(date_add('millisecond', if({digits} = 0, -1, 0), v) AS varchar), 1, 23) \
             || lpad(CAST(({digits} + 999) % 1000 AS varchar), 3, '0') AS timestamp(6)))[1]"
        )
    }

    fn type_name(&self, ty: SqlType) -> String {
        live_types::type_name(self.stored_type(ty))
    }

    /// Iceberg has DuckDB's types, but for the small integers.
    fn stored_type(&self, ty: SqlType) -> SqlType {
        if matches!(ty, SqlType::TinyInt | SqlType::SmallInt) { SqlType::Int } else { DuckDb.stored_type(ty) }
    }

    fn bound(&self, position: usize, ty: SqlType) -> String {
        format!("CAST(${position} AS {})", self.type_name(ty))
    }

    fn count(&self) -> &'static str {
        "count"
    }

    /// Trino refuses a limit that an `int` cannot hold.
    fn select_first(&self, rows: usize, rest: &str) -> String {
        format!("SELECT {rest}\nLIMIT {}", i32::try_from(rows).unwrap_or(i32::MAX))
    }

    fn builds(&self, index: &Index) -> bool {
        index.is_key()
    }

    fn schema_change(&self, table: &Table, _: Option<&Validity>, change: &SchemaChange) -> Vec<String> {
        vec![schema::change(table, change)]
    }

    fn create_work_table(&self, name: &str, columns: &[Column]) -> String {
        let definition = |column: &Column| format!("{} {}", self.quote(&column.name), self.type_name(column.ty));
        format!("CREATE TABLE {name} (\n{}\n);", lines(columns.iter().map(definition)))
    }

    fn work_table_name(&self, stem: &str) -> String {
        TRINO.table(&TableName::new(TEMPORARY, stem))
    }

    fn update_from(&self, target: &str, settings: Vec<String>, source: &str, conditions: &[String]) -> String {
        common::update_from(target, settings, source, conditions)
    }

    fn delete_matching(&self, target: &str, source: &str, conditions: &[String]) -> String {
        common::delete_matching(target, source, conditions)
    }

    fn rewritable(&self, _: &TableName) -> Option<String> {
        None
    }

    /// Trino would compare every pair of rows under `IS NOT DISTINCT FROM`, and can join by the hashes of these lists.
    fn null_safe_equal(&self, left: &str, right: &str) -> String {
        let [left, right] = [left, right].map(|value| format!("filter(ARRAY[{value}], v -> v IS NOT NULL)"));
        format!("{left} = {right}")
    }

    /// Adding 0 takes the sign off a negative zero.
    fn float_key(&self, value: String) -> String {
        format!("to_ieee754_64({value} + 0e0)")
    }

    /// Trino compares a text with nothing but another, and spells a `bit` as a word.
    fn has_flag(&self, column: &str, value: &str) -> String {
        let word = match value {
            "1" => "true",
            "0" => "false",
            other => other,
        };
        let [value, word] = [value, word].map(|text| self.text(text, SqlType::LONG_TEXT));
        format!("CAST({column} AS varchar) = if(typeof({column}) = 'boolean', {word}, {value})")
    }

    fn exact_values(&self, value: &str, _: SqlType) -> Vec<String> {
        vec![value.to_owned()]
    }

    fn folded(&self, text: &str, folding: Folding) -> String {
        let text = match folding {
            Folding { is_binary: true, .. } => text.to_owned(),
            Folding { ignores_accents: true, .. } => {
                format!(r"normalize(regexp_replace(normalize({text}, NFD), '\p{{Mn}}'))")
            }
            // Trino's `lower` would drop the dot of `İ`, which is an accent.
            Folding { ignores_case: true, .. } => format!("replace(normalize({text}), chr(304), 'I' || chr(775))"),
            _ => format!("normalize({text})"),
        };
        common::folded(text, folding)
    }

    /// Trino sorts by code points alone, so the writer refuses any other order whose outcome counts.
    fn in_order(&self, text: &str, _: Folding) -> String {
        text.to_owned()
    }

    fn view_definition(&self, view: &TableName) -> String {
        format!("DESCRIBE VIEW {};", TRINO.table(view))
    }
}
