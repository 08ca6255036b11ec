//! A compiled pipeline, as `pipeline!()` embeds it.

use serde::{Deserialize, Serialize};

use super::{CompiledLoad, Engine, Name, Provider, Table, TableName};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CompiledPipeline {
    /// In an order in which they can run.
    pub loads: Vec<PipelineLoad>,
    /// Every table and view that a load reads or writes, as the last load leaves it.
    pub tables: Vec<Table>,
    pub aliases: Vec<Alias>,
    pub providers: Vec<Provider>,
    pub engines: Vec<Engine>,
    /// The name of the database that loads connect to, if `crono.toml` gives it.
    pub database: Option<Name>,
    pub control_table: TableName,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PipelineLoad {
    pub load: CompiledLoad,
    pub file: String,
    pub line: u32,
    /// This holds the comments that the load's author wrote.
    pub documentation: String,
    /// The positions of the loads that it directly follows, each lower than its own.
    pub after: Vec<usize>,
    /// The other tables and views that it reads or references, and those behind the views.
    pub reads: Vec<TableName>,
    /// The load reaches each of these tables through that view of the snapshot.
    pub behind_views: Vec<(TableName, TableName)>,
    pub lineage: Vec<Lineage>,
}

/// A column that a load fills, and the stored columns from which it computes the value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lineage {
    pub table: TableName,
    pub column: Name,
    pub sources: Vec<(TableName, Name)>,
}

/// One of `[aliases]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alias {
    pub name: Name,
    /// The tables, views, functions and procedures that some load names through it.
    pub objects: Vec<TableName>,
}

impl PipelineLoad {
    /// Returns every table that the load writes, with its main target first.
    pub fn targets(&self) -> Vec<&TableName> {
        self.load.targets().into_iter().map(|target| &target.table.name).collect()
    }
}
