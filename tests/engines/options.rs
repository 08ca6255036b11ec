//! A load's options, its columns' constraints, and what may stand around it.

use crono::Error;
use crono_core::model::Name;

use crate::harness::{Database, counts};
use crate::strategies::has_merge;

cases![
    a_shared_target_may_reference_itself,
    a_key_list_is_the_key,
    a_partition_limits_what_is_absent,
    a_partition_limits_what_update_changes,
    no_alter_creates_and_adds_nothing,
    no_audit_leaves_the_audit_columns_out,
    max_delete_limits_rows_and_percent,
    not_null_holds_for_an_added_column,
    unique_columns_do_not_repeat,
    unique_holds_among_current_versions,
    untracked_columns_cause_no_change,
    overwrite_rewrites_every_version,
    overwrite_and_partitions_by_merge,
    assertions_stop_and_undo_a_load,
];

pub const SOURCE: &str = "CREATE TABLE src.T (K int, P int, V nvarchar(10))";

pub async fn load(db: &mut Database, day: u32, rows: &str, text: &str) -> [u64; 5] {
    db.day(day);
    db.fill("src.T", rows).await;
    counts(&db.run(&db.compile(text)).await)
}

/// Also checks that the refusal leaves `dwh.T` as it was.
pub async fn refused(db: &mut Database, rows: &str, text: &str) -> Error {
    db.fill("src.T", rows).await;
    let before = stored(db, "*").await;
    let error = db.refusal(&db.compile(text)).await;
    assert_eq!(stored(db, "*").await, before);
    error
}

/// Sorted as text, with dates as days.
pub async fn stored(db: &mut Database, columns: &str) -> Vec<String> {
    let mut rows = db.rows(&format!("SELECT {columns} FROM dwh.T")).await;
    rows.sort();
    rows.iter().map(|row| row.replace("2026-01-0", "d").replace("9999-12-31", "open")).collect()
}

async fn a_key_list_is_the_key(db: &mut Database) {
    db.create_tables(SOURCE).await;
    let text = "MERGE dwh.T KEY (K, Part) SELECT K, P Part, V FROM src.T";
    load(db, 1, "(1, 1, 'a'), (1, 2, 'b')", text).await;
    assert_eq!(load(db, 2, "(1, 2, 'B'), (2, 1, 'c')", text).await, [1, 1, 0, 0, 0]);
    assert_eq!(stored(db, "K, Part, V, FechaModificacion").await, ["1|1|a|d1", "1|2|B|d2", "2|1|c|d2"]);
    assert!(matches!(refused(db, "(3, 3, 'x'), (3, 3, 'y')", text).await, Error::DuplicateKey { .. }));
}

async fn a_partition_limits_what_is_absent(db: &mut Database) {
    db.create_tables(SOURCE).await;
    load(
        db,
        1,
        "(1, 1, 'a'), (2, 1, 'b'), (3, 2, 'c'), (4, 2, 'd'), (5, NULL, 'e')",
        "MERGE dwh.T(Sid) SELECT #K, P, V FROM src.T",
    )
    .await;
    let text = "MERGE CLONE dwh.T PARTITION (P = 1) SELECT #K, P, V FROM src.T";
    assert_eq!(load(db, 2, "(1, 1, 'a'), (3, 1, 'c')", text).await, [0, 1, 1, 1, 0]);
    assert_eq!(stored(db, "Sid, K, P, FechaModificacion").await, ["1|1|1|d1", "3|3|1|d2", "4|4|2|d1", "5|5|NULL|d1"]);
    for outside in ["(1, 1, 'a'), (6, 2, 'x')", "(6, NULL, 'x')"] {
        assert!(matches!(refused(db, outside, text).await, Error::Partition { .. }));
    }
    assert!(matches!(refused(db, "", text).await, Error::DeleteGuard { .. }));

    let text = "MERGE SOFT DELETE dwh.T PARTITION (P IN (SELECT t.P FROM src.T t)) SELECT #K, P, V FROM src.T";
    assert_eq!(load(db, 3, "(1, 1, 'a')", text).await, [0, 0, 1, 1, 0]);
    assert_eq!(stored(db, "K, FechaBaja").await, ["1|NULL", "3|d3", "4|NULL", "5|NULL"]);
}

