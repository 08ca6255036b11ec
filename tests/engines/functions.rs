//! Functions in loads: among groups and windows, from the snapshot, and in an engine's own SQL.

use crono_core::model::Engine;

use crate::harness::Database;

cases![
    windows_run_over_groups,
    calls_can_be_grouped_by,
    declared_functions_can_be_called,
    native_sql_has_its_written_type,
    newid_differs_by_row
];

async fn sales(db: &mut Database) {
    db.create_tables("CREATE TABLE src.Sale (Id int NOT NULL, Sold date NOT NULL, Amount decimal(8,2))").await;
    db.fill("src.Sale", "(1, '2024-01-31', 10), (2, '2024-01-02', 30), (3, '2024-02-29', 60)").await;
}

async fn loaded(db: &mut Database, query: &str) -> Vec<String> {
    db.run(&db.compile(&format!("MERGE CLONE dwh.T {query}"))).await;
    db.rows("SELECT K, V FROM dwh.T ORDER BY K").await
}

async fn windows_run_over_groups(db: &mut Database) {
    sales(db).await;
    let query = "SELECT month(Sold) #K, sum(sum(Amount)) OVER (ORDER BY K) V FROM src.Sale";
    assert_eq!(loaded(db, query).await, ["1|40", "2|100"]);
}

async fn calls_can_be_grouped_by(db: &mut Database) {
    sales(db).await;
    let query = "SELECT try_cast(convert(char(6), eomonth(Sold), 112) AS int) #K, avg(Amount) V FROM src.Sale";
    assert_eq!(loaded(db, query).await, ["202401|20", "202402|60"]);
}

async fn declared_functions_can_be_called(db: &mut Database) {
    sales(db).await;
    let definition = "CREATE FUNCTION src.Twice(@n int) RETURNS bigint AS BEGIN RETURN @n * 2 END";
    db.declare(&format!("{definition}\nGO"));
    db.execute(match db.engine {
        Engine::SqlServer => definition,
        Engine::Postgres => "CREATE FUNCTION src.Twice(n integer) RETURNS integer RETURN n * 2",
        Engine::Trino => return db.skipped = Some("an Iceberg catalog keeps no functions"),
        Engine::DuckDb => "CREATE MACRO src.Twice(n) AS n * 2",
    })
    .await;
    assert_eq!(loaded(db, "SELECT Id #K, src.twice(Amount / 4) V FROM src.Sale").await, ["1|4", "2|14", "3|30"]);
}

async fn native_sql_has_its_written_type(db: &mut Database) {
    sales(db).await;
    let query =
        "SELECT Id #K, native('REPLACE(''abcd'', ''a'', ''{0}'') -- a note') V varchar(6) FROM src.Sale WHERE Id = 1";
    assert_eq!(loaded(db, query).await, ["1|{0}bcd"]);
}

async fn newid_differs_by_row(db: &mut Database) {
    sales(db).await;
    loaded(db, "SELECT Id #K, newid() V FROM src.Sale").await;
    assert_eq!(db.rows("SELECT COUNT(DISTINCT V) FROM dwh.T").await, ["3"]);
}
