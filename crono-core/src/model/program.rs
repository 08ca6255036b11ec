//! What a body does on one engine: one list of statements, and the steps that send them.

use serde::{Deserialize, Serialize};

use super::{
    Amount, Counter, Effect, Engine, Finding, Import, InputValue, LogCounters, Name, Notice, OutputId, Refusal, Sql,
    Test,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub engine: Engine,
    /// All that the steps can send. Listing and relocation need nothing else.
    pub statements: Vec<Statement>,
    pub steps: Vec<Step>,
}

/// The planner's statements hold an operation, which the writer turns into [`Sql`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Statement<S = Sql> {
    /// What a listing says above it.
    pub heading: String,
    pub sql: S,
    /// The values that are bound to it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<InputValue>,
}

/// A position among a program's statements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StatementId(pub usize);

/// A place for rows that a run keeps outside the database.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Slot(pub usize);

impl Slot {
    /// The run itself puts the latest error here: its text, number, severity, state and line.
    pub const FAILURE: Self = Self(0);
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    Execute(StatementId),
    /// Keeps the statement's rows for the caller.
    Fetch(StatementId),
    /// Puts the values of the statement's one row in these counters.
    Count(StatementId, Vec<Counter>),
    /// Keeps the statement's rows outside the database, where they outlast a failure.
    Keep(StatementId, Slot),
    /// Sends a statement that changes the rows of an output, or else of a temporary table.
    Write(Option<OutputId>, StatementId, Answer),
    Set(Counter, Amount),
    /// Takes the first route whose test holds, if there is one.
    Choose(Vec<Route>),
    /// Performs steps in a tracing span, and announces it as progress.
    Phase(Phase, Vec<Step>),
    /// Fails the run if the test holds.
    Refuse(Test, Refusal),
    Report(Entry),
    /// Compares the tables that the body reads with the live catalog.
    CheckSources,
    Attend(OutputId, Task),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Route {
    pub when: Test,
    pub steps: Vec<Step>,
}

/// What a writing statement returns, and the counters that take it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    Ignored,
    Rows(Counter),
    /// A `MERGE` returns how many rows had each of [`Effect::ALL`].
    Actions([Counter; 3]),
}

/// The steps of a load that its progress and its spans name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    Drift,
    Upkeep,
    Prepare,
    Changes,
    Proofs,
    Checks,
    Read,
    Keys,
    Diff,
    Guards,
    Apply,
    Constraints,
    Assert,
    Count,
}

/// Work on an output that only the live catalog or the clock can decide.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Task {
    /// Creates or evolves a maintained table, or finds an existing one. It precedes every other use of the output.
    BringUpToDate(Indexing),
    RefuseLostCharacters,
    /// Finds the columns that drop trailing spaces or zeros, so that work tables can do the same.
    FindTrimmedColumns,
    AddConstraints,
    /// Adds the constraints in a dry run, where rows that break one are only a warning.
    TryConstraints,
    /// Finds the foreign keys from and to the table that cascade or are not enforced.
    FindUnusualKeys,
    /// Notes the rows that break such a key before the writes.
    NoteOrphans,
    RefuseOrphans,
    /// Notes the rows that reference the table before a deletion.
    WatchCascades(Cascades),
    /// Takes the counts that the watched statement itself reported.
    RefuseCascades {
        inserted: Amount,
        deleted: Amount,
    },
    /// Checks the table's foreign keys, where the engine does not.
    CheckForeignKeys,
    /// Sets the time of the run so that the periods of versions stay in order.
    DateVersions(Dating),
    /// Finds out which definition last loaded the part of the table that the arguments at these positions pick.
    FindPart(Vec<usize>),
    /// Records that this definition has loaded that part.
    NotePart(Vec<usize>),
    /// Records how the load computes the columns of its watermarks.
    NoteCursors,
    /// Records as loaded the new files that the run has read of this table of a source.
    NoteFiles(super::TableName),
    /// Creates or evolves the table that remembers the load's events.
    PrepareMemory,
    /// Reports that the run has inserted the unknown member.
    NoteMember,
    /// Creates or replaces a view. The statement's last batch is its query, and the others define helper functions.
    DefineView(StatementId),
    /// Gives a column that the run has added the values of one that is no longer loaded, if the staged rows show that
    /// it is the same under a new name.
    FollowUndeclaredRenames(StatementId),
    /// Logs the old rows of the statement's keys, which are at most this many, if a reader needs them. Until
    /// [`Self::EndLogged`], no write touches another key.
    LogOldRows(StatementId, Amount),
    /// The writes have given the table this many more rows, which may be below zero.
    EndLogged(Amount),
    /// Finds out whether the logs of the tables that the load follows have all their changes.
    FindPositions(LogCounters),
    /// Takes the decision to follow the logs back if they have affected too many keys.
    WeighScope {
        follows: Counter,
        keys: Counter,
    },
    /// Records how far the load has read each log. The counter gets the number of the target's rows if that is known.
    KeepPositions(Counter),
}

/// When a new table gets its indexes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Indexing {
    BeforeRows,
    /// This is faster, where one `INSERT` gives the table all its rows.
    AfterRows,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cascades {
    All,
    IntoOtherTables,
}

/// What new versions must follow. Each statement returns the latest start and the latest end among their keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Dating {
    Nothing,
    EarlierRuns(StatementId),
    /// Another load of the same run may have just started or ended a version.
    OtherLoads(StatementId),
}

/// Something that the report gains.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Entry {
    /// Adds the rows that had each of [`Effect::ALL`].
    Changes(OutputId, [Amount; 3]),
    /// Adds the rows of a load's query, and those among them that changed nothing.
    Source {
        rows: Amount,
        unchanged: Amount,
        skipped: Amount,
    },
    TargetRows(Counter),
    /// The statement returns samples of the keys that a run would treat in this way.
    Keys {
        effect: Effect,
        key: Vec<Name>,
        statement: StatementId,
    },
    Warning(OutputId, Notice),
    Finding(Finding),
    /// The statement returns a message, as it does for [`Refusal::Raised`].
    Said(StatementId, Voice),
}

/// Where a procedure's message goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Voice {
    Print,
    Warning,
    /// A `CATCH` block raises the message as an error, and its own writes still commit.
    Error,
}

impl Program {
    pub fn imports(&self) -> impl Iterator<Item = &Import> {
        self.statements.iter().flat_map(|statement| match &statement.sql {
            Sql::Imports(copying) => &copying.imports[..],
            Sql::Batches(_) | Sql::Inputs(_) | Sql::Live(..) | Sql::Kept(_) => &[],
        })
    }
}
