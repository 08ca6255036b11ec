//! A target's columns follow their sources as these grow, and never shrink.

use crono::Error;
use crono_core::model::{CompiledLoad, Engine, Fill, SqlType, Table};

use crate::harness::{Database, changes, counts};

cases![
    columns_widen_and_nothing_is_cut_or_rounded,
    keys_and_indexed_columns_widen_under_every_kind_of_key,
    both_ends_of_a_foreign_key_widen,
    what_someone_else_added_survives_widening,
    a_collation_survives_widening,
    what_cannot_make_way_is_named,
    a_narrower_declared_type_is_refused,
    values_that_a_declared_type_rounds_change_only_once,
    a_failed_load_undoes_its_schema_changes,
    no_alter_never_alters,
    surrogates_are_never_reused,
];

/// The live table without its types, and with its indexes in a fixed order.
async fn shape(db: &mut Database, load: &CompiledLoad) -> Table {
    let mut table = db.live_table(load).await.unwrap();
    table.columns.iter_mut().for_each(|column| column.ty = SqlType::Int);
    table.indexes.sort_by_key(|index| format!("{index:?}"));
    table
}

async fn columns_widen_and_nothing_is_cut_or_rounded(db: &mut Database) {
    let text = "MERGE dwh.T(Sid) SELECT #K, N NOT NULL, Price, A NOT NULL, B, Flag, Day FROM src.T";
    let columns = "K int, N int, Price decimal(8,2), A nvarchar(50), B varchar(50), Flag bit, Day date";
    db.replace_source(columns, "(1, 2147483647, 999999.99, 'a', 'b', '1', '2026-01-02')").await;
    let narrow = db.compile(text);
    db.run(&narrow).await;
    let before = shape(db, &narrow).await;

    let (a, b) = ("a".repeat(200), "b".repeat(5000));
    let columns = "K int, N bigint, Price decimal(8,4), A nvarchar(200), B nvarchar(max), Flag int, Day datetime2(6)";
    db.replace_source(columns, &format!("(2, 2147483648, 0.0001, '{a}', '{b}', 7, '2026-01-02 03:04:05')")).await;
    let wide = db.compile(text);
    let changes = changes(&db.run(&wide).await);
    let expected = ["widened column N from int to bigint", "widened column Price from decimal(8,2) to decimal(10,4)"];
    assert_eq!(changes[..2], expected);
    assert_eq!(changes.len(), if db.has_lengths_and_indexes() { 6 } else { 4 }, "{changes:?}");
    assert_eq!(
        db.rows("SELECT Sid, N, Price, A, B, Flag, Day FROM dwh.T ORDER BY K").await,
        [
            "1|2147483647|999999.99|a|b|1|2026-01-02".to_owned(),
            format!("2|2147483648|0.0001|{a}|{b}|7|2026-01-02 03:04:05")
        ]
    );
    assert_eq!(shape(db, &wide).await, before);
    let report = db.run(&wide).await;
    assert_eq!((counts(&report), report.schema_changes.len()), ([0, 0, 0, 1, 0], 0));
}

