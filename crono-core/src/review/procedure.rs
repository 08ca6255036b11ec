//! The statements of a procedure. Each that writes a permanent table is reviewed as a body of its own, together with
//! the earlier statements that give it its variables and its temporary tables.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use super::footprint::{Footprint, Removal};
use super::{Company, Reviewed, review_action};
use crate::model::{Effect, Name, TableName};
use crate::syntax::Definition;
use crate::typed::{Body, Outline, Procedure, Start, Statement};

/// A standard statement's guards look at no more than this many of the statements that fill one temporary table.
const FILLINGS: usize = 20;

/// Where each variable and each temporary table has been given something so far, and which statements read a table.
#[derive(Default)]
struct Flow<'a> {
    variables: HashMap<&'a Name, Vec<usize>>,
    temporaries: HashMap<&'a TableName, Vec<usize>>,
    /// Each statement's position has the `Start` of the written statement that it is part of.
    starts: Vec<Option<(usize, &'a Start)>>,
    /// Each table has the positions of the `Start`s that name it.
    mentions: HashMap<&'a TableName, Vec<usize>>,
}

pub fn review(definition: Definition, written: &Body, outlines: &[Outline], company: Company) -> Reviewed {
    let (mut flow, mut statements) = (Flow::of(written), written.statements.clone());
    let (mut footprints, mut diagnostics, mut insertions) = (Vec::new(), Vec::new(), Vec::new());
    // Two standard statements of one body mean what they mean in T-SQL, so only a load is compared with those.
    let (mut before_loads, mut before_others) = (company.earlier.to_vec(), company.earlier.to_vec());
    let (mut emptied, mut rest) = (Vec::new(), outlines);
    for (position, statement) in written.statements.iter().enumerate() {
        flow.note(position, statement);
        let Some((first, start)) =
            flow.starts[position].filter(|_| statement.is_action() && !statement.is_definition())
        else {
            continue;
        };
        let outline = rest.first().filter(|_| matches!(statement, Statement::Load(_)));
        let own = if outline.is_some() { first + 1..position + 1 } else { position..position + 1 };
        let definitions = flow.definitions(start, &own, outline.is_some());
        let shared = flow.shared(written, &definitions, first);
        let parts = definitions.iter().copied().chain(own.clone()).map(|at| statements[at].clone());
        let (allowed, imports) = (written.allowed.clone(), written.imports.clone());
        let body = Body { allowed, imports, statements: parts.collect(), procedure: Some(Procedure::default()) };
        let earlier = if outline.is_some() { &before_loads } else { &before_others };
        let company = Company { earlier, emptied: &emptied, shared: &shared, ..company.before(rest.len()) };
        let name = format!("{}, line {}", definition.name, start.line);
        let mut reviewed = review_action(Definition { name: &name, ..definition }, &body, outline, company, start.span);

        let mut parts = reviewed.body.statements.into_iter();
        definitions.iter().zip(&mut parts).for_each(|(&at, part)| statements[at] = part);
        let mut parts: Vec<Statement> = parts.collect();
        own.clone().rev().for_each(|at| statements[at] = parts.pop().unwrap_or_else(|| statements[at].clone()));
        insertions.push((own.start, parts));
        diagnostics.append(&mut reviewed.diagnostics);
        if outline.is_some() {
            rest = &rest[1..];
            before_others.extend_from_slice(&reviewed.footprints);
        }
        before_loads.extend_from_slice(&reviewed.footprints);
        footprints.append(&mut reviewed.footprints);
        if let Statement::Standard(standard) = statement
            && standard.empties()
        {
            emptied.push(standard.target.name.clone());
        }
    }
    for (position, added) in insertions.into_iter().rev() {
        statements.splice(position..position, added);
    }
    mark_reloads(&mut footprints, written, &flow);
    Reviewed { body: Body { statements, ..written.clone() }, footprints, diagnostics }
}

/// A body that empties a table and then fills it reloads that table, unless the table is only its scratch space.
fn mark_reloads(footprints: &mut [Footprint], body: &Body, flow: &Flow) {
    let mut last_fillings = HashMap::new();
    for (position, statement) in body.statements.iter().enumerate() {
        if let (Statement::Standard(standard), Some((first, _))) = (statement, flow.starts[position])
            && standard.action.can(Effect::Insert)
        {
            last_fillings.insert(&standard.target.name, first);
        }
    }
    let is_kept = |table: &TableName| last_fillings.get(table) == flow.mentions.get(table).and_then(|all| all.last());
    let mut filled = HashSet::new();
    for footprint in footprints.iter_mut().rev() {
        if footprint.removal == Removal::Empties && filled.contains(&footprint.table) && is_kept(&footprint.table) {
            footprint.removal = Removal::ReloadsAll;
        }
        filled.extend(footprint.inserts.then(|| footprint.table.clone()));
    }
}

impl<'a> Flow<'a> {
    fn of(body: &'a Body) -> Self {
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

    fn note(&mut self, position: usize, statement: &'a Statement) {
        let variables = match statement {
            Statement::Declare(declaration) | Statement::Assign(declaration, _) => {
                std::slice::from_ref(&declaration.name)
            }
            Statement::Pick(pick, _) => &pick.variables,
            Statement::Standard(standard) if statement.is_definition() => {
                return self.temporaries.entry(&standard.target.name).or_default().push(position);
            }
            _ => &[],
        };
        variables.iter().for_each(|variable| self.variables.entry(variable).or_default().push(position));
    }

    /// Returns the positions of the definitions on which a statement depends, in order.
    fn definitions(&self, start: &'a Start, own: &Range<usize>, is_load: bool) -> BTreeSet<usize> {
        let (mut found, mut open) = (BTreeSet::new(), vec![start]);
        let (mut variables, mut tables) = (HashSet::new(), HashSet::new());
        while let Some(start) = open.pop() {
            let names = start.variables.iter().filter(|name| is_load && variables.insert(*name));
            let assignments = names.filter_map(|name| self.variables.get(name)).flatten();
            let fillings = start
                .tables
                .iter()
                .filter(|table| tables.insert(*table))
                .filter_map(|table| self.temporaries.get(table));
            let fillings = fillings.flat_map(|all| all.iter().rev().take(if is_load { all.len() } else { FILLINGS }));
            for &position in assignments.chain(fillings).filter(|&&position| position < own.start) {
                if (is_load || found.len() < FILLINGS) && found.insert(position) {
                    open.extend(self.starts[position].map(|(_, start)| start));
                }
            }
        }
        found
    }

    /// Returns the temporary tables of these definitions that something else reads than they and the statement at `own`.
    fn shared(&self, body: &Body, definitions: &BTreeSet<usize>, own: usize) -> Vec<TableName> {
        let known: HashSet<usize> =
            definitions.iter().filter_map(|&at| Some(self.starts[at]?.0)).chain([own]).collect();
        let tables = definitions.iter().filter_map(|&at| match &body.statements[at] {
            Statement::Standard(standard) => Some(&standard.target.name),
            _ => None,
        });
        let is_shared =
            |table: &&TableName| self.mentions.get(table).into_iter().flatten().any(|at| !known.contains(at));
        // The rows of one that is shared may come from any of the others.
        let tables: Vec<&TableName> = tables.collect();
        if tables.iter().any(is_shared) { tables.into_iter().cloned().collect() } else { Vec::new() }
    }
}
