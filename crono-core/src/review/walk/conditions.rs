//! What a condition tests, and which rows it hides.

use super::Walker;
use super::bounds::without_conversions;
use super::values::Inner;
use crate::diagnostic::Span;
use crate::model::{Comparison, Name, SqlType, TableName};
use crate::review::origin::{Form, Origin, Partial};
use crate::review::rows::{Cause, Hiding, Keeper, Match, Selection};
use crate::typed::{Condition, Value, ValueKind};

/// What a condition decides.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// The load reads more rows where it holds.
    Filter,
    /// It is under `NOT` in a filter, so the load reads more rows where it fails.
    NegatedFilter,
    /// It decides a value, or rows that are subtracted.
    Value,
}

/// What the walk learns of a condition.
#[derive(Default)]
pub struct Verdict {
    pub operands: Vec<Origin>,
    /// The values of a row that decide the condition, where they say more than `operands`.
    pub tested: Vec<Origin>,
    pub cursors: Vec<Origin>,
    pub matches: Vec<Match>,
    pub excludes_loaded: bool,
    /// Whether it fails for every row while the target is empty.
    pub needs_target: bool,
    /// The compared values, all of which are NULL in a row that the condition can never let through.
    pub nullable_cursors: Vec<Value>,
}

impl Place {
    pub fn negated(self) -> Self {
        match self {
            Self::Filter => Self::NegatedFilter,
            Self::NegatedFilter => Self::Filter,
            Self::Value => Self::Value,
        }
    }
}

impl Walker<'_> {
    /// Walks a condition that decides a value, and returns what it tests.
    pub(super) fn test(&mut self, condition: &mut Condition) -> Vec<Origin> {
        self.condition(condition, Place::Value).operands
    }

    /// Walks a condition that every row of `selection` must meet.
    pub(super) fn narrow(&mut self, condition: &mut Condition, selection: &mut Selection) {
        if let Condition::And(parts) = condition {
            return parts.iter_mut().for_each(|part| self.narrow(part, selection));
        }
        if self.company.assumptions.decide(condition) == Some(true) {
            return;
        }
        let is_equality = matches!(condition, Condition::Compare { operator: Comparison::Equal, .. });
        let span = span_of(condition);
        let written = if let Condition::Compare { operator, .. } = condition { Some(*operator) } else { None };
        let Verdict { operands, tested, cursors, matches, excludes_loaded, needs_target, .. } =
            self.conjunct(condition);
        let any = |test: &dyn Fn(&Origin) -> bool| operands.iter().any(test);
        let is_of_period =
            |table: &TableName, name: &Name| self.company.tables.validity(table).columns().any(|own| own == name);
        let is_audit = |origin: &Origin| match &origin.form {
            Form::Source(table, name) => is_of_period(table, name),
            Form::Target(name) => is_of_period(self.target, name),
            _ => false,
        };
        let is_about_versions = any(&|it| is_audit(it) || it.inputs().iter().any(is_audit)) && cursors.is_empty();
        let is_partial = |origin: &Origin, kind| origin.traits.partial.is_some_and(|(partial, _)| partial == kind);
        let is_combined =
            |origin: &Origin| origin.traits.partial.is_some_and(|(partial, _)| partial > Partial::Missing);
        let follows_watermark = |origin: &Origin| {
            origin.traits.mark.as_ref().is_some_and(|mark| mark.is_own || !cursors.is_empty())
                || is_partial(origin, Partial::Missing)
                || (is_combined(origin) && !origin.traits.varies)
        };
        let cause = if any(&follows_watermark) && any(&|origin| origin.traits.varies) {
            Some(Cause::Watermark)
        } else if any(&|origin| origin.traits.reads_target) {
            Some(Cause::Target)
        } else if is_about_versions {
            None
        } else if any(&|origin| origin.traits.has_parameter) {
            Some(Cause::Parameter)
        } else {
            any(&|origin| origin.traits.has_clock || origin.traits.has_lookup).then_some(Cause::Time)
        };
        let picks_first = any(&|origin| origin.number() == Some(1.0)) || self.findings.batch.is_some();
        for operand in operands.iter().filter(|operand| operand.traits.varies && !operand.traits.reads_target) {
            if is_combined(operand) || (is_partial(operand, Partial::Latest) && !picks_first) {
                self.findings.partial_choice = operand.traits.partial.map(|(_, span)| span);
            }
        }
        if let (true, [left, right]) = (is_equality, &operands[..]) {
            self.frame.equalities.push((left.clone(), right.clone()));
            Match::between(left, right, span).into_iter().for_each(|required| selection.require(required));
        }
        matches.into_iter().for_each(|required| selection.require(required));
        let rejects_null = matches!(
            condition,
            Condition::Compare { .. } | Condition::Between { .. } | Condition::IsNull { negated: true, .. }
        );
        if rejects_null && !is_equality && cause != Some(Cause::Watermark) {
            self.findings.required.extend(operands.iter().cloned());
        }
        self.outer_matches(condition).into_iter().for_each(|required| selection.require(required));
        selection.is_narrowed = true;
        selection.is_pinned |= any(&|it| it.traits.varies_with_target) && !is_about_versions && picks(condition);
        selection.needs_target |= needs_target;
        selection.excludes_loaded |= excludes_loaded || (cause == Some(Cause::Target) && !needs_target);
        if let Some(cause) = cause {
            let keeper = if any(&|it| it.traits.reads_target) { Keeper::Target } else { Keeper::Elsewhere };
            let (mut operands, mut operator) = (operands, written);
            if let [first, second] = &mut operands[..]
                && second.traits.varies
            {
                std::mem::swap(first, second);
                operator = operator.map(Comparison::mirrored);
            }
            selection.hide(Hiding { cause, keeper, span, operands, operator, tested, cursors });
        }
    }

    /// A test that no NULL passes makes an inner join of the outer join that gives its column.
    fn outer_matches(&self, condition: &Condition) -> Vec<Match> {
        let tested = match condition {
            Condition::Compare { .. } | Condition::Between { .. } | Condition::Like { .. } => condition.operands(),
            Condition::IsNull { value, negated: true } | Condition::InList { value, .. } => vec![value],
            _ => Vec::new(),
        };
        let sources = tested.into_iter().filter_map(|value| match &without_conversions(value).kind {
            ValueKind::Column(column) => self.scope.iter().rfind(|source| source.alias == column.source),
            _ => None,
        });
        sources.flat_map(|source| source.matches.clone()).collect()
    }

    /// Walks one of the conditions that must all hold.
    pub(super) fn conjunct(&mut self, condition: &mut Condition) -> Verdict {
        let mut verdict = self.condition(condition, self.place);
        self.admit_nulls(condition, &mut verdict, self.place);
        verdict
    }

    fn condition(&mut self, condition: &mut Condition, place: Place) -> Verdict {
        let span = span_of(condition);
        let needs_all = matches!(condition, Condition::And(_)) != (place == Place::NegatedFilter);
        match condition {
            Condition::And(parts) | Condition::Or(parts) => self.combined(parts, needs_all, place),
            Condition::Not(operand) => self.condition(operand, place.negated()),
            Condition::Exists(query) => {
                let inner = self.inner(query, if place == Place::Filter { place } else { Place::Value });
                subquery_verdict(Vec::new(), inner, place, span)
            }
            Condition::InQuery { value, query, negated } => {
                let (place, value) = (if *negated { place.negated() } else { place }, self.value(value));
                let inner = self.inner(query, if place == Place::Filter { place } else { Place::Value });
                subquery_verdict(vec![value], inner, place, span)
            }
            _ => {
                let operands = self.values(condition.operands_mut());
                self.comparison(condition, operands, place)
            }
        }
    }

    fn combined(&mut self, parts: &mut [Condition], needs_all: bool, place: Place) -> Verdict {
        let mut verdicts = Vec::new();
        for part in parts {
            let mut verdict = self.condition(part, place);
            if needs_all {
                self.admit_nulls(part, &mut verdict, place);
            }
            verdicts.push(verdict);
        }
        Verdict::of_parts(verdicts, needs_all)
    }
}

