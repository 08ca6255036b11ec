//! Altering, renaming and copying a table on DuckDB.

use crono_core::dialect::duckdb::rebuild::{DEFINITION, Definition, rebuild};
use crono_core::dialect::duckdb::{copies, renames};
use crono_core::model::{Alteration, Name, Renaming, Table, TableName};

use super::catalog::{has_foreign_key_list, parts, references};
use crate::Error;
use crate::driver::catalog::{obstacle, shared_sequence};
use crate::driver::{Ddl, Session, unexpected_answer};
use crate::value::Value;

pub async fn alter(
    session: &mut dyn Session,
    live: &Table,
    alterations: &[Alteration],
    ddl: &mut Ddl,
) -> Result<(), Error> {
    for reference in references(session, &live.name).await? {
        let key = Alteration::DropKey(vec![reference.parent_column]);
        if reference.parent == live.name && alterations.contains(&key) {
            return Err(obstacle(format!(
                "{}.{} references that key, in Crono's list `crono.foreign_keys`",
                reference.child, reference.column
            )));
        }
    }
    let definition = definition(session, &live.name, Triggers::WouldBeLost).await?;
    ddl.run(session, rebuild(&definition, live, &live.altered(alterations)).ok_or_else(unexpected_answer)?).await
}

pub async fn rename(
    session: &mut dyn Session,
    table: &TableName,
    renaming: &Renaming,
    ddl: &mut Ddl,
) -> Result<(), Error> {
    let definition = definition(session, table, Triggers::AreKept).await?;
    ddl.run(session, renames::rename(&definition, table, renaming).ok_or_else(unexpected_answer)?).await?;
    if has_foreign_key_list(session).await? {
        ddl.run(session, renames::rename_in_foreign_keys(table, renaming)).await?;
    }
    Ok(())
}

pub async fn copy(session: &mut dyn Session, original: &Table, copy: &TableName, ddl: &mut Ddl) -> Result<(), Error> {
    let definition = definition(session, &original.name, Triggers::AreKept).await?;
    if let Some(column) = copies::column_with_sequence(&definition, original) {
        return Err(shared_sequence(column.as_str()));
    }
    ddl.run(session, copies::copy(&definition, original, copy).ok_or_else(unexpected_answer)?).await
}

/// What a change does to the triggers of the table.
#[derive(Clone, Copy, PartialEq)]
enum Triggers {
    AreKept,
    WouldBeLost,
}

async fn definition(session: &mut dyn Session, table: &TableName, triggers: Triggers) -> Result<Definition, Error> {
    let mut definition = Definition::default();
    for row in session.query(DEFINITION, &parts(table)).await? {
        let [Value::Text(kind), Value::Text(name), Value::Text(text)] = &row[..] else {
            return Err(unexpected_answer());
        };
        let (name, text) = (Name::new(name), text.clone());
        match kind.as_str() {
            "table" => definition.create = text,
            "type" => definition.types.push((name, text)),
            "index" => definition.indexes.push((name, text)),
            "table comment" => definition.table_comment = Some(text),
            "column comment" => definition.column_comments.push((name, text)),
            "index comment" => definition.index_comments.push((name, text)),
            _ if triggers == Triggers::AreKept => {}
            _ => return Err(obstacle(format!("making the table anew would lose its {kind} {name}"))),
        }
    }
    Ok(definition)
}
