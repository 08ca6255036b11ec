//! A target gains constraints, loses a column from its query, changes its verb, or is adopted.

use crono::Error;
use crono_core::model::{Engine, Index, IndexKind, Name};

use crate::harness::{Database, changes, counts};

cases![
    not_null_is_added_once_the_rows_allow_it,
    ended_versions_keep_a_required_column_nullable,
    unique_is_added_once_the_rows_allow_it,
    a_new_column_is_filled_before_it_gets_its_constraints,
    a_column_that_leaves_the_query_stays_and_becomes_nullable,
    a_change_of_verb_needs_no_change_of_the_table,
    rows_become_first_versions,
    history_starts_from_a_snapshot_entry_with_no_audit_columns,
    a_key_that_history_cannot_take_over_is_refused,
    new_names_for_the_period_columns_keep_the_history,
    a_target_that_repeats_its_key_is_not_told_to_lose_rows,
    a_table_of_someone_else_is_adopted,
    a_table_with_another_surrogate_or_key_is_not_adopted,
];

const NO_NULL_CLAUSE: &str = "Babelfish cannot change whether a column may be NULL";

fn samples(error: &Error) -> Vec<String> {
    error.details().samples().iter().map(ToString::to_string).collect()
}

async fn not_null_is_added_once_the_rows_allow_it(db: &mut Database) {
    db.replace_source("K int, V int", "(1, NULL), (2, NULL), (3, 3)").await;
    db.run(&db.compile("MERGE dwh.T SELECT #K, V NONUNIQUE FROM src.T")).await;
    let load = db.compile("MERGE dwh.T SELECT #K, V NOT NULL NONUNIQUE FROM src.T");
    db.fill("src.T", "(1, 1)").await;
    let error = db.refusal(&load).await;
    assert!(matches!(error, Error::NullValue { .. }), "{error}");
    assert_eq!(samples(&error), ["K = 2 (1 row)"]);

    db.fill("src.T", "(1, 1), (2, 2)").await;
    let report = db.run(&load).await;
    assert_eq!(db.rows("SELECT V FROM dwh.T ORDER BY K").await, ["1", "2", "3"]);
    if db.is_babelfish().await {
        db.skipped = Some(NO_NULL_CLAUSE);
        return;
    }
    assert_eq!(changes(&report), ["made column V NOT NULL"]);
    assert!(db.warehouse.execute("UPDATE dwh.T SET V = NULL").await.is_err());
    assert_eq!(changes(&db.run(&load).await), [""; 0]);
}

async fn ended_versions_keep_a_required_column_nullable(db: &mut Database) {
    db.replace_source("K int, V int", "(1, NULL)").await;
    db.run(&db.compile("MERGE HISTORY dwh.T(Sid) SELECT #K, V FROM src.T")).await;
    let load = db.compile("MERGE HISTORY dwh.T(Sid) SELECT #K, V NOT NULL FROM src.T");
    db.fill("src.T", "(1, 1)").await;
    assert_eq!(changes(&db.run(&load).await), [""; 0]);
    db.fill("src.T", "(1, NULL)").await;
    assert!(matches!(db.refusal(&load).await, Error::NullValue { .. }));
    assert_eq!(db.rows("SELECT V FROM dwh.T ORDER BY Sid").await, ["NULL", "1"]);
}

async fn unique_is_added_once_the_rows_allow_it(db: &mut Database) {
    db.replace_source("K int, V int", "(1, 7), (2, 7)").await;
    db.run(&db.compile("MERGE dwh.T SELECT #K, V FROM src.T")).await;
    let load = db.compile("MERGE dwh.T SELECT #K, V UNIQUE FROM src.T");
    db.fill("src.T", "(1, 7)").await;
    let error = db.refusal(&load).await;
    assert!(matches!(error, Error::DuplicateKey { .. }), "{error}");
    assert_eq!(samples(&error), ["V = 7 (2 rows)"]);
    db.fill("src.T", "(1, 8)").await;
    assert_eq!(changes(&db.run(&load).await), ["added unique key on (V)"]);
    assert!(db.warehouse.execute("UPDATE dwh.T SET V = 1").await.is_err());
}

