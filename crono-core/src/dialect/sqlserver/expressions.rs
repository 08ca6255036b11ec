//! Values in T-SQL. Crono SQL means what T-SQL means, so little is translated.

use super::{SQL_SERVER as SQL, SqlServer};
use crate::dialect::writer::{Fragment, Like, ValueSyntax};
use crate::functions::Style;
use crate::model::{Engine, Family, Name, SqlType};
use crate::typed::{Arithmetic, Literal, greatest_in_bytes};

impl ValueSyntax for SqlServer {
    fn engine(&self) -> Engine {
        Engine::SqlServer
    }

    fn literal(&self, literal: &Literal, ty: SqlType) -> String {
        match literal {
            Literal::Null => "NULL".to_owned(),
            Literal::Number(digits) if ty == SqlType::Money => format!("CAST({digits} AS money)"),
            // Babelfish would read these as a decimal and as a `bigint`.
            Literal::Number(digits)
                if ty == SqlType::Float || ty.family() == Family::Decimal && !digits.contains('.') =>
            {
                format!("CAST({digits} AS {})", self.cast_type(ty))
            }
            Literal::Number(digits) => digits.clone(),
            Literal::Text(text) => SQL.text(text, ty),
            Literal::DatePart(part) => part.name.to_owned(),
            Literal::Binary(digits) => format!("0x{digits}"),
            Literal::Moment(moment) => {
                let (date, time) = (moment.date_text(), moment.time_text());
                let text = match ty {
                    SqlType::Date => date,
                    SqlType::Time(_) => time,
                    SqlType::DateTimeOffset(_) => format!("{date}T{time}{}", moment.offset_text()),
                    _ => format!("{date}T{time}"),
                };
                format!("CAST('{text}' AS {ty})")
            }
        }
    }

    /// `numeric` is the same type on SQL Server. Babelfish neither rounds nor checks a cast to `decimal`.
    fn cast_type(&self, ty: SqlType) -> String {
        match ty {
            SqlType::Decimal { precision, scale } => format!("numeric({precision},{scale})"),
            _ => ty.to_string(),
        }
    }

    /// The longer forms say what SQL Server's plain cast does, which Babelfish's does not.
    fn convert(&self, value: Fragment, from: SqlType, to: SqlType, explicit: bool) -> Fragment {
        let ty = self.cast_type(to);
        Fragment::atom(match (from, to.family()) {
            // Babelfish has no cast from `bit` to a float.
            (SqlType::Bit, Family::Float) => format!("CAST(CAST({value} AS int) AS {ty})"),
            // Left to itself, Babelfish converts the other side to `bit`.
            (SqlType::Bit, _) if to.is_number() => format!("CAST({value} AS {ty})"),
            _ if !explicit => return value,
            (SqlType::Money | SqlType::SmallMoney, Family::Integer) => {
                format!("CAST(CAST({value} AS numeric(19,0)) AS {ty})")
            }
            (SqlType::Money | SqlType::SmallMoney, Family::Text) => {
                format!("CAST(CAST({value} AS numeric(19,2)) AS {ty})")
            }
            (SqlType::DateTime, Family::Text) => format!("CONVERT({ty}, {value}, 0)"),
            (SqlType::SmallDateTime, Family::Text) => format!("CONVERT({ty}, CAST({value} AS datetime), 0)"),
            _ => format!("CAST({value} AS {ty})"),
        })
    }

    /// T-SQL cannot raise an error inside a query, so the message is converted to a number, which fails
    /// and shows it. Where the value fits, the message is repeated no times, and empty text converts to 0.
    fn require_fit(&self, value: Fragment, from: SqlType, (to, size): (SqlType, u16), message: &str) -> Fragment {
        let (operand, cut) = (value.operand(), format!("CAST({value} AS {to})"));
        let zero_unless = |is_cut: String| zero_or_failure(message, &is_cut);
        Fragment::atom(match from.family() {
            // The cast counts as the collation does. A `CASE` would add a level to those of the value, and ten is the limit.
            Family::Text => {
                let zero = zero_unless(format!("SIGN(ABS(LEN({value}) - LEN({cut})))"));
                format!("LEFT({value}, {size} + {zero})")
            }
            Family::Binary => {
                let zero = zero_unless(format!("CASE WHEN {operand} <> {cut} THEN 1 ELSE 0 END"));
                format!("SUBSTRING({value}, 1, {size} + {zero})")
            }
            _ => {
                let is_cut =
                    format!("CASE WHEN {operand} NOT BETWEEN 0 AND {} THEN 1 ELSE 0 END", greatest_in_bytes(size));
                format!("CAST({operand} + {} AS {from})", zero_unless(is_cut))
            }
        })
    }

