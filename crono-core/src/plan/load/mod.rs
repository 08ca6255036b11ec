//! The steps of one of Crono's own loads: its query's rows are read, checked, compared with the target and written.

mod backfills;
mod dry_run;
mod events;
mod following;
mod guards;
mod members;
mod reading;
mod routes;
mod timeline;
mod watermarks;
mod writing;

use std::collections::HashMap;

use super::builder::{Builder, Steps, choose, execute, phase, when};
use super::output::Destination;
use super::{LoadOperation, LoadPlan, Operation};
use crate::model::{Amount, Change, Counter, Entry, InputValue, Name, OutputId, Phase, StatementId, Step, Task, Test};
use crate::strategy::OnMatch;
use following::Scope;
use reading::Check;
use routes::Routes;

pub struct LoadPlanner<'a, 'p> {
    /// The load's position among the body's loads.
    position: usize,
    plan: &'p LoadPlan<'a>,
    pub output: Destination<'a>,
    /// Routes share their statements.
    statements: HashMap<LoadOperation, StatementId>,
    /// The checks that precede the load, which it repeats if its source may have changed since.
    checks: Vec<Check<'a>>,
    /// The checks that follow its writes, once a route has planned them.
    written_checks: Option<Steps>,
    routes: Routes,
    scope: Scope,
    /// The rows of the query.
    source: Counter,
    /// The keys that have each of [`Change::ALL`].
    changes: [Counter; 4],
    /// Is 1 on a run that reads every row in spite of the load's watermarks.
    rereads: Counter,
    /// Is 1 if the reason for that is a new column.
    fills_new_column: Counter,
    /// The source rows that give values, once each key has only one.
    picked: Counter,
    /// The placeholders that have got their values.
    filled: Counter,
    /// The current versions that have been corrected in place.
    restated: Counter,
}

impl<'a, 'p> LoadPlanner<'a, 'p> {
    pub fn new(builder: &mut Builder<'a>, position: usize, plan: &'p LoadPlan<'a>, output: Destination<'a>) -> Self {
        let [source, rereads, fills_new_column, picked, filled, restated] = builder.counters();
        Self {
            position,
            plan,
            output,
            statements: HashMap::new(),
            checks: Vec::new(),
            written_checks: None,
            routes: Routes::none(builder),
            scope: Scope::new(builder),
            source,
            changes: builder.counters(),
            rereads,
            fills_new_column,
            picked,
            filled,
            restated,
        }
    }

    /// Whether a new table would get all its rows from one `INSERT` of this load.
    pub fn fills_at_once(&self, output: OutputId) -> bool {
        self.output.id == output && self.plan.plain_insertion().is_some()
    }

    pub fn removes_rows(&self) -> bool {
        self.plan.strategy.removes_rows()
    }

    pub fn switch(&self) -> Option<(&'a Name, Counter)> {
        self.plan.load.switch().map(|switch| (switch, self.rereads))
    }

    pub fn create_work_tables(&mut self, builder: &mut Builder<'a>) -> Steps {
        [
            self.output.task(Task::FindTrimmedColumns),
            execute(self.statement(builder, "Prepare", LoadOperation::CreateSource)),
            when(self.plan.diff.is_some(), execute(self.statement(builder, "Prepare", LoadOperation::CreateDiff))),
            self.create_event_tables(builder),
        ]
        .concat()
    }

    /// Everything between the checks that precede the load and its table's new constraints.
    pub fn transfer(&mut self, builder: &mut Builder<'a>) -> Steps {
        let member = self.keep_member(builder);
        let (reading, rechecks) = self.read(builder);
        let guards = phase(Phase::Guards, self.guards(builder));
        let applying = phase(Phase::Apply, self.apply(builder));
        let inserting = self.insert_all(builder, rechecks);
        let previewing = self.preview(builder);
        let writing = choose([
            (self.routes.inserts_all.holds(), inserting),
            // A load that can only append has no other route for a real run.
            (Test::any([self.only_appends().into(), builder.only_counts()]), [guards.clone(), previewing].concat()),
            (Test::ALWAYS, [guards, applying].concat()),
        ]);
        [
            self.output.guard_cursors(builder, !self.pairs_rows()),
            self.on_part(builder, Task::NotePart),
            member,
            when(!self.is_idle(), reading),
            writing,
            self.drop_scope(builder),
            self.note_left_empty(builder),
            self.report(builder),
        ]
        .concat()
    }

