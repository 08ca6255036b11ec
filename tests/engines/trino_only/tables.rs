//! Iceberg tables that people and other programs have changed, and rows that only their values tell apart.

use std::time::Duration;

use crono::pipeline::Options;

use crate::harness::Database;

cases![
    a_table_that_is_renamed_by_hand_gives_no_surrogate_twice,
    a_comment_that_is_written_anew_gives_no_surrogate_twice,
    a_new_name_with_a_new_comment_gives_no_surrogate_twice,
    a_comment_that_is_put_back_gives_no_surrogate_twice,
    a_table_that_is_rebuilt_by_hand_gives_no_surrogate_twice,
    a_copy_with_its_originals_comment_gives_no_surrogate_twice,
    a_new_table_is_known_by_its_location_alone,
    a_table_that_a_load_has_renamed_is_known_by_its_name_alone,
    a_table_that_crono_makes_anew_counts_from_one,
    upkeep_keeps_the_greatest_surrogate_in_the_journal,
    a_surrogate_may_be_named_after_the_constraints,
    a_key_that_no_load_declares_refuses_a_second_nan,
    a_comment_may_go_on_after_its_constraints,
    an_environment_does_not_copy_half_a_commit,
    zero_is_not_removed_with_its_negative,
    a_key_is_added_by_a_run_that_changes_rows,
    a_column_of_the_layout_is_renamed_only_by_hand,
];

const IDENTITY: &str = r#"'crono: {"identity": "sid"}'"#;

async fn clone_keys(db: &mut Database, target: &str, keys: &str) {
    db.run(&db.compile(&format!("MERGE CLONE {target} NO_AUDIT SELECT #K FROM (VALUES {keys}) v (K)"))).await;
}

async fn a_table_that_is_renamed_by_hand_gives_no_surrogate_twice(db: &mut Database) {
    let table = format!("CREATE TABLE dwh.T (Sid bigint, K integer NOT NULL) COMMENT {IDENTITY}");
    db.warehouse.execute(&format!("CREATE SCHEMA IF NOT EXISTS dwh; {table}")).await.unwrap();
    clone_keys(db, "dwh.T(Sid) NO_ALTER", "(1), (2)").await;
    clone_keys(db, "dwh.T(Sid) NO_ALTER", "(1)").await;
    db.warehouse.execute("ALTER TABLE dwh.T RENAME TO dwh.U").await.unwrap();
    clone_keys(db, "dwh.U(Sid) NO_ALTER", "(1), (3)").await;
    assert_eq!(db.rows("SELECT Sid, K FROM dwh.U ORDER BY K").await, ["1|1", "3|3"]);
}

async fn a_comment_that_is_written_anew_gives_no_surrogate_twice(db: &mut Database) {
    clone_keys(db, "dwh.T(Sid)", "(1), (2)").await;
    clone_keys(db, "dwh.T(Sid)", "(1)").await;
    db.warehouse.execute(&format!("COMMENT ON TABLE dwh.T IS {IDENTITY}")).await.unwrap();
    clone_keys(db, "dwh.T(Sid)", "(1)").await;
    clone_keys(db, "dwh.T(Sid)", "(1), (3)").await;
    assert_eq!(db.rows("SELECT Sid, K FROM dwh.T ORDER BY K").await, ["1|1", "3|3"]);
}

async fn a_new_name_with_a_new_comment_gives_no_surrogate_twice(db: &mut Database) {
    clone_keys(db, "dwh.T(Sid)", "(1), (2)").await;
    clone_keys(db, "dwh.T(Sid)", "(1)").await;
    let by_hand = format!("ALTER TABLE dwh.T RENAME TO dwh.U; COMMENT ON TABLE dwh.U IS {IDENTITY}");
    db.warehouse.execute(&by_hand).await.unwrap();
    clone_keys(db, "dwh.U(Sid)", "(1), (3)").await;
    assert_eq!(db.rows("SELECT Sid, K FROM dwh.U ORDER BY K").await, ["1|1", "3|3"]);
}

async fn comment(db: &mut Database) -> String {
    let is_target = "catalog_name = current_catalog AND schema_name = 'dwh' AND table_name = 't'";
    db.rows(&format!("SELECT comment FROM system.metadata.table_comments WHERE {is_target}")).await.concat()
}

