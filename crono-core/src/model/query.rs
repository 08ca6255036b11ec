//! A compiled query that returns its rows.

use serde::{Deserialize, Serialize};

use super::{Column, Engine, Input, Parameter, Preliminary};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CompiledQuery {
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// With the types that SQL Server gives them.
    pub columns: Vec<Column>,
    pub scripts: Vec<QueryScript>,
}

/// What a query sends to one engine, in the order of the fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QueryScript {
    pub engine: Engine,
    pub prepare: Vec<String>,
    pub inputs: Vec<Input>,
    pub preliminaries: Vec<Preliminary>,
    pub select: String,
    pub clean_up: Vec<String>,
}

impl CompiledQuery {
    pub fn script(&self, engine: Engine) -> Option<&QueryScript> {
        self.scripts.iter().find(|script| script.engine == engine)
    }
}

impl QueryScript {
    /// Every statement, in the order in which it is sent.
    pub fn statements(&self) -> Vec<String> {
        let preliminaries = self.preliminaries.iter().flat_map(|preliminary| match preliminary {
            Preliminary::Evaluate(sql) => vec![sql.clone()],
            Preliminary::Import(import) => import.statements(self.engine),
            Preliminary::Snowflake(check) => vec![check.verdict.clone(), check.explanation.clone()],
            _ => Vec::new(),
        });
        let setup = self.prepare.iter().chain(self.inputs.iter().map(|input| &input.sql)).cloned().chain(preliminaries);
        setup.chain([self.select.clone()]).chain(self.clean_up.clone()).collect()
    }
}
