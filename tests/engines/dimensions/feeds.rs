//! `SEQUENCE BY` and `DELETE WHEN`.

use crono::Error;
use crono_core::model::listed;

use super::{FEED, VERSIONS};
use crate::harness::Database;

cases![
    a_stale_event_changes_nothing_and_brings_no_key_back,
    a_deletion_marks_or_ends_what_its_verb_keeps,
    max_delete_counts_deletions,
    a_watermark_passes_deletions_and_events_that_change_nothing,
    the_options_see_what_a_select_item_sees,
    a_change_table_of_sql_server_is_followed,
    a_deletion_for_a_missing_row_needs_that_table_to_have_rows,
];

const OPTIONS: &str = "SEQUENCE BY (Seq) DELETE WHEN (Op = 1)";
const ROWS: &str = "SELECT K, V FROM dwh.T ORDER BY K";

fn load(verb: &str, more: &str) -> String {
    format!("MERGE {verb} dwh.T(Sid) {OPTIONS} {more} SELECT #K, V NOT NULL FROM src.Feed")
}

async fn a_stale_event_changes_nothing_and_brings_no_key_back(db: &mut Database) {
    db.create_tables(FEED).await;
    let load = db.compile(&load("UPSERT", ""));
    assert_eq!(
        db.feed(&load, "(1, NULL, 5, 'new', 0), (1, NULL, 2, 'old', 0), (2, NULL, 3, 'b', 0), (3, NULL, 9, NULL, 1)")
            .await,
        [2, 0, 0, 0, 2]
    );
    assert_eq!(
        db.feed(&load, "(1, NULL, 4, 'stale', 0), (2, NULL, 6, NULL, 1), (3, NULL, 8, 'stale', 0)").await,
        [0, 0, 1, 0, 3]
    );
    db.has(ROWS, "1|new").await;
    // The events themselves empty the table here, so they stay remembered.
    db.feed(&load, "(1, NULL, 7, NULL, 1)").await;
    assert_eq!(db.feed(&load, "(1, NULL, 5, 'new', 0), (2, NULL, 7, 'back', 0)").await, [1, 0, 0, 0, 1]);
    db.has(ROWS, "2|back").await;

    assert!(matches!(
        db.refuses(&load, "(1, NULL, 8, 'a', 0), (1, NULL, 8, 'b', 0)", "add a value").await,
        Error::DuplicateKey { .. }
    ));
    assert!(matches!(
        db.refuses(&load, "(1, NULL, NULL, 'a', 0)", "NULL in their sequence").await,
        Error::NullValue { .. }
    ));
    assert!(matches!(db.refuses(&load, "(1, NULL, 8, NULL, 0)", "V").await, Error::NullValue { .. }));
}

async fn a_deletion_marks_or_ends_what_its_verb_keeps(db: &mut Database) {
    db.create_tables(FEED).await;
    let marking = db.compile(&load("SOFT DELETE", ""));
    db.day(1);
    db.feed(&marking, "(1, NULL, 1, 'a', 0), (2, NULL, 2, 'b', 0)").await;
    db.feed(&marking, "(1, NULL, 3, 'last', 0), (1, NULL, 4, NULL, 1), (3, NULL, 5, 'brief', 0), (3, NULL, 6, NULL, 1), (4, NULL, 7, NULL, 1)").await;
    db.has("SELECT K, V, FechaBaja FROM dwh.T ORDER BY K", "1|last|2026-01-01; 2|b|NULL; 3|brief|2026-01-01").await;
    assert_eq!(db.run(&marking).await.deleted, 0);
    assert_eq!(db.feed(&marking, "(1, NULL, 8, 'last', 0)").await, [0, 1, 0, 0, 0]);
    db.has("SELECT Sid FROM dwh.T WHERE FechaBaja IS NULL ORDER BY K", "1; 2").await;

    let repeated = (0..60).map(|at| format!("({}, NULL, {}, 'again', {})", 10 + at % 2, at % 5, u8::from(at % 5 == 2)));
    assert_eq!(db.feed(&marking, &listed(repeated)).await, [2, 0, 0, 0, 58]);

    db.execute("DROP TABLE dwh.T").await;
    let history = db.compile(&load("HISTORY", ""));
    for (day, rows) in [
        (1, "(1, NULL, 1, 'a', 0), (2, NULL, 2, 'b', 0)"),
        (2, "(1, NULL, 4, NULL, 1)"),
        (3, "(1, NULL, 3, 'stale', 0)"),
    ] {
        db.day(day);
        db.feed(&history, rows).await;
    }
    db.has(VERSIONS, "1|a|2026-01-01|2026-01-02; 2|b|2026-01-01|open").await;
}

