//! A program that no syntax gives: one that writes two tables. It is built by hand from the interpreter's steps.

use crono::Error;
use crono_core::dialect::printed;
use crono_core::dialect::relocation::relocate_load;
use crono_core::model::{
    Amount, Answer, CompiledLoad, Counter, Engine, Entry, ExistingTable, Indexing, Output, OutputId, Program, Refusal,
    Statement, StatementId, Step, Table, TableName, Target, Task, Test,
};

use crate::harness::Database;

cases![two_writes_take_effect_together_or_not_at_all];

/// Moves the rows of `queue` to `archive`, and is then refused if one of them is negative.
fn archiving(db: &Database, [queue, archive]: [&Table; 2]) -> CompiledLoad {
    let dialect = db.engine.dialect();
    let [from, to] = [queue, archive].map(|table| dialect.table(&table.name));
    let row_count = match db.engine {
        Engine::SqlServer => "\nSELECT ROWCOUNT_BIG();",
        Engine::DuckDb | Engine::Postgres | Engine::Trino => "",
    };
    let statements = [
        ("Archive", format!("INSERT INTO {to} SELECT K FROM {from};{row_count}")),
        ("Purge", format!("DELETE FROM {from};{row_count}")),
        ("Check", format!("SELECT 1 FROM {to} WHERE K < 0;")),
    ]
    .map(|(heading, sql)| Statement { heading: heading.to_owned(), sql: sql.into(), arguments: Vec::new() });
    let [inserted, deleted] = [0, 1].map(Counter);
    let steps = vec![
        Step::Attend(OutputId(0), Task::BringUpToDate(Indexing::BeforeRows)),
        Step::Attend(OutputId(1), Task::BringUpToDate(Indexing::BeforeRows)),
        Step::Write(Some(OutputId(0)), StatementId(0), Answer::Rows(inserted)),
        Step::Write(Some(OutputId(1)), StatementId(1), Answer::Rows(deleted)),
        Step::Refuse(Test::Finds(StatementId(2)), Refusal::Assertion("a key is negative".to_owned())),
        Step::Report(Entry::Changes(OutputId(0), [inserted.into(), Amount::default(), Amount::default()])),
        Step::Report(Entry::Changes(OutputId(1), [Amount::default(), Amount::default(), deleted.into()])),
    ];

    // A compiled load lends its name, its control table and its audit settings.
    let lender = db.compile(&format!("TRUNCATE TABLE {}", queue.name));
    let output = |table: &Table| {
        let target = Target { table: table.clone(), ..lender.target().unwrap().clone() };
        Output::Existing(Box::new(ExistingTable {
            cursor_formulas: Vec::new(),
            target,
            inserts: true,
            code_page_values: Vec::new(),
        }))
    };
    let programs = vec![Program { engine: db.engine, statements: statements.into(), steps }];
    CompiledLoad { outputs: vec![output(archive), output(queue)], programs: programs.into(), ..lender }
}

async fn keys(db: &mut Database, schema: &str) -> [String; 2] {
    let queue = db.rows(&format!("SELECT K FROM {schema}.Queue ORDER BY K")).await.join(" ");
    [queue, db.rows(&format!("SELECT K FROM {schema}.Archive ORDER BY K")).await.join(" ")]
}

async fn two_writes_take_effect_together_or_not_at_all(db: &mut Database) {
    if db.skips_on(&[Engine::Trino], "Trino publishes one table at a time") {
        return;
    }
    let definitions = |schema| format!("CREATE TABLE {schema}.Queue (K int); CREATE TABLE {schema}.Archive (K int)");
    let tables = db.create_tables(&definitions("live")).await;
    db.create_tables(&definitions("trial")).await;
    let mut load = archiving(db, [&tables[0], &tables[1]]);

    db.fill("live.Queue", "(1), (2)").await;
    let report = db.run(&load).await;
    assert_eq!((report.inserted, report.deleted), (2, 2));
    assert_eq!(keys(db, "live").await, ["", "1 2"]);

    db.fill("live.Queue", "(-1), (3)").await;
    assert!(matches!(db.refusal(&load).await, Error::Assertion { .. }));
    assert_eq!(keys(db, "live").await, ["-1 3", "1 2"]);

    let moves = ["Queue", "Archive"].map(|table| (TableName::new("live", table), TableName::new("trial", table)));
    relocate_load(&mut load, &moves);
    let text = printed(&load.programs.iter().next().unwrap(), &load.outputs, &[]);
    let headings: Vec<&str> = text.lines().filter_map(|line| line.strip_prefix("-- ")).collect();
    assert_eq!((headings, text.matches("trial").count()), (vec!["Archive", "Purge", "Check"], 4), "{text}");
    db.fill("trial.Queue", "(7)").await;
    db.run(&load).await;
    assert_eq!([keys(db, "trial").await, keys(db, "live").await], [["", "7"], ["-1 3", "1 2"]]);
}
