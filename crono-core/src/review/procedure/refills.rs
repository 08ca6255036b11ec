//! The rows that a procedure removes must not be replaced by only those that are past a watermark.

use std::collections::BTreeSet;

use super::branches::Branches;
use super::filling::Filling;
use super::flow::Flow;
use super::groups;
use super::reloads::{Removal, Removed};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Allowance, Comparison, Family, SqlType, TableName};
use crate::review::assumptions::Assumptions;
use crate::review::clearing::{Clearing, Extent, only_tidies};
use crate::review::origin::{Form, Origin, Shift};
use crate::review::region::Region;
use crate::review::rows::{Hiding, Keeper};
use crate::review::walk::{Bound, Refill, refill_of};
use crate::review::{Company, Footprint, Objections, standard};
use crate::typed::{Action, Assertion, Body, Certainty, Condition, SourceKind, Statement, Value};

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
        if self.walk(Some(latest.position), Assumptions::NONE).rows.selection.hidings.is_empty() {
            return Vec::new();
        }
        let (mut checks, mut rereadings) = (Vec::new(), Vec::new());
        for Removal { position, removed } in removals {
            let Statement::Standard(removal) = &self.written.statements[*position] else { continue };
            let refill = self.walk(Some(*position), &self.branches.assumptions(&[*position, self.position]));
            rereadings.push(self.rereading(&refill));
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
        if let Some([span, ..]) = rereadings.into_iter().collect::<Option<Vec<Span>>>().as_deref() {
            let message = "this reads further back than the `DELETE` reaches, so the rows between would be there twice";
            objections
                .raise(Allowance::Repeats, Diagnostic::error(*span, message).help("write the same bound in both"));
        }
        checks
    }

    /// An earlier load has emptied the table, so it must also have set back a watermark that is kept in another one.
    pub fn review_after_emptying(&self, earlier: &[Footprint], objections: &mut Objections) {
        let mut later = self.company.later.clone();
        later.written.retain(|table| earlier.iter().all(|load| load.table != *table));
        let company = Company { later: &later, ..self.company };
        let statements = self.definitions.iter().map(|&position| self.written.statements[position].clone());
        let mut selection =
            refill_of(self.filling.query.clone(), statements, self.filling.table, company).rows.selection;
        selection.hidings.retain(|hiding| hiding.keeper == Keeper::Elsewhere);
        standard::hidden_rows(&selection, self.filling.table, company, objections);
    }

    /// Objects to a procedure that stages changes for a later load, and moves their watermark in `mark` itself.
    pub fn early_move(&self, mark: &TableName, objections: &mut Objections) {
        let stage = self.filling.table;
        let message = format!(
            "this procedure moves the watermark in `{mark}` before a later load has taken the rows of `{stage}`, \
             so they are lost if that load fails"
        );
        let help = format!("move the watermark in the load that reads `{stage}`, or in one after it");
        objections.raise(Allowance::Gaps, Diagnostic::error(Span::default(), message).help(help));
    }

    /// Returns where a plain insertion reads rows below the bound of the removal, which the table still has.
    fn rereading(&self, refill: &Refill) -> Option<Span> {
        let ([read], [removed]) = (&refill.bounds[..], &refill.removed_bounds[..]) else { return None };
        let reads_further = match bare(&read.limit) == bare(&removed.limit) {
            true => removed.is_strict && !read.is_strict,
            false => read.mark == removed.mark && read.shift == Shift::Back && removed.shift == Shift::Exact,
        };
        let skips_known = refill.rows.selection.hidings.len() > 1 || refill.names_target_again;
        (self.filling.appends() && reads_further && !read.excludes_ties() && !skips_known).then_some(read.span)
    }

    /// Follows a run that meets the assumptions through any removal at this position, and then through the query.
    pub fn walk(&self, removal: Option<usize>, assumptions: &Assumptions) -> Refill {
        let mut positions = self.definitions.clone();
        let start = removal.and_then(|position| self.flow.start(position));
        positions.extend(start.into_iter().flat_map(|(at, _)| self.flow.definitions_of_load(at)).chain(removal));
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
                    && !self.updates_other_rows(write)
            })
        });
        let company = Company { later: &later, assumptions, ..self.company };
        refill_of(self.filling.query.clone(), statements, self.filling.table, company)
    }

    /// Whether the statement at this position updates only rows of a table of watermarks that no definition reads.
    fn updates_other_rows(&self, write: usize) -> bool {
        let Statement::Standard(update) = &self.written.statements[write] else { return false };
        let Action::Update(rows, _) = &update.action else { return false };
        let region = |filter: &[Condition]| Region::of_partition(&Condition::And(filter.to_vec()));
        let (mut open, mut readings) = (Vec::new(), Vec::new());
        for &position in self.definitions {
            match &self.written.statements[position] {
                Statement::Declare(it) | Statement::Assign(it, _) => {
                    open.extend(
                        it.value.find(&|part| !part.subqueries().is_empty()).into_iter().flat_map(Value::subqueries),
                    );
                }
                Statement::Pick(pick, _) => open.push(&pick.query),
                _ => {}
            }
        }
        while let Some(query) = open.pop() {
            for (select, from) in query.selects().into_iter().filter_map(|it| Some((it, it.from.as_ref()?))) {
                match &from.first.kind {
                    SourceKind::Derived(inner) => open.push(inner),
                    SourceKind::Table(table, _) if *table == update.target.name => {
                        readings.push(region(&select.filter))
                    }
                    _ => {}
                }
            }
        }
        !readings.is_empty() && readings.iter().all(|read| read.is_apart(&region(&rows.filter), |_| true))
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
        // A bound that is looked up among the new rows, such as their earliest day, need only be the same in both.
        let is_mirrored = |own: &Hiding| {
            let is_alike = |it: &Hiding| it.operator == own.operator && it.operands.get(1..) == own.operands.get(1..);
            own.cursors.is_empty() && own.operands.len() > 1 && refill.removed.hidings.iter().any(is_alike)
        };
        !matches!(action, Action::Delete(rows) if only_tidies(&rows.filter))
            && !refill.rows.selection.hidings.iter().all(is_mirrored)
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
