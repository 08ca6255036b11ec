//! Drives the demo as a user would, and reads its tables back.

mod runs;
mod scratch;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

macro_rules! trials {
    ($is_ignored:expr => $($case:path),+ $(,)?) => {
        [$(Trial::test(stringify!($case), || {
            $case();
            Ok(())
        })
        .with_ignored_flag($is_ignored)),+]
    };
}

fn main() -> ExitCode {
    let lacks_duckdb = !cfg!(feature = "duckdb");
    // In CI the case runs regardless, so that missing data fails it.
    let lacks_data = !runs::adventureworks_folder().is_dir() && std::env::var_os("CI").is_none();

    let mut trials = Vec::new();
    trials.extend(trials![lacks_duckdb =>
        runs::sample_in_memory,
        runs::sample_read_back,
        runs::files_as_a_spreadsheet_saves_them,
        runs::a_bad_file_leaves_nothing_behind,
        runs::second_run_is_refused,
        runs::existing_target_is_left_alone,
    ]);
    trials.extend(trials![lacks_duckdb || lacks_data => runs::adventureworks]);
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
