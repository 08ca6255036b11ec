//! `--full-refresh` and `--restate`.

use crono::Error;
use crono::pipeline::Options;

use super::{assert_has, deploy, failure, notes, run};
use crate::harness::{Database, counts};

cases![
    a_full_refresh_recomputes_old_rows_and_keeps_their_surrogates,
    a_load_with_no_key_doubles_no_row,
    a_load_with_no_key_keeps_its_surrogates,
    a_partition_at_the_watermark_opens_with_it,
    a_restatement_corrects_current_versions_and_starts_none,
    a_resume_finishes_a_full_refresh,
    what_cannot_be_recomputed_is_refused_before_any_load_starts,
    a_load_that_only_adds_keys_says_that_it_recomputes_nothing,
    a_load_with_no_key_keeps_the_columns_that_it_does_not_fill,
    an_edit_upstream_of_a_watermark_is_told,
    a_restatement_that_failed_is_not_forgotten,
    an_edit_of_the_cursor_of_a_load_with_no_key_doubles_no_row,
    a_refresh_does_not_renew_the_cursor_of_a_reader_with_no_key,
];

const SOURCE: &str = "Id int NOT NULL, V int, Seq int";
const NEWER: &str = "FROM src.T WHERE Seq > (SELECT max(Seq) FROM dwh.T)";

/// Returns the counts of the one load of a pipeline.
async fn backfill(db: &mut Database, text: &str, options: Options) -> [u64; 5] {
    let pipeline = db.pipeline(&[("load", text)]);
    let planned = pipeline.plan(&mut db.warehouse, &options).await.unwrap().remove(0);
    let report = run(db, &pipeline, options).await.into_result().unwrap().remove(0).report.unwrap();
    assert_eq!(
        planned.changes.map(|it| [it.inserted, it.updated, it.deleted]),
        Some([report.inserted, report.updated, report.deleted])
    );
    counts(&report)
}

fn refresh() -> Options {
    Options::new().full_refresh()
}

async fn a_full_refresh_recomputes_old_rows_and_keeps_their_surrogates(db: &mut Database) {
    let load = |head: &str, value: &str| format!("{head} SELECT #Id, {value} V, Seq {NEWER}");
    for (head, rows) in [
        ("MERGE dwh.T(Sid)", &["1|2", "2|0", "3|6"][..]),
        ("MERGE dwh.T(Sid) SEQUENCE BY (Seq)", &["1|2", "2|0", "3|6"]),
        ("DELETE AND INSERT dwh.T GROUP BY (Seq)", &[]),
        ("MERGE HISTORY dwh.T(Sid)", &["1|1", "2|0", "3|3", "4|6", "5|2"]),
    ] {
        db.replace_source(SOURCE, "(1, 1, 1), (2, 0, 2), (3, 3, 3)").await;
        deploy(db, &[("load", &load(head, "V"))]).await;
        let mended = load(head, "V * 2");
        assert_has(&deploy(db, &[("load", &mended)]).await, "older rows of dwh.T were not recomputed");
        assert_eq!(deploy(db, &[("load", &mended)]).await, "");
        assert_eq!(db.rows("SELECT V FROM dwh.T WHERE Id = 1").await, ["1"]);
        backfill(db, &mended, refresh()).await;
        match rows {
            [] => assert_eq!(db.rows("SELECT V FROM dwh.T ORDER BY Id").await, ["2", "0", "6"]),
            _ => assert_eq!(db.rows("SELECT Sid, V FROM dwh.T ORDER BY Sid").await, rows, "{head}"),
        }
        db.execute("DROP TABLE dwh.T").await;
        // DuckDB's sequence outlasts its table.
        db.warehouse.execute("DROP SEQUENCE dwh.T_Sid_sequence").await.ok();
    }
}

