//! The `INSERT`, `UPDATE` and `DELETE` spellings, full reloads, and other databases.

use crono::Error;
use crono::uuid::Uuid;
use crono_core::model::Engine;

use crate::harness::Database;
use crate::options::{SOURCE, load, refused, stored};

cases![
    insert_adds_new_keys_or_every_row,
    update_changes_known_keys,
    delete_removes_the_rows_that_match,
    a_full_reload_never_reuses_a_surrogate,
    a_partition_is_reloaded_alone,
    a_key_reloads_the_rows_that_match,
    one_database_loads_from_another,
];

async fn insert_adds_new_keys_or_every_row(db: &mut Database) {
    db.create_tables(SOURCE).await;
    load(db, 1, "(1, 1, 'a')", "INSERT INTO dwh.T SELECT #K, V FROM src.T").await;
    let text = "WITH s AS (SELECT K, V FROM src.T) INSERT IF NEW dwh.T SELECT #K, V FROM s";
    assert_eq!(load(db, 2, "(1, 1, 'x'), (2, 1, 'b')", text).await, [1, 0, 0, 0, 1]);
    assert_eq!(stored(db, "K, V, FechaAlta").await, ["1|a|d1", "2|b|d2"]);
    db.execute("DROP TABLE dwh.T").await;
    for (day, verb) in (3..).zip(["INSERT ALL", "INSERT RAW INTO", "INSERT"]) {
        assert_eq!(
            load(db, day, "(1, 1, 'a')", &format!("{verb} dwh.T SELECT K, V FROM src.T")).await,
            [1, 0, 0, 0, 0]
        );
    }
    assert_eq!(stored(db, "K, V, FechaAlta").await, ["1|a|d3", "1|a|d4", "1|a|d5"]);
}

async fn update_changes_known_keys(db: &mut Database) {
    db.create_tables(SOURCE).await;
    load(db, 1, "(1, 1, 'a'), (2, 1, 'b'), (3, 1, 'c')", "MERGE dwh.T SELECT #K, V FROM src.T").await;
    let rows = "(1, 1, 'A'), (2, 1, 'b'), (4, 1, 'd')";
    assert_eq!(load(db, 2, rows, "UPDATE dwh.T SELECT #K, V FROM src.T").await, [0, 1, 0, 1, 1]);
    assert_eq!(stored(db, "K, V, FechaModificacion").await, ["1|A|d2", "2|b|d1", "3|c|d1"]);
    assert_eq!(load(db, 3, rows, "UPDATE ALL dwh.T SELECT #K, V FROM src.T").await, [0, 2, 0, 0, 1]);
    assert_eq!(stored(db, "K, V, FechaModificacion").await, ["1|A|d3", "2|b|d3", "3|c|d1"]);
}

async fn delete_removes_the_rows_that_match(db: &mut Database) {
    db.create_tables(SOURCE).await;
    load(db, 1, "(1, 1, 'a'), (2, 1, 'b'), (3, 2, 'c'), (4, 2, 'd')", "MERGE dwh.T SELECT #K, P, V FROM src.T").await;
    let (rows, text) = ("(0, 1, 'x'), (0, 1, 'y'), (0, 7, 'z')", "DELETE dwh.T SELECT #P, V Ignored FROM src.T");
    assert!(matches!(
        refused(db, rows, &text.replace("SELECT", "MAX DELETE 1 SELECT")).await,
        Error::DeleteGuard { .. }
    ));
    assert_eq!(load(db, 2, rows, text).await, [0, 0, 2, 0, 3]);
    assert_eq!(load(db, 2, "", text).await, [0; 5]);
    assert_eq!(stored(db, "*").await, ["3|2|c|d1|d1|NULL", "4|2|d|d1|d1|NULL"]);
    let text = "DELETE FROM dwh.T PARTITION (P = 2) SELECT #P FROM src.T";
    db.execute("UPDATE dwh.T SET P = 3 WHERE K = 4").await;
    assert_eq!(load(db, 3, "(0, 2, 'x'), (0, 3, 'x')", text).await, [0, 0, 1, 0, 2]);
    assert_eq!(stored(db, "K").await, ["4"]);
}

async fn a_full_reload_never_reuses_a_surrogate(db: &mut Database) {
    db.create_tables(SOURCE).await;
    let text = |verb| format!("{verb} dwh.T(Sid) SELECT K, V FROM src.T");
    load(db, 1, "(1, 1, 'a')", &text("INSERT ALL")).await;
    for (day, verb) in (2..).zip(["DELETE AND INSERT", "TRUNCATE AND INSERT INTO", "INSERT OVERWRITE"]) {
        assert_eq!(load(db, day, &format!("({day}, 1, 'x')"), &text(verb)).await, [1, 0, 1, 0, 0]);
        assert_eq!(stored(db, "Sid, K, FechaAlta").await, [format!("{day}|{day}|d{day}")]);
        assert!(matches!(refused(db, "", &text(verb)).await, Error::DeleteGuard { .. }));
    }
    assert_eq!(load(db, 5, "", "INSERT OVERWRITE dwh.T ALLOW EMPTY SELECT K, V FROM src.T").await, [0, 0, 1, 0, 0]);
    assert!(stored(db, "K").await.is_empty());
}

