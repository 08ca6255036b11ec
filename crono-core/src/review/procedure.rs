//! The statements of a procedure. Each that writes a permanent table is reviewed as a body of its own, together with
//! the earlier statements that give it its variables and its temporary tables.

mod flow;
mod recovery;
mod reloads;
mod usage;

use std::collections::BTreeSet;

use super::clearing::Clearing;
use super::footprint::Footprint;
use super::region::Region;
use super::{Company, Objections, Reviewed, review_action, standard};
use crate::model::{Effect, Name, TableName};
use crate::syntax::Definition;
use crate::typed::{Action, Body, Control, Outline, Procedure, Query, Statement};
use flow::Flow;
use reloads::Reloads;
use usage::Usage;

pub fn review(definition: Definition, written: &Body, outlines: &[Outline], company: Company) -> Reviewed {
    let (mut flow, mut statements) = (Flow::of(written), written.statements.clone());
    let usage = Usage::of(written, outlines);
    let (mut footprints, mut diagnostics, mut insertions) =
        (Vec::new(), recovery::review(written, outlines), Vec::new());
    // Two standard statements of one body mean what they mean in T-SQL, so only a load is compared with those.
    let (mut before_loads, mut before_others) = (Earlier::of(company), Earlier::of(company));
    let (mut cleared, mut rest, reloaded) = (Vec::new(), outlines, usage.reloaded());
    let mut reloads = Reloads::default();
    for (position, statement) in written.statements.iter().enumerate() {
        flow.note(position, statement);
        reloads.note(position, statement, &flow);
        if let Statement::Control(control) = statement {
            before_loads.follow(control);
            before_others.follow(control);
        }
        let Some((first, start)) = flow.start(position).filter(|_| statement.is_action() && !statement.is_definition())
        else {
            continue;
        };
        let outline = rest.first().filter(|_| matches!(statement, Statement::Load(_)));
        let (own, definitions) = match statement {
            // A standard statement that replaces its table's rows is followed as a load is.
            Statement::Standard(it)
                if it.acts_on_absent() || it.action.can(Effect::Insert) && reloads.has_cleared(&it.target.name) =>
            {
                (position..position + 1, flow.definitions_of_load(first))
            }
            Statement::Standard(_) => (position..position + 1, flow.fillings_of_standard(position)),
            _ => (first + 1..position + 1, flow.definitions_of_load(first)),
        };
        let shared = flow.shared(written, &definitions, first);
        let parts = definitions.iter().copied().chain(own.clone()).map(|at| statements[at].clone());
        let (allowed, imports) = (written.allowed.clone(), written.imports.clone());
        let body = Body { allowed, imports, statements: parts.collect(), procedure: Some(Procedure::default()) };
        let mut later = company.later.clone();
        for at in definitions.iter().copied().chain([position]) {
            let read = flow.start(at).into_iter().flat_map(|(_, start)| &start.tables);
            later.written.extend(read.filter(|table| usage.is_written_after(table, at)).cloned());
        }
        later.reads_target |= outline.is_some_and(|outline| usage.is_passed_on_after(&outline.target, position));
        let company = Company {
            earlier: if outline.is_some() { &before_loads.footprints } else { &before_others.footprints },
            later: &later,
            cleared: &cleared,
            reloaded: &reloaded,
            shared: &shared,
            ..company.before(rest.len())
        };
        let name = format!("{}, line {}", definition.name, start.line);
        let mut reviewed = review_action(Definition { name: &name, ..definition }, &body, outline, company, start.span);

        if let Some(filling) = Filling::of(statement, outline) {
            let mut parts: BTreeSet<usize> = definitions.iter().copied().chain([position]).collect();
            if let Some(clearing) = reloads.replaced(&filling, &parts, written, &flow) {
                parts.insert(clearing);
                let statements = parts.range(..position).map(|&at| written.statements[at].clone()).collect();
                let (allowed, diagnostics) = (&written.allowed, std::mem::take(&mut reviewed.diagnostics));
                let mut objections = Objections { allowed, fallback: start.span, diagnostics };
                standard::hidden_rows(
                    filling.query,
                    &Body { statements, ..body },
                    filling.table,
                    company,
                    &mut objections,
                );
                reviewed.diagnostics = objections.diagnostics;
            }
        }

        // A parameter may also pick a load's rows by way of a look-up or an `IF`.
        for load in reviewed.body.loads_mut().filter(|it| it.has_pinned_watermark && it.picking_parameters.is_empty()) {
            let parameters = definition.parameters.iter().enumerate();
            let picking = parameters.filter(|(_, it)| flow.decides_lookup(&it.name, &start.variables));
            load.picking_parameters = picking.map(|(position, _)| position).collect();
        }

        let mut parts = reviewed.body.statements.into_iter();
        definitions.iter().zip(&mut parts).for_each(|(&at, part)| statements[at] = part);
        let mut parts: Vec<Statement> = parts.collect();
        own.clone().rev().for_each(|at| statements[at] = parts.pop().unwrap_or_else(|| statements[at].clone()));
        insertions.push((own.start, parts));
        diagnostics.append(&mut reviewed.diagnostics);
        if outline.is_some() {
            rest = &rest[1..];
            before_others.footprints.extend_from_slice(&reviewed.footprints);
        }
        before_loads.footprints.extend_from_slice(&reviewed.footprints);
        footprints.append(&mut reviewed.footprints);
        if let Statement::Standard(standard) = statement {
            cleared.extend(Clearing::of(standard));
        }
    }
    for (position, added) in insertions.into_iter().rev() {
        statements.splice(position..position, added);
    }
    Reviewed { body: Body { statements, ..written.clone() }, footprints, diagnostics }
}

