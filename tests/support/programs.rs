//! For tests that drive a real program: a database that it can open, and what it printed.

#[path = "servers.rs"]
pub mod servers;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;
use std::process::{Command, Output};

use crono::__private::{Value, create_table, query};
use crono::Warehouse;
use crono_core::model::Engine;
use crono_core::project::Project;
use libtest_mimic::{Completion, Trial};
use servers::ServerDatabase;
use tempfile::TempDir;
use tokio::runtime::Runtime;

/// An empty database and an empty folder. No connection stays open, since DuckDB admits one process.
pub struct Site {
    pub engine: Engine,
    pub url: String,
    pub runtime: Runtime,
    folder: TempDir,
}

/// Iceberg has no keys, and only the driver casts a value to its column's type.
async fn execute_on_trino(warehouse: &mut Warehouse, batch: &str) -> Result<(), crono::Error> {
    for sql in batch.split(';').map(str::trim).filter(|sql| !sql.is_empty()) {
        match sql.split(' ').next() {
            Some("INSERT" | "UPDATE") => drop(query(warehouse, sql).await?),
            _ => warehouse.execute(&sql.replace(" PRIMARY KEY", "").replace(" ADD ", " ADD COLUMN ")).await?,
        }
    }
    Ok(())
}

impl Site {
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn connect(&self) -> Warehouse {
        self.runtime.block_on(Warehouse::connect(&self.url)).unwrap()
    }

    /// Each a batch of its own.
    pub fn execute(&self, batches: &[&str]) {
        let mut warehouse = self.connect();
        for sql in batches {
            let outcome = match self.engine {
                Engine::Trino => self.runtime.block_on(execute_on_trino(&mut warehouse, sql)),
                Engine::SqlServer | Engine::DuckDb | Engine::Postgres => self.runtime.block_on(warehouse.execute(sql)),
            };
            outcome.unwrap_or_else(|error| panic!("{error}\n{sql}"));
        }
    }

    /// Each row as its values between `|`.
    pub fn rows(&self, sql: &str) -> Vec<String> {
        let rows = self.runtime.block_on(query(&mut self.connect(), sql)).unwrap();
        rows.iter().map(|row| row.iter().map(Value::to_string).collect::<Vec<_>>().join("|")).collect()
    }

    /// The example's staging tables, with one order.
    pub fn stage_the_example(&self) {
        let project = Project::from_text("", include_str!("../../example-pipeline/schema.sql")).unwrap();
        let mut warehouse = self.connect();
        for table in project.catalog.tables() {
            self.runtime.block_on(create_table(&mut warehouse, table)).unwrap();
        }
        drop(warehouse);
        self.execute(&["
            INSERT INTO staging.CountryRegion VALUES ('ES', 'Spain');
            INSERT INTO staging.SalesTerritory VALUES (1, 'North', 'ES');
            INSERT INTO staging.Customer VALUES (11, NULL, 'A11');
            INSERT INTO staging.Product VALUES (101, 'Bell', 5, NULL), (102, 'Lamp', 8, NULL);
            INSERT INTO staging.SpecialOffer VALUES (1, 'None', 0);
            INSERT INTO staging.SalesOrderHeader VALUES (5001, '2025-01-02', NULL, '1', 11, 1, 10);
            INSERT INTO staging.SalesOrderDetail VALUES (5001, 1, 101, 1, 2, 10);"]);
    }
}

/// A trial on each of these engines, which is ignored where that is absent.
pub fn on_engines(name: &str, wanted: &[Engine], case: fn(&Site)) -> Vec<Trial> {
    let trial = |(engine, url): (Engine, Option<String>)| {
        let name = format!("{}::{name}", engine.key());
        let url = url.filter(|_| servers::is_chosen(&name));
        let is_absent = url.is_none();
        let run =
            move || Ok(url.map_or(Completion::ignored_with("the engine is absent"), |url| run(engine, &url, case)));
        Trial::ignorable_test(name, run).with_ignored_flag(is_absent)
    };
    servers::engines().into_iter().filter(|(engine, _)| wanted.contains(engine)).map(trial).collect()
}

pub fn without_engine(name: &str, case: fn()) -> Vec<Trial> {
    vec![Trial::test(name, move || {
        case();
        Ok(())
    })]
}

fn run(engine: Engine, url: &str, case: fn(&Site)) -> Completion {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let folder = TempDir::new().unwrap();
    let server = (engine != Engine::DuckDb).then(|| runtime.block_on(ServerDatabase::create(engine, url)));
    let file = format!("duckdb:{}", folder.path().join("warehouse.duckdb").display());
    let site = Site { engine, url: server.as_ref().map_or(file, |database| database.url.clone()), runtime, folder };
    let outcome = catch_unwind(AssertUnwindSafe(|| case(&site)));
    server.into_iter().for_each(|database| site.runtime.block_on(database.remove()));
    outcome.map_or_else(|panic| resume_unwind(panic), |()| Completion::Completed)
}

pub struct Printed {
    pub out: String,
    pub err: String,
}

/// Runs a program, which must end with this code.
#[track_caller]
pub fn exits(code: i32, command: &mut Command) -> Printed {
    ended(code, command.output().unwrap())
}

#[track_caller]
pub fn ended(code: i32, output: Output) -> Printed {
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(code), "{out}\n{err}");
    Printed { out, err }
}

#[track_caller]
pub fn assert_contains(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
