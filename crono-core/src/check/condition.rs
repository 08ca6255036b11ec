//! Expressions that are true, false or unknown.

use super::Checker;
use super::scope::Scope;
use crate::diagnostic::{Diagnostic, Span};
use crate::model::SqlType;
use crate::syntax::{BinaryOperator, Expression, ExpressionKind, LogicalOperator, UnaryOperator};
use crate::typed::{Comparison, Condition, Value};

impl Checker<'_> {
    pub(super) fn condition(&mut self, scope: &Scope, expression: &Expression) -> Option<Condition> {
        let span = expression.span;
        match &expression.kind {
            ExpressionKind::Operation { left, operator: BinaryOperator::Comparison(operator), right } => {
                let (left, right) = (self.value(scope, left), self.value(scope, right));
                self.compare(left?, *operator, right?, span)
            }
            ExpressionKind::Logical(operator, operands) => {
                let operands = self.each(operands, |checker, operand| checker.condition(scope, operand))?;
                Some(match operator {
                    LogicalOperator::And => Condition::And(operands),
                    LogicalOperator::Or => Condition::Or(operands),
                })
            }
            ExpressionKind::Unary(UnaryOperator::Not, operand) => {
                Some(Condition::Not(Box::new(self.condition(scope, operand)?)))
            }
            ExpressionKind::IsNull { value, negated } => {
                Some(Condition::IsNull { value: self.value(scope, value)?, negated: *negated })
            }
            ExpressionKind::IsDistinct { left, right, negated } => {
                let values = self.values(scope, [&**left, right])?;
                let values = self.comparable(values, span)?;
                let is_same = is_same(self.each(values, Self::counted)?.try_into().ok()?);
                Some(if *negated { is_same } else { Condition::Not(Box::new(is_same)) })
            }
            ExpressionKind::Quantified { value, operator, quantifier, query } => {
                self.quantified(scope, value, (*operator, *quantifier), query, span)
            }
            ExpressionKind::Between { value, low, high, negated } => {
                let [value, low, high] = self.values(scope, [&**value, low, high])?.try_into().ok()?;
                let [value, low, high] = self.comparable(vec![value, low, high], span)?.try_into().ok()?;
                Some(Condition::Between { value, low, high, negated: *negated })
            }
            ExpressionKind::Like { value, pattern, escape, negated } => {
                self.like(scope, [value, pattern], escape.as_deref(), *negated)
            }
            ExpressionKind::Exists(query) => self.exists(Some(scope), query),
            ExpressionKind::InQuery { value, query, negated } => self.in_query(scope, value, query, *negated, span),
            ExpressionKind::InList { value, list, negated } => {
                let values = self.values(scope, std::iter::once(&**value).chain(list))?;
                let mut values = self.comparable(values, span)?.into_iter();
                Some(Condition::InList { value: values.next()?, list: values.collect(), negated: *negated })
            }
            _ => {
                let value = self.value(scope, expression)?;
                let help =
                    if value.ty == SqlType::Bit { "compare it with 1 or 0" } else { "compare it with something" };
                self.fail(
                    Diagnostic::error(
                        span,
                        format!("this is a value of type `{}`, and a condition is needed here", value.ty),
                    )
                    .help(help),
                )
            }
        }
    }

    pub(super) fn compare(&mut self, left: Value, operator: Comparison, right: Value, span: Span) -> Option<Condition> {
        let [left, right] = self.comparable(vec![left, right], span)?.try_into().ok()?;
        Some(Condition::Compare { left, operator, right })
    }
}

/// SQL Server has `IS DISTINCT FROM` only from 2022. The second part keeps the condition from being unknown.
fn is_same(sides: [Value; 2]) -> Condition {
    let both =
        |negated| Condition::And(sides.iter().map(|side| Condition::IsNull { value: side.clone(), negated }).collect());
    let are_alike = Condition::Or(vec![both(false), both(true)]);
    let [left, right] = sides;
    Condition::And(vec![Condition::NullSafeEqual(left, right), are_alike])
}
