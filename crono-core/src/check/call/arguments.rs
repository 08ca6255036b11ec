//! A call's arguments, checked and converted as its function's entry says.

use super::Call;
use crate::check::Checker;
use crate::check::scope::Scope;
use crate::diagnostic::{Diagnostic, Span};
use crate::functions::{DatePart, Function, Takes, Unit, text_type};
use crate::model::{Family, Length, Name, SqlType, listed};
use crate::syntax::{Expression, ExpressionKind};
use crate::typed::{Conversion, Literal, Value, ValueKind, conversion};

impl Checker<'_> {
    pub(super) fn arguments(&mut self, scope: &Scope, function: &Function, call: Call) -> Option<Vec<Value>> {
        let mut values =
            self.each(call.arguments.iter().enumerate(), |checker, (at, argument)| match function.takes(at) {
                Takes::Part(unit) => checker.accept(date_part(function, unit, argument)),
                takes => {
                    let value = checker.value(scope, argument)?;
                    checker.accept(refuse_untyped(function, at, &value))?;
                    checker.argument(function, takes, value)
                }
            })?;
        if function.takes(0) == Takes::Alike {
            return self.unify(values, call.span).map(|(values, _)| values);
        }
        self.check_dates(function, &mut values)?;
        let first = values.iter().find(|value| !value.is_untyped_null()).map_or(SqlType::Int, |first| first.ty);
        self.each(values.into_iter().enumerate(), |checker, (at, value)| match function.takes(at) {
            Takes::LikeFirst => {
                // Babelfish would neither type the NULL nor cut the text.
                let is_written = value.is_untyped_null() || first.is_text() && !first.holds(value.ty);
                checker.convert(value, first, false).map(|value| if is_written { value.made_explicit() } else { value })
            }
            Takes::Anything if value.is_untyped_null() && at == 0 => Some(value.converted(SqlType::Int, true)),
            _ => Some(value),
        })
    }

    fn argument(&mut self, function: &Function, takes: Takes, value: Value) -> Option<Value> {
        let refusal = |help: &str| {
            Diagnostic::error(value.span, format!("`{}` does not apply to `{}`", function.name, value.ty)).help(help)
        };
        let (family, is_null) = (value.ty.family(), value.is_untyped_null());
        let ty = match takes {
            Takes::Anything | Takes::Alike | Takes::LikeFirst | Takes::Compared | Takes::Part(_) => return Some(value),
            Takes::Countable => match value.ty {
                SqlType::Text | SqlType::NText => text_type(value.ty),
                SqlType::Image => SqlType::VarBinary(Length::Max),
                ty => ty,
            },
            Takes::Sortable if value.ty == SqlType::Bit => return self.fail(refusal("cast the value to `int`")),
            Takes::Comparable | Takes::Sortable => self.require_comparable(&value).map(|()| value.ty)?,
            Takes::Word(words) => return self.accept(word(function, words, value)),
            Takes::Precision if value.whole_number().is_some_and(|digits| (0..=7).contains(&digits)) => SqlType::Int,
            Takes::Precision => {
                let error = Diagnostic::error(value.span, "this is not a precision");
                return self.fail(error.help("write a number of digits from 0 to 7"));
            }
            Takes::Text | Takes::TextOrBinary if is_null => SqlType::VarChar(Length::Of(1)),
            Takes::Text | Takes::TextOrBinary
                if matches!(family, Family::Xml | Family::Opaque) || value.ty == SqlType::Image =>
            {
                return self.fail(refusal("cast the value to `nvarchar(max)` or `varbinary(max)`"));
            }
            Takes::TextOrBinary if family == Family::Binary => value.ty,
            Takes::TextOrBinary if family != Family::Text => return self.fail(refusal("cast the value to text")),
            Takes::Text | Takes::TextOrBinary => text_type(value.ty),
            Takes::Summable if family == Family::Bit => return self.fail(refusal("cast the value to `int`")),
            Takes::Number if is_null || matches!(family, Family::Bit | Family::Text) => SqlType::Float,
            Takes::Number | Takes::Summable => match value.ty {
                SqlType::TinyInt | SqlType::SmallInt => SqlType::Int,
                SqlType::SmallMoney => SqlType::Money,
                SqlType::Real => SqlType::Float,
                ty if ty.is_number() => ty,
                _ => return self.fail(refusal("cast the value to a type of number")),
            },
            Takes::Moment(_) if matches!(family, Family::Date | Family::Time) => value.ty,
            Takes::Moment(_) if value.ty.is_number() => SqlType::DateTime,
            Takes::Moment(ty) | Takes::Type(ty) => {
                if !is_null && conversion(value.ty, ty) != Conversion::Implicit {
                    let wanted =
                        if matches!(takes, Takes::Moment(_)) { "a date".to_owned() } else { format!("`{ty}`") };
                    let message = format!("`{}` takes {wanted} here, and this is `{}`", function.name, value.ty);
                    return self.fail(
                        Diagnostic::error(value.span, message).help(format!("write `{}`", function.signature())),
                    );
                }
                ty
            }
        };
        self.warn_of_lost_offset(&value, ty);
        self.convert(value, ty, true)
    }

    fn check_dates(&mut self, function: &Function, arguments: &mut [Value]) -> Option<()> {
        let Some((first, date)) = arguments.first().zip(arguments.last()) else { return Some(()) };
        let (part, unit) = match (function.takes(0), &first.kind) {
            (Takes::Part(unit), ValueKind::Literal(Literal::DatePart(part))) => (*part, unit),
            (Takes::Moment(_), _) if arguments.len() == 1 => (DatePart::named(&Name::new("day"))?, Unit::Read),
            _ => return Some(()),
        };
        if !part.applies_to(date.ty, unit) {
            let error = Diagnostic::error(date.span, format!("`{}` has no `{}`", date.ty, part.name));
            return self.fail(error.help("cast the value to `datetime2`"));
        }
        if unit == Unit::Read {
            self.warn_of_lost_offset(date, SqlType::INSTANT);
        }
        if unit == Unit::Read && part.name != "tzoffset" && self.loses_offset(date, SqlType::INSTANT) {
            let date = arguments.last_mut()?;
            *date = self.convert(date.clone(), SqlType::INSTANT, true)?;
        }
        Some(())
    }
}

