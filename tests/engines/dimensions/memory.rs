//! What a load of events remembers, and when it forgets.

use crono::Error;

use super::{FEED, VERSIONS};
use crate::harness::{Database, changes};

cases![
    an_emptied_or_dropped_target_forgets_its_events,
    a_row_that_was_removed_by_hand_is_loaded_again,
    pruning_changes_no_version,
    another_sequence_is_refused,
    the_memory_widens_with_its_target,
    a_procedure_that_empties_the_target_loads_it_whole,
    a_sequence_that_the_target_stores_orders_its_older_rows,
    repairing_the_target_takes_its_watermark_back,
    another_formula_for_the_sequence_is_refused,
    another_time_for_the_events_is_refused,
    older_rows_that_hold_no_sequence_are_refused,
];

const UPSERT: &str = "DECLARE @last int = (SELECT max(Seq) FROM dwh.T)
    MERGE UPSERT dwh.T(Sid) SEQUENCE BY (Seq) DELETE WHEN (Op = 1) UNKNOWN MEMBER -1
    SELECT #K, V, Seq FROM src.Feed WHERE Seq > @last";
const HISTORY: &str = "MERGE HISTORY dwh.T(Sid) EFFECTIVE (Day) DELETE WHEN (Op = 1) SELECT #K, V FROM src.Feed";
const ROWS: &str = "SELECT K, V FROM dwh.T WHERE Sid > 0 ORDER BY K";

async fn an_emptied_or_dropped_target_forgets_its_events(db: &mut Database) {
    db.create_tables(FEED).await;
    let load = db.compile(UPSERT);
    assert!(changes(&db.run(&load).await).contains(&"created table crono.dwh_t_events".to_owned()));
    for reset in ["DELETE FROM dwh.T", "TRUNCATE TABLE dwh.T", "DELETE FROM dwh.T WHERE Sid > 0", "DROP TABLE dwh.T"] {
        db.feed(&load, "(1, NULL, 8, 'late', 0), (2, NULL, 9, NULL, 1)").await;
        db.execute(reset).await;
        db.feed(&load, "(1, NULL, 1, 'a', 0), (2, NULL, 2, 'b', 0)").await;
        assert_eq!(db.rows(ROWS).await, ["1|a", "2|b"], "{reset}");
    }
}

async fn a_row_that_was_removed_by_hand_is_loaded_again(db: &mut Database) {
    db.create_tables(FEED).await;
    let (load, rows) = (
        db.compile(HISTORY),
        "(1, '2025-01-01', NULL, 'a', 0), (1, '2025-01-02', NULL, 'b', 0), (1, '2025-01-03', NULL, 'c', 0), (2, '2025-01-01', NULL, 'x', 0)",
    );
    db.feed(&load, rows).await;
    for removed in ["K = 1", "V = 'a'", "V = 'b'", "V = 'c'"] {
        db.execute(&format!("DELETE FROM dwh.T WHERE {removed}")).await;
        db.run(&load).await;
        db.has(VERSIONS, "1|a|01|02; 1|b|02|03; 1|c|03|open; 2|x|01|open").await;
    }
}

async fn pruning_changes_no_version(db: &mut Database) {
    db.create_tables(FEED).await;
    let load = db.compile(HISTORY);
    db.feed(&load, "(1, '2025-01-01', NULL, 'a', 0), (1, '2025-01-02', NULL, 'a', 0), (1, '2025-01-03', NULL, NULL, 1), (1, '2025-01-05', NULL, 'b', 0)").await;
    db.has("SELECT count(*) FROM crono.dwh_t_events", "4").await;
    db.execute("DELETE FROM crono.dwh_t_events WHERE crono_time < '2025-01-06'").await;
    db.feed(&load, "(1, '2025-01-07', NULL, 'c', 0)").await;
    db.has(VERSIONS, "1|a|01|03; 1|b|05|07; 1|c|07|open").await;
}

async fn another_sequence_is_refused(db: &mut Database) {
    db.create_tables(FEED).await;
    let load = |sequence| format!("MERGE dwh.T(Sid) SEQUENCE BY ({sequence}) SELECT #K, V, Seq, Op FROM src.Feed");
    db.feed(&db.compile(&load("Seq")), "(1, '2025-01-01', 100, 'a', 0)").await;
    let (other, rows) = (db.compile(&load("Op")), "(1, '2025-01-01', 100, 'b', 2)");
    assert!(matches!(db.refuses(&other, rows, "drop crono.dwh_t_events").await, Error::SchemaConflict { .. }));
    db.execute("DROP TABLE crono.dwh_t_events").await;
    db.run(&other).await;
    db.has(ROWS, "1|b").await;
}

async fn the_memory_widens_with_its_target(db: &mut Database) {
    let text = "MERGE HISTORY dwh.T(Sid) EFFECTIVE (Day) SEQUENCE BY (Seq) SELECT #K, V FROM src.T";
    db.replace_source("K int, Day date, Seq int, V varchar(2)", "(1, '2025-01-01', 1, 'a')").await;
    db.run(&db.compile(text)).await;
    let rows = "(1, '2025-01-01', 0, 'stale'), (5000000000, '2025-01-02', 5000000000, 'longer')";
    db.replace_source("K bigint, Day date, Seq bigint, V varchar(9)", rows).await;
    db.run(&db.compile(text)).await;
    db.has(VERSIONS, "1|a|01|open; 5000000000|longer|02|open").await;
}

