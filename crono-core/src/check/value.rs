//! Expressions that give a value.

mod cast;
mod fit;
mod text;

use super::Checker;
use super::call::Call;
use super::scope::Scope;
use crate::diagnostic::{Diagnostic, Span};
use crate::model::SqlType;
use crate::syntax::{BinaryOperator, Expression, ExpressionKind, UnaryOperator};
use crate::typed::{Condition, Literal, Value, ValueKind};

const MAX_CASE_DEPTH: usize = 10;

impl Checker<'_> {
    pub(super) fn value(&mut self, scope: &Scope, expression: &Expression) -> Option<Value> {
        let span = expression.span;
        self.enter(span)?;
        let constant = |(literal, ty)| {
            Some(Value { nullable: literal == Literal::Null, kind: ValueKind::Literal(literal), ty, span })
        };
        match &expression.kind {
            ExpressionKind::Null => constant((Literal::Null, SqlType::Int)),
            ExpressionKind::Number(text) => {
                constant(self.accept(Literal::number(text).map_err(|why| Diagnostic::error(span, why)))?)
            }
            ExpressionKind::String { text, .. } if text.contains('\0') => self.fail(
                Diagnostic::error(span, "a string cannot hold a NUL character").help("pass the text as a parameter"),
            ),
            ExpressionKind::String { text, unicode } => {
                let text = self.tables.project.catalog.text_with_variables(text);
                self.counted(constant(Literal::text(&text, *unicode))?)
            }
            ExpressionKind::Binary(digits) => self.counted(constant(Literal::binary(digits))?),
            ExpressionKind::Variable(name) => self.variable(name),
            ExpressionKind::Running(name) => self.running_value(name, span),
            ExpressionKind::Column { qualifiers, name } => self.column(scope, qualifiers, name, span),
            ExpressionKind::Unary(operator, operand) if *operator != UnaryOperator::Not => {
                let operand = self.value(scope, operand)?;
                self.unary(*operator, operand, span)
            }
            ExpressionKind::Operation { left, operator: BinaryOperator::Arithmetic(operator), right } => {
                let (left, right) = (self.value(scope, left), self.value(scope, right));
                self.arithmetic(left?, *operator, right?, span)
            }
            ExpressionKind::Cast(operand, ty) => self.cast(scope, operand, ty, span),
            ExpressionKind::Case { subject: None, branches, otherwise } => {
                let conditions = self.each(branches, |checker, (condition, _)| checker.condition(scope, condition));
                let results =
                    self.case_results(scope, branches.iter().map(|(_, result)| result), otherwise.as_deref(), span);
                self.shallow(results?.into_case(conditions?))
            }
            ExpressionKind::Case { subject: Some(subject), branches, otherwise } => {
                let tested = self
                    .values(scope, std::iter::once(&**subject).chain(branches.iter().map(|(candidate, _)| candidate)));
                let results =
                    self.case_results(scope, branches.iter().map(|(_, result)| result), otherwise.as_deref(), span);
                let mut tested = self.comparable(tested?, span)?.into_iter();
                self.shallow(results?.into_switch(tested.next()?, tested))
            }
            ExpressionKind::Call { name, arguments, star, clauses } => {
                self.call(scope, Call { name, arguments, star: *star, clauses, span })
            }
            ExpressionKind::DeclaredCall(path, arguments) => self.declared_call(scope, path, arguments, span),
            ExpressionKind::Convert { value, ty, style, tries } => {
                let (value, ty) = (self.value(scope, value), self.cast_type(ty));
                self.styled(value?, ty?, style.as_deref(), *tries, span)
            }
            ExpressionKind::Collate(value, name) => {
                let value = self.value(scope, value)?;
                self.collate(value, name, span)
            }
            ExpressionKind::Subquery(query) => self.scalar_subquery(scope, query, span),
            ExpressionKind::XmlText(query, ty) => self.xml_text(scope, query, ty.as_ref(), span),
            ExpressionKind::AtTimeZone(moment, zone) => self.at_time_zone(scope, [moment, zone], span),
            ExpressionKind::Unary(..)
            | ExpressionKind::IsDistinct { .. }
            | ExpressionKind::Quantified { .. }
            | ExpressionKind::Operation { .. }
            | ExpressionKind::Exists(_)
            | ExpressionKind::InQuery { .. }
            | ExpressionKind::Logical(..)
            | ExpressionKind::IsNull { .. }
            | ExpressionKind::Like { .. }
            | ExpressionKind::Between { .. }
            | ExpressionKind::InList { .. } => {
                self.condition(scope, expression);
                self.fail(
                    Diagnostic::error(span, "this is a condition, and a value is needed here")
                        .help("write `iif(condition, 1, 0)`"),
                )
            }
        }
    }

    pub(super) fn values<'e>(
        &mut self,
        scope: &Scope,
        expressions: impl IntoIterator<Item = &'e Expression>,
    ) -> Option<Vec<Value>> {
        self.each(expressions, |checker, expression| checker.value(scope, expression))
    }

    pub(super) fn shallow(&mut self, case: Value) -> Option<Value> {
        if case_depth(&case) <= MAX_CASE_DEPTH {
            return Some(case);
        }
        let error =
            Diagnostic::error(case.span, format!("SQL Server nests `CASE` and `iif` at most {MAX_CASE_DEPTH} deep"));
        self.fail(
            error
                .help("write one `CASE` with a `WHEN` for each outcome, or compute the inner part in a `SELECT` below"),
        )
    }

    pub(super) fn case_results<'e>(
        &mut self,
        scope: &Scope,
        results: impl Iterator<Item = &'e Expression>,
        otherwise: Option<&'e Expression>,
        span: Span,
    ) -> Option<CaseResults> {
        let values = self.values(scope, results.chain(otherwise))?;
        let (mut results, ty) = self.unify(values, span)?;
        let nullable = otherwise.is_none() || results.iter().any(|result| result.nullable);
        let otherwise = otherwise.and_then(|_| results.pop()).map(Box::new);
        Some(CaseResults { results, otherwise, ty, nullable, span })
    }
}

