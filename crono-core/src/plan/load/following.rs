//! The route of a `CHANGES ONLY` load that recomputes only the keys which its inputs' changes can affect.
//!
//! If anything fails on this route, the run starts again in full. So its refusals are those of the full load.

use super::LoadPlanner;
use crate::model::{Amount, Counter, Fault, InputValue, LogCounters, Phase, Side, StatementId, Step, Task, Test};
use crate::plan::builder::{Builder, Steps, count, either, execute, phase, when};
use crate::plan::joins::JoinsCheck;
use crate::plan::{FollowingOperation, LoadOperation, Operation};
use crate::typed::{Following, Nulls, Snowflake};

const READ: &str = "Under CHANGES ONLY, read the changes of an input";
const FIND: &str = "Under CHANGES ONLY, find the affected keys";
const RECOMPUTE: &str = "Under CHANGES ONLY, read and diff just the affected keys";

/// The counters of the route. They stay zero in a load without the option.
pub struct Scope {
    follows: Counter,
    /// Is 1 once the route's work tables exist.
    has_tables: Counter,
    keys: Counter,
    keys_with_null: Counter,
}

impl Scope {
    pub fn new(builder: &mut Builder) -> Self {
        let [follows, has_tables, keys, keys_with_null] = builder.counters();
        Self { follows, has_tables, keys, keys_with_null }
    }
}

