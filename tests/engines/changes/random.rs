//! Random queries under random changes, skipped and failed runs, racing writers and other programs' writes.
//!
//! `CRONO_TEST_QUERIES` is a number of seeds, or a range such as `500..1000`.

use crono_core::model::{CompiledLoad, Engine};

use super::queries::{SHAPES, Writer};
use super::twins::{INPUTS, Twins, create_sources, reason, sorted_rows};
use crate::faults::watched::{Verdict, Watched};
use crate::harness::Database;
use crate::properties::dice::{Dice, chosen_seeds};

cases![random_queries_agree_with_their_twins];

const CHANGES_OF_A_SEED: usize = 12;
const VERBS: [&str; 7] = [
    "CLONE TARGET ALLOW EMPTY",
    "CLONE TARGET",
    "CLONE TARGET MAX DELETE 30 PERCENT",
    "UPSERT TARGET",
    "SOFT DELETE TARGET ALLOW EMPTY",
    "HISTORY TARGET",
    "HISTORY TARGET CLOSE ABSENT ALLOW EMPTY",
];

/// How the runs of the loads with the option have ended.
#[derive(Debug, Default)]
struct Outcomes {
    short_with_writes: usize,
    short_without: usize,
    full: usize,
    refused: usize,
}

fn row(dice: &mut Dice, key: usize) -> String {
    let [a, b] = [(); 2].map(|()| dice.pick(&["NULL", "0", "1", "1", "2", "3", "4"]));
    format!("({key}, {a}, {b}, {})", dice.pick(&["NULL", "'x'", "'y'", "'z'"]))
}

/// Returns a statement that changes a source or its copy, whose other columns it leaves alone.
fn edit(dice: &mut Dice, table: &str) -> String {
    let (key, value) = (dice.below(7), dice.pick(&["NULL", "0", "1", "2", "3", "4"]));
    match dice.below(7) {
        0 => format!("DELETE FROM {table} WHERE K = {key}"),
        1 => format!("UPDATE {table} SET T = {} WHERE K = {key}", dice.pick(&["NULL", "'x'", "'y'"])),
        2 => format!("UPDATE {table} SET B = {value} WHERE A = {}", key % 4),
        3 | 4 if table.starts_with("src") => {
            format!("DELETE FROM {table} WHERE K = {key}; INSERT INTO {table} VALUES {}", row(dice, key))
        }
        _ => format!("UPDATE {table} SET {} = {value} WHERE K = {key}", dice.pick(&["A", "B"])),
    }
}

/// Runs a load whose commit fails, so that all its work is rolled back.
async fn roll_back(db: &mut Database, load: &CompiledLoad) {
    let refuse = async |step: &str| if step == "commit" { Verdict::Refuse } else { Verdict::Proceed };
    Watched::beside(&db.warehouse).await.run(load, refuse).await.unwrap().expect_err("the commit should fail");
}

/// Runs a writer and the reader at once. Only a clone's rows do not depend on which of them wins.
async fn race(db: &mut Database, twins: &mut Twins, input: usize) {
    twins.tick(db);
    let [mut writer, mut reader] = [db.warehouse.try_clone().await.unwrap(), db.warehouse.try_clone().await.unwrap()];
    let (written, _) = tokio::join!(
        crate::faults::fixture::run(&mut writer, &twins.writers[input]),
        crate::faults::fixture::run(&mut reader, &twins.short)
    );
    written.unwrap();
    let (short, full) = (db.try_run(&twins.short, &[]).await, db.try_run(&twins.full, &[]).await);
    assert_eq!(short.is_ok(), full.is_ok(), "{short:?} and {full:?}");
    if short.is_ok() {
        assert_eq!(sorted_rows(db, "dwh.Short").await, sorted_rows(db, "dwh.Whole").await);
    } else {
        // The reader may have loaded the state before, which its twin has not seen.
        db.execute("DROP TABLE IF EXISTS dwh.Short; DROP TABLE IF EXISTS dwh.Whole").await;
    }
}

async fn follow_seed(db: &mut Database, seed: u64, outcomes: &mut Outcomes) {
    let mut dice = Dice::new(seed);
    let (verb, marks) = (dice.pick(&VERBS), ["#", dice.pick(&[" NULL", " NULL", " NULL", ""])]);
    let query = Writer { dice: &mut dice, aliases: 0 }.query(seed as usize % SHAPES, 2, marks);
    let can_race = verb == VERBS[0];
    let text = format!("ALLOW VOLATILE MERGE {verb} {} {query}", if can_race { "NO_AUDIT" } else { "" });
    println!("seed {seed}: {text}");
    let mut twins = Twins::compile(db, &text);
    db.execute("DROP TABLE IF EXISTS dwh.Short; DROP TABLE IF EXISTS dwh.Whole; DROP TABLE IF EXISTS ods.H").await;
    for input in 0..INPUTS.len() {
        let rows = Vec::from_iter((0..6).map(|key| row(&mut dice, key)));
        twins.fill(db, input, &rows.join(", ")).await;
    }
    let read = Vec::from_iter((0..INPUTS.len()).filter(|&at| query.contains(&format!("ods.{}", INPUTS[at]))));
    let mut has_targets = twins.run(db).await.is_ok();
    for _ in 0..CHANGES_OF_A_SEED {
        let input = dice.pick(&read);
        db.execute(&edit(&mut dice, &format!("src.{}", INPUTS[input]))).await;
        match dice.below(20) {
            0 => db.execute(&edit(&mut dice, &format!("ods.{}", INPUTS[input]))).await,
            1 if has_targets => {
                let statement = edit(&mut dice, "TABLE");
                db.execute(&["dwh.Short", "dwh.Whole"].map(|it| statement.replace("TABLE", it)).join("; ")).await;
            }
            2 => {
                twins.tick(db);
                roll_back(db, &twins.writers[input]).await;
            }
            3..=8 if can_race => {
                race(db, &mut twins, input).await;
                has_targets = false;
            }
            _ => twins.write(db, input).await,
        }
        match dice.below(10) {
            0..=2 => continue,
            3 => roll_back(db, &twins.short).await,
            _ => {}
        }
        let outcome = twins.run(db).await;
        has_targets |= outcome.is_ok();
        *match outcome {
            Err(_) => &mut outcomes.refused,
            Ok(report) if reason(&report).is_some() => &mut outcomes.full,
            Ok(report) if report.inserted + report.updated + report.deleted > 0 => &mut outcomes.short_with_writes,
            Ok(_) => &mut outcomes.short_without,
        } += 1;
    }
}

async fn random_queries_agree_with_their_twins(db: &mut Database) {
    if db.engine == Engine::DuckDb {
        // More threads only slow down tables of a few rows.
        db.execute("SET threads = 1").await;
    }
    if std::env::var_os("CRONO_TSQL_DIR").is_none() {
        // Writing SQL that nothing reads would only slow a long run.
        db.engines = vec![db.engine];
    }
    create_sources(db).await;
    let usual = if db.engine == Engine::DuckDb { SHAPES } else { SHAPES / 2 };
    let seeds = chosen_seeds("CRONO_TEST_QUERIES").unwrap_or(0..usual as u64);
    let mut outcomes = Outcomes::default();
    for seed in seeds.clone() {
        follow_seed(db, seed, &mut outcomes).await;
    }
    println!("{} changes gave {outcomes:?}", seeds.count() * CHANGES_OF_A_SEED);
    assert!(outcomes.short_with_writes >= outcomes.full / 2, "too few runs have followed the changes: {outcomes:?}");
}
