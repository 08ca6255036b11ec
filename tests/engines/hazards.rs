//! Values and names on which loads are known to go wrong.

use crono::__private::Value;
use crono::Error;
use crono_core::model::{Engine, Name, Parameter, SqlType};

use crate::harness::{Database, counts};

cases![
    a_null_key_is_refused_unless_allowed,
    a_key_of_only_nullable_columns_matches_null,
    null_and_empty_text_are_changes,
    case_spaces_and_accents_are_changes,
    a_key_that_is_respelled_is_updated,
    compound_keys_are_compared_column_by_column,
    a_soft_deleted_key_is_marked_once_and_restored,
    any_verb_that_updates_restores_a_marked_row,
    a_closed_key_returns_after_a_gap,
    odd_names_work_on_every_run,
    parameters_and_strings_stay_text,
    every_column_can_be_part_of_the_key,
    every_type_is_loaded_and_compared,
];

async fn a_null_key_is_refused_unless_allowed(db: &mut Database) {
    db.create_tables("CREATE TABLE src.T (A int, B int, V int)").await;
    db.fill("src.T", "(1, NULL, 10), (1, 2, 20)").await;
    let strict = db.compile("MERGE CLONE dwh.T SELECT #A, #B, V FROM src.T");
    let error = db.refusal(&strict).await;
    assert!(matches!(error, Error::NullKey { .. }), "{error}");
    assert_eq!(error.details().samples()[0].to_string(), "A = 1, B = NULL (1 row)");
    assert_eq!(db.live_table(&strict).await, None);

    let lenient = db.compile("MERGE CLONE dwh.T SELECT #A, #B NULL, V FROM src.T");
    assert_eq!(counts(&db.run(&lenient).await), [2, 0, 0, 0, 0]);
    assert_eq!(counts(&db.run(&lenient).await), [0, 0, 0, 2, 0]);
    db.fill("src.T", "(1, NULL, 11), (1, NULL, 12)").await;
    assert!(matches!(db.refusal(&lenient).await, Error::DuplicateKey { .. }));
    assert_eq!(db.rows("SELECT A, B, V FROM dwh.T ORDER BY V").await, ["1|NULL|10", "1|2|20"]);
}

async fn a_key_of_only_nullable_columns_matches_null(db: &mut Database) {
    db.create_tables("CREATE TABLE src.T (K int, V int)").await;
    for (verb, table, rows) in [("CLONE", "C", 1), ("SOFT DELETE", "S", 2), ("HISTORY", "H CLOSE ABSENT", 3)] {
        let load = db.compile(&format!("MERGE {verb} dwh.{table} SELECT #K NULL, V FROM src.T"));
        let steps = [
            ("(NULL, 1), (5, 1)", [2, 0, 0, 0, 0]),
            ("(NULL, 1), (5, 1)", [0, 0, 0, 2, 0]),
            ("(NULL, 2), (5, 1)", [0, 1, 0, 1, 0]),
            ("(5, 1)", [0, 0, 1, 1, 0]),
        ];
        for (source, expected) in steps {
            db.fill("src.T", source).await;
            assert_eq!(counts(&db.run(&load).await), expected, "{verb} of {source}");
        }
        assert_eq!(db.rows(&format!("SELECT K FROM dwh.{}", &table[..1])).await.len(), rows);
    }
}

/// Loads the values one after another, in place and as history, and each a second time.
async fn each_is_a_change(db: &mut Database, ty: &str, values: &[(&str, &str)]) {
    db.create_tables(&format!("CREATE TABLE src.T (K int, V {ty})")).await;
    let loads = db
        .compile_all(["MERGE CLONE dwh.C SELECT #K, V FROM src.T", "MERGE HISTORY dwh.H SELECT #K, V FROM src.T"], &[]);
    for (step, (written, read)) in values.iter().enumerate() {
        // To PostgreSQL, N'a ' is a `char`, whose trailing spaces do not count.
        let written = if db.engine == Engine::Postgres { written.replace("N'", "'") } else { written.to_string() };
        db.fill("src.T", &format!("(1, {written})")).await;
        for load in &loads {
            assert_eq!(
                counts(&db.run(load).await),
                if step == 0 { [1, 0, 0, 0, 0] } else { [0, 1, 0, 0, 0] },
                "{written}"
            );
        }
        assert_eq!(counts(&db.run(&loads[0]).await), [0, 0, 0, 1, 0], "{written} again");
        assert_eq!(db.rows("SELECT V FROM dwh.C").await, [*read]);
    }
    let versions: Vec<&str> = values.iter().map(|(_, read)| *read).collect();
    assert_eq!(db.rows("SELECT V FROM dwh.H ORDER BY FechaInicioVigencia").await, versions);
}

