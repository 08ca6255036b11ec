//! Visiting all that a list of steps refers to. No pattern here has a catch-all, so a new variant cannot be missed.

use super::{Dating, Entry, Fact, Refusal, StatementId, Step, Task, Test, WantedKey};

pub enum Mention<'a> {
    Statement(&'a mut StatementId),
    Key(&'a mut WantedKey),
}

pub fn visit_mentions(steps: &mut [Step], visit: &mut dyn FnMut(Mention)) {
    for step in steps {
        match step {
            Step::Execute(id) | Step::Fetch(id) | Step::Count(id, _) | Step::Keep(id, _) | Step::Write(_, id, _) => {
                visit(Mention::Statement(id));
            }
            Step::Choose(routes) => {
                for route in routes {
                    visit_test(&mut route.when, visit);
                    visit_mentions(&mut route.steps, visit);
                }
            }
            Step::Phase(_, steps) => visit_mentions(steps, visit),
            Step::Refuse(test, refusal) => {
                visit_test(test, visit);
                match refusal {
                    Refusal::Joins(joins) => visit(Mention::Statement(&mut joins.explanation)),
                    Refusal::Raised { statement, .. } => visit(Mention::Statement(statement)),
                    Refusal::Assertion(_)
                    | Refusal::Finding(_)
                    | Refusal::Output(..)
                    | Refusal::CommitWithoutBegin
                    | Refusal::BeginWithoutCommit
                    | Refusal::MatchedTwice(_) => {}
                }
            }
            Step::Report(Entry::Keys { statement, .. } | Entry::Said(statement, _)) => {
                visit(Mention::Statement(statement))
            }
            Step::Report(
                Entry::Changes(..)
                | Entry::Source { .. }
                | Entry::TargetRows(_)
                | Entry::Warning(..)
                | Entry::Finding(_),
            ) => {}
            Step::Attend(_, task) => visit_task(task, visit),
            Step::Set(..) | Step::CheckSources => {}
        }
    }
}

fn visit_task(task: &mut Task, visit: &mut dyn FnMut(Mention)) {
    match task {
        Task::DateVersions(Dating::EarlierRuns(id) | Dating::OtherLoads(id))
        | Task::DefineView(id)
        | Task::FollowUndeclaredRenames(id)
        | Task::LogOldRows(id, _) => visit(Mention::Statement(id)),
        Task::FindPositions(counters) => counters.variables.iter_mut().for_each(|id| visit(Mention::Statement(id))),
        Task::DateVersions(Dating::Nothing)
        | Task::BringUpToDate(_)
        | Task::RefuseLostCharacters
        | Task::FindTrimmedColumns
        | Task::FindPart(_)
        | Task::NotePart(_)
        | Task::NoteCursors
        | Task::NoteFiles(_)
        | Task::PrepareMemory
        | Task::NoteMember
        | Task::EndLogged(_)
        | Task::WeighScope { .. }
        | Task::KeepPositions(_)
        | Task::AddConstraints
        | Task::TryConstraints
        | Task::FindUnusualKeys
        | Task::NoteOrphans
        | Task::RefuseOrphans
        | Task::WatchCascades(_)
        | Task::RefuseCascades { .. }
        | Task::CheckForeignKeys => {}
    }
}

fn visit_test(test: &mut Test, visit: &mut dyn FnMut(Mention)) {
    match test {
        Test::All(tests) | Test::Any(tests) => tests.iter_mut().for_each(|test| visit_test(test, visit)),
        Test::Not(test) => visit_test(test, visit),
        Test::Finds(id) | Test::Output(_, Fact::HasEmptyColumns(id)) => visit(Mention::Statement(id)),
        Test::AreOrdinary(keys) | Test::HaveKeys(keys) => keys.iter_mut().for_each(|key| visit(Mention::Key(key))),
        Test::IsPositive(_) | Test::IsDryRun | Test::IsFullRefresh | Test::IsRestatement | Test::HidesRows => {}
        Test::Output(
            _,
            Fact::IsNew
            | Fact::IsAltered
            | Fact::HasAddedColumns
            | Fact::HasAddedValues
            | Fact::HasIdentity
            | Fact::HasOtherColumns
            | Fact::HasColumns(_)
            | Fact::CarriesColumns
            | Fact::MayHavePlaceholders
            | Fact::ReferencesItself
            | Fact::MayCascade
            | Fact::MayDiscardRows
            | Fact::MayMisreportRows
            | Fact::IsRewritable
            | Fact::WasLoadedOtherwise
            | Fact::IsEdited
            | Fact::HasOtherCursors
            | Fact::HasStaleStage,
        ) => {}
    }
}
