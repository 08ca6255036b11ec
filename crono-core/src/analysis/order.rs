//! The order of a pipeline's loads. `docs/pipeline.md` states the rules.
//!
//! A load must follow those that it names with `AFTER`, and one that fills each table that it needs. Every other
//! rule is a preference, and gives way to the rules before it: a dimension may be updated from the fact table that
//! reads it.

use std::collections::HashMap;

use super::graph::{Graph, Link, Reason};
use super::parsed::{Role, RowChange};
use super::usage::Usage;
use super::written::WrittenLoad;
use crate::catalog::Project;
use crate::diagnostic::{Layout, Message};
use crate::model::TableName;

/// A table that loads write. Its writers and readers are in their written order.
pub struct Written<'a> {
    pub name: &'a TableName,
    pub writers: Vec<usize>,
    /// A writer is also among these if it consumes the table.
    pub readers: Vec<usize>,
}

/// Returns all that orders the loads, or a cycle. `stated` has the links that `AFTER` gives.
pub fn arrange<'a>(project: &Project, usages: &'a [Usage], stated: Vec<Link<'a>>) -> Result<Graph<'a>, Vec<Link<'a>>> {
    let tables = written_tables(usages);
    let mut graph = Graph::of(usages.len());
    stated.into_iter().try_for_each(|link| graph.add(link))?;
    let mut groups: Vec<_> = tables.iter().map(|table| FillersAndUsers::of(project, table, usages)).collect();
    // Where there is a choice, it is made knowing all that leaves none.
    groups.sort_by_key(|group| if group.fillers.len() > 1 { 2 } else { u8::from(!group.reason.is_certain()) });
    for FillersAndUsers { fillers, users, reason } in groups {
        let is_free = |&&filler: &&usize| {
            users.iter().all(|&user| user == filler || graph.path(filler, user, |_| true).is_none())
        };
        let Some(&earlier) = fillers.iter().find(is_free).or(fillers.first()) else { continue };
        for &load in users.iter().filter(|&&load| load != earlier) {
            match graph.add(Link { load, earlier, reason }) {
                // A table of the snapshot can be read before it is filled.
                Err(_) if !reason.is_certain() && is_told_to_follow(&graph, earlier, load) => {}
                added => added?,
            }
        }
    }
    for link in preferences(&tables, usages) {
        // If it would close a cycle, the two are in order already, the other way round.
        let _ = graph.add(link);
    }
    Ok(graph)
}

fn is_told_to_follow(graph: &Graph, load: usize, earlier: usize) -> bool {
    let is_stated = |link: &Link| link.reason == Reason::Stated;
    graph.path(load, earlier, is_stated).is_some()
        || graph.path(load, earlier, |link| link.reason.is_certain()).is_some_and(|path| path.iter().any(is_stated))
}

pub fn explain(cycle: &[Link], loads: &[WrittenLoad]) -> Message {
    let is_stated = cycle.iter().any(|link| link.reason == Reason::Stated);
    let problem = if is_stated { "wait for each other" } else { "need each other's tables" };
    let mut text = format!("these loads {problem}, so none can be first");
    for link in cycle {
        let (load, earlier) = (&loads[link.load], &loads[link.earlier].name);
        text += &format!("\n  {}: `{}` ", load.file_and_line(), load.name);
        text += &match link.reason {
            Reason::Creates(table) | Reason::Fills(table) => format!("needs `{table}`, which `{earlier}` fills"),
            Reason::Stated | Reason::AsWritten | Reason::Usual => format!("runs `AFTER {earlier}`"),
        };
    }
    let help = if is_stated {
        "remove an `AFTER`"
    } else {
        "fill one table without the other, and add the rest with a `MERGE UPDATE` of its own"
    };
    let overruled = cycle.iter().find_map(|link| match link.reason {
        Reason::Fills(table) => {
            let (reader, filler) = (&loads[link.load].name, &loads[link.earlier].name);
            Some(format!("; or, to read `{table}` before it is filled, begin `{filler}` with `AFTER {reader}`"))
        }
        _ => None,
    });
    let created = cycle.iter().find_map(|link| match link.reason {
        Reason::Creates(table) if is_stated => Some(format!("; or create `{table}` and add it to the snapshot")),
        _ => None,
    });
    let error = Message::error(text).help(format!("{help}{}", overruled.or(created).unwrap_or_default()));
    match cycle.first() {
        Some(link) => error.at(loads[link.load].place(Layout::Hidden)),
        None => error,
    }
}

