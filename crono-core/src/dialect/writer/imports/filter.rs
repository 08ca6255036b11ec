//! A condition on a source's table, in that source's SQL. Its constants are computed in the warehouse.

use super::Need;
use super::narrowing::{is_constant, is_fixed};
use crate::dialect::lines;
use crate::dialect::writer::{Origin, Writer};
use crate::model::{Bound, Comparison, Engine, Family, Filter, Length, Name, SqlType};
use crate::typed::{Condition, Value, ValueKind};

/// SQL Server binds 2,100 values, and PostgreSQL selects 1,664.
pub const CONSTANTS: usize = 1000;

enum Constant {
    Flag(Box<Condition>),
    Value(Value),
}

struct Translation<'a> {
    need: &'a Need,
    source: Engine,
    warehouse: Engine,
    /// Whether the warehouse takes texts for equal that its engine does not.
    folds_text: bool,
    /// The variables that have no value yet when the table is copied.
    unknown: Vec<Name>,
    constants: Vec<Constant>,
}

impl Writer {
    /// With the statement that returns its constants. Empty if every row must travel.
    pub(super) fn filter(&mut self, need: &Need, condition: &Condition) -> Option<(Filter, Option<String>)> {
        let declared = self
            .variables
            .iter()
            .filter(|it| it.origin == Origin::Assigned || need.is_early && it.origin == Origin::Declared);
        let mut translation = Translation {
            need,
            folds_text: self.collation.is_some(),
            source: need.imported.provider.engine()?,
            warehouse: self.syntax.engine(),
            unknown: declared.map(|variable| variable.name.clone()).collect(),
            constants: Vec::new(),
        };
        let filter = translation.filter(condition)?;
        let items = translation.constants.iter().map(|constant| match constant {
            Constant::Flag(condition) => format!("CASE WHEN {} THEN 1 ELSE 0 END", self.condition(condition)),
            Constant::Value(value) => {
                self.value(&value.clone().made_explicit().converted(value.ty.arrives_as(), true)).to_string()
            }
        });
        let items = lines(items.collect::<Vec<_>>());
        Some((filter, (!translation.constants.is_empty()).then(|| self.finish(&format!("SELECT\n{items};")))))
    }
}

