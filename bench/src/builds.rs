//! `cargo check` after editing one load of many, against `dbt compile` after editing one model.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use crono_core::model::listed;
use tempfile::TempDir;

use crate::programs::{time, write};
use crate::results::Results;
use crate::{Options, peers};

const TABLES: usize = 2000;
const LOADS: usize = 200;
const LOADS_IN_A_MODULE: usize = 10;
const COLUMNS: [(&str, &str); 10] = [
    ("Code", "varchar(20) NOT NULL"),
    ("Name", "nvarchar(60) NOT NULL"),
    ("Email", "nvarchar(80)"),
    ("ParentId", "int"),
    ("Segment", "smallint"),
    ("Score", "float"),
    ("Balance", "decimal(18,4)"),
    ("Born", "date"),
    ("Seen", "datetime2(6)"),
    ("Active", "bit"),
];

/// Loads in `.sql` files, or in macros.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Files,
    Macros,
}

/// Every second one reads the target of the one before. `named` writes a table.
fn query(number: usize, edit: u64, key: &str, named: impl Fn(&str, usize) -> String) -> String {
    let parent = if number % 2 == 1 { named("dwh", number - 1) } else { named("src", (number + 1) % TABLES) };
    format!(
        "SELECT {key}, {}, p.Name AS Parent, t.Balance * {} AS Scaled\nFROM {} t\nLEFT JOIN {parent} p ON p.Id = t.ParentId",
        listed(COLUMNS.map(|(name, _)| format!("t.{name}"))),
        edit + 2,
        named("src", number % TABLES),
    )
}

fn write_load(folder: &Path, form: Form, number: usize, edit: u64) -> Result<()> {
    let load = |at: usize| {
        let query = query(at, if at == number { edit } else { 0 }, "#t.Id", |schema, at| format!("{schema}.T{at}"));
        format!("MERGE HISTORY dwh.T{at}(Sid)\n{query}\nCHECK SNOWFLAKE")
            .replace("HISTORY", ["UPSERT", "HISTORY"][at % 2])
    };
    if form == Form::Files {
        return write(folder, &format!("loads/load_{number}.sql"), &load(number));
    }
    let first = number - number % LOADS_IN_A_MODULE;
    let functions: String = (first..first + LOADS_IN_A_MODULE)
        .map(|at| format!("pub async fn load_{at}() {{\n{}\n}}\n", load(at)))
        .collect();
    write(folder, &format!("src/loads_{first}.rs"), &format!("crono::crono_merge! {{\n{functions}}}\n"))
}

fn write_crate(folder: &Path, checkout: &Path, form: Form, loads: usize) -> Result<()> {
    let manifest = format!(
        "[package]\nname = 'loads_{loads}_{}'\nversion = '0.1.0'\nedition = '2024'\n[workspace]\n\
         [dependencies]\ncrono = {{ path = {:?}, features = ['cli'] }}\n[build-dependencies]\ncrono-core = {{ path = {:?} }}\n",
        form as u8,
        checkout,
        checkout.join("crono-core"),
    );
    write(folder, "Cargo.toml", &manifest)?;
    std::fs::copy(checkout.join("Cargo.lock"), folder.join("Cargo.lock"))?;
    write(folder, "build.rs", "fn main() { crono_core::build() }")?;
    write(folder, "crono.toml", if form == Form::Files { "loads = 'loads'" } else { "" })?;
    let columns = listed(COLUMNS.map(|(name, ty)| format!("\n    {name} {ty}")));
    let table = |number| format!("CREATE TABLE src.T{number} (\n    Id int NOT NULL PRIMARY KEY,{columns}\n);\nGO\n");
    write(folder, "schema.sql", &(0..TABLES).map(table).collect::<String>())?;
    let modules = (0..loads)
        .step_by(LOADS_IN_A_MODULE)
        .filter(|_| form == Form::Macros)
        .map(|first| format!("pub mod loads_{first};\n"));
    let main = modules.collect::<String>() + "fn main() -> std::process::ExitCode { crono::pipeline!().cli() }";
    write(folder, "src/main.rs", &format!("#![allow(dead_code)]\n{main}"))?;
    (0..loads).try_for_each(|number| write_load(folder, form, number, 0))
}

fn write_model(folder: &Path, number: usize, edit: u64) -> Result<()> {
    let named = |schema: &str, at: usize| match schema {
        "dwh" => format!("{{{{ ref('model_{at}') }}}}"),
        _ => format!("{{{{ source('src', 'T{at}') }}}}"),
    };
    let config = "{{ config(materialized='incremental', unique_key='Id') }}";
    write(folder, &format!("models/model_{number}.sql"), &format!("{config}\n{}", query(number, edit, "t.Id", named)))
}

pub fn run(options: &Options, results: &mut Results) -> Result<()> {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("the benchmark has no checkout")?;
    let target = std::env::current_exe()?.with_file_name("bench-builds");
    let models = TempDir::new()?;
    peers::dbt_project(models.path())?;
    let tables: String = (0..=LOADS).map(|number| format!("      - name: T{number}\n")).collect();
    write(models.path(), "models/sources.yml", &format!("sources:\n  - name: src\n    tables:\n{tables}"))?;
    (0..LOADS).try_for_each(|number| write_model(models.path(), number, 0))?;

    for (form, name) in [(Form::Files, "`.sql` files"), (Form::Macros, "macros")] {
        let crates = [(TempDir::new()?, LOADS), (TempDir::new()?, 10 * LOADS)];
        crates.iter().try_for_each(|(folder, loads)| write_crate(folder.path(), checkout, form, *loads))?;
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
