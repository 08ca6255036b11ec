//! `Warehouse` itself: further connections, the caller's own SQL, and dropped futures.

use std::task::{Context, Poll, Waker};

use crono::{__private as internals, Error, Warehouse};
use crono_core::compile::{Compiler, Definition};
use crono_core::model::Engine;
use crono_core::project::Project;

use crate::harness::Database;

cases![
    runs_that_start_together_take_turns,
    an_error_late_in_a_batch_is_not_lost,
    a_batch_may_be_empty_or_give_any_rows,
    an_open_transaction_is_left_alone,
    a_dropped_future_leaves_the_warehouse_usable,
    a_load_compiled_for_another_engine_says_so,
    a_duckdb_file_is_shared_and_kept,
];

const LOAD: &str = "MERGE HISTORY dwh.T(Sid) SELECT 1 #K, 2 V";

async fn runs_that_start_together_take_turns(db: &mut Database) {
    let loads = [db.compile(LOAD), db.compile(&LOAD.replace("dwh.T", "dwh.Other"))];
    let mut runs = tokio::task::JoinSet::new();
    for load in loads.into_iter().cycle().take(8) {
        let mut warehouse = db.warehouse.try_clone().await.unwrap();
        runs.spawn(async move { internals::run(&mut warehouse, &load, ("", 1), &[]).await.unwrap().inserted });
    }
    assert_eq!(runs.join_all().await.iter().sum::<u64>(), 2);
    assert_eq!(db.rows("SELECT K, V FROM dwh.T").await, ["1|2"]);
    assert_eq!(
        db.rows("SELECT count(*), count(DISTINCT run_id) FROM crono.load_log WHERE status = 'ok'").await,
        ["8|1"]
    );
}

async fn an_error_late_in_a_batch_is_not_lost(db: &mut Database) {
    for batch in ["SELECT 1; SELECT 2; SELECT * FROM missing", "SELECT 1; SELECT 1 % 0; SELECT 3"] {
        assert!(matches!(db.warehouse.execute(batch).await, Err(Error::Database { .. })), "{batch}");
    }
    assert_eq!(db.rows("SELECT 5").await, ["5"]);
}

async fn a_batch_may_be_empty_or_give_any_rows(db: &mut Database) {
    let odd_rows = match db.engine {
        Engine::DuckDb => "SELECT {'a': [1]}, 'infinity'::TIMESTAMP, '10:00:00+02'::TIMETZ, '101'::BIT",
        Engine::Trino => "SELECT ARRAY[1], ROW(1, 'a'), TIME '10:00:00+02:00', nan(), INTERVAL '1' DAY",
        Engine::Postgres => "SELECT ARRAY[1], 'infinity'::timestamp, '10:00:00+02'::timetz, 'NaN'::numeric",
        Engine::SqlServer => "SELECT CAST(1 AS sql_variant), CAST('<a/>' AS xml)",
    };
    for batch in ["", "-- nothing", odd_rows] {
        db.warehouse.execute(batch).await.unwrap_or_else(|error| panic!("{batch}: {error}"));
    }
    assert_eq!(db.rows("SELECT 5").await, ["5"]);
}

async fn an_open_transaction_is_left_alone(db: &mut Database) {
    if db.skips_on(&[Engine::Trino], "Trino has no transactions") {
        return;
    }
    db.create_tables("CREATE TABLE src.T (K int)").await;
    db.execute("BEGIN TRANSACTION; INSERT INTO src.T VALUES (1)").await;
    assert!(matches!(db.refusal(&db.compile(LOAD)).await, Error::Configuration { .. }));
    db.execute("COMMIT").await;
    assert_eq!(db.rows("SELECT K FROM src.T").await, ["1"]);
}

async fn a_dropped_future_leaves_the_warehouse_usable(db: &mut Database) {
    let load = db.compile(LOAD);
    for polls in [1, 4, 16, 32] {
        let mut run = Box::pin(db.try_run(&load, &[]));
        for _ in 0..polls {
            if let Poll::Ready(result) = run.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                result.unwrap();
                break;
            }
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        }
    }
    db.run(&load).await;
    assert_eq!(db.rows("SELECT K, V FROM dwh.T").await, ["1|2"]);
}

async fn a_load_compiled_for_another_engine_says_so(db: &mut Database) {
    let other = if db.engine == Engine::DuckDb { "sqlserver" } else { "duckdb" };
    let project = Project::from_text(&format!("engines = ['{other}']"), "").unwrap();
    let load = Compiler::new(&project).compile(Definition { name: "load", text: LOAD, parameters: &[] }).load.unwrap();
    assert_eq!(
        db.refusal(&load).await.details().help(),
        format!("add \"{}\" to `engines` in crono.toml", db.engine.key())
    );
}

async fn a_duckdb_file_is_shared_and_kept(db: &mut Database) {
    if db.engine != Engine::DuckDb {
        db.skipped = Some("only DuckDB is a file");
        return;
    }
    // Named like the schema, and reached by two paths.
    let folder = tempfile::Builder::new().prefix("it's ").tempdir().unwrap();
    let url = |path: &str| format!("duckdb:{}/{path}", folder.path().display());
    db.warehouse = Warehouse::connect(&url("dwh.duckdb")).await.unwrap();
    let mut second = Warehouse::connect(&url("./dwh.duckdb")).await.unwrap();
    db.run(&db.compile(LOAD)).await;
    second.execute("UPDATE dwh.T SET V = 3").await.unwrap();
    drop(second);
    db.warehouse = Warehouse::connect("duckdb::memory:").await.unwrap();

    // A copy of the file alone has everything, so it was closed and its log merged.
    std::fs::copy(folder.path().join("dwh.duckdb"), folder.path().join("copy.duckdb")).unwrap();
    db.warehouse = Warehouse::connect(&url("copy.duckdb")).await.unwrap();
    assert_eq!(db.rows("SELECT K, V FROM dwh.T").await, ["1|3"]);
    assert!(matches!(Warehouse::connect(&url("missing/dwh.duckdb")).await, Err(Error::Connection { .. })));
}
