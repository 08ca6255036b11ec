//! Keeping the demo from harming a database.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use crono::Warehouse;
use crono::pipeline::Options;

crono::crono_query! {
    /// Gives the database's own spelling of a table's name, or NULL if it has no such table. It finds a view too,
    /// through which a load could write just as well. The snapshot lacks the engine's catalog, so `native` reads it.
    async fn find_table(name: &str) -> Vec<FoundTable> {
        r#"
        SELECT native('(
            SELECT min(concat(TABLE_SCHEMA, ''.'', TABLE_NAME))
            FROM INFORMATION_SCHEMA.TABLES
            WHERE lower(concat(TABLE_SCHEMA, ''.'', TABLE_NAME)) = lower(wanted_name)
        )') Spelling nvarchar(300)
        FROM (SELECT @name wanted_name) wanted
        "#
    }
}

/// Refuses a database that has one of the demo's tables, since a load would adopt it and change its rows.
pub async fn refuse_existing_tables(warehouse: &mut Warehouse) -> Result<()> {
    let existing = own_tables(warehouse).await?;
    ensure!(
        existing.is_empty(),
        "the demo changed nothing, because the database already has tables that it would create: {}\n\
         help: give --url a new, empty database, or leave --url out to run in memory",
        existing.join(", ")
    );
    Ok(())
}

/// Drops the demo's tables after a bad file, so that the demo can be run again once that is corrected.
pub async fn remove_own_tables(warehouse: &mut Warehouse) -> Result<()> {
    for table in own_tables(warehouse).await? {
        warehouse.execute(&format!("DROP TABLE {table}")).await?;
    }
    Ok(())
}

async fn own_tables(warehouse: &mut Warehouse) -> Result<Vec<String>> {
    let loads = crono::pipeline!().list(&Options::new())?;
    let used = loads.iter().flat_map(|load| load.reads.iter().chain(&load.targets)).map(String::as_str);
    let records = ["crono.load_log", "crono.load_log_runs", "crono.load_log_objects", "crono.load_log_files"];
    let memories = ["crono.foreign_keys", "crono.dwh_dimprice_events", "crono.dwh_factrefunds_events"];
    let own: BTreeSet<&str> = used.chain(records).chain(memories).collect();
    let mut existing = Vec::new();
    for name in own {
        existing.extend(find_table(warehouse, name).await?.into_iter().filter_map(|table| table.spelling));
    }
    Ok(existing)
}
