//! Keeping the demo from harming a database. This uses Crono's hidden support, which is no stable interface.

use anyhow::{Result, ensure};
use crono::__private::query;
use crono::Warehouse;
use crono::pipeline::Options;

/// A load would adopt a table that has its target's name, and change its rows.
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

/// After a bad file, so that the demo can be run again once that is corrected.
pub async fn remove_own_tables(warehouse: &mut Warehouse) -> Result<()> {
    for table in own_tables(warehouse).await? {
        warehouse.execute(&format!("DROP TABLE {table}")).await?;
    }
    Ok(())
}

async fn own_tables(warehouse: &mut Warehouse) -> Result<Vec<String>> {
    let loads = crono::pipeline!().list(&Options::new())?;
    let used = loads.iter().flat_map(|load| load.reads.iter().chain([&load.target])).map(String::as_str);
    let own: Vec<&str> = used.chain(["crono.load_log", "crono.load_log_runs", "crono.foreign_keys"]).collect();
    // This lists views too, through which a load could write just as well.
    let live = query(warehouse, "SELECT TABLE_SCHEMA, TABLE_NAME FROM INFORMATION_SCHEMA.TABLES").await?;
    let live = live.iter().map(|row| format!("{}.{}", row[0], row[1]));
    Ok(live.filter(|name| own.iter().any(|own| own.eq_ignore_ascii_case(name))).collect())
}
