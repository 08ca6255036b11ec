//! `cast`, `convert`, their `try_` forms, and `native`.

use crate::check::Checker;
use crate::check::coerce::type_beside_decimal;
use crate::check::scope::Scope;
use crate::diagnostic::{Diagnostic, Span};
use crate::functions::{Layout, Style};
use crate::model::{Engine, Family, Length, Name, SqlType, listed};
use crate::syntax::{DataType, Expression, ExpressionKind, UnaryOperator};
use crate::typed::{Conversion, Overflow, Value, ValueKind, conversion};

/// The length that a cast gives to a text or binary type that has none written.
const CAST_LENGTH: u16 = 30;

impl Checker<'_> {
    pub(in crate::check) fn cast(
        &mut self,
        scope: &Scope,
        operand: &Expression,
        ty: &DataType,
        span: Span,
    ) -> Option<Value> {
        if let Some(sql) = native_sql(operand) {
            let ty = self.cast_type(ty)?;
            return self.counted(Value { kind: ValueKind::Native(sql.to_owned()), ty, nullable: true, span });
        }
        let (operand, ty) = (self.value(scope, operand), self.cast_type(ty));
        let (operand, ty) = (operand?, ty?);
        self.warn_of_lost_offset(&operand, ty);
        self.written_cast(operand, ty, span)
    }

    /// Beside a decimal, the literal `1` has one digit and `cast(1 AS int)` has ten, so that cast is kept.
    fn written_cast(&mut self, operand: Value, ty: SqlType, span: Span) -> Option<Value> {
        if operand.ty == ty && type_beside_decimal(&operand) != ty {
            let kind = ValueKind::Convert { value: Box::new(operand), explicit: true, overflow: Overflow::Cut };
            return Some(Value { kind, ty, nullable: false, span });
        }
        self.convert(operand, ty, true).map(|value| Value { span, ..value })
    }

    /// The value of a select item that has a type after its name.
    pub(in crate::check) fn with_declared_type(
        &mut self,
        scope: &Scope,
        operand: &Expression,
        ty: &DataType,
        column: Option<&Name>,
    ) -> Option<Value> {
        let span = operand.span;
        let (operand, ty) = match native_sql(operand) {
            Some(sql) => {
                let ty = self.cast_type(ty)?;
                let kind = ValueKind::Native(sql.to_owned());
                (self.counted(Value { kind, ty: without_length(ty), nullable: true, span })?, ty)
            }
            None => self.value(scope, operand).zip(self.cast_type(ty))?,
        };
        self.warn_of_lost_offset(&operand, ty);
        self.fit(operand, ty, true, column).map(|value| Value { span, ..value })
    }

    /// A row version is only ever stored or cast as its eight bytes.
    pub(in crate::check) fn cast_type(&mut self, written: &DataType) -> Option<SqlType> {
        let ty = self.accept(written.resolve(CAST_LENGTH))?;
        // A view's row version must stay one, or a watermark on it would miss open transactions' rows.
        Some(if ty == SqlType::RowVersion && self.definition.is_none() { SqlType::Binary(8) } else { ty })
    }

    /// A conversion that has a style, or that `tries`.
    pub(super) fn styled(
        &mut self,
        value: Value,
        ty: SqlType,
        style: Option<&Expression>,
        tries: bool,
        span: Span,
    ) -> Option<Value> {
        let style = match style {
            Some(written) => self.accept(style_between(value.ty, ty, written))?,
            None => None,
        };
        self.warn_of_lost_offset(&value, ty);
        let is_plain = style.is_none() && (!tries || value.ty == ty);
        if is_plain || value.is_untyped_null() || conversion(value.ty, ty) == Conversion::Impossible {
            return self.written_cast(value, ty, span);
        }
        // A style needs text with a length, which the older types of text lack.
        let value = match value.ty {
            SqlType::Text | SqlType::NText => value.converted(SqlType::NVarChar(Length::Max), true),
            _ => value,
        };
        let (nullable, zoned) = (tries || value.nullable, self.loses_offset(&value, ty).then(|| value.clone()));
        let styled = Value { kind: ValueKind::Styled { value: Box::new(value), style, tries }, ty, nullable, span };
        match (zoned, style) {
            (Some(zoned), Some(style)) => self.in_local_style(styled, &zoned, style),
            (Some(zoned), None) => self.in_local_time(zoned, ty, true),
            (None, _) => Some(styled),
        }
    }

    /// Only SQL Server keeps more of a `datetimeoffset` than its instant. Elsewhere its local time is lost.
    pub(in crate::check) fn warn_of_lost_offset(&mut self, value: &Value, to: SqlType) {
        let has_offset = |ty| matches!(ty, SqlType::DateTimeOffset(_));
        let loses_offsets = |engine: &&Engine| match engine {
            Engine::SqlServer => false,
            Engine::DuckDb | Engine::Postgres | Engine::Trino => true,
        };
        if has_offset(value.ty)
            && !has_offset(to)
            && !self.loses_offset(value, to)
            && let Some(engine) = self.tables.config().engines.0.iter().find(loses_offsets)
        {
            let warning =
                Diagnostic::warning(value.span, format!("{engine} keeps no offsets, so it reads this value in UTC"));
            self.report(warning.help("to get the same result on every engine, store the local time as a `datetime2`"));
        }
    }
}

