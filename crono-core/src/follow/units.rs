//! The rows that a `SELECT` must see together: a group, or the partition of a window.

use crate::model::{Family, SqlType};
use crate::typed::{Overflow, Select, Value, ValueKind};

/// Each list has the values by which the rows are grouped or partitioned once. With no list, each row stands alone.
pub struct Units<'a>(Vec<Vec<&'a Value>>);

/// Whether two values of this type that are equal may still differ, as in letter case, padding or offset.
pub fn is_loose(ty: SqlType) -> bool {
    matches!(ty.family(), Family::Text | Family::Binary) || matches!(ty, SqlType::DateTimeOffset(_))
}

/// Whether the value can be computed from one row of `FROM`, with no other rows and no other tables.
pub fn is_plain(value: &Value) -> bool {
    value.find(&|part| part.is_aggregate() || part.is_window()).is_none() && !value.has_subquery()
}

pub fn partition_of(value: &Value) -> Option<&[Value]> {
    match &value.kind {
        ValueKind::SetCall(call) => call.window.as_ref().map(|window| &window.partition[..]),
        ValueKind::Numbering { partition, .. } => Some(partition),
        _ => None,
    }
}

impl<'a> Units<'a> {
    pub fn of(select: &'a Select) -> Self {
        let mut units = Self::of_groups(select);
        units.0.extend(select.own_parts().into_iter().filter_map(partition_of).map(Vec::from_iter));
        units.0.extend(select.is_limited().then(Vec::new));
        units
    }

    /// Leaves out the windows, which work on the groups.
    pub fn of_groups(select: &'a Select) -> Self {
        let has_aggregate = select.results().iter().any(|value| value.find(&Value::is_aggregate).is_some());
        let sets = select.grouping_sets.iter().map(|set| set.iter().map(|&at| &select.groups[at]).collect());
        let is_grouped = has_aggregate || select.having.is_some() || !select.groups.is_empty();
        Self(match select.grouping_sets[..] {
            [] => Vec::from_iter(is_grouped.then(|| select.groups.iter().collect())),
            _ => sets.collect(),
        })
    }

    pub fn are_rows(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the value is identical in all the rows of a unit.
    pub fn fix(&self, value: &Value) -> bool {
        self.0.iter().all(|list| follows_from(value, list))
    }

    /// Whether the value is equal in all the rows of a unit, so that a filter on it keeps or drops whole units.
    pub fn keep_equal(&self, value: &Value) -> bool {
        self.0.iter().all(|list| is_listed(value, list) || follows_from(value, list))
    }

    /// Returns values that keep each unit together. There are none if the whole table is one unit.
    pub fn dividers(&self) -> Vec<Value> {
        let mut dividers: Vec<Value> = Vec::new();
        for &value in self.0.iter().flatten().filter(|value| !value.is_constant() && self.keep_equal(value)) {
            dividers.extend((!dividers.contains(value)).then(|| value.clone()));
        }
        dividers
    }
}

/// A text that only gets another length is still the same text.
fn is_listed(value: &Value, list: &[&Value]) -> bool {
    match &value.kind {
        _ if list.contains(&value) => true,
        ValueKind::Convert { value: inner, overflow, .. } if value.ty.is_text() && inner.ty.is_text() => {
            (value.ty.holds(inner.ty) || *overflow != Overflow::Cut) && is_listed(inner, list)
        }
        _ => false,
    }
}

fn follows_from(value: &Value, list: &[&Value]) -> bool {
    let is_computed = || !matches!(value.kind, ValueKind::Column(_)) && is_plain(value);
    list.contains(&value) && !is_loose(value.ty)
        || is_computed() && value.operands().into_iter().all(|operand| follows_from(operand, list))
}
