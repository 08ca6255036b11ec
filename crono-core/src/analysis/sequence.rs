//! Checking the loads in their order, each against the tables that those before it define.

use std::collections::HashMap;

use super::description::{Placed, describe};
use super::{Handover, PipelineAnalysis};
use crate::catalog::Project;
use crate::diagnostic::Message;
use crate::model::TableName;
use crate::review::Later;

pub fn check(project: &Project, expected: Vec<TableName>, placed: &[Placed]) -> PipelineAnalysis {
    let marking = placed.iter().flat_map(|place| &place.usage.outputs).filter(|output| output.role.marks_absent);
    let mut handover = Handover::expecting(expected, marking.map(|output| output.table.clone()).collect());
    let (mut last_writer, mut last_reader) = (HashMap::new(), HashMap::new());
    for (position, Placed { usage, .. }) in placed.iter().enumerate() {
        last_writer.extend(usage.written().map(|table| (table, position)));
        last_reader.extend(usage.sources.iter().filter(|_| usage.stores_rows()).map(|table| (table, position)));
    }
    let (mut loads, mut described) = (Vec::new(), Vec::new());
    for (position, place @ Placed { number, written, usage, .. }) in placed.iter().enumerate() {
        let later = Later {
            written: usage.sources.iter().filter(|table| last_writer.get(table) > Some(&position)).cloned().collect(),
            read: usage.written().filter(|table| last_reader.get(table) > Some(&position)).cloned().collect(),
        };
        let analysis = handover.add(project, written, usage, later);
        described.extend(analysis.load.clone().map(|load| place.described(load, analysis.lineage.clone())));
        loads.push((*number, analysis));
    }
    let has_errors = loads.iter().flat_map(|(_, analysis)| &analysis.messages).any(Message::is_error);
    PipelineAnalysis { pipeline: (!has_errors).then(|| describe(project, placed, described)), loads, handover }
}
