//! Time-outs, dropped futures and long loads.

use std::time::Duration;

use crono::Error;
use crono_core::model::Engine;
use tokio::time::timeout;

use super::fixture::{HANG, History, assert_no_work_table, run, sleeping_statement};
use super::setting;
use super::watched::{Verdict, Watched};
use crate::harness::Database;

cases![
    a_wait_for_the_targets_lock_times_out,
    a_wait_for_another_transactions_rows_times_out,
    another_target_does_not_wait,
    a_time_out_rolls_back_and_is_logged,
    a_time_out_stops_the_statement_on_the_server,
    a_dropped_future_stops_the_statement_on_the_server,
    a_time_out_ends_a_query_and_a_batch,
    a_commit_that_has_started_outlasts_the_time_out,
    no_driver_time_out_ends_a_long_load,
];

const BRIEF: Duration = Duration::from_millis(200);
/// Far longer than [`HANG`], so that a test ends only if the statement is stopped.
const ENDLESS_SECONDS: u64 = 900;

async fn a_wait_for_the_targets_lock_times_out(db: &mut Database) {
    if db.skips_on(&[Engine::Trino], "Trino has no locks") {
        return;
    }
    let mut history = History::start(db).await;
    let mut holder = Watched::beside(&db.warehouse).await;
    let mut errors = Vec::new();
    let wait_in_vain = async |step: &str| {
        for limit in [Duration::ZERO, BRIEF].into_iter().filter(|_| step == "commit") {
            db.warehouse.set_lock_timeout(limit);
            let mut clone = db.warehouse.try_clone().await.unwrap();
            errors.push(timeout(HANG, run(&mut clone, &history.load)).await.unwrap().unwrap_err());
        }
        if step == "commit" { Verdict::Drop } else { Verdict::Proceed }
    };
    assert!(holder.run(&history.load, wait_in_vain).await.is_none());
    assert!(matches!(errors[..], [Error::LockTimeout { .. }, Error::LockTimeout { .. }]), "{errors:?}");
    assert!(errors[0].details().help().contains("set_lock_timeout"));
    db.warehouse.set_lock_timeout(Duration::MAX);
    history.failures += 2;
    assert!(!history.settle(db).await);
}

async fn a_wait_for_another_transactions_rows_times_out(db: &mut Database) {
    if db.skips_on(&[Engine::DuckDb, Engine::Trino], "it does not wait for rows") {
        return;
    }
    let mut history = History::start(db).await;
    let mut waiter = db.warehouse.try_clone().await.unwrap();
    waiter.set_lock_timeout(BRIEF);
    db.execute("BEGIN TRANSACTION; UPDATE dwh.T SET V = 99").await;
    let outcome = timeout(HANG, run(&mut waiter, &history.load)).await.unwrap();
    db.execute("ROLLBACK").await;
    assert!(matches!(outcome, Err(Error::LockTimeout { .. })), "{outcome:?}");
    history.check(db, &outcome).await;
}

async fn another_target_does_not_wait(db: &mut Database) {
    if db.engine == Engine::DuckDb {
        db.skipped = Some("loads take turns on the whole of a DuckDB database");
        return;
    }
    let history = History::start(db).await;
    let other = db.compile("MERGE CLONE dwh.Other SELECT #K FROM src.T");
    let mut holder = Watched::beside(&db.warehouse).await;
    let load_other = async |step: &str| {
        if step == "commit" {
            db.run(&other).await;
        }
        Verdict::Proceed
    };
    holder.run(&history.load, load_other).await.unwrap().unwrap();
    assert_eq!(db.rows("SELECT count(*) FROM dwh.Other").await, ["20"]);
}

/// Gives a load that sleeps after its writes ever more time, until it is cancelled in that sleep.
async fn time_out_while_sleeping(db: &mut Database, seconds: u64) {
    let mut history = History::start(db).await;
    let sleep = sleeping_statement(db, seconds).await;
    let (mut watched, slow) = (Watched::beside(&db.warehouse).await, history.followed_by(&sleep));
    let (mut limit, mut has_slept) = (BRIEF, false);
    while !has_slept {
        watched.warehouse.execute("").await.unwrap();
        watched.warehouse.set_timeout(Some(limit));
        let note = async |step: &str| {
            has_slept |= step == sleep;
            Verdict::Proceed
        };
        let outcome = watched.run(&slow, note).await.unwrap();
        assert!(matches!(outcome, Err(Error::Timeout { .. })), "{outcome:?}");
        history.check(db, &outcome).await;
        watched.warehouse.set_timeout(None);
        limit *= 2;
    }
    let errors = db.rows("SELECT error FROM crono.load_log WHERE load_name = 'test_load' AND status = 'failed'").await;
    assert!(errors.iter().all(|error| error.contains("time-out")), "{errors:?}");
    assert_no_work_table(&mut watched.warehouse).await;
    let outcome = watched.run(&history.load, async |_| Verdict::Proceed).await.unwrap();
    assert!(history.check(db, &outcome).await);
}

