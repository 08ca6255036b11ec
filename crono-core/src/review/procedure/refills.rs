//! The rows that a procedure removes must not be replaced by only those that are past a watermark.

use std::collections::BTreeSet;

use super::branches::Branches;
use super::filling::Filling;
use super::flow::Flow;
use super::groups;
use super::reloads::{Removal, Removed};
use crate::model::{Allowance, Comparison, Family, SqlType};
use crate::review::assumptions::Assumptions;
use crate::review::clearing::{Clearing, Extent, only_tidies};
use crate::review::origin::{Form, Origin, Shift};
use crate::review::walk::{Bound, Refill, refill_of};
use crate::review::{Company, Objections, standard};
use crate::typed::{Action, Assertion, Body, Certainty, Statement};

/// A statement that fills a table, at `position` in the `written` body.
pub struct Refilling<'a> {
    pub written: &'a Body,
    pub flow: &'a Flow<'a>,
    pub branches: &'a Branches<'a>,
    pub company: Company<'a>,
    pub filling: &'a Filling<'a>,
    pub position: usize,
    /// The statements at these positions give it its variables and its temporary tables.
    pub definitions: &'a BTreeSet<usize>,
}

impl Refilling<'_> {
    /// Returns the checks that a run must make, each with the position of the removal that it precedes.
    pub fn review(&self, removals: &[Removal], objections: &mut Objections) -> Vec<(usize, Assertion)> {
        // The latest removal has the most readings of the table before it, so no other can find more that is hidden.
        let Some(latest) = removals.first() else { return Vec::new() };
        if self.walk(latest.position, Assumptions::NONE).rows.selection.hidings.is_empty() {
            return Vec::new();
        }
        let mut checks = Vec::new();
        for Removal { position, removed } in removals {
            let Statement::Standard(removal) = &self.written.statements[*position] else { continue };
            let refill = self.walk(*position, &self.branches.assumptions(&[*position, self.position]));
            match removed {
                Removed::Cleared(clearing) if self.loses_old_rows(clearing, &removal.action, &refill) => {
                    standard::hidden_rows(&refill.rows.selection, self.filling.table, self.company, objections);
                }
                Removed::Matches(columns) if !self.written.allowed.contains(&Allowance::Partial) => {
                    let check = groups::review(removal, columns, self.filling, &refill, self.company, objections);
                    checks.extend(check.map(|check| (*position, check)));
                }
                Removed::Cleared(_) | Removed::Matches(_) => {}
            }
        }
        checks
    }

    /// Follows a run that meets the assumptions through the removal at this position, and then through the query.
    fn walk(&self, removal: usize, assumptions: &Assumptions) -> Refill {
        let mut positions = self.definitions.clone();
        positions.extend(self.flow.start(removal).into_iter().flat_map(|(at, _)| self.flow.definitions_of_load(at)));
        positions.insert(removal);
        let statements = positions.into_iter().filter_map(|position| {
            let (mut statement, taken) =
                (self.written.statements[position].clone(), self.branches.are_taken(position, assumptions));
            if let Statement::Assign(_, certainty) | Statement::Pick(_, certainty) = &mut statement
                && taken == Some(true)
                && self.branches.is_conditional(position)
            {
                *certainty = Certainty::Always;
            }
            (taken != Some(false)).then_some(statement)
        });
        // The branch that clears the table may also set back a watermark that is kept in another one.
        let mut later = self.company.later.clone();
        later.written.retain(|table| {
            !self.flow.writes_of(table).any(|write| {
                self.branches.is_conditional(write)
                    && self.definitions.last().is_some_and(|&last| write < last)
                    && self.branches.are_taken(write, assumptions) == Some(true)
            })
        });
        let company = Company { later: &later, assumptions, ..self.company };
        refill_of(self.filling.query.clone(), statements, self.filling.table, company)
    }

    /// Whether the clearing may remove rows that lie below the watermark of the query.
    fn loses_old_rows(&self, clearing: &Clearing, action: &Action, refill: &Refill) -> bool {
        let limits = |operator: fn(Comparison) -> bool| {
            let hidings = refill.removed.hidings.iter().filter(move |hiding| hiding.operator.is_some_and(operator));
            hidings.filter_map(|hiding| hiding.operands.get(1))
        };
        if let Extent::Purge = clearing.extent {
            let mut ceilings = limits(|operator| matches!(operator, Comparison::Less | Comparison::LessOrEqual));
            return ceilings.any(|limit| refill.bounds.iter().any(|read| bare(limit).0 == bare(&read.limit).0));
        }
        let floors = refill.removed_bounds.iter().map(|bound| (&bound.limit, bound.is_strict));
        let mut floors = floors.chain(limits(|operator| operator == Comparison::Equal).map(|limit| (limit, false)));
        let is_read_again = |floor| refill.bounds.iter().all(|read| self.reads_from(read, floor));
        !matches!(action, Action::Delete(rows) if only_tidies(&rows.filter))
            && (refill.bounds.is_empty() || !floors.any(is_read_again))
    }

    /// Whether a bound of the query lets through every row that is above the limit of a removal, or at it if that is not strict.
    fn reads_from(&self, read: &Bound, (limit, is_strict): (&Origin, bool)) -> bool {
        let ((removed, removes_whole_days), (own, reads_whole_days)) = (bare(limit), bare(&read.limit));
        if removed != own {
            return removed.traits.mark == own.traits.mark
                && matches!(
                    (limit.traits.shift, read.shift),
                    (Shift::Exact | Shift::Floor | Shift::Forward, Shift::Back)
                        | (Shift::Exact | Shift::Forward, Shift::Floor)
                        | (Shift::Forward, Shift::Exact)
                );
        }
        match (removes_whole_days, reads_whole_days) {
            (true, false) => false,
            (false, true) => true,
            _ => is_strict || !read.is_strict || self.filling.has_key && read.mark.is_own,
        }
    }
}

/// Returns a limit without its conversions and its fallback, and whether those drop its time of day.
fn bare(mut limit: &Origin) -> (&Origin, bool) {
    let has_time = |ty: SqlType| ty.family() == Family::Date && ty != SqlType::Date;
    let mut drops_time = false;
    while let (Form::Convert | Form::Call("isnull" | "coalesce" | "yyyymmdd"), [inner, ..]) =
        (&limit.form, &limit.operands[..])
    {
        drops_time |= has_time(inner.ty) && !has_time(limit.ty);
        limit = inner;
    }
    (limit, drops_time)
}
