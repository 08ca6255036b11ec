//! Runs one pipeline over changing sources, beside the model.

use std::collections::{BTreeMap, BTreeSet};

use crono::Error;
use crono::pipeline::{Options, Pipeline, Status};

use super::load::{Load, Query, Verb};
use super::model::{Model, Row};
use super::sources::{self, Source};
use super::text;
use crate::harness::Database;
use crate::properties::dice::Dice;

const DAYS: usize = 3;

pub struct Trial<'a> {
    db: &'a mut Database,
    loads: &'a [Load],
    pipeline: &'a Pipeline,
    model: Model,
    /// The versions that were once current, which a table with history must keep.
    versions: BTreeMap<&'static str, BTreeSet<String>>,
    /// What has been done so far, for a failure's message.
    pub steps: Vec<String>,
    pub refusals: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Sources {
    Changed,
    Unchanged,
}

impl<'a> Trial<'a> {
    pub fn new(db: &'a mut Database, loads: &'a [Load], pipeline: &'a Pipeline) -> Self {
        Self { db, loads, pipeline, model: Model::default(), versions: BTreeMap::new(), steps: Vec::new(), refusals: 0 }
    }

    /// Returns the first difference from the model as an error.
    pub async fn follow(&mut self, dice: &mut Dice) -> Result<(), String> {
        let mut sources = Source::all(dice);
        sources.retain(|source| self.loads.iter().any(|load| load.source == source.table));
        let repeated_day = dice.below(DAYS);
        for day in 0..DAYS {
            for source in &mut sources {
                source.change(dice, self.model.table(source.table));
                let rows = sources::values(self.model.table(source.table));
                self.db.fill(source.table, &rows).await;
                self.steps.push(format!("fill {} with {rows}", source.table));
            }
            self.run(Sources::Changed).await?;
            if day == repeated_day {
                self.run(Sources::Unchanged).await?;
            }
        }
        Ok(())
    }

    pub async fn clean_up(&mut self) {
        for table in self.targets() {
            let verb = if table.starts_with("mart.") { "DROP TABLE IF EXISTS" } else { "DELETE FROM" };
            self.db.execute(&format!("{verb} {table}")).await;
        }
    }

    fn targets(&self) -> BTreeSet<&'static str> {
        self.loads.iter().map(|load| load.target).collect()
    }

    fn writers(&self, table: &'static str) -> impl Iterator<Item = &'a Load> + use<'a> {
        self.loads.iter().filter(move |load| load.target == table)
    }

    async fn run(&mut self, sources: Sources) -> Result<(), String> {
        self.steps.push("run".to_owned());
        let report = self.pipeline.run(&mut self.db.warehouse, &Options::new().jobs(1)).await.unwrap();
        let outcome = |at| report.loads.iter().find(|outcome| outcome.name == text::name(self.loads, at)).unwrap();
        let failures = (0..self.loads.len()).filter(|&at| outcome(at).status == Status::Failed);
        let stopped: Vec<_> = failures.map(|at| self.loads[at].target).collect();
        for (at, load) in self.loads.iter().enumerate() {
            let (outcome, must_wait) = (outcome(at), stopped.contains(&load.source));
            // A load may wait for another writer of its target, and must wait for those of its source.
            if outcome.status == Status::Skipped && (must_wait || stopped.contains(&load.target)) {
                continue;
            }
            match (self.model.run(self.loads, at), &outcome.report, &outcome.error) {
                (Ok(()), Some(counts), _) if !must_wait => {
                    let is_rebuilt = self.writers(load.target).any(Load::rebuilds);
                    if sources == Sources::Unchanged
                        && !is_rebuilt
                        && counts.inserted + counts.updated + counts.deleted > 0
                    {
                        return Err(format!("the second run changed rows: {outcome}"));
                    }
                }
                (Err(_), _, Some(Error::DeleteGuard { .. })) => self.refusals += 1,
                (Ok(()), _, error) => return Err(format!("the model does not expect {outcome} {error:?}")),
                (Err(_), ..) => return Err(format!("the model expects a refusal, and not {outcome}")),
            }
        }
        for table in self.targets() {
            self.compare(table).await?;
        }
        Ok(())
    }

    async fn compare(&mut self, table: &'static str) -> Result<(), String> {
        let has_extra = self.writers(table).any(|load| load.query() == Some(Query::ExtraColumns));
        let (extra, is_present) =
            (if has_extra { "ExtraSeq, ExtraQty" } else { "NULL, NULL" }, text::is_present(self.loads, table));
        let query = format!(
            "SELECT Id, Seq, Qty, {extra}, CASE WHEN {is_present} THEN 'present' ELSE 'absent' END FROM {table}"
        );
        let mut actual = self.db.rows(&query).await;
        let mut expected: Vec<String> = self.model.table(table).iter().map(printed).collect();
        if self.writers(table).filter_map(Load::verb).any(Verb::keeps_history) {
            // The versions that a run makes on its way depend on how many loads change a key, so they are left open.
            let values = |row: &String| row.rsplit_once('|').unwrap().0.to_owned();
            let versions = self.versions.entry(table).or_default();
            versions.extend(expected.iter().map(values));
            if let Some(lost) = versions.difference(&actual.iter().map(values).collect()).next() {
                return Err(format!("{table} has no version {lost} among {actual:?}"));
            }
            actual.retain(|row| row.ends_with("present"));
            expected.retain(|row| row.ends_with("present"));
        }
        actual.sort();
        expected.sort();
        if actual == expected { Ok(()) } else { Err(format!("{table} has {actual:?}, and the model {expected:?}")) }
    }
}

fn printed(row: &Row) -> String {
    let cells = [Some(row.id), row.own.seq, row.own.qty, row.extra.seq, row.extra.qty];
    let cells = cells.map(|cell| cell.map_or("NULL".to_owned(), |number| number.to_string()));
    format!("{}|{}", cells.join("|"), if row.is_present { "present" } else { "absent" })
}
