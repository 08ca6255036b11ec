//! Creating a target, adding to it, and its foreign keys.

use crono::Error;
use crono_core::model::{Engine, Fill, Index, IndexKind, Name, SqlType};

use crate::harness::{Database, changes, counts};

cases![
    a_reload_that_adds_a_surrogate_keeps_referenced_keys,
    the_table_is_created_with_its_types_and_keys,
    the_engine_enforces_the_business_key,
    columns_and_indexes_are_added_later,
    a_column_added_under_history_starts_no_version,
    a_key_is_added_once_the_rows_allow_it,
    foreign_keys_hold_in_both_directions,
    a_foreign_key_is_added_once_the_rows_allow_it,
    a_table_may_reference_itself,
    loads_may_share_a_target,
    a_change_that_could_lose_data_is_refused,
    a_narrower_source_changes_nothing,
    audit_names_and_the_control_table_can_be_chosen,
];

const SOURCE: &str = "CREATE TABLE src.T (K int NOT NULL, V int, Name nvarchar(20), Price money)";

async fn source(db: &mut Database) {
    db.create_tables(SOURCE).await;
    db.fill("src.T", "(1, 10, 'a', 1.5), (2, 20, 'b', 2.5)").await;
}

fn index(kind: IndexKind, column: &str) -> Index {
    Index { kind, columns: vec![Name::new(column)] }
}

async fn the_table_is_created_with_its_types_and_keys(db: &mut Database) {
    source(db).await;
    let load = db.compile(
        "MERGE dwh.T(Sid) SELECT #k, Name + '!' Shout NOT NULL, V * 1.5 Scaled NONUNIQUE, Price / 2 Half,
         Price Rounded decimal(5,1), iif(V > 10, 'many', 'few') Size, today() Loaded FROM src.T",
    );
    db.run(&load).await;
    let live = db.live_table(&load).await.unwrap();
    let expected = [
        ("Sid", "bigint", false),
        ("K", "int", false),
        ("Shout", "nvarchar(21)", false),
        ("Scaled", "decimal(13,1)", true),
        ("Half", "money", true),
        ("Rounded", "decimal(5,1)", true),
        ("Size", "varchar(4)", true),
        ("Loaded", "date", true),
        ("FechaAlta", "datetime2(6)", true),
        ("FechaModificacion", "datetime2(6)", true),
        ("FechaBaja", "datetime2(6)", true),
    ];
    assert_eq!(live.columns.len(), expected.len());
    for ((column, described), (name, ty, nullable)) in
        live.columns.iter().zip(&load.target().unwrap().table.columns).zip(expected)
    {
        assert_eq!((column.name.as_str(), described.ty.to_string().as_str(), column.nullable), (name, ty, nullable));
        assert_eq!(column.ty, db.engine.dialect().stored_type(described.ty), "{name}");
    }
    assert_eq!((live.columns[0].fill, live.primary_key()), (Fill::Identity, Some(&[Name::new("Sid")][..])));
    assert!(live.has_index(&index(IndexKind::Unique, "K")));
    assert_eq!(live.has_index(&index(IndexKind::NonUnique, "Scaled")), db.has_lengths_and_indexes());
    assert_eq!(changes(&db.run(&load).await), [""; 0]);
}

async fn the_engine_enforces_the_business_key(db: &mut Database) {
    if db.skips_on(&[Engine::Trino], "Iceberg enforces no keys") {
        return;
    }
    source(db).await;
    db.day(1);
    for (verb, table, columns) in
        [("CLONE", "C", "K"), ("CLONE", "S(Sid)", "K"), ("HISTORY", "H(Sid)", "K, FechaInicioVigencia")]
    {
        db.run(&db.compile(&format!("MERGE {verb} dwh.{table} SELECT #K FROM src.T"))).await;
        let copy =
            |change| format!("INSERT INTO dwh.{0} ({columns}) SELECT {change} + {columns} FROM dwh.{0}", &table[..1]);
        assert!(matches!(db.warehouse.execute(&copy(0)).await, Err(Error::Database { .. })), "{table}");
        db.execute(&copy(100)).await;
    }
}

async fn columns_and_indexes_are_added_later(db: &mut Database) {
    source(db).await;
    db.run(&db.compile("MERGE dwh.T(Sid) SELECT #K, V FROM src.T")).await;
    let load = db.compile("MERGE dwh.T(Sid) SELECT #K, Name NONUNIQUE FROM src.T");
    db.execute("UPDATE src.T SET V = 0").await;
    let report = db.run(&load).await;
    let expected = ["added column Name nvarchar(20)", "added index on (Name)"];
    assert_eq!(changes(&report), expected[..if db.has_lengths_and_indexes() { 2 } else { 1 }]);
    assert_eq!(db.rows("SELECT Sid, K, V, Name FROM dwh.T ORDER BY K").await, ["1|1|10|a", "2|2|20|b"]);
    assert_eq!(changes(&db.run(&load).await), [""; 0]);
}

