//! Plays each script through Crono. On a T-SQL engine it is then played again with its twin, a real stored
//! procedure of the same text, which must leave the same tables after every run.

use crono::pipeline::{Options, Pipeline};
use crono::{__private as internals, Error, LoadReport};
use crono_core::model::{Engine, Table, listed};

use super::script::{self, Arguments, Ending, Script, Step};
use crate::faults::fixture::assert_no_work_table;
use crate::faults::watched::record;
use crate::harness::{Case, Database};
use crate::routes::left_out_of;
use crate::sources::Folder;

/// Returns a case for each script.
pub fn cases() -> &'static [Case] {
    let case = |name| Case { name: format!("engines::procedures::{name}").leak(), run: |db| Box::pin(play(db)) };
    script::names().into_iter().map(case).collect::<Vec<_>>().leak()
}

async fn play(db: &mut Database) {
    if db.skips_on(&[Engine::Trino], "a procedure is a compile error on Trino") {
        return;
    }
    let script = Script::read(db.case.rsplit("::").next().unwrap());
    let engine = if db.is_babelfish().await { "babelfish" } else { db.engine.key() };
    if let Some((_, reason)) = script.exclusions.iter().find(|(engines, _)| engines.contains(engine)) {
        db.skipped = Some(reason.clone().leak());
        return;
    }
    db.engines.retain(|engine| script.exclusions.iter().all(|(engines, _)| !engines.contains(engine.key())));
    let has_files = script.steps.iter().any(|(_, step)| matches!(step, Step::File { .. }));
    let folder = has_files.then(|| Folder::beside(db));
    let tables = db.create_tables(&script.tables).await;
    db.declare(&script.declarations);
    for helper in &script.helpers {
        db.declare(&format!("GO\n{helper}\nGO"));
        db.execute(helper).await;
    }

    let mut player = Player { db, script: &script, tables, folder, faults: Vec::new() };
    let states = player.play_load().await;
    if player.db.engine == Engine::SqlServer && script.reason_for_no_twin.is_none() {
        player.play_twin(states).await;
    }
    assert!(player.faults.is_empty(), "\n{}", player.faults.join("\n"));
}

struct Player<'a> {
    db: &'a mut Database,
    script: &'a Script,
    tables: Vec<Table>,
    folder: Option<Folder>,
    faults: Vec<String>,
}

