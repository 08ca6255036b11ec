//! What is a compile error on Trino alone.

use crono_core::project::Project;

use crate::{assert_mentions, compile};

const TABLES: &str = "CREATE TABLE s.A (K int NOT NULL, V int) CREATE TABLE s.B (K int NOT NULL, V int)
    CREATE TABLE s.Filled (K int NOT NULL PRIMARY KEY, V int DEFAULT 7)";

fn messages(engine: &str, text: &str) -> String {
    let project = Project::from_text(&format!("engines = ['{engine}']"), TABLES).unwrap();
    compile(&project, text).diagnostics.iter().map(|diagnostic| diagnostic.text()).collect()
}

#[track_caller]
fn assert_refused(text: &str, cause: &str) {
    assert_mentions(&messages("trino", text), &[cause]);
    assert!(!messages("duckdb", text).contains("cannot"), "{text}");
}

#[test]
fn a_default_is_never_stored_as_null() {
    for text in [
        "INSERT s.Filled (K) VALUES (1)",
        "INSERT s.Filled VALUES (1, DEFAULT)",
        "INSERT s.Filled (K) SELECT K FROM s.A",
        "UPDATE s.Filled SET V = DEFAULT",
        "MERGE s.Filled f USING s.A ON f.K = A.K WHEN NOT MATCHED THEN INSERT (K) VALUES (A.K)",
        "MERGE UPSERT s.Filled SELECT #K FROM s.A",
    ] {
        assert_refused(text, "Trino cannot give a column its default");
    }
    for text in
        ["INSERT s.Filled VALUES (1, NULL)", "UPDATE s.B SET V = DEFAULT", "MERGE s.Filled SELECT #K, V FROM s.A"]
    {
        assert!(!messages("trino", text).contains("Trino"), "{text}");
    }
}

#[test]
fn a_subquery_must_be_one_that_a_join_can_stand_in_for() {
    let load = |value: &str| format!("MERGE d.T SELECT #K, {value} X FROM s.A");
    for value in [
        "(SELECT B.V + A.V FROM s.B WHERE B.K = A.K)",
        "(SELECT TOP 1 B.V FROM s.B WHERE B.K < A.K ORDER BY B.K)",
        "(SELECT max(B.V) FROM s.B WHERE EXISTS (SELECT * FROM s.Filled f WHERE f.K = A.K))",
        "iif(EXISTS (SELECT V FROM s.B EXCEPT SELECT A.V), 1, 0)",
    ] {
        assert_refused(&load(value), "Trino cannot turn one of this function's subqueries into a join");
    }
    for value in [
        "(SELECT sum(B.V) + A.V FROM s.B WHERE B.K < A.K)",
        "(SELECT TOP 1 B.V FROM s.B WHERE B.K = A.K ORDER BY B.V)",
        "(SELECT max(x.V) FROM (VALUES (A.K), (A.V)) x (V))",
        "iif(EXISTS (SELECT A.K EXCEPT SELECT A.V), 1, 0)",
    ] {
        assert!(!messages("trino", &load(value)).contains("Trino"), "{value}");
    }
}

#[test]
fn a_random_value_never_picks_among_equal_rows() {
    const COIN: &str = "left(cast(newid() AS char(36)), 1) < '8'";
    for text in [
        format!("UPDATE s.A SET V = 1 WHERE {COIN}"),
        format!("DELETE FROM s.A WHERE {COIN}"),
        format!("UPDATE a SET V = iif({COIN}, 1, 0) FROM s.A a JOIN s.B b ON b.K = a.K"),
        format!("MERGE s.A a USING s.B b ON b.K = a.K WHEN MATCHED AND {COIN} THEN UPDATE SET V = b.V"),
    ] {
        assert_refused(&text, "Trino cannot change rows by a random value");
    }
    assert_eq!(messages("trino", &format!("UPDATE s.A SET V = iif({COIN}, 1, 0)")), "");
}

#[test]
fn totals_are_only_over_plain_columns() {
    let load = |source: &str, group: &str| {
        format!("TRUNCATE AND INSERT d.T SELECT count(*) N FROM {source} GROUP BY ROLLUP ({group})")
    };
    let folded = "(SELECT cast(V AS varchar(9)) COLLATE Latin1_General_CI_AS S FROM s.A) a";
    for text in [load("s.A", "K, V % 2"), load(folded, "S")] {
        assert_refused(&text, "Trino cannot add totals to groups of an expression");
    }
    assert!(!messages("trino", &load("(SELECT V % 2 P FROM s.A) a", "P")).contains("Trino"));
}
