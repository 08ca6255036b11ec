//! Versions that `EFFECTIVE` dates.

use crono::Error;

use super::{FEED, VERSIONS};
use crate::harness::Database;

cases![
    a_late_event_splits_a_version_or_moves_its_start,
    a_correction_keeps_the_old_surrogate_and_its_values,
    events_with_no_place_in_time_are_refused,
    a_fact_finds_the_version_of_its_day,
    a_watermark_can_be_the_latest_start,
    a_table_that_runs_have_dated_goes_on_with_events,
    a_new_column_starts_no_version,
    a_unique_column_holds_among_current_versions,
    a_change_that_is_dated_before_the_last_run_is_refused,
];

const LOAD: &str = "MERGE HISTORY dwh.T(Sid) EFFECTIVE (Day) DELETE WHEN (Op = 1) SELECT #K, V FROM src.Feed";
const NUMBERED: &str = "SELECT Sid, V, FechaInicioVigencia, FechaFinVigencia FROM dwh.T ORDER BY 3, 4";

async fn a_late_event_splits_a_version_or_moves_its_start(db: &mut Database) {
    db.create_tables(FEED).await;
    let load = db.compile(LOAD);
    assert_eq!(
        db.feed(&load, "(1, '2025-01-03', NULL, 'a', 0), (1, '2025-01-09', NULL, 'a', 0)").await,
        [1, 0, 0, 1, 0]
    );
    db.has(NUMBERED, "1|a|03|open").await;
    assert_eq!(db.feed(&load, "(1, '2025-01-05', NULL, 'b', 0)").await, [0, 1, 0, 0, 0]);
    db.has(NUMBERED, "1|a|03|05; 2|b|05|09; 3|a|09|open").await;
    assert_eq!(db.feed(&load, "(1, '2025-01-01', NULL, 'a', 0)").await, [0, 1, 0, 0, 0]);
    assert_eq!(db.feed(&load, "(1, '2025-01-07', NULL, NULL, 1)").await, [0, 0, 1, 0, 1]);
    db.has(NUMBERED, "1|a|01|05; 2|b|05|07; 3|a|09|open").await;
}

async fn a_correction_keeps_the_old_surrogate_and_its_values(db: &mut Database) {
    db.create_tables(FEED).await;
    let load = db.compile(LOAD);
    db.feed(&load, "(1, '2025-01-03', NULL, 'a', 0), (1, '2025-01-05', NULL, 'b', 0)").await;
    assert_eq!(db.feed(&load, "(1, '2025-01-03', NULL, 'c', 0)").await[..3], [1, 0, 0]);
    db.has(NUMBERED, "1|a|03|03; 3|c|03|05; 2|b|05|open").await;
    db.has("SELECT Sid FROM dwh.T WHERE FechaBaja IS NOT NULL", "1").await;
    let as_of = "SELECT t.V FROM src.Feed f JOIN dwh.T t AS OF (dateadd(day, -1, f.Day)) USING K";
    db.check_answers(&[LOAD], &[(as_of, "c"), ("SELECT V FROM dwh.T CURRENT", "b")]).await;
}

async fn events_with_no_place_in_time_are_refused(db: &mut Database) {
    db.create_tables(FEED).await;
    let load = db.compile(LOAD);
    let rivals = "(1, '2025-01-03', 2, 'a', 0), (1, '2025-01-03', 1, 'b', 0)";
    assert!(matches!(db.refuses(&load, rivals, "at one time|SEQUENCE BY").await, Error::DuplicateKey { .. }));
    assert!(matches!(
        db.refuses(&load, "(1, NULL, NULL, 'a', 0)", "NULL in their time").await,
        Error::NullValue { .. }
    ));
    assert!(matches!(db.refuses(&load, "(NULL, '2025-01-01', NULL, NULL, 1)", "NULL").await, Error::NullKey { .. }));
    assert!(matches!(db.refuses(&load, "(1, '9999-12-31', 1, 'a', 0)", "never").await, Error::Clock { .. }));
    db.feed(&db.compile(&LOAD.replace("DELETE WHEN", "SEQUENCE BY (Seq) DELETE WHEN")), rivals).await;
    db.has(VERSIONS, "1|a|03|open").await;
}

async fn a_fact_finds_the_version_of_its_day(db: &mut Database) {
    db.create_tables(&format!("{FEED}; CREATE TABLE src.Sale (Id int, K int, Day date)")).await;
    let fact = "MERGE dwh.Fact SELECT #Id, t.V FROM src.Sale s LEFT JOIN dwh.T t AS OF (s.Day) USING K CHECK SNOWFLAKE";
    let [load, fact] = db.compile_all([LOAD, fact], &[]);
    db.fill("src.Sale", "(1, 1, '2025-01-01'), (2, 1, '2025-01-05'), (3, 1, '2025-01-08')").await;
    db.feed(
        &load,
        "(1, '2025-01-03', NULL, 'a', 0), (1, '2025-01-05', NULL, 'b', 0), (1, '2025-01-07', NULL, NULL, 1)",
    )
    .await;
    db.run(&fact).await;
    db.has("SELECT V FROM dwh.Fact ORDER BY Id", "a; b; NULL").await;
}

