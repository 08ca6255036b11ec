//! What a snapshot says of a live database.

use crono_core::model::{Fill, ForeignKey, Index, Name, SqlType, TableName};

pub struct Object {
    pub name: TableName,
    pub kind: Kind,
    /// A function's result, and then its parameters.
    pub columns: Vec<Column>,
    pub keys: Vec<Index>,
    pub foreign_keys: Vec<ForeignKey>,
    /// What a view reads, at any depth, or what a synonym stands for.
    pub reads: Vec<TableName>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Table,
    View,
    Synonym,
    Function,
    /// A table-valued function lists its columns, and then its parameters, whose names start with `@`.
    TableFunction,
}

#[derive(Clone)]
pub struct Column {
    pub name: Name,
    pub ty: Type,
    /// The alias type's schema and name.
    pub alias: Option<(Name, Name)>,
    pub nullable: bool,
    pub fill: Fill,
    pub is_hidden: bool,
    /// The column's collation, or `None` if it has that of the database that loads connect to.
    pub collation: Option<Name>,
}

#[derive(Clone)]
pub enum Type {
    Known(SqlType),
    /// The engine's key and its own name for the type, which no snapshot defines.
    Unknown(&'static str, Name),
}

impl Object {
    pub fn new(name: TableName, kind: Kind) -> Self {
        Self { name, kind, columns: Vec::new(), keys: Vec::new(), foreign_keys: Vec::new(), reads: Vec::new() }
    }
}

/// An order that no collation or locale changes.
pub fn sort_key(name: &TableName) -> (Option<String>, String, String) {
    let lower = |name: &Name| name.as_str().to_lowercase();
    (name.database.as_ref().map(lower), lower(&name.schema), lower(&name.table))
}
