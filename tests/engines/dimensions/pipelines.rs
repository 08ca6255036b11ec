//! Dimensions in a pipeline: their order, `plan`, `verify`, `--resume` and aliases.

use crono::pipeline::{Options, Pipeline};

use super::FEED;
use crate::harness::{Database, counts};

cases![
    a_late_fact_gets_its_placeholder_first,
    a_plan_counts_events_and_remembers_none,
    an_alias_has_a_memory_of_its_own
];

/// The loads are written in the opposite of the order in which they must run.
async fn star(db: &mut Database) -> Pipeline {
    db.config = "[aliases]\nmart = 'dwh'".to_owned();
    db.create_tables(&format!("{FEED}; CREATE TABLE src.Sale (Id int, K int, Day date)")).await;
    db.fill("src.Feed", "(1, '2025-01-01', 1, 'a', 0), (1, '2025-01-03', 2, 'b', 0)").await;
    db.fill("src.Sale", "(1, 1, '2025-01-04'), (2, 7, '2025-01-04'), (3, NULL, NULL)").await;
    db.pipeline(&[
        (
            "a_fact",
            "MERGE @@mart.Fact SELECT #Id, coalesce(t.Sid, -1) Sid REFERENCES @@mart.T
             FROM src.Sale s LEFT JOIN @@mart.T t AS OF (s.Day) USING K",
        ),
        ("b_inferred", "MERGE INFERRED @@mart.T SELECT #K FROM src.Sale"),
        (
            "c_dimension",
            "DECLARE @last int = (SELECT max(Seq) FROM @@mart.T)
             MERGE HISTORY @@mart.T(Sid) EFFECTIVE (Day) DELETE WHEN (Op = 1) UNKNOWN MEMBER -1 (V = '?')
             SELECT #K, V, Seq UNTRACKED FROM src.Feed WHERE Seq > @last",
        ),
    ])
}

const FACTS: &str = "SELECT t.K, t.V FROM dwh.Fact f JOIN dwh.T t ON t.Sid = f.Sid ORDER BY f.Id";

async fn a_late_fact_gets_its_placeholder_first(db: &mut Database) {
    let (pipeline, options) = (star(db).await, Options::new());
    assert!(pipeline.verify(&mut db.warehouse, &options).await.unwrap().problems.is_empty());
    pipeline.run(&mut db.warehouse, &options).await.unwrap().into_result().unwrap();
    db.has(FACTS, "1|b; 7|NULL; -1|?").await;

    db.execute("INSERT INTO src.Feed VALUES (7, '2025-01-09', 3, 'x', 0), (7, '2025-01-09', 3, 'y', 0)").await;
    assert!(pipeline.run(&mut db.warehouse, &options).await.unwrap().into_result().is_err());
    db.execute("DELETE FROM src.Feed WHERE V = 'y'").await;
    pipeline.run(&mut db.warehouse, &Options::new().resume()).await.unwrap().into_result().unwrap();
    db.has(FACTS, "1|b; 7|x; -1|?").await;
    db.has("SELECT count(*) FROM dwh.Fact WHERE FechaAlta <> FechaModificacion", "0").await;
    assert_eq!(pipeline.verify(&mut db.warehouse, &options).await.unwrap().pending, [""; 0]);
}

async fn a_plan_counts_events_and_remembers_none(db: &mut Database) {
    let (pipeline, options) = (star(db).await, Options::new());
    for rows in [
        "(2, '2025-01-01', 3, 'c', 0)",
        "(1, '2025-01-02', 4, 'late', 0), (2, '2025-01-02', 5, NULL, 1), (7, '2025-01-02', 6, 'real', 0)",
    ] {
        db.execute(&format!("INSERT INTO src.Feed VALUES {rows}")).await;
        let plan = pipeline.plan(&mut db.warehouse, &options).await.unwrap();
        let report = pipeline.run(&mut db.warehouse, &options).await.unwrap();
        let (planned, done) = (plan[0].changes.as_ref().unwrap(), counts(report.loads[0].report.as_ref().unwrap()));
        assert_eq!([planned.inserted, planned.updated, planned.deleted], done[..3]);
        assert!(done[..3] != [0; 3]);
    }
}

async fn an_alias_has_a_memory_of_its_own(db: &mut Database) {
    let pipeline = star(db).await;
    for options in [Options::new().alias("mart", "trial"), Options::new()] {
        pipeline.run(&mut db.warehouse, &options).await.unwrap().into_result().unwrap();
    }
    db.has(FACTS, "1|b; 7|NULL; -1|?").await;
    db.has("SELECT (SELECT count(*) FROM crono.trial_t_events), (SELECT count(*) FROM crono.dwh_t_events)", "2|2")
        .await;
}
