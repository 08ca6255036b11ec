//! A source's tables in loads, queries and pipelines.

use std::sync::{Arc, Mutex};

use crono::Error;
use crono::pipeline::{Options, Progress};

use super::{Remote, assert_says, source};
use crate::harness::{Database, counts};

cases_with_each_source![
    every_strategy_joins_it_with_the_warehouse,
    a_watermark_runs_there,
    a_pipeline_plans_verifies_and_reports
];

async fn every_strategy_joins_it_with_the_warehouse(db: &mut Database, remote: &mut Remote) {
    remote.create_tables(db, "CREATE TABLE src.Item (Id int NOT NULL, Kind varchar(5) NOT NULL, [Price] money)").await;
    db.create_tables("CREATE TABLE own.Kind (Kind varchar(5) NOT NULL, Label varchar(9))").await;
    db.fill("own.Kind", "('a', 'first'), ('b', 'second')").await;
    let query = "SELECT #Id, Label, Price FROM src.Item JOIN own.Kind USING Kind CHECK SNOWFLAKE";
    let strategies = [
        ("MERGE CLONE dwh.A", [1, 1, 1, 1, 0]),
        ("MERGE UPSERT dwh.B", [1, 1, 0, 1, 0]),
        ("MERGE SOFT DELETE dwh.C", [1, 1, 1, 1, 0]),
        ("MERGE INCREMENTAL dwh.D", [1, 0, 0, 0, 2]),
        ("MERGE HISTORY dwh.E(Sid) CLOSE ABSENT", [1, 1, 1, 1, 0]),
        ("TRUNCATE AND INSERT dwh.F", [3, 0, 3, 0, 0]),
    ];
    let loads = strategies.map(|(head, expected)| (db.compile(&format!("{head} {query}")), expected));
    remote.db.fill("src.Item", "(1, 'a', 5), (2, 'a', 6), (3, 'b', 7)").await;
    for (load, _) in &loads {
        assert_eq!(db.run(load).await.inserted, 3);
    }
    remote.db.fill("src.Item", "(1, 'a', 5), (2, 'b', NULL), (4, 'b', 8)").await;
    for (load, expected) in &loads {
        assert_eq!(counts(&db.run(load).await), *expected, "{}", load.strategy);
    }
    assert_eq!(
        db.rows("SELECT Id, Label, Price FROM dwh.A ORDER BY Id").await,
        ["1|first|5", "2|second|NULL", "4|second|8"]
    );

    let standard = "UPDATE k SET Label = 'dear' FROM own.Kind k JOIN src.Item i ON i.Kind = k.Kind WHERE i.Price > 7";
    let report = db.run(&db.compile(standard)).await;
    assert_eq!((report.updated, report.copied[0].rows), (1, 1));
    let query = "DECLARE @most money = (SELECT max(Price) FROM src.Item) SELECT Id FROM src.Item WHERE Price = @most";
    assert_eq!(db.fetch(&db.compile_query(query, &[])).await.unwrap(), ["4"]);

    remote.db.fill("src.Item", "(1, 'a', 5), (9, 'z', 1)").await;
    assert!(matches!(db.refusal(&loads[0].0).await, Error::Snowflake { lost: 1, .. }));
    remote.db.fill("src.Item", "").await;
    assert!(matches!(db.refusal(&loads[0].0).await, Error::DeleteGuard { .. }));
}

async fn a_watermark_runs_there(db: &mut Database, remote: &mut Remote) {
    // The source's schema is also the warehouse's.
    db.config = source("erp", remote.db.engine.key(), "erp.src");
    db.declare("CREATE TABLE erp.src.Event (Id int NOT NULL, Logged datetime2(3) NOT NULL)");
    remote.db.create_tables("CREATE TABLE src.Event (Id int NOT NULL, Logged datetime2(3) NOT NULL)").await;
    let load = db.compile(
        "DECLARE @last timestamp = (SELECT max(Logged) FROM src.Event)
         INSERT ALL src.Event SELECT Id, Logged FROM erp.src.Event WHERE Logged > @last",
    );
    for (rows, expected) in
        [("(1, '2026-01-01T10:00:00'), (2, '2026-01-01T10:00:00.001')", 2), ("(3, '2026-01-01T10:00:00.002')", 1)]
    {
        remote.db.execute(&format!("INSERT INTO src.Event VALUES {rows}")).await;
        let report = db.run(&load).await;
        assert_eq!((report.copied[0].rows, report.inserted), (expected, expected));
    }
    assert_eq!(db.run(&load).await.copied[0].rows, 0);
    assert_eq!(db.rows("SELECT Id FROM src.Event ORDER BY Id").await, ["1", "2", "3"]);
}

async fn a_pipeline_plans_verifies_and_reports(db: &mut Database, remote: &mut Remote) {
    remote.create_tables(db, "CREATE TABLE src.Item (Id int NOT NULL); CREATE TABLE src.Other (Id int NOT NULL)").await;
    remote.db.fill("src.Item", "(1), (2)").await;
    let pipeline = db.pipeline(&[
        ("one", "MERGE dwh.One SELECT #Id FROM src.Item"),
        ("two", "MERGE dwh.Two SELECT #Id FROM src.Other"),
    ]);
    assert!(pipeline.verify(&mut db.warehouse, &Options::new()).await.unwrap().problems.is_empty());
    assert_eq!(
        pipeline.plan(&mut db.warehouse, &Options::new()).await.unwrap()[0].changes.as_ref().unwrap().inserted,
        2
    );

    let heard = Arc::new(Mutex::new(Vec::new()));
    let listener = heard.clone();
    let options = Options::new().on_progress(move |progress| {
        if let Progress::Copying { load, copied, .. } = progress {
            listener.lock().unwrap().push(format!("{load}: {copied}"));
        }
    });
    pipeline.run(&mut db.warehouse, &options).await.unwrap().into_result().unwrap();
    let heard = heard.lock().unwrap().concat();
    assert!(heard.starts_with("one: copied 2 rows of src.Item from erp (") && heard.ends_with(" rows/s)"), "{heard}");

    remote.db.execute("DROP TABLE src.Other").await;
    let problems = pipeline.verify(&mut db.warehouse, &Options::new()).await.unwrap().problems;
    assert_eq!(problems.iter().map(|problem| problem.details().load()).collect::<Vec<_>>(), [Some("two")]);

    for (name, location, expected) in [
        ("erp", "", "the source `erp` has no location"),
        ("erp", "some/folder;secret", "is not of its kind"),
        ("epr", "x", "no source is called `epr`"),
    ] {
        db.warehouse.set_source(name, location);
        let error = pipeline.run(&mut db.warehouse, &Options::new()).await.unwrap_err();
        assert!(matches!(error, Error::Configuration { .. }) && !error.to_string().contains("secret"), "{error}");
        assert_says(&error, &[expected]);
    }
}
