//! A throw-away database, and timing work on it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use crono::__private::{Value, engine, query};
use crono::pipeline::{Options, Pipeline, Progress};
use crono::uuid::Uuid;
use crono::{LoadReport, Warehouse};
use crono_core::model::{Engine, listed};
use tempfile::TempDir;

pub struct Site {
    pub engine: Engine,
    pub url: String,
    pub folder: TempDir,
    /// Empty while another process has the database.
    warehouse: Option<Warehouse>,
    /// To a server's own database, and the name of this one.
    server: Option<(Warehouse, String)>,
}

/// A load's seconds in all, and in each of its steps.
pub struct Timed {
    pub report: LoadReport,
    pub seconds: f64,
    pub steps: BTreeMap<String, f64>,
}

impl Timed {
    pub fn show_steps(&self) {
        let steps = self.steps.iter().filter(|(_, seconds)| **seconds >= 0.001);
        eprintln!("    {}", listed(steps.map(|(step, seconds)| format!("{step} {:.0} ms", seconds * 1000.0))));
    }
}

impl Site {
    pub async fn create(url: &str) -> Result<Self> {
        let folder = TempDir::new()?;
        if url.starts_with("duckdb:") {
            let url = format!("duckdb:{}", folder.path().join("bench.duckdb").display());
            return Ok(Self { engine: Engine::DuckDb, url, folder, warehouse: None, server: None });
        }
        let (mut server, name) =
            (Warehouse::connect(url).await?, format!("crono_bench_{}", &Uuid::new_v4().to_string()[..8]));
        let engine = engine(&server);
        if engine == Engine::Trino {
            // Trino cannot create a catalog, so the benchmark takes one that is empty.
            let schemas = query(
                &mut server,
                "SELECT 1 FROM information_schema.tables WHERE table_schema <> 'information_schema' LIMIT 1",
            )
            .await?;
            ensure!(
                schemas.is_empty(),
                "the catalog has tables\nhelp: name an empty one, since the benchmark drops its schemas"
            );
            return Ok(Self { engine, url: url.to_owned(), folder, warehouse: Some(server), server: None });
        }
        server.execute(&format!("CREATE DATABASE {name}")).await?;
        let separator = if !url.contains("://") {
            ';'
        } else if url.contains('?') {
            '&'
        } else {
            '?'
        };
        let url = format!("{url}{separator}{}={name}", if engine == Engine::Postgres { "dbname" } else { "database" });
        Ok(Self { engine, url, folder, warehouse: None, server: Some((server, name)) })
    }

    pub async fn remove(mut self) -> Result<()> {
        for schema in ["src", "dwh", "crono", "crono_work"]
            .into_iter()
            .filter(|_| self.engine == Engine::Trino)
            .collect::<Vec<_>>()
        {
            self.execute(&format!("DROP SCHEMA IF EXISTS {schema} CASCADE")).await?;
        }
        self.disconnect();
        let force = if self.engine == Engine::Postgres { " (FORCE)" } else { "" };
        let Some((mut server, name)) = self.server else { return Ok(()) };
        tokio::time::sleep(std::time::Duration::from_millis(200)).await;
        Ok(server.execute(&format!("DROP DATABASE {name}{force}")).await?)
    }

    pub fn disconnect(&mut self) {
        self.warehouse = None;
    }

    pub async fn warehouse(&mut self) -> Result<&mut Warehouse> {
        let warehouse = match self.warehouse.take() {
            Some(warehouse) => warehouse,
            None => Warehouse::connect(&self.url).await?,
        };
        Ok(self.warehouse.insert(warehouse))
    }

    pub async fn execute(&mut self, sql: &str) -> Result<()> {
        self.warehouse().await?.execute(sql).await.with_context(|| sql.to_owned())
    }

    pub async fn row(&mut self, sql: &str) -> Result<Vec<String>> {
        let rows = query(self.warehouse().await?, sql).await.with_context(|| sql.to_owned())?;
        Ok(rows.iter().flatten().map(Value::to_string).collect())
    }

    /// Does, off the clock, the upkeep that a server does between two nights.
    pub async fn rest(&mut self, tables: &[&str]) -> Result<()> {
        match self.engine {
            Engine::Postgres => {
                self.execute(&format!("VACUUM (ANALYZE, INDEX_CLEANUP OFF) {}", tables.join(", "))).await
            }
            Engine::DuckDb | Engine::SqlServer | Engine::Trino => self.checkpoint().await,
        }
    }

    /// DuckDB puts off writing its file, which is part of a load's cost.
    async fn checkpoint(&mut self) -> Result<()> {
        if self.engine == Engine::DuckDb { self.execute("CHECKPOINT").await } else { Ok(()) }
    }

    pub async fn time(&mut self, sql: &str) -> Result<f64> {
        let started = Instant::now();
        self.execute(sql).await?;
        self.checkpoint().await?;
        Ok(started.elapsed().as_secs_f64())
    }

    /// From the call of the load's function until it is committed and written.
    pub async fn time_load(&mut self, name: &str) -> Result<Timed> {
        self.time_load_of(&crono::pipeline!(), name).await
    }

    pub async fn time_load_of(&mut self, pipeline: &Pipeline, name: &str) -> Result<Timed> {
        let starts = Arc::new(Mutex::new(Vec::new()));
        let listener = starts.clone();
        let options = Options::new().select(name).on_progress(move |progress| {
            let step = if let Progress::Step { step, .. } = progress { step } else { "" };
            listener.lock().iter_mut().for_each(|starts| starts.push((step.to_owned(), Instant::now())));
        });
        let outcomes = pipeline.run(self.warehouse().await?, &options).await?.into_result()?;
        let report = outcomes.into_iter().find_map(|outcome| outcome.report).context("no load ran")?;
        let ended = Instant::now();
        self.checkpoint().await?;
        let mut steps = BTreeMap::from([("checkpoint".to_owned(), ended.elapsed().as_secs_f64())]);
        let seconds = (report.duration + ended.elapsed()).as_secs_f64();
        for pair in starts.lock().iter().flat_map(|starts| starts.windows(2)).filter(|pair| !pair[0].0.is_empty()) {
            *steps.entry(pair[0].0.clone()).or_default() += (pair[1].1 - pair[0].1).as_secs_f64();
        }
        Ok(Timed { report, seconds, steps })
    }

    /// The same for two tables only if they have the same rows in these values.
    pub async fn fingerprint(&mut self, table: &str, values: &str) -> Result<Vec<String>> {
        let sum = match self.engine {
            Engine::DuckDb => format!("sum(hash({values}))"),
            Engine::Postgres => format!("sum(hash_record_extended(ROW({values}), 0))"),
            Engine::Trino => format!("checksum(ROW({values}))"),
            Engine::SqlServer => {
                format!("sum(CAST(CAST(CAST(HASHBYTES('MD5', CONCAT({values})) AS binary(4)) AS int) AS bigint))")
            }
        };
        self.row(&format!("SELECT count(*), {sum} FROM {table}")).await
    }
}
