//! A compiled query that returns its rows.

use serde::{Deserialize, Serialize};

use super::{Column, Engine, Parameter, Program};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CompiledQuery {
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// With the types that SQL Server gives them.
    pub columns: Vec<Column>,
    /// They stand in the order of [`Programs`](super::Programs).
    pub programs: Vec<Program>,
}

impl CompiledQuery {
    pub fn program(&self, engine: Engine) -> Option<&Program> {
        self.programs.iter().find(|program| program.engine == engine)
    }

    pub fn in_test_warehouse(&self) -> Option<&Program> {
        self.programs.iter().filter(|program| program.engine == Engine::DuckDb).nth(1)
    }
}