async fn a_new_column_is_filled_before_it_gets_its_constraints(db: &mut Database) {
    db.replace_source("K int, Code int, Boss int", "(1, 10, 20), (2, 20, 99)").await;
    db.run(&db.compile("MERGE dwh.T SELECT #K FROM src.T")).await;
    let load = db.compile("MERGE dwh.T SELECT #K, Code NOT NULL UNIQUE, Boss REFERENCES dwh.T(Code) FROM src.T");
    let error = db.refusal(&load).await;
    assert!(matches!(error, Error::ForeignKey { .. }), "{error}");
    assert_eq!(samples(&error), ["Boss = 99 (1 row)"]);
    db.execute("UPDATE src.T SET Boss = NULL WHERE K = 2").await;
    let changes = changes(&db.run(&load).await);
    assert!(
        changes.ends_with(&["added unique key on (Code)", "added foreign key from (Boss) to dwh.T"].map(String::from))
    );
    assert_eq!(db.rows("SELECT Code, Boss FROM dwh.T ORDER BY K").await, ["10|20", "20|NULL"]);
}

async fn a_column_that_leaves_the_query_stays_and_becomes_nullable(db: &mut Database) {
    db.replace_source("K int, V int, W int", "(1, 1, 1)").await;
    db.run(&db.compile("MERGE dwh.T(Sid) SELECT #K, V, W NOT NULL NONUNIQUE FROM src.T")).await;
    db.fill("src.T", "(1, 2, 2), (2, 2, 2)").await;
    // A load that inserts nothing has no need of it.
    assert_eq!(changes(&db.run(&db.compile("MERGE UPDATE dwh.T SELECT #K, V FROM src.T")).await), [""; 0]);
    let load = db.compile("MERGE dwh.T(Sid) SELECT #K, V FROM src.T");
    if db.is_babelfish().await {
        assert!(db.refusal(&load).await.details().cause().ends_with(NO_NULL_CLAUSE));
        db.skipped = Some(NO_NULL_CLAUSE);
        return;
    }
    assert_eq!(changes(&db.run(&load).await).concat().to_lowercase(), "made column w nullable");
    assert_eq!(db.rows("SELECT Sid, V, W FROM dwh.T ORDER BY K").await, ["1|2|1", "2|2|NULL"]);
}

async fn a_change_of_verb_needs_no_change_of_the_table(db: &mut Database) {
    db.replace_source("K int, V int", "").await;
    let steps = [
        ("CLONE", "(1, 1), (2, 1)", "1|1|1|0; 2|2|1|0"),
        ("SOFT DELETE", "(1, 2)", "1|1|2|0; 2|2|1|1"),
        ("INCREMENTAL", "(1, 3), (3, 3)", "1|1|2|0; 2|2|1|1; 3|3|3|0"),
        ("UPDATE", "(1, 4), (4, 4)", "1|1|4|0; 2|2|1|1; 3|3|3|0"),
        ("UPSERT", "(2, 1)", "1|1|4|0; 2|2|1|0; 3|3|3|0"),
        ("ALL", "(3, 5)", "1|1|4|0; 2|2|1|0; 3|3|5|0"),
        ("CLONE", "(3, 5)", "3|3|5|0"),
    ];
    for (at, (verb, source, expected)) in steps.into_iter().enumerate() {
        db.fill("src.T", source).await;
        let report = db.run(&db.compile(&format!("MERGE {verb} dwh.T(Sid) SELECT #K, V FROM src.T"))).await;
        assert_eq!(report.schema_changes.is_empty(), at > 0, "{verb}");
        let rows =
            db.rows("SELECT Sid, K, V, CASE WHEN FechaBaja IS NULL THEN 0 ELSE 1 END FROM dwh.T ORDER BY K").await;
        assert_eq!(rows.join("; "), expected, "{verb}");
    }
}

