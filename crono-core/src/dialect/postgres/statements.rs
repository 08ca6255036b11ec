//! Variables, work tables and exact comparison on PostgreSQL.

use super::{POSTGRES as SQL, Postgres, helpers};
use crate::dialect::writer::{Rewritten, RowCounter, StatementSyntax, Variable};
use crate::model::{Column, InputValue, Name};

/// One row, with a column for each variable.
const VARIABLES: &str = "pg_temp.crono_variables";

impl StatementSyntax for Postgres {
    /// Nothing else gathers statistics of a temporary table.
    fn after_filling(&self, work_table: &str, columns: &[&Name]) -> String {
        let columns =
            if columns.is_empty() { String::new() } else { format!(" ({})", SQL.names(columns.iter().copied())) };
        format!("\nANALYZE {work_table}{columns};")
    }

    /// Where the planner expects few rows it loops over a table once for each, and builds no index for that by itself.
    fn index_work_table(&self, work_table: &str, columns: &[Name]) -> String {
        format!("\nCREATE INDEX ON {work_table} ({});", SQL.names(columns))
    }

    /// The next statement may see other rows, so each draws a number as it passes.
    fn row_counter(&self) -> Option<RowCounter> {
        Some(RowCounter {
            before: "CREATE TEMP SEQUENCE crono_rows CACHE 10000;\n",
            test: Some("nextval('pg_temp.crono_rows') > 0"),
            fence: "\nOFFSET 0",
            result: Some("SELECT nextval('pg_temp.crono_rows') - 1;\nDROP SEQUENCE pg_temp.crono_rows;"),
        })
    }

    fn rewrite(&self, _: &Rewritten) -> Option<String> {
        None
    }

    fn differs(&self, columns: &[&Column]) -> String {
        let differs = |column: &&Column| {
            // A table that someone else made may have a collation that ignores case.
            let collation = if column.ty.is_text() { " COLLATE \"C\"" } else { "" };
            format!("s.{0}{collation} IS DISTINCT FROM t.{0}", SQL.quote(&column.name))
        };
        columns.iter().map(differs).collect::<Vec<_>>().join("\nOR ")
    }

    fn present(&self, clock: InputValue) -> &'static str {
        if clock == InputValue::LocalClock {
            "CAST(statement_timestamp() AS timestamp)"
        } else {
            "(statement_timestamp() AT TIME ZONE 'UTC')"
        }
    }

    fn types_as_checked(&self) -> bool {
        false
    }

    fn variable(&self, name: &Name) -> String {
        format!("(SELECT {} FROM {VARIABLES})", SQL.quote(name))
    }

    fn prepare(&self, variables: &[Variable], all_sql: &str) -> Vec<String> {
        let columns: Vec<Column> =
            variables.iter().map(|variable| Column::new(variable.name.clone(), variable.ty, true)).collect();
        let table = (!columns.is_empty()).then(|| {
            format!("{}\nINSERT INTO {VARIABLES} DEFAULT VALUES;", SQL.create_work_table(VARIABLES, &columns))
        });
        helpers::definitions(all_sql).into_iter().chain(table).collect()
    }

    fn assign(&self, variable: &Name, value: &str) -> String {
        format!("UPDATE {VARIABLES} SET {} = {value};", SQL.quote(variable))
    }

    /// Here a row version is plain bytes, which no transaction hands out.
    fn read_row_version_horizon(&self, _: &Name, _: Option<&Name>) -> Option<String> {
        None
    }

    fn with_variables(&self, sql: &str, _: &[&Variable]) -> String {
        sql.to_owned()
    }

    fn assign_with(&self, variable: &Name, with: &str, value: &str, _: &str) -> String {
        self.assign(variable, &format!("({with}SELECT {value})"))
    }

    /// PostgreSQL inlines no function that would repeat a costly argument.
    fn longest_expansion(&self, _: &str) -> usize {
        0
    }

    /// Work tables go with the transaction.
    fn clean_up(&self, _: Vec<String>, _: &[Variable]) -> Vec<String> {
        Vec::new()
    }
}