async fn a_watermark_can_be_the_latest_start(db: &mut Database) {
    db.create_tables(FEED).await;
    let load = db.compile(&format!(
        "DECLARE @last date = (SELECT max(FechaInicioVigencia) FROM dwh.T) {LOAD} WHERE Day > @last"
    ));
    let rows = "(1, '2025-01-01', NULL, 'a', 0), (1, '2025-01-02', NULL, 'a', 0), (1, '2025-01-03', NULL, 'a', 0), (1, '2025-01-04', NULL, NULL, 1)";
    db.feed(&load, rows).await;
    assert_eq!(db.run(&load).await.source_rows, Some(1));
    db.feed(&load, &format!("{rows}, (2, '2025-01-04', NULL, 'b', 0)")).await;
    db.has(VERSIONS, "1|a|01|04; 2|b|04|open").await;
}

async fn a_table_that_runs_have_dated_goes_on_with_events(db: &mut Database) {
    db.create_tables(FEED).await;
    let by_runs = db.compile("MERGE HISTORY dwh.T(Sid) CLOSE ABSENT SELECT #K, V FROM src.Feed");
    for (day, rows) in [(2, "(1, NULL, NULL, 'a', 0), (2, NULL, NULL, 'x', 0)"), (4, "(1, NULL, NULL, 'b', 0)")] {
        db.day(day);
        db.feed(&by_runs, rows).await;
    }
    db.feed(&db.compile(LOAD), "(1, '2026-01-04', 1, 'c', 0), (2, '2025-01-01', NULL, 'w', 0)").await;
    let expected = "1|a|2026-01-02|2026-01-04; 1|b|2026-01-04|2026-01-04; 1|c|2026-01-04|open; \
        2|w|01|2026-01-02; 2|x|2026-01-02|2026-01-04";
    db.has(VERSIONS, expected).await;
}

async fn a_new_column_starts_no_version(db: &mut Database) {
    db.create_tables(FEED).await;
    let rows = "(1, '2025-01-01', 7, 'a', 0), (1, '2025-01-02', 7, 'a', 0), (1, '2025-01-03', 8, 'b', 0)";
    db.feed(&db.compile(LOAD), rows).await;
    let wider = db.compile(&LOAD.replace("#K, V", "#K, V, Seq"));
    assert_eq!(db.feed(&wider, rows).await[..3], [0; 3]);
    db.has("SELECT Sid, V, Seq FROM dwh.T ORDER BY Sid", "1|a|7; 2|b|8").await;

    // A load that no longer has the column leaves it to each next version.
    db.feed(&db.compile(LOAD), "(1, '2025-01-04', 9, 'c', 0)").await;
    db.has("SELECT Sid, V, Seq FROM dwh.T ORDER BY Sid", "1|a|7; 2|b|8; 3|c|8").await;
}

async fn a_unique_column_holds_among_current_versions(db: &mut Database) {
    db.create_tables(FEED).await;
    let load = db.compile(&LOAD.replace("#K, V", "#K, V UNIQUE"));
    db.feed(&load, "(1, '2025-01-01', NULL, 'a', 0), (1, '2025-01-02', NULL, 'b', 0), (2, '2025-01-03', NULL, 'a', 0)")
        .await;
    db.refuses(&load, "(3, '2025-01-04', NULL, 'b', 0)", "").await;
    db.feed(&load, "(3, '2025-01-04', NULL, 'b', 0), (1, '2025-01-04', NULL, 'c', 0)").await;
    db.has(VERSIONS, "1|a|01|02; 1|b|02|04; 1|c|04|open; 2|a|03|open; 3|b|04|open").await;
}

async fn a_change_that_is_dated_before_the_last_run_is_refused(db: &mut Database) {
    db.create_tables(FEED).await;
    db.day(1);
    db.feed(
        &db.compile("MERGE HISTORY dwh.T(Sid) SELECT #K, V FROM src.Feed"),
        "(1, NULL, NULL, 'a', 0), (2, NULL, NULL, 'x', 0)",
    )
    .await;
    let load = db.compile(LOAD);
    for rows in [
        "(1, '2025-01-09', NULL, NULL, 1)",
        "(1, '2025-01-09', NULL, 'b', 0), (2, '2025-01-02', NULL, 'w', 0), (2, '2025-01-03', NULL, 'x', 0)",
    ] {
        assert!(matches!(db.refuses(&load, rows, "of 1 key are|by hand").await, Error::Clock { .. }));
    }
    db.execute("UPDATE dwh.T SET FechaInicioVigencia = '2025-01-05' WHERE K = 1").await;
    db.run(&load).await;
    db.has(VERSIONS, "1|a|05|09; 1|b|09|open; 2|w|02|03; 2|x|03|open").await;
}
