//! Variables, work tables and exact comparison on Trino.

use super::{TRINO as SQL, Trino, macros};
use crate::dialect::one_batch;
use crate::dialect::writer::{
    Passed, ProcedureSyntax, Rewritten, RowCounter, StatementSyntax, TemporaryDefinition, Variable,
};
use crate::model::{Column, Index, InputValue, Name, TableName};
use crate::syntax::Numbering;

impl StatementSyntax for Trino {
    fn after_filling(&self, _: &str, _: &[&Name]) -> String {
        String::new()
    }

    fn row_counter(&self) -> Option<RowCounter> {
        Some(RowCounter::default())
    }

    /// Each group of 64 neighbouring numbers has a bit for each of them, so far fewer rows cross the cluster.
    fn repeated_integers(&self, table: &str, column: &str) -> Option<String> {
        let number = format!("CAST({column} AS bigint)");
        let bit = format!("bitwise_left_shift(BIGINT '1', CAST(bitwise_and({number}, 63) AS integer))");
        Some(format!(
            "SELECT 1 FROM {table} AS t GROUP BY bitwise_right_shift({number}, 6) \
             HAVING bit_count(bitwise_or_agg({bit}), 64) < count({column})"
        ))
    }

    fn rewrite(&self, _: &Rewritten) -> Option<String> {
        None
    }

    fn differs(&self, columns: &[&Column]) -> String {
        let differs = columns.iter().map(|column| format!("s.{0} IS DISTINCT FROM t.{0}", SQL.quote(&column.name)));
        differs.collect::<Vec<_>>().join("\nOR ")
    }

    /// A cluster has no time zone of its own, so its local time is UTC.
    fn present(&self, _: InputValue) -> &'static str {
        "CAST(at_timezone(current_timestamp(6), 'UTC') AS timestamp(6))"
    }

    fn types_as_checked(&self) -> bool {
        false
    }

    fn variable(&self, name: &Name) -> String {
        format!(":{}", SQL.quote(name))
    }

    fn prepare(&self, _: &[Variable], _: &str) -> Vec<String> {
        Vec::new()
    }

    fn assign(&self, variable: &Name, value: &str) -> String {
        format!("SET {} = {value};", self.variable(variable))
    }

    fn read_row_version_horizon(&self, _: &Name, _: Option<&Name>) -> Option<String> {
        None
    }

    fn with_variables(&self, sql: &str, _: &[&Variable]) -> String {
        sql.to_owned()
    }

    fn write_out_helpers(&self, sql: &mut String) {
        *sql = macros::expanded(sql);
    }

    fn assign_with(&self, variable: &Name, with: &str, value: &str, _: &str) -> String {
        self.assign(variable, &format!("({with}SELECT {value})"))
    }

    /// A macro binds its arguments, so it repeats none.
    fn longest_expansion(&self, _: &str) -> usize {
        0
    }

    fn clean_up(&self, removals: Vec<String>, _: &[Variable]) -> Vec<String> {
        one_batch(removals.into_iter())
    }
}

/// The writer refuses a procedure on Trino, so only what a load needs for its unknown member is ever sent.
impl ProcedureSyntax for Trino {
    fn temporary_definition(&self, _: &str, _: Option<Numbering>) -> TemporaryDefinition {
        TemporaryDefinition { before: None, keywords: "CREATE TABLE", identity: " IDENTITY".to_owned(), ending: "" }
    }

    fn temporary_column(&self, column: &Column) -> String {
        format!("{} {}", SQL.quote(&column.name), SQL.type_name(column.ty))
    }

    fn drop_numbering(&self, _: &str) -> Option<String> {
        None
    }

    fn keeps_variables(&self) -> bool {
        false
    }

    fn temporary_index(&self, _: &str, _: &Index, _: String) -> Option<String> {
        None
    }

    fn with_one_null(&self, columns: &[String]) -> String {
        format!("({})", columns.join(", "))
    }

    fn row_identity(&self) -> &'static [&'static str] {
        &[]
    }

    fn overrides_identity(&self) -> &'static str {
        ""
    }

    fn with_given_identities(&self, _: &str, batch: String) -> String {
        batch
    }

    /// The driver numbers new rows from the greatest identity that the table has had.
    fn advance_identity(&self, _: &TableName, _: &Name) -> Option<String> {
        None
    }

    fn call(&self, _: &str, _: &[Passed], _: Option<&Name>) -> Option<String> {
        None
    }
}
