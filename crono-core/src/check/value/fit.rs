//! Giving a value the type of its column, which never cuts it as a `cast` would.

use crate::check::Checker;
use crate::diagnostic::Diagnostic;
use crate::model::{Family, Length, Name, SqlType};
use crate::typed::{Literal, Overflow, Value, ValueKind};

/// Every number, date, time and GUID is shorter than this as text.
const SCALAR_TEXT: Length = Length::Of(50);

impl Checker<'_> {
    /// Converts a value for a declared type or a stored column. As in SQL Server's `INSERT`, text may lose
    /// trailing spaces and bytes may lose trailing zeros.
    pub(in crate::check) fn fit(
        &mut self,
        value: Value,
        ty: SqlType,
        explicit: bool,
        column: Option<&Name>,
    ) -> Option<Value> {
        let converted = self.convert(value.clone(), ty, explicit)?;
        let Some(length) = ty.length().filter(|_| !value.is_untyped_null()) else { return Some(converted) };
        let constant_length = constant_length(&value, ty);
        let is_short = match length {
            Length::Of(size) => constant_length.or_else(|| longest(value.ty, ty)).is_some_and(|it| it <= size.into()),
            Length::Max => true,
        };
        // Only an engine with code pages lacks characters. A statement's own assignment keeps T-SQL's meaning.
        let has_code_pages = self.engines().iter().any(|engine| engine.capabilities().tracks_collations);
        if is_short && !(explicit && has_code_pages && may_lose_characters(&value, ty)) {
            return Some(converted);
        }
        if !is_short && constant_length.is_some() {
            let what = if value.ty.is_text() { "text" } else { "value" };
            let place = column.map_or_else(|| format!("`{ty}`"), |name| format!("`{name}`, which is `{ty}`"));
            let error = Diagnostic::error(value.span, format!("this {what} is too long for {place}"));
            return self.fail(error.help("shorten it, or widen the column"));
        }
        let whole = uncut_type(value.ty, ty);
        let overflow = Overflow::Refused { column: column.cloned() };
        let kind = ValueKind::Convert { value: Box::new(value.converted(whole, true)), explicit, overflow };
        Some(Value { kind, ..converted })
    }
}

fn may_lose_characters(value: &Value, to: SqlType) -> bool {
    let is_ascii = matches!(&value.kind, ValueKind::Literal(Literal::Text(text)) if text.is_ascii());
    value.ty.is_unicode() && to.is_text() && !to.is_unicode() && !is_ascii
}

/// The type in which a value of type `from` is measured before it becomes a `to`.
fn uncut_type(from: SqlType, to: SqlType) -> SqlType {
    let text = if to.is_unicode() || from.is_unicode() { SqlType::NVarChar } else { SqlType::VarChar };
    match (from.family(), to.family()) {
        _ if matches!(from, SqlType::Text | SqlType::NText) && to.is_text() => text(Length::Max),
        (Family::Text, Family::Text) | (Family::Integer, Family::Binary) => from,
        (Family::Binary, Family::Binary) if !matches!(from, SqlType::Image | SqlType::RowVersion) => from,
        (_, Family::Binary) => SqlType::VarBinary(Length::Max),
        (Family::Binary | Family::Xml | Family::Opaque, _) => text(Length::Max),
        _ => text(SCALAR_TEXT),
    }
}

/// Returns the length that a constant needs as a `to`, or None if the value is not a constant of known length.
fn constant_length(value: &Value, to: SqlType) -> Option<usize> {
    match (&value.kind, to.family()) {
        (ValueKind::Literal(Literal::Text(text)), Family::Text) => Some(text.trim_end_matches(' ').chars().count()),
        (ValueKind::Literal(Literal::Binary(digits)), Family::Binary) => {
            Some(digits.trim_end_matches('0').len().div_ceil(2))
        }
        (_, Family::Text) if value.ty == SqlType::Int => Some(value.whole_number()?.to_string().len()),
        _ => None,
    }
}

/// Returns the most characters or bytes that a `from` needs as a `to`, or None if there is no such limit.
fn longest(from: SqlType, to: SqlType) -> Option<usize> {
    let own = match from.length() {
        Some(Length::Of(length)) => Some(usize::from(length)),
        _ => None,
    };
    if to.family() == Family::Binary {
        return match from {
            SqlType::Bit | SqlType::TinyInt => Some(1),
            SqlType::SmallInt => Some(2),
            SqlType::Int => Some(4),
            SqlType::BigInt => Some(8),
            SqlType::UniqueIdentifier => Some(16),
            _ if from.is_unicode() => own.map(|length| 2 * length),
            _ => own,
        };
    }
    let digits = from.digits().map(|(precision, _)| usize::from(precision));
    match from.family() {
        Family::Bit => Some(1),
        // A number may have a sign, and a fraction has a point and perhaps a zero before it.
        Family::Integer => digits.map(|digits| digits + 1),
        Family::Money | Family::Decimal => digits.map(|digits| digits + 3),
        Family::Date if from == SqlType::Date => Some("9999-12-31".len()),
        Family::Date | Family::Time | Family::Float => Some("9999-12-31 23:59:59.9999999 +00:00".len()),
        Family::Guid => Some(36),
        Family::Text | Family::Binary | Family::Xml | Family::Opaque => own,
    }
}
