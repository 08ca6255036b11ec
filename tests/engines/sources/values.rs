//! Values arrive exactly, or the error names their table, column and row.

use crono::Error;
use crono_core::model::{Engine, listed};

use super::{Folder, Remote, assert_says, source};
use crate::harness::Database;

cases_with_each_source![
    every_type_makes_the_round_trip,
    a_value_that_does_not_fit_is_refused,
    drift_is_refused,
    nanoseconds_are_read_or_refused
];

/// A type and two of its extreme values, as `Database::fetch` shows them.
type Extremes = (&'static str, &'static str, &'static str);

const EXTREMES: &[Extremes] = &[
    ("bit", "0", "1"),
    ("tinyint", "0", "255"),
    ("smallint", "-32768", "32767"),
    ("int", "-2147483648", "2147483647"),
    ("bigint", "-9223372036854775808", "9223372036854775807"),
    ("smallmoney", "-214748.3648", "214748.3647"),
    ("money", "-922337203685477.5808", "922337203685477.5807"),
    ("decimal(38,0)", "-99999999999999999999999999999999999999", "10000000000000000000000000000000000000"),
    ("decimal(38,37)", "-9.9999999999999999999999999999999999999", "0.0000000000000000000000000000000000001"),
    ("decimal(38,9)", "12345678901234567890123456789.123456789", "-0.00001"),
    ("decimal(5,2)", "0", "-999.99"),
    ("real", "-3.4028235e38", "1.1754944e-38"),
    ("float", "-1.7976931348623157e308", "2.2250738585072014e-308"),
    ("float", "0.1", "0.30000000000000004"),
    ("date", "0001-01-01", "9999-12-31"),
    ("time(0)", "00:00:00", "23:59:59"),
    ("time(7)", "00:00:00.000001", "23:59:59.999999"),
    ("smalldatetime", "1900-01-01", "2079-06-06 23:59:00"),
    ("datetime", "1753-01-01 00:00:00.003", "9999-12-31 23:59:59.997"),
    ("datetime2(3)", "0001-01-01", "9999-12-31 23:59:59.999"),
    ("datetime2(7)", "0001-01-01 00:00:00.000001", "9999-12-31 23:59:59.999999"),
    ("datetimeoffset(7)", "0001-01-01 00:00:00+00:00", "9999-12-31 23:59:59.999999+00:00"),
    ("char(3)", "   ", "añ "),
    ("varchar(10)", "", " €'\"\\, é\t "),
    ("varchar(8000)", "NULL", "\\N"),
    ("varchar(max)", "", "two\nlines\r\n"),
    ("nchar(4)", "    ", "顧客名 "),
    ("nvarchar(9)", "", "😀 é e\u{301}\u{feff}"),
    ("nvarchar(4000)", " ", "\u{10fffd}Ω"),
    ("nvarchar(max)", "", "عربى 😀"),
    ("text", "", "é"),
    ("ntext", "", "顧"),
    ("xml", "<a/>", "<a b=\"c\">顧</a>"),
    ("binary(3)", "0x000000", "0xFF0100"),
    ("varbinary(4)", "0x", "0x00FF0000"),
    ("varbinary(max)", "0x", "0x5C00"),
    ("image", "0x", "0x0A0D"),
    ("uniqueidentifier", "00000000-0000-0000-0000-000000000000", "01234567-89ab-cdef-fedc-ba9876543210"),
];

/// The two extremes, long values where they fit, and NULLs.
fn rows() -> [Vec<Option<String>>; 4] {
    let long = |(ty, _, high): &Extremes| match *ty {
        "varchar(8000)" => "é".repeat(8000),
        "nvarchar(4000)" => "顧".repeat(4000),
        "varchar(max)" | "nvarchar(max)" => "é0".repeat(100_000),
        "varbinary(max)" => format!("0x{}", "00FF".repeat(100_000)),
        _ => (*high).to_owned(),
    };
    let row = |value: &dyn Fn(&Extremes) -> Option<String>| EXTREMES.iter().map(value).collect();
    [row(&|it| Some(it.1.to_owned())), row(&|it| Some(it.2.to_owned())), row(&|it| Some(long(it))), row(&|_| None)]
}

async fn assert_intact(db: &mut Database, table: &str, load: &str) {
    for (at, (ty, ..)) in EXTREMES.iter().enumerate() {
        let shown = |value: &String| match *ty {
            "real" => value.parse::<f32>().unwrap().to_string(),
            "float" => value.parse::<f64>().unwrap().to_string(),
            _ if ty.contains("offset") && db.engine == Engine::DuckDb => {
                value.trim_end_matches("+00:00").trim_end_matches(" 00:00:00").to_owned()
            }
            _ => value.clone(),
        };
        let expected =
            rows().map(|row| row[at].as_ref().map_or("1|NULL".to_owned(), |value| format!("0|{}", shown(value))));
        let query =
            db.compile_query(&format!("SELECT iif(c{at} IS NULL, 1, 0), c{at} FROM {table} ORDER BY Id"), &[load]);
        let found = db.fetch(&query).await.unwrap();
        let start = |rows: &[String]| listed(rows.iter().map(|row| row.chars().take(60).collect::<String>()));
        assert!(found == expected, "{ty} in {table} on {}: {} is not {}", db.engine, start(&found), start(&expected));
    }
}

async fn every_type_makes_the_round_trip(db: &mut Database, remote: &mut Remote) {
    let columns = listed(EXTREMES.iter().enumerate().map(|(at, (ty, ..))| format!("c{at} {ty}")));
    let table = |name: &str| format!("CREATE TABLE {name} (Id int NOT NULL, {columns});");
    let copy = |from: &str, to: &str| format!("MERGE CLONE {to} KEY (Id) NO_AUDIT SELECT * FROM {from}");
    let quoted =
        |value: Option<String>| value.map(|value| format!("\"{}\"", value.replace('"', "\"\""))).unwrap_or_default();
    let mut file = format!("Id,{}\n", (0..EXTREMES.len()).map(|at| format!("c{at}")).collect::<Vec<_>>().join(","));
    for (id, row) in rows().into_iter().enumerate() {
        file += &format!("{id},{}\n", row.into_iter().map(quoted).collect::<Vec<_>>().join(","));
    }
    let there = &mut remote.db;
    let folder = Folder::beside(there);
    folder.put("Kinds.csv", file);
    there.declare(&(table("landing.Kinds") + &table("dwh.Kinds")));
    let fill = copy("landing.Kinds", "src.Kinds");
    there.run(&there.compile(&fill)).await;
    assert_intact(there, "src.Kinds", &fill).await;

    let (forth, back) = (copy("src.Kinds", "dwh.Kinds"), copy("dwh.Kinds", "dbo.Returned"));
    let bring = async |here: &mut Database| {
        here.declare(&table("src.Kinds"));
        let load = here.compile(&forth);
        here.run(&load).await;
        assert_eq!(here.run(&load).await.unchanged, Some(4));
        assert_intact(here, "dwh.Kinds", &forth).await;
    };
    // Trino cannot be a source, so the values go only one way.
    if db.engine == Engine::Trino {
        return bring(db).await;
    }
    // A database in memory cannot be opened as a source.
    let mut here = Remote::beside(&mut *there, db.engine).await.unwrap();
    here.db.config = db.config.clone();
    here.db.warehouse.set_source("erp", &there.url);
    bring(&mut here.db).await;

    there.config = source("erp", db.engine.key(), "dwh");
    there.run(&there.compile(&back)).await;
    assert_intact(there, "dbo.Returned", &back).await;
    here.db.remove().await;
}

async fn a_value_that_does_not_fit_is_refused(db: &mut Database, remote: &mut Remote) {
    use Engine::{DuckDb, Postgres, SqlServer};
    let is_babelfish = db.is_babelfish().await;
    // The last item is a type that holds the value. Where there is none, the help must offer a view.
    type Case<'a> = (bool, &'a [Engine], &'a str, &'a str, &'a str, Option<&'a str>);
    let cases: &[Case] = &[
        (
            true,
            &[DuckDb],
            "nvarchar(3)",
            "'four'",
            "'four' has a length of 4, more than nvarchar(3) holds",
            Some("nvarchar(4)"),
        ),
        (true, &[Postgres], "tinyint", "256", "256 is out of the range of tinyint", Some("smallint")),
        (true, &[DuckDb, Postgres], "money", "999999999999999", "is out of the range of money", Some("decimal(19,4)")),
        (true, &[DuckDb, Postgres], "date", "'infinity'", "is not a value of date", None),
        (true, &[DuckDb, Postgres], "datetime2", "'infinity'", "is not a value of datetime2(7)", None),
        (true, &[DuckDb, Postgres], "date", "'10000-01-01'", "is outside the years 1 to 9999", None),
        (true, &[DuckDb, Postgres], "datetime", "'1752-12-31'", "is out of the range of datetime", Some("datetime2")),
        (
            true,
            &[DuckDb, Postgres],
            "datetime",
            "'2026-01-31 00:00:00.001'",
            "is finer than datetime",
            Some("datetime2"),
        ),
        (true, &[DuckDb, Postgres], "time", "'24:00:00'", "is not a value of time(7)", None),
        (true, &[Postgres], "decimal(5,2)", "'NaN'", "is not a value of decimal(5,2)", None),
        (db.engine == SqlServer, &[DuckDb, Postgres], "float", "'NaN'", "NaN is no number to SQL Server", None),
        (
            db.engine == SqlServer,
            &[DuckDb, Postgres],
            "varchar(5)",
            "'顧'",
            "cannot hold in the code page",
            Some("nvarchar(5)"),
        ),
        (db.engine == SqlServer, &[DuckDb, Postgres], "nvarchar(1)", "'😀'", "has a length of 2", Some("nvarchar(2)")),
        (db.engine == Postgres || is_babelfish, &[DuckDb], "nvarchar(5)", "chr(0)", "has the character U+0000", None),
    ];
    let applies = |case: &&(bool, &[Engine], _, _, _, _)| case.0 && case.1.contains(&remote.db.engine);
    for (at, (.., ty, value, expected, wider)) in
        cases.iter().filter(applies).collect::<Vec<_>>().into_iter().enumerate()
    {
        remote.create_tables(db, &format!("CREATE TABLE src.T{at} (Id int NOT NULL PRIMARY KEY, Held {ty})")).await;
        remote.db.fill(&format!("src.T{at}"), &format!("(7, NULL), (8, {value})")).await;
        let load = db.compile(&format!("MERGE dwh.T SELECT #Id, Held FROM src.T{at}"));
        let error = db.refusal(&load).await;
        assert!(matches!(error, Error::SourceData { .. }), "{error}");
        assert_says(&error, &[&format!("src.T{at} from the source `erp`: row 2 (Id = 8), column Held: "), expected]);
        assert_eq!(db.live_table(&load).await, None);

        db.forget_tables();
        let (table, ty, held) = if let Some(wider) = wider {
            assert_says(&error, &["in the snapshot"]);
            (format!("src.T{at}"), wider, "1")
        } else {
            assert_says(&error, &["read a view there that gives NULL"]);
            let view = format!("CREATE VIEW src.V{at} AS SELECT Id, nullif(Held, {value}) AS Held FROM src.T{at}");
            remote.db.execute(&view).await;
            (format!("src.V{at}"), ty, "0")
        };
        db.declare(&format!("CREATE TABLE {table} (Id int NOT NULL, Held {ty})"));
        let mended = db.compile(&format!("MERGE dwh.Mended{at} SELECT #Id, Held FROM {table}"));
        assert_eq!(db.run(&mended).await.inserted, 2);
        assert_eq!(db.rows(&format!("SELECT count(Held) FROM dwh.Mended{at}")).await, [held]);
    }

    db.declare("CREATE TABLE src.Gaps (Id int NOT NULL, Held int NOT NULL)");
    remote.db.create_tables("CREATE TABLE src.Gaps (Id int NOT NULL, Held int)").await;
    remote.db.fill("src.Gaps", "(1, NULL)").await;
    let error = db.refusal(&db.compile("MERGE dwh.T SELECT #Id, Held FROM src.Gaps")).await;
    assert_says(&error, &["row 1, column Held: NULL is in a column that is NOT NULL", "let the column be NULL"]);
    db.forget_tables();
    db.declare("CREATE TABLE src.Gaps (Id int NOT NULL, Held int)");
    assert_eq!(db.run(&db.compile("MERGE dwh.T SELECT #Id, Held FROM src.Gaps")).await.inserted, 1);
}

