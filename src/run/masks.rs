//! Refusing to load the masks that SQL Server shows a login in place of a column's values.

use crono_core::dialect::sqlserver::masks::masked_columns;
use crono_core::model::{Allowance, CompiledLoad, Engine, Name, Output, Table, TableName, listed};

use crate::driver::{Session, unexpected_answer};
use crate::error::{Details, Error};
use crate::value::Value;

/// Checks the warehouse's tables, among them the target, whose keys, watermarks and carried values a load copies.
pub async fn refuse_masks(session: &mut dyn Session, load: &CompiledLoad) -> Result<(), Error> {
    if load.allows(Allowance::Masked) {
        return Ok(());
    }
    for source in load.sources.iter().chain(&load.loaded_sources) {
        refuse_masks_in(session, source).await?;
    }
    for table in load.outputs.iter().filter_map(Output::maintained) {
        let is_copied = |name: &Name| {
            table.key.iter().any(|key| key.name == *name)
                || table.read_columns.contains(name)
                || table.target.keeps_history && !table.loaded_columns.contains(name)
        };
        if !table.key.is_empty() || !table.read_columns.is_empty() {
            refuse(session, &table.target.table.name, is_copied).await?;
        }
    }
    Ok(())
}

/// `table` has just the columns that the load reads.
pub async fn refuse_masks_in(session: &mut dyn Session, table: &Table) -> Result<(), Error> {
    refuse(session, &table.name, |name| table.column(name).is_some()).await
}

async fn refuse(session: &mut dyn Session, table: &TableName, is_read: impl Fn(&Name) -> bool) -> Result<(), Error> {
    let sql = match session.engine() {
        Engine::SqlServer => masked_columns(),
        Engine::DuckDb | Engine::Postgres | Engine::Trino => return Ok(()),
    };
    let mut masked = Vec::new();
    for row in session.query(&sql, &[Value::Text(session.engine().dialect().table(table))]).await? {
        let [is_own, schema, owner, column] = &row[..] else { return Err(unexpected_answer()) };
        // The catalog does not say which of a view's columns a mask reaches.
        if !is_own.is_true() {
            masked.push(format!("{schema}.{owner}.{column} (behind {table})"));
        } else if is_read(&Name::new(column.to_string())) {
            masked.push(format!("{table}.{column}"));
        }
    }
    if masked.is_empty() {
        return Ok(());
    }
    let cause = format!("this login sees masks in place of the values of {}", listed(masked));
    let help = "grant this login `UNMASK`; to load what it sees, write `ALLOW MASKED` at the start of the load";
    Err(Error::SchemaDrift { details: Details::new(cause, help) })
}
