//! A table's description, whether from the snapshot, a load or a live catalog.

use serde::{Deserialize, Serialize};

use super::{Name, RenamedColumn, SqlType, TableName};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub name: TableName,
    pub columns: Vec<Column>,
    pub indexes: Vec<Index>,
    pub foreign_keys: Vec<ForeignKey>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub name: Name,
    pub ty: SqlType,
    pub nullable: bool,
    pub fill: Fill,
    /// This is absent for the database's own collation.
    pub collation: Option<Name>,
}

/// What a column gets from an insert that does not mention it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fill {
    Nothing,
    Default,
    Identity,
    Computed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Index {
    pub kind: IndexKind,
    pub columns: Vec<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum IndexKind {
    PrimaryKey,
    Unique,
    /// Unique among the current versions of a history table.
    UniqueAmongCurrent,
    NonUnique,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ForeignKey {
    pub columns: Vec<Name>,
    pub parent: TableName,
    /// The list is empty where a snapshot leaves the parent's primary key implied.
    pub parent_columns: Vec<Name>,
}

impl Table {
    /// Whether a row that is inserted with only these columns gets a default in another.
    pub fn leaves_default(&self, given: &[Name]) -> bool {
        self.columns.iter().any(|column| column.fill == Fill::Default && !given.contains(&column.name))
    }

    pub fn new(name: TableName, columns: Vec<Column>) -> Self {
        Self { name, columns, indexes: Vec::new(), foreign_keys: Vec::new() }
    }

    pub fn column(&self, name: &Name) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == *name)
    }

    /// Gives a column its new name wherever the table has it, unless the table has that name already.
    pub fn rename_column(&mut self, RenamedColumn { from, to }: &RenamedColumn) {
        if self.column(to).is_none() {
            let keys = self
                .indexes
                .iter_mut()
                .map(|it| &mut it.columns)
                .chain(self.foreign_keys.iter_mut().map(|it| &mut it.columns));
            let names = self.columns.iter_mut().map(|column| &mut column.name).chain(keys.flatten());
            names.filter(|name| *name == from).for_each(|name| name.clone_from(to));
        }
    }

    pub fn primary_key(&self) -> Option<&[Name]> {
        let index = self.indexes.iter().find(|index| index.kind == IndexKind::PrimaryKey)?;
        Some(&index.columns)
    }

    pub fn identity(&self) -> Option<&Column> {
        self.columns.iter().find(|column| column.fill == Fill::Identity)
    }

    /// Whether an index of this table does the job of `wanted`.
    pub fn has_index(&self, wanted: &Index) -> bool {
        self.indexes.iter().any(|index| match wanted.kind {
            IndexKind::NonUnique => index.columns.starts_with(&wanted.columns),
            IndexKind::UniqueAmongCurrent => index.kind != IndexKind::NonUnique && index.is_on(&wanted.columns),
            IndexKind::PrimaryKey | IndexKind::Unique => index.is_key() && index.is_on(&wanted.columns),
        })
    }

    pub fn has_foreign_key(&self, wanted: &ForeignKey) -> bool {
        self.foreign_keys.iter().any(|key| key.columns == wanted.columns && key.parent == wanted.parent)
    }
}

impl Column {
    pub fn new(name: Name, ty: SqlType, nullable: bool) -> Self {
        Self { name, ty, nullable, fill: Fill::Nothing, collation: None }
    }

    /// A `bigint` that numbers the rows.
    pub fn identity(name: Name) -> Self {
        Self { fill: Fill::Identity, ..Self::new(name, SqlType::BigInt, false) }
    }

    pub fn is_writable(&self) -> bool {
        matches!(self.fill, Fill::Nothing | Fill::Default) && self.ty != SqlType::RowVersion
    }

    /// Whether an insert fails unless it gives this column a value.
    pub fn is_required(&self) -> bool {
        !self.nullable && self.fill == Fill::Nothing && self.ty != SqlType::RowVersion
    }
}

impl Index {
    /// Whether no two rows of the whole table share these columns' values.
    pub fn is_key(&self) -> bool {
        matches!(self.kind, IndexKind::PrimaryKey | IndexKind::Unique)
    }

    /// Whether it has just these columns, in any order.
    pub fn is_on(&self, columns: &[Name]) -> bool {
        self.columns.len() == columns.len() && columns.iter().all(|name| self.columns.contains(name))
    }
}
