//! The statements of a procedure. Each that writes a permanent table is reviewed as a body of its own, together with
//! the earlier statements that give it its variables and its temporary tables.

mod flow;
mod recovery;
mod usage;

use super::footprint::Footprint;
use super::{Company, Reviewed, review_action};
use crate::syntax::Definition;
use crate::typed::{Body, Control, Outline, Procedure, Statement};
use flow::Flow;
use usage::Usage;

pub fn review(definition: Definition, written: &Body, outlines: &[Outline], company: Company) -> Reviewed {
    let (mut flow, mut statements) = (Flow::of(written), written.statements.clone());
    let usage = Usage::of(written, outlines);
    let (mut footprints, mut diagnostics, mut insertions) =
        (Vec::new(), recovery::review(written, outlines), Vec::new());
    // Two standard statements of one body mean what they mean in T-SQL, so only a load is compared with those.
    let (mut before_loads, mut before_others) = (Earlier::of(company), Earlier::of(company));
    let (mut emptied, mut rest, reloaded) = (Vec::new(), outlines, usage.reloaded());
    for (position, statement) in written.statements.iter().enumerate() {
        flow.note(position, statement);
        if let Statement::Control(control) = statement {
            before_loads.follow(control);
            before_others.follow(control);
        }
        let Some((first, start)) = flow.start(position).filter(|_| statement.is_action() && !statement.is_definition())
        else {
            continue;
        };
        let outline = rest.first().filter(|_| matches!(statement, Statement::Load(_)));
        let (own, definitions) = match outline {
            Some(_) => (first + 1..position + 1, flow.definitions_of_load(first)),
            None => (position..position + 1, flow.definitions_of_standard(position, statement)),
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
            emptied: &emptied,
            reloaded: &reloaded,
            shared: &shared,
            ..company.before(rest.len())
        };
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
            before_others.footprints.extend_from_slice(&reviewed.footprints);
        }
        before_loads.footprints.extend_from_slice(&reviewed.footprints);
        footprints.append(&mut reviewed.footprints);
        if let Statement::Standard(standard) = statement
            && standard.makes_room()
            && !emptied.contains(&standard.target.name)
        {
            emptied.push(standard.target.name.clone());
        }
    }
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
