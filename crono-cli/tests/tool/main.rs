//! Drives the `crono` command as a user would.

mod offline;
mod procedures;
#[path = "../../../tests/support/programs.rs"]
mod programs;
mod snapshots;
mod sources;

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use crono_core::model::Engine;
use libtest_mimic::Arguments;
use programs::{on_engines, without_engine};

fn crono(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_crono"));
    command.args(arguments.split_whitespace()).current_dir(folder).env_remove("CRONO_URL");
    command
}

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn write(folder: &Path, name: &str, text: &str) {
    fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
    fs::write(folder.join(name), text).unwrap();
}

/// Trino has no procedures, defaults or computed columns, and cannot be a source.
const TRANSACTIONAL: [Engine; 3] = [Engine::SqlServer, Engine::DuckDb, Engine::Postgres];

fn main() -> ExitCode {
    let trials = [
        without_engine("init_makes_a_crate_that_checks", offline::init_makes_a_crate_that_checks),
        without_engine("init_overwrites_nothing", offline::init_overwrites_nothing),
        without_engine("check_and_sql_need_no_build", offline::check_and_sql_need_no_build),
        without_engine("check_gives_its_diagnostics_as_json", offline::check_gives_its_diagnostics_as_json),
        on_engines("a_snapshot_compiles_the_example", &Engine::ALL, snapshots::compiles_the_example),
        on_engines("a_snapshot_leaves_out_environments", &Engine::ALL, snapshots::leaves_out_environments),
        on_engines("the_tutorial_works", &Engine::ALL, snapshots::the_tutorial_works),
        on_engines("a_snapshot_has_every_kind_of_object", &TRANSACTIONAL, snapshots::has_every_kind_of_object),
        on_engines("a_snapshot_finds_the_tables_of_views", &Engine::ALL, snapshots::finds_the_tables_of_views),
        on_engines("a_snapshot_keeps_a_users_types", &[Engine::Postgres], snapshots::keeps_the_types_that_a_user_gives),
        on_engines(
            "a_snapshot_is_read_back_in_any_encoding",
            &[Engine::DuckDb, Engine::Postgres],
            snapshots::is_read_back_in_any_encoding,
        ),
        on_engines(
            "a_snapshot_has_only_trusted_keys",
            &[Engine::Postgres],
            snapshots::leaves_out_keys_that_may_have_orphans,
        ),
        on_engines("procedures_are_verified_planned_and_resumed", &TRANSACTIONAL, procedures::are_planned_and_resumed),
        on_engines("procedures_take_turns_at_their_log", &TRANSACTIONAL, procedures::take_turns_at_their_log),
        on_engines("procedures_move_whole_or_not_at_all", &TRANSACTIONAL, procedures::move_whole_or_not_at_all),
        on_engines("procedures_keep_their_declarations", &[Engine::SqlServer], procedures::keep_their_declarations),
        without_engine("a_folder_of_files_is_read_back", sources::a_folder_is_read_back),
        without_engine("a_pattern_gives_one_table", sources::a_pattern_gives_one_table),
        on_engines("a_failure_keeps_the_old_snapshot", &Engine::ALL, snapshots::a_failure_keeps_the_old_one),
        on_engines("a_snapshot_takes_in_other_databases", &[Engine::SqlServer], snapshots::takes_in_other_databases),
        on_engines(
            "a_source_is_written_beside_the_rest",
            &TRANSACTIONAL,
            sources::a_database_is_written_beside_the_rest,
        ),
        without_engine("the_rest_of_the_snapshot_is_no_obstacle", sources::the_rest_of_the_snapshot_is_no_obstacle),
        without_engine("a_bad_file_stops_no_other", sources::a_bad_file_stops_no_other),
        without_engine("files_get_proposed_types", sources::files_get_proposed_types_and_keep_edited_ones),
    ];
    libtest_mimic::run(&Arguments::from_args(), trials.into_iter().flatten().collect()).exit_code()
}
