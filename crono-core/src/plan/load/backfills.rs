//! The runs that recompute old rows: a full refresh, and a restatement of a history.

use super::LoadPlanner;
use crate::model::{Amount, Answer, Entry, Fact, Fault, Notice, Phase, Step, Test, Unpaired};
use crate::plan::builder::{Builder, Steps, count, either, execute, phase, set, when};
use crate::plan::{LoadOperation, PairingOperation};
use crate::typed::Refresh;

const PAIRING: &str = "In a full refresh, pair the rows by their cursors";
const RESTATING: &str = "In a restatement, correct the current versions in place";

impl<'a> LoadPlanner<'a, '_> {
    /// Empties the watermarks in a full refresh. Any other run says if an edit leaves the older rows as they were.
    pub(super) fn refresh_or_warn(&self) -> Steps {
        let notice = if self.keeps_known_rows() { Notice::KnownRowsStay } else { Notice::OldRowsNotRecomputed };
        either(
            Test::IsFullRefresh,
            set(self.rereads, 1),
            when(self.output.is(Fact::IsEdited), self.output.warn(notice)),
        )
    }

    /// A run that pairs the rows by their cursors notices by itself if those have moved.
    pub(super) fn pairs_rows(&self) -> Test {
        Test::all([matches!(self.plan.load.refresh, Refresh::ByCursor(_)).into(), Test::IsFullRefresh])
    }

    fn keeps_known_rows(&self) -> bool {
        self.plan.strategy.is_incremental() && !self.plan.table.key.is_empty()
    }

    pub(super) fn warn_of_idle_refresh(&self) -> Steps {
        let test = Test::all([self.keeps_known_rows().into(), Test::IsFullRefresh, !self.output.is(Fact::IsNew)]);
        when(test, self.output.warn(Notice::KnownRowsStay))
    }

    /// Holds on a run whose source must be staged, whatever its tables allow.
    pub(super) fn is_backfill(&self) -> Test {
        Test::all([(self.plan.table.can_restate() || self.plan.load.switch().is_some()).into(), Test::IsFullRefresh])
    }

    /// The diff that follows then finds no key changed, and so starts no version.
    pub(super) fn restate(&mut self, builder: &mut Builder<'a>) -> Steps {
        let [counting, writing] =
            [LoadOperation::CountRestated, LoadOperation::Restate].map(|it| self.statement(builder, RESTATING, it));
        let [before, after] = self.output.keep_references(builder);
        let steps = [count(counting, self.restated), before, self.output.write(writing, Answer::Ignored), after];
        when(Test::all([self.plan.table.can_restate().into(), Test::IsRestatement]), steps.concat())
    }

    /// Leaves staged only the rows that the target is to gain, so that a load with no key doubles none.
    pub(super) fn pair_by_cursor(&mut self, builder: &mut Builder<'a>) -> Steps {
        use PairingOperation::*;
        let Refresh::ByCursor(_) = self.plan.load.refresh else { return Steps::new() };
        let (output, names, [read, updated, deleted]) = (self.output, self.plan.cursor_names(), builder.counters());
        let [shrunk, shifted, updating, dropping, replaced, deleting] =
            [FindShrunk, FindShifted, UpdateSingles, DropHeld, FindReplaced, DeleteReplaced]
                .map(|it| self.statement(builder, PAIRING, LoadOperation::Pairing(it)));
        let refuse = |test, fault| output.refuse(test, Fault::Unpaired(fault, names.clone()));
        let (held, [before, after]) = (read.amount() - self.source - updated, output.keep_references(builder));
        let source = Entry::Source { rows: read.amount() - self.source, unchanged: held, skipped: Amount::default() };
        let steps = [
            refuse(Test::Finds(shrunk), Unpaired::Shrunk),
            refuse(Test::Finds(shifted), Unpaired::Shifted),
            before,
            output.write(updating, Answer::Rows(updated)),
            execute(dropping),
            refuse(Test::all([output.is(Fact::HasOtherColumns), Test::Finds(replaced)]), Unpaired::Replaced),
            output.write(deleting, Answer::Rows(deleted)),
            after,
            set(read, self.source),
            count(self.statement(builder, PAIRING, LoadOperation::CountStaged), self.source),
            vec![Step::Report(Entry::Changes(output.id, [Amount::default(), updated.into(), deleted.into()]))],
            when(builder.has_only_loads, vec![Step::Report(source)]),
        ];
        when(Test::IsFullRefresh, phase(Phase::Diff, steps.concat()))
    }
}
