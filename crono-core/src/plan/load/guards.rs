//! What refuses a load for its diff, before anything is written.

use super::LoadPlanner;
use crate::model::{Allowance, Change, Dating, DimensionFault, Fact, Fault, OpenEnd, Scope, Task, Test};
use crate::plan::builder::{Builder, Steps, choose, count, either, when};
use crate::plan::{EventOperation, LoadOperation, Reading};
use crate::syntax::DeleteLimit;
use crate::typed::Marks;

impl<'a> LoadPlanner<'a, '_> {
    pub(super) fn guards(&mut self, builder: &mut Builder<'a>) -> Steps {
        let [staged, differing] = [Reading::Staged, Reading::Differing].map(|it| self.refuse_known_keys(builder, it));
        let diffs_in_place = Test::all([self.can_diff_in_place().into(), self.routes.in_place.holds()]);
        let has_new_keys = Test::all([self.plan.diff.is_some().into(), self.counter(Change::New).is_positive()]);
        let removed = self.keys(&[Change::Absent]);
        let lost = if self.plan.strategy.reloads_all() { removed.clone() - self.source } else { removed.clone() };
        let touched = [removed, self.keys(&[Change::Changed, Change::Rewritten]), lost];
        [
            when(has_new_keys, either(diffs_in_place, differing, staged)),
            self.refuse_wrong_flags(builder),
            when(self.plan.can_remove(), self.limit_removals(builder)),
            self.output.require_witnesses(builder, &self.plan.load.witnesses, touched),
            when(self.plan.strategy.keeps_history() && self.plan.timeline.is_none(), self.date_versions(builder)),
        ]
        .concat()
    }

    /// Refuses keys that the diff takes for new although the target has them, since each would get a second row.
    fn refuse_known_keys(&mut self, builder: &mut Builder<'a>, reading: Reading) -> Steps {
        let (plan, heading) = (self.plan, "Refuse new keys that the target has in another form");
        // Other tools mark a current version with a NULL end.
        let has_dated_end = plan.strategy.keeps_history() && plan.table.target.validity.open_end != OpenEnd::Null;
        let endless = Test::Finds(self.statement(builder, heading, LoadOperation::VersionsWithoutEnd(reading)));
        // A `char` that grows is padded further. An engine that stores it as plain text sees another key.
        let padded: Vec<_> =
            plan.padded_key().into_iter().filter(|_| !builder.engine.pads_fixed_text).cloned().collect();
        let repadded = Test::Finds(self.statement(builder, heading, LoadOperation::OtherPadding(reading)));
        [
            self.output.refuse(Test::all([has_dated_end.into(), endless]), Fault::VersionsWithoutEnd),
            self.output.refuse(Test::all([(!padded.is_empty()).into(), repadded]), Fault::OtherPadding(padded)),
        ]
        .concat()
    }

    /// Crono goes by the periods, and the table's readers may go by the flag.
    fn refuse_wrong_flags(&mut self, builder: &mut Builder<'a>) -> Steps {
        let has_flag = self.plan.strategy.keeps_history() && self.plan.table.target.validity.flag.is_some();
        let finds = Test::Finds(self.statement(builder, "Check the flags of the versions", LoadOperation::WrongFlags));
        self.output.refuse(Test::all([has_flag.into(), finds]), Fault::Dimension(DimensionFault::WrongFlags))
    }

    fn limit_removals(&mut self, builder: &mut Builder<'a>) -> Steps {
        let (plan, output, absent) = (self.plan, self.output, self.counter(Change::Absent));
        let scope =
            if plan.load.partition.is_some() && plan.strategy.inserts() { Scope::Partition } else { Scope::Table };
        let may_be_empty = builder.body.allowed.contains(&Allowance::Empty);
        let is_empty = Test::all([
            (!may_be_empty).into(),
            !self.source.is_positive(),
            absent.is_positive(),
            !self.has_other_rows(builder),
        ]);
        let hidden = when(self.removes_rows(), output.refuse_hidden_rows(builder, absent.into()));
        let empty = when(self.removes_rows(), output.refuse(is_empty, Fault::EmptySource { absent, scope }));
        // A key that one run both inserts and deletes is no loss to the target.
        let (absent, counting) = match builder.counters() {
            [lost] if plan.reduction.is_some() && plan.load.max_delete.is_some() => (
                lost,
                count(self.event_statement(builder, "Count for the guards", EventOperation::CountLostKeys), lost),
            ),
            _ => (absent, Steps::new()),
        };
        let limit = match plan.load.max_delete {
            None => Steps::new(),
            Some(DeleteLimit::Rows(limit)) => {
                output.refuse(absent.amount().exceeds(limit), Fault::TooManyRows { absent, limit })
            }
            Some(DeleteLimit::Percent(percent)) => {
                let [of] = builder.counters();
                let counting =
                    count(self.statement(builder, "Count for the guards", LoadOperation::CountRemovable), of);
                let refusing =
                    output.refuse((absent * 100).exceeds(of * percent), Fault::TooLargeShare { absent, percent, of });
                when(absent.is_positive(), [counting, refusing].concat())
            }
        };
        [hidden, empty, counting, limit].concat()
    }

    fn date_versions(&mut self, builder: &mut Builder<'a>) -> Steps {
        let latest =
            self.statement(builder, "Check that no period would run backwards", LoadOperation::LatestBoundaries);
        let date = |dating| self.output.task(Task::DateVersions(dating));
        choose([
            (!self.keys(&[Change::New, Change::Changed, Change::Absent]).is_positive(), date(Dating::Nothing)),
            (self.shares_versions(), date(Dating::OtherLoads(latest))),
            (Test::ALWAYS, date(Dating::EarlierRuns(latest))),
        ])
    }

    /// Holds if the table has other writers' columns or closures, of which the plain `INSERT` knows nothing.
    pub(super) fn shares_versions(&self) -> Test {
        let has_others =
            Test::any([(self.plan.load.marks != Marks::Clears).into(), self.output.is(Fact::CarriesColumns)]);
        Test::all([self.plan.strategy.keeps_history().into(), has_others])
    }
}
