//! The values that a load's rows can have, as far as constants in its text say.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use crate::model::{Comparison, Name, SqlType};
use crate::typed::{Condition, Literal, Select, Value, ValueKind};

/// Comparing two lists takes time in proportion to the product of their lengths.
const LONGEST_LIST: usize = 1000;

/// Every row meets all of these limits, and perhaps others that are not known.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Region(Vec<Limit>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Limit {
    column: Name,
    /// What is computed from the column before it is compared, as in `_ % 2`.
    formula: String,
    any_of: Vec<(Comparison, Constant)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Constant {
    Number(f64),
    Moment(String),
    Text(String),
}

/// Says which of the target's columns a value is.
type Naming<'a> = &'a dyn Fn(&Value) -> Option<Name>;

impl Region {
    pub fn of_partition(predicate: &Condition) -> Self {
        let name = |value: &Value| if let ValueKind::Column(it) = &value.kind { Some(it.name.clone()) } else { None };
        Self(limits(predicate, &name))
    }

    /// Returns the values that variables can have where all these conditions hold. Each variable stands for a column.
    pub fn of_variables(conditions: &[Condition]) -> Self {
        fn variable(value: &Value) -> Option<(&Name, SqlType)> {
            match &value.kind {
                ValueKind::Variable(name) => Some((name, value.ty)),
                ValueKind::Convert { value, .. } => variable(value),
                _ => None,
            }
        }
        let name = |value: &Value| variable(value).map(|(name, _)| name.clone());
        let variables = conditions.iter().flat_map(Condition::operands).filter_map(variable);
        let bits = variables.filter(|(_, ty)| *ty == SqlType::Bit).map(|(name, _)| Limit {
            column: name.clone(),
            formula: "_".to_owned(),
            any_of: [0.0, 1.0].map(|number| (Comparison::Equal, Constant::Number(number))).into(),
        });
        Self(conditions.iter().flat_map(|condition| limits(condition, &name)).chain(bits).collect())
    }

    /// `names` are the columns that the items fill.
    pub fn of_selects(names: &[Name], selects: &[&Select]) -> Self {
        let rows: Vec<Vec<Option<&Value>>> =
            selects.iter().map(|select| select.items.iter().map(|item| Some(&item.value)).collect()).collect();
        let mut region = Self::of_rows(names, &rows);
        if let [select] = selects {
            let name = |value: &Value| names.get(select.items.iter().position(|item| item.value == *value)?).cloned();
            region.0.extend(select.filter.iter().flat_map(|condition| limits(condition, &name)));
        }
        region
    }

    pub fn of_rows(names: &[Name], rows: &[Vec<Option<&Value>>]) -> Self {
        let limit = |(position, name): (usize, &Name)| {
            let any_of = rows.iter().map(|row| Some((Comparison::Equal, constant((*row.get(position)?)?)?)));
            Some(Limit { column: name.clone(), formula: "_".to_owned(), any_of: any_of.collect::<Option<_>>()? })
        };
        Self(names.iter().enumerate().filter_map(limit).collect())
    }

    pub fn within(mut self, other: &Self) -> Self {
        self.0.extend(other.0.iter().cloned());
        self
    }

    /// The columns that are NULL in none of its rows.
    pub fn columns(&self) -> impl Iterator<Item = &Name> {
        self.0.iter().map(|limit| &limit.column)
    }

    /// Whether the column has only constants below any that a source counts or dates its rows by.
    pub fn is_low(&self, column: &Name) -> bool {
        let is_low = |(operator, constant): &(Comparison, Constant)| match constant {
            Constant::Number(number) => *operator == Comparison::Equal && *number <= 0.0,
            Constant::Moment(moment) => *operator == Comparison::Equal && moment.as_str() < "2001",
            Constant::Text(_) => false,
        };
        self.0.iter().any(|limit| limit.column == *column && limit.any_of.iter().all(is_low))
    }

    /// Whether a column that passes `among` keeps the two regions from sharing a row.
    pub fn is_apart(&self, other: &Self, among: impl Fn(&Name) -> bool) -> bool {
        self.0.iter().filter(|limit| among(&limit.column)).any(|first| {
            let is_alike = |limit: &&Limit| limit.column == first.column && limit.formula == first.formula;
            let limits: Vec<&Limit> = self.0.iter().chain(&other.0).filter(is_alike).collect();
            let constants: Vec<&Constant> = limits.iter().flat_map(|it| &it.any_of).map(|(_, it)| it).collect();
            // If any value meets all the limits, then one at or just beside a constant does.
            let sides = [Ordering::Less, Ordering::Equal, Ordering::Greater];
            let mut candidates = constants.iter().flat_map(|constant| sides.map(|side| (*constant, side)));
            constants.len() <= LONGEST_LIST
                && !candidates.any(|candidate| {
                    limits.iter().all(|limit| limit.any_of.iter().any(|test| may_hold(candidate, test)))
                })
        })
    }
}

