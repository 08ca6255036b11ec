//! A failure at every step of every strategy.

use crono::Error;
use crono_core::model::{CompiledLoad, Table};

use super::fixture::{HANG, assert_no_work_table};
use super::setting;
use super::watched::{Verdict, Watched};
use crate::harness::Database;

cases![
    every_step_of_every_merge_can_fail,
    every_step_of_every_reload_can_fail,
    every_step_of_every_standard_statement_can_fail,
    every_step_of_a_load_of_events_can_fail,
    every_step_of_a_native_merge_can_fail,
    every_step_of_creating_and_altering_can_fail,
    the_connection_can_break_after_every_step,
    the_future_can_be_dropped_at_every_step,
];

const ROWS: &str = "SELECT #K, V FROM src.T";
const HISTORY: &str = "MERGE HISTORY dwh.T(Sid) CLOSE ABSENT SELECT #K, V FROM src.T";
const CLONE: &str = "MERGE CLONE dwh.T(Sid) SELECT #K, V FROM src.T";

pub fn is_long_run(db: &mut Database) -> bool {
    db.skipped = setting("CRONO_TEST_FAULTS").is_none().then_some("needs CRONO_TEST_FAULTS=1");
    db.skipped.is_none()
}

async fn every_step_of_every_merge_can_fail(db: &mut Database) {
    if !is_long_run(db) {
        return;
    }
    for verb in ["CLONE", "UPSERT", "ALL", "SOFT DELETE", "INCREMENTAL", "HISTORY"] {
        let text = format!("MERGE {verb} dwh.T(Sid) {ROWS}");
        fail_each_step(db, Some(&text), &text, Verdict::Refuse).await;
    }
    fail_each_step(db, Some(HISTORY), HISTORY, Verdict::Refuse).await;
    fail_each_step(db, Some(CLONE), &format!("MERGE UPDATE dwh.T {ROWS}"), Verdict::Refuse).await;
}

async fn every_step_of_every_reload_can_fail(db: &mut Database) {
    for text in [
        "TRUNCATE AND INSERT dwh.T(Sid) SELECT K, V FROM src.T",
        "DELETE AND INSERT dwh.T(Sid) SELECT #K, V FROM src.T",
        "DECLARE @last int = (SELECT max(K) FROM dwh.T) MERGE INCREMENTAL dwh.T(Sid) SELECT K, V FROM src.T WHERE K > @last",
    ] {
        fail_each_step(db, Some(text), text, Verdict::Refuse).await;
    }
    fail_each_step(db, Some(CLONE), "DELETE dwh.T SELECT #K FROM src.T", Verdict::Refuse).await;
}

async fn every_step_of_every_standard_statement_can_fail(db: &mut Database) {
    if !is_long_run(db) {
        return;
    }
    for text in [
        "INSERT INTO dwh.T (K, V) SELECT K + 10, V FROM src.T",
        "UPDATE t SET V = s.V FROM dwh.T t JOIN src.T s ON s.K = t.K",
        "DELETE FROM dwh.T WHERE K = 1",
    ] {
        fail_each_step(db, Some(&format!("MERGE CLONE dwh.T(Sid) NO_AUDIT {ROWS}")), text, Verdict::Refuse).await;
    }
}

async fn every_step_of_a_load_of_events_can_fail(db: &mut Database) {
    let dated = "HISTORY dwh.T(Sid) EFFECTIVE (dateadd(day, V, '2025-01-01')) DELETE WHEN (K = 2) UNKNOWN MEMBER -1";
    let others = [
        "UPSERT dwh.T(Sid) SEQUENCE BY (V) DELETE WHEN (V = 30)",
        "SOFT DELETE dwh.T(Sid) SEQUENCE BY (V) DELETE WHEN (V = 30)",
    ];
    for head in [dated].into_iter().chain(others.into_iter().filter(|_| setting("CRONO_TEST_FAULTS").is_some())) {
        let text = format!("MERGE {head} {ROWS}");
        fail_each_step(db, Some(&text), &text, Verdict::Refuse).await;
    }
}

async fn every_step_of_a_native_merge_can_fail(db: &mut Database) {
    if db.is_babelfish().await {
        db.skipped = Some("Babelfish has no MERGE");
        return;
    }
    let standard = "MERGE INTO dwh.T t USING src.T s ON s.K = t.K WHEN MATCHED THEN UPDATE SET V = s.V";
    fail_each_step(db, Some(CLONE), standard, Verdict::Refuse).await;
    db.config = "apply = 'merge'".to_owned();
    fail_each_step(db, Some(HISTORY), HISTORY, Verdict::Refuse).await;
}

async fn every_step_of_creating_and_altering_can_fail(db: &mut Database) {
    fail_each_step(db, None, HISTORY, Verdict::Refuse).await;
    let wider = HISTORY.replace(", V", ", V, V + 1 W NONUNIQUE");
    let checked = format!("{wider} ASSERT EXISTS OR RAISE 'empty' SELECT K FROM dwh.T");
    fail_each_step(db, Some(HISTORY), &checked, Verdict::Refuse).await;
}

