//! Crono's development commands. `docs/testing.md` describes them.

mod duckdb;
mod postgres;
mod programs;
mod trino;
mod tsql;
mod workspace;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{ExitCode, ExitStatus};

use anyhow::{Context, Result};
use clap::Parser;

use crate::duckdb::Library;
use crate::postgres::Cluster;
use crate::workspace::Workspace;

/// Crono's development commands. Each gets what it needs, and keeps it under the target folder.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Load the example warehouse (`cargo xtask demo --help` lists the options)
    #[command(disable_help_flag = true)]
    Demo {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Time loads and builds (`cargo xtask bench --help` lists the options)
    #[command(disable_help_flag = true)]
    Bench {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Run every test with DuckDB and PostgreSQL and a few with Trino, then check the T-SQL that the tests generated
    Test {
        /// Passed to each test program, such as part of a test's name
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        filter: Vec<OsString>,
    },
    /// Check recorded T-SQL with Microsoft's parser and binder
    Tsql {
        /// A folder of scripts [default: those of the last `cargo xtask test`]
        folder: Option<PathBuf>,
    },
    /// Run a cargo command with DuckDB's library and every engine's feature
    Cargo {
        /// Such as `clippy --all-targets -- -D warnings`
        #[arg(required = true, trailing_var_arg = true)]
        command: Vec<String>,
    },
    /// Remove a throw-away PostgreSQL cluster once the input closes
    #[command(hide = true)]
    KeepCluster { folder: PathBuf },
}

fn main() -> ExitCode {
    run(Task::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(task: Task) -> Result<ExitCode> {
    let workspace = Workspace::locate()?;
    match task {
        Task::Demo { arguments } => demo(&workspace, &arguments),
        Task::Bench { arguments } => bench(&workspace, &arguments),
        Task::Test { filter } => test(&workspace, &filter),
        Task::Tsql { folder } => {
            tsql::check(&workspace, &folder.unwrap_or_else(|| tsql::recording_folder(&workspace)))?;
            Ok(ExitCode::SUCCESS)
        }
        Task::Cargo { command } => {
            let (command, arguments) = command.split_first().context("name a cargo command")?;
            let mut cargo = Library::get(&workspace)?.cargo(&workspace, command)?;
            let _cluster = if command == "test" { Cluster::start_for(&mut cargo, "")? } else { None };
            programs::status(cargo.args(arguments)).map(exit_code)
        }
        Task::KeepCluster { folder } => postgres::keep(folder).map(|()| ExitCode::SUCCESS),
    }
}

fn demo(workspace: &Workspace, arguments: &[OsString]) -> Result<ExitCode> {
    let mut cargo = Library::get(workspace)?.cargo(workspace, "run")?;
    cargo.args(["--package", "example-pipeline"]);
    cargo.args(["--quiet", "--bin", "demo", "--"]).args(arguments.iter().filter(|argument| *argument != "--trino"));
    let wants_trino = arguments.iter().any(|argument| argument == "--trino");
    let cluster = wants_trino.then(|| trino::Cluster::start(workspace, 2)).transpose()?;
    cargo.args(cluster.iter().flat_map(|cluster| ["--url", &cluster.url]));
    eprintln!("Building the demo. The first build takes a few minutes.");
    programs::status(&mut cargo).map(exit_code)
}

fn bench(workspace: &Workspace, arguments: &[OsString]) -> Result<ExitCode> {
    let library = Library::get(workspace)?;
    // The benchmark starts two other programs.
    let binaries = ["--release", "--bin", "bench", "--bin", "pipeline", "--bin", "crono"];
    let built = programs::status(library.cargo(workspace, "build")?.args(binaries))?;
    if !built.success() {
        return Ok(exit_code(built));
    }
    let mut cargo = library.cargo(workspace, "run")?;
    let has_own_server = arguments.iter().any(|argument| argument.to_string_lossy().starts_with("--url"));
    let _cluster = if has_own_server { None } else { Cluster::start_for(&mut cargo, postgres::FOR_BENCHMARKS)? };
    programs::status(cargo.args(["--release", "--quiet", "--bin", "bench", "--"]).args(arguments)).map(exit_code)
}

fn test(workspace: &Workspace, filter: &[OsString]) -> Result<ExitCode> {
    let mut cargo = Library::get(workspace)?.cargo(workspace, "test")?;
    let scripts = tsql::start_recording(workspace)?;
    let cluster = Cluster::start_for(&mut cargo, "")?;
    let trino = trino::Cluster::start_for(workspace, &mut cargo)?;
    let status = programs::status(
        cargo.env("CRONO_TSQL_DIR", &scripts).args(["--workspace", "--no-fail-fast", "--"]).args(filter),
    )?;
    drop((cluster, trino));
    if !status.success() {
        return Ok(exit_code(status));
    }
    if !filter.is_empty() && tsql::scripts_in(&scripts)?.is_empty() {
        println!("T-SQL check: skipped, as the tests that the filter chose generate no T-SQL");
    } else {
        tsql::check(workspace, &scripts)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// A program that a signal ended has no code of its own.
fn exit_code(status: ExitStatus) -> ExitCode {
    status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from)
}
