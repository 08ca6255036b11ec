//! A typed load.

use super::{Condition, Following, Query, Reloading, Value, Witness};
use crate::diagnostic::Span;
use crate::model::{Column, CursorFormula, Events, ForeignKey, IndexKind, KeyColumn, Name, TableName, Validity};
use crate::strategy::{Reads, Strategy};
use crate::syntax::{DeleteLimit, Identifier};

/// What a load says about its target. It exists even where the load has errors, so that later
/// loads can be checked against as much of it as is known.
#[derive(Clone, Debug)]
pub struct Outline {
    pub strategy: Strategy,
    /// The verb as it is written.
    pub spelling: String,
    pub verb_span: Span,
    pub target: TableName,
    pub target_span: Span,
    /// The table had this name before, in the same schema.
    pub former_name: Option<Identifier>,
    pub surrogate: Option<Identifier>,
    pub columns: Vec<OutputColumn>,
    /// The query of a load of events gives these after `columns`: any time, the sequence, and whether a row deletes.
    pub event_columns: Vec<Column>,
    /// Under `EFFECTIVE`, this name is made from the events' time as it is written.
    pub time_label: Option<Name>,
    /// `GROUP BY` names these columns.
    pub group: Vec<KeyColumn>,
    /// The periods of the target, if it keeps history.
    pub validity: Validity,
    /// This is also true for a load that only adds placeholders to such a table.
    pub keeps_history: bool,
    pub member: Option<(i64, Span)>,
    /// Whether `columns` has every item of the query.
    pub is_complete: bool,
    pub no_alter: Option<Span>,
    pub changes_only: Option<Span>,
    pub is_audited: bool,
    pub is_columnstore: bool,
}

#[derive(Clone, Debug)]
pub struct OutputColumn {
    pub column: Column,
    pub is_key: bool,
    pub has_declared_type: bool,
    pub index: Option<IndexKind>,
    pub references: Option<ForeignKey>,
    pub tracking: Tracking,
    pub former_name: Option<Identifier>,
    pub span: Span,
}

/// What it means that a column's value differs from the target's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tracking {
    Change,
    /// Every version of the key takes the new value.
    Overwrite,
    Nothing,
}

#[derive(Clone, Debug)]
pub struct Load {
    pub max_delete: Option<DeleteLimit>,
    /// On a row called [`Load::ROW`].
    pub partition: Option<Condition>,
    /// The query's items are the outline's columns, in order.
    pub query: Query,
    pub member: Option<Member>,
    /// These columns hold the first values of `SEQUENCE BY`, and so order a row that is older than the memory.
    pub stored_sequence: Vec<Name>,
    pub placeholders: Placeholders,
    /// The columns of its own target that the load reads.
    pub read_columns: Vec<Name>,
    /// The columns of its own target whose watermarks bound the rows that it reads.
    pub watermark_columns: Vec<Name>,
    pub has_pinned_watermark: bool,
    /// The positions of the parameters that pick its watermark's rows, so that no one run sees all that the target holds.
    pub picking_parameters: Vec<usize>,
    /// Set if the load has a watermark, and comes to no harm by reading a row again.
    pub reread: Option<Reread>,
    /// If the load would store a row again that it read again, these say how it computes its watermarks' columns.
    pub cursor_formulas: Vec<CursorFormula>,
    pub refresh: Refresh,
    /// This says why the load cannot run as if its watermarks were empty.
    pub obstacle_to_refresh: Option<&'static str>,
    pub marks: Marks,
    pub witnesses: Vec<Witness>,
    pub reloading: Option<Reloading>,
    /// A load has this under `CHANGES ONLY`.
    pub following: Option<Following>,
}

/// How a load runs as if its watermarks were empty.
#[derive(Clone, Debug)]
pub enum Refresh {
    /// It has no watermark, or its [`Reread`] serves.
    AsItIs,
    /// A run sets this variable to 1, and the load then compares or replaces its rows as it always does.
    Switched(Name),
    /// A run sets this variable to 1. The load has no key, so its rows are paired with the target's by their cursors.
    ByCursor(Name),
}

/// What a load does to a placeholder whose key its source has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placeholders {
    Fills,
    /// It only adds its columns, since the real row comes from another load.
    Enriches,
}

/// The values of an unknown member, beside its surrogate and its audit columns.
#[derive(Clone, Debug)]
pub struct Member {
    pub named: Vec<(Column, Value)>,
    /// These stand in the other columns that cannot be NULL.
    pub fillers: Vec<(Column, Value)>,
}

#[derive(Clone, Debug)]
pub struct Reread {
    /// The variable that a run sets to 1 to read every row.
    pub switch: Name,
    pub pruning: Pruning,
    /// False if only the cursor says whether the target holds a row, because the other values depend on the target.
    pub compares_values: bool,
    pub undated: Undated,
}

/// How a row whose cursor is NULL stands to the target's row of its key, which has a cursor.
#[derive(Clone, Debug)]
pub enum Undated {
    Newer,
    Older,
    /// The condition is on a row called [`Load::ROW`].
    OlderIf(Box<Condition>),
}

/// The rows that a query gives beyond what its author wrote. A run drops those that the target already holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pruning {
    Nothing,
    Nulls,
    TiesAndNulls,
}

impl Load {
    pub const ROW: &str = "t";

    /// Returns the variable that empties the load's watermarks while it is 1.
    pub fn switch(&self) -> Option<&Name> {
        match &self.refresh {
            Refresh::Switched(switch) | Refresh::ByCursor(switch) => Some(switch),
            Refresh::AsItIs => self.reread.as_ref().map(|reread| &reread.switch),
        }
    }
}

/// What a load does about keys that are marked as deleted, or whose last version is closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marks {
    /// A key that its source has is present again.
    Clears,
    /// Another load decides which keys are present.
    Leaves,
    /// That other load runs just before, so a key that is still new is absent from its source.
    LeavesAndInsertsAbsent,
}

impl Outline {
    pub fn key(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().filter(|output| output.is_key).map(|output| &output.column)
    }

    /// Whether each source row gives a value for this column of the target.
    pub fn has_value_for(&self, name: &Name) -> bool {
        self.columns.iter().any(|output| output.column.name == *name)
            || self.strategy.reads == Reads::DatedEvents && *name == self.validity.from
    }

    pub fn sequence(&self) -> impl Iterator<Item = &Column> {
        self.event_columns.iter().filter(|column| column.name.as_str().starts_with(Events::SEQUENCE_PREFIX))
    }

    /// The key that it gives its table. `DELETE`'s only picks rows.
    pub fn table_key(&self) -> Vec<Name> {
        self.key().filter(|_| !self.strategy.only_deletes()).map(|column| column.name.clone()).collect()
    }

    /// The columns of each `PRIMARY KEY` and `UNIQUE` constraint.
    pub fn constraints(&self) -> Vec<(IndexKind, Vec<Name>)> {
        let marked = |kind| {
            self.columns
                .iter()
                .filter(move |output| output.index == Some(kind))
                .map(|output| output.column.name.clone())
        };
        let primary = (IndexKind::PrimaryKey, marked(IndexKind::PrimaryKey).collect::<Vec<_>>());
        let unique = marked(IndexKind::Unique).map(|name| (IndexKind::Unique, vec![name]));
        [primary].into_iter().chain(unique).filter(|(_, columns)| !columns.is_empty()).collect()
    }
}
