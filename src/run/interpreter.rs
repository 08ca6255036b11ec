//! Following a program's steps. Queries, standard statements and loads all run here, for real or as a dry run.

use std::collections::HashMap;

use chrono::NaiveDateTime;
use crono_core::model::{Amount, Answer, CompiledLoad, Counter, Entry, OutputId, Program, StatementId, Step};
use futures_util::future::BoxFuture;

use super::changes::Changes;
use super::clock::Clock;
use super::context::RunContext;
use super::drift::{refuse_drift, refuse_rounding};
use super::keys::{KnownKeys, samples};
use super::masks::refuse_masks;
use super::memory::Memory;
use super::outputs::LiveOutput;
use crate::driver::{Rows, Session, cell, unexpected_answer};
use crate::source::Copier;
use crate::value::Value;
use crate::{Error, LoadReport, Sample, Warning, report};

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Real,
    /// The caller rolls the run back.
    Dry,
}

/// What a program is run with.
#[derive(Clone, Copy)]
pub struct Invocation<'a> {
    pub program: &'a Program,
    /// The load that has this program. A query has no outputs, and no step of its program asks for a load.
    pub load: Option<&'a CompiledLoad>,
    pub arguments: &'a [Value],
    pub context: &'a RunContext<'a>,
    pub mode: Mode,
}

/// What a program has left behind.
#[derive(Default)]
pub struct Outcome {
    pub report: LoadReport,
    /// Whether a step has reported changes. A dry run may be unable to count them.
    pub is_counted: bool,
    /// The first keys that a dry run would insert, update and delete.
    pub samples: [Vec<Sample>; 3],
    /// The statements that have changed the database's structure.
    pub ddl: Vec<String>,
    pub rows: Rows,
}

pub(super) struct Interpreter<'a> {
    pub session: &'a mut dyn Session,
    pub invocation: Invocation<'a>,
    /// The engine's own time when the run began, even if `as_of` fixes the clock.
    pub now: NaiveDateTime,
    pub clock: Clock,
    /// The time that the run writes to audit columns.
    pub stamp: NaiveDateTime,
    pub memory: &'a mut Memory,
    /// The rows that the latest test has found, for a message to show.
    pub found: Rows,
    /// The tables of which the latest such test has found that row security may hide rows.
    pub filtered_tables: Vec<String>,
    pub known_keys: KnownKeys,
    /// Whether the load's last run had another definition, once a test has asked.
    pub is_edited: Option<bool>,
    /// The outputs that have been brought up to date.
    pub outputs: HashMap<OutputId, LiveOutput<'a>>,
    pub changes: Changes,
    pub copier: Copier<'a>,
    pub outcome: Outcome,
}

/// Runs in the session's transaction, under the outputs' locks.
pub async fn interpret<'a>(
    session: &'a mut dyn Session,
    invocation: Invocation<'a>,
    memory: &'a mut Memory,
) -> Result<Outcome, Error> {
    let now = session.now().await?;
    let clock = Clock::new(now, invocation.context.as_of)?;
    let mut interpreter = Interpreter {
        session,
        invocation,
        now,
        clock,
        stamp: clock.utc,
        memory,
        found: Rows::new(),
        filtered_tables: Vec::new(),
        known_keys: KnownKeys::default(),
        is_edited: None,
        outputs: HashMap::new(),
        changes: Changes::default(),
        copier: Copier::new(invocation.context, invocation.program.imports().collect()),
        outcome: Outcome::default(),
    };
    if let Some((environment, load)) = invocation.context.environment.as_ref().zip(invocation.load) {
        Box::pin(interpreter.seed(environment, load)).await?;
    }
    Box::pin(interpreter.find_watches()).await?;
    interpreter.follow(&invocation.program.steps).await.map_err(|error| interpreter.memory.failed(error))?;
    Box::pin(interpreter.close_watches()).await?;
    Ok(interpreter.finish())
}

