//! A log lasts only while a reader needs it.

use crono_core::model::Engine;

use super::shapes::JOINED;
use super::twins::{Twins, WRITERS, reason};
use crate::harness::Database;

cases![a_log_keeps_what_its_slowest_reader_lacks, removing_the_option_leaves_nothing];

const OTHER: &str = "MERGE CLONE dwh.Other CHANGES ONLY SELECT #K, B FROM ods.P";

/// Returns the tables in Crono's schema that serve the option, and a line for each trigger and its function.
async fn objects(db: &mut Database) -> Vec<String> {
    let tables = "SELECT lower(table_name) FROM information_schema.tables WHERE lower(table_schema) = 'crono'";
    let mut objects = db.rows(tables).await;
    objects.retain(|name| ["_changes", "_watched", "_positions"].iter().any(|end| name.ends_with(end)));
    objects.sort();
    objects.extend(match db.engine {
        Engine::Postgres => db.rows("SELECT 'function' FROM pg_proc WHERE proname LIKE 'crono\\_watch%'").await,
        _ => Vec::new(),
    });
    objects
}

async fn triggers(db: &mut Database) -> usize {
    match db.engine {
        Engine::Postgres => db.rows("SELECT 1 FROM pg_trigger WHERE NOT tgisinternal").await.len(),
        Engine::SqlServer => db.rows("SELECT 1 FROM sys.triggers WHERE name LIKE 'crono%'").await.len(),
        Engine::DuckDb | Engine::Trino => 0,
    }
}

async fn a_log_keeps_what_its_slowest_reader_lacks(db: &mut Database) {
    let mut twins = Twins::start(db, JOINED).await;
    let [_, other] = db.compile_all([WRITERS[0], OTHER], &[]);
    db.run(&other).await;
    let logged = "SELECT K FROM crono.ods_P_changes ORDER BY K";
    for key in 1..=2 {
        twins.change(db, &format!("UPDATE src.P SET B = 0 WHERE K = {key}")).await;
        twins.follow(db).await;
    }
    assert_eq!(db.rows(logged).await, ["1", "2"]);
    let report = db.run(&other).await;
    assert_eq!((reason(&report), report.updated), (None, 2));
    twins.write(db, 0).await;
    assert!(db.rows(logged).await.is_empty());
}

async fn removing_the_option_leaves_nothing(db: &mut Database) {
    let mut twins = Twins::start(db, JOINED).await;
    let [_, other, plain] = db.compile_all([WRITERS[0], OTHER, &OTHER.replace("CHANGES ONLY", "")], &[]);
    db.run(&other).await;
    assert!(objects(db).await.contains(&"ods_q_changes".to_owned()));
    assert_eq!(triggers(db).await, if db.engine == Engine::DuckDb { 0 } else { 4 });

    let [.., load] = db.compile_all([WRITERS[0], WRITERS[1], &JOINED.replace("TARGET", "dwh.Short")], &[]);
    db.run(&load).await;
    assert_eq!(objects(db).await[..3], ["load_log_positions", "load_log_watched", "ods_p_changes"]);
    assert!(!objects(db).await.contains(&"ods_q_changes".to_owned()));
    twins.change(db, "UPDATE src.P SET B = 0 WHERE K = 1").await;
    assert_eq!(reason(&db.run(&other).await), None);

    db.run(&plain).await;
    assert_eq!((objects(db).await, triggers(db).await), (Vec::new(), 0));
}
