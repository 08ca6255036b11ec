//! SQL for DuckDB.

#[cfg(feature = "compiler")]
mod changes;
#[cfg(feature = "compiler")]
mod conversions;
pub mod copies;
#[cfg(feature = "compiler")]
mod expressions;
pub(super) mod inventory;
mod live_types;
#[cfg(feature = "compiler")]
mod macros;
#[cfg(feature = "compiler")]
mod procedures;
#[cfg(feature = "compiler")]
mod queries;
pub mod rebuild;
pub mod renames;
mod schema;
pub mod session;
#[cfg(feature = "compiler")]
mod statements;
mod watching;

use chrono::NaiveDateTime;

pub use live_types::column_type;
pub(super) use schema::key_constraint;
pub use schema::sequence_name;

use super::{Dialect, common, lines, text_pieces};
use crate::model::{Column, Family, Folding, Index, Length, Name, SchemaChange, SqlType, Table, TableName, Validity};

pub struct DuckDb;

const DUCKDB: &dyn Dialect = &DuckDb;

impl Dialect for DuckDb {
    fn quote(&self, name: &Name) -> String {
        format!("\"{}\"", name.as_str().replace('"', "\"\""))
    }

    fn text(&self, text: &str, _: SqlType) -> String {
        let pieces = text_pieces(text, |run| format!("'{run}'"), |code| format!("chr({code})"));
        if pieces.len() == 1 { pieces.concat() } else { format!("concat({})", pieces.join(", ")) }
    }

    fn instant(&self, instant: NaiveDateTime) -> String {
        common::instant(instant)
    }

    fn microsecond_before(&self, instant: &str) -> String {
        format!("{instant} - INTERVAL 1 MICROSECOND")
    }

    fn type_name(&self, ty: SqlType) -> String {
        let name = match self.stored_type(ty) {
            SqlType::Decimal { precision, scale } => return format!("DECIMAL({precision},{scale})"),
            SqlType::Bit => "BOOLEAN",
            SqlType::TinyInt => "UTINYINT",
            SqlType::SmallInt => "SMALLINT",
            SqlType::Int => "INTEGER",
            SqlType::BigInt => "BIGINT",
            SqlType::Real => "FLOAT",
            SqlType::Float => "DOUBLE",
            SqlType::Time(_) => "TIME",
            SqlType::Date => "DATE",
            SqlType::DateTime2(_) => "TIMESTAMP",
            SqlType::DateTimeOffset(_) => "TIMESTAMPTZ",
            SqlType::VarBinary(_) => "BLOB",
            SqlType::UniqueIdentifier => "UUID",
            _ => "VARCHAR",
        };
        name.to_owned()
    }

    fn stored_type(&self, ty: SqlType) -> SqlType {
        match (ty, ty.family(), ty.digits()) {
            (_, Family::Money, Some((precision, scale))) => SqlType::Decimal { precision, scale },
            (_, Family::Text | Family::Xml | Family::Opaque, _) => SqlType::LONG_TEXT,
            (_, Family::Binary, _) => SqlType::VarBinary(Length::Max),
            (SqlType::Time(_), ..) => SqlType::Time(6),
            (SqlType::SmallDateTime | SqlType::DateTime | SqlType::DateTime2(_), ..) => SqlType::DateTime2(6),
            (SqlType::DateTimeOffset(_), ..) => SqlType::DateTimeOffset(6),
            _ => ty,
        }
    }

    fn bound(&self, position: usize, ty: SqlType) -> String {
        format!("CAST(${position} AS {})", self.type_name(ty))
    }

    fn count(&self) -> &'static str {
        "count"
    }

    fn select_first(&self, rows: usize, rest: &str) -> String {
        format!("SELECT {rest}\nLIMIT {rows}")
    }

    /// DuckDB has no partial indexes, and a plain one would block `ALTER TABLE`.
    fn builds(&self, index: &Index) -> bool {
        index.is_key()
    }

    fn schema_change(&self, table: &Table, _: Option<&Validity>, change: &SchemaChange) -> Vec<String> {
        schema::change(table, change)
    }

    fn work_table_name(&self, stem: &str) -> String {
        stem.to_owned()
    }

    fn create_work_table(&self, name: &str, columns: &[Column]) -> String {
        let definitions =
            columns.iter().map(|column| format!("{} {}", self.quote(&column.name), self.type_name(column.ty)));
        format!("CREATE TEMP TABLE {name} (\n{}\n);", lines(definitions))
    }

    fn update_from(&self, target: &str, settings: Vec<String>, source: &str, conditions: &[String]) -> String {
        common::update_from(target, settings, source, conditions)
    }

    fn delete_matching(&self, target: &str, source: &str, conditions: &[String]) -> String {
        common::delete_matching(target, source, conditions)
    }

    fn rewritable(&self, table: &TableName) -> Option<String> {
        Some(session::rewritable(table))
    }

    fn null_safe_equal(&self, left: &str, right: &str) -> String {
        format!("{left} IS NOT DISTINCT FROM {right}")
    }

    fn exact_values(&self, value: &str, ty: SqlType) -> Vec<String> {
        vec![if ty.is_text() { format!("{value} COLLATE \"binary\"") } else { value.to_owned() }]
    }

    fn folded(&self, text: &str, folding: Folding) -> String {
        let text = match folding {
            Folding { is_binary: true, .. } => text.to_owned(),
            Folding { ignores_accents: true, .. } => format!("strip_accents({text})"),
            // DuckDB's `lower` would drop the dot of `İ`, which is an accent.
            Folding { ignores_case: true, .. } => format!("replace(nfc_normalize({text}), chr(304), 'I' || chr(775))"),
            _ => format!("nfc_normalize({text})"),
        };
        common::folded(text, folding)
    }

    fn in_order(&self, text: &str, folding: Folding) -> String {
        if folding.is_binary { text.to_owned() } else { format!("({text} COLLATE en)") }
    }

    fn view_definition(&self, view: &TableName) -> String {
        format!("SELECT sql FROM duckdb_views() WHERE {};", session::is_of(view, "view_name"))
    }
}