async fn a_load_with_no_key_doubles_no_row(db: &mut Database) {
    db.replace_source(SOURCE, "(1, 1, 1), (2, 0, 2), (2, 0, 2), (3, 3, 3), (4, 4, 3), (5, 5, NULL)").await;
    let load = |value: &str| format!("INSERT dwh.T SELECT Id, {value} V, Seq {NEWER}");
    deploy(db, &[("load", &load("V"))]).await;
    assert_eq!(backfill(db, &load("V"), refresh()).await, [0, 0, 0, 6, 0]);
    db.execute("DELETE FROM src.T WHERE Id = 1").await;
    db.execute("INSERT INTO src.T VALUES (6, 6, 4)").await;
    for (cursor, words) in [("Seq", "run the load as usual first"), ("Seq * 1000", "could double rows")] {
        let text = format!(
            "INSERT dwh.T SELECT Id, V, {cursor} Seq FROM src.T s WHERE s.{cursor} > (SELECT max(Seq) FROM dwh.T)"
        );
        assert_has(&failure(db, &db.pipeline(&[("load", &text)]), refresh()).await, words);
    }
    deploy(db, &[("load", &load("V"))]).await;
    assert_eq!(backfill(db, &load("V * 2"), refresh()).await, [2, 2, 2, 2, 0]);
    let rows = "SELECT V FROM dwh.T ORDER BY Id";
    assert_eq!(db.rows(rows).await, ["1", "0", "0", "6", "8", "10", "12"]);

    let shifted = db.pipeline(&[(
        "load",
        "INSERT dwh.T SELECT Id, V, Seq - 1 Seq FROM src.T s WHERE s.Seq - 1 > (SELECT max(Seq) FROM dwh.T)",
    )]);
    db.fill("src.T", "(1, 1, 1)").await;
    assert_has(&failure(db, &shifted, refresh()).await, "could double rows");
    db.fill("src.T", "(3, 3, 3)").await;
    let pipeline = db.pipeline(&[("load", &load("V"))]);
    assert_has(&failure(db, &pipeline, refresh()).await, "would lose rows");
    assert_eq!(db.rows(rows).await.len(), 7);
}

async fn a_load_with_no_key_keeps_its_surrogates(db: &mut Database) {
    db.replace_source(SOURCE, "(1, 1, 1), (2, 0, 2), (3, 0, 2)").await;
    let load = |value: &str| format!("MERGE INCREMENTAL dwh.T(Sid) SELECT Id, {value} V, Seq {NEWER}");
    deploy(db, &[("load", &load("V"))]).await;
    let before = db.rows("SELECT Sid, Id FROM dwh.T ORDER BY Id").await;
    assert_eq!(backfill(db, &load("V * 2"), refresh()).await, [0, 1, 0, 2, 0]);
    let pipeline = db.pipeline(&[("load", &load("V + 1"))]);
    assert_has(&failure(db, &pipeline, refresh()).await, "would take the surrogates");
    assert_eq!(db.rows("SELECT Sid, Id FROM dwh.T ORDER BY Id").await, before);
}

async fn a_partition_at_the_watermark_opens_with_it(db: &mut Database) {
    db.replace_source(SOURCE, "(1, 1, 1), (2, 2, 2)").await;
    let load = |value: &str| {
        format!(
            "DECLARE @last int = (SELECT max(Seq) FROM dwh.T);
        MERGE CLONE dwh.T PARTITION (Seq >= @last) SELECT #Id, {value} V, Seq FROM src.T WHERE Seq >= @last"
        )
    };
    deploy(db, &[("load", &load("V"))]).await;
    assert_eq!(backfill(db, &load("V * 2"), refresh()).await, [0, 2, 0, 0, 0]);
}

