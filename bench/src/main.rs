//! The benchmark. `docs/performance.md` has its method and its results.

mod builds;
mod by_hand;
mod changes;
mod chart;
mod contest;
mod copy;
mod crates;
mod editing;
mod events;
mod peers;
mod programs;
mod results;
mod scale;
mod site;
mod workload;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use crono_core::model::Engine;

use results::Results;
use site::Site;

/// Times Crono against the engine's floor, hand-written SQL and other tools, and prints Markdown tables.
#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
pub struct Options {
    /// Only these parts [default: all]
    #[arg(value_enum)]
    parts: Vec<Part>,
    /// `duckdb:`, or a server on which the login can create databases; may repeat [default: DuckDB, and a throw-away PostgreSQL]
    #[arg(long = "url", value_name = "URL")]
    urls: Vec<String>,
    /// The rows of a source. `scale`, `changes-scale`, `events` and `copy` have ten times as many
    #[arg(long, default_value_t = 1_000_000, value_parser = clap::value_parser!(u64).range(1000..=5_000_000))]
    rows: u64,
    /// How often the contenders alternate with no change and with 2% churn
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..=15))]
    rounds: u64,
    /// How often the contenders alternate in first loads, 50% churn, and all that has ten times the rows
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u64).range(1..=9))]
    slow_rounds: u64,
    /// Only the cases whose name has this, such as "key order" or "CLONE"; may repeat
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// Leave out the sources' primary keys, so that nothing proves a key unique
    #[arg(long)]
    no_source_keys: bool,
    /// Write `UPDATE`, `INSERT` and `DELETE` by hand in place of `MERGE`, which Babelfish lacks
    #[arg(long)]
    no_merge: bool,
    /// Also time dbt and SQLMesh, whose programs `dbt` and `sqlmesh` must be on PATH
    #[arg(long)]
    peers: bool,
    /// Show where each load's time goes
    #[arg(long)]
    steps: bool,
    /// Draw the loads' ratios to hand-written SQL in this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// A dimension of 12 columns
    Dimension,
    /// A fact with four joins and CHECK SNOWFLAKE
    Fact,
    /// The fact and some totals with CHANGES ONLY, against the same loads without it
    Changes,
    /// CHANGES ONLY with ten times the rows
    ChangesScale,
    /// The 30th load against the second
    Wear,
    /// Ten times the rows
    Scale,
    /// A small load of events into ten times the rows, on PostgreSQL
    Events,
    /// From one PostgreSQL database to another, against psql
    Copy,
    /// The whole program on DuckDB, against the peers
    Process,
    /// `cargo check` after an edit
    Build,
    /// `crono lsp` after an edit
    Editor,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let (options, mut results) = (Options::parse(), Results::default());
    let wants = |part| options.parts.is_empty() || options.parts.contains(&part);
    let own = ["duckdb:".to_owned()].into_iter().chain(std::env::var("CRONO_TEST_POSTGRES_URL"));
    let urls: Vec<String> = if options.urls.is_empty() { own.collect() } else { options.urls.clone() };
    let parts = || {
        Part::value_variants()
            .iter()
            .copied()
            .filter(|&part| ![Part::Build, Part::Editor].contains(&part) && wants(part))
    };
    for (url, part) in urls.iter().flat_map(|url| parts().map(move |part| (url, part))) {
        let mut site = Site::create(url).await?;
        let outcome = match (part, site.engine) {
            (Part::Dimension, _) => contest::run(&mut site, &workload::DIMENSION, &options, &mut results).await,
            (Part::Fact, _) => contest::run(&mut site, &workload::FACT, &options, &mut results).await,
            (Part::Changes | Part::ChangesScale, Engine::Trino) => Ok(()),
            (Part::Changes, _) => changes::run(&mut site, &options, &mut results).await,
            (Part::ChangesScale, _) => changes::growth(&mut site, &options, &mut results).await,
            (Part::Wear, _) => scale::wear(&mut site, &options, &mut results).await,
            (Part::Scale, _) => scale::growth(&mut site, &options, &mut results).await,
            (Part::Events, Engine::Postgres) => events::growth(&mut site, &options, &mut results).await,
            (Part::Copy, Engine::Postgres) => copy::run(&mut site, url, &options, &mut results).await,
            (Part::Process, Engine::DuckDb) if options.peers => peers::run(&mut site, &options, &mut results).await,
            _ => Ok(()),
        };
        site.remove().await?;
        outcome?;
    }
    if wants(Part::Build) {
        builds::run(&options, &mut results)?;
    }
    if wants(Part::Editor) {
        editing::run(&options, &mut results)?;
    }
    ensure!(
        !results.is_empty(),
        "nothing was chosen: `events` and `copy` need PostgreSQL, and `process` needs DuckDB and --peers"
    );
    print!("{results}");
    options.chart.map_or(Ok(()), |path| Ok(std::fs::write(path, chart::draw(&results.cases))?))
}
