//! Changing a table in T-SQL.

use super::{SQL_SERVER as SQL, SqlServer};
use crate::dialect::writer::{ActionReport, Affected, ChangeSyntax, SelfMatch};
use crate::dialect::{lines, where_clause};
use crate::model::{Effect, Name};

impl ChangeSyntax for SqlServer {
    fn update(&self, rows: &Affected, settings: &[(&Name, Option<String>)]) -> String {
        let setting = |(column, value): &(&Name, Option<String>)| {
            format!("{} = {}", SQL.quote(column), value.as_deref().unwrap_or("DEFAULT"))
        };
        format!(
            "UPDATE{} {} SET\n{}{}\n{}",
            rows.top,
            rows.alias,
            lines(settings.iter().map(setting)),
            rows.output,
            picking(rows)
        )
    }

    fn delete(&self, rows: &Affected) -> String {
        format!("DELETE{} {}{}\n{}", rows.top, rows.alias, rows.output, picking(rows))
    }

    fn truncate(&self, table: &str) -> String {
        format!("SELECT COUNT_BIG(*) FROM {table} WITH (TABLOCKX, HOLDLOCK);\nTRUNCATE TABLE {table};")
    }

    fn row_count(&self) -> &'static str {
        "\nSELECT ROWCOUNT_BIG();"
    }

    /// `OUTPUT` with no `INTO` fails on a table that has a trigger.
    fn action_report(&self) -> ActionReport {
        ActionReport {
            before: Some("CREATE TABLE #crono_actions ([action] nvarchar(10) NOT NULL);".to_owned()),
            clause: "\nOUTPUT $action INTO #crono_actions ([action])",
            after: "\nSELECT [action], COUNT_BIG(*) FROM #crono_actions GROUP BY [action];\nDROP TABLE #crono_actions;",
        }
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

fn picking(rows: &Affected) -> String {
    let from = rows.from.clone().unwrap_or_else(|| format!("{} AS {}", rows.table, rows.alias));
    format!("FROM {from}{}", where_clause(&rows.conditions))
}