async fn a_restatement_corrects_current_versions_and_starts_none(db: &mut Database) {
    for source in ["FROM src.T", NEWER] {
        let load = |value: &str| format!("MERGE HISTORY dwh.T SELECT #Id, {value} V, Seq UNTRACKED {source}");
        db.replace_source(SOURCE, "(1, 1, 1), (2, 0, 1), (3, 3, 1)").await;
        deploy(db, &[("load", &load("V"))]).await;
        db.execute("UPDATE src.T SET V = 5, Seq = 2 WHERE Id = 1").await;
        deploy(db, &[("load", &load("V"))]).await;
        assert_eq!(backfill(db, &load("V * 2"), Options::new().restate()).await, [0, 2, 0, 1, 0]);
        assert_eq!(db.rows("SELECT Id, V FROM dwh.T ORDER BY Id, V").await, ["1|1", "1|10", "2|0", "3|6"]);
        assert_eq!(backfill(db, &load("V * 2"), Options::new()).await[..3], [0; 3]);
        db.execute("DROP TABLE dwh.T").await;
    }
}

async fn a_resume_finishes_a_full_refresh(db: &mut Database) {
    db.replace_source(SOURCE, "(1, 0, 1), (2, 1, 2)").await;
    deploy(db, &[("load", &format!("MERGE dwh.T SELECT #Id, V, Seq {NEWER}"))]).await;
    let pipeline = db.pipeline(&[("load", &format!("MERGE dwh.T SELECT #Id, 10 / V V, Seq {NEWER}"))]);
    assert!(matches!(failure(db, &pipeline, refresh()).await, Error::Database { .. }));
    db.execute("UPDATE src.T SET V = 5 WHERE Id = 1").await;
    assert_eq!(notes(db, &pipeline, Options::new().resume()).await, "");
    assert_eq!(db.rows("SELECT V FROM dwh.T ORDER BY Id").await, ["2", "10"]);
}

async fn what_cannot_be_recomputed_is_refused_before_any_load_starts(db: &mut Database) {
    db.replace_source(SOURCE, "(1, 1, 1)").await;
    db.create_tables("CREATE TABLE src.Log (Id int, Seq int); CREATE TABLE dwh.T (Id int NOT NULL, V int, Seq int)")
        .await;
    db.declare("GO\nCREATE VIEW src.Latest AS SELECT max(Seq) Hi FROM dwh.T\nGO");
    let (last, first) =
        ("DECLARE @last int = (SELECT max(Seq) FROM dwh.T);", ("a", "MERGE dwh.A SELECT #Id FROM src.T"));
    let new = "FROM src.T s WHERE s.Seq > @last";
    for (text, options, words) in [
        (
            format!(
                "{last} MERGE dwh.T SELECT #s.Id, isnull(t.V, 0) + s.V V, s.Seq FROM src.T s LEFT JOIN dwh.T t ON t.Id = s.Id WHERE s.Seq > @last"
            ),
            refresh(),
            "adds to what",
        ),
        (
            format!("{last} INSERT src.Log (Id, Seq) SELECT Id, Seq {new}; MERGE dwh.T SELECT #Id, Seq {new}"),
            refresh(),
            "same watermark",
        ),
        (
            format!(
                "DECLARE @last int = (SELECT Seq FROM src.Log); MERGE dwh.T SELECT #Id {new}; UPDATE src.Log SET Seq = 1"
            ),
            refresh(),
            "another table",
        ),
        (
            "MERGE dwh.T SELECT #Id, Seq FROM src.T WHERE Seq > (SELECT Hi FROM src.Latest)".to_owned(),
            refresh(),
            "in a view",
        ),
        (
            format!("{last} INSERT dwh.T SELECT Id, Seq {new} - 5 AND Id NOT IN (SELECT t.Id FROM dwh.T t)"),
            refresh(),
            "leaves out the rows",
        ),
        ("MERGE dwh.T SELECT #Id FROM src.T".to_owned(), Options::new().restate(), "no selected load keeps a history"),
        (
            "MERGE HISTORY dwh.T EFFECTIVE (dateadd(day, Seq, '2026-01-01')) SELECT #Id, V FROM src.T".to_owned(),
            Options::new().restate(),
            "events date",
        ),
    ] {
        let pipeline = db.pipeline(&[first, ("load", &text)]);
        assert_has(&pipeline.run(&mut db.warehouse, &options).await.map(drop).unwrap_err(), words);
    }
}

