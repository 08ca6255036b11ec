//! SQL Server's rules for the collation of a value that is made from several texts.

use super::{Value, ValueKind};
use crate::diagnostic::Span;
use crate::model::{Folding, Name};

/// In each variant, None stands for the database's default collation, whose name is not known.
#[derive(Clone, Debug, PartialEq)]
pub enum Collation {
    /// A constant, a variable or a value that is not text has this collation, which gives way to any other.
    Coercible,
    OfColumn(Option<Name>),
    /// One that is written with `COLLATE`, and so wins over a column's.
    Written(Option<Name>),
    Conflict(Conflict),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Conflict {
    pub first: Name,
    pub second: Option<Name>,
    /// Whether both are written, so that no further `COLLATE` settles it.
    pub is_written: bool,
    pub span: Span,
}

impl Collation {
    pub fn of(value: &Value) -> Self {
        match &value.kind {
            _ if !value.ty.is_text() => Self::Coercible,
            // A query's column that has neither may be made from constants.
            ValueKind::Column(column) if column.collation.is_none() && column.origin.is_none() => Self::Coercible,
            ValueKind::Column(column) => Self::OfColumn(column.collation.clone()),
            ValueKind::Collate(_, name) => {
                Self::Written(Some(name.clone()).filter(|name| !name.is("database_default")))
            }
            ValueKind::SetCall(call) => Self::shared_by(&call.arguments),
            ValueKind::DeclaredCall { .. } => Self::Coercible,
            ValueKind::Call { function, arguments } if function.name == "isnull" => {
                let mut collations = arguments.iter().map(Self::of);
                collations.find(|collation| *collation != Self::Coercible).unwrap_or(Self::Coercible)
            }
            ValueKind::Case { branches, otherwise } => {
                Self::shared_by(branches.iter().map(|(_, result)| result).chain(otherwise.as_deref()))
            }
            ValueKind::Switch { branches, otherwise, .. } => {
                Self::shared_by(branches.iter().map(|(_, result)| result).chain(otherwise.as_deref()))
            }
            ValueKind::Subquery(query) => {
                Self::shared_by(query.selects().into_iter().filter_map(|select| Some(&select.items.first()?.value)))
            }
            _ => Self::shared_by(value.operands()),
        }
    }

    pub fn shared_by<'a>(values: impl IntoIterator<Item = &'a Value>) -> Self {
        values.into_iter().fold(Self::Coercible, |shared, value| shared.beside(Self::of(value), value.span))
    }

    /// Returns how an engine that compares exactly must fold these values, where they are texts that meet. With no
    /// `default`, only a `COLLATE` in the load counts, and the collations of stored columns do not.
    pub fn folding(values: &[&Value], default: Option<&Name>) -> Option<Folding> {
        if values.is_empty() || values.iter().any(|value| !value.ty.is_text()) {
            return None;
        }
        let shared = Self::shared_by(values.iter().copied());
        let is_stored = |part: &Value| matches!(&part.kind, ValueKind::Column(column) if column.origin.is_some() && column.collation.is_some());
        let counts = default.is_some()
            || matches!(shared, Self::Written(_))
            || values.iter().all(|value| value.find(&is_stored).is_none());
        let of = |name: &Name| Folding::of(name, values.iter().any(|value| value.ty.is_unicode()));
        shared.name().filter(|_| counts).as_ref().and_then(of).or_else(|| of(default?))
    }

    /// The name, unless it is the database's default. Of a conflict it is the first.
    pub fn name(self) -> Option<Name> {
        match self {
            Self::Coercible => None,
            Self::OfColumn(name) | Self::Written(name) => name,
            Self::Conflict(conflict) => Some(conflict.first),
        }
    }

    fn beside(self, other: Self, span: Span) -> Self {
        let is_written = matches!(self, Self::Written(_));
        match (self, other) {
            (Self::Written(first), Self::Written(second)) | (Self::OfColumn(first), Self::OfColumn(second))
                if first != second =>
            {
                let mut names = first.into_iter().chain(second);
                let conflict = names.next().map(|first| Conflict { first, second: names.next(), is_written, span });
                conflict.map_or(Self::Coercible, Self::Conflict)
            }
            // A third collation shows that a conflict with the default is certain.
            (
                Self::Conflict(conflict @ Conflict { second: None, is_written: false, .. }),
                Self::OfColumn(Some(name)),
            ) if name != conflict.first => Self::Conflict(Conflict { second: Some(name), span, ..conflict }),
            (first, second) if second.rank() > first.rank() => second,
            (first, _) => first,
        }
    }

    fn rank(&self) -> u8 {
        match self {
            Self::Coercible => 0,
            Self::OfColumn(_) => 1,
            Self::Conflict(Conflict { is_written: false, .. }) => 2,
            Self::Written(_) => 3,
            Self::Conflict(_) => 4,
        }
    }
}
