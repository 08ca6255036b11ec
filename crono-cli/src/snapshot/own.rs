//! What Crono itself keeps in a warehouse, and a snapshot leaves out.

use crono::__private::listed_objects;
use crono::Warehouse;
use crono_core::config::Config;
use crono_core::model::{ChangeLog, Memory, Name, TableName, object_table, own_tables};

use super::objects::{Kind, Object};
use crate::failure::Failure;

/// What the runs in environments have made.
#[derive(Default)]
pub struct Environments {
    control_tables: Vec<TableName>,
    objects: Vec<TableName>,
}

/// An environment is known by its list of objects, in a schema that is named after that of the control table.
pub async fn environments(
    warehouse: &mut Warehouse,
    objects: &[Object],
    config: &Config,
) -> Result<Environments, Failure> {
    let (log, mut found) = (&config.audit.log.0, Environments::default());
    let (list, prefix) = (object_table(log).name, format!("{}_", log.schema).to_lowercase());
    let is_list = |name: &&TableName| {
        name.database.is_none() && name.table == list.table && name.schema.as_str().to_lowercase().starts_with(&prefix)
    };
    for name in objects.iter().map(|object| &object.name).filter(is_list) {
        let control_table = TableName { table: log.table.clone(), ..name.clone() };
        found.objects.extend(listed_objects(warehouse, &control_table).await?);
        found.control_tables.push(control_table);
    }
    Ok(found)
}

pub fn leave_out(objects: &mut Vec<Object>, config: &Config, environments: &Environments) {
    let logs = || environments.control_tables.iter().chain([&config.audit.log.0]);
    let own: Vec<TableName> =
        logs().flat_map(own_tables).map(|table| table.name).chain([TableName::new("crono", "foreign_keys")]).collect();
    objects.retain(|Object { name, kind, columns, .. }| {
        // The name of a memory of events or of a log depends on its table, so it is known by a column that only Crono may name.
        let is_marked = |name: &Name| *name == Memory::left_empty() || name.is(ChangeLog::EXISTED);
        let is_record = logs().any(|log| log.schema == name.schema) && columns.iter().any(|it| is_marked(&it.name));
        let is_helper = *kind == Kind::Function && name.table.as_str().starts_with("crono_");
        let is_own = is_record || is_helper || own.contains(name) || environments.objects.contains(name);
        !is_own && config.provider(name).is_none()
    });
}