impl Verdict {
    pub fn of_parts(parts: Vec<Self>, needs_all: bool) -> Self {
        let mut whole = Self { excludes_loaded: !needs_all, needs_target: !needs_all, ..Self::default() };
        for part in parts {
            // An alternative that tests no row, such as `@last IS NULL`, is the author's own rule for a first run.
            let tests_rows = part.operands.iter().any(|operand| operand.traits.varies);
            if needs_all {
                whole.excludes_loaded |= part.excludes_loaded;
                whole.needs_target |= part.needs_target;
                whole.matches.extend(part.matches);
            } else {
                whole.excludes_loaded &= part.excludes_loaded || !tests_rows;
                whole.needs_target &= part.needs_target;
            }
            whole.operands.extend(part.operands);
            whole.tested.extend(part.tested);
            whole.cursors.extend(part.cursors);
            whole.nullable_cursors.extend(part.nullable_cursors);
        }
        whole.excludes_loaded &= !whole.cursors.is_empty();
        whole
    }
}

fn subquery_verdict(mut operands: Vec<Origin>, inner: Inner, place: Place, span: Span) -> Verdict {
    let selection = inner.rows.selection;
    let mut matches = selection.matches.clone();
    matches.extend(
        operands.first().zip(inner.rows.columns.first()).and_then(|(it, other)| Match::between(it, other, span)),
    );
    matches.retain(|_| place == Place::Filter);
    operands.extend(inner.outer_columns);
    let tested = operands.clone();
    let has = |cause| selection.hidden_by(cause).is_some();
    let outcome = Origin::new(Form::Other("exists".to_owned()), Vec::new(), SqlType::Bit, span).with(|traits| {
        traits.reads_target = selection.reads_target();
        traits.has_parameter = has(Cause::Parameter);
        traits.has_lookup = has(Cause::Time);
        traits.partial = selection.hidden_by(Cause::Watermark).map(|hiding| (Partial::Missing, hiding.span));
    });
    operands.push(outcome);
    let (needs_target, excludes_loaded) = match place {
        Place::Filter => (selection.needs_target, selection.excludes_loaded),
        Place::NegatedFilter | Place::Value => (false, selection.has_target),
    };
    Verdict { operands, tested, matches, needs_target, excludes_loaded, ..Verdict::default() }
}

/// Whether it picks rows by a value, as a feed's name does, and not by a range.
fn picks(condition: &Condition) -> bool {
    match condition {
        Condition::Compare { operator, .. } => matches!(operator, Comparison::Equal | Comparison::NotEqual),
        Condition::Or(parts) | Condition::And(parts) => parts.iter().any(picks),
        Condition::Not(operand) => picks(operand),
        Condition::Between { .. } | Condition::Settled { .. } | Condition::IsNull { .. } => false,
        _ => true,
    }
}

/// Conditions have no place of their own in the text, so this reaches from the first operand to the last.
pub fn span_of(condition: &Condition) -> Span {
    let mut values = condition.operands();
    if values.is_empty() {
        values = condition.subqueries().into_iter().flat_map(|query| query.values()).collect();
    }
    let spans = values.into_iter().map(|value| value.span).filter(|span| span.end > span.start);
    let whole = |a: Span, b: Span| Span { start: a.start.min(b.start), end: a.end.max(b.end) };
    spans.reduce(whole).unwrap_or_default()
}