async fn null_and_empty_text_are_changes(db: &mut Database) {
    each_is_a_change(
        db,
        "varchar(5)",
        &[("NULL", "NULL"), ("'a'", "a"), ("NULL", "NULL"), ("''", ""), ("' '", " "), ("'A'", "A")],
    )
    .await;
}

async fn case_spaces_and_accents_are_changes(db: &mut Database) {
    let texts = ["Other", "OTHER", "a", "a ", "e", "é", "ss", "ß", "顧", "客"];
    let written = texts.map(|text| format!("N'{text}'"));
    let values: Vec<(&str, &str)> = written.iter().map(String::as_str).zip(texts).collect();
    each_is_a_change(db, "nvarchar(9)", &values).await;
}

/// The key's row is updated where case is ignored, and replaced where it is not.
async fn a_key_that_is_respelled_is_updated(db: &mut Database) {
    db.create_tables("CREATE TABLE src.T (K nvarchar(5), V int)").await;
    let load = db.compile("MERGE CLONE dwh.T SELECT #K, V FROM src.T");
    for spelling in ["abc", "ABC", "ABC "] {
        db.fill("src.T", &format!("('{spelling}', 1)")).await;
        db.run(&load).await;
        assert_eq!(db.rows("SELECT K FROM dwh.T").await, [spelling]);
    }
}

async fn compound_keys_are_compared_column_by_column(db: &mut Database) {
    db.create_tables("CREATE TABLE src.T (A int, B int, V int)").await;
    let load = db.compile("MERGE CLONE dwh.T SELECT #A, #B, V FROM src.T");
    db.fill("src.T", "(1, 23, 0), (12, 3, 0)").await;
    assert_eq!(counts(&db.run(&load).await), [2, 0, 0, 0, 0]);
    db.fill("src.T", "(1, 23, 0), (12, 3, 9), (1, 3, 0)").await;
    assert_eq!(counts(&db.run(&load).await), [1, 1, 0, 1, 0]);
    assert_eq!(db.rows("SELECT A, B, V FROM dwh.T ORDER BY A, B").await, ["1|3|0", "1|23|0", "12|3|9"]);
}

/// Key 2 is there on day 1, absent on days 2 to 4, and back unchanged on day 5.
async fn away_and_back(db: &mut Database, text: &str, query: &str) -> Vec<Vec<String>> {
    db.create_tables("CREATE TABLE src.T (K int, V int)").await;
    let load = db.compile(text);
    let mut days = Vec::new();
    for day in 1..=5 {
        db.day(day);
        db.fill("src.T", if day == 1 || day == 5 { "(1, 1), (2, 2)" } else { "(1, 1)" }).await;
        assert_eq!(db.run(&load).await.deleted, u64::from(day == 2));
        days.push(db.rows(query).await);
    }
    days
}

async fn a_soft_deleted_key_is_marked_once_and_restored(db: &mut Database) {
    let query = "SELECT Sid, FechaAlta, FechaModificacion, FechaBaja FROM dwh.T WHERE K = 2";
    let days = away_and_back(db, "MERGE SOFT DELETE dwh.T(Sid) SELECT #K, V FROM src.T", query).await;
    assert_eq!(days[1..4], [["2|2026-01-01|2026-01-02|2026-01-02"]; 3]);
    assert_eq!(days[4], ["2|2026-01-01|2026-01-05|NULL"]);
}

