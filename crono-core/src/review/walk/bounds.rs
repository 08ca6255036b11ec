//! Comparisons with a watermark: recognising one, and completing it so that it passes over no row.

use super::conditions::{Place, Verdict, span_of};
use super::{Walker, Widening};
use crate::diagnostic::Span;
use crate::limits::PARTS;
use crate::model::{Comparison, SqlType};
use crate::review::origin::{Form, Mark, Origin, Shift, Traits};
use crate::review::rows::is_unique;
use crate::typed::{Condition, Value, ValueKind, VersionCounter, common_type};

/// A condition that lets through the rows whose cursor is above a value that comes from a watermark.
#[derive(Clone)]
pub struct Bound {
    pub cursor: Origin,
    pub limit: Origin,
    pub mark: Mark,
    /// How the lowest cursor that may pass lies against the watermark.
    pub shift: Shift,
    pub is_strict: bool,
    pub is_cursor_nullable: bool,
    pub is_cursor_unique: bool,
    /// Whether a keyed load can be made to read the rows that tie with the watermark.
    pub can_admit_ties: bool,
    /// There is a counter only if the cursor is a row version.
    pub counter: Option<VersionCounter>,
    pub span: Span,
}

impl Bound {
    pub fn excludes_ties(&self) -> bool {
        self.shift == Shift::Forward || (self.is_strict && self.shift == Shift::Exact)
    }
}

