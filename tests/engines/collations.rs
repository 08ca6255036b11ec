//! Under `collation`, every engine compares text as SQL Server does.

use crono::Error;
use crono_core::model::Engine;

use crate::harness::{Database, counts};

cases![
    queries_ignore_case_and_trailing_spaces,
    functions_ignore_case,
    keys_that_differ_in_case_are_one_key,
    a_key_that_is_spelled_anew_keeps_its_row,
    events_of_one_key_may_spell_it_in_several_ways,
    a_join_that_finds_two_spellings_is_refused,
    with_no_collation_only_the_test_warehouse_folds,
    every_key_refuses_a_second_spelling,
    grouped_text_is_searched,
    one_of_many_text_keys_changes,
    a_stale_event_loses_to_any_spelling,
];

const COLLATION: &str = "collation = 'SQL_Latin1_General_CP1_CI_AS'\n";

async fn names(db: &mut Database) {
    db.config += COLLATION;
    db.create_tables("CREATE TABLE src.T (Id int NOT NULL, S nvarchar(9))").await;
    db.fill("src.T", "(1, 'ab'), (2, 'AB '), (3, 'áb'), (4, 'B'), (5, NULL), (6, 'c')").await;
}

async fn queries_ignore_case_and_trailing_spaces(db: &mut Database) {
    names(db).await;
    let cases = [
        ("SELECT Id FROM src.T WHERE S = 'Ab'", "1; 2"),
        ("SELECT Id FROM src.T WHERE S = 'ab' COLLATE Latin1_General_CS_AS", "1"),
        ("SELECT Id FROM src.T WHERE S COLLATE Latin1_General_CI_AI = 'ab'", "1; 2; 3"),
        ("SELECT Id FROM src.T WHERE S IN ('b', 'C')", "4; 6"),
        ("SELECT Id FROM src.T WHERE S IN (SELECT upper(S) FROM src.T WHERE Id = 1)", "1; 2"),
        ("SELECT Id FROM src.T WHERE S BETWEEN 'ab' AND 'b'", "1; 2; 3; 4"),
        ("SELECT Id FROM src.T ORDER BY S, Id DESC", "5; 2; 1; 3; 4; 6"),
        ("SELECT a.Id, b.Id Other FROM src.T a JOIN src.T b ON a.S = b.S AND a.Id < b.Id", "1|2"),
        ("SELECT CASE S WHEN 'b' THEN Id END K FROM src.T WHERE Id = 4", "4"),
        ("SELECT lower(rtrim(S)) L, count(*) C FROM src.T GROUP BY S HAVING S < 'b' ORDER BY S", "ab|2; áb|1"),
        ("SELECT (SELECT count(*) FROM src.T u WHERE u.S = t.S) C FROM src.T t WHERE Id < 3 GROUP BY S", "2"),
        ("SELECT grouping(S) T, count(S) C, len(S) L FROM src.T WHERE Id < 3 GROUP BY ROLLUP (S)", "0|2|2; 1|2|NULL"),
        ("SELECT count(DISTINCT S) C, max(S) H FROM src.T", "4|c"),
        ("SELECT DISTINCT TOP 2 S FROM src.T ORDER BY S DESC", "c; B"),
        ("SELECT count(*) C FROM (SELECT DISTINCT S, Id / 3 K FROM src.T) d", "5"),
        ("SELECT count(*) C FROM (SELECT S FROM src.T UNION SELECT 'C') u", "5"),
        ("SELECT S FROM src.T WHERE Id > 3 EXCEPT SELECT N'b'", "NULL; c"),
        ("SELECT S FROM src.T WHERE Id = 4 INTERSECT SELECT upper(S) FROM src.T", "B"),
        (
            "SELECT count(*) OVER (PARTITION BY S) C, rank() OVER (ORDER BY S) R, max(Id) OVER () M FROM src.T WHERE Id < 4",
            "2|1|3; 2|1|3; 1|3|3",
        ),
        ("SELECT max(S) OVER () M FROM src.T WHERE Id IN (3, 4)", "B; B"),
    ];
    db.check_answers(&[], &cases).await;
}

