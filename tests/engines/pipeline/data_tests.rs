//! Bodies of only assertions, and assertions that warn.

use crono::Error;
use crono::pipeline::{Options, Status};

use super::{DIM, assert_has, deploy, failure, run, shop, statuses};
use crate::harness::Database;

cases![
    a_failed_test_skips_only_what_is_after_it,
    a_warning_tells_of_its_rows_and_stops_nothing,
    a_parameter_of_a_file_may_be_optional,
];

const NAMED: (&str, &str) =
    ("named", "ASSERT NOT EXISTS OR RAISE 'no name' SELECT Id, Name FROM dwh.Dim WHERE Name IS NULL");

async fn a_failed_test_skips_only_what_is_after_it(db: &mut Database) {
    shop(db).await;
    let copy = |name: &str, head: &str| format!("{head} MERGE dwh.{name} SELECT #Id FROM dwh.Dim");
    let pipeline = db.pipeline(&[NAMED, DIM, ("x", &copy("X", "AFTER named")), ("y", &copy("Y", ""))]);
    assert_eq!(statuses(&run(db, &pipeline, Options::new()).await), "dim ok, named ok, x ok, y ok");
    db.execute("INSERT INTO src.Customer (Id) VALUES (9), (8), (7), (6), (5), (4), (3)").await;
    let report = run(db, &pipeline, Options::new()).await;
    assert_eq!(statuses(&report), "dim ok, named failed, x skipped, y ok");
    let error = report.into_result().unwrap_err();
    assert!(matches!(error, Error::Assertion { .. }));
    assert_eq!(error.details().cause(), "no name (7 rows)");
    let shown = Vec::from_iter(error.details().samples().iter().map(|sample| sample.values().join(" ")));
    assert_eq!(shown, ["3 NULL", "4 NULL", "5 NULL", "6 NULL", "7 NULL"]);

    let history = pipeline.history(&mut db.warehouse, &Options::new().exclude("y"), 3).await.unwrap();
    let rows = Vec::from_iter(
        history.iter().map(|it| (it.name.as_str(), it.status, it.target.as_str(), it.strategy.as_str())),
    );
    assert_eq!(rows[..2], [("x", Status::Skipped, "dwh.X", "UPSERT"), ("named", Status::Failed, "", "TEST")]);
    assert_eq!(history[0].error.as_deref(), Some("named failed"));
    assert!(pipeline.plan(&mut db.warehouse, &Options::new().select("named")).await.unwrap()[0].error.is_some());
    db.execute("UPDATE dwh.Dim SET Name = 'n'").await;
    assert_eq!(statuses(&run(db, &pipeline, Options::new().resume()).await), "named ok, x ok");
}

async fn a_warning_tells_of_its_rows_and_stops_nothing(db: &mut Database) {
    shop(db).await;
    for (query, told) in [
        ("NOT EXISTS OR WARN 'w' SELECT * FROM src.Customer", "w (2 rows); Id = 1, Name = 'a'; Id = 2, Name = 'b'"),
        ("NOT EXISTS OR WARN 'w' SELECT 1 FROM src.Sale", "w (2 rows)"),
        ("NOT EXISTS OR WARN 'w' SELECT * FROM src.Sale GROUP BY Customer HAVING sum(Amount) > 6", "w (1 row)"),
        (
            "NOT EXISTS OR WARN 'w' SELECT c.Id, s.Id FROM src.Customer c JOIN src.Sale s ON Amount = c.Id + 4",
            "w (1 row); Id = 1, Id_2 = 10",
        ),
        ("NOT EXISTS OR WARN 'w' WITH t AS (SELECT sum(Amount) n FROM src.Sale) SELECT n FROM t", "w (1 row); n = 12"),
        ("EXISTS OR WARN 'w' SELECT 1 FROM src.Sale WHERE Amount > @least", "w (no rows)"),
    ] {
        let test = format!("DECLARE @least int = (SELECT max(Amount) FROM src.Sale); ASSERT {query};");
        assert_eq!(deploy(db, &[("test", &test)]).await, format!("warning: {told}"));
        for body in [format!("{test} {}", DIM.1), format!("{test} {}; PRINT 1", DIM.1)] {
            assert_has(&deploy(db, &[("dim", &body)]).await, &format!("warning: {told}"));
        }
    }
    assert_eq!(deploy(db, &[("test", "ASSERT EXISTS OR WARN 'w' SELECT 1 FROM src.Sale")]).await, "");
}

async fn a_parameter_of_a_file_may_be_optional(db: &mut Database) {
    shop(db).await;
    let text = "DECLARE @least int DEFAULT 6, @customer int NULL;
        ASSERT NOT EXISTS OR RAISE 'x' SELECT Id FROM src.Sale WHERE Amount >= @least AND Customer = isnull(@customer, Customer)";
    let pipeline = db.pipeline(&[("test", text)]);
    assert_has(&failure(db, &pipeline, Options::new()).await, "(1 row)");
    assert_has(&failure(db, &pipeline, Options::new().param("least", 0)).await, "(2 rows)");
    assert_eq!(statuses(&run(db, &pipeline, Options::new().param("customer", 1)).await), "test ok");
}
