//! Making the staging tables, in a database where that harms nothing.

use anyhow::{Result, ensure};
use crono::__private::{Value, create_table, engine, insert, query};
use crono::Warehouse;
use crono::pipeline::Options;
use crono_core::model::{Engine, Table, TableName, listed, run_table};
use crono_core::project::Project;

/// A load would adopt a table that has its target's name, and change its rows.
pub async fn refuse_existing_tables(warehouse: &mut Warehouse, project: &Project) -> Result<()> {
    // This lists views too, through which a load could write just as well.
    let live = query(warehouse, "SELECT TABLE_SCHEMA, TABLE_NAME FROM INFORMATION_SCHEMA.TABLES").await?;
    let live: Vec<_> = live.iter().map(|row| TableName::new(&row[0].to_string(), &row[1].to_string())).collect();

    let staging = project.catalog.tables().iter().map(|table| table.name.clone());
    let loads = crono::pipeline!().list(&Options::new())?;
    let targets =
        live.iter().filter(|name| loads.iter().any(|load| load.target.eq_ignore_ascii_case(&name.to_string())));
    let log = &project.config.audit.log.0;
    // Crono keeps DuckDB's foreign keys in a table of its own.
    let foreign_keys = (engine(warehouse) == Engine::DuckDb).then(|| TableName::new("crono", "foreign_keys"));
    let existing: Vec<_> = staging
        .chain(targets.cloned())
        .chain([log.clone(), run_table(log).name])
        .chain(foreign_keys)
        .filter(|name| live.contains(name))
        .collect();
    ensure!(
        existing.is_empty(),
        "the demo changed nothing, because the database already has tables that it would create: {}\n\
         help: give --url a new, empty database, or leave --url out to run in memory",
        listed(existing)
    );
    Ok(())
}

pub async fn fill(warehouse: &mut Warehouse, tables: &[Table], contents: &[Vec<Vec<Value>>]) -> Result<()> {
    for (table, rows) in tables.iter().zip(contents) {
        create_table(warehouse, table).await?;
        insert(warehouse, table, rows).await?;
    }
    Ok(())
}
