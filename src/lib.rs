//! Warehouse loads as compile-checked Rust functions.
//!
//! Write each load in [`crono_merge!`], connect a [`Warehouse`], and call the functions. Each one
//! returns a [`LoadReport`] or an [`Error`], and changes its table wholly or not at all.
//!
//! Or let [`pipeline!`] run all of a crate's loads in order, from a command line of its own.
//!
//! | Feature | Gives |
//! |---|---|
//! | `sqlserver` (default) | SQL Server 2016 and later, and Azure SQL Database |
//! | `postgres` | PostgreSQL 15 and later |
//! | `duckdb` | Embedded DuckDB, linked to its prebuilt library, which the build downloads or takes from `DUCKDB_LIB_DIR` |
//! | `duckdb-bundled` | Embedded DuckDB, compiled from source into the program, to ship one file. It overrides `duckdb` |
//! | `cli` | `Pipeline::cli`, the command line |

// With no engine, nothing can make a session or reach what one does. Trino alone uses none of the help for locks and alterations.
#![cfg_attr(
    not(any(feature = "sqlserver", feature = "postgres", feature = "duckdb")),
    allow(dead_code, unused_imports)
)]
#![warn(missing_docs)]

#[macro_use]
mod call;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
#[cfg(feature = "cli")]
mod cli;
// The drivers' traits are public only through `__private`, so they need no user documentation.
#[allow(missing_docs)]
mod driver;
mod embedded;
mod error;
#[cfg(feature = "internals")]
mod internals;
mod interrupt;
mod parameter;
pub mod pipeline;
mod report;
mod retry;
mod row;
#[macro_use]
mod run;
mod source;
mod testing;
mod value;
mod warehouse;

/// Turns each Crono SQL load into an `async fn`, after checking it against the schema snapshot.
///
/// Each function gains a first parameter, `&mut` [`Warehouse`], and returns
/// `Result<`[`LoadReport`]`, `[`Error`]`>`. Its own parameters are `@name` in the SQL. A later load
/// of the invocation can read an earlier one's target; with `crono_core::build()` as the crate's
/// build script, any load can read any other's.
///
/// ```
/// crono::crono_merge! {
///     /// Territories, with every past version kept.
///     pub async fn dim_territory() {
///         MERGE HISTORY dwh.DimTerritory(TerritorySid)
///         SELECT #TerritoryID, t.Name Territory, c.Name Country
///         FROM staging.SalesTerritory t
///         JOIN staging.CountryRegion c USING CountryRegionCode
///         CHECK SNOWFLAKE
///     }
///
///     pub async fn fact_orders(since: crono::chrono::NaiveDate) {
///         r#"
///         MERGE INCREMENTAL dwh.FactOrders(OrderSid)
///         SELECT #SalesOrderID, iif(OnlineOrderFlag = 1, 'web', 'shop') Channel, SubTotal
///         FROM staging.SalesOrderHeader
///         WHERE OrderDate >= @since  -- a string holds T-SQL's own quotes and comments
///         "#
///     }
/// }
/// ```
///
/// Rust's lexer reads a bare body first, so there strings are `"text"`, comments are `//`, and odd
/// names are `["a-b"]`. The snapshot is `schema.sql` beside `Cargo.toml`, unless `crono.toml` says
/// otherwise.
pub use crono_macros::crono_merge;
/// Turns each Crono SQL query into an `async fn` that returns its rows, and defines their struct.
///
/// A function is written as in [`crono_merge!`]. It returns `Result<Vec<Row>, `[`Error`]`>`, where
/// `-> Vec<Row>` names the struct; without that it is named after the function, as `TopProductsRow`
/// is for `top_products`. Fields are in snake case, and are an `Option` where a column can be NULL.
///
/// ```
/// crono::crono_query! {
///     pub async fn best_sellers(count: i32) -> Vec<Seller> {
///         SELECT TOP (@count) p.Name, count(*) Lines
///         FROM staging.SalesOrderDetail
///         JOIN staging.Product p USING ProductID
///         ORDER BY Lines DESC
///     }
/// }
///
/// async fn show(warehouse: &mut crono::Warehouse) -> Result<(), crono::Error> {
///     for Seller { name, lines } in best_sellers(warehouse, 5).await? {
///         println!("{name}: {lines}");
///     }
///     Ok(())
/// }
/// ```
pub use crono_macros::crono_query;
/// Defines a `pub async fn` for each `.sql` load: write `crono::include_loads!();` in any module.
///
/// It needs a build script that calls `crono_core::build()`, and the loads' folder as `loads` in
/// `crono.toml`. A function is named after its file, in snake case, and is like one of
/// [`crono_merge!`]. Each `DECLARE` with no value is a parameter, and the file's leading comments are
/// its documentation.
pub use crono_macros::include_loads;
/// All the loads of this crate, as a [`Pipeline`](pipeline::Pipeline).
///
/// It needs a build script that calls `crono_core::build()`. With the `cli` feature, a whole program
/// is `fn main() -> std::process::ExitCode { crono::pipeline!().cli() }`.
pub use crono_macros::pipeline;
/// A future of `Result<`[`Warehouse`]`, `[`Error`]`>`: a new DuckDB database in memory, with the snapshot's
/// tables, empty. It needs the feature `duckdb` or `duckdb-bundled`.
///
/// A view is a table there, and a column with a default or a formula is a nullable one, for the test
/// to fill. There are no foreign keys. A source's tables are there too, and are read from there unless
/// [`Warehouse::set_source`] names another place.
///
/// ```no_run
/// # async fn test() -> Result<(), crono::Error> {
/// let mut warehouse = crono::test_warehouse!().await?;
/// warehouse.execute("INSERT INTO staging.CountryRegion VALUES ('ES', 'Spain')").await
/// # }
/// ```
pub use crono_macros::test_warehouse;
pub use error::{Details, Error, Sample};
pub use report::{ChangesOnly, Copied, LoadReport, SchemaChange, TableReport, Warning};
#[cfg(feature = "sqlserver")]
pub use tiberius;
pub use warehouse::Warehouse;
pub use {chrono, rust_decimal, uuid};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/macros.md")]
#[doc = include_str!("../docs/commands.md")]
struct Manual;
