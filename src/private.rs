//! What expansions and this workspace's own tests call. Nothing here is a stable interface.

use std::sync::{Arc, OnceLock};

use crono_core::model::{CompiledLoad, CompiledQuery, Engine, SchemaChange, Table};

#[cfg(feature = "cli")]
pub use crate::cli::{
    Exit, Missing,
    arguments::{PlacedLoads, parse as parse_arguments},
    connect,
    output::{Output, warn},
};
#[cfg(feature = "sqlserver")]
pub use crate::driver::sqlserver::IntoConfig;
pub use crate::driver::{Batches, Capacity, Closing, Connector, Ddl, Outlet, Session};
use crate::error::{Details, Origin};
pub use crate::parameter::Parameter;
pub use crate::pipeline::{embedded_pipeline, pipeline_of};
pub use crate::row::{Cells, Field};
pub use crate::source::{SourceAt, open_source};
pub use crate::testing::test_warehouse;
pub use crate::value::Value;
use crate::{Error, LoadReport, Warehouse, run};
pub use serde;

pub type Load = Embedded<CompiledLoad>;
pub type Query = Embedded<CompiledQuery>;

/// A compiled function as an expansion embeds it.
pub struct Embedded<T> {
    json: &'static str,
    location: (&'static str, u32),
    decoded: OnceLock<Result<T, String>>,
}

impl<T: serde::de::DeserializeOwned> Embedded<T> {
    pub const fn new(json: &'static str, file: &'static str, line: u32) -> Self {
        Self { json, location: (file, line), decoded: OnceLock::new() }
    }

    fn decoded(&self) -> Result<&T, Error> {
        let decoded = self.decoded.get_or_init(|| serde_json::from_str(self.json).map_err(|error| error.to_string()));
        decoded.as_ref().map_err(|reason| {
            let cause = format!("the function at {}:{} cannot be read: {reason}", self.location.0, self.location.1);
            Error::Configuration {
                details: Details::new(cause, "build it with the same version of `crono` and `crono-macros`"),
            }
        })
    }
}

impl Load {
    pub async fn run(&self, warehouse: &mut Warehouse, arguments: Vec<Value>) -> Result<LoadReport, Error> {
        run(warehouse, self.decoded()?, self.location, &arguments).await
    }
}

impl Query {
    pub async fn run<Row>(
        &self,
        warehouse: &mut Warehouse,
        arguments: Vec<Value>,
        read: fn(&mut Cells) -> Result<Row, Error>,
    ) -> Result<Vec<Row>, Error> {
        let (query, (file, line)) = (self.decoded()?, self.location);
        let rows = fetch(warehouse, query, self.location, &arguments).await?;
        let rows: Result<Vec<Row>, Error> =
            rows.into_iter().map(|row| read(&mut Cells::new(&query.columns, row))).collect();
        rows.map_err(|error| error.raised_by(Origin { load: query.name.clone(), file: file.to_owned(), line }))
    }
}

pub async fn run(
    warehouse: &mut Warehouse,
    load: &CompiledLoad,
    (file, line): (&str, u32),
    arguments: &[Value],
) -> Result<LoadReport, Error> {
    // Boxed, so that a pipeline's own future stays small however many loads it awaits.
    let occasion = run::Occasion::of(warehouse);
    let result = Box::pin(run::run(warehouse, load, arguments, &occasion)).await;
    result.map_err(|error| error.raised_by(Origin { load: load.name.clone(), file: file.to_owned(), line }))
}

pub async fn fetch(
    warehouse: &mut Warehouse,
    query: &CompiledQuery,
    (file, line): (&str, u32),
    arguments: &[Value],
) -> Result<Vec<Vec<Value>>, Error> {
    let result = Box::pin(run::fetch(warehouse, query, arguments)).await;
    result.map_err(|error| error.raised_by(Origin { load: query.name.clone(), file: file.to_owned(), line }))
}

pub fn engine(warehouse: &Warehouse) -> Engine {
    warehouse.engine()
}

/// Later calls use the sessions of what `wrap` makes of the warehouse's connector.
pub fn wrap_connector(warehouse: &mut Warehouse, wrap: impl FnOnce(Arc<dyn Connector>) -> Arc<dyn Connector>) {
    warehouse.connector = wrap(warehouse.connector.clone());
    *warehouse.idle_session() = None;
}

/// The error, as if a driver had found it worth a retry.
pub fn transient(error: Error) -> Error {
    error.transient(crate::retry::Transient::Conflict)
}

/// The rows of a query in the engine's own SQL.
pub async fn query(warehouse: &mut Warehouse, sql: &str) -> Result<Vec<Vec<Value>>, Error> {
    warehouse.with_session(async |session| session.batch(sql).await).await
}

/// The table as the live catalog has it, with its foreign keys to the parents that `like` has.
pub async fn describe(warehouse: &mut Warehouse, like: &Table) -> Result<Option<Table>, Error> {
    warehouse.with_session(async |session| session.describe(like).await).await
}

/// Creates a table, and its schema if that is missing.
pub async fn create_table(warehouse: &mut Warehouse, table: &Table) -> Result<(), Error> {
    let create = async |session: &mut dyn crate::driver::Session| {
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