async fn functions_ignore_case(db: &mut Database) {
    names(db).await;
    let mut cases = vec![
        ("SELECT Id FROM src.T WHERE S LIKE 'A%'", "1; 2"),
        ("SELECT nullif(S, 'b') N FROM src.T WHERE Id = 4", "NULL"),
        ("SELECT charindex('b', S) P, replace(S, 'b', 'x') R FROM src.T WHERE Id = 2", "2|Ax "),
    ];
    // Babelfish compares the characters of these exactly.
    if !db.is_babelfish().await {
        cases.extend([
            ("SELECT Id FROM src.T WHERE S LIKE '[A-B]%'", "1; 2; 3; 4"),
            (
                "SELECT patindex('%b%', S) P, translate(S, 'a', '.') T, trim('a ' FROM S) E FROM src.T WHERE Id = 2",
                "2|.B |B",
            ),
            (r"SELECT replace('a.A.b', 'a.', '\1') R", r"\1\1b"),
        ]);
    }
    db.check_answers(&[], &cases).await;
}

async fn keys_that_differ_in_case_are_one_key(db: &mut Database) {
    db.config += COLLATION;
    db.replace_source("S varchar(9) NOT NULL, V int", "('ab', 1), ('AB ', 2)").await;
    for verb in ["CLONE", "UPSERT", "HISTORY"] {
        let load = db.compile(&format!("MERGE {verb} dwh.T SELECT #S, V FROM src.T"));
        assert!(matches!(db.refusal(&load).await, Error::DuplicateKey { .. }), "{verb}");
    }
}

async fn a_key_that_is_spelled_anew_keeps_its_row(db: &mut Database) {
    db.config += COLLATION;
    for (verb, rows) in [("CLONE", &["1|AB"][..]), ("SOFT DELETE", &["1|AB"]), ("HISTORY", &["1|ab", "2|AB"])] {
        let table = format!("dwh.{}", verb.replace(' ', ""));
        db.replace_source("S varchar(9) NOT NULL, V int", "('ab', 1)").await;
        let load = db.compile(&format!("MERGE {verb} {table}(Sid) SELECT #S, V FROM src.T"));
        db.run(&load).await;
        db.execute("UPDATE src.T SET S = 'AB'").await;
        assert_eq!(counts(&db.run(&load).await)[..3], [0, 1, 0], "{verb}");
        assert_eq!(counts(&db.run(&load).await)[..3], [0, 0, 0], "{verb}");
        assert_eq!(db.rows(&format!("SELECT Sid, S FROM {table} ORDER BY Sid")).await, rows, "{verb}");
    }
}

async fn events_of_one_key_may_spell_it_in_several_ways(db: &mut Database) {
    db.config += COLLATION;
    db.replace_source(
        "S varchar(9) NOT NULL, V int, Day date NOT NULL",
        "('ab', 1, '2024-01-01'), ('AB', 3, '2024-01-03')",
    )
    .await;
    let [latest, dated] = db.compile_all(
        [
            "MERGE UPSERT dwh.L SEQUENCE BY (Day) SELECT #S, V FROM src.T",
            "MERGE HISTORY dwh.D EFFECTIVE (Day) SELECT #S, V FROM src.T",
        ],
        &[],
    );
    for late in ["UPDATE src.T SET V = V", "UPDATE src.T SET S = 'Ab', V = 2, Day = '2024-01-02' WHERE V = 1"] {
        db.execute(late).await;
        db.run(&latest).await;
        db.run(&dated).await;
    }
    assert_eq!(db.rows("SELECT S, V FROM dwh.L").await, ["AB|3"]);
    assert_eq!(db.rows("SELECT S, V FROM dwh.D ORDER BY FechaFinVigencia").await, ["ab|1", "Ab|2", "AB|3"]);
    assert_eq!(db.rows("SELECT V FROM dwh.D WHERE FechaFinVigencia > '2025-01-01'").await, ["3"]);
}

async fn a_join_that_finds_two_spellings_is_refused(db: &mut Database) {
    names(db).await;
    // Only these engines' own keys let both spellings in.
    let key = if db.engine == Engine::SqlServer { "" } else { "PRIMARY KEY" };
    db.create_tables(&format!("CREATE TABLE src.F (Id int PRIMARY KEY, S nvarchar(9) NOT NULL); CREATE TABLE src.D (S nvarchar(9) {key} NOT NULL)")).await;
    db.fill("src.F", "(1, 'x'), (2, 'y')").await;
    db.fill("src.D", "('x'), ('X')").await;
    for check in ["", "CHECK SNOWFLAKE"] {
        let load =
            db.compile(&format!("MERGE CLONE dwh.F SELECT #f.Id, d.S FROM src.F f JOIN src.D d ON d.S = f.S {check}"));
        assert_eq!(matches!(db.refusal(&load).await, Error::DuplicateKey { .. }), check.is_empty(), "{check}");
    }
}

