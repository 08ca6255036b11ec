//! The commands and their flags.

use std::path::PathBuf;

use chrono::{DateTime, Utc};
use clap::{ArgMatches, Args, Parser, Subcommand, ValueEnum};

use super::Exit;
use crate::pipeline::{GraphFormat, Options, instant};

const EXIT_CODES: &str = "\
Exit codes: 0 success, 1 a statement failed, 2 usage, 3 connection, 4 data refused, 5 schema,
6 time-out, 7 commit unknown, 130 or 143 interrupted.";

/// Loads a warehouse, and shows what its loads do
#[derive(Parser)]
#[command(after_help = EXIT_CODES)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON document in place of text
    #[arg(long, global = true, display_order = 100)]
    pub json: bool,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Args)]
#[command(next_help_heading = "Connection")]
pub(super) struct Connection {
    /// sqlserver://user:password@host/database, an ADO.NET string, postgres://..., trino://... or duckdb:PATH
    #[arg(long, global = true, env = "CRONO_URL", hide_env_values = true)]
    pub url: Option<String>,
    /// Where a source of crono.toml is: a connection string, or a folder of CSV files [env: CRONO_SOURCE_<NAME>]
    #[arg(long = "source", global = true, value_name = "NAME=PLACE", value_parser = setting)]
    pub sources: Vec<(String, String)>,
    /// Cancel a load that takes longer than this
    #[arg(long, global = true, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    pub timeout: Option<u64>,
    /// Wait at most this long for a lock [default: 3600]
    #[arg(long, global = true, value_name = "SECONDS")]
    pub lock_timeout: Option<u64>,
    /// How often a load starts again after a deadlock or a transient error [default: 6]
    #[arg(long, global = true, value_name = "N")]
    pub retries: Option<u32>,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Run the loads, each after those that it depends on
    Run {
        #[command(flatten)]
        run: RunFlags,
        /// How many loads run at a time [default: 4; on DuckDB always 1]
        #[arg(long, short, value_name = "N")]
        jobs: Option<usize>,
    },
    /// Show what a run would change, and change nothing
    Plan {
        #[command(flatten)]
        run: RunFlags,
    },
    /// Print the SQL that the loads send, with no connection
    Sql {
        #[command(flatten)]
        loads: PlacedLoads,
        /// sqlserver, postgres, duckdb or trino [default: the first of `engines` in crono.toml]
        #[arg(long)]
        engine: Option<String>,
    },
    /// List the loads, in order
    List {
        #[command(flatten)]
        loads: Loads,
    },
    /// Show which loads follow which
    Graph {
        #[command(flatten)]
        loads: Loads,
        #[arg(long, value_enum, default_value = "text")]
        format: Format,
    },
    /// Show the control table, newest first
    History {
        #[command(flatten)]
        loads: Loads,
        /// Show the control table of this environment
        #[arg(long, value_name = "NAME")]
        env: Option<String>,
        /// How many rows
        #[arg(long, short = 'n', value_name = "N", default_value = "50")]
        limit: usize,
    },
    /// Check the database against what this program was built for
    Verify {
        #[command(flatten)]
        loads: PlacedLoads,
    },
    /// Show how the tables of an environment differ from production's
    #[command(mut_arg("env", |env| env.required(true)))]
    Diff {
        #[command(flatten)]
        loads: PlacedLoads,
    },
    /// Drop all that runs have made in an environment
    Drop {
        /// The environment
        #[arg(long, value_name = "NAME")]
        env: String,
    },
    /// On Trino, compact the tables and expire their old snapshots
    Upkeep {
        #[command(flatten)]
        loads: PlacedLoads,
        /// Keep the snapshots of this many days
        #[arg(long, value_name = "N", default_value = "7", value_parser = clap::value_parser!(u16).range(1..))]
        keep_days: u16,
    },
    /// Write an HTML page of the pipeline, its tables and where each column comes from
    Docs {
        /// Write it to this file, in place of the standard output
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
}

#[derive(Args)]
pub(super) struct Loads {
    /// A load's name, a schema.table or a folder/, with * and ? as wildcards. +name adds the loads upstream, and name+ those downstream [default: every load]
    #[arg(value_name = "SELECTOR")]
    selectors: Vec<String>,
    /// Leave out these loads
    #[arg(long = "exclude", value_name = "SELECTOR")]
    exclusions: Vec<String>,
}

/// Loads, and where their tables are.
#[derive(Args)]
pub struct PlacedLoads {
    #[command(flatten)]
    loads: Loads,
    /// Move the tables of an alias of crono.toml, as in erp=database.schema
    #[arg(long = "alias", value_name = "NAME=PLACE", value_parser = setting)]
    aliases: Vec<(String, String)>,
    /// Keep the targets in schemas that end in _NAME, and write nothing to production
    #[arg(long, value_name = "NAME")]
    env: Option<String>,
}

#[derive(Args)]
pub(super) struct RunFlags {
    #[command(flatten)]
    loads: PlacedLoads,
    /// Only what the runs with the same --alias have left, with their --param and --as-of
    #[arg(long)]
    resume: bool,
    /// Run the loads as if their watermarks were empty
    #[arg(long)]
    full_refresh: bool,
    /// Correct the current versions of each history in place, and start none
    #[arg(long)]
    restate: bool,
    /// Give a value to the loads that have this parameter
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = setting)]
    parameters: Vec<(String, String)>,
    /// Fix the loads' clock, as in 2026-01-31 or 2026-01-31T02:00:00+01:00 [default offset: UTC]
    #[arg(long, value_name = "TIME", value_parser = as_of)]
    as_of: Option<DateTime<Utc>>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Format {
    Text,
    Mermaid,
    Dot,
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write a name, `=` and its value")?;
    Ok((name.to_owned(), value.to_owned()))
}

