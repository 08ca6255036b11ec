//! A function's whole body.

use std::sync::OnceLock;

use super::procedure::Progress;
use super::{Checker, KnownTarget, Tables};
use crate::diagnostic::Diagnostic;
use crate::model::{Table, TableName, Target};
use crate::syntax::{self, Definition};
use crate::typed::{Body, Outline};

pub struct Checked {
    /// Each of the body's loads has one, unless its target's name has an error.
    pub outlines: Vec<Outline>,
    pub body: Option<Body>,
    /// Whether the body reads or references a table that it defines.
    pub reads_target: bool,
    /// The columns of the snapshot that the body relies on.
    pub sources: Vec<Table>,
    /// The columns of other loads' targets that the body relies on.
    pub loaded_sources: Vec<Table>,
    /// The body's last statement names these tables.
    pub named: Vec<TableName>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Returns a load's table as the load leaves it, for the statements that follow.
pub type Describe = fn(&Outline, Tables) -> Target;

pub fn check_body(written: &syntax::Body, definition: Definition, tables: Tables, describe: Describe) -> Checked {
    // The checker borrows each table that it knows, so the body's own need places that outlast it.
    let count = if written.is_procedural { written.all_statements().len() } else { 0 };
    let temporaries: Vec<OnceLock<Table>> = (0..count).map(|_| OnceLock::new()).collect();
    let own: Vec<OnceLock<KnownTarget>> = written.loads().iter().take(count).map(|_| OnceLock::new()).collect();
    let mut checker = Checker::new(Tables { own: &own, ..tables }, definition.parameters);
    checker.progress = Progress::of(written, definition, &temporaries, describe);
    checker.is_script = written.is_procedural || written.procedure.is_some();
    checker.whole_body(written);

    let (loaded_sources, sources) = checker.relied_on();
    let (has_stopped, diagnostics) = (checker.has_stopped(), checker.take_diagnostics());
    let Checker { imports, reads_target, progress, .. } = checker;
    let named = progress.start.tables.clone();
    let (statements, procedure, mut outlines) = progress.finish();
    outlines.iter_mut().for_each(|outline| outline.is_complete &= !has_stopped);
    let procedure = written.is_procedural.then_some(procedure);
    let body = statements.map(|statements| Body { allowed: written.allowed.clone(), imports, statements, procedure });
    Checked { outlines, body, reads_target, sources, loaded_sources, named, diagnostics }
}
