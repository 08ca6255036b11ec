//! The standard `MERGE`: its `WHEN` clauses, and what each can see.

use std::cell::Cell;
use std::mem::discriminant;

use super::Checker;
use super::assignment::Written;
use super::scope::{Relation, Scope};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::Name;
use crate::syntax::standard as written;
use crate::syntax::{self, Expression};
use crate::typed::{
    Action, Branch, BranchAction, ColumnReference, Comparison, Condition, Matching, Source, SourceKind, Value,
    ValueKind,
};

impl Checker<'_> {
    pub(super) fn merge(
        &mut self,
        target: Written,
        target_span: Span,
        source: &syntax::From,
        on: &Expression,
        branches: &[written::Branch],
    ) -> Option<Action> {
        let source = self.from(None, source);
        let name = &target.relation.name;
        if source.relations.iter().any(|relation| relation.name == *name) {
            let error = Diagnostic::error(target_span, format!("the target and the source are both called `{name}`"));
            return self.fail(error.help("give each its own alias"));
        }
        if let Some((_, span)) = source.barrier.filter(|_| !source.filters.is_empty()) {
            let error = Diagnostic::error(span, "a `SEMI` or `ANTI` join cannot stand directly in `USING`");
            return self.fail(error.help("make the source a query in parentheses, with an alias"));
        }
        let both = [std::slice::from_ref(target.relation), &source.relations].concat();
        let on = self.condition(&Scope::new(&both, None, "`ON`"), on);
        let branches = self.each(branches.iter().enumerate(), |checker, (at, branch)| {
            checker.accept(allowed(branch, &branches[..at]))?;
            checker.branch(target, &both, branch)
        });
        self.progress.output_sources = source.relations;
        let from = source.from?;
        let source = match from.joins.is_empty() {
            true => from.first,
            false => Source { alias: from.first.alias.clone(), kind: SourceKind::Nested(Box::new(from)) },
        };
        Some(Action::Merge { source, on: Box::new(on?), branches: branches? })
    }

    /// Checks a branch of a `MERGE`. `both` holds the target's relation, then the source's.
    fn branch(&mut self, target: Written, both: &[Relation], written: &written::Branch) -> Option<Branch> {
        let (target_side, source_side) = both.split_at(1);
        let (present, missing) = match written.matching {
            Matching::Both => (both, &[][..]),
            Matching::SourceOnly => (source_side, target_side),
            Matching::TargetOnly => (target_side, source_side),
        };
        // The side with no row is in reach only so that its use gets an error of its own.
        let (beyond, uses_missing) = (Scope::new(missing, None, ""), Cell::new(false));
        let scope = Scope { is_correlated: Some(&uses_missing), ..Scope::new(present, Some(&beyond), "`WHEN`") };
        let condition =
            self.optional(written.condition.as_ref(), |checker, condition| checker.condition(&scope, condition));
        let action = match &written.action {
            written::BranchAction::Insert(row) => self.insertion(&scope, target, row).map(BranchAction::Insert),
            written::BranchAction::Update(list) => self.settings(&scope, target, list).map(BranchAction::Update),
            written::BranchAction::Delete => Some(BranchAction::Delete),
        };
        let branch = Branch { matching: written.matching, condition: condition?, action: action? };
        if uses_missing.get() {
            let side = if written.matching == Matching::TargetOnly { "source" } else { "target" };
            let is_missing = |value: &Value| {
                column_in(value).is_some_and(|column| missing.iter().any(|relation| relation.alias == column.source))
            };
            let culprit = values(&branch).into_iter().find_map(|value| value.find(&is_missing));
            let message = format!("`{}` has no {side} row to take a column from", written.matching.words());
            return self.fail(
                Diagnostic::error(culprit.map_or(written.span, |value| value.span), message)
                    .help("use a column of the other table, a variable or a constant"),
            );
        }
        branch.condition.iter().for_each(|condition| self.warn_of_missed_nulls(condition, &target.relation.alias));
        Some(branch)
    }

    /// `s.a <> t.a` is not true when either is NULL. A condition that also asks `IS NULL` knows that.
    pub(super) fn warn_of_missed_nulls(&mut self, condition: &Condition, target: &Name) {
        let tests = simple_tests(condition);
        for test in &tests {
            let Condition::Compare { left, operator: Comparison::NotEqual, right } = test else { continue };
            let Some((first, second)) = column_in(left).zip(column_in(right)) else { continue };
            let (source, value) = match (first.source == *target, second.source == *target) {
                (true, false) => (second, right),
                (false, true) => (first, left),
                _ => continue,
            };
            let asks_for_null =
                |test: &&Condition| matches!(test, Condition::IsNull { value, .. } if column_in(value) == Some(source));
            if value.nullable && !tests.iter().any(asks_for_null) {
                let message =
                    format!("`{}` can be NULL, and this comparison misses changes to and from NULL", source.name);
                self.report(Diagnostic::warning(left.span.to(right.span), message).help(
                    "write `EXISTS (SELECT source.column EXCEPT SELECT target.column)`, or let `MERGE UPSERT` compare",
                ));
            }
        }
    }
}

/// SQL Server's rules for a `WHEN` clause, given those before it.
fn allowed(branch: &written::Branch, earlier: &[written::Branch]) -> Result<(), Diagnostic> {
    let words = branch.matching.words();
    let mut alike = earlier.iter().filter(|other| other.matching == branch.matching);
    let inserts = matches!(branch.action, written::BranchAction::Insert(_));
    let (problem, help) = if branch.matching == Matching::SourceOnly && !inserts {
        ("has no target row, so it can only insert", "for target rows that the source lacks, write `BY SOURCE`")
    } else if branch.matching != Matching::SourceOnly && inserts {
        ("has a target row, so it can only update or delete", "insert under `WHEN NOT MATCHED`")
    } else if alike.clone().any(|other| discriminant(&other.action) == discriminant(&branch.action)) {
        (
            "already has this action, and SQL Server allows it once",
            "join the two clauses, and choose values with `CASE`",
        )
    } else if alike.any(|other| other.condition.is_none()) {
        ("follows one with no condition, so no row reaches it", "put the clause that has `AND` first")
    } else {
        return Ok(());
    };
    Err(Diagnostic::error(branch.span, format!("`{words}` {problem}")).help(help))
}

fn values(branch: &Branch) -> Vec<&Value> {
    let given: Vec<&Value> = match &branch.action {
        BranchAction::Insert(insertion) => insertion.rows.iter().flatten().flatten().collect(),
        BranchAction::Update(settings) => settings.iter().filter_map(|(_, value)| value.as_ref()).collect(),
        BranchAction::Delete => Vec::new(),
    };
    branch.condition.iter().flat_map(Condition::operands).chain(given).collect()
}

/// The column that a value is, conversions aside.
fn column_in(value: &Value) -> Option<&ColumnReference> {
    match &value.kind {
        ValueKind::Column(column) => Some(column),
        ValueKind::Convert { value, .. } => column_in(value),
        _ => None,
    }
}

fn simple_tests(condition: &Condition) -> Vec<&Condition> {
    match condition {
        Condition::And(conditions) | Condition::Or(conditions) => conditions.iter().flat_map(simple_tests).collect(),
        _ => vec![condition],
    }
}