async fn any_verb_that_updates_restores_a_marked_row(db: &mut Database) {
    db.create_tables("CREATE TABLE src.T (K int, V int)").await;
    let text = |verb| format!("MERGE {verb} dwh.T(Sid) SELECT #K, V FROM src.T");
    let soft_delete = db.compile(&text("SOFT DELETE"));
    db.fill("src.T", "(1, 1), (2, 2)").await;
    db.run(&soft_delete).await;
    for (verb, marked) in [("CLONE", "0"), ("UPSERT", "0"), ("ALL", "0"), ("UPDATE", "0"), ("INCREMENTAL", "1")] {
        db.fill("src.T", "(1, 1)").await;
        assert_eq!(db.run(&soft_delete).await.deleted, 1);
        db.fill("src.T", "(1, 1), (2, 2)").await;
        db.run(&db.compile(&text(verb))).await;
        assert_eq!(db.rows("SELECT count(FechaBaja), max(Sid) FROM dwh.T").await, [format!("{marked}|2")], "{verb}");
    }
}

async fn a_closed_key_returns_after_a_gap(db: &mut Database) {
    let query = "SELECT FechaInicioVigencia, FechaFinVigencia FROM dwh.T WHERE K = 2 ORDER BY Sid";
    let days = away_and_back(db, "MERGE HISTORY dwh.T(Sid) CLOSE ABSENT SELECT #K, V FROM src.T", query).await;
    assert_eq!(days[1..4], [["2026-01-01|2026-01-02"]; 3]);
    assert_eq!(days[4], ["2026-01-01|2026-01-02", "2026-01-05|9999-12-31"]);
}

async fn odd_names_work_on_every_run(db: &mut Database) {
    let long = "AVeryLongName".repeat(9);
    let names = [
        "Group",
        "Order Date",
        "a]b",
        "a\"b",
        "it's",
        "Año",
        "顧客名",
        "crono_change",
        "crono_row",
        "crono_stamp",
        "s",
        "t",
        &long,
    ];
    let written = names.map(|name| format!("[{}]", name.replace(']', "]]")));
    let definitions: Vec<String> = written.iter().map(|name| format!("{name} int")).collect();
    db.create_tables(&format!("CREATE TABLE [my src].[Order] ([Key] int, {})", definitions.join(", "))).await;
    let row = |value: usize| format!("(1{})", format!(", {value}").repeat(names.len()));
    let dialect = db.engine.dialect();
    let quoted = |name: &str| dialect.quote(&Name::new(name));
    let (read, source) = (names.map(quoted).join(", "), format!("{}.{}", quoted("my src"), quoted("Order")));

    for (verb, table) in [("SOFT DELETE", "Tabla ñ"), ("HISTORY", "a.b'c")] {
        let text = |columns: &[String]| {
            format!(
                "MERGE {verb} [my dwh].[{table}]([Row Id]) SELECT #t.[Key] NULL, t.{} NONUNIQUE
                 FROM [my src].[Order] t JOIN [my src].[Order] s USING [Key] CHECK SNOWFLAKE",
                columns.join(", t.")
            )
        };
        let (created, altered) = (text(&written), text(&written[..1]).replace(table, &format!("{table}2")));
        db.fill(&source, &row(1)).await;
        db.run(&db.compile(&altered)).await;
        for text in [created.clone(), created.replace(table, &format!("{table}2"))] {
            let load = db.compile(&text);
            db.fill(&source, &row(1)).await;
            db.run(&load).await;
            db.fill(&source, &row(2)).await;
            let report = db.run(&load).await;
            assert_eq!((counts(&report), report.schema_changes.len()), ([0, 1, 0, 0, 0], 0));
            let table = dialect.table(&load.target().unwrap().table.name);
            let rows = db.rows(&format!("SELECT {read} FROM {table} ORDER BY {}", quoted("Row Id"))).await;
            assert_eq!(rows.last(), Some(&vec!["2"; names.len()].join("|")));
        }
    }
}

async fn parameters_and_strings_stay_text(db: &mut Database) {
    let parameter = Parameter { name: Name::new("crono_stamp"), ty: SqlType::LONG_TEXT, nullable: false };
    let constant = "'); --\\\r\nGO\n\t顧 {0} $1 @P1";
    let text = format!("MERGE CLONE dwh.T SELECT 1 #K, @crono_stamp Bound, '{}' Written", constant.replace('\'', "''"));
    let [load] = db.compile_all([&text], &[parameter]);
    // A value is part of its statement on Trino, which takes a million characters.
    let times = if db.engine == Engine::Trino { 100_000 } else { 150_000 };
    for value in ["'); DROP TABLE x; --".to_owned(), "ñ'顧\n".repeat(times)] {
        db.try_run(&load, &[Value::Text(value.clone())]).await.unwrap();
        assert!(db.rows("SELECT Bound, Written FROM dwh.T").await == [format!("{value}|{constant}")]);
    }
}

