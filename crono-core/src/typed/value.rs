//! Typed values and conditions.

mod window;

use super::{Collation, Literal, Query, Sort};
use crate::diagnostic::Span;
use crate::functions::{Function, Style};
pub use crate::model::Comparison;
use crate::model::{Name, SqlType, TableName};
pub use window::*;

#[derive(Clone, Debug)]
pub struct Value {
    pub kind: ValueKind,
    pub ty: SqlType,
    pub nullable: bool,
    pub span: Span,
}

/// Values are equal if they compute the same, wherever they are written.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.ty == other.ty && self.kind == other.kind
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum ValueKind {
    Literal(Literal),
    Variable(Name),
    Column(ColumnReference),
    /// To the value's own type. SQL Server makes an implicit one by itself.
    Convert {
        value: Box<Value>,
        explicit: bool,
        overflow: Overflow,
    },
    Negate(Box<Value>),
    Complement(Box<Value>),
    /// The operands have the result's type, but for decimals, which keep their own digits, and the
    /// whole days added to a date.
    Arithmetic {
        left: Box<Value>,
        operator: Arithmetic,
        right: Box<Value>,
    },
    Concatenate(Box<Value>, Box<Value>),
    Case {
        branches: Vec<(Condition, Value)>,
        otherwise: Option<Box<Value>>,
    },
    /// `CASE subject WHEN ...`.
    Switch {
        subject: Box<Value>,
        branches: Vec<(Value, Value)>,
        otherwise: Option<Box<Value>>,
    },
    Call {
        function: &'static Function,
        arguments: Vec<Value>,
    },
    SetCall(Box<SetCall>),
    /// Of a function that the snapshot declares.
    DeclaredCall {
        name: TableName,
        arguments: Vec<Value>,
    },
    /// A `convert` to the value's own type that has a style, or gives NULL where it fails.
    Styled {
        value: Box<Value>,
        style: Option<&'static Style>,
        tries: bool,
    },
    Collate(Box<Value>, Name),
    /// An engine's own SQL.
    Native(String),
    Subquery(Box<Query>),
    /// `ROW_NUMBER` or `RANK`, as the shorthands need them.
    Numbering {
        partition: Vec<Value>,
        order: Vec<Sort>,
        with_ties: bool,
    },
}

/// What a conversion does with a value that is longer than its text or binary type.
#[derive(Clone, Debug, PartialEq)]
pub enum Overflow {
    /// The value is cut, as `cast` does it.
    Cut,
    /// The statement fails, and its error names the column. Only text becomes text in this way, and only
    /// bytes or an integer become bytes.
    Refused { column: Option<Name> },
    /// The same in a branch of a `MERGE`, where only a row that takes the branch may fail.
    RefusedIfWritten { column: Name },
}

#[derive(Clone, Debug, PartialEq)]
pub struct ColumnReference {
    /// The source's alias, which is unique in the whole load.
    pub source: Name,
    pub name: Name,
    /// The stored table that the value comes from unchanged.
    pub origin: Option<TableName>,
    pub collation: Option<Name>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    Exists(Box<Query>),
    InQuery {
        value: Value,
        query: Box<Query>,
        negated: bool,
    },
    /// Equal, or both NULL.
    NullSafeEqual(Value, Value),
    Compare {
        left: Value,
        operator: Comparison,
        right: Value,
    },
    And(Vec<Condition>),
    Or(Vec<Condition>),
    Not(Box<Condition>),
    IsNull {
        value: Value,
        negated: bool,
    },
    Between {
        value: Value,
        low: Value,
        high: Value,
        negated: bool,
    },
    InList {
        value: Value,
        list: Vec<Value>,
        negated: bool,
    },
    Like {
        value: Value,
        pattern: Value,
        escape: Option<char>,
        negated: bool,
    },
    /// No transaction of the database that is still open could write a lower row version.
    Settled {
        row_version: Value,
        counter: VersionCounter,
    },
}

/// The database that hands out a column's row versions. Each database counts by itself.
#[derive(Clone, Debug, PartialEq)]
pub enum VersionCounter {
    /// A database of the warehouse's server, or None for the one that the load connects to.
    Database(Option<Name>),
    /// The database of the source with this name.
    Source(Name),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    BitAnd,
    BitOr,
    BitXor,
}

