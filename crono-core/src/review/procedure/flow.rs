//! Which earlier statements give a statement its variables and its temporary tables.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use crate::model::{Name, TableName};
use crate::typed::{Body, Certainty, Control, Start, Statement};

/// A standard statement's guards look at no more than this many of the statements that fill temporary tables.
const FILLINGS: usize = 20;
/// A value that comes from no table holds no watermark, so it is followed back through only this many assignments.
const PLAIN_STEPS: usize = 20;

/// Each number is the position of a statement.
#[derive(Default)]
pub struct Flow<'a> {
    variables: HashMap<&'a Name, Vec<Assignment>>,
    /// These variables have been given something that comes from a table.
    looked_up: HashSet<&'a Name>,
    /// Each variable has those that its assignments read, and those that decide whether they are made.
    influences: HashMap<&'a Name, HashSet<&'a Name>>,
    /// Each open `IF` reads these variables.
    deciding: Vec<&'a [Name]>,
    temporaries: HashMap<&'a TableName, Vec<usize>>,
    /// Standard statements write these permanent tables.
    writes: HashMap<&'a TableName, Vec<usize>>,
    /// Each open branch has emptied these temporary tables.
    emptyings: Vec<Vec<(&'a TableName, usize)>>,
    /// Each statement has the `Start` of the written statement that it is part of.
    starts: Vec<Option<(usize, &'a Start)>>,
    /// Each table has the `Start`s that name it.
    mentions: HashMap<&'a TableName, Vec<usize>>,
}

struct Assignment {
    position: usize,
    certainty: Certainty,
    /// Whether neither this value nor an earlier one of its variable comes from a table.
    is_plain: bool,
}

impl<'a> Flow<'a> {
    pub fn of(body: &'a Body) -> Self {
        let (mut flow, mut latest) = (Self::default(), None);
        for (position, statement) in body.statements.iter().enumerate() {
            if let Statement::Start(start) = statement {
                latest = Some((position, start));
                start.tables.iter().for_each(|table| flow.mentions.entry(table).or_default().push(position));
            }
            flow.starts.push(latest);
        }
        flow
    }

    pub fn start(&self, position: usize) -> Option<(usize, &'a Start)> {
        self.starts[position]
    }

    pub fn note(&mut self, position: usize, statement: &'a Statement) {
        match statement {
            Statement::Declare(declaration) => self.assign(&declaration.name, position, Certainty::Always),
            Statement::Assign(declaration, certainty) => self.assign(&declaration.name, position, *certainty),
            Statement::Pick(pick, certainty) => {
                pick.variables.iter().for_each(|variable| self.assign(variable, position, *certainty));
            }
            Statement::Standard(standard) if statement.is_definition() => {
                self.temporaries.entry(&standard.target.name).or_default().push(position);
                if let Some(emptyings) = self.emptyings.last_mut().filter(|_| standard.empties()) {
                    emptyings.push((&standard.target.name, position));
                }
            }
            Statement::Standard(standard) => self.writes.entry(&standard.target.name).or_default().push(position),
            Statement::Control(Control::If(_)) => {
                self.emptyings.push(Vec::new());
                self.deciding.push(self.start(position).map_or(&[], |(_, start)| &start.variables));
            }
            Statement::Control(Control::Else) => {
                self.end_branch();
                self.emptyings.push(Vec::new());
            }
            Statement::Control(Control::EndIf) => {
                self.end_branch();
                self.deciding.pop();
            }
            _ => {}
        }
    }

    fn assign(&mut self, variable: &'a Name, position: usize, certainty: Certainty) {
        let is_looked_up = self.start(position).is_some_and(|(_, start)| {
            !start.tables.is_empty() || start.variables.iter().any(|read| self.looked_up.contains(read))
        });
        self.looked_up.extend(is_looked_up.then_some(variable));
        let read = self.start(position).into_iter().flat_map(|(_, start)| &start.variables);
        self.influences.entry(variable).or_default().extend(read.chain(self.deciding.iter().copied().flatten()));
        let is_plain = !self.looked_up.contains(variable);
        self.variables.entry(variable).or_default().push(Assignment { position, certainty, is_plain });
    }

    /// A table that only a branch has emptied may still have its rows after that branch.
    fn end_branch(&mut self) {
        for (table, position) in self.emptyings.pop().unwrap_or_default() {
            self.temporaries.entry(table).or_default().retain(|&other| other != position);
        }
    }

    /// Returns the definitions on which the load depends whose `Start` is at `first`.
    pub fn definitions_of_load(&self, first: usize) -> BTreeSet<usize> {
        let (mut found, mut open) = (BTreeSet::new(), VecDeque::from([(first, 0)]));
        let (mut followed, mut tables) = (HashSet::new(), HashSet::new());
        while let Some((reader, steps)) = open.pop_front() {
            let Some((_, start)) = self.start(reader) else { continue };
            let mut reached = Vec::new();
            for (name, all) in start.variables.iter().filter_map(|name| self.variables.get_key_value(name)) {
                let earlier = all[..all.partition_point(|it| it.position < reader)].iter().rev();
                for (assignment, steps) in earlier.zip(steps + 1..) {
                    if assignment.is_plain && steps > PLAIN_STEPS || !followed.insert((*name, assignment.position)) {
                        break;
                    }
                    reached.push((assignment.position, if assignment.is_plain { steps } else { 0 }));
                    if assignment.certainty == Certainty::Always {
                        break;
                    }
                }
            }
            let fillings =
                start.tables.iter().filter(|it| tables.insert(*it)).filter_map(|it| self.temporaries.get(it));
            reached.extend(fillings.flatten().filter(|&&position| position < first).map(|&position| (position, 0)));
            open.extend(reached.into_iter().filter(|&(position, _)| found.insert(position)));
        }
        found
    }

    /// Returns the latest of the standard statements that have written a permanent table.
    pub fn writes_of(&self, table: &TableName) -> impl Iterator<Item = usize> {
        self.writes.get(table).into_iter().flatten().rev().take(FILLINGS).copied()
    }

    /// Returns the positions of the latest statements that have set a variable.
    pub fn assignments_of(&self, variable: &Name) -> impl Iterator<Item = usize> {
        self.variables.get(variable).into_iter().flatten().rev().take(FILLINGS).map(|assignment| assignment.position)
    }

    pub fn is_looked_up(&self, variable: &Name) -> bool {
        self.looked_up.contains(variable)
    }

    /// Whether a parameter has a say in any of these variables that comes from a table.
    pub fn decides_lookup(&self, parameter: &Name, variables: &[Name]) -> bool {
        let mut open: Vec<&Name> = variables.iter().filter(|variable| self.is_looked_up(variable)).collect();
        let mut seen = HashSet::new();
        while let Some(variable) = open.pop() {
            open.extend(self.influences.get(variable).into_iter().flatten().filter(|&&other| seen.insert(other)));
        }
        seen.contains(parameter)
    }

    /// Returns the latest of the statements that fill the temporary tables which a standard statement reads.
    pub fn fillings_of_standard(&self, own: usize) -> BTreeSet<usize> {
        let (mut found, mut open, mut tables) = (BTreeSet::new(), vec![own], HashSet::new());
        while let Some(reader) = open.pop() {
            let named = self.start(reader).into_iter().flat_map(|(_, start)| &start.tables);
            let fillings = named.filter(|table| tables.insert(*table)).filter_map(|table| self.temporaries.get(table));
            let latest = fillings.flat_map(|all| all.iter().rev().take(FILLINGS));
            open.extend(latest.filter(|&&position| found.len() < FILLINGS && found.insert(position)));
        }
        found
    }

    /// Returns the temporary tables of these definitions if a statement other than they and the one at `own` reads one.
    /// The rows of a table that is shared may come from any of the others.
    pub fn shared(&self, body: &Body, definitions: &BTreeSet<usize>, own: usize) -> Vec<TableName> {
        let known: HashSet<usize> = definitions.iter().filter_map(|&at| Some(self.start(at)?.0)).chain([own]).collect();
        let tables = definitions.iter().filter_map(|&at| match &body.statements[at] {
            Statement::Standard(standard) => Some(&standard.target.name),
            _ => None,
        });
        let tables: HashSet<&TableName> = tables.collect();
        let is_shared =
            |table: &&TableName| self.mentions.get(table).into_iter().flatten().any(|at| !known.contains(at));
        if tables.iter().any(is_shared) { tables.into_iter().cloned().collect() } else { Vec::new() }
    }
}
