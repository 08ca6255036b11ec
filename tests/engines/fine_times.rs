//! Times whose fractions of a second the source and the target keep in different ways.

use crono::Error;
use crono_core::dialect::printed;
use crono_core::model::Engine;

use crate::harness::Database;
use crate::sources::assert_says;

cases![a_datetime_is_compared_as_its_watermark_is_stored, nanoseconds_are_loaded_or_refused_with_a_way_out];

async fn a_datetime_is_compared_as_its_watermark_is_stored(db: &mut Database) {
    db.create_tables("CREATE TABLE src.Event (Id int NOT NULL, Seen datetime NOT NULL)").await;
    let spellings = [
        ("INCREMENTAL", "Id", "Seen > @last"),
        ("INCREMENTAL", "Id", "NOT (isnull(@last, '0001-01-01') >= Seen)"),
        ("UPSERT", "#Id", "Seen > @last"),
    ];
    for (number, (verb, id, filter)) in spellings.into_iter().enumerate() {
        let load = db.compile(&format!(
            "DECLARE @last datetime = (SELECT max(Seen) FROM dwh.T{number})
             MERGE {verb} dwh.T{number} SELECT {id}, Seen Seen datetime2(3) FROM src.Event WHERE {filter}"
        ));
        // Only Microsoft's own engine compares the thirds of a tick, so the T-SQL is read as well.
        let sql = printed(&load.program(Engine::SqlServer).unwrap(), &load.outputs, &[]);
        let compares_cast = |line: &str| line.contains("@last") && line.contains("[Seen] AS datetime2(3))");
        assert!(sql.lines().any(compares_cast), "{sql}");
        db.fill("src.Event", "").await;
        for (id, fraction) in ["003", "007", "010"].into_iter().enumerate() {
            db.execute(&format!("INSERT INTO src.Event VALUES ({id}, '2026-01-01T10:00:00.{fraction}')")).await;
            assert_eq!([db.run(&load).await.inserted, db.run(&load).await.inserted], [1, 0], "{filter}");
        }
    }
}

async fn nanoseconds_are_loaded_or_refused_with_a_way_out(db: &mut Database) {
    if db.engine != Engine::DuckDb {
        db.skipped = Some("only DuckDB has such a type");
        return;
    }
    db.declare("CREATE TABLE src.Fine (Id int NOT NULL, Seen datetime2(7) NOT NULL)");
    db.execute("CREATE SCHEMA src; CREATE TABLE src.Fine (Id int NOT NULL, Seen TIMESTAMP_NS NOT NULL)").await;
    db.fill("src.Fine", "(1, '2026-01-31 10:00:00.123456')").await;
    let text = "DECLARE @last datetime2 = (SELECT max(Seen) FROM dwh.T)
        MERGE INCREMENTAL dwh.T NO_AUDIT
        SELECT Id, Seen, dateadd(month, 1, Seen) Later, datediff(hour, '2026-01-31', Seen) Hours,
            convert(varchar(30), Seen, 121) Shown, cast(Seen AS time(3)) Clock, cast(Seen AS date) Dated
        FROM src.Fine WHERE Seen > @last";
    let load = db.compile(text);
    assert_eq!([db.run(&load).await.inserted, db.run(&load).await.inserted], [1, 0]);
    let expected = "1|2026-01-31 10:00:00.123456|2026-02-28 10:00:00.123456|10|\
        2026-01-31 10:00:00.1234560|10:00:00.123|2026-01-31";
    assert_eq!(db.rows("SELECT * FROM dwh.T").await, [expected]);

    db.execute("INSERT INTO src.Fine VALUES (2, '2026-01-31 11:00:00.123456001')").await;
    let error = db.refusal(&load).await;
    assert!(matches!(error, Error::SchemaDrift { .. }), "{error}");
    assert_says(&error, &["src.Fine.Seen has a value with more than the 6 digits", "`CAST(Seen AS TIMESTAMP)`"]);
    assert_eq!(db.run(&db.compile("MERGE dwh.Ids SELECT #Id FROM src.Fine")).await.inserted, 2);

    db.execute("CREATE VIEW src.Cut AS SELECT Id, CAST(Seen AS TIMESTAMP) AS Seen FROM src.Fine").await;
    db.declare("CREATE TABLE src.Cut (Id int NOT NULL, Seen datetime2(6) NOT NULL)");
    // The watermark's column now comes from another table, which a load with no key must be told to accept once.
    let text = text.replace("src.Fine", "src.Cut");
    let (accepting, load) = (db.compile(&text.replace("NO_AUDIT", "NO_AUDIT ALLOW REPEATS")), db.compile(&text));
    assert_says(&db.refusal(&load).await, &["`ALLOW REPEATS`"]);
    assert_eq!([db.run(&accepting).await.inserted, db.run(&load).await.inserted], [1, 0]);
}
