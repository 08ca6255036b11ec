//! The statements of a procedure. Each that writes a permanent table is reviewed as a body of its own, together with
//! the earlier statements that give it its variables and its temporary tables.

mod branches;
mod filling;
mod flow;
mod groups;
mod recovery;
mod refills;
mod refreshes;
mod reloads;
mod resets;
mod usage;

use std::collections::BTreeSet;

use super::clearing::Clearing;
use super::footprint::{Changes, Footprint};
use super::region::Region;
use super::walk::refill_of;
use super::{Company, Objections, Reviewed, review_action, standard};
use crate::syntax::Definition;
use crate::typed::{Action, Body, Control, Outline, Procedure, Statement};
use branches::Branches;
use filling::Filling;
use flow::Flow;
use refills::Refilling;
use reloads::{Reloads, Removal, Removed};
use resets::Appends;
pub use resets::review_alone;
use usage::Usage;

pub fn review(definition: Definition, written: &Body, outlines: &[Outline], company: Company) -> Reviewed {
    let (mut flow, mut statements) = (Flow::of(written), written.statements.clone());
    let (branches, ceilings) = (Branches::of(written), usage::ceilings(written, outlines));
    let usage = Usage::of(written, outlines, &ceilings);
    let (mut footprints, mut diagnostics, mut insertions) =
        (Vec::new(), recovery::review(written, outlines), Vec::new());
    // Two standard statements of one body mean what they mean in T-SQL, so only a load is compared with those.
    let (mut before_loads, mut before_others) = (Earlier::of(company), Earlier::of(company));
    let (mut cleared, mut rest, reloaded) = (Vec::new(), outlines, usage.reloaded());
    let (mut reloads, mut appends) = (Reloads::default(), Appends::default());
    for (position, statement) in written.statements.iter().enumerate() {
        flow.note(position, statement);
        if let Statement::Control(control) = statement {
            reloads.follow(control);
            before_loads.follow(control);
            before_others.follow(control);
        }
        let Some((first, start)) = flow.start(position).filter(|_| statement.is_action() && !statement.is_definition())
        else {
            continue;
        };
        let outline = rest.first().filter(|_| matches!(statement, Statement::Load(_)));
        let filling = Filling::of(statement, outline);
        let removals = filling.as_ref().map(|it| reloads.before(position, it.table, &it.rows, &branches));
        let removals = removals.unwrap_or_default();
        let follows_emptying =
            filling.as_ref().is_some_and(|it| company.earlier.iter().any(|load| load.empties(it.table)));
        let (own, definitions) = match statement {
            // A standard statement that replaces its table's rows is followed as a load is.
            Statement::Standard(it) if standard::needs_definitions(it) || !removals.is_empty() || follows_emptying => {
                (position..position + 1, flow.definitions_of_load(first))
            }
            Statement::Standard(_) => (position..position + 1, flow.fillings_of_standard(position)),
            _ => (first + 1..position + 1, flow.definitions_of_load(first)),
        };
        let shared = flow.shared(written, &definitions, first);
        let parts = definitions.iter().copied().chain(own.clone()).map(|at| statements[at].clone());
        let (allowed, imports) = (written.allowed.clone(), written.imports.clone());
        let body = Body { allowed, imports, statements: parts.collect(), procedure: Some(Procedure::default()) };
        let with_written = |definitions: &BTreeSet<usize>| {
            let mut later = company.later.clone();
            for at in definitions.iter().copied().chain([position]) {
                let read = flow.start(at).into_iter().flat_map(|(_, start)| &start.tables);
                later.written.extend(read.filter(|table| usage.is_written_after(table, at)).cloned());
            }
            later
        };
        let mut later = with_written(&definitions);
        let targets = start.tables.iter().chain(outline.map(|outline| &outline.target));
        later.read.extend(targets.filter(|table| usage.is_passed_on_after(table, position)).cloned());
        let listed_rows = filling.as_ref().map_or(0, |filling| filling.listed_rows(&body));
        let replaced = if filling.as_ref().is_some_and(Filling::has_only_listed_rows) {
            reloads.restore_listed(position, &removals, listed_rows);
            Vec::new()
        } else {
            reloads.refill(position, &removals, listed_rows)
        };
        let pipeline = company;
        let company = Company {
            earlier: if outline.is_some() { &before_loads.footprints } else { &before_others.footprints },
            upstream: &before_loads.footprints,
            later: &later,
            cleared: &cleared,
            replaced: &replaced,
            listed_rows,
            ceilings: &ceilings,
            reloaded: &reloaded,
            shared: &shared,
            ..company.before(rest.len())
        };
        let name = format!("{}, line {}", definition.name, start.line);
        let mut reviewed = review_action(Definition { name: &name, ..definition }, &body, outline, company, start.span);
        if outline.is_none() {
            let definitions = flow.definitions_of_load(first);
            let company = Company { later: &with_written(&definitions), ..company };
            reviewed.trace_standard(&Vec::from_iter(definitions.iter().map(|&at| &written.statements[at])), company);
        }

        let mut changes = None;
        if let Some(filling) = &filling {
            let mut objections =
                Objections { allowed: &written.allowed, fallback: start.span, diagnostics: reviewed.diagnostics };
            let (flow, branches, definitions) = (&flow, &branches, &definitions);
            let refilling = Refilling { written, flow, branches, company, filling, position, definitions };
            let checks = refilling.review(&removals, &mut objections);
            insertions.extend(checks.into_iter().map(|(at, check)| (at, vec![Statement::Assert(check)])));
            if follows_emptying {
                refilling.review_after_emptying(pipeline.earlier, &mut objections);
            } else if !usage.is_pruned_after(filling.table, position) {
                let definitions = &flow.definitions_of_load(first);
                let company = Company { later: &with_written(definitions), ..company };
                Refilling { definitions, company, ..refilling }.review_resets(&removals, &mut appends, &mut objections);
            }
            if replaced.iter().any(Clearing::empties) && later.read.contains(filling.table) {
                let rows = refill_of(filling.query.clone(), body.definitions().cloned(), filling.table, company).rows;
                changes = Changes::of_stage(&filling.names, &rows);
            }
            let is_staged = changes.is_some() || reviewed.footprints.iter().any(|it| it.changes.is_some());
            let marks = later.written[pipeline.later.written.len()..].iter().filter(|mark| *mark != filling.table);
            let marks = Vec::from_iter(marks);
            if is_staged && !usage.is_passed_on_beyond(filling.table, position, &marks) {
                marks.iter().take(1).for_each(|mark| refilling.early_move(mark, &mut objections));
            }
            reviewed.diagnostics = objections.diagnostics;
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
        if let Some(footprint) = reviewed.footprints.first_mut().filter(|_| changes.is_some()) {
            footprint.changes = changes;
            before_others.footprints.extend(outline.is_none().then(|| footprint.of_changes_alone()));
        }
        if outline.is_some() {
            rest = &rest[1..];
            before_others.footprints.extend_from_slice(&reviewed.footprints);
        }
        before_loads.footprints.extend_from_slice(&reviewed.footprints);
        footprints.append(&mut reviewed.footprints);
        if let Statement::Standard(standard) = statement {
            let (table, clearing) = (&standard.target.name, Clearing::of(standard, &ceilings));
            cleared.extend(clearing.clone());
            let removed =
                clearing.map(Removed::Cleared).or_else(|| groups::matched_columns(standard).map(Removed::Matches));
            removed.into_iter().for_each(|removed| reloads.add(table, Removal { position, removed }));
            if let Action::InsertRows(insertion) = &standard.action {
                let removals = reloads.before(position, table, &Region::default(), &branches);
                reloads.restore_listed(position, &removals, insertion.rows.len() as u64);
            }
        }
    }
    reloads.mark(&mut statements);
    refreshes::refuse_shared_watermarks(&mut statements, outlines, &flow);
    insertions.sort_by_key(|(position, _)| *position);
    for (position, added) in insertions.into_iter().rev() {
        statements.splice(position..position, added);
    }
    Reviewed { body: Body { statements, ..written.clone() }, footprints, diagnostics }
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
