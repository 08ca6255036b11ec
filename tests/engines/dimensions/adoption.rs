//! History tables that another tool has made.

use crono::Error;
use crono_core::model::Engine;
use crono_core::model::SqlType;

use super::FEED;
use crate::harness::{Database, changes};

cases![
    a_table_is_taken_as_it_is,
    periods_of_days_take_several_runs_a_day,
    events_go_on_from_adopted_versions,
    another_open_end_or_flag_is_refused,
    overlapping_periods_are_refused,
];

const TABLE: &str = "CREATE TABLE dbo.Old (Id int IDENTITY NOT NULL PRIMARY KEY, K int NOT NULL, V varchar(10),
    RowStart datetime NOT NULL, RowEnd datetime NULL, IsCurrent bit NOT NULL)";
const PERIOD: &str = "PERIOD (RowStart, RowEnd) OPEN END NULL CURRENT FLAG IsCurrent";
const ROWS: &str = "SELECT Id, K, V, RowStart, RowEnd, CAST(IsCurrent AS int) FROM dbo.Old ORDER BY Id";
const OLD_ROWS: &str = "1|1|a|01|03|0; 2|1|b|03|NULL|1; 3|2|x|01|NULL|1";

async fn old_table(db: &mut Database) {
    db.create_tables(&format!("{FEED}; {TABLE}")).await;
    // Nothing but a load numbers the rows of a table on Trino.
    let [id, first, second, third] = if db.engine == Engine::Trino { ["Id, ", "1, ", "2, ", "3, "] } else { [""; 4] };
    db.execute(&format!(
        "INSERT INTO dbo.Old ({id}K, V, RowStart, RowEnd, IsCurrent) VALUES ({first}1, 'a', '2025-01-01', '2025-01-03', '0'),
         ({second}1, 'b', '2025-01-03', NULL, '1'), ({third}2, 'x', '2025-01-01', NULL, '1')",
    ))
    .await;
    db.day(1);
}

async fn a_table_is_taken_as_it_is(db: &mut Database) {
    old_table(db).await;
    let text = format!("MERGE HISTORY dbo.Old(Id) {PERIOD} CLOSE ABSENT SELECT #K, V FROM src.Feed");
    let load = db.compile(&text);
    let before = db.live_table(&load).await.unwrap().columns;
    assert_eq!(db.feed(&load, "(1, NULL, NULL, 'b', 0), (2, NULL, NULL, 'x', 0)").await, [0, 0, 0, 2, 0]);
    db.has(ROWS, OLD_ROWS).await;
    assert_eq!(db.feed(&load, "(1, NULL, NULL, 'c', 0)").await, [0, 1, 1, 0, 0]);
    db.has(ROWS, "1|1|a|01|03|0; 2|1|b|03|2026-01-01|0; 3|2|x|01|2026-01-01|0; 4|1|c|2026-01-01|NULL|1").await;
    let after = db.live_table(&load).await.unwrap().columns;
    assert_eq!((after[0].ty, &after), (SqlType::Int, &before));
    let as_of = "SELECT o.V FROM src.Feed JOIN dbo.Old o AS OF ('2025-01-02') USING K";
    db.check_answers(&[&text], &[("SELECT V FROM dbo.Old CURRENT", "c"), (as_of, "a")]).await;
}

async fn periods_of_days_take_several_runs_a_day(db: &mut Database) {
    db.create_tables(&format!(
        "{FEED}; CREATE TABLE dbo.Old (K int NOT NULL, V varchar(10), Since date, Until date, Live char(1))"
    ))
    .await;
    let text = "MERGE HISTORY dbo.Old PERIOD (Since, Until) OPEN END '2999-12-31' CURRENT FLAG Live ('Y', 'N') SELECT #K, V FROM src.Feed";
    let load = db.compile(text);
    for (time, rows) in [
        ("01T09", "(1, NULL, NULL, 'a', 0)"),
        ("02T09", "(1, NULL, NULL, 'b', 0)"),
        ("02T23", "(1, NULL, NULL, 'c', 0)"),
    ] {
        db.warehouse.set_as_of(format!("2025-01-{time}:00:00Z").parse().unwrap());
        db.feed(&load, rows).await;
    }
    db.has("SELECT V, Since, Until, Live FROM dbo.Old ORDER BY V", "a|01|02|N; b|02|02|N; c|02|2999-12-31|Y").await;
    db.check_answers(&[text], &[("SELECT o.V FROM src.Feed JOIN dbo.Old o AS OF ('2025-01-02') USING K", "c")]).await;
}

async fn events_go_on_from_adopted_versions(db: &mut Database) {
    old_table(db).await;
    let load = db.compile(&format!(
        "MERGE HISTORY dbo.Old(Id) {PERIOD} EFFECTIVE (Day) UNKNOWN MEMBER -1 SELECT #K, V FROM src.Feed"
    ));
    db.feed(&load, "(1, '2025-01-02', NULL, 'late', 0), (2, '2025-01-05', NULL, 'y', 0)").await;
    let expected = "-1|-1|NULL|1900-01-01|NULL|1; 1|1|a|01|02|0; 2|1|b|03|NULL|1; 3|2|x|01|05|0; 4|1|late|02|03|0; 5|2|y|05|NULL|1";
    db.has(ROWS, expected).await;
    assert_eq!(changes(&db.run(&load).await), [""; 0]);
}

async fn another_open_end_or_flag_is_refused(db: &mut Database) {
    old_table(db).await;
    let load = |options: &str| format!("MERGE HISTORY dbo.Old(Id) {options} SELECT #K, V FROM src.Feed");
    let rows = "(1, '2025-01-05', NULL, 'c', 0)";
    for (options, parts) in [
        (PERIOD.replace("OPEN END NULL", ""), "OPEN END"),
        (PERIOD.replace("OPEN END NULL", "EFFECTIVE (Day)"), "OPEN END"),
        (format!("{PERIOD} ('0', '1')"), "IsCurrent disagrees"),
    ] {
        assert!(matches!(db.refuses(&db.compile(&load(&options)), rows, parts).await, Error::SchemaConflict { .. }));
    }
    db.execute("UPDATE dbo.Old SET RowEnd = '9999-12-31' WHERE Id = 2").await;
    db.refuses(&db.compile(&load("PERIOD (RowStart, RowEnd) OPEN END NULL CURRENT FLAG IsCurrent")), rows, "OPEN END")
        .await;
    db.has("SELECT count(*) FROM dbo.Old", "3").await;
}

async fn overlapping_periods_are_refused(db: &mut Database) {
    let table = "CREATE TABLE dwh.T (K int NOT NULL, V varchar(10), Since date NOT NULL, Until date)";
    db.create_tables(&format!("{}; {table}", super::FEED)).await;
    db.fill("dwh.T", "(1, 'a', '2025-01-01', '2025-01-09'), (1, 'b', '2025-01-05', NULL)").await;
    let load = db
        .compile("MERGE HISTORY dwh.T EFFECTIVE (Day) PERIOD (Since, Until) OPEN END NULL SELECT #K, V FROM src.Feed");
    let event = "(1, '2025-01-20', 1, 'c', 0)";
    db.refuses(&load, event, "1 key whose periods overlap").await;
    db.execute("UPDATE dwh.T SET Until = '2025-01-05' WHERE V = 'a'").await;
    db.feed(&load, event).await;
    db.has("SELECT V, Since, Until FROM dwh.T ORDER BY Since", "a|01|05; b|05|20; c|20|NULL").await;
}
