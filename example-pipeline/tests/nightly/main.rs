//! Drives the nightly program on each engine, as a scheduler would, and reads its tables back.

mod commands;
mod month;
#[path = "../../../tests/support/programs.rs"]
mod programs;
#[cfg(unix)]
mod signals;

use std::process::{Command, ExitCode};

use crono_core::model::Engine;
use libtest_mimic::Arguments;
use programs::{Printed, Site, on_engines, without_engine};
use serde_json::Value;

fn offline(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_example-pipeline"));
    command.args(arguments.split_whitespace()).env_remove("CRONO_URL");
    command.env("CRONO_SOURCE_FILES", concat!(env!("CARGO_MANIFEST_DIR"), "/sample"));
    command
}

fn nightly(site: &Site, arguments: &str) -> Command {
    let mut command = offline(arguments);
    command.env("CRONO_URL", &site.url);
    command
}

fn parsed(printed: Printed) -> Value {
    serde_json::from_str(&printed.out).unwrap()
}

fn main() -> ExitCode {
    let trials = [
        without_engine("commands_that_need_no_database", commands::that_need_no_database),
        without_engine("mistakes_have_their_own_exit_codes", commands::mistakes_have_their_own_exit_codes),
        on_engines("two_nights", &Engine::ALL, commands::two_nights),
        on_engines("a_month", &Engine::ALL, month::a_month),
        on_engines("refusals_and_resuming", &Engine::ALL, commands::refusals_and_resuming),
        on_engines(
            "a_missing_file_is_made_only_by_run",
            &[Engine::DuckDb],
            commands::a_missing_file_is_made_only_by_run,
        ),
        #[cfg(unix)]
        on_engines("signals_roll_back", &[Engine::SqlServer, Engine::DuckDb, Engine::Postgres], signals::roll_back),
    ];
    libtest_mimic::run(&Arguments::from_args(), trials.into_iter().flatten().collect()).exit_code()
}
