//! Values on Trino, with the meaning that they have on SQL Server.

use super::conversions::{cast, convert, in_range, styled};
use super::{TRINO as SQL, Trino};
use crate::dialect::common::arithmetic::remainder_may_overflow;
use crate::dialect::writer::{Fragment, Like, ValueSyntax};
use crate::functions::Style;
use crate::model::{Engine, Family, Name, SqlType};
use crate::typed::{Arithmetic, Literal, Moment, greatest_in_bytes};

impl ValueSyntax for Trino {
    fn engine(&self) -> Engine {
        Engine::Trino
    }

    fn literal(&self, literal: &Literal, ty: SqlType) -> String {
        match literal {
            Literal::Null => cast("NULL", ty),
            Literal::Number(digits) if SQL.stored_type(ty) == SqlType::Int => digits.clone(),
            Literal::Number(digits) => cast(format!("'{digits}'"), ty),
            Literal::Text(text) => SQL.text(text, ty),
            Literal::DatePart(part) => format!("'{}'", part.name),
            Literal::Binary(digits) => format!("X'{digits}'"),
            Literal::Moment(moment) => moment_literal(moment, ty),
        }
    }

    fn cast_type(&self, ty: SqlType) -> String {
        SQL.type_name(ty)
    }

    fn convert(&self, value: Fragment, from: SqlType, to: SqlType, _: bool) -> Fragment {
        convert(value, from, to)
    }

    fn require_fit(&self, value: Fragment, from: SqlType, (_, size): (SqlType, u16), message: &str) -> Fragment {
        Fragment::atom(match from.family() {
            Family::Text => format!("crono_text_within({value}, {size}, {message})"),
            Family::Binary => format!("crono_bytes_within({value}, {size}, {message})"),
            _ => format!("crono_number_within({value}, {}, {message})", greatest_in_bytes(size)),
        })
    }

    fn require_characters(&self, value: Fragment, _: Fragment, _: SqlType) -> Fragment {
        value
    }

    fn refuses_long_assignments(&self) -> bool {
        false
    }

    fn styled(&self, value: Fragment, from: SqlType, to: SqlType, style: Option<&Style>, tries: bool) -> Fragment {
        styled(value, from, to, style, tries)
    }

    fn foreign(&self, sql: &str, ty: SqlType) -> String {
        convert(Fragment::atom(cast(sql, ty)), SQL.stored_type(ty), ty).operand()
    }

    fn collate(&self, value: Fragment, _: &Name) -> Fragment {
        value
    }

    /// Trino's own `LIKE` knows no `[a-c]`, and counts trailing spaces where T-SQL's may not.
    fn like(&self, like: &Like) -> String {
        let (Like { value, pattern, escape, .. }, not) = (like, if like.negated { "NOT " } else { "" });
        if like.is_standard() {
            return format!("{} {not}LIKE {}", value.operand(), pattern.operand());
        }
        let escape = SQL.text(&escape.map(String::from).unwrap_or_default(), SqlType::LONG_TEXT);
        let padding = if like.is_unicode { "" } else { " *" };
        format!(r"{not}regexp_like({value}, '(?s)\A' || crono_pattern({pattern}, {escape}) || '{padding}\z')")
    }

    fn null(&self, ty: SqlType, _: bool) -> String {
        cast("NULL", ty)
    }

    fn complement(&self, value: Fragment, ty: SqlType) -> Fragment {
        match ty {
            SqlType::Bit => Fragment::prefixed("NOT ", &value),
            SqlType::TinyInt => Fragment::infix(&Fragment::atom("255".to_owned()), "-", &value),
            _ => Fragment::atom(cast(format!("bitwise_not({value})"), ty)),
        }
    }