async fn keys_and_indexed_columns_widen_under_every_kind_of_key(db: &mut Database) {
    let texts = ["CLONE dwh.P", "CLONE dwh.S(Sid)", "HISTORY dwh.H(Sid)"]
        .map(|start| format!("MERGE {start} SELECT #K, #Code, U UNIQUE, I NONUNIQUE FROM src.T"));
    db.replace_source("K int, Code nvarchar(2), U int, I smallint", "(1, 'a', 1, 1)").await;
    let mut shapes = Vec::new();
    for text in &texts {
        let load = db.compile(text);
        db.run(&load).await;
        shapes.push(shape(db, &load).await);
    }
    let rows = "(1, 'a', 1, 1), (5000000000, 'abcde', 5000000000, 70000)";
    db.replace_source("K bigint, Code nvarchar(5), U bigint, I int", rows).await;
    for (text, before) in texts.iter().zip(shapes) {
        let load = db.compile(text);
        assert_eq!(counts(&db.run(&load).await), [1, 0, 0, 1, 0], "{text}");
        assert_eq!(shape(db, &load).await, before);
        let rows = db.rows(&format!("SELECT K, Code, U, I FROM {} ORDER BY K", before.name)).await;
        assert_eq!(rows, ["1|a|1|1", "5000000000|abcde|5000000000|70000"]);
    }
    // Text that only gets longer takes another way on SQL Server.
    let rows = "(1, 'a', 1, 2), (5000000000, 'abcde', 5000000000, 2)";
    db.replace_source("K bigint, Code nvarchar(9), U bigint, I int", rows).await;
    // The index on current versions must have kept its filter.
    assert_eq!(db.run(&db.compile(&texts[2])).await.updated, 2);
}

async fn both_ends_of_a_foreign_key_widen(db: &mut Database) {
    let texts = ["MERGE CLONE dim.D SELECT #K FROM src.T", "MERGE fact.F SELECT K #Id, K REFERENCES dim.D FROM src.T"];
    db.replace_source("K int", "(1)").await;
    for load in db.compile_all(texts, &[]) {
        db.run(&load).await;
    }
    db.replace_source("K bigint", "(1), (5000000000)").await;
    let [dimension, fact] = db.compile_all(texts, &[]);
    let follows = db.engine == Engine::SqlServer;
    if follows {
        let error = db.refusal(&fact).await;
        assert!(error.details().cause().ends_with("which must be widened first"), "{error}");
    }
    let changes: Vec<String> = changes(&db.run(&dimension).await).iter().map(|it| it.to_lowercase()).collect();
    let expected = ["widened column k from int to bigint", "widened column fact.f.k from int to bigint"];
    assert_eq!(changes, expected[..1 + usize::from(follows)]);
    assert!(db.run(&fact).await.schema_changes.iter().all(|change| change.to_string().starts_with("widened")));
    assert_eq!(db.rows("SELECT K FROM fact.F ORDER BY K").await, ["1", "5000000000"]);
    db.fill("src.T", "(1)").await;
    assert!(matches!(db.refusal(&dimension).await, Error::ForeignKey { .. }));
}

async fn what_someone_else_added_survives_widening(db: &mut Database) {
    db.replace_source("K bigint, V bigint", "(5000000000, 5000000000)").await;
    db.execute(
        "CREATE TABLE src.Mine (K int NOT NULL, V int DEFAULT 4 NOT NULL, Note varchar(20) DEFAULT 'a, (b'' UNIQUE',
         CONSTRAINT my_key PRIMARY KEY (K), CONSTRAINT my_check CHECK (V > 0))",
    )
    .await;
    db.execute("CREATE INDEX my_index ON src.Mine (V, K)").await;
    db.execute("INSERT INTO src.Mine (K, V) VALUES (1, 1)").await;
    let load = db.compile("MERGE src.Mine NO_AUDIT SELECT #K, V FROM src.T");
    let before = shape(db, &load).await;
    assert_eq!(db.run(&load).await.schema_changes.len(), 2);
    assert_eq!(shape(db, &load).await, before);
    assert_eq!(before.columns[1].fill, Fill::Default);

    db.execute("INSERT INTO src.Mine (K) VALUES (2)").await;
    for broken in ["(K) VALUES (2)", "(K, V) VALUES (3, 0)", "(K, V) VALUES (3, NULL)"] {
        assert!(db.warehouse.execute(&format!("INSERT INTO src.Mine {broken}")).await.is_err(), "{broken}");
    }
    let rows = ["1|1", "2|4", "5000000000|5000000000"].map(|row| format!("{row}|a, (b' UNIQUE"));
    assert_eq!(db.rows("SELECT K, V, Note FROM src.Mine ORDER BY K").await, rows);
    if db.engine == Engine::DuckDb {
        db.execute("DROP INDEX src.my_index").await;
    } else {
        db.execute("ALTER TABLE src.Mine DROP CONSTRAINT my_key").await;
    }
}