async fn a_load_that_only_adds_keys_says_that_it_recomputes_nothing(db: &mut Database) {
    db.replace_source(SOURCE, "(1, 1, 1), (2, 2, 2)").await;
    let load = |verb: &str, value: &str| format!("MERGE {verb} dwh.T(Sid) SELECT #Id, {value} V, Seq {NEWER}");
    deploy(db, &[("load", &load("INCREMENTAL", "V"))]).await;
    let mended = db.pipeline(&[("load", &load("INCREMENTAL", "V * 2"))]);
    for options in [Options::new(), refresh()] {
        assert_has(&notes(db, &mended, options).await, "run it once as `MERGE UPSERT`");
    }
    assert_eq!(backfill(db, &load("UPSERT", "V * 2"), refresh()).await, [0, 2, 0, 0, 0]);
}

async fn a_load_with_no_key_keeps_the_columns_that_it_does_not_fill(db: &mut Database) {
    db.replace_source(SOURCE, "(1, 1, 1), (2, 2, 1)").await;
    deploy(db, &[("load", &format!("INSERT dwh.T SELECT Id, V, Seq, 'kept' Note {NEWER}"))]).await;
    let pipeline = db.pipeline(&[("load", &format!("INSERT dwh.T SELECT Id, V * 2 V, Seq {NEWER}"))]);
    assert_has(&failure(db, &pipeline, refresh()).await, "or the other columns");
}

async fn an_edit_upstream_of_a_watermark_is_told(db: &mut Database) {
    db.replace_source(SOURCE, "(1, 1, 1), (2, 2, 2)").await;
    let load = format!("MERGE dwh.T SELECT #Id, V, Seq {}", NEWER.replacen("src.T", "mart.V", 1));
    let reader = "MERGE dwh.U SELECT #Id, V, Seq FROM dwh.T WHERE Seq > (SELECT max(Seq) FROM dwh.U)";
    let build = |db: &Database, value: &str| {
        let view = format!("CREATE VIEW mart.V AS SELECT Id, {value} V, Seq FROM src.T");
        db.pipeline(&[("view", &view), ("load", &load), ("reader", reader)])
    };
    notes(db, &build(db, "V"), Options::new()).await;
    let mended = build(db, "V * 2");
    assert_has(&notes(db, &mended, Options::new()).await, "older rows of dwh.T were not recomputed");
    assert_has(&notes(db, &mended, refresh().select("load")).await, "`reader` reads this table by a watermark");
    assert_eq!(notes(db, &mended, refresh().select("load+")).await, "");
    assert_eq!(db.rows("SELECT V FROM dwh.U ORDER BY Id").await, ["2", "4"]);
}

async fn a_restatement_that_failed_is_not_forgotten(db: &mut Database) {
    db.replace_source(SOURCE, "(1, 0, 1), (2, 1, 2)").await;
    deploy(db, &[("load", "MERGE HISTORY dwh.T SELECT #Id, V FROM src.T")]).await;
    let pipeline = db.pipeline(&[("load", "MERGE HISTORY dwh.T SELECT #Id, 10 / V V FROM src.T")]);
    failure(db, &pipeline, Options::new().restate()).await;
    db.execute("UPDATE src.T SET V = 5 WHERE Id = 1").await;
    assert_has(&failure(db, &pipeline, Options::new()).await, "was to restate this history");
    for options in [Options::new().resume(), Options::new()] {
        notes(db, &pipeline, options).await;
    }
    assert_eq!(db.rows("SELECT V FROM dwh.T ORDER BY Id").await, ["2", "10"]);
}

