//! What a load's source rows have beside its columns when they are events, and the table that remembers them.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{
    Column, Dates, Family, Index, IndexKind, KeyColumn, Length, MaintainedTable, Maintenance, Name, SqlType, Table,
    TableName, Target,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Events {
    /// Under `EFFECTIVE`, the memory has an empty column of this name, which tells what has dated its events.
    pub time_label: Option<Name>,
    /// These columns hold the values of `SEQUENCE BY`.
    pub sequence: Vec<Column>,
    /// This is None for a load whose runs need to know nothing of earlier events.
    pub memory: Option<Memory>,
}

/// A table with a row for each key, or for each key and time where events date the versions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    pub table: TableName,
    /// The memory keeps these of the load's columns, which include the key.
    pub columns: Vec<Name>,
    /// The memory keeps the greatest value that was read in each of these, for the load's watermarks.
    pub cursors: Vec<Name>,
}

impl Events {
    /// No column of a load of events may begin with this.
    pub const PREFIX: &str = "crono_";
    pub const TIME_PREFIX: &str = "crono_at_";
    pub const SEQUENCE_PREFIX: &str = "crono_by_";

    pub fn time() -> Name {
        Name::new("crono_time")
    }

    /// A version that events give ends at the time in this column.
    pub fn end() -> Name {
        Name::new("crono_end")
    }

    /// The column is 1 in an event that deletes its key, and 0 in any other.
    pub fn deletes() -> Name {
        Name::new("crono_deletes")
    }
}

impl Memory {
    /// The column is 1 in the events after which a run has left the target with no rows.
    pub fn left_empty() -> Name {
        Name::new("crono_left_empty")
    }

    /// The column is 1 in the events that stand for the start of a version which the target had before.
    fn is_assumed() -> Name {
        Name::new("crono_is_assumed")
    }

    pub fn greatest(cursor: &Name) -> Name {
        Name::new(format!("crono_greatest_{}", shortened(cursor.as_str())))
    }

    /// Returns the name of a target's memory, which is in the control table's schema.
    pub fn name(target: &TableName, control_table: &TableName) -> TableName {
        beside_control_table(target, "events", control_table)
    }
}

/// Returns a name in the control table's schema that is made of a table's own and of this suffix.
pub(super) fn beside_control_table(table: &TableName, suffix: &str, control_table: &TableName) -> TableName {
    let whole = format!("{}_{}", table.schema, table.table).to_lowercase();
    let mut name = format!("{}_{suffix}", shortened(&whole));
    // Without a hash, `a_b.c` and `a.b_c` would share a name.
    if table.schema.as_str().contains('_') || shortened(&whole) != whole {
        name += &format!("_{:.8x}", Sha256::digest(format!("{}\n{}", table.schema, table.table).to_lowercase()));
    }
    TableName { table: Name::new(name), ..control_table.clone() }
}

/// Leaves room for a prefix and a suffix in a name of 128 UTF-16 units.
pub fn shortened(name: &str) -> String {
    name.chars().take(50).collect()
}

impl MaintainedTable {
    pub fn memory(&self) -> Option<&Memory> {
        self.events.as_ref()?.memory.as_ref()
    }

    /// Returns the column that marks placeholders, if the `live` table has it and the load does not fill it for itself.
    pub fn mark_of_placeholders(&self, live: &Table) -> Option<&Name> {
        let name = &self.target.inferred;
        (live.column(name).is_some() && !self.loaded_columns.contains(name)).then_some(name)
    }

    pub fn is_dated_by_events(&self) -> bool {
        self.events.is_some() && self.target.history().is_some_and(|validity| validity.dates == Dates::OfEvents)
    }

    /// Whether the load starts versions by the run's clock, and so could correct them in place instead.
    pub fn can_restate(&self) -> bool {
        self.starts_versions && !self.is_dated_by_events()
    }

