//! Compiling the loads of a pipeline together.

use super::description::Placed;
use super::disputes::Arranged;
use super::sequence::{self, Sequence};
use super::written::{WrittenLoad, repeated_names};
use super::{Cache, LoadAnalysis, after, order, usage};
use crate::catalog::Project;
use crate::diagnostic::{Layout, Message};
use crate::model::CompiledPipeline;

pub struct PipelineAnalysis {
    /// This is None if a load has an error.
    pub pipeline: Option<CompiledPipeline>,
    /// The loads are in the order in which they would run, each with its position among those that were given.
    pub loads: Vec<(usize, LoadAnalysis)>,
    pub sequence: Sequence,
}

/// Orders the loads, and compiles each against those before it. `loads` are in their written order.
///
/// It fails if the loads have no sure order. A mistake within a load is among that load's messages.
pub fn analyze_pipeline(
    loads: &[WrittenLoad],
    project: &Project,
    cache: &mut impl Cache,
) -> Result<PipelineAnalysis, Vec<Message>> {
    refuse(repeated_names(loads))?;
    let expected = usage::expected_tables(project, loads);
    let usages = usage::resolve(project, &expected, loads);
    let graph =
        order::arrange(project, &usages, after::links(loads)?).map_err(|cycle| vec![order::explain(&cycle, loads)])?;
    let order = graph.sorted();
    let placed = order.iter().map(|&(number, ref after)| Placed {
        number,
        written: &loads[number],
        usage: &usages[number],
        after: after.clone(),
    });
    let analysis = sequence::check(project, expected, &placed.collect::<Vec<_>>(), cache);
    // Only compiled loads tell which columns they use.
    if let Some(pipeline) = analysis.pipeline.as_ref().filter(|pipeline| pipeline.loads.len() == order.len()) {
        refuse(readers_of_old_names(loads, &order, pipeline))?;
        let (tables, compiled) = (analysis.sequence.handover.tables(project), &pipeline.loads);
        refuse(
            Arranged { tables, written: loads, usages: &usages, graph: &graph, order: &order, compiled }.disputes(),
        )?;
    }
    Ok(analysis)
}

/// Compiles a new text of one load against the pipeline as it was, at a cost that does not grow with the others. The
/// result differs from that of a whole analysis only if the edit moves a load. Returns None if no load had its name.
pub fn analyze_edited(
    load: &WrittenLoad,
    earlier: &PipelineAnalysis,
    project: &Project,
    cache: &mut impl Cache,
) -> Option<LoadAnalysis> {
    let usage = usage::resolve(project, &earlier.sequence.handover.expected, std::slice::from_ref(load)).pop()?;
    earlier.sequence.analyze_in_place(project, (load, &usage), cache)
}

/// The snapshot may still have a table under the name that a load takes from it.
fn readers_of_old_names(
    written: &[WrittenLoad],
    order: &[(usize, Vec<usize>)],
    pipeline: &CompiledPipeline,
) -> Vec<Message> {
    let targets = pipeline.loads.iter().flat_map(|member| member.load.targets());
    let renames = Vec::from_iter(targets.filter_map(|target| Some((target.former_table()?, &target.table.name))));
    let errors = pipeline.loads.iter().zip(order).filter_map(|(member, (number, _))| {
        let (old, new) = renames.iter().find(|(old, _)| member.reads.contains(old))?;
        let error = Message::error(format!("`{}` reads `{old}`, which is renamed to `{new}`", member.load.name));
        Some(error.help("write the new name here too").at(written[*number].place(Layout::Line)))
    });
    errors.collect()
}

fn refuse(errors: Vec<Message>) -> Result<(), Vec<Message>> {
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}
