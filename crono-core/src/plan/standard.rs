//! The steps of a standard statement.

use super::builder::{Builder, Steps, choose, count, phase, when};
use super::output::Destination;
use super::{Operation, StandardOperation};
use crate::model::{Amount, Answer, Cascades, Effect, Entry, Fact, Fault, Notice, Phase, Step, Task, Test};
use crate::typed::{Action, BranchAction, Matching, Standard};

pub fn steps<'a>(builder: &mut Builder<'a>, standard: &'a Standard, output: Destination<'a>) -> Steps {
    let mut statement = |heading, operation| {
        builder.statement(heading, Operation::Standard(standard, output.output.target(), operation))
    };
    let matched_twice = statement("Refuse a target row that is matched twice", StandardOperation::MatchedTwice);
    let count_inserted =
        statement("In a plan, count the rows in place of inserting them", StandardOperation::CountInserted);
    let write = statement("Apply", StandardOperation::Apply);

    let (counts @ [inserted, updated, deleted], action) = (builder.counters(), &standard.action);
    let answer = match action {
        Action::Merge { .. } => Answer::Actions(counts),
        Action::InsertRows(_) | Action::InsertQuery(..) => Answer::Rows(inserted),
        Action::Update(..) => Answer::Rows(updated),
        Action::Delete(_) | Action::Truncate => Answer::Rows(deleted),
    };
    let [note_orphans, refuse_orphans] = output.keep_references(builder);
    let [watch_cascades, refuse_cascades] = output
        .forbid_cascades(builder, Cascades::All, [inserted.into(), deleted.into()])
        .map(|steps| when(action.can(Effect::Delete), steps));
    let absent = Amount::sum([deleted].into_iter().chain(updates_absent_rows(standard).then_some(updated)));
    let report = vec![Step::Report(Entry::Changes(counts.map(Amount::from)))];
    let applying = [
        output.refuse(
            Test::all([standard.updated_rows().is_some().into(), Test::Finds(matched_twice)]),
            Fault::MatchedTwice(standard.row_key()),
        ),
        note_orphans,
        watch_cascades,
        output.write(write, answer),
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
            output.check_unenforced_keys(builder),
        ),
        report.clone(),
    ]
    .concat();

    // A statement has no diff, so a dry run makes it. A rollback would not give back the identity values of new rows.
    let only_inserts = matches!(action, Action::InsertRows(_) | Action::InsertQuery(..));
    choose([
        (!Test::IsDryRun, phase(Phase::Apply, applying.clone())),
        (only_inserts.into(), [count(count_inserted, inserted), report].concat()),
        (Test::all([action.can(Effect::Insert).into(), output.is(Fact::HasIdentity)]), output.warn(Notice::NotCounted)),
        (Test::ALWAYS, applying),
    ])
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
