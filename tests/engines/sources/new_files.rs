//! `NEW FILES`, and the record of the files that a load has read.

use crono::LoadReport;
use crono::pipeline::Options;
use crono_core::model::CompiledLoad;

use super::files::packed;
use super::{Folder, assert_says};
use crate::harness::Database;

cases![
    each_file_is_loaded_once,
    a_failure_and_a_plan_record_nothing,
    a_changed_file_is_refused,
    an_emptied_target_gets_every_file_again,
    a_late_file_does_not_undo_a_later_one,
    a_procedure_records_only_what_it_stores,
    another_name_or_place_does_not_repeat_rows,
    many_files_are_recorded,
    a_rename_and_an_environment_keep_the_record,
    a_full_refresh_reads_every_file_unless_that_repeats_rows,
    a_load_that_turns_to_new_files_does_not_repeat_its_rows,
];

const APPEND: &str = "INSERT INTO dwh.Sales SELECT Id, Amount, FileName FROM landing.Sales NEW FILES";
const LATEST: &str = "MERGE UPSERT dwh.Sales SEQUENCE BY (cast(substring(FileName, 7, 10) AS date), Line)
    SELECT #Id, Amount FROM landing.Sales NEW FILES";

/// Adds the file of a day, with one row.
fn add_day(folder: &Folder, day: u32) {
    folder.add(&format!("sales_{day}.csv"), format!("Id,Amount\n{day},{day}0\n"));
}

async fn start(db: &mut Database, text: &str) -> (Folder, CompiledLoad) {
    let (folder, load) = (Folder::of_sales(db), db.compile(text));
    add_day(&folder, 1);
    assert_eq!(db.run(&load).await.inserted, 1);
    (folder, load)
}

async fn rows(db: &mut Database) -> Vec<String> {
    db.rows("SELECT Id, Amount FROM dwh.Sales ORDER BY Id").await
}

async fn recorded(db: &mut Database) -> Vec<String> {
    db.rows("SELECT file_name FROM crono.load_log_files ORDER BY file_name").await
}

fn warnings(report: &LoadReport) -> String {
    report.warnings.iter().map(ToString::to_string).collect()
}

async fn each_file_is_loaded_once(db: &mut Database) {
    let (folder, load) = start(db, APPEND).await;
    assert_eq!(db.run(&load).await.copied[0].rows, 0);
    assert_eq!(
        db.rows("SELECT load_name, source_table, target_table, file_name, file_rows FROM crono.load_log_files").await,
        ["test_load|files.sales|sales|sales_1.csv|1"]
    );
    // A loaded file may be packed or moved away, and a new one may sort before it.
    folder.put("SALES_1.csv.gz", packed(b"Id,Amount\n1,10\n"));
    add_day(&folder, 0);
    assert_eq!(db.run(&load).await.inserted, 1);
    folder.put("notes.txt", "");
    assert_eq!(warnings(&db.run(&load).await), "");
    add_day(&folder, 1);
    add_day(&folder, 2);
    let wider = db.compile(&APPEND.replace("FileName", "FileName, Line"));
    let told = warnings(&db.run(&wider).await);
    assert!(told.contains("stay NULL in Line") && told.contains("were not recomputed"), "{told}");
    assert_eq!(rows(db).await, ["0|0", "1|10", "2|20"]);

    folder.add("sales_2 (1).csv", "Id,Amount\n2,20\n");
    assert!(warnings(&db.run(&wider).await).contains("sales_2 (1).csv has the same contents as sales_2.csv"));
}

async fn a_failure_and_a_plan_record_nothing(db: &mut Database) {
    let text = format!("{APPEND}; ASSERT NOT EXISTS OR RAISE 'a refund' SELECT * FROM dwh.Sales WHERE Amount < 0");
    let (folder, load) = start(db, &text).await;
    add_day(&folder, 2);
    let plans = db.pipeline(&[("test_load", &text)]).plan(&mut db.warehouse, &Options::new()).await.unwrap();
    assert_eq!(plans[0].changes.as_ref().map(|changes| changes.inserted), Some(1), "{plans:?}");
    folder.add("sales_3.csv", "Id,Amount\n3,-30\n");
    assert_says(&db.refusal(&load).await, &["a refund"]);
    assert_eq!(recorded(db).await, ["sales_1.csv"]);
    add_day(&folder, 3);
    db.run(&load).await;
    assert_eq!(rows(db).await, ["1|10", "2|20", "3|30"]);
}

