//! Which of a procedure's removals each later statement is meant to make good.

use std::collections::HashMap;

use super::branches::Branches;
use crate::model::{Name, TableName};
use crate::review::clearing::Clearing;
use crate::review::region::Region;
use crate::typed::{Control, Reloading, Statement};

/// A statement that fills a table is compared with no more than this many of the latest removals.
const LATEST: usize = 20;

/// Each number is the position of a statement.
#[derive(Default)]
pub struct Reloads<'a> {
    /// A run that reaches the present statement may have made these removals.
    made: HashMap<&'a TableName, Vec<Removal>>,
    /// The innermost `IF` is last.
    open: Vec<Choice<'a>>,
    /// Each clearing that a statement makes good has the first clearing of its part.
    parts: HashMap<usize, usize>,
    /// Each statement that inserts into a cleared table has a clearing of its part, and the number of rows that it lists.
    insertions: Vec<(usize, usize, u64)>,
}

#[derive(Clone)]
pub struct Removal {
    pub position: usize,
    pub removed: Removed,
}

#[derive(Clone)]
pub enum Removed {
    Cleared(Clearing),
    /// The rows match those of another table in these columns.
    Matches(Vec<Name>),
}

#[derive(Default)]
struct Choice<'a> {
    /// The present branch has made a removal from each of these tables.
    own: Vec<&'a TableName>,
    has_returned: bool,
    /// The first branch has made these, which no run of the second one sees.
    aside: Vec<(&'a TableName, Removal)>,
}

impl Removal {
    pub fn clearing(&self) -> Option<&Clearing> {
        if let Removed::Cleared(clearing) = &self.removed { Some(clearing) } else { None }
    }
}

impl<'a> Reloads<'a> {
    pub fn follow(&mut self, control: &Control) {
        match control {
            Control::If(_) => self.open.push(Choice::default()),
            Control::Return => self.open.last_mut().into_iter().for_each(|choice| choice.has_returned = true),
            Control::Else => self.end_branch(),
            Control::EndIf => {
                self.end_branch();
                let aside = self.open.pop().unwrap_or_default().aside;
                aside.into_iter().for_each(|(table, removal)| self.add(table, removal));
            }
            _ => {}
        }
    }

    pub fn add(&mut self, table: &'a TableName, removal: Removal) {
        self.made.entry(table).or_default().push(removal);
        self.open.last_mut().into_iter().for_each(|choice| choice.own.push(table));
    }

    fn end_branch(&mut self) {
        let Some(choice) = self.open.last_mut() else { return };
        let made = choice.own.drain(..).filter_map(|table| Some((table, self.made.get_mut(table)?.pop()?)));
        let (made, has_returned) = (Vec::from_iter(made), std::mem::take(&mut choice.has_returned));
        choice.aside.extend(made.into_iter().rev().filter(|_| !has_returned));
    }

    /// Returns the removals whose rows may lie among those that the statement at `position` inserts, the latest first.
    pub fn before(&self, position: usize, table: &TableName, rows: &Region, branches: &Branches) -> Vec<Removal> {
        let assumptions = branches.assumptions(&[position]);
        let is_possible = |removal: &&Removal| {
            removal.clearing().and_then(Clearing::region).is_none_or(|region| !region.is_apart(rows, |_| true))
                && branches.are_taken(removal.position, &assumptions) != Some(false)
        };
        self.made.get(table).into_iter().flatten().rev().take(LATEST).filter(is_possible).cloned().collect()
    }

    /// Puts a statement that inserts a query's rows in one part with the clearings that it makes good, and returns those.
    pub fn refill(&mut self, position: usize, removals: &[Removal], listed_rows: u64) -> Vec<Clearing> {
        let mut clearings: Vec<(usize, &Clearing)> =
            removals.iter().filter_map(|removal| Some((removal.position, removal.clearing()?))).collect();
        if clearings.iter().any(|(_, clearing)| clearing.region().is_some()) {
            clearings.retain(|(_, clearing)| clearing.region().is_some());
        }
        // A part that another statement has filled is done with, unless this one has no clearing of its own.
        let emptying = clearings.iter().find(|(_, clearing)| clearing.empties());
        let unfilled = clearings.iter().rfind(|(at, _)| !self.parts.contains_key(at));
        let Some(&(first, _)) = emptying.or(unfilled).or(clearings.first()) else { return Vec::new() };
        let part = self.parts.get(&first).copied().unwrap_or(first);
        clearings.retain(|(at, _)| *self.parts.entry(*at).or_insert(part) == part);
        self.insertions.push((position, first, listed_rows));
        clearings.into_iter().map(|(_, clearing)| clearing.clone()).collect()
    }

    /// Notes a statement that inserts only rows which it lists, as an unknown member is.
    pub fn restore_listed(&mut self, position: usize, removals: &[Removal], listed_rows: u64) {
        let latest = removals.iter().find(|removal| removal.clearing().is_some());
        self.insertions.extend(latest.map(|removal| (position, removal.position, listed_rows)));
    }

    /// Tells each statement which part it clears or fills.
    pub fn mark(&self, statements: &mut [Statement]) {
        let clearings = self.parts.keys().map(|&position| (position, position, 0));
        for (position, clearing, listed_rows) in clearings.chain(self.insertions.iter().copied()) {
            let reloading = self.parts.get(&clearing).map(|&part| Reloading { part, listed_rows });
            match &mut statements[position] {
                Statement::Load(load) => load.reloading = reloading,
                Statement::Standard(standard) => standard.reloading = reloading,
                _ => {}
            }
        }
    }
}
