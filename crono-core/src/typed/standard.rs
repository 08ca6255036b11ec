//! Typed standard statements.

use super::{
    Condition, From, Hint, Item, Join, JoinKind, Query, Reloading, Select, Source, SourceKind, Value, Witness,
};
use crate::model::{CursorFormula, Effect, Fill, Name, Table, TableName};

#[derive(Clone, Debug)]
pub struct Standard {
    pub target: Table,
    /// What the generated SQL calls the target.
    pub alias: Name,
    pub hints: Vec<Hint>,
    pub action: Action,
    pub witnesses: Vec<Witness>,
    pub reloading: Option<Reloading>,
    /// The statement acts on at most this many rows. One that has a limit also has a capture.
    pub limit: Option<Value>,
    pub capture: Option<Capture>,
    pub purpose: Purpose,
    /// This is empty unless only a watermark keeps the statement from inserting a row twice.
    pub cursor_formulas: Vec<CursorFormula>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The author wrote it, so it sets `@@ROWCOUNT`.
    Written,
    /// It carries out part of another statement, such as its `OUTPUT ... INTO`.
    Incidental,
}

/// A temporary table that gets a row for each row on which a statement acts.
#[derive(Clone, Debug)]
pub struct Capture {
    pub table: TableName,
    /// These follow the column [`Capture::ACTION`].
    pub columns: Vec<(Name, Captured)>,
    pub need: Need,
}

/// Why a statement has a [`Capture`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// A later statement reads the rows.
    Rows,
    /// Nothing reads them, but a work table is how some engines carry out a `TOP`.
    Limit,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Captured {
    Inserted(Name),
    Deleted(Name),
    /// The value is a column of one of the statement's other tables.
    Source(Value),
}

impl Capture {
    pub const ACTION: &str = "action";
}

#[derive(Clone, Debug)]
pub enum Action {
    Merge { source: Source, on: Box<Condition>, branches: Vec<Branch> },
    InsertRows(Insertion),
    InsertQuery(Vec<Name>, Query),
    Update(Picked, Vec<Setting>),
    Delete(Picked),
    Truncate,
}

/// The rows of joins, among whose tables is the target, that meet every condition.
#[derive(Clone, Debug)]
pub struct Picked {
    pub from: From,
    pub filter: Vec<Condition>,
}

/// A column, and its new value unless that is its default.
pub type Setting = (Name, Option<Value>);

#[derive(Clone, Debug)]
pub struct Insertion {
    /// The list is empty for one row of defaults.
    pub columns: Vec<Name>,
    /// An empty value is the column's default.
    pub rows: Vec<Vec<Option<Value>>>,
}

#[derive(Clone, Debug)]
pub struct Branch {
    pub matching: Matching,
    pub condition: Option<Condition>,
    pub action: BranchAction,
}

/// The sides of a `MERGE` that have a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matching {
    Both,
    SourceOnly,
    TargetOnly,
}

#[derive(Clone, Debug)]
pub enum BranchAction {
    Insert(Insertion),
    Update(Vec<Setting>),
    Delete,
}

impl Standard {
    pub fn new(target: Table, alias: Name, action: Action, purpose: Purpose) -> Self {
        Self {
            target,
            alias,
            hints: Vec::new(),
            action,
            witnesses: Vec::new(),
            reloading: None,
            limit: None,
            capture: None,
            purpose,
            cursor_formulas: Vec::new(),
        }
    }

    /// Returns the target's identity column if the statement gives it values of its own.
    pub fn given_identity(&self) -> Option<&Name> {
        let identity = &self.target.identity()?.name;
        self.action.stored_values().iter().any(|(name, _)| *name == identity).then_some(identity)
    }

    /// Whether some row gets the default that the snapshot declares for a column.
    pub fn uses_default(&self) -> bool {
        let has_default = |name: &Name| self.target.column(name).is_some_and(|column| column.fill == Fill::Default);
        let inserts = |Insertion { columns, rows }: &Insertion| {
            let mut values = rows.iter().flat_map(|row| columns.iter().zip(row));
            self.target.leaves_default(columns) || values.any(|(name, value)| value.is_none() && has_default(name))
        };
        let sets = |settings: &[Setting]| settings.iter().any(|(name, value)| value.is_none() && has_default(name));
        match &self.action {
            Action::InsertQuery(columns, _) => self.target.leaves_default(columns),
            Action::InsertRows(insertion) => inserts(insertion),
            Action::Update(_, settings) => sets(settings),
            Action::Merge { branches, .. } => branches.iter().any(|branch| match &branch.action {
                BranchAction::Insert(insertion) => inserts(insertion),
                BranchAction::Update(settings) => sets(settings),
                BranchAction::Delete => false,
            }),
            Action::Delete(_) | Action::Truncate => false,
        }
    }

    /// Whether it removes every row of its target, whatever they hold.
    pub fn empties(&self) -> bool {
        match &self.action {
            Action::Delete(rows) => rows.filter.is_empty() && rows.from.joins.is_empty() && self.limit.is_none(),
            action => matches!(action, Action::Truncate),
        }
    }

    /// Returns a query of the rows that it may insert, unless it lists them.
    pub fn inserted_rows(&self) -> Option<Query> {
        match &self.action {
            Action::InsertQuery(_, query) => Some(query.clone()),
            Action::Merge { source, .. } if self.action.can(Effect::Insert) => Some(source.clone().into_rows()),
            _ => None,
        }
    }

