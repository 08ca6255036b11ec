//! What takes the place of transactions and bound values on Trino.

pub mod tables;

use std::fs;
use std::time::Duration;

use crono::pipeline::Options;

use crate::faults::fixture::assert_no_work_table;
use crate::faults::watched::{Verdict, Watched};
use crate::harness::Database;

cases![
    text_stays_text,
    an_overtaken_load_starts_again,
    upkeep_and_the_next_run_settle_a_commit,
    the_next_commit_sweeps_the_tables_of_a_dead_run,
    a_column_that_is_added_again_has_lost_its_values,
    a_view_never_shows_a_load_its_old_rows,
    nan_matches_itself,
    a_row_that_shares_a_key_is_not_removed_with_another,
    a_load_refuses_to_change_a_key_that_its_target_has_twice,
    a_few_rows_are_found_among_many,
    overwriting_never_doubles_a_row,
    a_row_can_be_changed_twice_under_its_key,
    an_adopted_table_gives_no_surrogate_twice,
    a_renamed_surrogate_is_never_left_empty,
    every_type_of_parameter_arrives,
    many_new_rows_are_numbered_without_gaps,
];

const HISTORY: &str = "MERGE HISTORY dwh.T(Sid) SELECT #K, V FROM src.T";
const RUNS: &str = "SELECT count(*) FROM crono.load_log WHERE status = 'ok'";

async fn text_stays_text(db: &mut Database) {
    let text = "'); DROP TABLE x; -- \" \\' \\u0041 $1 :\"v\" :(1) /* ? crono_try(1) FROM \"dwh\".\"T\" é😀\n;";
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("File.csv"), format!("K,V\n1,\"{}\"\n", text.replace('"', "\"\""))).unwrap();
    db.config = "[sources.files]\nkind = 'csv'\nschemas = ['landing']".to_owned();
    db.declare("CREATE TABLE landing.File (K int NOT NULL, V nvarchar(200))");
    db.warehouse.set_source("files", folder.path());
    let constant = text.replace('\'', "''");
    let load =
        format!("DECLARE @given nvarchar(200) MERGE dwh.T SELECT #K, V, @given P, N'{constant}' C FROM landing.File");
    let (pipeline, options) = (db.pipeline(&[("load", &load)]), Options::new().param("given", text));
    pipeline.run(&mut db.warehouse, &options).await.unwrap().into_result().unwrap();
    assert_eq!(db.rows("SELECT V, P, C FROM dwh.T").await, [[text; 3].join("|")]);
}

/// The rival comes first to create the table, and then to change it.
async fn an_overtaken_load_starts_again(db: &mut Database) {
    db.create_tables("CREATE TABLE src.T (K int NOT NULL, V int)").await;
    let (load, mut watched) = (db.compile(HISTORY), Watched::beside(&db.warehouse).await);
    for rows in ["(1, 1)", "(1, 2), (2, 2)"] {
        db.fill("src.T", rows).await;
        let mut commits = 0;
        let overtake = async |step: &str| {
            commits += u32::from(step == "commit");
            if step == "commit" && commits == 1 {
                db.run(&load).await;
            }
            Verdict::Proceed
        };
        let report = watched.run(&load, overtake).await.unwrap().unwrap();
        assert_eq!((commits, report.inserted, report.updated), (2, 0, 0));
    }
    let versions = "SELECT K, V, year(FechaFinVigencia) = 9999 FROM dwh.T ORDER BY K, V";
    assert_eq!(db.rows(versions).await, ["1|1|0", "1|2|1", "2|2|1"]);
    assert_eq!(db.rows(RUNS).await, ["4"]);
    assert_no_work_table(&mut db.warehouse).await;
}

