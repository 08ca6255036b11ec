//! Shows the loads at work over two days.

mod database;
mod output;
mod second_day;
mod staging;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use crono::{Warehouse, pipeline};

/// Fills staging tables, loads a star schema, changes the tables as a second day would, and loads again.
#[derive(Parser)]
#[command(
    bin_name = "cargo xtask demo",
    after_help = "With --trino in place of --url, it starts a cluster of Trino and runs there."
)]
struct Options {
    /// Read the staging tables from this folder (Product.csv, ...) instead of the sample
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// An empty database: sqlserver://user:password@host/database, postgres://..., trino://... or duckdb:PATH
    #[arg(long, default_value = "duckdb::memory:")]
    url: String,
}

#[tokio::main]
async fn main() -> ExitCode {
    let Err(error) = run(Options::parse(), &mut io::stdout()).await else { return ExitCode::SUCCESS };
    // A reader such as `head` has seen enough.
    if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        eprintln!("error: {error}");
    }
    ExitCode::FAILURE
}

async fn run(options: Options, out: &mut impl Write) -> Result<()> {
    let warehouse = &mut Warehouse::connect(&options.url).await?;
    database::refuse_existing_tables(warehouse).await?;

    let folder = options.data.unwrap_or_else(|| [env!("CARGO_MANIFEST_DIR"), "sample"].iter().collect());
    warehouse.set_source("files", &folder);
    let tables = match staging::fill(warehouse).await {
        Ok(tables) => tables,
        Err(error) => return database::remove_own_tables(warehouse).await.and(Err(error.into())),
    };
    let rows: u64 = tables.iter().sum();
    writeln!(
        out,
        "Filled {} staging tables with {rows} rows from the CSV files of {}.",
        tables.len(),
        folder.display()
    )?;

    writeln!(out, "\nDay 1: the loads of example-pipeline create and fill their tables.")?;
    load(warehouse, "2025-01-06T02:00:00Z", out).await?;

    writeln!(out, "\nDay 2: the source changes, and the same loads run again.")?;
    for story in second_day::pass(warehouse).await? {
        writeln!(out, "  - {story}")?;
    }
    load(warehouse, "2025-01-07T02:00:00Z", out).await?;

    writeln!(out, "\nThe repriced product's history, in dwh.DimProduct:")?;
    writeln!(out, "{}", output::history(warehouse).await?)?;
    Ok(())
}

async fn load(warehouse: &mut Warehouse, night: &str, out: &mut impl Write) -> Result<()> {
    let options = pipeline::Options::new().as_of(night.parse()?);
    let outcomes = pipeline!().run(warehouse, &options).await?.into_result()?;
    let reports: Vec<_> = outcomes.into_iter().filter_map(|load| Some((load.name, load.report?))).collect();
    writeln!(out, "{}", output::loads(&pipeline!().list(&options)?, &reports))?;
    for (load, report) in &reports {
        report.warnings.iter().try_for_each(|warning| writeln!(out, "warning: {load}: {warning}"))?;
    }
    Ok(())
}