    fn arithmetic(
        &self,
        left: (Fragment, SqlType),
        operator: Arithmetic,
        right: (Fragment, SqlType),
        ty: SqlType,
    ) -> Fragment {
        let infix = |symbol| Fragment::infix(&left.0, symbol, &right.0);
        let bitwise = |name: &str| {
            let [left, right] = [&left.0, &right.0].map(|side| cast(side, SqlType::BigInt));
            cast(format!("bitwise_{name}({left}, {right})"), ty)
        };
        Fragment::atom(match (ty.family(), operator) {
            (_, Arithmetic::BitAnd) => bitwise("and"),
            (_, Arithmetic::BitOr) => bitwise("or"),
            (_, Arithmetic::BitXor) => bitwise("xor"),
            (Family::Money | Family::Decimal, _) => in_range(cast(exact(&left, operator, &right, ty), ty), ty),
            (Family::Date, _) => {
                let shift = match right.1 {
                    SqlType::Int => format!("CAST({} AS bigint) * 86400000000", right.0),
                    _ => format!("(crono_microseconds({}) - 59926608000000000)", right.0),
                };
                let moved = format!("crono_timestamp(crono_microseconds({}) {} {shift})", left.0, operator.symbol());
                return convert(Fragment::atom(moved), SqlType::DateTime2(7), ty);
            }
            (Family::Float, Arithmetic::Divide) => {
                return Fragment::infix(&left.0, "/", &Fragment::atom(format!("crono_nonzero({})", right.0)));
            }
            (Family::Integer, _) if SQL.stored_type(ty) != ty => in_range(infix(operator.symbol()).to_string(), ty),
            (Family::Integer, _) if remainder_may_overflow(operator, &right.0, ty) => {
                format!("crono_remainder({}, {})", left.0, right.0)
            }
            _ => return infix(operator.symbol()),
        })
    }

    fn whole_text(&self, value: Fragment, _: SqlType) -> Fragment {
        value
    }

    fn concatenate(&self, left: Fragment, right: Fragment) -> Fragment {
        Fragment::infix(&left, "||", &right)
    }

    /// Trino's floats overflow to infinity, where SQL Server's fail.
    fn stored(&self, value: Fragment, ty: SqlType) -> Fragment {
        match ty.family() {
            Family::Float if !value.is_atom() => Fragment::atom(format!("crono_finite({value})")),
            _ => value,
        }
    }
}

/// Trino would round a seventh digit, where the other engines drop it.
fn moment_literal(moment: &Moment, ty: SqlType) -> String {
    let (date, time) = (moment.date_text(), moment.time.format("%H:%M:%S%.6f").to_string());
    let (text, read_as) = match ty {
        SqlType::Date => return format!("DATE '{date}'"),
        SqlType::Time(_) => (format!("TIME '{time}'"), SqlType::Time(7)),
        SqlType::DateTimeOffset(_) => (
            format!("at_timezone(TIMESTAMP '{date} {time} {}', 'UTC')", moment.offset_text()),
            SqlType::DateTimeOffset(7),
        ),
        _ => (format!("TIMESTAMP '{date} {time}'"), SqlType::DateTime2(7)),
    };
    let is_exact = time.ends_with(if ty == SqlType::SmallDateTime { ":00.000000" } else { ".000000" });
    if is_exact { text } else { convert(Fragment::atom(text), read_as, ty).to_string() }
}

/// Returns a decimal result, or its text, with every digit that its type keeps. Trino never shortens a scale to make
/// room for a product, and gives a quotient no more decimals than its operands have.
fn exact(left: &(Fragment, SqlType), operator: Arithmetic, right: &(Fragment, SqlType), ty: SqlType) -> String {
    let digits = |ty: SqlType| ty.digits().unwrap_or((38, 0));
    let [(left_precision, left_scale), (right_precision, right_scale), (_, scale)] = [left.1, right.1, ty].map(digits);
    let [left, right] = [left, right].map(|(value, ty)| {
        let (precision, scale) = digits(*ty);
        cast(value, SqlType::Decimal { precision, scale })
    });
    let power = |exponent: u8| format!("DECIMAL '1{}'", "0".repeat(exponent.into()));
    match operator {
        Arithmetic::Divide => {
            let (up, down) =
                ((scale + right_scale).saturating_sub(left_scale), left_scale.saturating_sub(scale + right_scale));
            // No constant has more than 38 digits.
            let dividend = format!("crono_unscaled({left}) * {} * {}", power(up / 2), power(up - up / 2));
            let quotient = format!("crono_quotient({dividend}, crono_unscaled({right}) * {})", power(down));
            format!("CAST({quotient} AS varchar) || 'e-{scale}'")
        }
        Arithmetic::Multiply if left_precision + right_precision > 38 && left_scale + right_scale > scale => {
            format!(
                "crono_long_product(crono_unscaled({left}), crono_unscaled({right})) || 'e-{}'",
                left_scale + right_scale
            )
        }
        _ => format!("{left} {} {right}", operator.symbol()),
    }
}