async fn a_partition_limits_what_update_changes(db: &mut Database) {
    db.create_tables(SOURCE).await;
    let first = "MERGE dwh.T SELECT #K, P, V FROM src.T";
    load(db, 1, "(1, 1, 'a'), (2, 2, 'b'), (3, 1, 'c')", first).await;
    db.day(2);
    db.fill("src.T", "(1, 9, 'A'), (2, 1, 'B'), (3, 9, 'c')").await;
    let [_, update] = db.compile_all([first, "UPDATE dwh.T PARTITION (P = 1) SELECT #K, V FROM src.T"], &[]);
    assert_eq!(counts(&db.run(&update).await), [0, 1, 0, 1, 1]);
    assert_eq!(stored(db, "K, P, V, FechaModificacion").await, ["1|1|A|d2", "2|2|b|d1", "3|1|c|d1"]);
}

async fn no_alter_creates_and_adds_nothing(db: &mut Database) {
    db.create_tables(SOURCE).await;
    let text = "MERGE CLONE dwh.T NO_ALTER NO_AUDIT SELECT #K, P FROM src.T";
    assert!(matches!(db.refusal(&db.compile(text)).await, Error::SchemaConflict { .. }));
    db.execute("CREATE SCHEMA dwh").await;
    db.execute("CREATE TABLE dwh.T (K int, P int)").await;
    assert_eq!(load(db, 1, "(1, 1, 'a')", text).await, [1, 0, 0, 0, 0]);
    for (text, missing) in [(text.replace("P FROM", "P, V FROM"), "V"), (text.replace("NO_AUDIT", ""), "FechaAlta")] {
        let error = refused(db, "(2, 2, 'b')", &text).await;
        assert_eq!(error.details().cause(), format!("dwh.T has no column {missing}, and `NO_ALTER` adds none"));
    }
    // No key was added, so the table takes a duplicate, which the next run finds.
    db.execute("INSERT INTO dwh.T VALUES (1, 5)").await;
    assert!(matches!(refused(db, "(1, 1, 'a')", text).await, Error::DuplicateKey { .. }));
    assert_eq!(stored(db, "*").await, ["1|1", "1|5"]);
}

async fn no_audit_leaves_the_audit_columns_out(db: &mut Database) {
    db.create_tables(SOURCE).await;
    let text = "MERGE CLONE dwh.T NO_AUDIT SELECT #K, V FROM src.T";
    load(db, 1, "(1, 1, 'a'), (2, 1, 'b')", text).await;
    assert_eq!(load(db, 2, "(1, 1, 'A'), (3, 1, 'c')", text).await, [1, 1, 1, 0, 0]);
    assert_eq!(
        load(db, 3, "(1, 1, 'x'), (4, 1, 'x')", "MERGE ALL dwh.T NO_AUDIT SELECT #K FROM src.T").await,
        [1, 1, 0, 0, 0]
    );
    assert_eq!(stored(db, "*").await, ["1|A", "3|c", "4|NULL"]);
}

async fn max_delete_limits_rows_and_percent(db: &mut Database) {
    db.create_tables(SOURCE).await;
    let text = |limit| format!("MERGE SOFT DELETE dwh.T MAX DELETE {limit} SELECT #K, V FROM src.T");
    load(db, 1, "(1, 1, 'a'), (2, 1, 'b'), (3, 1, 'c'), (4, 1, 'd')", &text("0")).await;
    let half = "(1, 1, 'a'), (2, 1, 'b')";
    for limit in ["1", "49 PERCENT"] {
        assert!(matches!(refused(db, half, &text(limit)).await, Error::DeleteGuard { .. }));
    }
    assert_eq!(load(db, 2, half, &text("50 PERCENT")).await, [0, 0, 2, 2, 0]);
    // Rows that are marked already are no part of the whole.
    let error = refused(db, "(1, 1, 'a')", &text("49 PERCENT")).await;
    assert!(error.details().cause().ends_with("1 row of dwh.T, and `MAX DELETE` allows 49 percent of 2"), "{error}");
    load(db, 3, "(1, 1, 'a')", &text("1")).await;
    assert_eq!(stored(db, "K, FechaBaja").await, ["1|NULL", "2|d3", "3|d2", "4|d2"]);
}