async fn with_no_collation_only_the_test_warehouse_folds(db: &mut Database) {
    db.replace_source("S varchar(9) NOT NULL", "('ab'), ('AB')").await;
    let load = db.compile("MERGE CLONE dwh.T SELECT #S FROM src.T");
    assert_eq!(db.try_run(&load, &[]).await.is_ok(), db.engine != Engine::SqlServer);
    if db.engine == Engine::DuckDb {
        assert!(matches!(db.refusal(&load.in_test_warehouse().unwrap()).await, Error::DuplicateKey { .. }));
    }
}

async fn every_key_refuses_a_second_spelling(db: &mut Database) {
    db.config += COLLATION;
    db.replace_source("Id int NOT NULL, S nvarchar(9) NOT NULL", "(1, 'a'), (2, 'A ')").await;
    let [unique, keyed, standard] = db.compile_all(
        [
            "MERGE CLONE dwh.U SELECT #Id, S UNIQUE FROM src.T",
            "MERGE UPSERT dwh.K SELECT #S, Id FROM src.T WHERE Id = 1",
            "INSERT dwh.K (S, Id) VALUES ('A', 5)",
        ],
        &[],
    );
    assert!(matches!(db.refusal(&unique).await, Error::DuplicateKey { .. }));
    db.run(&keyed).await;
    assert!(db.try_run(&standard, &[]).await.is_err());
    assert_eq!(db.rows("SELECT S FROM dwh.K").await, ["a"]);
    let through_temporary = |last: u8| {
        format!(
            "CREATE TABLE #keys (S nvarchar(9) PRIMARY KEY); INSERT #keys SELECT S FROM src.T WHERE Id <= {last};
        INSERT ALL dwh.J SELECT t.Id FROM src.T t JOIN #keys k ON k.S = t.S"
        )
    };
    assert!(db.try_run(&db.compile(&through_temporary(2)), &[]).await.is_err());
    assert_eq!(db.run(&db.compile(&through_temporary(1))).await.inserted, 2);
}

async fn grouped_text_is_searched(db: &mut Database) {
    db.config += COLLATION;
    db.replace_source("S nvarchar(9) NOT NULL", "('ab'), ('ab ')").await;
    let searches =
        "rtrim(replace(S, 'A', 'z')) R, charindex('B', S) C, patindex('%[B]%', S) P, iif(S LIKE '[A]%', 1, 0) L,
        isnumeric(S) N, isdate(S) D, rtrim(upper(S)) U, iif(N'İ' = N'i', 1, 0) I";
    db.check_answers(&[], &[(&format!("SELECT {searches} FROM src.T GROUP BY S"), "zb|2|2|1|0|0|AB|0")]).await;
}

async fn one_of_many_text_keys_changes(db: &mut Database) {
    db.config += COLLATION;
    let rows = Vec::from_iter((0..20).map(|number| format!("('k{number}', 0)")));
    db.replace_source("S varchar(9) NOT NULL, V int", &rows.join(", ")).await;
    let load = db.compile("MERGE CLONE dwh.T(Sid) SELECT #S, V FROM src.T");
    db.run(&load).await;
    db.execute("UPDATE src.T SET S = 'K0', V = 1 WHERE S = 'k0'").await;
    assert_eq!(counts(&db.run(&load).await), [0, 1, 0, 19, 0]);
    assert_eq!(db.rows("SELECT Sid, S FROM dwh.T WHERE V = 1").await, ["1|K0"]);
}

async fn a_stale_event_loses_to_any_spelling(db: &mut Database) {
    db.config += COLLATION;
    db.replace_source("S varchar(9) NOT NULL, V int, Seq int NOT NULL", "").await;
    let [load, respelling] = db.compile_all(
        [
            "MERGE UPSERT dwh.T SEQUENCE BY (Seq) SELECT #S, V FROM src.T",
            "MERGE UPDATE dwh.T SELECT #S, Seq Other FROM src.T",
        ],
        &[],
    );
    for (event, load) in
        [("('a', 2, 17)", &load), ("('A', 2, 17)", &load), ("('A', 2, 17)", &respelling), ("('A', 1, 7)", &load)]
    {
        db.fill("src.T", event).await;
        db.run(load).await;
        assert_eq!(db.rows("SELECT V FROM dwh.T").await, ["2"], "{event}");
    }
}