pub fn written_tables(usages: &[Usage]) -> Vec<Written<'_>> {
    let (mut tables, mut positions) = (Vec::new(), HashMap::new());
    for (load, name) in
        usages.iter().enumerate().flat_map(|(load, usage)| usage.written().map(move |name| (load, name)))
    {
        let at = *positions.entry(name).or_insert_with(|| {
            tables.push(Written { name, writers: Vec::new(), readers: Vec::new() });
            tables.len() - 1
        });
        tables[at].writers.push(load);
    }
    for (load, usage) in usages.iter().enumerate() {
        let consumed = usage.outputs.iter().filter(|output| output.role.consumes).map(|output| &output.table);
        let read = usage.sources.iter().chain(consumed);
        read.filter_map(|name| positions.get(name)).for_each(|&at| tables[at].readers.push(load));
    }
    tables
}

/// The loads that can fill one table, and those that cannot run before one of them has.
struct FillersAndUsers<'a> {
    /// The best choice comes first.
    fillers: Vec<usize>,
    users: Vec<usize>,
    reason: Reason<'a>,
}

impl<'a> FillersAndUsers<'a> {
    fn of(project: &Project, table: &Written<'a>, usages: &[Usage]) -> Self {
        let role = |load: usize| usages[load].role(table.name);
        let mut fillers = table.writers.clone();
        if project.catalog.table(table.name).is_some() {
            fillers.retain(|&load| role(load).inserts);
            fillers.sort_by_key(|&load| role(load).infers);
            let users = table.readers.iter().copied().filter(|&load| !role(load).inserts).collect();
            return Self { fillers, users, reason: Reason::Fills(table.name) };
        }
        // The first load creates the table, so it must know the surrogate, and the others need it too.
        let fitness = |&load: &usize| (!role(load).infers, role(load).inserts, role(load).names_surrogate);
        fillers.retain(|&load| role(load).defines);
        let best = fillers.iter().map(fitness).max();
        fillers.retain(|load| Some(fitness(load)) == best);
        let keeps_its_place =
            |load: usize| table.writers.iter().any(|&other| other < load && usages[other].shares_call(&usages[load]));
        fillers.sort_by_key(|&load| (role(load).consumes, !role(load).marks_absent || keeps_its_place(load)));
        Self { fillers, users: [&table.readers[..], &table.writers].concat(), reason: Reason::Creates(table.name) }
    }
}

/// Returns the links that may give way, with the strongest first.
fn preferences<'a>(tables: &[Written<'a>], usages: &[Usage]) -> Vec<Link<'a>> {
    let (mut as_written, mut reads, mut by_role) = (Vec::new(), Vec::new(), Vec::new());
    for table in tables {
        let role = |load: usize| usages[load].role(table.name);
        let rank =
            |load: usize| (!role(load).inserts, role(load).infers, !role(load).defines, !role(load).marks_absent, load);
        let last_filler = table.writers.iter().copied().rfind(|&load| role(load).inserts);
        let makes_room = |load: usize, filler: usize| {
            let (own, other) = (role(load), role(filler));
            own.change == Some(RowChange::Empties)
                && Some(load) < last_filler
                && other.inserts
                && !(own.consumes || other.consumes || own.refills() && other.refills())
        };
        for &earlier in &table.writers {
            let link = |load, reason| Link { load, earlier, reason };
            let readers = table.readers.iter().filter(|&&load| awaits(role(load), role(earlier)));
            reads.extend(readers.map(|&load| link(load, Reason::Usual)));
            // Loads that only share a log need no order, and the failure of one must not skip the others.
            for &load in table.writers.iter().filter(|&&load| !role(load).shares_log_with(role(earlier))) {
                if usages[load].shares_call(&usages[earlier]) || makes_room(earlier, load) || makes_room(load, earlier)
                {
                    as_written.extend((earlier < load).then(|| link(load, Reason::AsWritten)));
                } else {
                    by_role.extend((rank(earlier) < rank(load)).then(|| link(load, Reason::Usual)));
                }
            }
        }
    }
    reads.sort_by_key(|link| link.load < link.earlier);
    [as_written, reads, by_role].concat()
}

/// Whether the reader of a table should follow one of its writers. A reader that fills the table itself waits only for
/// the other fillers, since what changes the table's rows must find the reader's own.
fn awaits(reader: Role, writer: Role) -> bool {
    !reader.consumes || !writer.consumes && !reader.shares_log_with(writer) && (writer.inserts || !reader.inserts)
}