async fn not_null_holds_for_an_added_column(db: &mut Database) {
    db.create_tables(SOURCE).await;
    load(db, 1, "(1, 1, 'a')", "MERGE dwh.T SELECT #K FROM src.T").await;
    let text = "MERGE dwh.T SELECT #K, V NOT NULL FROM src.T";
    for source in ["(2, 1, 'b')", "(1, 1, NULL)"] {
        assert!(matches!(refused(db, source, text).await, Error::NullValue { .. }), "{source}");
    }
    load(db, 2, "(1, 1, 'a'), (2, 1, 'b')", text).await;
    refused(db, "(2, 1, NULL)", text).await;
    assert_eq!(stored(db, "K, V").await, ["1|a", "2|b"]);
}

async fn unique_columns_do_not_repeat(db: &mut Database) {
    db.create_tables(SOURCE).await;
    let text = "MERGE dwh.T SELECT #K, P PRIMARY KEY, V UNIQUE FROM src.T";
    load(db, 1, "(1, 1, 'a'), (2, 2, NULL)", text).await;
    let live = db.live_table(&db.compile(text)).await.unwrap();
    assert_eq!(live.primary_key().unwrap(), [Name::new("P")]);
    let error = refused(db, "(3, 3, 'c'), (4, 4, 'c')", text).await;
    assert_eq!(error.details().samples()[0].to_string(), "V = 'c' (2 rows)");
    for clash in ["(3, 1, 'c')", "(3, NULL, 'c')", "(3, 3, 'a')", "(3, 3, NULL)"] {
        refused(db, clash, text).await;
    }
    assert_eq!(stored(db, "K, P, V").await, ["1|1|a", "2|2|NULL"]);
}

async fn unique_holds_among_current_versions(db: &mut Database) {
    db.create_tables(SOURCE).await;
    let text = "MERGE HISTORY dwh.T(Sid) SELECT #K, P, V UNIQUE FROM src.T";
    load(db, 1, "(1, 1, 'a'), (2, 1, 'b')", text).await;
    assert_eq!(load(db, 2, "(1, 2, 'a'), (2, 1, 'x'), (3, 1, 'b')", text).await, [1, 2, 0, 0, 0]);
    db.day(3);
    refused(db, "(4, 1, 'a')", text).await;
    assert_eq!(stored(db, "K, V, FechaFinVigencia").await, ["1|a|d2", "1|a|open", "2|b|d2", "2|x|open", "3|b|open"]);
}

async fn untracked_columns_cause_no_change(db: &mut Database) {
    db.create_tables(SOURCE).await;
    let text = "MERGE CLONE dwh.T SELECT #K, P UNTRACKED, V FROM src.T";
    load(db, 1, "(1, 1, 'a'), (2, 1, 'b')", text).await;
    assert_eq!(load(db, 2, "(1, 2, 'a'), (2, 2, 'B')", text).await, [0, 1, 0, 1, 0]);
    assert_eq!(stored(db, "K, P, V, FechaModificacion").await, ["1|1|a|d1", "2|2|B|d2"]);
}

