//! Changing a table on Trino.

use super::{TRINO as SQL, Trino, float_bits};
use crate::dialect::common::changes::{self, Pointer};
use crate::dialect::writer::{ActionReport, Affected, ChangeSyntax, SelfMatch};
use crate::model::{Effect, Family, Name};

impl ChangeSyntax for Trino {
    fn update(&self, rows: &Affected, settings: &[(&Name, Option<String>)]) -> String {
        changes::update(SQL, rows, settings, pointer(rows))
    }

    fn delete(&self, rows: &Affected) -> String {
        changes::delete(rows, pointer(rows))
    }

    fn truncate(&self, table: &str) -> String {
        format!("DELETE FROM {table};")
    }

    fn row_count(&self) -> &'static str {
        ""
    }

    /// The driver counts the actions of a `MERGE` as it stages them.
    fn action_report(&self) -> ActionReport {
        ActionReport { before: None, clause: "", after: "" }
    }

    fn branch_conditions(&self, conditions: Vec<String>, _: Effect) -> Vec<String> {
        conditions
    }

    fn self_match(&self, _: &str, _: bool) -> Option<SelfMatch> {
        None
    }

    fn hold_rows(&self, _: &str) -> Option<String> {
        None
    }
}

/// A row has no number here. Rows that are alike in every column fare alike.
fn pointer(rows: &Affected) -> Pointer {
    let (mut items, mut same_row) = (Vec::new(), Vec::new());
    for (column, at) in rows.columns.iter().zip(1..) {
        let name = SQL.quote(&column.name);
        let (own, picked) = (format!("t.{name}"), format!("s.row_{at}"));
        items.push(format!("{}.{name} AS row_{at}", rows.alias));
        // Under `=`, NaN differs from itself, and so does an array that holds a NULL.
        same_row.push(match column.ty.family() {
            Family::Float | Family::Opaque => format!("{own} IS NOT DISTINCT FROM {picked}"),
            _ => SQL.null_safe_equal(&own, &picked),
        });
        if column.ty.family() == Family::Float {
            items.push(format!("{} AS bits_{at}", float_bits(&format!("{}.{name}", rows.alias))));
            same_row.push(format!("{} IS NOT DISTINCT FROM s.bits_{at}", float_bits(&own)));
        }
    }
    Pointer { select: "SELECT DISTINCT", items, same_row }
}
