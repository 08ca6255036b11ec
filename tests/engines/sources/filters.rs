//! What stays at the source. Each query must give what it gives over the same rows in the warehouse.

use crono::__private::Value;
use crono::chrono::NaiveDate;
use crono_core::model::{Engine, Name, Parameter, SqlType, listed};

use super::Remote;
use crate::harness::Database;

cases_with_each_source![a_filter_runs_there_unless_that_could_change_the_result, only_the_used_columns_travel];

const TABLES: &str = "
    CREATE TABLE src.Sale (Id int NOT NULL PRIMARY KEY, Shop int, Amount money, Paid money, Sold datetime, State varchar(10), Web bit);
    CREATE TABLE src.Shop (Shop int NOT NULL PRIMARY KEY, Size int);";
const SALES: &str = "
    (1, 1, 10, 10, '2025-12-31T23:59:59.997', 'open', '1'), (2, 1, 20, 5, '2026-01-01T00:00:00.003', 'OPEN', '0'),
    (3, 2, NULL, NULL, '2026-02-01T10:00:00', 'open ', NULL), (4, 3, 40, 50, NULL, 'done', '1'),
    (5, NULL, 50, 0, '2026-03-01T00:00:00', NULL, '0'), (6, 2, 60.0001, 60, '2024-01-01T00:00:00', 'año', '0')";
const SHOPS: &str = "(1, 100), (2, NULL), (3, 300), (4, 400)";

/// What follows `FROM`, and the rows that travel of each table, in the order in which they are named.
const CASES_OF_ANY_PAIR: &[(&str, &[u64])] = &[
    ("@.Sale s", &[6]),
    ("@.Sale s WHERE Id > 4", &[2]),
    ("@.Sale s WHERE 60 < Amount", &[1]),
    ("@.Sale s WHERE NOT (Amount >= 20 AND Id <> 6)", &[2]),
    ("@.Sale s WHERE Id IN (1, 2, NULL) OR Amount IS NULL", &[3]),
    ("@.Sale s WHERE Id NOT IN (1, NULL)", &[0]),
    ("@.Sale s WHERE Amount NOT BETWEEN 20 AND 50", &[2]),
    ("@.Sale s WHERE Paid < Amount", &[3]),
    ("@.Sale s WHERE Web = 1", &[2]),
    ("@.Sale s WHERE isnull(Shop, 0) = 0", &[1]),
    ("@.Sale s WHERE year(Sold) = 2026", &[3]),
    ("@.Sale s WHERE cast(Sold AS date) = @day", &[1]),
    ("@.Sale s WHERE Sold >= dateadd(day, 10, @day) AND State LIKE 'o%'", &[2]),
    ("@.Sale s WHERE @none IS NULL OR Id = @none", &[6]),
    ("@.Sale s WHERE @none IS NOT NULL AND Id > 1", &[0]),
    ("@.Sale s WHERE @none IS NULL OR Id = cast(isnull(@none, 300) AS tinyint)", &[6]),
    ("@.Sale s WHERE @none IS NULL OR State = left('abc', isnull(@none, -1))", &[6]),
    ("@.Sale s WHERE Id < 3 OR State LIKE 'd%'", &[6]),
    ("@.Sale s WHERE Id > (SELECT min(Shop) FROM @.Shop)", &[6, 4]),
    ("(SELECT Id, Amount Total FROM @.Sale) s WHERE Total > 40", &[2]),
    ("(SELECT TOP 3 Id FROM @.Sale ORDER BY Id) s WHERE Id > 1", &[6]),
    ("(SELECT Id, row_number() OVER (ORDER BY Id) Place FROM @.Sale) s WHERE Id > 2 AND Place = 3", &[6]),
    ("@.Sale s JOIN @.Sale o ON o.Id = s.Id + 4 WHERE s.Id < 2 AND o.Id > 4", &[3]),
    ("@.Sale s JOIN @.Sale o ON o.Id = s.Id + 4 WHERE s.Id < 2", &[6]),
    ("@.Sale s JOIN @.Shop h USING Shop WHERE Size > 100 AND Id > 1", &[5, 2]),
    ("@.Sale s LEFT JOIN @.Shop h USING Shop WHERE Size > 100", &[6, 2]),
    ("@.Sale s LEFT JOIN @.Shop h USING Shop WHERE Size IS NULL", &[6, 4]),
    ("@.Sale s LEFT JOIN @.Shop h USING Shop WHERE isnull(Size, 0) < 200", &[6, 4]),
    ("@.Sale s LEFT JOIN @.Shop h ON h.Shop = s.Shop AND Size > 100 AND Id > 3 WHERE h.Shop IS NULL", &[6, 2]),
    ("@.Shop h RIGHT JOIN @.Sale s ON h.Shop = s.Shop AND Id > 3 WHERE Size IS NULL", &[4, 6]),
    ("@.Sale s ANTI JOIN @.Shop h ON h.Shop = s.Shop AND Size < 200", &[6, 1]),
    ("@.Sale s LEFT JOIN @.Shop h USING Shop CHECK SNOWFLAKE WHERE Id > 4 AND Size IS NULL", &[6, 4]),
    ("@.Sale FILTER (Id < 3) s JOIN @.Shop h ON h.Shop = s.Shop AND Size < 200 CHECK SNOWFLAKE", &[2, 1]),
];

