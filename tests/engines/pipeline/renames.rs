//! `RENAMED FROM`, and a column that is renamed without it.

use crono::pipeline::Options;
use crono_core::model::Engine;

use super::{DIM, FACT, assert_has, deploy, failure, notes, shop};
use crate::harness::Database;

cases![
    a_column_keeps_its_values_and_its_keys,
    a_table_keeps_its_surrogates_and_the_keys_to_it,
    the_memory_of_events_follows_a_rename,
    a_rename_without_a_word_is_told_and_loses_no_change,
    a_new_column_is_not_taken_for_another_loads_or_an_unrelated_one,
    a_mistyped_old_name_is_told,
    an_old_table_is_left_alone_once_the_new_one_exists,
];

const SOURCE: &str = "Id int NOT NULL, Name varchar(9), Seq int NOT NULL";
const FORMER: &str = "MERGE HISTORY dwh.Dim(Sid) SELECT #Id, Name, Seq UNTRACKED FROM src.T";
const NEWER: &str = " WHERE Seq > (SELECT max(Seq) FROM dwh.Dim)";

async fn a_column_keeps_its_values_and_its_keys(db: &mut Database) {
    db.replace_source(SOURCE, "(1, 'a', 1), (2, 'b', 2)").await;
    deploy(db, &[("dim", &format!("{}{NEWER}", FORMER.replace("Name,", "Name UNIQUE,")))]).await;
    if db.engine != Engine::Trino {
        db.execute("CREATE INDEX by_hand ON dwh.Dim (Name, Seq)").await;
    }
    db.fill("src.T", "(2, 'B', 3)").await;
    let text = "MERGE HISTORY dwh.Dim(Sid) SELECT #Id Code RENAMED FROM Id, Name [Full Name] UNIQUE RENAMED FROM Name,
        Seq Place RENAMED FROM Seq UNTRACKED FROM src.T WHERE Seq > (SELECT max(Place) FROM dwh.Dim)";
    let pipeline = db.pipeline(&[("dim", text)]);
    let found = pipeline.verify(&mut db.warehouse, &Options::new()).await.unwrap();
    assert!(found.problems.is_empty() && found.pending.len() == 3, "{found:?}");
    let plan = pipeline.plan(&mut db.warehouse, &Options::new()).await.unwrap().remove(0);
    assert_eq!(plan.changes.map(|changes| changes.updated), Some(1), "{:?}", plan.error);
    let told = notes(db, &pipeline, Options::new()).await.to_lowercase();
    assert!(told.contains("renamed column dwh.dim.name to full name") && !told.contains("added"), "{told}");
    assert_eq!(
        db.rows("SELECT Sid, Code, \"full name\", Place FROM dwh.Dim ORDER BY Sid").await,
        ["1|1|a|1", "2|2|b|2", "3|2|B|3"]
    );
    assert_eq!(notes(db, &pipeline, Options::new()).await, "");
    match db.engine {
        Engine::SqlServer => db.execute("DROP INDEX by_hand ON dwh.Dim").await,
        Engine::DuckDb | Engine::Postgres => db.execute("DROP INDEX dwh.by_hand").await,
        Engine::Trino => {}
    }
    db.execute("DROP TABLE dwh.Dim").await;
    assert_eq!(notes(db, &pipeline, Options::new()).await, "created table dwh.Dim");
    db.execute("ALTER TABLE dwh.Dim ADD Name int").await;
    assert_has(&notes(db, &pipeline, Options::new()).await, "dwh.Dim.Name was not renamed");
}

async fn a_table_keeps_its_surrogates_and_the_keys_to_it(db: &mut Database) {
    shop(db).await;
    deploy(db, &[DIM, FACT]).await;
    db.execute("INSERT INTO src.Customer VALUES (0, 'c')").await;
    let fact = FACT.1.replace("dwh.Dim", "dwh.Client");
    for head in ["dwh.Client RENAMED FROM dwh.Dim(Sid)", "dwh.Client(Sid) RENAMED FROM Dim"] {
        let told = deploy(db, &[("dim", &DIM.1.replace("dwh.Dim(Sid)", head)), ("fact", &fact)]).await;
        assert_eq!(told, if head.ends_with(')') { "renamed table dwh.Dim to Client" } else { "" });
    }
    assert_eq!(db.rows("SELECT Sid, Id FROM dwh.Client ORDER BY Sid").await, ["1|1", "2|2", "3|0"]);
    let removing =
        db.pipeline(&[("dim", "MERGE CLONE dwh.Client(Sid) SELECT #Id, Name FROM src.Customer WHERE Id = 0")]);
    assert!(matches!(failure(db, &removing, Options::new()).await, crono::Error::ForeignKey { .. }));
}

