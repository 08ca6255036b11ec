//! Names fold to lower case, unless the snapshot double-quotes them.

use crono::Error;

use crate::harness::{Database, counts};

cases![
    a_quoted_source_is_read_however_a_load_spells_it,
    a_quoted_target_keeps_its_names,
    names_fold_as_in_hand_written_sql,
    a_name_in_another_case_is_refused,
    long_names_stay_apart,
];

async fn columns_of(db: &mut Database, table: &str) -> String {
    let sql =
        format!("SELECT attname FROM pg_attribute WHERE attrelid = '{table}'::regclass AND attnum > 0 ORDER BY attnum");
    db.rows(&sql).await.join(" ")
}

async fn a_quoted_source_is_read_however_a_load_spells_it(db: &mut Database) {
    let table = r#"CREATE TABLE "Src"."Item" ("Id" int PRIMARY KEY, "Name" varchar(9), Plain int)"#;
    db.execute(&format!(r#"CREATE SCHEMA "Src"; {table}; INSERT INTO "Src"."Item" VALUES (1, 'a', 5), (2, 'b', 6)"#))
        .await;
    db.declare(table);
    let both = "1|a; 2|b";
    let cases = [
        ("SELECT id, NAME FROM src.item", both),
        ("SELECT * FROM (SELECT * FROM src.item) d", "1|a|5; 2|b|6"),
        ("SELECT d.ID, d.Name FROM (SELECT id, name FROM src.item) d", both),
        ("SELECT Id, Name FROM (SELECT Id, Name FROM src.item UNION SELECT id, name FROM src.item) d", both),
        ("WITH c AS (SELECT * FROM src.item) SELECT id, name FROM c", both),
        ("SELECT id, name FROM src.item COLUMNS (Id, Name) FILTER (plain > 0) i", both),
        ("SELECT id, name FROM src.item FILTER (plain > 0) i", both),
        ("SELECT id, name FROM src.item MATERIALIZE i", both),
        ("SELECT a.id, b.name FROM src.item a JOIN src.item b USING id CHECK SNOWFLAKE", both),
        ("SELECT TOP 1 OVER (PARTITION BY name ORDER BY id) id, name FROM src.item", both),
        (
            "WITH r AS (SELECT * FROM src.item WHERE id = 1 UNION ALL SELECT id + 1, name, plain FROM r WHERE id < 2) SELECT id FROM r",
            "1; 2",
        ),
    ];
    db.check_answers(&[], &cases).await;

    for (query, table) in [("#Id, Name FROM src.item", "A"), ("*, #Id K FROM src.item", "B")] {
        let load = db.compile(&format!("MERGE src.{table}(Sid) NO_AUDIT SELECT {query}"));
        assert_eq!(db.run(&load).await.inserted, 2);
    }
    assert_eq!(columns_of(db, r#""Src".a"#).await, "sid id name");
    assert_eq!(columns_of(db, r#""Src".b"#).await, "sid id name plain k");
}

async fn a_quoted_target_keeps_its_names(db: &mut Database) {
    db.create_tables(
        r#"CREATE TABLE src.T (K int, V int);
        CREATE TABLE "Dwh"."Dim" (
            "Sid" bigint IDENTITY PRIMARY KEY, "K" int NOT NULL, "V" int,
            "FechaAlta" datetime2(6), "FechaInicioVigencia" datetime2(6), "FechaFinVigencia" datetime2(6)
        )"#,
    )
    .await;
    let [dimension, fact, update] = db.compile_all(
        [
            "MERGE HISTORY dwh.dim(sid) SELECT #k, v, 1 Extra FROM src.T",
            "MERGE dwh.Fact SELECT #k, sid REFERENCES dwh.dim FROM dwh.dim CURRENT",
            "ALLOW SHARED UPDATE d SET v = d.v + t.v FROM dwh.dim d JOIN src.T t ON t.k = d.k",
        ],
        &[],
    );
    for (rows, expected) in [("(1, 10)", [1, 0, 0, 0, 0]), ("(1, 20)", [0, 1, 0, 0, 0])] {
        db.fill("src.T", rows).await;
        assert_eq!(counts(&db.run(&dimension).await), expected);
        assert_eq!(counts(&db.run(&fact).await), expected);
    }
    assert_eq!(db.run(&fact).await.schema_changes.len(), 0);
    assert_eq!(db.run(&update).await.updated, 2);
    assert_eq!(db.rows(r#"SELECT "Sid", "K", "V", extra FROM "Dwh"."Dim" ORDER BY 1"#).await, ["1|1|30|1", "2|1|40|1"]);
    assert_eq!(db.rows(r#"SELECT k, sid FROM "Dwh".fact"#).await, ["1|2"]);
}

async fn names_fold_as_in_hand_written_sql(db: &mut Database) {
    let table = "CREATE TABLE public.AÑO (Émission int, Número int)";
    db.execute(&format!("{table}; INSERT INTO public.AÑO VALUES (1, 2)")).await;
    db.declare(table);
    let load = db.compile(r#"MERGE Dwh."Été" SELECT #émission Émission, NÚMERO "Total" FROM public.año"#);
    assert_eq!(counts(&db.run(&load).await), [1, 0, 0, 0, 0]);
    assert_eq!(db.rows("SELECT Émission, Total FROM Dwh.Été").await, ["1|2"]);
}

async fn a_name_in_another_case_is_refused(db: &mut Database) {
    db.execute(r#"CREATE SCHEMA dwh; CREATE TABLE dwh."Dim" (k int); CREATE TABLE dwh.source ("Name" int)"#).await;
    db.declare("CREATE TABLE dwh.Source (Name int)");
    for (text, spelling) in [
        ("MERGE dwh.Dim SELECT 1 #K", r#"as "dwh"."Dim""#),
        ("MERGE dwh.T SELECT #Name FROM dwh.Source", r#"as "Name""#),
    ] {
        let error = db.refusal(&db.compile(text)).await;
        assert!(matches!(error, Error::SchemaDrift { .. }) && error.details().cause().contains(spelling), "{error}");
    }
    assert_eq!(db.rows("SELECT count(*) FROM pg_tables WHERE schemaname = 'dwh'").await, ["2"]);
}

async fn long_names_stay_apart(db: &mut Database) {
    let long = "ñ".repeat(40);
    let loads = db.compile_all(
        [
            &format!("MERGE HISTORY {long}.{long}1({long}0) SELECT 1 #{long}1, 2 {long}2"),
            &format!(
                "MERGE {long}.{long}2 SELECT #{long}0 REFERENCES {long}.{long}1, {long}1, {long}2 FROM {long}.{long}1"
            ),
        ],
        &[],
    );
    for expected in [[1, 0, 0, 0, 0], [0, 0, 0, 1, 0]] {
        for load in &loads {
            let report = db.run(load).await;
            assert_eq!((counts(&report), report.schema_changes.is_empty()), (expected, expected[0] == 0));
        }
    }
    let table = db.engine.dialect().table(&loads[1].target().unwrap().table.name);
    assert!(db.rows(&format!("SELECT * FROM {table}")).await[0].starts_with("1|1|2|"));
}
