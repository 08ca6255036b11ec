//! The engine suite: every case runs on every engine, in a database of its own.
//!
//! DuckDB needs the `duckdb` feature, PostgreSQL the `postgres` feature and `CRONO_TEST_POSTGRES_URL`,
//! and SQL Server `CRONO_TEST_SQLSERVER_URL`. The logins must be able to create databases. Trino needs the
//! `trino` feature and `CRONO_TEST_TRINO_URL`. An engine that is absent shows as ignored.

#[macro_use]
mod harness;
#[path = "../support/servers.rs"]
mod servers;
#[macro_use]
mod sources;
#[path = "../support/tsql.rs"]
mod tsql;

mod adventureworks;
mod captures;
mod cascades;
mod changes;
mod collations;
mod constructs;
mod corpus;
mod dimensions;
mod drift;
mod evolution;
mod expressions;
mod faults;
mod fine_times;
mod functions;
mod guards;
mod hazards;
mod joins;
mod known_keys;
mod lengths;
mod macros;
mod miscounts;
mod open_ends;
mod options;
mod pipeline;
mod postgres_only;
mod procedures;
mod programs;
mod properties;
mod queries;
mod reloads;
mod routes;
mod settings;
mod shortcuts;
mod shorthands;
mod soundness;
mod standard;
mod strategies;
mod surroundings;
mod trino_only;
mod typed_rows;
mod untrusted_keys;
mod upkeep;
mod views;
mod warehouse;
mod watermarks;
mod widening;

fn main() -> std::process::ExitCode {
    if let Some(exit) = faults::kills::play_victim() {
        return exit;
    }
    harness::main(&[
        adventureworks::CASES,
        captures::CASES,
        cascades::CASES,
        changes::leftovers::CASES,
        changes::random::CASES,
        changes::reasons::CASES,
        changes::rivals::CASES,
        changes::shapes::CASES,
        collations::CASES,
        constructs::CASES,
        dimensions::adoption::CASES,
        dimensions::feeds::CASES,
        dimensions::groups::CASES,
        dimensions::members::CASES,
        dimensions::memory::CASES,
        dimensions::pipelines::CASES,
        dimensions::timelines::CASES,
        drift::CASES,
        evolution::CASES,
        expressions::CASES,
        faults::cuts::CASES,
        faults::kills::CASES,
        faults::retries::CASES,
        faults::rivals::CASES,
        faults::sources::CASES,
        faults::steps::CASES,
        faults::waits::CASES,
        fine_times::CASES,
        guards::CASES,
        hazards::CASES,
        joins::CASES,
        known_keys::CASES,
        lengths::CASES,
        macros::CASES,
        corpus::CASES,
        functions::CASES,
        open_ends::CASES,
        miscounts::CASES,
        options::CASES,
        pipeline::aliases::CASES,
        pipeline::backfills::CASES,
        pipeline::cursors::CASES,
        pipeline::data_tests::CASES,
        pipeline::environments::CASES,
        pipeline::order::CASES,
        pipeline::own_views::CASES,
        pipeline::plans::CASES,
        pipeline::records::CASES,
        pipeline::renames::CASES,
        pipeline::resumes::CASES,
        pipeline::runs::CASES,
        postgres_only::logins::CASES,
        postgres_only::names::CASES,
        postgres_only::rights::CASES,
        postgres_only::sessions::CASES,
        postgres_only::statements::CASES,
        postgres_only::types::CASES,
        postgres_only::versions::CASES,
        procedures::failures::CASES,
        procedures::playing::cases(),
        programs::CASES,
        properties::CASES,
        properties::events::CASES,
        properties::pipelines::CASES,
        queries::CASES,
        reloads::CASES,
        routes::CASES,
        settings::CASES,
        shortcuts::CASES,
        shorthands::CASES,
        soundness::absence::CASES,
        soundness::bounds::CASES,
        soundness::objections::CASES,
        soundness::rereads::CASES,
        soundness::sharing::CASES,
        soundness::volatility::CASES,
        sources::dated_files::CASES,
        sources::files::CASES,
        sources::filters::CASES,
        sources::loads::CASES,
        sources::new_files::CASES,
        sources::values::CASES,
        standard::CASES,
        surroundings::CASES,
        trino_only::CASES,
        trino_only::tables::CASES,
        typed_rows::CASES,
        strategies::CASES,
        untrusted_keys::CASES,
        upkeep::CASES,
        views::CASES,
        warehouse::CASES,
        watermarks::CASES,
        widening::CASES,
    ])
}