async fn the_connection_can_break_after_every_step(db: &mut Database) {
    fail_each_step(db, Some(HISTORY), HISTORY, Verdict::Cut).await;
}

async fn the_future_can_be_dropped_at_every_step(db: &mut Database) {
    fail_each_step(db, Some(HISTORY), HISTORY, Verdict::Drop).await;
}

/// With `CRONO_TEST_FAULTS=2`, each load meets every kind of fault.
async fn fail_each_step(db: &mut Database, earlier: Option<&str>, text: &str, fault: Verdict) {
    let all = [Verdict::Refuse, Verdict::Cut, Verdict::Drop];
    for kind in all.into_iter().filter(|kind| *kind == fault || setting("CRONO_TEST_FAULTS") > Some(1)) {
        let (load, expected) = prepare(db, earlier, text).await;
        fail_until_loaded(db, &load, kind).await;
        assert_eq!(state(db, &load).await.1, expected, "{text}");
        db.execute("DROP TABLE src.T; DROP TABLE dwh.T; DROP TABLE dwh.Twin").await;
        db.forget_tables();
    }
}

/// Runs `earlier`, and changes the source. Gives the load, and the rows that it leaves undisturbed.
async fn prepare(db: &mut Database, earlier: Option<&str>, text: &str) -> (CompiledLoad, Vec<String>) {
    db.create_tables("CREATE TABLE src.T (K int NOT NULL, V int)").await;
    let [[first, load], [first_twin, twin]] = ["dwh.T", "dwh.Twin"].map(|target| {
        let [earlier, text] = [earlier.unwrap_or(text), text].map(|text| text.replace("dwh.T", target));
        if text.contains("(Sid)") {
            [db.compile(&earlier), db.compile(&text)]
        } else {
            db.compile_all([&earlier, &text], &[])
        }
    });
    db.day(1);
    db.fill("src.T", "(1, 1), (2, 2), (3, 3)").await;
    if earlier.is_some() {
        db.run(&first).await;
        db.run(&first_twin).await;
    }
    db.day(2);
    db.fill("src.T", "(2, 2), (3, 30), (4, 4)").await;
    db.run(&twin).await;
    (load, state(db, &twin).await.1)
}

async fn fail_until_loaded(db: &mut Database, load: &CompiledLoad, fault: Verdict) {
    let before = state(db, load).await;
    db.warehouse.set_lock_timeout(HANG);
    let mut watched = Watched::beside(&db.warehouse).await;
    for failing in 1.. {
        db.execute("DELETE FROM crono.load_log").await;
        match fault {
            // A connection from an earlier call is replaced if it breaks before the transaction begins.
            Verdict::Cut => watched = Watched::beside(&db.warehouse).await,
            // This also makes each run look for the control table, so that all count their steps alike.
            _ => assert_no_work_table(&mut watched.warehouse).await,
        }
        let (mut count, mut failed_step) = (0, None);
        let decide = async |step: &str| {
            count += 1;
            failed_step = failed_step.take().or((count == failing).then(|| step.to_owned()));
            if count == failing { fault } else { Verdict::Proceed }
        };
        let outcome = watched.run(load, decide).await;
        let context = format!("{}, {fault:?} at {failed_step:?}: {outcome:?}", load.strategy);
        let log = db.rows("SELECT status FROM crono.load_log").await;
        match outcome {
            Some(Ok(_) | Err(Error::CommitUnknown { .. })) => {
                assert_eq!(failed_step.as_deref(), (fault == Verdict::Cut).then_some("commit"), "{context}");
                assert!(failing > 8 && state(db, load).await != before, "{context}");
                assert_eq!(log, ["ok"], "{context}");
                return assert_no_work_table(&mut watched.warehouse).await;
            }
            Some(Err(error)) => {
                assert!(error.details().cause().contains("injected_fault"), "{context}");
                assert_eq!(log, ["failed"], "{context}");
            }
            None => assert!(log.is_empty(), "{context}"),
        }
        assert_eq!(state(db, load).await, before, "{context}");
    }
}

/// Returns the target's definition, and the rows of it and of its memory. A failed run uses up surrogates, so those are left out.
async fn state(db: &mut Database, load: &CompiledLoad) -> (Option<Table>, Vec<String>) {
    let Some(table) = db.live_table(load).await else { return (None, Vec::new()) };
    let rows = db.rows(&format!("SELECT * FROM {}", load.target().unwrap().table.name)).await;
    let mut rows: Vec<String> = rows.iter().map(|row| row.split_once('|').unwrap().1.to_owned()).collect();
    if let Some(memory) = load.outputs.iter().find_map(|output| output.maintained()?.memory()) {
        rows.extend(db.rows(&format!("SELECT * FROM {}", memory.table)).await);
    }
    rows.sort();
    (Some(table), rows)
}
