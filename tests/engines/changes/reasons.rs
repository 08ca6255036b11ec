//! The runs that load in full, and what they say of it.

use crono::pipeline::Options;
use crono::{ChangesOnly, LoadReport};
use crono_core::model::Engine;

use super::shapes::JOINED;
use super::twins::{Twins, WRITERS, create_sources, reason};
use crate::harness::Database;

cases![
    another_programs_write_is_noticed,
    a_write_is_noticed_after_a_load_has_overwritten_it,
    a_write_that_runs_no_trigger_is_noticed,
    a_cascade_from_another_table_of_a_procedure_is_noticed,
    a_target_that_cascades_to_itself_loads_in_full,
    the_smallest_change_of_a_wide_value_is_noticed,
    an_edit_or_another_value_of_a_variable_loads_in_full,
    a_writer_that_keeps_no_log_leaves_a_gap,
    an_altered_input_gets_a_new_log,
    a_damaged_record_loads_in_full,
    many_changes_of_a_large_table_load_in_full,
    a_pipeline_plans_refreshes_and_verifies,
];

async fn another_programs_write_is_noticed(db: &mut Database) {
    let mut twins = Twins::start(db, JOINED).await;
    for (write, words) in [
        ("UPDATE ods.P SET B = 0 WHERE K = 1", "ods.P has been written by another program"),
        ("UPDATE ods.P SET B = 50 - B WHERE K > 1", "ods.P has been written by another program"),
        ("DELETE FROM ods.Q WHERE K = 2", "ods.Q has been written by another program"),
        ("UPDATE dwh.Short SET B = 7; UPDATE dwh.Whole SET B = 7", "dwh.Short has been written by another program"),
        ("TRUNCATE TABLE dwh.Short; TRUNCATE TABLE dwh.Whole", "dwh.Short has been written by another program"),
        ("DROP TABLE dwh.Short; DROP TABLE dwh.Whole", "created"),
    ] {
        db.execute(write).await;
        twins.load_in_full(db, words).await;
    }
}

/// The log then has the other program's row as the old one, which the reader has never seen.
async fn a_write_is_noticed_after_a_load_has_overwritten_it(db: &mut Database) {
    let mut twins = Twins::start(db, "MERGE CLONE TARGET SELECT #A, sum(B) Total FROM ods.P").await;
    db.execute("UPDATE ods.P SET A = 5 WHERE K = 3").await;
    twins.change(db, "UPDATE src.P SET A = 6 WHERE K = 3").await;
    twins.load_in_full(db, "ods.P has been written by another program").await;
}

async fn a_write_that_runs_no_trigger_is_noticed(db: &mut Database) {
    if db.skips_on(&[Engine::DuckDb, Engine::SqlServer], "the statements are PostgreSQL's") {
        return;
    }
    let mut twins = Twins::start(db, JOINED).await;
    for write in [
        "SET session_replication_role = replica; UPDATE ods.P SET B = 1; RESET session_replication_role",
        "ALTER TABLE ods.P DISABLE TRIGGER USER; UPDATE ods.P SET B = 2; ALTER TABLE ods.P ENABLE TRIGGER USER",
        "ALTER TABLE ods.P ALTER COLUMN B TYPE integer USING B + 1",
    ] {
        db.execute(write).await;
        twins.load_in_full(db, "ods.P").await;
    }
    db.execute("CREATE TABLE ods.Child () INHERITS (ods.P); INSERT INTO ods.Child SELECT * FROM ods.P; UPDATE ods.Child SET K = K + 9").await;
    assert!(reason(&twins.run(db).await.unwrap()).unwrap().contains("ods.P is no ordinary table"));
}

async fn a_cascade_from_another_table_of_a_procedure_is_noticed(db: &mut Database) {
    if db.skips_on(&[Engine::DuckDb], "DuckDB has no cascades") {
        return;
    }
    create_sources(db).await;
    let [writer, reader] = db.compile_all(
        [
            "MERGE ods.Q SELECT #K, B UNIQUE FROM src.Q; MERGE ods.P SELECT #K, A, B FROM src.P",
            "MERGE CLONE dwh.Short CHANGES ONLY SELECT #K, A, B FROM ods.P",
        ],
        &[],
    );
    db.fill("src.P", "(1, 0, 10, 'x'), (2, 0, 20, 'y')").await;
    db.fill("src.Q", "(1, 0, 10, 'x'), (2, 0, 20, 'y')").await;
    db.run(&writer).await;
    db.execute("ALTER TABLE ods.P ADD FOREIGN KEY (B) REFERENCES ods.Q (B) ON UPDATE CASCADE").await;
    db.run(&reader).await;
    db.execute(
        "UPDATE src.Q SET B = 11 WHERE K = 1; UPDATE src.P SET B = 11 WHERE K = 1; UPDATE src.P SET A = 1 WHERE K = 2",
    )
    .await;
    db.run(&writer).await;
    db.run(&reader).await;
    assert_eq!(db.rows("SELECT K, A, B FROM dwh.Short ORDER BY K").await, ["1|0|11", "2|1|20"]);

    db.execute("UPDATE src.P SET A = 2 WHERE K = 2").await;
    db.run(&writer).await;
    assert_eq!(reason(&db.run(&reader).await), None);
}

