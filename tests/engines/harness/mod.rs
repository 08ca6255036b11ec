//! Runs each case on each engine.

mod answers;
mod database;
mod evolving;
mod programs;
mod trino;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;
use std::pin::Pin;
use std::process::ExitCode;
use std::{env, fs};

use crono_core::model::Engine;
use libtest_mimic::{Arguments, Completion, Trial};

use crate::faults::watched::record;
pub use database::{Database, counts};
pub use evolving::changes;
pub use programs::select_of;

pub struct Case {
    pub name: &'static str,
    pub run: for<'a> fn(&'a mut Database) -> Pin<Box<dyn Future<Output = ()> + 'a>>,
}

/// Lists a module's cases, each an `async fn(&mut Database)`.
macro_rules! cases {
    ($($case:ident),* $(,)?) => {
        pub const CASES: &[$crate::harness::Case] = &[$($crate::harness::Case {
            name: concat!(module_path!(), "::", stringify!($case)),
            run: |database| Box::pin($case(database)),
        }),*];
    };
}

pub fn main(modules: &[&'static [Case]]) -> ExitCode {
    let mut trials = Vec::new();
    for (engine, url) in crate::servers::engines() {
        let applies = |case: &&Case| {
            let is_only_for = |other: Engine| case.name.contains(&format!("::{}_only::", other.key()));
            Engine::ALL.into_iter().all(|other| other == engine || !is_only_for(other))
        };
        for case in modules.iter().copied().flatten().filter(applies) {
            let name = case.name.replacen("engines", engine.key(), 1);
            let url = url.clone().filter(|_| crate::servers::is_chosen(&name));
            let is_absent = url.is_none();
            let trial = move || {
                Ok(url.map_or_else(|| Completion::ignored_with("the engine is absent"), |url| run(case, engine, &url)))
            };
            trials.push(Trial::ignorable_test(name, trial).with_ignored_flag(is_absent));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn run(case: &Case, engine: Engine, url: &str) -> Completion {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let mut database = runtime.block_on(Database::create(engine, url));
    database.case = case.name;
    let folder = env::var_os("CRONO_TEST_RECORDING").map(PathBuf::from);
    let recording = folder.map(|folder| (folder, runtime.block_on(async { record(&mut database.warehouse) })));
    let outcome = catch_unwind(AssertUnwindSafe(|| runtime.block_on((case.run)(&mut database))));
    if let Some((folder, steps)) = recording {
        let name = case.name.replacen("engines", engine.key(), 1).replace("::", ".");
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(name), steps.lock().unwrap().join("\n\n")).unwrap();
    }
    let skipped = database.skipped.take();
    runtime.block_on(database.remove());
    if let Err(panic) = outcome {
        // A case whose load is a compile error on Trino has nothing to show there.
        let mut lines = panic.downcast_ref::<String>().into_iter().flat_map(|message| message.lines());
        // The macros of this package are not compiled for Trino, since some of them are procedures.
        let start =
            |line: &str| ["Trino cannot", "not compiled for Trino"].into_iter().find_map(|words| line.find(words));
        match lines.find_map(|line| start(line).map(|at| &line[at..])) {
            Some(refusal) => return Completion::ignored_with(refusal),
            None => resume_unwind(panic),
        }
    }
    skipped.map_or(Completion::Completed, Completion::ignored_with)
}
