//! `format` on the engines that lack it, for the usual patterns of .NET under `en-US`.

use crate::check::Checker;
use crate::check::formula::internal_call;
use crate::diagnostic::Span;
use crate::functions::internal;
use crate::model::{Engine, Family, Length, SqlType};
use crate::typed::{Literal, Value, ValueKind};

/// A run of one letter that has a meaning, or else text that stands for itself.
enum Piece {
    Field(char, usize),
    Text(String),
}

#[derive(Default)]
struct NumberPattern {
    before: String,
    after: String,
    least_whole: usize,
    least_decimals: usize,
    most_decimals: usize,
    has_thousands: bool,
    is_percent: bool,
    /// A negative amount of money stands in parentheses.
    is_money: bool,
}

impl Checker<'_> {
    pub(super) fn formatted(&mut self, arguments: &[Value], engine: Engine, span: Span) -> Option<Value> {
        let text = |value: &Value| {
            if let ValueKind::Literal(Literal::Text(text)) = &value.kind { Some(text.clone()) } else { None }
        };
        let is_english =
            arguments.get(2).is_none_or(|culture| text(culture).is_some_and(|it| it.eq_ignore_ascii_case("en-US")));
        let (value, pattern) = (arguments.first()?, text(arguments.get(1)?).filter(|_| is_english));
        let pattern = pattern.as_deref();
        if let Some(formula) = pattern.and_then(|it| exact_formula(it, value.ty)) {
            return self.by_formula(&formula, &[("x", value)], span);
        }
        if let Some(pattern) = pattern.filter(|_| value.ty.is_number()).and_then(|it| number_pattern(it, value.ty)) {
            return self.formatted_number(value, &pattern, span);
        }
        let Some(formula) = pattern.filter(|_| !value.ty.is_number()).and_then(|it| date_formula(it, value.ty)) else {
            return self.cannot_compute(
                engine,
                "this call of `format`",
                "docs/expressions.md lists its patterns",
                span,
            );
        };
        self.warn_of_lost_offset(value, SqlType::INSTANT);
        let instant = self.convert(value.clone(), SqlType::INSTANT, true)?;
        self.by_formula(&formula, &[("x", &instant)], span)
    }

    fn formatted_number(&mut self, value: &Value, pattern: &NumberPattern, span: Span) -> Option<Value> {
        let wide = SqlType::Decimal { precision: 34, scale: 16 };
        let exact = match value.ty {
            SqlType::Float => internal_call(&internal::FIFTEEN_DIGITS, vec![value.clone()], wide, span),
            SqlType::Real => internal_call(&internal::SEVEN_DIGITS, vec![value.clone()], wide, span),
            _ => value.clone().converted(
                value.ty.digits().map_or(wide, |(precision, scale)| SqlType::Decimal { precision, scale }),
                true,
            ),
        };
        let rounding = format!(
            "cast(x{} AS decimal(38, {}))",
            if pattern.is_percent { " * 100" } else { "" },
            pattern.most_decimals
        );
        let rounded = self.by_formula(&rounding, &[("x", &exact)], span)?;
        let digits = self.by_formula("cast(abs(x) AS varchar(50))", &[("x", &rounded)], span)?;
        let [whole, decimals] = [pattern.least_whole, pattern.least_decimals].map(Value::integer);
        let arguments = vec![digits, whole, decimals, Value::text(if pattern.has_thousands { "," } else { "" })];
        let number = internal_call(&internal::LAID_OUT, arguments, SqlType::NVarChar(Length::Of(400)), span);
        let ([before, after], [opening, closing]) = (
            [&pattern.before, &pattern.after].map(|text| quoted(text)),
            if pattern.is_money { ["(", ")"] } else { ["-", ""] },
        );
        let formula = format!("iif(x < 0, '{opening}', '') + {before} + t + {after} + iif(x < 0, '{closing}', '')");
        self.by_formula(&formula, &[("x", &rounded), ("t", &number)], span)
    }
}

