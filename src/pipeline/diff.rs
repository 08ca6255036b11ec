//! `diff`: how the tables of an environment differ from production's.

use crono_core::dialect::{Compared, Comparison};
use crono_core::model::{
    Column, CompiledPipeline, Family, Fill, KeyColumn, MaintainedTable, Name, SqlType, Table, TableName, Target,
};
use serde::Serialize;

use super::aliases::relocated;
use super::removal::objects_of;
use super::selection::selected;
use super::{Options, Pipeline};
use crate::driver::{Session, cell, unexpected_answer};
use crate::run::keys::samples;
use crate::value::Value;
use crate::{Error, Sample, Warehouse};

/// No more than this many of a table's changed columns have samples, since each costs a query.
const SAMPLED_COLUMNS: usize = 10;

/// How a table or a view of an environment differs from production's. Of a history, the current versions are compared.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct TableDiff {
    /// The name in the environment.
    pub table: String,
    /// The name in production, or `None` if production has no such table.
    pub production: Option<String>,
    /// What is different about the columns themselves, in words that may change between releases.
    pub schema_changes: Vec<String>,
    /// The columns by which rows are paired. With none, a changed row counts as one added and one removed.
    pub key: Vec<String>,
    /// How many keys only the environment has.
    pub added: u64,
    /// How many keys only production has.
    pub removed: u64,
    /// How many keys have other values in a column that both tables have.
    pub changed: u64,
    /// How many keys have the same values in all such columns.
    pub unchanged: u64,
    /// The first few of the keys that were added.
    pub added_keys: Vec<Sample>,
    /// The first few of the keys that were removed.
    pub removed_keys: Vec<Sample>,
    /// The columns in which some key has changed.
    pub columns: Vec<ColumnDiff>,
}

/// The changes in one column.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ColumnDiff {
    /// The name of the column in the environment.
    pub column: String,
    /// How many keys have another value in it.
    pub changed: u64,
    /// The first few of those keys.
    pub samples: Vec<ChangedValue>,
}

/// One key's two values, as SQL writes them.
#[derive(Debug, Serialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct ChangedValue {
    pub key: Sample,
    pub production: String,
    pub environment: String,
}

impl Pipeline {
    /// Compares each table of the selected loads that the environment of `options` has with production's. It writes nothing.
    pub async fn diff(&self, warehouse: &mut Warehouse, options: &Options) -> Result<Vec<TableDiff>, Error> {
        let (selection, environment) = (self.check(options)?, options.required_environment()?);
        let pipeline = relocated(self.compiled()?, &options.aliases, Some(warehouse.engine()))?;
        let loads = selected(&pipeline.loads, &selection);
        let mut call = options.stopper.0.call(warehouse);
        with_retries!(call, async {
            let (session, mut diffs) = (call.begin().await?, Vec::new());
            let objects = objects_of(session, &pipeline, &environment).await?;
            for table in
                pipeline.tables.iter().filter(|table| loads.iter().any(|(_, load)| load.load.writes(&table.name)))
            {
                let name = environment.place(&table.name);
                let own = session.describe(&Table { name: name.clone(), ..table.clone() }).await?;
                if let Some(own) = own.filter(|_| objects.has_relation(&name)) {
                    diffs.push(Box::pin(compare(session, &pipeline, &table.name, &own)).await?);
                }
            }
            Ok(diffs)
        })
    }
}