fn as_of(text: &str) -> Result<DateTime<Utc>, &'static str> {
    instant(text).map(|instant| instant.to_utc()).ok_or("write it like 2026-01-31 or 2026-01-31T02:00:00+01:00")
}

/// Prints the help or the mistake itself, without any connection string that was put in a wrong place.
pub fn parse<T>(command: clap::Command, read: fn(&ArgMatches) -> Result<T, clap::Error>) -> Result<T, Exit> {
    let error = match command.try_get_matches().and_then(|matches| read(&matches)) {
        Ok(arguments) => return Ok(arguments),
        Err(error) => error,
    };
    let words = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
    let is_secret =
        |word: &String| word.contains("://") || ["password", "pwd"].iter().any(|key| word.to_lowercase().contains(key));
    let message = error.to_string();
    let hidden = words.skip(1).filter(is_secret).fold(message.clone(), |message, word| {
        let value = word.strip_prefix("--").and_then(|flag| flag.split_once('=')).map_or(&*word, |(_, value)| value);
        message.replace(value, "...")
    });
    if hidden == message || !error.use_stderr() {
        drop(error.print())
    } else {
        super::output::warn(hidden.trim_end())
    }
    Err(if error.use_stderr() { Exit::Usage } else { Exit::Success })
}

impl Command {
    pub fn options(&self) -> Options {
        match self {
            Self::Run { run, jobs: Some(jobs) } => run.options().jobs(*jobs),
            Self::Run { run, jobs: None } | Self::Plan { run } => run.options(),
            Self::Sql { loads, .. } | Self::Verify { loads } | Self::Upkeep { loads, .. } | Self::Diff { loads } => {
                loads.options()
            }
            Self::List { loads } | Self::Graph { loads, .. } => loads.options(),
            Self::History { loads, env, .. } => env.iter().fold(loads.options(), Options::env),
            Self::Drop { env } => Options::new().env(env),
            Self::Docs { .. } => Options::new(),
        }
    }
}

impl Loads {
    fn options(&self) -> Options {
        self.exclusions.iter().fold(self.selectors.iter().fold(Options::new(), Options::select), Options::exclude)
    }
}

impl PlacedLoads {
    /// Returns these arguments as the library's options.
    pub fn options(&self) -> Options {
        let options = self.env.iter().fold(self.loads.options(), Options::env);
        self.aliases.iter().fold(options, |options, (name, place)| options.alias(name, place))
    }
}

impl RunFlags {
    fn options(&self) -> Options {
        let options =
            self.parameters.iter().fold(self.loads.options(), |options, (name, value)| options.param(name, value));
        let options = self.as_of.into_iter().fold(options, Options::as_of);
        let flags = [
            (self.resume, Options::resume as fn(Options) -> Options),
            (self.full_refresh, Options::full_refresh),
            (self.restate, Options::restate),
        ];
        flags.into_iter().fold(options, |options, (is_given, apply)| if is_given { apply(options) } else { options })
    }
}

impl From<Format> for GraphFormat {
    fn from(format: Format) -> Self {
        match format {
            Format::Text => Self::Text,
            Format::Mermaid => Self::Mermaid,
            Format::Dot => Self::Dot,
        }
    }
}