    /// Whether it is a `MERGE` that removes or changes every row which its source lacks.
    pub fn acts_on_absent(&self) -> bool {
        matches!(&self.action, Action::Merge { branches, .. }
            if branches.iter().any(|branch| branch.matching == Matching::TargetOnly && branch.condition.is_none()))
    }

    /// Returns the pairs of target and source rows, for a statement whose result would depend on which it took.
    pub fn updated_rows(&self) -> Option<Picked> {
        match &self.action {
            Action::Update(rows, _) if rows.from.is_joined() => Some(rows.clone()),
            Action::Merge { branches, .. } if branches.iter().any(|it| it.matching == Matching::Both) => self.pairs(),
            _ => None,
        }
    }

    /// Returns the target of a `MERGE`, joined to its source.
    pub fn pairs(&self) -> Option<Picked> {
        let Action::Merge { source, on, .. } = &self.action else { return None };
        let kind = SourceKind::Table(self.target.name.clone(), Vec::new());
        let join = Join { kind: JoinKind::Inner, source: source.clone(), condition: Some((**on).clone()) };
        let from = From { first: Source { kind, alias: self.alias.clone() }, joins: vec![join] };
        Some(Picked { from, filter: Vec::new() })
    }

    /// Returns a key of the target that is never NULL, by which a message names its rows. It may have none.
    pub fn row_key(&self) -> Vec<Name> {
        let is_required = |name: &Name| self.target.column(name).is_some_and(|column| !column.nullable);
        let mut keys = self.target.indexes.iter().filter(|it| it.is_key() && it.columns.iter().all(is_required));
        // A surrogate comes first, and says the least to a reader.
        keys.next_back().map(|index| index.columns.clone()).unwrap_or_default()
    }
}

impl BranchAction {
    pub fn effect(&self) -> Effect {
        match self {
            Self::Insert(_) => Effect::Insert,
            Self::Update(_) => Effect::Update,
            Self::Delete => Effect::Delete,
        }
    }
}

impl Matching {
    pub fn words(self) -> &'static str {
        match self {
            Self::Both => "WHEN MATCHED",
            Self::SourceOnly => "WHEN NOT MATCHED",
            Self::TargetOnly => "WHEN NOT MATCHED BY SOURCE",
        }
    }
}

impl Action {
    /// As the control table records it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Merge { .. } => "STANDARD MERGE",
            Self::InsertRows(_) | Self::InsertQuery(..) => "STANDARD INSERT",
            Self::Update(..) => "STANDARD UPDATE",
            Self::Delete(_) => "STANDARD DELETE",
            Self::Truncate => "STANDARD TRUNCATE",
        }
    }

    pub fn can(&self, effect: Effect) -> bool {
        match self {
            Self::Merge { branches, .. } => branches.iter().any(|branch| branch.action.effect() == effect),
            Self::InsertRows(_) | Self::InsertQuery(..) => effect == Effect::Insert,
            Self::Update(..) => effect == Effect::Update,
            Self::Delete(_) | Self::Truncate => effect == Effect::Delete,
        }
    }

    /// Returns each value that the statement may store, after the name of its column.
    pub fn stored_values(&self) -> Vec<(&Name, &Value)> {
        match self {
            Self::InsertQuery(names, query) => {
                let selects = query.selects().into_iter();
                selects.flat_map(|select| names.iter().zip(select.items.iter().map(|item| &item.value))).collect()
            }
            Self::InsertRows(insertion) => inserted_values(insertion),
            Self::Update(_, settings) => set_values(settings),
            Self::Merge { branches, .. } => (branches.iter())
                .flat_map(|branch| match &branch.action {
                    BranchAction::Insert(insertion) => inserted_values(insertion),
                    BranchAction::Update(settings) => set_values(settings),
                    BranchAction::Delete => Vec::new(),
                })
                .collect(),
            Self::Delete(_) | Self::Truncate => Vec::new(),
        }
    }
}

fn inserted_values(Insertion { columns, rows }: &Insertion) -> Vec<(&Name, &Value)> {
    let pairs = rows.iter().flat_map(|row| columns.iter().zip(row));
    pairs.filter_map(|(name, value)| Some((name, value.as_ref()?))).collect()
}

fn set_values(settings: &[Setting]) -> Vec<(&Name, &Value)> {
    settings.iter().filter_map(|(name, value)| Some((name, value.as_ref()?))).collect()
}

impl Source {
    /// Returns a query that has a row for each of its own.
    pub fn into_rows(self) -> Query {
        Select { from: self.alone(), ..Select::of([Value::integer(1)]) }.into_query()
    }

    /// Makes it a query over itself, with these columns after its own.
    pub fn enclose(&mut self, items: Vec<Item>) {
        let select =
            Select { all_of: Some(self.alias.clone()), items, from: self.clone().alone(), ..Select::default() };
        self.kind = SourceKind::Derived(select.into_query());
    }
}

impl From {
    pub fn is_joined(&self) -> bool {
        !self.joins.is_empty() || matches!(self.first.kind, SourceKind::Nested(_))
    }

    /// The source of this alias, however deep in parentheses.
    pub fn source_mut(&mut self, alias: &Name) -> Option<&mut Source> {
        std::iter::once(&mut self.first).chain(self.joins.iter_mut().map(|join| &mut join.source)).find_map(|source| {
            match source {
                Source { kind: SourceKind::Nested(from), .. } => from.source_mut(alias),
                source => (source.alias == *alias).then_some(source),
            }
        })
    }
}