/// A `binary` keeps its length, since the side on which it is padded depends on what it is made from.
fn without_length(ty: SqlType) -> SqlType {
    match ty {
        SqlType::Char(_) | SqlType::VarChar(_) => SqlType::VarChar(Length::Max),
        SqlType::NChar(_) | SqlType::NVarChar(_) => SqlType::NVarChar(Length::Max),
        SqlType::VarBinary(_) => SqlType::VarBinary(Length::Max),
        _ => ty,
    }
}

fn native_sql(expression: &Expression) -> Option<&str> {
    let ExpressionKind::Call { name, arguments, clauses, .. } = &expression.kind else { return None };
    let [Expression { kind: ExpressionKind::String { text, .. }, .. }] = &arguments[..] else { return None };
    let is_bare = clauses.over.is_none() && clauses.distinct.is_none() && clauses.within_group.is_none();
    (name.name.is("native") && is_bare).then_some(text)
}

/// Returns the style of a conversion, or `None` where the style changes nothing.
fn style_between(from: SqlType, to: SqlType, written: &Expression) -> Result<Option<&'static Style>, Diagnostic> {
    let error = |message: String| Diagnostic::error(written.span, message);
    let (sign, unsigned) = match &written.kind {
        ExpressionKind::Unary(UnaryOperator::Minus, operand) => ("-", &operand.kind),
        kind => ("", kind),
    };
    let ExpressionKind::Number(digits) = unsigned else {
        return Err(
            error("a style must be a number that is written out".to_owned()).help("write one such as 112 or 120")
        );
    };
    let Some(styles) = Style::between(from, to) else { return Ok(None) };
    let digits = format!("{sign}{digits}");
    let number = digits.parse::<i32>().ok();
    let Some(style) = styles.iter().find(|style| Some(style.number.into()) == number) else {
        let help = match styles {
            [] => "leave the style out, or use `native(...)`".to_owned(),
            _ => format!("write one of {}, or use `native(...)`", listed(styles.iter().map(|style| style.number))),
        };
        let error = error(format!("style {digits} is not supported from `{from}` to `{to}`"));
        // SQL Server writes a number in style 0 under any style that it lacks.
        let is_plain = number == Some(0) || from.is_number() && number.is_some();
        return if is_plain { Ok(None) } else { Err(error.help(help)) };
    };
    match &style.layout {
        Layout::Date(layout)
            if (from == SqlType::Date && layout.date.is_empty())
                || (from.family() == Family::Time && layout.time.is_empty()) =>
        {
            Err(error(format!("style {digits} shows nothing that a `{from}` has"))
                .help("pick another, or cast the value to `datetime2`"))
        }
        _ => Ok(Some(style)),
    }
}