async fn upkeep_and_the_next_run_settle_a_commit(db: &mut Database) {
    /// Takes back all that follows the publishing, as if the client had been killed there.
    async fn unsettle(db: &mut Database) {
        db.execute("DELETE FROM crono.load_log; DELETE FROM crono_work.commits WHERE query_id IS NULL").await;
    }
    db.replace_source("K int NOT NULL, V int", "(1, 1)").await;
    let (load, pipeline) = (db.compile(HISTORY), db.pipeline(&[("load", HISTORY)]));
    db.run(&load).await;

    unsettle(db).await;
    let week = Duration::from_secs(7 * 86_400);
    let tables = pipeline.upkeep(&mut db.warehouse, &Options::new(), week).await.unwrap();
    assert_eq!(tables[..2], ["dwh.T", "crono.load_log"]);
    assert_eq!(db.rows(RUNS).await, ["1"]);

    unsettle(db).await;
    assert_eq!(db.run(&load).await.unchanged, Some(1));
    assert_eq!(db.rows(RUNS).await, ["2"]);
}

async fn the_next_commit_sweeps_the_tables_of_a_dead_run(db: &mut Database) {
    db.replace_source("K int NOT NULL, V int", "(1, 1)").await;
    let (load, mut watched) = (db.compile(HISTORY), Watched::beside(&db.warehouse).await);
    let leave_a_table = async |step: &str| {
        if step == "commit" {
            let listing = "SELECT table_name FROM information_schema.tables WHERE table_name LIKE 'w%'";
            if let Some(name) = db.rows(listing).await.first() {
                db.warehouse.execute(&format!("CREATE TABLE crono_work.{name}0 (K int)")).await.unwrap();
                return Verdict::Refuse;
            }
        }
        Verdict::Proceed
    };
    watched.run(&load, leave_a_table).await.unwrap().unwrap_err();
    db.run(&load).await;
    assert_no_work_table(&mut db.warehouse).await;
}

async fn a_column_that_is_added_again_has_lost_its_values(db: &mut Database) {
    db.replace_source("K int NOT NULL, V int", "(1, 10)").await;
    db.warehouse.execute("ALTER TABLE src.T DROP COLUMN V; ALTER TABLE src.T ADD COLUMN V integer").await.unwrap();
    db.run(&db.compile("DECLARE @n int = -7 MERGE dwh.T NO_AUDIT SELECT #K, V, -@n N FROM src.T")).await;
    assert_eq!(db.rows("SELECT * FROM dwh.T").await, ["1|NULL|7"]);
}

async fn a_view_never_shows_a_load_its_old_rows(db: &mut Database) {
    db.replace_source("K int NOT NULL, V int", "(1, 10)").await;
    db.declare("CREATE VIEW src.Shown AS SELECT K, V FROM src.T");
    db.warehouse.execute("CREATE VIEW src.Shown AS SELECT K, V FROM src.T").await.unwrap();
    let load = "UPDATE src.T SET V = -V ASSERT NOT EXISTS OR RAISE 'negative' SELECT K FROM src.Shown WHERE V < 0";
    let error = db.refusal(&db.compile(load)).await;
    assert!(error.to_string().contains("the view src.Shown cannot show"), "{error}");
    assert_eq!(db.rows("SELECT V FROM src.T").await, ["10"]);
}

async fn nan_matches_itself(db: &mut Database) {
    db.create_tables("CREATE TABLE src.T (K int NOT NULL, F float, V int)").await;
    db.warehouse.execute("INSERT INTO src.T VALUES (1, nan(), 0)").await.unwrap();
    db.run(&db.compile("UPDATE t SET V = n.V FROM src.T t JOIN (VALUES (1, 5)) n (K, V) ON n.K = t.K")).await;
    let groups = db.compile("DELETE AND INSERT dwh.T GROUP BY (F) NO_AUDIT SELECT F, V FROM src.T");
    db.run(&groups).await;
    db.run(&groups).await;
    assert_eq!(db.rows("SELECT V FROM dwh.T").await, ["5"]);
}

