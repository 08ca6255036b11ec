//! What the `IF`s around a statement say of the runs that reach it.

use super::region::Region;
use crate::model::Comparison;
use crate::typed::{Condition, Value, ValueKind};

/// Every run in question meets all of these conditions.
#[derive(Default)]
pub struct Assumptions(Vec<Condition>);

impl Assumptions {
    pub const NONE: &Self = &Self(Vec::new());

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, condition: &Condition, holds: bool) {
        match (condition, holds) {
            (Condition::Not(operand), _) => self.add(operand, !holds),
            (Condition::And(parts), true) | (Condition::Or(parts), false) => {
                parts.iter().for_each(|part| self.add(part, holds));
            }
            (_, true) => self.0.push(condition.clone()),
            (_, false) => self.0.push(opposite(condition)),
        }
    }

    /// Returns whether the condition holds, if that is the same on all those runs.
    pub fn decide(&self, condition: &Condition) -> Option<bool> {
        let combined = |parts: &[Condition], decisive: bool| {
            let outcomes: Vec<Option<bool>> = parts.iter().map(|part| self.decide(part)).collect();
            match outcomes.contains(&Some(decisive)) {
                true => Some(decisive),
                false => outcomes.iter().all(Option::is_some).then_some(!decisive),
            }
        };
        match condition {
            _ if self.0.is_empty() => None,
            _ if self.0.contains(condition) => Some(true),
            _ if self.0.contains(&opposite(condition)) => Some(false),
            Condition::Not(operand) => self.decide(operand).map(|holds| !holds),
            Condition::And(parts) => combined(parts, false),
            Condition::Or(parts) => combined(parts, true),
            _ if self.exclude(condition.clone()) => Some(false),
            _ => self.exclude(opposite(condition)).then_some(true),
        }
    }

    fn exclude(&self, condition: Condition) -> bool {
        Region::of_variables(&self.0).is_apart(&Region::of_variables(&[condition]), |_| true)
    }

    /// Returns the NULL or the constant that this variable is known to hold.
    pub fn constant(&self, variable: &Value) -> Option<Value> {
        let is_variable = |part: &Value| matches!(part.kind, ValueKind::Variable(_));
        self.0.iter().find_map(|condition| match condition {
            Condition::IsNull { value, negated: false } if value == variable => Some(Value::null(variable.ty)),
            Condition::Compare { left, operator: Comparison::Equal, right } if left == variable => {
                (right.is_constant() && right.find(&is_variable).is_none()).then(|| right.clone())
            }
            _ => None,
        })
    }
}

fn opposite(condition: &Condition) -> Condition {
    match condition.clone() {
        Condition::Compare { left, operator, right } => {
            Condition::Compare { left, operator: operator.negated(), right }
        }
        Condition::IsNull { value, negated } => Condition::IsNull { value, negated: !negated },
        Condition::InList { value, list, negated } => Condition::InList { value, list, negated: !negated },
        Condition::Not(operand) => *operand,
        other => Condition::Not(Box::new(other)),
    }
}