/// SQL Server converts nothing to the types of these arguments.
fn refuse_untyped(function: &Function, position: usize, value: &Value) -> Result<(), Diagnostic> {
    let written = match (function.name, position) {
        ("substring" | "string_agg", 0)
        | ("dateadd" | "hashbytes" | "json_value" | "round", 1)
        | ("format", 0 | 1)
        | ("stuff", 1 | 2)
            if value.is_untyped_null() =>
        {
            "a bare `NULL`"
        }
        ("round", 1) | ("stuff" | "substring", 1 | 2) if value.ty.is_text() => "text",
        ("string_agg", 0) if value.ty.family() == Family::Binary => "a binary value",
        ("charindex", 2) if value.ty.family() == Family::Float => "a float",
        ("isnumeric", 0)
            if matches!(
                value.ty,
                SqlType::Date | SqlType::Time(_) | SqlType::DateTime2(_) | SqlType::DateTimeOffset(_)
            ) =>
        {
            "a date or a time"
        }
        _ => return Ok(()),
    };
    Err(Diagnostic::error(value.span, format!("`{}` does not take {written} here", function.name))
        .help("cast it to the type that is meant"))
}

fn date_part(function: &Function, unit: Unit, written: &Expression) -> Result<Value, Diagnostic> {
    let span = written.span;
    let names = || DatePart::ALL.iter().filter(|part| part.can_be(unit)).map(|part| part.name);
    let error = |message: String| Diagnostic::error(span, message).help(format!("write one of {}", listed(names())));
    let name = match &written.kind {
        ExpressionKind::Column { qualifiers, name } if qualifiers.is_empty() => &name.name,
        ExpressionKind::String { text, .. } if DatePart::named(&Name::new(text)).is_some() => {
            return Err(
                error("a date part is a word, not a string".to_owned()).help(format!("write `{text}` without quotes"))
            );
        }
        _ => return Err(error(format!("`{}` takes a date part first", function.name))),
    };
    match DatePart::named(name) {
        Some(part) if part.can_be(unit) => {
            Ok(Value { kind: ValueKind::Literal(Literal::DatePart(part)), ty: SqlType::Int, nullable: false, span })
        }
        Some(part) => Err(error(format!("`{}` does not take `{}`", function.name, part.name))),
        None => Err(error(format!("unknown date part `{name}`")).suggest(name.as_str(), names())),
    }
}

fn word(function: &Function, words: &[&str], value: Value) -> Result<Value, Diagnostic> {
    let error = |span: Span, wanted: &str| Diagnostic::error(span, format!("`{}` takes {wanted} here", function.name));
    match constant_text(&value) {
        Some(text) if words.is_empty() || words.iter().any(|word| word.eq_ignore_ascii_case(&text)) => {
            let (literal, ty) = Literal::text(&text, value.ty.is_unicode());
            Ok(Value { kind: ValueKind::Literal(literal), ty, nullable: false, ..value })
        }
        _ if words.is_empty() => Err(error(value.span, "a string").help("write it out, in quotes")),
        _ => {
            let choices = listed(words.iter().map(|word| format!("`{word}`")));
            Err(error(value.span, "one of a few strings").help(format!("write one of {choices}, in quotes")))
        }
    }
}

/// A string, or one put together as in `char(13) + char(10)`. Only ASCII is alike in every code page.
pub fn constant_text(value: &Value) -> Option<String> {
    match &value.kind {
        ValueKind::Literal(Literal::Text(text)) => Some(text.clone()),
        ValueKind::Concatenate(left, right) => Some(constant_text(left)? + &constant_text(right)?),
        ValueKind::Call { function, arguments } if matches!(function.name, "char" | "nchar") => {
            let code = u8::try_from(arguments.first()?.whole_number()?).ok()?;
            (1..128).contains(&code).then(|| char::from(code).to_string())
        }
        _ => None,
    }
}