impl<'a> Interpreter<'a> {
    fn follow(&mut self, steps: &'a [Step]) -> BoxFuture<'_, Result<(), Error>> {
        Box::pin(async move {
            for step in steps {
                self.perform(step).await?;
            }
            Ok(())
        })
    }

    async fn perform(&mut self, step: &'a Step) -> Result<(), Error> {
        match step {
            Step::Execute(statement) => drop(self.send(*statement).await?),
            Step::Fetch(statement) => self.outcome.rows = self.send(*statement).await?,
            Step::Keep(statement, slot) => {
                let rows = self.send(*statement).await?;
                self.memory.slots.insert(*slot, rows);
            }
            Step::Count(statement, counters) => self.count(*statement, counters).await?,
            Step::Write(output, statement, answer) => {
                let before = self.writes_elsewhere(*output).await?;
                let written = self.write(*statement, *answer).await;
                written.map_err(|error| output.iter().fold(error, |error, id| self.name_the_target(*id, error)))?;
                let has_rows = !matches!(answer, Answer::Rows(counter) if self.memory.counter(*counter) == 0);
                output.iter().for_each(|id| self.note_write(*id, has_rows));
                self.note_side_effects(*output, before).await?;
            }
            Step::Set(counter, amount) => self.set(*counter, self.rows(amount)),
            Step::Choose(routes) => {
                for route in routes {
                    if self.holds(&route.when).await? {
                        return self.follow(&route.steps).await;
                    }
                }
            }
            Step::Phase(phase, steps) => {
                let span = self.invocation.context.enter(*phase);
                tracing::Instrument::instrument(self.follow(steps), span).await?;
            }
            Step::Refuse(test, refusal) => {
                if self.holds(test).await? {
                    return Err(Box::pin(self.refusal(refusal)).await?);
                }
            }
            Step::Report(entry) => self.report(entry).await?,
            Step::CheckSources => Box::pin(self.check_sources()).await?,
            Step::Attend(output, task) => Box::pin(self.attend(*output, task)).await?,
        }
        Ok(())
    }

    async fn count(&mut self, statement: StatementId, counters: &[Counter]) -> Result<(), Error> {
        let row = self.send(statement).await?;
        for (column, counter) in counters.iter().enumerate() {
            self.set(*counter, cell(&row, column, Value::count)?);
        }
        Ok(())
    }

    async fn write(&mut self, statement: StatementId, answer: Answer) -> Result<(), Error> {
        match answer {
            Answer::Ignored => self.send(statement).await.map(drop),
            Answer::Rows(counter) => self.count(statement, &[counter]).await,
            Answer::Actions(counters) => {
                let counts = self.send_merge(statement).await?;
                counters.into_iter().zip(counts).for_each(|(counter, rows)| self.set(counter, rows));
                Ok(())
            }
        }
    }

    async fn check_sources(&mut self) -> Result<(), Error> {
        let load = self.load()?;
        refuse_drift(self.session, &load.sources).await?;
        refuse_rounding(self.session, &load.loaded_sources).await?;
        refuse_masks(self.session, load).await
    }

    async fn report(&mut self, entry: &Entry) -> Result<(), Error> {
        match entry {
            Entry::Changes(output, amounts) => {
                let (table, counts) =
                    (self.output(*output)?.name().to_string(), amounts.each_ref().map(|it| self.rows(it)));
                self.outcome.report.add_changes(table, counts);
                self.outcome.is_counted = true;
            }
            Entry::Said(statement, voice) => self.say(*statement, *voice).await?,
            Entry::Source { rows, unchanged, skipped } => {
                let (counts, report) = ([rows, unchanged, skipped].map(|it| self.rows(it)), &mut self.outcome.report);
                let totals = [&mut report.source_rows, &mut report.unchanged, &mut report.skipped];
                totals.into_iter().zip(counts).for_each(|(total, rows)| *total.get_or_insert(0) += rows);
            }
            Entry::TargetRows(counter) => self.outcome.report.target_rows = Some(self.rows(&counter.amount())),
            Entry::Keys { effect, key, statement } => {
                let keys = samples(key, &self.send(*statement).await?)?;
                self.outcome.samples[*effect as usize].extend(keys);
            }
            Entry::Finding(finding) => {
                let (text, samples) = self.finding(finding)?;
                let rows: String = samples.iter().map(|sample| format!("; {}", sample.key())).collect();
                self.outcome.report.warnings.push(Warning(text + &rows));
            }
            Entry::Warning(output, notice) => {
                let warning = self.warning(*output, notice)?;
                self.outcome.report.warnings.push(warning);
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Outcome {
        let mut outputs: Vec<_> = self.outputs.into_iter().collect();
        outputs.sort_by_key(|(output, _)| output.0);
        for (_, LiveOutput { upkeep, .. }) in outputs {
            self.outcome.report.schema_changes.extend(upkeep.changes.into_iter().map(report::SchemaChange));
            self.outcome.ddl.extend(upkeep.ddl.0);
        }
        self.outcome.report.copied = self.copier.copied;
        self.outcome
    }

    pub fn load(&self) -> Result<&'a CompiledLoad, Error> {
        self.invocation.load.ok_or_else(unexpected_answer)
    }

    fn set(&mut self, counter: Counter, rows: u64) {
        self.memory.counters.insert(counter, rows);
    }

    /// Returns the amount as a number of rows, which is zero if it is negative.
    pub fn rows(&self, amount: &Amount) -> u64 {
        let value = amount.value(|counter| self.memory.counter(counter));
        u64::try_from(value.max(0)).unwrap_or(u64::MAX)
    }
}
