//! `CURRENT` and `AS OF` over versions whose open end is not the configured one.

use crate::harness::{Database, counts};

cases![
    versions_with_any_open_end_are_found,
    a_planned_change_gives_one_current_version,
    a_table_without_a_key_has_current_versions,
    an_end_of_any_date_type_can_be_open,
    a_replay_reopens_no_version_of_a_target,
];

const KEY: &str = ", UNIQUE (Id, FechaInicioVigencia)";

/// Makes `src.Rate` with ends of this type, and a person for each of the keys 1 to 7.
async fn rates(db: &mut Database, ty: &str, key: &str, rows: &str) {
    db.create_tables(&format!(
        "CREATE TABLE src.Person (Id int NOT NULL, Day date);
         CREATE TABLE src.Rate (Id int, Pct int, FechaInicioVigencia {ty}, FechaFinVigencia {ty}{key})"
    ))
    .await;
    let people: Vec<String> = (1..=7).map(|id| format!("({id}, '2025-06-01')")).collect();
    db.fill("src.Person", &people.join(", ")).await;
    db.fill("src.Rate", rows).await;
    db.day(10);
}

/// Key 1 has an earlier version, and key 7 is closed.
const ENDS: &str = "(1, 18, '2020-01-01', '2024-01-01'), (1, 21, '2024-01-01', NULL),
    (2, 22, '2024-01-01', '9999-12-31 23:59:59'), (3, 23, '2024-01-01', '2999-12-31'),
    (4, 24, '2024-01-01', '9999-12-31'), (5, 25, '2024-01-01', '2099-12-31'), (6, 26, '2024-01-01', '2050-01-01'),
    (7, 27, '2024-01-01', '2025-01-01')";
const OPEN: &str = "1|21; 2|22; 3|23; 4|24; 5|25; 6|26";

async fn versions_with_any_open_end_are_found(db: &mut Database) {
    rates(db, "datetime2", KEY, ENDS).await;
    for version in ["CURRENT", "AS OF (Day)"] {
        let load = db.compile(&format!(
            "MERGE mart.Cur SELECT p.Id #Id, r.Pct FROM src.Person p LEFT JOIN src.Rate r {version} USING Id"
        ));
        db.run(&load).await;
        assert_eq!(db.rows("SELECT Id, Pct FROM mart.Cur ORDER BY Id").await.join("; "), format!("{OPEN}; 7|NULL"));
        assert_eq!(counts(&db.run(&load).await), [0, 0, 0, 7, 0]);
    }
    let cases = [
        ("SELECT Id, Pct FROM src.Rate CURRENT", OPEN),
        ("SELECT * FROM src.Rate COLUMNS (Id, Pct) FILTER (Pct < 23) MATERIALIZE r CURRENT", "1|21; 2|22"),
        ("SELECT Id FROM src.Person ANTI JOIN src.Rate CURRENT USING Id", "7"),
        ("SELECT Pct FROM src.Person p JOIN src.Rate AS OF ('2023-01-01') USING Id WHERE p.Id = 1", "18"),
        ("SELECT Pct FROM src.Person JOIN src.Rate COLUMNS (Id, Pct) FILTER (Id = 1) AS OF (Day) USING Id", "21"),
    ];
    db.check_answers(&[], &cases).await;
    db.fill("src.Rate", "(1, 21, '2024-01-01', NULL)").await;
    db.fill("src.Person", "(1, NULL)").await;
    db.check_answers(&[], &[("SELECT Pct FROM src.Person LEFT JOIN src.Rate AS OF (Day) USING Id", "NULL")]).await;
}

async fn a_planned_change_gives_one_current_version(db: &mut Database) {
    let rows = "(1, 10, '2024-01-01', '2060-01-01'), (1, 11, '2060-01-01', '9999-12-31'),
        (2, 20, '2024-01-01', '2026-02-01'), (2, 21, '2026-02-01', NULL),
        (3, 30, '2024-01-01', '2026-02-01'), (3, 31, '2026-02-01', '2038-01-19'), (4, 40, '2024-01-01', '2026-01-10')";
    rates(db, "datetime2", KEY, rows).await;
    let cases = [
        ("SELECT Pct FROM src.Rate CURRENT", "11; 21; 31"),
        ("SELECT Pct FROM src.Rate FILTER (Pct = 30) CURRENT", ""),
        ("SELECT Pct FROM src.Person JOIN src.Rate AS OF (sysutcdatetime()) USING Id", "10; 20; 30"),
    ];
    db.check_answers(&[], &cases).await;
}

async fn a_table_without_a_key_has_current_versions(db: &mut Database) {
    let planned = "(8, 28, '2024-01-01', '2030-01-01'), (8, 29, '2030-01-01', NULL)";
    rates(db, "datetime2", "", &format!("{ENDS}, {planned}")).await;
    db.check_answers(&[], &[("SELECT Id, Pct FROM src.Rate CURRENT", &format!("{OPEN}; 8|29"))]).await;
    db.fill(
        "src.Rate",
        "(1, 10, '2024-01-01', '2027-01-01'), (1, 11, '2027-01-01', '2038-01-19'), (2, 20, '2024-01-01', '2025-01-01')",
    )
    .await;
    db.check_answers(&[], &[("SELECT Id, Pct FROM src.Rate CURRENT", "1|11")]).await;
}

async fn an_end_of_any_date_type_can_be_open(db: &mut Database) {
    for (ty, end) in [
        ("date", "2999-12-31"),
        ("datetime", "9999-12-31 23:59:59.997"),
        ("smalldatetime", "2078-12-31"),
        ("datetimeoffset", "4712-12-31"),
    ] {
        let rows = format!("(1, 18, '2020-01-01', '2024-01-01'), (1, 21, '2024-01-01', '{end}')");
        rates(db, ty, KEY, &rows).await;
        db.check_answers(&[], &[("SELECT Pct FROM src.Rate CURRENT", "21")]).await;
        db.execute("DROP TABLE src.Rate; DROP TABLE src.Person").await;
        db.forget_tables();
    }
}

async fn a_replay_reopens_no_version_of_a_target(db: &mut Database) {
    const HISTORY: &str = "MERGE HISTORY dwh.H(Sid) CLOSE ABSENT SELECT #K FROM src.T";
    db.replace_source("K int", "(1), (2), (3)").await;
    let load = db.compile(HISTORY);
    db.day(1);
    db.run(&load).await;
    db.fill("src.T", "(1), (2)").await;
    db.day(20);
    db.run(&load).await;
    db.execute("UPDATE dwh.H SET FechaFinVigencia = '2999-12-31' WHERE K = 2").await;
    db.day(10);
    db.check_answers(&[HISTORY], &[("SELECT K FROM dwh.H CURRENT", "1; 2")]).await;
}