/// The rows that a load or a standard statement inserts from a query.
struct Filling<'a> {
    table: &'a TableName,
    query: Query,
    rows: Region,
    /// A load with a key also reads the rows that tie with its watermark.
    has_key: bool,
}

impl<'a> Filling<'a> {
    fn of(statement: &'a Statement, outline: Option<&'a Outline>) -> Option<Self> {
        let (table, names, query): (_, Vec<Name>, _) = match (statement, outline) {
            (Statement::Load(load), Some(outline)) if outline.strategy.inserts() => {
                (&outline.target, outline.columns.iter().map(|it| it.column.name.clone()).collect(), load.query.clone())
            }
            (Statement::Standard(standard), _) => {
                let names =
                    if let Action::InsertQuery(names, _) = &standard.action { names.clone() } else { Vec::new() };
                (&standard.target.name, names, standard.inserted_rows()?)
            }
            _ => return None,
        };
        let has_key = outline.is_some_and(|outline| outline.key().next().is_some());
        Some(Self { table, rows: Region::of_selects(&names, &query.selects()), query, has_key })
    }
}

/// What may have been written when a statement runs. No run keeps the work of both branches of an `IF`, nor that of
/// both a `TRY` block and its `CATCH` block.
struct Earlier {
    footprints: Vec<Footprint>,
    /// Each open block began after this many footprints. Its second branch sets those of the first aside.
    open: Vec<(usize, Vec<Footprint>)>,
}

impl Earlier {
    fn of(company: Company) -> Self {
        Self { footprints: company.earlier.to_vec(), open: Vec::new() }
    }

    fn follow(&mut self, control: &Control) {
        match (control, self.open.last_mut()) {
            (Control::If(_) | Control::Try, _) => self.open.push((self.footprints.len(), Vec::new())),
            (Control::Else | Control::Catch, Some((count, aside))) => *aside = self.footprints.split_off(*count),
            (Control::EndIf | Control::EndTry, Some((count, aside))) => {
                self.footprints.splice(*count..*count, std::mem::take(aside));
                self.open.pop();
            }
            _ => {}
        }
    }
}
