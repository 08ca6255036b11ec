//! The origin of each kind of value.

use super::Walker;
use super::conditions::Place;
use crate::diagnostic::Span;
use crate::model::Family;
use crate::review::origin::{Form, Mark, Origin, Partial, Shift};
use crate::review::rows::{Cause, Rows};
use crate::typed::{Arithmetic, Comparison, Condition, Query, Value, ValueKind};

/// A subquery's rows, and the columns of outer queries that it names.
pub struct Inner {
    pub rows: Rows,
    pub outer_columns: Vec<Origin>,
}

impl Walker<'_> {
    pub(super) fn value(&mut self, value: &mut Value) -> Origin {
        let (ty, span) = (value.ty, value.span);
        if value.is_aggregate() {
            return self.aggregate(value);
        }
        if let Some(mut assumed) = self.assumed(value) {
            return self.value(&mut assumed);
        }
        let (form, operands) = match &mut value.kind {
            ValueKind::Literal(literal) => (Form::Literal(literal.clone()), Vec::new()),
            ValueKind::Native(sql) => (Form::Other(sql.clone()), Vec::new()),
            ValueKind::Variable(name) => match self.variables.get(name) {
                Some(origin) => return origin.clone(),
                None => (Form::Parameter(name.clone()), Vec::new()),
            },
            ValueKind::Column(column) => {
                let other = Form::Other(column.name.to_string());
                let Some((position, origin)) = self.column(value) else {
                    return Origin::new(other, Vec::new(), ty, span);
                };
                self.references.push((position, origin.clone()));
                return origin;
            }
            ValueKind::Convert { value, .. } | ValueKind::Styled { value, .. } => {
                return self.value(value).converted(ty, span);
            }
            ValueKind::Collate(value, _) => return self.value(value),
            ValueKind::Negate(value) => (Form::Negate, vec![self.value(value)]),
            ValueKind::Complement(value) => (Form::Other("~".to_owned()), vec![self.value(value)]),
            ValueKind::Arithmetic { left, operator, right } => {
                let form = match operator {
                    Arithmetic::Add => Form::Add,
                    Arithmetic::Subtract => Form::Subtract,
                    other => Form::Other(other.symbol().to_owned()),
                };
                (form, vec![self.value(left), self.value(right)])
            }
            ValueKind::Concatenate(left, right) => {
                (Form::Other("||".to_owned()), vec![self.value(left), self.value(right)])
            }
            ValueKind::Case { branches, otherwise } => {
                let mut operands = self.values(branches.iter_mut().map(|(_, it)| it).chain(otherwise.as_deref_mut()));
                let form = Form::Choice { results: operands.len() };
                operands.extend(branches.iter_mut().flat_map(|(condition, _)| self.test(condition)));
                (form, operands)
            }
            ValueKind::Switch { subject, branches, otherwise } => {
                let mut operands = self.values(branches.iter_mut().map(|(_, it)| it).chain(otherwise.as_deref_mut()));
                let form = Form::Choice { results: operands.len() };
                operands.extend(self.values(branches.iter_mut().map(|(it, _)| it).chain([&mut **subject])));
                (form, operands)
            }
            ValueKind::Call { function, arguments } => (Form::Call(function.name), self.values(arguments)),
            ValueKind::DeclaredCall { name, arguments } => (Form::Other(name.to_string()), self.values(arguments)),
            ValueKind::SetCall(_) | ValueKind::Numbering { .. } => return self.window(value),
            ValueKind::Subquery(query) => {
                let inner = self.inner(query, self.place);
                let item = inner.rows.columns.first().cloned();
                let origin =
                    self.scalar(&item.unwrap_or_else(|| Origin::new(Form::Once, Vec::new(), ty, span)), &inner, span);
                self.subqueries.insert(span.start, origin.clone());
                return origin;
            }
        };
        Origin::new(form, operands, ty, span)
    }

    /// Returns what a value comes to on the runs that the walk follows, if that is simpler.
    fn assumed(&self, value: &Value) -> Option<Value> {
        let assumptions = self.company.assumptions;
        let (outcomes, otherwise): (Vec<(Option<bool>, &Value)>, _) = match &value.kind {
            _ if assumptions.is_empty() => return None,
            ValueKind::Variable(_) => return assumptions.constant(value),
            ValueKind::Case { branches, otherwise } => {
                (branches.iter().map(|(test, result)| (assumptions.decide(test), result)).collect(), otherwise)
            }
            ValueKind::Switch { subject, branches, otherwise } => {
                let is = |right: &Value| Condition::Compare {
                    left: (**subject).clone(),
                    operator: Comparison::Equal,
                    right: right.clone(),
                };
                (branches.iter().map(|(it, result)| (assumptions.decide(&is(it)), result)).collect(), otherwise)
            }
            _ => return None,
        };
        match outcomes.into_iter().find(|(holds, _)| *holds != Some(false)) {
            Some((holds, result)) => holds.map(|_| result.clone()),
            None => Some(otherwise.as_deref().cloned().unwrap_or_else(|| Value::null(value.ty))),
        }
    }

    /// Returns the origin of a subquery's one value, which is its `item` in whatever row the subquery finds.
    pub(super) fn scalar(&self, item: &Origin, Inner { rows, outer_columns }: &Inner, span: Span) -> Origin {
        let item = item.with(|traits| {
            traits.reads_target |= rows.selection.reads_target();
            traits.is_blank_at_first |= rows.selection.needs_target;
            let hiding = rows.selection.hidden_by(Cause::Watermark);
            traits.partial = traits.partial.or(hiding.map(|hiding| (Partial::Missing, hiding.span)));
        });
        self.kept_mark(if outer_columns.is_empty() { item.once(span) } else { item })
    }

    /// A value that is looked up in a table which a later load writes may be a watermark that is kept by hand.
    fn kept_mark(&self, origin: Origin) -> Origin {
        let looked_up = if origin.form == Form::Once { origin.inputs().first().unwrap_or(&origin) } else { &origin };
        let columns = looked_up.columns();
        let [column] = columns[..] else { return origin };
        let Some((_, name)) = column.stored().filter(|(table, _)| self.company.later.written.contains(table)) else {
            return origin;
        };
        if looked_up.traits.shift == Shift::Unknown
            || !matches!(origin.ty.family(), Family::Date | Family::Integer | Family::Binary)
        {
            return origin;
        }
        let mark = Mark { column: name.clone(), ty: origin.ty, is_pinned: true, is_own: false };
        let has_fallback = matches!(looked_up.form, Form::Call("isnull" | "coalesce"));
        origin
            .with(|traits| (traits.mark, traits.varies, traits.is_blank_at_first) = (Some(mark), false, !has_fallback))
    }

    pub(super) fn values<'v>(&mut self, values: impl IntoIterator<Item = &'v mut Value>) -> Vec<Origin> {
        values.into_iter().map(|value| self.value(value)).collect()
    }

    pub(super) fn inner(&mut self, query: &mut Query, place: Place) -> Inner {
        let (depth, earlier) = (self.scope.len(), self.references.len());
        let outer_place = std::mem::replace(&mut self.place, place);
        let rows = self.query(query);
        self.place = outer_place;
        let mut outer = self.references.split_off(earlier);
        outer.retain(|(position, _)| *position < depth);
        let outer_columns = outer.iter().map(|(_, origin)| origin.clone()).collect();
        self.references.extend(outer);
        Inner { rows, outer_columns }
    }

    fn column(&self, value: &Value) -> Option<(usize, Origin)> {
        let ValueKind::Column(column) = &value.kind else { return None };
        let (position, source) = self.scope.iter().enumerate().rfind(|(_, source)| source.alias == column.source)?;
        let origin = source.rows.column(&column.name, value.ty, value.span);
        Some(match source.missing {
            Some(span) => {
                let missing = Some((Partial::Missing, span));
                (position, origin.with(|traits| traits.partial = traits.partial.or(missing)))
            }
            None => (position, origin),
        })
    }

    /// The first variable, column or subquery in a value that has been walked, whose origin passes `test`.
    pub(super) fn leaf(&self, value: &Value, test: impl Fn(&Origin) -> bool) -> Option<(Value, Origin)> {
        let origin = |part: &Value| match &part.kind {
            ValueKind::Variable(name) => self.variables.get(name).cloned(),
            ValueKind::Subquery(_) => self.subqueries.get(&part.span.start).cloned(),
            _ => self.column(part).map(|(_, origin)| origin),
        };
        let leaf = value.find(&|part| origin(part).is_some_and(|origin| test(&origin)))?;
        Some((leaf.clone(), origin(leaf)?))
    }
}