    /// A code page has `?` or a similar letter for a character that it lacks, and only a binary collation tells those apart.
    fn require_characters(&self, value: Fragment, probe: Fragment, to: SqlType) -> Fragment {
        let exact = |text: &str| format!("CAST({text} AS nvarchar(max)) COLLATE Latin1_General_BIN2");
        let (before, after) = (exact(&probe.to_string()), exact(&format!("CAST({probe} AS varchar(max))")));
        let message = format!("'A value has a character that its declared type {to} cannot hold. Declare it nvarchar'");
        let zero = zero_or_failure(&message, &format!("CASE WHEN {before} <> {after} THEN 1 ELSE 0 END"));
        Fragment::atom(format!("LEFT({value}, 1073741823 + {zero})"))
    }

    fn refuses_long_assignments(&self) -> bool {
        true
    }

    fn styled(&self, value: Fragment, from: SqlType, to: SqlType, style: Option<&Style>, tries: bool) -> Fragment {
        let (prefix, ty) = (if tries { "TRY_" } else { "" }, self.cast_type(to));
        // As in `convert`, and Babelfish ignores the style of a `smalldatetime`.
        let value = match (from, to.family(), style) {
            (SqlType::Money | SqlType::SmallMoney, Family::Integer, None) => format!("CAST({value} AS numeric(19,0))"),
            (SqlType::Money | SqlType::SmallMoney, Family::Text, None) => format!("CAST({value} AS numeric(19,2))"),
            (SqlType::SmallDateTime, Family::Text, Some(_)) => format!("CAST({value} AS datetime)"),
            _ => value.to_string(),
        };
        Fragment::atom(match style {
            Some(style) => format!("{prefix}CONVERT({ty}, {value}, {})", style.number),
            None => format!("{prefix}CAST({value} AS {ty})"),
        })
    }

    fn foreign(&self, sql: &str, ty: SqlType) -> String {
        format!("CAST({sql} AS {})", self.cast_type(ty))
    }

    fn collate(&self, value: Fragment, collation: &Name) -> Fragment {
        Fragment::infix(&Fragment::atom(value.operand()), "COLLATE", &Fragment::atom(collation.to_string()))
    }

    fn like(&self, like: &Like) -> String {
        let escape = like.escape.map(|escape| {
            let (literal, ty) = Literal::text(&escape.to_string(), false);
            format!(" ESCAPE {}", self.literal(&literal, ty))
        });
        let not = if like.negated { "NOT " } else { "" };
        format!("{} {not}LIKE {}{}", like.value.operand(), like.pattern.operand(), escape.unwrap_or_default())
    }

    fn null(&self, ty: SqlType, explicit: bool) -> String {
        if explicit { format!("CAST(NULL AS {ty})") } else { "NULL".to_owned() }
    }

    fn complement(&self, value: Fragment, ty: SqlType) -> Fragment {
        match ty {
            // Babelfish's `tinyint` has sixteen bits.
            SqlType::TinyInt => Fragment::atom(format!("CAST(255 - {} AS tinyint)", value.operand())),
            _ => Fragment::prefixed("~", &value),
        }
    }

    fn arithmetic(
        &self,
        (left, _): (Fragment, SqlType),
        operator: Arithmetic,
        (right, _): (Fragment, SqlType),
        ty: SqlType,
    ) -> Fragment {
        // Babelfish has no operators for `bit`.
        if ty == SqlType::Bit {
            return Fragment::atom(format!(
                "CAST(CAST({left} AS int) {} CAST({right} AS int) AS bit)",
                operator.symbol()
            ));
        }
        Fragment::infix(&left, operator.symbol(), &right)
    }

    fn whole_text(&self, value: Fragment, _: SqlType) -> Fragment {
        value
    }

    fn concatenate(&self, left: Fragment, right: Fragment) -> Fragment {
        Fragment::infix(&left, "+", &right)
    }

    fn stored(&self, value: Fragment, _: SqlType) -> Fragment {
        value
    }
}

/// Returns SQL that is 0 where `fails` is 0, and that fails with the message where it is 1.
fn zero_or_failure(message: &str, fails: &str) -> String {
    format!("CAST(REPLICATE({message}, {fails}) AS int)")
}