impl Value {
    pub fn integer(number: usize) -> Self {
        let kind = ValueKind::Literal(Literal::Number(number.to_string()));
        Self { kind, ty: SqlType::Int, nullable: false, span: Span::default() }
    }

    /// Returns a column of the source called `alias`, which may be NULL.
    pub fn column(alias: &Name, name: &Name, ty: SqlType) -> Self {
        let reference = ColumnReference { source: alias.clone(), name: name.clone(), origin: None, collation: None };
        Self { kind: ValueKind::Column(reference), ty, nullable: true, span: Span::default() }
    }

    /// Returns the aggregate that counts rows.
    pub fn row_count() -> Option<Self> {
        let kind =
            ValueKind::Call { function: Function::named(&Name::new("count"))?, arguments: vec![Self::integer(1)] };
        Some(Self { kind, ..Self::integer(0) })
    }

    pub fn null(ty: SqlType) -> Self {
        let null = Self { kind: ValueKind::Literal(Literal::Null), nullable: true, ..Self::integer(0) };
        null.converted(ty, true)
    }

    /// Whether it is a NULL written out, in any type.
    pub fn is_null(&self) -> bool {
        if let ValueKind::Convert { value, .. } = &self.kind { value.is_null() } else { self.is_untyped_null() }
    }

    /// Each row's number in its partition, from 1. With ties, equal rows share the first's.
    pub fn numbering(partition: Vec<Value>, order: Vec<Sort>, with_ties: bool) -> Self {
        let kind = ValueKind::Numbering { partition, order, with_ties };
        Self { kind, ty: SqlType::BigInt, nullable: false, span: Span::default() }
    }

    pub fn text(text: &str) -> Self {
        let (literal, ty) = Literal::text(text, false);
        Self { kind: ValueKind::Literal(literal), ty, nullable: false, span: Span::default() }
    }

    /// The number, if this is an integer written out.
    pub fn whole_number(&self) -> Option<i64> {
        match &self.kind {
            ValueKind::Literal(Literal::Number(digits)) => digits.parse().ok(),
            ValueKind::Negate(value) => value.whole_number()?.checked_neg(),
            ValueKind::Convert { value, explicit: false, .. } => value.whole_number(),
            _ => None,
        }
    }

    /// Whether a collation could take other text for equal to this. Only a constant can be known to have no letter.
    pub fn may_have_letters(&self) -> bool {
        match &self.kind {
            ValueKind::Literal(Literal::Text(text)) => text.chars().any(char::is_alphabetic),
            ValueKind::Concatenate(left, right) => left.may_have_letters() || right.may_have_letters(),
            ValueKind::Call { function, arguments } if matches!(function.name, "char" | "nchar") => {
                arguments.first().and_then(Self::whole_number).is_none_or(|code| code >= 65 && code != 160)
            }
            _ => true,
        }
    }

    /// A bare `NULL`, which takes the type of whatever it stands beside.
    pub fn is_untyped_null(&self) -> bool {
        matches!(self.kind, ValueKind::Literal(Literal::Null))
    }

    /// This value as `ty`. The caller knows that the conversion is allowed.
    pub fn converted(self, ty: SqlType, explicit: bool) -> Value {
        if self.ty == ty && !(explicit && self.is_untyped_null()) {
            return self;
        }
        Value {
            ty,
            nullable: self.nullable,
            span: self.span,
            kind: ValueKind::Convert { value: Box::new(self), explicit, overflow: Overflow::Cut },
        }
    }

    /// Has its conversion written out, for a place where SQL Server would not make it.
    pub fn made_explicit(mut self) -> Value {
        if let ValueKind::Convert { explicit, .. } = &mut self.kind {
            *explicit = true;
        }
        self
    }

    /// The collation of a text value, unless it is the database's default.
    pub fn collation(&self) -> Option<Name> {
        Collation::of(self).name()
    }
}

impl Arithmetic {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
            Self::BitAnd => "&",
            Self::BitOr => "|",
            Self::BitXor => "^",
        }
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, Self::BitAnd | Self::BitOr | Self::BitXor)
    }
}
