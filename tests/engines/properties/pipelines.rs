//! Random pipelines, sound and unsound. Each that compiles with no warning is compared with a model in plain Rust.
//!
//! `CRONO_TEST_PIPELINES` is a number of seeds, or a range such as `500..1000`. Without it, a pipeline runs only
//! if it has a kind of load that none before it had.

mod load;
mod model;
mod random;
mod sources;
mod text;
mod trial;

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;

use crono::pipeline::Pipeline;
use crono_core::model::Engine;

use super::dice::{Dice, chosen_seeds};
use crate::harness::Database;
use trial::Trial;

cases![every_quiet_pipeline_agrees_with_the_model];

/// A run of this many seeds must meet each of the `KINDS`.
const FULL_RUN: u64 = 80;

const KINDS: &str = "Upsert, Update, InsertNew, Clone, SoftDelete, History, CloseAbsent, Reload, ExtraColumns, \
    RowsAndUnknownMember, UnknownMember, Present, Truncate, DeleteAll, DeleteLarge, CapLarge, InsertAll, Prune, \
    Upsert with a watermark, InsertNew with a watermark, History with a watermark, Append with a watermark, \
    Totals with a watermark, KeptApart, WrittenFirst, After, a refusal";

fn usual_seeds(engine: Engine) -> Range<u64> {
    match engine {
        Engine::DuckDb => 0..FULL_RUN,
        Engine::Postgres => 0..15,
        Engine::SqlServer => 0..10,
        Engine::Trino => 0..1,
    }
}

async fn every_quiet_pipeline_agrees_with_the_model(db: &mut Database) {
    if db.engine == Engine::DuckDb {
        // More threads only slow down tables of a few rows.
        db.execute("SET threads = 1").await;
    }
    db.create_tables(&sources::definitions()).await;
    let chosen = chosen_seeds("CRONO_TEST_PIPELINES");
    let (runs_all, seeds) = (chosen.is_some(), chosen.unwrap_or(usual_seeds(db.engine)));
    let (mut quiet, mut failures) = (0, Vec::new());
    let mut kinds: BTreeMap<String, usize> = BTreeMap::new();
    for seed in seeds.clone() {
        let mut dice = Dice::new(seed);
        let loads = random::pipeline(&mut dice);
        let files: Vec<_> = (0..loads.len()).map(|at| (text::name(&loads, at), text::body(&loads, at))).collect();
        let Some(pipeline) = compile_quietly(db, &files) else { continue };
        quiet += 1;
        if !runs_all && loads.iter().flat_map(load::Load::kinds).all(|kind| kinds.contains_key(&kind)) {
            continue;
        }
        let mut trial = Trial::new(db, &loads, &pipeline);
        if let Err(difference) = trial.follow(&mut dice).await {
            let files: String = files.iter().map(|(name, body)| format!("{name}.sql: {body}\n")).collect();
            println!("seed {seed}: {difference}\n{files}{}\n", trial.steps.join("\n"));
            failures.push(seed);
        }
        trial.clean_up().await;
        let refusals = vec!["a refusal".to_owned(); trial.refusals];
        loads.iter().flat_map(load::Load::kinds).chain(refusals).for_each(|kind| *kinds.entry(kind).or_default() += 1);
    }
    let count = seeds.end - seeds.start;
    if runs_all {
        println!("{quiet} of {count} pipelines compiled quietly, with {kinds:?}");
    }
    assert!(failures.is_empty(), "the pipelines of these seeds differ from the model: {failures:?}");
    assert!(count < 10 || quiet * 5 >= count * 2, "only {quiet} of {count} pipelines compiled quietly");
    let missed: Vec<_> = KINDS.split(", ").filter(|&kind| !kinds.contains_key(kind)).collect();
    assert!(count < FULL_RUN || missed.is_empty(), "no pipeline that ran had {missed:?}");
}

/// Returns `None` if a load draws an error or a warning.
fn compile_quietly(db: &Database, files: &[(String, String)]) -> Option<Pipeline> {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    fs::create_dir(folder.path().join("loads")).unwrap();
    write("crono.toml", &format!("loads = 'loads'\nengines = ['{}']", db.engine.key()));
    write("schema.sql", &sources::definitions());
    files.iter().for_each(|(name, body)| write(&format!("loads/{name}.sql"), body));
    let compilation = crono_core::pipeline::compile(folder.path());
    let pipeline = compilation.pipeline().ok().filter(|_| compilation.warnings.is_empty())?;
    Some(crono::__private::pipeline_of("test", pipeline.clone()))
}
