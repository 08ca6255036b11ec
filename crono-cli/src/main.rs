//! The `crono` command. `docs/tool.md` describes it.

mod check;
mod failure;
mod init;
mod lsp;
mod snapshot;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, CommandFactory, FromArgMatches, Parser};
use crono::__private::{Exit, Output, PlacedLoads, parse_arguments, warn};

use failure::Failure;

/// Starts a Crono pipeline, takes its schema snapshot, and checks its loads
#[derive(Parser)]
#[command(name = "crono", version)]
enum Command {
    /// Make a pipeline crate that builds and runs as it is
    Init(init::Arguments),
    /// Write the schema snapshot from a live database
    Snapshot(snapshot::Arguments),
    /// Check the crate's loads, without compiling Rust
    Check {
        /// Print each error and warning as JSON, on the standard output
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        package: Crate,
    },
    /// Serve an editor over the standard input and output, by the Language Server Protocol
    Lsp {
        /// Some editors pass this flag, which changes nothing
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Print the SQL that the crate's loads send, without compiling Rust
    Sql {
        #[command(flatten)]
        loads: PlacedLoads,
        /// sqlserver, postgres, duckdb or trino [default: the first of `engines` in crono.toml]
        #[arg(long)]
        engine: Option<String>,
        #[command(flatten)]
        package: Crate,
    },
}

#[derive(Args)]
struct Crate {
    /// The crate's folder [default: the nearest with a Cargo.toml or a crono.toml, from here upwards]
    #[arg(long, short = 'C', value_name = "DIR")]
    dir: Option<PathBuf>,
}

impl Crate {
    /// Outside any crate, the working directory.
    fn folder(&self) -> Result<PathBuf, Failure> {
        let here = std::env::current_dir().map_err(|error| Failure::file("read", Path::new("."), &error))?;
        match &self.dir {
            Some(dir) if dir.is_dir() => Ok(dir.clone()),
            Some(dir) => {
                Err(Failure::usage(format!("there is no folder {}", dir.display()), "give `--dir` a crate's folder"))
            }
            None => Ok(nearest_crate(&here).unwrap_or(&here).to_owned()),
        }
    }
}

fn nearest_crate(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| ["Cargo.toml", "crono.toml"].iter().any(|file| folder.join(file).exists()))
}

fn main() -> ExitCode {
    let output = Output::new(false);
    let done = match parse_arguments(Command::command(), Command::from_arg_matches) {
        Ok(Command::Init(arguments)) => init::run(&arguments, &output),
        Ok(Command::Snapshot(arguments)) => snapshot::run(&arguments, &output),
        Ok(Command::Check { json: false, package }) => check::check(&package, &output),
        Ok(Command::Check { json: true, package }) => check::check_as_json(&package, &output),
        Ok(Command::Lsp { .. }) => return lsp::run(),
        Ok(Command::Sql { loads, engine, package }) => check::sql(&package, &loads, engine.as_deref(), &output),
        Err(exit) => return exit.into(),
    };
    let exit = match done {
        Ok(()) => Ok(Exit::Success),
        Err(Failure::Crono(error)) => Err(error),
        Err(Failure::Own(exit, message)) => {
            warn(&format!("error: {message}"));
            Ok(exit)
        }
    };
    output.finish(exit).into()
}