impl Player<'_> {
    /// Returns the rows of all tables after each run.
    async fn play_load(&mut self) -> Vec<Vec<String>> {
        let pipeline = self.db.pipeline(&[("procedure", &self.script.procedure)]);
        let mut warehouse = self.db.warehouse.try_clone().await.unwrap();
        let (sent, mut states) = (record(&mut warehouse), Vec::new());
        for &(line, ref step) in &self.script.steps {
            match step {
                Step::Run { arguments, ending } => {
                    let mut run = pipeline.run(&mut warehouse, &options(arguments)).await.unwrap();
                    let load = run.loads.remove(0);
                    self.check_ending(line, ending, load.report.ok_or_else(|| load.error.unwrap()));
                    assert_no_work_table(&mut warehouse).await;
                    states.push(self.state().await);
                }
                Step::Plan { arguments, counts } => {
                    let before = self.state().await;
                    let plan = pipeline.plan(&mut warehouse, &options(arguments)).await.unwrap().remove(0);
                    let found = plan.changes.map(|it| format!("+{} ~{} -{}", it.inserted, it.updated, it.deleted));
                    let found = found.unwrap_or_else(|| if plan.error.is_some() { "fails" } else { "none" }.to_owned());
                    self.compare(line, &[found], std::slice::from_ref(counts));
                    let after = self.state().await;
                    self.compare(line, &after, &before);
                }
                Step::Rows { query, rows } => {
                    let found = self.db.rows(query).await;
                    self.compare(line, &sorted(found), &sorted(rows.clone()));
                }
                _ => self.prepare(step).await,
            }
        }
        self.check_listing(&pipeline, &sent.lock().unwrap());
        states
    }

    async fn play_twin(&mut self, states: Vec<Vec<String>>) {
        for table in self.tables.iter().rev() {
            self.db.execute(&format!("DROP TABLE {}", table.name)).await;
        }
        for table in &self.tables {
            internals::create_table(&mut self.db.warehouse, table).await.unwrap();
        }
        let mut batches = self.script.procedure.split("\nGO");
        let definition = batches.find(|batch| batch.contains("CREATE PROC")).expect("a twin needs a heading");
        let name = definition.split_once("CREATE PROC").unwrap().1.split_whitespace().nth(1).unwrap();
        self.db.execute(definition).await;
        let mut states = states.into_iter();
        for &(line, ref step) in &self.script.steps {
            let Step::Run { arguments, ending } = step else {
                self.prepare(step).await;
                continue;
            };
            let arguments = listed(arguments.iter().map(|(name, value)| format!("@{name} = '{value}'")));
            // A connection of its own keeps the procedure's options and any open transaction from the later steps.
            let mut caller = self.db.warehouse.try_clone().await.unwrap();
            let outcome = caller.execute(&format!("EXEC {name} {arguments}")).await;
            drop(caller);
            // A procedure whose `CATCH` block raises nothing ends well, where Crono still reports the failure.
            if let (Err(error), Ending::Success { .. }) = (outcome, ending) {
                self.faults.push(format!("line {line}: the twin failed: {error}"));
            }
            let (twin, load) = (self.state().await, states.next().unwrap());
            if twin != load {
                self.faults.push(format!("line {line}: the twin left {twin:?}\n  and Crono left {load:?}"));
            }
        }
    }

    async fn prepare(&mut self, step: &Step) {
        match step {
            Step::Execute(sql) => self.db.execute(sql).await,
            Step::Fill { table, rows } => self.db.fill(table, rows).await,
            Step::File { name, contents } => self.folder.as_ref().unwrap().add(name, contents),
            Step::Run { .. } | Step::Plan { .. } | Step::Rows { .. } => {}
        }
    }

    async fn state(&mut self) -> Vec<String> {
        let mut state = Vec::new();
        for Table { name, .. } in &self.tables {
            let rows = self.db.rows(&format!("SELECT * FROM {name}")).await;
            state.push(format!("{name}: {}", sorted(rows).join("; ")));
        }
        state
    }

    fn check_ending(&mut self, line: usize, ending: &Ending, outcome: Result<LoadReport, Error>) {
        match (ending, outcome) {
            (Ending::Success { report }, Ok(_)) if report.is_empty() => {}
            (Ending::Success { report }, Ok(found)) => self.compare(line, &lines_of(&found), report),
            (Ending::Failure { parts }, Err(error)) if parts.iter().all(|part| error.to_string().contains(part)) => {}
            (_, Ok(_)) => self.faults.push(format!("line {line}: the run succeeded")),
            (_, Err(error)) => self.faults.push(format!("line {line}: {error}")),
        }
    }

    fn check_listing(&mut self, pipeline: &Pipeline, sent: &[String]) {
        let printed = pipeline.sql(Some(self.db.engine.key()), &Options::new()).unwrap().remove(0).sql;
        self.faults.extend(left_out_of(&printed, sent).into_iter().map(|sql| format!("`sql` leaves out: {sql}")));
    }

    fn compare(&mut self, line: usize, found: &[String], expected: &[String]) {
        if found != expected {
            self.faults.push(format!("line {line}: found {}\n  and not {}", found.join("; "), expected.join("; ")));
        }
    }
}

fn options(arguments: &Arguments) -> Options {
    arguments.iter().fold(Options::new().jobs(1), |options, (name, value)| options.param(name, value))
}

/// Returns a line for each table that has changed, and then for each message. It checks the totals too.
fn lines_of(report: &LoadReport) -> Vec<String> {
    let counts = report.tables.iter().map(|table| [table.inserted, table.updated, table.deleted]);
    let totals = counts.fold([0; 3], |sums, counts| [0, 1, 2].map(|at| sums[at] + counts[at]));
    assert_eq!(totals, [report.inserted, report.updated, report.deleted]);
    let changed = report.tables.iter().filter(|table| table.inserted + table.updated + table.deleted > 0);
    let tables = changed.map(|it| format!("{} +{} ~{} -{}", it.table, it.inserted, it.updated, it.deleted));
    let messages = report.messages.iter().map(|message| format!("printed: {message}"));
    sorted(tables.collect()).into_iter().chain(messages).collect()
}

fn sorted(mut rows: Vec<String>) -> Vec<String> {
    rows.sort();
    rows
}