async fn a_comment_that_is_put_back_gives_no_surrogate_twice(db: &mut Database) {
    clone_keys(db, "dwh.T(Sid)", "(1)").await;
    let original = comment(db).await;
    db.warehouse.execute(&format!("COMMENT ON TABLE dwh.T IS {IDENTITY}")).await.unwrap();
    clone_keys(db, "dwh.T(Sid)", "(1), (2)").await;
    clone_keys(db, "dwh.T(Sid)", "(1)").await;
    db.warehouse.execute(&format!("COMMENT ON TABLE dwh.T IS '{original}'")).await.unwrap();
    clone_keys(db, "dwh.T(Sid)", "(1), (3)").await;
    assert_eq!(db.rows("SELECT Sid, K FROM dwh.T ORDER BY K").await, ["1|1", "3|3"]);
}

async fn a_table_that_is_rebuilt_by_hand_gives_no_surrogate_twice(db: &mut Database) {
    clone_keys(db, "dwh.T(Sid)", "(1)").await;
    let original = format!("'{}'", comment(db).await);
    let of_another = IDENTITY.replace('{', r#"{"id": "other", "#);
    // Each rebuilding keeps only one of the table's marks: first its comment, and then its name.
    for (old, new, comment, key) in [("T", "U", original, 3), ("U", "U", of_another, 5)] {
        clone_keys(db, &format!("dwh.{old}(Sid)"), &format!("(1), ({})", key - 1)).await;
        clone_keys(db, &format!("dwh.{old}(Sid)"), "(1)").await;
        let copy = format!("CREATE TABLE dwh.Rebuilt COMMENT {comment} AS SELECT * FROM dwh.{old}");
        let swap = format!("DROP TABLE dwh.{old}; ALTER TABLE dwh.Rebuilt RENAME TO dwh.{new}");
        db.warehouse.execute(&format!("{copy}; {swap}")).await.unwrap();
        clone_keys(db, "dwh.U(Sid)", &format!("(1), ({key})")).await;
        assert_eq!(db.rows("SELECT Sid, K FROM dwh.U ORDER BY K").await, ["1|1".to_owned(), format!("{key}|{key}")]);
    }
}

async fn a_copy_with_its_originals_comment_gives_no_surrogate_twice(db: &mut Database) {
    db.replace_source("K int NOT NULL", "(1)").await;
    let pipeline = db.pipeline(&[("load", "MERGE CLONE dwh.T(Sid) NO_AUDIT SELECT #K FROM src.T")]);
    pipeline.run(&mut db.warehouse, &Options::new()).await.unwrap().into_result().unwrap();
    db.fill("src.T", "(1), (2)").await;
    pipeline.run(&mut db.warehouse, &Options::new().env("ann")).await.unwrap().into_result().unwrap();
    let by_hand = format!("DELETE FROM dwh_ann.T WHERE K = 2; COMMENT ON TABLE dwh_ann.T IS '{}'", comment(db).await);
    db.warehouse.execute(&by_hand).await.unwrap();
    db.fill("src.T", "(1), (3)").await;
    pipeline.run(&mut db.warehouse, &Options::new().env("ann")).await.unwrap().into_result().unwrap();
    assert_eq!(db.rows("SELECT Sid, K FROM dwh_ann.T ORDER BY K").await, ["1|1", "3|3"]);
}

async fn a_new_table_is_known_by_its_location_alone(db: &mut Database) {
    clone_keys(db, "dwh.T(Sid)", "(1), (2)").await;
    // Trino expires no young snapshot, so the journal is made to match none.
    let expire = "UPDATE crono_work.commits SET query_id = query_id || '_expired'";
    let by_hand = format!("ALTER TABLE dwh.T RENAME TO dwh.U; COMMENT ON TABLE dwh.U IS {IDENTITY}");
    db.warehouse.execute(&format!("DELETE FROM dwh.T WHERE K = 2; {expire}; {by_hand}")).await.unwrap();
    clone_keys(db, "dwh.U(Sid)", "(1), (3)").await;
    assert_eq!(db.rows("SELECT Sid, K FROM dwh.U ORDER BY K").await, ["1|1", "3|3"]);
}

async fn a_table_that_a_load_has_renamed_is_known_by_its_name_alone(db: &mut Database) {
    clone_keys(db, "dwh.T(Sid)", "(1), (2)").await;
    clone_keys(db, "dwh.U(Sid) RENAMED FROM dwh.T", "(1)").await;
    let copy = format!("CREATE TABLE dwh.Rebuilt COMMENT {IDENTITY} AS SELECT * FROM dwh.U");
    db.warehouse.execute(&format!("{copy}; DROP TABLE dwh.U; ALTER TABLE dwh.Rebuilt RENAME TO dwh.U")).await.unwrap();
    clone_keys(db, "DWH.u(sid)", "(1), (3)").await;
    assert_eq!(db.rows("SELECT Sid, K FROM dwh.U ORDER BY K").await, ["1|1", "3|3"]);
}

async fn a_table_that_crono_makes_anew_counts_from_one(db: &mut Database) {
    clone_keys(db, "dwh.T(Sid)", "(7), (8), (9)").await;
    clone_keys(db, "dwh.T(Sid)", "(7)").await;
    db.warehouse.execute("DROP TABLE dwh.T").await.unwrap();
    clone_keys(db, "dwh.T(Sid)", "(1)").await;
    clone_keys(db, "dwh.T(Sid)", "(1), (2)").await;
    assert_eq!(db.rows("SELECT Sid, K FROM dwh.T ORDER BY K").await, ["1|1", "2|2"]);
}

async fn upkeep_keeps_the_greatest_surrogate_in_the_journal(db: &mut Database) {
    for keys in ["(1)", "(1), (2)", "(1)"] {
        clone_keys(db, "dwh.T(Sid)", keys).await;
    }
    // An attempt starts with its time in seconds, so this moves each to 1970.
    db.warehouse.execute("UPDATE crono_work.commits SET attempt = substr(attempt, 7)").await.unwrap();
    let pipeline = db.pipeline(&[("load", "MERGE CLONE dwh.T(Sid) NO_AUDIT SELECT 1 #K")]);
    pipeline.upkeep(&mut db.warehouse, &Options::new(), Duration::from_secs(7 * 86_400)).await.unwrap();
    assert_eq!(db.rows("SELECT count(DISTINCT attempt) FROM crono_work.commits").await, ["2"]);
    clone_keys(db, "dwh.T(Sid)", "(1), (3)").await;
    assert_eq!(db.rows("SELECT Sid, K FROM dwh.T ORDER BY K").await, ["1|1", "3|3"]);
}

async fn a_surrogate_may_be_named_after_the_constraints(db: &mut Database) {
    db.run(&db.compile("MERGE dwh.T NO_AUDIT SELECT 1 #K, cast(7 AS bigint) Sid")).await;
    let original = comment(db).await;
    db.warehouse.execute(&format!("COMMENT ON TABLE dwh.T IS '{original} {}", &IDENTITY[1..])).await.unwrap();
    clone_keys(db, "dwh.T(Sid)", "(1), (2)").await;
    assert_eq!(db.rows("SELECT Sid, K FROM dwh.T ORDER BY K").await, ["7|1", "8|2"]);
}

async fn a_key_that_no_load_declares_refuses_a_second_nan(db: &mut Database) {
    db.create_tables("CREATE TABLE src.T (K int NOT NULL, F float NOT NULL)").await;
    db.warehouse.execute("INSERT INTO src.T VALUES (1, nan())").await.unwrap();
    db.run(&db.compile("MERGE dwh.T SELECT #K, F UNIQUE FROM src.T")).await;
    db.warehouse.execute("INSERT INTO src.T VALUES (2, nan())").await.unwrap();
    db.refusal(&db.compile("MERGE dwh.T SELECT #K, F FROM src.T")).await;
    assert_eq!(db.rows("SELECT K FROM dwh.T").await, ["1"]);
}

async fn a_comment_may_go_on_after_its_constraints(db: &mut Database) {
    clone_keys(db, "dwh.T(Sid)", "(1)").await;
    db.warehouse
        .execute(&format!("COMMENT ON TABLE dwh.T IS {}", IDENTITY.replace('}', "} Ask first.")))
        .await
        .unwrap();
    clone_keys(db, "dwh.T(Sid)", "(1), (2)").await;
    assert_eq!(db.rows("SELECT Sid, K FROM dwh.T ORDER BY K").await, ["1|1", "2|2"]);
    assert!(db.rows("SHOW CREATE TABLE dwh.T").await.concat().contains("Ask first."));
}

async fn an_environment_does_not_copy_half_a_commit(db: &mut Database) {
    db.replace_source("K int NOT NULL, V int NOT NULL", "(1, 9)").await;
    let pipeline = db.pipeline(&[("load", "MERGE dwh.T SEQUENCE BY (V) SELECT #K, V W FROM src.T")]);
    let (production, trial) = (Options::new(), Options::new().env("ann"));
    pipeline.run(&mut db.warehouse, &production).await.unwrap().into_result().unwrap();
    db.fill("src.T", "(1, 7)").await;
    // The tables are then as a run leaves them that is killed just after it has published.
    let unsettle = "DELETE FROM crono.dwh_t_events; DELETE FROM crono_work.commits WHERE query_id IS NULL";
    let keep = "CREATE TABLE src.Kept AS SELECT * FROM crono.dwh_t_events";
    db.warehouse.execute(&format!("{keep}; {unsettle}")).await.unwrap();
    let report = pipeline.run(&mut db.warehouse, &trial).await.unwrap();
    let error = report.into_result().unwrap_err();
    assert!(error.to_string().contains("has not yet recorded that"), "{error}");

    db.warehouse.execute("INSERT INTO crono.dwh_t_events SELECT * FROM src.Kept").await.unwrap();
    for options in [production, trial] {
        pipeline.run(&mut db.warehouse, &options).await.unwrap().into_result().unwrap();
    }
    assert_eq!(db.rows("SELECT W FROM dwh_ann.T").await, ["9"]);
}

async fn zero_is_not_removed_with_its_negative(db: &mut Database) {
    db.create_tables("CREATE TABLE src.T (K int, F float, R real)").await;
    for (change, left) in [
        ("DELETE FROM src.T WHERE atn2(F, -1) < 0", "1"),
        ("DELETE t FROM src.T t JOIN (VALUES (1)) v (K) ON v.K = t.K", "0"),
        ("DELETE t FROM src.T t JOIN (VALUES (1)) v (K) ON v.K = t.K WHERE atn2(t.F, -1) < 0", "1"),
        ("UPDATE t SET K = 2 FROM src.T t JOIN (VALUES (1)) v (K) ON v.K = t.K WHERE atn2(t.F, -1) < 0", "1"),
        ("DELETE FROM src.T WHERE F = 0", "0"),
    ] {
        db.warehouse
            .execute("DELETE FROM src.T; INSERT INTO src.T VALUES (1, 0e0, NULL), (1, -0e0, NULL)")
            .await
            .unwrap();
        db.run(&db.compile(change)).await;
        assert_eq!(db.rows("SELECT count(*) FROM src.T WHERE K = 1").await, [left], "{change}");
    }
}

async fn a_key_is_added_by_a_run_that_changes_rows(db: &mut Database) {
    let load = |key: &str, rows: &str| format!("MERGE dwh.T SELECT #K, U {key}, V FROM (VALUES {rows}) v (K, U, V)");
    db.run(&db.compile(&load("", "(1, 1, 1), (2, 2, 2)"))).await;
    db.refusal(&db.compile(&load("UNIQUE", "(1, 2, 1)"))).await;
    db.run(&db.compile(&load("UNIQUE", "(1, 1, 5), (2, 2, 2)"))).await;
    assert_eq!(db.rows("SELECT K, U, V FROM dwh.T ORDER BY K").await, ["1|1|5", "2|2|2"]);
}

async fn a_column_of_the_layout_is_renamed_only_by_hand(db: &mut Database) {
    let properties = "partitioning = ARRAY['bucket(k, 2)'], sorted_by = ARRAY['v DESC']";
    let table = format!("CREATE TABLE dwh.T (K integer NOT NULL, V integer, Bucket integer) WITH ({properties})");
    db.warehouse
        .execute(&format!("CREATE SCHEMA IF NOT EXISTS dwh; {table}; INSERT INTO dwh.T VALUES (1, 1, 1)"))
        .await
        .unwrap();
    for (items, cause) in [("#Id RENAMED FROM K", "`partitioning` has"), ("#K, 2 W RENAMED FROM V", "`sorted_by` has")]
    {
        let error = db.refusal(&db.compile(&format!("MERGE dwh.T NO_AUDIT SELECT 2 {items}"))).await;
        assert!(error.to_string().contains(cause) && error.details().help().contains("by hand"), "{error}");
    }
    db.warehouse.execute("ALTER TABLE dwh.T RENAME COLUMN K TO Id").await.unwrap();
    db.run(&db.compile("MERGE dwh.T NO_AUDIT SELECT 2 #Id RENAMED FROM K, 2 Part RENAMED FROM Bucket")).await;
    assert_eq!(db.rows("SELECT Id, Part FROM dwh.T ORDER BY Id").await, ["1|1", "2|2"]);
    assert!(db.rows("SHOW CREATE TABLE dwh.T").await.concat().contains("'bucket(id, 2)'"));
}
