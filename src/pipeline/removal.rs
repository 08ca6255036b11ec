//! `drop`: removing what the runs of an environment have made.

use crono_core::model::{CompiledPipeline, Memory, Name, Table, TableName, own_tables};
use serde::Serialize;

use super::{Options, Pipeline};
use crate::driver::{Session, misconfigured};
use crate::run::objects::{KINDS, Objects, SCHEMA, SEQUENCE, TABLE, VIEW, sequences};
use crate::run::{Environment, lock_tables};
use crate::{Error, Warehouse};

/// What the dropping of an environment has done.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Removal {
    /// The tables, the views and the schemas that are gone, each after its kind.
    pub dropped: Vec<String>,
    /// The schemas that a run created, and that stay because they hold something else.
    pub kept: Vec<String>,
}

impl Pipeline {
    /// Drops all that runs have made in the environment of `options`, with its control table, and nothing else.
    pub async fn drop_env(&self, warehouse: &mut Warehouse, options: &Options) -> Result<Removal, Error> {
        let (pipeline, environment) = (self.compiled()?, options.required_environment()?);
        self.check(options)?;
        warehouse.control_tables.clear();
        let mut call = options.stopper.0.call(warehouse);
        let (dropped, schemas) = with_retries!(call, async {
            let dropped = drop_objects(call.begin().await?, pipeline, &environment).await?;
            call.commit().await.map(|()| dropped)
        })?;
        let mut removal = Removal { dropped, kept: Vec::new() };
        for schema in schemas {
            let sql = warehouse.engine().dialect().drop_schema(&schema);
            // Every engine refuses to drop a schema that is not empty.
            match on_session!(options.stopper.0.call(warehouse), |session| session.batch(&sql).await) {
                Ok(_) => removal.dropped.push(format!("schema {schema}")),
                Err(Error::Database { .. }) => removal.kept.push(schema.to_string()),
                Err(error) => return Err(error),
            }
        }
        Ok(removal)
    }
}

/// Returns the list of an environment's objects. A mistyped name must not look like an environment that is empty.
pub async fn objects_of(
    session: &mut dyn Session,
    pipeline: &CompiledPipeline,
    environment: &Environment,
) -> Result<Objects, Error> {
    let objects = Objects::read(session, &environment.place(&pipeline.control_table)).await?;
    let unknown = || {
        misconfigured(
            format!("there is no environment `{}`", environment.name),
            "correct its name, or run a load in it",
        )
    };
    objects.exists.then_some(objects).ok_or_else(unknown)
}

/// Returns what it has dropped, and the schemas that are to follow.
async fn drop_objects(
    session: &mut dyn Session,
    pipeline: &CompiledPipeline,
    environment: &Environment,
) -> Result<(Vec<String>, Vec<Name>), Error> {
    let (objects, log) =
        (objects_of(session, pipeline, environment).await?, environment.place(&pipeline.control_table));
    // The list of another crate's production may stand where this environment's would.
    if let Some(stray) = objects.all.iter().find(|object| !environment.may_have(&object.name.schema)) {
        return Err(environment.foreign(&stray.name));
    }
    let tables: Vec<TableName> = objects.of_kind(TABLE).cloned().collect();
    lock_tables(session, &tables).await?;
    let mut doomed: Vec<(&str, TableName)> = Vec::new();
    for kind in KINDS.into_iter().filter(|&kind| kind != SCHEMA) {
        doomed.extend(objects.of_kind(kind).rev().map(|name| (kind, name.clone())));
    }
    // A view must go before those that it reads, and the pipeline's order tells which those are.
    let position =
        |name: &TableName| pipeline.loads.iter().position(|load| load.load.writes(&environment.original(name)));
    doomed.sort_by_key(|(kind, name)| {
        (*kind != VIEW, std::cmp::Reverse(position(name).filter(|_| *kind == VIEW).unwrap_or(usize::MAX)))
    });
    let targets = pipeline.loads.iter().flat_map(|load| load.targets()).map(|name| environment.place(name));
    let memories = tables.iter().cloned().chain(targets).map(|table| Memory::name(&table, &log));
    doomed.extend(memories.map(|name| (TABLE, name)));
    for table in own_tables(&log) {
        doomed.push((TABLE, table.name.clone()));
        doomed.extend(sequences(session.engine(), &table).into_iter().map(|name| (SEQUENCE, name)));
    }

    let mut dropped = Vec::new();
    for (kind, name) in doomed {
        let is_relation = [TABLE, VIEW].contains(&kind);
        if !is_relation || session.describe(&Table::new(name.clone(), Vec::new())).await?.is_some() {
            session.batch(&session.engine().dialect().drop_if_exists(kind, &name)).await?;
            dropped.extend(is_relation.then(|| format!("{} {name}", kind.to_lowercase())));
        }
    }
    let mut schemas: Vec<Name> = Vec::new();
    for schema in objects.of_kind(SCHEMA).map(|name| &name.schema) {
        schemas.extend((!schemas.contains(schema) && session.has_schema(schema).await?).then(|| schema.clone()));
    }
    Ok((dropped, schemas))
}
