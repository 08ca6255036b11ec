//! Changing a table on PostgreSQL.

use super::{POSTGRES as SQL, Postgres};
use crate::dialect::common::changes::{self, Pointer};
use crate::dialect::writer::{ActionReport, Affected, ChangeSyntax, SelfMatch};
use crate::model::{Effect, Name};

/// The hidden columns that tell a row from all others, those of other partitions too.
pub(super) const ROW_IDENTITY: &[&str] = &["tableoid", "ctid"];

impl ChangeSyntax for Postgres {
    fn update(&self, rows: &Affected, settings: &[(&Name, Option<String>)]) -> String {
        changes::update(SQL, rows, settings, pointer(rows))
    }

    fn delete(&self, rows: &Affected) -> String {
        changes::delete(rows, pointer(rows))
    }

    fn truncate(&self, table: &str) -> String {
        format!("LOCK TABLE {table};\nSELECT count(*) FROM {table};\nTRUNCATE TABLE {table};")
    }

    fn row_count(&self) -> &'static str {
        ""
    }

    fn action_report(&self) -> ActionReport {
        ActionReport { before: None, clause: "", after: "" }
    }

    /// PostgreSQL 15 has no `RETURNING` here. Only a `CASE` is sure to test before it counts.
    fn branch_conditions(&self, conditions: Vec<String>, effect: Effect) -> Vec<String> {
        let counted = format!("nextval('pg_temp.crono_{}') > 0", effect.word().to_lowercase());
        if conditions.is_empty() {
            return vec![counted];
        }
        vec![format!("CASE WHEN {} THEN {counted} END", conditions.join(" AND "))]
    }

    /// PostgreSQL 15 has no `BY SOURCE`. A full join needs one equality that it can hash, and
    /// `OFFSET` keeps the planner from seeing that this one always holds.
    fn self_match(&self, alias: &str, _: bool) -> Option<SelfMatch> {
        Some(SelfMatch {
            row_identity: ROW_IDENTITY,
            found: "SELECT 1 AS found OFFSET 0",
            condition: Some(format!("crono_match.found = num_nonnulls({alias}.ctid)")),
        })
    }

    /// Another writer's update would give a row a new identity, or make a `MERGE` count it twice.
    fn hold_rows(&self, table: &str) -> Option<String> {
        Some(format!("LOCK TABLE {table} IN SHARE ROW EXCLUSIVE MODE;"))
    }
}

fn pointer(rows: &Affected) -> Pointer {
    Pointer {
        select: "SELECT",
        items: ROW_IDENTITY.iter().map(|column| format!("{}.{column} AS row_{column}", rows.alias)).collect(),
        same_row: ROW_IDENTITY.iter().map(|column| format!("t.{column} = s.row_{column}")).collect(),
    }
}
