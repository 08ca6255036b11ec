//! Functions that are written with other expressions, and so are alike on every engine.

use super::Call;
use crate::check::Checker;
use crate::check::scope::Scope;
use crate::diagnostic::{Diagnostic, Span};
use crate::functions::{Function, JOINED_TEXT, Shorthand, concatenation};
use crate::model::{Name, SqlType};
use crate::syntax::Expression;
use crate::typed::{Arithmetic, Comparison, Condition, Literal, Value, ValueKind};

impl Checker<'_> {
    pub(super) fn shorthand(
        &mut self,
        scope: &Scope,
        function: &Function,
        shorthand: Shorthand,
        call: Call,
    ) -> Option<Value> {
        let span = call.span;
        if let (Shorthand::If, [condition, then, otherwise]) = (shorthand, call.arguments) {
            let condition = self.condition(scope, condition);
            let results = self.case_results(scope, std::iter::once(then), Some(otherwise), span);
            return self.shallow(results?.into_case(vec![condition?]));
        }
        if shorthand == Shorthand::GroupingId {
            let mut number = Value::integer(0);
            for argument in call.arguments {
                let bit = self.value(scope, &Expression::call("grouping", vec![argument.clone()], argument.span))?;
                number = self.by_formula("n * 2 + b", &[("n", &number), ("b", &bit)], span)?;
            }
            return Some(number);
        }
        let mut others = self.arguments(scope, function, call)?.into_iter();
        let first = others.next()?;
        let zero = Value { span, ..Value::integer(0) };
        match shorthand {
            Shorthand::Choose => {
                let (results, ty) = self.unify(others.collect(), span)?;
                let branches = (1..).map(Value::integer).zip(results).collect();
                let kind = ValueKind::Switch { subject: Box::new(first), branches, otherwise: None };
                Some(Value { kind, ty, nullable: true, span })
            }
            Shorthand::Greatest => self.extreme(first, others.collect(), Comparison::GreaterOrEqual, span),
            Shorthand::Least => self.extreme(first, others.collect(), Comparison::LessOrEqual, span),
            Shorthand::Divide => self.ratio(first, others.next()?, span),
            Shorthand::Margin | Shorthand::Markup => {
                let cost = others.next()?;
                let profit = self.arithmetic(first.clone(), Arithmetic::Subtract, cost.clone(), span)?;
                self.ratio(profit, if shorthand == Shorthand::Margin { first } else { cost }, span)
            }
            Shorthand::ZeroIfNull | Shorthand::NullIfZero if !first.ty.is_number() => {
                let error =
                    Diagnostic::error(first.span, format!("`{}` does not apply to `{}`", function.name, first.ty));
                self.fail(error.help("use `isnull` or `nullif` with a value of that type"))
            }
            Shorthand::ZeroIfNull => self.or_else(first, zero, span),
            Shorthand::NullIfZero => self.null_if(first, zero, span),
            Shorthand::EmptyIfNull => self.or_else(first, Value::text(""), span),
            // Not `nullif`, since engines differ over whether spaces equal empty text.
            Shorthand::NullIfEmpty => {
                let length = self.apply_named("len", vec![first.clone()], span)?;
                let has_text = self.compare(length, Comparison::Greater, zero, span)?;
                let ty = first.ty;
                Some(Value {
                    kind: ValueKind::Case { branches: vec![(has_text, first)], otherwise: None },
                    ty,
                    nullable: true,
                    span,
                })
            }
            Shorthand::ConcatWithSeparator => self.separated(first, others.collect(), span),
            Shorthand::Native => {
                self.fail(Diagnostic::error(span, "`native` needs a type, which Crono cannot infer").help(
                    "write `native('...') alias type` as a select item, or `cast(native('...') AS type)` anywhere",
                ))
            }
            Shorthand::If | Shorthand::CountDistinct | Shorthand::GroupingId | Shorthand::Conversion => {
                let error = Diagnostic::error(span, format!("wrong arguments for `{}`", function.name));
                self.fail(error.help(format!("write `{}`", function.signature())))
            }
        }
    }

    fn apply_named(&mut self, name: &str, arguments: Vec<Value>, span: Span) -> Option<Value> {
        self.apply(Function::named(&Name::new(name))?, arguments, span)
    }

    fn or_else(&mut self, value: Value, fallback: Value, span: Span) -> Option<Value> {
        let fallback = fallback.converted(value.ty, false);
        self.apply_named("isnull", vec![value, fallback], span)
    }

    /// The result keeps the value's own type, though the two are compared as their common one.
    pub(super) fn null_if(&mut self, value: Value, other: Value, span: Span) -> Option<Value> {
        let ty = value.ty;
        let [left, right] = self.comparable(vec![value.clone(), other], span)?.try_into().ok()?;
        // SQL Server's `NULLIF` narrows the type of an integer constant.
        let kind = if left == value && value.whole_number().is_none() {
            ValueKind::Call { function: Function::named(&Name::new("nullif"))?, arguments: vec![left, right] }
        } else {
            let null = Value { kind: ValueKind::Literal(Literal::Null), nullable: true, ..Value::integer(0) };
            let are_equal = Condition::Compare { left, operator: Comparison::Equal, right };
            ValueKind::Case { branches: vec![(are_equal, null.converted(ty, false))], otherwise: Some(Box::new(value)) }
        };
        Some(Value { kind, ty, nullable: true, span })
    }

    fn ratio(&mut self, dividend: Value, divisor: Value, span: Span) -> Option<Value> {
        let divisor = match divisor.whole_number() {
            Some(number) if number != 0 => divisor,
            _ => self.null_if(divisor, Value::integer(0), span)?,
        };
        self.arithmetic(dividend, Arithmetic::Divide, divisor, span)
    }

    /// Picks the first value that no later one beats.
    fn extreme(&mut self, first: Value, others: Vec<Value>, operator: Comparison, span: Span) -> Option<Value> {
        self.require_comparable(&first)?;
        let ty = first.ty;
        let values: Vec<Value> = std::iter::once(first).chain(others).map(Value::made_explicit).collect();
        // Each is compared with every other.
        self.spend(values.len() * values.iter().map(Value::size).sum::<usize>())?;
        let nullable = values.iter().all(|value| value.nullable);
        self.relies_on_not_null |= values.iter().any(|value| !value.nullable && !value.is_constant());
        let (last, earlier) = values.split_last()?;
        let branch = |(at, value): (usize, &Value)| {
            let holds_against = |rival: &Value| {
                let comparison = Condition::Compare { left: value.clone(), operator, right: rival.clone() };
                let is_null = Condition::IsNull { value: rival.clone(), negated: false };
                if rival.nullable { Condition::Or(vec![comparison, is_null]) } else { comparison }
            };
            (Condition::And(values.iter().skip(at + 1).map(holds_against).collect()), value.clone())
        };
        let kind = match earlier {
            [] => last.kind.clone(),
            _ => ValueKind::Case {
                branches: earlier.iter().enumerate().map(branch).collect(),
                otherwise: Some(Box::new(last.clone())),
            },
        };
        Some(Value { kind, ty, nullable, span })
    }

    /// SQL Server has `CONCAT_WS` only from 2017. This puts the separator before every value, where a
    /// NULL takes it along, and then drops the first.
    fn separated(&mut self, separator: Value, values: Vec<Value>, span: Span) -> Option<Value> {
        self.spend(values.len() * separator.size())?;
        let ty =
            JOINED_TEXT.of(&Vec::from_iter(values.iter().flat_map(|value| [&separator, value]).skip(1).cloned()))?;
        let varying = concatenation([&separator]);
        let separator = separator.converted(varying, true);
        self.relies_on_not_null |= !separator.nullable && !separator.is_constant();
        let separator = if separator.nullable { self.or_else(separator, Value::text(""), span)? } else { separator };
        let pieces =
            self.each(values, |checker, value| checker.arithmetic(separator.clone(), Arithmetic::Add, value, span))?;
        let joined = self.apply_named("concat", pieces, span)?;
        let start = match &separator.kind {
            ValueKind::Literal(Literal::Text(text)) if text.is_ascii() => Value::integer(text.len() + 1),
            _ => {
                let marked = self.arithmetic(separator, Arithmetic::Add, Value::text("."), span)?;
                self.apply_named("len", vec![marked], span)?.converted(SqlType::Int, true)
            }
        };
        let rest = self.apply_named("substring", vec![joined, start, Value::integer(1 << 30)], span)?;
        Some(Value { nullable: false, ..rest.converted(ty, true) })
    }
}