impl<'a> LoadPlanner<'a, '_> {
    fn following(&self) -> Option<&'a Following> {
        self.plan.load.following.as_ref()
    }

    pub fn follows(&self) -> Test {
        Test::all([self.following().is_some().into(), self.scope.follows.is_positive()])
    }

    /// Holds if the run follows the logs, and those have affected no key.
    pub(super) fn is_idle(&self) -> Test {
        Test::all([self.follows(), !self.scope.keys.is_positive()])
    }

    fn on_scope(&mut self, builder: &mut Builder<'a>, heading: &str, operation: FollowingOperation) -> StatementId {
        self.statement(builder, heading, LoadOperation::Following(operation))
    }

    /// Decides on the route, and finds the affected keys if it is taken. The variables must have their values by now.
    pub fn find_scope(&mut self, builder: &mut Builder<'a>) -> Steps {
        let Some(following) = self.following() else { return Steps::new() };
        let Scope { follows, has_tables, keys, keys_with_null } = self.scope;
        let heading = "Under CHANGES ONLY, see whether a variable has changed";
        let variables = following.variables.as_ref().map(|query| builder.statement(heading, Operation::Select(query)));
        let tables: Vec<[Counter; 2]> = following.inputs.iter().map(|_| builder.counters()).collect();
        let mut finding = execute(self.on_scope(builder, READ, FollowingOperation::CreateWorkTables));
        finding.push(Step::Set(has_tables, 1.into()));
        for (at, &[version, rows]) in tables.iter().enumerate() {
            let reading = LoadOperation::Following(FollowingOperation::ReadLog(at));
            let steps = [
                execute(self.bound_statement(builder, READ, reading, vec![InputValue::Counter(version)])),
                execute(self.on_scope(builder, READ, FollowingOperation::ReadPresentRows(at))),
                count(self.on_scope(builder, READ, FollowingOperation::CountChanges(at)), rows),
            ];
            finding.extend(when(rows.is_positive(), steps.concat()));
        }
        let changed = Vec::from_iter(tables.iter().map(|[_, rows]| *rows));
        finding.extend((0..=following.scope).flat_map(|set| self.fill_set(builder, following, set, &changed)));
        finding.push(Step::Count(
            self.on_scope(builder, FIND, FollowingOperation::CountScope),
            vec![keys, keys_with_null],
        ));
        finding.extend(self.output.task(Task::WeighScope { follows, keys }));
        let later = (following.scope + 1..following.sets.len())
            .flat_map(|set| self.fill_set(builder, following, set, &changed))
            .collect();
        finding.extend(when(self.follows(), later));
        let deciding = self.output.task(Task::FindPositions(LogCounters { follows, tables, variables }));
        phase(
            Phase::Changes,
            [deciding, when(Test::all([self.follows(), Amount::sum(changed).is_positive()]), finding)].concat(),
        )
    }

    fn fill_set(&mut self, builder: &mut Builder<'a>, following: &Following, set: usize, changed: &[Counter]) -> Steps {
        let mut steps = Steps::new();
        for (at, term) in following.sets[set].terms.iter().enumerate() {
            let needs = term.needs.iter().map(|inputs| Amount::sum(inputs.iter().map(|&at| changed[at])).is_positive());
            steps.extend(when(
                Test::all(needs),
                execute(self.on_scope(builder, FIND, FollowingOperation::FillSet(set, at))),
            ));
        }
        [steps, execute(self.on_scope(builder, FIND, FollowingOperation::AfterFilling(set)))].concat()
    }

    /// Returns the steps that take the place of a check of joins on this route, or None if it runs as in a full load.
    pub(super) fn check_affected_joins(&self, builder: &mut Builder<'a>, whole: &Snowflake) -> Option<Steps> {
        let (_, check) = JoinsCheck::new(builder, self.affected_joins(whole)?);
        Some(when(self.scope.has_tables.is_positive(), check.steps()))
    }

    pub(super) fn affected_joins(&self, whole: &Snowflake) -> Option<&'a Snowflake> {
        self.following()?.snowflakes.iter().find(|own| {
            own.from.first.alias == whole.from.first.alias && own.from.joins.len() == whole.from.joins.len()
        })
    }

    fn by_nulls(&mut self, builder: &mut Builder<'a>, operation: fn(Nulls) -> FollowingOperation) -> Steps {
        let may_be_null = self.plan.key.iter().any(|column| column.nullable)
            || self.following().is_some_and(|following| following.queries[0] != following.queries[1]);
        let [ignoring, matching] = Nulls::ALL.map(|nulls| execute(self.on_scope(builder, RECOMPUTE, operation(nulls))));
        either(Test::all([may_be_null.into(), self.scope.keys_with_null.is_positive()]), matching, ignoring)
    }

    pub(super) fn stage_scope(&mut self, builder: &mut Builder<'a>) -> Steps {
        phase(Phase::Read, self.by_nulls(builder, FollowingOperation::Stage))
    }

    pub(super) fn diff_scope(&mut self, builder: &mut Builder<'a>) -> Steps {
        self.by_nulls(builder, FollowingOperation::FillDiff)
    }

    /// A real run finds such values when it writes them, which a dry run does not do.
    pub(super) fn refuse_repeats_beyond_scope(&mut self, builder: &mut Builder<'a>) -> Steps {
        let mut steps = Steps::new();
        for (at, columns) in self.plan.unique.iter().enumerate() {
            let repeats = Test::Finds(self.on_scope(builder, RECOMPUTE, FollowingOperation::RepeatedValues(at)));
            let fault = Fault::RepeatedValues(Side::Source, columns.iter().map(|it| it.name.clone()).collect());
            steps.extend(self.output.refuse(repeats, fault));
        }
        when(Test::all([self.follows(), Test::IsDryRun]), steps)
    }

    /// Holds if the whole query has rows, where none were read. The affected keys may all be gone while others stay.
    pub(super) fn has_other_rows(&self, builder: &mut Builder<'a>) -> Test {
        let Some(following) = self.following() else { return Test::NEVER };
        let heading = "Under CHANGES ONLY, see whether the whole source is empty";
        Test::all([self.follows(), Test::Finds(builder.statement(heading, Operation::Probe(&following.has_rows)))])
    }

    pub(super) fn drop_scope(&mut self, builder: &mut Builder<'a>) -> Steps {
        let dropping = execute(self.on_scope(builder, "Clean up", FollowingOperation::DropWorkTables));
        when(Test::all([self.following().is_some().into(), self.scope.has_tables.is_positive()]), dropping)
    }

    /// `rows` gets the number of the target's rows, unless the run has kept no positions.
    pub fn keep_positions(&self, rows: Counter) -> Steps {
        when(self.following().is_some(), self.output.task(Task::KeepPositions(rows)))
    }
}
