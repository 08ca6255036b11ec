//! Other writers of the target and of the source.

use crono::chrono::{NaiveDate, TimeDelta};
use crono::{Error, LoadReport};
use crono_core::model::{CompiledLoad, Engine};

use super::fixture::{History, run};
use super::watched::{Verdict, Watched};
use crate::harness::Database;

cases![
    eight_writers_create_everything_once,
    eight_writers_of_one_history_take_turns,
    eight_writers_with_no_key_load_each_row_once,
    a_clock_that_stands_or_steps_back_keeps_periods_in_order,
    the_source_can_change_at_every_step,
    a_change_between_a_check_and_the_copy_is_not_loaded,
    a_lookup_that_is_missing_only_while_it_is_read_loses_no_row,
];

async fn together(db: &mut Database, loads: impl IntoIterator<Item = CompiledLoad>) -> Vec<LoadReport> {
    let mut runs = Vec::new();
    for load in loads {
        let mut warehouse = db.warehouse.try_clone().await.unwrap();
        // On Trino, each commit makes all the rivals that are running start again.
        warehouse.set_retries(7);
        runs.push(async move { run(&mut warehouse, &load).await.unwrap() });
    }
    let reports = tokio::task::JoinSet::from_iter(runs).join_all().await;
    assert_eq!(reports.len(), 8);
    let has_retried = reports.iter().any(|report| report.to_string().contains("retried"));
    assert!(!has_retried || db.engine == Engine::Trino, "{reports:?}");
    reports
}

/// The values of the key's versions, after checking that each period starts where the last ended.
async fn versions(db: &mut Database) -> Vec<String> {
    let periods = "SELECT V, FechaInicioVigencia, FechaFinVigencia FROM dwh.T
        WHERE FechaInicioVigencia < FechaFinVigencia ORDER BY FechaInicioVigencia";
    let rows = db.rows(periods).await;
    assert_eq!(db.rows("SELECT count(*) FROM dwh.T").await, [rows.len().to_string()]);
    let rows: Vec<Vec<&str>> = rows.iter().map(|row| row.split('|').collect()).collect();
    assert!(rows.windows(2).all(|pair| pair[0][2] == pair[1][1]), "{rows:?}");
    assert_eq!(rows.last().unwrap()[2], "9999-12-31");
    rows.iter().map(|row| row[0].to_owned()).collect()
}

fn version(db: &Database, value: i64) -> CompiledLoad {
    db.compile(&format!("MERGE HISTORY dwh.T(Sid) SELECT 1 #K, {value} V"))
}

/// There is no target, no schema and no control table yet.
async fn eight_writers_create_everything_once(db: &mut Database) {
    let reports = together(db, vec![version(db, 5); 8]).await;
    assert_eq!(reports.iter().filter(|report| !report.schema_changes.is_empty()).count(), 1);
    assert_eq!(versions(db).await, ["5"]);
    let log = "SELECT status, inserted, count(*) FROM crono.load_log GROUP BY status, inserted ORDER BY inserted";
    assert_eq!(db.rows(log).await, ["ok|0|7", "ok|1|1"]);
}

async fn eight_writers_of_one_history_take_turns(db: &mut Database) {
    db.run(&version(db, 0)).await;
    together(db, (1..=8).map(|value| version(db, value)).collect::<Vec<_>>()).await;
    let mut values = versions(db).await;
    values.sort();
    assert_eq!(values, ["0", "1", "2", "3", "4", "5", "6", "7", "8"]);
    assert_eq!(db.rows("SELECT count(*) FROM crono.load_log WHERE status = 'ok' AND updated = 1").await, ["8"]);
}

/// No constraint would object here, so only the lock keeps the rows from repeating.
async fn eight_writers_with_no_key_load_each_row_once(db: &mut Database) {
    db.create_tables("CREATE TABLE src.T (K int NOT NULL)").await;
    let load = db.compile(
        "DECLARE @last int = (SELECT max(K) FROM dwh.T) MERGE INCREMENTAL dwh.T SELECT K FROM src.T WHERE K > @last",
    );
    db.fill("src.T", "(1)").await;
    db.run(&load).await;
    db.fill("src.T", "(1), (2), (3)").await;
    together(db, vec![load; 8]).await;
    assert_eq!(db.rows("SELECT K FROM dwh.T ORDER BY K").await, ["1", "2", "3"]);
}

async fn a_clock_that_stands_or_steps_back_keeps_periods_in_order(db: &mut Database) {
    let noon = NaiveDate::from_ymd_opt(2026, 1, 1).unwrap().and_hms_opt(12, 0, 0).unwrap();
    let mut watched = Watched::beside(&db.warehouse).await;
    for (value, hours, is_moved_on) in [(1, 0, false), (2, 0, true), (3, 0, true), (4, -1, true), (5, 1, false)] {
        let clock = async |_: &str| Verdict::Clock(noon + TimeDelta::hours(hours));
        let report = watched.run(&version(db, value), clock).await.unwrap().unwrap();
        assert_eq!(report.warnings.len(), usize::from(is_moved_on), "{report}");
    }
    assert_eq!(versions(db).await, ["1", "2", "3", "4", "5"]);
}