async fn a_target_that_cascades_to_itself_loads_in_full(db: &mut Database) {
    if db.skips_on(&[Engine::DuckDb, Engine::SqlServer], "only PostgreSQL allows such a cascade") {
        return;
    }
    let mut twins = Twins::start(db, "MERGE CLONE TARGET ALLOW CASCADE SELECT #K, A FROM ods.P").await;
    for table in ["dwh.Short", "dwh.Whole"] {
        db.execute(&format!("ALTER TABLE {table} ADD FOREIGN KEY (A) REFERENCES {table} (K) ON DELETE CASCADE")).await;
    }
    twins.change(db, "DELETE FROM src.P WHERE K = 2").await;
    twins.run(db).await.unwrap();
    twins.change(db, "INSERT INTO src.P VALUES (2, 1, 0, 'y')").await;
    assert_eq!(twins.run(db).await.unwrap().inserted, 2);
}

async fn the_smallest_change_of_a_wide_value_is_noticed(db: &mut Database) {
    let text = "MERGE CLONE TARGET SELECT #K, A, B, A - A Wide decimal(38,2), A - A Cash money FROM ods.P";
    let mut twins = Twins::start(db, text).await;
    let swap = "ALTER TABLE @ RENAME A TO Z; ALTER TABLE @ RENAME B TO A; ALTER TABLE @ RENAME Z TO B";
    let swaps = (db.engine != Engine::SqlServer).then_some(swap);
    for write in
        ["UPDATE @ SET Wide = -0.01 WHERE K = 1", "UPDATE @ SET Cash = -0.0001 WHERE K = 1"].into_iter().chain(swaps)
    {
        db.execute(&["dwh.Short", "dwh.Whole"].map(|table| write.replace('@', table)).join("; ")).await;
        twins.load_in_full(db, "dwh.Short has been written by another program").await;
    }
}

async fn an_edit_or_another_value_of_a_variable_loads_in_full(db: &mut Database) {
    let text =
        "DECLARE @least int = (SELECT min(B) FROM src.Q) MERGE CLONE TARGET SELECT #K, B FROM ods.P WHERE B >= @least";
    let mut twins = Twins::start(db, text).await;
    db.execute("DELETE FROM src.Q WHERE K = 1").await;
    twins.load_in_full(db, "a variable has another value").await;
    let edited = Twins::compile(db, &text.replace(">=", ">"));
    (twins.short, twins.full) = (edited.short, edited.full);
    twins.load_in_full(db, "its definition has changed").await;
    assert_eq!(db.rows("SELECT K FROM dwh.Short").await, ["3"]);
}

async fn a_writer_that_keeps_no_log_leaves_a_gap(db: &mut Database) {
    let mut twins = Twins::start(db, JOINED).await;
    for writer in
        ["UPDATE ods.P SET B = B + 1 WHERE K = 1", "DELETE AND INSERT ods.P SELECT #K, A, B + 5 B, T FROM src.P"]
    {
        let [_, load] = db.compile_all([WRITERS[0], writer], &[]);
        db.run(&load).await;
        twins.load_in_full(db, "ods.P has been written with no log").await;
    }
    twins.write(db, 0).await;
    assert_eq!(twins.follow(db).await.updated, 3);
}

async fn an_altered_input_gets_a_new_log(db: &mut Database) {
    let mut twins = Twins::start(db, JOINED).await;
    twins.writers[0] = db.compile("MERGE CLONE ods.P SELECT #K, A, B, T, B + 1 Extra FROM src.P");
    twins.change(db, "UPDATE src.P SET B = 1 WHERE K = 1").await;
    twins.load_in_full(db, "ods.P").await;
    twins.change(db, "UPDATE src.P SET B = 2 WHERE K = 1").await;
    assert_eq!(twins.follow(db).await.updated, 1);
}