async fn an_edit_of_the_cursor_of_a_load_with_no_key_doubles_no_row(db: &mut Database) {
    db.replace_source(SOURCE, "(1, 1, 1), (2, 2, 2)").await;
    let load = |value: &str, cursor: &str| {
        format!(
            "INSERT dwh.T SELECT Id, {value} V, {cursor} Seq FROM src.T s WHERE {cursor} > (SELECT max(Seq) FROM dwh.T)"
        )
    };
    deploy(db, &[("load", &load("V", "s.Seq"))]).await;
    deploy(db, &[("load", &load("V * 2", "s.Seq"))]).await;
    for cursor in ["s.Seq * 1000", "s.Id"] {
        let pipeline = db.pipeline(&[("load", &load("V", cursor))]);
        assert_has(&failure(db, &pipeline, Options::new()).await, "computes the watermark's column");
        assert_has(&failure(db, &pipeline, Options::new().env("ann")).await, "computes the watermark's column");
    }
    let skipping = format!("IF NOT EXISTS (SELECT * FROM src.T WHERE Id = 3) RETURN; {}", load("V", "s.Id"));
    deploy(db, &[("load", &skipping)]).await;
    db.execute("INSERT INTO src.T VALUES (3, 3, 3)").await;
    assert_has(
        &failure(db, &db.pipeline(&[("load", &skipping)]), Options::new()).await,
        "computes the watermark's column",
    );
    db.execute("DELETE FROM src.T WHERE Id = 3").await;
    backfill(db, &load("V", "s.Id"), refresh()).await;
    deploy(db, &[("load", &load("V * 2", "s.Id"))]).await;
    assert_eq!(db.rows("SELECT Seq FROM dwh.T ORDER BY Id").await, ["1", "2"]);
    db.execute("DELETE FROM dwh.T").await;
    deploy(db, &[("load", &load("V", "s.Seq * 1000"))]).await;
    assert_eq!(db.rows("SELECT Seq FROM dwh.T ORDER BY Id").await, ["1000", "2000"]);
}

async fn a_refresh_does_not_renew_the_cursor_of_a_reader_with_no_key(db: &mut Database) {
    db.replace_source(SOURCE, "(1, 1, 1), (2, 2, 1)").await;
    let reader =
        "INSERT dwh.U SELECT Id, t.FechaAlta Seen FROM dwh.T t WHERE t.FechaAlta > (SELECT max(Seen) FROM dwh.U)";
    let pipeline = db.pipeline(&[("load", &format!("INSERT dwh.T SELECT Id, V, Seq {NEWER}")), ("reader", reader)]);
    let error = pipeline.run(&mut db.warehouse, &refresh().select("load")).await.map(drop).unwrap_err();
    assert_has(&error, "`reader` would then append those rows again");

    db.create_tables("CREATE TABLE dwh.Log (Id int, Seen datetime2)").await;
    let reader = "INSERT dwh.Log (Id, Seen) SELECT Id, t.FechaAlta FROM dwh.T t
        WHERE t.FechaAlta > isnull((SELECT max(Seen) FROM dwh.Log), '2000-01-01')";
    let pipeline = db.pipeline(&[("load", &format!("INSERT dwh.T SELECT Id, V, Seq {NEWER}")), ("reader", reader)]);
    let error = pipeline.run(&mut db.warehouse, &refresh().select("load")).await.map(drop).unwrap_err();
    assert_has(&error, "`reader` would then append those rows again");

    let reader = "INSERT dwh.U SELECT Id, Seen FROM mart.V WHERE Seen > (SELECT max(Seen) FROM dwh.U)";
    let view = "CREATE VIEW mart.V AS SELECT Id, t.FechaAlta Seen FROM dwh.T t";
    let load = format!("DELETE AND INSERT dwh.T SELECT #Id, V, Seq {NEWER}");
    let pipeline = db.pipeline(&[("load", &load), ("view", view), ("reader", reader)]);
    let error = pipeline.run(&mut db.warehouse, &refresh().select("load")).await.map(drop).unwrap_err();
    assert_has(&error, "`reader` would then append those rows again");
}
