//! Loads that could end in a wrong table without an error. Each gets the right rows or an objection,
//! and its sound twin draws nothing.

pub mod absence;
pub mod bounds;
pub mod objections;
pub mod rereads;
pub mod sharing;
pub mod volatility;

use crono::{Error, LoadReport};
use crono_core::compile::{Compiler, Definition, Outcome};
use crono_core::model::{CompiledLoad, Parameter};

use crate::harness::Database;

const TABLES: &str = "
    CREATE TABLE src.Person (Id int NOT NULL, City nvarchar(20), Tier int);
    CREATE TABLE src.Crm (Id int NOT NULL, Phone nvarchar(20));
    CREATE TABLE src.North (Id int NOT NULL, Seq int);
    CREATE TABLE src.South (Id int NOT NULL, Seq int);
    CREATE TABLE src.Sale (Id int NOT NULL, Day date, Seen datetime2(6), Seq int, Code nvarchar(10), Qty int);
    CREATE TABLE src.Event (Id int NOT NULL PRIMARY KEY, Seen datetime2(6) NOT NULL, Seq int NOT NULL, Weight float);";

const SALES: &str =
    "(1, '2026-03-01', '2026-03-01T09:00:00', 1, '9', 5), (2, '2026-03-02', '2026-03-02T09:00:00', 2, '8', 5)";
const ADD_NEXT_DAY: &str = "INSERT INTO src.Sale VALUES (3, '2026-03-03', '2026-03-03T09:00:00', 3, '10', 5)";
const ADD_SAME_DAY: &str = "INSERT INTO src.Sale VALUES (4, '2026-03-02', '2026-03-02T10:00:00', 4, '11', 1)";

/// A series of trials in one database. Each starts from the same sources, and has its own `mart` schema.
struct Trials<'a> {
    db: &'a mut Database,
    number: usize,
    parameters: Vec<Parameter>,
    texts: Vec<String>,
    loads: Vec<CompiledLoad>,
}

impl<'a> Trials<'a> {
    async fn new(db: &'a mut Database) -> Self {
        db.create_tables(TABLES).await;
        Self { db, number: 0, parameters: Vec::new(), texts: Vec::new(), loads: Vec::new() }
    }

    fn placed(&self, text: &str) -> String {
        text.replace("mart.", &format!("mart{}.", self.number))
    }

    fn outcomes(&self, texts: &[&str]) -> Vec<Outcome> {
        let (project, texts) = (self.db.project(), texts.iter().map(|text| self.placed(text)).collect::<Vec<_>>());
        let mut compiler = Compiler::new(&project);
        texts.iter().for_each(|text| compiler.foresee(text));
        let compile = |(name, text)| compiler.compile(Definition { name, text, parameters: &self.parameters });
        ["a", "b", "c"].into_iter().zip(texts.iter().map(String::as_str)).map(compile).collect()
    }

    fn diagnostics(&self, texts: &[&str]) -> Vec<String> {
        let diagnostics = self.outcomes(texts).into_iter().flat_map(|outcome| outcome.diagnostics);
        diagnostics.map(|it| format!("{}: {}", if it.is_error() { "error" } else { "warning" }, it.text())).collect()
    }

    /// The loads must draw one diagnostic, which has each of the `|`-separated parts, and none once the last
    /// load has the `ALLOW` that its help names.
    #[track_caller]
    fn objects(&self, texts: &[&str], parts: &str) {
        let found = self.diagnostics(texts);
        assert!(
            matches!(&found[..], [only] if parts.split('|').all(|part| only.contains(part))),
            "{texts:?}\n{found:#?}"
        );
        let allowed = format!("{} {}", found[0].rsplit('`').nth(1).unwrap(), texts[texts.len() - 1]);
        let texts = [&texts[..texts.len() - 1], &[allowed.as_str()]].concat();
        assert_eq!(self.diagnostics(&texts), [""; 0], "{texts:?}");
    }

    /// Starts the next trial with loads that must draw nothing, and runs them.
    async fn start(&mut self, texts: &[&str]) {
        self.number += 1;
        for (table, rows) in [
            ("src.Person", "(1, 'Lyon', 1), (2, 'Oslo', 2)"),
            ("src.Crm", "(1, '555'), (2, '777')"),
            ("src.North", "(1, 100)"),
            ("src.South", "(2, 7)"),
            ("src.Sale", SALES),
            ("src.Event", "(1, '2026-03-01T09:00:00', 1, 0.5), (2, '2026-03-02T09:00:00', 2, 0.25)"),
        ] {
            self.db.fill(table, rows).await;
        }
        self.edit(texts);
        self.run().await;
    }

    /// Replaces the loads of this trial.
    fn edit(&mut self, texts: &[&str]) {
        assert_eq!(self.diagnostics(texts), [""; 0], "{texts:?}");
        self.texts = texts.iter().map(|&text| text.to_owned()).collect();
        self.loads = self.outcomes(texts).into_iter().map(|outcome| outcome.load.unwrap()).collect();
        crate::tsql::record(&self.db.project(), &self.loads);
    }

    async fn try_run(&mut self) -> Result<Vec<LoadReport>, Error> {
        let mut reports = Vec::new();
        for load in &self.loads {
            reports.push(self.db.try_run(load, &[]).await?);
        }
        Ok(reports)
    }

    async fn run(&mut self) -> Vec<LoadReport> {
        self.try_run().await.unwrap_or_else(|error| panic!("{:?}\n{error}", self.texts))
    }

    /// Changes the sources and runs the loads. A second run must then change nothing.
    async fn after(&mut self, changes: &[&str]) {
        for change in changes {
            self.db.execute(&self.placed(change)).await;
        }
        assert!(self.run().await.iter().all(|report| warnings_beyond_edit(report).is_empty()), "{:?}", self.texts);
        let changed: Vec<u64> = self.run().await.iter().map(|it| it.inserted + it.updated + it.deleted).collect();
        assert_eq!(changed, vec![0; changed.len()], "{:?}", self.texts);
    }

    async fn expect(&mut self, query: &str, rows: &[&str]) {
        assert_eq!(self.db.rows(&self.placed(query)).await, rows, "{:?}", self.texts);
    }
}

/// A load under the plain watermark `@hi` of one of its columns.
fn since(column: &str, load: &str) -> String {
    format!("DECLARE @hi int = (SELECT max({column}) FROM mart.W) {load}")
}

/// The first run after any edit of a load with a watermark warns of its older rows.
fn warnings_beyond_edit(report: &LoadReport) -> Vec<String> {
    report.warnings.iter().map(ToString::to_string).filter(|warning| !warning.contains("not recomputed")).collect()
}