async fn rows_become_first_versions(db: &mut Database) {
    db.replace_source("K int, V int", "").await;
    for table in ["dwh.S(Sid)", "dwh.P"] {
        let [in_place, history] = ["SOFT DELETE", "HISTORY"]
            .map(|verb| db.compile(&format!("MERGE {verb} {table} SELECT #K, V UNIQUE FROM src.T")));
        for (day, rows) in [(1, "(1, 1), (2, 2), (3, 3)"), (2, "(1, 1), (2, 2), (4, 4)"), (2, "(1, 1), (2, 2)")] {
            db.day(day);
            db.fill("src.T", rows).await;
            db.run(&in_place).await;
        }
        db.day(3);
        db.fill("src.T", "(1, 1), (2, 5), (3, 3)").await;
        let report = db.run(&history).await;
        assert_eq!(counts(&report), [1, 1, 0, 1, 0]);
        for change in ["limited the unique key on (K) to current versions", "turned the rows into first versions"] {
            assert!(changes(&report).iter().any(|made| made == change), "{report}");
        }
        let name = &history.target().unwrap().table.name;
        assert_eq!(
            db.rows(&format!("SELECT K, V, FechaInicioVigencia, FechaFinVigencia FROM {name} ORDER BY 1, 3")).await,
            [
                "1|1|2026-01-01|9999-12-31",
                "2|2|2026-01-01|2026-01-03",
                "2|5|2026-01-03|9999-12-31",
                "3|3|2026-01-01|2026-01-02",
                "3|3|2026-01-03|9999-12-31",
                "4|4|2026-01-01 23:59:59.999999|2026-01-02",
            ]
        );
        db.day(4);
        let report = db.run(&history).await;
        assert_eq!((counts(&report), report.schema_changes.len()), ([0, 0, 0, 3, 0], 0));
        let second = format!(
            "INSERT INTO {name} (K, V, FechaInicioVigencia, FechaFinVigencia) VALUES (1, 9, '2026-02-01', '9999-12-31')"
        );
        if db.engine != Engine::Trino {
            assert_eq!(db.warehouse.execute(&second).await.is_err(), db.engine != Engine::DuckDb);
        }
        assert!(matches!(db.refusal(&in_place).await, Error::SchemaConflict { .. }));
    }
    assert_eq!(db.rows("SELECT K FROM dwh.S WHERE V <> 9 ORDER BY Sid").await, ["1", "2", "3", "4", "2", "3"]);
}

async fn history_starts_from_a_snapshot_entry_with_no_audit_columns(db: &mut Database) {
    db.replace_source("K int, V int", "(1, 2)").await;
    db.create_tables("CREATE TABLE dwh.T (K int NOT NULL PRIMARY KEY, V int)").await;
    db.fill("dwh.T", "(1, 1)").await;
    let load = db.compile("MERGE HISTORY dwh.T SELECT #K, V FROM src.T");
    db.day(2);
    db.run(&load).await;
    assert_eq!(changes(&db.run(&load).await), [""; 0]);
    assert_eq!(
        db.rows("SELECT V, FechaInicioVigencia, FechaFinVigencia FROM dwh.T ORDER BY V").await,
        ["1|2026-01-01 23:59:59.999999|2026-01-02", "2|2026-01-02|9999-12-31"]
    );
}

async fn a_key_that_history_cannot_take_over_is_refused(db: &mut Database) {
    db.replace_source("K int, V int", "(1, 1)").await;
    let texts = ["MERGE dwh.D SELECT #K, V UNIQUE FROM src.T", "MERGE dwh.F SELECT #V, K REFERENCES dwh.D FROM src.T"];
    let loads = db.compile_all(texts, &[]);
    for load in &loads {
        db.run(load).await;
    }
    let before = db.live_table(&loads[0]).await;
    for (items, help) in [("V", "write `UNIQUE`"), ("V UNIQUE", "must reference its surrogate")] {
        let error = db.refusal(&db.compile(&format!("MERGE HISTORY dwh.D SELECT #K, {items} FROM src.T"))).await;
        assert!(matches!(error, Error::SchemaConflict { .. }) && error.details().help().contains(help), "{error}");
    }
    assert_eq!(db.live_table(&loads[0]).await, before);
}