async fn a_partition_is_reloaded_alone(db: &mut Database) {
    db.create_tables(SOURCE).await;
    let text = |part| {
        format!("DECLARE @part int = {part} DELETE AND INSERT dwh.T PARTITION (P = @part) SELECT K, P FROM src.T")
    };
    load(db, 1, "(1, 1, 'a'), (1, 1, 'a')", &text(1)).await;
    assert_eq!(load(db, 2, "(2, 2, 'b')", &text(2)).await, [1, 0, 0, 0, 0]);
    assert_eq!(load(db, 3, "(3, 1, 'c')", &text(1)).await, [1, 0, 2, 0, 0]);
    assert_eq!(load(db, 3, "", &text(3)).await, [0; 5]);
    assert!(matches!(refused(db, "", &text(2)).await, Error::DeleteGuard { .. }));
    assert!(matches!(refused(db, "(4, 1, 'd')", &text(2)).await, Error::Partition { .. }));
    assert_eq!(stored(db, "K, P, FechaAlta").await, ["2|2|d2", "3|1|d3"]);
}

async fn a_key_reloads_the_rows_that_match(db: &mut Database) {
    db.create_tables(SOURCE).await;
    let text = "DELETE AND INSERT dwh.T(Sid) SELECT #K, P FROM src.T";
    load(db, 1, "(1, 1, 'a'), (2, 1, 'b'), (3, 2, 'c'), (4, 2, 'd')", text).await;
    assert_eq!(load(db, 2, "(2, 1, 'b')", text).await, [1, 0, 1, 0, 0]);
    assert_eq!(stored(db, "K, Sid, FechaAlta").await, ["1|1|d1", "2|5|d2", "3|3|d1", "4|4|d1"]);
    assert!(matches!(refused(db, "(2, 1, 'b'), (2, 2, 'b')", text).await, Error::DuplicateKey { .. }));
    let text = "TRUNCATE AND INSERT dwh.T PARTITION (P = 1) SELECT #K, P FROM src.T";
    assert_eq!(load(db, 3, "(3, 1, 'c')", text).await, [1, 0, 3, 0, 0]);
    assert_eq!(stored(db, "K, P, Sid").await, ["3|1|6", "4|2|4"]);
}

async fn one_database_loads_from_another(db: &mut Database) {
    let other = format!("crono_test_{}", &Uuid::new_v4().simple().to_string()[..12]);
    let (create, remove) = match db.engine {
        Engine::DuckDb => {
            (format!("ATTACH ':memory:' AS {other}; CREATE SCHEMA {other}.dbo"), format!("DETACH {other}"))
        }
        Engine::SqlServer => (format!("CREATE DATABASE {other}"), format!("DROP DATABASE {other}")),
        Engine::Trino => return db.skipped = Some("a load on Trino stays in one catalog"),
        Engine::Postgres => return db.skipped = Some("PostgreSQL cannot reach another database"),
    };
    db.engines.retain(|engine| engine.capabilities().reads_across_databases());
    let table = format!("{other}.dbo.Item");
    db.declare(&format!("CREATE TABLE {table} (K int, P int)"));
    let copy = db.compile(&format!("MERGE CLONE dwh.T SELECT #K, P FROM {table}"));
    let mark = db.compile(&format!("UPDATE {table} SET P = 0 WHERE K = 2"));

    patiently(db, &create).await;
    let mut outside = db.warehouse.try_clone().await.unwrap();
    let enter = if db.engine == Engine::DuckDb { format!("USE {other}") } else { format!("USE [{other}]") };
    for sql in [&enter, "CREATE TABLE dbo.Item (K int, P int)", "INSERT INTO dbo.Item VALUES (1, 10), (2, 20)"] {
        outside.execute(sql).await.unwrap();
    }
    drop(outside);
    let mut results = Vec::new();
    for load in [&copy, &mark, &copy] {
        let report = db.try_run(load, &[]).await.map_err(|error| error.to_string());
        results.push(report.map(|report| (report.inserted, report.updated)));
    }
    db.forget_tables();
    db.declare(&format!("CREATE TABLE {table} (K int, P smallint)"));
    let drifted = db.try_run(&db.compile(&format!("MERGE CLONE dwh.T SELECT #K, P FROM {table}")), &[]).await;
    patiently(db, &remove).await;

    assert_eq!(matches!(drifted, Err(Error::SchemaDrift { .. })), !db.is_babelfish().await, "{drifted:?}");
    assert_eq!(results, [Ok((2, 0)), Ok((0, 1)), Ok((0, 1))]);
    assert_eq!(stored(db, "K, P").await, ["1|10", "2|0"]);
    assert_eq!(db.rows("SELECT target FROM crono.load_log ORDER BY id").await[..3], ["dwh.T", &table, "dwh.T"]);
}

/// A server may refuse to create or drop a database while another case does the same.
async fn patiently(db: &mut Database, sql: &str) {
    for _ in 0..50 {
        if db.warehouse.execute(sql).await.is_ok() {
            return;
        }
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    }
    db.execute(sql).await;
}
