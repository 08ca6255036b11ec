//! Typed queries. Every shorthand has become standard SQL.

use std::sync::Arc;

use super::{Condition, TableCall, Value, ValueKind};
use crate::diagnostic::Span;
use crate::model::{Column, FileChoice, Name, Provider, SqlType, Table, TableName};
use crate::syntax::SetOperator;

#[derive(Clone, Debug, PartialEq)]
pub enum Query {
    Select(Box<Select>),
    /// The operands have the same types, and neither an order nor a limit.
    Set(SetOperator, Vec<Query>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Select {
    pub distinct: bool,
    /// A source whose every column comes before the items.
    pub all_of: Option<Name>,
    pub items: Vec<Item>,
    pub from: Option<From>,
    /// All must hold.
    pub filter: Vec<Condition>,
    pub groups: Vec<Value>,
    /// If there are any, the rows are grouped once for each of these sets of positions in `groups`.
    pub grouping_sets: Vec<Vec<usize>>,
    pub having: Option<Condition>,
    pub order: Vec<Sort>,
    /// How many rows to skip, and how many to give.
    pub skip: Option<Value>,
    pub take: Option<Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub name: Option<Name>,
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sort {
    pub value: Value,
    pub descending: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct From {
    pub first: Source,
    pub joins: Vec<Join>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub kind: SourceKind,
    /// Unique in the whole body, so that no subquery can capture another's name.
    pub alias: Name,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SourceKind {
    Table(TableName, Vec<Hint>),
    Derived(Query),
    Values {
        columns: Vec<Name>,
        rows: Vec<Vec<Value>>,
    },
    Call(Box<TableCall>),
    Common(Arc<CommonTable>),
    /// The recursive common table that is being defined.
    Recursion(Name),
    Materialized(Arc<Materialized>),
    /// Joins in parentheses. Their sources keep their own aliases.
    Nested(Box<From>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Hint {
    Word(&'static str),
    Index(Name),
}

impl Hint {
    /// Marks a table of which only the new files are read. No SQL has the hints of a source's table.
    pub const NEW_FILES: Self = Self::Word("NEW FILES");
}

/// A named query. T-SQL has `WITH` only before a statement, so all of them are written there.
#[derive(Clone, Debug)]
pub struct CommonTable {
    /// Unique in the whole body.
    pub name: Name,
    pub query: Query,
    /// The members that read the table itself, each with its alias for it.
    pub steps: Vec<(Select, Name)>,
    /// 0 for no limit.
    pub max_recursion: u16,
}

/// A query that is stored in a temporary table before it is read.
#[derive(Clone, Debug)]
pub struct Materialized {
    /// Unique in the whole body.
    pub number: usize,
    pub query: Query,
    pub columns: Vec<Column>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Join {
    pub kind: JoinKind,
    pub source: Source,
    /// This is absent for the kinds that have none.
    pub condition: Option<Condition>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    Cross,
    CrossApply,
    OuterApply,
}

/// A table that lives in a source.
#[derive(Clone, Debug)]
pub struct Imported {
    pub provider: Provider,
    pub table: Table,
    /// Where the body first asks for only the table's new files, if it does.
    pub new_files: Option<Span>,
    /// The review settles this.
    pub files: FileChoice,
    /// The position of the statement that stores the rows of new files, which the review finds.
    pub storing_statement: Option<usize>,
}

/// Joins that must keep each row of their first table exactly once.
#[derive(Clone, Debug)]
pub struct Snowflake {
    pub from: From,
    /// The first table and each joined one, as messages name them.
    pub descriptions: Vec<String>,
    /// The first table's columns by which an error points to its rows.
    pub sample_columns: Vec<Name>,
    /// A name that no column of these tables has.
    pub row_number: Name,
}

/// What is known of a query's column from outside the query.
#[derive(Clone, Debug)]
pub struct Shape {
    pub ty: SqlType,
    pub nullable: bool,
    /// The stored table that the value comes from unchanged.
    pub origin: Option<TableName>,
    pub collation: Option<Name>,
}

impl Shape {
    pub fn of(value: &Value) -> Self {
        let origin = if let ValueKind::Column(column) = &value.kind { column.origin.clone() } else { None };
        Self { ty: value.ty, nullable: value.nullable, origin, collation: value.collation() }
    }
}

impl Query {
    pub fn selects(&self) -> Vec<&Select> {
        match self {
            Self::Select(select) => vec![select],
            Self::Set(_, operands) => operands.iter().flat_map(Self::selects).collect(),
        }
    }

    pub fn selects_mut(&mut self) -> Vec<&mut Select> {
        match self {
            Self::Select(select) => vec![select],
            Self::Set(_, operands) => operands.iter_mut().flat_map(Self::selects_mut).collect(),
        }
    }

    /// Without an order that picks no rows, which T-SQL allows only in the outermost query.
    pub fn unordered(mut self) -> Self {
        if let Self::Select(select) = &mut self
            && !select.is_limited()
        {
            select.order.clear();
        }
        self
    }

    pub fn renamed(mut self, names: &[Name]) -> Self {
        for select in self.selects_mut() {
            select.items.iter_mut().zip(names).for_each(|(item, name)| item.name = Some(name.clone()));
        }
        self
    }
}

impl Select {
    /// Makes a `SELECT` of these values, from no table.
    pub fn of(values: impl IntoIterator<Item = Value>) -> Self {
        Self { items: values.into_iter().map(|value| Item { name: None, value }).collect(), ..Self::default() }
    }

    /// Whether some rows are totals over the group at this position.
    pub fn has_totals_over(&self, group: usize) -> bool {
        self.grouping_sets.iter().any(|set| !set.contains(&group))
    }

    pub fn is_limited(&self) -> bool {
        self.skip.is_some() || self.take.is_some()
    }

    pub fn into_query(self) -> Query {
        Query::Select(Box::new(self))
    }
}

impl Source {
    pub fn table(name: &TableName, alias: Name) -> Self {
        Self { kind: SourceKind::Table(name.clone(), Vec::new()), alias }
    }

    /// A `FROM` clause of this source alone.
    pub fn alone(self) -> Option<From> {
        Some(From { first: self, joins: Vec::new() })
    }
}

impl From {
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        std::iter::once(&self.first).chain(self.joins.iter().map(|join| &join.source))
    }

    pub fn sources_mut(&mut self) -> impl Iterator<Item = &mut Source> {
        std::iter::once(&mut self.first).chain(self.joins.iter_mut().map(|join| &mut join.source))
    }
}

impl CommonTable {
    /// SQL Server's limit, unless a query gives its own.
    pub const MAX_RECURSION: u16 = 100;
}

// These are shared, so comparing their contents could take exponential time.

impl PartialEq for CommonTable {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl PartialEq for Materialized {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number
    }
}
