//! Loads of events, unknown members, placeholders, adopted history tables, and reloads of groups.

pub mod adoption;
pub mod feeds;
pub mod groups;
pub mod members;
pub mod memory;
pub mod pipelines;
pub mod timelines;

use crono::Error;
use crono_core::model::CompiledLoad;

use crate::harness::{Database, counts};

const FEED: &str = "CREATE TABLE src.Feed (K int, Day date, Seq int, V varchar(10), Op int)";

const VERSIONS: &str = "SELECT K, V, FechaInicioVigencia, FechaFinVigencia FROM dwh.T ORDER BY K, 3, 4";

impl Database {
    /// Runs the load on a feed that has just these rows, and returns its counts.
    async fn feed(&mut self, load: &CompiledLoad, rows: &str) -> [u64; 5] {
        self.fill("src.Feed", rows).await;
        counts(&self.run(load).await)
    }

    /// The load must refuse these rows, with each of the `|`-separated parts in its message.
    async fn refuses(&mut self, load: &CompiledLoad, rows: &str, parts: &str) -> Error {
        self.fill("src.Feed", rows).await;
        let error = self.refusal(load).await;
        assert!(parts.split('|').all(|part| error.to_string().contains(part)), "{error}");
        error
    }

    /// The query must give these rows, with `; ` between them. A date of January 2025 is written as its day, and the open
    /// end as `open`.
    async fn has(&mut self, query: &str, expected: &str) {
        let rows = self.rows(query).await.join("; ").replace("2025-01-", "").replace("9999-12-31", "open");
        assert_eq!(rows, expected, "{query}");
    }
}
