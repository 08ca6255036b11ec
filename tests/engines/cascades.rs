//! A deletion never deletes or changes the rows that reference it, unless its load says so.

use crono::Error;
use crono::pipeline::Options;
use crono_core::model::Engine;

use crate::harness::Database;
use crate::sources::assert_says;

cases![
    no_load_cascades_unless_it_says_so,
    every_kind_of_cascade_is_refused,
    a_native_merge_does_not_cascade,
    a_row_that_nothing_references_is_deleted,
    a_plan_shows_the_refusal,
    a_cascade_within_one_table_is_refused,
];

const CLONE: &str = "MERGE CLONE dwh.Shop NO_AUDIT SELECT #K, V FROM src.T";

/// The shops are 1 to 3, and the source has lost the first. Notes reference the first two.
async fn shops_with_notes(db: &mut Database, action: &str) -> bool {
    if db.skips_on(&[Engine::DuckDb, Engine::Trino], "it has no cascades") {
        return false;
    }
    db.create_tables("CREATE TABLE src.T (K int NOT NULL, V int)\nCREATE TABLE dwh.Shop (K int PRIMARY KEY, V int)")
        .await;
    db.fill("src.T", "(2, 2), (3, 3)").await;
    db.execute(&format!("CREATE TABLE dwh.Note (Shop int DEFAULT 3 REFERENCES dwh.Shop (K) ON DELETE {action})")).await;
    restore(db).await;
    true
}

/// Babelfish can lose the referencing table when one connection plans a cascade a second time.
async fn reconnect(db: &mut Database) {
    db.warehouse = db.warehouse.try_clone().await.unwrap();
}

async fn restore(db: &mut Database) {
    reconnect(db).await;
    db.fill("dwh.Note", "").await;
    db.fill("dwh.Shop", "(1, 1), (2, 2), (3, 3)").await;
    db.fill("dwh.Note", "(1), (1), (2)").await;
    reconnect(db).await;
}

async fn notes(db: &mut Database) -> Vec<String> {
    db.rows("SELECT Shop FROM dwh.Note ORDER BY 1").await
}

async fn assert_refused(db: &mut Database, text: &str) {
    let error = db.refusal(&db.compile(text)).await;
    assert!(matches!(error, Error::ForeignKey { .. }), "{text}: {error}");
    assert_says(&error, &["dwh.Shop would cascade into dwh.", "ALLOW CASCADE", "SOFT DELETE"]);
    assert!(error.details().cause().to_lowercase().contains("dwh.note"), "{error}");
    let sample = &error.details().samples()[0];
    assert_eq!((sample.values(), sample.rows()), (&["1".to_owned()][..], 2), "{text}");
    assert_eq!(notes(db).await, ["1", "1", "2"], "{text}");
    assert_eq!(db.rows("SELECT K FROM dwh.Shop ORDER BY 1").await, ["1", "2", "3"], "{text}");
    reconnect(db).await;
}

async fn no_load_cascades_unless_it_says_so(db: &mut Database) {
    if !shops_with_notes(db, "CASCADE").await {
        return;
    }
    let mut cases = vec![
        (CLONE, &["2"][..]),
        ("TRUNCATE AND INSERT dwh.Shop NO_AUDIT SELECT #K, V FROM src.T", &[]),
        ("INSERT OVERWRITE dwh.Shop NO_AUDIT SELECT #K, V FROM src.T UNION ALL SELECT 1, 1", &[]),
        ("DELETE AND INSERT dwh.Shop NO_AUDIT SELECT K - 1 #K, V FROM src.T", &[]),
        ("DELETE dwh.Shop SELECT K - 1 #K FROM src.T WHERE K = 2", &["2"]),
        ("DELETE FROM dwh.Shop WHERE K = 1", &["2"]),
    ];
    if !db.is_babelfish().await {
        cases
            .push(("MERGE INTO dwh.Shop t USING src.T s ON s.K = t.K WHEN NOT MATCHED BY SOURCE THEN DELETE;", &["2"]));
        cases.push((
            "MERGE INTO dwh.Shop t USING src.T s ON s.K = t.K + 1 AND t.K > 1
             WHEN NOT MATCHED BY SOURCE THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (s.K + 10, 0);",
            &["2"],
        ));
    }
    for (text, kept) in cases {
        assert_refused(db, text).await;
        db.run(&db.compile(&format!("ALLOW CASCADE {text}"))).await;
        assert_eq!(notes(db).await, kept, "{text}");
        restore(db).await;
    }
    assert_eq!(db.run(&db.compile("MERGE SOFT DELETE dwh.Shop SELECT #K, V FROM src.T")).await.deleted, 1);
    assert_eq!(notes(db).await, ["1", "1", "2"]);
}

