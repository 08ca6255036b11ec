//! The whole program against dbt and SQLMesh, each on its own copy of a DuckDB file.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use crono_core::model::listed;

use crate::Options;
use crate::by_hand::{ByHand, Strategy};
use crate::programs::{self, write};
use crate::results::Results;
use crate::site::Site;
use crate::workload::{DIMENSION, State};

const DBT_PROJECT: &str = "name: bench\nprofile: bench\nflags:\n  send_anonymous_usage_stats: false\n";

pub fn dbt_project(folder: &Path) -> Result<()> {
    write(folder, "dbt_project.yml", DBT_PROJECT)?;
    write(
        folder,
        "profiles.yml",
        "bench:\n  target: main\n  outputs:\n    main: {type: duckdb, path: bench.duckdb, schema: dwh}\n",
    )
}

pub fn dbt(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new("dbt");
    command.args(arguments).current_dir(folder).env("DO_NOT_TRACK", "1");
    command
}

#[derive(Clone, Copy, PartialEq)]
enum Tool {
    Crono,
    Dbt,
    SqlMesh,
}

pub async fn run(site: &mut Site, options: &Options, results: &mut Results) -> Result<()> {
    for strategy in [Strategy::Upsert, Strategy::History] {
        let work = ByHand { engine: site.engine, workload: &DIMENSION, strategy };
        let mut sites = Vec::new();
        for tool in [Tool::Crono, Tool::Dbt, Tool::SqlMesh] {
            let own = Site::create("duckdb:").await?;
            set_up(tool, own.folder.path(), strategy)?;
            sites.push((tool, own, Vec::new()));
        }
        for round in 0..=options.slow_rounds {
            let mut fingerprints = Vec::new();
            for (tool, own, seconds) in &mut sites {
                DIMENSION.fill(own, State { rows: options.rows, small_churns: round, ..State::default() }).await?;
                own.disconnect();
                seconds.push(programs::time(&mut command(*tool, own, &work, round)?)?.seconds);
                let table = if *tool == Tool::Crono { work.cronos_table() } else { "dwh.dimension".to_owned() };
                fingerprints.push(fingerprint(own, &table).await?);
            }
            ensure!(fingerprints.iter().all(|it| *it == fingerprints[0]), "the tools' tables differ: {fingerprints:?}");
        }
        for (name, (_, _, seconds)) in ["dbt", "SQLMesh"].into_iter().zip(&sites[1..]) {
            let pairs: Vec<(f64, f64)> = seconds.iter().copied().zip(sites[0].2.iter().copied()).skip(1).collect();
            results.note_ratio(
                format!("Whole program, 2% churn, `{}`: {name}'s time to Crono's", strategy.name()),
                &pairs,
            );
        }
    }
    Ok(())
}

/// SQLMesh's views name their database after its file, which Crono attaches under another name.
async fn fingerprint(site: &mut Site, table: &str) -> Result<Vec<String>> {
    let versions =
        "SELECT min(table_name) FROM duckdb_tables() WHERE schema_name = 'sqlmesh__dwh' AND table_name NOT LIKE '%dev'";
    let stored =
        site.row(versions).await?.pop().filter(|name| name != "NULL").map(|name| format!("sqlmesh__dwh.{name}"));
    site.fingerprint(stored.as_deref().unwrap_or(table), &format!("Id, {}", listed(DIMENSION.columns))).await
}

fn set_up(tool: Tool, folder: &Path, strategy: Strategy) -> Result<()> {
    let query = DIMENSION.query();
    match (tool, strategy) {
        (Tool::Crono, _) => Ok(()),
        (Tool::Dbt, Strategy::History) => {
            let config = "{{ config(target_schema='dwh', unique_key='Id', strategy='check', check_cols='all') }}";
            write(
                folder,
                "snapshots/dimension.sql",
                &format!("{{% snapshot dimension %}}\n{config}\n{query}\n{{% endsnapshot %}}"),
            )?;
            dbt_project(folder)
        }
        (Tool::Dbt, _) => {
            write(
                folder,
                "models/dimension.sql",
                &format!("{{{{ config(materialized='incremental', unique_key='Id') }}}}\n{query}"),
            )?;
            dbt_project(folder)
        }
        (Tool::SqlMesh, _) => {
            let kind = match strategy {
                Strategy::History => {
                    format!("SCD_TYPE_2_BY_COLUMN (unique_key Id, columns [{}])", listed(DIMENSION.columns))
                }
                _ => "INCREMENTAL_BY_UNIQUE_KEY (unique_key Id)".to_owned(),
            };
            let table = crate::workload::project("")?
                .catalog
                .tables()
                .first()
                .map(|&table| table.clone())
                .context("the snapshot is empty")?;
            let dialect = crono_core::model::Engine::DuckDb.dialect();
            let items = listed(
                table.columns.iter().map(|column| format!("{}::{} AS {0}", column.name, dialect.type_name(column.ty))),
            );
            let model = format!(
                "MODEL (name dwh.dimension, kind {kind}, start '2026-01-01');\nSELECT {items} FROM src.Customer"
            );
            write(folder, "models/dimension.sql", &model)?;
            let config = "gateways:\n  main:\n    connection: {type: duckdb, database: bench.duckdb}\n\
                          model_defaults: {dialect: duckdb}\ndisable_anonymized_analytics: true\n";
            Ok(fs::write(folder.join("config.yaml"), config)?)
        }
    }
}

fn command(tool: Tool, site: &Site, work: &ByHand, round: u64) -> Result<Command> {
    let folder = site.folder.path();
    match tool {
        Tool::Crono => programs::pipeline(&site.url, &work.load()),
        Tool::Dbt => Ok(dbt(folder, &[if work.strategy == Strategy::History { "snapshot" } else { "run" }])),
        Tool::SqlMesh => {
            // It loads by days, so each round is one more.
            let (mut command, day) = (Command::new("sqlmesh"), format!("2026-01-{:02}", round + 2));
            let arguments: &[&str] = match round {
                0 => &["plan", "--auto-apply", "--no-prompts", "--skip-tests", "--execution-time", &day],
                _ => &["run", "--skip-janitor", "--ignore-cron", "--end", &format!("2026-01-{:02}", round + 1)],
            };
            command.args(arguments).current_dir(folder).env("SQLMESH__DISABLE_ANONYMIZED_ANALYTICS", "true");
            Ok(command)
        }
    }
}
