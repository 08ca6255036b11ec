//! Changing a table on DuckDB.

use super::{DUCKDB as SQL, DuckDb};
use crate::dialect::common::changes::{self, Pointer};
use crate::dialect::writer::{ActionReport, Affected, ChangeSyntax, SelfMatch};
use crate::model::{Effect, Name};

impl ChangeSyntax for DuckDb {
    fn update(&self, rows: &Affected, settings: &[(&Name, Option<String>)]) -> String {
        changes::update(SQL, rows, settings, pointer(rows))
    }

    fn delete(&self, rows: &Affected) -> String {
        changes::delete(rows, pointer(rows))
    }

    fn truncate(&self, table: &str) -> String {
        format!("TRUNCATE TABLE {table};")
    }

    fn row_count(&self) -> &'static str {
        ""
    }

    fn action_report(&self) -> ActionReport {
        ActionReport { before: None, clause: "\nRETURNING merge_action", after: "" }
    }

    fn branch_conditions(&self, conditions: Vec<String>, _: Effect) -> Vec<String> {
        conditions
    }

    /// With `BY SOURCE`, a subquery that reads a source column is an internal error of DuckDB's.
    fn self_match(&self, _: &str, has_subquery: bool) -> Option<SelfMatch> {
        has_subquery.then_some(SelfMatch { row_identity: &["rowid"], found: "SELECT 1 AS found", condition: None })
    }

    fn hold_rows(&self, _: &str) -> Option<String> {
        None
    }
}

fn pointer(rows: &Affected) -> Pointer {
    // A column of that name hides the row's number. Rows that are alike in every column fare alike.
    let row_number = Name::new("rowid");
    let names = Vec::from_iter(rows.columns.iter().map(|column| &column.name));
    let identity = if names.contains(&&row_number) { names } else { vec![&row_number] };
    let numbered = || identity.iter().map(|column| SQL.quote(column)).zip(1..);
    Pointer {
        select: "SELECT DISTINCT",
        items: numbered().map(|(column, at)| format!("{}.{column} AS row_{at}", rows.alias)).collect(),
        same_row: numbered().map(|(column, at)| format!("t.{column} IS NOT DISTINCT FROM s.row_{at}")).collect(),
    }
}
