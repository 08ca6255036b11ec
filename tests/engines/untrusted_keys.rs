//! A foreign key that the engine does not enforce is checked by the load.

use crono::Error;
use crono_core::model::{CompiledLoad, Engine};

use crate::harness::Database;
use crate::sources::assert_says;

cases![
    a_key_that_is_switched_off_lets_no_orphan_in,
    a_declared_key_that_was_never_validated_is_checked,
    a_parent_keeps_rows_that_an_unenforced_key_references,
];

const PARENT: &str = "MERGE CLONE dwh.Shop SELECT #K FROM src.Shop";
const CHILD: &str = "MERGE dwh.Sale SELECT #Id, Shop REFERENCES dwh.Shop FROM src.Sale";

/// Loads shops 1 and 2 and a sale of the first, under a foreign key called `link`.
async fn loaded(db: &mut Database) -> Option<[CompiledLoad; 2]> {
    if db.skips_on(&[Engine::DuckDb, Engine::Trino], "it cannot switch a foreign key off") {
        return None;
    }
    db.create_tables(
        "CREATE TABLE src.Shop (K int NOT NULL)
         CREATE TABLE src.Sale (Id int PRIMARY KEY, Shop int)
         CREATE TABLE dwh.Sale (Id int PRIMARY KEY, Shop int)",
    )
    .await;
    db.fill("src.Shop", "(1), (2)").await;
    db.fill("src.Sale", "(1, 1)").await;
    let [parent, child] = db.compile_all([PARENT, CHILD], &[]);
    db.run(&parent).await;
    db.execute("ALTER TABLE dwh.Sale ADD CONSTRAINT link FOREIGN KEY (Shop) REFERENCES dwh.Shop (K)").await;
    db.run(&child).await;
    Some([parent, child])
}

async fn switch_off(db: &mut Database) -> bool {
    if db.is_babelfish().await {
        db.skipped = Some("Babelfish cannot switch a foreign key off");
    } else if db.engine == Engine::Postgres {
        db.execute("ALTER TABLE dwh.Sale DISABLE TRIGGER ALL; ALTER TABLE dwh.Shop DISABLE TRIGGER ALL").await;
    } else {
        db.execute("ALTER TABLE dwh.Sale NOCHECK CONSTRAINT link").await;
    }
    db.skipped.is_none()
}

async fn a_key_that_is_switched_off_lets_no_orphan_in(db: &mut Database) {
    let Some([parent, child]) = loaded(db).await else { return };
    if !switch_off(db).await {
        return;
    }
    db.fill("src.Sale", "(1, 1), (2, 99), (3, NULL)").await;
    let undeclared = [
        "MERGE dwh.Sale SELECT #Id, Shop FROM src.Sale",
        "INSERT INTO dwh.Sale (Id, Shop) VALUES (2, 99)",
        "UPDATE dwh.Sale SET Shop = 99",
    ];
    for load in [child.clone()].into_iter().chain(undeclared.map(|text| db.compile(text))) {
        let error = db.refusal(&load).await;
        assert!(matches!(error, Error::ForeignKey { .. }), "{error}");
        assert_says(&error, &["dwh.Sale", "first"]);
        assert_eq!(error.details().samples()[0].values(), ["99"]);
        assert_eq!(db.rows("SELECT Id, Shop FROM dwh.Sale").await, ["1|1"]);
    }
    // An empty target is filled with no diff.
    db.fill("dwh.Sale", "").await;
    assert_says(&db.refusal(&child).await, &["that dwh.Shop lacks"]);

    db.fill("src.Shop", "(1), (99)").await;
    db.run(&parent).await;
    let report = db.run(&child).await;
    assert_eq!((report.inserted, report.warnings.len()), (3, 0));
}

async fn a_declared_key_that_was_never_validated_is_checked(db: &mut Database) {
    let Some([_, child]) = loaded(db).await else { return };
    if db.is_babelfish().await {
        return db.skipped = Some("Babelfish validates every foreign key");
    }
    db.execute("ALTER TABLE dwh.Sale DROP CONSTRAINT link; INSERT INTO dwh.Sale (Id, Shop) VALUES (7, 99)").await;
    let key = "ADD CONSTRAINT link FOREIGN KEY (Shop) REFERENCES dwh.Shop (K)";
    let change = if db.engine == Engine::Postgres { format!("{key} NOT VALID") } else { format!("WITH NOCHECK {key}") };
    db.execute(&format!("ALTER TABLE dwh.Sale {change}")).await;
    db.fill("src.Sale", "(1, 2)").await;
    assert_says(&db.refusal(&child).await, &["dwh.Sale has 1 value of (", "that dwh.Shop lacks"]);
    db.fill("src.Sale", "(1, 2), (7, 1)").await;
    assert_eq!(db.run(&child).await.updated, 2);
}

async fn a_parent_keeps_rows_that_an_unenforced_key_references(db: &mut Database) {
    let Some([parent, _]) = loaded(db).await else { return };
    if !switch_off(db).await {
        return;
    }
    // This orphan is none of the parent's doing, and does not stop its load.
    db.execute("INSERT INTO dwh.Sale (Id, Shop) VALUES (7, 99)").await;
    db.fill("src.Shop", "(1), (3)").await;
    assert_eq!(db.run(&parent).await.deleted, 1);

    db.fill("src.Shop", "(3), (99)").await;
    let error = db.refusal(&parent).await;
    assert_says(&error, &["to dwh.Shop, which the engine does not enforce", "drop the foreign key"]);
    assert_eq!(error.details().samples()[0].values(), ["1"]);
    db.execute("ALTER TABLE dwh.Sale DROP CONSTRAINT link").await;
    assert_eq!(db.run(&parent).await.deleted, 1);
}
