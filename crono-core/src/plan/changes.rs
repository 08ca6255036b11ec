//! What a load does to its target, in terms that name no strategy and no engine.

use chrono::NaiveDateTime;

use crate::model::{
    Capabilities, Change, Column, Design, Effect, Fill, KeyColumn, MaintainedTable, Name, OutputId, SqlType, TableName,
    Validity,
};
use crate::strategy::Strategy;
use crate::typed::{Load, Reread, Value};

pub struct LoadPlan<'a> {
    pub load: &'a Load,
    pub strategy: Strategy,
    pub output: OutputId,
    pub table: &'a MaintainedTable,
    /// The columns that the query fills, in its order.
    pub columns: Vec<Column>,
    pub key: Vec<Column>,
    /// The sets of columns besides the key whose values must not repeat.
    pub unique: Vec<Vec<KeyColumn>>,
    pub prune: Option<Prune>,
    /// This is `None` unless a key may have several source rows.
    pub reduction: Option<Reduction>,
    /// Only a load whose events date its versions has this. It takes the place of `writes`.
    pub timeline: Option<Timeline>,
    /// The columns of the groups that the load replaces.
    pub group: Vec<KeyColumn>,
    /// This is `None` if every source row is new.
    pub diff: Option<Diff>,
    /// The rows that a load with no diff removes.
    pub cleared: Option<Cleared>,
    /// Writes that one native `MERGE` makes, before the others.
    pub merged: Vec<Write>,
    pub writes: Vec<Write>,
}

/// How the rows of a key, or of a key and a time, come down to one.
pub struct Reduction {
    /// The query gives these after the load's columns. There are none if its rows are no events.
    pub event_columns: Vec<Column>,
    /// Two events are the same if they agree in these.
    pub compared: Vec<Column>,
    /// An event that deletes its key acts on these of the target's rows.
    pub deletable: Option<Rows>,
    /// Whether a deleted key keeps its row, which then needs the values of the last event before the deletion.
    pub keeps_last_values: bool,
}

/// What the load's columns do for its versions.
pub struct Timeline {
    /// A difference in these starts a version.
    pub tracked: Vec<Column>,
    /// A version has its first event's values in these.
    pub untracked: Vec<Column>,
    /// Every version has the latest event's values in these.
    pub overwritten: Vec<Column>,
}

/// Which staged rows are dropped, among those whose key the target has.
pub struct Prune {
    pub among: Rows,
    /// A row is dropped if the target has the same values in these.
    pub compared: Vec<Column>,
    /// The columns of the load's watermarks.
    pub cursors: Vec<Name>,
    pub reread: Reread,
}

pub struct Diff {
    /// The target rows that a source row can match.
    pub matches: Rows,
    /// Whether they must also be in the partition.
    pub confines_matches: bool,
    pub changed: ChangedWhen,
    /// Whether a key whose versions are all closed stays out of the diff, because another load closed it.
    pub leaves_closed: bool,
    /// The rows of the partition that count as absent when no source row matches them.
    pub absent: Option<Rows>,
    /// Set if the writes start and end versions, whose periods must not overlap.
    pub validity: Option<Validity>,
}

/// When a matched row counts as changed.
pub enum ChangedWhen {
    Never,
    Always,
    /// If a value differs, or the row's `marked` column is set.
    Different {
        compared: Vec<Column>,
        marked: Option<Name>,
        /// A row that differs only in these is rewritten, not changed.
        overwritten: Vec<Column>,
    },
}

#[derive(Clone)]
pub enum Rows {
    All,
    /// These rows have no deletion time in the named column.
    Unmarked(Name),
    Current(Validity),
}

/// With no `PARTITION`, the partition is the whole table.
#[derive(Clone, Copy)]
pub enum Cleared {
    Partition,
    /// The rows whose key the source has.
    Matches,
    MatchesInPartition,
    PartitionAndMatches,
    /// The rows of the partition whose group the source has, and those whose key it has.
    Groups,
}

