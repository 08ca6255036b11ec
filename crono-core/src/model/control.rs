//! The control table, with a row per load and run, and the table of a pipeline's runs.

use super::{
    Column, Index, IndexKind, Length, Name, SqlType, Table, TableName, file_table, position_table, watch_table,
};

/// Users keep these rows for years, so columns are only ever added, and added as nullable.
pub fn control_table(name: TableName) -> Table {
    let text = |length| SqlType::NVarChar(Length::Of(length));
    let required = |name: &str, ty| Column::new(Name::new(name), ty, false);
    let optional = |name: &str, ty| Column::new(Name::new(name), ty, true);
    let columns = vec![
        Column::identity(Name::new("id")),
        required("run_id", SqlType::UniqueIdentifier),
        required("load_name", text(400)),
        required("target", text(400)),
        required("strategy", text(40)),
        required("status", text(20)),
        required("started_at", SqlType::INSTANT),
        required("finished_at", SqlType::INSTANT),
        optional("source_rows", SqlType::BigInt),
        optional("inserted", SqlType::BigInt),
        optional("updated", SqlType::BigInt),
        optional("deleted", SqlType::BigInt),
        optional("unchanged", SqlType::BigInt),
        optional("skipped", SqlType::BigInt),
        optional("target_rows", SqlType::BigInt),
        optional("error", SqlType::LONG_TEXT),
        required("definition_hash", text(64)),
    ];
    keyed_by_id(Table::new(name, columns))
}

/// Beside the control table: a row for each run of a pipeline, written before its first load. It
/// tells what a run left, also one that was killed. `request` is JSON, whose keys are only ever added.
pub fn run_table(control_table: &TableName) -> Table {
    let required = |name: &str, ty| Column::new(Name::new(name), ty, false);
    let columns = vec![
        Column::identity(Name::new("id")),
        required("run_id", SqlType::UniqueIdentifier),
        required("pipeline", SqlType::NVarChar(Length::Of(400))),
        required("started_at", SqlType::INSTANT),
        required("request", SqlType::LONG_TEXT),
    ];
    let name = TableName { table: Name::new(format!("{}_runs", control_table.table)), ..control_table.clone() };
    keyed_by_id(Table::new(name, columns))
}

/// Beside the control table: a row for each view that a run has defined, and in an environment for all that runs have
/// made there. `definition_hash` tells whether a view is still as it was defined.
pub fn object_table(control_table: &TableName) -> Table {
    let text =
        |name: &str, length, nullable| Column::new(Name::new(name), SqlType::NVarChar(Length::Of(length)), nullable);
    let columns = vec![
        Column::identity(Name::new("id")),
        text("kind", 20, false),
        text("schema_name", 128, false),
        text("object_name", 128, false),
        text("definition_hash", 64, true),
    ];
    let name = TableName { table: Name::new(format!("{}_objects", control_table.table)), ..control_table.clone() };
    keyed_by_id(Table::new(name, columns))
}

/// Beside the control table: for a load whose parameters pick a part of its target, the definition that last loaded each
/// part. `part` is a hash of the load's name, its target and those arguments.
pub fn part_table(control_table: &TableName) -> Table {
    let required = |name: &str, length| Column::new(Name::new(name), SqlType::NVarChar(Length::Of(length)), false);
    let columns = vec![required("part", 64), required("load_name", 400), required("definition_hash", 64)];
    let name = TableName { table: Name::new(format!("{}_parts", control_table.table)), ..control_table.clone() };
    let key = Index { kind: IndexKind::PrimaryKey, columns: vec![Name::new("part")] };
    Table { indexes: vec![key], ..Table::new(name, columns) }
}

/// Returns the control table and all that stand beside it, but for the memories of events and the logs of changes.
pub fn own_tables(log: &TableName) -> Vec<Table> {
    let others = [run_table, part_table, object_table, file_table, watch_table, position_table].map(|table| table(log));
    [control_table(log.clone())].into_iter().chain(others).collect()
}

fn keyed_by_id(table: Table) -> Table {
    Table { indexes: vec![Index { kind: IndexKind::PrimaryKey, columns: vec![Name::new("id")] }], ..table }
}
