//! Edits that would let the rows of a load with no key through its watermark again.

use crono::pipeline::Options;

use super::{assert_has, deploy, failure, notes};
use crate::harness::Database;

cases![
    an_edit_upstream_doubles_no_row,
    a_new_name_or_verb_hides_no_edit,
    an_emptied_table_takes_any_formula,
    a_stage_counts_as_it_was_last_loaded,
    a_watermark_that_is_kept_elsewhere_is_guarded,
];

const STAGES: [&str; 5] = [
    "MERGE CLONE stg.T SELECT #Id, {} Seq FROM src.T",
    "TRUNCATE TABLE stg.T; INSERT stg.T (Id, Seq) SELECT Id, {} FROM src.T",
    "SELECT Id, {} Seq INTO #t FROM src.T; TRUNCATE TABLE stg.T; INSERT stg.T (Id, Seq) SELECT Id, Seq FROM #t",
    "MERGE stg.T t USING (SELECT Id, {} Seq FROM src.T) s ON s.Id = t.Id WHEN MATCHED THEN UPDATE SET Seq = s.Seq
        WHEN NOT MATCHED THEN INSERT (Id, Seq) VALUES (s.Id, s.Seq);",
    "TRUNCATE TABLE stg.T; INSERT stg.T (Id, Seq) SELECT Id, Seq FROM src.T; UPDATE stg.T SET Seq = {}",
];
const VERBS: [&str; 2] = ["MERGE INCREMENTAL dwh.T", "INSERT dwh.T (Id, Seq)"];
const EDITED: &str = "computes the watermark's column of dwh.T in another way";

fn appending(verb: &str, table: &str, cursor: &str) -> String {
    let newer = format!("s.{cursor} > isnull((SELECT max(Seq) FROM dwh.T), 0)");
    format!("{verb} SELECT Id, s.{cursor} Seq FROM {table} s WHERE {newer}")
}

async fn tables(db: &mut Database) {
    db.replace_source("Id int NOT NULL, Seq int NOT NULL", "(1, 1), (2, 2)").await;
    let columns = "(Id int NOT NULL, Seq int NOT NULL)";
    db.create_tables(&format!("CREATE TABLE stg.T {columns}; CREATE TABLE dwh.T {columns}")).await;
}

async fn an_edit_upstream_doubles_no_row(db: &mut Database) {
    tables(db).await;
    // Babelfish has no standard `MERGE`.
    let is_babelfish = db.is_babelfish().await;
    let stages = STAGES.into_iter().filter(|stage| !(is_babelfish && stage.contains(" USING ")));
    for (stage, verb) in stages.flat_map(|stage| VERBS.map(|verb| (stage, verb))) {
        let load = appending(verb, "stg.T", "Seq");
        let [before, after] = ["Seq", "Seq + 100"].map(|cursor| stage.replace("{}", cursor));
        db.execute("DELETE FROM dwh.T").await;
        deploy(db, &[("stage", &before), ("load", &load)]).await;
        let procedure = format!("{after}; {load}");
        for loads in [&[("stage", &*after), ("load", &load)][..], &[("load", &procedure)]] {
            assert_has(&failure(db, &db.pipeline(loads), Options::new()).await, EDITED);
        }
        assert_eq!(db.rows("SELECT Id FROM dwh.T ORDER BY Id").await, ["1", "2"], "{stage} {verb}");
    }
}

async fn a_new_name_or_verb_hides_no_edit(db: &mut Database) {
    tables(db).await;
    deploy(db, &[("first", &appending(VERBS[0], "src.T", "Seq"))]).await;
    for (name, verb) in [("first", VERBS[1]), ("second", VERBS[1]), ("third", VERBS[0])] {
        let pipeline = db.pipeline(&[(name, &appending(verb, "src.T", "Seq + 100"))]);
        assert_has(&failure(db, &pipeline, Options::new()).await, EDITED);
        deploy(db, &[(name, &appending(verb, "src.T", "Seq"))]).await;
    }
    let (stage, load) = (STAGES[0].replace("{}", "Seq"), appending(VERBS[0], "stg.T", "Seq"));
    deploy(db, &[("stage", &stage), ("third", &load)]).await;
    assert_eq!(db.rows("SELECT Id FROM dwh.T ORDER BY Id").await, ["1", "2"]);
}

async fn an_emptied_table_takes_any_formula(db: &mut Database) {
    tables(db).await;
    for verb in VERBS {
        for (cursor, rows) in [("Seq", ["1", "2"]), ("Seq + 100", ["101", "102"])] {
            let emptying = "IF EXISTS (SELECT * FROM src.T) TRUNCATE TABLE dwh.T";
            deploy(db, &[("load", &format!("{emptying}; {}", appending(verb, "src.T", cursor)))]).await;
            assert_eq!(db.rows("SELECT Seq FROM dwh.T ORDER BY Id").await, rows);
        }
    }
}

async fn a_stage_counts_as_it_was_last_loaded(db: &mut Database) {
    tables(db).await;
    let load = appending(VERBS[0], "stg.T", "Seq");
    let [old, reworded, edited] = ["Seq", "(Seq)", "Seq + 100"]
        .map(|cursor| db.pipeline(&[("stage", &STAGES[0].replace("{}", cursor)), ("load", &load)]));
    let alone = || Options::new().select("load");
    notes(db, &old, Options::new()).await;
    notes(db, &reworded, alone()).await;
    assert_has(&failure(db, &edited, alone().full_refresh()).await, "first run the loads that stage them: stage");
    assert_has(&failure(db, &edited, Options::new()).await, EDITED);
    assert_has(&failure(db, &old, Options::new().resume()).await, "first run the loads that stage them: stage");
    notes(db, &old, Options::new()).await;
    assert_eq!(db.rows("SELECT Seq FROM dwh.T ORDER BY Id").await, ["1", "2"]);
}

async fn a_watermark_that_is_kept_elsewhere_is_guarded(db: &mut Database) {
    tables(db).await;
    db.create_tables("CREATE TABLE src.Mark (Seq int NOT NULL)").await;
    db.fill("src.Mark", "(0)").await;
    let kept = |cursor: &str| {
        format!(
            "DECLARE @last int = (SELECT Seq FROM src.Mark);
            INSERT dwh.T (Id, Seq) SELECT Id, {cursor} FROM src.T WHERE {cursor} > @last;
            UPDATE src.Mark SET Seq = (SELECT max(Seq) FROM dwh.T)"
        )
    };
    deploy(db, &[("kept", &kept("Seq"))]).await;
    assert_has(&failure(db, &db.pipeline(&[("kept", &kept("Seq + 100"))]), Options::new()).await, EDITED);

    let stage = |cursor| appending("TRUNCATE AND INSERT stg.T", "src.T", cursor);
    let load = ("load", "AFTER stage INSERT ALL dwh.T SELECT Id, Seq FROM stg.T");
    deploy(db, &[("stage", &stage("Seq")), load]).await;
    assert_has(&failure(db, &db.pipeline(&[("stage", &stage("Seq + 100")), load]), Options::new()).await, EDITED);
    assert_eq!(db.rows("SELECT Seq FROM dwh.T ORDER BY Id").await, ["1", "2"]);
}
