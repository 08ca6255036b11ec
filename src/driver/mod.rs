//! What a load needs of an engine, and a module per engine that provides it.

mod batches;
mod catalog;
mod connecting;
#[cfg(feature = "duckdb")]
mod duckdb;
#[cfg(feature = "postgres")]
mod postgres;
mod queries;
#[cfg(feature = "sqlserver")]
pub mod sqlserver;
mod transactions;
#[cfg(feature = "trino")]
mod trino;
#[cfg(any(feature = "sqlserver", feature = "postgres", feature = "trino"))]
mod url;

use async_trait::async_trait;
use crono_core::model::Engine;

use crate::error::{Details, Error};
pub use batches::{Batch, Batches, Capacity, Outlet};
pub use catalog::{Catalog, Ddl};
pub use connecting::{Access, connector, duckdb_file, engine_of};
pub use queries::{Queries, Rows, cell, insert, unexpected_answer};
#[cfg(feature = "internals")]
pub use transactions::Closing;
pub use transactions::{Lock, Transactions};

/// Opens connections to one database.
#[async_trait]
pub trait Connector: Send + Sync {
    fn engine(&self) -> Engine;

    async fn open(&self) -> Result<Box<dyn Session>, Error>;
}

/// One connection. Dropping it rolls back its transaction and frees its locks.
///
/// No method of these traits has a default, so that a new engine, or a wrapper, must answer each one itself.
pub trait Session: Queries + Catalog + Transactions {
    fn engine(&self) -> Engine;

    /// Returns false once the connection has broken, or its transaction's state is in doubt.
    fn is_usable(&self) -> bool;
}

pub fn misconfigured(cause: impl Into<String>, help: impl Into<String>) -> Error {
    Error::Configuration { details: Details::new(cause, help) }
}
