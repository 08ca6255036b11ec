//! The forms that a program's statement can take.

use chrono::NaiveDateTime;
use serde::{Deserialize, Serialize};

use super::{Counter, Import, Index, Name, OutputId, Slot, Table};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Sql {
    /// These are sent in turn, and the last one gives the rows. There may be none.
    Batches(Vec<String>),
    Inputs(Vec<Input>),
    Imports(Copying),
    Live(OutputId, LiveSql),
    Kept(KeptRows),
}

/// Inserts the rows of a slot into a temporary table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeptRows {
    pub slot: Slot,
    pub table: Table,
}

/// A statement that takes one bound value and stores it in a variable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub value: InputValue,
    pub sql: String,
    /// Stores NULL instead, and takes no value. Only a parameter that may be NULL has this.
    pub null_sql: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum InputValue {
    Parameter(usize),
    /// The time written to audit columns.
    Stamp,
    /// The microsecond after that time.
    AfterStamp,
    UtcClock,
    LocalClock,
    /// The clock as it is now, unless the run has a fixed one.
    UtcNow,
    LocalNow,
    /// This column of the slot's first row, or NULL.
    Kept(Slot, usize),
    /// The latest time that a source's clock could show by now.
    LatestPresent,
    Instant(NaiveDateTime),
    Counter(Counter),
}

/// Tables of sources that are copied into work tables, and what is checked at their source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Copying {
    pub imports: Vec<Import>,
    pub checks: SourceChecks,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceChecks {
    pub refuses_masks: bool,
    /// Whether to note the tables of which row security may hide rows.
    pub notes_row_security: bool,
}

/// A statement that depends on its output's live columns, and so is written when it is sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LiveSql {
    CreateWorkTable(WorkTable),
    /// Gives the rows that are there their values from this work table, in the columns that the run has added.
    FillAddedColumns(String),
    /// Does that in the columns that a test has found empty.
    FillEmptyColumns(String),
    /// Returns two counts for each pair of [`LiveColumns::namesakes`](crate::dialect::LiveColumns): of the current versions
    /// that have a value in the old column or get one from this work table in the new, and of those where the two agree.
    CompareColumns(String),
    /// Inserts versions that carry the columns of other writers.
    InsertNextVersions(DiffTable),
    /// Returns samples of the values that break a unique index, where the engine would let them.
    RepeatedValues(Index),
    /// Finds the values of a key that repeat under this collation.
    FoldedRepeats(Index, Name),
    /// Returns how many placeholders would be filled.
    CountPlaceholders(Filling),
    /// Puts the keys of those placeholders in the diff, as changed.
    ListPlaceholders(Filling, DiffTable),
    /// Returns the keys of those placeholders.
    KeysOfPlaceholders(Filling),
    /// It takes the time of the run, if the load has audit columns.
    FillPlaceholders(Filling),
    /// Takes the placeholders out of the absent keys.
    SparePlaceholders(DiffTable),
    /// Returns a row if the target has none but its unknown member and placeholders.
    IsEmpty,
    /// Forgets the events whose rows have been removed from the target by other means.
    ForgetRemoved {
        /// This follows `FROM`, and has the keys to look at.
        keys: String,
        /// A row that differs from its event in one of these counts as removed, unless events date the versions.
        compared: Vec<Name>,
    },
    /// Remembers the starts and ends of the versions of this work table's keys as events, where the memory lacks them.
    RememberVersions(String),
}

/// The rows that give placeholders their values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Filling {
    /// This follows `FROM`, and has one row for each key.
    pub rows: String,
    pub afterwards: Afterwards,
}

/// What a placeholder is once a load has given it values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Afterwards {
    Real,
    /// Another load decides which keys the table has. This one writes only where `s` and `t` meet the condition.
    StillInferred(String),
}

/// A temporary table. Its columns take their types from the live target, which may be wider.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum WorkTable {
    /// It holds the query's rows, under this name as SQL writes it.
    Source(String),
    Diff(DiffTable),
    /// It holds events, each with its place on its key's timeline, or the versions that they give.
    Timeline(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DiffTable {
    /// The name as SQL writes it.
    pub name: String,
    /// A leading column that holds each row's [`Change`](super::Change).
    pub change: Name,
}

impl Sql {
    /// Returns the texts that may name a table or call a helper function.
    pub fn texts(&self) -> Vec<&String> {
        match self {
            Self::Batches(batches) => batches.iter().collect(),
            Self::Imports(copying) => copying.imports.iter().flat_map(|import| &import.constants).collect(),
            Self::Inputs(_) | Self::Live(..) | Self::Kept(_) => Vec::new(),
        }
    }

    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Batches(batches) => batches.iter_mut().collect(),
            Self::Imports(copying) => copying.imports.iter_mut().flat_map(|import| &mut import.constants).collect(),
            Self::Live(_, LiveSql::ForgetRemoved { keys, .. }) => vec![keys],
            Self::Inputs(_) | Self::Live(..) | Self::Kept(_) => Vec::new(),
        }
    }
}

impl From<String> for Sql {
    fn from(batch: String) -> Self {
        Self::Batches(vec![batch])
    }
}

impl WorkTable {
    pub fn name(&self) -> &str {
        match self {
            Self::Source(name) | Self::Timeline(name) | Self::Diff(DiffTable { name, .. }) => name,
        }
    }
}
