//! A failure at every step of a body of several statements.

use crono::{__private as internals, Error, Warehouse};
use crono_core::model::Engine;

use crate::faults::fixture::{HANG, assert_no_work_table};
use crate::faults::steps::is_long_run;
use crate::faults::watched::{Verdict, Watched};
use crate::harness::Database;

cases![every_step_of_a_body_can_fail, every_step_of_a_try_block_can_fail, a_body_can_be_dropped_at_every_step];

const TABLES: &str = "CREATE TABLE src.T (K int NOT NULL, V int);
    CREATE TABLE dwh.Plain (K int NOT NULL, V int);
    CREATE TABLE dwh.Gone (K int NOT NULL);
    CREATE TABLE dwh.Run (Id int IDENTITY NOT NULL PRIMARY KEY, Status varchar(10))";

const BODY: &str = "DECLARE @gone TABLE (N int IDENTITY, K int PRIMARY KEY);
    SELECT K, V INTO #rows FROM src.T;
    DELETE FROM dwh.Plain OUTPUT deleted.K INTO @gone (K) WHERE K = 1;
    UPDATE p SET V = r.V FROM dwh.Plain p JOIN #rows r ON r.K = p.K;
    MERGE UPSERT dwh.Loaded SELECT #K, V FROM dwh.Plain;
    IF EXISTS (SELECT * FROM @gone) INSERT INTO dwh.Gone (K) SELECT K FROM @gone;";

const BEFORE: [&str; 2] = ["1|1", "2|2"];
const AFTER: [&str; 3] = ["2|20", "1|NULL", "2|20"];

async fn every_step_of_a_body_can_fail(db: &mut Database) {
    fail_each_step(db, BODY, Verdict::Refuse).await;
}

async fn a_body_can_be_dropped_at_every_step(db: &mut Database) {
    if is_worth_its_time(db) {
        fail_each_step(db, BODY, Verdict::Drop).await;
    }
}

async fn every_step_of_a_try_block_can_fail(db: &mut Database) {
    if !is_worth_its_time(db) {
        return;
    }
    let text = format!(
        "DECLARE @run int;
         INSERT INTO dwh.Run (Status) VALUES ('running');
         SET @run = SCOPE_IDENTITY();
         BEGIN TRY
             {BODY}
             UPDATE dwh.Run SET Status = 'done' WHERE Id = @run;
         END TRY
         BEGIN CATCH
             UPDATE dwh.Run SET Status = 'failed' WHERE Id = @run;
         END CATCH"
    );
    let failures = fail_each_step(db, &text, Verdict::Refuse).await;
    let statuses = db.rows("SELECT Status FROM dwh.Run ORDER BY Id").await;
    let (last, earlier) = statuses.split_last().unwrap();
    assert!(last == "done" && earlier.iter().all(|status| status == "failed"), "{statuses:?}");
    // A failure before or after the `TRY` block leaves no row.
    assert!((10..failures).contains(&earlier.len()), "{failures} failures left {statuses:?}");
}

/// A case takes over a minute on Babelfish, so an ordinary run has only one of them there.
fn is_worth_its_time(db: &mut Database) -> bool {
    db.engine != Engine::SqlServer || is_long_run(db)
}

/// Fails the first step, then the second, and so on until a run succeeds. Returns the number of failures.
async fn fail_each_step(db: &mut Database, text: &str, fault: Verdict) -> usize {
    db.create_tables(TABLES).await;
    db.fill("src.T", "(2, 20)").await;
    db.fill("dwh.Plain", "(1, 1), (2, 2)").await;
    let [earlier, load] = ["MERGE UPSERT dwh.Loaded SELECT #K, V FROM dwh.Plain WHERE K < 0", text];
    let [earlier, load] = [db.compile(earlier), db.compile(load)];
    db.run(&earlier).await;
    db.warehouse.set_lock_timeout(HANG);
    let mut watched = Watched::beside(&db.warehouse).await;
    let mut failures = 0;
    loop {
        db.execute("DELETE FROM crono.load_log").await;
        assert_no_work_table(&mut watched.warehouse).await;
        let mut steps = Vec::new();
        let decide = async |step: &str| {
            steps.push(step.to_owned());
            if steps.len() == failures + 1 { fault } else { Verdict::Proceed }
        };
        let outcome = watched.run(&load, decide).await;
        let context = format!("{fault:?} at {:?}: {outcome:?}", steps.get(failures));
        assert_dropped(&mut watched.warehouse, &steps).await;
        let log = db.rows("SELECT status FROM crono.load_log").await;
        match outcome {
            Some(Ok(_)) => {
                assert!(failures > 20 && steps.len() == failures && log == ["ok"], "{context}");
                assert_eq!(state(db).await, AFTER, "{context}");
                return failures;
            }
            Some(Err(error)) => assert!(is_injected(&error) && log == ["failed"], "{context}"),
            None => assert!(log.is_empty(), "{context}"),
        }
        assert_eq!(state(db).await, BEFORE, "{context}");
        failures += 1;
    }
}

fn is_injected(error: &Error) -> bool {
    error.details().cause().contains("injected_fault")
}

/// A T-SQL engine lists no connection's temporary tables, so this asks for each that the steps have created.
async fn assert_dropped(warehouse: &mut Warehouse, steps: &[String]) {
    if internals::engine(warehouse) != Engine::SqlServer {
        return;
    }
    let definitions = steps.iter().flat_map(|step| step.split("CREATE TABLE ").skip(1));
    let names = definitions.filter_map(|rest| Some(rest.split_whitespace().next()?.trim_matches(['[', ']'])));
    let check = |name| format!("IF OBJECT_ID('tempdb..{name}') IS NOT NULL THROW 50000, '{name} is left', 1;\n");
    let checks: String = names.filter(|name| name.starts_with('#')).map(check).collect();
    if !checks.is_empty() {
        warehouse.execute(&checks).await.unwrap();
    }
}

async fn state(db: &mut Database) -> Vec<String> {
    let mut state = Vec::new();
    for rows in ["K, V FROM dwh.Plain", "K, NULL FROM dwh.Gone", "K, V FROM dwh.Loaded"] {
        state.extend(db.rows(&format!("SELECT {rows} ORDER BY K")).await);
    }
    state
}
