//! A statement that changes other rows than the diff counted fails its load.

use crono_core::model::Engine;

use crate::faults::watched::{Verdict, Watched};
use crate::harness::{Database, counts};
use crate::sources::assert_says;

cases![
    a_trigger_that_discards_rows_fails_the_load,
    a_standard_merge_reports_no_discarded_row,
    a_row_that_another_writer_deletes_fails_the_load,
    a_trigger_that_replaces_a_statement_must_do_its_work,
    a_trigger_that_replaces_an_update_must_make_it,
    an_audit_trigger_changes_no_count,
];

/// Makes the table discard each such change of key 1.
async fn discard(db: &mut Database, event: &str) {
    let row = if event == "DELETE" { "OLD" } else { "NEW" };
    db.execute(&format!(
        "CREATE OR REPLACE FUNCTION discard() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
         CREATE TRIGGER discard BEFORE {event} ON dwh.T FOR EACH ROW WHEN ({row}.K = 1) EXECUTE FUNCTION discard()"
    ))
    .await;
}

async fn a_trigger_that_discards_rows_fails_the_load(db: &mut Database) {
    if db.engine != Engine::Postgres {
        return db.skipped = Some("only on PostgreSQL can a trigger discard a row");
    }
    let (both, changed, second) = ("(1, 1), (2, 2)", "(1, 9), (2, 9)", "(2, 2)");
    db.replace_source("K int PRIMARY KEY, V int", "").await;
    for (head, option, event, before, after) in [
        ("MERGE HISTORY dwh.T(Sid) CLOSE ABSENT", "", "INSERT", both, changed),
        ("MERGE HISTORY dwh.T(Sid) CLOSE ABSENT", "", "UPDATE", both, second),
        ("MERGE HISTORY dwh.T(Sid)", "OVERWRITE", "UPDATE", both, changed),
        ("MERGE CLONE dwh.T", "", "INSERT", "", both),
        ("MERGE CLONE dwh.T", "", "INSERT", second, "(1, 1), (3, 3)"),
        ("MERGE CLONE dwh.T", "", "UPDATE", both, changed),
        ("MERGE CLONE dwh.T", "", "DELETE", both, second),
        ("MERGE SOFT DELETE dwh.T", "", "UPDATE", both, second),
        ("TRUNCATE AND INSERT dwh.T", "", "DELETE", both, second),
        ("INSERT OVERWRITE dwh.T", "", "INSERT", both, both),
    ] {
        for config in ["", "apply = 'merge'"] {
            db.config = config.to_owned();
            let load = db.compile(&format!("{head} SELECT #K, V {option} FROM src.T"));
            db.fill("src.T", before).await;
            db.run(&load).await;
            let rows = db.rows("SELECT * FROM dwh.T ORDER BY 1").await;
            discard(db, event).await;
            db.fill("src.T", after).await;
            let error = db.try_run(&load, &[]).await.expect_err(&format!("{head}, {event}, {config}"));
            assert_says(&error, &["changed", "trigger"]);
            assert_eq!(db.rows("SELECT * FROM dwh.T ORDER BY 1").await, rows);
            db.execute("DROP TRIGGER discard ON dwh.T").await;
            db.run(&load).await;
            db.execute("DROP TABLE dwh.T").await;
        }
    }
}

async fn a_standard_merge_reports_no_discarded_row(db: &mut Database) {
    if db.engine != Engine::Postgres {
        return db.skipped = Some("only on PostgreSQL can a trigger discard a row");
    }
    db.replace_source("K int, V int", "(1, 1), (2, 2)").await;
    db.create_tables("CREATE TABLE dwh.T (K int, V int)").await;
    discard(db, "INSERT").await;
    let load = db.compile(
        "MERGE INTO dwh.T t USING src.T s ON s.K = t.K
         WHEN MATCHED THEN UPDATE SET V = s.V WHEN NOT MATCHED THEN INSERT VALUES (s.K, s.V);",
    );
    assert_eq!(db.run(&load).await.inserted, 1);
    assert_says(&db.refusal(&load).await, &["acted on 2 rows, but PostgreSQL changed 1"]);
}