async fn max_delete_counts_deletions(db: &mut Database) {
    db.create_tables(FEED).await;
    for (verb, more) in [
        ("UPSERT", "MAX DELETE 1"),
        ("SOFT DELETE", "MAX DELETE 40 PERCENT"),
        ("HISTORY", "EFFECTIVE (Day) MAX DELETE 1"),
    ] {
        let load = db.compile(&load(verb, more));
        db.feed(&load, "(1, '2025-01-01', 1, 'a', 0), (2, '2025-01-01', 2, 'b', 0), (3, '2025-01-01', 3, 'c', 0)")
            .await;
        assert!(matches!(
            db.refuses(&load, "(1, '2025-01-02', 4, NULL, 1), (2, '2025-01-02', 5, NULL, 1)", "2").await,
            Error::DeleteGuard { .. }
        ));
        assert_eq!(
            db.feed(&load, "(1, '2025-01-02', 4, NULL, 1), (7, '2025-01-02', 5, NULL, 1)").await[2],
            1,
            "{verb}"
        );
        db.execute("DROP TABLE dwh.T").await;
    }
}

async fn a_watermark_passes_deletions_and_events_that_change_nothing(db: &mut Database) {
    db.create_tables(FEED).await;
    for options in [OPTIONS, "DELETE WHEN (Op = 1)"] {
        let load = db.compile(&format!(
            "DECLARE @last int = (SELECT max(Seq) FROM dwh.T)
             MERGE UPSERT dwh.T {options} SELECT #K, V, Seq UNTRACKED FROM src.Feed WHERE Seq > @last"
        ));
        db.feed(&load, "(1, NULL, 1, 'a', 0), (2, NULL, 2, 'b', 0), (3, NULL, 3, 'c', 0)").await;
        for (row, expected) in [
            ("(3, NULL, 4, NULL, 1)", "1|a; 2|b"),
            ("(1, NULL, 5, 'a', 0)", "1|a; 2|b"),
            ("(3, NULL, 6, 'd', 0)", "1|a; 2|b; 3|d"),
        ] {
            db.execute(&format!("INSERT INTO src.Feed VALUES {row}")).await;
            // A load with a key also reads the row that ties with its watermark.
            assert_eq!([db.run(&load).await.source_rows, db.run(&load).await.source_rows], [Some(2), Some(1)]);
            db.has(ROWS, expected).await;
        }
        db.execute("DROP TABLE dwh.T").await;
    }
}

