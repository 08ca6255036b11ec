//! Arithmetic, concatenation and signs.

use super::Checker;
use super::coerce::type_beside_decimal;
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Family, Length, SqlType};
use crate::syntax::UnaryOperator;
use crate::typed::{Arithmetic, Value, ValueKind, common_type, decimal_result};

impl Checker<'_> {
    pub(super) fn unary(&mut self, operator: UnaryOperator, operand: Value, span: Span) -> Option<Value> {
        let (ty, nullable) = (operand.ty, operand.nullable);
        match operator {
            UnaryOperator::Plus => Some(Value { span, ..operand }),
            UnaryOperator::Minus if ty.is_number() && ty != SqlType::Bit => {
                // `tinyint` has no negative values.
                let ty = if ty == SqlType::TinyInt { SqlType::SmallInt } else { ty };
                Some(Value {
                    kind: ValueKind::Negate(Box::new(operand.converted(ty, ty == SqlType::SmallInt))),
                    ty,
                    nullable,
                    span,
                })
            }
            UnaryOperator::Complement if matches!(ty.family(), Family::Bit | Family::Integer) => {
                Some(Value { kind: ValueKind::Complement(Box::new(operand)), ty, nullable, span })
            }
            _ => {
                let symbol = if operator == UnaryOperator::Minus { "-" } else { "~" };
                self.fail(
                    Diagnostic::error(span, format!("`{symbol}` does not apply to `{ty}`"))
                        .help("cast the value to `int`"),
                )
            }
        }
    }

    pub(super) fn arithmetic(&mut self, left: Value, operator: Arithmetic, right: Value, span: Span) -> Option<Value> {
        let nullable = left.nullable || right.nullable;
        // SQL Server takes a NULL for one character beside text, and otherwise for the other side's type.
        let type_of = |side: &Value, other: &Value| match (side.is_untyped_null(), other.ty.is_text()) {
            (false, _) => side.ty,
            (true, true) => SqlType::VarChar(Length::Of(1)),
            (true, false) => other.ty,
        };
        let (left_type, right_type) = (type_of(&left, &right), type_of(&right, &left));
        let Some(ty) = common_type(left_type, right_type).filter(|&ty| applies_to(operator, ty)) else {
            return self.fail(misuse(left_type, operator, right_type, span));
        };
        let (left_as, right_as, ty) = match ty.family() {
            Family::Text | Family::Binary => {
                let ty = concatenated(ty, left_type, right_type);
                let [left, right] = [left, right]
                    .map(|side| if side.ty.family() == ty.family() { side } else { side.converted(ty, false) });
                return Some(Value {
                    kind: ValueKind::Concatenate(Box::new(left), Box::new(right)),
                    ty,
                    nullable,
                    span,
                });
            }
            Family::Decimal => {
                let digits = |side: &Value| {
                    type_beside_decimal(side).digits().filter(|_| !side.is_untyped_null()).or(ty.digits())
                };
                let (left_digits, right_digits) = (digits(&left)?, digits(&right)?);
                let decimal = |(precision, scale)| SqlType::Decimal { precision, scale };
                (decimal(left_digits), decimal(right_digits), decimal_result(left_digits, operator, right_digits))
            }
            // Beside `datetime`, a `date` or a `time` converts for a comparison but not for arithmetic.
            Family::Date if [left_type, right_type].iter().any(|ty| matches!(ty, SqlType::Date | SqlType::Time(_))) => {
                return self.fail(misuse(left_type, operator, right_type, span));
            }
            Family::Date if right.ty.family() == Family::Integer => (ty, SqlType::Int, ty),
            _ => (ty, ty, ty),
        };
        let (left, right) = (self.convert(left, left_as, false), self.convert(right, right_as, false));
        Some(Value {
            kind: ValueKind::Arithmetic { left: Box::new(left?), operator, right: Box::new(right?) },
            ty,
            nullable,
            span,
        })
    }
}

fn applies_to(operator: Arithmetic, ty: SqlType) -> bool {
    match ty.family() {
        Family::Integer => true,
        Family::Bit => operator.is_bitwise(),
        Family::Money | Family::Decimal => !operator.is_bitwise(),
        Family::Float => !operator.is_bitwise() && operator != Arithmetic::Remainder,
        Family::Text | Family::Binary => operator == Arithmetic::Add && ty.is_comparable(),
        Family::Date => {
            matches!(ty, SqlType::DateTime | SqlType::SmallDateTime)
                && matches!(operator, Arithmetic::Add | Arithmetic::Subtract)
        }
        Family::Time | Family::Guid | Family::Xml | Family::Opaque => false,
    }
}

fn misuse(left: SqlType, operator: Arithmetic, right: SqlType, span: Span) -> Diagnostic {
    let error = Diagnostic::error(span, format!("`{}` does not apply to `{left}` and `{right}`", operator.symbol()));
    if [left, right].iter().any(|ty| matches!(ty.family(), Family::Date | Family::Time)) {
        error.help("only `datetime` and `smalldatetime` shift by a number of days; use `dateadd` or `datediff`")
    } else {
        error.help("cast the operands to a type that it applies to")
    }
}

/// Lengths add up, as far as 8,000 bytes unless an operand is `(max)`.
fn concatenated(common: SqlType, left: SqlType, right: SqlType) -> SqlType {
    let limit = if common.is_unicode() { 4000 } else { 8000 };
    let length = match (left.length(), right.length()) {
        (Some(Length::Of(left)), Some(Length::Of(right))) => Length::Of((left + right).min(limit)),
        _ => Length::Max,
    };
    let is_fixed =
        [left, right].iter().all(|ty| matches!(ty, SqlType::Char(_) | SqlType::NChar(_) | SqlType::Binary(_)));
    match (common.is_text(), common.is_unicode(), length) {
        (true, true, Length::Of(n)) if is_fixed => SqlType::NChar(n),
        (true, false, Length::Of(n)) if is_fixed => SqlType::Char(n),
        (false, _, Length::Of(n)) if is_fixed => SqlType::Binary(n),
        (true, true, _) => SqlType::NVarChar(length),
        (true, false, _) => SqlType::VarChar(length),
        (false, _, _) => SqlType::VarBinary(length),
    }
}