async fn drift_is_refused(db: &mut Database, remote: &mut Remote) {
    db.declare("CREATE TABLE src.Item (Id int NOT NULL, Price decimal(8,2), Gone int, Unused int); CREATE TABLE src.Missing (Id int)");
    remote.db.create_tables("CREATE TABLE src.Item (Id int NOT NULL, Price decimal(8,4))").await;
    let error = db.refusal(&db.compile("MERGE dwh.T SELECT #Id, Price, Gone FROM src.Item")).await;
    assert!(matches!(error, Error::SchemaDrift { .. }), "{error}");
    assert_says(
        &error,
        &["Price is decimal(8,4), not decimal(8,2)", "Gone no longer exists", "`crono snapshot --source erp`"],
    );
    assert_says(
        &db.refusal(&db.compile("MERGE dwh.T SELECT #Id FROM src.Missing")).await,
        &["src.Missing from the source `erp`"],
    );
    db.run(&db.compile("MERGE dwh.T SELECT #Id FROM src.Item")).await;
}

async fn nanoseconds_are_read_or_refused(db: &mut Database, remote: &mut Remote) {
    if remote.db.engine != Engine::DuckDb {
        db.skipped = Some("only DuckDB has such types");
        return;
    }
    db.declare("CREATE TABLE src.Fine (Id int NOT NULL, Seen datetime2(7), Hour time(7))");
    remote
        .db
        .execute("CREATE SCHEMA IF NOT EXISTS src; CREATE TABLE src.Fine (Id int, Seen TIMESTAMP_NS, Hour TIME_NS)")
        .await;
    remote.db.execute("INSERT INTO src.Fine VALUES (1, '2026-01-31 10:00:00.25', '10:00')").await;
    db.run(&db.compile("MERGE dwh.T SELECT #Id, Seen FROM src.Fine")).await;
    assert_eq!(db.rows("SELECT Id FROM dwh.T WHERE Seen = '2026-01-31T10:00:00.25'").await, ["1"]);
    let error = db.refusal(&db.compile("MERGE dwh.U SELECT #Id, Hour FROM src.Fine")).await;
    assert_says(&error, &["Hour has a type that cannot be copied", "read a view that casts it"]);
    remote.db.execute("CREATE VIEW src.Coarse AS SELECT Id, CAST(Hour AS TIME) AS Hour FROM src.Fine").await;
    db.declare("CREATE TABLE src.Coarse (Id int NOT NULL, Hour time(6))");
    assert_eq!(db.run(&db.compile("MERGE dwh.U SELECT #Id, Hour FROM src.Coarse")).await.inserted, 1);
}
