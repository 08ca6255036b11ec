//! The runs on which a watermark cannot be trusted: one that has a new column to fill, and one whose watermark is in
//! the future. Also the staged rows that a watermark has read again.

use super::LoadPlanner;
use crate::model::{Allowance, Answer, Fact, Family, Fault, InputValue, Notice, Phase, Task, Test};
use crate::plan::builder::{Builder, Steps, choose, count, execute, phase, set, when};
use crate::plan::{EventOperation, LoadOperation, Operation, TableOperation};
use crate::typed::Pruning;

const AT_THE_WATERMARK: &str = "Drop the rows at the watermark that the target already holds";
const NEW_COLUMN: &str = "Fill a new column in the rows that are there";

impl<'a> LoadPlanner<'a, '_> {
    fn can_reread(&self) -> bool {
        self.plan.load.reread.as_ref().is_some_and(|reread| reread.compares_values)
    }

    pub(super) fn is_rereading(&self) -> Test {
        Test::all([self.can_reread().into(), self.rereads.is_positive()])
    }

    /// Decides whether the run reads the rows that its watermarks let through, or all that a first run would.
    pub fn choose_extent(&mut self, builder: &mut Builder<'a>) -> Steps {
        let (load, output, can_reread) = (self.plan.load, self.output, self.can_reread());
        let has_rows = Test::Finds(output.statement(
            builder,
            "See whether a new column stays NULL in old rows",
            TableOperation::AnyRow,
        ));
        let stays_null = Test::all([(!can_reread).into(), output.is(Fact::HasAddedValues), has_rows]);
        let future = self.notice_future(builder);

        // Another load, or a person, may have added the column that an edit has given this load.
        let has_empty_column = self.has_empty_columns(
            builder,
            "After an edit, look for a column with no values",
            LoadOperation::CountValues,
        );
        let may_be_new = Test::any([load.has_pinned_watermark.into(), has_empty_column]);
        let has_new_column =
            Test::any([output.is(Fact::HasAddedValues), Test::all([output.is(Fact::WasLoadedOtherwise), may_be_new])]);
        let steps = [
            when(!Test::IsFullRefresh, [when(stays_null, output.warn(Notice::OldRowsStayNull)), future].concat()),
            self.refresh_or_warn(),
            self.pass_over_fillers(builder),
            when(
                Test::all([can_reread.into(), has_new_column]),
                [set(self.rereads, 1), set(self.fills_new_column, 1)].concat(),
            ),
        ];
        [
            self.on_part(builder, Task::FindPart),
            self.warn_of_idle_refresh(),
            when(Test::all([(!load.watermark_columns.is_empty()).into(), !output.is(Fact::IsNew)]), steps.concat()),
        ]
        .concat()
    }

    /// The control table cannot tell which definition has loaded which rows, where parameters pick those or a procedure
    /// may skip the load.
    pub(super) fn on_part(&self, builder: &Builder, task: fn(Vec<usize>) -> Task) -> Steps {
        let parameters = &self.plan.load.picking_parameters;
        let has_parts = !parameters.is_empty() || builder.body.procedure.is_some();
        when(self.can_reread() && has_parts, self.output.task(task(parameters.clone())))
    }

    fn has_empty_columns(&mut self, builder: &mut Builder<'a>, heading: &str, counting: LoadOperation) -> Test {
        let has_empty = self.output.is(Fact::HasEmptyColumns(self.statement(builder, heading, counting)));
        Test::all([(!self.plan.table.value_columns().is_empty()).into(), has_empty])
    }

    /// A placeholder's filler of 0 would hide every negative value, until a real row has a positive one.
    fn pass_over_fillers(&self, builder: &mut Builder<'a>) -> Steps {
        let columns = self.plan.load.watermark_columns.iter().filter_map(|it| self.plan.table.target.table.column(it));
        let tests = columns.filter(|column| column.ty.is_number() && !column.nullable).map(|column| {
            let operation = TableOperation::AnyPositive(column.name.clone());
            !Test::Finds(self.output.statement(builder, "See whether a filler could be the watermark", operation))
        });
        let may_be_filler = Test::any(tests);
        when(Test::all([self.can_reread().into(), self.may_have_placeholders(), may_be_filler]), set(self.rereads, 1))
    }

    /// Warns of a watermark in the future, or refuses it if the load cannot read past it.
    fn notice_future(&self, builder: &mut Builder<'a>) -> Steps {
        let (plan, output, table) = (self.plan, self.output, &self.plan.table.target.table);
        let is_allowed = builder.body.allowed.contains(&Allowance::Gaps);
        let columns = plan.load.watermark_columns.iter().filter_map(|name| table.column(name));
        let routes = columns.filter(|column| column.ty.family() == Family::Date && !is_allowed).map(|column| {
            let greatest =
                match plan.table.memory().and_then(|memory| memory.cursors.iter().position(|it| *it == column.name)) {
                    Some(cursor) => {
                        Operation::Load(self.position, LoadOperation::Events(EventOperation::GreatestAfter(cursor)))
                    }
                    None => output.operation(TableOperation::GreatestAfter(column.name.clone())),
                };
            let greatest = builder.bound_statement(
                "Look for a watermark in the future",
                greatest,
                vec![InputValue::LatestPresent],
            );
            let steps = match self.can_reread() {
                true => [output.warn(Notice::FutureWatermark(column.name.clone())), set(self.rereads, 1)].concat(),
                false => output.refuse(Test::ALWAYS, Fault::FutureWatermark(column.name.clone())),
            };
            (Test::Finds(greatest), steps)
        });
        choose(routes)
    }

    fn drop_held(&mut self, builder: &mut Builder<'a>) -> Steps {
        let reads_held_rows = self.plan.prune.iter().any(|prune| prune.reread.pruning != Pruning::Nothing);
        when(reads_held_rows, execute(self.statement(builder, AT_THE_WATERMARK, LoadOperation::DropHeld)))
    }

    fn count_staged(&mut self, builder: &mut Builder<'a>) -> Steps {
        count(self.statement(builder, AT_THE_WATERMARK, LoadOperation::CountStaged), self.source)
    }

    /// Comes before the keys are checked.
    pub(super) fn drop_rows_at_watermark(&mut self, builder: &mut Builder<'a>) -> Steps {
        let has_one_cursor = self.plan.prune.iter().any(|prune| prune.cursors.len() == 1);
        let outdated =
            when(has_one_cursor, execute(self.statement(builder, AT_THE_WATERMARK, LoadOperation::DropOutdated)));
        // On a run that reads everything, the rows that the target holds may still have a new column to fill.
        let held = self.drop_held(builder);
        let drops_held = Test::all([(!held.is_empty()).into(), !self.is_rereading()]);
        let dropping = [outdated, when(drops_held.clone(), held), self.count_staged(builder)].concat();
        let has_work = [
            self.source.is_positive(),
            !self.routes.inserts_all.holds(),
            Test::any([has_one_cursor.into(), drops_held]),
        ];
        when(Test::all(has_work), phase(Phase::Read, dropping))
    }

    /// On a run that reads every row, fills the new columns of the old rows, and drops the staged rows that have
    /// nothing else to give. Their other values stay as they were loaded.
    pub(super) fn drop_known_rows(&mut self, builder: &mut Builder<'a>) -> Steps {
        let has_empty_columns = self.has_empty_columns(builder, NEW_COLUMN, LoadOperation::CountValuesOfStaged);
        let filling =
            self.output.write(self.statement(builder, NEW_COLUMN, LoadOperation::FillEmptyColumns), Answer::Ignored);
        let heading = "On a run that reads every row, drop those that have not changed";
        let unmoved = execute(self.statement(builder, heading, LoadOperation::DropUnmoved));
        let dropping = [unmoved, self.drop_held(builder), self.count_staged(builder)].concat();
        let has_cursor = self.plan.prune.iter().any(|prune| !prune.cursors.is_empty());
        let steps = [
            when(Test::all([self.fills_new_column.is_positive(), has_empty_columns]), filling),
            when(Test::all([has_cursor.into(), self.source.is_positive()]), dropping),
        ];
        when(Test::all([self.plan.prune.is_some().into(), self.is_rereading(), !Test::IsFullRefresh]), steps.concat())
    }

    /// A column that was renamed without a word must not pass for a new one, or a change of its values would start no version.
    pub(super) fn follow_undeclared_renames(&mut self, builder: &mut Builder<'a>) -> Steps {
        let heading = "See whether a new column is an old one under another name";
        let comparing = self.statement(builder, heading, LoadOperation::CompareColumns);
        let test = Test::all([self.plan.table.can_restate().into(), self.output.is(Fact::HasAddedValues)]);
        when(test, self.output.task(Task::FollowUndeclaredRenames(comparing)))
    }

    /// A new column of a history table starts no versions, so the current ones get its values first.
    pub(super) fn fill_added_columns(&mut self, builder: &mut Builder<'a>) -> Steps {
        let filling =
            self.output.write(self.statement(builder, NEW_COLUMN, LoadOperation::FillAddedColumns), Answer::Ignored);
        when(Test::all([self.plan.strategy.keeps_history().into(), self.output.is(Fact::HasAddedValues)]), filling)
    }
}