pub struct Write {
    /// The rows of the diff that take part.
    pub changes: Vec<Change>,
    pub kind: WriteKind,
}

pub enum WriteKind {
    Insert(Vec<Assignment>),
    Update(Rows, Vec<Assignment>),
    /// Updates the rows of a key that differ from the source in these columns.
    Rewrite(Vec<Column>, Vec<Assignment>),
    Delete,
    /// Deletes the rows that the plan calls cleared.
    Clear,
}

#[derive(Clone)]
pub struct Assignment {
    pub column: Name,
    pub value: NewValue,
}

#[derive(Clone)]
pub enum NewValue {
    /// The source's column of the same name.
    Source,
    /// The load's time.
    Stamp,
    OpenEnd(Validity),
    Instant(NaiveDateTime),
    /// A constant that the column reads as a value of its own type.
    Text(String),
    Null,
}

impl LoadPlan<'_> {
    /// Whether a row that it inserts gets the default that the snapshot declares for a column.
    pub fn uses_default(&self) -> bool {
        let is_left = |column: &Column| column.fill == Fill::Default && !self.table.fills(&column.name);
        self.strategy.inserts() && self.table.target.table.columns.iter().any(is_left)
    }

    /// Whether a run has anything to mend in an unknown member that is there already.
    pub fn updates_member(&self) -> bool {
        let is_dated = self.table.target.history().is_some_and(|validity| validity.design == Design::Own);
        let is_value = |(column, _): &(Column, Value)| self.key.iter().all(|key| key.name != column.name);
        self.load
            .member
            .iter()
            .any(|member| is_dated || !member.named.is_empty() || member.fillers.iter().any(is_value))
    }

    pub fn target(&self) -> &TableName {
        &self.table.target.table.name
    }

    /// A key that matches can still be spelled another way, where the engine ignores case.
    pub fn can_change(&self, column: &Name, engine: &Capabilities) -> bool {
        let is_folded = self.table.key.iter().any(|key| key.name == *column && key.folding.is_some());
        is_folded || self.key.iter().all(|key| key.name != *column || !engine.is_exact_when_equal(key.ty))
    }

    /// Returns the values of a load that can insert all its rows with one statement, and do nothing else.
    pub fn plain_insertion(&self) -> Option<&[Assignment]> {
        self.merged.iter().chain(&self.writes).find_map(|write| match &write.kind {
            WriteKind::Insert(assignments) if self.cleared.is_none() => Some(&assignments[..]),
            _ => None,
        })
    }

    /// Whether it can remove, mark or close rows, for their absence or for an event.
    pub fn can_remove(&self) -> bool {
        self.strategy.removes_rows() || self.reduction.iter().any(|reduction| reduction.deletable.is_some())
    }

    /// Returns the columns by which a load with no key pairs rows: its cursors, and those that pick the rows of its watermarks.
    pub fn cursor_names(&self) -> Vec<Name> {
        let load = self.load;
        let pins =
            load.read_columns.iter().filter(|name| load.has_pinned_watermark && !load.watermark_columns.contains(name));
        load.watermark_columns
            .iter()
            .chain(pins)
            .filter(|name| self.table.loaded_columns.contains(name))
            .cloned()
            .collect()
    }

    /// Returns the key's columns that are padded to their length.
    pub fn padded_key(&self) -> Vec<&Name> {
        let columns = self.key.iter().filter_map(|key| self.table.target.table.column(&key.name));
        columns.filter(|it| matches!(it.ty, SqlType::Char(_) | SqlType::NChar(_))).map(|it| &it.name).collect()
    }
}

impl WriteKind {
    pub fn effect(&self) -> Effect {
        match self {
            Self::Insert(_) => Effect::Insert,
            Self::Update(..) | Self::Rewrite(..) => Effect::Update,
            Self::Delete | Self::Clear => Effect::Delete,
        }
    }
}
