//! Reading a load's query, into a work table or straight into the diff, with the checks of what it gave.

use super::LoadPlanner;
use crate::model::{Change, Counter, Fault, Isolation, Phase, Side, Step, Test};
use crate::plan::body::assert;
use crate::plan::builder::{Builder, Steps, choose, count, either, execute, phase, set, when};
use crate::plan::joins::{JoinsCheck, lookup_keys};
use crate::plan::{LoadOperation, Reading};
use crate::typed::Assertion;

/// A check that precedes a load.
pub enum Check<'a> {
    Assertion(&'a Assertion),
    Joins(JoinsCheck<'a>),
}

/// These steps repeat a load's checks after its source has been read.
#[derive(Clone, Default)]
pub struct Rechecks {
    /// Each check's steps, and whether a count of the load's rows can stand in for it.
    checks: Vec<(Steps, bool)>,
}

impl Rechecks {
    pub fn is_empty(&self) -> bool {
        self.checks.is_empty()
    }

    /// Where `is_counted` holds, the count has shown that the load's own joins are sound.
    pub fn steps(&self, is_counted: Test) -> Steps {
        let steps = self.checks.iter().flat_map(|(steps, can_be_counted)| {
            when(!Test::all([(*can_be_counted).into(), is_counted.clone()]), steps.clone())
        });
        when(!self.is_empty(), phase(Phase::Checks, steps.collect()))
    }
}

impl<'a> LoadPlanner<'a, '_> {
    pub fn recheck_assertion(&mut self, assertion: &'a Assertion) {
        self.checks.push(Check::Assertion(assertion));
    }

    /// Returns the steps of a check that precedes the load. A count of the load's rows may stand in for it.
    pub fn check_joins(&mut self, builder: &mut Builder<'a>, check: JoinsCheck<'a>) -> Steps {
        // Rows that go straight to the target cannot be read again, so their joins are first checked in full.
        let is_direct = Test::all([self.routes.inserts_all.holds(), self.routes.in_place.holds()]);
        let is_own = self.loads_each_row_of(check.snowflake);
        let mut steps = when(!Test::all([is_own.into(), self.routes.counts_joins.holds(), !is_direct]), check.steps());
        if let Some(affected) = self.check_affected_joins(builder, check.snowflake) {
            steps = either(self.follows(), affected, steps);
        }
        self.checks.push(Check::Joins(check));
        steps
    }

    /// Returns the check that a count of the load's rows can stand in for.
    pub(super) fn own_joins(&self, builder: &Builder) -> Option<&JoinsCheck<'a>> {
        self.checks.iter().find_map(|check| match check {
            Check::Joins(check) if self.loads_each_row_of(check.snowflake) => {
                lookup_keys(check.snowflake, builder.body).map(|_| check)
            }
            Check::Joins(_) | Check::Assertion(_) => None,
        })
    }

    fn rechecks(&self, builder: &mut Builder<'a>) -> Rechecks {
        const HEADING: &str = "Check again, as the source may have changed";
        if builder.engine.isolation == Isolation::Transaction {
            return Rechecks::default();
        }
        let checks = self.checks.iter().map(|check| match check {
            Check::Assertion(assertion) => (assert(builder, HEADING, assertion), false),
            Check::Joins(check) => {
                // The tables that a run follows stand still under its locks.
                let is_still = Test::all([self.affected_joins(check.snowflake).is_some().into(), self.follows()]);
                (when(!is_still, check.repeated(builder, HEADING).steps()), self.loads_each_row_of(check.snowflake))
            }
        });
        Rechecks { checks: checks.collect() }
    }

    /// After these steps the source is checked. Unless all its rows are inserted, its changes are counted too.
    pub(super) fn read(&mut self, builder: &mut Builder<'a>) -> (Steps, Rechecks) {
        let stage =
            [LoadOperation::Stage, LoadOperation::CountStaged].map(|it| self.statement(builder, "Read the source", it));
        let dropping = self.drop_rows_at_watermark(builder);
        let rechecks = self.rechecks(builder);
        let uncounted =
            [phase(Phase::Read, execute(stage[0])), count(stage[1], self.source), rechecks.steps(Test::NEVER)];
        let (inserts_all, in_place) = (self.routes.inserts_all.holds(), self.routes.in_place.holds());
        let whole = self.read_counted(builder, uncounted[..2].concat(), &rechecks, uncounted.concat());
        let affected = [self.stage_scope(builder), count(stage[1], self.source), rechecks.steps(Test::NEVER)];
        let staged = [
            either(self.follows(), affected.concat(), whole),
            self.refuse_key_of_member(builder),
            dropping,
            self.reduce(builder),
            self.check_source(builder, Reading::Staged),
            self.refuse_repeats_beyond_scope(builder),
            self.pair_by_cursor(builder),
            when(
                !inserts_all.clone(),
                [
                    self.follow_undeclared_renames(builder),
                    self.drop_known_rows(builder),
                    phase(Phase::Diff, self.count_changes(builder)),
                ]
                .concat(),
            ),
        ];

        let diffing = self.diff_in_place(builder, &rechecks);
        let diffs_in_place = Test::all([self.can_diff_in_place().into(), in_place.clone()]);
        let differing = [self.count_diff(builder), self.check_source(builder, Reading::Differing)];
        let checking = choose([
            (Test::all([in_place, inserts_all.clone()]), self.check_source(builder, Reading::InPlace)),
            (diffs_in_place.clone(), differing.concat()),
            (Test::ALWAYS, staged.concat()),
        ]);
        ([when(Test::all([diffs_in_place, !inserts_all]), diffing), checking].concat(), rechecks)
    }

    fn diff_in_place(&mut self, builder: &mut Builder<'a>, rechecks: &Rechecks) -> Steps {
        let heading = "Or diff the source in place, where its tables allow";
        let [plain, guarded, counting] =
            [LoadOperation::FillDiffInPlace, LoadOperation::FillDiffUnlessRepeats, LoadOperation::CountInPlace]
                .map(|it| self.statement(builder, heading, it));
        // Rows that have fitted their keys may no longer do so in the next statement, so that looks again.
        let is_guarded =
            Test::all([(builder.engine.isolation == Isolation::Statement).into(), self.routes.rows_fit_keys.holds()]);
        let filling = either(is_guarded.clone(), execute(guarded), execute(plain));
        let reading = [phase(Phase::Diff, filling), count(counting, self.source)].concat();
        let may_repeat = Test::all([is_guarded, self.routes.in_place.holds(), !self.source.is_positive()]);
        [
            self.read_counted(builder, reading, rechecks, self.routes.in_place.revoke()),
            when(may_repeat, [self.start_again(builder), self.routes.in_place.revoke()].concat()),
        ]
        .concat()
    }

    fn start_again(&mut self, builder: &mut Builder<'a>) -> Steps {
        let heading = "Only if the source's rows are not as many as expected, start again";
        [execute(self.statement(builder, heading, LoadOperation::EmptyWorkTables)), self.routes.counts_joins.revoke()]
            .concat()
    }

    /// Takes steps that read the source and count its rows. If that count cannot vouch for the joins, they are checked in full, the
    /// work tables are emptied, and `otherwise` follows.
    fn read_counted(
        &mut self,
        builder: &mut Builder<'a>,
        reading: Steps,
        rechecks: &Rechecks,
        otherwise: Steps,
    ) -> Steps {
        let Some(check) = self.own_joins(builder).cloned() else {
            return [reading, rechecks.steps(Test::NEVER)].concat();
        };
        let (expected @ [before, after], is_counted) = (builder.counters(), self.routes.counts_joins.holds());
        let differs = Test::any(expected.map(|rows| rows.amount().differs_from(self.source)));
        // Either the joins lose rows, or the table is being written.
        let again = [phase(Phase::Checks, check.steps()), self.start_again(builder), otherwise];
        [
            self.count_expected(builder, before),
            reading,
            match builder.engine.isolation {
                Isolation::Transaction => set(after, before),
                Isolation::Row | Isolation::Statement | Isolation::Tables => self.count_expected(builder, after),
            },
            either(Test::all([is_counted.clone(), differs]), again.concat(), rechecks.steps(is_counted)),
        ]
        .concat()
    }

    /// Counts the rows that the load has unless its joins lose some.
    pub(super) fn count_expected(&self, builder: &Builder, rows: Counter) -> Steps {
        let counting = self.own_joins(builder).map(|check| phase(Phase::Checks, count(check.count_first_table, rows)));
        when(self.routes.counts_joins.holds(), counting.unwrap_or_default())
    }

    fn check_source(&mut self, builder: &mut Builder<'a>, reading: Reading) -> Steps {
        let (plan, output) = (self.plan, self.output);
        let (all_rows, is_proven, [keys, constraints]) = match reading {
            Reading::Staged => (Reading::Staged, Test::NEVER, ["Check the keys", "Check the constraints"]),
            Reading::InPlace | Reading::Differing => {
                (Reading::InPlace, self.routes.is_key_proven.clone(), ["Check the source in place"; 2])
            }
        };
        // The target holds no NULL in a required column, so a row that has one differs.
        let has_rows = match reading {
            Reading::Differing => self.keys(&[Change::New, Change::Changed, Change::Rewritten]).is_positive(),
            Reading::Staged | Reading::InPlace => Test::ALWAYS,
        };
        let mut refuse = |applies: bool, unless: Test, heading, operation, fault| {
            let finds = Test::Finds(self.statement(builder, heading, operation));
            output.refuse(Test::all([applies.into(), !unless, finds]), fault)
        };
        let (has_required_key, has_required) = (
            plan.key.iter().any(|it| !it.nullable) && plan.reduction.is_none(),
            !plan.table.required_columns.is_empty(),
        );
        let mut steps = [
            refuse(has_required_key, !has_rows.clone(), keys, LoadOperation::NullKeys(reading), Fault::NullKey),
            refuse(
                plan.table.key_is_unique && plan.reduction.is_none(),
                is_proven,
                keys,
                LoadOperation::RepeatedKeys(all_rows),
                Fault::RepeatedKey(Side::Source),
            ),
            // The live column may be nullable, and where it is not the engine's error would be less clear.
            refuse(has_required, !has_rows, constraints, LoadOperation::CountNulls(reading), Fault::NullValues),
        ]
        .concat();
        for (at, columns) in plan.unique.iter().enumerate() {
            let fault = Fault::RepeatedValues(Side::Source, columns.iter().map(|it| it.name.clone()).collect());
            steps.extend(refuse(
                plan.timeline.is_none(),
                Test::NEVER,
                constraints,
                LoadOperation::RepeatedValues(at),
                fault,
            ));
        }
        let (is_confined, heading) =
            (plan.load.partition.is_some() && plan.strategy.inserts(), "Refuse rows outside the partition");
        steps.extend(refuse(is_confined, Test::NEVER, heading, LoadOperation::CountStrays, Fault::OutsidePartition));
        phase(Phase::Keys, steps)
    }

    fn count_changes(&mut self, builder: &mut Builder<'a>) -> Steps {
        if self.plan.diff.is_some() {
            let filling =
                [self.fill_added_columns(builder), self.fill_placeholders(builder), self.restate(builder)].concat();
            let diffing = match self.plan.timeline {
                Some(_) => self.diff_timeline(builder),
                None => self.fill_diff(builder),
            };
            return [filling, diffing, self.count_diff(builder)].concat();
        }
        let cleared = self.statement(builder, "Count for the guards", LoadOperation::CountCleared);
        let counting = when(self.plan.cleared.is_some(), count(cleared, self.counter(Change::Absent)));
        [set(self.counter(Change::New), self.source), counting].concat()
    }

    pub(super) fn fill_diff(&mut self, builder: &mut Builder<'a>) -> Steps {
        let diffing = self.statement(builder, "Diff the source against the target", LoadOperation::FillDiff);
        [either(self.follows(), self.diff_scope(builder), execute(diffing)), self.spare_placeholders(builder)].concat()
    }

    fn count_diff(&mut self, builder: &mut Builder<'a>) -> Steps {
        let statement = self.statement(builder, "Diff the source against the target", LoadOperation::CountDiff);
        vec![Step::Count(statement, self.changes.into())]
    }
}
