//! Moving tables at run time.

use crono::Error;
use crono::pipeline::Options;
use crono_core::model::Engine;

use super::{run, statuses};
use crate::harness::Database;

cases![
    an_alias_moves_its_tables_and_nothing_else,
    an_alias_can_lead_to_another_database,
    an_unfit_place_is_refused,
    a_target_that_stays_is_not_loaded_from_one_that_moved,
    a_target_may_stay_if_it_reads_no_moved_target
];

async fn an_alias_moves_its_tables_and_nothing_else(db: &mut Database) {
    db.config = "[aliases]\nerp = 'src'\nmart = 'dwh'".to_owned();
    db.create_tables(
        "CREATE TABLE src.Item (Id int NOT NULL, Item varchar(10)); CREATE TABLE src.Kind (Id int NOT NULL);
         CREATE TABLE [odd. one].Item (Id int NOT NULL, Item varchar(10));",
    )
    .await;
    db.fill("src.Item", "(1, 'old')").await;
    db.fill("src.Kind", "(1), (2)").await;
    db.fill("\"odd. one\".Item", "(1, 'new'), (2, 'newer')").await;
    let pipeline = db.pipeline(&[
        (
            "dim",
            r#"ASSERT EXISTS OR RAISE 'the old table' SELECT * FROM @@erp.Item WHERE Id = 2
               MERGE HISTORY @@mart.Dim(Sid) SELECT #src.Id, src.Item, '[src].[Item] "src"."item" "src"."Item"' Remark
               FROM @@erp.Item src JOIN src.Kind USING Id CHECK SNOWFLAKE"#,
        ),
        ("fact", "MERGE @@mart.Fact SELECT #Id, Sid REFERENCES Dim FROM Dim CURRENT"),
    ]);
    let options = Options::new().alias("erp", "src").alias("ERP", "[odd. one]").alias("mart", "trial");
    assert!(pipeline.verify(&mut db.warehouse, &options).await.unwrap().pending[0].ends_with("trial.Dim"));
    assert_eq!(pipeline.plan(&mut db.warehouse, &options).await.unwrap()[0].changes.as_ref().unwrap().inserted, 2);
    for _ in 0..2 {
        run(db, &pipeline, options.clone()).await.into_result().unwrap();
    }
    let remark = r#"[src].[Item] "src"."item" "src"."Item""#;
    assert_eq!(
        db.rows("SELECT Item, Remark FROM trial.Dim ORDER BY Id").await,
        ["new", "newer"].map(|item| format!("{item}|{remark}"))
    );
    assert_eq!(db.rows("SELECT count(*) FROM trial.Fact").await, ["2"]);
    assert_eq!(db.rows("SELECT target FROM crono.load_log ORDER BY id").await[..2], ["trial.Dim", "trial.Fact"]);
}

async fn an_alias_can_lead_to_another_database(db: &mut Database) {
    db.config = "[aliases]\nerp = 'src'".to_owned();
    db.declare("CREATE TABLE src.Item (Id int NOT NULL)");
    let pipeline = db.pipeline(&[("dim", "MERGE dwh.Dim SELECT #Id FROM @@erp.Item")]);
    let (other, place) = match db.engine {
        Engine::Postgres | Engine::Trino => {
            let error = pipeline.run(&mut db.warehouse, &Options::new().alias("erp", "a.b")).await.unwrap_err();
            return assert!(error.to_string().contains("cannot name another database"), "{error}");
        }
        Engine::DuckDb => {
            db.execute("ATTACH ':memory:' AS other; CREATE TABLE other.main.Item AS SELECT 7 AS Id").await;
            (None, "other.main".to_owned())
        }
        Engine::SqlServer => {
            let mut other = Database::create(db.engine, &db.url).await;
            other.execute("CREATE TABLE dbo.Item (Id int NOT NULL); INSERT INTO dbo.Item VALUES (7)").await;
            let name = other.rows("SELECT DB_NAME()").await.concat();
            (Some(other), format!("{name}.dbo"))
        }
    };
    let outcome = run(db, &pipeline, Options::new().alias("erp", place)).await.into_result();
    if let Some(other) = other {
        other.remove().await;
    }
    outcome.unwrap();
    assert_eq!(db.rows("SELECT Id FROM dwh.Dim").await, ["7"]);
}

