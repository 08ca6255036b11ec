//! Reading a live table from DuckDB's catalog, and the foreign keys that Crono keeps for it.

use std::slice;

use crono_core::dialect::duckdb::column_type;
use crono_core::dialect::duckdb::rebuild::unique_columns;
use crono_core::dialect::duckdb::session as sql;
use crono_core::model::{
    Column, Fill, ForeignKey, Index, IndexKind, Name, OpaqueType, SqlType, Table, TableName, WantedKey,
};

use crate::driver::catalog::broken_reference;
use crate::driver::{Rows, Session, unexpected_answer};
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
    table.indexes = keys(&ask(session, &sql::keys(1), vec![name]).await?, name);
    for row in ask(session, &sql::unique_indexes(), vec![name]).await?.iter().filter_map(|row| about(row, name)) {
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
    let mut rows = ask(session, &sql::columns(like.len()), like.iter().map(|table| &table.name).collect()).await?;
    rows.sort_by_key(|row| row.last().and_then(Value::integer));
    let columns = |Table { name, .. }: &Table| {
        rows.iter().filter_map(|row| about(row, name)).map(column).collect::<Option<_>>().ok_or_else(unexpected_answer)
    };
    like.iter().map(columns).collect()
}

/// Each catalog function lists the whole database, so it is called once for all the tables.
pub async fn find_keys(session: &mut dyn Session, wanted: &[WantedKey]) -> Result<Vec<Option<bool>>, Error> {
    let names = Vec::from_iter(wanted.iter().map(|key| &key.table));
    let tables = ask(session, &sql::collations(names.len()), names.clone()).await?;
    let constraints = ask(session, &sql::keys(names.len()), names).await?;
    let answer = |WantedKey { table, among }: &WantedKey| {
        let has_collation = tables.iter().find_map(|row| about(row, table)?.first())?.is_true();
        let is_among = |column: &Name| among.iter().any(|it| it.as_str().eq_ignore_ascii_case(column.as_str()));
        (!has_collation).then(|| keys(&constraints, table).iter().any(|key| key.columns.iter().all(is_among)))
    };
    Ok(wanted.iter().map(answer).collect())
}

fn keys(constraints: &Rows, table: &TableName) -> Vec<Index> {
    let key = |rows: &[&[Value]]| {
        let is_primary = rows.first().and_then(|row| row.get(1)).is_some_and(Value::is_true);
        let columns = rows.iter().filter_map(|row| row.last()?.text()).map(Name::new).collect();
        Index { kind: if is_primary { IndexKind::PrimaryKey } else { IndexKind::Unique }, columns }
    };
    let own = Vec::from_iter(constraints.iter().filter_map(|row| about(row, table)));
    own.chunk_by(|left, right| left.first() == right.first()).map(key).collect()
}

async fn ask(session: &mut dyn Session, sql: &str, tables: Vec<&TableName>) -> Result<Rows, Error> {
    session.recurring(sql, &Vec::from_iter(tables.iter().map(|name| Value::Text(name.table.to_string())))).await
}

/// Returns the rest of a row that starts with this table's name. DuckDB ignores the letter case of a name only within ASCII.
fn about<'r>(row: &'r [Value], name: &TableName) -> Option<&'r [Value]> {
    let is = |value: &Value, name: &Name| value.text().is_some_and(|text| text.eq_ignore_ascii_case(name.as_str()));
    let [warehouse, database, schema, table, rest @ ..] = row else { return None };
    let is_in_database = name.database.as_ref().map_or(warehouse == database, |name| is(database, name));
    (is_in_database && is(schema, &name.schema) && is(table, &name.table)).then_some(rest)
}

fn column(row: &[Value]) -> Option<Column> {
    let [name, ty, nullable, default, is_generated, _] = row else { return None };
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
    Ok(!session.recurring(&sql::existence(&TableName::new("crono", "foreign_keys")), &[]).await?.is_empty())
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
