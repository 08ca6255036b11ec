//! Why a program refuses a run or warns of something. The run time has the words.
//!
//! Where a variant has no count of its own, the rows that its test found give the counts and the samples.

use serde::{Deserialize, Serialize};

use super::{Amount, Counter, Name, OutputId, StatementId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Refusal {
    /// The author's `ASSERT` has failed, with this message.
    Assertion(String),
    Finding(Finding),
    Joins(Box<BrokenJoins>),
    Output(OutputId, Fault),
    /// The statement returns a text, a number, a severity and a state, and then the values for the text's placeholders.
    Raised {
        statement: StatementId,
        is_constant: bool,
    },
    CommitWithoutBegin,
    BeginWithoutCommit,
    /// Several source rows match one row of the temporary table with this name.
    MatchedTwice(Name),
}

/// An `ASSERT` of a test has failed, or one that only warns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub message: String,
    /// The samples of the rows that were found have these columns. It is None if the fault is that there are no rows.
    pub columns: Option<Vec<Name>>,
}

/// A failed `CHECK SNOWFLAKE`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BrokenJoins {
    /// The `FROM` table and each joined one, as messages name them.
    pub from: String,
    pub joins: Vec<String>,
    pub sample_columns: Vec<Name>,
    /// The `FROM` table's rows, those that the joins keep, and the rows that they give.
    pub counts: [Counter; 3],
    /// Returns sample rows: the join at fault (from 1), the row's copies, how many rows that join
    /// treats likewise, and the sample columns.
    pub explanation: StatementId,
}

/// What is wrong with the rows of an output, or with those that are to go there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fault {
    NullKey,
    RepeatedKey(Side),
    RepeatedValues(Side, Vec<Name>),
    /// The source has NULL in a column that the load declares `NOT NULL`.
    NullValues,
    OutsidePartition,
    /// The names are the target's key, if it has one.
    MatchedTwice(Vec<Name>),
    VersionsWithoutEnd,
    Dimension(DimensionFault),
    OtherPadding(Vec<Name>),
    LostWatermark(Name),
    FutureWatermark(Name),
    OtherCursors,
    StaleStage,
    /// A full refresh of a load with no key cannot pair the rows that have these values in these columns.
    Unpaired(Unpaired, Vec<Name>),
    HiddenRows(Amount),
    EmptySource {
        absent: Counter,
        scope: Scope,
    },
    /// The tables are as a message names them.
    EmptyTables {
        tables: String,
        touched: Amount,
    },
    /// A procedure has removed these rows, and has then skipped every statement that would put them back.
    NotRefilled(Amount),
    TooManyRows {
        absent: Counter,
        limit: u64,
    },
    TooLargeShare {
        absent: Counter,
        percent: u64,
        of: Counter,
    },
    /// A trigger or a policy could make the rows that are written differ from those that `OUTPUT` gives.
    UncertainOutput,
    Miscount {
        expected: Amount,
        changed: Counter,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unpaired {
    /// The target has more such rows than the source.
    Shrunk,
    /// The source lacks them, and has other values that the target lacks.
    Shifted,
    /// They differ, and have surrogates or other columns that the load does not fill.
    Replaced,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DimensionFault {
    /// Versions have no start, or seem to be current under another open end.
    UnfitPeriods,
    /// Two versions of a key hold at the same time.
    OverlappingPeriods,
    /// The flag of versions disagrees with their periods.
    WrongFlags,
    /// Events have NULL in their time or their sequence.
    UnorderedEvents,
    /// Events are dated too late for a version to start.
    EndlessEvents,
    /// The latest events of keys are dated before the runs that have started their current versions, and differ from those.
    OvertakenEvents,
    /// Nothing says which of two different events of a key counts.
    RivalEvents,
    /// The table has rows from before its load had a sequence, and stores none that could order them.
    UnorderedRows,
    /// A row seems to be the unknown member that the table had under another number.
    FormerMember,
    /// The source has the key of the unknown member.
    KeyOfMember,
    /// A row with another key has the surrogate of the unknown member.
    SurrogateOfMember,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    Source,
    Target,
}

/// The rows of the target that can count as absent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scope {
    Table,
    Partition,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Notice {
    /// A watermark hides the rows in which the columns that this run has added would be filled.
    OldRowsStayNull,
    /// Every row is read, because the watermark of this column is in the future.
    FutureWatermark(Name),
    /// The load has been edited, and a watermark hides the rows that its old definition has loaded.
    OldRowsNotRecomputed,
    /// The load only adds keys, so neither an edit nor a full refresh changes the rows that are there.
    KnownRowsStay,
    /// A full refresh cannot empty the watermarks of standard statements.
    StatementsRanAsUsual,
    /// A dry run leaves a statement out, because it would use up identity values.
    NotCounted,
}