async fn every_column_can_be_part_of_the_key(db: &mut Database) {
    db.create_tables("CREATE TABLE src.T (A int, B int)").await;
    for (number, verb) in ["CLONE", "UPSERT", "ALL", "SOFT DELETE", "INCREMENTAL", "HISTORY"].iter().enumerate() {
        let load = db.compile(&format!("MERGE {verb} dwh.T{number} SELECT #A, #B FROM src.T"));
        for source in ["(1, 1)", "(1, 1), (1, 2)"] {
            db.fill("src.T", source).await;
            assert_eq!(db.run(&load).await.inserted, 1, "{verb}");
        }
        assert_eq!(db.rows(&format!("SELECT A, B FROM dwh.T{number} ORDER BY B")).await, ["1|1", "1|2"]);
    }
}

async fn every_type_is_loaded_and_compared(db: &mut Database) {
    let types = [
        ("bit", "'0'", "'1'"),
        ("tinyint", "0", "255"),
        ("bigint", "1", "-9223372036854775807"),
        ("decimal(38,10)", "1.0000000001", "1.0000000002"),
        ("money", "1.0001", "1.0002"),
        ("real", "1.5", "2.5"),
        ("float", "0.1", "0.1000000000001"),
        ("date", "'2026-01-01'", "'2026-01-02'"),
        ("time(3)", "'10:00:00.001'", "'10:00:00.002'"),
        ("datetime", "'2026-01-01T10:00:00.003'", "'2026-01-01T10:00:00.007'"),
        ("datetime2", "'2026-01-01T10:00:00.000001'", "'2026-01-01T10:00:00.000002'"),
        ("datetimeoffset", "'2026-01-01T10:00:00+01:00'", "'2026-01-01T10:00:00+02:00'"),
        ("uniqueidentifier", "'00000000-0000-0000-0000-000000000001'", "'00000000-0000-0000-0000-000000000002'"),
        ("nchar(2)", "'aa'", "'aA'"),
        ("varchar(max)", "'a'", "'A'"),
        ("text", "'a'", "'A'"),
        ("xml", "'<a>x</a>'", "'<a>X</a>'"),
        ("varbinary(max)", "0x01", "0x0100"),
    ];
    let definitions: Vec<String> = types.iter().enumerate().map(|(at, (ty, ..))| format!("C{at} {ty}")).collect();
    db.create_tables(&format!("CREATE TABLE src.T (K int, {})", definitions.join(", "))).await;
    let columns = (0..types.len()).map(|at| format!("C{at}")).collect::<Vec<_>>().join(", ");
    let load = db.compile(&format!("MERGE CLONE dwh.T SELECT #K, {columns} FROM src.T"));
    let engine = db.engine;
    // Row n differs from its first state in column n alone.
    for is_changed in [false, true] {
        db.fill("src.T", "").await;
        for row in 0..types.len() {
            let values = types
                .iter()
                .enumerate()
                .map(|(at, (_, before, after))| if is_changed && at == row { after } else { before });
            let values = values.map(|value| match (value.strip_prefix("0x"), engine) {
                (Some(hex), Engine::DuckDb) => format!("unhex('{hex}')"),
                (Some(hex), Engine::Trino) => format!("from_hex('{hex}')"),
                (Some(hex), Engine::Postgres) => format!("decode('{hex}', 'hex')"),
                (None, _) | (_, Engine::SqlServer) => value.to_string(),
            });
            db.execute(&format!("INSERT INTO src.T VALUES ({row}, {})", values.collect::<Vec<_>>().join(", "))).await;
        }
        let report = db.run(&load).await;
        assert_eq!(report.inserted + report.updated, types.len() as u64);
        assert_eq!(db.run(&load).await.unchanged, Some(types.len() as u64));
        let source = db.rows(&format!("SELECT {columns} FROM src.T ORDER BY K")).await;
        assert_eq!(db.rows(&format!("SELECT {columns} FROM dwh.T ORDER BY K")).await, source);
    }
}
