//! The types that SQL Server gives to calls. Each rule sees the arguments after their conversion.

use crate::model::{Family, Length, SqlType};
use crate::typed::Value;

#[derive(Clone, Copy, Debug)]
pub enum Returns {
    Type(SqlType),
    /// A rule works the type out from the arguments. The text is its wording in the reference.
    Rule(&'static str, fn(&[Value]) -> Option<SqlType>),
}

impl Returns {
    pub fn of(self, arguments: &[Value]) -> Option<SqlType> {
        match self {
            Self::Type(ty) => Some(ty),
            Self::Rule(_, rule) => rule(arguments),
        }
    }
}

pub const INT: Returns = Returns::Type(SqlType::Int);
pub const BIGINT: Returns = Returns::Type(SqlType::BigInt);
pub const FLOAT: Returns = Returns::Type(SqlType::Float);
pub const DATE: Returns = Returns::Type(SqlType::Date);
pub const DATETIME: Returns = Returns::Type(SqlType::DateTime);

pub const FIRST: Returns = Returns::Rule("as the value", first);
pub const LAST: Returns = Returns::Rule("as the date", |arguments| Some(arguments.last()?.ty));
pub const COMMON: Returns = Returns::Rule("the values' common type", first);
pub const QUOTIENT: Returns = Returns::Rule("as `/` gives", |_| None);
pub const WRITTEN: Returns = Returns::Rule("the type written", |_| None);

pub const SUM: Returns = Returns::Rule("as the value; a decimal has 38 digits", |arguments| widest(arguments, 0));
pub const AVERAGE: Returns =
    Returns::Rule("as the value; a decimal has 38 digits, 6 or more after the point", |arguments| widest(arguments, 6));
pub const ANGLE: Returns = Returns::Rule("as the value; a decimal is `decimal(38,18)`", |arguments| {
    first(arguments)
        .map(|ty| if ty.family() == Family::Decimal { SqlType::Decimal { precision: 38, scale: 18 } } else { ty })
});
pub const WHOLE: Returns =
    Returns::Rule("as the value; a decimal has no fraction", |arguments| match first(arguments)? {
        SqlType::Decimal { precision, .. } => Some(SqlType::Decimal { precision, scale: 0 }),
        ty => Some(ty),
    });

pub const SIGN: Returns =
    Returns::Rule("as the value; a decimal has room for 1", |arguments| match first(arguments)? {
        SqlType::Decimal { precision, scale } if precision == scale => {
            Some(SqlType::Decimal { precision: scale.min(37) + 1, scale: scale.min(37) })
        }
        ty => Some(ty),
    });

pub const POSITION: Returns = Returns::Rule("`int`; `bigint` for `(max)`", |arguments| {
    let searched = arguments.get(1).or(arguments.first())?;
    let is_long = matches!(
        searched.ty,
        SqlType::VarChar(Length::Max) | SqlType::NVarChar(Length::Max) | SqlType::VarBinary(Length::Max)
    );
    Some(if is_long { SqlType::BigInt } else { SqlType::Int })
});

pub const SAME_TEXT: Returns =
    Returns::Rule("text of the same length", |arguments| Some(varying(first(arguments)?, first(arguments)?.length()?)));
pub const CUT_TEXT: Returns = Returns::Rule("text, no longer than a constant `length`", |arguments| {
    let ty = first(arguments)?;
    let wanted = arguments.last()?.whole_number().and_then(|length| u16::try_from(length.max(1)).ok());
    Some(match (ty.length()?, wanted) {
        (Length::Of(length), Some(wanted)) => varying(ty, Length::Of(length.min(wanted))),
        (length, _) => varying(ty, length),
    })
});
pub const LONG_TEXT: Returns = Returns::Rule("text of 8,000 bytes, or `(max)` as the value", |arguments| {
    let length = if first(arguments)?.length()? == Length::Max { None } else { Some(usize::MAX) };
    Some(sized(arguments.iter().any(|argument| argument.ty.is_unicode()), length))
});
pub const REPEATED_TEXT: Returns =
    Returns::Rule("text of the length that a constant `count` gives, or else of 8,000 bytes", |arguments| {
        let [text, count] = arguments else { return None };
        let Length::Of(length) = text.ty.length()? else { return Some(varying(text.ty, Length::Max)) };
        let total = match count.whole_number().map(usize::try_from) {
            None => usize::MAX,
            Some(Ok(count @ 1..)) => count.saturating_mul(length.into()),
            // SQL Server gives two bytes to a text that is repeated no times.
            Some(_) => 2 - usize::from(text.ty.is_unicode()),
        };
        Some(sized(text.ty.is_unicode(), Some(total)))
    });
pub const STUFFED_TEXT: Returns =
    Returns::Rule("text of the length that constant positions leave, or else of 8,000 bytes", |arguments| {
        let [text, start, removed, new] = arguments else { return None };
        let is_unicode = text.ty.is_unicode() || new.ty.is_unicode();
        let (Length::Of(length), Length::Of(added)) = (text.ty.length()?, new.ty.length()?) else {
            return Some(sized(is_unicode, (text.ty.length()? != Length::Max).then_some(usize::MAX)));
        };
        let (length, places) = (i64::from(length), start.whole_number().zip(removed.whole_number()));
        let left = places.filter(|(start, _)| *start <= length).map(|(start, removed)| {
            usize::try_from(length - removed.min(length - start.max(1) + 1) + i64::from(added)).unwrap_or(usize::MAX)
        });
        Some(sized(is_unicode, left.or(Some(usize::MAX))))
    });
pub const JOINED_TEXT: Returns = Returns::Rule("text of the lengths' sum", |arguments| {
    Some(concatenation(arguments.iter().filter(|part| !part.is_null() || part.ty != SqlType::VarChar(Length::Of(1)))))
});
pub const SPACES: Returns = Returns::Rule("`varchar`", |arguments| {
    let count = arguments.first()?.whole_number().map(|count| usize::try_from(count).unwrap_or(0));
    Some(sized(false, count.or(Some(usize::MAX))))
});
pub const NUMBER_TEXT: Returns = Returns::Rule("`varchar` of that length", |arguments| {
    let length = arguments.get(1).map_or(Some(10), Value::whole_number).and_then(|length| usize::try_from(length).ok());
    Some(sized(false, length.or(Some(usize::MAX))))
});

pub const TIME_OF_PRECISION: Returns =
    Returns::Rule("`time(precision)`", |arguments| precision(arguments).map(SqlType::Time));
pub const DATETIME2_OF_PRECISION: Returns =
    Returns::Rule("`datetime2(precision)`", |arguments| precision(arguments).map(SqlType::DateTime2));
pub const WITH_OFFSET: Returns =
    Returns::Rule("`datetimeoffset`", |arguments| first(arguments)?.second_digits().map(SqlType::DateTimeOffset));

fn first(arguments: &[Value]) -> Option<SqlType> {
    Some(arguments.first()?.ty)
}

fn precision(arguments: &[Value]) -> Option<u8> {
    u8::try_from(arguments.last()?.whole_number()?).ok()
}

fn widest(arguments: &[Value], least_scale: u8) -> Option<SqlType> {
    match first(arguments)? {
        SqlType::Decimal { scale, .. } => Some(SqlType::Decimal { precision: 38, scale: scale.max(least_scale) }),
        ty => Some(ty),
    }
}

fn varying(like: SqlType, length: Length) -> SqlType {
    match like.family() {
        Family::Binary => SqlType::VarBinary(length),
        _ if like.is_unicode() => SqlType::NVarChar(length),
        _ => SqlType::VarChar(length),
    }
}

/// Text of at most 8,000 bytes, or `(max)` for no length.
fn sized(is_unicode: bool, length: Option<usize>) -> SqlType {
    let limit = if is_unicode { 4000 } else { 8000 };
    let length = length.map_or(Length::Max, |length| Length::Of(length.clamp(1, limit) as u16));
    if is_unicode { SqlType::NVarChar(length) } else { SqlType::VarChar(length) }
}

/// The type of these texts one after another.
pub fn concatenation<'a>(parts: impl IntoIterator<Item = &'a Value> + Clone) -> SqlType {
    let lengths = parts.clone().into_iter().map(|part| match part.ty.length() {
        Some(Length::Of(length)) => Some(usize::from(length)),
        _ => None,
    });
    sized(parts.into_iter().any(|part| part.ty.is_unicode()), lengths.sum())
}

/// Whether these parts, one after another, can be longer than `ty`.
pub fn outgrows<'a>(parts: impl IntoIterator<Item = &'a Value>, ty: SqlType) -> bool {
    let size = |ty: SqlType| match ty.length() {
        Some(Length::Of(length)) => Some(usize::from(length)),
        _ => None,
    };
    size(ty).is_some_and(|room| parts.into_iter().filter_map(|part| size(part.ty)).sum::<usize>() > room)
}

/// What a value becomes where a function takes text.
pub fn text_type(ty: SqlType) -> SqlType {
    SqlType::VarChar(Length::Of(match ty {
        SqlType::Text => return SqlType::VarChar(Length::Max),
        SqlType::NText | SqlType::Xml => return SqlType::LONG_TEXT,
        _ if ty.is_text() => return ty,
        _ if ty.family() == Family::Binary => return SqlType::VarChar(ty.length().unwrap_or(Length::Max)),
        SqlType::Bit => 1,
        SqlType::TinyInt => 4,
        SqlType::SmallInt => 6,
        SqlType::Int => 12,
        SqlType::BigInt => 24,
        SqlType::Real | SqlType::Float => 23,
        SqlType::Decimal { .. } => 41,
        _ => 40,
    }))
}
