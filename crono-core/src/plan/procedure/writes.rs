//! The statements of a procedure that write tables.

use std::collections::{HashMap, VecDeque};

use super::Planner;
use crate::model::{Amount, Counter, Fault, Indexing, Phase, TableName, Task, Test};
use crate::plan::body::BodyPlanner;
use crate::plan::builder::{Steps, phase, set, when};
use crate::plan::files::note_files;
use crate::plan::output::Destination;
use crate::plan::{Operation, TableOperation, standard};
use crate::syntax::Course;
use crate::typed::{Action, Guarded, Load, Purpose, Reloading, Standard, Statement, Witness, with_course};

pub struct Writes<'a> {
    /// Whether a statement that may take long has been planned, so that the clock has moved on.
    pub has_begun: bool,
    loads: Vec<Opening>,
    /// This many of the loads have been planned.
    planned: usize,
    /// Each table has the positions of its loads that are still to be planned.
    awaited: HashMap<&'a TableName, VecDeque<usize>>,
    /// Each part of a table that is cleared and filled again has its tally.
    refills: HashMap<usize, Refill>,
    /// These refuse a run that has lost rows of such a table.
    refusals: Steps,
}

/// A load's table is created or altered only once a statement needs it. A run that skips the load then leaves a new
/// column for the run that fills it.
struct Opening {
    is_open: Counter,
    course: Course,
    steps: Option<Steps>,
}

struct Refill {
    /// These count the rows that the run has inserted and deleted.
    totals: [Counter; 2],
    /// This counts the inserted rows that have come from stored tables.
    filled: Counter,
    /// This is 1 once the run has reached a statement that fills the part.
    is_reached: Counter,
    /// This many of the statements that fill the table are still to be planned.
    fillers: usize,
    /// These ask the witnesses of all those statements, for a run that has reached none.
    probes: Steps,
    refusals: Steps,
}

impl<'a> Writes<'a> {
    pub fn of(body: &mut BodyPlanner<'a, '_>) -> Self {
        let (loads, awaited, refills, refusals) = Default::default();
        let mut writes = Self { has_begun: false, loads, planned: 0, awaited, refills, refusals };
        for (statement, course) in with_course(&body.builder.body.statements) {
            let (reloading, witnesses) = match statement {
                Statement::Load(load) => {
                    let (table, [is_open]) =
                        (&body.loads[writes.loads.len()].output.output.target().table.name, body.builder.counters());
                    writes.awaited.entry(table).or_default().push_back(writes.loads.len());
                    writes.loads.push(Opening { is_open, course, steps: None });
                    (load.reloading, &load.witnesses)
                }
                Statement::Standard(standard) => (standard.reloading, &standard.witnesses),
                _ => continue,
            };
            if let Some(Reloading { part, .. }) = reloading.filter(|_| witnesses.iter().any(is_for_refill)) {
                let ([inserted, deleted, filled, is_reached], [probes, refusals]) =
                    (body.builder.counters(), Default::default());
                let refill = Refill { totals: [inserted, deleted], filled, is_reached, fillers: 0, probes, refusals };
                writes.refills.entry(part).or_insert(refill).fillers += 1;
            }
        }
        writes
    }

    /// Returns the steps that forget the work tables of an earlier `CATCH` block.
    pub fn close_loads(&self) -> Steps {
        self.loads.iter().filter(|load| load.course == Course::Recovery).flat_map(|load| set(load.is_open, 0)).collect()
    }

    pub fn refuse_lost_rows(&self) -> Steps {
        self.refusals.clone()
    }
}

fn is_for_refill(witness: &Witness) -> bool {
    matches!(witness.guarded, Guarded::Refill | Guarded::RefillFilter | Guarded::RefillQuery | Guarded::Purge)
}

impl<'a> Planner<'a, '_, '_> {
    pub(super) fn open_loads_of(&mut self, tables: &[TableName]) -> Steps {
        let next = tables.iter().filter_map(|table| self.writes.awaited.get(table)?.front().copied());
        let mut loads: Vec<usize> =
            next.filter(|&load| self.writes.loads[load].course == self.blocks.course()).collect();
        loads.sort_unstable();
        loads.dedup();
        loads.into_iter().flat_map(|load| self.open(load)).collect()
    }

    fn open(&mut self, position: usize) -> Steps {
        let is_open = self.writes.loads[position].is_open;
        let steps = self.writes.loads[position].steps.clone().unwrap_or_else(|| {
            let (load, builder) = (&mut self.body.loads[position], &mut self.body.builder);
            let upkeep = [load.output.task(Task::BringUpToDate(Indexing::BeforeRows)), load.prepare_memory()].concat();
            let mut preparing =
                [load.output.refuse_lost_characters(), load.choose_extent(builder), load.create_work_tables(builder)]
                    .concat();
            if let Some((switch, counter)) = load.switch() {
                preparing.extend(self.bind("Say whether a load reads every row", switch.clone(), counter));
            }
            let opening = [set(is_open, 1), phase(Phase::Upkeep, upkeep), phase(Phase::Prepare, preparing)].concat();
            // The statement before may have emptied the table.
            [when(!is_open.is_positive(), opening), self.body.loads[position].reset_memory(&mut self.body.builder)]
                .concat()
        });
        self.writes.loads[position].steps = Some(steps.clone());
        steps
    }