async fn a_time_out_rolls_back_and_is_logged(db: &mut Database) {
    time_out_while_sleeping(db, 8).await;
}

async fn can_stop_statements(db: &mut Database) -> bool {
    db.skipped = db.is_babelfish().await.then_some("Babelfish reads a cancellation only once its statement has ended");
    db.skipped.is_none()
}

async fn a_time_out_stops_the_statement_on_the_server(db: &mut Database) {
    if can_stop_statements(db).await {
        time_out_while_sleeping(db, ENDLESS_SECONDS).await;
    }
}

async fn a_dropped_future_stops_the_statement_on_the_server(db: &mut Database) {
    if !can_stop_statements(db).await {
        return;
    }
    let mut history = History::start(db).await;
    let sleep = sleeping_statement(db, ENDLESS_SECONDS).await;
    let (mut watched, slow) = (Watched::beside(&db.warehouse).await, history.followed_by(&sleep));
    // With no pause, the cancellation races the statement's start.
    for pause in [Duration::ZERO, BRIEF] {
        let asleep = tokio::sync::Notify::new();
        let note = async |step: &str| {
            if step == sleep {
                asleep.notify_one();
            }
            Verdict::Proceed
        };
        tokio::select! {
            outcome = watched.run(&slow, note) => panic!("{outcome:?}"),
            () = async { asleep.notified().await; tokio::time::sleep(pause).await } => {}
        }
        assert!(!history.settle(db).await);
    }
    let outcome = watched.run(&history.load, async |_| Verdict::Proceed).await.unwrap();
    assert!(history.check(db, &outcome).await);
    assert_no_work_table(&mut watched.warehouse).await;
}

async fn a_time_out_ends_a_query_and_a_batch(db: &mut Database) {
    let seconds = if db.is_babelfish().await { 2 } else { ENDLESS_SECONDS };
    let (sleep, mut query) = (sleeping_statement(db, seconds).await, db.compile_query("SELECT 5 V", &[]));
    db.warehouse.set_timeout(Some(BRIEF));
    let outcome = db.warehouse.execute(&sleep).await;
    assert!(matches!(outcome, Err(Error::Timeout { .. })), "{outcome:?}");
    db.warehouse.set_timeout(Some(Duration::MAX));
    assert_eq!(db.fetch(&query).await.unwrap(), ["5"]);

    *crate::harness::select_of(&mut query, db.engine) = sleep.clone();
    db.warehouse.set_timeout(Some(BRIEF));
    let outcome = db.fetch(&query).await;
    assert!(matches!(outcome, Err(Error::Timeout { .. })), "{outcome:?}");
    db.warehouse.set_timeout(None);
    assert_eq!(db.rows("SELECT 5").await, ["5"]);
}

async fn a_commit_that_has_started_outlasts_the_time_out(db: &mut Database) {
    let mut history = History::start(db).await;
    let mut watched = Watched::beside(&db.warehouse).await;
    let (mut limit, mut has_committed) = (BRIEF, false);
    while !has_committed {
        watched.warehouse.set_timeout(None);
        watched.warehouse.execute("").await.unwrap();
        watched.warehouse.set_timeout(Some(limit));
        let delay_commit = async |step: &str| {
            if step == "commit" {
                tokio::time::sleep(limit).await;
                has_committed = true;
            }
            Verdict::Proceed
        };
        let outcome = watched.run(&history.load, delay_commit).await.unwrap();
        assert_eq!(history.check(db, &outcome).await, has_committed, "{outcome:?}");
        assert_eq!(outcome.is_ok(), has_committed, "{outcome:?}");
        limit *= 2;
    }
}

async fn no_driver_time_out_ends_a_long_load(db: &mut Database) {
    if db.skips_on(&[Engine::Trino], "Trino has no statement that sleeps for a given time") {
        return;
    }
    let mut history = History::start(db).await;
    let sleep = sleeping_statement(db, setting("CRONO_TEST_LONG_LOAD_SECONDS").unwrap_or(1)).await;
    if db.engine == Engine::Postgres {
        db.execute("SET statement_timeout = 900").await;
    }
    let outcome = db.try_run(&history.followed_by(&sleep), &[]).await;
    db.warehouse = db.warehouse.try_clone().await.unwrap();
    assert!(outcome.is_ok() && history.check(db, &outcome).await, "{outcome:?}");
}