impl Translation<'_> {
    /// Leaves no constant behind for a part that it cannot translate.
    fn filter(&mut self, condition: &Condition) -> Option<Filter> {
        let known = self.constants.len();
        let filter = self.translate(condition).filter(|_| self.constants.len() <= CONSTANTS);
        if filter.is_none() {
            self.constants.truncate(known);
        }
        filter
    }

    fn translate(&mut self, condition: &Condition) -> Option<Filter> {
        match condition {
            Condition::And(parts) => {
                let parts: Vec<Filter> = parts.iter().filter_map(|part| self.filter(part)).collect();
                (!parts.is_empty()).then_some(Filter::All(parts))
            }
            Condition::Or(parts) => parts.iter().map(|part| self.filter(part)).collect::<Option<_>>().map(Filter::Any),
            _ if !condition.operands().into_iter().all(|value| self.is_known(value)) => None,
            _ if is_fixed(condition) => Some(Filter::Flag(self.add(Constant::Flag(Box::new(condition.clone()))))),
            Condition::Compare { left, operator, right } if is_constant(right) => self.bound(left, *operator, right),
            Condition::Compare { left, operator, right } if is_constant(left) => {
                self.bound(right, operator.mirrored(), left)
            }
            Condition::Compare { left, operator, right }
                if [left, right].iter().all(|side| compares_alike(side, *operator) && !self.is_inexact(side)) =>
            {
                Some(Filter::Sql(format!("{} {} {}", self.sql(left)?, operator.symbol(), self.sql(right)?)))
            }
            Condition::IsNull { value, negated } => {
                Some(Filter::Sql(format!("{} IS {}NULL", self.sql(value)?, if *negated { "NOT " } else { "" })))
            }
            _ => None,
        }
    }

    fn is_known(&self, value: &Value) -> bool {
        value.find(&|part| matches!(&part.kind, ValueKind::Variable(name) if self.unknown.contains(name))).is_none()
    }

    fn add(&mut self, constant: Constant) -> usize {
        self.constants.push(constant);
        self.constants.len() - 1
    }

    fn bound(&mut self, operand: &Value, operator: Comparison, constant: &Value) -> Option<Filter> {
        let (is_inexact, mut collated_as) = (self.is_inexact(operand), None);
        let (operand, ty) = match operand.ty.family() {
            Family::Text if operator == Comparison::Equal => {
                let column = operand.find(&|part| matches!(part.kind, ValueKind::Column(_)))?;
                collated_as = self.text_collation(column, constant, is_padded(operand) || is_padded(constant))?;
                let is_unicode = operand.ty.is_unicode() || constant.ty.is_unicode();
                (
                    column,
                    if is_unicode { SqlType::NVarChar(Length::Of(4000)) } else { SqlType::VarChar(Length::Of(8000)) },
                )
            }
            Family::Time if is_inexact => return None,
            Family::Date if is_inexact && operator == Comparison::NotEqual => return None,
            _ if compares_alike(operand, operator) && compares_alike(constant, operator) => {
                (operand, if constant.ty == SqlType::RowVersion { SqlType::Binary(8) } else { constant.ty })
            }
            _ => return None,
        };
        let (is_inexact, operand) =
            (is_inexact && ty.family() == Family::Date && operand.ty != SqlType::Date, self.sql(operand)?);
        let constant = self.add(Constant::Value(constant.clone()));
        Some(Filter::Compare(Bound { operand, operator, constant, ty, is_inexact, collated_as }))
    }

    /// Returns nothing unless the source can find at least the texts that the warehouse takes for equal.
    fn text_collation(&self, column: &Value, constant: &Value, is_padded: bool) -> Option<Option<Name>> {
        let ValueKind::Column(reference) = &column.kind else { return None };
        match (self.warehouse, self.source) {
            _ if constant.collation().is_some() || self.folds_text => None,
            (Engine::SqlServer, Engine::SqlServer) => Some(Some(reference.name.clone())),
            (Engine::SqlServer, Engine::DuckDb | Engine::Postgres | Engine::Trino) => None,
            // These warehouses take only identical texts for equal, as every collation does too.
            _ if reference.collation.as_ref().is_some_and(Name::keeps_case) => None,
            (Engine::DuckDb | Engine::Postgres | Engine::Trino, Engine::SqlServer) => Some(None),
            (Engine::DuckDb | Engine::Postgres | Engine::Trino, Engine::DuckDb | Engine::Postgres | Engine::Trino) => {
                (!is_padded).then_some(None)
            }
        }
    }

    /// Whether a time in it may be another in the warehouse: one that is cut, or a `datetime`'s third of a tick.
    fn is_inexact(&self, value: &Value) -> bool {
        let differs = |part: &Value| match part.ty {
            SqlType::DateTime => self.source != self.warehouse,
            ty => ty.second_digits() == Some(7) && self.need.imported.provider.truncate_seconds,
        };
        value.find(&differs).is_some()
    }

    /// Returns nothing if it needs a variable or one of Crono's helper functions, which a source lacks.
    fn sql(&self, value: &Value) -> Option<String> {
        let mut writer = Writer::new(self.source, &[]);
        let sql = writer.value(value).operand();
        (writer.used.is_empty() && writer.syntax.prepare(&[], &sql).is_empty()).then_some(sql)
    }
}

fn is_padded(value: &Value) -> bool {
    value.find(&|part| matches!(part.ty, SqlType::Char(_) | SqlType::NChar(_))).is_some()
}

/// Engines sort text, bytes and identifiers each in their own way.
fn compares_alike(value: &Value, operator: Comparison) -> bool {
    match value.ty.family() {
        Family::Bit | Family::Integer | Family::Money | Family::Decimal | Family::Float => true,
        Family::Date | Family::Time => true,
        Family::Guid => matches!(operator, Comparison::Equal | Comparison::NotEqual),
        Family::Binary => matches!(value.ty, SqlType::RowVersion | SqlType::Binary(8)),
        Family::Text | Family::Xml | Family::Opaque => false,
    }
}