    pub(super) fn load(&mut self, statement: &'a Statement, load: &'a Load, checks: &'a [Statement]) -> Steps {
        let position = self.writes.planned;
        let (output, opening) = (self.body.loads[position].output, self.open(position));
        self.writes.planned += 1;
        self.writes.awaited.get_mut(&output.output.target().table.name).and_then(VecDeque::pop_front);
        let proofs = phase(Phase::Proofs, self.body.loads[position].choose_route(&mut self.body.builder, checks));
        let checks = phase(Phase::Checks, self.body.checks(checks, Some(position)));
        let (writing, counts) = (self.body.action(statement, Some(position)), self.body.loads[position].counts());
        let rows = counts.iter().cloned().fold(Amount::default(), |sum, rows| sum + rows);
        [
            opening,
            proofs,
            checks,
            self.tallied(output, (load.reloading, &load.witnesses), writing, counts),
            set(self.rows, rows),
        ]
        .concat()
    }

    pub(super) fn standard(&mut self, statement: &'a Standard) -> Steps {
        let table = &statement.target.name;
        let (steps, counts) = match self.body.existing(table) {
            Some(output) => {
                let finding = phase(Phase::Upkeep, output.task(Task::BringUpToDate(Indexing::BeforeRows)));
                let (writing, counts) = standard::steps(&mut self.body.builder, statement, output);
                let writing = self.tallied(
                    output,
                    (statement.reloading, &statement.witnesses),
                    writing,
                    counts.map(Amount::from),
                );
                let is_own =
                    |other: &Statement| matches!(other, Statement::Standard(it) if std::ptr::eq(&**it, statement));
                let noting = note_files(self.body.builder.body, output, is_own);
                ([finding, output.refuse_lost_characters(), writing, noting].concat(), counts)
            }
            None => standard::temporary_steps(&mut self.body.builder, statement),
        };
        self.writes.has_begun = true;
        let rows = if matches!(statement.action, Action::Truncate) { Amount::default() } else { Amount::sum(counts) };
        [steps, self.keep_logs(|log| log == table), when(statement.purpose == Purpose::Written, set(self.rows, rows))]
            .concat()
    }

    /// Refuses to end with fewer rows in a part of a table that the procedure has cleared, if one of its sources is empty.
    fn tallied(
        &mut self,
        output: Destination<'a>,
        (reloading, witnesses): (Option<Reloading>, &'a [Witness]),
        writing: Steps,
        [new, _, gone]: [Amount; 3],
    ) -> Steps {
        self.writes.has_begun = true;
        let Some(Reloading { part, listed_rows }) = reloading else { return writing };
        let Some(refill) = self.writes.refills.get_mut(&part) else { return writing };
        let ([inserted, deleted], builder, mut steps) = (refill.totals, &mut self.body.builder, Steps::new());
        let (first, mut skipped) = (refill.refusals.len(), Steps::new());
        for Witness { tables, is_empty, guarded } in witnesses.iter().filter(|witness| is_for_refill(witness)) {
            let ([was_empty], lost) = (builder.counters(), deleted.amount() - inserted);
            let probe = builder
                .statement("Refuse to remove rows on the word of an empty table", Operation::ProbeCopied(is_empty));
            let is_left_empty = match guarded {
                Guarded::RefillFilter | Guarded::RefillQuery => !refill.filled.is_positive(),
                Guarded::Purge => !Test::Finds(output.statement(
                    builder,
                    "See whether a purge has left any row",
                    TableOperation::AnyRow,
                )),
                _ => Test::ALWAYS,
            };
            // A whole query may be slow, so it is asked only once the run would be refused.
            let test = if *guarded == Guarded::RefillQuery {
                let is_skipped = Test::all([!refill.is_reached.is_positive(), lost.is_positive()]);
                skipped = output.refuse(is_skipped, Fault::NotRefilled(lost.clone()));
                Test::all([lost.is_positive(), is_left_empty, Test::Finds(probe)])
            } else {
                let probing = when(Test::all([deleted.is_positive(), Test::Finds(probe)]), set(was_empty, 1));
                refill.probes.extend(probing.clone());
                steps.extend(probing);
                Test::all([was_empty.is_positive(), lost.is_positive(), is_left_empty])
            };
            refill.refusals.extend(output.refuse(test, Fault::EmptyTables { tables: tables.clone(), touched: lost }));
        }
        refill.refusals.extend(skipped);
        let filling = [set(refill.is_reached, 1), set(refill.filled, new.clone() + refill.filled - listed_rows)];
        steps.extend([writing, set(inserted, new + inserted), set(deleted, gone + deleted)].concat());
        steps.extend(when(refill.refusals.len() > first, filling.concat()));
        // The last statement that fills the table checks at once, so that a `CATCH` block can note the failure.
        refill.fillers -= usize::from(refill.refusals.len() > first);
        if refill.fillers == 0 && refill.refusals.len() > first {
            self.writes.refusals.extend(when(!refill.is_reached.is_positive(), refill.probes.clone()));
            self.writes.refusals.extend(refill.refusals.clone());
            steps.extend(refill.refusals.clone());
        }
        steps
    }

    /// A load that the run has skipped may have no table yet.
    pub(super) fn count_rows(&mut self, output: Option<Destination<'a>>) -> Steps {
        let load = output.and_then(|output| self.writes.loads.get(output.id.0));
        when(load.map_or(Test::ALWAYS, |load| load.is_open.is_positive()), self.body.count(output))
    }
}
