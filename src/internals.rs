//! What the `crono` tool, the benchmark and the tests use, through `__private`. Nothing here is a stable interface.

use std::sync::Arc;

use crono_core::model::{Engine, SchemaChange, Table, TableName};

#[cfg(feature = "cli")]
pub use crate::cli::{
    Exit, Missing,
    arguments::{PlacedLoads, parse as parse_arguments},
    connect,
    output::{Output, warn},
};
pub use crate::driver::{
    Batches, Capacity, Catalog, Closing, Connector, Ddl, Lock, Outlet, Queries, Session, Transactions,
};
pub use crate::embedded::{fetch, run};
pub use crate::pipeline::pipeline_of;
use crate::run::objects::{LAST_SURROGATE, Objects, SCHEMA};
pub use crate::source::{SourceAt, open_source};
pub use crate::value::Value;
use crate::{Error, Warehouse};

/// Returns the engine that the warehouse is connected to.
pub fn engine(warehouse: &Warehouse) -> Engine {
    warehouse.engine()
}

/// Later calls use the sessions of what `wrap` makes of the warehouse's connector.
pub fn wrap_connector(warehouse: &mut Warehouse, wrap: impl FnOnce(Arc<dyn Connector>) -> Arc<dyn Connector>) {
    warehouse.connector = wrap(warehouse.connector.clone());
    *warehouse.idle_session() = None;
}

/// Returns the error as if a driver had found it worth a retry.
pub fn transient(error: Error) -> Error {
    error.transient(crate::retry::Transient::Conflict)
}

/// Returns the rows of a query in the engine's own SQL.
pub async fn query(warehouse: &mut Warehouse, sql: &str) -> Result<Vec<Vec<Value>>, Error> {
    warehouse.with_session(async |session| session.batch(sql).await).await
}

/// Returns the table as the live catalog has it, with its foreign keys to the parents that `like` has.
pub async fn describe(warehouse: &mut Warehouse, like: &Table) -> Result<Option<Table>, Error> {
    warehouse.with_session(async |session| session.describe(like).await).await
}

/// Returns what the runs with this control table have listed as their own, apart from schemas.
pub async fn listed_objects(warehouse: &mut Warehouse, control_table: &TableName) -> Result<Vec<TableName>, Error> {
    let objects = warehouse.with_session(async |session| Objects::read(session, control_table).await).await?;
    Ok(objects
        .all
        .into_iter()
        .filter(|object| ![SCHEMA, LAST_SURROGATE].contains(&&*object.kind))
        .map(|object| object.name)
        .collect())
}

/// Creates a table, and its schema if that is missing.
pub async fn create_table(warehouse: &mut Warehouse, table: &Table) -> Result<(), Error> {
    let create = async |session: &mut dyn Session| {
        let dialect = session.engine().dialect();
        let schema = (!session.has_schema(&table.name.schema).await?)
            .then(|| SchemaChange::CreateSchema(table.name.schema.clone()));
        for change in schema.into_iter().chain([SchemaChange::CreateTable(table.clone())]) {
            for sql in dialect.schema_change(table, None, &change) {
                session.batch(&sql).await?;
            }
        }
        Ok(())
    };
    warehouse.with_session(create).await
}
