//! Table upkeep in T-SQL.

use std::slice;

use sha2::{Digest, Sha256};

use super::SQL_SERVER as SQL;
use crate::dialect::lines;
use crate::model::{Column, Fill, ForeignKey, Index, IndexKind, Name, SchemaChange, Table, TableName, Validity};

/// No constraint gets a name in `taken`.
pub fn change(table: &Table, validity: Option<&Validity>, change: &SchemaChange, taken: &[Name]) -> Vec<String> {
    let name = SQL.table(&table.name);
    match change {
        SchemaChange::CreateSchema(schema) => vec![format!("CREATE SCHEMA {};", SQL.quote(schema))],
        SchemaChange::CreateTable(table) => {
            let (keys, others): (Vec<&Index>, Vec<&Index>) = table.indexes.iter().partition(|index| index.is_key());
            let elements = (table.columns.iter().map(column_definition))
                .chain(keys.into_iter().map(|key| key_constraint(&table.name, key, taken)))
                .chain(table.foreign_keys.iter().map(|key| foreign_key(&table.name, key, taken)));
            let create = format!("CREATE TABLE {name} (\n{}\n);", lines(elements));
            [create]
                .into_iter()
                .chain(others.into_iter().map(|index| create_index(&table.name, index, validity)))
                .collect()
        }
        SchemaChange::AddColumn(column) => vec![format!("ALTER TABLE {name} ADD {};", column_definition(column))],
        SchemaChange::AddIndex(key) if key.is_key() => {
            vec![format!("ALTER TABLE {name} ADD {};", key_constraint(&table.name, key, taken))]
        }
        SchemaChange::AddIndex(index) => vec![create_index(&table.name, index, validity)],
        SchemaChange::AddForeignKey(key) => {
            vec![format!("ALTER TABLE {name} ADD {};", foreign_key(&table.name, key, taken))]
        }
    }
}

/// Gives one row for the table with the bound name: 0 for a heap, 5 for a columnstore, and 1 for any other.
pub const STORAGE: &str =
    "SELECT CAST(i.type AS int) FROM sys.indexes AS i WHERE i.object_id = OBJECT_ID(@P1) AND i.index_id <= 1;";

pub fn create_columnstore(table: &TableName) -> String {
    format!(
        "CREATE CLUSTERED COLUMNSTORE INDEX {} ON {};",
        SQL.quote(&object_name("CCI", table, &[], None)),
        SQL.table(table)
    )
}

pub fn column_definition(column: &Column) -> String {
    let collation = column.collation.as_ref().filter(|collation| column.ty.is_text() && collation.is_plain());
    format!(
        "{} {}{}{} {}",
        SQL.quote(&column.name),
        column.ty,
        collation.map(|collation| format!(" COLLATE {collation}")).unwrap_or_default(),
        if column.fill == Fill::Identity { " IDENTITY(1, 1)" } else { "" },
        if column.nullable { "NULL" } else { "NOT NULL" },
    )
}

/// Left to itself, a text column of a work table would take tempdb's collation.
pub(super) fn work_column(column: &Column) -> String {
    let collation = column.collation.clone().unwrap_or_else(|| Name::new("DATABASE_DEFAULT"));
    column_definition(&Column { collation: Some(collation), ..column.clone() })
}

/// Creates a work table whose `trimmed` columns drop trailing spaces and zeros, as a target's do that
/// were made under `ANSI_PADDING OFF`.
pub fn trimming_work_table(name: &str, trimmed: &[Column], others: &[Column]) -> String {
    let create = format!("SET ANSI_PADDING OFF;\n{}\nSET ANSI_PADDING ON;", SQL.create_work_table(name, trimmed));
    match others {
        [] => create,
        _ => format!("{create}\nALTER TABLE {name} ADD\n{};", lines(others.iter().map(work_column))),
    }
}