    /// Returns the columns in which two events must agree for one to replace the other.
    pub fn slot(&self) -> Vec<KeyColumn> {
        let time = KeyColumn { name: Events::time(), ty: SqlType::INSTANT, nullable: false, folding: None };
        self.key.iter().cloned().chain(self.is_dated_by_events().then_some(time)).collect()
    }

    /// Returns the column in which an event has what the target has in this one.
    pub fn column_of_event(&self, name: &Name) -> Name {
        if self.is_dated_by_events() && *name == self.target.validity.from { Events::time() } else { name.clone() }
    }

    /// Returns the columns that an event has beside the loaded ones. Its time has the type of the `live` table's period.
    pub fn event_columns(&self, live: &Table) -> Vec<Column> {
        let Some(events) = &self.events else { return Vec::new() };
        let start = live.column(&self.target.validity.from).filter(|_| self.is_dated_by_events());
        let time = start.map(|start| Column::new(Events::time(), start.ty, true));
        time.into_iter()
            .chain(events.sequence.iter().cloned())
            .chain([Column::new(Events::deletes(), SqlType::Int, true)])
            .collect()
    }

    /// Describes the memory as upkeep needs it. Its columns have the types and collations of the `live` target's.
    pub fn memory_table(&self, live: &Table) -> Option<Self> {
        let (memory, slot) = (self.memory()?, self.slot());
        let like = |name: &Name, own: Name| {
            let column = live.column(name)?;
            Some(Column { collation: column.collation.clone(), ..Column::new(own, column.ty, true) })
        };
        let mut columns: Vec<Column> = memory.columns.iter().filter_map(|name| like(name, name.clone())).collect();
        columns.extend(self.event_columns(live));
        columns.extend(memory.cursors.iter().filter_map(|name| like(name, Memory::greatest(name))));
        let marks = [Memory::left_empty()].into_iter().chain(self.is_dated_by_events().then(Memory::is_assumed));
        let marks = marks.chain(self.events.iter().flat_map(|events| events.time_label.clone()));
        columns.extend(marks.map(|name| Column::new(name, SqlType::Int, true)));
        // DuckDB drops a column only if it stands after those of the table's key.
        columns.sort_by_key(|column| slot.iter().position(|it| it.name == column.name).unwrap_or(slot.len()));
        columns.iter_mut().zip(&slot).for_each(|(column, key)| column.nullable = key.nullable);

        // SQL Server stores the rows in a primary key, which it allows fewer bytes than another.
        let is_short = |column: &Column| {
            !matches!(column.ty.family(), Family::Text | Family::Binary) || column.ty.length() <= Some(Length::Of(100))
        };
        let is_primary = slot.len() <= 4 && columns.iter().take(slot.len()).all(|it| !it.nullable && is_short(it));
        let key = Index {
            kind: if is_primary { IndexKind::PrimaryKey } else { IndexKind::Unique },
            columns: slot.iter().map(|column| column.name.clone()).collect(),
        };
        let lookups =
            memory.cursors.iter().map(|it| Index { kind: IndexKind::NonUnique, columns: vec![Memory::greatest(it)] });
        let indexes = [key].into_iter().chain(lookups).collect();
        Some(Self {
            cursor_formulas: Vec::new(),
            reloads: false,
            is_columnstore: false,
            loaded_columns: columns.iter().map(|column| column.name.clone()).collect(),
            target: Target {
                table: Table { indexes, ..Table::new(memory.table.clone(), columns) },
                key: Vec::new(),
                surrogate: None,
                keeps_history: false,
                member: None,
                filled: Vec::new(),
                former_name: None,
                renamed_columns: Vec::new(),
                ..self.target.clone()
            },
            strategy: self.strategy.clone(),
            maintenance: Maintenance::CreateAndAlter,
            key: slot,
            key_is_unique: false,
            inserts: true,
            starts_versions: false,
            required_columns: Vec::new(),
            declared_columns: Vec::new(),
            read_columns: Vec::new(),
            audit: None,
            code_page_values: Vec::new(),
            events: None,
            follows: Vec::new(),
        })
    }
}
