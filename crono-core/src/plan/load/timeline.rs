//! Versions that events date. The versions of a key are worked out from all its events, so the order in which those
//! arrive makes no difference. Each is then paired with the target's version that it continues, which keeps its surrogate.

use super::LoadPlanner;
use crate::model::{Answer, Change, DimensionFault, Fault, InputValue, StatementId, Step, Test};
use crate::plan::builder::{Builder, Steps, count, execute, when};
use crate::plan::{LoadOperation, TimelineOperation};

const DIFF: &str = "Work out the versions of the keys that have new events";

impl<'a> LoadPlanner<'a, '_> {
    fn timeline_statement(
        &mut self,
        builder: &mut Builder<'a>,
        heading: &str,
        operation: TimelineOperation,
    ) -> StatementId {
        self.statement(builder, heading, LoadOperation::Timeline(operation))
    }

    fn on_timeline(&mut self, builder: &mut Builder<'a>, heading: &str, operations: &[TimelineOperation]) -> Steps {
        let steps = operations.iter().flat_map(|&it| execute(self.timeline_statement(builder, heading, it))).collect();
        when(self.plan.timeline.is_some(), steps)
    }

    pub(super) fn create_timeline_tables(&mut self, builder: &mut Builder<'a>) -> Steps {
        self.on_timeline(builder, "Prepare", &[TimelineOperation::CreateTimeline, TimelineOperation::CreateVersions])
    }

    /// The table may be older than its memory, or the memory may have been pruned.
    pub(super) fn remember_versions(&mut self, builder: &mut Builder<'a>) -> Steps {
        let checks = [
            (TimelineOperation::Endless, Fault::Dimension(DimensionFault::EndlessEvents)),
            (TimelineOperation::UnfitPeriods, Fault::Dimension(DimensionFault::UnfitPeriods)),
            (TimelineOperation::Overlaps, Fault::Dimension(DimensionFault::OverlappingPeriods)),
        ]
        .map(|(operation, fault)| {
            self.output.refuse(Test::Finds(self.timeline_statement(builder, "Check the events", operation)), fault)
        });
        let remembering = self.on_timeline(
            builder,
            "Remember the versions that no event explains",
            &[TimelineOperation::RememberVersions],
        );
        when(self.plan.timeline.is_some(), [checks.concat(), remembering].concat())
    }

    pub(super) fn drop_known_events(&mut self, builder: &mut Builder<'a>) -> Steps {
        let dropping = self.on_timeline(builder, "Drop the events that are known", &[TimelineOperation::DropKnown]);
        let is_overtaken =
            Test::Finds(self.timeline_statement(builder, "Check the events", TimelineOperation::Overtaken));
        let applies = self.plan.timeline.is_some() && self.plan.table.audit.is_some();
        [
            dropping,
            self.output
                .refuse(Test::all([applies.into(), is_overtaken]), Fault::Dimension(DimensionFault::OvertakenEvents)),
        ]
        .concat()
    }

    pub(super) fn diff_timeline(&mut self, builder: &mut Builder<'a>) -> Steps {
        self.on_timeline(
            builder,
            DIFF,
            &[TimelineOperation::FindVersions, TimelineOperation::MatchVersions, TimelineOperation::FillDiff],
        )
    }

    /// Versions end before others begin, so that no key has two current ones at any moment.
    pub(super) fn write_timeline(&mut self, builder: &mut Builder<'a>) -> Steps {
        let Some(timeline) = &self.plan.timeline else { return Steps::new() };
        let (output, edits @ [emptied, moved, new], [written]) = (self.output, builder.counters(), builder.counters());
        let mut steps =
            vec![Step::Count(self.timeline_statement(builder, "Apply", TimelineOperation::CountEdits), edits.into())];
        for (operation, expected) in [(TimelineOperation::Empty, emptied), (TimelineOperation::Move, moved)] {
            let writing = output.write(self.timeline_statement(builder, "Apply", operation), Answer::Rows(written));
            steps.extend(when(
                expected.is_positive(),
                [writing, self.require_count(builder, expected.into(), written)].concat(),
            ));
        }
        let overwriting = self.timeline_statement(builder, "Apply", TimelineOperation::Overwrite);
        steps.extend(when(!timeline.overwritten.is_empty(), output.write(overwriting, Answer::Ignored)));
        let inserting = [TimelineOperation::InsertNext, TimelineOperation::InsertFirst].map(|operation| {
            let stamp = self.plan.table.audit.iter().map(|_| InputValue::Stamp).collect();
            output.write(
                self.bound_statement(builder, "Apply", LoadOperation::Timeline(operation), stamp),
                Answer::Ignored,
            )
        });
        let counting = count(self.timeline_statement(builder, "Apply", TimelineOperation::CountInserted), written);
        steps.extend(when(
            new.is_positive(),
            [inserting.concat(), counting, self.require_count(builder, new.into(), written)].concat(),
        ));
        let steps = self.logged(builder, (LoadOperation::KeysToWrite, self.source.into()), steps, new.into());
        when(self.keys(&Change::ALL).is_positive(), steps)
    }
}