async fn a_table_of_someone_else_is_adopted(db: &mut Database) {
    db.replace_source("K int, V int", "(1, 5), (3, 3)").await;
    let extra = if db.is_babelfish().await { "int" } else { "int NOT NULL" };
    db.execute(&format!(
        "CREATE TABLE src.Theirs (K int, V smallint NOT NULL, Extra {extra}, Kept int DEFAULT 7 NOT NULL)"
    ))
    .await;
    db.execute("CREATE INDEX their_index ON src.Theirs (Extra)").await;
    db.execute("INSERT INTO src.Theirs VALUES (1, 1, 1, 1), (2, 2, 2, 2), (2, 9, 9, 9), (NULL, 8, 8, 8)").await;
    let load = db.compile("MERGE SOFT DELETE src.Theirs(Sid) SELECT #K, V FROM src.T");
    let before = db.live_table(&load).await;
    assert!(matches!(db.refusal(&load).await, Error::NullKey { .. }));
    db.execute("DELETE FROM src.Theirs WHERE V = 8").await;
    assert_eq!(samples(&db.refusal(&load).await), ["K = 2 (2 rows)"]);
    assert_eq!(db.live_table(&load).await, before);

    db.execute("DELETE FROM src.Theirs WHERE V = 9").await;
    db.day(1);
    assert_eq!(counts(&db.run(&load).await), [1, 1, 1, 0, 0]);
    assert_eq!(
        db.rows("SELECT K, V, Extra, Kept, FechaAlta, FechaBaja FROM src.Theirs ORDER BY K").await,
        ["1|5|1|1|NULL|NULL", "2|2|2|2|NULL|2026-01-01", "3|3|NULL|7|2026-01-01|NULL"]
    );
    assert_eq!(db.rows("SELECT count(DISTINCT Sid) FROM src.Theirs").await, ["3"]);
    let live = db.live_table(&load).await.unwrap();
    assert_eq!(live.primary_key(), Some(&[Name::new("Sid")][..]));
    assert!(live.has_index(&Index { kind: IndexKind::Unique, columns: vec![Name::new("K")] }));
    assert_eq!(changes(&db.run(&load).await), [""; 0]);
}

async fn a_table_with_another_surrogate_or_key_is_not_adopted(db: &mut Database) {
    if db.skips_on(&[Engine::Trino], "Iceberg has no indexes") {
        return;
    }
    db.replace_source("K int, V int", "(1, 1)").await;
    db.execute("CREATE TABLE src.Theirs (Id int NOT NULL, K int NOT NULL, CONSTRAINT theirs_id PRIMARY KEY (Id))")
        .await;
    db.execute("CREATE UNIQUE INDEX theirs_k ON src.Theirs (K)").await;
    for (text, cause) in [
        ("MERGE src.Theirs(Id) SELECT #K FROM src.T", "is not an identity column, so it cannot be the surrogate"),
        ("MERGE src.Theirs SELECT #K FROM src.T", "and the load does not fill it"),
        ("MERGE src.Theirs SELECT K, K Id, #V FROM src.T", "and the load's is (V)"),
    ] {
        let error = db.refusal(&db.compile(text)).await;
        assert!(matches!(error, Error::SchemaConflict { .. }) && error.details().cause().ends_with(cause), "{error}");
    }
    // The table's unique index is the load's key, and stays the only one.
    let load = db.compile("MERGE src.Theirs NO_AUDIT SELECT #K, V AS Id bigint FROM src.T");
    assert_eq!(changes(&db.run(&load).await), ["widened column Id from int to bigint"]);
    assert_eq!(db.live_table(&load).await.unwrap().indexes.len(), 2);
}