async fn a_collation_survives_widening(db: &mut Database) {
    // Each compares unlike its engine's default, or at least has another name.
    let (collation, matches) = match db.engine {
        Engine::SqlServer => ("Latin1_General_BIN2", "0"),
        Engine::Trino => return db.skipped = Some("Trino has no collations"),
        Engine::DuckDb => ("NOCASE", "1"),
        Engine::Postgres => ("\"POSIX\"", "0"),
    };
    db.replace_source("K bigint, Name nvarchar(9)", "(1, 'abcdefghi')").await;
    db.execute(&format!("CREATE TABLE src.Mine (K int NOT NULL PRIMARY KEY, Name varchar(2) COLLATE {collation})"))
        .await;
    let load = db.compile("MERGE src.Mine NO_AUDIT SELECT #K, Name FROM src.T");
    let before = shape(db, &load).await;
    if db.is_babelfish().await {
        let error = db.refusal(&load).await;
        assert!(error.details().cause().contains("would not keep the collation"), "{error}");
    } else {
        db.run(&load).await;
        assert_eq!(db.rows("SELECT count(*) FROM src.Mine WHERE Name = 'ABCDEFGHI'").await, [matches]);
    }
    assert_eq!(shape(db, &load).await, before);
}

async fn what_cannot_make_way_is_named(db: &mut Database) {
    db.replace_source("K bigint", "(1)").await;
    db.execute("CREATE TABLE src.Mine (K int NOT NULL PRIMARY KEY)").await;
    db.execute(match db.engine {
        Engine::SqlServer => "CREATE VIEW src.Obstacle WITH SCHEMABINDING AS SELECT K FROM src.Mine",
        Engine::Trino => return db.skipped = Some("nothing holds a table in place on Trino"),
        Engine::DuckDb => "CREATE TABLE src.Obstacle (K int REFERENCES src.Mine (K))",
        Engine::Postgres => "CREATE MATERIALIZED VIEW src.Obstacle AS SELECT K FROM src.Mine",
    })
    .await;
    let load = db.compile("MERGE src.Mine SELECT #K FROM src.T");
    let before = db.live_table(&load).await;
    let error = db.refusal(&load).await;
    assert!(matches!(error, Error::SchemaConflict { .. }) && error.details().help().contains("by hand"), "{error}");
    assert!(error.details().cause().starts_with("src.Mine: cannot widen K from int to bigint: "), "{error}");
    assert_eq!(db.live_table(&load).await, before);
}

async fn a_narrower_declared_type_is_refused(db: &mut Database) {
    db.replace_source("K int, V bigint, Price decimal(8,2)", "(1, 5, 1.25)").await;
    db.run(&db.compile("MERGE dwh.T SELECT #K, V, Price FROM src.T")).await;
    for (item, cause) in [
        ("V AS V int", "dwh.T.V is bigint, and the declared int would lose"),
        ("Price decimal(8,4)", "dwh.T.Price is decimal(8,2), and the declared decimal(8,4) would lose"),
    ] {
        let error = db.refusal(&db.compile(&format!("MERGE dwh.T SELECT #K, {item} FROM src.T"))).await;
        assert!(matches!(error, Error::SchemaConflict { .. }) && error.details().cause().starts_with(cause), "{error}");
    }
    let load = db.compile("MERGE dwh.T SELECT #K, cast(V AS int) V, Price decimal(12,4) FROM src.T");
    assert_eq!(changes(&db.run(&load).await), ["widened column Price from decimal(8,2) to decimal(12,4)"]);
    assert_eq!(db.live_table(&load).await.unwrap().columns[1].ty, SqlType::BigInt);
}