async fn the_memory_of_events_follows_a_rename(db: &mut Database) {
    db.replace_source(
        "Id int NOT NULL, Name varchar(9), Day date NOT NULL",
        "(1, 'a', '2026-01-01'), (1, 'a', '2026-01-05')",
    )
    .await;
    deploy(db, &[("dim", "MERGE HISTORY dwh.Dim(Sid) EFFECTIVE (Day) SELECT #Id, Name FROM src.T")]).await;
    db.fill("src.T", "(1, 'late', '2026-01-03')").await;
    let text = "MERGE HISTORY dwh.New(Sid) RENAMED FROM dwh.Dim EFFECTIVE (Day) SELECT #Id K RENAMED FROM Id, Name V RENAMED FROM Name FROM src.T";
    deploy(db, &[("dim", text)]).await;
    assert_eq!(db.rows("SELECT K, V FROM dwh.New ORDER BY Sid").await, ["1|a", "1|late", "1|a"]);
}

async fn a_rename_without_a_word_is_told_and_loses_no_change(db: &mut Database) {
    for filter in ["", NEWER] {
        db.replace_source(SOURCE, "(1, 'a', 1), (2, 'b', 1), (3, 'c', 2)").await;
        deploy(db, &[("dim", &format!("{FORMER}{filter}"))]).await;
        db.fill("src.T", "(1, 'a', 1), (2, 'B', 3), (3, NULL, 3)").await;
        let pipeline = db.pipeline(&[("dim", &format!("{}{filter}", FORMER.replace("Name,", "Name Label,")))]);
        let plan = pipeline.plan(&mut db.warehouse, &Options::new()).await.unwrap().remove(0);
        assert_has(&plan.warnings[0].to_string().to_lowercase(), "`label renamed from name`");
        assert_has(&notes(db, &pipeline, Options::new()).await, "RENAMED FROM");
        assert_eq!(db.rows("SELECT Id, Label FROM dwh.Dim ORDER BY Sid").await, ["1|a", "2|b", "3|c", "2|B", "3|NULL"]);
        db.execute("DROP TABLE dwh.Dim").await;
    }
}

async fn a_new_column_is_not_taken_for_another_loads_or_an_unrelated_one(db: &mut Database) {
    db.replace_source(SOURCE, "(1, 'a', 1), (2, 'b', 2)").await;
    let other = ("more", "MERGE UPDATE dwh.Dim SELECT #Id, Name Copy FROM src.T");
    deploy(db, &[("dim", "MERGE dwh.Dim SELECT #Id FROM src.T"), other]).await;
    assert!(!deploy(db, &[("dim", "MERGE dwh.Dim SELECT #Id, Name FROM src.T"), other]).await.contains("warning"));
    db.execute("DROP TABLE dwh.Dim").await;
    deploy(db, &[("dim", FORMER)]).await;
    assert_has(
        &deploy(db, &[("dim", &FORMER.replace("Name,", "cast(Seq AS varchar(9)) Other,"))]).await,
        "RENAMED FROM",
    );
    assert_eq!(db.rows("SELECT Name, Other FROM dwh.Dim ORDER BY Sid").await, ["a|1", "b|2"]);
}

async fn a_mistyped_old_name_is_told(db: &mut Database) {
    db.replace_source("Id int NOT NULL", "(1)").await;
    let load = |target: &str| format!("MERGE {target} SELECT #Id FROM src.T");
    assert!(!deploy(db, &[("load", &load("dwh.Old RENAMED FROM Older"))]).await.contains("warning"));
    assert_has(&deploy(db, &[("load", &load("dwh.New RENAMED FROM Odl"))]).await, "this load last wrote dwh.Old");
}

async fn an_old_table_is_left_alone_once_the_new_one_exists(db: &mut Database) {
    let load = |target: &str, value: u8| format!("MERGE dwh.{target} SELECT 1 #K, {value} V");
    deploy(db, &[("a", &load("A", 1)), ("b", &load("B", 1))]).await;
    assert_has(&deploy(db, &[("a", &load("A RENAMED FROM B", 2))]).await, "warning");
    assert_has(&deploy(db, &[("b", &load("B RENAMED FROM A", 3))]).await, "warning");
    assert_eq!(db.rows("SELECT a.V, b.V FROM dwh.A a CROSS JOIN dwh.B b").await, ["2|3"]);
}