    fn only_appends(&self) -> bool {
        self.plan.diff.is_none() && self.plan.plain_insertion().is_some()
    }

    /// The report takes the diff's counts, so each write must do just what they say.
    fn report(&self, builder: &Builder) -> Steps {
        let (strategy, nothing) = (self.plan.strategy, Amount::default);
        let (new, [_, updated, _]) = (self.keys(&[Change::New]), self.counts());
        let picked = if self.plan.reduction.is_some() { self.picked } else { self.source };
        let matched = picked.amount() - new.clone() - updated;
        let skipped = if strategy.inserts() { self.source.amount() - picked } else { new };
        let (unchanged, skipped) = match strategy.on_match {
            OnMatch::UpdateIfChanged | OnMatch::Update | OnMatch::VersionIfChanged => (matched, skipped),
            OnMatch::Skip | OnMatch::Replace | OnMatch::Delete => (nothing(), skipped + matched),
        };
        let source = vec![Step::Report(Entry::Source { rows: self.source.into(), unchanged, skipped })];
        [vec![Step::Report(Entry::Changes(self.output.id, self.counts()))], when(builder.has_only_loads, source)]
            .concat()
    }

    /// Returns how many keys the load has inserted, updated and deleted.
    pub fn counts(&self) -> [Amount; 3] {
        let inserted = if self.plan.strategy.inserts() { self.keys(&[Change::New]) } else { Amount::default() };
        // The diff has the filled placeholders too, if the load updates every matched row or its events date its versions.
        let is_in_diff = self.plan.strategy.on_match == OnMatch::Update || self.plan.timeline.is_some();
        let filled = if is_in_diff { Amount::default() } else { self.filled.into() };
        let restated = if self.plan.table.can_restate() { self.restated.into() } else { Amount::default() };
        [inserted, self.keys(&[Change::Changed, Change::Rewritten]) + filled + restated, self.keys(&[Change::Absent])]
    }

    fn counter(&self, change: Change) -> Counter {
        let [new, changed, absent, rewritten] = self.changes;
        match change {
            Change::New => new,
            Change::Changed => changed,
            Change::Absent => absent,
            Change::Rewritten => rewritten,
        }
    }

    /// Returns how many keys have one of these changes, leaving out those that this load cannot find.
    fn keys(&self, changes: &[Change]) -> Amount {
        let mut writes = self.plan.merged.iter().chain(&self.plan.writes);
        let rewrites = writes.any(|write| write.changes.contains(&Change::Rewritten));
        let is_possible = |change: &&Change| match change {
            Change::New => true,
            Change::Changed => self.plan.diff.is_some() && self.plan.strategy.on_match != OnMatch::Skip,
            Change::Absent => self.plan.can_remove(),
            Change::Rewritten => rewrites || self.plan.timeline.is_some(),
        };
        Amount::sum(changes.iter().filter(is_possible).map(|&change| self.counter(change)))
    }

    fn statement(&mut self, builder: &mut Builder<'a>, heading: &str, operation: LoadOperation) -> StatementId {
        self.bound_statement(builder, heading, operation, Vec::new())
    }

    /// An operation is listed once, under the heading with which it was first asked for.
    fn bound_statement(
        &mut self,
        builder: &mut Builder<'a>,
        heading: &str,
        operation: LoadOperation,
        arguments: Vec<InputValue>,
    ) -> StatementId {
        let add = || builder.bound_statement(heading, Operation::Load(self.position, operation), arguments);
        *self.statements.entry(operation).or_insert_with(add)
    }
}
