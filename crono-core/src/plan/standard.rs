//! The steps of a standard statement.

use super::builder::{Builder, Steps, choose, count, execute, phase, refuse, when};
use super::output::Destination;
use super::{Operation, StandardOperation};
use crate::model::{
    Amount, Answer, Cascades, Counter, Effect, Entry, Fact, Fault, Notice, Phase, Refusal, Step, Task, Test,
};
use crate::typed::{Action, BranchAction, Matching, Standard};

/// Returns the steps, and the counters of the rows that they insert, update and delete.
pub fn steps<'a>(builder: &mut Builder<'a>, standard: &'a Standard, output: Destination<'a>) -> (Steps, [Counter; 3]) {
    let (counts @ [inserted, updated, deleted], action) = (builder.counters(), &standard.action);
    let matched_twice = is_matched_twice(builder, standard);
    let counting = Operation::Standard(standard, StandardOperation::CountInserted);
    let count_inserted = builder.statement("In a plan, count the rows in place of inserting them", counting);
    let writing = write(builder, standard, Some(output), counts);
    let is_worked_out = goes_through_work_table(builder, standard)
        && !matches!(action, Action::InsertRows(_) | Action::InsertQuery(..));
    let [note_orphans, refuse_orphans] = output.keep_references(builder);
    let [watch_cascades, refuse_cascades] = output
        .forbid_cascades(builder, Cascades::All, [inserted.into(), deleted.into()])
        .map(|steps| when(action.can(Effect::Delete), steps));
    let absent = Amount::sum([deleted].into_iter().chain(updates_absent_rows(standard).then_some(updated)));
    let report = vec![Step::Report(Entry::Changes(output.id, counts.map(Amount::from)))];
    let applying = [
        output.refuse(matched_twice, Fault::MatchedTwice(standard.row_key())),
        output.refuse(Test::all([is_worked_out.into(), output.is(Fact::MayDiscardRows)]), Fault::UncertainOutput),
        note_orphans,
        watch_cascades,
        writing,
        when(acts_on_absent_rows(standard), output.refuse_hidden_rows(builder, absent.clone())),
        output.require_witnesses(builder, &standard.witnesses, [deleted.into(), updated.into(), absent.clone()]),
        refuse_cascades,
        refuse_orphans,
        when(Amount::sum(counts).is_positive(), output.task(Task::CheckForeignKeys)),
        when(
            Test::all([
                (action.can(Effect::Insert) || action.can(Effect::Update)).into(),
                Amount::sum([inserted, updated]).is_positive(),
            ]),
            [output.check_unenforced_keys(builder), output.check_folded_keys(builder, &[])].concat(),
        ),
        report.clone(),
    ]
    .concat();

    // A statement has no diff, so a dry run makes it. A rollback would not give back the identity values of new rows.
    let only_inserts = matches!(action, Action::InsertRows(_) | Action::InsertQuery(..));
    let steps = choose([
        (!builder.only_counts(), phase(Phase::Apply, applying.clone())),
        (only_inserts.into(), [count(count_inserted, inserted), report].concat()),
        (Test::all([action.can(Effect::Insert).into(), output.is(Fact::HasIdentity)]), output.warn(Notice::NotCounted)),
        (Test::ALWAYS, applying),
    ]);
    let guard = output.guard_cursors(builder, Test::ALWAYS);
    ([when(!standard.cursor_formulas.is_empty(), guard), steps].concat(), counts)
}

/// A temporary table has no guards, and is no part of the report.
pub fn temporary_steps<'a>(builder: &mut Builder<'a>, standard: &'a Standard) -> (Steps, [Counter; 3]) {
    let (counts, table) = (builder.counters(), standard.target.name.table.clone());
    let refusing = refuse(is_matched_twice(builder, standard), Refusal::MatchedTwice(table));
    ([refusing, write(builder, standard, None, counts)].concat(), counts)
}

fn is_matched_twice<'a>(builder: &mut Builder<'a>, standard: &'a Standard) -> Test {
    let operation = Operation::Standard(standard, StandardOperation::MatchedTwice);
    let finds = Test::Finds(builder.statement("Refuse a target row that is matched twice", operation));
    Test::all([standard.updated_rows().is_some().into(), finds])
}

fn goes_through_work_table(builder: &Builder, standard: &Standard) -> bool {
    standard.capture.is_some() && !builder.engine.has_output_clause
}

pub fn write<'a>(
    builder: &mut Builder<'a>,
    standard: &'a Standard,
    output: Option<Destination>,
    counts: [Counter; 3],
) -> Steps {
    let has_surrogate = output.is_some_and(|output| output.output.target().surrogate.is_some());
    let operation = match standard.action {
        Action::Truncate if has_surrogate => StandardOperation::DeleteAll,
        _ if goes_through_work_table(builder, standard) => StandardOperation::ApplyThroughWorkTable,
        _ => StandardOperation::Apply,
    };
    let statement = builder.statement("Apply", Operation::Standard(standard, operation));
    let ([inserted, updated, deleted], write) =
        (counts, |answer| Step::Write(output.map(|it| it.id), statement, answer));
    let writing = match standard.action {
        Action::Merge { .. } if standard.capture.is_some() => Step::Count(statement, counts.into()),
        Action::Merge { .. } => write(Answer::Actions(counts)),
        Action::InsertRows(_) | Action::InsertQuery(..) => write(Answer::Rows(inserted)),
        Action::Update(..) => write(Answer::Rows(updated)),
        Action::Delete(_) | Action::Truncate => write(Answer::Rows(deleted)),
    };
    let advancing = builder.statement("Apply", Operation::Standard(standard, StandardOperation::AdvanceIdentity));
    [vec![writing], when(standard.given_identity().is_some(), execute(advancing))].concat()
}

/// Whether it can remove, mark or close rows.
pub fn acts_on_absent_rows(standard: &Standard) -> bool {
    standard.action.can(Effect::Delete) || updates_absent_rows(standard)
}

/// Updating rows `NOT MATCHED BY SOURCE` is how a `MERGE` marks or closes them.
fn updates_absent_rows(standard: &Standard) -> bool {
    let Action::Merge { branches, .. } = &standard.action else { return false };
    branches.iter().any(|it| it.matching == Matching::TargetOnly && matches!(it.action, BranchAction::Update(_)))
}
