//! A source that fails or changes while it is read.

use crono::Error;
use crono_core::model::Engine;

use super::proxy::Proxy;
use super::watched::{Verdict, Watched};
use crate::harness::Database;
use crate::sources::Remote;

cases_with_each_source![a_partial_extract_is_never_taken_for_deletions, its_tables_are_read_as_of_one_instant];

const ROWS: u64 = 40_000;

async fn a_partial_extract_is_never_taken_for_deletions(db: &mut Database, remote: &mut Remote) {
    remote.create_tables(db, "CREATE TABLE src.Number (Id int NOT NULL, Divisor int NOT NULL)").await;
    let values: Vec<String> = (0..200).map(|number| format!("({number})")).collect();
    let numbers = format!("(VALUES {})", values.join(", "));
    let rows = format!("SELECT a.n * 200 + b.n, 1 FROM {numbers} AS a (n) CROSS JOIN {numbers} AS b (n) ORDER BY 1");
    remote.db.execute(&format!("INSERT INTO src.Number {rows}")).await;
    remote.db.execute("CREATE VIEW src.Item AS SELECT Id, CAST(2147483647 + CAST(Divisor AS bigint) - 1 AS int) AS Size FROM src.Number").await;
    db.declare("CREATE TABLE src.Item (Id int NOT NULL, Size int)");
    let load = db.compile("MERGE CLONE dwh.Item SELECT #Id, Size FROM src.Item");

    let port = if remote.db.engine == Engine::Postgres { 5432 } else { 1433 };
    let proxy = Proxy::before(&remote.db.url, port).await;
    proxy.iter().for_each(|proxy| db.warehouse.set_source("erp", &proxy.url));
    assert_eq!(db.run(&load).await.inserted, ROWS);
    if let Some(proxy) = &proxy {
        let bytes = proxy.passed();
        for cut in [100, bytes / 10, bytes / 2, bytes * 9 / 10, bytes - 2000] {
            proxy.cut_after(Some(cut));
            let error = db.refusal(&load).await;
            assert!(matches!(error, Error::Connection { .. }) && error.to_string().contains("source `erp`"), "{error}");
        }
    }

    // The view fails near its end.
    remote.db.execute(&format!("UPDATE src.Number SET Divisor = 2 WHERE Id = {}", ROWS - 10)).await;
    assert!(matches!(db.refusal(&load).await, Error::Database { .. }));
    remote.db.execute("UPDATE src.Number SET Divisor = 1 WHERE Divisor = 2").await;

    let mut watched = Watched::beside(&db.warehouse).await;
    for verdict in [Verdict::Refuse, Verdict::Cut, Verdict::Drop] {
        let outcome = watched.run(&load, async |step| if step == "copy_in" { verdict } else { Verdict::Proceed }).await;
        assert!(outcome.is_none_or(|outcome| outcome.is_err()), "{verdict:?}");
    }
    assert_eq!(db.run(&load).await.unchanged, Some(ROWS));
}

async fn its_tables_are_read_as_of_one_instant(db: &mut Database, remote: &mut Remote) {
    if remote.db.engine == Engine::SqlServer && !remote.db.is_babelfish().await {
        remote.db.execute("ALTER DATABASE CURRENT SET ALLOW_SNAPSHOT_ISOLATION ON").await;
    }
    remote
        .create_tables(db, "CREATE TABLE src.Header (Id int NOT NULL); CREATE TABLE src.Line (Id int NOT NULL)")
        .await;
    remote.db.execute("INSERT INTO src.Header VALUES (1); INSERT INTO src.Line VALUES (1)").await;
    let load = db.compile("MERGE CLONE dwh.Line SELECT #h.Id FROM src.Header h JOIN src.Line USING Id CHECK SNOWFLAKE");
    let mut changes = 0;
    let between_tables = async |step: &str| {
        if step.starts_with("CREATE") && step.contains("crono_import_2") {
            remote.db.execute("UPDATE src.Header SET Id = 2; UPDATE src.Line SET Id = 2").await;
            changes += 1;
        }
        Verdict::Proceed
    };
    Watched::beside(&db.warehouse).await.run(&load, between_tables).await.unwrap().unwrap();
    assert_eq!((changes, db.rows("SELECT Id FROM dwh.Line").await), (1, vec!["1".to_owned()]));
}
