//! Values on PostgreSQL, with the meaning that they have on SQL Server.

mod patterns;

use chrono::Timelike;

use super::conversions::{Conversion, cast, convert, held_to, padded};
use super::{POSTGRES as SQL, Postgres};
use crate::dialect::common::arithmetic::remainder_may_overflow;
use crate::dialect::writer::{Fragment, Like, ValueSyntax};
use crate::functions::Style;
use crate::model::{Engine, Family, Name, SqlType};
use crate::typed::{Arithmetic, Literal, Moment, greatest_in_bytes};

impl ValueSyntax for Postgres {
    fn engine(&self) -> Engine {
        Engine::Postgres
    }

    fn literal(&self, literal: &Literal, ty: SqlType) -> String {
        match literal {
            Literal::Null => cast("NULL", ty),
            Literal::Number(digits) if ty == SqlType::Int => digits.clone(),
            Literal::Number(digits) => cast(digits, ty),
            Literal::Text(text) => SQL.text(text, ty),
            Literal::DatePart(part) => format!("'{}'", part.name),
            Literal::Binary(digits) => format!("decode('{digits}', 'hex')"),
            Literal::Moment(moment) => moment_literal(moment, ty),
        }
    }

    fn cast_type(&self, ty: SqlType) -> String {
        SQL.type_name(ty)
    }

    fn convert(&self, value: Fragment, from: SqlType, to: SqlType, _: bool) -> Fragment {
        convert(value, from, to)
    }

    fn require_characters(&self, value: Fragment, _: Fragment, _: SqlType) -> Fragment {
        value
    }

    fn require_fit(&self, value: Fragment, from: SqlType, (_, size): (SqlType, u16), message: &str) -> Fragment {
        Fragment::atom(match from.family() {
            // A column that the snapshot calls text may be of a type that only a cast makes text of.
            Family::Text => format!("pg_temp.crono_uncut_text(CAST({value} AS text), {size}, {message})"),
            Family::Binary => format!("pg_temp.crono_uncut_bytes({value}, {size}, {message})"),
            _ => format!("pg_temp.crono_uncut_integer({value}, {}, {message})", greatest_in_bytes(size)),
        })
    }

    /// PostgreSQL's binary columns have no length.
    fn refuses_long_assignments(&self) -> bool {
        false
    }

    fn styled(&self, value: Fragment, from: SqlType, to: SqlType, style: Option<&Style>, tries: bool) -> Fragment {
        let conversion = Conversion { from, to, tries };
        match style {
            Some(style) => conversion.in_style(value, style),
            None => conversion.of(value),
        }
    }

    fn foreign(&self, sql: &str, ty: SqlType) -> String {
        let (value, stored) = (Fragment::atom(cast(sql, ty)), SQL.stored_type(ty));
        if stored == ty { value.operand() } else { convert(value, stored, ty).operand() }
    }

    fn collate(&self, value: Fragment, collation: &Name) -> Fragment {
        let default = Fragment::atom("\"default\"".to_owned());
        if collation.is("database_default") { Fragment::infix(&value, "COLLATE", &default) } else { value }
    }

    fn like(&self, like: &Like) -> String {
        patterns::like(like)
    }

    fn null(&self, ty: SqlType, _: bool) -> String {
        cast("NULL", ty)
    }

    fn complement(&self, value: Fragment, ty: SqlType) -> Fragment {
        match ty {
            SqlType::Bit => Fragment::prefixed("NOT ", &value),
            SqlType::TinyInt => Fragment::atom(cast(format!("255 - {}", value.operand()), ty)),
            _ => Fragment::prefixed("~", &value),
        }
    }

    fn arithmetic(
        &self,
        (left, _): (Fragment, SqlType),
        operator: Arithmetic,
        (right, right_type): (Fragment, SqlType),
        ty: SqlType,
    ) -> Fragment {
        let symbol = if operator == Arithmetic::BitXor { "#" } else { operator.symbol() };
        // `1 / 0` is the usual way to fail on purpose, which must wait for a row to take its branch.
        let divides = matches!(operator, Arithmetic::Divide | Arithmetic::Remainder);
        let is_zero = divides && right.to_string() == "0";
        let right = if is_zero { Fragment::atom("pg_temp.crono_deferred(0)".to_owned()) } else { right };
        let plain = Fragment::infix(&left, symbol, &right);
        Fragment::atom(match (ty.family(), ty.digits()) {
            // PostgreSQL would round a quotient, at a scale of its own choice.
            (Family::Money | Family::Decimal, Some((_, scale))) if operator == Arithmetic::Divide => {
                let quotient = Fragment::atom(format!("div({left}, {} * 1e-{scale})", right.operand()));
                held_to(&Fragment::infix(&quotient, "*", &Fragment::atom(format!("1e-{scale}"))), ty)
            }
            (Family::Money | Family::Decimal, _) => held_to(&plain, ty),
            (Family::Integer, _) if ty == SqlType::TinyInt => held_to(&plain, ty),
            (Family::Integer, _) if remainder_may_overflow(operator, &right, ty) => {
                format!("pg_temp.crono_remainder({left}, {right})")
            }
            (Family::Bit, _) => {
                cast(format!("{} {symbol} {}", cast(left, SqlType::Int), cast(right, SqlType::Int)), ty)
            }
            (Family::Date, _) => {
                let (shift, exact) = match right_type {
                    SqlType::Int => (format!("{} * INTERVAL '1 day'", right.operand()), SqlType::Date),
                    _ => (format!("({} - TIMESTAMP '1900-01-01')", right.operand()), SqlType::INSTANT),
                };
                let sum = format!("({} {symbol} {shift})", left.operand());
                // Whole days need no more rounding than a date does.
                Conversion { from: exact, to: ty, tries: false }.rounded(sum)
            }
            _ => return plain,
        })
    }

    fn whole_text(&self, value: Fragment, ty: SqlType) -> Fragment {
        padded(value, ty)
    }

    fn concatenate(&self, left: Fragment, right: Fragment) -> Fragment {
        Fragment::infix(&left, "||", &right)
    }

    /// PostgreSQL's arithmetic fails where SQL Server's does.
    fn stored(&self, value: Fragment, _: SqlType) -> Fragment {
        value
    }
}

fn moment_literal(moment: &Moment, ty: SqlType) -> String {
    // PostgreSQL would round a seventh digit, and so take the last instant of 9999 into the next year.
    let (date, time) =
        (moment.date_text(), moment.time_text().chars().take("00:00:00.000000".len()).collect::<String>());
    let (text, read_as) = match ty {
        SqlType::Date => return format!("DATE '{date}'"),
        SqlType::Time(_) => (format!("TIME '{time}'"), SqlType::Time(7)),
        SqlType::DateTimeOffset(_) => {
            (format!("TIMESTAMPTZ '{date} {time}{}'", moment.offset_text()), SqlType::DateTimeOffset(7))
        }
        _ => (format!("TIMESTAMP '{date} {time}'"), SqlType::DateTime2(7)),
    };
    let is_exact = moment.time.nanosecond() == 0 && (ty != SqlType::SmallDateTime || moment.time.second() == 0);
    if is_exact { text } else { convert(Fragment::atom(text), read_as, ty).to_string() }
}
