//! Values on DuckDB, with the meaning that they have on SQL Server.

mod decimals;
mod patterns;

use super::conversions::{cast, convert, in_range, styled};
use super::{DUCKDB as SQL, DuckDb};
use crate::dialect::writer::{Fragment, Like, ValueSyntax};
use crate::functions::Style;
use crate::model::{Engine, Family, Length, Name, SqlType};
use crate::typed::{Arithmetic, Literal, greatest_in_bytes};

impl ValueSyntax for DuckDb {
    fn engine(&self) -> Engine {
        Engine::DuckDb
    }

    fn literal(&self, literal: &Literal, ty: SqlType) -> String {
        match literal {
            Literal::Null => cast("NULL", ty),
            Literal::Number(digits) if ty == SqlType::Int => digits.clone(),
            // As text, since DuckDB reads a long constant as a float.
            Literal::Number(digits) => cast(format!("'{digits}'"), ty),
            Literal::Text(text) => SQL.text(text, ty),
            Literal::DatePart(part) => format!("'{}'", part.name),
            Literal::Binary(digits) => format!("unhex('{digits}')"),
            Literal::Moment(moment) => {
                let (date, time) = (moment.date_text(), moment.time_text());
                let (text, read_as) = match ty {
                    SqlType::Date => return format!("DATE '{date}'"),
                    SqlType::Time(_) => (format!("TIME '{time}'"), SqlType::Time(7)),
                    SqlType::DateTimeOffset(_) => {
                        (format!("TIMESTAMPTZ '{date} {time}{}'", moment.offset_text()), SqlType::DateTimeOffset(7))
                    }
                    _ => (format!("TIMESTAMP '{date} {time}'"), SqlType::DateTime2(7)),
                };
                let is_exact = !time.contains('.') && (ty != SqlType::SmallDateTime || time.ends_with(":00"));
                if is_exact { text } else { convert(Fragment::atom(text), read_as, ty).to_string() }
            }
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
        Fragment::atom(format!("CASE WHEN {} THEN error({message}) ELSE {value} END", is_too_long(&value, from, size)))
    }

    fn marked_misfit(&self, value: Fragment, from: SqlType, to: SqlType, message: &str) -> Option<Fragment> {
        let Length::Of(size) = to.length()? else { return None };
        let (is_too_long, mark) = (is_too_long(&value, from, size), mark(message, to));
        Some(Fragment::atom(format!("CASE WHEN {is_too_long} THEN {mark} ELSE {} END", convert(value, from, to))))
    }

    fn refusal_of_mark(&self, column: &str, ty: SqlType, message: &str) -> Option<String> {
        Some(format!("CASE WHEN {column} = {} THEN error({message}) END", mark(message, ty)))
    }

    /// DuckDB's columns have no length.
    fn refuses_long_assignments(&self) -> bool {
        false
    }

    fn styled(&self, value: Fragment, from: SqlType, to: SqlType, style: Option<&Style>, tries: bool) -> Fragment {
        styled(value, from, to, style, tries)
    }

    fn foreign(&self, sql: &str, ty: SqlType) -> String {
        let stored = SQL.stored_type(ty);
        let value = Fragment::atom(cast(sql, ty));
        if stored == ty { value.operand() } else { convert(value, stored, ty).operand() }
    }

    fn collate(&self, value: Fragment, _: &Name) -> Fragment {
        value
    }

    fn like(&self, like: &Like) -> String {
        patterns::like(like)
    }

    fn null(&self, ty: SqlType, _: bool) -> String {
        cast("NULL", ty)
    }

    fn complement(&self, value: Fragment, ty: SqlType) -> Fragment {
        Fragment::prefixed(if ty == SqlType::Bit { "NOT " } else { "~" }, &value)
    }

    fn arithmetic(
        &self,
        left: (Fragment, SqlType),
        operator: Arithmetic,
        right: (Fragment, SqlType),
        ty: SqlType,
    ) -> Fragment {
        let infix = |symbol| Fragment::infix(&left.0, symbol, &right.0);
        match (ty.family(), operator) {
            (Family::Money | Family::Decimal, _) => {
                Fragment::atom(in_range(cast(decimals::exact(&left, operator, &right, ty), ty), ty))
            }
            (Family::Date, _) if right.1 == SqlType::Int => {
                let days = Fragment::atom(format!("to_days({})", right.0));
                Fragment::atom(in_range(Fragment::infix(&left.0, operator.symbol(), &days).to_string(), ty))
            }
            (Family::Date, _) => {
                let shift = format!(
                    "{} {} ({} - TIMESTAMP '1900-01-01')",
                    left.0.operand(),
                    operator.symbol(),
                    right.0.operand()
                );
                convert(Fragment::atom(format!("({shift})")), SqlType::DateTime2(7), ty)
            }
            (Family::Bit, Arithmetic::BitXor) => infix("<>"),
            (Family::Bit, _) => {
                let [left, right] = [&left.0, &right.0].map(|side| cast(side, SqlType::Int));
                Fragment::atom(format!("({left} {} {right} = 1)", operator.symbol()))
            }
            (Family::Integer, Arithmetic::BitXor) => Fragment::atom(format!("xor({}, {})", left.0, right.0)),
            (Family::Integer, Arithmetic::Divide) => infix("//"),
            (Family::Float, Arithmetic::Divide) => {
                Fragment::infix(&left.0, "/", &Fragment::atom(format!("crono_nonzero({})", right.0)))
            }
            _ => infix(operator.symbol()),
        }
    }

    fn whole_text(&self, value: Fragment, _: SqlType) -> Fragment {
        value
    }

    fn concatenate(&self, left: Fragment, right: Fragment) -> Fragment {
        Fragment::infix(&left, "||", &right)
    }

    /// DuckDB's floats overflow to infinity, where SQL Server's fail.
    fn stored(&self, value: Fragment, ty: SqlType) -> Fragment {
        if ty.family() == Family::Float && !value.is_atom() {
            Fragment::atom(format!("crono_finite({value})"))
        } else {
            value
        }
    }
}

/// Trailing spaces and trailing zero bytes do not count.
fn is_too_long(value: &Fragment, ty: SqlType, size: u16) -> String {
    match ty.family() {
        Family::Text => format!("length(rtrim({value}, ' ')) > {size}"),
        Family::Binary => format!("length(rtrim(hex({value}), '0')) > {}", 2 * u32::from(size)),
        _ => format!("CAST({value} AS BIGINT) NOT BETWEEN 0 AND {}", greatest_in_bytes(size)),
    }
}

fn mark(message: &str, ty: SqlType) -> String {
    if ty.is_text() { message.to_owned() } else { format!("encode({message})") }
}
