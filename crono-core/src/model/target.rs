//! The table that a load maintains, and the changes that bring a database up to it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{
    Column, Fill, ForeignKey, Index, IndexKind, Name, OpaqueType, SqlType, Table, TableName, Validity, listed,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// The union of the snapshot's entry, the earlier loads of this table, and this load.
    pub table: Table,
    /// The business key, which may come from another load of the table.
    pub key: Vec<Name>,
    pub surrogate: Option<Name>,
    /// The columns that a history table has; any other target must lack them.
    pub validity: Validity,
    pub keeps_history: bool,
    /// A placeholder has the time of its insertion in this column, which only a table with placeholders has.
    pub inferred: Name,
    /// The surrogate of the table's unknown member.
    pub member: Option<i64>,
    /// Some load fills each of these columns.
    pub filled: Vec<Name>,
    /// The table had this name before, in the same schema.
    pub former_name: Option<Name>,
    pub renamed_columns: Vec<RenamedColumn>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RenamedColumn {
    pub from: Name,
    pub to: Name,
}

/// A new name for a live table or for one of its columns.
#[derive(Clone, Debug, PartialEq)]
pub enum Renaming {
    Table(Name),
    Column(RenamedColumn),
}

impl Target {
    /// Describes a table that has no key, no surrogate and no history.
    pub fn plain(table: Table, validity: Validity, inferred: Name) -> Self {
        let (key, surrogate, keeps_history, member, filled, former_name, renamed_columns) = Default::default();
        Self { table, key, surrogate, validity, keeps_history, inferred, member, filled, former_name, renamed_columns }
    }

    pub fn former_table(&self) -> Option<TableName> {
        Some(TableName { table: self.former_name.clone()?, ..self.table.name.clone() })
    }

    /// Leaves out the columns that Crono can neither create nor alter: those that the database computes,
    /// and those of no known type.
    pub fn without_derived_columns(mut self) -> Self {
        let is_derived =
            |column: &mut Column| column.fill == Fill::Computed || column.ty == SqlType::Opaque(OpaqueType::Unknown);
        for Column { name, .. } in self.table.columns.extract_if(.., is_derived) {
            self.table.indexes.retain(|index| !index.columns.contains(&name));
        }
        self
    }

    /// The periods of its versions, if it keeps history.
    pub fn history(&self) -> Option<&Validity> {
        self.keeps_history.then_some(&self.validity)
    }
}

/// One step of table upkeep.
#[derive(Clone, Debug, PartialEq)]
pub enum SchemaChange {
    CreateSchema(Name),
    CreateTable(Table),
    AddColumn(Column),
    AddIndex(Index),
    AddForeignKey(ForeignKey),
}

impl fmt::Display for SchemaChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CreateSchema(schema) => write!(f, "created schema {schema}"),
            Self::CreateTable(table) => write!(f, "created table {}", table.name),
            Self::AddColumn(column) => write!(f, "added column {} {}", column.name, column.ty),
            Self::AddIndex(index) => {
                let noun = if index.kind == IndexKind::NonUnique { "index" } else { "unique key" };
                write!(f, "added {noun} on ({})", listed(&index.columns))
            }
            Self::AddForeignKey(key) => {
                write!(f, "added foreign key from ({}) to {}", listed(&key.columns), key.parent)
            }
        }
    }
}
