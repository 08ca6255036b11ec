//! A load's writes. The report takes the diff's counts, so each statement must do just what they say.

use super::LoadPlanner;
use super::reading::Rechecks;
use crate::model::{
    Amount, Answer, Cascades, Change, Construct, Counter, Dating, Effect, Fact, Fault, InputValue, Maintenance, Phase,
    Side, StatementId, Step, Task, Test, Uniqueness,
};
use crate::plan::builder::{Builder, Steps, count, either, phase, set, when};
use crate::plan::{LoadOperation, NewValue, Reading, TableOperation, Write, WriteKind};
use crate::strategy::OnMatch;
use crate::typed::Marks;

impl<'a> LoadPlanner<'a, '_> {
    pub(super) fn apply(&mut self, builder: &mut Builder<'a>) -> Steps {
        let (plan, output) = (self.plan, self.output);
        let mut writes: Vec<(Vec<Change>, Steps)> = Vec::new();
        if !plan.merged.is_empty() {
            writes.push((plan.merged.iter().flat_map(|it| it.changes.clone()).collect(), self.merge(builder)));
        }
        for (at, write) in plan.writes.iter().enumerate() {
            writes.push((write.changes.clone(), self.write(builder, at, write)));
        }
        let in_turn = |writes: &[(Vec<Change>, Steps)]| -> Steps {
            writes.iter().flat_map(|(changes, steps)| when(self.keys(changes).is_positive(), steps.clone())).collect()
        };
        // A row must exist before another points to it. The strategy knows only the load's own `REFERENCES`,
        // and the table may have got one from another load, or by hand.
        let mut parents_first = writes.clone();
        parents_first.sort_by_key(|(changes, _)| [Change::Absent, Change::Changed].map(|it| changes.contains(&it)));
        let may_reorder = plan.diff.is_some() && !plan.strategy.keeps_history() && parents_first != writes;
        let is_reordered = Test::all([may_reorder.into(), output.is(Fact::ReferencesItself)]);
        let writing = either(is_reordered, in_turn(&parents_first), in_turn(&writes));
        let dated = plan.timeline.iter().map(|_| &Change::ALL[..]);
        let has_work = Test::any(
            writes.iter().map(|(changes, _)| &changes[..]).chain(dated).map(|it| self.keys(it).is_positive()),
        );
        let rows = |effect| {
            let writes = plan.merged.iter().chain(&plan.writes).filter(|write| write.kind.effect() == effect);
            self.keys(&Vec::from_iter(writes.flat_map(|write| write.changes.clone())))
        };
        let (keys, growth) = (self.keys(&Change::ALL), rows(Effect::Insert) - rows(Effect::Delete));
        let writing = match plan.diff.is_some() && plan.timeline.is_none() {
            true => self.logged(builder, (LoadOperation::KeysToWrite, keys), writing, growth),
            false => [writing, self.write_timeline(builder)].concat(),
        };
        let [note_orphans, refuse_orphans] = output.keep_references(builder);
        [
            when(has_work.clone(), [note_orphans, writing, self.confirm_updates(builder), refuse_orphans].concat()),
            self.check_written(
                builder,
                Test::any([
                    has_work,
                    self.filled.is_positive(),
                    Test::all([self.plan.table.can_restate().into(), self.restated.is_positive()]),
                ]),
            ),
        ]
        .concat()
    }

    /// Has the old rows of some keys logged before steps that write only those, and that add `growth` rows to the table.
    pub(super) fn logged(
        &mut self,
        builder: &mut Builder<'a>,
        (keys, count): (LoadOperation, Amount),
        steps: Steps,
        growth: Amount,
    ) -> Steps {
        let has_logs = !builder.engine.lacks.contains(&Construct::ChangeLog);
        let keys =
            self.statement(builder, "Where a CHANGES ONLY load reads the target, log the old rows of these keys", keys);
        let [before, after] =
            [Task::LogOldRows(keys, count), Task::EndLogged(growth)].map(|it| when(has_logs, self.output.task(it)));
        [before, steps, after].concat()
    }

    /// A trigger may discard an update that it reports as made. A second diff then finds that key again.
    fn confirm_updates(&mut self, builder: &mut Builder<'a>) -> Steps {
        let (strategy, [changed, absent, rewritten]) = (self.plan.strategy, builder.counters());
        let ([new, made], updated) =
            (builder.counters(), self.keys(&[Change::Changed, Change::Rewritten, Change::Absent]));
        let heading = "Diff the source against the target";
        let (filling, counting) = (self.fill_diff(builder), self.statement(builder, heading, LoadOperation::CountDiff));
        // The diff keeps its first rows, so a key that still differs is counted twice.
        let missed = Amount::sum([changed, absent, rewritten]) - updated.clone();
        let steps = [
            filling,
            vec![Step::Count(counting, vec![new, changed, absent, rewritten])],
            set(made, updated.clone() - missed.clone()),
            self.output.refuse(missed.is_positive(), Fault::Miscount { expected: updated.clone(), changed: made }),
        ];
        let compares = matches!(strategy.on_match, OnMatch::UpdateIfChanged | OnMatch::VersionIfChanged)
            && self.plan.timeline.is_none()
            && self.plan.reduction.iter().all(|reduction| !reduction.keeps_last_values);
        let is_needed = [
            (compares && builder.engine.may_misreport_rows).into(),
            updated.is_positive(),
            self.output.is(Fact::MayMisreportRows),
        ];
        when(Test::all(is_needed), steps.concat())
    }

    /// Inserts every row of the query, where the target is empty or the load only appends.
    pub(super) fn insert_all(&mut self, builder: &mut Builder<'a>, rechecks: Rechecks) -> Steps {
        let (output, in_place, [inserted, expected]) = (self.output, self.routes.in_place.holds(), builder.counters());
        let heading = if self.only_appends() { "Apply" } else { "Or, into an empty target, insert with no diff" };
        let [staged, direct] = [(heading, Reading::Staged), ("Or insert from the source in place", Reading::InPlace)]
            .map(|(heading, reading)| {
                let statement = self.statement(builder, heading, LoadOperation::InsertAll(reading));
                self.resize(builder, statement, Effect::Insert, inserted)
            });
        let [note_orphans, refuse_orphans] = output.keep_references(builder);
        // The joins were checked in full before, so the count shows whether the source has changed since.
        let is_counted = Test::all([self.routes.counts_joins.holds(), !expected.amount().differs_from(inserted)]);
        let rechecking = [self.count_expected(builder, expected), rechecks.steps(is_counted)].concat();
        [
            when(self.plan.strategy.keeps_history(), output.task(Task::DateVersions(Dating::Nothing))),
            when(!output.is(Fact::IsNew), note_orphans),
            phase(Phase::Apply, either(in_place.clone(), direct, staged)),
            either(
                in_place,
                [set(self.source, inserted), when(!rechecks.is_empty(), rechecking)].concat(),
                self.require_count(builder, self.source.into(), inserted),
            ),
            refuse_orphans,
            self.check_written(builder, self.source.is_positive()),
            set(self.counter(Change::New), self.source),
        ]
        .concat()
    }

    fn write(&mut self, builder: &mut Builder<'a>, at: usize, write: &Write) -> Steps {
        let (output, [changed, versions]) = (self.output, builder.counters());
        let (mut steps, mut expected) = (Steps::new(), self.keys(&write.changes));
        if let WriteKind::Rewrite(..) = write.kind {
            let rewritten = self.counter(Change::Rewritten);
            steps.extend(count(self.statement(builder, "Apply", LoadOperation::CountVersions(at)), versions));
            steps.extend(when(rewritten.amount().exceeds(versions), set(versions, rewritten)));
            expected = versions.into();
        }
        let statement = self.statement(builder, "Apply", LoadOperation::Write(at));
        steps.extend(match &write.kind {
            WriteKind::Update(_, assignments) => {
                let copies_values = assignments.iter().any(|it| matches!(it.value, NewValue::Source));
                let heading = "Or update by replacing rows, where the table allows";
                let replacing = self.statement(builder, heading, LoadOperation::Replace(at));
                // With more rows, taking them out of the indexes costs more than replacing them saves.
                let is_sparse = Test::any([self.follows(), !(self.counter(Change::Changed) * 10).exceeds(self.source)]);
                let is_faster = [
                    (builder.engine.rewrites_faster && copies_values).into(),
                    is_sparse,
                    output.is(Fact::IsRewritable),
                ];
                let [replacing, updating] = [replacing, statement].map(|it| output.write(it, Answer::Rows(changed)));
                either(Test::all(is_faster), replacing, updating)
            }
            WriteKind::Rewrite(..) => output.write(statement, Answer::Rows(changed)),
            WriteKind::Insert(_) => {
                let inserting = self.resize(builder, statement, Effect::Insert, changed);
                either(self.shares_versions(), self.insert_shared_versions(builder, changed), inserting)
            }
            WriteKind::Delete | WriteKind::Clear => self.resize(builder, statement, Effect::Delete, changed),
        });
        steps.extend(self.require_count(builder, expected, changed));
        self.without_cascades(builder, write.kind.effect() == Effect::Delete, Amount::default(), steps)
    }

    fn merge(&mut self, builder: &mut Builder<'a>) -> Steps {
        let (counts @ [inserted, ..], merged) = (builder.counters::<3>(), &self.plan.merged);
        let mut steps =
            self.output.write(self.statement(builder, "Apply", LoadOperation::Merge), Answer::Actions(counts));
        for (effect, changed) in Effect::ALL.into_iter().zip(counts) {
            let causes = merged.iter().filter(|write| write.kind.effect() == effect).flat_map(|it| it.changes.clone());
            steps.extend(self.require_count(builder, self.keys(&causes.collect::<Vec<_>>()), changed));
        }
        let deletes = merged.iter().any(|write| write.kind.effect() == Effect::Delete);
        self.without_cascades(builder, deletes, inserted.into(), steps)
    }

    fn without_cascades(&self, builder: &Builder, deletes: bool, inserted: Amount, writing: Steps) -> Steps {
        let deleted = self.keys(&[Change::Absent]);
        let is_watched = Test::all([deletes.into(), deleted.is_positive()]);
        let [watch, refuse] = self.output.forbid_cascades(builder, Cascades::All, [inserted, deleted]);
        [when(is_watched.clone(), watch), writing, when(is_watched, refuse)].concat()
    }

    /// Sends a statement that inserts or deletes rows, and counts how many it really did.
    fn resize(&mut self, builder: &mut Builder<'a>, statement: StatementId, effect: Effect, changed: Counter) -> Steps {
        let (output, [before, after]) = (self.output, builder.counters());
        let heading = "Where a trigger may misreport rows, count the target before and after";
        let counting = self.statement(builder, heading, LoadOperation::CountTarget);
        let difference = if effect == Effect::Insert { after.amount() - before } else { before.amount() - after };
        let measured = [
            count(counting, before),
            output.write(statement, Answer::Ignored),
            count(counting, after),
            set(changed, difference),
        ];
        let may_misreport = Test::all([builder.engine.may_misreport_rows.into(), output.is(Fact::MayMisreportRows)]);
        either(may_misreport, measured.concat(), output.write(statement, Answer::Rows(changed)))
    }

    fn insert_shared_versions(&mut self, builder: &mut Builder<'a>, inserted: Counter) -> Steps {
        let output = self.output;
        // The shortest version records the key's values, for when the load that closes keys opens it.
        let first_end = (self.plan.load.marks == Marks::LeavesAndInsertsAbsent).then_some(InputValue::AfterStamp);
        let mut statement = |operation, arguments: &[Option<InputValue>]| {
            let heading = "Or insert versions that carry the columns of other loads";
            self.bound_statement(builder, heading, operation, arguments.iter().flatten().copied().collect())
        };
        [
            output.write(statement(LoadOperation::InsertNextVersions, &[Some(InputValue::Stamp)]), Answer::Ignored),
            output.write(
                statement(LoadOperation::InsertFirstVersions, &[Some(InputValue::Stamp), first_end]),
                Answer::Ignored,
            ),
            count(statement(LoadOperation::CountNewVersions, &[]), inserted),
        ]
        .concat()
    }

    pub(super) fn require_count(&mut self, builder: &mut Builder<'a>, expected: Amount, changed: Counter) -> Steps {
        // A table that has no unique key yet may repeat one, which is then the clearer cause.
        let heading = "Only if a statement's count is not the diff's, look for a repeated key";
        let repeats = Test::Finds(self.statement(builder, heading, LoadOperation::RepeatedKeysOfTarget));
        let refusing = [
            self.output
                .refuse(Test::all([self.plan.table.key_is_unique.into(), repeats]), Fault::RepeatedKey(Side::Target)),
            self.output.refuse(Test::ALWAYS, Fault::Miscount { expected: expected.clone(), changed }),
        ];
        when(expected.differs_from(changed), refusing.concat())
    }

    /// Checks the constraints that the engine does not, or that no index is known to enforce.
    fn check_written(&mut self, builder: &mut Builder<'a>, has_written: Test) -> Steps {
        let (plan, output) = (self.plan, self.output);
        let checks = self.written_checks.get_or_insert_with(|| {
            let is_enforced =
                builder.engine.uniqueness == Uniqueness::Full && plan.table.maintenance == Maintenance::CreateAndAlter;
            let mut steps = Steps::new();
            for columns in plan.unique.iter().filter(|_| !is_enforced) {
                let heading = "Check the unique values that no index is known to enforce";
                let repeats = Test::Finds(output.statement(builder, heading, TableOperation::Repeats(columns.clone())));
                let names = columns.iter().map(|column| column.name.clone()).collect();
                steps.extend(output.refuse(repeats, Fault::RepeatedValues(Side::Target, names)));
            }
            [
                steps,
                when(plan.key.is_empty(), output.check_unenforced_keys(builder)),
                output.check_folded_keys(builder, &plan.table.key_names()),
                output.task(Task::CheckForeignKeys),
            ]
            .concat()
        });
        when(Test::any([has_written, output.is(Fact::IsAltered)]), checks.clone())
    }
}
