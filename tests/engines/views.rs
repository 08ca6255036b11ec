//! Loading from what a snapshot gives no types for: views and computed columns.

use crono_core::model::Engine;

use crate::harness::{Database, counts};

cases![a_load_reads_a_view_and_a_computed_column];

async fn a_load_reads_a_view_and_a_computed_column(db: &mut Database) {
    db.replace_source("K int NOT NULL, Name varchar(10)", "(1, 'bolt'), (2, 'nut')").await;
    let table = "CREATE TABLE src.Line (K int NOT NULL, Units int NOT NULL, Twice AS (Units * 2))";
    let view =
        "CREATE VIEW src.Sold AS SELECT t.K, t.Name, l.Twice + 1 AS Odd FROM src.T t LEFT JOIN src.Line l ON l.K = t.K";
    db.declare(&format!("{table}\nGO\n{view}\nGO"));
    db.execute(&match db.engine {
        Engine::Trino => return db.skipped = Some("Iceberg has no computed columns"),
        Engine::SqlServer | Engine::DuckDb => table.to_owned(),
        Engine::Postgres => table.replace("AS (Units * 2)", "int GENERATED ALWAYS AS (Units * 2) STORED"),
    })
    .await;
    db.execute(view).await;
    db.execute("INSERT INTO src.Line (K, Units) VALUES (1, 5)").await;

    let load =
        db.compile("MERGE dwh.T SELECT #s.K, Name, Odd, Twice FROM src.Sold s LEFT JOIN src.Line l ON l.K = s.K");
    assert_eq!(counts(&db.run(&load).await)[0], 2);
    assert_eq!(db.rows("SELECT K, Name, Odd, Twice FROM dwh.T ORDER BY K").await, ["1|bolt|11|10", "2|nut|NULL|NULL"]);

    // The table's upkeep leaves its computed column alone.
    db.run(&db.compile("MERGE UPSERT src.Line SELECT #K, K + 6 Units FROM src.Sold")).await;
    assert_eq!(db.rows("SELECT K, Twice FROM src.Line ORDER BY K").await, ["1|14", "2|16"]);
}
