//! Walking a typed tree to change it.

use super::{Condition, From, Query, Select, SetCall, SourceKind, Value, ValueKind};

pub type Change<'a> = &'a mut dyn FnMut(&mut Select);

impl Value {
    /// The values directly inside this one, without those of a subquery.
    pub fn operands_mut(&mut self) -> Vec<&mut Value> {
        match &mut self.kind {
            ValueKind::Literal(_)
            | ValueKind::Variable(_)
            | ValueKind::Column(_)
            | ValueKind::Subquery(_)
            | ValueKind::Native(_) => Vec::new(),
            ValueKind::Convert { value, .. }
            | ValueKind::Negate(value)
            | ValueKind::Complement(value)
            | ValueKind::Styled { value, .. }
            | ValueKind::Collate(value, _) => vec![value],
            ValueKind::Arithmetic { left, right, .. } | ValueKind::Concatenate(left, right) => vec![left, right],
            ValueKind::Case { branches, otherwise } => (branches.iter_mut())
                .flat_map(|(condition, result)| condition.operands_mut().into_iter().chain([result]))
                .chain(otherwise.as_deref_mut())
                .collect(),
            ValueKind::Switch { subject, branches, otherwise } => std::iter::once(&mut **subject)
                .chain(branches.iter_mut().flat_map(|(candidate, result)| [candidate, result]))
                .chain(otherwise.as_deref_mut())
                .collect(),
            ValueKind::SetCall(call) => {
                let SetCall { arguments, order, window, .. } = &mut **call;
                let mut operands: Vec<&mut Value> = arguments.iter_mut().collect();
                if let Some(window) = window {
                    operands.extend(&mut window.partition);
                    operands.extend(window.order.iter_mut().flatten().map(|sort| &mut sort.value));
                }
                operands.extend(order.iter_mut().map(|sort| &mut sort.value));
                operands
            }
            ValueKind::Call { arguments, .. } | ValueKind::DeclaredCall { arguments, .. } => {
                arguments.iter_mut().collect()
            }
            ValueKind::Numbering { partition, order, .. } => {
                partition.iter_mut().chain(order.iter_mut().map(|sort| &mut sort.value)).collect()
            }
        }
    }
}

impl Condition {
    /// The values that this condition tests, however deep in `AND`, `OR` and `NOT`.
    pub fn operands_mut(&mut self) -> Vec<&mut Value> {
        match self {
            Self::Exists(_) => Vec::new(),
            Self::Compare { left, right, .. } | Self::NullSafeEqual(left, right) => vec![left, right],
            Self::And(conditions) | Self::Or(conditions) => {
                conditions.iter_mut().flat_map(Self::operands_mut).collect()
            }
            Self::Not(condition) => condition.operands_mut(),
            Self::InQuery { value, .. } | Self::IsNull { value, .. } | Self::Settled { row_version: value, .. } => {
                vec![value]
            }
            Self::Like { value, pattern, .. } => vec![value, pattern],
            Self::Between { value, low, high, .. } => vec![value, low, high],
            Self::InList { value, list, .. } => std::iter::once(value).chain(list).collect(),
        }
    }
}

impl Query {
    pub fn change_selects(&mut self, change: Change) {
        self.selects_mut().into_iter().for_each(|select| select.change_selects(change));
    }
}

impl Select {
    /// Changes each `SELECT` of the subqueries and derived tables in this one, and then this one.
    pub fn change_selects(&mut self, change: Change) {
        let (items, order) =
            (self.items.iter_mut().map(|it| &mut it.value), self.order.iter_mut().map(|it| &mut it.value));
        for value in items.chain(order).chain(&mut self.groups).chain(&mut self.skip).chain(&mut self.take) {
            value.change_selects(change);
        }
        self.filter.iter_mut().chain(&mut self.having).for_each(|condition| condition.change_selects(change));
        self.from.iter_mut().for_each(|from| from.change_selects(change));
        change(self);
    }
}

impl From {
    fn change_selects(&mut self, change: Change) {
        self.joins.iter_mut().flat_map(|join| &mut join.condition).for_each(|on| on.change_selects(change));
        for source in self.sources_mut() {
            match &mut source.kind {
                SourceKind::Derived(query) => query.change_selects(change),
                SourceKind::Nested(from) => from.change_selects(change),
                SourceKind::Values { rows, .. } => rows.iter_mut().flatten().for_each(|it| it.change_selects(change)),
                SourceKind::Call(call) => call.arguments.iter_mut().for_each(|it| it.change_selects(change)),
                SourceKind::Table(..)
                | SourceKind::Common(_)
                | SourceKind::Recursion(_)
                | SourceKind::Materialized(_) => {}
            }
        }
    }
}

impl Value {
    fn change_selects(&mut self, change: Change) {
        match &mut self.kind {
            ValueKind::Subquery(query) => query.change_selects(change),
            ValueKind::Case { branches, .. } => {
                branches.iter_mut().for_each(|(test, _)| test.change_own_queries(change))
            }
            _ => {}
        }
        self.operands_mut().into_iter().for_each(|operand| operand.change_selects(change));
    }
}

impl Condition {
    fn change_selects(&mut self, change: Change) {
        self.change_own_queries(change);
        self.operands_mut().into_iter().for_each(|operand| operand.change_selects(change));
    }

    fn change_own_queries(&mut self, change: Change) {
        match self {
            Self::Exists(query) | Self::InQuery { query, .. } => query.change_selects(change),
            Self::And(parts) | Self::Or(parts) => parts.iter_mut().for_each(|part| part.change_own_queries(change)),
            Self::Not(part) => part.change_own_queries(change),
            _ => {}
        }
    }
}
