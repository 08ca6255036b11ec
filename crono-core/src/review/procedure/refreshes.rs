//! A full refresh empties a load's watermark for every statement that reads the same variable.

use std::collections::BTreeSet;

use super::flow::Flow;
use crate::typed::{Action, Outline, Statement};

/// A standard statement would then insert or remove its rows again, so such a load cannot be refreshed.
pub fn refuse_shared_watermarks(statements: &mut [Statement], outlines: &[Outline], flow: &Flow) {
    let definitions =
        |position| flow.start(position).map(|(first, _)| flow.definitions_of_load(first)).unwrap_or_default();
    let is_switched = |statement: &Statement| matches!(statement, Statement::Load(load) if load.switch().is_some());
    if !statements.iter().any(is_switched) {
        return;
    }
    let takes_rows = |statement: &Statement| matches!(statement, Statement::Standard(it) if !statement.is_definition() && !matches!(it.action, Action::InsertRows(_) | Action::Update(..)));
    let positions = statements.iter().enumerate().filter(|(_, statement)| takes_rows(statement));
    let shared: BTreeSet<usize> = positions.flat_map(|(position, _)| definitions(position)).collect();
    let loads = statements.iter_mut().enumerate().filter_map(|(position, statement)| match statement {
        Statement::Load(load) => Some((position, load)),
        _ => None,
    });
    for ((position, load), outline) in loads.zip(outlines).filter(|((_, load), _)| load.switch().is_some()) {
        let reads_target =
            |&at: &usize| flow.start(at).is_some_and(|(_, start)| start.tables.contains(&outline.target));
        if definitions(position).intersection(&shared).any(reads_target) {
            load.obstacle_to_refresh = Some("a standard statement of it reads the same watermark");
        }
    }
}