async fn a_filter_runs_there_unless_that_could_change_the_result(db: &mut Database, remote: &mut Remote) {
    remote.create_tables(db, TABLES).await;
    db.create_tables(&TABLES.replace("src.", "own.")).await;
    for (db, schema) in [(&mut remote.db, "src"), (&mut *db, "own")] {
        db.fill(&format!("{schema}.Sale"), SALES).await;
        db.fill(&format!("{schema}.Shop"), SHOPS).await;
    }
    // SQL Server ignores case and trailing spaces, and only it can be asked to.
    let [open, year] = match (db.engine, remote.db.engine) {
        (_, Engine::SqlServer) => [3, 1],
        (Engine::SqlServer, _) => [6, 6],
        _ => [1, 1],
    };
    // Between engines, a `datetime` brings its neighbours along.
    let (alike, [open, year]) = (u64::from(db.engine == remote.db.engine), [[open], [year]]);
    let padded = [if remote.db.engine == Engine::SqlServer { 3 } else { 6 }];
    let [from, only] = [[4 - alike], [2 - alike]];
    let by_pair: &[(&str, &[u64])] = &[
        ("@.Sale s WHERE State = 'open'", &open),
        ("@.Sale s WHERE State IN (N'año', N'顧')", &year),
        ("@.Sale s WHERE State <> 'open'", &[6]),
        ("@.Sale s WHERE cast(State AS char(10)) = cast('open' AS char(10))", &padded),
        ("@.Sale s WHERE Sold >= @day", &from),
        ("@.Sale s WHERE Sold = '2026-01-01T00:00:00.003'", &only),
    ];

    let parameter = |name, ty| Parameter { name: Name::new(name), ty, nullable: true };
    let parameters = [parameter("day", SqlType::Date), parameter("none", SqlType::Int)];
    let arguments = [Value::Date(NaiveDate::from_ymd_opt(2026, 1, 1).unwrap()), Value::Null];
    let mut faults = Vec::new();
    for (from, expected) in CASES_OF_ANY_PAIR.iter().chain(by_pair) {
        let text = |schema: &str| {
            format!(
                "TRUNCATE AND INSERT dwh.{schema} ALLOW EMPTY SELECT s.Id FROM {}",
                from.replace("@.", &format!("{schema}."))
            )
        };
        let [copying, local] = db.compile_all([&text("src"), &text("own")], &parameters);
        let report = db.try_run(&copying, &arguments).await.unwrap_or_else(|error| panic!("{from}: {error}"));
        db.try_run(&local, &arguments).await.unwrap();
        assert_eq!(
            db.rows("SELECT Id FROM dwh.src ORDER BY Id").await,
            db.rows("SELECT Id FROM dwh.own ORDER BY Id").await,
            "{from}"
        );
        let travelled: Vec<u64> = report.copied.iter().map(|copied| copied.rows).collect();
        faults.extend((travelled != *expected).then(|| format!("{from}: {travelled:?}")));
    }
    assert_eq!(faults, [""; 0]);
}

async fn only_the_used_columns_travel(db: &mut Database, remote: &mut Remote) {
    db.declare(TABLES);
    for (query, columns, expected) in [
        ("#Id FROM src.Sale WHERE EXISTS (SELECT * FROM src.Sale WHERE Web = 1)", "Id int, Web bit", "Id, Web"),
        ("count(*) #Id FROM src.Sale", "Id int", "Id"),
        ("#s.Shop Id FROM src.Sale FILTER (Paid > 0) s", "Shop int, Paid money", "Shop, Paid"),
    ] {
        remote.db.forget_tables();
        remote.db.create_tables(&format!("CREATE TABLE src.Sale ({columns})")).await;
        let load = db.compile(&format!("MERGE dwh.T SELECT {query}"));
        assert_eq!(listed(load.imports().flat_map(|import| import.table.columns).map(|column| column.name)), expected);
        db.run(&load).await;
        remote.db.execute("DROP TABLE src.Sale").await;
    }
}