async fn an_unfit_place_is_refused(db: &mut Database) {
    db.config = "[aliases]\nerp = 'src'\ncrm = 'src'\nidle = 'src'\nmart = 'dwh'".to_owned();
    db.declare("CREATE TABLE src.Item (Id int NOT NULL)");
    let pipeline =
        db.pipeline(&[("item", "MERGE @@mart.Item SELECT #a.Id FROM @@erp.Item a JOIN @@crm.Item b USING Id")]);
    for (options, expected) in [
        (Options::new().alias("erp", "dwh"), "another table of that name"),
        (Options::new().alias("erp", "a").alias("crm", "b"), "two aliases would move src.Item"),
        (Options::new().alias("mart", "other.dwh"), "must be in the database"),
        (Options::new().alias("idle", "trial"), "nothing would move"),
        (Options::new().alias("erp", "x; DROP TABLE y"), "stands for no schema"),
    ] {
        let error = pipeline.run(&mut db.warehouse, &options).await.unwrap_err();
        assert!(matches!(error, Error::Configuration { .. }) && error.to_string().contains(expected), "{error}");
    }
}

async fn start(db: &mut Database) {
    db.config = "[aliases]\nerp = 'src'\ndwh = 'dwh'".to_owned();
    db.create_tables("CREATE TABLE src.Item (Id int NOT NULL); CREATE TABLE other.Item (Id int NOT NULL);").await;
    db.fill("src.Item", "(1)").await;
    db.fill("other.Item", "(2)").await;
}

const A: (&str, &str) = ("a", "MERGE CLONE @@dwh.A SELECT #Id FROM @@erp.Item");

async fn a_target_that_stays_is_not_loaded_from_one_that_moved(db: &mut Database) {
    start(db).await;
    let trial = Options::new().alias("dwh", "dev");
    for load in [
        "MERGE CLONE dwh.B SELECT #Id FROM @@dwh.A",
        "MERGE dwh.B SELECT #Id FROM src.Item WHERE Id IN (SELECT Id FROM dwh.A)",
        "MERGE dwh.B SELECT #Id, Id Parent REFERENCES dwh.A FROM src.Item",
        "UPDATE other.Item SET Id = (SELECT max(Id) FROM dwh.A)",
    ] {
        let pipeline = db.pipeline(&[A, ("b", load)]);
        let planned = pipeline.plan(&mut db.warehouse, &trial).await.unwrap_err();
        for error in [planned, pipeline.run(&mut db.warehouse, &trial).await.unwrap_err()] {
            assert!(matches!(error, Error::Configuration { .. }) && error.details().load() == Some("b"), "{error}");
            assert!(error.to_string().contains("from dwh.A, which moves to dev.A"), "{error}");
        }
        assert!(pipeline.history(&mut db.warehouse, &Options::new(), 1).await.unwrap().is_empty());
    }
    let mixed = db.pipeline(&[A, ("b", "MERGE CLONE dwh.B SELECT #Id FROM @@dwh.A")]);
    assert_eq!(statuses(&run(db, &mixed, trial.clone().select("a")).await), "a ok");
    let moved = db.pipeline(&[A, ("b", "MERGE CLONE @@dwh.B SELECT #Id FROM dwh.A")]);
    db.fill("src.Item", "(1), (1)").await;
    assert_eq!(statuses(&run(db, &moved, trial.clone()).await), "a failed, b skipped");
    db.fill("src.Item", "(1)").await;
    let error = mixed.run(&mut db.warehouse, &trial.clone().resume()).await.unwrap_err();
    assert!(error.to_string().contains("dwh.B stays where it is"), "{error}");
    assert_eq!(statuses(&run(db, &moved, trial.resume()).await), "a ok, b ok");
    assert_eq!(db.rows("SELECT Id FROM dev.B").await, ["1"]);
}

async fn a_target_may_stay_if_it_reads_no_moved_target(db: &mut Database) {
    start(db).await;
    let pipeline = db.pipeline(&[A, ("b", "MERGE CLONE dwh.B SELECT #Id FROM @@dwh.A")]);
    assert_eq!(
        statuses(&run(db, &pipeline, Options::new().alias("erp", "other").alias("dwh", "dwh")).await),
        "a ok, b ok"
    );

    // The view in the database goes on reading the table that it always read.
    let view = "CREATE VIEW dwh.V AS SELECT Id FROM dwh.A";
    db.execute(view).await;
    db.declare(&format!("CREATE TABLE dwh.A (Id int NOT NULL)\nGO\n{view}\nGO"));
    let pipeline = db.pipeline(&[A, ("c", "MERGE CLONE dwh.C SELECT #Id FROM dwh.V")]);
    assert_eq!(statuses(&run(db, &pipeline, Options::new().alias("dwh", "dev")).await), "a ok, c ok");
    assert_eq!(db.rows("SELECT a.Id, b.Id, c.Id FROM dev.A a CROSS JOIN dwh.B b CROSS JOIN dwh.C c").await, ["1|2|2"]);
}