async fn new_names_for_the_period_columns_keep_the_history(db: &mut Database) {
    const LOAD: &str = "MERGE HISTORY dwh.T(Sid) SELECT #K, V FROM src.T";
    const NEW_NAMES: &str = "[audit]\nvalid_from = 'since'\nvalid_to = 'till'";
    db.replace_source("K int NOT NULL, V int", "(1, 1)").await;
    db.run(&db.compile(LOAD)).await;
    db.fill("src.T", "(1, 2)").await;
    db.run(&db.compile(LOAD)).await;
    for (config, expected) in [
        (NEW_NAMES, "fechainiciovigencia to since and fechafinvigencia to till"),
        (&format!("{NEW_NAMES}\ninserted = 'born'\ndeleted = 'gone'"), "fechafinvigencia to till"),
        ("[audit]\nvalid_to = 'till'", "rename its other period column to till"),
        ("[audit]\nvalid_from = 'since'", "rename its other period column to since"),
    ] {
        db.config = config.to_owned();
        let error = db.refusal(&db.compile(LOAD)).await;
        let help = error.details().help().to_lowercase();
        assert!(matches!(error, Error::SchemaConflict { .. }) && help.contains(expected), "{error}");
        assert!(["key", "rows", "delete"].iter().all(|word| !help.contains(word)), "{error}");
    }
    // SQL Server renames no column that the filter of an index names.
    if db.engine == Engine::SqlServer && !db.is_babelfish().await {
        for index in
            db.rows("SELECT name FROM sys.indexes WHERE object_id = OBJECT_ID('dwh.T') AND has_filter = 1").await
        {
            db.execute(&format!("DROP INDEX [{index}] ON dwh.T")).await;
        }
    }
    for (old, new) in [("FechaInicioVigencia", "since"), ("FechaFinVigencia", "till")] {
        db.execute(&match db.engine {
            Engine::SqlServer => format!("EXEC sp_rename 'dwh.T.{old}', '{new}', 'COLUMN'"),
            _ => format!("ALTER TABLE dwh.T RENAME COLUMN {old} TO {new}"),
        })
        .await;
    }
    db.config = NEW_NAMES.to_owned();
    db.fill("src.T", "(1, 3)").await;
    assert_eq!(counts(&db.run(&db.compile(LOAD)).await), [0, 1, 0, 0, 0]);
    assert_eq!(db.rows("SELECT V FROM dwh.T ORDER BY since").await, ["1", "2", "3"]);
}

async fn a_target_that_repeats_its_key_is_not_told_to_lose_rows(db: &mut Database) {
    db.create_tables("CREATE TABLE dwh.T (K int NOT NULL, V int, Since datetime2(6), Till datetime2(6))").await;
    db.fill("dwh.T", "(1, 1, '2026-01-01', '2026-01-02'), (1, 2, '2026-01-02', '9999-12-31')").await;
    db.forget_tables();
    db.replace_source("K int NOT NULL, V int", "(1, 2)").await;
    let error = db.refusal(&db.compile("MERGE HISTORY dwh.T SELECT #K, V FROM src.T")).await;
    assert!(error.details().help().contains("`PERIOD (start, end)`"), "{error}");
    let adopting = db.compile("MERGE HISTORY dwh.T PERIOD (Since, Till) SELECT #K, V FROM src.T");
    assert_eq!(counts(&db.run(&adopting).await), [0, 0, 0, 1, 0]);

    db.config = "[audit]\nvalid_from = 'Since'\nvalid_to = 'Till'".to_owned();
    assert_eq!(counts(&db.run(&db.compile("MERGE HISTORY dwh.T SELECT #K, V FROM src.T")).await), [0, 0, 0, 1, 0]);
    assert_eq!(db.rows("SELECT V FROM dwh.T ORDER BY Since").await, ["1", "2"]);
}
