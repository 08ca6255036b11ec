//! Temporary tables, identities and calls in T-SQL.

use super::{SQL_SERVER as SQL, SqlServer, schema};
use crate::dialect::wrapped;
use crate::dialect::writer::{Passed, ProcedureSyntax, StatementSyntax, TemporaryDefinition};
use crate::model::{Column, Fill, Index, Name, TableName};
use crate::syntax::Numbering;

impl ProcedureSyntax for SqlServer {
    fn temporary_definition(&self, _: &str, numbering: Option<Numbering>) -> TemporaryDefinition {
        let identity = numbering.map(|Numbering { first, step }| format!(" IDENTITY({first}, {step})"));
        TemporaryDefinition {
            before: None,
            keywords: "CREATE TABLE",
            identity: identity.unwrap_or_default(),
            ending: "",
        }
    }

    fn temporary_column(&self, column: &Column) -> String {
        schema::work_column(&Column { fill: Fill::Nothing, ..column.clone() })
    }

    fn drop_numbering(&self, _: &str) -> Option<String> {
        None
    }

    /// On Babelfish the name of an index outlasts a rollback, and fails the connection's next run. That of a key does not.
    fn temporary_index(&self, table: &str, index: &Index, creation: String) -> Option<String> {
        Some(match index.is_key() {
            true => format!("ALTER TABLE {table} ADD UNIQUE ({});", SQL.names(&index.columns)),
            false => format!("IF SERVERPROPERTY('Babelfish') IS NULL {creation}"),
        })
    }

    fn with_one_null(&self, columns: &[String]) -> String {
        format!("({})", columns.join(", "))
    }

    fn keeps_variables(&self) -> bool {
        false
    }

    fn row_identity(&self) -> &'static [&'static str] {
        &[]
    }

    fn overrides_identity(&self) -> &'static str {
        ""
    }

    fn with_given_identities(&self, table: &str, batch: String) -> String {
        schema::with_given_identities(table, &batch)
    }

    fn advance_identity(&self, _: &TableName, _: &Name) -> Option<String> {
        None
    }

    /// An argument can only be a constant or a variable, so each gets a variable of the batch.
    fn call(&self, procedure: &str, arguments: &[Passed], result: Option<&Name>) -> Option<String> {
        let (mut before, mut list) = (vec!["DECLARE @crono_result int;".to_owned()], Vec::new());
        let mut after = vec![TRANSACTION_IS_WHOLE.to_owned()];
        for (number, Passed { parameter, value, output }) in (1..).zip(arguments) {
            let (variable, name) =
                (format!("@crono_passed_{number}"), parameter.as_ref().map(|name| format!("@{name} = ")));
            before.extend(value.as_ref().map(|(value, ty)| format!("DECLARE {variable} {ty} = {value};")));
            after.extend(output.as_ref().map(|output| self.assign(output, &variable)));
            let passed = if value.is_some() { &variable } else { "DEFAULT" };
            list.push(format!("{}{passed}{}", name.unwrap_or_default(), if output.is_some() { " OUTPUT" } else { "" }));
        }
        after.extend(result.map(|result| self.assign(result, "@crono_result")));
        let call = format!("EXEC @crono_result = {procedure} {}", wrapped(list));
        Some([before, vec![format!("{};", call.trim_end())], after].concat().join("\n"))
    }
}

/// Later statements would otherwise each commit by themselves.
const TRANSACTION_IS_WHOLE: &str = "IF @@TRANCOUNT <> 1 THROW 50000, 'The procedure has ended the transaction of the load, or has left its own open.', 1;";
