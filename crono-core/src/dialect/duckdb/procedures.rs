//! Temporary tables and identities on DuckDB.

use super::{DUCKDB as SQL, DuckDb, schema};
use crate::dialect::writer::{Passed, ProcedureSyntax, TemporaryDefinition};
use crate::model::{Column, Index, Name, TableName};
use crate::syntax::Numbering;

impl ProcedureSyntax for DuckDb {
    fn temporary_definition(&self, table: &str, numbering: Option<Numbering>) -> TemporaryDefinition {
        let before = numbering.map(|Numbering { first, step }| {
            format!("CREATE TEMP SEQUENCE {table}_identity START {first} MINVALUE {first} INCREMENT {step};")
        });
        let identity = format!(" DEFAULT nextval('{table}_identity')");
        TemporaryDefinition { before, keywords: "CREATE TEMP TABLE", identity, ending: "" }
    }

    fn temporary_column(&self, column: &Column) -> String {
        format!(
            "{} {}{}",
            SQL.quote(&column.name),
            SQL.type_name(column.ty),
            if column.nullable { "" } else { " NOT NULL" }
        )
    }

    fn drop_numbering(&self, table: &str) -> Option<String> {
        Some(format!("DROP SEQUENCE IF EXISTS {table}_identity;"))
    }

    /// DuckDB's joins use no index, so only an index that enforces a key is worth building.
    fn temporary_index(&self, _: &str, index: &Index, creation: String) -> Option<String> {
        index.is_key().then_some(creation)
    }

    fn with_one_null(&self, columns: &[String]) -> String {
        let marked = columns.iter().map(|column| format!("(coalesce('=' || CAST({column} AS VARCHAR), ''))"));
        format!("({})", marked.collect::<Vec<_>>().join(", "))
    }

    fn keeps_variables(&self) -> bool {
        true
    }

    fn row_identity(&self) -> &'static [&'static str] {
        &["rowid"]
    }

    fn overrides_identity(&self) -> &'static str {
        ""
    }

    fn with_given_identities(&self, _: &str, batch: String) -> String {
        batch
    }

    fn advance_identity(&self, table: &TableName, column: &Name) -> Option<String> {
        Some(schema::advance_identity(table, column))
    }

    fn call(&self, _: &str, _: &[Passed], _: Option<&Name>) -> Option<String> {
        None
    }
}