fn quoted(text: &str) -> String {
    format!("N'{}'", text.replace('\'', "''"))
}

/// Returns None for a pattern with an open quote.
fn pieces(pattern: &str, fields: &str) -> Option<Vec<Piece>> {
    let (mut pieces, mut letters) = (Vec::new(), pattern.chars().peekable());
    while let Some(letter) = letters.next() {
        pieces.push(match letter {
            '\\' => Piece::Text(letters.next()?.into()),
            '\'' | '"' => {
                let text: String = std::iter::from_fn(|| letters.next_if(|next| *next != letter)).collect();
                letters.next().filter(|_| !text.contains('\\')).map(|_| Piece::Text(text))?
            }
            _ if fields.contains(letter) => {
                Piece::Field(letter, 1 + std::iter::from_fn(|| letters.next_if_eq(&letter)).count())
            }
            _ => Piece::Text(letter.into()),
        });
    }
    Some(pieces)
}

/// Returns the formula that writes a date and time `x`, or None if the pattern is not one of the usual.
fn date_formula(pattern: &str, ty: SqlType) -> Option<String> {
    let is_span = ty.family() == Family::Time;
    let custom = match pattern {
        // A `time` takes only its own fields, and each other character needs a backslash or quotes.
        _ if is_span => pattern,
        "d" => "M/d/yyyy",
        "D" => "dddd, MMMM d, yyyy",
        "f" => "dddd, MMMM d, yyyy h:mm tt",
        "F" => "dddd, MMMM d, yyyy h:mm:ss tt",
        "g" => "M/d/yyyy h:mm tt",
        "G" => "M/d/yyyy h:mm:ss tt",
        "m" | "M" => "MMMM d",
        "s" => "yyyy-MM-ddTHH:mm:ss",
        "t" => "h:mm tt",
        "T" => "h:mm:ss tt",
        "y" | "Y" => "MMMM yyyy",
        _ => pattern,
    };
    let fields = if is_span { "hmsf%dFHMytgzK:.,-/ " } else { "yMdHhmsft%FgzK" };
    let pieces =
        pieces(custom.strip_prefix('%').unwrap_or(custom), fields).filter(|_| (2..200).contains(&custom.len()))?;
    let padded = |number: &str, width: usize| match width {
        1 => number.to_owned(),
        _ => format!("right(concat('{}', {number}), {width})", "0".repeat(width)),
    };
    let part = |piece: Piece| {
        Some(match piece {
            Piece::Text(_) if is_span && !custom.contains(['\\', '\'', '"']) => return None,
            Piece::Text(text) => quoted(&text),
            Piece::Field('m', count) => padded("datepart(minute, x)", count.min(2)),
            Piece::Field('s', count) => padded("datepart(second, x)", count.min(2)),
            Piece::Field('f', count @ ..=7) => {
                format!("left({} + '0', {count})", padded("datepart(microsecond, x)", 6))
            }
            Piece::Field('h', count) if is_span => padded("datepart(hour, x)", count.min(2)),
            Piece::Field(..) if is_span => return None,
            Piece::Field('H', count) => padded("datepart(hour, x)", count.min(2)),
            Piece::Field('h', count) => padded("(datepart(hour, x) + 11) % 12 + 1", count.min(2)),
            Piece::Field('t', count) => format!("left(iif(datepart(hour, x) < 12, 'AM', 'PM'), {count})"),
            Piece::Field('y', count @ ..=2) => padded("year(x) % 100", count),
            Piece::Field('y', count @ 4..) => padded("year(x)", count),
            Piece::Field('M', count @ ..=2) => padded("month(x)", count),
            Piece::Field('d', count @ ..=2) => padded("day(x)", count),
            Piece::Field('M', count) => format!("left(datename(month, x), {})", if count == 3 { 3 } else { 9 }),
            Piece::Field('d', count) => format!("left(datename(weekday, x), {})", if count == 3 { 3 } else { 9 }),
            Piece::Field(..) => return None,
        })
    };
    let parts: Vec<String> = pieces.into_iter().map(part).collect::<Option<_>>()?;
    Some(format!("CASE WHEN x IS NOT NULL THEN concat(N'', {}) END", parts.join(", ")))
}

