//! What a warehouse keeps for its `CHANGES ONLY` loads: a row for each watched table, each reader's positions, and the logs.

use serde::{Deserialize, Serialize};

use super::events::beside_control_table;
use super::{
    Column, Counter, Index, IndexKind, KeyColumn, Length, Name, OpaqueType, SqlType, StatementId, Table, TableName,
};

/// A table whose log a load reads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FollowedTable {
    /// This has the key, and the columns that the load names.
    pub table: Table,
    pub key: Vec<KeyColumn>,
    pub log: TableName,
}

/// Where a run puts what it has found out about a load's logs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogCounters {
    /// This becomes 1 if the logs have every change, and following them is worth it.
    pub follows: Counter,
    /// For each followed table, these get the version that the load has seen, and the number of later entries.
    pub tables: Vec<[Counter; 2]>,
    /// The statement returns the values of the variables on which the load's rows depend.
    pub variables: Option<StatementId>,
}

/// A log has, for each key that a load has changed, the rows that the key had before.
pub struct ChangeLog;

impl ChangeLog {
    /// The version that the table got by the change.
    pub const VERSION: &str = "crono_log_version";
    /// The column is 1 in an old row, and 0 in an entry that only names a key which had none.
    pub const EXISTED: &str = "crono_log_existed";

    pub fn name(table: &TableName, control_table: &TableName) -> TableName {
        beside_control_table(table, "changes", control_table)
    }

    /// Returns the columns of a live table that its log has.
    pub fn columns(live: &[Column]) -> Vec<Column> {
        let copy = |column: &Column| {
            let ty = if column.ty == SqlType::RowVersion { SqlType::Binary(8) } else { column.ty };
            Column { collation: column.collation.clone(), ..Column::new(column.name.clone(), ty, true) }
        };
        live.iter().filter(|column| column.ty != SqlType::Opaque(OpaqueType::Unknown)).map(copy).collect()
    }

    pub fn table(name: TableName, live: &[Column]) -> Table {
        let own = [(Self::VERSION, SqlType::BigInt), (Self::EXISTED, SqlType::Int)]
            .map(|(it, ty)| Column::new(Name::new(it), ty, false));
        Table::new(name, own.into_iter().chain(Self::columns(live)).collect())
    }
}

fn text(name: &str, length: u16) -> Column {
    Column::new(Name::new(name), SqlType::NVarChar(Length::Of(length)), false)
}

fn number(name: &str) -> Column {
    Column::new(Name::new(name), SqlType::BigInt, false)
}

fn beside(control_table: &TableName, suffix: &str, columns: Vec<Column>, (kind, leading): (IndexKind, usize)) -> Table {
    let name = TableName { table: Name::new(format!("{}_{suffix}", control_table.table)), ..control_table.clone() };
    let key = Index { kind, columns: columns.iter().take(leading).map(|column| column.name.clone()).collect() };
    Table { indexes: vec![key], ..Table::new(name, columns) }
}

/// Has a row for each table that such a load reads or writes. `docs/changes.md` describes the columns.
pub fn watch_table(control_table: &TableName) -> Table {
    let numbers = ["version", "oldest", "entries", "other_writes", "row_count"].map(number);
    let texts = [text("row_hashes", 50), text("layout", 64), text("gap", 200), text("spelling", 2000)];
    let columns = [text("table_name", 300)].into_iter().chain(numbers).chain(texts).collect();
    beside(control_table, "watched", columns, (IndexKind::PrimaryKey, 1))
}

/// Has a row for each such load's target, and one for each table that it reads.
pub fn position_table(control_table: &TableName) -> Table {
    let hashes = ["seal", "definition_hash", "variables_hash"].map(|name| text(name, 64));
    let leading = [text("target", 300), text("table_name", 300), text("load_name", 400), number("version")];
    beside(control_table, "positions", leading.into_iter().chain(hashes).collect(), (IndexKind::Unique, 2))
}