/// The `THEN` and `ELSE` values of a `CASE`, converted to their common type.
pub struct CaseResults {
    results: Vec<Value>,
    otherwise: Option<Box<Value>>,
    ty: SqlType,
    nullable: bool,
    span: Span,
}

impl CaseResults {
    /// At the limit of nesting, a `CASE` in the `ELSE` joins this one, so that a chain of `iif`s can be of any length.
    pub fn into_case(self, conditions: Vec<Condition>) -> Value {
        let Self { results, mut otherwise, ty, nullable, span } = self;
        let mut branches: Vec<(Condition, Value)> = conditions.into_iter().zip(results).collect();
        let inner = otherwise.as_deref().filter(|value| case_depth(value) >= MAX_CASE_DEPTH).map(|value| match &value
            .kind
        {
            ValueKind::Convert { value: inner, explicit: false, .. } if inner.ty.family() == ty.family() => &inner.kind,
            kind => kind,
        });
        if let Some(ValueKind::Case { branches: more, otherwise: last }) = inner {
            branches.extend(more.iter().cloned().map(|(condition, result)| (condition, result.converted(ty, false))));
            otherwise = last.clone().map(|last| Box::new(last.converted(ty, false)));
        }
        Value { kind: ValueKind::Case { branches, otherwise }, ty, nullable, span }
    }

    fn into_switch(self, subject: Value, candidates: impl Iterator<Item = Value>) -> Value {
        let Self { results, otherwise, ty, nullable, span } = self;
        let kind =
            ValueKind::Switch { subject: Box::new(subject), branches: candidates.zip(results).collect(), otherwise };
        Value { kind, ty, nullable, span }
    }
}

fn case_depth(value: &Value) -> usize {
    let is_case = matches!(value.kind, ValueKind::Case { .. } | ValueKind::Switch { .. });
    usize::from(is_case) + value.operands().into_iter().map(case_depth).max().unwrap_or(0)
}
