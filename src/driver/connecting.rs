//! Choosing the driver for a connection string.

use std::sync::Arc;

use crono_core::model::Engine;

use super::{Connector, misconfigured};
use crate::error::Error;

/// What a connection is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
}

fn scheme(url: &str) -> Option<String> {
    url.trim().split_once(':').map(|(scheme, _)| scheme.to_ascii_lowercase()).filter(|scheme| !scheme.contains('='))
}

/// Returns the engine that a connection string is for, or `None` if it names none that Crono knows.
pub fn engine_of(url: &str) -> Option<Engine> {
    let scheme = scheme(url);
    let is_for = |engine: &Engine| match engine {
        // An ADO.NET string has no scheme.
        Engine::SqlServer => scheme.as_deref().map_or(url.contains('='), |it| matches!(it, "sqlserver" | "mssql")),
        Engine::Postgres => matches!(scheme.as_deref(), Some("postgres" | "postgresql")),
        Engine::Trino => matches!(scheme.as_deref(), Some("trino")),
        Engine::DuckDb => matches!(scheme.as_deref(), Some("duckdb")),
    };
    Engine::ALL.into_iter().find(is_for)
}

#[cfg_attr(not(feature = "duckdb"), allow(unused_variables))]
pub async fn connector(url: &str, access: Access) -> Result<Arc<dyn Connector>, Error> {
    let url = url.trim();
    // The text may hold a password, so no part of it is shown.
    let engine = engine_of(url).ok_or_else(|| {
        let help = "write `sqlserver://user:password@host/database`, an ADO.NET string, `postgres://user:password@host/database`, `trino://user@host/catalog`, `duckdb:PATH` or `duckdb::memory:`";
        misconfigured("the connection string names no engine that Crono knows", help)
    })?;
    match engine {
        #[cfg(feature = "sqlserver")]
        Engine::SqlServer => Ok(Arc::new(super::sqlserver::Server::at(url, scheme(url).is_some())?)),
        #[cfg(not(feature = "sqlserver"))]
        Engine::SqlServer => Err(built_without(engine)),
        #[cfg(feature = "duckdb")]
        Engine::DuckDb => Ok(Arc::new(super::duckdb::Database::open(duckdb_file(url), access).await?)),
        #[cfg(not(feature = "duckdb"))]
        Engine::DuckDb => Err(built_without(engine)),
        #[cfg(feature = "postgres")]
        Engine::Postgres => Ok(Arc::new(super::postgres::Server::at(url)?)),
        #[cfg(not(feature = "postgres"))]
        Engine::Postgres => Err(built_without(engine)),
        #[cfg(feature = "trino")]
        Engine::Trino => Ok(Arc::new(super::trino::Cluster::at(url)?)),
        #[cfg(not(feature = "trino"))]
        Engine::Trino => Err(built_without(engine)),
    }
}

#[cfg(not(all(feature = "sqlserver", feature = "duckdb", feature = "postgres", feature = "trino")))]
fn built_without(engine: Engine) -> Error {
    misconfigured(
        format!("this program was built without {engine}"),
        format!("turn on the `{}` feature of the `crono` crate", engine.key()),
    )
}

/// Returns the path in a DuckDB URL, or `None` for a database in memory and for any other URL.
pub fn duckdb_file(url: &str) -> Option<&str> {
    let (_, location) = url.trim().split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("duckdb"))?;
    Some(location.strip_prefix("//").unwrap_or(location)).filter(|location| *location != ":memory:")
}
