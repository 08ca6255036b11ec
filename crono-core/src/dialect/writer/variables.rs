//! The statements that give a body's variables their values.

use super::{Origin, Variable, Writer};
use crate::model::{Column, Counter, Input, InputValue, Name, Parameter, Slot, SqlType};
use crate::typed::{Body, Declaration};

impl Writer {
    /// Comes first, so that the writer's own variables take other names.
    pub(super) fn declare(&mut self, parameters: &[Parameter], body: &Body, switches: &[(&Name, Counter)]) {
        for (position, Parameter { name, ty, .. }) in parameters.iter().enumerate() {
            self.variables.push(Variable {
                name: name.clone(),
                ty: *ty,
                origin: Origin::Input(InputValue::Parameter(position)),
            });
        }
        for Declaration { name, value, .. } in body.declarations() {
            self.variables.push(Variable { name: name.clone(), ty: value.ty, origin: Origin::Declared });
        }
        for Column { name, ty, .. } in body.procedure.iter().flat_map(|procedure| &procedure.variables) {
            self.variables.push(Variable { name: name.clone(), ty: *ty, origin: Origin::Assigned });
        }
        for &(name, counter) in switches {
            let origin = Origin::Input(InputValue::Counter(counter));
            self.variables.push(Variable { name: name.clone(), ty: SqlType::Int, origin });
        }
    }

    pub(super) fn inputs(&self, parameters: &[Parameter]) -> Vec<Input> {
        let may_be_null = |value| matches!(value, InputValue::Parameter(at) if parameters[at].nullable);
        let input = |variable: &Variable| match variable.origin {
            Origin::Input(value) => Some(self.input(variable, value, may_be_null(value))),
            Origin::Declared | Origin::Assigned | Origin::RowVersionHorizon(_) | Origin::SourceHorizon(_) => None,
        };
        self.variables.iter().filter_map(input).collect()
    }

    pub(super) fn clock_readings(&self) -> Vec<Input> {
        let input = |variable: &Variable| match variable.origin {
            Origin::Input(InputValue::UtcClock) => Some(self.input(variable, InputValue::UtcNow, false)),
            Origin::Input(InputValue::LocalClock) => Some(self.input(variable, InputValue::LocalNow, false)),
            _ => None,
        };
        self.variables.iter().filter_map(input).collect()
    }

    pub(super) fn kept_values(&self, kept: &[(Name, Slot, usize)]) -> Vec<Input> {
        let input = |(name, slot, column): &(Name, Slot, usize)| {
            Some(self.input(self.variables.iter().find(|it| it.name == *name)?, InputValue::Kept(*slot, *column), true))
        };
        kept.iter().filter_map(input).collect()
    }

    fn input(&self, variable: &Variable, value: InputValue, may_be_null: bool) -> Input {
        let null_sql = may_be_null.then(|| self.syntax.assign(&variable.name, &self.syntax.null(variable.ty, true)));
        Input { value, sql: self.binding(&variable.name), null_sql }
    }

    /// Returns the statement that gives a variable the one value that is bound.
    pub(super) fn binding(&self, name: &Name) -> String {
        let ty = self.variables.iter().find(|variable| variable.name == *name).map_or(SqlType::Int, |it| it.ty);
        self.syntax.assign(name, &self.dialect.bound(1, ty))
    }

    pub(super) fn horizons(&self) -> Vec<String> {
        let horizon = |variable: &Variable| match &variable.origin {
            Origin::RowVersionHorizon(database) => {
                self.syntax.read_row_version_horizon(&variable.name, database.as_ref())
            }
            Origin::Declared | Origin::Assigned | Origin::Input(_) | Origin::SourceHorizon(_) => None,
        };
        self.variables.iter().filter_map(horizon).collect()
    }
}
