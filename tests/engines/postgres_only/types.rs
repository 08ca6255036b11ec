//! Types that SQL Server lacks.

use crono::Error;

use crate::harness::Database;

cases![a_numeric_with_no_size_is_never_rounded, widening_never_drops_a_domain];

async fn a_numeric_with_no_size_is_never_rounded(db: &mut Database) {
    db.replace_source("K int, Price decimal(8,2), Units int", "(1, 1.25, 1)").await;
    let load = db.compile("MERGE dwh.T SELECT #K, Price FROM src.T");
    db.execute("ALTER TABLE src.T ALTER Price TYPE numeric, ALTER Units TYPE numeric").await;
    db.fill("src.T", "(1, 1.5000, 1)").await;
    db.run(&load).await;

    db.fill("src.T", "(1, 1.2345, 1)").await;
    let halves = db.compile("MERGE dwh.Halves SELECT #K, Units / 2 Half FROM src.T");
    for (load, cause) in
        [(load, "src.T.Price is decimal(38,4), not decimal(8,2)"), (halves, "src.T.Units is decimal(38,0), not int")]
    {
        let error = db.refusal(&load).await;
        assert!(matches!(error, Error::SchemaDrift { .. }) && error.details().cause().ends_with(cause), "{error}");
        assert!(error.details().help().contains("`[postgres].[numeric]`"), "{error}");
    }
    assert_eq!(db.rows("SELECT Price FROM dwh.T").await, ["1.5"]);
}

async fn widening_never_drops_a_domain(db: &mut Database) {
    db.replace_source("K int, V bigint", "(1, -1)").await;
    db.execute("CREATE DOMAIN src.positive AS int CHECK (VALUE > 0); CREATE TABLE src.Theirs (K int, V src.positive)")
        .await;
    let error = db.refusal(&db.compile("MERGE src.Theirs SELECT #K, V FROM src.T")).await;
    assert!(matches!(error, Error::SchemaConflict { .. }), "{error}");
    assert!(error.details().cause().contains("the domain positive"), "{error}");
    assert!(db.warehouse.execute("INSERT INTO src.Theirs (K, V) VALUES (1, -1)").await.is_err());
}
