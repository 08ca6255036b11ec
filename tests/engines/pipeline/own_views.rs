//! The views that a pipeline defines.

use crono::pipeline::Options;
use crono_core::model::Engine;

use super::{DIM, assert_has, deploy, failure, notes, run, shop, statuses};
use crate::harness::Database;

cases![
    a_view_is_ordered_read_and_replaced_only_when_it_changes,
    another_connection_reads_a_view_with_its_functions_and_its_clock,
    views_do_not_hold_back_their_tables_or_each_other,
    an_empty_table_behind_a_view_removes_no_rows,
    a_trial_in_another_schema_does_not_redefine_a_view,
];

const VIEW: (&str, &str) = ("view", "CREATE VIEW mart.V AS SELECT Id, upper(Name) Name FROM dwh.Dim");
const READER: (&str, &str) = ("a_reader", "MERGE CLONE mart.T SELECT #Id, Name FROM mart.V");

async fn a_view_is_ordered_read_and_replaced_only_when_it_changes(db: &mut Database) {
    shop(db).await;
    let pipeline = db.pipeline(&[READER, VIEW, DIM]);
    let pending = pipeline.verify(&mut db.warehouse, &Options::new()).await.unwrap().pending;
    assert_eq!(pending, ["create dwh.Dim", "create the view mart.V", "create mart.T"]);
    assert!(pipeline.plan(&mut db.warehouse, &Options::new()).await.unwrap().iter().all(|plan| plan.error.is_none()));
    assert_eq!(statuses(&run(db, &pipeline, Options::new()).await), "dim ok, view ok, a_reader ok");
    assert_eq!(db.rows("SELECT Id, Name FROM mart.T ORDER BY Id").await, ["1|A", "2|B"]);
    let spaced = VIEW.1.replace(' ', " /* a comment */ ");
    assert_eq!(deploy(db, &[READER, ("view", &spaced), DIM]).await, "");

    let edited = db.pipeline(&[
        READER,
        ("view", "CREATE OR ALTER VIEW mart.V (Name, Id) AS SELECT Name + '!', Id FROM dwh.Dim"),
        DIM,
    ]);
    assert_has(&edited.plan(&mut db.warehouse, &Options::new().select("view")).await.unwrap()[0].ddl.concat(), "'!'");
    assert_eq!(db.rows("SELECT * FROM mart.V WHERE Id = 1").await, ["1|A"]);
    assert_has(&notes(db, &edited, Options::new()).await, "replaced view mart.V");
    assert_eq!(db.rows("SELECT Name FROM mart.T ORDER BY Id").await, ["a!", "b!"]);
    db.execute("DROP VIEW mart.V").await;
    db.execute("CREATE VIEW mart.V AS SELECT 1 AS Id").await;
    assert_eq!(notes(db, &edited, Options::new()).await, "replaced view mart.V");
    db.execute("DROP VIEW mart.V").await;
    db.execute("CREATE TABLE mart.V (Id int)").await;
    assert_has(&failure(db, &edited, Options::new()).await, "mart.V is a table");
}

async fn another_connection_reads_a_view_with_its_functions_and_its_clock(db: &mut Database) {
    shop(db).await;
    let text = "CREATE VIEW mart.V AS
        WITH n AS (SELECT 1 i UNION ALL SELECT i + 1 FROM n WHERE i < 2)
        SELECT Id, charindex('b', Name) Place, cast(Id AS varchar(5)) + 'crono_x(pg_temp.' Label, Id / 2 Half,
            datediff(day, '2000-01-01', getdate()) / 100000 Ages, iif(sysutcdatetime() > '2020-01-01', 1, 0) IsLate
        FROM src.Customer JOIN n ON i = Id";
    db.day(1);
    deploy(db, &[("view", text)]).await;
    if db.engine != Engine::DuckDb {
        db.warehouse = crono::Warehouse::connect(&db.url).await.unwrap();
    } else {
        for name in db.rows("SELECT function_name FROM duckdb_functions() WHERE database_name = 'temp' AND function_name <> 'crono_name'").await {
            db.execute(&format!("DROP MACRO temp.main.{name}")).await;
        }
    }
    assert_eq!(
        db.rows("SELECT * FROM mart.V ORDER BY Id").await,
        ["1|0|1crono_x(pg_temp.|0|0|1", "2|1|2crono_x(pg_temp.|1|0|1"]
    );
}

