//! The tables that a body writes.

use serde::{Deserialize, Serialize};

use super::{Column, Events, FollowedTable, KeyColumn, Name, Table, Target};

/// A position among a load's outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct OutputId(pub usize);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Output {
    Maintained(Box<MaintainedTable>),
    Existing(Box<ExistingTable>),
    View(Box<Target>),
}

/// The target of one of Crono's own loads, with what that load needs of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MaintainedTable {
    pub target: Target,
    /// The verb, as messages name it.
    pub strategy: String,
    pub maintenance: Maintenance,
    /// Whether the load asks for a clustered columnstore index.
    pub is_columnstore: bool,
    /// The load's own key, which has no columns if it appends every row.
    pub key: Vec<KeyColumn>,
    /// False if the key only picks the rows to delete.
    pub key_is_unique: bool,
    /// Whether the load adds rows.
    pub inserts: bool,
    /// Whether the load removes the rows that it reads again, and inserts them anew.
    pub reloads: bool,
    /// Whether a change of a key's values starts a version.
    pub starts_versions: bool,
    /// The columns outside the key that the load declares `NOT NULL`.
    pub required_columns: Vec<Name>,
    /// The columns whose type the load writes out.
    pub declared_columns: Vec<Name>,
    /// The columns that the query fills.
    pub loaded_columns: Vec<Name>,
    /// The columns that the load's own SQL names besides, such as a watermark's.
    pub read_columns: Vec<Name>,
    /// This is `None` if the load fills no audit columns.
    pub audit: Option<AuditColumns>,
    pub code_page_values: Vec<Column>,
    /// This is `None` if each source row gives its key's present state.
    pub events: Option<Events>,
    /// This is empty unless only a watermark keeps the load from storing a row twice.
    pub cursor_formulas: Vec<CursorFormula>,
    /// This is empty unless the load has `CHANGES ONLY`.
    pub follows: Vec<FollowedTable>,
}

/// How a statement computes a value by which a watermark picks its rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CursorFormula {
    /// The statement stores the value here.
    pub column: Option<Name>,
    pub formula: Formula,
    /// This describes the target's rows over which the watermark is taken. It is None where they are not known.
    pub scope: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Formula {
    /// An edit changes this text if it may move the values.
    pub steps: String,
    /// The values pass through the tables of these other loads.
    pub stages: Vec<Stage>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stage {
    pub load: String,
    pub definition_hash: String,
}

/// The target of a standard statement, which takes the table as it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExistingTable {
    pub target: Target,
    /// Whether a statement adds rows.
    pub inserts: bool,
    pub code_page_values: Vec<Column>,
    /// This is empty unless only a watermark keeps some `INSERT` from storing a row twice.
    pub cursor_formulas: Vec<CursorFormula>,
}

/// The columns that hold when a row was inserted, last changed, and marked as deleted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AuditColumns {
    pub inserted: Name,
    pub updated: Name,
    pub deleted: Name,
}

/// What a run may do to a maintained table's definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Maintenance {
    CreateAndAlter,
    /// It refuses a table that lacks something.
    NoAlter,
}

impl Output {
    pub fn target(&self) -> &Target {
        match self {
            Self::Maintained(table) => &table.target,
            Self::Existing(table) => &table.target,
            Self::View(view) => view,
        }
    }

    pub fn target_mut(&mut self) -> &mut Target {
        match self {
            Self::Maintained(table) => &mut table.target,
            Self::Existing(table) => &mut table.target,
            Self::View(view) => view,
        }
    }

    pub fn maintained(&self) -> Option<&MaintainedTable> {
        match self {
            Self::Maintained(table) => Some(table),
            Self::Existing(_) | Self::View(_) => None,
        }
    }

    /// Returns the table if a run creates it where it is missing, and evolves it.
    pub fn created(&self) -> Option<&MaintainedTable> {
        self.maintained().filter(|table| table.maintenance == Maintenance::CreateAndAlter)
    }

    /// Has the key of a load compared under this collation, where its columns name none of their own.
    pub fn fold_key(&mut self, collation: &Name) {
        let Self::Maintained(table) = self else { return };
        let followed = table.follows.iter_mut().map(|followed| (&mut followed.key, &followed.table));
        for (keys, own) in followed.chain([(&mut table.key, &table.target.table)]) {
            for key in keys {
                key.folding =
                    own.column(&key.name).and_then(|column| KeyColumn::under(column, Some(collation)).folding);
            }
        }
    }

    pub fn is_view(&self) -> bool {
        matches!(self, Self::View(_))
    }

    /// Whether a run creates this table or view where it is missing.
    pub fn is_created(&self) -> bool {
        self.created().is_some() || self.is_view()
    }

    pub fn cursor_formulas(&self) -> &[CursorFormula] {
        match self {
            Self::Maintained(table) => &table.cursor_formulas,
            Self::Existing(table) => &table.cursor_formulas,
            Self::View(_) => &[],
        }
    }

    /// Returns the values that are made from stored `char`, `varchar` or `text` and are not Unicode themselves.
    /// Each has the name of the column that it goes to, and its own type and collation.
    pub fn code_page_values(&self) -> &[Column] {
        match self {
            Self::Maintained(table) => &table.code_page_values,
            Self::Existing(table) => &table.code_page_values,
            Self::View(_) => &[],
        }
    }
}

impl MaintainedTable {
    /// Returns the audit columns that the load fills, with those of a version's period.
    pub fn audit_columns(&self) -> Vec<&Name> {
        let stamps = self.audit.iter().flat_map(|audit| [&audit.inserted, &audit.updated, &audit.deleted]);
        stamps.chain(self.target.history().into_iter().flat_map(|validity| validity.columns())).collect()
    }

    pub fn fills(&self, column: &Name) -> bool {
        self.loaded_columns.contains(column) || self.audit_columns().contains(&column)
    }

    pub fn key_names(&self) -> Vec<Name> {
        self.key.iter().map(|column| column.name.clone()).collect()
    }

    /// Returns the loaded columns outside the table's key.
    pub fn value_columns(&self) -> Vec<Name> {
        self.loaded_columns.iter().filter(|name| !self.target.key.contains(name)).cloned().collect()
    }

    /// Returns the columns of the live table that a new version takes from the one before. A value that is
    /// unique in the whole table belongs to one version, so it is not among them.
    pub fn carried_columns<'t>(&self, live: &'t Table) -> Vec<&'t Name> {
        let Some(validity) = self.target.history() else { return Vec::new() };
        let is_per_version = |name: &Name| {
            let mut keys = live.indexes.iter().filter(|index| index.is_key() && index.columns.contains(name));
            keys.any(|key| !key.columns.contains(&validity.from) && !key.columns.contains(&validity.to))
        };
        let names = live.columns.iter().filter(|column| column.is_writable()).map(|column| &column.name);
        names
            .filter(|name| !self.fills(name) && !is_per_version(name) && self.target.surrogate.as_ref() != Some(name))
            .filter(|name| **name != self.target.inferred)
            .collect()
    }
}
