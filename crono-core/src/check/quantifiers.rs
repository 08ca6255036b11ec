//! Comparisons with `ANY` and `ALL`. They become those with the query's least or greatest value, so that the rules for
//! watermarks see through them.

use super::Checker;
use super::scope::Scope;
use crate::diagnostic::Span;
use crate::model::SqlType;
use crate::syntax::{self, Quantifier};
use crate::typed::{Comparison, Condition, Query, Select, Shape, Sort, Value, ValueKind};

impl Checker<'_> {
    pub(super) fn quantified(
        &mut self,
        scope: &Scope,
        value: &syntax::Expression,
        (operator, quantifier): (Comparison, Quantifier),
        written: &syntax::Query,
        span: Span,
    ) -> Option<Condition> {
        // A comparison holds for all values exactly if its opposite holds for none.
        let is_negated = quantifier == Quantifier::All;
        let operator = if is_negated { operator.negated() } else { operator };
        let descending: &[bool] = match operator {
            Comparison::Equal => return self.in_query(scope, value, written, is_negated, span),
            Comparison::NotEqual => &[false, true],
            Comparison::Greater | Comparison::GreaterOrEqual => &[false],
            Comparison::Less | Comparison::LessOrEqual => &[true],
        };
        let (value, listed) = (self.value(scope, value), self.single_column(scope, written));
        let (value, (query, shape)) = (value?, listed?);
        self.spend(4 * query.size() + value.size())?;
        let mut outcomes = Vec::new();
        for &descending in descending {
            let (values, column) = self.values_where(&query, &shape, true)?;
            let first = Select {
                order: vec![Sort { value: column.clone(), descending }],
                take: Some(Value::integer(1)),
                items: Select::of([column]).items,
                ..values
            };
            let extreme =
                Value { kind: ValueKind::Subquery(Box::new(first.into_query())), ty: shape.ty, nullable: true, span };
            outcomes.push(self.compare(value.clone(), operator, extreme, span)?);
        }
        let unknown = Condition::Compare {
            left: Value::null(SqlType::Int),
            operator: Comparison::Equal,
            right: Value::integer(1),
        };
        let has_null = Condition::Exists(Box::new(self.values_where(&query, &shape, false)?.0.into_query()));
        outcomes.push(Condition::And(vec![has_null, unknown]));
        let holds = Condition::And(vec![Condition::Exists(Box::new(query)), Condition::Or(outcomes)]);
        Some(if is_negated { Condition::Not(Box::new(holds)) } else { holds })
    }

    /// Returns the query's rows that have a value, or those that have none, and their column.
    fn values_where(&mut self, query: &Query, shape: &Shape, has_value: bool) -> Option<(Select, Value)> {
        let (source, mut columns) = self.derive(query.clone(), std::slice::from_ref(shape));
        let column = columns.pop()?;
        let filter = vec![Condition::IsNull { value: column.clone(), negated: has_value }];
        Some((Select { from: source.alone(), filter, ..Select::of([Value::integer(1)]) }, column))
    }
}
