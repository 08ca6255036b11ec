//! A history whose every run ends, adds and replaces versions, so that half a run would show.

use std::time::Duration;

use crono::{__private as internals, Error, LoadReport, Warehouse};
use crono_core::model::{CompiledLoad, Engine, Sql};

use crate::harness::Database;

/// A wait that only a lock which is never freed outlasts.
pub const HANG: Duration = Duration::from_secs(120);
const LOAD: &str = "MERGE HISTORY dwh.T(Sid) CLOSE ABSENT SELECT #K, V FROM src.T";
const KEYS: u32 = 20;

pub struct History {
    pub load: CompiledLoad,
    /// Takes the target's lock, and then fails.
    barrier: CompiledLoad,
    /// The `V` of all source rows.
    pub generation: u32,
    loaded: Vec<u32>,
    pub failures: u32,
}

pub async fn run(warehouse: &mut Warehouse, load: &CompiledLoad) -> Result<LoadReport, Error> {
    internals::run(warehouse, load, ("loads.rs", 1), &[]).await
}

impl History {
    /// The target has one generation, and the source the next.
    pub async fn start(db: &mut Database) -> Self {
        db.warehouse.set_lock_timeout(HANG);
        db.create_tables("CREATE TABLE src.T (K int NOT NULL, V int)").await;
        db.fill("src.T", &(0..KEYS).map(|key| format!("({key}, 0)")).collect::<Vec<_>>().join(", ")).await;
        let mut barrier = db.compile(&format!("ASSERT EXISTS OR RAISE 'no' SELECT K FROM src.T WHERE K < 0 {LOAD}"));
        barrier.name = "barrier".to_owned();
        let mut history = Self { load: db.compile(LOAD), barrier, generation: 0, loaded: vec![0], failures: 0 };
        db.run(&history.load).await;
        history.advance(db).await;
        history
    }

    pub async fn advance(&mut self, db: &mut Database) {
        db.execute("UPDATE src.T SET K = K + 1, V = V + 1").await;
        self.generation += 1;
    }

    /// The load, which also runs this SQL once it has written its rows.
    pub fn followed_by(&self, sql: &str) -> CompiledLoad {
        let mut load = self.load.clone();
        load.programs.change(|program| {
            let Some(Sql::Batches(clean_up)) = program.statements.last_mut().map(|it| &mut it.sql) else { panic!() };
            clean_up.insert(0, sql.to_owned());
        });
        load
    }

    /// Checks that the run did what it said. Returns whether it took effect.
    pub async fn check(&mut self, db: &mut Database, outcome: &Result<LoadReport, Error>) -> bool {
        self.failures += u32::from(outcome.as_ref().is_err_and(|error| !matches!(error, Error::CommitUnknown { .. })));
        let took_effect = self.settle(db).await;
        if !matches!(outcome, Err(Error::CommitUnknown { .. })) {
            assert_eq!(took_effect, outcome.is_ok(), "{outcome:?}");
        }
        took_effect
    }

    /// Waits for the target's lock to be free. Then the target must have whole generations only, each
    /// with its control row. If it has a new one, the source moves on, and this returns true.
    pub async fn settle(&mut self, db: &mut Database) -> bool {
        let error = db.refusal(&self.barrier).await;
        assert!(matches!(error, Error::Assertion { .. }), "{error}");
        let latest: u32 = db.rows("SELECT max(V) FROM dwh.T").await[0].parse().unwrap();
        let is_new = self.loaded.last() != Some(&latest);
        self.loaded.extend(is_new.then_some(latest));

        let whole = self.loaded.iter().map(|&value| {
            format!("{value}|{KEYS}|{value}|{}|{}", value + KEYS - 1, if value == latest { KEYS } else { 0 })
        });
        let versions = "SELECT V, count(*), min(K), max(K), count(CASE WHEN FechaFinVigencia > '9000-01-01' THEN 1 END)
            FROM dwh.T GROUP BY V ORDER BY V";
        assert_eq!(db.rows(versions).await, whole.collect::<Vec<_>>());
        let log = "SELECT count(CASE WHEN status = 'ok' THEN 1 END), count(CASE WHEN status = 'failed' THEN 1 END)
            FROM crono.load_log WHERE load_name = 'test_load'";
        assert_eq!(db.rows(log).await, [format!("{}|{}", self.loaded.len(), self.failures)]);
        if is_new {
            self.advance(db).await;
        }
        is_new
    }
}

pub async fn sleeping_statement(db: &mut Database, seconds: u64) -> String {
    let is_babelfish = db.is_babelfish().await;
    match db.engine {
        Engine::DuckDb => format!("SELECT sleep_ms({seconds}000)"),
        // Trino cannot sleep, so it gets work that outlasts the test.
        Engine::Trino => {
            let numbers = "UNNEST(sequence(1, 10000))";
            format!("SELECT max(a * b % c) FROM {numbers} AS x (a), {numbers} AS y (b), {numbers} AS z (c)")
        }
        Engine::SqlServer if !is_babelfish => {
            format!("WAITFOR DELAY '{:02}:{:02}:{:02}'", seconds / 3600, seconds / 60 % 60, seconds % 60)
        }
        Engine::SqlServer | Engine::Postgres => format!("SELECT count(*) FROM pg_sleep({seconds})"),
    }
}

/// This connection has no work table, and on PostgreSQL, which shows them, no other has one.
pub async fn assert_no_work_table(warehouse: &mut Warehouse) {
    let sql = match internals::engine(warehouse) {
        Engine::DuckDb => {
            "SELECT CASE WHEN count(*) > 0 THEN error('a work table is left') END FROM duckdb_tables() WHERE temporary"
        }
        Engine::Trino => {
            "SELECT fail('a work table is left: ' || table_name) FROM information_schema.tables
            WHERE table_schema = 'crono_work' AND table_name <> 'commits'"
        }
        Engine::Postgres => "DO $$ BEGIN ASSERT NOT EXISTS (SELECT FROM pg_class WHERE relpersistence = 't'); END $$",
        Engine::SqlServer => "IF OBJECT_ID('tempdb..#crono_source') IS NOT NULL THROW 50000, 'a work table is left', 1",
    };
    warehouse.execute(sql).await.unwrap();
}
