//! Loads of tables that have several files. A new file is read once, so each of its rows must reach one table then.

mod rivals;
mod route;
mod rows;

use super::footprint::Reach;
use super::walk::findings_of;
use super::{Company, Objections, Reviewed};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Effect, FileChoice, Intake, OutputId, TableName};
use crate::strategy::{OnAbsent, Strategy};
use crate::typed::{Action, Body, Outline, Query, Standard, Statement};

/// A statement that writes a permanent table.
struct Write<'a> {
    position: usize,
    statement: &'a Statement,
    /// Only a load has this.
    outline: Option<&'a Outline>,
    table: &'a TableName,
    output: OutputId,
    span: Span,
}

/// A table whose new files a body reads.
#[derive(Clone, Copy)]
struct Feed<'a> {
    table: &'a TableName,
    /// Where the body writes `NEW FILES`.
    span: Span,
}

/// Settles which files each table of a source gives the body, and which statement stores the new ones.
pub fn review(reviewed: &mut Reviewed, outlines: &[Outline], company: Company) {
    if reviewed.body.imports.is_empty() {
        return;
    }
    let (body, mut imports) = (&reviewed.body, reviewed.body.imports.clone());
    let (writes, mut diagnostics) = (writes(body, outlines), Vec::new());
    let whole = if writes.iter().any(Write::removes_rows) { FileChoice::AtLeastOne } else { FileChoice::All };
    for import in &mut imports {
        import.files = whole;
        let Some(span) = import.new_files else { continue };
        let feed = Feed { table: &import.table.name, span };
        let mut objections = Objections { allowed: &body.allowed, fallback: span, diagnostics: Vec::new() };
        let stored = route::storing_write(feed, body, &writes, &mut objections).and_then(|write| {
            let query = write.appended_rows(span)?;
            rivals::refuse_removals(write, &writes, &mut objections);
            rivals::refuse_earlier_reloads(write, &reviewed.footprints, company, &mut objections);
            let (earlier, strategy) = (&body.statements[..write.position], write.outline.map(|it| it.strategy));
            let rest = writes.iter().filter(|it| it.position >= write.position && it.outline.is_some()).count();
            let load = (write.table, strategy.unwrap_or(Strategy::CLONE));
            let findings = findings_of(query, earlier, load, company.before(rest));
            let second_reading = rows::review(feed, write, &findings, company.tables, &mut objections)?;
            rivals::warn_of_earlier_filler(write, company, &mut objections);
            Ok((write, Intake { output: write.output, second_reading }))
        });
        match stored {
            Ok((write, intake)) => {
                let own = reviewed.footprints.iter_mut().filter(|it| it.table == *write.table && it.inserts);
                own.for_each(|footprint| footprint.reach = Reach::NewFiles);
                (import.storing_statement, import.files) = (Some(write.position), FileChoice::New(intake));
                diagnostics.extend(objections.diagnostics);
            }
            Err(error) => diagnostics.push(error),
        }
    }
    // The other rules find the same faults, and would blame a watermark for them.
    if diagnostics.iter().any(Diagnostic::is_error) {
        reviewed.diagnostics.clear();
    }
    reviewed.diagnostics.extend(diagnostics);
    reviewed.body.imports = imports;
}

/// Each load has the output at its own position. The tables of standard statements follow, each once.
fn writes<'a>(body: &'a Body, outlines: &'a [Outline]) -> Vec<Write<'a>> {
    let (mut writes, mut loads, mut existing) = (Vec::new(), outlines.iter().enumerate(), Vec::new());
    let mut span = Span::default();
    for (position, statement) in body.statements.iter().enumerate() {
        match statement {
            Statement::Start(start) => span = start.span,
            Statement::Load(_) => writes.extend(loads.next().map(|(at, outline)| {
                let (table, span) = (&outline.target, outline.target_span);
                Write { position, statement, outline: Some(outline), table, output: OutputId(at), span }
            })),
            Statement::Standard(standard) if !statement.is_definition() => {
                let table = &standard.target.name;
                let at = existing.iter().position(|known| *known == table).unwrap_or(existing.len());
                existing.extend((at == existing.len()).then_some(table));
                writes.push(Write {
                    position,
                    statement,
                    outline: None,
                    table,
                    output: OutputId(outlines.len() + at),
                    span,
                });
            }
            _ => {}
        }
    }
    writes
}

impl<'a> Write<'a> {
    fn standard(&self) -> Option<&'a Standard> {
        if let Statement::Standard(standard) = self.statement { Some(standard) } else { None }
    }

    fn removes_rows(&self) -> bool {
        match self.statement {
            Statement::Standard(standard) => {
                standard.empties() || standard.action.can(Effect::Delete) || standard.acts_on_absent()
            }
            _ => self.outline.is_some_and(|outline| outline.strategy.removes_rows()),
        }
    }

    /// Returns its query, unless it is a statement that cannot take only the rows of new files.
    fn appended_rows(&self, span: Span) -> Result<&'a Query, Diagnostic> {
        let refusal = |message: String| {
            let help = "load with `INSERT`, `UPSERT` or plain `HISTORY`, or remove `NEW FILES` to read every file";
            Err(Diagnostic::error(span, message).help(help))
        };
        match (self.statement, self.outline) {
            (_, Some(Outline { strategy, spelling, .. })) if strategy.on_absent != OnAbsent::Keep => {
                let words = if strategy.on_absent == OnAbsent::Close { "CLOSE ABSENT" } else { spelling };
                refusal(format!(
                    "this reads only new files, and `{words}` would take the rows of the others for absent"
                ))
            }
            (_, Some(Outline { strategy, spelling, .. })) if !strategy.inserts() => {
                refusal(format!("`{spelling}` skips a row whose key the target lacks, and a file is new only once"))
            }
            (Statement::Load(load), _) => Ok(&load.query),
            _ => match self.standard() {
                Some(Standard { action: Action::InsertQuery(_, query), .. }) => Ok(query),
                _ => refusal("of the standard statements, only `INSERT ... SELECT` can store new files".to_owned()),
            },
        }
    }
}
