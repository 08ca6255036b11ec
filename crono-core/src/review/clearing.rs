//! The rows that a standard statement removes by their own values, as before an `INSERT` that replaces them.

use super::region::Region;
use crate::model::{Comparison, TableName};
use crate::typed::{Action, Condition, Query, Select, Standard, Value, ValueKind};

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
    /// The rows are below a bound and above none, so they are old ones that are not meant to return.
    Purge,
}

/// An upper bound on the rows with which a statement of the same body fills a table.
pub struct Ceiling {
    table: TableName,
    limit: Value,
    /// Whether nothing else picks the rows that could differ from run to run.
    is_alone: bool,
}

/// The side on which a comparison limits a row's value.
enum Bound<'a> {
    Upper(&'a Value),
    Lower(&'a Value),
    Exact(&'a Value),
}

impl Ceiling {
    pub fn all_of(table: &TableName, query: &Query) -> Vec<Self> {
        let is_fixed = |limit: &Value| limit.is_constant() && limit.find(&is_variable).is_none();
        let of_select = |select: &Select| -> Vec<Self> {
            let bounds = bounds(&select.filter);
            let is_alone = select.filter.iter().all(|condition| condition.subqueries().is_empty())
                && bounds.iter().all(|bound| !matches!(bound, Bound::Lower(it) | Bound::Exact(it) if !is_fixed(it)));
            let limits =
                bounds.into_iter().filter_map(|bound| if let Bound::Upper(it) = bound { Some(it) } else { None });
            limits.map(|limit| Self { table: table.clone(), limit: limit.clone(), is_alone }).collect()
        };
        query.selects().into_iter().flat_map(of_select).collect()
    }
}

impl Clearing {
    pub fn of(statement: &Standard, ceilings: &[Ceiling]) -> Option<Self> {
        let table = &statement.target.name;
        let extent = match &statement.action {
            _ if statement.empties() => Extent::Table,
            Action::Delete(rows) if !rows.from.is_joined() && statement.limit.is_none() => {
                Extent::of(&rows.filter, ceilings.iter().filter(|ceiling| ceiling.table == *table))?
            }
            _ => return None,
        };
        Some(Self { table: table.clone(), extent })
    }

    pub fn empties(&self) -> bool {
        matches!(self.extent, Extent::Table)
    }

    /// Returns where the removed rows lie, or None for a purge.
    pub fn region(&self) -> Option<Region> {
        match &self.extent {
            Extent::Table => Some(Region::default()),
            Extent::Part(region) | Extent::OwnPart(region) => Some(region.clone()),
            Extent::Purge => None,
        }
    }
}

/// Whether a `DELETE` with this filter only removes rows that no source gave, or that lack a value.
pub fn only_tidies(filter: &[Condition]) -> bool {
    let is_below_zero =
        |bound: &Bound| matches!(bound, Bound::Exact(value) if value.whole_number().is_some_and(|it| it < 0));
    bounds(filter).iter().any(is_below_zero)
        || filter.iter().any(|condition| matches!(condition, Condition::IsNull { negated: false, .. }))
}

impl Extent {
    fn of<'c>(filter: &[Condition], mut ceilings: impl Iterator<Item = &'c Ceiling>) -> Option<Self> {
        if filter.iter().any(|condition| !condition.subqueries().is_empty()) {
            return None;
        }
        let (bounds, region) = (bounds(filter), Region::of_partition(&Condition::And(filter.to_vec())));
        let limits: Vec<&Value> =
            bounds.iter().filter_map(|it| if let Bound::Upper(limit) = it { Some(*limit) } else { None }).collect();
        let is_old = !limits.is_empty() && !bounds.iter().any(|bound| matches!(bound, Bound::Lower(_)));
        Some(if is_old && !ceilings.any(|ceiling| ceiling.is_alone || limits.contains(&&ceiling.limit)) {
            Self::Purge
        } else if bounds.iter().any(|bound| matches!(bound, Bound::Exact(value) if value.find(&is_variable).is_some()))
        {
            Self::OwnPart(region)
        } else {
            Self::Part(region)
        })
    }
}

fn is_variable(value: &Value) -> bool {
    matches!(value.kind, ValueKind::Variable(_))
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
            // Rows that lack the value may go with the others.
            Condition::Or(parts) => {
                let mut others = parts.iter().filter(|part| !matches!(part, Condition::IsNull { negated: false, .. }));
                if let (Some(only), None) = (others.next(), others.next()) {
                    found.extend(bounds(std::slice::from_ref(only)));
                }
                continue;
            }
            Condition::Between { low, high, negated: false, .. } => {
                found.extend([Bound::Lower(low), Bound::Upper(high)]);
                continue;
            }
            Condition::Compare { left, operator, right } if !of_row(right) => (left, *operator, right),
            Condition::Compare { left, operator, right } if !of_row(left) => (right, operator.mirrored(), left),
            _ => continue,
        };
        let operator = if is_age(value) { operator.mirrored() } else { operator };
        found.extend(match operator {
            Comparison::Less | Comparison::LessOrEqual => Some(Bound::Upper(limit)),
            Comparison::Greater | Comparison::GreaterOrEqual => Some(Bound::Lower(limit)),
            Comparison::Equal => Some(Bound::Exact(limit)),
            Comparison::NotEqual => None,
        });
    }
    found
}
