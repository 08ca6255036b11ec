//! SQL for PostgreSQL 15 and later.

pub mod alter;
#[cfg(feature = "compiler")]
mod changes;
#[cfg(feature = "compiler")]
mod conversions;
pub mod copies;
#[cfg(feature = "compiler")]
mod expressions;
#[cfg(feature = "compiler")]
mod helpers;
pub(super) mod inventory;
mod live_types;
mod names;
#[cfg(feature = "compiler")]
mod procedures;
#[cfg(feature = "compiler")]
mod queries;
mod schema;
pub mod session;
#[cfg(feature = "compiler")]
mod statements;
mod surroundings;
pub mod views;
mod watching;

use chrono::NaiveDateTime;

pub use names::stored_name;

pub use live_types::column_type;

use super::{Dialect, common, lines, text_pieces};
use crate::model::{Column, Family, Folding, Index, Length, Name, SchemaChange, SqlType, Table, TableName, Validity};

pub struct Postgres;

const POSTGRES: &dyn Dialect = &Postgres;

impl Dialect for Postgres {
    fn quote(&self, name: &Name) -> String {
        format!("\"{}\"", stored_name(name).replace('"', "\"\""))
    }

    /// A backslash is itself, since every transaction sets `standard_conforming_strings`.
    fn text(&self, text: &str, _: SqlType) -> String {
        let pieces = text_pieces(text, |run| format!("'{run}'"), |code| format!("chr({code})"));
        if pieces.len() == 1 { pieces.concat() } else { format!("({})", pieces.join(" || ")) }
    }

    fn instant(&self, instant: NaiveDateTime) -> String {
        common::instant(instant)
    }

    fn microsecond_before(&self, instant: &str) -> String {
        format!("{instant} - INTERVAL '1 microsecond'")
    }

    fn type_name(&self, ty: SqlType) -> String {
        let name = match self.stored_type(ty) {
            SqlType::Decimal { precision, scale } => return format!("numeric({precision},{scale})"),
            SqlType::NVarChar(Length::Of(length)) => return format!("varchar({length})"),
            SqlType::Bit => "boolean",
            SqlType::SmallInt => "smallint",
            SqlType::Int => "integer",
            SqlType::BigInt => "bigint",
            SqlType::Real => "real",
            SqlType::Float => "double precision",
            SqlType::Time(_) => "time",
            SqlType::Date => "date",
            SqlType::DateTime2(_) => "timestamp",
            SqlType::DateTimeOffset(_) => "timestamptz",
            SqlType::VarBinary(_) => "bytea",
            SqlType::UniqueIdentifier => "uuid",
            _ => "text",
        };
        name.to_owned()
    }

    /// Text is never `char`, which loses its padding in every function.
    fn stored_type(&self, ty: SqlType) -> SqlType {
        match (ty, ty.family(), ty.digits()) {
            (_, Family::Money, Some((precision, scale))) => SqlType::Decimal { precision, scale },
            (_, Family::Text | Family::Xml | Family::Opaque, _) => {
                SqlType::NVarChar(ty.length().unwrap_or(Length::Max))
            }
            (_, Family::Binary, _) => SqlType::VarBinary(Length::Max),
            (SqlType::TinyInt, ..) => SqlType::SmallInt,
            (SqlType::Time(_), ..) => SqlType::Time(6),
            (SqlType::SmallDateTime | SqlType::DateTime | SqlType::DateTime2(_), ..) => SqlType::DateTime2(6),
            (SqlType::DateTimeOffset(_), ..) => SqlType::DateTimeOffset(6),
            _ => ty,
        }
    }

    /// A cast to `varchar(n)` would cut the value without a word.
    fn bound(&self, position: usize, ty: SqlType) -> String {
        format!("CAST(${position} AS {})", self.type_name(if ty.is_text() { SqlType::LONG_TEXT } else { ty }))
    }

    fn count(&self) -> &'static str {
        "count"
    }

    fn select_first(&self, rows: usize, rest: &str) -> String {
        format!("SELECT {rest}\nLIMIT {rows}")
    }

    fn builds(&self, _: &Index) -> bool {
        true
    }

    fn schema_change(&self, table: &Table, validity: Option<&Validity>, change: &SchemaChange) -> Vec<String> {
        schema::change(table, validity, change)
    }

    fn work_table_name(&self, stem: &str) -> String {
        format!("pg_temp.{stem}")
    }

    fn create_work_table(&self, name: &str, columns: &[Column]) -> String {
        let definition = |column: &Column| format!("{} {}", self.quote(&column.name), schema::collated_type(column));
        format!("CREATE TEMP TABLE {name} (\n{}\n) ON COMMIT DROP;", lines(columns.iter().map(definition)))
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

    /// A join on `IS NOT DISTINCT FROM` compares every pair of rows, while arrays hash and take NULL
    /// as equal to NULL. They must be of one type, which each `CASE` settles before the planner drops it.
    fn null_safe_equal(&self, left: &str, right: &str) -> String {
        let side = |is_left: bool| format!("ARRAY[CASE WHEN {is_left} THEN {left} ELSE {right} END]");
        format!("{} = {}", side(true), side(false))
    }

    fn exact_values(&self, value: &str, ty: SqlType) -> Vec<String> {
        vec![if ty.is_text() { format!("{value} COLLATE \"C\"") } else { value.to_owned() }]
    }

    /// ICU's small letters do not depend on the database's locale.
    fn folded(&self, text: &str, folding: Folding) -> String {
        let text = self.in_order(&format!("CAST({text} AS text)"), folding);
        let text = match folding {
            Folding { is_binary: true, .. } => text,
            Folding { ignores_accents: true, .. } => {
                format!(r"regexp_replace(normalize({text}, NFD), '[\u0300-\u036f]', '', 'g')")
            }
            _ => format!("normalize({text})"),
        };
        common::folded(text, folding)
    }

    fn in_order(&self, text: &str, folding: Folding) -> String {
        format!("({text} COLLATE \"{}\")", if folding.is_binary { "C" } else { "und-x-icu" })
    }

    fn view_definition(&self, view: &TableName) -> String {
        let name = self.text(&POSTGRES.table(view), SqlType::LONG_TEXT);
        format!(
            "SELECT pg_catalog.pg_get_viewdef(oid) FROM pg_catalog.pg_class WHERE oid = pg_catalog.to_regclass({name}) AND relkind = 'v';"
        )
    }
}