async fn the_source_can_change_at_every_step(db: &mut Database) {
    let mut history = History::start(db).await;
    let (mut watched, load) = (Watched::beside(&db.warehouse).await, history.load.clone());
    let mut loads_with_the_change = 0;
    for changing in 1.. {
        let mut count = 0;
        let change = async |_: &str| {
            count += 1;
            if count == changing {
                history.advance(db).await;
            }
            Verdict::Proceed
        };
        let outcome = watched.run(&load, change).await.unwrap();
        if count < changing {
            return assert!((1..changing - 1).contains(&loads_with_the_change), "{loads_with_the_change} of {count}");
        }
        let newest = format!("SELECT count(*) FROM dwh.T WHERE V = {}", history.generation);
        loads_with_the_change += u32::from(db.rows(&newest).await != ["0"]);
        assert!(history.check(db, &outcome).await, "{outcome:?}");
    }
}

async fn a_change_between_a_check_and_the_copy_is_not_loaded(db: &mut Database) {
    db.create_tables("CREATE TABLE src.T (K int PRIMARY KEY, P int); CREATE TABLE src.Parent (P int PRIMARY KEY)")
        .await;
    db.fill("src.T", "(1, 1), (2, 2)").await;
    let mut watched = Watched::beside(&db.warehouse).await;
    let load = "MERGE CLONE dwh.T SELECT #K FROM src.T MATERIALIZE t JOIN src.Parent p USING P";
    let assertion = "ASSERT EXISTS OR RAISE 'no parent' SELECT P FROM src.Parent WHERE P = 2";
    let in_place = load.replace("MATERIALIZE ", "");
    let texts = [load, &in_place].map(|load| [format!("{load} CHECK SNOWFLAKE"), format!("{assertion} {load}")]);
    for text in texts.concat() {
        let load = db.compile(&text);
        db.fill("src.Parent", "(1), (2)").await;
        db.run(&load).await;
        let remove_parent = async |step: &str| {
            if reads_the_source(step) {
                db.fill("src.Parent", "(1)").await;
            }
            Verdict::Proceed
        };
        let outcome = watched.run(&load, remove_parent).await.unwrap();
        assert_eq!(db.rows("SELECT P FROM src.Parent").await, ["1"]);
        assert_eq!(db.rows("SELECT K FROM dwh.T ORDER BY K").await, ["1", "2"], "{text}");
        match db.engine {
            Engine::DuckDb | Engine::Trino => assert_eq!(outcome.unwrap().unchanged, Some(2)),
            Engine::SqlServer | Engine::Postgres => {
                assert!(matches!(outcome, Err(Error::Snowflake { .. } | Error::Assertion { .. })), "{outcome:?}");
            }
        }
    }
}

/// Under enforced keys the rows are counted, which shows a loss that checks before and after would miss.
async fn a_lookup_that_is_missing_only_while_it_is_read_loses_no_row(db: &mut Database) {
    db.create_tables("CREATE TABLE src.T (K int PRIMARY KEY, P int); CREATE TABLE src.Parent (P int PRIMARY KEY)")
        .await;
    db.fill("src.T", "(1, 1), (2, 2)").await;
    db.fill("src.Parent", "(1), (2)").await;
    let mut watched = Watched::beside(&db.warehouse).await;
    // A key that may be NULL makes every engine copy the source.
    for (table, key) in [("dwh.T", "#K"), ("dwh.Copied", "#K NULL")] {
        let load =
            db.compile(&format!("MERGE CLONE {table} SELECT {key} FROM src.T JOIN src.Parent USING P CHECK SNOWFLAKE"));
        db.run(&load).await;
        let mut changes = 0;
        let reload_parent = async |step: &str| {
            let reads = reads_the_source(step);
            if changes == 1 || changes == 0 && reads {
                db.fill("src.Parent", ["(1)", "(1), (2)"][changes]).await;
                changes += 1;
            }
            Verdict::Proceed
        };
        let report = watched.run(&load, reload_parent).await.unwrap().unwrap();
        assert_eq!((changes, report.source_rows, report.deleted), (2, Some(2), 0), "{table}");
        assert_eq!(db.rows(&format!("SELECT K FROM {table} ORDER BY K")).await, ["1", "2"]);
    }
}

/// Whether the step copies the query's rows to a work table, or diffs them in place.
fn reads_the_source(step: &str) -> bool {
    let fills = |table: &str| step.lines().any(|line| line.starts_with("INSERT INTO") && line.contains(table));
    fills("crono_source") || fills("crono_diff") && !step.contains("crono_source")
}
