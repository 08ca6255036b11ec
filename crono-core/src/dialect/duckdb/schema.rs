//! Table upkeep on DuckDB.

use super::DUCKDB as SQL;
use super::session::CREATE_FOREIGN_KEY_LIST;
use crate::dialect::lines;
use crate::model::{Column, Fill, ForeignKey, Index, IndexKind, Name, SchemaChange, SqlType, Table, TableName, listed};

pub fn change(table: &Table, change: &SchemaChange) -> Vec<String> {
    let name = SQL.table(&table.name);
    match change {
        SchemaChange::CreateSchema(schema) => vec![format!("CREATE SCHEMA {};", SQL.quote(schema))],
        SchemaChange::CreateTable(table) => {
            let sequences = table.identity().map(|identity| create_sequence(&table.name, identity));
            let columns = table.columns.iter().map(|column| column_definition(&table.name, column));
            let keys = table.indexes.iter().filter(|index| index.is_key()).map(key_constraint);
            let create = format!("CREATE TABLE {name} (\n{}\n);", lines(columns.chain(keys)));
            let foreign_keys = table.foreign_keys.iter().flat_map(|key| list_foreign_key(&table.name, key));
            sequences.into_iter().chain([create]).chain(foreign_keys).collect()
        }
        SchemaChange::AddColumn(column) => {
            vec![format!("ALTER TABLE {name} ADD COLUMN {};", column_definition(&table.name, column))]
        }
        SchemaChange::AddIndex(key) => vec![format!("ALTER TABLE {name} ADD {};", key_constraint(key))],
        SchemaChange::AddForeignKey(key) => list_foreign_key(&table.name, key),
    }
}

pub fn create_sequence(table: &TableName, identity: &Column) -> String {
    format!("CREATE SEQUENCE IF NOT EXISTS {};", sequence(table, identity))
}

fn sequence(table: &TableName, identity: &Column) -> String {
    SQL.table(&sequence_name(table, identity))
}

pub fn sequence_name(table: &TableName, identity: &Column) -> TableName {
    TableName { table: Name::new(format!("{}_{}_sequence", table.table, identity.name)), ..table.clone() }
}

pub fn column_definition(table: &TableName, column: &Column) -> String {
    let mut definition = format!("{} {}", SQL.quote(&column.name), SQL.type_name(column.ty));
    if column.fill == Fill::Identity {
        definition += &format!(" DEFAULT nextval({})", SQL.text(&sequence(table, column), SqlType::LONG_TEXT));
    }
    // Nothing fills a row version here.
    if !column.nullable && column.ty != SqlType::RowVersion {
        definition += " NOT NULL";
    }
    definition
}

pub fn key_constraint(key: &Index) -> String {
    format!(
        "{} ({})",
        if key.kind == IndexKind::PrimaryKey { "PRIMARY KEY" } else { "UNIQUE" },
        SQL.names(&key.columns)
    )
}

/// DuckDB's own foreign keys cannot cross schemas or be added later, so Crono lists them in a table
/// and every load checks those of its target.
fn list_foreign_key(child: &TableName, key: &ForeignKey) -> Vec<String> {
    let row = |(column, parent_column): (&Name, &Name)| {
        let names = [&child.schema, &child.table, column, &key.parent.schema, &key.parent.table, parent_column];
        format!(
            "INSERT OR IGNORE INTO crono.foreign_keys\nVALUES ({});",
            listed(names.map(|name| SQL.text(name.as_str(), SqlType::LONG_TEXT)))
        )
    };
    [CREATE_FOREIGN_KEY_LIST.to_owned()]
        .into_iter()
        .chain(key.columns.iter().zip(&key.parent_columns).map(row))
        .collect()
}

/// Moves the identity past the table's values.
/// Only the column's default names its sequence, and a sequence's name must be a constant.
pub fn advance_identity(name: &TableName, column: &Name) -> String {
    let (table, text) = (SQL.table(name), |text: &str| SQL.text(text, SqlType::LONG_TEXT));
    format!(
        "SET VARIABLE \"identity sequence\" = (\n    \
                SELECT nullif(replace(regexp_extract(\"default\", '^nextval.{{2}}(.*).{{2}}$', 1), '''''', ''''), '')\n    \
                FROM (DESCRIBE {table})\n    WHERE lower(column_name) = lower({})\n);\n\
             SET VARIABLE \"identity next\" = nextval(getvariable('identity sequence'));\n\
             SELECT setval(getvariable('identity sequence'), greatest(max({}) + 1, getvariable('identity next')), false)\n\
             FROM {table};",
        text(column.as_str()),
        SQL.quote(column),
    )
}