async fn a_column_added_under_history_starts_no_version(db: &mut Database) {
    source(db).await;
    let narrow = db.compile("MERGE HISTORY dwh.T(Sid) SELECT #K, V FROM src.T");
    db.run(&narrow).await;
    db.execute("UPDATE src.T SET V = 11 WHERE K = 1").await;
    db.run(&narrow).await;
    let report = db.run(&db.compile("MERGE HISTORY dwh.T(Sid) SELECT #K, V, Name FROM src.T")).await;
    assert_eq!(counts(&report), [0, 0, 0, 2, 0]);
    assert_eq!(db.rows("SELECT K, V, Name FROM dwh.T ORDER BY Sid").await, ["1|10|NULL", "2|20|b", "1|11|a"]);
}

async fn a_key_is_added_once_the_rows_allow_it(db: &mut Database) {
    source(db).await;
    let append = db.compile("MERGE INCREMENTAL dwh.T(Sid) SELECT K, V FROM src.T");
    db.run(&append).await;
    db.run(&append).await;
    let keyed = db.compile("MERGE dwh.T(Sid) SELECT #K, V, Name FROM src.T");
    let error = db.refusal(&keyed).await;
    assert!(
        matches!(error, Error::DuplicateKey { .. }) && error.details().cause().starts_with("the target dwh.T"),
        "{error}"
    );
    db.execute("DELETE FROM dwh.T WHERE Sid > 2").await;
    assert_eq!(changes(&db.run(&keyed).await), ["added column Name nvarchar(20)", "added unique key on (K)"]);
    assert_eq!(db.rows("SELECT K, Name FROM dwh.T ORDER BY K").await, ["1|a", "2|b"]);
}

async fn foreign_keys_hold_in_both_directions(db: &mut Database) {
    source(db).await;
    db.create_tables("CREATE TABLE src.Sale (Id int, K int)").await;
    db.fill("src.Sale", "(1, 1), (2, NULL)").await;
    let [dimension, fact] = db.compile_all(
        ["MERGE CLONE dim.D SELECT #K, V FROM src.T", "MERGE fact.F SELECT #Id, K REFERENCES dim.D FROM src.Sale"],
        &[],
    );
    assert!(matches!(db.refusal(&fact).await, Error::SchemaConflict { .. }));
    db.run(&dimension).await;
    db.run(&fact).await;

    db.fill("src.Sale", "(1, 1), (3, 99)").await;
    let error = db.refusal(&fact).await;
    assert!(matches!(error, Error::ForeignKey { .. }), "{error}");
    db.fill("src.T", "(2, 21, 'b', 0)").await;
    let error = db.refusal(&dimension).await;
    assert!(matches!(error, Error::ForeignKey { .. }) && error.details().help().contains("SOFT DELETE"), "{error}");
    assert_eq!(db.rows("SELECT Id, K FROM fact.F ORDER BY Id").await, ["1|1", "2|NULL"]);
    assert_eq!(db.rows("SELECT K, V FROM dim.D ORDER BY K").await, ["1|10", "2|20"]);

    // A table made anew without the reference is free of it.
    db.execute("DROP TABLE fact.F").await;
    db.run(&db.compile("MERGE fact.F SELECT #Id, K FROM src.Sale")).await;
    assert_eq!(db.run(&dimension).await.deleted, 1);
}

async fn a_foreign_key_is_added_once_the_rows_allow_it(db: &mut Database) {
    source(db).await;
    db.run(&db.compile("MERGE dwh.F SELECT #K, V FROM src.T")).await;
    let [dimension, fact] = db.compile_all(
        ["MERGE dwh.D(Sid) SELECT #V FROM src.T", "MERGE dwh.F SELECT #K, V REFERENCES D(V) FROM src.T WHERE K = 0"],
        &[],
    );
    db.execute("UPDATE src.T SET V = V + 1").await;
    db.run(&dimension).await;
    assert!(matches!(db.refusal(&fact).await, Error::ForeignKey { .. }));
    db.execute("UPDATE src.T SET V = V - 1").await;
    db.run(&dimension).await;
    assert_eq!(changes(&db.run(&fact).await), ["added foreign key from (V) to dwh.D"]);
    assert_eq!(changes(&db.run(&fact).await), [""; 0]);
}

async fn a_table_may_reference_itself(db: &mut Database) {
    db.create_tables("CREATE TABLE src.Staff (Id int, Boss int)").await;
    let load = db.compile("MERGE CLONE dwh.Staff SELECT #Id, Boss REFERENCES dwh.Staff FROM src.Staff");
    for source in ["(1, 2), (2, NULL)", "(1, 3), (3, NULL)"] {
        db.fill("src.Staff", source).await;
        db.run(&load).await;
    }
    assert_eq!(db.rows("SELECT Id, Boss FROM dwh.Staff ORDER BY Id").await, ["1|3", "3|NULL"]);
}