async fn a_row_that_another_writer_deletes_fails_the_load(db: &mut Database) {
    if db.skips_on(&[Engine::DuckDb, Engine::Trino], "a load there sees no other writer") {
        return;
    }
    db.replace_source("K int PRIMARY KEY, V int", "(1, 1), (2, 2)").await;
    let load = db.compile("MERGE CLONE dwh.T SELECT #K, V FROM src.T");
    db.run(&load).await;
    db.fill("src.T", "(1, 9), (2, 2)").await;
    let mut watched = Watched::beside(&db.warehouse).await;
    let delete_first = async |step: &str| {
        if step.contains("UPDATE ") && step.contains("crono_diff") {
            db.execute("DELETE FROM dwh.T WHERE K = 1").await;
        }
        Verdict::Proceed
    };
    let error = watched.run(&load, delete_first).await.unwrap().unwrap_err();
    assert_says(&error, &["should have changed 1 row of dwh.T, but it changed 0", "run the load again"]);
    assert_eq!(counts(&db.run(&load).await), [1, 0, 0, 1, 0]);
}

async fn a_trigger_that_replaces_a_statement_must_do_its_work(db: &mut Database) {
    if db.engine != Engine::SqlServer {
        return db.skipped = Some("only on SQL Server can a table have an `INSTEAD OF` trigger");
    }
    db.replace_source("K int PRIMARY KEY", "(1), (2)").await;
    let load = db.compile("MERGE CLONE dwh.T NO_AUDIT SELECT #K FROM src.T");
    db.run(&load).await;
    let body = "INSERT INTO dwh.T (K) SELECT K FROM inserted WHERE K < 9";
    db.execute(&format!("CREATE TRIGGER dwh.sift ON dwh.T INSTEAD OF INSERT AS BEGIN {body}; END")).await;
    db.fill("src.T", "(1), (3), (9)").await;
    assert_says(&db.refusal(&load).await, &["should have changed 2 rows of dwh.T, but it changed 1"]);
    db.fill("src.T", "(1), (3)").await;
    assert_eq!(counts(&db.run(&load).await), [1, 0, 1, 1, 0]);
}

async fn a_trigger_that_replaces_an_update_must_make_it(db: &mut Database) {
    if db.engine != Engine::SqlServer {
        return db.skipped = Some("only on SQL Server can a table have an `INSTEAD OF` trigger");
    }
    db.replace_source("K int PRIMARY KEY, V int", "(1, 1), (2, 2)").await;
    let load = db.compile("MERGE CLONE dwh.T NO_AUDIT SELECT #K, V FROM src.T");
    db.run(&load).await;
    let body = "UPDATE t SET V = i.V FROM dwh.T t JOIN inserted i ON i.K = t.K WHERE i.V < 9";
    db.execute(&format!("CREATE TRIGGER dwh.sift ON dwh.T INSTEAD OF UPDATE AS BEGIN {body}; END")).await;
    db.fill("src.T", "(1, 5), (2, 9)").await;
    assert_says(&db.refusal(&load).await, &["should have changed 2 rows of dwh.T, but it changed 1"]);
    db.fill("src.T", "(1, 5), (2, 6)").await;
    assert_eq!(counts(&db.run(&load).await), [0, 2, 0, 0, 0]);
}

async fn an_audit_trigger_changes_no_count(db: &mut Database) {
    if db.skips_on(&[Engine::DuckDb, Engine::Trino], "it has no triggers") {
        return;
    }
    db.replace_source("K int PRIMARY KEY, V int", "").await;
    let load = db.compile("MERGE CLONE dwh.T SELECT #K, V FROM src.T");
    db.run(&load).await;
    db.execute("CREATE TABLE dwh.Audit (N int)").await;
    let log = "INSERT INTO dwh.Audit VALUES (1), (2), (3), (4), (5)";
    db.execute(&match db.engine {
        Engine::Postgres => format!(
            "CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN {log}; RETURN coalesce(NEW, OLD); END';
             CREATE TRIGGER audit BEFORE INSERT OR UPDATE OR DELETE ON dwh.T FOR EACH ROW EXECUTE FUNCTION audit()"
        ),
        _ => format!(
            "CREATE TRIGGER dwh.audit_t ON dwh.T AFTER INSERT, UPDATE, DELETE AS BEGIN SET NOCOUNT OFF; {log}; END"
        ),
    })
    .await;
    db.fill("src.T", "(1, 1), (2, 2)").await;
    assert_eq!(counts(&db.run(&load).await), [2, 0, 0, 0, 0]);
    db.fill("src.T", "(2, 9), (3, 3)").await;
    assert_eq!(counts(&db.run(&load).await), [1, 1, 1, 0, 0]);
    assert_eq!(db.rows("SELECT DISTINCT N FROM dwh.Audit").await.len(), 5);
}