async fn overwrite_rewrites_every_version(db: &mut Database) {
    db.create_tables(SOURCE).await;
    let text = "MERGE HISTORY dwh.T CLOSE ABSENT SELECT #K, P, V OVERWRITE FROM src.T";
    load(db, 1, "(1, 1, 'a'), (2, 1, 'b'), (3, 1, 'c'), (4, 1, 'd')", text).await;
    assert_eq!(load(db, 2, "(1, 2, 'a'), (2, 1, 'b'), (4, 1, 'd')", text).await, [0, 1, 1, 2, 0]);
    assert_eq!(load(db, 3, "(1, 2, 'A'), (2, 2, 'B'), (3, 1, 'C'), (4, 1, 'd')", text).await, [1, 2, 0, 1, 0]);
    assert_eq!(
        stored(db, "K, FechaInicioVigencia, FechaFinVigencia, P, V, FechaModificacion").await,
        [
            "1|d1|d2|1|A|d3",
            "1|d2|open|2|A|d3",
            "2|d1|d3|1|B|d3",
            "2|d3|open|2|B|d3",
            "3|d1|d2|1|C|d3",
            "3|d3|open|1|C|d3",
            "4|d1|open|1|d|d1"
        ]
    );
}

async fn overwrite_and_partitions_by_merge(db: &mut Database) {
    if !has_merge(db).await {
        return;
    }
    db.config = "apply = \"merge\"".to_owned();
    overwrite_rewrites_every_version(db).await;
    db.execute("DROP TABLE dwh.T").await;
    let text = "MERGE CLONE dwh.T PARTITION (P = 1) NO_AUDIT SELECT #K NULL, P, V UNIQUE FROM src.T";
    load(db, 4, "(NULL, 1, 'a'), (2, 1, 'b')", text).await;
    db.execute("INSERT INTO dwh.T VALUES (9, 2, 'z')").await;
    // The new row takes over the unique value of the one that goes.
    assert_eq!(load(db, 5, "(NULL, 1, 'x'), (3, 1, 'b')", text).await, [1, 1, 1, 0, 0]);
    assert_eq!(stored(db, "*").await, ["3|1|b", "9|2|z", "NULL|1|x"]);
    // With keys on both sides of the old ones, no order of the rows lets a single statement succeed.
    load(db, 6, "(4, 1, 'p'), (5, 1, 'q')", text).await;
    assert_eq!(load(db, 7, "(1, 1, 'p'), (8, 1, 'q')", text).await, [2, 0, 2, 0, 0]);
}

async fn assertions_stop_and_undo_a_load(db: &mut Database) {
    db.create_tables(SOURCE).await;
    let text = "
        CREATE OR ALTER PROCEDURE etl.LoadT AS BEGIN
            SET NOCOUNT ON;
            DECLARE @most int = 2
            ASSERT EXISTS OR RAISE 'part 1 hasn''t come' SELECT * FROM src.T WHERE P = 1
            MERGE dwh.T SELECT #K, V FROM src.T
            ASSERT NOT EXISTS OR RAISE 'too many' SELECT count(*) N FROM dwh.T HAVING count(*) > @most;
        END";
    assert_eq!(load(db, 1, "(1, 1, 'a'), (2, 2, 'b')", text).await, [2, 0, 0, 0, 0]);
    for (rows, message) in [("(1, 2, 'x')", "part 1 hasn't come"), ("(1, 1, 'x'), (3, 1, 'c')", "too many")] {
        let error = refused(db, rows, text).await;
        assert!(matches!(&error, Error::Assertion { details, .. } if details.cause() == message), "{error}");
    }
    assert_eq!(stored(db, "K, V").await, ["1|a", "2|b"]);
    assert_eq!(db.rows("SELECT status FROM crono.load_log ORDER BY id").await, ["ok", "failed", "failed"]);
}

async fn a_shared_target_may_reference_itself(db: &mut Database) {
    let [first, second] = db.compile_all(
        [
            "MERGE dwh.T SELECT #K, P REFERENCES dwh.T(K) FROM (VALUES (1, 2), (2, NULL)) v (K, P)",
            "MERGE CLONE dwh.T ALLOW SHARED SELECT #K, P FROM (VALUES (1, 7), (7, NULL)) v (K, P)",
        ],
        &[],
    );
    db.run(&first).await;
    assert_eq!(counts(&db.run(&second).await), [1, 1, 1, 0, 0]);
    assert_eq!(stored(db, "K, P").await, ["1|7", "7|NULL"]);
}
