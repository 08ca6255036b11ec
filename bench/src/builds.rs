//! `cargo check` after editing one load of many, against `dbt compile` after editing one model.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use crate::crates::{FORMS, LOADS, query, write_crate, write_load};
use crate::programs::{time, write};
use crate::results::Results;
use crate::{Options, peers};

fn write_model(folder: &Path, number: usize, edit: u64) -> Result<()> {
    let named = |schema: &str, at: usize| match schema {
        "dwh" => format!("{{{{ ref('model_{at}') }}}}"),
        _ => format!("{{{{ source('src', 'T{at}') }}}}"),
    };
    let config = "{{ config(materialized='incremental', unique_key='Id') }}";
    write(folder, &format!("models/model_{number}.sql"), &format!("{config}\n{}", query(number, edit, "t.Id", named)))
}

pub fn run(options: &Options, results: &mut Results) -> Result<()> {
    let target = std::env::current_exe()?.with_file_name("bench-builds");
    let models = TempDir::new()?;
    peers::dbt_project(models.path())?;
    let tables: String = (0..=LOADS).map(|number| format!("      - name: T{number}\n")).collect();
    write(models.path(), "models/sources.yml", &format!("sources:\n  - name: src\n    tables:\n{tables}"))?;
    (0..LOADS).try_for_each(|number| write_model(models.path(), number, 0))?;

    for (form, name) in FORMS {
        let crates = [(TempDir::new()?, LOADS), (TempDir::new()?, 10 * LOADS)];
        crates.iter().try_for_each(|(folder, loads)| write_crate(folder.path(), form, *loads))?;
        let (mut to_dbt, mut growth) = (Vec::new(), Vec::new());
        // The first round builds everything, and does not count.
        for edit in 0..=options.slow_rounds {
            let mut seconds = Vec::new();
            for (folder, _) in &crates {
                write_load(folder.path(), form, LOADS / 2, edit)?;
                let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
                cargo
                    .args(["check", "--quiet"])
                    .current_dir(folder.path())
                    .env("CARGO_TARGET_DIR", &target)
                    .env_remove("CARGO_INCREMENTAL");
                seconds.push(time(&mut cargo)?.seconds);
            }
            growth.push((seconds[1], seconds[0]));
            if options.peers {
                write_model(models.path(), LOADS / 2, edit)?;
                to_dbt.push((seconds[0], time(&mut peers::dbt(models.path(), &["compile"]))?.seconds));
            }
        }
        if options.peers {
            results.note_ratio(
                format!("`cargo check` of {LOADS} loads in {name} after an edit, to `dbt compile`"),
                &to_dbt[1..],
            );
        }
        results.note_ratio(format!("`cargo check` of ten times the loads in {name}, to that of {LOADS}"), &growth[1..]);
    }
    Ok(())
}
