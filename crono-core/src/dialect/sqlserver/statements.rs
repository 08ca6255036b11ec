//! Variables, work tables and exact comparison in T-SQL.

use super::{SQL_SERVER as SQL, SqlServer};
use crate::dialect::writer::{Rewritten, RowCounter, StatementSyntax, Variable};
use crate::dialect::{indented, lines, one_batch, wrapped};
use crate::model::{Column, InputValue, Name, SqlType};

/// Parameters and `DECLARE`s are evaluated once into this one-row table, since a variable lasts
/// only for its batch.
const VARIABLES: &str = "#crono_variables";

impl StatementSyntax for SqlServer {
    fn differs(&self, columns: &[&Column]) -> String {
        // `EXCEPT` takes NULL for equal to NULL. The groups keep a select list within its limit.
        let group = |columns: &[&Column]| {
            let side = |alias| wrapped(columns.iter().flat_map(|column| SQL.exact_column(alias, column)));
            format!("EXISTS (\n{}\n)", indented(&format!("SELECT {}\nEXCEPT\nSELECT {}", side("s"), side("t"))))
        };
        columns.chunks(400).map(group).collect::<Vec<_>>().join("\nOR ")
    }

    fn after_filling(&self, _: &str, _: &[&Name]) -> String {
        String::new()
    }

    fn row_counter(&self) -> Option<RowCounter> {
        None
    }

    fn rewrite(&self, _: &Rewritten) -> Option<String> {
        None
    }

    fn present(&self, clock: InputValue) -> &'static str {
        if clock == InputValue::LocalClock { "SYSDATETIME()" } else { "SYSUTCDATETIME()" }
    }

    fn types_as_checked(&self) -> bool {
        true
    }

    fn variable(&self, name: &Name) -> String {
        format!("@{name}")
    }

    fn prepare(&self, variables: &[Variable], _: &str) -> Vec<String> {
        if variables.is_empty() {
            return Vec::new();
        }
        let columns: Vec<Column> =
            variables.iter().map(|variable| Column::new(variable.name.clone(), storable(variable.ty), true)).collect();
        vec![SQL.create_work_table(VARIABLES, &columns), format!("INSERT INTO {VARIABLES} DEFAULT VALUES;")]
    }

    fn assign(&self, variable: &Name, value: &str) -> String {
        format!("UPDATE {VARIABLES} SET {} = {value};", SQL.quote(variable))
    }

    fn read_row_version_horizon(&self, variable: &Name, database: Option<&Name>) -> Option<String> {
        let Some(database) = database else { return Some(self.assign(variable, "MIN_ACTIVE_ROWVERSION()")) };
        // The function knows only the database in which it runs.
        Some(format!(
            "DECLARE @horizon binary(8);\n\
             EXEC {}.sys.sp_executesql N'SET @horizon = MIN_ACTIVE_ROWVERSION();', N'@horizon binary(8) OUTPUT', @horizon OUTPUT;\n{}",
            SQL.quote(database),
            self.assign(variable, "@horizon"),
        ))
    }

    fn with_variables(&self, sql: &str, variables: &[&Variable]) -> String {
        if variables.is_empty() {
            return sql.to_owned();
        }
        let declarations =
            wrapped(variables.iter().map(|variable| format!("@{} {}", variable.name, storable(variable.ty))));
        let readings =
            lines(variables.iter().map(|variable| format!("@{} = {}", variable.name, SQL.quote(&variable.name))));
        let readings = if variables.len() == 1 { format!(" {} ", readings.trim()) } else { format!("\n{readings}\n") };
        format!("DECLARE {declarations};\nSELECT{readings}FROM {VARIABLES};\n{sql}")
    }

    fn assign_with(&self, variable: &Name, with: &str, value: &str, options: &str) -> String {
        format!("{with}{}", self.assign(variable, &format!("{value}{options}")))
    }

    fn longest_expansion(&self, _: &str) -> usize {
        0
    }

    fn clean_up(&self, removals: Vec<String>, variables: &[Variable]) -> Vec<String> {
        one_batch(removals.into_iter().chain(variables.first().map(|_| format!("DROP TABLE {VARIABLES};"))))
    }
}

fn storable(ty: SqlType) -> SqlType {
    if ty == SqlType::RowVersion { SqlType::Binary(8) } else { ty }
}