async fn compare(
    session: &mut dyn Session,
    pipeline: &CompiledPipeline,
    name: &TableName,
    own: &Table,
) -> Result<TableDiff, Error> {
    let (loads, dialect) = (|| pipeline.loads.iter().map(|load| &load.load), session.engine().dialect());
    let target =
        loads().flat_map(|load| load.targets()).rfind(|it| it.table.name == *name).ok_or_else(unexpected_answer)?;
    let (mut diff, mut original) = (TableDiff { table: own.name.to_string(), ..TableDiff::default() }, None);
    for name in target.former_table().into_iter().chain([name.clone()]) {
        original = session.describe(&Table { name, ..target.table.clone() }).await?.or(original);
    }
    let Some(original) = original else {
        return Ok(TableDiff {
            added: cell(&session.batch(&dialect.count_rows(&dialect.table(&own.name))).await?, 0, Value::count)?,
            ..diff
        });
    };
    let writers: Vec<&MaintainedTable> = loads().flat_map(|load| load.maintained(name)).collect();
    let comparison = comparison(target, &writers, [own, &original], &mut diff.schema_changes);
    let key: Vec<Name> = comparison.key.iter().map(|column| column.name.clone()).collect();
    (diff.production, diff.key) = (Some(original.name.to_string()), key.iter().map(Name::to_string).collect());
    if comparison.columns.is_empty() {
        return Ok(diff);
    }
    let shown = if key.is_empty() {
        comparison.columns.iter().map(|column| column.name.clone()).collect()
    } else {
        key.clone()
    };
    for (side, (count, first)) in
        [(&mut diff.added, &mut diff.added_keys), (&mut diff.removed, &mut diff.removed_keys)].into_iter().enumerate()
    {
        let rows = session.batch(&dialect.only_in(&comparison, side)).await?;
        (*count, *first) = (rows.first().and_then(|row| row.first()?.count()).unwrap_or(0), samples(&shown, &rows)?);
    }
    if !key.is_empty() {
        let counts = session.batch(&dialect.count_differences(&comparison)).await?;
        diff.changed = cell(&counts, 0, Value::count)?;
        for (column, position) in comparison.values().zip(1..) {
            let changed @ 1.. = cell(&counts, position, Value::count)? else { continue };
            let is_sampled = diff.columns.len() < SAMPLED_COLUMNS;
            let rows = if is_sampled {
                session.batch(&dialect.first_differences(&comparison, column)).await?
            } else {
                Vec::new()
            };
            let sample = |row: &Vec<Value>| {
                let [old, new, values @ ..] = &row[..] else { return None };
                Some(ChangedValue {
                    key: Sample::new(&key, values, 1),
                    production: old.quoted(),
                    environment: new.quoted(),
                })
            };
            diff.columns.push(ColumnDiff {
                column: column.name.to_string(),
                changed,
                samples: rows.iter().filter_map(sample).collect(),
            });
        }
    }
    let rows = cell(&session.batch(&dialect.count_compared(&comparison)).await?, 0, Value::count)?;
    Ok(TableDiff { unchanged: rows.saturating_sub(diff.added + diff.changed), ..diff })
}

/// Pairs the columns of the two tables, and notes in `changes` how they differ.
fn comparison(
    target: &Target,
    writers: &[&MaintainedTable],
    [own, original]: [&Table; 2],
    changes: &mut Vec<String>,
) -> Comparison {
    let former = |column: &Column| {
        let renamed = target.renamed_columns.iter().find(|renamed| renamed.to == column.name);
        original.column(&column.name).or_else(|| original.column(&renamed?.from))
    };
    let mark = writers.iter().find_map(|writer| Some(writer.audit.as_ref()?.deleted.clone()));
    let key = Some(&target.key[..])
        .filter(|key| !key.is_empty())
        .or(target.table.primary_key().filter(|_| writers.is_empty()));
    let is_paired = |name: &Name| own.column(name).and_then(former).is_some();
    let key = key.filter(|key| key.iter().all(is_paired)).unwrap_or_default();
    let (mut sides, mut columns) = ([Vec::new(), Vec::new()], Vec::new());
    for column in &own.columns {
        let name = &column.name;
        let Some(old) = former(column) else {
            changes.push(format!("added column {name} {}", column.ty));
            continue;
        };
        changes.extend((old.name != *name).then(|| format!("renamed column {} to {name}", old.name)));
        changes
            .extend((old.ty != column.ty).then(|| format!("changed column {name} from {} to {}", old.ty, column.ty)));
        // Each side has its own runs, which number and stamp the same rows differently.
        let is_stamp = *name == target.inferred || writers.iter().any(|writer| writer.audit_columns().contains(&name));
        let is_generated = column.fill == Fill::Identity || column.ty == SqlType::RowVersion;
        let ty = match old.ty.widened_for(column.ty) {
            _ if mark.as_ref() == Some(name) => SqlType::Int,
            _ if !key.contains(name) && (is_stamp || is_generated) => continue,
            _ if [old.ty, column.ty].iter().any(|ty| ty.family() == Family::Opaque) => continue,
            common => common.unwrap_or(SqlType::LONG_TEXT),
        };
        sides.iter_mut().zip([column, old]).for_each(|(side, column)| side.push(column.clone()));
        columns.push(Column::new(name.clone(), ty, old.nullable || column.nullable));
    }
    let is_kept = |old: &&Column| own.columns.iter().filter_map(former).any(|paired| paired.name == old.name);
    changes
        .extend(original.columns.iter().filter(|old| !is_kept(old)).map(|old| format!("removed column {}", old.name)));
    let [own_columns, original_columns] = sides;
    let sides = [(own, own_columns), (original, original_columns)].map(|(table, columns)| {
        let validity = target.history().filter(|validity| table.column(&validity.to).is_some()).cloned();
        Compared { name: table.name.clone(), columns, validity }
    });
    let key_column = |name: &Name| {
        let folding =
            writers.iter().flat_map(|writer| &writer.key).find(|key| key.name == *name).and_then(|it| it.folding);
        Some(KeyColumn { folding, ..columns.iter().find(|column| column.name == *name)?.into() })
    };
    let key = key.iter().filter_map(key_column).collect();
    Comparison { sides, columns, key, mark }
}
