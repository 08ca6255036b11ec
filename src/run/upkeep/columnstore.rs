//! The clustered columnstore index that a load may ask for. Only SQL Server has one.

use crono_core::dialect::sqlserver::schema::{STORAGE, create_columnstore};
use crono_core::model::{Engine, MaintainedTable, Maintenance, SchemaChange, Table};

use super::{Upkeep, apply, conflict};
use crate::Error;
use crate::driver::{Ddl, Session};
use crate::value::Value;

pub fn is_wanted(load: &MaintainedTable, engine: Engine) -> bool {
    load.is_columnstore && engine == Engine::SqlServer
}

/// Completes a new table that has only its columns. A key that follows the columnstore is not clustered.
pub async fn complete(
    session: &mut dyn Session,
    load: &MaintainedTable,
    table: &Table,
    ddl: &mut Ddl,
) -> Result<(), Error> {
    ddl.run(session, vec![create_columnstore(&table.name)]).await?;
    let (indexes, foreign_keys) = (table.indexes.iter().cloned(), table.foreign_keys.iter().cloned());
    let changes: Vec<SchemaChange> =
        indexes.map(SchemaChange::AddIndex).chain(foreign_keys.map(SchemaChange::AddForeignKey)).collect();
    apply(session, table, load.target.history(), &changes, ddl).await
}

/// Turns a heap into a columnstore. Other clustered indexes stay, since other tables may reference their keys.
pub async fn convert(session: &mut dyn Session, load: &MaintainedTable, upkeep: &mut Upkeep) -> Result<(), Error> {
    let name = &upkeep.table.name;
    let storage = session.query(STORAGE, &[Value::Text(session.engine().dialect().table(name))]).await?.concat();
    match (storage.first().and_then(Value::count), load.maintenance) {
        (Some(5), _) => Ok(()),
        (Some(0), Maintenance::CreateAndAlter) => {
            upkeep.changes.push("add a clustered columnstore index".to_owned());
            upkeep.ddl.run(session, vec![create_columnstore(name)]).await
        }
        _ => Err(conflict(
            format!("{name} is not a columnstore, and the load cannot make it one"),
            "drop its clustered index or make that key `NONCLUSTERED`, and create the columnstore; or remove `CLUSTERED COLUMNSTORE`",
        )),
    }
}
