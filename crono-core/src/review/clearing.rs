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
    Lower(Comparison, &'a Value),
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

/// Whether a `DELETE` with this filter reaches further back than the query that is to put its rows back.
/// `reads_ties` is true for a query that also gives the rows at its bound, however that is written.
pub fn reaches_below(filter: &[Condition], query: &Query, reads_ties: bool) -> bool {
    let floors = |filter| {
        bounds(filter)
            .into_iter()
            .filter_map(|it| if let Bound::Lower(operator, limit) = it { Some((operator, limit)) } else { None })
    };
    let steps_back = |value: &Value| match &value.kind {
        ValueKind::Arithmetic { operator, .. } => operator.symbol() == "-",
        ValueKind::Call { function, arguments } => {
            function.name == "dateadd" && arguments.get(1).and_then(Value::whole_number).is_some_and(|it| it < 0)
        }
        _ => false,
    };
    let variable =
        |value: &Value| value.find(&|part| matches!(part.kind, ValueKind::Variable(_))).map(|it| it.kind.clone());
    floors(filter).any(|(removal, removed)| {
        query.selects().into_iter().flat_map(|select| floors(&select.filter)).any(|(reading, read)| {
            let skips_ties = removal == Comparison::GreaterOrEqual && reading == Comparison::Greater && !reads_ties;
            let is_lower = removed.find(&steps_back).is_some() && read.find(&steps_back).is_none();
            variable(removed).is_some_and(|it| Some(it) == variable(read))
                && (is_lower || skips_ties && removed == read)
        })
    })
}

/// Whether a `DELETE` with this filter only removes rows that no source gave, or that lack a value.
pub fn only_tidies(filter: &[Condition]) -> bool {
    let is_below_zero =
        |bound: &Bound| matches!(bound, Bound::Exact(value) if value.whole_number().is_some_and(|it| it < 0));
    bounds(filter).iter().any(is_below_zero)
        || filter.iter().any(|condition| matches!(condition, Condition::IsNull { negated: false, .. }))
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
        Some(if !limits.is_empty() && !bounds.iter().any(|bound| matches!(bound, Bound::Lower(..))) {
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
        let operator = if is_age(value) { operator.mirrored() } else { operator };
        found.extend(match operator {
            Comparison::Less | Comparison::LessOrEqual => Some(Bound::Upper(limit)),
            Comparison::Greater | Comparison::GreaterOrEqual => Some(Bound::Lower(operator, limit)),
            Comparison::Equal => Some(Bound::Exact(limit)),
            Comparison::NotEqual => None,
        });
    }
    found
}