async fn a_row_that_shares_a_key_is_not_removed_with_another(db: &mut Database) {
    db.create_tables("CREATE TABLE src.T (K int NOT NULL PRIMARY KEY, V int)").await;
    db.warehouse.execute("INSERT INTO src.T VALUES (1, 1), (1, 2)").await.unwrap();
    let merge = "MERGE src.T t USING (VALUES (2)) s (V) ON s.V = t.V WHEN MATCHED THEN DELETE";
    let error = db.refusal(&db.compile(merge)).await;
    assert!(error.to_string().contains("a value of its key"), "{error}");
    db.run(&db.compile("DELETE FROM src.T WHERE V = 2")).await;
    assert_eq!(db.rows("SELECT K, V FROM src.T").await, ["1|1"]);
    db.warehouse.execute("INSERT INTO src.T VALUES (1, 2)").await.unwrap();
    db.refusal(&db.compile(&merge.replace("(2)", "(2), (2)"))).await;
    assert_eq!(
        db.run(&db.compile(&merge.replace("(2)", "(9)").replace("MATCHED", "NOT MATCHED BY SOURCE"))).await.deleted,
        2
    );
    assert_eq!(db.rows("SELECT count(*) FROM src.T").await, ["0"]);
}

async fn a_load_refuses_to_change_a_key_that_its_target_has_twice(db: &mut Database) {
    db.run(&db.compile("MERGE dwh.T NO_AUDIT SELECT 1 #K, 1 V")).await;
    db.warehouse.execute("INSERT INTO dwh.T (K, V) VALUES (1, 2)").await.unwrap();
    let error = db.refusal(&db.compile("MERGE dwh.T NO_AUDIT SELECT 1 #K, 2 V")).await;
    assert!(error.to_string().contains("key"), "{error}");
    assert_eq!(db.rows("SELECT K, V FROM dwh.T ORDER BY V").await, ["1|1", "1|2"]);
}

/// The commit of a small change looks only at the rows with its keys, of which another program has made one NULL.
async fn a_few_rows_are_found_among_many(db: &mut Database) {
    db.create_tables("CREATE TABLE src.T (K int NOT NULL PRIMARY KEY, V int)").await;
    let fill = "INSERT INTO src.T SELECT nullif(n, 1), n FROM UNNEST(sequence(1, 20)) AS numbers (n)";
    db.warehouse.execute(fill).await.unwrap();
    assert_eq!(db.run(&db.compile("DELETE FROM src.T WHERE V < 3")).await.target_rows, Some(18));
    let load = db.compile("MERGE CLONE dwh.T(Sid) SELECT #K, V FROM src.T");
    db.run(&load).await;
    db.warehouse.execute("UPDATE src.T SET k = if(K = 3, 21, K), v = 0 WHERE K < 5").await.unwrap();
    assert_eq!(db.run(&load).await.target_rows, Some(18));
    assert_eq!(db.rows("SELECT Sid, K FROM dwh.T WHERE V < 5 ORDER BY K").await, ["2|4", "19|21"]);
    assert_eq!(db.rows("SELECT count(*) FROM dwh.T").await, ["18"]);
}

async fn overwriting_never_doubles_a_row(db: &mut Database) {
    let load = "MERGE HISTORY dwh.T(Sid) PERIOD (S, E) NO_AUDIT SELECT 1 #K, 1 V, 1 W OVERWRITE";
    db.run(&db.compile(load)).await;
    let second = "INSERT INTO dwh.T (Sid, K, V, W, S, E) SELECT 9, K, V, W, S - INTERVAL '1' DAY, E FROM dwh.T";
    db.warehouse.execute(second).await.unwrap();
    let error = db.refusal(&db.compile(&load.replace("1 W", "2 W"))).await;
    assert!(error.to_string().contains("repeats 1 value of the key"), "{error}");
    assert_eq!(db.rows("SELECT Sid, W FROM dwh.T ORDER BY Sid").await, ["1|1", "9|1"]);
}

/// The load ends a version, and then overwrites a column of it.
async fn a_row_can_be_changed_twice_under_its_key(db: &mut Database) {
    let period = "S datetime2(6) NOT NULL, E datetime2(6) NOT NULL";
    db.create_tables(&format!("CREATE TABLE src.T (K int NOT NULL, V int, W int, {period}, PRIMARY KEY (K, S))")).await;
    for value in [1, 2] {
        db.day(value);
        db.run(&db.compile(&format!("MERGE HISTORY src.T PERIOD (S, E) SELECT 1 #K, {value} V, {value} W OVERWRITE")))
            .await;
    }
    assert_eq!(db.rows("SELECT V, W FROM src.T ORDER BY S").await, ["1|2", "2|2"]);
}

