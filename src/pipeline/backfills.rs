//! `--full-refresh` and `--restate`: which loads they apply to, and which cannot take them.

use crono_core::model::{CompiledLoad, CompiledPipeline, MaintainedTable, Output, PipelineLoad};
use serde::{Deserialize, Serialize};

use super::aliases::are_alike;
use super::runs::{PastRuns, Run};
use super::selection::{Selection, selected};
use super::{Options, Pipeline, raised_by};
use crate::driver::misconfigured;
use crate::run::Extent;
use crate::{Error, Warehouse, Warning};

/// A run's request stores these, so that a resume finishes the same work.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Backfill {
    full_refresh: bool,
    restate: bool,
}

fn has_table(load: &CompiledLoad, test: fn(&MaintainedTable) -> bool) -> bool {
    maintained_tables(load).any(test)
}

fn maintained_tables(load: &CompiledLoad) -> impl Iterator<Item = &MaintainedTable> {
    load.outputs.iter().filter_map(Output::maintained)
}

impl Backfill {
    pub fn is_usual(&self) -> bool {
        !self.full_refresh && !self.restate
    }

    pub fn with(self, options: &Options) -> Self {
        Self { full_refresh: self.full_refresh || options.full_refresh, restate: self.restate || options.restate }
    }

    pub fn extent(self, member: &PipelineLoad) -> Result<Extent, Error> {
        let (load, refusal) = (&member.load, |cause: String, help| Err(raised_by(member, misconfigured(cause, help))));
        let extent = match self {
            Self { restate: true, .. } if has_table(load, MaintainedTable::is_dated_by_events) => {
                let help = "exclude it, or run it with `--full-refresh` alone, which takes each differing event for a correction";
                return refusal("a history that events date cannot be restated".to_owned(), help);
            }
            Self { restate: true, .. } if has_table(load, MaintainedTable::can_restate) => Extent::Restatement,
            Self { full_refresh: true, .. } => Extent::FullRefresh,
            _ => return Ok(Extent::Usual),
        };
        let Some(obstacle) = &load.obstacle_to_refresh else { return Ok(extent) };
        let help =
            "exclude it; to load its table anew, empty that and any table of watermarks by hand, and run it as usual";
        refusal(format!("this load cannot read its whole source again, as {obstacle}"), help)
    }

    /// Refuses what a run of these loads could not do.
    pub fn check(self, pipeline: &CompiledPipeline, loads: &[(usize, &PipelineLoad)]) -> Result<(), Error> {
        let extents = loads.iter().map(|(_, load)| self.extent(load)).collect::<Result<Vec<_>, _>>()?;
        for ((_, member), _) in loads.iter().zip(&extents).filter(|(_, extent)| **extent == Extent::FullRefresh) {
            refuse_renewed_cursors(pipeline, member)?;
        }
        if self.restate && !extents.contains(&Extent::Restatement) {
            return Err(misconfigured(
                "no selected load keeps a history to restate",
                "recompute other tables with `--full-refresh`",
            ));
        }
        Ok(())
    }
}

/// A refresh gives the rows that it replaces a new time of insertion. A reader with no key, whose watermark is that
/// time or a copy of it, would append them again.
fn refuse_renewed_cursors(pipeline: &CompiledPipeline, refreshed: &PipelineLoad) -> Result<(), Error> {
    let replaces =
        |it: &&MaintainedTable| refreshed.load.has_watermark && (!it.cursor_formulas.is_empty() || it.reloads);
    let stamp = |it: &MaintainedTable| Some((it.target.table.name.clone(), it.audit.as_ref()?.inserted.clone()));
    let mut renewed: Vec<_> = maintained_tables(&refreshed.load).filter(replaces).filter_map(stamp).collect();
    for (reader, lineage) in pipeline.loads.iter().flat_map(|reader| reader.lineage.iter().map(move |it| (reader, it)))
    {
        let Some((_, column)) = lineage.sources.iter().find(|source| renewed.contains(source)) else { continue };
        let outputs = reader.load.outputs.iter().filter(|it| it.target().table.name == lineage.table);
        if outputs.flat_map(Output::cursor_formulas).any(|cursor| cursor.column.as_ref() == Some(&lineage.column)) {
            let name = &reader.load.name;
            let cause = format!("a full refresh may renew `{column}`, and `{name}` would then append those rows again");
            return Err(raised_by(refreshed, misconfigured(cause, "give that load a `#` key, or exclude this one")));
        }
        renewed.push((lineage.table.clone(), lineage.column.clone()));
    }
    Ok(())
}

/// Warns of each load that reads a table of the `refreshed` one by a watermark, and is not refreshed with it.
pub fn warn_of_stale_readers(pipeline: &CompiledPipeline, refreshed: &PipelineLoad, along: &Selection) -> Vec<Warning> {
    let is_stale = |(position, reader): &(usize, &PipelineLoad)| {
        let reads_it = refreshed.targets().into_iter().any(|table| reader.reads.contains(table));
        reader.load.has_watermark && reads_it && !along.contains(position)
    };
    let warning = |(_, reader): (usize, &PipelineLoad)| {
        let name = &reader.load.name;
        Warning(format!("`{name}` reads this table by a watermark, so its older rows need a full refresh too"))
    };
    pipeline.loads.iter().enumerate().filter(is_stale).map(warning).collect()
}

impl Pipeline {
    /// A usual run after a restatement that failed would start a version for each key, which nothing can undo.
    pub(super) async fn refuse_unfinished_restatement(
        &self,
        warehouse: &mut Warehouse,
        options: &Options,
        selection: &Selection,
    ) -> Result<(), Error> {
        let (pipeline, stop) = (self.compiled()?, &options.stopper.0);
        let (mut histories, log) = (selected(&pipeline.loads, selection), options.log(pipeline)?);
        histories.retain(|(_, member)| has_table(&member.load, MaintainedTable::can_restate));
        if histories.is_empty() || !Backfill::default().with(options).is_usual() {
            return Ok(());
        }
        let runs = match PastRuns::read(warehouse, stop, self.name, &log).await {
            // Running loads by name is the way past a request that cannot be read.
            Err(Error::Configuration { .. }) => return Ok(()),
            past => past?.runs,
        };
        for (_, member) in histories {
            let name = &member.load.name;
            let asks = |run: &&Run| {
                run.request.loads.contains(name) && are_alike(pipeline, &run.request.aliases, &options.aliases)
            };
            let Some(run) = runs.iter().find(asks).filter(|run| run.request.backfill.restate) else { continue };
            if !run.outcomes(warehouse, stop, &log).await?.done.contains(name) {
                let cause = format!("the run {} was to restate this history, and has not done so", run.id);
                let help = "finish that with `--resume`, or leave the load out with `--exclude`; \
                            to start versions after all, run it with `--full-refresh`";
                return Err(raised_by(member, misconfigured(cause, help)));
            }
        }
        Ok(())
    }
}
