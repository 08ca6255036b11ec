//! An environment's copy of a dimension and production's table give the same new surrogates to different keys.
//! So no load there may take a surrogate that production has given since the copy was made.

use crono_core::model::{CompiledPipeline, Lineage, Name, PipelineLoad, Table, TableName, Target};

use super::raised_by;
use super::selection::{Selection, selected};
use crate::Error;
use crate::driver::{Session, misconfigured};
use crate::run::objects::{LAST_SURROGATE, Objects};
use crate::run::{Environment, greatest};

/// `pipeline` has production's names, and `present` lists the tables that the environment has.
pub async fn refuse_newer_surrogates(
    session: &mut dyn Session,
    pipeline: &CompiledPipeline,
    (environment, present): (&Environment, &[TableName]),
    selection: &Selection,
) -> Result<(), Error> {
    let objects = Objects::read(session, &environment.place(&pipeline.control_table)).await?;
    let loads = selected(&pipeline.loads, selection);
    let mut targets = Vec::from_iter(pipeline.loads.iter().flat_map(|member| member.load.targets()));
    targets.dedup_by_key(|target| &target.table.name);
    for dimension in targets {
        let names = [dimension.table.name.clone()].into_iter().chain(dimension.former_table());
        let mut marks = names.filter_map(|name| objects.find(LAST_SURROGATE, &environment.place(&name)));
        let Some(last) = marks.next().and_then(|mark| mark.definition_hash.as_ref()?.parse::<i64>().ok()) else {
            continue;
        };
        for (table, column) in holders(pipeline, dimension).into_iter().filter(|(table, _)| !present.contains(table)) {
            let takes = |(_, load): &&(usize, &PipelineLoad)| load.reads.contains(table) || load.load.writes(table);
            let is_view = pipeline.loads.iter().any(|member| member.load.is_view() && member.load.writes(table));
            let Some((_, load)) = loads.iter().find(takes).filter(|_| !is_view) else { continue };
            let live = session.describe(&Table::new(table.clone(), Vec::new())).await?;
            if live.is_some_and(|live| live.column(column).is_some()) && greatest(session, table, column).await? > last
            {
                let dimension = &dimension.table.name;
                let cause =
                    format!("{table}.{column} has surrogates that {dimension} gave after the environment copied it");
                return Err(raised_by(load, misconfigured(cause, "drop the environment, and run its loads again")));
            }
        }
    }
    Ok(())
}

/// Returns the columns of other tables to which the dimension's surrogates are passed on.
fn holders<'a>(pipeline: &'a CompiledPipeline, dimension: &'a Target) -> Vec<(&'a TableName, &'a Name)> {
    let Some(surrogate) = dimension.table.identity() else { return Vec::new() };
    let mut found = vec![(&dimension.table.name, &surrogate.name)];
    for Lineage { table, column, sources } in pipeline.loads.iter().flat_map(|load| &load.lineage) {
        let stored = pipeline.tables.iter().find(|known| known.name == *table).and_then(|it| it.column(column));
        let is_number = stored.is_some_and(|stored| stored.ty.family() == surrogate.ty.family());
        if is_number
            && !found.contains(&(table, column))
            && sources.iter().any(|(table, column)| found.contains(&(table, column)))
        {
            found.push((table, column));
        }
    }
    found.retain(|(table, _)| **table != dimension.table.name);
    found
}
