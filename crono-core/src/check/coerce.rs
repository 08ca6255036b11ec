//! Conversions: those that are written, and those that SQL Server makes by itself.

use super::formula::emulated;
use super::moments::read_moment;
use super::{Checker, bytes};
use crate::diagnostic::{Diagnostic, Span};
use crate::model::{Family, SqlType};
use crate::typed::{Conversion, Literal, Value, ValueKind, common_type, conversion};

impl Checker<'_> {
    pub(super) fn convert(&mut self, value: Value, ty: SqlType, explicit: bool) -> Option<Value> {
        let allowed = if value.is_untyped_null() { Conversion::Implicit } else { conversion(value.ty, ty) };
        let clash = || Diagnostic::error(value.span, format!("`{}` does not convert to `{ty}`", value.ty));
        match (allowed, &value.kind) {
            (Conversion::Impossible, _) => match bytes::formula(value.ty, ty).filter(|_| explicit) {
                Some(formula) => {
                    let computed = self.by_formula(&formula, &[("x", &value)], value.span)?;
                    let is_moment = matches!(value.ty.family(), Family::Date | Family::Time);
                    Some(if is_moment { emulated(value.converted(ty, true), computed) } else { computed })
                }
                None => self.fail(clash().help("use a value of a related type, or go through text with two casts")),
            },
            (Conversion::Explicit, _) if !explicit => self.fail(clash().help(format!("write `cast(... AS {ty})`"))),
            _ if self.loses_offset(&value, ty) => self.in_local_time(value, ty, explicit),
            (_, ValueKind::Literal(Literal::Text(text))) => match read_text(text, ty) {
                Ok(Some(literal)) => Some(Value { kind: ValueKind::Literal(literal), ty, ..value }),
                Ok(None) => Some(value.converted(ty, explicit)),
                Err(help) => {
                    self.fail(Diagnostic::error(value.span, format!("this text is not a valid `{ty}`")).help(help))
                }
            },
            _ => Some(value.converted(ty, explicit)),
        }
    }

    /// The type that all of `values` convert to. `purpose` completes "`a` and `b` cannot ...".
    pub(super) fn common_type_of<'v>(
        &mut self,
        values: impl IntoIterator<Item = &'v Value>,
        purpose: &str,
        span: Span,
    ) -> Option<SqlType> {
        let values: Vec<&Value> = values.into_iter().filter(|value| !value.is_untyped_null()).collect();
        let has_decimal = values.iter().any(|value| value.ty.family() == Family::Decimal);
        let mut types = values.iter().map(|value| if has_decimal { type_beside_decimal(value) } else { value.ty });
        let mut common = types.next().unwrap_or(SqlType::Int);
        for ty in types {
            let Some(wider) = common_type(common, ty) else {
                let error = Diagnostic::error(span, format!("`{common}` and `{ty}` cannot {purpose}"));
                return self.fail(error.help("cast one of them to the other's type"));
            };
            common = wider;
        }
        Some(common)
    }

    /// Converts the alternatives of a `CASE` or the like to their common type.
    pub(super) fn unify(&mut self, values: Vec<Value>, span: Span) -> Option<(Vec<Value>, SqlType)> {
        if values.iter().all(Value::is_untyped_null) {
            return self.fail(
                Diagnostic::error(span, "every alternative here is `NULL`, so the result has no type")
                    .help("write one as `cast(NULL AS type)`"),
            );
        }
        let ty = self.common_type_of(&values, "be alternatives of one value", span)?;
        Some((self.each(values, |checker, value| checker.convert(value, ty, false))?, ty))
    }

    /// Converts values so that they compare as they do on SQL Server.
    pub(super) fn comparable(&mut self, values: Vec<Value>, span: Span) -> Option<Vec<Value>> {
        self.each(&values, |checker, value| checker.require_comparable_type(value))?;
        let ty = self.common_type_of(&values, "be compared", span)?;
        self.agree_on_collation(values.iter().filter(|_| ty.is_text()));
        if let SqlType::DateTime | SqlType::SmallDateTime = ty
            && let Some(time) = values.iter().find(|value| value.ty.family() == Family::Time)
        {
            let error = Diagnostic::error(span, format!("`{ty}` and `{}` cannot be compared", time.ty));
            return self.fail(error.help("cast one of them to the other's type"));
        }
        self.each(values, |checker, value| {
            // A conversion within these could only cut, pad or round, which a comparison never does.
            let is_exact = |ty: SqlType| matches!(ty.family(), Family::Integer | Family::Money | Family::Decimal);
            let is_alike = value.ty.family() == ty.family() && matches!(ty.family(), Family::Text | Family::Binary);
            let stays = (is_alike || is_exact(value.ty) && is_exact(ty)) && !value.is_untyped_null();
            if stays { Some(value) } else { checker.convert(value, ty, false) }
        })
    }

    pub(super) fn require_comparable(&mut self, value: &Value) -> Option<()> {
        self.agree_on_collation([value]);
        self.require_comparable_type(value)
    }

    fn require_comparable_type(&mut self, value: &Value) -> Option<()> {
        if value.ty.is_comparable() {
            return Some(());
        }
        let substitute = if value.ty == SqlType::Image { "varbinary(max)" } else { "nvarchar(max)" };
        self.fail(
            Diagnostic::error(value.span, format!("values of type `{}` cannot be compared", value.ty))
                .help(format!("write `cast(... AS {substitute})`")),
        )
    }
}

/// Beside a decimal, an integer constant counts only its own digits.
pub fn type_beside_decimal(value: &Value) -> SqlType {
    match &value.kind {
        ValueKind::Literal(Literal::Number(digits)) if value.ty == SqlType::Int => {
            SqlType::Decimal { precision: digits.trim_start_matches('0').len().max(1) as u8, scale: 0 }
        }
        ValueKind::Negate(operand) if operand.ty == SqlType::Int => type_beside_decimal(operand),
        _ => value.ty,
    }
}

/// Checks a string that is used as another type, and reads it if that is a date or time. An error
/// says what to write.
fn read_text(text: &str, ty: SqlType) -> Result<Option<Literal>, &'static str> {
    let digits = text.trim().trim_start_matches(['+', '-']).trim_start();
    let is_number = |others: &[char]| digits.chars().all(|c| c.is_ascii_digit() || others.contains(&c));
    match ty.family() {
        Family::Date | Family::Time => read_moment(text, ty).map(|moment| Some(Literal::Moment(moment))),
        Family::Bit if ["true", "false"].iter().any(|word| digits.eq_ignore_ascii_case(word)) => Ok(None),
        Family::Bit | Family::Integer if !is_number(&[]) => {
            Err("write a whole number, or cast the other value to text")
        }
        Family::Decimal if digits.is_empty() || !is_number(&['.']) => {
            Err("write a number, or cast the other value to text")
        }
        Family::Money if !is_number(&['.', ',', '$', '€', '£', '¥', '+', '-', ' ']) => {
            Err("write an amount, or cast the other value to text")
        }
        Family::Float if !is_number(&['.', 'e', 'E', 'd', 'D', '+', '-']) => {
            Err("write a number, or cast the other value to text")
        }
        Family::Guid if without_braces(text).split('-').map(hex_digits).ne([8, 4, 4, 4, 12].map(Some)) => {
            Err("write it as `01234567-89ab-cdef-0123-456789abcdef`")
        }
        _ => Ok(None),
    }
}

fn without_braces(text: &str) -> &str {
    text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or(text)
}

fn hex_digits(group: &str) -> Option<usize> {
    group.chars().all(|c| c.is_ascii_hexdigit()).then_some(group.len())
}