async fn a_changed_file_is_refused(db: &mut Database) {
    let (folder, load) = start(db, APPEND).await;
    add_day(&folder, 2);
    db.run(&load).await;
    for changed in ["Id,Amount\n1,10\n3,30\n", "Id,Amount\n1,11\n"] {
        folder.add("sales_1.csv", changed);
        let parts = ["sales_1.csv has changed since it was loaded", "its own row from crono.load_log_files"];
        assert_says(&db.refusal(&load).await, &parts);
    }
    db.execute("DELETE FROM dwh.Sales WHERE FileName = 'sales_1.csv'").await;
    db.execute("DELETE FROM crono.load_log_files WHERE file_name = 'sales_1.csv'").await;
    db.run(&load).await;
    assert_eq!(rows(db).await, ["1|11", "2|20"]);
}

async fn an_emptied_target_gets_every_file_again(db: &mut Database) {
    let folder = Folder::of_sales(db);
    db.config += "[sources.files.tables.Refunds]\nfiles = 'refunds_*.csv'\n";
    db.declare("CREATE TABLE landing.Refunds (Id int NOT NULL, Amount int)");
    let pipeline = db.pipeline(&[
        ("kept", "INSERT INTO other.Sales SELECT Id FROM landing.Sales NEW FILES"),
        ("refunds", "INSERT INTO dwh.Sales SELECT Id, Amount FROM landing.Refunds NEW FILES"),
        ("sales", "INSERT INTO dwh.Sales SELECT Id, Amount FROM landing.Sales NEW FILES"),
    ]);
    add_day(&folder, 1);
    folder.add("refunds_1.csv", "Id,Amount\n2,-20\n");
    for step in [None, None, Some("DELETE FROM dwh.Sales"), Some("DROP TABLE dwh.Sales"), None] {
        if let Some(sql) = step {
            db.execute(sql).await;
        }
        pipeline.run(&mut db.warehouse, &Options::new()).await.unwrap().into_result().unwrap();
        assert_eq!(rows(db).await, ["1|10", "2|-20"], "{step:?}");
        assert_eq!(db.rows("SELECT Id FROM other.Sales").await, ["1"], "{step:?}");
    }
}

async fn a_late_file_does_not_undo_a_later_one(db: &mut Database) {
    let (folder, load) = (Folder::of_sales(db), db.compile(LATEST));
    folder.add("sales_2026-01-01.csv", "Id,Amount\n1,10\n");
    folder.add("sales_2026-01-03.csv", "Id,Amount\n1,12\n1,13\n");
    db.run(&load).await;
    folder.add("sales_2026-01-02.csv", "Id,Amount\n1,11\n2,20\n");
    db.run(&load).await;
    assert_eq!(rows(db).await, ["1|13", "2|20"]);
    folder.add("sales_2026-01-03.csv", "Id,Amount\n1,12\n1,14\n");
    assert_says(&db.refusal(&load).await, &["sales_2026-01-03.csv has changed", "its new rows in a new file"]);
}

async fn a_procedure_records_only_what_it_stores(db: &mut Database) {
    let folder = Folder::of_sales(db);
    db.create_tables(
        "CREATE TABLE dwh.Gate (Id int); CREATE TABLE dwh.Sales (Id int, Amount int); CREATE TABLE dwh.Runs (Id int)",
    )
    .await;
    let bodies = [
        "INSERT INTO dwh.Runs (Id) VALUES (1);
         SELECT Id, Amount INTO #new FROM landing.Sales NEW FILES;
         IF NOT EXISTS (SELECT * FROM dwh.Gate) RETURN;
         INSERT INTO dwh.Sales (Id, Amount) SELECT Id, Amount FROM #new;",
        "INSERT INTO dwh.Runs (Id) VALUES (1);
         IF EXISTS (SELECT * FROM dwh.Gate) MERGE UPSERT dwh.Keyed SELECT #Id, Amount FROM landing.Sales NEW FILES;",
    ];
    for (body, table) in bodies.into_iter().zip(["dwh.Sales", "dwh.Keyed"]) {
        let load = db.compile(body);
        folder.put("sales_1.csv", "Id,Amount\n1,10\n");
        for (gate, day, copied) in [("(1)", 1, 1), ("", 2, 1), ("(1)", 3, 2), ("(1)", 3, 0)] {
            db.fill("dwh.Gate", gate).await;
            add_day(&folder, day);
            assert_eq!(db.run(&load).await.copied[0].rows, copied, "{body}");
        }
        assert_eq!(db.rows(&format!("SELECT Id FROM {table} ORDER BY Id")).await, ["1", "2", "3"]);
    }
}

