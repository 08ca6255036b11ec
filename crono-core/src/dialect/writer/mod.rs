//! Writes a plan as SQL. What differs between engines comes from their [`Syntax`].

mod backfills;
mod budget;
mod capture;
mod collation;
mod correlation;
mod diff;
mod events;
mod following;
mod fragment;
mod imports;
mod load;
mod member;
mod merge;
mod procedure;
mod program;
mod pruning;
mod query;
mod snowflake;
mod source;
mod standard;
mod syntax {
    pub mod changes;
    pub mod procedures;
    pub mod queries;
    pub mod statements;
    pub mod values;
}
mod timeline;
mod value;
mod variables;
mod view;
mod writes;

pub use budget::Excess;
pub use fragment::Fragment;
pub use program::write_program;
pub use syntax::{changes::*, procedures::*, queries::*, statements::*, values::*};

use super::Dialect;
use crate::model::{Engine, InputValue, Name, SqlType};
use crate::typed::{CommonTable, Imported, Value};

/// An engine's way of writing SQL. No method has a default, so that each engine has to consider
/// every one.
pub trait Syntax: ValueSyntax + QuerySyntax + StatementSyntax + ChangeSyntax + ProcedureSyntax {}

impl<T: ValueSyntax + QuerySyntax + StatementSyntax + ChangeSyntax + ProcedureSyntax> Syntax for T {}

pub struct Variable {
    pub name: Name,
    pub ty: SqlType,
    origin: Origin,
}

#[derive(Clone, PartialEq)]
enum Origin {
    Input(InputValue),
    Declared,
    /// Statements of a procedure assign to it, so no filter of a source may count on its value.
    Assigned,
    RowVersionHorizon(Option<Name>),
    /// The lowest row version that is not settled at the source with this name.
    SourceHorizon(Name),
}

/// How long the SQL that is being written is used.
#[derive(Clone, Copy, PartialEq)]
enum Lifetime {
    Run,
    /// The database keeps it, as it does a view's query, so it can use none of the run's variables.
    Stored,
}

struct Writer {
    syntax: &'static dyn Syntax,
    dialect: &'static dyn Dialect,
    variables: Vec<Variable>,
    /// The variables that the statement being written has used.
    used: Vec<Name>,
    common_tables: source::CommonTables,
    /// What must run before the statement being written, to fill its `MATERIALIZE`d tables.
    fillings: Vec<String>,
    /// The work tables of every `MATERIALIZE` so far.
    materialized: Vec<String>,
    imports: imports::Imports,
    budget: budget::Budget,
    lifetime: Lifetime,
    /// The engine lacks this collation, which text has unless it names another.
    collation: Option<Name>,
    groups: Vec<collation::Group>,
    /// This many calls of `newid` and `rand` have been written.
    random_calls: usize,
}

impl Writer {
    fn new(engine: Engine, imports: &[Imported]) -> Self {
        let syntax: &dyn Syntax = match engine {
            Engine::SqlServer => &super::sqlserver::SqlServer,
            Engine::DuckDb => &super::duckdb::DuckDb,
            Engine::Postgres => &super::postgres::Postgres,
            Engine::Trino => &super::trino::Trino,
        };
        Self {
            syntax,
            dialect: engine.dialect(),
            variables: Vec::new(),
            used: Vec::new(),
            common_tables: Default::default(),
            fillings: Vec::new(),
            materialized: Vec::new(),
            imports: imports::Imports::of(imports),
            budget: Default::default(),
            lifetime: Lifetime::Run,
            collation: None,
            groups: Vec::new(),
            random_calls: 0,
        }
    }

    fn variable(&mut self, name: &Name) -> String {
        if !self.used.contains(name) {
            self.used.push(name.clone());
        }
        self.syntax.variable(name)
    }

    /// A variable of the load's own, named so that it cannot be one of the user's.
    fn own_variable(&mut self, stem: &str, ty: SqlType, origin: Origin) -> Name {
        if let Some(variable) = self.variables.iter().find(|variable| variable.origin == origin) {
            return variable.name.clone();
        }
        let name = Name::unused(stem, |name| self.variables.iter().any(|variable| variable.name == *name));
        self.variables.push(Variable { name: name.clone(), ty, origin });
        name
    }

    fn clock(&mut self, stem: &str, reading: InputValue) -> String {
        if self.lifetime == Lifetime::Stored {
            return self.syntax.present(reading).to_owned();
        }
        let name = self.own_variable(stem, SqlType::INSTANT, Origin::Input(reading));
        self.variable(&name)
    }

    fn stamp(&mut self) -> String {
        self.clock("crono_stamp", InputValue::Stamp)
    }

    /// Completes the statement whose parts have just been written, with all that it needs before it.
    fn finish(&mut self, sql: &str) -> String {
        let with = self.with_clause(&[]);
        self.common_tables = Default::default();
        let batch = [std::mem::take(&mut self.fillings), vec![format!("{with}{sql}")]].concat().join("\n");
        let batch = self.with_used_variables(&batch);
        self.used.clear();
        batch
    }

    /// Drops the statement whose parts have just been written, and returns the batch that fills the tables which it reads.
    fn finish_fillings(&mut self) -> Option<String> {
        let batch = std::mem::take(&mut self.fillings).join("\n");
        let batch = (!batch.is_empty()).then(|| self.with_used_variables(&batch));
        (self.common_tables, self.used) = Default::default();
        batch
    }

    fn with_used_variables(&mut self, batch: &str) -> String {
        self.meter_expansion(batch);
        let variables: Vec<&Variable> =
            self.variables.iter().filter(|variable| self.used.contains(&variable.name)).collect();
        self.syntax.with_variables(batch, &variables)
    }

    /// Completes a statement that reads the user's tables, and that still lacks its semicolon.
    fn finish_query(&mut self, sql: &str) -> String {
        let options = self.query_options();
        self.finish(&format!("{sql}{options};"))
    }

    fn query_options(&self) -> String {
        self.syntax.query_options(!self.used.is_empty(), self.max_recursion())
    }

    /// A statement has one limit, so the loosest of its recursions holds.
    fn max_recursion(&self) -> Option<u16> {
        let loosest = self.common_tables.recursion_limits.iter().copied().max_by_key(|limit| limit.wrapping_sub(1));
        loosest.filter(|&limit| limit != CommonTable::MAX_RECURSION)
    }

    /// The finished statement that gives a variable its value.
    fn assignment(&mut self, variable: &Name, value: &Value) -> String {
        let value = self.value(value).to_string();
        let options = self.syntax.query_options(false, self.max_recursion());
        let sql = match self.with_clause(&[]).as_str() {
            "" => self.syntax.assign(variable, &value),
            with => self.syntax.assign_with(variable, with, &value, &options),
        };
        self.finish(&sql)
    }
}