async fn every_kind_of_cascade_is_refused(db: &mut Database) {
    if !shops_with_notes(db, "SET NULL").await {
        return;
    }
    assert_refused(db, CLONE).await;
    db.execute("DROP TABLE dwh.Note").await;
    db.execute("CREATE TABLE dwh.Note (Shop int DEFAULT 3 REFERENCES dwh.Shop (K) ON DELETE SET DEFAULT)").await;
    restore(db).await;
    assert_refused(db, CLONE).await;
    db.run(&db.compile(&CLONE.replace("NO_AUDIT", "NO_AUDIT ALLOW CASCADE"))).await;
    assert_eq!(notes(db).await, ["2", "3", "3"]);
}

async fn a_native_merge_does_not_cascade(db: &mut Database) {
    if db.is_babelfish().await {
        return db.skipped = Some("Babelfish has no `MERGE`");
    }
    if !shops_with_notes(db, "CASCADE").await {
        return;
    }
    db.config = "apply = 'merge'".to_owned();
    assert_refused(db, CLONE).await;
    db.fill("src.T", "(2, 2), (4, 4)").await;
    assert_refused(db, CLONE).await;
    db.fill("src.T", "(1, 1), (2, 2), (4, 4)").await;
    let report = db.run(&db.compile(CLONE)).await;
    assert_eq!([report.inserted, report.deleted], [1, 1]);
}

async fn a_row_that_nothing_references_is_deleted(db: &mut Database) {
    if !shops_with_notes(db, "CASCADE").await {
        return;
    }
    db.fill("src.T", "(1, 1), (2, 9)").await;
    for text in [CLONE, "DELETE FROM dwh.Shop WHERE K = 3", CLONE] {
        let report = db.run(&db.compile(text)).await;
        assert_eq!((report.deleted, report.warnings.len()), (1, 0), "{text}");
        assert_eq!(notes(db).await, ["1", "1", "2"]);
        restore(db).await;
    }
}

async fn a_plan_shows_the_refusal(db: &mut Database) {
    if !shops_with_notes(db, "CASCADE").await {
        return;
    }
    for text in [CLONE, "INSERT OVERWRITE dwh.Shop NO_AUDIT SELECT #K, V FROM src.T", "DELETE FROM dwh.Shop"] {
        let plans = db.pipeline(&[("shops", text)]).plan(&mut db.warehouse, &Options::new()).await.unwrap();
        assert_says(
            plans[0].error.as_ref().unwrap_or_else(|| panic!("{text}: {plans:?}")),
            &["dwh.Shop would cascade into"],
        );
        reconnect(db).await;
        let allowed = db.pipeline(&[("shops", &format!("ALLOW CASCADE {text}"))]);
        let plans = allowed.plan(&mut db.warehouse, &Options::new()).await.unwrap();
        assert!(plans[0].changes.as_ref().is_some_and(|changes| changes.deleted > 0), "{plans:?}");
        assert_eq!(notes(db).await, ["1", "1", "2"]);
        reconnect(db).await;
    }
    db.fill("src.T", "(1, 1), (2, 2)").await;
    let plans = db.pipeline(&[("shops", CLONE)]).plan(&mut db.warehouse, &Options::new()).await.unwrap();
    assert_eq!(plans[0].changes.as_ref().unwrap().deleted, 1);
    assert_eq!(db.rows("SELECT count(*) FROM dwh.Shop").await, ["3"]);
}

async fn a_cascade_within_one_table_is_refused(db: &mut Database) {
    if db.engine != Engine::Postgres {
        return db.skipped = Some("only PostgreSQL lets a table cascade into itself");
    }
    db.declare("CREATE TABLE [public].Tree (K int NOT NULL, Up int)");
    for action in ["CASCADE", "SET NULL"] {
        db.execute(&format!("CREATE TABLE public.Tree (K int PRIMARY KEY, Up int REFERENCES Tree ON DELETE {action})"))
            .await;
        db.fill("public.Tree", "(1, NULL), (2, 1), (3, 2)").await;
        let error = db.refusal(&db.compile("DELETE FROM [public].Tree WHERE K = 2")).await;
        assert_says(&error, &["public.Tree would cascade into"]);
        assert_eq!(db.run(&db.compile("DELETE FROM [public].Tree WHERE K >= 2")).await.deleted, 2);
        db.execute("DROP TABLE public.Tree").await;
    }
}
