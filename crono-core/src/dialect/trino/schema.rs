//! Table upkeep on Trino. Iceberg has no constraints, so the driver keeps and checks those that these statements give.

use super::TRINO as SQL;
use crate::dialect::duckdb::key_constraint;
use crate::dialect::lines;
use crate::model::{Column, Fill, ForeignKey, SchemaChange, SqlType, Table};

pub fn change(table: &Table, change: &SchemaChange) -> String {
    let added = |definition: String| format!("ALTER TABLE {} ADD {definition};", SQL.table(&table.name));
    match change {
        SchemaChange::CreateSchema(schema) => format!("CREATE SCHEMA {};", SQL.quote(schema)),
        SchemaChange::CreateTable(table) => {
            let keys = table.indexes.iter().filter(|index| index.is_key()).map(key_constraint);
            let parts = table.columns.iter().map(column).chain(keys).chain(table.foreign_keys.iter().map(reference));
            format!("CREATE TABLE {} (\n{}\n);", SQL.table(&table.name), lines(parts))
        }
        SchemaChange::AddColumn(new) => added(format!("COLUMN {}", column(new))),
        SchemaChange::AddIndex(key) => added(key_constraint(key)),
        SchemaChange::AddForeignKey(key) => added(reference(key)),
    }
}

fn column(column: &Column) -> String {
    let rule = match column {
        Column { fill: Fill::Identity, .. } => " IDENTITY",
        // Nothing fills a row version here.
        Column { nullable: true, .. } | Column { ty: SqlType::RowVersion, .. } => "",
        _ => " NOT NULL",
    };
    format!("{} {}{rule}", SQL.quote(&column.name), SQL.type_name(column.ty))
}

fn reference(ForeignKey { columns, parent, parent_columns }: &ForeignKey) -> String {
    format!("FOREIGN KEY ({}) REFERENCES {} ({})", SQL.names(columns), SQL.table(parent), SQL.names(parent_columns))
}
