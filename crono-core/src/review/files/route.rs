//! The way from new files to the one statement that stores their rows, which may lead through temporary tables.

use super::{Feed, Write};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Allowance, Effect};
use crate::review::Objections;
use crate::syntax::Course;
use crate::typed::{Action, Body, Control, Standard, Statement, with_course};

/// A statement that writes a temporary table which holds rows of the files.
struct Stop<'a> {
    span: Span,
    /// The positions at which the enclosing branches begin, with the outermost first.
    branches: Vec<usize>,
    /// This is None for a table that is made anew.
    statement: Option<&'a Standard>,
}

/// Returns the write after which the files count as loaded. Each run that reaches it must have brought it their rows.
pub fn storing_write<'w, 'a>(
    feed: Feed,
    body: &Body,
    writes: &'w [Write<'a>],
    objections: &mut Objections,
) -> Result<&'w Write<'a>, Diagnostic> {
    let (mut holders, mut branches, mut stops) = (vec![feed.table], Vec::new(), Vec::new());
    // A body of one action has no `Start`.
    let (mut span, mut reads_files, mut storing) = (feed.span, true, None);
    for (position, (statement, course)) in with_course(&body.statements).enumerate() {
        match statement {
            // A `CATCH` block runs once the load is undone, so it has none of the rows.
            _ if course == Course::Recovery => {}
            Statement::Start(start) => {
                (span, reads_files) = (start.span, start.tables.iter().any(|table| holders.contains(&table)));
            }
            Statement::Control(Control::If(_)) => branches.push(position),
            Statement::Control(Control::Else) => branches.last_mut().into_iter().for_each(|last| *last = position),
            Statement::Control(Control::EndIf) => drop(branches.pop()),
            Statement::Renew(table) if holders.contains(&table) => {
                stops.push(Stop { span, branches: branches.clone(), statement: None });
            }
            Statement::Standard(standard) if statement.is_definition() => {
                let table = &standard.target.name;
                if reads_files || holders.contains(&table) {
                    holders.extend((!holders.contains(&table)).then_some(table));
                    stops.push(Stop { span, branches: branches.clone(), statement: Some(standard) });
                }
            }
            Statement::Load(_) | Statement::Standard(_) if reads_files => {
                if storing.is_some() {
                    return Err(stored_twice(feed, span));
                }
                stops.iter().try_for_each(|stop| stop.review(&branches, objections))?;
                storing = writes.iter().find(|write| write.position == position);
            }
            _ => {}
        }
    }
    storing.ok_or_else(|| {
        Diagnostic::error(feed.span, "no statement stores the rows of these files, so they would always be new")
            .help("insert them into a permanent table, or remove `NEW FILES`")
    })
}

fn stored_twice(feed: Feed, span: Span) -> Diagnostic {
    let message = format!("an earlier statement has the new files of `{}`, and only one can store them", feed.table);
    Diagnostic::error(span, message)
        .help("give each table a load of its own, which keeps its own record of files, or read the first table here")
}

impl Stop<'_> {
    /// `branches` enclose the statement that stores the rows.
    fn review(&self, branches: &[usize], objections: &mut Objections) -> Result<(), Diagnostic> {
        if !branches.starts_with(&self.branches) {
            let message = "only some runs take this step with the rows of new files, and the others record them too";
            return Err(Diagnostic::error(self.span, message)
                .help("move it out of its `IF`, or move the statement that stores the rows into the same branch"));
        }
        let may_lose_rows = self.statement.is_none_or(|standard| match &standard.action {
            _ if standard.limit.is_some() || standard.empties() => true,
            Action::Delete(rows) => rows.from.is_joined(),
            action => action.can(Effect::Delete),
        });
        if may_lose_rows {
            let message = "this can drop rows of a new file, which is never read again";
            let error =
                Diagnostic::error(self.span, message).help("store every row, and pick among them in a later load");
            objections.raise(Allowance::Gaps, error);
        }
        Ok(())
    }
}
