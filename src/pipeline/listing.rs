//! `list` and `sql`, which need no connection.

use std::fmt;

use crono_core::dialect::printed;
use crono_core::model::{Engine, Parameter, PipelineLoad, TableName};
use serde::Serialize;

use super::aliases::relocated;
use super::environment::placed;
use super::selection::selected;
use super::{Options, Pipeline, shown, target_names};
use crate::Error;
use crate::driver::misconfigured;
use crate::run::program_for;

/// A load of the pipeline.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LoadSummary {
    /// The name of the load, which is that of its function.
    pub name: String,
    /// The load's verb, as the control table records it.
    pub strategy: String,
    /// The table that the load writes, or the main one of several. It is empty for a test.
    pub target: String,
    /// Every table that the load may write, starting with `target`.
    pub targets: Vec<String>,
    /// The other tables and views that the load reads or references.
    pub reads: Vec<String>,
    /// The loads that this one directly follows.
    pub after: Vec<String>,
    /// The load's parameters, in the order in which its function takes them.
    pub parameters: Vec<LoadParameter>,
    /// The text of the comments that document the load.
    pub documentation: String,
    /// The file in which the load is written, as a path from the crate's folder.
    pub file: String,
    /// The line of `file` at which the load is written.
    pub line: u32,
}

/// A parameter of a load.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LoadParameter {
    /// The name of the parameter, without its `@`.
    pub name: String,
    /// The parameter's type, as T-SQL writes it.
    pub sql_type: String,
    /// Whether the parameter may be left out. It then has the default in its heading, or else is NULL.
    pub optional: bool,
}

/// The SQL that a load sends, as for its first run. It prints under a comment that names the load.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LoadSql {
    /// The name of the load.
    pub name: String,
    /// The engine that the SQL is for, as `crono.toml` spells it.
    pub engine: String,
    /// The load's statements, without the lock, the catalog reads and the control row.
    pub sql: String,
}

impl Pipeline {
    /// The selected loads, in an order in which they can run.
    pub fn list(&self, options: &Options) -> Result<Vec<LoadSummary>, Error> {
        let (selection, pipeline) = (self.check(options)?, relocated(self.compiled()?, &options.aliases, None)?);
        Ok(selected(&pipeline.loads, &selection).into_iter().map(|(_, load)| summary(load, &pipeline.loads)).collect())
    }

    /// The SQL of the selected loads for `sqlserver`, `postgres`, `duckdb` or `trino`. The default is the first of
    /// `engines` in `crono.toml`.
    pub fn sql(&self, engine: Option<&str>, options: &Options) -> Result<Vec<LoadSql>, Error> {
        let (selection, pipeline) = (self.check(options)?, self.compiled()?);
        let known = match engine {
            Some(key) => Engine::from_key(key),
            None => pipeline.engines.first().copied(),
        };
        let engine = known.ok_or_else(|| {
            let cause = format!("no engine is called {}", shown(engine.unwrap_or_default()));
            misconfigured(cause, "write `sqlserver`, `postgres`, `duckdb` or `trino`")
        })?;
        self.require(engine)?;
        let pipeline = relocated(pipeline, &options.aliases, Some(engine))?;
        let pipeline = placed(pipeline, options.chosen_environment()?.as_ref(), &[], &selection)?;
        let sql = |(_, PipelineLoad { load, .. }): (usize, &PipelineLoad)| {
            let sql = printed(&*program_for(load, engine)?, &load.outputs, &pipeline.tables).trim_start().to_owned();
            Ok(LoadSql { name: load.name.clone(), engine: engine.key().to_owned(), sql })
        };
        selected(&pipeline.loads, &selection).into_iter().map(sql).collect()
    }
}

fn summary(load: &PipelineLoad, all: &[PipelineLoad]) -> LoadSummary {
    let parameter = |Parameter { name, ty, nullable }: &Parameter| LoadParameter {
        name: name.to_string(),
        sql_type: ty.to_string(),
        optional: *nullable,
    };
    LoadSummary {
        name: load.load.name.clone(),
        strategy: load.load.strategy.clone(),
        target: load.load.target_name(),
        targets: target_names(load),
        reads: load.reads.iter().map(TableName::to_string).collect(),
        after: load.after.iter().filter_map(|&at| Some(all.get(at)?.load.name.clone())).collect(),
        parameters: load.load.parameters.iter().map(parameter).collect(),
        documentation: load.documentation.clone(),
        file: load.file.clone(),
        line: load.line,
    }
}

impl fmt::Display for LoadSql {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "-- ======== {} ({}) ========\n\n{}", self.name, self.engine, self.sql)
    }
}
