//! The rows that a standard statement removes by their own values, as before an `INSERT` that replaces them.

use super::region::Region;
use crate::model::{Comparison, TableName};
use crate::typed::{Action, Condition, Query, Standard, Value, ValueKind};

#[derive(Clone)]
pub struct Clearing {
    pub table: TableName,
    pub extent: Extent,
}

#[derive(Clone)]
pub enum Extent {
    Table,
    /// The rows lie in this region, which another load of the table may also write.
    Part(Region),
    /// The rows also have the value of a variable, such as a feed's name, so they may be the procedure's alone.
    OwnPart(Region),
    /// The rows are below these bounds and above none, so they are old ones that are not meant to return.
    Purge(Vec<Value>),
}

/// The side on which a comparison limits a row's value.
enum Bound<'a> {
    Upper(&'a Value),
    Lower,
    Exact(&'a Value),
}

impl Clearing {
    pub fn of(statement: &Standard) -> Option<Self> {
        let extent = match &statement.action {
            _ if statement.empties() => Extent::Table,
            Action::Delete(rows) if !rows.from.is_joined() && statement.limit.is_none() => Extent::of(&rows.filter)?,
            _ => return None,
        };
        Some(Self { table: statement.target.name.clone(), extent })
    }

    /// Whether the rows of this query are meant to take the place of the removed ones.
    pub fn is_replaced_by(&self, query: &Query) -> bool {
        let Extent::Purge(limits) = &self.extent else { return true };
        let mut bounds = query.selects().into_iter().flat_map(|select| bounds(&select.filter));
        bounds.any(|bound| matches!(bound, Bound::Upper(limit) if limits.contains(limit)))
    }

    /// Returns where the removed rows lie, or None for a purge.
    pub fn region(&self) -> Option<Region> {
        match &self.extent {
            Extent::Table => Some(Region::default()),
            Extent::Part(region) | Extent::OwnPart(region) => Some(region.clone()),
            Extent::Purge(_) => None,
        }
    }
}

impl Extent {
    fn of(filter: &[Condition]) -> Option<Self> {
        if filter.iter().any(|condition| !condition.subqueries().is_empty()) {
            return None;
        }
        let (bounds, region) = (bounds(filter), Region::of_partition(&Condition::And(filter.to_vec())));
        let limits: Vec<Value> = bounds
            .iter()
            .filter_map(|it| if let Bound::Upper(limit) = it { Some((*limit).clone()) } else { None })
            .collect();
        let is_variable = |value: &Value| matches!(value.kind, ValueKind::Variable(_));
        Some(if !limits.is_empty() && !bounds.iter().any(|bound| matches!(bound, Bound::Lower)) {
            Self::Purge(limits)
        } else if bounds.iter().any(|bound| matches!(bound, Bound::Exact(value) if value.find(&is_variable).is_some()))
        {
            Self::OwnPart(region)
        } else {
            Self::Part(region)
        })
    }
}

fn bounds(conditions: &[Condition]) -> Vec<Bound<'_>> {
    let of_row = |value: &Value| value.find(&|part| matches!(part.kind, ValueKind::Column(_))).is_some();
    // An age, as in `datediff(day, Sold, getdate())`, is highest for the earliest rows.
    let is_age = |value: &Value| {
        matches!(&value.kind, ValueKind::Call { function, arguments }
            if function.name.starts_with("datediff") && arguments.get(1).is_some_and(of_row))
    };
    let mut found = Vec::new();
    for condition in conditions {
        let (value, operator, limit) = match condition {
            Condition::And(parts) => {
                found.extend(bounds(parts));
                continue;
            }
            Condition::Between { value, low, negated: false, .. } => (value, Comparison::GreaterOrEqual, low),
            Condition::Compare { left, operator, right } if !of_row(right) => (left, *operator, right),
            Condition::Compare { left, operator, right } if !of_row(left) => (right, operator.mirrored(), left),
            _ => continue,
        };
        found.extend(match if is_age(value) { operator.mirrored() } else { operator } {
            Comparison::Less | Comparison::LessOrEqual => Some(Bound::Upper(limit)),
            Comparison::Greater | Comparison::GreaterOrEqual => Some(Bound::Lower),
            Comparison::Equal => Some(Bound::Exact(limit)),
            Comparison::NotEqual => None,
        });
    }
    found
}