async fn values_that_a_declared_type_rounds_change_only_once(db: &mut Database) {
    let row = "(1, 0.1234567891, '2026-01-01T10:00:00.997', 1.23456)";
    db.replace_source("K int, F float, T datetime, D decimal(12,5)", row).await;
    let items =
        "F AS R real, F AS Cents decimal(5,2), T AS Seconds datetime2(0), T AS Day date, D decimal(5,1), D AS M money";
    for (verb, table) in [("CLONE", "dwh.C"), ("HISTORY", "dwh.H")] {
        let load = db.compile(&format!("MERGE {verb} {table} SELECT #K, {items} FROM src.T"));
        db.run(&load).await;
        let report = db.run(&load).await;
        assert_eq!((counts(&report), report.schema_changes.len()), ([0, 0, 0, 1, 0], 0), "{verb}");
        let rows = db.rows(&format!("SELECT Cents, Seconds, Day, D, M FROM {table}")).await;
        assert_eq!(rows, ["0.12|2026-01-01 10:00:01|2026-01-01|1.2|1.2346"]);
    }
}

async fn a_failed_load_undoes_its_schema_changes(db: &mut Database) {
    db.replace_source("K int, V int", "(1, 1)").await;
    let first = db.compile("MERGE dwh.T SELECT #K, V FROM src.T");
    db.run(&first).await;
    let before = (db.live_table(&first).await, db.rows("SELECT * FROM dwh.T").await);
    db.replace_source("K bigint, V bigint", "(1, 2), (2, 3)").await;
    let text = "MERGE HISTORY dwh.T(Sid) SELECT #K, V UNIQUE, V + 1 Added NONUNIQUE FROM src.T";
    let failing = db.compile(&format!("{text} ASSERT NOT EXISTS OR RAISE 'stop' SELECT * FROM src.T"));
    assert!(matches!(db.refusal(&failing).await, Error::Assertion { .. }));
    assert_eq!((db.live_table(&first).await, db.rows("SELECT * FROM dwh.T").await), before);
    db.run(&db.compile(text)).await;
    assert_eq!(db.rows("SELECT K, V, Added FROM dwh.T ORDER BY Sid").await, ["1|1|3", "1|2|3", "2|3|4"]);
}

async fn no_alter_never_alters(db: &mut Database) {
    db.replace_source("K int, V int, W int", "(1, 1, 1)").await;
    let first = db.compile("MERGE dwh.T SELECT #K, V, W NOT NULL FROM src.T");
    db.run(&first).await;
    let before = db.live_table(&first).await;
    for (start, items, cause) in [
        ("dwh.T", "V AS V bigint, W", "cannot widen V from int to bigint"),
        ("dwh.T", "V", " nullable"),
        ("dwh.T(Sid)", "V, W", "cannot add the surrogate Sid"),
        ("HISTORY dwh.T", "V, W", "adds no period columns"),
    ] {
        let error = db.refusal(&db.compile(&format!("MERGE {start} NO_ALTER SELECT #K, {items} FROM src.T"))).await;
        assert!(matches!(error, Error::SchemaConflict { .. }) && error.details().cause().ends_with(cause), "{error}");
    }
    let report = db.run(&db.compile("MERGE dwh.T NO_ALTER SELECT #K, V NOT NULL UNIQUE, W NONUNIQUE FROM src.T")).await;
    assert_eq!((report.schema_changes.len(), db.live_table(&first).await), (0, before));
}

async fn surrogates_are_never_reused(db: &mut Database) {
    let text = "MERGE CLONE dwh.T(Sid) SELECT #K FROM src.T";
    for (columns, rows) in [("K int", "(1), (2), (3)"), ("K int", "(1)"), ("K bigint", "(1), (4)")] {
        db.replace_source(columns, rows).await;
        db.run(&db.compile(text)).await;
    }
    assert_eq!(db.rows("SELECT K, Sid FROM dwh.T ORDER BY K").await, ["1|1", "4|4"]);
}
