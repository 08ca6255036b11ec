//! What each statement of a plan is for. The writer turns each of these into SQL, and decides nothing else.

use super::LoadPlan;
use crate::model::{
    Column, Counter, Effect, Index, KeyColumn, Name, OutputId, Slot, SourceChecks, Statement, Step, Table, Target,
};
use crate::typed::{
    Condition, Declaration, Nulls, Pick, Procedure, ProcedureCall, Query, Snowflake, Standard, Temporary, View,
};

pub struct Plan<'a> {
    pub loads: Vec<LoadPlan<'a>>,
    /// Text is compared under this collation, which the engine itself does not follow.
    pub collation: Option<Name>,
    /// The variables that tell a load's query to read every row, each with the counter that sets it.
    pub switches: Vec<(&'a Name, Counter)>,
    /// A `CATCH` block reads these variables, and finds each one's value in this column of a slot.
    pub kept: Vec<(Name, Slot, usize)>,
    /// The first of these to read a `MATERIALIZE`d table fills it, so that one is on every route that reads the table.
    pub statements: Vec<Statement<Operation<'a>>>,
    pub steps: Vec<Step>,
}

#[derive(Clone)]
pub enum Operation<'a> {
    Frame(Frame),
    Assign(&'a Declaration),
    /// Returns a row if the condition holds.
    Probe(&'a Condition),
    /// Does the same, but asks only about the rows of a source that are copied anyway.
    ProbeCopied(&'a Condition),
    /// Returns samples of these columns of the query's rows, each after the number of all its rows.
    Samples(&'a Query, &'a [Column]),
    Select(&'a Query),
    View(&'a View),
    Joins(&'a Snowflake, JoinsOperation),
    Table(OutputId, &'a Target, TableOperation),
    /// The number is the load's position among the plan's.
    Load(usize, LoadOperation),
    Standard(&'a Standard, StandardOperation),
    Procedure(ProcedureOperation<'a>),
}

#[derive(Clone)]
pub enum ProcedureOperation<'a> {
    /// Creates the temporary tables, and makes the variables NULL.
    Begin(&'a Procedure),
    /// Gives a variable the one value that is bound.
    Bind(Name),
    /// Returns a variable's value.
    Read(Name),
    /// Assigns the variables, and returns how many rows the author's query has.
    Pick(&'a Pick),
    /// The number tells the index from the body's others.
    Index(&'a Table, &'a Index, usize),
    Renew(&'a Temporary),
    /// Moves the table's rows to a work table, and creates it anew. Its identity goes on counting.
    SetAside(&'a Temporary),
    /// Moves back the rows that were set aside.
    TakeBack(&'a Temporary),
    Call(&'a ProcedureCall),
    Refill(Slot, &'a Table),
}

/// The statements around a body's own. What they hold follows from all the others.
#[derive(Clone, Copy)]
pub enum Frame {
    /// Creates whatever holds the variables, and the helper functions.
    Prepare,
    BindInputs,
    /// Sets the variables that hold the clock to the present.
    ReadClock,
    /// Gives the variables the values that they had before a failure.
    RestoreVariables,
    ReadHorizons,
    /// Copies the tables of sources that a `DECLARE` reads.
    CopyEarly(SourceChecks),
    /// Copies the others, whose filters may use what was declared.
    CopyLate(SourceChecks),
    CleanUp,
}

#[derive(Clone, Copy)]
pub enum JoinsOperation {
    /// Fills the `MATERIALIZE`d tables that the joins read, since a run may leave their check out.
    Materialize,
    /// Returns the `FROM` table's rows, those that the joins keep, and the rows that they give.
    Verdict,
    Explanation,
    /// Returns how many rows the joins lose, where their keys keep them from duplicating one.
    CountLost,
    CountFirstTable,
}

#[derive(Clone)]
pub enum TableOperation {
    AnyRow,
    /// Returns a row if the column has a value above 0.
    AnyPositive(Name),
    CountRows,
    /// Returns the column's greatest value if that is later than the bound instant.
    GreatestAfter(Name),
    /// Returns samples of the values that repeat, among current versions if the table has history.
    Repeats(Vec<KeyColumn>),
    /// Returns samples of the values that break this index where the engine lets them.
    UnenforcedRepeats(Index),
    /// Finds the values of a key that repeat under this collation.
    FoldedRepeats(Index, Name),
}

#[derive(Clone, Copy)]
pub enum StandardOperation {
    /// Returns samples of the target's rows that the statement would change more than once.
    MatchedTwice,
    /// Takes the place of an `INSERT` in a dry run.
    CountInserted,
    /// A `MERGE` that captures its rows returns its three counts as one row.
    Apply,
    /// Takes the place of a `TRUNCATE`, which would hand out the same surrogates again.
    DeleteAll,
    /// Applies a statement that captures its rows, on an engine that has no clause for that.
    ApplyThroughWorkTable,
    /// Moves the target's identity past the values that the statement has given it.
    AdvanceIdentity,
}

/// Where a statement finds the rows of a load's query.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reading {
    /// They have been copied to a work table, so that every statement sees the same ones.
    Staged,
    /// The statement holds the query itself.
    InPlace,
    /// It reads only those that a diff in place has kept.
    Differing,
}

/// Each number is a position in the list of the load's plan that its variant concerns.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum LoadOperation {
    CreateSource,
    CreateDiff,
    EmptyWorkTables,
    Stage,
    CountStaged,
    /// Drops a staged row that is loaded already, where a later row of its key is staged too.
    DropOutdated,
    /// Drops the staged rows whose cursor has not moved.
    DropUnmoved,
    /// Drops a staged row that ties with the watermark or has no cursor, where the target holds it.
    DropHeld,
    NullKeys(Reading),
    RepeatedKeys(Reading),
    CountNulls(Reading),
    RepeatedValues(usize),
    CountStrays,
    /// Returns how many values each loaded column outside the key has in the target.
    CountValues,
    /// Does that among the rows whose keys are staged.
    CountValuesOfStaged,
    FillAddedColumns,
    FillEmptyColumns,
    FillDiff,
    FillDiffInPlace,
    /// Does the same, but finds the source empty if one of its tables has repeats.
    FillDiffUnlessRepeats,
    /// Returns a row if the query's table at this position repeats the values by which it is joined, or those of the key.
    RepeatsInTable(usize),
    /// Returns how many rows the query gave to the diff in place.
    CountInPlace,
    /// Returns the number of keys for each kind of change.
    CountDiff,
    VersionsWithoutEnd(Reading),
    OtherPadding(Reading),
    CountCleared,
    /// Returns the number of rows of which `MAX DELETE` allows a percentage.
    CountRemovable,
    LatestBoundaries,
    Merge,
    Write(usize),
    /// Returns how many versions a write that overwrites all of a key's must change.
    CountVersions(usize),
    /// Makes an update by deleting its rows and inserting them again.
    Replace(usize),
    InsertAll(Reading),
    CountTarget,
    RepeatedKeysOfTarget,
    InsertNextVersions,
    InsertFirstVersions,
    CountNewVersions,
    FirstKeys(Effect),
    DeleteAbsent,
    /// Returns samples of the source's keys that have a version whose flag disagrees with its period.
    WrongFlags,
    CountPlaceholders,
    ListPlaceholders,
    FillPlaceholders,
    SparePlaceholders,
    /// Returns how many current versions a restatement corrects, without those that the diff will count.
    CountRestated,
    Restate,
    /// Returns, for a column that the run has added and one that is no longer loaded, how far their values agree.
    CompareColumns,
    Pairing(PairingOperation),
    Member(MemberOperation),
    Events(EventOperation),
    Timeline(TimelineOperation),
    /// Returns the keys whose rows the writes may change, each once.
    KeysToWrite,
    KeysOfPlaceholders,
    Following(FollowingOperation),
}

/// The statements by which a `CHANGES ONLY` load reads just its affected keys. A number is the position of an input or a set.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum FollowingOperation {
    CreateWorkTables,
    DropWorkTables,
    /// Takes a version, and copies each key's earliest entries after it.
    ReadLog(usize),
    /// Adds the present rows of those keys, and drops the keys whose rows are the same in all that the load names.
    ReadPresentRows(usize),
    CountChanges(usize),
    /// Adds the rows of one of the set's terms.
    FillSet(usize, usize),
    AfterFilling(usize),
    /// Returns how many keys are affected, and how many of those have a NULL.
    CountScope,
    Stage(Nulls),
    FillDiff(Nulls),
    /// Returns samples of the values that would repeat between the affected keys and the others.
    RepeatedValues(usize),
}

/// In a full refresh of a load with no key, the rows that share a cursor make a group. Each finding returns samples of cursors.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum PairingOperation {
    /// Finds the groups of which the source has some rows, but fewer than the target.
    FindShrunk,
    /// Finds the groups that the source lacks, if it also has a group below the watermark that the target lacks.
    FindShifted,
    /// Updates the rows that are alone in their groups, where they differ.
    UpdateSingles,
    /// Drops the staged groups that the target holds just as they are.
    DropHeld,
    /// Finds the staged groups that the target has.
    FindReplaced,
    DeleteReplaced,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum MemberOperation {
    /// Returns a row if the target has the member's surrogate.
    Find,
    /// Returns a row if the row with that surrogate has another key than the member's.
    FindOtherKey,
    /// Returns a row if just one row of the target has a surrogate below 1.
    FindFormer,
    Insert,
    AdvanceIdentity,
    Update,
    /// Returns samples of the source's keys that are the member's.
    KeysInSource,
}

/// The query's rows are staged as events, and those that count are copied to the source's work table.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum EventOperation {
    Create,
    /// Returns a row if the target has no rows of its own.
    IsTargetEmpty,
    /// Returns a row if some event was remembered by a run that left the target with rows.
    ExpectsRows,
    /// Returns a row if any event is remembered.
    AnyRemembered,
    ForgetAll,
    NoteLeftEmpty,
    /// Returns the greatest value that was read in the memory's cursor at this position, if it is past the bound instant.
    GreatestAfter(usize),
    NullKeys,
    /// Returns samples of the keys whose events have NULL in their time or their sequence.
    Unordered,
    ForgetRemoved,
    /// Returns how many remembered events may keep a watermark above the target's own.
    CountAhead,
    /// Forgets those of them whose rows have been removed.
    ForgetAhead,
    /// Lets none of them count for a watermark.
    Rewind,
    /// Drops the events that a watermark has read again, where a later one replaces them.
    DropOutdated,
    /// Copies the greatest event of each key, or of each key and time.
    Pick,
    /// Returns samples of the keys that have a different event which is just as great.
    Rivals,
    /// Drops the picked events that are below a remembered one.
    DropStale,
    /// Returns how many picked events give values.
    CountPicked,
    Remember,
    /// Puts the keys that events delete in the diff, and takes those events out of the source.
    DiffDeletions,
    /// Returns how many of the deletions are of keys that the target has.
    CountLostKeys,
}

/// Each key that has a new event gets its versions worked out anew, from all its events.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum TimelineOperation {
    CreateTimeline,
    CreateVersions,
    /// Returns samples of the keys whose events are dated too late.
    Endless,
    /// Returns samples of the keys whose versions cannot be read as events.
    UnfitPeriods,
    /// Returns samples of the keys whose versions overlap.
    Overlaps,
    RememberVersions,
    /// Returns samples of the keys whose current version a run has dated after their latest event, which differs from it.
    Overtaken,
    /// Drops the picked events that the memory has already.
    DropKnown,
    /// Lists the events of the keys in order, and finds the versions that they give.
    FindVersions,
    /// Pairs those versions with the target's, and marks each that is new, has moved or is gone.
    MatchVersions,
    /// Puts a row in the diff for each event that changes the target.
    FillDiff,
    /// Returns how many versions are to be emptied, moved and inserted.
    CountEdits,
    Empty,
    Move,
    Overwrite,
    InsertNext,
    InsertFirst,
    /// Returns how many of the new versions the target has.
    CountInserted,
}