/// Returns the formula for the patterns that show every digit of an exact number `x`.
fn exact_formula(pattern: &str, ty: SqlType) -> Option<String> {
    match (pattern.split_at_checked(1)?, ty.family()) {
        (("G" | "g", ""), Family::Integer | Family::Decimal) => Some("cast(x AS nvarchar(50))".to_owned()),
        ((letter @ ("X" | "x"), least), Family::Integer)
            if least.len() <= 2 && least.bytes().all(|it| it.is_ascii_digit()) =>
        {
            let digits = "ltrim(convert(varchar(16), cast(x AS varbinary(8)), 2), '0')";
            let (least, case) = (least.parse().unwrap_or(1).max(1), if letter == "X" { "upper" } else { "lower" });
            Some(format!("{case}(replicate('0', greatest({least} - len({digits}), 0)) + {digits})"))
        }
        _ => None,
    }
}

/// Returns None if the pattern is not one of the usual.
fn number_pattern(pattern: &str, ty: SqlType) -> Option<NumberPattern> {
    let digits =
        pattern.get(1..).filter(|digits| digits.len() <= 2 && digits.bytes().all(|byte| byte.is_ascii_digit()));
    let (Some(letter), Some(digits)) = (pattern.chars().next().filter(char::is_ascii_alphabetic), digits) else {
        return custom_number_pattern(pattern);
    };
    let decimals = digits.parse().unwrap_or(2);
    let fixed =
        NumberPattern { least_whole: 1, least_decimals: decimals, most_decimals: decimals, ..NumberPattern::default() };
    Some(match letter.to_ascii_uppercase() {
        'D' if ty.family() == Family::Integer => {
            NumberPattern { least_whole: digits.parse().unwrap_or(1).max(1), ..NumberPattern::default() }
        }
        _ if decimals > 14 => return None,
        'F' => fixed,
        'N' => NumberPattern { has_thousands: true, ..fixed },
        'C' => NumberPattern { has_thousands: true, is_money: true, before: "$".to_owned(), ..fixed },
        'P' => NumberPattern { has_thousands: true, is_percent: true, after: "%".to_owned(), ..fixed },
        _ => return None,
    })
}

/// The digits must stand together, between any two texts.
fn custom_number_pattern(pattern: &str) -> Option<NumberPattern> {
    let (mut found, mut number) = (NumberPattern::default(), String::new());
    for piece in pieces(pattern, "0#,.%;Ee‰").filter(|_| pattern.len() < 100 && !pattern.starts_with(['\'', '"']))? {
        let text = match piece {
            Piece::Field(letter @ ('0' | '#' | ',' | '.'), count) if found.after.is_empty() => {
                number += &letter.to_string().repeat(count);
                continue;
            }
            Piece::Field('%', 1) if !std::mem::replace(&mut found.is_percent, true) => "%".to_owned(),
            Piece::Field(..) => return None,
            Piece::Text(text) => text,
        };
        *if number.is_empty() { &mut found.before } else { &mut found.after } += &text;
    }
    let (whole, fraction) = number.split_once('.').unwrap_or((&number, ""));
    let is_usual = number.contains(['0', '#'])
        && !whole.starts_with(',')
        && !whole.ends_with(',')
        && !fraction.contains([',', '.']);
    Some(NumberPattern {
        least_whole: whole.replace(',', "").trim_start_matches('#').len(),
        least_decimals: fraction.trim_end_matches('#').len(),
        most_decimals: Some(fraction.len()).filter(|&decimals| decimals <= 14 && is_usual)?,
        has_thousands: whole.contains(','),
        ..found
    })
}
