//! Reading a live table from DuckDB's catalog, and the foreign keys that Crono keeps for it.

use std::slice;

use crono_core::dialect::duckdb::column_type;
use crono_core::dialect::duckdb::rebuild::unique_columns;
use crono_core::dialect::duckdb::session as sql;
use crono_core::model::{Column, Fill, ForeignKey, Index, IndexKind, Name, OpaqueType, SqlType, Table, TableName};

use crate::driver::catalog::broken_reference;
use crate::driver::{Session, unexpected_answer};
use crate::error::{Error, Sample};
use crate::value::Value;

/// One row of Crono's list of foreign keys.
pub struct Reference {
    pub child: TableName,
    pub column: Name,
    pub parent: TableName,
    pub parent_column: Name,
}

pub fn parts(table: &TableName) -> [Value; 2] {
    [&table.schema, &table.table].map(|part| Value::Text(part.to_string()))
}

pub async fn describe(session: &mut dyn Session, like: &Table) -> Result<Option<Table>, Error> {
    let name = &like.name;
    let Some(columns) = columns(session, slice::from_ref(like)).await?.pop().filter(|it| !it.is_empty()) else {
        return Ok(None);
    };
    let mut table = Table::new(name.clone(), columns);
    for rows in session.batch(&sql::keys(name)).await?.chunk_by(|left, right| left.first() == right.first()) {
        let is_primary = rows.first().and_then(|row| row.get(1)).is_some_and(Value::is_true);
        let columns = rows.iter().filter_map(|row| row.last()?.text()).map(Name::new).collect();
        table.indexes.push(Index { kind: if is_primary { IndexKind::PrimaryKey } else { IndexKind::Unique }, columns });
    }
    for row in session.batch(&sql::unique_indexes(name)).await? {
        let columns = row.first().and_then(Value::text).and_then(|create| unique_columns(create, &table));
        table.indexes.extend(columns.map(|columns| Index { kind: IndexKind::Unique, columns }));
    }
    if !like.foreign_keys.is_empty() {
        let outgoing = references(session, name).await?.into_iter().filter(|reference| reference.child == *name);
        table.foreign_keys.extend(outgoing.map(|reference| ForeignKey {
            columns: vec![reference.column],
            parent: reference.parent,
            parent_columns: vec![reference.parent_column],
        }));
    }
    Ok(Some(table))
}

pub async fn columns(session: &mut dyn Session, like: &[Table]) -> Result<Vec<Vec<Column>>, Error> {
    if like.is_empty() {
        return Ok(Vec::new());
    }
    let names = Vec::from_iter(like.iter().map(|table| Value::Text(table.name.table.to_string())));
    let rows = session.query(&sql::columns(like.len()), &names).await?;
    let columns = |Table { name, .. }: &Table| {
        let own = rows.iter().filter(|row| is_of(row, name));
        own.map(|row| column(row)).collect::<Option<_>>().ok_or_else(unexpected_answer)
    };
    like.iter().map(columns).collect()
}

/// DuckDB ignores the letter case of a name only within ASCII.
fn is_of(row: &[Value], name: &TableName) -> bool {
    let is = |value: &Value, name: &Name| value.text().is_some_and(|text| text.eq_ignore_ascii_case(name.as_str()));
    let [is_in_warehouse, database, schema, table, ..] = row else { return false };
    let is_in_database = name.database.as_ref().map_or(is_in_warehouse.is_true(), |name| is(database, name));
    is_in_database && is(schema, &name.schema) && is(table, &name.table)
}

fn column(row: &[Value]) -> Option<Column> {
    let [.., name, ty, nullable, default, is_generated] = row else { return None };
    let fill = match default.text() {
        _ if is_generated.is_true() => Fill::Computed,
        Some(default) if default.starts_with("nextval(") => Fill::Identity,
        Some(_) => Fill::Default,
        None => Fill::Nothing,
    };
    let ty = column_type(ty.text()?).unwrap_or(SqlType::Opaque(OpaqueType::Unknown));
    Some(Column { fill, ..Column::new(Name::new(name.text()?), ty, nullable.is_true()) })
}

pub async fn has_foreign_key_list(session: &mut dyn Session) -> Result<bool, Error> {
    Ok(!session.batch(&sql::existence(&TableName::new("crono", "foreign_keys"))).await?.is_empty())
}

pub async fn references(session: &mut dyn Session, table: &TableName) -> Result<Vec<Reference>, Error> {
    if !has_foreign_key_list(session).await? {
        return Ok(Vec::new());
    }
    let reference = |row: &Vec<Value>| {
        let names: Vec<&str> = row.iter().filter_map(Value::text).collect();
        let [child_schema, child_table, column, parent_schema, parent_table, parent_column] = names[..] else {
            return None;
        };
        Some(Reference {
            child: TableName::new(child_schema, child_table),
            column: Name::new(column),
            parent: TableName::new(parent_schema, parent_table),
            parent_column: Name::new(parent_column),
        })
    };
    session
        .query(sql::FOREIGN_KEYS, &parts(table))
        .await?
        .iter()
        .map(reference)
        .collect::<Option<_>>()
        .ok_or_else(unexpected_answer)
}

pub async fn forget_foreign_keys(session: &mut dyn Session, table: &TableName) -> Result<(), Error> {
    if has_foreign_key_list(session).await? {
        session.query(sql::FORGET_FOREIGN_KEYS, &parts(table)).await?;
    }
    Ok(())
}

pub async fn check_foreign_keys(session: &mut dyn Session, table: &TableName) -> Result<(), Error> {
    for Reference { child, column, parent, parent_column } in references(session, table).await? {
        let rows = session.batch(&sql::orphans(&child, &column, &parent, &parent_column)).await?;
        let sample = |row: &Vec<Value>| Some(Sample::new([&column], row.get(1..)?, row.first()?.count()?));
        let samples: Vec<Sample> = rows.iter().map(sample).collect::<Option<_>>().ok_or_else(unexpected_answer)?;
        if samples.is_empty() {
            continue;
        }
        return Err(broken_reference(
            table,
            [(&child, column.to_string()), (&parent, parent_column.to_string())],
            samples,
        ));
    }
    Ok(())
}
