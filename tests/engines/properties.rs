//! Random sequences of source changes, verbs, options, keys and types, compared with a model in plain Rust.
//!
//! `CRONO_TEST_SEQUENCES` is a number of sequences, or a range such as `500..1000`. Each has its
//! number for a seed, so one that fails can be run alone.

pub mod dice;
pub mod events;
mod model;
pub mod pipelines;
mod random;
mod sequence;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use crono::Error;
use crono_core::model::Engine;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::harness::{Database, counts};
use model::{Refusal, Row, Verb};
use sequence::Sequence;

cases![every_strategy_agrees_with_the_model];

/// A slow engine gets only a part of the `usual` number of sequences.
fn numbers(engine: Engine, usual: u64) -> Range<u64> {
    dice::chosen_seeds("CRONO_TEST_SEQUENCES").unwrap_or(match engine {
        Engine::DuckDb | Engine::Postgres => 0..usual,
        Engine::SqlServer => 0..usual / 4,
        Engine::Trino => 0..usual / 16,
    })
}

fn sequence(number: u64) -> Sequence {
    let random = TestRng::from_seed(RngAlgorithm::ChaCha, &number.to_le_bytes().repeat(4));
    random::sequence().new_tree(&mut TestRunner::new_with_rng(Config::default(), random)).unwrap().current()
}

async fn every_strategy_agrees_with_the_model(db: &mut Database) {
    let has_merge = !db.is_babelfish().await;
    if std::env::var_os("CRONO_TSQL_DIR").is_none() {
        // Writing SQL that nothing reads would only slow a long run.
        db.engines = vec![db.engine];
    }
    let mut outcomes: BTreeMap<Option<Refusal>, u64> = BTreeMap::new();
    for number in numbers(db.engine, 60) {
        let sequence = sequence(number);
        db.config = if sequence.is_native_merge && has_merge { "apply = 'merge'" } else { "" }.to_owned();
        for outcome in follow(db, number, &sequence).await {
            *outcomes.entry(outcome).or_default() += 1;
        }
        db.execute("DROP TABLE src.T; DROP TABLE IF EXISTS dwh.T").await;
        db.forget_tables();
    }
    if std::env::var_os("CRONO_TEST_SEQUENCES").is_some() {
        println!("runs by refusal: {outcomes:?}");
    }
}

/// Returns each run's refusal, if it had one.
async fn follow(db: &mut Database, number: u64, sequence: &Sequence) -> Vec<Option<Refusal>> {
    let (mut table, mut outcomes): (Vec<Row>, _) = (Vec::new(), Vec::new());
    // `None` until the table exists.
    let mut keeps_history = None;
    let mut surrogates = Surrogates::default();
    db.create_tables(&sequence.source_table(false)).await;
    for (day, run) in (1..).zip(&sequence.runs) {
        if sequence.widens_on == Some(day) {
            db.execute("DROP TABLE src.T").await;
            db.forget_tables();
            db.create_tables(&sequence.source_table(true)).await;
        }
        // It knows only its key, and would create a table with no other column.
        if run.verb == Verb::Delete && keeps_history.is_none() {
            continue;
        }
        let text = sequence.load(run);
        let context = format!("sequence {number}, day {day}: {text}\n{sequence:?}");
        db.day(day);
        db.fill("src.T", &run.rows.iter().map(|row| sequence.values(row)).collect::<Vec<_>>().join(", ")).await;
        let load = match run.verb {
            // The partition of a `DELETE` names a column that only another load describes.
            Verb::Delete => db.compile_all([&sequence.load(&sequence.runs[0]), &text], &[])[1].clone(),
            _ => db.compile(&text),
        };
        let outcome = match db.try_run(&load, &[]).await {
            Ok(report) => Ok(counts(&report)),
            Err(Error::NullKey { .. }) => Err(Refusal::NullKey),
            Err(Error::DuplicateKey { .. }) => Err(Refusal::DuplicateKey),
            Err(Error::Partition { .. }) => Err(Refusal::Partition),
            Err(Error::DeleteGuard { .. }) => Err(Refusal::DeleteGuard),
            Err(error) => panic!("{error}\n{context}"),
        };
        assert_eq!(outcome, model::load(&mut table, sequence.shape, run, day), "{context}");
        outcomes.push(outcome.err());
        if outcome.is_ok() {
            keeps_history = Some(run.verb.keeps_history());
        }
        let Some((query, printed)) = keeps_history.map(|keeps_history| sequence.reading(keeps_history)) else {
            continue;
        };
        let (mut actual, mut expected) = (db.rows(&query).await, table.iter().map(printed).collect::<Vec<_>>());
        actual.sort();
        expected.sort();
        assert_eq!(actual, expected, "{context}");
        if sequence.has_surrogate {
            let rows = db.rows("SELECT Sid, A, B, FechaAlta FROM dwh.T").await;
            assert!(surrogates.still_hold(&rows, sequence.shape.key_columns > 0), "{rows:?}\n{context}");
        }
    }
    outcomes
}

/// Each surrogate ever seen, and its row's key and day of insertion.
#[derive(Default)]
struct Surrogates(HashMap<String, String>);

impl Surrogates {
    /// None has passed to another row, and no row that has a key has got another.
    fn still_hold(&mut self, rows: &[String], has_key: bool) -> bool {
        rows.iter().all(|row| {
            let (surrogate, owner) = row.split_once('|').unwrap();
            let has_moved = has_key && self.0.iter().any(|(known, its_owner)| known != surrogate && its_owner == owner);
            !has_moved && self.0.entry(surrogate.to_owned()).or_insert_with(|| owner.to_owned()) == owner
        })
    }
}
