//! Copying a table for an environment on SQL Server.

use crono_core::dialect::sqlserver::{catalog::DEFAULTS, copies};
use crono_core::model::{Fill, IndexKind, Name, OpaqueType, SchemaChange, SqlType, Table, TableName, Validity};

use super::Connection;
use super::catalog::quoted;
use crate::Error;
use crate::driver::catalog::{obstacle, shared_sequence};
use crate::driver::{Catalog, Ddl, Queries, unexpected_answer};
use crate::value::Value;

pub async fn copy(
    session: &mut Connection,
    original: &Table,
    copy: &TableName,
    validity: Option<&Validity>,
    ddl: &mut Ddl,
) -> Result<(), Error> {
    if let Some(column) = original.columns.iter().find(|column| column.fill == Fill::Computed) {
        return Err(obstacle(format!("the copy would not compute {}", column.name)));
    }
    if let Some(column) = original.columns.iter().find(|column| column.ty == SqlType::Opaque(OpaqueType::Unknown)) {
        return Err(obstacle(format!("the type of {} is not known", column.name)));
    }
    let mut defaults = Vec::new();
    for row in session.query(DEFAULTS, &[quoted(&original.name)]).await? {
        let [_, Value::Text(value), Value::Text(column)] = &row[..] else { return Err(unexpected_answer()) };
        if value.to_uppercase().contains("NEXT VALUE FOR") {
            return Err(shared_sequence(column));
        }
        defaults.push((Name::new(column), value.clone()));
    }
    let mut table = Table { name: copy.clone(), foreign_keys: Vec::new(), ..original.clone() };
    // Babelfish's catalog hides an index's filter, and a key that lacks the period would allow no second version.
    if let Some(Validity { from, to, .. }) = validity.filter(|_| session.is_babelfish) {
        let keys = table.indexes.iter_mut().filter(|index| index.kind == IndexKind::Unique);
        let of_current = keys.filter(|key| !key.columns.contains(from) && !key.columns.contains(to));
        of_current.for_each(|key| key.kind = IndexKind::UniqueAmongCurrent);
    }
    // The filter of an index is known only where it picks current versions.
    table.indexes.retain(|index| index.kind != IndexKind::UniqueAmongCurrent || validity.is_some());
    let creation = session.schema_change(&table, validity, &SchemaChange::CreateTable(table.clone())).await?;
    ddl.run(session, [creation, copies::fill(original, copy, &defaults)].concat()).await
}
