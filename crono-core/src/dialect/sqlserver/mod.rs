//! T-SQL for SQL Server 2016 and later.

pub mod bulk;
pub mod catalog;
#[cfg(feature = "compiler")]
mod changes;
pub mod copies;
pub mod dependents;
#[cfg(feature = "compiler")]
mod expressions;
pub(super) mod inventory;
mod live_types;
pub mod masks;
#[cfg(feature = "compiler")]
mod procedures;
#[cfg(feature = "compiler")]
mod queries;
pub mod renames;
pub mod schema;
pub mod session;
#[cfg(feature = "compiler")]
mod statements;
pub mod surroundings;
#[cfg(feature = "compiler")]
mod table_calls;
mod watching;

use chrono::{Datelike, NaiveDateTime};

pub use live_types::column_type;

use super::{Dialect, all_of, lines, text_pieces};
use crate::model::{Column, Folding, Index, Length, Name, SchemaChange, SqlType, Table, TableName, Validity};

/// Begins an `IF` whose statement Babelfish leaves out.
macro_rules! unless_babelfish {
    () => {
        "IF COALESCE(CAST(SERVERPROPERTY('Babelfish') AS int), 0) = 0"
    };
}
use unless_babelfish;

pub struct SqlServer;

const SQL_SERVER: &dyn Dialect = &SqlServer;

impl Dialect for SqlServer {
    fn quote(&self, name: &Name) -> String {
        // Babelfish does not read `]]`, and both engines read double quotes.
        if name.as_str().contains(']') {
            format!("\"{}\"", name.as_str().replace('"', "\"\""))
        } else {
            format!("[{name}]")
        }
    }

    fn text(&self, text: &str, ty: SqlType) -> String {
        let (prefix, function) = if ty.is_unicode() { ("N", "NCHAR") } else { ("", "CHAR") };
        let mut pieces = text_pieces(text, |run| format!("{prefix}'{run}'"), |code| format!("{function}({code})"));
        // Without a `(max)` operand, `+` cuts its result at 8,000 bytes.
        if pieces.len() > 1 && ty.length() == Some(Length::Max) {
            pieces.insert(0, format!("CAST('' AS {ty})"));
        }
        if pieces.len() == 1 { pieces.concat() } else { format!("({})", pieces.join(" + ")) }
    }

    fn instant(&self, instant: NaiveDateTime) -> String {
        // A filtered index takes only a plain constant. With `T`, every language reads it alike.
        format!("'{:04}-{}'", instant.year(), instant.format("%m-%dT%H:%M:%S%.f"))
    }

    fn microsecond_before(&self, instant: &str) -> String {
        format!("DATEADD(microsecond, -1, {instant})")
    }

    fn type_name(&self, ty: SqlType) -> String {
        ty.to_string()
    }

    fn stored_type(&self, ty: SqlType) -> SqlType {
        ty
    }

    fn bound(&self, position: usize, ty: SqlType) -> String {
        format!("CAST(@P{position} AS {ty})")
    }

    fn count(&self) -> &'static str {
        "COUNT_BIG"
    }

    /// The driver cannot decode every code page.
    fn sample(&self, value: String, ty: SqlType) -> String {
        if ty.is_code_page_text() { format!("CAST({value} AS nvarchar(4000))") } else { value }
    }

    fn select_first(&self, rows: usize, rest: &str) -> String {
        format!("SELECT TOP ({rows}) {rest}")
    }

    fn builds(&self, _: &Index) -> bool {
        true
    }

    fn schema_change(&self, table: &Table, validity: Option<&Validity>, change: &SchemaChange) -> Vec<String> {
        schema::change(table, validity, change, &[])
    }

    fn work_table_name(&self, stem: &str) -> String {
        format!("#{stem}")
    }

    fn create_work_table(&self, name: &str, columns: &[Column]) -> String {
        format!("CREATE TABLE {name} (\n{}\n);", lines(columns.iter().map(schema::work_column)))
    }

    fn update_from(&self, target: &str, settings: Vec<String>, source: &str, conditions: &[String]) -> String {
        format!("UPDATE t SET\n{}\n{};", lines(settings), joined(target, source, conditions))
    }

    fn delete_matching(&self, target: &str, source: &str, conditions: &[String]) -> String {
        format!("DELETE t\n{};", joined(target, source, conditions))
    }

    fn rewritable(&self, _: &TableName) -> Option<String> {
        None
    }

    fn null_safe_equal(&self, left: &str, right: &str) -> String {
        format!("({left} = {right} OR ({left} IS NULL AND {right} IS NULL))")
    }

    /// A collation hides case and accents, and even a binary one hides trailing spaces.
    fn exact_values(&self, value: &str, ty: SqlType) -> Vec<String> {
        let length = format!("DATALENGTH({value})");
        // Unicode, since changing the collation of other text would change its code page.
        let as_unicode = |length: Length| format!("CAST({value} AS nvarchar({length})) COLLATE Latin1_General_BIN2");
        match ty {
            SqlType::NChar(_) | SqlType::NVarChar(_) => vec![format!("{value} COLLATE Latin1_General_BIN2"), length],
            SqlType::Char(n) | SqlType::VarChar(Length::Of(n)) if n <= 4000 => vec![as_unicode(Length::Of(n)), length],
            SqlType::Xml => vec![as_unicode(Length::Max)],
            ty if ty.is_text() => vec![as_unicode(Length::Max), length],
            SqlType::Image => vec![format!("CAST({value} AS varbinary(max))"), length],
            SqlType::VarBinary(_) => vec![value.to_owned(), length],
            SqlType::DateTimeOffset(_) => vec![value.to_owned(), format!("DATEPART(tzoffset, {value})")],
            _ => vec![value.to_owned()],
        }
    }

    fn folded(&self, text: &str, _: Folding) -> String {
        text.to_owned()
    }

    fn in_order(&self, text: &str, _: Folding) -> String {
        text.to_owned()
    }

    /// The definition is NULL for a login that may not see it.
    fn view_definition(&self, view: &TableName) -> String {
        let name = self.text(&SQL_SERVER.table(view), SqlType::NVarChar(Length::Of(4000)));
        format!("SELECT OBJECT_DEFINITION(object_id) FROM sys.views WHERE object_id = OBJECT_ID({name});")
    }
}

fn joined(target: &str, source: &str, conditions: &[String]) -> String {
    format!("FROM {target} AS t\nJOIN {source} AS s ON {}", all_of(conditions))
}
