//! Pairs of loads that would run against their written order, where the order changes the result.
//!
//! The names of files are often no order at all, so either order could be meant, and the author must say which.

use std::collections::HashSet;

use super::columns::{changes_what_is_used, views_over};
use super::graph::{Graph, Link, Reason, Turn};
use super::marks::Marks;
use super::order::written_tables;
use super::parsed::RowChange;
use super::usage::Usage;
use super::written::WrittenLoad;
use crate::check::Tables;
use crate::diagnostic::{Layout, Message};
use crate::model::{Name, PipelineLoad, TableName};

/// A pipeline whose every load has compiled. Loads are numbered in their written order.
pub struct Arranged<'a> {
    pub tables: Tables<'a>,
    pub written: &'a [WrittenLoad],
    pub usages: &'a [Usage],
    pub graph: &'a Graph<'a>,
    pub order: &'a [Turn],
    /// These are in the order in which they would run.
    pub compiled: &'a [PipelineLoad],
}

/// What a writer does to a table that another load uses.
enum Act {
    Change(RowChange),
    MovesMark(Name),
}

struct Dispute<'a> {
    table: &'a TableName,
    writer: usize,
    other: usize,
    act: Act,
}

impl Arranged<'_> {
    pub fn disputes(&self) -> Vec<Message> {
        let mut positions = vec![0; self.order.len()];
        self.order.iter().enumerate().for_each(|(position, (load, _))| positions[*load] = position);
        let compiled: Vec<_> = positions.iter().map(|&position| &self.compiled[position]).collect();
        let marks: Vec<_> =
            self.written.iter().zip(&compiled).map(|(it, load)| Marks::of(it, load, self.tables)).collect();
        let (mut reported, mut errors) = (HashSet::new(), Vec::new());
        for table in written_tables(self.usages) {
            let users = [&table.readers[..], &table.writers].concat();
            for (writer, other) in table.writers.iter().flat_map(|&writer| users.iter().map(move |&it| (writer, it))) {
                let (first, second) = (writer.min(other), writer.max(other));
                if positions[first] <= positions[second] || reported.contains(&(first, second)) {
                    continue;
                }
                let [own, role] = [writer, other].map(|load| self.usages[load].role(table.name));
                // A test and a view see the tables as all their loads leave them.
                if own.is_note && role.is_note || !self.usages[other].stores_rows() {
                    continue;
                }
                let views = views_over(self.tables.project, compiled[other], table.name);
                let project = self.tables.project;
                // A table is filled before it is read, whatever else the filler or the reader does to it.
                let is_reader = role.consumes || !self.usages[other].writes(table.name);
                let is_usual = own.refills() && (is_reader && !own.consumes || role.refills())
                    || own.consumes && !own.inserts && role.inserts && writer == first;
                let change = own.change.filter(|_| !is_usual).filter(|&change| {
                    change != RowChange::Updates
                        || changes_what_is_used(
                            project,
                            self.compiled,
                            (compiled[writer], table.name),
                            compiled[other],
                            role,
                            &views,
                        )
                });
                let moved_mark = || {
                    let is_early = writer == second && table.readers.contains(&other);
                    is_early.then(|| marks[other].moved_by(&marks[writer], table.name, &views))?.map(Act::MovesMark)
                };
                let Some(act) = change.map(Act::Change).or_else(moved_mark) else { continue };
                if !self.is_settled(first, second, table.name) {
                    reported.insert((first, second));
                    errors.push(self.explain(&Dispute { table: table.name, writer, other, act }));
                }
            }
        }
        errors
    }

    /// That one of the two creates the table in dispute settles only the first run, and so does not count.
    fn is_settled(&self, first: usize, second: usize, table: &TableName) -> bool {
        let is_linked_without = |is_idle: &dyn Fn(&Link) -> bool| {
            let counts = |link: &Link| link.reason.is_certain() && !is_creation(link, first, second, table);
            self.graph.path(first, second, |link| counts(link) && !is_idle(link)).is_some()
        };
        // Nor does it count by way of a third writer, which merely stands before `first`.
        let awaits_own_table =
            |link: &Link| link.reason == Reason::Creates(table) && self.usages[link.load].writes(table);
        is_linked_without(&awaits_own_table) || is_linked_without(&|link| link.reason == Reason::AsWritten)
    }

    fn explain(&self, Dispute { table, writer, other, act }: &Dispute) -> Message {
        let (first, second) = (*writer.min(other), *writer.max(other));
        let usage = &self.usages[*other];
        let does = match act {
            Act::Change(RowChange::Empties) => format!("empties `{table}`"),
            Act::Change(RowChange::Removes) => format!("removes rows of `{table}`"),
            Act::Change(RowChange::Updates) => format!("changes rows of `{table}`"),
            Act::MovesMark(column) => format!("moves `{column}` of `{table}`"),
        };
        let uses = match act {
            Act::MovesMark(_) => "reads as a lower bound",
            Act::Change(_) if !usage.writes(table) => "reads",
            Act::Change(_) if usage.role(table).inserts => "fills",
            Act::Change(_) => "also writes",
        };
        let is_created = self.graph.path(first, second, |link| is_creation(link, first, second, table)).is_some();
        let [writer, other] = [*writer, *other].map(|load| &self.written[load]);
        let [first, second] = [first, second].map(|load| &self.written[load].name);
        let (because, help) = if is_created {
            let instead = match act {
                Act::Change(RowChange::Empties) => "make the two one `TRUNCATE AND INSERT`, or ",
                _ => "",
            };
            let help = format!(
                "to keep the written order, {instead}create the table, add it to the snapshot and begin `{second}` \
                 with `AFTER {first}`"
            );
            (", since it creates the table", help)
        } else {
            ("", format!("to keep the written order, begin `{second}` with `AFTER {first}`"))
        };
        let error = Message::error(format!(
            "`{}` {does}, which `{}` at {} {uses}; `{first}` is written first, but `{second}` would run first{because}",
            writer.name,
            other.name,
            other.file_and_line(),
        ));
        let help = format!("{help}; for the other order, begin `{first}` with `AFTER {second}`");
        error.help(help).at(writer.place(Layout::Line))
    }
}

fn is_creation(link: &Link, load: usize, creator: usize, table: &TableName) -> bool {
    link.load == load && link.earlier == creator && matches!(link.reason, Reason::Creates(created) if created == table)
}
