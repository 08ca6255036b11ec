//! Shows the loads at work over two days.
//!
//! This is not code to copy: it stands in for whatever fills your staging tables, and does so
//! through Crono's hidden support, which is no stable interface.

mod cell;
mod files;
mod output;
mod second_day;
mod staging;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use crono::{Warehouse, pipeline};
use crono_core::project::Project;

/// Fills staging tables, loads a star schema, changes the tables as a second day would, and loads again.
#[derive(Parser)]
#[command(bin_name = "cargo xtask demo")]
struct Options {
    /// Read the staging tables from this folder (Product.csv, ...) instead of the sample
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// An empty database: sqlserver://user:password@host/database, postgres://... or duckdb:PATH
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
    let project = Project::from_text(include_str!("../../../crono.toml"), include_str!("../../../schema.sql"))
        .map_err(anyhow::Error::msg)?;
    let tables = project.catalog.tables();
    // Every file is read first, so that a bad one leaves nothing behind in the database.
    let contents =
        tables.iter().map(|table| files::read(options.data.as_deref(), table)).collect::<Result<Vec<_>>>()?;

    let warehouse = &mut Warehouse::connect(&options.url).await?;
    staging::refuse_existing_tables(warehouse, &project).await?;
    let origin = options.data.map_or("sample data".to_owned(), |folder| folder.display().to_string());
    let rows: usize = contents.iter().map(Vec::len).sum();
    writeln!(out, "Filling {} staging tables with {rows} rows from {origin}.", tables.len())?;
    staging::fill(warehouse, tables, &contents).await?;

    writeln!(out, "\nDay 1: the loads of example-pipeline create and fill their tables.")?;
    load(warehouse, "2025-01-06T02:00:00Z", out).await?;

    writeln!(out, "\nDay 2: the source changes, and the same loads run again.")?;
    for change in second_day::CHANGES {
        warehouse.execute(change.sql).await?;
        writeln!(out, "  - {}", change.story)?;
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