/// Collations differ, so texts are equal only if they are the same, and unequal only if more than case tells them apart.
fn may_hold((value, side): (&Constant, Ordering), (operator, constant): &(Comparison, Constant)) -> bool {
    let order = match (value, constant) {
        (Constant::Number(left), Constant::Number(right)) => left.total_cmp(right),
        (Constant::Moment(left), Constant::Moment(right)) => left.cmp(right),
        (Constant::Text(left), Constant::Text(right)) => {
            return match operator {
                Comparison::Equal => side.is_eq() && left.trim_end().to_lowercase() == right.trim_end().to_lowercase(),
                Comparison::NotEqual => side.is_ne() || left != right,
                _ => true,
            };
        }
        _ => return true,
    };
    let order = order.then(side);
    match operator {
        Comparison::Equal => order.is_eq(),
        Comparison::NotEqual => order.is_ne(),
        Comparison::Less => order.is_lt(),
        Comparison::LessOrEqual => order.is_le(),
        Comparison::Greater => order.is_gt(),
        Comparison::GreaterOrEqual => order.is_ge(),
    }
}

fn limits(condition: &Condition, name: Naming) -> Vec<Limit> {
    let limit = |value: &Value, tests: &[(Comparison, &Value)]| {
        let (column, formula) = formula(value, name)?;
        let any_of = tests.iter().map(|(operator, value)| Some((*operator, constant(value)?)));
        Some(Limit { column, formula, any_of: any_of.collect::<Option<_>>()? })
    };
    match condition {
        Condition::And(parts) => parts.iter().flat_map(|part| limits(part, name)).collect(),
        Condition::Or(parts) => {
            let mut parts = parts.iter().map(|part| limits(part, name).into_iter().next());
            let merged = parts.next().flatten().and_then(|first| {
                parts.try_fold(first, |mut merged, next| {
                    let next = next.filter(|next| next.column == merged.column && next.formula == merged.formula)?;
                    merged.any_of.extend(next.any_of);
                    Some(merged)
                })
            });
            merged.into_iter().collect()
        }
        Condition::Compare { left, operator, right } => limit(left, &[(*operator, right)])
            .or_else(|| limit(right, &[(operator.mirrored(), left)]))
            .into_iter()
            .collect(),
        Condition::Between { value, low, high, negated } => match negated {
            true => limit(value, &[(Comparison::Less, low), (Comparison::Greater, high)]).into_iter().collect(),
            false => [(Comparison::GreaterOrEqual, low), (Comparison::LessOrEqual, high)]
                .into_iter()
                .filter_map(|test| limit(value, &[test]))
                .collect(),
        },
        Condition::InList { value, list, negated } => match negated {
            true => list.iter().filter_map(|item| limit(value, &[(Comparison::NotEqual, item)])).collect(),
            false => {
                let tests: Vec<_> = list.iter().map(|item| (Comparison::Equal, item)).collect();
                limit(value, &tests).into_iter().collect()
            }
        },
        _ => Vec::new(),
    }
}

fn formula(value: &Value, name: Naming) -> Option<(Name, String)> {
    if let Some(column) = name(value) {
        return Some((column, "_".to_owned()));
    }
    let around =
        |inner: &Value, text: String| formula(inner, name).map(|(column, it)| (column, format!("{it} {text}")));
    match &value.kind {
        ValueKind::Convert { value, explicit: false, .. } => formula(value, name),
        ValueKind::Arithmetic { left, operator, right } => {
            around(left, format!("{} {}", operator.symbol(), right.whole_number()?))
        }
        ValueKind::Call { function, arguments } if matches!(function.name, "year" | "month" | "day") => {
            around(arguments.first()?, function.name.to_owned())
        }
        _ => None,
    }
}

fn constant(value: &Value) -> Option<Constant> {
    match &value.kind {
        ValueKind::Literal(Literal::Number(digits)) => digits.parse().ok().map(Constant::Number),
        ValueKind::Literal(Literal::Text(text)) => Some(Constant::Text(text.clone())),
        ValueKind::Literal(Literal::Moment(moment)) if moment.offset_minutes.is_none() => {
            Some(Constant::Moment(moment.date?.and_time(moment.time).to_string()))
        }
        ValueKind::Negate(value) => match constant(value)? {
            Constant::Number(number) => Some(Constant::Number(0.0 - number)),
            Constant::Moment(_) | Constant::Text(_) => None,
        },
        ValueKind::Convert { value: inner, .. } => constant(inner).filter(|constant| match constant {
            Constant::Number(number) => value.ty.is_number() && (number.fract() == 0.0 || value.ty.holds(inner.ty)),
            Constant::Moment(_) => value.ty.holds(inner.ty),
            Constant::Text(text) => {
                value.ty.is_text() && value.ty.length() >= u16::try_from(text.len()).ok().map(crate::model::Length::Of)
            }
        }),
        _ => None,
    }
}
