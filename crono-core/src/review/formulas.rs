//! How each column is computed, back through the statements that stage its values.
//!
//! A load with no key relies on its watermark alone not to store a row twice. A run compares these formulas with those
//! of the last run, since an edit that raises the values of the watermark's column lets the loaded rows through again.

use std::collections::{BTreeSet, HashSet};

use sha2::{Digest, Sha256};

use super::origin::{Form, Origin};
use super::region::Region;
use super::rows::{Keeper, Rows};
use super::walk::{Bound, refill_of};
use super::{Company, Footprint};
use crate::model::{CursorFormula, Formula, Name};
use crate::typed::{Action, BranchAction, Query, Select, Standard, Statement, Value};

/// A longer formula is replaced by its hash, so that a chain of loads cannot make one grow.
const LONGEST: usize = 100;

/// Each column that a statement fills, with a formula for each value that it stores there.
pub type Formulas = Vec<(Name, Formula)>;

/// Describes a computation. A column that an earlier statement fills stands for that statement's formula.
pub fn formula(origin: &Origin, upstream: &[Footprint]) -> Formula {
    let mut stages = Vec::new();
    let of_branch = |branch| {
        let (mut steps, mut seen, mut open): (_, _, Vec<&Origin>) = (Vec::new(), HashSet::new(), vec![branch]);
        while let Some(origin) = open.pop() {
            match &origin.form {
                _ if !seen.insert(origin.fingerprint) => continue,
                Form::Source(table, column) => {
                    let filled = upstream.iter().filter(|it| it.table == *table).flat_map(|it| &it.formulas);
                    let staged = Vec::from_iter(filled.filter(|(name, _)| name == column).map(|(_, it)| it));
                    stages.extend(staged.iter().flat_map(|it| it.stages.clone()));
                    steps.extend(staged.iter().map(|it| it.steps.clone()));
                    steps.extend(staged.is_empty().then(|| format!("{}.{column}", table.table).to_lowercase()));
                }
                Form::Convert => steps.push(origin.ty.to_string()),
                // A parameter may be bound under a name that depends on its position.
                Form::Parameter(_) => steps.push("parameter".to_owned()),
                form => steps.push(format!("{form:?}")),
            }
            open.extend(&origin.operands);
        }
        steps.dedup();
        steps.join(" ")
    };
    let branches = BTreeSet::from_iter(origin.branches().into_iter().map(of_branch));
    let steps = Vec::from_iter(branches).join(" ");
    stages.sort();
    stages.dedup();
    Formula { steps: if steps.len() > LONGEST { format!("{:x}", Sha256::digest(steps)) } else { steps }, stages }
}

/// What a walk has found of the rows that a statement appends.
pub struct Appended<'a> {
    pub names: &'a [Name],
    pub rows: &'a Rows,
    pub bounds: &'a [Bound],
    pub pins: &'a [(Name, Region)],
}

impl Appended<'_> {
    /// Returns the formula of each value by which a watermark picks the rows.
    pub fn cursors(&self, upstream: &[Footprint]) -> Vec<CursorFormula> {
        let (columns, selection) = (|| self.names.iter().zip(&self.rows.columns), &self.rows.selection);
        let has_own = selection.watermarks().any(|hiding| hiding.keeper == Keeper::Target);
        let own = columns().filter(|_| has_own).filter_map(|(column, origin)| {
            let bound = self.bounds.iter().find(|bound| bound.mark.is_own && bound.mark.column == *column)?;
            let (column, scope) = (Some(column.clone()), self.scope(bound));
            Some(CursorFormula { column, formula: formula(origin, upstream), scope })
        });
        let elsewhere = selection.watermarks().filter(|it| matches!(it.keeper, Keeper::Elsewhere | Keeper::Earlier(_)));
        let elsewhere = elsewhere.flat_map(|hiding| &hiding.cursors).map(|cursor| CursorFormula {
            column: columns().find(|(_, origin)| *origin == cursor).map(|(column, _)| column.clone()),
            formula: formula(cursor, upstream),
            scope: None,
        });
        own.chain(elsewhere).collect()
    }

    fn scope(&self, Bound { mark, .. }: &Bound) -> Option<String> {
        if !mark.is_pinned {
            return Some(String::new());
        }
        let pin = self.pins.iter().find(|(column, pin)| *column == mark.column && pin.columns().next().is_some());
        pin.map(|(_, pin)| format!("{pin:?}"))
    }
}

/// Returns the formulas of a standard statement, and notes in it those of its watermarks.
pub fn of_standard(statement: &mut Standard, definitions: &[&Statement], company: Company) -> Formulas {
    let Some((names, query)) = stored_rows(statement) else { return Formulas::new() };
    let found = refill_of(query, definitions.iter().map(|&it| it.clone()), &statement.target.name, company);
    let is_appending = matches!(statement.action, Action::InsertQuery(..)) && company.replaced.is_empty();
    if is_appending && !found.rows.selection.has_anti_join_to_target() {
        let appended = Appended { names: &names, rows: &found.rows, bounds: &found.bounds, pins: &found.pins };
        statement.cursor_formulas = appended.cursors(company.upstream);
    }
    names.into_iter().zip(found.rows.columns.iter().map(|origin| formula(origin, company.upstream))).collect()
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
