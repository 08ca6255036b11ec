//! Variables, work tables and exact comparison on DuckDB.

use super::{DUCKDB as SQL, DuckDb, macros};
use crate::dialect::writer::{Rewritten, RowCounter, StatementSyntax, Variable};
use crate::dialect::{all_of, lines, one_batch};
use crate::model::{Column, InputValue, Name, SqlType};

impl StatementSyntax for DuckDb {
    fn differs(&self, columns: &[&Column]) -> String {
        let differs = |column: &&Column| {
            // A table that someone else made may have a collation that ignores case.
            let collation = if column.ty.is_text() { " COLLATE \"binary\"" } else { "" };
            format!("s.{0}{collation} IS DISTINCT FROM t.{0}{collation}", SQL.quote(&column.name))
        };
        columns.iter().map(differs).collect::<Vec<_>>().join("\nOR ")
    }

    fn after_filling(&self, _: &str, _: &[&Name]) -> String {
        String::new()
    }

    fn row_counter(&self) -> Option<RowCounter> {
        Some(RowCounter::default())
    }

    /// Each group of 64 neighbouring numbers has a bit for each of them, which takes a quarter of the time.
    fn repeated_integers(&self, table: &str, column: &str) -> Option<String> {
        Some(format!(
            "SELECT 1 FROM {table} AS t GROUP BY CAST({column} AS BIGINT) >> 6 \
             HAVING bit_count(bit_or(CAST(1 AS UBIGINT) << CAST({column} & 63 AS UBIGINT))) < count({column})"
        ))
    }

    /// After an update, the next checkpoint writes each column anew for the whole group of rows around it.
    fn rewrite(&self, &Rewritten { target, diff, conditions, values }: &Rewritten) -> Option<String> {
        Some(format!(
            "CREATE TEMP TABLE crono_kept AS\nSELECT t.* EXCLUDE ({}),\n{}\nFROM {target} AS t\nJOIN {diff} AS s ON {};\n{}\n\
             INSERT INTO {target} BY NAME\nSELECT * FROM crono_kept;\n\
             SET VARIABLE \"kept rows\" = (SELECT count(*) FROM crono_kept);\n\
             DROP TABLE crono_kept;\nSELECT getvariable('kept rows');",
            SQL.names(values.iter().map(|(column, _)| *column)),
            lines(values.iter().map(|(column, value)| format!("{value} AS {}", SQL.quote(column)))),
            all_of(conditions),
            SQL.delete_matching(target, diff, conditions),
        ))
    }

    fn present(&self, clock: InputValue) -> &'static str {
        if clock == InputValue::LocalClock { "CAST(now() AS TIMESTAMP)" } else { "make_timestamp(epoch_us(now()))" }
    }

    fn types_as_checked(&self) -> bool {
        false
    }

    fn variable(&self, name: &Name) -> String {
        format!("getvariable({})", SQL.text(name.as_str(), SqlType::LONG_TEXT))
    }

    fn prepare(&self, _: &[Variable], all_sql: &str) -> Vec<String> {
        macros::definitions(all_sql)
    }

    fn assign(&self, variable: &Name, value: &str) -> String {
        format!("SET VARIABLE {} = {value};", SQL.quote(variable))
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

    fn longest_expansion(&self, sql: &str) -> usize {
        macros::longest_call(sql)
    }

    fn clean_up(&self, removals: Vec<String>, variables: &[Variable]) -> Vec<String> {
        let variables = variables.iter().map(|variable| format!("RESET VARIABLE {};", SQL.quote(&variable.name)));
        one_batch(removals.into_iter().chain(variables))
    }
}
