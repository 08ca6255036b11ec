//! A source with several rows for a key: picking the one that counts, and remembering it for later runs.

use super::LoadPlanner;
use crate::model::{DimensionFault, Fault, Phase, StatementId, Task, Test};
use crate::plan::builder::{Builder, Steps, count, execute, phase, when};
use crate::plan::{EventOperation, LoadOperation};

const CHECK: &str = "Check the events";
const PICK: &str = "Pick the greatest row of each key";
const RESET: &str = "Forget the events if the target has been emptied";

impl<'a> LoadPlanner<'a, '_> {
    pub(super) fn event_statement(
        &mut self,
        builder: &mut Builder<'a>,
        heading: &str,
        operation: EventOperation,
    ) -> StatementId {
        self.statement(builder, heading, LoadOperation::Events(operation))
    }

    fn has_memory(&self) -> bool {
        self.plan.table.memory().is_some()
    }

    pub(super) fn create_event_tables(&mut self, builder: &mut Builder<'a>) -> Steps {
        let creating = execute(self.event_statement(builder, "Prepare", EventOperation::Create));
        [when(self.plan.reduction.is_some(), creating), self.create_timeline_tables(builder)].concat()
    }

    pub fn prepare_memory(&self) -> Steps {
        when(self.has_memory(), self.output.task(Task::PrepareMemory))
    }

    /// This must precede each reading of a watermark, which comes from the memory.
    pub fn reset_memory(&mut self, builder: &mut Builder<'a>) -> Steps {
        let [is_empty, expects_rows, forgetting] =
            [EventOperation::IsTargetEmpty, EventOperation::ExpectsRows, EventOperation::ForgetAll]
                .map(|it| self.event_statement(builder, RESET, it));
        let is_emptied = Test::all([self.has_memory().into(), Test::Finds(is_empty), Test::Finds(expects_rows)]);
        [when(is_emptied, execute(forgetting)), self.rewind_memory(builder)].concat()
    }

    /// Removing the latest rows of a target takes its watermark back, just as it does where there is no memory.
    fn rewind_memory(&mut self, builder: &mut Builder<'a>) -> Steps {
        let [counting, forgetting, rewinding] =
            [EventOperation::CountAhead, EventOperation::ForgetAhead, EventOperation::Rewind]
                .map(|it| self.event_statement(builder, "Take the watermark back if its rows have been removed", it));
        let [before, after] = builder.counters();
        let checking = [
            execute(forgetting),
            count(counting, after),
            when((before.amount() - after).is_positive(), execute(rewinding)),
        ];
        let has_cursors = self.plan.table.memory().is_some_and(|memory| !memory.cursors.is_empty());
        when(has_cursors, [count(counting, before), when(before.is_positive(), checking.concat())].concat())
    }

    /// The events may themselves have deleted every key, and must then stay remembered.
    pub(super) fn note_left_empty(&mut self, builder: &mut Builder<'a>) -> Steps {
        let is_empty = Test::Finds(self.event_statement(builder, RESET, EventOperation::IsTargetEmpty));
        let noting =
            self.event_statement(builder, "Note that the events have left no row", EventOperation::NoteLeftEmpty);
        when(Test::all([self.has_memory().into(), !builder.only_counts(), is_empty]), execute(noting))
    }

    /// A stale event would replace a row that is older than the memory, unless that row holds its own sequence.
    fn refuse_unordered_rows(&mut self, builder: &mut Builder<'a>) -> Steps {
        let is_sequenced = self.plan.table.events.iter().any(|events| !events.sequence.is_empty());
        let applies = is_sequenced && self.plan.timeline.is_none() && self.plan.load.stored_sequence.is_empty();
        let [remembers, is_empty] = [EventOperation::AnyRemembered, EventOperation::IsTargetEmpty]
            .map(|it| Test::Finds(self.event_statement(builder, CHECK, it)));
        let test = Test::all([applies.into(), !remembers, !is_empty]);
        self.output.refuse(test, Fault::Dimension(DimensionFault::UnorderedRows))
    }

    /// Fills the source's work table from the staged rows. A dry run writes the memory too, since it is rolled back.
    pub(super) fn reduce(&mut self, builder: &mut Builder<'a>) -> Steps {
        let Some(reduction) = &self.plan.reduction else { return Steps::new() };
        let (output, events, has_memory) = (self.output, self.plan.table.events.as_ref(), self.has_memory());
        let is_sequenced = events.is_some_and(|events| !events.sequence.is_empty());
        let is_diffed = reduction.deletable.is_some() && self.plan.timeline.is_none();
        let mut refuse = |applies: bool, operation, fault| {
            output.refuse(
                Test::all([applies.into(), Test::Finds(self.event_statement(builder, CHECK, operation))]),
                fault,
            )
        };
        let checks = [
            refuse(events.is_some(), EventOperation::NullKeys, Fault::NullKey),
            refuse(
                reduction.event_columns.len() > 1,
                EventOperation::Unordered,
                Fault::Dimension(DimensionFault::UnorderedEvents),
            ),
        ];
        let rivals = refuse(events.is_some(), EventOperation::Rivals, Fault::Dimension(DimensionFault::RivalEvents));
        let mut run = |applies: bool, heading, operation| {
            when(applies, execute(self.event_statement(builder, heading, operation)))
        };
        let forgetting = run(has_memory, "Forget the keys whose rows have been removed", EventOperation::ForgetRemoved);
        let picking = [
            run(has_memory && !is_sequenced, PICK, EventOperation::DropOutdated),
            run(true, PICK, EventOperation::Pick),
            rivals,
            run(is_sequenced, PICK, EventOperation::DropStale),
        ];
        let remembering = run(has_memory, "Remember the events", EventOperation::Remember);
        let deleting = run(is_diffed, "Diff the source against the target", EventOperation::DiffDeletions);
        let steps = [
            phase(Phase::Keys, [checks.concat(), self.refuse_unordered_rows(builder)].concat()),
            forgetting,
            self.remember_versions(builder),
            phase(Phase::Read, picking.concat()),
            count(self.event_statement(builder, PICK, EventOperation::CountPicked), self.picked),
            self.drop_known_events(builder),
            remembering,
            deleting,
        ];
        when(self.source.is_positive(), steps.concat())
    }
}
