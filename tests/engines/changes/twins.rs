//! Three inputs with their loads, a load that follows them, and its twin that always loads in full.

use crono::chrono::{TimeDelta, TimeZone, Utc};
use crono::{ChangesOnly, Error, LoadReport};
use crono_core::model::CompiledLoad;

use crate::harness::Database;

/// Each input is a table of `src`, and its copy in `ods`. The copy of `H` is a history.
pub const INPUTS: [&str; 3] = ["P", "Q", "H"];

pub const WRITERS: [&str; 3] = [
    "MERGE CLONE ods.P ALLOW EMPTY SELECT #K, A, B, T FROM src.P",
    "MERGE CLONE ods.Q ALLOW EMPTY SELECT #K, A, B, T FROM src.Q",
    "MERGE HISTORY ods.H CLOSE ABSENT ALLOW EMPTY SELECT #K, A, B, T FROM src.H",
];

pub struct Twins {
    pub writers: [CompiledLoad; 3],
    pub short: CompiledLoad,
    pub full: CompiledLoad,
    text: String,
    minutes: i64,
}

pub async fn create_sources(db: &mut Database) {
    for input in INPUTS {
        db.create_tables(&format!("CREATE TABLE src.{input} (K int NOT NULL, A int, B int, T varchar(5))")).await;
    }
}

/// `text` has `TARGET` in the place of the table and the option.
pub fn both(text: &str) -> [String; 2] {
    ["dwh.Short CHANGES ONLY", "dwh.Whole"].map(|target| text.replace("TARGET", target))
}

/// Returns why the run was full, or None if it followed the changes.
pub fn reason(report: &LoadReport) -> Option<&str> {
    match report.changes_only.as_ref().expect("the report should say how much was read") {
        ChangesOnly::Full { reason } => Some(reason),
        _ => None,
    }
}

pub async fn sorted_rows(db: &mut Database, table: &str) -> Vec<String> {
    let mut rows = db.rows(&format!("SELECT * FROM {table}")).await;
    rows.sort();
    rows
}

impl Twins {
    pub fn compile(db: &Database, text: &str) -> Self {
        let [own, other] = both(text);
        let [p, q, h, short, full] = db.compile_all([WRITERS[0], WRITERS[1], WRITERS[2], &own, &other], &[]);
        Self { writers: [p, q, h], short, full, text: own, minutes: 0 }
    }

    /// Fills each input with three rows, and runs every load once.
    pub async fn start(db: &mut Database, text: &str) -> Self {
        create_sources(db).await;
        let mut twins = Self::compile(db, text);
        for input in 0..INPUTS.len() {
            twins.fill(db, input, "(1, 1, 10, 'x'), (2, 1, 20, 'y'), (3, 2, 30, 'z')").await;
        }
        twins.load_in_full(db, "first run").await;
        twins
    }

    /// Moves the clock on. Twins run at the same time, so their audit columns and periods can be compared too.
    pub fn tick(&mut self, db: &mut Database) {
        self.minutes += 1;
        db.warehouse.set_as_of(Utc.with_ymd_and_hms(2026, 1, 1, 0, 0, 0).unwrap() + TimeDelta::minutes(self.minutes));
    }

    pub async fn write(&mut self, db: &mut Database, input: usize) {
        self.tick(db);
        db.run(&self.writers[input]).await;
    }

    pub async fn fill(&mut self, db: &mut Database, input: usize, rows: &str) {
        db.fill(&format!("src.{}", INPUTS[input]), rows).await;
        self.write(db, input).await;
    }

    /// Changes the sources, and runs the loads of those that the statement names.
    pub async fn change(&mut self, db: &mut Database, sql: &str) {
        db.execute(sql).await;
        for input in (0..INPUTS.len()).filter(|&at| sql.contains(&format!("src.{}", INPUTS[at]))) {
            self.write(db, input).await;
        }
    }

    /// Runs both, and requires the same counts or the same refusal, and the same rows.
    pub async fn run(&mut self, db: &mut Database) -> Result<LoadReport, Error> {
        self.tick(db);
        let (short, full) = (db.try_run(&self.short, &[]).await, db.try_run(&self.full, &[]).await);
        let [own, other] = [&short, &full].map(|outcome| match outcome {
            Ok(it) => format!("{:?} of {:?} rows", [it.inserted, it.updated, it.deleted], it.target_rows),
            Err(error) => error.details().cause().replace("dwh.Whole", "dwh.Short"),
        });
        assert_eq!(own, other, "{}\n{short:?}", self.text);
        if let Ok(report) = &short {
            assert_eq!(sorted_rows(db, "dwh.Short").await, sorted_rows(db, "dwh.Whole").await, "{}", self.text);
            assert!(reason(report).is_none_or(|it| !it.contains("has failed")), "{}\n{report:?}", self.text);
        }
        short
    }

    /// Runs both, and returns the report of a run that has followed the changes.
    pub async fn follow(&mut self, db: &mut Database) -> LoadReport {
        let report = self.run(db).await.unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(reason(&report), None, "{}", self.text);
        report
    }

    /// Runs both, and requires a full run whose reason has these words. The next run must follow the changes again.
    pub async fn load_in_full(&mut self, db: &mut Database, words: &str) {
        let report = self.run(db).await.unwrap_or_else(|error| panic!("{error}"));
        assert!(reason(&report).is_some_and(|it| it.contains(words)), "expected `{words}` in {report:?}");
        assert_eq!(self.follow(db).await.source_rows, Some(0));
    }
}
