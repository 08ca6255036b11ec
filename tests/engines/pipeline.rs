//! A pipeline as a library: `run`, `plan`, `verify`, `history` and aliases.

pub mod aliases;
pub mod backfills;
pub mod cursors;
pub mod data_tests;
pub mod environments;
pub mod order;
pub mod own_views;
pub mod plans;
pub mod records;
pub mod renames;
pub mod resumes;
pub mod runs;

use crono::pipeline::{Options, Pipeline, RunReport};
use crono::{Error, LoadReport};

use crate::harness::Database;

const DIM: (&str, &str) = ("dim", "MERGE dwh.Dim(Sid) SELECT #Id, Name FROM src.Customer");
const FACT: (&str, &str) = (
    "fact",
    "MERGE dwh.Fact SELECT #s.Id, Sid REFERENCES dwh.Dim, Amount
     FROM src.Sale s JOIN dwh.Dim USING (Customer Id) CHECK SNOWFLAKE",
);

async fn shop(db: &mut Database) {
    db.create_tables(
        "CREATE TABLE src.Customer (Id int NOT NULL, Name varchar(10));
         CREATE TABLE src.Sale (Id int NOT NULL, Customer int NOT NULL, Amount int);",
    )
    .await;
    db.fill("src.Customer", "(1, 'a'), (2, 'b')").await;
    db.fill("src.Sale", "(10, 1, 5), (11, 2, 7)").await;
}

async fn run(db: &mut Database, pipeline: &Pipeline, options: Options) -> RunReport {
    pipeline.run(&mut db.warehouse, &options).await.unwrap()
}

fn statuses(report: &RunReport) -> String {
    report.loads.iter().map(|load| format!("{} {}", load.name, load.status)).collect::<Vec<_>>().join(", ")
}

/// Runs the loads, which must all succeed. Returns a line for each change of the schema and for each warning.
async fn notes(db: &mut Database, pipeline: &Pipeline, options: Options) -> String {
    let loads = run(db, pipeline, options).await.into_result().unwrap_or_else(|error| panic!("{error}"));
    let of_report = |report: LoadReport| {
        let changes = report.schema_changes.iter().map(ToString::to_string);
        Vec::from_iter(changes.chain(report.warnings.iter().map(|warning| format!("warning: {warning}"))))
    };
    loads.into_iter().filter_map(|load| load.report).flat_map(of_report).collect::<Vec<_>>().join("\n")
}

/// Builds a pipeline of these loads, and returns the `notes` of its whole run.
async fn deploy(db: &mut Database, loads: &[(&str, &str)]) -> String {
    let pipeline = db.pipeline(loads);
    notes(db, &pipeline, Options::new()).await
}

/// Returns the error of a run that is refused, or in which a load fails.
async fn failure(db: &mut Database, pipeline: &Pipeline, options: Options) -> Error {
    let outcome = pipeline.run(&mut db.warehouse, &options).await.and_then(RunReport::into_result);
    outcome.map(drop).expect_err("the run should fail")
}

#[track_caller]
fn assert_has(text: &impl ToString, words: &str) {
    assert!(text.to_string().contains(words), "expected `{words}` in:\n{}", text.to_string());
}
