//! The database of `test_warehouse!`.

use crono_core::dialect::duckdb::session::{create_scratch_schema, folded_keys};
use crono_core::model::{Column, Engine, Fill, Name, SchemaChange, Table};

use crate::pipeline::unreadable;
use crate::{Error, Warehouse};

/// `tables` is the JSON of the snapshot's tables and views. Their keys follow `collation`, if there is one.
pub async fn test_warehouse(tables: &str, collation: Option<&str>) -> Result<Warehouse, Error> {
    let tables: Vec<Table> = serde_json::from_str(tables).map_err(unreadable)?;
    let mut statements = Vec::new();
    for table in tables.into_iter().map(fillable) {
        let schema = create_scratch_schema(&table.name);
        statements.extend((!statements.contains(&schema)).then_some(schema));
        statements.extend(Engine::DuckDb.dialect().schema_change(
            &table,
            None,
            &SchemaChange::CreateTable(table.clone()),
        ));
        statements.extend(collation.into_iter().flat_map(|name| folded_keys(&table, &Name::new(name))));
    }
    let mut warehouse = Warehouse::connect("duckdb::memory:").await?;
    warehouse.execute(&statements.join("\n")).await?;
    warehouse.locations.stand_in = Some(warehouse.connector.clone());
    Ok(warehouse)
}

/// A snapshot does not keep the expressions by which columns fill themselves.
fn fillable(table: Table) -> Table {
    let plain = |column: Column| match column.fill {
        Fill::Default | Fill::Computed => Column { fill: Fill::Nothing, nullable: true, ..column },
        Fill::Nothing | Fill::Identity => column,
    };
    Table { columns: table.columns.into_iter().map(plain).collect(), foreign_keys: Vec::new(), ..table }
}