async fn a_damaged_record_loads_in_full(db: &mut Database) {
    let mut twins = Twins::start(db, JOINED).await;
    for damage in [
        "DELETE FROM crono.ods_P_changes",
        "DROP TABLE crono.ods_P_changes",
        "DELETE FROM crono.load_log_positions",
        "DELETE FROM crono.load_log_watched",
        "DROP TABLE crono.load_log_positions; DROP TABLE crono.load_log_watched",
        "DROP TABLE crono.load_log_positions",
    ] {
        if db.engine == Engine::SqlServer && damage.contains("DROP TABLE crono.load_log_watched") {
            // The triggers need that table there.
            continue;
        }
        twins.change(db, "UPDATE src.P SET B = B + 1 WHERE K = 1").await;
        db.execute(damage).await;
        twins.change(db, "UPDATE src.P SET B = B + 1 WHERE K = 2").await;
        twins.load_in_full(db, "").await;
    }
}

async fn many_changes_of_a_large_table_load_in_full(db: &mut Database) {
    let mut twins = Twins::start(db, "MERGE CLONE TARGET NO_AUDIT SELECT #K % 1000 K, sum(B) Total FROM ods.P").await;
    let digits = "(VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9))";
    let tables = ["a", "b", "c", "d", "e"].map(|alias| format!("{digits} AS {alias} (n)")).join(", ");
    let number = "a.n + b.n * 10 + c.n * 100 + d.n * 1000 + e.n * 10000";
    twins.change(db, &format!("INSERT INTO src.P SELECT 10 + {number}, 0, 1, 'x' FROM {tables}")).await;
    twins.load_in_full(db, "so that is faster").await;
    twins.change(db, "UPDATE src.P SET B = 2 WHERE K < 200").await;
    twins.load_in_full(db, "affect 193 keys in a table of 1000 rows").await;
    twins.change(db, "UPDATE src.P SET B = 3 WHERE K BETWEEN 10 AND 59").await;
    assert_eq!(twins.follow(db).await.source_rows, Some(50));
    twins.change(db, "UPDATE src.P SET B = 4").await;
    assert_eq!(db.rows("SELECT count(*) FROM crono.ods_P_changes").await, ["0"]);
    twins.load_in_full(db, "more rows than its log may hold").await;
}

async fn a_pipeline_plans_refreshes_and_verifies(db: &mut Database) {
    create_sources(db).await;
    let pipeline = db.pipeline(&[
        ("copy", WRITERS[0]),
        ("sums", "MERGE CLONE dwh.Sums CHANGES ONLY SELECT #A, sum(B) B FROM ods.P"),
    ]);
    let run = async |db: &mut Database, options: Options| -> LoadReport {
        let loads = pipeline.run(&mut db.warehouse, &options).await.unwrap().into_result().unwrap();
        loads.into_iter().rev().find_map(|load| load.report).unwrap()
    };
    let plan = async |db: &mut Database| {
        let plan = pipeline.plan(&mut db.warehouse, &Options::new().select("sums")).await.unwrap().remove(0);
        (plan.changes_only.unwrap(), plan.changes.unwrap().updated)
    };
    db.fill("src.P", "(1, 1, 10, 'x'), (2, 2, 20, 'y')").await;
    run(db, Options::new().select("copy")).await;
    assert_eq!(plan(db).await.0.to_string(), "in full, as this is its first run with the option");
    run(db, Options::new()).await;

    db.execute("UPDATE src.P SET B = 11 WHERE K = 1").await;
    run(db, Options::new().select("copy")).await;
    assert_eq!(plan(db).await, (ChangesOnly::Changes { affected_keys: 1 }, 1));
    let report = serde_json::to_value(run(db, Options::new()).await).unwrap();
    assert_eq!(report["changes_only"], serde_json::json!({"extent": "changes", "affected_keys": 1}));
    assert_eq!(report["updated"], 1);

    let report = run(db, Options::new().full_refresh()).await;
    assert_eq!((reason(&report), report.source_rows), (Some("a full refresh was asked for"), Some(2)));
    assert_eq!(reason(&run(db, Options::new()).await), None);
    let verified = pipeline.verify(&mut db.warehouse, &Options::new()).await.unwrap();
    assert!(verified.problems.is_empty() && verified.pending.is_empty(), "{verified:?}");
}
