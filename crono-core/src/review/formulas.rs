//! How each column is computed, back through the statements that stage its values.
//!
//! A load with no key relies on its watermark alone not to store a row twice. A run compares these formulas with those
//! of the last run, since an edit that raises the values of the watermark's column lets the loaded rows through again.

use std::collections::HashSet;

use sha2::{Digest, Sha256};

use super::origin::{Form, Origin};
use super::rows::Keeper;
use super::walk::{Bound, refill_of};
use super::{Company, Footprint};
use crate::model::{CursorFormula, Name};
use crate::typed::{Action, BranchAction, Query, Select, Standard, Statement, Value};

/// A longer formula is replaced by its hash, so that a chain of loads cannot make one grow.
const LONGEST: usize = 100;

/// Each column that a statement fills, with a formula for each value that it stores there.
pub type Formulas = Vec<(Name, String)>;

/// Describes a computation, whatever the tables are called. A column that another statement fills stands for its formula.
pub fn formula(origin: &Origin, upstream: &[Footprint]) -> String {
    let (mut steps, mut seen, mut open) = (Vec::new(), HashSet::new(), origin.branches());
    while let Some(origin) = open.pop() {
        match &origin.form {
            _ if !seen.insert(origin.fingerprint) => continue,
            Form::Source(table, column) => {
                let filled = upstream.iter().filter(|it| it.table == *table).flat_map(|it| &it.formulas);
                let staged = Vec::from_iter(filled.filter(|(name, _)| name == column).map(|(_, it)| it.clone()));
                steps.extend(if staged.is_empty() { vec![column.as_str().to_lowercase()] } else { staged });
            }
            Form::Convert => steps.push(origin.ty.to_string()),
            form => steps.push(format!("{form:?}")),
        }
        open.extend(&origin.operands);
    }
    steps.dedup();
    let text = steps.join(" ");
    if text.len() > LONGEST { format!("{:x}", Sha256::digest(text)) } else { text }
}

/// Keeps the formulas of the columns from which these bounds take their watermarks.
pub fn of_cursors(formulas: &Formulas, bounds: &[Bound]) -> Vec<CursorFormula> {
    let cursor = |(column, formula): &(Name, String)| {
        let bound = bounds.iter().find(|bound| bound.mark.is_own && bound.mark.column == *column)?;
        Some(CursorFormula { column: column.clone(), formula: formula.clone(), is_pinned: bound.mark.is_pinned })
    };
    formulas.iter().filter_map(cursor).collect()
}

/// Returns the formulas of a standard statement, and notes in it those of its watermarks.
pub fn of_standard(statement: &mut Standard, definitions: &[&Statement], company: Company) -> Formulas {
    let Some((names, query)) = stored_rows(statement) else { return Formulas::new() };
    let found = refill_of(query, definitions.iter().map(|&it| it.clone()), &statement.target.name, company);
    let origins = found.rows.columns.iter().map(|origin| formula(origin, company.upstream));
    let (formulas, selection) = (names.into_iter().zip(origins).collect(), &found.rows.selection);
    let has_watermark = selection.watermarks().any(|hiding| hiding.keeper == Keeper::Target);
    if matches!(statement.action, Action::InsertQuery(..)) && has_watermark && !selection.has_anti_join_to_target() {
        statement.cursor_formulas = of_cursors(&formulas, &found.bounds);
    }
    formulas
}

/// Returns the columns that a statement fills from other rows, and a query of their values.
fn stored_rows(statement: &Standard) -> Option<(Vec<Name>, Query)> {
    let picked = match &statement.action {
        Action::InsertQuery(names, query) => return Some((names.clone(), query.clone())),
        Action::Update(picked, _) => picked.clone(),
        Action::Merge { branches, .. } if branches.iter().any(|it| !matches!(it.action, BranchAction::Delete)) => {
            statement.pairs()?
        }
        _ => return None,
    };
    let stored = statement.action.stored_values().into_iter().map(|(name, value)| (name.clone(), value.clone()));
    let (names, values): (Vec<Name>, Vec<Value>) = stored.unzip();
    Some((names, Select { from: Some(picked.from), ..Select::of(values) }.into_query()))
}