async fn an_adopted_table_gives_no_surrogate_twice(db: &mut Database) {
    let table = r#"CREATE TABLE dwh.T (Sid bigint NOT NULL, K integer NOT NULL) COMMENT 'crono: {"identity": "sid"}'"#;
    db.warehouse.execute(&format!("CREATE SCHEMA IF NOT EXISTS dwh; {table}")).await.unwrap();
    for (option, keys) in [("NO_ALTER", "(1), (2), (3)"), ("NO_ALTER", "(1), (2)"), ("", "(1), (2)"), ("", "(1), (4)")]
    {
        db.run(&db.compile(&format!("MERGE CLONE dwh.T(Sid) {option} NO_AUDIT SELECT #K FROM (VALUES {keys}) v (K)")))
            .await;
    }
    assert_eq!(db.rows("SELECT Sid, K FROM dwh.T ORDER BY K").await, ["1|1", "4|4"]);
}

async fn a_renamed_surrogate_is_never_left_empty(db: &mut Database) {
    db.run(&db.compile("MERGE dwh.T(Sid) SELECT 1 #K")).await;
    db.warehouse.execute("ALTER TABLE dwh.T RENAME COLUMN Sid TO Id").await.unwrap();
    let load = db.compile("MERGE dwh.T SELECT 2 #K");
    let error = db.refusal(&load).await;
    assert!(error.to_string().contains("names the identity sid"), "{error}");
    db.warehouse.execute(r#"COMMENT ON TABLE dwh.T IS 'crono: {"identity": "id"}'"#).await.unwrap();
    db.run(&load).await;
    assert_eq!(db.rows("SELECT Id, K FROM dwh.T ORDER BY K").await, ["1|1", "2|2"]);
}

async fn every_type_of_parameter_arrives(db: &mut Database) {
    let values = [
        ("bit", "1"),
        ("bigint", "-9223372036854775808"),
        ("float", "0.1"),
        ("real", "0.1"),
        ("decimal(28,10)", "-123456789012345678.0000000001"),
        ("varbinary(4)", "0x00FF27"),
        ("uniqueidentifier", "01234567-89AB-CDEF-0123-456789ABCDEF"),
        ("date", "0001-01-01"),
        ("time(6)", "23:59:59.999999"),
        ("datetime2(6)", "9999-12-31 23:59:59.999999"),
    ];
    let (mut declarations, mut items, mut options) = (String::new(), String::new(), Options::new());
    for (at, (ty, value)) in values.into_iter().enumerate() {
        declarations += &format!("DECLARE @p{at} {ty}\n");
        items += &format!(", @p{at} C{at}");
        options = options.param(format!("p{at}"), value);
    }
    let pipeline = db.pipeline(&[("load", &format!("{declarations} MERGE dwh.T NO_AUDIT SELECT 1 #K{items}"))]);
    pipeline.run(&mut db.warehouse, &options).await.unwrap().into_result().unwrap();
    let expected = format!("1|{}", values.map(|(_, value)| value).join("|"));
    assert_eq!(db.rows("SELECT * FROM dwh.T").await.concat().to_uppercase(), expected.to_uppercase());
}

async fn many_new_rows_are_numbered_without_gaps(db: &mut Database) {
    db.create_tables("CREATE TABLE src.T (K bigint NOT NULL)").await;
    let numbers = "UNNEST(sequence(0, 20)) AS a (high), UNNEST(sequence(1, 10000)) AS b (low)";
    db.warehouse.execute(&format!("INSERT INTO src.T SELECT high * 10000 + low FROM {numbers}")).await.unwrap();
    db.run(&db.compile("MERGE dwh.T(Sid) SELECT #K FROM src.T")).await;
    let totals = "SELECT count(*), count(DISTINCT K), count(DISTINCT Sid), min(Sid), max(Sid) FROM dwh.T";
    assert_eq!(db.rows(totals).await, ["210000|210000|210000|1|210000"]);
}