async fn views_do_not_hold_back_their_tables_or_each_other(db: &mut Database) {
    if db.is_babelfish().await {
        db.skipped = Some("Babelfish alters nothing that a view depends on");
        return;
    }
    db.replace_source("Id int NOT NULL, Name varchar(2)", "(1, 'a')").await;
    let dim = ("dim", "MERGE dwh.Dim SELECT #Id, Name FROM src.T");
    deploy(db, &[dim, VIEW, ("upper", "CREATE VIEW mart.W AS SELECT Id, Name FROM mart.V")]).await;
    db.execute("CREATE VIEW mart.ByHand AS SELECT Id FROM mart.W").await;
    let grants = "SELECT table_name FROM information_schema.table_privileges WHERE table_schema = 'mart' AND grantee = 'PUBLIC' ORDER BY 1";
    if matches!(db.engine, Engine::SqlServer | Engine::Postgres) {
        db.execute("GRANT SELECT ON mart.V TO PUBLIC; GRANT SELECT ON mart.W TO PUBLIC").await;
    }
    if db.engine == Engine::Postgres {
        db.execute(
            "ALTER VIEW mart.V SET (security_barrier); ALTER DEFAULT PRIVILEGES GRANT INSERT ON TABLES TO PUBLIC",
        )
        .await;
    }
    db.replace_source("Id bigint NOT NULL, Name varchar(9)", "(5000000000, 'longer')").await;
    let view = ("view", "CREATE VIEW mart.V AS SELECT Name Label, Id FROM dwh.Dim");
    deploy(db, &[dim, view, ("upper", "CREATE VIEW mart.W AS SELECT Id, Label FROM mart.V")]).await;
    // Trino stores the types of a view's columns, so one that is not the pipeline's must be made again by hand.
    if db.engine == Engine::Trino {
        db.execute("CREATE OR REPLACE VIEW mart.ByHand AS SELECT Id FROM mart.W").await;
    }
    assert_eq!(db.rows("SELECT Label FROM mart.W JOIN mart.ByHand h ON h.Id = W.Id ORDER BY 1").await, ["a", "longer"]);
    if db.engine == Engine::Postgres {
        assert_eq!(db.rows(grants).await, ["v", "w"]);
        assert_eq!(db.rows("SELECT reloptions[1] FROM pg_class WHERE relname = 'v'").await, ["security_barrier=true"]);
        let pipeline = db.pipeline(&[dim, view, ("upper", "CREATE VIEW mart.W AS SELECT Label FROM mart.V")]);
        assert_has(&failure(db, &pipeline, Options::new()).await, "mart.byhand cannot be made again");
    }
}

async fn an_empty_table_behind_a_view_removes_no_rows(db: &mut Database) {
    shop(db).await;
    let view = "CREATE VIEW mart.V AS SELECT Id, Name FROM src.Customer UNION ALL SELECT Id, 'sale' FROM src.Sale";
    let pipeline = db.pipeline(&[READER, ("view", view)]);
    notes(db, &pipeline, Options::new()).await;
    db.fill("src.Sale", "").await;
    assert_has(&failure(db, &pipeline, Options::new()).await, "src.Sale gave no rows");
}

async fn a_trial_in_another_schema_does_not_redefine_a_view(db: &mut Database) {
    db.config = "[aliases]\nerp = 'src'\ndw = 'dwh'".to_owned();
    shop(db).await;
    let view = ("view", "CREATE VIEW mart.V AS SELECT Id FROM @@erp.Customer");
    let pipeline = db.pipeline(&[view, ("load", "MERGE CLONE @@dw.T SELECT #Id FROM mart.V")]);
    let trial = Options::new().alias("erp", "test").alias("dw", "dev");
    assert_has(&failure(db, &pipeline, trial).await, "mart.V stays where it is");
}
