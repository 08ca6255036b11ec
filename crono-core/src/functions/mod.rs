//! The functions of Crono SQL: one entry each, with its types and its form on every engine.

pub(crate) mod date_text;
mod forms;
mod parts;
mod reference;
mod returns;
mod styles;
mod table {
    pub mod aggregates;
    mod arguments;
    pub mod choices;
    pub mod clock;
    pub mod date_arithmetic;
    pub mod date_building;
    pub mod date_parts;
    pub mod formats;
    pub mod internal;
    pub mod numbers;
    pub mod session;
    pub mod text_editing;
    pub mod text_reading;
    pub mod windows;
}
mod unsupported;

use std::ops::RangeInclusive;

use crate::model::{Name, SqlType};
pub(crate) use forms::{Form, PerEngine, Texts, When};
pub(crate) use parts::{DatePart, Unit};
pub use reference::reference;
pub(crate) use returns::{JOINED_TEXT, Returns, concatenation, outgrows, text_type};
pub(crate) use styles::{DateStyle, Layout, Style};
pub(crate) use table::internal;
pub(crate) use unsupported::is_unsupported;

/// Each heading of the manual's page of functions, with the lists that it shows.
static TOPICS: &[(&str, &[&[Function]])] = &[
    ("The clock", &[table::clock::CLOCK]),
    (
        "Dates and times",
        &[table::date_arithmetic::DATE_ARITHMETIC, table::date_parts::DATE_PARTS, table::date_building::DATE_BUILDING],
    ),
    ("Text", &[table::text_editing::TEXT_EDITING, table::text_reading::TEXT_READING]),
    ("Formats and JSON", &[table::formats::FORMATS]),
    ("Numbers", &[table::numbers::NUMBERS]),
    ("NULL and choices", &[table::choices::CHOICES]),
    ("Conversions and the rest", &[table::choices::CONVERSIONS]),
    ("The session", &[table::session::SESSION]),
    ("Aggregates", &[table::aggregates::AGGREGATES]),
    ("Window functions", &[table::windows::WINDOWS]),
];

#[derive(Debug)]
pub struct Function {
    pub name: &'static str,
    /// What a call has between its parentheses.
    parameters: &'static str,
    pub(crate) description: &'static str,
    /// The last one repeats.
    takes: &'static [Takes],
    pub(crate) arguments: RangeInclusive<usize>,
    pub(crate) kind: Kind,
    pub(crate) returns: Returns,
    pub(crate) nulls: Nulls,
    /// The first that fits a call is used.
    special: &'static [Form],
    usual: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Scalar,
    /// Equal arguments need not give equal results.
    Volatile,
    /// Takes `DISTINCT` or `OVER`.
    Aggregate,
    /// Takes `WITHIN GROUP`.
    OrderedAggregate,
    /// Needs an `OVER` with an order, and takes no frame.
    Window,
    /// Needs an `OVER` with an order.
    FramedWindow,
    /// Needs `WITHIN GROUP` and an `OVER` with no order. The checker writes it with other window functions.
    Percentile,
    /// The checker writes it with other expressions, so no engine needs a form for it.
    Shorthand(Shorthand),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shorthand {
    If,
    Choose,
    Greatest,
    Least,
    Divide,
    Margin,
    Markup,
    ZeroIfNull,
    NullIfZero,
    EmptyIfNull,
    NullIfEmpty,
    ConcatWithSeparator,
    CountDistinct,
    GroupingId,
    Native,
    /// The grammar reads it, since it has a type among its arguments.
    Conversion,
}

/// What an argument must be, and what it is converted to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Takes {
    Anything,
    /// Anything, but `text`, `ntext` and `image` become the `(max)` types.
    Countable,
    Comparable,
    /// Comparable, and no `bit`.
    Sortable,
    Type(SqlType),
    /// Other values become text.
    Text,
    TextOrBinary,
    /// A string written out, and one of these if there are any.
    Word(&'static [&'static str]),
    /// The narrower types widen to `int`, `money` and `float`. Text and `bit` become `float`.
    Number,
    /// The narrower numbers widen to `int`, `money` and `float`. Text and `bit` are refused.
    Summable,
    /// Digits of a second, written out.
    Precision,
    /// A date or a time. Text becomes this type, and a number counts days.
    Moment(SqlType),
    /// A date part that passes this test.
    Part(Unit),
    /// Converted to the first argument's type.
    LikeFirst,
    /// Converted to the type that all the arguments share.
    Alike,
    /// Compared with the first argument.
    Compared,
}

/// When a result can be NULL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Nulls {
    Never,
    IfAny,
    IfAll,
    Possible,
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Function {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        TOPICS.iter().flat_map(|(_, lists)| lists.iter().copied().flatten())
    }

    pub fn named(name: &Name) -> Option<&'static Self> {
        Self::all().find(|function| name.is(function.name))
    }

    pub(crate) fn reads_clock(name: &str) -> bool {
        table::clock::CLOCK.iter().any(|function| function.name == name)
    }

    /// Whether its result may differ between two runs that give it the same arguments.
    pub(crate) fn varies_by_run(&self) -> bool {
        self.kind == Kind::Volatile || Self::reads_clock(self.name) || table::session::SESSION.contains(self)
    }

    /// How a call is written.
    pub fn signature(&self) -> String {
        format!("{}({})", self.name, self.parameters)
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self.kind, Kind::Aggregate | Kind::OrderedAggregate)
    }

    pub(crate) fn takes(&self, position: usize) -> Takes {
        self.takes.get(position).or(self.takes.last()).copied().unwrap_or(Takes::Anything)
    }
}

/// Starts an entry of the table: a scalar function that is NULL if any argument is.
const fn function(name: &'static str, parameters: &'static str, description: &'static str) -> Function {
    Function {
        name,
        parameters,
        description,
        takes: &[],
        arguments: 0..=0,
        kind: Kind::Scalar,
        returns: returns::FIRST,
        nulls: Nulls::IfAny,
        special: &[],
        usual: Form::missing(When::Always),
    }
}

impl Function {
    const fn typed(self, takes: &'static [Takes], returns: Returns) -> Self {
        Self { takes, arguments: takes.len()..=takes.len(), returns, ..self }
    }

    const fn counting(self, arguments: RangeInclusive<usize>) -> Self {
        Self { arguments, ..self }
    }

    const fn of_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    const fn shorthand(self, shorthand: Shorthand) -> Self {
        self.of_kind(Kind::Shorthand(shorthand))
    }

    const fn null(self, nulls: Nulls) -> Self {
        Self { nulls, ..self }
    }

    const fn written(self, texts: Texts) -> Self {
        self.usually(Form::new(When::Always, texts))
    }

    const fn usually(self, usual: Form) -> Self {
        Self { usual, ..self }
    }

    const fn except(self, special: &'static [Form]) -> Self {
        Self { special, ..self }
    }
}
