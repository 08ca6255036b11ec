//! Walking a typed tree.

use super::{Condition, From, Literal, Query, SourceKind, Value, ValueKind};
use crate::functions::Kind;

impl Value {
    /// The values directly inside this one, without those of a subquery.
    pub fn operands(&self) -> Vec<&Value> {
        match &self.kind {
            ValueKind::Literal(_)
            | ValueKind::Variable(_)
            | ValueKind::Column(_)
            | ValueKind::Subquery(_)
            | ValueKind::Native(_) => Vec::new(),
            ValueKind::Convert { value, .. } | ValueKind::Negate(value) | ValueKind::Complement(value) => vec![value],
            ValueKind::Arithmetic { left, right, .. } | ValueKind::Concatenate(left, right) => vec![left, right],
            ValueKind::Case { branches, otherwise } => branches
                .iter()
                .flat_map(|(condition, result)| condition.operands().into_iter().chain([result]))
                .chain(otherwise.as_deref())
                .collect(),
            ValueKind::Switch { subject, branches, otherwise } => std::iter::once(&**subject)
                .chain(branches.iter().flat_map(|(candidate, result)| [candidate, result]))
                .chain(otherwise.as_deref())
                .collect(),
            ValueKind::Styled { value, .. } | ValueKind::Collate(value, _) => vec![value],
            ValueKind::SetCall(call) => call.operands(),
            ValueKind::Call { arguments, .. } | ValueKind::DeclaredCall { arguments, .. } => arguments.iter().collect(),
            ValueKind::Numbering { partition, order, .. } => {
                partition.iter().chain(order.iter().map(|sort| &sort.value)).collect()
            }
        }
    }

    /// The first value that passes `test`, among this one and all inside it but a subquery's.
    pub fn find(&self, test: &impl Fn(&Value) -> bool) -> Option<&Value> {
        if test(self) { Some(self) } else { self.operands().into_iter().find_map(|operand| operand.find(test)) }
    }

    /// The queries directly inside this value.
    pub fn subqueries(&self) -> Vec<&Query> {
        match &self.kind {
            ValueKind::Subquery(query) => vec![query],
            ValueKind::Case { branches, .. } => {
                branches.iter().flat_map(|(condition, _)| condition.subqueries()).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The values directly inside this one, with those of its subqueries.
    pub fn parts(&self) -> Vec<&Value> {
        self.operands().into_iter().chain(self.subqueries().into_iter().flat_map(Query::values)).collect()
    }

    /// Returns the number of parts in this value. A table counts as one, and so does each 64 bytes of a constant.
    pub fn size(&self) -> usize {
        let own = match &self.kind {
            ValueKind::Literal(Literal::Text(text) | Literal::Binary(text) | Literal::Number(text))
            | ValueKind::Native(text) => text.len() / 64,
            _ => self.subqueries().into_iter().map(Query::size).sum(),
        };
        1 + own + self.operands().into_iter().map(Self::size).sum::<usize>()
    }

    pub fn has_subquery(&self) -> bool {
        self.find(&|part| !part.subqueries().is_empty()).is_some()
    }

    /// Whether it is the same for every row.
    pub fn is_constant(&self) -> bool {
        let varies = |part: &Value| match &part.kind {
            ValueKind::Column(_) | ValueKind::Native(_) | ValueKind::SetCall(_) | ValueKind::Numbering { .. } => true,
            ValueKind::Call { function, .. } => function.kind != Kind::Scalar,
            _ => false,
        };
        self.find(&varies).is_none() && !self.has_subquery()
    }

    pub fn is_window(&self) -> bool {
        match &self.kind {
            ValueKind::SetCall(call) => call.window.is_some(),
            kind => matches!(kind, ValueKind::Numbering { .. }),
        }
    }

    pub fn is_aggregate(&self) -> bool {
        match &self.kind {
            ValueKind::SetCall(call) => call.window.is_none(),
            kind => matches!(kind, ValueKind::Call { function, .. } if function.is_aggregate()),
        }
    }
}

impl Condition {
    /// The values that this condition tests, however deep in `AND`, `OR` and `NOT`.
    pub fn operands(&self) -> Vec<&Value> {
        match self {
            Self::Exists(_) => Vec::new(),
            Self::InQuery { value, .. } => vec![value],
            Self::Compare { left, right, .. } | Self::NullSafeEqual(left, right) => vec![left, right],
            Self::And(conditions) | Self::Or(conditions) => conditions.iter().flat_map(Self::operands).collect(),
            Self::Not(condition) => condition.operands(),
            Self::IsNull { value, .. } | Self::Settled { row_version: value, .. } => vec![value],
            Self::Like { value, pattern, .. } => vec![value, pattern],
            Self::Between { value, low, high, .. } => vec![value, low, high],
            Self::InList { value, list, .. } => std::iter::once(value).chain(list).collect(),
        }
    }

    /// The queries of its `EXISTS` and `IN` tests.
    pub fn subqueries(&self) -> Vec<&Query> {
        match self {
            Self::Exists(query) | Self::InQuery { query, .. } => vec![query],
            Self::And(conditions) | Self::Or(conditions) => conditions.iter().flat_map(Self::subqueries).collect(),
            Self::Not(condition) => condition.subqueries(),
            _ => Vec::new(),
        }
    }

    fn values(&self) -> Vec<&Value> {
        self.operands().into_iter().chain(self.subqueries().into_iter().flat_map(Query::values)).collect()
    }
}

impl Query {
    pub fn size(&self) -> usize {
        let tables = self.selects().into_iter().flat_map(|select| &select.from).flat_map(From::sources).count();
        tables + self.values().into_iter().map(Value::size).sum::<usize>()
    }

    /// The outermost values of every clause that could use a column of an outer query.
    pub fn values(&self) -> Vec<&Value> {
        let mut values = Vec::new();
        for select in self.selects() {
            values.extend(select.items.iter().map(|item| &item.value).chain(&select.groups));
            values.extend(select.order.iter().map(|sort| &sort.value));
            values.extend(select.filter.iter().chain(&select.having).flat_map(Condition::values));
            values.extend(select.from.iter().flat_map(From::values));
        }
        values
    }
}

impl From {
    fn values(&self) -> Vec<&Value> {
        let conditions = self.joins.iter().flat_map(|join| &join.condition).flat_map(Condition::values);
        let sources = self.sources().flat_map(|source| match &source.kind {
            SourceKind::Derived(query) => query.values(),
            SourceKind::Values { rows, .. } => rows.iter().flatten().collect(),
            SourceKind::Call(call) => call.arguments.iter().collect(),
            SourceKind::Nested(from) => from.values(),
            SourceKind::Table(..) | SourceKind::Common(_) | SourceKind::Recursion(_) | SourceKind::Materialized(_) => {
                Vec::new()
            }
        });
        conditions.chain(sources).collect()
    }
}
