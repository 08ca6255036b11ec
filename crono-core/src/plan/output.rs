//! The guards around a write that are the same for a load and for a standard statement.

use super::builder::{Builder, Steps, refuse, when};
use super::{Operation, TableOperation};
use crate::model::{
    Allowance, Amount, Answer, Cascades, Entry, Fact, Fault, Index, IndexKind, Name, Notice, Output, OutputId, Refusal,
    Side, StatementId, Step, Task, Test, Uniqueness,
};
use crate::typed::{Guarded, Witness};

/// An output, with its position among the body's.
#[derive(Clone, Copy)]
pub struct Destination<'a> {
    pub id: OutputId,
    pub output: &'a Output,
}

impl<'a> Destination<'a> {
    pub fn is(self, fact: Fact) -> Test {
        Test::Output(self.id, fact)
    }

    pub fn task(self, task: Task) -> Steps {
        vec![Step::Attend(self.id, task)]
    }

    pub fn write(self, statement: StatementId, answer: Answer) -> Steps {
        vec![Step::Write(Some(self.id), statement, answer)]
    }

    pub fn refuse(self, test: Test, fault: Fault) -> Steps {
        refuse(test, Refusal::Output(self.id, fault))
    }

    pub fn warn(self, notice: Notice) -> Steps {
        vec![Step::Report(Entry::Warning(self.id, notice))]
    }

    pub fn operation(self, operation: TableOperation) -> Operation<'a> {
        Operation::Table(self.id, self.output.target(), operation)
    }

    pub fn statement(self, builder: &mut Builder<'a>, heading: &str, operation: TableOperation) -> StatementId {
        builder.statement(heading, self.operation(operation))
    }

    pub fn refuse_lost_characters(self) -> Steps {
        when(!self.output.code_page_values().is_empty(), self.task(Task::RefuseLostCharacters))
    }

    /// An edit that raises the values of a watermark's column would let the loaded rows through again.
    pub fn guard_cursors(self, builder: &mut Builder<'a>, applies: Test) -> Steps {
        if self.output.cursor_formulas().is_empty() {
            return Steps::new();
        }
        let heading = "After an edit of the watermark's column, look for rows that could repeat";
        let has_rows = Test::Finds(self.statement(builder, heading, TableOperation::AnyRow));
        let may_repeat = builder.body.allowed.contains(&Allowance::Repeats);
        let test = Test::all([(!may_repeat).into(), applies, self.is(Fact::HasOtherCursors), has_rows]);
        let is_staged = self.output.cursor_formulas().iter().any(|cursor| !cursor.formula.stages.is_empty());
        let is_stale = Test::all([(is_staged && !may_repeat).into(), self.is(Fact::HasStaleStage)]);
        [self.refuse(is_stale, Fault::StaleStage), self.refuse(test, Fault::OtherCursors), self.task(Task::NoteCursors)]
            .concat()
    }

    /// Refuses to take rows that the server hides from this login for rows that are gone.
    pub fn refuse_hidden_rows(self, builder: &Builder, removed: Amount) -> Steps {
        let is_allowed = builder.body.allowed.contains(&Allowance::RowSecurity);
        self.refuse(
            Test::all([(!is_allowed).into(), removed.is_positive(), Test::HidesRows]),
            Fault::HiddenRows(removed),
        )
    }

    /// Refuses to remove or change rows on the word of a table that is empty. The `lost` rows are those that the
    /// statement removes and does not put back.
    pub fn require_witnesses(
        self,
        builder: &mut Builder<'a>,
        witnesses: &'a [Witness],
        [removed, changed, lost]: [Amount; 3],
    ) -> Steps {
        let require = |Witness { tables, is_empty, guarded }: &'a Witness| {
            let touched = match guarded {
                Guarded::Rows => removed.clone(),
                Guarded::RowsAndValues => removed.clone() + changed.clone(),
                Guarded::LostRows => lost.clone(),
                // Only the whole procedure knows how many rows the table had.
                Guarded::Refill | Guarded::RefillFilter | Guarded::RefillQuery | Guarded::Purge => return Steps::new(),
            };
            let heading = "Refuse to remove rows on the word of an empty table";
            let is_empty = Test::Finds(builder.statement(heading, Operation::ProbeCopied(is_empty)));
            let test = Test::all([touched.is_positive(), is_empty]);
            self.refuse(test, Fault::EmptyTables { tables: tables.clone(), touched })
        };
        witnesses.iter().flat_map(require).collect()
    }

    /// Returns the steps before and after writes, which keep a foreign key that the engine does not enforce.
    pub fn keep_references(self, builder: &Builder) -> [Steps; 2] {
        let before = [self.task(Task::FindUnusualKeys), self.task(Task::NoteOrphans)].concat();
        [before, self.task(Task::RefuseOrphans)].map(|steps| when(builder.engine.has_unusual_foreign_keys, steps))
    }

    /// Returns the steps before and after a statement that deletes rows, which refuse it if that cascades.
    pub fn forbid_cascades(
        self,
        builder: &Builder,
        cascades: Cascades,
        [inserted, deleted]: [Amount; 2],
    ) -> [Steps; 2] {
        let is_forbidden =
            builder.engine.has_unusual_foreign_keys && !builder.body.allowed.contains(&Allowance::Cascade);
        [Task::WatchCascades(cascades), Task::RefuseCascades { inserted, deleted }]
            .map(|task| when(is_forbidden, self.task(task)))
    }

    /// A statement with no key of its own must still respect those of the table's loads.
    pub fn check_unenforced_keys(self, builder: &mut Builder<'a>) -> Steps {
        let target = self.output.target();
        if builder.engine.uniqueness == Uniqueness::Full || target.key.is_empty() {
            return Steps::new();
        }
        let mut steps = Steps::new();
        for index in &target.table.indexes {
            if matches!(index.kind, IndexKind::UniqueAmongCurrent | IndexKind::Unique) {
                let heading = "Check the keys that the engine does not enforce";
                let repeats = self.statement(builder, heading, TableOperation::UnenforcedRepeats(index.clone()));
                steps.extend(
                    self.refuse(Test::Finds(repeats), Fault::RepeatedValues(Side::Target, index.columns.clone())),
                );
            }
        }
        steps
    }

    /// An engine's own keys take two spellings for two values. The load has checked `own_key` already.
    pub fn check_folded_keys(self, builder: &mut Builder<'a>, own_key: &[Name]) -> Steps {
        let (table, mut steps) = (&self.output.target().table, Steps::new());
        let Some(collation) = builder.collation.clone() else { return steps };
        let has_text = |index: &Index| index.columns.iter().filter_map(|it| table.column(it)).any(|it| it.ty.is_text());
        let is_open = |index: &&Index| index.kind != IndexKind::NonUnique && has_text(index) && !index.is_on(own_key);
        for index in table.indexes.iter().filter(is_open) {
            let operation = TableOperation::FoldedRepeats(index.clone(), collation.clone());
            let repeats = Test::Finds(self.statement(builder, "Check the keys under the collation", operation));
            steps.extend(self.refuse(repeats, Fault::RepeatedValues(Side::Target, index.columns.clone())));
        }
        steps
    }
}
