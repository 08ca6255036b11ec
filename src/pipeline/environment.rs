//! `--env`: the pipeline with the selected loads' targets in schemas of their own.

use std::borrow::Cow;

use crono_core::dialect::relocation::{moved, relocate_table};
use crono_core::model::{CompiledPipeline, Output, PipelineLoad, Table, TableName, checked_name, control_table};

use super::aliases::relocate_member;
use super::selection::{Selection, selected, upstream};
use super::{Options, raised_by};
use crate::driver::misconfigured;
use crate::run::Environment;
use crate::run::objects::Objects;
use crate::{Error, Warehouse};

impl Options {
    pub(super) fn chosen_environment(&self) -> Result<Option<Environment>, Error> {
        self.environment.as_deref().map(Environment::named).transpose()
    }

    /// Is for the commands that make no sense in production.
    pub(super) fn required_environment(&self) -> Result<Environment, Error> {
        self.chosen_environment()?
            .ok_or_else(|| misconfigured("this command needs an environment", "name one with `--env`"))
    }

    /// Returns the control table of the environment, or else that of production.
    pub(super) fn log(&self, pipeline: &CompiledPipeline) -> Result<TableName, Error> {
        let log = &pipeline.control_table;
        Ok(self.chosen_environment()?.map_or_else(|| log.clone(), |environment| environment.place(log)))
    }
}

fn targets(pipeline: &CompiledPipeline) -> impl Iterator<Item = &Table> {
    pipeline.tables.iter().filter(|table| pipeline.loads.iter().any(|load| load.load.writes(&table.name)))
}

/// An environment's schemas must be none of production's.
pub fn refuse_unfit_name(pipeline: &CompiledPipeline, environment: &Environment) -> Result<(), Error> {
    let names = || pipeline.tables.iter().map(|table| &table.name).chain([&pipeline.control_table]);
    for table in targets(pipeline).map(|table| &table.name).chain([&pipeline.control_table]) {
        let schema = environment.place(table).schema;
        let problem = match checked_name(schema.to_string()) {
            Err(rule) => rule,
            Ok(_) if names().any(|other| other.schema == schema && other.database.is_none()) => {
                "production has that one"
            }
            Ok(_) => continue,
        };
        let cause = format!("the environment cannot have the schema {schema}, as {problem}");
        return Err(misconfigured(cause, "give the environment another name"));
    }
    Ok(())
}

/// Returns the tables and views of production that the environment has its own of.
pub async fn present(
    warehouse: &mut Warehouse,
    options: &Options,
    pipeline: &CompiledPipeline,
    environment: &Environment,
) -> Result<Vec<TableName>, Error> {
    let log = environment.place(&pipeline.control_table);
    on_session!(options.stopper.0.call(warehouse), |session| {
        let (objects, mut present) = (Objects::read(session, &log).await?, Vec::new());
        // Another crate's production may have its control table just there.
        if !objects.exists && session.describe(&control_table(log.clone())).await?.is_some() {
            return Err(environment.foreign(&log));
        }
        for table in
            targets(pipeline).map(|table| &table.name).filter(|name| objects.has_relation(&environment.place(name)))
        {
            let live = session.describe(&Table::new(environment.place(table), Vec::new())).await?;
            present.extend(live.map(|_| table.clone()));
        }
        Ok(present)
    })
}

/// Creates the environment's list of objects before anything else, so that all that follows is known to be its own.
pub async fn open(warehouse: &mut Warehouse, options: &Options, log: &TableName) -> Result<(), Error> {
    let mut call = options.stopper.0.call(warehouse);
    with_retries!(call, async {
        let session = call.begin().await?;
        Objects::read(session, log).await?.create(session).await?;
        call.commit().await
    })
}

/// Returns the views that the environment must define along with the selected loads. Those are its own views over their
/// targets, and the views that any of these read and behind which it has a table. Else they would read production's.
pub fn needed_views(pipeline: &CompiledPipeline, present: &[TableName], selection: &Selection) -> Selection {
    let views = |test: &dyn Fn(&PipelineLoad, &TableName) -> bool| -> Selection {
        let holds = |load: &PipelineLoad| load.load.is_view() && load.targets().iter().any(|name| test(load, name));
        (0..pipeline.loads.len()).filter(|&at| holds(&pipeline.loads[at])).collect()
    };
    let is_written = |table: &TableName| selection.iter().any(|&at| pipeline.loads[at].load.writes(table));
    let outdated = views(&|view, name| present.contains(name) && view.reads.iter().any(is_written));
    let readers = selected(&pipeline.loads, &(selection | &outdated));
    let read = views(&|view, name| {
        let is_here = view.reads.iter().chain([name]).any(|table| present.contains(table) || is_written(table));
        is_here && readers.iter().any(|(_, load)| load.reads.contains(name))
    });
    &outdated | &read
}

/// Moves each selected load's targets, and each table that a load reads if the environment has it by then.
pub fn placed<'a>(
    mut pipeline: Cow<'a, CompiledPipeline>,
    environment: Option<&Environment>,
    present: &[TableName],
    selection: &Selection,
) -> Result<Cow<'a, CompiledPipeline>, Error> {
    let Some(environment) = environment else { return Ok(pipeline) };
    let moves_for = |writers: &Selection| -> Vec<(TableName, TableName)> {
        let written = selected(&pipeline.loads, writers).into_iter().flat_map(|(_, load)| load.targets());
        written.chain(present).map(|table| (table.clone(), environment.place(table))).collect()
    };
    let moves: Vec<_> =
        (0..pipeline.loads.len()).map(|at| moves_for(&(&upstream(&pipeline.loads, at) & selection))).collect();
    let (all_moves, CompiledPipeline { loads, tables, control_table, .. }) = (moves_for(selection), pipeline.to_mut());
    *control_table = environment.place(control_table);
    tables.iter_mut().for_each(|table| relocate_table(table, &all_moves));
    for (position, (load, mut moves)) in loads.iter_mut().zip(moves).enumerate() {
        moves.retain(|(table, _)| load.reads.contains(table) || load.load.writes(table));
        if selection.contains(&position) {
            refuse_unmovable(load, &moves).map_err(|error| raised_by(load, error))?;
        }
        load.load.control_table.clone_from(control_table);
        // A foreign key to a table of production would change that table, and hold back its loads.
        load.load.outputs.iter_mut().for_each(|output| output.target_mut().table.foreign_keys.clear());
        relocate_member(load, &moves);
    }
    Ok(pipeline)
}

fn refuse_unmovable(load: &PipelineLoad, moves: &[(TableName, TableName)]) -> Result<(), Error> {
    let elsewhere = load.load.outputs.iter().map(Output::target).find(|target| target.table.name.database.is_some());
    let hidden = load.behind_views.iter().find(|(table, _)| moved(table, moves) != *table);
    let (cause, help) = match (elsewhere, hidden) {
        _ if load.load.calls_procedures => {
            ("its `EXEC` could write to production".to_owned(), "leave it out with `--exclude`")
        }
        (Some(target), _) => (format!("{} is in another database", target.table.name), "leave it out with `--exclude`"),
        (None, Some((table, view))) => (
            format!("{view} would give it production's {table} in place of the environment's"),
            "make that view a member of the pipeline, with `CREATE VIEW`, or leave this load out with `--exclude`",
        ),
        (None, None) => return Ok(()),
    };
    Err(misconfigured(format!("this load cannot run in an environment, as {cause}"), help))
}