async fn a_procedure_that_empties_the_target_loads_it_whole(db: &mut Database) {
    db.create_tables(FEED).await;
    let plain = "MERGE dwh.T(Sid) SEQUENCE BY (Seq) SELECT #K, V FROM src.Feed";
    let [load, reload] = db.compile_all([plain, &format!("ALLOW SHARED DELETE dwh.T; {plain}")], &[]);
    db.feed(&load, "(1, NULL, 9, 'late', 0)").await;
    db.fill("src.Feed", "(1, NULL, 1, 'a', 0)").await;
    db.run(&reload).await;
    db.has(ROWS, "1|a").await;
}

async fn a_sequence_that_the_target_stores_orders_its_older_rows(db: &mut Database) {
    db.create_tables(FEED).await;
    db.feed(
        &db.compile("MERGE dwh.T(Sid) SELECT #K, V, Seq Place FROM src.Feed"),
        "(1, NULL, 5, 'new', 0), (2, NULL, 5, 'old', 0)",
    )
    .await;
    let load =
        db.compile("MERGE dwh.T(Sid) SEQUENCE BY (Seq, Op) DELETE WHEN (Op = 1) SELECT #K, V, Seq Place FROM src.Feed");
    db.feed(&load, "(1, NULL, 3, 'stale', 0), (2, NULL, 9999, 'typo', 0)").await;
    db.feed(&load, "(1, NULL, 4, NULL, 1)").await;
    db.has(ROWS, "1|new; 2|typo").await;
    db.execute("UPDATE dwh.T SET Place = 6 WHERE K = 2").await;
    db.feed(&load, "(2, NULL, 7, 'next', 0)").await;
    db.has(ROWS, "1|new; 2|next").await;
}

async fn repairing_the_target_takes_its_watermark_back(db: &mut Database) {
    db.create_tables(FEED).await;
    let dated =
        format!("DECLARE @last date = (SELECT max(FechaInicioVigencia) FROM dwh.T) {HISTORY} WHERE Day > @last");
    for (text, repairs) in [
        (UPSERT, &["DELETE FROM dwh.T WHERE K > 1", "UPDATE dwh.T SET V = 'old', Seq = 0"][..]),
        (&dated, &["DELETE FROM dwh.T WHERE K > 1"]),
    ] {
        let load = db.compile(text);
        db.feed(&load, "(1, '2025-01-01', 1, 'a', 0), (2, '2025-01-02', 2, 'b', 0), (3, '2025-01-03', 3, 'c', 0), (4, '2025-01-04', 4, NULL, 1)").await;
        for repair in repairs {
            db.execute(repair).await;
            db.run(&load).await;
            db.has(ROWS, "1|a; 2|b; 3|c").await;
            assert_eq!(db.run(&load).await.source_rows, Some(1), "{repair}");
        }
        db.execute("DROP TABLE dwh.T").await;
    }
}

async fn another_formula_for_the_sequence_is_refused(db: &mut Database) {
    db.create_tables(FEED).await;
    let load = |sequence| format!("MERGE dwh.T(Sid) SEQUENCE BY ({sequence}) SELECT #K, V FROM src.Feed");
    for spelling in ["Seq * 100", "seq*100"] {
        db.feed(&db.compile(&load(spelling)), "(1, '2025-01-01', 1, 'a', 0)").await;
    }
    db.refuses(&db.compile(&load("Seq + 1")), "(1, '2025-01-01', 2, 'b', 0)", "in the order of").await;
}

async fn another_time_for_the_events_is_refused(db: &mut Database) {
    db.create_tables(FEED).await;
    let load = |time: &str| format!("MERGE HISTORY dwh.T(Sid) EFFECTIVE ({time}) SELECT #K, V FROM src.Feed");
    let events = "(1, '2025-01-01', 1, 'a', 0), (1, '2025-01-05', 2, 'b', 0)";
    db.feed(&db.compile(&load("Day")), events).await;
    let error = db.refuses(&db.compile(&load("dateadd(day, 7, Day)")), events, "`EFFECTIVE` had another value").await;
    assert!(matches!(error, Error::SchemaConflict { .. }));
    db.feed(&db.compile(&load("Feed.[DAY]")), events).await;
    db.has(VERSIONS, "1|a|01|05; 1|b|05|open").await;
}

async fn older_rows_that_hold_no_sequence_are_refused(db: &mut Database) {
    db.create_tables(FEED).await;
    db.feed(&db.compile("MERGE dwh.T SELECT #K, V FROM src.Feed"), "(1, NULL, 5, 'a', 0)").await;
    let load = |more: &str| format!("MERGE dwh.T SEQUENCE BY (Seq) SELECT #K, V {more} FROM src.Feed");
    db.refuses(&db.compile(&load("")), "(1, NULL, 2, 'b', 0)", "which events are stale|UNTRACKED").await;
    db.feed(&db.compile(&load(", Seq UNTRACKED")), "(1, NULL, 2, 'b', 0)").await;
    db.has("SELECT K, V FROM dwh.T", "1|b").await;
}