impl Walker<'_> {
    /// Completes a condition that has neither parts nor a query of its own. `operands` are its operands' origins.
    pub(super) fn comparison(&mut self, condition: &mut Condition, operands: Vec<Origin>, place: Place) -> Verdict {
        if let (Condition::Between { value, low, high, negated }, [tested, from, to]) = (&*condition, &operands[..])
            && (from.traits.mark.is_some() || to.traits.mark.is_some())
        {
            let (negated, mut parts, mut verdicts) = (*negated, Vec::new(), Vec::new());
            let place = match place {
                Place::Filter if negated => Place::NegatedFilter,
                Place::NegatedFilter if negated => Place::Filter,
                place => place,
            };
            for (operator, end, origin) in
                [(Comparison::GreaterOrEqual, low, from), (Comparison::LessOrEqual, high, to)]
            {
                let mut part = Condition::Compare { left: value.clone(), operator, right: end.clone() };
                let mut verdict = self.comparison(&mut part, vec![tested.clone(), origin.clone()], place);
                self.admit_nulls(&mut part, &mut verdict, place);
                parts.push(part);
                verdicts.push(verdict);
            }
            self.findings.copied += value.size();
            *condition = if negated { Condition::Not(Box::new(Condition::And(parts))) } else { Condition::And(parts) };
            return Verdict::of_parts(verdicts, place != Place::NegatedFilter);
        }
        let mut verdict = Verdict { tested: operands.clone(), operands, ..Verdict::default() };
        if verdict.operands.iter().any(|it| it.traits.reads_target || it.traits.mark.is_some())
            && self.findings.copied <= PARTS
        {
            self.complete(condition, &mut verdict, place);
        }
        verdict
    }

    fn complete(&mut self, condition: &mut Condition, verdict: &mut Verdict, place: Place) {
        if matches!(condition, Condition::IsNull { .. } | Condition::NullSafeEqual(..)) {
            return;
        }
        let is_own = verdict.operands.iter().any(|operand| operand.traits.reads_target);
        let as_written = self.bound(condition, &verdict.operands, Place::Filter).filter(|_| is_own);
        let bound = if place == Place::Value { None } else { self.bound(condition, &verdict.operands, place) };
        let first_run = self
            .first_run(condition, &verdict.operands)
            .filter(|_| self.view_depth == 0 && (is_own || bound.is_some()));
        let is_watermarked = is_own && (as_written.is_some() || bound.is_some());
        let version = if is_watermarked { self.compared_version(condition) } else { None };
        let bound = bound.map(|bound| Bound { counter: version.as_ref().map(|(_, counter)| counter.clone()), ..bound });
        let is_blank = is_own && verdict.operands.iter().any(|operand| operand.traits.is_blank_at_first);
        let ceiling =
            self.bound(condition, &verdict.operands, place.negated()).filter(|_| is_own && place != Place::Value);
        self.findings.ceiling =
            self.findings.ceiling.or(ceiling.filter(|it| it.shift == Shift::Forward).map(|it| it.span));
        if let Some(bound) = bound.as_ref().or(as_written.as_ref())
            && let Some(side) = verdict.operands.iter().position(|operand| *operand == bound.cursor)
            && let Some(cursor) = condition.operands_mut().into_iter().nth(side)
        {
            *cursor = as_stored(cursor.clone(), bound);
        }
        if let Some(bound) = &bound {
            if is_own {
                self.widen(condition, bound, verdict, place);
            }
            verdict.excludes_loaded = bound.excludes_ties();
            verdict.cursors.push(bound.cursor.clone());
            // A time is on or after a date exactly when its own date is.
            if bound.limit.ty == SqlType::Date && (!bound.is_strict || bound.shift == Shift::Exact) {
                verdict.tested = vec![bound.cursor.clone().converted(SqlType::Date, bound.span)];
            }
            // A value is at or above a stored month or hour exactly when its own month or hour is.
            let stored = self.outputs.positions.get(&bound.mark.column).and_then(|&at| self.outputs.columns.get(at));
            let is_bucket = |it: &&Origin| it.traits.shift == Shift::Floor && it.columns() == bound.cursor.columns();
            if let Some(stored) = stored
                .filter(is_bucket)
                .filter(|it| is_own && bound.shift == Shift::Exact && !matches!(it.form, Form::Aggregate(_)))
            {
                verdict.tested = vec![stored.clone()];
            }
        }
        match first_run {
            // `x > @last` is true while the watermark is NULL, wherever it stands.
            Some(first_run) if as_written.is_some() && bound.is_none() => {
                self.admit(condition, first_run, Place::Filter)
            }
            Some(first_run) if bound.is_some() || (place != Place::Value && self.strategy.inserts()) => {
                self.admit(condition, first_run, place);
            }
            _ => verdict.needs_target = is_blank && place != Place::Value,
        }
        if let Some((row_version, counter)) = version {
            let settled = Condition::Settled { row_version, counter };
            *condition = match (&bound, place) {
                (Some(_), Place::NegatedFilter) => Condition::Or(vec![condition.clone(), not(settled)]),
                _ => Condition::And(vec![condition.clone(), settled]),
            };
        }
        if is_own { &mut self.findings.bounds } else { &mut self.findings.foreign_bounds }.extend(bound);
    }

    fn bound(&self, condition: &Condition, operands: &[Origin], place: Place) -> Option<Bound> {
        let (Condition::Compare { left, operator, right }, [first, second]) = (condition, operands) else {
            return None;
        };
        let operator = if place == Place::NegatedFilter { operator.negated() } else { *operator };
        let is_strict = matches!(operator, Comparison::Greater | Comparison::Less);
        let ((high, high_value), (low, low_value)) = match operator {
            Comparison::Greater | Comparison::GreaterOrEqual => ((first, left), (second, right)),
            Comparison::Less | Comparison::LessOrEqual => ((second, right), (first, left)),
            Comparison::Equal | Comparison::NotEqual => return None,
        };
        // `x - @last > 0` and `datediff(day, x, @last) < 3` each bound `x` by the watermark plus a margin.
        let (cursor, limit, margin) = match (difference(high), difference(low)) {
            (Some((cursor, limit)), _) if high.traits.mark.is_some() => (cursor, limit, Some(low.number())),
            (_, Some((limit, cursor))) if low.traits.varies => (cursor, limit, Some(high.number().map(|it| -it))),
            _ => (high, low, None),
        };
        let mark = limit.traits.mark.clone().filter(|_| !limit.traits.varies && cursor.traits.mark.is_none())?;
        let shift = limit.traits.shift.then(match margin {
            None => Shift::Exact,
            Some(Some(0.0)) if !is_strict => Shift::Floor,
            Some(Some(margin)) if margin >= 0.0 => Shift::Forward,
            Some(_) => Shift::Back,
        });
        let raw = self.raw_comparison(condition);
        let cursor_value =
            if margin.is_none() { Some(without_fallback(high_value)) } else { raw.as_ref().map(|it| &it.0) };
        Some(Bound {
            cursor: cursor.clone(),
            limit: limit.clone(),
            mark,
            shift,
            is_strict,
            is_cursor_nullable: cursor_value.is_some_and(|value| value.nullable),
            is_cursor_unique: is_unique(cursor, self.company.tables),
            can_admit_ties: shift != Shift::Forward || raw.is_some(),
            counter: None,
            span: span_of(&Condition::NullSafeEqual(high_value.clone(), low_value.clone())),
        })
    }

    /// The condition under which the operand that reads the target is NULL because the target gave nothing.
    /// An operand with a fallback of its own, such as `isnull(@last, '2020-01-01')`, keeps it.
    fn first_run(&self, condition: &Condition, origins: &[Origin]) -> Option<Condition> {
        let may_be_blank = |Traits { is_blank_at_first, may_be_blank_at_first, mark, .. }: &Traits| {
            *is_blank_at_first || *may_be_blank_at_first && mark.is_some()
        };
        let is_blank = |origin: &Origin| may_be_blank(&origin.traits) && !origin.traits.varies_with_target;
        condition.operands().into_iter().zip(origins).find_map(|(operand, origin)| {
            let (leaf, _) = self.leaf(operand, is_blank).filter(|_| may_be_blank(&origin.traits))?;
            let is_bare = *without_conversions(operand) == leaf;
            Some(if is_bare { is_null(&leaf) } else { Condition::And(vec![is_null(&leaf), is_null(operand)]) })
        })
    }

    /// The one column and the unshifted watermark that a comparison is computed from, in a common type.
    fn raw_comparison(&self, condition: &Condition) -> Option<(Value, Value)> {
        let find = |test: &dyn Fn(&Origin) -> bool| condition.operands().into_iter().find_map(|it| self.leaf(it, test));
        let (column, origin) = find(&|origin| origin.traits.varies)?;
        let (watermark, _) = find(&|origin| origin.traits.mark.is_some() && origin.traits.shift != Shift::Forward)?;
        let is_alone = find(&|other| other.traits.varies && *other != origin).is_none();
        let is_aggregated = condition.operands().into_iter().any(|it| it.find(&Value::is_aggregate).is_some());
        let is_alike = column.ty.family() == watermark.ty.family();
        let ty = common_type(column.ty, watermark.ty).filter(|_| is_alone && is_alike && !is_aggregated)?;
        Some((column.converted(ty, false), watermark.converted(ty, false)))
    }

    /// Lets a keyed load read the rows that tie with its watermark again.
    fn widen(&mut self, condition: &mut Condition, bound: &Bound, verdict: &mut Verdict, place: Place) {
        if matches!(self.widening, Widening::Nothing | Widening::Switched { .. }) {
            return;
        }
        let raw = self.raw_comparison(condition);
        let plain_side = verdict.operands.iter().position(|operand| *operand == bound.cursor);
        let cursor = plain_side.and_then(|side| condition.operands().get(side).map(|it| without_fallback(it).clone()));
        let cursor = cursor.or_else(|| raw.as_ref().map(|(column, _)| column.clone()));
        verdict.nullable_cursors.extend(cursor.filter(|_| bound.cursor.ty != SqlType::RowVersion));
        if bound.shift == Shift::Back || bound.is_cursor_unique {
            return;
        }
        if let (Condition::Compare { operator, .. }, Some(_), true) = (&mut *condition, plain_side, bound.is_strict) {
            *operator = match *operator {
                Comparison::Greater => Comparison::GreaterOrEqual,
                Comparison::GreaterOrEqual => Comparison::Greater,
                Comparison::Less => Comparison::LessOrEqual,
                _ => Comparison::Less,
            };
            self.findings.admits_ties = true;
        }
        let is_coarser = bound.cursor.traits.shift == Shift::Floor && bound.cursor.ty != bound.limit.ty;
        if let Some((left, right)) = raw.filter(|_| bound.shift == Shift::Forward || is_coarser) {
            let left = as_stored(left, bound);
            self.admit(condition, Condition::Compare { left, operator: Comparison::GreaterOrEqual, right }, place);
            self.findings.admits_ties = true;
        }
    }

    /// Lets through the rows that have a value in none of the cursors that the condition compares.
    pub(super) fn admit_nulls(&mut self, condition: &mut Condition, verdict: &mut Verdict, place: Place) {
        let cursors = std::mem::take(&mut verdict.nullable_cursors);
        if !cursors.is_empty() && cursors.iter().all(|cursor| cursor.nullable) {
            let mut tests: Vec<Condition> = cursors.iter().map(|cursor| is_null(without_conversions(cursor))).collect();
            let test = if tests.len() == 1 { tests.remove(0) } else { Condition::And(tests) };
            self.admit(condition, test, place);
            self.findings.admits_nulls = true;
        }
    }

    /// Lets the load also read the rows that meet `extra`.
    fn admit(&mut self, condition: &mut Condition, extra: Condition, place: Place) {
        self.findings.copied += extra.operands().into_iter().map(Value::size).sum::<usize>();
        let written = std::mem::replace(condition, Condition::And(Vec::new()));
        *condition = match (place, written) {
            (Place::NegatedFilter, written) => Condition::And(vec![not(extra), written]),
            (_, Condition::Or(parts)) => Condition::Or([vec![extra], parts].concat()),
            (_, written) => Condition::Or(vec![extra, written]),
        };
    }
}