async fn the_options_see_what_a_select_item_sees(db: &mut Database) {
    db.create_tables(&format!("{FEED}; CREATE TABLE src.Op (Op int NOT NULL PRIMARY KEY, Word varchar(10))")).await;
    db.fill("src.Op", "(0, 'put'), (1, 'drop')").await;
    db.fill("src.Feed", "(1, NULL, 1, 'a', 0), (1, NULL, 2, 'b', 0), (2, NULL, 3, 'c', 0), (2, NULL, 4, NULL, 1)")
        .await;
    for rest in [
        "SEQUENCE BY (f.Seq) DELETE WHEN (Word = 'drop') SELECT #K, V FROM src.Feed f JOIN src.Op USING Op",
        "KEY (K) SEQUENCE BY (Seq) DELETE WHEN (Op IN (1)) SELECT * FROM src.Feed",
        "SEQUENCE BY (Place) DELETE WHEN (V IS NULL) SELECT #K, V, Seq * 2 Place FROM src.Feed",
        "SEQUENCE BY (Seq) DELETE WHEN (Op = 1) WITH e AS (SELECT * FROM src.Feed) SELECT #K, V FROM e",
        "SEQUENCE BY (Seq) DELETE WHEN (Op = 1)
         SELECT #K, V FROM src.Feed WHERE Seq < 3 UNION ALL SELECT K, V FROM src.Feed WHERE Seq >= 3",
        "SEQUENCE BY (max(Seq)) DELETE WHEN (max(Op) = 1) SELECT #K, max(V) V FROM src.Feed GROUP BY K",
        "SEQUENCE BY (Seq) DELETE WHEN (Op = 1) SELECT * WHERE K > 0 SELECT #K, V FROM src.Feed",
    ] {
        db.run(&db.compile(&format!("MERGE dwh.T {rest}"))).await;
        assert_eq!(db.rows(ROWS).await, ["1|b"], "{rest}");
        db.execute("DROP TABLE dwh.T").await;
    }
}

async fn a_change_table_of_sql_server_is_followed(db: &mut Database) {
    db.create_tables(
        "CREATE TABLE src.Raw (Lsn int, Step int, Operation int, Id int, Balance money);
         CREATE TABLE cdc.Account_CT (__$start_lsn binary(10) NOT NULL, __$seqval binary(10) NOT NULL,
             __$operation int NOT NULL, Id int, Balance money)",
    )
    .await;
    let capture = db.compile(
        "INSERT cdc.Account_CT (__$start_lsn, __$seqval, __$operation, Id, Balance)
         SELECT iif(Lsn = 1, 0x000000000000000000FF, 0x00000000000000000100),
             iif(Step = 1, 0x00000000000000000001, 0x00000000000000000002), Operation, Id, Balance FROM src.Raw",
    );
    let load = db.compile(
        "DECLARE @last binary(10) = (SELECT max(Lsn) FROM dwh.T)
         MERGE UPSERT dwh.T(Sid) SEQUENCE BY (__$start_lsn, __$seqval, __$operation) DELETE WHEN (__$operation = 1)
         SELECT #Id, Balance, __$start_lsn Lsn UNTRACKED FROM cdc.Account_CT WHERE __$start_lsn > @last",
    );
    for rows in ["(1, 1, 2, 1, 10), (1, 2, 2, 2, 20)", "(2, 1, 3, 1, 10), (2, 1, 4, 1, 11), (2, 2, 1, 2, 20)"] {
        db.fill("src.Raw", rows).await;
        db.run(&capture).await;
        db.run(&load).await;
    }
    db.has("SELECT Id, Balance FROM dwh.T", "1|11").await;
}

async fn a_deletion_for_a_missing_row_needs_that_table_to_have_rows(db: &mut Database) {
    db.create_tables(&format!("{FEED}; CREATE TABLE src.Item (K int NOT NULL PRIMARY KEY, Name varchar(10))")).await;
    let load = db.compile(
        "MERGE dwh.T DELETE WHEN (i.K IS NULL) SELECT #f.K, Name V FROM src.Feed f LEFT JOIN src.Item i USING K",
    );
    db.fill("src.Item", "(1, 'a'), (2, 'b')").await;
    db.feed(&load, "(1, NULL, NULL, NULL, NULL), (2, NULL, NULL, NULL, NULL)").await;
    db.fill("src.Item", "").await;
    assert!(matches!(db.refusal(&load).await, Error::DeleteGuard { .. }));
    db.fill("src.Item", "(2, 'b')").await;
    db.run(&load).await;
    db.has(ROWS, "2|b").await;
}
