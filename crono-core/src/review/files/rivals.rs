//! What the other writers of a table do to the rows of files that count as loaded.

use super::Write;
use crate::diagnostic::{Diagnostic, Span};
use crate::model::Allowance;
use crate::review::footprint::{Footprint, Reach, Removal};
use crate::review::{Company, Objections};
use crate::typed::Statement;

/// The rows of a file that counts as loaded never come back.
pub fn refuse_removals(storing: &Write, writes: &[Write], objections: &mut Objections) {
    let is_other = |write: &&Write| write.position != storing.position && write.table == storing.table;
    for write in writes.iter().filter(is_other).filter(|write| write.removes_rows()) {
        let message = format!("this removes rows of `{}`, and only new files fill it again", write.table);
        let error =
            Diagnostic::error(write.span, message).help("keep those rows, or remove `NEW FILES` to read every file");
        let removes_all = match write.statement {
            Statement::Standard(standard) => standard.empties(),
            Statement::Load(load) => {
                load.partition.is_none() && write.outline.is_some_and(|it| it.strategy.reloads_all())
            }
            _ => false,
        };
        if removes_all { objections.diagnostics.push(error) } else { objections.raise(Allowance::Filtered, error) }
    }
}

/// A watermark falls back when another load reloads its table, but the record of files does not.
pub fn refuse_earlier_reloads(storing: &Write, own: &[Footprint], company: Company, objections: &mut Objections) {
    let is_reload = |other: &&Footprint| other.table == *storing.table && other.removal == Removal::ReloadsAll;
    for other in company.earlier.iter().filter(is_reload) {
        let mut fillers = own.iter().filter(|it| it.table == *storing.table && it.inserts);
        if fillers.any(|filler| other.partition.as_ref().is_none_or(|part| !part.is_apart(&filler.rows, |_| true))) {
            let message =
                format!("`{}` reloads `{}`, which then lacks the rows of older files", other.load, other.table);
            let help = format!("give `{}` a `PARTITION` that leaves them out, or read every file", other.load);
            objections.raise(Allowance::Shared, Diagnostic::error(Span::default(), message).help(help));
        }
    }
}

/// Only a load of new files forgets the files of a table that it finds empty, so such a load must be the first to fill it.
pub fn warn_of_earlier_filler(storing: &Write, company: Company, objections: &mut Objections) {
    let mut fillers = company.earlier.iter().filter(|it| it.table == *storing.table && it.inserts && !it.infers);
    let Some(first) = fillers.next().filter(|first| first.reach != Reach::NewFiles && !objections.has_error()) else {
        return;
    };
    let message = format!(
        "if `{}` is emptied, `{}` fills it first, and these files then still count as loaded",
        first.table, first.load
    );
    let help = format!("let `{}` run after this load", first.load);
    objections.raise(Allowance::Shared, Diagnostic::warning(Span::default(), message).help(help));
}