/// The two operands of a subtraction, or of a `datediff` in the same order.
fn difference(origin: &Origin) -> Option<(&Origin, &Origin)> {
    match (&origin.form, &origin.operands[..]) {
        (Form::Subtract, [later, earlier]) | (Form::Call("datediff" | "datediff_big"), [_, earlier, later])
            if origin.traits.varies && origin.traits.mark.is_some() =>
        {
            Some((later, earlier))
        }
        _ => None,
    }
}

/// SQL Server compares a `datetime` of .003 with a finer type as .00333..., which is above the .003 that it stores
/// there. So such a cursor is first cast to the type in which its watermark is stored.
fn as_stored(cursor: Value, bound: &Bound) -> Value {
    let (stored, compared) = (bound.mark.ty, cursor.ty);
    let is_finer = |ty: SqlType| ty != SqlType::DateTime && ty.holds(SqlType::DateTime);
    if bound.cursor.ty != SqlType::DateTime || !is_finer(stored) || !is_finer(compared) {
        return cursor;
    }
    let written = match cursor.kind {
        ValueKind::Convert { value, explicit: false, .. } => *value,
        _ => cursor,
    };
    written.converted(stored, true).converted(compared, false)
}

pub fn without_conversions(value: &Value) -> &Value {
    match &value.kind {
        ValueKind::Convert { value, .. } => without_conversions(value),
        _ => value,
    }
}

/// A constant in the place of a NULL cursor is as far below the watermark on every run.
fn without_fallback(value: &Value) -> &Value {
    match &without_conversions(value).kind {
        ValueKind::Call { function, arguments } if matches!(function.name, "isnull" | "coalesce") => {
            match &arguments[..] {
                [cursor, fallback] if fallback.is_constant() => cursor,
                _ => value,
            }
        }
        _ => value,
    }
}

fn is_null(value: &Value) -> Condition {
    Condition::IsNull { value: value.clone(), negated: false }
}

fn not(condition: Condition) -> Condition {
    Condition::Not(Box::new(condition))
}