async fn loads_may_share_a_target(db: &mut Database) {
    source(db).await;
    let loads = db.compile_all(
        [
            "MERGE dwh.T(Sid) SELECT #K, V FROM src.T",
            "MERGE UPDATE dwh.T SELECT #K, Name FROM src.T WHERE K = 2",
            "MERGE CLONE dwh.Copy SELECT Sid #Id, V, Name, FechaAlta Seen FROM dwh.T",
        ],
        &[],
    );
    db.day(1);
    for load in loads.iter().chain(&loads) {
        db.run(load).await;
    }
    assert_eq!(
        db.rows("SELECT Id, V, Name, Seen FROM dwh.Copy ORDER BY Id").await,
        ["1|10|NULL|2026-01-01", "2|20|b|2026-01-01"]
    );
}

async fn a_change_that_could_lose_data_is_refused(db: &mut Database) {
    source(db).await;
    db.run(&db.compile("MERGE dwh.T(Sid) SELECT #K, V FROM src.T")).await;
    db.run(&db.compile("MERGE HISTORY dwh.H(Sid) SELECT #K, V FROM src.T")).await;
    let before = [db.rows("SELECT * FROM dwh.T ORDER BY K").await, db.rows("SELECT * FROM dwh.H ORDER BY K").await];
    for (text, cause) in [
        ("MERGE dwh.T(Sid) SELECT K, #V FROM src.T", "the key of dwh.T is (K), and the load's is (V)"),
        ("MERGE dwh.T(Sid) SELECT #K, #V FROM src.T", "the key of dwh.T is (K), and the load's is (K, V)"),
        ("MERGE dwh.T(Id) SELECT #K, V FROM src.T", "the surrogate of dwh.T is Sid, not Id"),
        ("MERGE dwh.T(Sid) SELECT #K, Name V FROM src.T", "dwh.T.V is int, which cannot hold"),
        ("MERGE CLONE dwh.H(Sid) SELECT #K, V FROM src.T", "dwh.H keeps history"),
        ("MERGE HISTORY dwh.H(Sid) SELECT K, #V FROM src.T", "the key of dwh.H is (K"),
    ] {
        let error = db.refusal(&db.compile(text)).await;
        assert!(
            matches!(error, Error::SchemaConflict { .. })
                && error.details().cause().to_lowercase().starts_with(&cause.to_lowercase()),
            "{text}: {error}"
        );
    }
    assert_eq!(
        [db.rows("SELECT * FROM dwh.T ORDER BY K").await, db.rows("SELECT * FROM dwh.H ORDER BY K").await],
        before
    );
}

async fn a_narrower_source_changes_nothing(db: &mut Database) {
    source(db).await;
    let wide = db.compile("MERGE dwh.T SELECT #K, V AS V bigint, Name nvarchar(99) FROM src.T");
    db.run(&wide).await;
    let report = db.run(&db.compile("MERGE dwh.T SELECT #K, V, cast(Name AS varchar(5)) Name FROM src.T")).await;
    assert_eq!((counts(&report), changes(&report).len()), ([0, 0, 0, 2, 0], 0));
    assert_eq!(db.live_table(&wide).await.unwrap().columns[1].ty, SqlType::BigInt);
}

async fn audit_names_and_the_control_table_can_be_chosen(db: &mut Database) {
    source(db).await;
    db.config = "default_schema = 'mart'\n[audit]\ninserted = 'Created At'\nupdated = 'u'\ndeleted = 'd'\nvalid_from = 'From'\n\
        valid_to = 'To'\nopen_end = '2100-01-01 12:00:00'\nlog = 'ops.[Run Log]'\ncount_target = false"
        .to_owned();
    let load = db.compile("MERGE HISTORY Totals SELECT #K FROM src.T WHERE K = 1");
    db.day(2);
    assert_eq!(db.run(&load).await.target_rows, None);
    let row = db.rows("SELECT \"created at\", u, d, \"from\", \"to\" FROM mart.Totals").await;
    assert_eq!(row, ["2026-01-02|2026-01-02|NULL|2026-01-02|2100-01-01 12:00:00"]);
    let log = "SELECT load_name, target, strategy, source_rows, target_rows, definition_hash FROM ops.\"run log\" \
        WHERE started_at <= finished_at AND started_at <> '2026-01-02'";
    assert_eq!(db.rows(log).await, [format!("test_load|mart.Totals|HISTORY|1|NULL|{}", load.definition_hash)]);
}

async fn a_reload_that_adds_a_surrogate_keeps_referenced_keys(db: &mut Database) {
    db.replace_source("K int NOT NULL", "(1), (2)").await;
    let parent = "TRUNCATE AND INSERT dwh.T NO_AUDIT SELECT #K FROM src.T";
    for load in db.compile_all([parent, "MERGE dwh.Child SELECT #K, K P REFERENCES dwh.T(K) FROM src.T"], &[]) {
        db.run(&load).await;
    }
    db.fill("src.T", "(1)").await;
    db.refusal(&db.compile(&parent.replace("dwh.T", "dwh.T(Sid)"))).await;
    assert_eq!(db.rows("SELECT * FROM dwh.T ORDER BY K").await, ["1", "2"]);
}
