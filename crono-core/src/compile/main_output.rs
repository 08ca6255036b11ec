//! The table by which reports and the control table know a body that writes several.

use std::cmp::Reverse;

use crate::model::{Output, OutputId};
use crate::typed::{
    Action, Body, Control, From, Outline, Purpose, Query, Select, SourceKind, Standard, Statement, Value,
};

/// How likely a statement is to be the one that its procedure is for, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    InCatch,
    Note,
    Update,
    Change,
    Fill,
    OwnLoad,
}

/// Returns the output and the verb of the first statement of the highest rank. `outputs` start with those of the loads.
/// Only a test has no such statement.
pub fn main_output(body: &Body, outlines: &[Outline], outputs: &[Output]) -> (OutputId, &'static str) {
    let (mut loads, mut handlers, mut candidates) = (outlines.iter().enumerate(), 0, Vec::new());
    for statement in &body.statements {
        let candidate = match statement {
            Statement::Load(load) => loads.next().map(|(at, outline)| {
                (if has_rows(&load.query) { Rank::OwnLoad } else { Rank::Note }, at, outline.strategy.name)
            }),
            Statement::Standard(standard) => {
                let is_its = |it: &Output| it.maintained().is_none() && it.target().table.name == standard.target.name;
                outputs.iter().position(is_its).map(|at| (rank(standard), at, standard.action.name()))
            }
            Statement::View(_) => Some((Rank::Fill, 0, "VIEW")),
            _ => None,
        };
        match statement {
            Statement::Control(Control::Catch) => handlers += 1,
            Statement::Control(Control::EndTry) => handlers -= 1,
            _ => {}
        }
        candidates
            .extend(candidate.map(|(rank, at, verb)| (if handlers > 0 { Rank::InCatch } else { rank }, at, verb)));
    }
    // A table that a `CATCH` block also writes is a log, unless some statement fills it with rows.
    let name = |at: usize| outputs.get(at).map(|output| &output.target().table.name);
    let logs: Vec<_> = candidates.iter().filter(|(rank, ..)| *rank == Rank::InCatch).map(|it| name(it.1)).collect();
    let best = candidates
        .iter()
        .min_by_key(|&&(rank, at, _)| Reverse((rank > Rank::Update || !logs.contains(&name(at)), rank)));
    best.map_or((OutputId(0), "TEST"), |&(_, at, verb)| (OutputId(at), verb))
}

fn rank(standard: &Standard) -> Rank {
    match &standard.action {
        _ if standard.purpose == Purpose::Incidental => Rank::Note,
        Action::Merge { .. } => Rank::Fill,
        Action::InsertQuery(_, query) if has_rows(query) => Rank::Fill,
        Action::Update(rows, _) if rows.from.is_joined() => Rank::Change,
        Action::Delete(_) | Action::Truncate => Rank::Change,
        Action::Update(..) => Rank::Update,
        Action::InsertQuery(..) | Action::InsertRows(_) => Rank::Note,
    }
}

/// Whether the query gives the rows of some table, rather than constants, totals or facts about the server.
fn has_rows(query: &Query) -> bool {
    let is_system = |from: &From| matches!(&from.first.kind, SourceKind::Table(name, _) if name.schema.is("sys"));
    let is_total = |select: &Select| {
        select.groups.is_empty() && select.items.iter().any(|it| it.value.find(&Value::is_aggregate).is_some())
    };
    query.selects().iter().any(|select| select.from.as_ref().is_some_and(|from| !is_system(from)) && !is_total(select))
}