async fn another_name_or_place_does_not_repeat_rows(db: &mut Database) {
    let (_folder, load) = start(db, APPEND).await;
    let renamed = CompiledLoad { name: "renamed".to_owned(), ..load.clone() };
    assert_says(&db.refusal(&renamed).await, &["`test_load` has put these files in dwh.Sales"]);
    let trial = db.compile(&APPEND.replace("dwh.", "trial."));
    assert_says(&db.refusal(&trial).await, &["has put in dwh.Sales, and it now writes trial.Sales"]);
    db.execute("UPDATE crono.load_log_files SET load_name = 'renamed'").await;
    assert_eq!(db.run(&renamed).await.inserted, 0);
}

async fn many_files_are_recorded(db: &mut Database) {
    let (folder, load) = start(db, APPEND).await;
    (2..=150).for_each(|day| folder.add(&format!("sales_{day}.csv"), format!("Id,Amount\n{day},1")));
    let report = db.run(&load).await;
    assert!(warnings(&report).ends_with("(likewise in 148 other files)"), "{report}");
    assert_eq!((report.inserted, recorded(db).await.len(), db.run(&load).await.inserted), (149, 150, 0));
}

async fn a_rename_and_an_environment_keep_the_record(db: &mut Database) {
    let (folder, _) = start(db, APPEND).await;
    let renamed = APPEND.replace("dwh.Sales", "dwh.Takings RENAMED FROM Sales");
    let pipeline = db.pipeline(&[("test_load", &renamed)]);
    add_day(&folder, 2);
    for (options, table) in [(Options::new().env("ann"), "dwh_ann.Takings"), (Options::new(), "dwh.Takings")] {
        let plans = pipeline.plan(&mut db.warehouse, &options).await.unwrap();
        assert_eq!(plans[0].changes.as_ref().map(|changes| changes.inserted), Some(1), "{plans:?}");
        assert_eq!(recorded(db).await, ["sales_1.csv"]);
        for _ in 0..2 {
            pipeline.run(&mut db.warehouse, &options).await.unwrap().into_result().unwrap();
            assert_eq!(db.rows(&format!("SELECT Id FROM {table} ORDER BY Id")).await, ["1", "2"]);
        }
    }
    let removal = pipeline.drop_env(&mut db.warehouse, &Options::new().env("ann")).await.unwrap();
    assert!(removal.kept.is_empty(), "{removal:?}");
}

async fn a_full_refresh_reads_every_file_unless_that_repeats_rows(db: &mut Database) {
    let (folder, refresh) = (Folder::of_sales(db), Options::new().full_refresh());
    folder.add("sales_2026-01-01.csv", "Id,Amount\n1,10\n");
    let (plain, doubled) = ("MERGE dwh.Plain SELECT #Id, Amount FROM landing.Sales NEW FILES", "Amount * 2 Amount");
    let first = db.pipeline(&[("plain", plain), ("sequenced", LATEST)]);
    first.run(&mut db.warehouse, &Options::new()).await.unwrap().into_result().unwrap();
    let pipeline = db.pipeline(&[("plain", plain), ("sequenced", &LATEST.replace("Amount", doubled))]);
    pipeline.run(&mut db.warehouse, &refresh).await.unwrap().into_result().unwrap();
    assert_eq!(rows(db).await, ["1|20"]);

    folder.add("sales_2026-01-01.csv", "Id,Amount\n1,14\n");
    let loads = pipeline.run(&mut db.warehouse, &refresh).await.unwrap().loads;
    assert_says(loads[1].error.as_ref().unwrap(), &["has changed"]);
    assert_eq!(db.rows("SELECT Amount FROM dwh.Plain").await, ["14"]);
    let again = pipeline.run(&mut db.warehouse, &Options::new().select("plain")).await.unwrap().loads.remove(0);
    assert_eq!(again.report.unwrap().copied[0].rows, 0);
    let appending = db.pipeline(&[("other", &APPEND.replace("dwh.Sales", "dwh.Other"))]);
    assert_says(&appending.run(&mut db.warehouse, &refresh).await.map(drop).unwrap_err(), &["would repeat the rows"]);
}

async fn a_load_that_turns_to_new_files_does_not_repeat_its_rows(db: &mut Database) {
    let _folder = start(db, &APPEND.replace(" NEW FILES", "")).await;
    assert_says(&db.refusal(&db.compile(APPEND)).await, &["has filled dwh.Sales before"]);
}
