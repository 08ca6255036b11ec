//! The order of a pipeline's loads. `docs/pipeline.md` states the rules.
//!
//! A load must follow one that fills each table that it needs. Every other rule is a preference, and
//! gives way to the rules before it: a dimension may be updated from the fact table that reads it.

use std::collections::{HashMap, VecDeque};

use super::Message;
use super::usage::Usage;
use super::written::WrittenLoad;
use crate::model::TableName;
use crate::project::Project;

/// That `load` follows `writer` because of `table`. Loads are numbered in their written order.
#[derive(Clone, Copy)]
pub struct Link<'a> {
    load: usize,
    writer: usize,
    table: &'a TableName,
}

/// A table that loads write.
struct Written<'a> {
    name: &'a TableName,
    writers: Vec<usize>,
    readers: Vec<usize>,
}

/// A load's number, and the positions in the order of the loads that it directly follows.
pub type Turn = (usize, Vec<usize>);

/// The loads in the order in which they run, or a cycle.
pub fn arrange<'a>(project: &Project, usages: &'a [Usage]) -> Result<Vec<Turn>, Vec<Link<'a>>> {
    let tables = written_tables(usages);
    let mut graph = Graph { links: vec![Vec::new(); usages.len()] };
    let mut needs: Vec<_> = tables.iter().map(|table| (table, Need::of(project, table, usages))).collect();
    // Where there is a choice, it is made knowing all that leaves none.
    needs.sort_by_key(|(_, need)| need.fillers.len() > 1);
    for (table, Need { fillers, users }) in needs {
        let is_free =
            |&&filler: &&usize| users.iter().all(|&user| user == filler || graph.path(filler, user).is_none());
        let Some(&writer) = fillers.iter().find(is_free).or(fillers.first()) else { continue };
        for &load in users.iter().filter(|&&load| load != writer) {
            graph.add(Link { load, writer, table: table.name })?;
        }
    }
    for link in preferences(&tables, usages) {
        // If it would close a cycle, the two are in order already, the other way round.
        let _ = graph.add(link);
    }
    Ok(graph.sorted())
}

pub fn explain(cycle: &[Link], loads: &[WrittenLoad]) -> Message {
    let mut text = "these loads need each other's tables, so none can be first".to_owned();
    for &Link { load, writer, table } in cycle {
        let (load, writer) = (&loads[load], &loads[writer]);
        text += &format!("\n  {}: `{}` needs `{table}`, which `{}` fills", load.place(), load.name, writer.name);
    }
    Message::plain(text + "\nhelp: fill one table without the other, and add the rest with a `MERGE UPDATE` of its own")
}

fn written_tables(usages: &[Usage]) -> Vec<Written<'_>> {
    let (mut tables, mut positions) = (Vec::new(), HashMap::new());
    for (load, name) in usages.iter().enumerate().filter_map(|(load, usage)| Some((load, usage.target.as_ref()?))) {
        let at = *positions.entry(name).or_insert_with(|| {
            tables.push(Written { name, writers: Vec::new(), readers: Vec::new() });
            tables.len() - 1
        });
        tables[at].writers.push(load);
    }
    for (load, usage) in usages.iter().enumerate() {
        usage.sources.iter().filter_map(|name| positions.get(name)).for_each(|&at| tables[at].readers.push(load));
    }
    tables
}

/// The loads that cannot run before one of `fillers` has.
struct Need {
    /// The best first.
    fillers: Vec<usize>,
    users: Vec<usize>,
}

impl Need {
    fn of(project: &Project, table: &Written, usages: &[Usage]) -> Self {
        let mut fillers = table.writers.clone();
        if project.catalog.table(table.name).is_some() {
            fillers.retain(|&load| usages[load].role.inserts);
            return Self { fillers, users: table.readers.clone() };
        }
        // The first load creates the table, so it must know the surrogate, and the others need it too.
        let fitness = |&load: &usize| (usages[load].role.inserts, usages[load].role.names_surrogate);
        fillers.retain(|&load| usages[load].role.defines);
        let best = fillers.iter().map(fitness).max();
        fillers.retain(|load| Some(fitness(load)) == best);
        Self { fillers, users: [&table.readers[..], &table.writers].concat() }
    }
}

/// The strongest first.
fn preferences<'a>(tables: &[Written<'a>], usages: &[Usage]) -> Vec<Link<'a>> {
    let (mut as_written, mut reads, mut by_role) = (Vec::new(), Vec::new(), Vec::new());
    let rank = |load: usize| (!usages[load].role.inserts, !usages[load].role.defines, load);
    for table in tables {
        for &writer in &table.writers {
            let link = |load| Link { load, writer, table: table.name };
            reads.extend(table.readers.iter().copied().map(link));
            for &load in &table.writers {
                let invocation = usages[load].invocation;
                if invocation.is_some() && invocation == usages[writer].invocation {
                    as_written.extend((writer < load).then(|| link(load)));
                } else {
                    by_role.extend((rank(writer) < rank(load)).then(|| link(load)));
                }
            }
        }
    }
    reads.sort_by_key(|link| link.load < link.writer);
    [as_written, reads, by_role].concat()
}

/// Never has a cycle.
struct Graph<'a> {
    /// For each load, those that it follows.
    links: Vec<Vec<Link<'a>>>,
}

impl<'a> Graph<'a> {
    /// Fails with the cycle that the link would close.
    fn add(&mut self, link: Link<'a>) -> Result<(), Vec<Link<'a>>> {
        if self.links[link.load].iter().any(|known| known.writer == link.writer) {
            return Ok(());
        }
        if let Some(mut cycle) = self.path(link.writer, link.load) {
            cycle.push(link);
            return Err(cycle);
        }
        self.links[link.load].push(link);
        Ok(())
    }

    /// The shortest chain by which `from` follows `to`.
    fn path(&self, from: usize, to: usize) -> Option<Vec<Link<'a>>> {
        let mut reached_by: Vec<Option<Link>> = vec![None; self.links.len()];
        let mut queue = VecDeque::from([from]);
        while reached_by[to].is_none() {
            for &link in &self.links[queue.pop_front()?] {
                if reached_by[link.writer].is_none() {
                    reached_by[link.writer] = Some(link);
                    queue.push_back(link.writer);
                }
            }
        }
        let mut path: Vec<Link> = std::iter::successors(reached_by[to], |link| reached_by[link.load]).collect();
        path.reverse();
        Some(path)
    }

    /// Always takes the first load that waits for none.
    fn sorted(&self) -> Vec<Turn> {
        let (mut order, mut positions) = (Vec::new(), vec![None; self.links.len()]);
        while let Some((next, mut after)) =
            (0..positions.len()).filter(|&load| positions[load].is_none()).find_map(|load| {
                Some((load, self.links[load].iter().map(|link| positions[link.writer]).collect::<Option<Vec<_>>>()?))
            })
        {
            positions[next] = Some(order.len());
            after.sort_unstable();
            order.push((next, after));
        }
        order
    }
}
