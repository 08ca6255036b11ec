//! Starting again after a conflict, and never after a commit with no answer.

use std::time::Duration;

use crono::Error;
use crono_core::model::Engine;

use super::fixture::{History, run};
use super::watched::{Verdict, Watched};
use crate::harness::Database;

cases![
    a_real_deadlock_is_retried,
    a_real_write_conflict_is_retried,
    a_refused_commit_and_a_failover_are_retried,
    retries_are_bounded,
    a_commit_with_no_answer_is_never_retried,
];

async fn a_real_deadlock_is_retried(db: &mut Database) {
    // The load is to be the victim. Babelfish chooses whoever waits second, once the first has waited a second.
    let is_babelfish = db.is_babelfish().await;
    let (priority, pause) = match db.engine {
        Engine::DuckDb => return db.skipped = Some("DuckDB does not wait for rows"),
        Engine::Trino => return db.skipped = Some("Trino has no locks"),
        Engine::Postgres => ("SET deadlock_timeout = '60s'", 200),
        Engine::SqlServer if is_babelfish => ("", 3000),
        Engine::SqlServer => ("SET DEADLOCK_PRIORITY HIGH", 200),
    };
    let mut history = History::start(db).await;
    db.create_tables("CREATE TABLE src.Other (V int)").await;
    db.fill("src.Other", "(0)").await;
    let touch = "UPDATE src.Other SET V = V + 1";
    let (mut watched, mut rival) = (Watched::beside(&db.warehouse).await, db.warehouse.try_clone().await.unwrap());
    rival.execute(priority).await.unwrap();
    rival.execute(&format!("BEGIN TRANSACTION; {touch}")).await.unwrap();
    let (mut rival, mut task) = (Some(rival), None);
    let close_the_circle = async |step: &str| {
        if let Some(mut rival) = rival.take_if(|_| step == touch) {
            task = Some(tokio::spawn(async move { rival.execute("UPDATE dwh.T SET V = V; COMMIT").await }));
            tokio::time::sleep(Duration::from_millis(pause)).await;
        }
        Verdict::Proceed
    };
    let outcome = watched.run(&history.followed_by(touch), close_the_circle).await.unwrap();
    task.unwrap().await.unwrap().unwrap();
    assert!(history.check(db, &outcome).await, "{outcome:?}");
    let warnings = outcome.unwrap().warnings;
    assert!(matches!(&warnings[..], [only] if only.to_string().contains("deadlock")), "{warnings:?}");
    assert_eq!(db.rows("SELECT V FROM src.Other").await, ["2"]);
}

async fn a_real_write_conflict_is_retried(db: &mut Database) {
    if db.engine != Engine::DuckDb {
        db.skipped = Some("a server waits for the other writer");
        return;
    }
    let mut history = History::start(db).await;
    let mut watched = Watched::beside(&db.warehouse).await;
    db.execute("BEGIN; UPDATE dwh.T SET FechaFinVigencia = '2000-01-01'").await;
    let mut attempts = 0;
    let give_way = async |step: &str| {
        attempts += u32::from(step == "begin");
        if step == "begin" && attempts == 2 {
            db.execute("ROLLBACK").await;
        }
        Verdict::Proceed
    };
    let outcome = watched.run(&history.load, give_way).await.unwrap();
    assert_eq!(outcome.as_ref().unwrap().warnings.len(), 1);
    assert!(history.check(db, &outcome).await);
}

async fn a_refused_commit_and_a_failover_are_retried(db: &mut Database) {
    let mut history = History::start(db).await;
    let mut watched = Watched::beside(&db.warehouse).await;
    let last_statement = "SELECT 7";
    let mut faults = vec![("commit", Verdict::Conflict), (last_statement, Verdict::Failover)];
    let decide = async |step: &str| faults.pop_if(|(at, _)| *at == step).map_or(Verdict::Proceed, |(_, fault)| fault);
    let outcome = watched.run(&history.followed_by(last_statement), decide).await.unwrap();
    assert!(history.check(db, &outcome).await, "{outcome:?}");
    let report = outcome.unwrap();
    assert_eq!((report.inserted, report.updated, report.deleted, report.warnings.len()), (1, 19, 1, 2));
    assert!(report.warnings[1].to_string().starts_with("attempt 2 failed and was retried"), "{report}");
}

async fn retries_are_bounded(db: &mut Database) {
    let mut history = History::start(db).await;
    for retries in [0, 2] {
        db.warehouse.set_retries(retries);
        let (mut watched, mut attempts) = (Watched::beside(&db.warehouse).await, 0);
        let always_conflict = async |step: &str| {
            attempts += u32::from(step == "commit");
            if step == "commit" { Verdict::Conflict } else { Verdict::Proceed }
        };
        let outcome = watched.run(&history.load, always_conflict).await.unwrap();
        assert!(!history.check(db, &outcome).await);
        assert_eq!(attempts, retries + 1);
        assert_eq!(outcome.unwrap_err().to_string().contains("the last of 3 attempts"), retries == 2);
    }
    let outcome = run(&mut db.warehouse, &history.load).await;
    assert!(history.check(db, &outcome).await);
}

async fn a_commit_with_no_answer_is_never_retried(db: &mut Database) {
    let mut history = History::start(db).await;
    let mut watched = Watched::beside(&db.warehouse).await;
    let decide = async |step: &str| if step == "commit" { Verdict::Failover } else { Verdict::Proceed };
    let outcome = watched.run(&history.load, decide).await.unwrap();
    assert!(history.check(db, &outcome).await);
    let Err(Error::CommitUnknown { details, .. }) = outcome else { panic!("{outcome:?}") };
    let run_id = db.rows("SELECT DISTINCT run_id FROM crono.load_log").await.remove(0);
    assert!(
        details.help().contains("crono.load_log") && details.help().contains(&run_id.to_lowercase()),
        "{details:?}"
    );
    assert_eq!(details.help().contains("`upkeep`"), db.engine == Engine::Trino, "{details:?}");
}