/// Returns the names of the constraints that `change` makes. Each must be unique in the table's schema.
pub fn constraint_names(table: &Table, change: &SchemaChange, taken: &[Name]) -> Vec<Name> {
    let (name, indexes, foreign_keys) = match change {
        SchemaChange::CreateTable(table) => (&table.name, &table.indexes[..], &table.foreign_keys[..]),
        SchemaChange::AddIndex(index) => (&table.name, slice::from_ref(index), &[][..]),
        SchemaChange::AddForeignKey(key) => (&table.name, &[][..], slice::from_ref(key)),
        SchemaChange::CreateSchema(_) | SchemaChange::AddColumn(_) => return Vec::new(),
    };
    let keys = indexes.iter().filter(|index| index.is_key()).map(|key| key_name(name, key, taken));
    keys.chain(foreign_keys.iter().map(|key| foreign_key_name(name, key, taken))).collect()
}

fn key_name(table: &TableName, key: &Index, taken: &[Name]) -> Name {
    let prefix = if key.kind == IndexKind::PrimaryKey { "PK" } else { "UQ" };
    free_name(object_name(prefix, table, &key.columns, None), taken)
}

fn foreign_key_name(table: &TableName, key: &ForeignKey, taken: &[Name]) -> Name {
    free_name(object_name("FK", table, &key.columns, Some(&key.parent)), taken)
}

fn free_name(usual: Name, taken: &[Name]) -> Name {
    let (mut name, mut number) = (usual.clone(), 1);
    while taken.contains(&name) {
        number += 1;
        name = Name::new(format!("{usual}_{number}"));
    }
    name
}

fn key_constraint(table: &TableName, key: &Index, taken: &[Name]) -> String {
    let words = if key.kind == IndexKind::PrimaryKey { "PRIMARY KEY" } else { "UNIQUE" };
    format!("CONSTRAINT {} {words} ({})", SQL.quote(&key_name(table, key, taken)), SQL.names(&key.columns))
}

fn foreign_key(table: &TableName, key: &ForeignKey, taken: &[Name]) -> String {
    format!(
        "CONSTRAINT {} FOREIGN KEY ({})\n    REFERENCES {} ({})",
        SQL.quote(&foreign_key_name(table, key, taken)),
        SQL.names(&key.columns),
        SQL.table(&key.parent),
        SQL.names(&key.parent_columns),
    )
}

fn create_index(table: &TableName, index: &Index, validity: Option<&Validity>) -> String {
    let on = format!("ON {} ({})", SQL.table(table), SQL.names(&index.columns));
    match validity.filter(|_| index.kind == IndexKind::UniqueAmongCurrent) {
        Some(validity) => format!(
            "CREATE UNIQUE INDEX {} {on}\nWHERE {};",
            SQL.quote(&object_name("UX", table, &index.columns, None)),
            SQL.is_open(&SQL.quote(&validity.to), validity),
        ),
        None => format!("CREATE INDEX {} {on};", SQL.quote(&object_name("IX", table, &index.columns, None))),
    }
}

/// A readable stem, cut to fit, and a hash that keeps names apart however they were cut or joined.
pub fn object_name(prefix: &str, table: &TableName, columns: &[Name], parent: Option<&TableName>) -> Name {
    const STEM_CHARACTERS: usize = 50;
    let parts: Vec<&str> = [prefix, table.table.as_str()].into_iter().chain(columns.iter().map(Name::as_str)).collect();
    let parent = parent.map(TableName::to_string).unwrap_or_default();
    let digest = Sha256::digest(format!("{}\n{parent}", parts.join("\n")).to_lowercase());
    let hash: String = digest.iter().take(4).map(|byte| format!("{byte:02x}")).collect();
    let stem: String = parts.join("_").chars().take(STEM_CHARACTERS).collect();
    Name::new(format!("{stem}_{hash}"))
}

/// Lets a batch give the table's identity its values. The option belongs to the connection, and would outlast a failure.
pub(super) fn with_given_identities(table: &str, batch: &str) -> String {
    let [on, off] = ["ON", "OFF"].map(|value| format!("SET IDENTITY_INSERT {table} {value};"));
    format!("{on}\nBEGIN TRY\n{batch}\nEND TRY\nBEGIN CATCH\n{off}\nTHROW;\nEND CATCH;\n{off}")
}
