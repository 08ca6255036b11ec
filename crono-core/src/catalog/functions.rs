//! The functions that a snapshot declares.

use serde::{Deserialize, Serialize};

use super::reading::Place;
use super::{Catalog, Gap};
use crate::diagnostic::Diagnostic;
use crate::model::{Name, SqlType, TableName};
use crate::syntax::snapshot::FunctionDefinition;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeclaredFunction {
    pub name: TableName,
    pub parameters: Vec<(Name, SqlType)>,
    /// This is None for a table, whose columns the view of the same name has.
    pub returns: Option<SqlType>,
}

impl Catalog {
    pub fn functions(&self) -> &[DeclaredFunction] {
        &self.functions
    }

    pub fn function(&self, name: &TableName) -> Option<Result<&DeclaredFunction, &Gap>> {
        self.function_positions.get(name).map(|position| position.as_ref().map(|&at| &self.functions[at]))
    }

    pub(super) fn add_function(&mut self, written: &FunctionDefinition, place: &Place) -> Result<(), Diagnostic> {
        let name = place.resolve(&written.path)?;
        let earlier = self.function_positions.get(&name).cloned();
        if earlier.is_some() && !written.replaces {
            return place.repeated(&name, &written.path);
        }
        let mut parameters = Vec::new();
        for (parameter, ty) in &written.parameters {
            parameters.push(self.type_named(ty, place)?.map(|(ty, _)| (parameter.name.clone(), ty)));
        }
        let returns = written.returns.as_ref().map(|ty| self.type_named(ty, place)).transpose()?;
        let position = returns.transpose().and_then(|returns| {
            let returns = returns.map(|(ty, _)| ty);
            let parameters = parameters.into_iter().collect::<Result<_, _>>()?;
            self.functions.push(DeclaredFunction { name: name.clone(), parameters, returns });
            let Some(Ok(at)) = earlier else { return Ok(self.functions.len() - 1) };
            self.functions.swap_remove(at);
            Ok(at)
        });
        self.function_positions.insert(name, position);
        Ok(())
    }
}
